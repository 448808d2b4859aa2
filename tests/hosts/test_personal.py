"""A researcher's personal environment on a real TensorFlow, while the shared one changes. The tests run in order."""

import json

import pytest

from tests.lab import ansible
from tests.lab.ansible import Run

pytestmark = pytest.mark.slow
SHARED = "/opt/gpulab/envs/tensorflow"
SETTINGS = {
    "tensorflow_version": "2.19",
    "tensorflow_verify": "libraries",
    "tensorflow_packages": ["tf-keras", "jupyterlab"],  # The first asks for tensorflow, and this is tensorflow-cpu.
    "conda_env_keep": 1,
    "conda_env_prune": True,
}
CELL = """import einops, os, tensorflow as tf
print("RESULT", int(einops.reduce(tf.ones(3), "a ->", "sum")), os.environ["N"])"""


def site(host, number):
    return ansible.playbook("site", host, "--become", **SETTINGS, tensorflow_variables={"N": number}).succeeded()


def as_alice(host, command):
    done = host.run(f"cd; exec 2>&1; {command}", "alice", check=False)
    return Run(done.returncode, done.stdout)


def in_the_kernel(host):
    # `jupyter run`, without its limit of ten seconds, which importing TensorFlow on a busy machine exceeds.
    run = "thesis/bin/python -c 'from jupyter_client import runapp; runapp.OUTPUT_TIMEOUT = 300; runapp.main()'"
    return as_alice(host, f"{run} --kernel=$(ls .local/share/jupyter/kernels) cell.py").succeeded()


@pytest.fixture(scope="module")
def host(new_host):
    host = new_host(12)
    site(host, "one")
    host.write("/home/alice/cell.py", CELL, "alice")
    return host


def test_the_shared_pip_finds_nothing_missing_and_points_to_the_command(host):
    as_alice(host, f"{SHARED}/bin/pip check").succeeded()
    as_alice(host, f"{SHARED}/bin/pip install einops").failed_with(f"{SHARED}/bin/gpulab-personal create ~/my-env")


def test_a_user_adds_a_package_and_cannot_replace_tensorflow(host):
    as_alice(host, f"{SHARED}/bin/gpulab-personal create thesis").succeeded()
    as_alice(host, "thesis/bin/pip install -U einops 'tensorflow[and-cuda]' tf-keras==2.19.0").succeeded()
    as_alice(host, "thesis/bin/pip install tf-keras==2.18.0").failed_with("comes from the shared environment")
    listed = json.loads(host.out("~/thesis/bin/pip list --local --format=json 2>/dev/null", "alice"))
    assert [each["name"] for each in listed] == ["einops"]
    in_the_kernel(host).says("RESULT 3 one")


def test_the_shared_programs_work_from_it(host):
    as_alice(host, "thesis/bin/tensorboard --version_tb").succeeded().says("2.19.")
    folder = as_alice(host, "thesis/bin/jupyter lab path").succeeded().output.split()[2]
    assert folder.startswith("/home/alice/thesis/")
    host.run(f"test -f {folder}/static/index.html")


def test_it_outlives_a_change_and_moves_on_when_its_owner_chooses(host):
    site(host, "two").says("these virtual environments need its Python: /home/alice/thesis")
    in_the_kernel(host).says("RESULT 3 one")
    as_alice(host, "thesis/bin/gpulab-personal update thesis && thesis/bin/gpulab-personal clean thesis").succeeded()
    site(host, "two").says("Generation 1 of 'tensorflow' was deleted")
    in_the_kernel(host).says("RESULT 3 two")
