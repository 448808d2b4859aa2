"""The real tensorflow-rocm wheels, on a host whose ROCm is an empty folder. They cannot be imported there."""

import pytest

from tests.lab import ansible, checks

ROLE = [{"ansible.builtin.include_role": {"name": "gpulab.stack.tensorflow"}}]


@pytest.fixture(scope="module")
def host(new_host):
    return new_host(12)


@pytest.mark.parametrize(
    ("rocm", "version"), [pytest.param("5.7", "2.13.0", marks=pytest.mark.slow), ("6.0", "2.14.0")]
)
def test_the_wheel_installs_and_each_missing_library_is_named_with_its_package(host, rocm, version):
    host.write(f"/opt/rocm-{rocm}.0/.info/version", f"{rocm}.0-63\n")
    variables = {
        "gpu_host_gpus": ["MI210"],
        "rocm_driver_version": rocm,
        "tensorflow_environments": [{"name": f"rocm{rocm}", "version": version}],
        "tensorflow_verify": "libraries",
    }
    ansible.tasks(host, ROLE, become=True, vars=variables).failed_with(
        f"ROCm {rocm}.0 is incomplete",
        f"librccl.so is missing (from rccl{rocm}.0)",
        f"libMIOpen.so is missing (from miopen-hip{rocm}.0)",
        f"ocml.bc is missing (from rocm-device-libs{rocm}.0)",
    )
    prefix = f"/opt/gpulab/generations/rocm{rocm}/1"
    checks.assert_the_catalog_knows_the_rocm_wheel(host, prefix, rocm, version)
    assert host.python(f"{prefix}/bin/python", "import numpy; print(numpy.__version__)").startswith("1.")
