"""What the start-up hook does for PyTorch and JAX, in real interpreters whose frameworks are empty packages."""

import json
import os
import shutil
import subprocess
import venv

import pytest

from plugins.module_utils._envs import finishing
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._frameworks.known_frameworks import probe_variables
from plugins.module_utils._in_env import startup

MODULES = {"tensorflow": "tensorflow", "pytorch": "torch", "jax": "jax"}
CUDNN = "libcudnn.so.9"
WHICH_CUDNN = (
    f"import ctypes; ctypes.CDLL('{CUDNN}'); print(*{{x.split()[-1] for x in open('/proc/self/maps') if 'cudnn' in x}})"
)
# The driver's answer about three cards, as a process with an inherited CUDA_VISIBLE_DEVICES gets it.
THREE_CARDS = """
import json, os
entries = filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "0,1,2").split(","))
print(json.dumps({"devices": [{"ordinal": n, "address": "card" + x, "pci_id": ""} for n, x in enumerate(entries)]}))
"""


@pytest.fixture
def target(tmp_path):
    made = Generation(Layout(tmp_path), "a", 1)
    venv.create(made.prefix, symlinks=True)
    for module in (*MODULES.values(), "triton"):
        write(made.site_packages / module / "__init__.py")
    return made


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def library(folder):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    path = write(folder / CUDNN)
    subprocess.run(["gcc", "-shared", f"-Wl,-soname,{CUDNN}", "-o", path, "-xc", os.devnull], check=True)
    return path


def hook(target, framework, **recipe):
    finishing.install_startup(target, Recipe(labels={"framework": framework}, **recipe))


def out(target, code, **env):
    env = {"PATH": "/usr/bin", **{name: str(value) for name, value in env.items()}}
    return subprocess.check_output([target.python, "-c", code], env=env, text=True).strip()


def variables(target, module, **env):
    return json.loads(out(target, f"import {module}, json, os; print(json.dumps(dict(os.environ)))", **env))


@pytest.mark.parametrize("own", MODULES)
@pytest.mark.parametrize("module", MODULES.values())
def test_a_hidden_card_is_hidden_from_every_framework_and_no_job_gains_a_card(target, own, module):
    hook(target, own, hidden_gpus=["card1"])
    write(target.records / "driver_probe.py", THREE_CARDS)
    jobs = [{}, *({"CUDA_VISIBLE_DEVICES": each} for each in ("2,1", "1"))]
    assert [variables(target, module, **job)["CUDA_VISIBLE_DEVICES"] for job in jobs] == ["0,2", "2", ""]


@pytest.mark.parametrize(
    ("own", "folder", "module"),
    [
        ("pytorch", "nvidia/cu13/lib", "torch"),
        ("pytorch", "torch/lib", "torch"),
        ("jax", "nvidia/cudnn/lib", "jax"),
        ("tensorflow", "nvidia/cudnn/lib", "jax"),
    ],
)
def test_a_cuda_on_the_loaders_path_does_not_win(target, tmp_path, own, folder, module):
    ours, systems = library(target.site_packages / folder), library(tmp_path / "cuda")
    hook(target, own, preload=["libcudnn.so.*"])
    assert out(target, WHICH_CUDNN, LD_LIBRARY_PATH=systems.parent) == str(systems)
    assert out(target, f"import {module}; {WHICH_CUDNN}", LD_LIBRARY_PATH=systems.parent) == str(ours)


def test_condas_cuda_is_not_forced_on_a_second_framework(target):
    library(target.prefix / "lib")
    its_own = library(target.site_packages / "nvidia/cudnn/lib")
    hook(target, "tensorflow", preload=["libcudnn.so.*"])
    assert out(target, f"import torch; {WHICH_CUDNN}", LD_LIBRARY_PATH=its_own.parent) == str(its_own)


def test_a_second_framework_keeps_the_cuda_inside_its_wheel(target):
    library(target.site_packages / "nvidia/cudnn/lib")
    its_own = library(target.site_packages / "torch/lib")
    hook(target, "tensorflow", preload=["libcudnn.so.*"])
    assert out(target, f"import torch; {WHICH_CUDNN}", LD_LIBRARY_PATH=its_own.parent) == str(its_own)


def test_a_tensorflow_on_condas_cuda_does_not_get_the_ptxas_of_cuda_13(target):
    write(target.prefix / "lib/libdevice.10.bc")
    write(target.site_packages / "nvidia/cu13/bin/ptxas")
    hook(target, "tensorflow")
    assert "nvidia/cu13" not in variables(target, "tensorflow")["XLA_FLAGS"]


def test_a_probe_does_not_write_to_the_caches_that_the_environment_names(target, tmp_path):
    names = ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")
    hook(target, "pytorch", variables={**dict.fromkeys(names, "/scratch"), "JAX_ENABLE_COMPILATION_CACHE": "true"})
    seen = variables(target, "torch", **probe_variables(tmp_path))
    assert {os.path.dirname(seen[name]) for name in names} == {str(tmp_path)}
    assert seen["JAX_ENABLE_COMPILATION_CACHE"] == "false"


@pytest.mark.parametrize("folder", ["nvidia/cuda_nvcc", "nvidia/cu13"])
def test_a_login_scripts_ptxas_does_not_win_in_jax(target, tmp_path, folder):
    ours, old = write(target.site_packages / folder / "bin/ptxas"), write(tmp_path / "cuda/bin/ptxas")
    hook(target, "jax")
    seen = variables(target, "jax", PATH=old.parent, CUDA_ROOT=old.parents[1])
    assert (shutil.which("ptxas", path=seen["PATH"]), seen["CUDA_ROOT"]) == (str(ours), str(ours.parents[1]))
    assert "CUDA_ROOT" not in variables(target, "jax")
    hook(target, "jax", variables={"CUDA_ROOT": "/chosen"})
    assert variables(target, "jax")["CUDA_ROOT"] == "/chosen"


def test_the_compiler_is_found_by_pytorch_and_triton_and_by_nothing_else(target):
    gcc = write(target.prefix / f"bin/{os.uname().machine}-conda-linux-gnu-gcc")
    hook(target, "pytorch")
    for module in ("torch", "triton"):
        seen = variables(target, module, PATH="/nowhere")
        assert os.path.realpath(shutil.which("gcc", path=seen["PATH"])) == str(gcc)
        assert not {"CC", "CXX"} & {*seen}
    assert variables(target, "jax", PATH="/nowhere")["PATH"] == "/nowhere"


@pytest.mark.parametrize(("releases", "place"), [([], 1), (["8", "v1"], 1), (["4.8.5"], 1), (["9", "12"], 2)])
def test_the_hosts_compiler_stays_in_front_unless_it_is_incomplete_or_too_old(tmp_path, monkeypatch, releases, place):
    for each in releases:
        (tmp_path / "c++" / each).mkdir(parents=True)
    monkeypatch.setattr(startup, "_CPP_HEADERS", str(tmp_path / "c++"))
    monkeypatch.setattr(os, "environ", {"PATH": "/modules/gcc/bin:/usr/bin"})
    startup._offer_compilers("/env")
    folders = os.environ["PATH"].split(":")
    assert (folders.index("/env/.gpulab/compilers"), folders[-1]) == (place, "/env/bin")


def test_a_pytorch_that_carries_rocm_is_pointed_at_no_other(target):
    hook(target, "pytorch", rocm={"version": "7.2", "folder": "", "parts": [], "targets": ["gfx942"]})
    assert "ROCM_PATH" not in variables(target, "torch")
