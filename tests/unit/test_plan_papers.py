"""Reproducing a paper from its requirements.txt."""

import datetime

import pytest

from plugins.module_utils._base.errors import StackError
from tests.unit.planning import environment, offered, plan, refusal, warning_codes

FROZEN = """\
# Tested on Ubuntu 18.04
absl-py @ file:///tmp/build/80754af9/absl-py_1607439979954/work
Tensorflow_GPU == 1.15  # or the CPU build
tensorflow==2.16.2; sys_platform == "darwin"
pkg-resources==0.0.0
-e git+https://example.org/lab/tools.git@abc#egg=tools
-r more.txt
"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_requirements_file_as_people_write_it(tmp_path, saved):
    (tmp_path / "requirements.txt").write_bytes(saved(FROZEN))
    (tmp_path / "more.txt").write_bytes(saved("tqdm\n"))
    chosen = environment("V100", requirements_file=str(tmp_path / "requirements.txt"))
    assert chosen["requirements"] == [
        "tensorflow-gpu==1.15.0",
        "absl-py",
        "git+https://example.org/lab/tools.git@abc#egg=tools",
        "tqdm",
    ]
    assert (chosen["python"], chosen["cuda"]) == ("3.7", "10.0")


def test_the_setting_moves_a_paper_to_a_newer_gpu():
    offer = refusal("RTX 3090", packages="tensorflow-gpu==1.15").alternatives[0]["environments"][0]["version"]
    planned = plan("RTX 3090", version=offer, packages="tensorflow-gpu==1.15")
    assert (planned["environments"][0]["tensorflow"], warning_codes(planned)) == ("2.4.4", ["version-overrules"])


@pytest.mark.parametrize(
    ("lines", "tensorflow", "python"),
    [
        (['tensorflow==2.9.1 ; python_version >= "3.8" and python_version < "3.10"'], "2.9.1", "3.9"),
        (["tensorflow==1.15.2; python_version<'3.8'", "tensorflow==2.4.1; python_version>='3.8'"], "2.4.1", "3.8"),
        (["python==3.6", "tensorflow==1.15"], "1.15.0", "3.6"),
        (["tensorflow-macos==2.9.0"], "2.9.0", "3.10"),
        (["tensorflow-gpu>=1.13"], "2.11.1", "3.10"),
        (["tensorflow-rocm==2.13.0.570"], "2.13.0", "3.11"),
        (
            ["tensorflow @ file:///b/tf_1679597207264/work/pkg/tensorflow-2.11.0-cp310-cp310-linux_x86_64.whl"],
            "2.11.0",
            "3.10",
        ),
    ],
)
def test_the_ways_that_a_file_names_tensorflow(lines, tensorflow, python):
    chosen = environment(packages=lines)
    assert (chosen["tensorflow"], chosen["python"], len(chosen["requirements"])) == (tensorflow, python, 1)


def test_old_pins_beside_an_open_tensorflow_get_a_hint():
    assert warning_codes(plan(packages=["tensorflow", "keras==2.2.4", "numpy==1.16.4"])) == ["open-version"]


def test_a_date_does_not_hide_the_release_that_a_gpu_needs():
    assert offered(refusal("RTX 3090", version="2.3", as_of="2020-08-01"))[0] == "2.4"
    assert offered(refusal(as_of="2018-06-01"), "as_of")[0] == "2018-11-06"


@pytest.mark.parametrize(
    "line", ["tf-nightly", "https://example.org/tensorflow_gpu-1.14.0-cp36-cp36m-linux_x86_64.whl"]
)
def test_another_build_of_tensorflow_is_refused(line):
    with pytest.raises(StackError, match="would overwrite the TensorFlow"):
        plan(packages=line)


@pytest.mark.parametrize(
    "day", ["2020-06-30", datetime.date(2020, 6, 30), "2020/6/30", 20200630, "2020-06-30T12:00:00Z"]
)
def test_as_of_takes_the_release_of_that_day(day):
    chosen = environment(as_of=day)
    assert (
        chosen["tensorflow"],
        chosen["internal"]["recipe"]["as_of"],
        chosen["internal"]["recipe"]["preferences"],
    ) == (
        "2.2.0",
        "2020-06-30",
        [],
    )


@pytest.mark.parametrize("day", ["01/02/2024", "2020-02-30", "2020", "202011", "June 2020"])
def test_an_unclear_date_is_not_guessed(day):
    with pytest.raises(StackError, match="with the year first"):
        plan(as_of=day)


def test_a_release_from_after_the_date():
    assert refusal(version="2.10", as_of="2020-06-30").code == "released-later"


def test_the_date_does_not_bind_nvidias_own_wheels():
    assert environment("A100", as_of="2021-06-01")["internal"]["recipe"]["timeless"] == ["nvidia-cuda-nvcc-cu11"]


def test_a_papers_own_pin_beats_ours_with_a_warning():
    planned = plan(version="1.14", packages=["gast==0.3.3", "numpy==1.16.4"])
    constraints = planned["environments"][0]["constraints"]
    assert ("gast==0.2.2" in constraints, "numpy<1.20" in constraints, warning_codes(planned)) == (
        False,
        True,
        ["pin-overrules"],
    )


def test_keras_2_on_a_current_release():
    chosen = environment(version="2.19", keras=2)
    assert (chosen["requirements"][1], chosen["variables"]) == ("tf-keras==2.19.*", {"TF_USE_LEGACY_KERAS": "1"})
    assert environment(version="2.15", keras=2)["variables"] == {}
    assert refusal(version="2.15", keras=3).code == "keras"


def test_two_pins_of_the_framework_are_named_as_the_cause():
    refused = refusal(packages=["tensorflow==2.5.0", "tensorflow-gpu==2.9.0"])
    assert "pins TensorFlow 2.5.0 and 2.9.0 at once" in refused.message


def test_an_offer_of_another_release_says_that_it_did_not_try_the_papers_packages():
    with_others = refusal(packages=["tensorflow==1.5.0", "numpy==1.13.3"])
    assert "its other packages were not tried" in with_others.alternatives[0]["summary"]
    assert "not tried" not in refusal(packages=["tensorflow==1.5.0"]).alternatives[0]["summary"]
