"""uninstall on a booting host with a driver, a toolkit, an environment and the scheduled check."""

import pytest

from tests.lab import ansible, leftovers
from tests.lab.cluster import NODE
from tests.lab.hardware import T4
from tests.lab.servers import eventually
from tests.lab.tiny_channel import served

pytestmark = pytest.mark.slow
METRICS = "/var/lib/prometheus/node-exporter/gpulab.prom"


@pytest.fixture(scope="module")
def host(new_server):
    return new_server("debian12", T4)


@pytest.fixture(scope="module")
def bare(host):
    return leftovers.listing(host)


def uninstall(host, *options, **variables):
    return ansible.playbook("uninstall", host, "--become", "--limit", host.name, *options, **variables)


def test_all_but_the_driver_goes(host, bare, vendor, driver, tmp_path):
    driver(host, branch=580).succeeded()
    with_driver = leftovers.listing(host)
    del with_driver["/var/cache/gpulab"]  # It is empty, and goes too.
    settings = {
        "gpu_host_mirrors": vendor.mirrors(),
        "nvidia_driver_branch": 580,
        "cuda_toolkit_version": "12.9",
        "tensorflow_environments": [],
        "tensorflow_verify": "listing",
        "tensorflow_check_schedule": "daily",
        "conda_env_environments": [{"name": "tools", "packages": ["labtool"]}],
    }
    with served(tmp_path / "lab", host) as channel:
        ansible.playbook("site", host, "--become", conda_env_channels=[channel, "nodefaults"], **settings).succeeded()
    host.run("systemctl restart gpulab-check.service", check=False)
    eventually(lambda: host.run(f"test -s {METRICS}", check=False).returncode == 0)
    installed, holds = host.snapshot(), host.out("apt-mark showhold")
    assert "nvidia" in holds

    uninstall(host, "--check").succeeded().says("Would remove", "gpulab-check.timer", "of CUDA 12.9")
    with host.job() as pid:
        uninstall(host, gpu_host_uninstall_drivers=True).failed_with("Nothing was removed", f"process {pid}")
        assert host.snapshot() == installed
        uninstall(host).succeeded().says("NVIDIA's driver stays")  # The job uses nothing that goes.
    assert "gpulab-check" not in host.out("systemctl list-units --all")
    assert host.out("apt-mark showhold") == holds
    leftovers.assert_documented(with_driver, leftovers.listing(host))
    assert uninstall(host).succeeded().changed == 0
    host.reboot()
    assert "Tesla T4" in host.out("nvidia-smi --query-gpu=name", "alice")


def test_a_later_run_removes_the_driver(host, bare, hooks):
    uninstall(host, "--check", gpu_host_uninstall_drivers=True).succeeded().says("of NVIDIA's driver")
    assert host.loaded
    uninstall(host, gpu_host_uninstall_drivers=True, **hooks).succeeded().says("of NVIDIA's driver")
    assert not host.loaded
    assert host.out("cat /var/log/hooks").splitlines() == ["before 580.95.05", "after"]
    leftovers.assert_documented(bare, leftovers.listing(host))
    assert uninstall(host, gpu_host_uninstall_drivers=True).succeeded().says("nothing to remove").changed == 0


def test_our_drain_ends_with_a_driver_that_stays_and_is_handed_over_with_one_that_goes(cluster, driver):
    host, settings = cluster.host, {"gpu_host_slurm": True, "nvidia_driver_verify": "driver"}
    driver(host, branch=580, gpu_host_slurm=True).succeeded()
    driver(host, branch=590, gpu_host_slurm=True).failed_with("The host stays drained")
    uninstall(host, **settings).succeeded().says(f"resumed the Slurm node {NODE}")
    cluster.await_state("IDLE")

    uninstall(host, gpu_host_uninstall_drivers=True, **settings).succeeded().says(f"{NODE} stays drained")
    assert "Reason=no GPU driver" in host.out(f"scontrol show node {NODE}")
    assert host.out("ls /var/lib | grep -c gpulab || true") == "0"


def test_on_a_dnf_system_the_toolkit_goes_and_then_the_driver(new_server, driver, toolkit):
    host = new_server("rhel9", T4)
    packages = "rpm --query --all --queryformat='%{NAME}\n' | sort"
    before = host.out(packages)
    driver(host, branch=580).succeeded()
    toolkit(host, version="12.9").succeeded()
    installed = host.snapshot()
    uninstall(host, "--check", gpu_host_uninstall_drivers=True).succeeded().says("of CUDA 12.9", "of NVIDIA's driver")
    assert host.snapshot() == installed

    uninstall(host).succeeded().says("of CUDA 12.9", "NVIDIA's driver stays")
    assert ("cuda-nvcc" in host.out(packages), "580.95.05" in host.loaded) == (False, True)
    assert "kmod-nvidia" in host.out("cat /etc/dnf/plugins/versionlock.list")

    uninstall(host, gpu_host_uninstall_drivers=True).succeeded()
    assert (host.out(packages), host.loaded) == (before, "")
    assert host.out("ls /etc/yum.repos.d; cat /etc/dnf/plugins/versionlock.list") == "base.repo"
    assert host.out("ls /var/lib /var/cache | grep -c gpulab || true") == "0"
