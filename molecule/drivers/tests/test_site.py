"""site on a fleet of bare servers."""

import json

import pytest

from tests.lab import ansible, checks
from tests.lab.hardware import T4

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fleet(new_server):
    return [
        new_server("rhel9", T4, nouveau="console"),
        new_server("debian12", T4),
        new_server("debian12", T4),
    ]


@pytest.fixture(scope="module")
def site(fleet, vendor, tmp_path_factory):
    def run(*own, options=(), **shared):
        """`own` are the variables of each host in turn."""
        hosts = {host.name: {**host.connection(), **each} for host, each in zip(fleet, own, strict=False)}
        variables = {
            "gpu_host_mirrors": vendor.mirrors(),
            "tensorflow_verify": "listing",
            "tensorflow_environments": [],
        }
        inventory = tmp_path_factory.mktemp("fleet") / "hosts.json"
        inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": {**variables, **shared}}}))
        return ansible.finish(ansible.start("gpulab.stack.site", "--become", "-i", inventory, *options))

    return run


def test_check_mode_shows_the_whole_plan(fleet, site):
    before = fleet[0].snapshot()
    report = (
        site({"tensorflow_environments": ["main"], "cuda_toolkit_version": "auto"}, options=["--check"])
        .succeeded()
        .report
    )
    for phrase in ("main: TensorFlow", "NVIDIA driver 580 (open module) is to be installed", "would install CUDA 12.9"):
        assert phrase in report
    assert fleet[0].snapshot() == before


def test_a_pending_reboot_lets_the_rollout_go_on_and_a_failed_batch_stops_it(fleet, site):
    before = [host.snapshot() for host in fleet]
    run = site({}, {"nvidia_driver_branch": 590}, {}).failed_with(
        "A reboot is pending", "Its packages are removed again"
    )
    assert f"Not changed: the rollout stopped after {fleet[1].name} failed." in run.report
    assert run.report.count(": FAILED") == 3
    assert "nvidia" not in fleet[1].out("dpkg --list")
    assert fleet[2].snapshot() == before[2]


def test_a_reboot_by_hand_is_resumed_and_a_bare_server_reaches_tensorflow_in_one_run(fleet, site, hooks):
    fleet[0].reboot()
    wishes = {"tensorflow_environments": [{"name": "tensorflow", "version": "2.21.0"}], "cuda_toolkit_version": "auto"}
    report = site({}, {}, wishes, options=["-e", "gpu_host_batch=3"], **hooks).succeeded().report
    assert report.count("NVIDIA 580.95.05 (open module)") == 3
    assert "12.9 (default), cuDNN 9.14.0, NCCL 2.27.7: compiled a kernel for sm_75" in report
    assert [host.boots for host in fleet] == [2, 1, 1]
    assert fleet[2].run("test -e /var/log/hooks", check=False).returncode == 1  # It had no driver to disrupt.
    checks.assert_cuda_works_without_activation(fleet[2], "tensorflow", "2.21.0", 1)
    assert site({}, {}, wishes).succeeded().changed == 0


def test_a_host_that_a_failed_change_left_drained_is_resumed_when_its_driver_is_kept(fleet, site, hooks):
    site({}, {"nvidia_driver_branch": 590}, **hooks).failed_with("is back in place and running")
    site({}, {"nvidia_driver_branch": "keep"}, **hooks).succeeded().says(f"[{fleet[1].name}] driver 580.95.05: ")
    assert fleet[1].out("cat /var/log/hooks").splitlines() == ["before 580.95.05", "after 580.95.05"]


def test_a_host_whose_driver_stays_has_its_toolkit_before_a_build_needs_it(fleet, site):
    building = {
        "tensorflow_environments": [{"name": "own", "version": "2.20.0", "wheel": "build"}],
        "cuda_toolkit_version": "auto",
        "gpu_host_catalog": {"builds": [{"version": "2.20", "disk_mb": {"cuda": 10**9}}]},  # Ends it at its first look.
    }
    assert fleet[1].run("test -e /usr/local/cuda", check=False).returncode == 1
    site({}, building).failed_with(f"No wheel from {fleet[1].name}. Too little disk space")
    assert "release 12.9" in fleet[1].out("/usr/local/cuda/bin/nvcc --version")
