"""Which cards a PyTorch build has code for, the trial of the host's compilers, and what known failures mean."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from plugins.module_utils._base import sandbox
from plugins.module_utils._base.process import Completed, run
from plugins.module_utils._detect import occupancy
from plugins.module_utils._frameworks.known_frameworks import BY_NAME
from plugins.module_utils._in_env import host_compilers, jax_probe, pytorch_probe
from plugins.module_utils._in_env.probing import ProbeError
from tools.bootstrap import CHECKOUT

# What PyPI's wheels of 1.7.1 and 2.16.0 answer.
OLD, NEW = "sm_37 sm_50 sm_60 sm_70 sm_75", "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


@pytest.mark.parametrize(
    ("targets", "served", "unserved"),
    [
        (OLD, [(3, 7), (5, 2), (6, 1), (7, 5)], [(3, 5), (8, 0), (9, 0)]),
        (NEW, [(7, 5), (8, 9), (10, 3), (12, 1)], [(6, 1), (7, 0), (11, 0), (13, 0)]),
        ("sm_90a compute_120", [(9, 0), (12, 0), (13, 0)], [(8, 9), (10, 0)]),
    ],
)
def test_machine_code_serves_its_own_generation_and_only_ptx_serves_later_ones(targets, served, unserved):
    assert [each for each in served + unserved if pytorch_probe.has_code_for(each, targets.split())] == served


def with_cards(*cards, rocm=False):
    """PyTorch's probe, with only the answers that its library takes from the cards."""
    by_device = {f"cuda:{index}": card for index, card in enumerate(cards)}
    probe = pytorch_probe.PyTorchProbe([], [f"card {index}" for index in range(len(cards))], xla=True, rocm=rocm)
    cuda = SimpleNamespace(
        init=lambda: None,
        is_available=lambda: True,
        device_count=lambda: len(cards),
        get_arch_list=NEW.split,
        get_device_capability=lambda device: by_device[device][:2],
        get_device_properties=lambda device: SimpleNamespace(
            **dict(zip(("major", "minor", "gcnArchName"), by_device[device], strict=False))
        ),
    )
    probe.torch = SimpleNamespace(__version__="2.16.0+cu132", cuda=cuda)
    return probe


