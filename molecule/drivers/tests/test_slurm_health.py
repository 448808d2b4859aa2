"""The scheduled check as the HealthCheckProgram of a real slurmd."""

import json

import pytest

from tests.lab import ansible, checks
from tests.lab.cluster import HEALTH_PROGRAM
from tests.lab.servers import eventually

pytestmark = pytest.mark.slow
SMI = "/etc/stand-in/smi.json"
METRICS = "/var/lib/prometheus/node-exporter/gpulab.prom"
FIND_PROBE = "pgrep --uid nobody -f '[p]robe.*rungs'"
SITE = "/opt/gpulab/envs/lab/lib/python3.11/site-packages"
# An environment whose framework is whatever a test writes into it. Without one, it passes up to the rung `driver`.
ENVIRONMENT = """
import sys, time, venv
sys.path.insert(0, "/usr/local/lib/gpulab/check.pyz")
from gpulab._envs import generation, layout, recipe
target = generation.Generation(layout.Layout.at("/opt/gpulab"), "lab", 1)
target.workspace.mkdir(parents=True)
venv.create(target.prefix, symlinks=True)
target.records.mkdir()
labels = {"tensorflow": "2.21.0", "accelerator": "cuda", "libraries": [], "xla": False}
target.finish(recipe.Recipe(labels=labels), {"conda": [], "pip": []}, time.time())
target.switch_to()
"""


@pytest.fixture(scope="module")
def site(cluster, vendor):
    shared = {
        "gpu_host_mirrors": vendor.mirrors(),
        "gpu_host_slurm": True,
        "conda_env_root": "/opt/gpulab",
        "nvidia_driver_branch": 580,
        "tensorflow_environments": [],
        "tensorflow_verify": "driver",
        "tensorflow_check_schedule": "yearly",
    }
    return lambda **variables: ansible.playbook("site", cluster.host, "--become", **shared | variables)


def nvidia_smi_says(host, card=(), **fields):
    state = json.loads(host.out(f"cat {SMI}")) | fields
    state["gpu"][0].update(card)
    host.run(f"cat > {SMI}.new && chmod 644 {SMI}.new && mv {SMI}.new {SMI}", stdin=json.dumps(state))


def await_health_checks(host):
    """Wait until slurmd has run the program from start to end."""
    for status in (1, 0, 1):
        eventually(
            lambda wanted=status: host.run(f"pgrep -f '[-]I {HEALTH_PROGRAM}'", check=False).returncode == wanted
        )


def test_site_installs_it_and_a_sound_node_stays_in_service(cluster, site):
    site().succeeded().says("resumed the Slurm node")
    cluster.host.run("python3 -", stdin=ENVIRONMENT)
    assert "No fault was found" in cluster.host.out(f"env -i {HEALTH_PROGRAM}")
    cluster.configure(health_interval=10)
    await_health_checks(cluster.host)
    assert cluster.state == "IDLE"


def test_an_ecc_error_drains_the_node_under_a_job_and_its_cure_resumes_it(cluster):
    with cluster.job() as job:
        nvidia_smi_says(cluster.host, {"ecc.errors.uncorrected.volatile.total": 2})
        cluster.await_state("ALLOCATED+DRAIN")
        assert cluster.reason.startswith("gpulab.stack health check (")
        assert "2 uncorrected ECC errors" in cluster.reason
        nvidia_smi_says(cluster.host, {"ecc.errors.uncorrected.volatile.total": 0})
        # Beside a job it proves too little to clear the node. `start` could join the timer's run, which saw the fault.
        cluster.host.run("systemctl restart gpulab-check || ! journalctl --unit gpulab-check")
        await_health_checks(cluster.host)
        assert (cluster.state, cluster.jobs) == ("ALLOCATED+DRAIN", [f"{job} RUNNING"])
    cluster.await_state("IDLE")


def test_a_driver_that_hangs_drains_the_node_before_slurm_kills_the_check(cluster):
    nvidia_smi_says(cluster.host, hang=True)
    cluster.await_state("IDLE+DRAIN")
    assert "did not answer" in cluster.reason
    assert "killed" not in cluster.host.out("grep health_check /var/log/slurm/*.log || true")


def test_an_administrators_reason_keeps_a_cured_node_out(cluster):
    cluster.update("State=DRAIN Reason='card ordered'")
    nvidia_smi_says(cluster.host, hang=False)
    await_health_checks(cluster.host)
    cluster.host.run("systemctl start gpulab-check")
    await_health_checks(cluster.host)
    assert (cluster.state, cluster.reason) == ("IDLE+DRAIN", "card ordered")
    cluster.update("State=RESUME")


def test_the_verification_gives_way_to_a_job_that_starts(cluster, site):
    host = cluster.host
    host.write(f"{SITE}/tensorflow.py", "import time\ntime.sleep(900)\n")
    site(tensorflow_check_rung="listing", gpu_host_wait="2m").succeeded()
    host.run("systemctl start --no-block gpulab-check")
    eventually(lambda: host.run(FIND_PROBE, check=False).stdout)
    with cluster.job():
        eventually(lambda: host.run("systemctl is-active gpulab-check", check=False).stdout == "inactive\n")
        assert host.run(FIND_PROBE, check=False).stdout == ""
        found = checks.samples(host.out(f"cat {METRICS}") + "\n")
        assert (found["gpulab_check_success",], found["gpulab_verification_rung", "lab"]) == (1, 2)
        assert cluster.state == "ALLOCATED"


def test_what_only_the_whole_verification_finds_reaches_slurm(cluster):
    cluster.host.write(f"{SITE}/tensorflow.py", "raise ImportError('libcudnn.so.9 is gone')\n")
    cluster.host.run("systemctl start gpulab-check", check=False)
    cluster.await_state("IDLE+DRAIN")
    assert "libcudnn.so.9 is gone" in cluster.reason


def test_it_goes_with_the_setting(cluster, site):
    site(gpu_host_slurm=False).succeeded()
    assert cluster.host.out("ls /usr/local/lib/gpulab") == "check.pyz"
