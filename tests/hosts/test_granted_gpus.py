"""Real TensorFlow on the stand-in driver: small cards, a job's share of the cards, and MIG.

The cgroup is Docker's real one, which lets a container make a node with NVIDIA's number and denies opening it.
"""

import json

import pytest

from tests.lab import ansible
from tests.lab.hardware import T400, T1000

pytestmark = pytest.mark.slow
PYTHON = "/opt/gpulab/envs/tensorflow/bin/python"
FIRST, SECOND, THIRD = (f"0000:0{number}:00.0" for number in (1, 2, 3))
MIG = ["MIG-c7384736-a75d-5afc-978f-d2f1294409fd", "MIG-a28ad590-3fda-56dd-84fc-0a0b96edc58d"]
COUNT = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"


def workstation(made):
    return made.plug(FIRST, T1000).plug(SECOND, T400).plug(THIRD, T1000).load_nvidia_driver()


def play(name, host, **variables):
    return ansible.playbook(name, host, "--become", tensorflow_verify="listing", **variables)


def deny(host, *minors):
    for minor in minors:
        host.run(f"rm /dev/nvidia{minor} && mknod -m 666 /dev/nvidia{minor} c 195 {minor}")


def export(host, **variables):
    """To what sudo starts, as a job's shell gives them to an Ansible that runs in it."""
    host.write("/etc/stand-in/job", "".join(f"{name}={value}\n" for name, value in variables.items()))
    host.write("/etc/sudoers.d/job", "Defaults env_file=/etc/stand-in/job\n")


def state(host):
    return host.out("find /opt/gpulab /var/lib -path '*/site-packages' -prune -o -name 'verified-*' -exec cat {} + ")


def remembered(host):
    found = host.out("find /opt/gpulab /var/lib -maxdepth 4 -name gpus.json -exec cat {} +")
    return [gpu["address"] for gpu in json.loads(found)["gpus"]]


@pytest.fixture(scope="module")
def installed(new_host):
    host = new_host(12, hardware=workstation)
    host.run("rm /.dockerenv")  # A Slurm job is no container.
    play("site", host).succeeded()
    return host


@pytest.fixture
def host(installed):
    yield installed
    installed.run("rm -f /etc/sudoers.d/job /.dockerenv")
    installed.fit(workstation)


def test_jobs_get_the_small_card_that_tensorflow_would_ignore(host):
    assert host.python(PYTHON, COUNT) == "3"
    assert host.python(PYTHON, COUNT, variables="TF_MIN_GPU_MULTIPROCESSOR_COUNT=") == "2"


def test_a_small_card_that_the_plan_did_not_foresee_is_explained(host):
    hook = host.out("ls /opt/gpulab/envs/tensorflow/lib/python3.??/site-packages/_gpulab_startup.py")
    host.run(f"cp -p {hook} /tmp/hook && sed -i s/TF_MIN_GPU_MULTI/UNSET/ {hook}")
    run = play("verify", host)
    host.run(f"cp -p /tmp/hook {hook}")
    run.failed_with("TensorFlow lists 2 of 3 GPUs", "under 8 multiprocessors", "TF_MIN_GPU_MULTIPROCESSOR_COUNT")


def test_a_job_verifies_its_share_and_leaves_the_proof_of_all_cards(host):
    play("site", host).succeeded()
    before = state(host)
    deny(host, 0, 1)
    export(host, SLURM_JOB_ID=7, CUDA_VISIBLE_DEVICES=0)
    run = play("verify", host).succeeded()
    run.says(f"Not tested: T1000 8GB at {FIRST} (this process's device cgroup denies it) and T400 4GB at {SECOND}")
    assert play("site", host).succeeded().changed == 0
    assert state(host) == before != ""
    assert remembered(host) == [FIRST, SECOND, THIRD]


def test_a_container_does_not_lose_the_cards_that_it_is_denied(host):
    host.run("touch /.dockerenv")
    deny(host, 0)
    play("verify", host).succeeded()
    assert remembered(host) == [FIRST, SECOND, THIRD]


def test_a_job_without_a_card_is_told_to_ask_for_one(host):
    deny(host, 0, 1, 2)
    run = play("verify", host).failed_with("may not use any of the planned GPUs", "--gres=gpu:1")
    assert "everyone" not in run.output


def test_wrong_permissions_still_fail_in_a_job(host):
    deny(host, 0)
    host.run("chmod 600 /dev/nvidia2")
    play("verify", host).failed_with("devices rung. The user 'nobody' may not open /dev/nvidia2. Open")


def test_each_granted_mig_instance_is_tried(host):
    host.fit(lambda made: workstation(made).enable_mig({FIRST: MIG}))
    play("verify", host).succeeded().says(f"T400 4GB at {SECOND} (CUDA shows this process a MIG instance")
    export(host, CUDA_VISIBLE_DEVICES=",".join(MIG))
    play("verify", host).succeeded().says(f"any other MIG instance of T1000 8GB at {FIRST}")
    export(host, CUDA_VISIBLE_DEVICES=f"{MIG[0]},MIG-gone")
    play("verify", host).failed_with("CUDA does not offer MIG-gone")
