"""PyTorch and JAX side by side, really installed for the CPU. The tests run in order."""

import json

import pytest

from tests.lab import ansible, checks

BOTH = {"gpu_host_frameworks": ["pytorch", "jax"]}
ENVS = "/opt/gpulab/envs"
KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="gpulab-jax")
reply = client.execute("import jax", user_expressions={"v": "int(jax.numpy.ones(3).sum())"}, reply=True, timeout=120)
print(reply["content"]["user_expressions"]["v"]["data"]["text/plain"])
manager.shutdown_kernel(now=True)
"""


@pytest.fixture(scope="module")
def host(new_host):
    return new_host(12)


@pytest.fixture(scope="module")
def installed(host):
    return run("site", host, gpu_host_report=str(host.folder / "site.json")).succeeded()


def run(playbook, host, **variables):
    return ansible.playbook(playbook, host, "--become", **{**BOTH, **variables})


def generations(host):
    return host.out(f"realpath {ENVS}/pytorch {ENVS}/jax").split()


def test_one_run_installs_both_and_the_next_changes_nothing(host, installed):
    (reported,) = json.loads((host.folder / "site.json").read_text())["hosts"]
    pytorch, jax = reported["environments"]
    assert (reported["status"], pytorch["verified"], jax["verified"]) == ("ok", True, True), installed.report
    assert host.out(f"ls {ENVS}").split() == ["jax", "pytorch"]
    assert host.python(f"{ENVS}/pytorch/bin/python", "import torch; print(torch.__version__)") == pytorch["pytorch"]
    assert host.python(f"{ENVS}/jax/bin/python", "import jax; print(jax.__version__)") == jax["jax"]
    assert host.out(f"find {ENVS}/pytorch/ {ENVS}/jax/ -name 'libcublas*' -o -name 'libcudnn*'") == ""

    again = run("site", host).succeeded()
    assert (again.changed, again.report.count("verified earlier")) == (0, 2)


@pytest.mark.slow
@pytest.mark.usefixtures("installed")
def test_verify_the_benchmark_and_a_record_cover_both(host):
    assert run("verify", host).succeeded().report.count("verified as nobody") == 2
    run("verify", host, gpu_host_frameworks="tensorflow").failed_with("It has environments of jax and pytorch")
    timed = run("benchmark", host, gpu_host_benchmark_interpreter=f"{ENVS}/jax", gpu_host_benchmark_seconds=1)
    timed.succeeded().says("/bin/python: JAX 0.", "Speed the CPU")
    run("record", host, gpu_host_record=str(host.folder)).succeeded()
    (file,) = host.folder.glob("gpulab-record-*.json")
    record = json.loads(file.read_text())
    assert [each["name"] for each in record["verification"]["checks"]] == ["pytorch", "jax"]
    assert record["replays"] == {"planning": True, "doctor": True}


@pytest.mark.slow
@pytest.mark.usefixtures("installed")
def test_a_role_alone_adds_its_kernel_and_a_rollback_undoes_that(host):
    before = generations(host)
    roles = ["gpulab.stack.pytorch", {"role": "gpulab.stack.jax", "jax_jupyter_kernel": True}]
    told = {"debug": {"msg": "{{ pytorch_result is changed }} and {{ jax_result is changed }}"}}
    ansible.tasks(host, [told], "--become", roles=roles).succeeded().says("False and True")
    assert host.python(f"{ENVS}/jax/bin/python", KERNEL).splitlines()[-1] == "3"

    run("rollback", host).failed_with("Name one in pytorch_rollback_name or jax_rollback_name")
    run("rollback", host, pytorch_rollback_name="jax").failed_with("'jax' is an environment of the role jax")
    run("rollback", host, jax_rollback_name="jax").succeeded().says("jax went from generation 2 to 1")
    assert generations(host) == before


@pytest.mark.slow
def test_two_hosts_share_one_build(new_host):
    first = new_host(12, "--volume=/share")
    second = new_host(12, f"--volumes-from={first.name}")
    for each in (first, second):
        run("site", each, gpu_host_frameworks="jax", conda_env_shared_root="/share").succeeded()
    one, other = (each.out(f"realpath {ENVS}/jax") for each in (first, second))
    assert (one.startswith("/share/"), one) == (True, other)


@pytest.mark.slow
def test_an_image_proves_jax_and_roles_share_its_scheduled_check(new_host, oldest_core):
    """systemd is installed and does not run, as on an image builder. So the test starts the two programs."""
    host, metrics = new_host(12), "/var/lib/own.prom"
    host.run("apt-get update && apt-get install --yes --no-install-recommends systemd")
    jax = {"gpu_host_frameworks": "jax", "jax_accelerator": "cpu", "jax_check_schedule": "daily"}
    baked = run("bake", host, **jax, jax_check_metrics=metrics, jax_runner_units="runner", controller=oldest_core)
    assert "ignores" not in baked.succeeded().output
    assert "jax: reached the compute rung" in host.run("gpulab-verify", "alice").stderr
    host.run("test -f /etc/systemd/system/runner.service.d/gpulab.conf")

    def schedules(of_pytorch):
        role = {"role": "gpulab.stack.pytorch", "pytorch_environments": [], "pytorch_check_schedule": of_pytorch}
        ansible.tasks(host, [], "--become", roles=[role]).succeeded()
        return host.out("sed -n s/OnCalendar=//p /etc/systemd/system/gpulab-check.timer").split()

    assert [schedules("hourly"), schedules("never")] == [["daily", "hourly"], ["daily"]]
    host.run("python3 -I /usr/local/lib/gpulab/check.pyz")
    found = checks.samples(host.out(f"cat {metrics}"))
    assert (found["gpulab_check_success",], found["gpulab_verification_rung", "jax"]) == (1, 5)