@pytest.fixture(autouse=True)
def own_variables(monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")  # A probe sets it for its process.


def test_a_v100_that_pytorch_calls_available_fails_at_listing():
    assert with_cards((8, 0)).listing() == {"listed": 1}
    with pytest.raises(
        ProbeError, match=rf"no code for card 1, whose capability is 7\.0, but only for {NEW}"
    ) as caught:
        with_cards((8, 0), (7, 0)).listing()
    assert "Run gpulab.stack.site" in BY_NAME["pytorch"].explain("listing", str(caught.value))


@pytest.mark.parametrize(
    ("card", "compiles"),
    [((6, 1), False), ((7, 0), True), ((9, 0, "gfx906:sramecc+:xnack-"), False), ((9, 4, "gfx942:xnack-"), True)],
)
def test_torch_compile_is_tried_only_where_triton_serves_the_card(card, compiles):
    assert with_cards(card, rocm=len(card) > 2)._can_compile_for("cuda:0") == compiles


def compute_with(monkeypatch, capsys, error):
    """The cards on which it compiled and the warnings, if torch.compile raises this on the second card."""

    def step(device):
        if device == "cuda:1":
            raise RuntimeError("backend='inductor' raised") from RuntimeError(error)

    probe = with_cards((8, 0), (12, 1))
    monkeypatch.setattr(pytorch_probe.LadderProbe, "compute", lambda __: {})
    monkeypatch.setattr(probe, "_compiled_step", step)
    found = probe.compute()
    events = sandbox.events(Completed(0, capsys.readouterr().out, ""))
    return found.get("compiled_on"), [each["warning"] for each in events if "warning" in each]


@pytest.mark.parametrize(
    ("error", "why"),
    [
        ("Triton Error [CUDA]: device kernel image is invalid", "newer CUDA than the driver"),  # pytorch/pytorch#119054
        ("ptxas fatal   : Value 'sm_121a' is not defined for option 'gpu-name'", "does not know the card"),
    ],
)
def test_a_card_or_a_driver_beyond_tritons_ptxas_only_warns(monkeypatch, capsys, error, why):
    compiled_on, (warning,) = compute_with(monkeypatch, capsys, error)
    assert compiled_on == ["card 0"]
    assert "card 1" in warning
    assert why in warning


def test_any_other_failure_of_torch_compile_fails(monkeypatch, capsys):
    with pytest.raises(RuntimeError):
        compute_with(monkeypatch, capsys, "CUDA error: an illegal memory access was encountered")


def test_a_temporary_folder_with_noexec_only_warns(monkeypatch, capsys):
    monkeypatch.setattr(os, "statvfs", lambda __: SimpleNamespace(f_flag=os.ST_NOEXEC | os.ST_NOSUID))
    compiled_on, (warning,) = compute_with(monkeypatch, capsys, "failed to map segment from shared object")
    assert not compiled_on
    assert "TORCHINDUCTOR_CACHE_DIR" in warning


@pytest.mark.parametrize(("given", "used"), [("cuda", "cuda,cpu"), ("cpu", "cpu"), ("", "")])
def test_jax_keeps_its_default_platform_and_gains_the_cpu_to_compare_with(monkeypatch, given, used):
    monkeypatch.setenv("JAX_PLATFORMS", given)
    jax_probe.keep_the_cpu()
    assert jax_probe.os.environ["JAX_PLATFORMS"] == used


@pytest.mark.skipif(
    not (shutil.which("g++") and Path(sysconfig.get_paths()["include"], "Python.h").exists()), reason="needs g++"
)
def test_a_compiler_that_is_missing_or_lacks_headers_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CXX", "g++")
    monkeypatch.setenv("CC", "gcc")
    assert [*host_compilers.working()] == ["gcc", "g++"]
    for compiler, message in (("gcc-0", "gcc-0 is not on the PATH"), ("gcc -nostdinc", r"gcc says: .*error.*\.h")):
        monkeypatch.setenv("CC", compiler)
        with pytest.raises(ProbeError, match=message):
            host_compilers.working()


# The messages are in the frameworks' own files.
@pytest.mark.parametrize(
    ("framework", "said", "cure"),
    [
        ("pytorch", "CUDA error: no kernel image is available for execution on the device", "no code for the card"),
        ("pytorch", "The NVIDIA driver on your system is too old (found version 12040).", "driver is too old"),
        ("pytorch", "cuDNN version 92801 is not compatible with devices with SM < 7.5.", "after 9.10"),
        ("pytorch", "cuDNN version incompatibility: PyTorch was compiled  against (9, 28, 1)", "this PyTorch pins"),
        ("pytorch", "libtorch_cpu.so: cannot enable executable stack as shared object requires", "execstack=2"),
        ("pytorch", "RuntimeError: Numpy is not available", "numpy<2"),
        ("pytorch", "AssertionError: libcuda.so cannot found!", "TRITON_LIBCUDA_PATH"),
        ("pytorch", "Failed to find C compiler. Please specify via CC environment variable", "TORCHDYNAMO_DISABLE"),
        ("jax", "JAX lists 0 of 1 GPUs\nRuntimeError: Outdated cuDNN installation found.", "older than this JAX"),
        ("jax", "JAX lists 0 of 1 GPUs\nit is not compatible with the installed jaxlib version 0.12.2", "one release"),
        ("tensorflow", "AlreadyExistsError: Another metric with the same name already exists.", "Pin keras"),
        ("jax", "JAX lists 0 of 1 GPUs", "JAX_PLATFORMS"),
        ("jax", "INTERNAL: libdevice not found at ./libdevice.10.bc", "CUDA_ROOT"),
        ("jax", "This version of jaxlib was built using AVX instructions, which your CPU", "CPU with AVX"),
    ],
)
def test_a_known_failure_is_explained(framework, said, cure):
    assert cure in BY_NAME[framework].explain("compute", said)
    assert BY_NAME[framework].explain("compute", "ZeroDivisionError: division by zero") == ""


@pytest.mark.parametrize("said", ["CUDA out of memory. Tried to allocate", "RESOURCE_EXHAUSTED: Out of memory while"])
def test_their_lack_of_memory_is_recognised(said):
    assert occupancy.OUT_OF_MEMORY.search(said)


def test_the_command_for_a_borrowed_gpu_needs_no_package_and_says_when_there_is_no_framework():
    done = run([sys.executable, "-S", CHECKOUT / "tools/prove.py"], timeout=120)
    assert done.status == 1
    assert done.stderr.startswith(f"{sys.executable} has no TensorFlow")
