"""The real dnf and rpm on a host that stands in for Rocky 9. Converge left driver 580 and CUDA 12.9 on it."""

import pytest

from tests.lab.servers import Server


@pytest.fixture(scope="module")
def host(folder):
    return Server("gpulab-rocky", folder)


def versions(host):
    return set(host.out("rpm --query --all --queryformat='%{VERSION}\n' '*nvidia*'").split())


def test_an_upgrade_of_the_system_moves_no_part_of_the_driver(host):
    host.run("dnf --assumeyes upgrade")
    assert "595.45.04" in host.out("dnf --disableplugin=versionlock list --available nvidia-driver-cuda")
    assert versions(host) == {"580.95.05"}
    assert "580.95.05" in host.loaded


def test_epel_gives_nothing_but_dkms(host):
    assert "includepkgs=dkms" in host.out("cat /etc/yum.repos.d/gpulab-epel.repo")


def test_the_toolkit_has_its_libraries(host):
    assert "release 12.9" in host.out("bash -lc 'nvcc --version'", "alice")
    assert host.out("cd /usr/local/cuda && ls include/cudnn.h include/nccl.h lib64/libcudnn.so | wc -l") == "3"


def test_a_wrong_key_is_refused(host, driver, vendor):
    before = host.snapshot()
    driver(host, branch=595, gpu_host_mirrors={"nvidia": f"{vendor.url}/nvidia"}).failed_with(
        "is refused", "610C7B14E068A878070DA4E99CD0A493D42D0685 is expected"
    )
    # The key is the expected one, and the packages are signed by another.
    other = {
        **vendor.mirrors()["epel"],
        "url": f"{vendor.url}/nvidia",
        "key_url": f"{vendor.url}/epel/RPM-GPG-KEY-EPEL-9",
    }
    driver(host, branch=595, gpu_host_mirrors={"nvidia": other}).failed_with("not signed by its repository's key")
    assert host.snapshot() == before


def test_a_busy_gpu_is_left_alone(host, driver):
    before = host.snapshot()
    with host.job() as job:
        driver(host, branch=595).failed_with(f"process {job} ")
    assert host.snapshot() == before


@pytest.mark.parametrize(
    ("branch", "flavor", "release"), [(595, "open", "595.45.04"), (570, "proprietary", "570.195.03")]
)
def test_the_branch_changes_both_ways(host, driver, branch, flavor, release):
    driver(host, branch=branch, flavor=flavor).succeeded()
    assert release in host.loaded
    assert ("Open" in host.loaded) == (flavor == "open")
    assert versions(host) == {release}
    assert release in host.out("grep kmod-nvidia /etc/dnf/plugins/versionlock.list")


def test_a_failed_build_that_rpm_hides_puts_the_old_driver_back(host, driver):
    driver(host, branch=590).failed_with("gone_from_this_kernel", "570.195.03, is back in place and running")
    assert "570.195.03" in host.loaded
    assert versions(host) == {"570.195.03"}
    assert driver(host).succeeded().changed == 0


def test_absent_removes_packages_repositories_keys_and_locks(host, driver, toolkit):
    toolkit(host, state="absent").succeeded()
    driver(host, state="absent").succeeded()
    assert host.out("rpm --query --all --queryformat='%{NAME}\n' | sort").split() == ["bash", "gpg-pubkey"]
    assert host.out("ls /etc/yum.repos.d; cat /etc/dnf/plugins/versionlock.list") == "base.repo"
    assert host.loaded == ""
