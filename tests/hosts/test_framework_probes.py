"""The probes of PyTorch and JAX on real installs of the oldest release and the newest, with CPU devices for cards."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.module_utils._base import sandbox
from plugins.module_utils._base.process import Account, run
from plugins.module_utils._envs import finishing
from plugins.module_utils._frameworks.known_frameworks import BY_NAME
from plugins.module_utils._in_env import jax_benchmark_probe
from plugins.module_utils._verify import together
from tools import bootstrap

pytestmark = pytest.mark.slow
INSTALLS = {
    "pytorch-old": ("3.8", ["torch==1.7.1", "numpy<2"]),
    "pytorch-new": ("3.13", ["torch", "numpy", "keras"], ["gxx_impl_linux-64 13.*", "sysroot_linux-64 2.17.*"]),
    "jax-old": ("3.10", ["jax==0.4.23", "jaxlib==0.4.23", "numpy<2", "scipy<1.13"]),
    "jax-new": ("3.13", ["jax[cuda12]", "keras"]),
}
CARDS = ["card 0", "card 1", "card 2"]
LADDER = {"rungs": ["libraries", "listing", "compute"], "libraries": [], "xla": True, "rocm": False, "image": False}


def prefix_of(install):
    return bootstrap.environment(*INSTALLS[install])


def framework_of(install):
    return BY_NAME[install.partition("-")[0]]


@pytest.fixture
def start(tmp_path):
    def run_probe(install, probe, request, fault=None, **variables):
        """With a fault, or with `none`, it has CPU devices for cards."""
        archive = sandbox.write_probe(tmp_path, probe, Account.current())
        script = [Path(__file__).parents[1] / "lab/cpu_devices.py", archive, fault] if fault else [archive]
        env = {**sandbox.clean_environment(Account.current(), tmp_path), **variables}
        argv = [prefix_of(install) / "bin/python", *script, json.dumps(request)]
        return run(argv, timeout=900, env=env, cwd=tmp_path)

    return run_probe


def errors(done):
    return [(each["failed"], each["error"]) for each in sandbox.events(done) if "error" in each]


@pytest.mark.parametrize("install", INSTALLS)
def test_one_command_proves_every_rung_the_benchmark_and_the_doctors_probe(install):
    command = [sys.executable, "-S", bootstrap.CHECKOUT / "tools/prove.py", prefix_of(install) / "bin/python"]
    done = subprocess.run([*command, "--seconds=1"], capture_output=True, text=True, check=False)
    print(done.stdout)
    assert done.stdout.splitlines()[-1].startswith("All passed"), done.stderr
    for stage in ("libraries", "listing", "compute", "throughput", "benchmark training", "doctor compute"):
        assert f"ok     {stage} " in done.stdout
    assert (f"; backend: {framework_of(install).module};" in done.stdout) == install.endswith("new")
    assert ("compiled_on" in done.stdout) == (install == "pytorch-new")


@pytest.mark.parametrize(
    ("install", "rung", "error"),
    [
        ("pytorch-old", "listing", "Found no NVIDIA driver"),
        ("pytorch-new", "listing", "Found no NVIDIA driver"),
        ("jax-old", "libraries", "this JAX is a CPU-only build"),
        ("jax-new", "listing", "JAX lists 0 of 3 GPUs"),
    ],
)
def test_missing_cards_never_end_on_the_cpu(start, install, rung, error):
    ((failed, said),) = errors(start(install, framework_of(install).probe, {**LADDER, "gpus": CARDS}))
    assert failed == rung
    assert error in said


@pytest.mark.parametrize(
    ("install", "machine_code", "ptx"),
    [
        ("pytorch-old", {"3.7", "7.5"}, False),
        ("pytorch-new", {"9.0", "12.0"}, False),
        ("jax-new", {"8.0", "9.0"}, True),
    ],
)
def test_the_gpu_code_is_read_from_the_installed_files(install, machine_code, ptx):
    kernels, gfx_targets = framework_of(install).gpu_code(max(prefix_of(install).glob("lib/python3.*/site-packages")))
    assert machine_code <= {*kernels.machine_code}
    assert (bool(kernels.ptx), gfx_targets) == (ptx, [])


def test_a_library_from_outside_fails_pytorchs_first_rung(start, tmp_path):
    (ours,) = prefix_of("pytorch-old").glob("lib/python3.8/site-packages/torch/lib/libcudart-*")
    (tmp_path / ours.name).write_bytes(ours.read_bytes())
    done = start("pytorch-old", BY_NAME["pytorch"].probe, {**LADDER, "gpus": []}, LD_LIBRARY_PATH=str(tmp_path))
    assert errors(done) == [("libraries", f"{ours.name} comes from {tmp_path / ours.name}, outside the environment")]


def test_triton_and_torch_compile_work_with_the_environments_compiler_alone(tmp_path):
    """The links are made in a folder of the test, since the environment is kept for later runs."""
    prefix = prefix_of("pytorch-new")
    (tmp_path / "bin").symlink_to(prefix / "bin")
    finishing._link_compilers(tmp_path)
    code = f"""
