"""Under Secure Boot, Ubuntu's prebuilt modules need nobody at the console."""

import pytest

from tests.lab.hardware import T4
from tests.lab.images import docker
from tests.lab.servers import LAB

pytestmark = pytest.mark.slow

NEXT = "6.1.0-99-cloud-amd64"


@pytest.fixture(scope="module")
def host(new_server):
    server = new_server("ubuntu2404", T4, secure_boot=True)
    docker("cp", LAB / "repositories", f"{server.name}:/vendor")
    server.run("python3 /vendor/ubuntu.py 580.82.07 $(uname -r)")
    return server


def test_signed_modules_are_preferred(host, driver):
    driver(host).succeeded()
    assert "580.82.07" in host.loaded
    assert host.out("dkms status; ls /etc/apt/sources.list.d") == "ubuntu.list"
    assert driver(host).succeeded().changed == 0


def test_a_new_kernel_whose_module_needs_a_newer_driver_is_named_and_served_by_an_update(host, driver):
    host.run(f"mkdir /lib/modules/{NEXT} && touch /boot/vmlinuz-{NEXT} && python3 /vendor/ubuntu.py 580.95.05 {NEXT}")
    driver(host).failed_with(NEXT, "nvidia_driver_update")
    driver(host, update=True).failed_with(f"only the kernel {NEXT} gets a module", "It stays as it is")
    assert "580.82.07" in host.out("nvidia-smi --query-gpu=driver_version")

    driver(host, update=True, gpu_host_reboot=True).succeeded()
    assert (host.out("uname -r"), "580.95.05" in host.loaded) == (NEXT, True)
    assert driver(host).succeeded().changed == 0
