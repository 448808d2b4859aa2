"""site, plan and verify on a host without a GPU."""

import json

import pytest

from tests.lab import ansible, collection

PYTHON = "/opt/gpulab/envs/main/bin/python"
MAIN = {"name": "main", "version": "2.19", "jupyter_kernel": True}
FILES = (
    "find / -xdev \\( -path '/home/*/.ansible' -o -path /root/.ansible -o -path /run -o -path /var/log \\) -prune "
    "-o -print; find /opt /home -name .ansible -prune -o -print"
)


@pytest.fixture(scope="module")
def bare(new_host):
    host = new_host(13)
    host.run("sudo true", "admin")  # sudo leaves a file of its own at its first use.
    return host


@pytest.fixture(scope="module")
def first_install(new_host, oldest_core, tmp_path_factory):
    """A host, and the run that set it up: the oldest core's, from the archive."""
    host, folder = new_host(12), tmp_path_factory.mktemp("archive")
    installed = collection.install_archive(collection.build(folder), folder, oldest_core)
    options = {"controller": oldest_core, "env": installed.variables, "tensorflow_environments": [MAIN]}
    return host, ansible.playbook("site", host, "--become", **options).succeeded()


@pytest.fixture(scope="module")
def host(first_install):
    return first_install[0]


def site(host, *options, **changes):
    return ansible.playbook("site", host, "--become", *options, tensorflow_environments=[{**MAIN, **changes}])


@pytest.mark.parametrize("command", [["site", "--check", "--diff"], ["plan"]])
@pytest.mark.parametrize("old", [False, True])
def test_looking_prints_the_plan_and_leaves_nothing(bare, oldest_core, command, old):
    before = set(bare.out(FILES).splitlines())
    run = ansible.playbook(
        command[0], bare, "--become", *command[1:], controller=oldest_core if old else None, tensorflow_version=2.18
    ).succeeded()
    assert "Plan    tensorflow: TensorFlow 2.18.1, Python 3.12, CPU build" in run.report
    assert {path for path in set(bare.out(FILES).splitlines()) - before if "__pycache__" not in path} == set()


@pytest.mark.parametrize("old", [False, True])
def test_unquoted_numbers_and_dates_mean_the_same_on_each_core(bare, oldest_core, old):
    def plan(settings):
        (bare.folder / "settings.yml").write_text(settings)
        return ansible.playbook(
            "plan", bare, "-e", f"@{bare.folder}/settings.yml", controller=oldest_core if old else None
        )

    plan("tensorflow_version: 2.20").failed_with("could mean 2.2 or 2.20")
    assert (
        "TensorFlow 2.11.0, Python 3.10"
        in plan("{tensorflow_python: 3.10, tensorflow_as_of: 2023-01-31}").succeeded().report
    )
    assert "TensorFlow 2.2.0" in plan("tensorflow_environments: [{name: a, as_of: 2020-06-30}]").succeeded().report


def test_a_host_that_goes_away_is_still_reported(new_host):
    host = new_host(13)
    process = ansible.start("gpulab.stack.site", "-i", host.inventory)
    next(line for line in process.stdout if "building the environment" in line)
    host.run("kill $(grep -l sshd /proc/[0-9]*/comm | cut -d/ -f3)", check=False)
    assert "The connection was lost" in ansible.finish(process).failed_with().report


def test_an_empty_selection_is_an_error(bare):
    ansible.playbook("plan", bare, gpu_host_targets="gpus").failed_with("'gpus' selects no host")
    ansible.finish(ansible.start("gpulab.stack.plan")).failed_with("selects no host")


@pytest.mark.parametrize("oldest", [False, True])
def test_targets_and_batches_in_the_inventory_are_refused_unless_the_play_has_them_too(bare, oldest_core, oldest):
    inventory, core = bare.folder / "late.ini", oldest_core if oldest else None
    inventory.write_text("[all:vars]\ngpu_host_targets=gpu_servers\ngpu_host_batch=1\n")
    run = ansible.playbook("site", bare, "-i", inventory, controller=core, gpu_host_targets="all")
    assert "gpu_host_batch is set for this host or its group" in run.failed_with().report


def test_the_report_covers_unreachable_hosts_and_obeys_limit(bare):
    inventory = bare.folder / "more.ini"
    inventory.write_text("down ansible_host=127.0.0.1 ansible_port=9\nother ansible_host=127.0.0.1 ansible_port=9\n")
    run = ansible.playbook("plan", bare, "-i", inventory, "--limit", f"down,{bare.name}").failed_with(
        "down: FAILED Failed Unreachable"
    )
    assert f"{bare.name}: ok" in run.report
    assert "other" not in run.report


@pytest.mark.parametrize("old", [False, True])
def test_a_variable_with_a_typo_inside_is_not_taken_for_unset(bare, oldest_core, old):
    run = ansible.playbook(
        "plan", bare, tensorflow_version="{{ lab_relaese }}", controller=oldest_core if old else None
    )
    run.failed_with("tensorflow_version uses an undefined variable", "lab_relaese")


def test_the_report_outlives_any_errors_fatal(bare):
    inventory = bare.folder / "down.ini"
    inventory.write_text("down ansible_host=127.0.0.1 ansible_port=9\n")
    fatal = {"ANSIBLE_ANY_ERRORS_FATAL": "true"}
    process = ansible.start("gpulab.stack.plan", "-i", bare.inventory, "-i", inventory, env=fatal)
    ansible.finish(process).failed_with("2 hosts: 1 unreachable")


