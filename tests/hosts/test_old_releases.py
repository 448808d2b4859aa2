"""A paper's environment beside a current one, on a stand-in with a display card."""

import json

import pytest

from tests.lab import ansible
from tests.lab.hardware import GT_1030, T4

pytestmark = pytest.mark.slow
ENVS = "/opt/gpulab/envs"
REQUIREMENTS = "\ufeff# as submitted\r\ntensorflow-gpu==1.15  # GPU\r\npkg-resources==0.0.0\r\n-r plots.txt\r\n"


@pytest.fixture(scope="module")
def host(new_host):
    def hardware(made):
        made.plug("0000:01:00.0", GT_1030).plug("0000:02:00.0", T4).plug("0000:03:00.0", T4).plug("0000:04:00.0", T4)
        made.load_nvidia_driver("580.82.07", "proprietary")

    host = new_host(12, hardware=hardware)
    (host.folder / "requirements.txt").write_bytes(REQUIREMENTS.encode())
    (host.folder / "plots.txt").write_bytes(b"tqdm\r\n")
    environments = [
        {"name": "paper", "requirements_file": str(host.folder / "requirements.txt"), "as_of": "2020-01-01"},
        {"name": "keras2", "accelerator": "cpu", "keras": 2},
    ]
    settings = {"tensorflow_environments": environments, "gpu_host_exclude_gpus": "04:00.0"}
    run = ansible.playbook("site", host, "--become", **settings)
    run.failed_with("paper: verification FAILED", "FAILED at the compute rung", "Check failed: CUDA_SUCCESS")
    ansible.playbook("site", host, "--become", tensorflow_verify="listing", **settings).succeeded()
    return host


def test_the_paper_gets_its_own_release_and_the_packages_of_its_day(host):
    lock = json.loads(host.out(f"cat {ENVS}/paper/.gpulab/lock.json"))
    found = {each["name"]: each["version"] for each in lock["conda"] + lock["pip"]}
    assert (found["tensorflow-gpu"], found["cudatoolkit"], found["tqdm"]) == ("1.15.0", "10.0.130", "4.41.1")


@pytest.mark.parametrize(("inherited", "visible"), [(None, "1,2"), ("3,2,0", "2"), ("0", ""), ("", "")])
def test_hiding_only_narrows_what_a_job_inherited(host, inherited, visible):
    code = (
        "import os, tensorflow as tf; print([os.environ['CUDA_VISIBLE_DEVICES'], "
        "len(tf.config.experimental.list_physical_devices('GPU'))])"
    )
    variables = "" if inherited is None else f"CUDA_VISIBLE_DEVICES={inherited}"
    seen = host.python(f"{ENVS}/paper/bin/python", code, variables=variables)
    assert seen == str([visible, len(visible.split(",")) if visible else 0])


def test_verify_leaves_hidden_cards_alone(host):
    host.run("chmod 600 /dev/nvidia0 /dev/nvidia3")
    ansible.playbook("verify", host, "--become", tensorflow_verify="driver").succeeded()


def test_keras_2_is_one_setting(host):
    assert host.python(
        f"{ENVS}/keras2/bin/python", "import tensorflow as tf; print(tf.keras.Model.__module__)"
    ).startswith("tf_keras.")
