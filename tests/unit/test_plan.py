import pytest

from plugins.module_utils._base.errors import StackError
from tests.lab import plans
from tests.unit.planning import environment, offered, plan, refusal, warning_codes

KEEP = {"nvidia_driver_branch": "keep"}


def loaded(version, flavor="proprietary"):
    return {"nvidia_driver": {"version": version, "flavor": flavor}}


def test_a_partial_host_gets_a_whole_plan():
    planned = plan({"pci_id": "10de:2204"}, name="tf", version="2.15")
    assert planned["format"] == 1
    assert planned["nvidia_driver"] == {"action": "install", "branch": "580", "flavor": "open", "version": None}
    expected = {
        "name": "tf",
        "accelerator": "cuda",
        "tensorflow": "2.15.1",
        "python": "3.11",
        "cuda": "12.2",
        "cudnn": "8.9",
        "grade": "native",
    }
    assert expected.items() <= planned["environments"][0].items()
    assert {"glibc 2.35", "a CPU with AVX", "no NVIDIA driver yet"} <= set(planned["assumptions"])


@pytest.mark.parametrize(
    "gpus", [[], ["1002:164e"], [{"pci_id": "10de:2204", "passthrough": True, "driver": "vfio-pci"}]]
)
def test_no_usable_gpu_gives_the_cpu_and_says_so(gpus):
    planned = plan(*gpus)
    assert planned["nvidia_driver"] is None
    assert planned["environments"][0]["requirements"] == ["tensorflow-cpu==2.22.1", "tensorboard"]
    lacks = "only an integrated GPU" if gpus == ["1002:164e"] else "no GPU that TensorFlow can use"
    assert f"tensorflow: this is a CPU build, because this host has {lacks}." in planned["reasons"]


@pytest.mark.parametrize(
    ("gpu", "tensorflow", "cudnn", "grade"),
    [
        ("K80", "2.11.1", "8.1", "native"),
        ("GTX 980", "2.16.2", "8.9", "native"),
        ("GTX 1080 Ti", "2.20.0", "9.10", "native"),
        ("V100", "2.20.0", "9.10", "native"),
        ("T4", "2.22.1", "9.29", "native"),
        ("RTX 4090", "2.22.1", "9.29", "native"),
        ("H100", "2.22.1", "9.29", "native"),
        ("RTX 5090", "2.22.1", "9.29", "unproven"),
    ],
)
def test_auto_takes_the_newest_of_the_best_grade(gpu, tensorflow, cudnn, grade):
    chosen = environment(gpu)
    assert (chosen["tensorflow"], chosen["cudnn"], chosen["grade"]) == (tensorflow, cudnn, grade)


def test_reasons_say_why_not_the_newer_one():
    assert any(
        "TensorFlow 2.17.0 to 2.22.1: each has no code for GeForce GTX 980" in line
        for line in plan("GTX 980")["reasons"]
    )


def test_ptx_is_costly_and_paid_once():
    planned = plan("H100", version="2.15")
    assert planned["environments"][0]["grade"] == "costly"
    assert planned["environments"][0]["variables"] == {"CUDA_CACHE_MAXSIZE": "4294967296"}
    assert "ptx-jit" in warning_codes(planned)


def test_ptx_needs_a_driver_as_new_as_itself():
    assert refusal("H100", version="2.15", host=loaded("525.147.05"), options=KEEP).code == "driver-too-old"
    assert environment("A100", version="2.15", host=loaded("525.147.05"), options=KEEP)["grade"] == "native"


def test_a_good_driver_is_kept():
    assert plan("A100", host=loaded("535.183.01"))["nvidia_driver"] == {
        "action": "keep",
        "branch": "535",
        "flavor": "proprietary",
        "version": "535.183.01",
    }


@pytest.mark.parametrize(
    ("gpu", "os", "branch", "flavor"),
    [
        ("V100", "ubuntu 24.04", "580", "proprietary"),
        ("V100", "debian 13", "550", "proprietary"),
        ("RTX 5090", "debian 13", "620", "open"),
        ("L4", "Rocky 9.4", "580", "open"),
    ],
)
def test_the_driver_exists_for_the_cards_and_the_os(gpu, os, branch, flavor):
    driver = plan(gpu, host={"os": os})["nvidia_driver"]
    assert (driver["branch"], driver["flavor"]) == (branch, flavor)


