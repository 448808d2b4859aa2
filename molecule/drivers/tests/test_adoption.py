"""Hosts in the three states in which NVIDIA's own role, nvidia.nvidia_driver, leaves them with the branch 570."""

import pytest

from tests.lab.hardware import V100
from tests.lab.images import docker
from tests.lab.servers import LAB

pytestmark = pytest.mark.slow

OVERRIDE = "/etc/systemd/system/nvidia-persistenced.service.d/override.conf"
THEIR_FILES = f"""
    cat {OVERRIDE} /etc/modprobe.d/nvidia.conf /etc/modprobe.d/blacklist-ansible.conf /etc/yum.repos.d/cuda.repo \
        /etc/apt/sources.list.d/cuda-* /etc/apt/preferences.d/cuda-* 2>/dev/null; true
"""
APT = "apt-get update && apt-get install --yes"
BLACKLIST = "echo blacklist nouveau > /etc/modprobe.d/blacklist-ansible.conf"
PERSISTENCED = "nvidia-persistenced=570.195.03-1"
HEADLESS = " ".join(f"nvidia-{each}-570-server" for each in ("headless", "utils", "headless-no-dkms", "kernel-source"))


def on_ubuntu(host, vendor, command):
    url = f"{vendor.url}/nvidia/ubuntu2404/x86_64"
    docker("cp", LAB / "repositories", f"{host.name}:/vendor")
    host.write("/tmp/key.asc", vendor.out("cat /srv/www/nvidia/ubuntu2404/x86_64/*.pub"))
    host.run(f"python3 /vendor/nvidia_role.py {url} && {command}")


def on_rhel(host, vendor):
    """The role leaves gpgcheck to dnf.conf. The stand-in has no module streams, so their packages are named."""
    url, epel = f"{vendor.url}/nvidia/rhel9/x86_64", f"{vendor.url}/epel"
    host.write("/etc/dnf/dnf.conf", "[main]\ngpgcheck=1\n")
    host.write(
        "/etc/yum.repos.d/epel.repo",
        f"[epel]\nname=epel\nbaseurl={epel}/9/Everything/x86_64\ngpgcheck=1\ngpgkey={epel}/RPM-GPG-KEY-EPEL-9\n",
    )
    host.write("/etc/yum.repos.d/cuda.repo", f"[cuda]\nbaseurl = {url}/\ngpgkey = {url}/D42D0685.pub\nname = CUDA\n")
    parts = ("kmod-nvidia-latest-dkms", "nvidia-driver-cuda", "nvidia-persistenced")
    host.run(f"{BLACKLIST} && dnf --assumeyes install dkms {' '.join(f'{each}-570.195.03' for each in parts)}")


@pytest.fixture(scope="module", params=["canonical", "cuda-repository", "rhel"])
def way(request):
    return request.param


@pytest.fixture(scope="module")
def host(new_server, vendor, way):
    vendor.mirrors()
    host = new_server("rhel9" if way == "rhel" else "ubuntu2404", V100)
    if way == "rhel":
        on_rhel(host, vendor)
    elif way == "canonical":
        on_ubuntu(host, vendor, f"{APT} {HEADLESS}")
    else:
        on_ubuntu(host, vendor, f"{APT} cuda-keyring && {BLACKLIST} && {APT} cuda-drivers-570 {PERSISTENCED}")
    host.write("/usr/bin/nvidia-persistenced", "#!/bin/sh\nexec sleep infinity </dev/nvidiactl\n")
    host.write(OVERRIDE, "[Service]\nExecStart=\nExecStart=/usr/bin/nvidia-persistenced --persistence-mode\n")
    host.write("/etc/modprobe.d/nvidia.conf", "options nvidia NVreg_RestrictProfilingToAdminUsers=0\n")
    host.run("chmod 755 /usr/bin/nvidia-persistenced && systemctl enable nvidia-persistenced && ldconfig")
    host.reboot()
    host.run("modprobe nvidia-uvm")  # As the first CUDA program does.
    yield host
    host.remove()


def driver_packages(host):
    listing = "dpkg-query -W -f='${db:Status-Abbrev} ${Package} ${Version}\n' | sed -n 's/^.i *//p'; rpm --query --all"
    return host.out(f"({listing}) | grep -E 'nvidia|cuda-drivers'").splitlines()


@pytest.mark.parametrize("settings", [{}, {"branch": "570"}], ids=["auto", "their-branch"])
def test_it_is_adopted_under_a_running_job_with_no_change_at_all(host, driver, settings):
    before, boots = host.snapshot(), host.boots
    with host.job():
        assert driver(host, **settings).succeeded().changed == 0
    assert "570.195.03" in host.loaded
    assert (host.snapshot(), host.boots) == (before, boots)


def test_a_driver_that_awaits_a_reload_is_reloaded_and_stays_theirs(host, driver):
    """As after an unattended upgrade, which leaves another release loaded."""
    host.run("sed -i s/570.195.03/570.172.08/ /proc/driver/nvidia/version")
    before, boots = host.snapshot()[0], host.boots
    assert driver(host).succeeded().changed == 1
    assert ("570.195.03" in host.loaded, host.boots) == (True, boots)
    assert host.out("systemctl is-active nvidia-persistenced") == "active"
    assert host.snapshot()[0] == before
    assert driver(host).succeeded().changed == 0


def test_an_update_leaves_no_trace_on_a_busy_host(host, driver):
    before = host.snapshot()
    with host.job():
        driver(host, update=True).failed_with("The host is busy")
        assert driver(host).succeeded().changed == 0
    assert host.snapshot() == before


def test_an_update_takes_it_over_without_changing_its_source(host, driver):
    before, boots = driver_packages(host), host.boots
    driver(host, update=True).succeeded()
    assert (driver_packages(host), host.boots) == (before, boots)
    assert "nvidia" in host.out("apt-mark showhold; cat /etc/dnf/plugins/versionlock.list; true")
    assert driver(host).succeeded().changed == 0


def test_a_later_branch_comes_from_the_same_source_and_their_files_stay(host, driver, way):
    theirs, boots = host.out(THEIR_FILES), host.boots
    driver(host, branch="580").succeeded()
    assert ("580." in host.loaded, host.boots) == (True, boots)
    packages = driver_packages(host)
    assert [each for each in packages if "570" in each] == []
    assert all(("-server" in each) == (way == "canonical") for each in packages)
    assert host.out(THEIR_FILES) == theirs
    assert "gpulab-nvidia" not in host.out("ls /etc/apt/sources.list.d /etc/yum.repos.d; true")
    host.run("dnf --assumeyes upgrade" if way == "rhel" else "apt-get update && apt-get --yes dist-upgrade")
    assert driver_packages(host) == packages
    assert host.out("systemctl is-active nvidia-persistenced") == "active"
    assert driver(host, branch="580").succeeded().changed == 0
