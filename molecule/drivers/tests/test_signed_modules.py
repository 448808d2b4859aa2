"""Under Secure Boot, Ubuntu's prebuilt modules need nobody at the console."""

import pytest

from tests.lab.hardware import T4
from tests.lab.images import docker
from tests.lab.servers import LAB

pytestmark = pytest.mark.slow

NEXT, LATER = "6.1.0-98-cloud-amd64", "6.1.0-99-cloud-amd64"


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
    assert "kernel_gate.py" in host.out("apt-config dump APT::Update::Post-Invoke")
    assert driver(host).succeeded().changed == 0


def test_a_new_kernel_whose_module_needs_a_newer_driver_is_named_and_served_by_an_update(host, driver):
    host.run(f"mkdir /lib/modules/{NEXT} && touch /boot/vmlinuz-{NEXT} && python3 /vendor/ubuntu.py 580.95.05 {NEXT}")
    driver(host).failed_with(NEXT, "nvidia_driver_update")
    driver(host, update=True).failed_with(f"only the kernel {NEXT} gets a module", "It stays as it is")
    assert "580.82.07" in host.out("nvidia-smi --query-gpu=driver_version")

    driver(host, update=True, gpu_host_reboot=True).succeeded()
    assert (host.out("uname -r"), "580.95.05" in host.loaded) == (NEXT, True)
    assert driver(host).succeeded().changed == 0


def test_an_upgrade_leaves_out_a_kernel_without_a_module_and_an_update_brings_both(host, driver):
    host.run(f"python3 /vendor/ubuntu.py 580.95.05 {NEXT} generic && apt-get update")
    host.run("apt-get install --yes linux-image-generic linux-modules-nvidia-580-server-open-generic")
    host.run(f"python3 /vendor/ubuntu.py 580.105.08 {LATER} generic && apt-get update && apt-get --yes dist-upgrade")
    assert LATER not in host.out("ls /boot")
    assert LATER in driver(host).succeeded().output

    driver(host, update=True, gpu_host_reboot=True).succeeded()
    assert (host.out("uname -r"), "580.105.08" in host.loaded) == (LATER, True)
    assert "gpulab-kernel" not in host.out("ls /etc/apt/preferences.d")
    assert driver(host).succeeded().changed == 0

    driver(host, state="absent").succeeded()
    assert LATER in host.out("ls /boot")
    assert "gpulab" not in host.out("apt-config dump")