def test_no_driver_is_refused_with_the_one_to_install():
    refused = refusal("RTX 3090", options=KEEP)
    assert refused.code == "no-driver"
    assert refused.alternatives[0]["summary"].startswith("NVIDIA driver 580 (open module)")
    assert offered(refused, "accelerator")[-1] == "cpu"


def test_an_image_builder_needs_no_driver():
    planned = plan(options={**KEEP, "gpus": ["A100"]})
    assert (planned["environments"][0]["accelerator"], warning_codes(planned)) == ("cuda", ["driver-comes-later"])


@pytest.mark.parametrize(
    ("code", "gpus", "details"),
    [
        ("unknown-version", [], {"version": "2.99"}),
        ("gpu-too-old", ["GTX 680"], {}),
        ("gpu-too-old", ["GTX 750 Ti"], {"version": "2.3"}),
        ("rocm-for-gpu", ["RX 5700"], {}),
        ("rocm-for-os", ["RX 9070"], {"host": {"os": "arch"}}),
        ("unknown-version", [], {"version": "2.16.0"}),
        ("known-defect", ["A100"], {"version": "2.15.0"}),
        ("no-gpu", [], {"accelerator": "cuda"}),
        ("unknown-gpu", ["10de:fffe"], {}),
        ("memory", [], {"host": {"memory_mb": 900}}),
        ("disk", ["A100"], {"host": {"disk": {"path": "/opt/gpulab", "free_mb": 5000}}}),
        ("glibc", [], {"host": {"glibc": None}}),
        ("root", [], {"host": {"root_problem": "Cannot install in /x"}}),
        ("driver-conflict", ["V100", "RTX 5090"], {}),
        ("driver-gpu", ["V100"], {"options": {"nvidia_driver_branch": 595}}),
        ("driver-gpu", ["V100"], {"options": {"nvidia_driver_flavor": "open"}}),
        ("driver-os", ["V100"], {"host": {"os": "debian 13"}, "options": {"nvidia_driver_branch": "580"}}),
        ("unknown-driver", ["V100"], {"options": {"nvidia_driver_branch": "581"}}),
        ("unknown-cuda", ["V100"], {"options": {"cuda_toolkit_version": "12.7"}}),
        ("cuda-for-gpu", ["V100"], {"options": {"cuda_toolkit_version": "13.0"}}),
        (
            "driver-mismatch",
            ["V100"],
            {"host": {**loaded("535.54.03"), "nvidia_smi": {"status": "mismatch"}}, "options": KEEP},
        ),
        ("other-driver", [{"name": "V100", "driver": "nouveau"}], {"host": loaded("535.54.03"), "options": KEEP}),
    ],
)
def test_refusals(code, gpus, details):
    assert refusal(*gpus, **details).code == code


def test_an_unknown_card_is_planned_by_what_its_driver_reports():
    planned = plan({"pci_id": "10de:fffe", "capability": "8.9"}, host=loaded("580.82.07"))
    assert (planned["environments"][0]["grade"], warning_codes(planned)) == ("native", ["unknown-gpu"])


def installed(tensorflow, python, **wishes):
    labels = {"tensorflow": tensorflow, "python": python, "accelerator": "cpu"}
    labels["wishes"] = {"version": "auto", "python": "auto", "accelerator": "auto", **wishes}
    return {"environments": [{"name": "tensorflow", "generation": 1, "current": True, "labels": labels}]}


def test_unchanged_wishes_do_not_drift_to_a_newer_release():
    chosen = environment(host={**installed("2.19.0", "3.11"), "disk": {"free_mb": 10}})
    assert (chosen["tensorflow"], chosen["python"]) == ("2.19.0", "3.11")


def test_changed_wishes_or_a_new_gpu_choose_afresh():
    assert environment(host=installed("2.19.0", "3.11", version="2.19"))["tensorflow"] == "2.22.1"
    assert environment("A100", host=installed("2.19.0", "3.11"))["tensorflow"] == "2.22.1"


