"""Changes of driver on a node of a real Slurm cluster."""

import pytest

from tests.lab import ansible
from tests.lab.cluster import NODE
from tests.lab.servers import eventually

pytestmark = pytest.mark.slow
OURS = "gpulab.stack changes the GPU driver"


@pytest.fixture
def start(cluster, start_role):
    def run(*options, **variables):
        return start_role("nvidia_driver", cluster.host, *options, gpu_host_slurm=True, **variables)

    return run


@pytest.fixture
def change(start):
    return lambda *options, **variables: ansible.finish(start(*options, **variables))


def await_waiting(run):
    assert any("Waiting for up to" in line for line in run.stdout)


def test_a_first_driver_is_installed_on_a_drained_node(cluster, change):
    change(branch=580).succeeded().says(f"about to drain the Slurm node {NODE}", f"resumed the Slurm node {NODE}")
    cluster.await_state("IDLE")
    assert change(branch=580).succeeded().changed == 0


def test_check_mode_and_a_run_that_does_not_wait_leave_a_job_and_its_node_alone(cluster, change):
    before = cluster.host.snapshot()
    with cluster.job() as job:
        change("--check", "--diff", branch=595).succeeded().says("drain the Slurm node", f"Slurm job {job} is running")
        change(branch=595).failed_with(f"Slurm job {job} is running")
        assert (cluster.state, cluster.jobs) == ("ALLOCATED", [f"{job} RUNNING"])
    assert cluster.host.snapshot() == before


def test_an_allocation_that_runs_nothing_holds_the_change_back_and_the_node_is_resumed(cluster, change):
    with cluster.allocation():
        run = change(branch=595, gpu_host_wait="1s")
        run.failed_with(f"Slurm has a job on {NODE}", "gpu_host_wait ran out", "resumed the Slurm node")
        cluster.await_state("ALLOCATED")
    assert "580.95.05" in cluster.host.loaded


def test_without_its_controller_the_node_keeps_its_driver(cluster, change):
    before = cluster.host.snapshot()
    cluster.stop_controller()
    run = change(branch=595)
    cluster.start_controller()
    run.failed_with("Slurm does not answer", "Unable to contact slurm controller")
    assert cluster.host.snapshot() == before


def test_a_job_ends_in_peace_and_the_next_one_gets_the_new_driver(cluster, start, hooks):
    with cluster.job():
        run = start(branch=595, gpu_host_wait="10m", **hooks)
        await_waiting(run)
        assert (cluster.state, cluster.reason) == ("ALLOCATED+DRAIN", OURS)
        cluster.head.run("cd /tmp && sbatch --output=next --wrap 'cat /proc/driver/nvidia/version'", "alice")
        cluster.head.run("scancel --state=RUNNING")
        ansible.finish(run).succeeded()
        eventually(lambda: not cluster.jobs)
    assert "595.45.04" in cluster.host.out("cat /tmp/next")
    assert cluster.host.out("cat /var/log/hooks").splitlines() == ["before 580.95.05", "after 595.45.04"]


def test_an_epilog_that_fails_during_the_drain_keeps_the_node_out(cluster, start):
    with cluster.job():
        run = start(branch=580, gpu_host_wait="10m")
        await_waiting(run)
        cluster.epilog("false")
    assert cluster.reason == OURS  # Slurm keeps no trace of its own drain.
    cluster.epilog("true")
    ansible.finish(run).succeeded().says("epilog failed")
    assert (cluster.state, cluster.reason) == ("IDLE+DRAIN", "Epilog error")


def test_a_node_that_was_out_of_service_before_is_changed_and_stays_out(cluster, change):
    change(branch=595).succeeded()
    assert (cluster.state, cluster.reason) == ("IDLE+DRAIN", "Epilog error")
    cluster.update("State=RESUME")


def test_a_failed_change_stays_drained_through_a_reboot_until_a_run_verifies_the_node(cluster, change):
    change(branch=590).failed_with("is back in place and running", "stays drained")
    assert (cluster.state, cluster.reason) == ("IDLE+DRAIN", OURS)
    cluster.host.reboot()
    cluster.await_state("DOWN+DRAIN")
    change("--check", branch="keep").succeeded()
    cluster.host.run("echo 100 > /etc/stand-in/cuinit-status")
    change(branch="keep").failed_with("stays drained")
    cluster.host.run("rm /etc/stand-in/cuinit-status")
    cluster.stop_controller()
    run = change(branch="keep")
    cluster.start_controller()
    run.failed_with("still drained in Slurm")
    assert cluster.reason == OURS
    change(branch="keep").succeeded()
    cluster.await_state("IDLE")


def test_an_administrators_drain_on_top_of_ours_stays(cluster, start, change):
    with cluster.job():
        run = start(branch=580, gpu_host_wait="10m")
        await_waiting(run)
        cluster.update("State=DRAIN Reason='bad memory'")
    ansible.finish(run).succeeded().says("The node is not resumed", "(bad memory)")
    assert change(branch=580).succeeded().changed == 0
    assert (cluster.state, cluster.reason) == ("IDLE+DRAIN", "bad memory")
    cluster.update("State=RESUME")


def test_a_run_that_reboots_resumes_a_node_that_only_slurmds_options_name(cluster, change):
    cluster.host.run("sed -i 's/NodeHostName=[^ ]*/NodeHostName=elsewhere/' /etc/slurm/slurm.conf")
    cluster.host.write("/etc/default/slurmd", f"SLURMD_OPTIONS=-bN {NODE}\n")
    # Slurm notices a boot only if it is in a later second than the node's last answer.
    cluster.host.run("systemctl stop slurmd && sleep 2 && systemctl start slurmd")
    cluster.await_state("DOWN")
    cluster.update("State=RESUME")
    cluster.host.run("touch /sys/module/nvidia/holders/stuck")
    boots = cluster.host.boots
    change(branch=595, gpu_host_reboot=True).succeeded().says("resumed the Slurm node")
    assert cluster.host.boots == boots + 1
    cluster.await_state("IDLE")
