"""Reproducing a paper from its requirements.txt."""

import datetime

import pytest

from plugins.module_utils._errors import StackError
from tests.unit.planning import environment, plan, refusal, warning_codes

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


def test_a_version_that_contradicts_the_requirements():
    with pytest.raises(StackError, match=r"ask for TensorFlow 2\.18 and 1\.15 at once"):
        plan(version="2.18", packages="tensorflow-gpu==1.15")


def test_another_build_of_tensorflow_is_refused():
    with pytest.raises(StackError, match="would overwrite the TensorFlow"):
        plan(packages="tf-nightly")


@pytest.mark.parametrize(
    "day", ["2020-06-30", datetime.date(2020, 6, 30), "2020/6/30", 20200630, "2020-06-30T12:00:00Z"]
)
def test_as_of_takes_the_release_of_that_day(day):
    chosen = environment(as_of=day)
    assert (chosen["tensorflow"], chosen["internal"]["as_of"], chosen["internal"]["preferences"]) == (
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
    assert environment("A100", as_of="2021-06-01")["internal"]["timeless"] == ["nvidia-cuda-nvcc-cu11"]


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
