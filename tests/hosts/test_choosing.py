"""The release and the Python are chosen for the user's packages, against the real index."""

import pytest

from plugins.plugin_utils._base.refusal import RefusalError
from tests.lab import plans
from tests.lab.project import Project

TRYING = "finding the newest release and Python"


def planned(**environment):
    return plans.fitted(plans.request({"host": {"gpus": ["A100"]}, "environments": [environment]}))["environments"][0]


def test_an_old_numpy_gets_the_python_that_it_works_on():
    found = planned(packages=["tensorflow==2.16.1", "numpy==1.24.3"])
    assert (found["tensorflow"], found["python"]) == ("2.16.1", "3.11")


@pytest.mark.slow
def test_torch_gets_a_tensorflow_with_the_same_cuda_libraries():
    assert planned(packages=["torch"])["tensorflow"] == "2.20.0"


@pytest.mark.slow
def test_a_torch_for_another_cuda_is_refused_with_a_pair_that_works():
    with pytest.raises(RefusalError) as caught:
        planned(version="2.20", packages=["torch==2.16.0"])
    assert "an environment of its own" in caught.value.message
    assert "torch==2.10.0 in place of torch==2.16.0" in caught.value.alternatives[0]["summary"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("framework", "packages", "expected"),
    [
        ("tensorflow", ["torch", "jax[cuda12]"], "tensorflow[and-cuda]==2.20.0"),
        ("tensorflow", ["timm"], "tensorflow[and-cuda]==2.20.0"),  # It depends on torch.
        ("pytorch", ["jax[cuda13]"], "torch==2.16.0"),
        ("pytorch", ["jax[cuda12]"], "torch==2.10.0"),
        ("jax", ["torchvision==0.25.0"], "jax[cuda12]==0.12.1"),
        ("jax", ["nvidia-cublas-cu12"], "jax[cuda12]==0.12.1"),
    ],
)
def test_two_frameworks_resolve_with_one_cuda(framework, packages, expected):
    found = planned(framework=framework, packages=packages)
    assert found["requirements"][0] == expected


@pytest.mark.slow
def test_a_fleet_tries_once_before_any_change_and_never_again(new_host, tmp_path):
    hosts = [new_host(12), new_host(12)]
    connections = {f"cpu{number}": each.connection() for number, each in enumerate(hosts)}
    settings = {"ansible_become": True, "tensorflow_version": "2.16.1", "tensorflow_verify": "libraries"}
    project = Project(tmp_path, "yaml", connections, **settings, tensorflow_packages=["numpy==2.1.0"])
    refused = project.run("site").failed_with("you require numpy==2.1.0, but", "numpy==1.26.4 in place of")
    assert refused.times_begun(TRYING) == 1
    assert [each.out("find /opt /tmp -name '*gpulab*'") for each in hosts] == ["", ""]

    project.set(tensorflow_packages=["numpy==1.24.3"])
    project.run("site", "--limit=cpu0").succeeded().says("on Python 3.11 was chosen to suit your packages")
    again = project.run("site", "--limit=cpu0").succeeded()
    assert (again.changed, TRYING in again.output) == (0, False)

    assert project.run("lock").succeeded().times_begun(TRYING) == 1
    locked = project.run("site", "--limit=cpu1").succeeded()
    assert TRYING not in locked.output
    assert hosts[1].out("/opt/gpulab/envs/tensorflow/bin/python --version").startswith("Python 3.11.")
