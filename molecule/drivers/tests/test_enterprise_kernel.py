"""The real dnf and rpm on a stand-in for Rocky 9 that is one kernel update behind."""

import pytest

from tests.lab.hardware import T4

pytestmark = pytest.mark.slow

INSTALLED = "5.14.0-570.12.1.el9_6"


@pytest.fixture(scope="module")
def host(new_server):
    server = new_server("rhel9", T4, nouveau="loaded")
    server.run(f"dnf --assumeyes install kernel-core-{INSTALLED} squatter")
    return server


def test_a_file_that_another_package_holds_is_found_before_anything_is_unloaded(host, driver):
    before = host.snapshot()
    driver(host).failed_with("rpm would refuse these packages", "/usr/bin/nvidia-smi", "squatter")
    assert host.snapshot() == before


def test_dkms_gets_the_matched_headers_of_the_installed_kernel(host, driver):
    host.run("dnf --assumeyes remove squatter")
    driver(host).succeeded()
    assert set(host.out("rpm --query --all --queryformat='%{EVR}\n' 'kernel-*'").split()) == {f"0:{INSTALLED}"}
    assert "580.95.05" in host.loaded
