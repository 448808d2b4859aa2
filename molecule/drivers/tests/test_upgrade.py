"""A driver that release 1.0.0 installed, looked after by today's code. tests/hosts/test_upgrade.py has the rest."""

import json

import pytest

from tests.lab import release
from tests.lab.hardware import T4
from tests.lab.project import Project

LEDGER = "/var/lib/gpulab/nvidia_driver.json"
PACKAGES = "dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\\n' | grep '^installed'"


@pytest.fixture(scope="module")
def host(new_server):
    return new_server("debian12", T4)


@pytest.fixture(scope="module")
def project(host, vendor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    project = Project(
        folder,
        "yaml",
        {host.name: host.connection()},
        ansible_become=True,
        gpu_host_mirrors=vendor.mirrors(),
        nvidia_driver_branch="580",
        nvidia_driver_verify="driver",  # The stand-in card cannot compute.
        tensorflow_environments=[],
    )
    project.run("site", env=release.install(folder).variables).succeeded()
    return project


def test_the_driver_stays_as_it_is(host, project):
    before = host.out(PACKAGES), host.loaded, host.boots
    assert " 580." in host.loaded
    project.run("site").succeeded()
    assert (host.out(PACKAGES), host.loaded, host.boots) == before


def test_all_that_its_ledger_lists_can_be_removed(host, project):
    ledger = json.loads(host.out(f"cat {LEDGER}"))
    assert "nvidia-kernel-open-dkms" in ledger["packages"]
    project.run("site", "-e", "nvidia_driver_state=absent").succeeded()
    assert [line for line in host.out(PACKAGES).splitlines() if "nvidia" in line] == []
    assert (host.out("apt-mark showhold"), host.loaded) == ("", "")
    assert [path for path in ledger["files"] if host.run(f"test -e {path}", check=False).returncode == 0] == []
