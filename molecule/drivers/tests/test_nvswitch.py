"""An HGX server with Ubuntu's package names, which carry the branch up to 580. Converge left driver 580 on it."""

import pytest

from tests.lab.servers import Server

pytestmark = pytest.mark.slow

CARD = "nvidia-smi mig -i 0000:18:00.0"
PEERMEM = """cd $(mktemp -d) && echo obj-m := nvidia-peermem.o > Makefile
echo '#include <linux/module.h>
MODULE_LICENSE("GPL"); extern int nv_api; int *peer = &nv_api;' > nvidia-peermem.c
make -C /lib/modules/$(uname -r)/build M=$PWD KBUILD_MODPOST_WARN=1
cp nvidia-peermem.ko /lib/modules/$(uname -r) && depmod $(uname -r) && modprobe nvidia-peermem
touch /sys/module/nvidia/holders/nvidia_peermem"""


@pytest.fixture(scope="module")
def host(folder):
    return Server("gpulab-hgx", folder)


def packages(host):
    return dict(
        map(
            str.split,
            host.out(
                "dpkg-query -W -f='${db:Status-Abbrev}${Package} ${Version}\n' '*nvidia*' | sed -n 's/^.i //p'"
            ).splitlines(),
        )
    )


def test_the_fabric_manager_has_the_drivers_release_and_is_held(host):
    assert packages(host)["nvidia-fabricmanager"] == "580.95.05-1"
    assert "nvidia-fabricmanager" in host.out("apt-mark showhold")
    assert host.out("systemctl is-active nvidia-fabricmanager") == "active"


def test_a_stopped_fabric_manager_is_started(host, driver):
    host.run("systemctl stop nvidia-fabricmanager")
    with host.job():
        driver(host).failed_with("The host is busy")
    assert driver(host).succeeded().changed == 1
    assert host.out("systemctl is-active nvidia-fabricmanager") == "active"


def test_a_transitional_package_is_not_taken_for_its_branch(host, driver):
    before = host.snapshot()
    driver(host, branch=575).failed_with("nvidia-dkms-575-open does not give the driver 575: it resolves to 580.95.05")
    assert host.snapshot() == before


@pytest.mark.parametrize(
    ("branch", "module"), [("595.45.04", "nvidia-dkms-open"), ("570.195.03", "nvidia-dkms-570-open")]
)
def test_mig_peermem_and_the_fabric_survive_a_change_of_branch(host, driver, branch, module):
    if not host.run(f"{CARD} -lgi", check=False).stdout.count("3g.40gb"):
        host.run(PEERMEM)
        host.run(f"nvidia-smi -i 0000:18:00.0 -mig 1 && {CARD} -cgi 9:0 && {CARD} -cgi 9:4 && {CARD} -gi 2 -cci 2")
    layout = host.out(f"{CARD} -lgi; {CARD} -lci")
    driver(host, branch=branch[:3]).succeeded()
    assert branch in host.loaded
    assert module in packages(host)
    assert set(packages(host).values()) == {f"{branch}-1"}
    assert host.out(f"{CARD} -lgi; {CARD} -lci") == layout
    assert host.out("systemctl is-active nvidia-fabricmanager; ls /sys/module | grep peer").split() == [
        "active",
        "nvidia_peermem",
    ]


def test_a_driver_whose_fabric_does_not_start_is_undone_with_the_mig_layout(host, driver):
    layout = host.out(f"{CARD} -lgi; {CARD} -lci")
    settings = "/etc/systemd/system/nvidia-fabricmanager.service.d/fault.conf"
    host.write(settings, "[Service]\nExecStartPre=grep -q 570.195 /proc/driver/nvidia/version\n")
    driver(host, branch=595).failed_with("The fabric manager is stopped", "570.195.03, is back in place and running")
    assert host.out(f"{CARD} -lgi; {CARD} -lci") == layout


def test_a_failed_build_under_other_package_names_puts_the_old_driver_back(host, driver):
    before = packages(host)
    driver(host, branch=590).failed_with("570.195.03, is back in place and running")
    assert packages(host) == before
    assert host.out("systemctl is-active nvidia-fabricmanager") == "active"
