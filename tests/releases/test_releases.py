"""Installs each minor release for real, for the CPU and for CUDA. Slow: python3 tools/check.py releases"""

import json

import pytest

from tests.lab import ansible, checks
from tests.lab.requests import TABLES

CATALOG = TABLES.releases
NEWEST_PATCHES = {minor: each.version for minor, each in TABLES.newest_patches.items()}
# With 2.16.1 the official command gives the CPU in silence, as it does with 2.21.0.
RELEASES = [*NEWEST_PATCHES.values(), "2.16.1"]
WITH_A_FAULTY_PTXAS = [NEWEST_PATCHES[f"2.{minor}"] for minor in range(15, 20)]
PYTHON = "/opt/gpulab/envs/tensorflow/bin/python"
READ_THE_ENVIRONMENT = """
import json, pathlib, sys
sys.path.insert(0, "/checkout")
from plugins.module_utils._frameworks.tensorflow.on_host import TensorFlowOnHost
from plugins.module_utils._gpu_code import installed_code
prefix = pathlib.Path("/opt/gpulab/envs/tensorflow").resolve()
site = max(prefix.glob("lib/python3.*/site-packages"))
print(json.dumps(installed_code.describe(prefix, site, "tensorflow", *TensorFlowOnHost().gpu_code(site))["kernels"]))
"""


def assert_the_plan_asks_for_enough_disk(host, version, accelerator):
    lock = json.loads(host.out("cat /opt/gpulab/envs/tensorflow/.gpulab/lock.json"))
    archives = sum(each["size"] for each in lock["conda"]) // 2**20
    folders = "generations tools cache/uv cache/conda/pkgs/cache"
    used = archives + int(host.out(f"cd /opt/gpulab && du -scm {folders} | tail -1").split()[0])
    print(f"{version} {accelerator}: {used} MB")
    assert used <= CATALOG[version].disk_mb[accelerator]


@pytest.mark.parametrize("version", NEWEST_PATCHES.values())
def test_cpu_trains_saves_and_reloads(host, version):
    run = ansible.playbook(
        "site", host, "--become", tensorflow_version=version, tensorflow_accelerator="cpu"
    ).succeeded()
    assert f"TensorFlow {version}," in run.report
    assert "verified as nobody: trained, saved and reloaded a Keras model on the CPU" in run.report
    assert_the_plan_asks_for_enough_disk(host, version, "cpu")


@pytest.mark.parametrize("version", RELEASES)
def test_cuda_loads_every_library(host, version):
    run = ansible.playbook("site", host, "--become", tensorflow_version=version)
    if version.startswith("1.12."):
        run.failed_with("needs CUDA 9.0 for a GPU", 'version: "1.13"')
        return
    # 1.13 can list a GPU only by starting it, which a stand-in refuses.
    lists = not version.startswith("1.13.")
    run.failed_with(f"FAILED at the {'compute' if lists else 'listing'} rung")
    rung = "listing" if lists else "libraries"
    ansible.playbook("site", host, "--become", tensorflow_version=version, tensorflow_verify=rung).succeeded()
    checks.assert_cuda_works_without_activation(host, "tensorflow", version, gpus=1 if lists else None)
    assert_the_plan_asks_for_enough_disk(host, version, "cuda")
    assert json.loads(host.python("python3", READ_THE_ENVIRONMENT, "root"))["tensorflow"] == vars(
        CATALOG[version].kernels
    )
    if version in WITH_A_FAULTY_PTXAS:
        assert_hopper_gets_a_cured_ptxas(host, version)


def assert_hopper_gets_a_cured_ptxas(host, version):
    """As an image builder asks for it, so that the real libraries are also judged for a card that is absent."""
    settings = {"tensorflow_version": version, "tensorflow_verify": "libraries", "gpu_host_gpus": ["H100"]}
    ansible.playbook("site", host, "--become", **settings).succeeded()
    ptxas = host.python(PYTHON, "import shutil, tensorflow; print(shutil.which('ptxas'))")
    assert "V12.6.85" in host.out(f"{ptxas} --version")
    program = ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry nothing() { ret; }\n"
    host.run(f"cd && cat > k.ptx && {ptxas} -arch=sm_90a k.ptx -o k.bin && test -s k.bin", "alice", stdin=program)
    host.run(f"{PYTHON} -m pip check")
