"""Installs each minor release for real, for the CPU and for CUDA. Slow: python3 tools/check.py releases"""

import pytest

from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._inputs import versions
from tests.lab import ansible, checks
from tests.lab.hardware import RTX_3090

NEWEST_PATCHES = {versions.series(each.version): each.version for each in reversed(Catalog.load().releases)}
# With 2.16.1 the official command gives the CPU in silence, as it does with 2.21.0.
RELEASES = [*NEWEST_PATCHES.values(), "2.16.1"]


@pytest.fixture(scope="module")
def shared_host(new_host):
    return new_host(13, hardware=lambda hardware: hardware.plug("0000:01:00.0", RTX_3090).load_nvidia_driver())


@pytest.fixture
def host(shared_host):
    yield shared_host
    shared_host.run("rm -rf /opt/gpulab/envs /opt/gpulab/generations /opt/gpulab/cache/uv")


@pytest.mark.parametrize("version", NEWEST_PATCHES.values())
def test_cpu_trains_saves_and_reloads(host, version):
    run = ansible.playbook(
        "site", host, "--become", tensorflow_version=version, tensorflow_accelerator="cpu"
    ).succeeded()
    assert f"TensorFlow {version}," in run.report
    assert "verified as nobody: trained, saved and reloaded a Keras model on the CPU" in run.report


@pytest.mark.parametrize("version", RELEASES)
def test_cuda_loads_every_library(host, version):
    ansible.playbook("site", host, "--become", tensorflow_version=version).failed_with("FAILED at the compute rung")
    ansible.playbook("site", host, "--become", tensorflow_version=version, tensorflow_verify="listing").succeeded()
    checks.assert_cuda_works_without_activation(host, "tensorflow", version, gpus=1)
