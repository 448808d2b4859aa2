"""What Ansible's own callback prints, through real runs on this machine. They change nothing on it."""

import json
import sys

import pytest

from tests.lab.project import Project

HERE = {"here": {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}}
STATS = {"ANSIBLE_SHOW_CUSTOM_STATS": "true"}


@pytest.fixture(params=["newest", "oldest"])
def core(request):
    return request.getfixturevalue("oldest_core") if request.param == "oldest" else None


def test_site_skips_no_task_on_a_plain_host(tmp_path, core):
    settings = {"tensorflow_accelerator": "cpu", "nvidia_driver_branch": "keep", "conda_env_root": f"{tmp_path}/root"}
    run = Project(tmp_path, "yaml", HERE, **settings).run("site", "--check", controller=core, env=STATS)
    run.succeeded().says("skipped=0", "CPU build", "gpulab_report")


def test_a_failure_is_told_once_and_its_result_is_kept(tmp_path, core):
    project = Project(tmp_path, "yaml", HERE, tensorflow_version="2.99", gpu_host_fail_on="never")
    shown = {"ansible.builtin.debug": {"msg": "kept {{ gpu_host_result.alternatives | length > 0 }}"}}
    plays = [{"import_playbook": "gpulab.stack.plan"}, {"hosts": "all", "gather_facts": False, "tasks": [shown]}]
    (tmp_path / "all.yml").write_text(json.dumps(plays))
    run = project.run(tmp_path / "all.yml", controller=core).succeeded().says("kept True", "1 refused")
    assert run.output.count("The nearest") == 1, run.output


def test_setting_up_shells_skips_no_task(tmp_path, core):
    def step(system_wide, wanted):
        place = {"system_wide": system_wide, "root": "/opt/gpulab", "micromamba": "/opt/gpulab/micromamba"}
        return {
            "ansible.builtin.include_role": {
                "name": "gpulab.stack.conda_env",
                "tasks_from": "shell_init",
                "apply": {"check_mode": system_wide},  # Only the test's own home folder is really changed.
            },
            "vars": {"conda_env_result": place, "__conda_env_settings": {"shell_init": wanted}},
        }

    unmade = {"ansible.builtin.assert": {"that": f"'{tmp_path}/.bashrc' is not exists"}}
    tasks = [step(True, True), step(True, False), step(False, False), unmade, step(False, True)]
    play = {"hosts": "all", "gather_facts": False, "environment": {"HOME": str(tmp_path)}, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    run = Project(tmp_path, "yaml", HERE).run(tmp_path / "play.yml", controller=core)
    run.succeeded().says("skipped=0", "login shell activate environments]", "Remove our script")
    assert "/opt/gpulab/envs" in (tmp_path / ".bashrc").read_text()
