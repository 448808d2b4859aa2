"""The host on which each release is installed, one after the other."""

import pytest

from tests.lab.hardware import T4
from tools.bootstrap import CHECKOUT


@pytest.fixture(scope="module")
def shared_host(new_host):
    return new_host(
        13,
        f"--volume={CHECKOUT}:/checkout:ro",
        hardware=lambda hardware: hardware.plug("0000:01:00.0", T4).load_nvidia_driver("580.82.07", "proprietary"),
    )


@pytest.fixture
def host(shared_host):
    yield shared_host
    # A CUDA environment is up to 8 GB. conda's cache stays, because several releases share a toolkit.
    shared_host.run("cd /opt/gpulab 2>/dev/null && rm -rf envs generations cache/uv; true")