import os, sys
sys.path.insert(0, {str(bootstrap.CHECKOUT)!r})
from plugins.module_utils._in_env import host_compilers, startup
startup._offer_compilers(os.getcwd())
assert all(each.startswith(sys.prefix) for each in host_compilers.working().values())
import torch
from triton.backends.nvidia import driver
from triton.runtime import build
build._build("cuda_utils", driver.dirname + "/driver.c", os.getcwd(), [], driver.include_dirs, [], [])
x = torch.randn(64, 64)
assert torch.allclose(torch.compile(lambda t: t.sin() * t, fullgraph=True)(x), x.sin() * x, atol=1e-5)
"""
    env = {**sandbox.clean_environment(Account.current(), tmp_path), "PATH": os.devnull}
    subprocess.run([prefix / "bin/python", "-c", code], env=env, cwd=tmp_path, check=True)


@pytest.mark.parametrize("install", INSTALLS)
def test_healthy_devices_work_together(start, install):
    framework = framework_of(install)
    outcome = together.judge(start(install, framework.together_probe, CARDS, "none"), 300, framework)
    assert outcome == together.JointOutcome({"copies": 6, "all_reduce": True})


@pytest.mark.parametrize(
    ("install", "fault", "is_fatal", "problem"),
    [
        (
            "pytorch-old",
            "wrong",
            True,
            "An all-reduce over 3 GPUs failed: 1 of 4194304 numbers arrived wrong on card 2",
        ),
        ("pytorch-old", "crash", True, "the process for card 2 ended with status -9"),
        ("pytorch-old", "error", False, "on card 2: RuntimeError: CUDA error: no kernel image"),
        (
            "jax-old",
            "wrong",
            True,
            "Copying from card 0 to card 2 failed: 1 of 4194304 numbers arrived wrong on card 2",
        ),
    ],
)
def test_a_fault_between_devices_is_caught(start, install, fault, is_fatal, problem):
    framework = framework_of(install)
    outcome = together.judge(start(install, framework.together_probe, CARDS, fault), 300, framework)
    assert problem in outcome.problem
    assert outcome.is_fatal == is_fatal


@pytest.mark.parametrize("install", ["jax-old", "jax-new"])
def test_jax_computes_on_each_device_and_trains_on_all(start, install):
    done = start(install, BY_NAME["jax"].probe, {**LADDER, "gpus": CARDS}, "none", KERAS_BACKEND="jax")
    assert sandbox.events(done)[-1]["found"]["computed_on"] == CARDS
    done = start(
        install, jax_benchmark_probe, {"gpus": 3, "measures": ["training"], "seconds": 1, "data": None}, "none"
    )
    assert min(sandbox.events(done)[-1]["found"]["rates"]) > 0


def test_jax_may_not_compute_on_another_device(start):
    done = start("jax-old", BY_NAME["jax"].probe, {**LADDER, "gpus": CARDS}, "elsewhere")
    assert errors(done) == [("compute", "it ran on TFRT_CPU_0")]