def test_a_vanished_card_is_never_a_smaller_plan():
    cards = [{"address": f"0000:0{bus}:00.0", "pci_id": "10de:2204", "name": "RTX 3090"} for bus in (1, 2)]
    refused = refusal(cards[1], host={"verified_gpus": cards})
    assert (refused.code, refused.message[:24]) == ("gpu-vanished", "RTX 3090 at 0000:01:00.0")
    assert plan(cards[1], host={"verified_gpus": cards}, options={"accept_gpus": "yes"})["forget_gpus"] == cards[:1]


def test_a_renumbered_bus_loses_no_card():
    card = {"address": "0000:01:00.0", "pci_id": "10de:2204", "name": "RTX 3090"}
    assert environment({**card, "address": "0000:02:00.0"}, host={"verified_gpus": [card]})["accelerator"] == "cuda"


@pytest.mark.parametrize("wanted", ["02:00.0", "10DE:2204", "rtx3090"])
def test_declared_gpus_pick_among_the_detected(wanted):
    cards = [{"address": "0000:01:00.0", "pci_id": "10de:1db4"}, {"address": "0000:02:00.0", "pci_id": "10de:2204"}]
    assert [gpu["address"] for gpu in environment(*cards, options={"gpus": wanted})["gpus"]] == ["0000:02:00.0"]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        (2.15, "2.15.1"),
        (2, "2.22.1"),
        ("2.20", "2.20.0"),
        ("2.20.*", "2.20.0"),
        (" v2.18.0 ", "2.18.0"),
        ("==2.17", "2.17.1"),
        (">=2.16, <2.19", "2.18.1"),
        ("AUTO", "2.22.1"),
        ("", "2.22.1"),
    ],
)
def test_versions_as_people_type_them(version, expected):
    assert environment(version=version)["tensorflow"] == expected


@pytest.mark.parametrize(
    ("python", "spec"),
    [(3.1, "python 3.10.*"), (3.12, "python 3.12.*"), ("<3.12", "python 3.11.*"), ("3.11.9", "python 3.11.*,==3.11.9")],
)
def test_python_as_people_type_it(python, spec):
    assert environment(python=python)["conda_packages"][0] == spec


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"version": 2.10}, r'could mean 2.1 or 2.10. Put it in quotes: "2.10".*2.10\.\*'),
        ({"version": 2.20}, "could mean 2.2 or 2.20"),
        ({"version": "newest!"}, "Give auto, a version"),
        ({"verison": "2.15"}, "no option 'verison'. Did you mean 'version'"),
        ({"accelerator": "gpu"}, "cannot be 'gpu'"),
        ({"name": "../x"}, "cannot name an environment"),
        ({"packages": ["--index-url=http://me:secret@host"]}, r"'--index-url=http://\*\*\*\*@host' is a pip option"),
        ({"options": {"environments": [{"name": "a"}, {"name": "A"}]}}, "Two environments are named 'a'"),
        ({"options": {"nvidia_driver": "580"}}, "Did you mean 'nvidia_driver_"),
        ({"host": {"disk": {"free_mb": "10G"}}}, "must be a whole number"),
        ({"host": {"gpu": []}}, "Did you mean 'gpus'"),
    ],
)
def test_bad_input_names_the_cause(details, message):
    with pytest.raises(StackError, match=message):
        plan(**details)


def test_tensorflow_among_the_packages_sets_the_version():
    assert environment(packages=["TensorFlow~=2.17.0", "numpy>=1.2,<2"])["requirements"] == [
        "tensorflow-cpu==2.17.1",
        "numpy<2,>=1.2",
    ]


def test_entries_fall_back_on_the_defaults():
    options = {
        "defaults": {"version": "2.18", "python": None},
        "environments": ["a", {"name": "b", "version": "2.19"}, {"name": "c", "state": "Absent"}],
    }
    planned = plans.plan({"host": {}, **options})
    assert ([each["tensorflow"] for each in planned["environments"]], planned["absent"]) == (
        ["2.18.1", "2.19.1"],
        ["c"],
    )


def test_an_alternative_mends_every_faulty_environment():
    refused = refusal(options={"environments": [{"name": "a", "version": "2.99"}, {"name": "b", "version": "2.98"}]})
    assert [each["version"] for each in refused.alternatives[0]["environments"]] == ["2.22", "2.22"]
