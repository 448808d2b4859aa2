"""What is refused before any change, on a bare server whose console runs on nouveau."""

import contextlib

import pytest

from tests.lab.hardware import GT_1030
from tests.lab.servers import Server

NEXT = "6.1.0-999-cloud-amd64"


@pytest.fixture(scope="module")
def host(new_server):
    return new_server("debian12", GT_1030, nouveau="console")


@contextlib.contextmanager
def unchanged(host: Server, setup="", teardown=""):
    host.run(setup)
    try:
        before = host.snapshot()
        yield
        assert host.snapshot() == before
    finally:
        host.run(teardown)


def test_check_mode_shows_the_packages_on_a_bare_host(host, driver):
    with unchanged(host):
        run = driver(host, "--check", "--diff").succeeded()
    assert run.changed == 1
    assert "+nvidia-kernel-dkms 580.95.05-1" in run.output  # This card has no GSP.


def test_the_open_module_is_refused_for_a_card_without_gsp(host, driver):
    with unchanged(host):
        driver(host, flavor="open").failed_with("open kernel module does not support", "GT 1030")


def test_a_wrong_key_is_refused(host, driver, vendor):
    with unchanged(host):
        driver(host, gpu_host_mirrors={"nvidia": f"{vendor.url}/nvidia"}).failed_with(
            "is refused", "EB693B3035CD5710E231E123A4B469963BF863CC is expected"
        )
        other = {
            **vendor.mirrors()["epel"],
            "url": f"{vendor.url}/nvidia",
            "key_url": f"{vendor.url}/epel/RPM-GPG-KEY-EPEL-9",
        }
        driver(host, gpu_host_mirrors={"nvidia": other}).failed_with("apt does not accept the repository", "NO_PUBKEY")


def test_the_kernel_that_boots_next_needs_headers_too(host, driver):
    with unchanged(
        host, f"mkdir /lib/modules/{NEXT}; touch /boot/vmlinuz-{NEXT}", f"rm -r /lib/modules/{NEXT} /boot/*{NEXT}"
    ):
        driver(host).failed_with(f"No repository offers the headers of the kernel {NEXT}")


def test_the_compiler_must_be_the_kernels(host, driver):
    with unchanged(
        host,
        "sed -i 's/GCC_VERSION=12/GCC_VERSION=19/' /boot/config-*",
        "sed -i 's/GCC_VERSION=19/GCC_VERSION=12/' /boot/config-*",
    ):
        driver(host).failed_with("was built by gcc 19")


def test_boot_needs_room(host, driver):
    small = "cp -a /boot /tmp/boot && mount -t tmpfs -o size=80m none /boot && cp -a /tmp/boot/. /boot"
    with unchanged(host, small, "umount /boot"):
        driver(host).failed_with("/boot has", "Remove kernels")


def test_a_toolkit_that_would_bring_a_driver_is_refused(host, toolkit):
    with unchanged(host):
        toolkit(host, version="12.6").failed_with("would change the NVIDIA driver (libcuda1")


def test_a_runfile_and_a_second_repository_go_only_when_asked(host, driver, vendor):
    host.write("/usr/bin/nvidia-uninstall", '#!/bin/sh\nrm "$0"\n')
    with unchanged(host, "chmod +x /usr/bin/nvidia-uninstall"):
        driver(host).failed_with("NVIDIA's runfile", "nvidia_driver_remove_conflicts")
    host.write("/etc/apt/sources.list.d/cuda.list", f"deb [trusted=yes] {vendor.url}/closed/nvidia/debian12/x86_64 /\n")
    with unchanged(host, "mv /usr/bin/nvidia-uninstall /tmp", "mv /tmp/nvidia-uninstall /usr/bin"):
        run = driver(host, gpu_host_mirrors={"nvidia": f"{vendor.url}/closed/nvidia"})
    run.failed_with("Another repository is in the way: /etc/apt/sources.list.d/cuda.list")


def test_when_asked_they_go_and_the_mirrors_password_shows_nowhere(host, driver, vendor, hooks):
    closed = {**vendor.mirrors()["nvidia"], "url": f"http://bob:p%40ss%2520%22word@{vendor.address}/closed/nvidia"}
    run = driver(host, "-vvv", remove_conflicts=True, gpu_host_mirrors={"nvidia": closed}, **hooks)
    run.failed_with("the module nouveau is in use", "A reboot is pending", "gpu_host_reboot: true")
    assert (host.boots, host.loaded) == (1, "")
    assert host.out("cat /etc/apt/sources.list.d/cuda.list; ls /usr/bin/nvidia-un* || true").startswith("# deb")
    host.run("apt-get update --error-on=any")
    assert "ss%2" not in run.output
    assert host.run("grep -rs 'p@ss%2' /etc /var/lib/gpulab /var/cache /run", "alice", check=False).stdout == ""


def test_a_reboot_is_pending_until_it_is_allowed_and_the_host_is_idle(host, driver):
    driver(host, gpu_host_reboot=True, gpu_host_idle_command=False).failed_with("The host is busy")
    host.run("mknod -m 666 /dev/kfd c 1 3")
    with host.job("exec sleep 600 3</dev/kfd"):  # On the other vendor's card.
        driver(host, gpu_host_reboot=True).failed_with("has /dev/kfd open")
    assert host.boots == 1


def test_the_controller_is_never_rebooted(host, driver):
    """Without the stand-in kernel's boot id, the host shares the controller's."""
    boot_id = "/proc/sys/kernel/random/boot_id"
    host.run(f'umount {boot_id} && sed -i "s/$(cat /run/stand-in{boot_id})/$(cat {boot_id})/" /var/lib/gpulab/*.json')
    driver(host, gpu_host_reboot=True).failed_with("Ansible itself runs there")
    host.run(f'sed -i "s/$(cat {boot_id})/$(cat /run/stand-in{boot_id})/" /var/lib/gpulab/*.json')
    host.run(f"mount --bind /run/stand-in{boot_id} {boot_id}")
    assert host.boots == 1


def test_after_the_reboot_the_same_run_verifies_and_resumes_the_host(host, driver, hooks):
    assert "the driver offers the cards" in driver(host, gpu_host_reboot="yes", **hooks).succeeded().output
    assert "x86_64 Kernel Module  580.95.05" in host.loaded
    assert host.out("cat /var/log/hooks").splitlines() == ["before", "before", "after 580.95.05"]
    assert driver(host, gpu_host_reboot=True).succeeded().changed == 0
    assert host.boots == 2
