"""The probes' precision, which cards copy to which, and what NCCL's errors mean."""

import json
import sys

import pytest

from plugins.module_utils._base import sandbox
from plugins.module_utils._base.process import Account, Completed, run
from plugins.module_utils._frameworks.known_frameworks import BY_NAME
from plugins.module_utils._frameworks.tensorflow.on_host import TensorFlowOnHost
from plugins.module_utils._in_env import probing, tensorflow_doctor_probe, tensorflow_probe, together_probe
from plugins.module_utils._pythons.frameworks import FRAMEWORKS
from plugins.module_utils._verify import together

TENSORFLOW = TensorFlowOnHost()
LADDER = {"rungs": ["libraries"], "libraries": [], "gpus": [], "xla": False, "rocm": False, "image": True}
DOCTOR = {"seconds": 60, "variables": [], "home": "/nonexistent", "avoid": []}


def imported_with(home, probe, asked, names, inherited):
    """The error of a framework that raises these variables' values when it is imported."""
    for each in FRAMEWORKS:
        (home / f"{each.module}.py").write_text(f"import os\nraise OSError(' '.join(map(os.getenv, {names})))")
    (home / "numpy.py").touch()
    argv = [sys.executable, sandbox.write_probe(home, probe, Account.current()), json.dumps(asked)]
    done = run(argv, timeout=120, env={"PYTHONPATH": str(home), **dict.fromkeys(names, inherited)}, cwd=home)
    (error,) = (each["error"] for each in sandbox.events(done) if "error" in each)
    return error


@pytest.mark.parametrize(("probe", "asked"), [(tensorflow_probe, LADDER), (tensorflow_doctor_probe, DOCTOR)])
def test_tensorflow_is_imported_with_full_precision_whatever_an_image_or_a_shell_sets(tmp_path, probe, asked):
    names = ("NVIDIA_TF32_OVERRIDE", "TF_ENABLE_AUTO_MIXED_PRECISION")
    assert imported_with(tmp_path, probe, asked, names, "1") == "OSError: 0 0"


@pytest.mark.parametrize("framework", FRAMEWORKS, ids=lambda each: each.name)
def test_nccl_listens_only_on_loopback(tmp_path, framework):
    timing = {"gpus": 2, "measures": [], "seconds": 1, "data": None}
    for probe, asked in ((framework.together_probe, ["a", "b"]), (framework.benchmark_probe, timing)):
        assert imported_with(tmp_path, probe, asked, ["NCCL_SOCKET_IFNAME"], "eth0") == "OSError: lo"


def test_pytorch_is_told_before_its_import_to_start_no_compiling_processes(tmp_path):
    probe = BY_NAME["pytorch"].probe
    assert imported_with(tmp_path, probe, LADDER, ["TORCHINDUCTOR_COMPILE_THREADS"], "32") == "OSError: 1"


@pytest.mark.parametrize("count", range(2, 20))
def test_every_card_sends_and_receives_and_each_route_goes_both_ways(count):
    pairs = together_probe.pairs(count)
    assert len({*pairs}) == len(pairs) == (count * (count - 1) if count <= 8 else 2 * count)
    assert {a for a, __ in pairs} == {*range(count)}
    assert {(b, a) for a, b in pairs} == {*pairs}


# The warnings are those of NCCL's shmutils.cc, transport/p2p.cc and checks.h.
@pytest.mark.parametrize(
    ("warning", "status", "is_fatal", "cure"),
    [
        ("Error: failed to extend /dev/shm/nccl-03v824 to 4194660 bytes", 0, True, "--shm-size=1g"),
        ("failed to peer with device 1(=2000): 217 peer access is not supported", 0, True, "NCCL_P2P_DISABLE"),
        ("Cuda failure 'an illegal memory access was encountered'", -6, True, "NCCL_P2P_DISABLE"),
        ("Call to ibv_reg_mr failed", 0, True, "NCCL said: Call to ibv_reg_mr failed."),
        ("Cuda failure 'invalid device function'", 0, False, "NCCL said: Cuda failure 'invalid device function'."),
        # The older card waits for the newer one, for which this NCCL has no code.
        ("Cuda failure 'no kernel image is available for execution on the device'", None, False, "another release"),
    ],
)
def test_only_a_build_without_code_for_the_cards_is_excused(warning, status, is_fatal, cure):
    events = [{"found": {"copies": 2}}, {"step": "an all-reduce"}, *[{"error": "InternalError: NCCL"}] * (status == 0)]
    output = "".join(f"{probing.MARK}{json.dumps(each)}\n" for each in events)
    done = Completed(status, f"{output}node:1:2 [0] NCCL WARN {warning}\n", "")
    outcome = together.judge(done, 300, TENSORFLOW)
    assert outcome.is_fatal == is_fatal
    assert cure in outcome.problem
    assert warning in together.log(done)


def test_a_failed_import_is_not_blamed_on_the_bus():
    events = [{"step": "importing TensorFlow"}, {"error": "MemoryError"}]
    done = Completed(0, "".join(f"{probing.MARK}{json.dumps(each)}\n" for each in events), "")
    assert together.judge(done, 300, TENSORFLOW) == together.JointOutcome(
        {}, "Importing TensorFlow failed: MemoryError.", is_fatal=True
    )


def test_a_crash_during_a_copy_is_blamed_on_the_bus():
    events = [{"passed": "start", "found": {}}, {"step": "copying from a to b"}]
    done = Completed(-11, "".join(f"{probing.MARK}{json.dumps(each)}\n" for each in events), "")
    assert "iommu=pt" in together.judge(done, 300, TENSORFLOW).problem


def test_a_process_that_is_stuck_in_the_kernel_and_leaves_no_output_has_hung():
    outcome = together.judge(Completed(None, "", ""), 345, TENSORFLOW)
    assert outcome.is_fatal
    assert outcome.problem.startswith("Working on several GPUs hung: it had not ended after 345 s.")


@pytest.mark.parametrize(
    ("tensorflow", "vendor", "capability", "seconds"),
    [
        ("2.15.1", "nvidia", "9.0", 2140),
        ("2.19.1", "nvidia", "12.0", 2140),
        ("2.19.1", "nvidia", None, 2140),
        ("2.19.1", "nvidia", "8.9", 340),
        ("2.20.0", "nvidia", "9.0", 340),
        ("2.19.1", "amd", "gfx942", 340),
    ],
)
def test_linking_nccl_for_a_newer_card_is_not_taken_for_a_hang(tensorflow, vendor, capability, seconds):
    gpus = [{"vendor": vendor, "capability": capability}]
    assert together.time_limit(40.2, gpus, nccl_built_in=TENSORFLOW.has_nccl_built_in(tensorflow)) == seconds