def test_verify_says_when_there_is_nothing_to_verify(bare):
    ansible.playbook("verify", bare, "--become").failed_with("No TensorFlow environment is in use under /opt/gpulab")


def test_too_little_memory_is_refused_before_any_change(new_host):
    small = new_host(13, "--memory=600m")
    ansible.playbook("site", small, "--become").failed_with("MB of memory to start, and this host has 600 MB")
    assert small.out("ls -A /opt") == ""


def test_the_oldest_core_installs_from_the_archive_with_no_deprecation(first_install):
    _, run = first_install
    assert "trained, saved and reloaded a Keras model on the CPU" in run.report
    assert "DEPRECATION" not in run.output


def test_the_newest_core_finds_nothing_to_change_from_a_git_url(host, tmp_path):
    installed = collection.install_from_git(tmp_path)
    run = ansible.playbook(
        "site", host, "--become", env=installed.variables, tensorflow_environments=[MAIN]
    ).succeeded()
    assert run.changed == 0
    assert "DEPRECATION" not in run.output
    assert f"start it: {PYTHON} (Jupyter kernel gpulab-main)" in run.report


def test_the_kernel_runs_tensorflow_for_another_user(host):
    code = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="gpulab-main")
reply = client.execute("import tensorflow as tf", user_expressions={"v": "tf.__version__"}, reply=True, timeout=120)
print(reply["content"]["user_expressions"]["v"]["data"]["text/plain"])
manager.shutdown_kernel(now=True)
"""
    assert host.python(PYTHON, code).splitlines()[-1] == "'2.19.1'"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": "2.99"}, "The catalog has no TensorFlow 2.99"),
        ({"version": 2.10}, "could mean 2.1 or 2.10"),
        ({"pakages": ["six"]}, "Did you mean 'packages'?"),
        ({"name": "../x"}, "cannot name an environment"),
        ({"packages": ["--index-url=http://127.0.0.1:9"]}, "is a pip option"),
        pytest.param({"packages": ["numpy<1.20"]}, "you require numpy<1.20, but TensorFlow", marks=pytest.mark.slow),
    ],
)
def test_bad_input_is_reported_and_changes_nothing(host, change, message):
    assert message in " ".join(site(host, **change).failed_with().report.split())
    assert host.out("ls /opt/gpulab/generations/*; readlink /opt/gpulab/envs/main") == "1\n../generations/main/1"


def test_mistyped_settings(host):
    assert "Did you mean 'tensorflow_version'?" in site(host, "-e", "tensorflow_verison=2.18").succeeded().report
    site(host, "-e", "tensorflow_verify=libs").failed_with("tensorflow_verify cannot be 'libs'")


def test_a_build_that_fails_verification_stays_staged(host):
    run = site(host, variables={"KERAS_BACKEND": "none-such"}).failed_with("FAILED at the libraries rung")
    assert f"staged, not in use; {PYTHON} is as it was" in run.report
    assert host.out("readlink /opt/gpulab/envs/main") == "../generations/main/1"


def test_verify_always_climbs_as_the_named_user(host):
    run = ansible.playbook(
        "verify", host, "--become", tensorflow_verify_user="alice", tensorflow_verify="Throughput"
    ).succeeded()
    assert "verified as alice" in run.report
    assert "GFLOP/s on the CPU" in run.report


@pytest.mark.parametrize(
    ("sabotage", "message"),
    [
        ("tanh = lambda x: x", "An elementwise op on the CPU failed: the result differs from NumPy's"),
        ("matmul = lambda a, b: a * float('nan')", "A matrix product on the CPU failed: the result differs"),
        (
            "import os; os.kill(os.getpid(), 4)",
            "libraries rung. Importing TensorFlow and Keras failed: Python was killed by SIGILL",
        ),
    ],
)
def test_wrong_numbers_and_crashes_fail_verification(host, sabotage, message):
    file = "/opt/gpulab/envs/main/lib/python3.12/site-packages/tensorflow/__init__.py"
    host.run(f"mv {file} {file}.good && cat {file}.good - > {file} && chmod 644 {file}", stdin=f"\n{sabotage}\n")
    try:
        ansible.playbook("verify", host, "--become").failed_with(message)
    finally:
        host.run(f"mv {file}.good {file}")


def test_the_host_side_runs_on_python_3_8(host, oldest_core):
    ansible.tasks(
        host, [{"gpulab.stack.conda_env": {"name": "old", "python": "3.8", "root": "/opt/old"}}], become=True
    ).succeeded()
    settings = {"ansible_python_interpreter": "/opt/old/envs/old/bin/python", "tensorflow_verify": "libraries"}
    settings["tensorflow_environments"] = [{**MAIN, "packages": "termcolor"}]
    assert ansible.playbook("site", host, "--become", controller=oldest_core, **settings).succeeded().changed == 1


def test_leaving_an_environment_out_keeps_it_and_absent_removes_it(host):
    ansible.playbook(
        "site", host, "--become", tensorflow_environments=[{"name": "other", "state": "absent"}]
    ).succeeded()
    assert (
        json.loads(host.out("cat /usr/local/share/jupyter/kernels/gpulab-main/kernel.json", "alice"))["argv"][0]
        == PYTHON
    )
    assert site(host, state="absent").succeeded().changed == 1
    assert host.out("find /opt/gpulab/envs /opt/gpulab/generations /usr/local/share/jupyter/kernels -mindepth 1") == ""
