"""What every action shares, through real runs of Ansible on this machine. They change nothing on it."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.lab.project import Project, Vaulted

STORED = Path(__file__).parents[1] / "recorded/format-1.lock"
HERE = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
# Actions of the user's own, on our base class.
PROBES = {
    "kinds": """
def kinds(value):
    inner = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return {type(value).__name__}.union(*map(kinds, inner))

class ActionModule(StackAction):
    def perform(self, arguments):
        names = [self.task_vars[each] for each in ("inventory_hostname", "ansible_play_hosts", "groups")]
        other = self.task_vars["hostvars"]["here"]["mixed"]
        assert self.task_vars["hostvars"]["here"]["__tensorflow_skipped"]["results"] == []
        seen = [arguments, names, other, self.on_host("ansible.builtin.ping")]
        return {"msg": f"<{' '.join(sorted(kinds(seen)))}> {arguments['mixed']['secret'].upper()} {other['raw']}"}
""",
    "quoting": """
from ansible_collections.gpulab.stack.plugins.module_utils._base.errors import StackError

class ActionModule(StackAction):
    def perform(self, arguments):
        raise StackError("Its build said " + chr(27) + "]0;a new title")
""",
    "crashing": """
class ActionModule(StackAction):
    def perform(self, arguments):
        return self.on_host("crash")
""",
}
CRASH = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
AnsibleModule(argument_spec={})
raise ValueError("the cause of the crash")
"""


@pytest.fixture(params=["newest", "oldest"])
def core(request):
    return request.getfixturevalue("oldest_core") if request.param == "oldest" else None


def probe(project, name, core, arguments=None):
    base = "from ansible_collections.gpulab.stack.plugins.plugin_utils._actions.stack_action import StackAction\n"
    for path, text in {f"action_plugins/{name}.py": base + PROBES[name], "library/crash.py": CRASH}.items():
        (project.folder / path).parent.mkdir()
        (project.folder / path).write_text(text)
    skipped = {"ansible.builtin.debug": None, "loop": [], "register": "__tensorflow_skipped"}
    tasks = [skipped, {name: arguments, "register": "answer"}, {"ansible.builtin.debug": {"var": "answer.msg"}}]
    (project.folder / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    return project.run(project.folder / "play.yml", controller=core)


def test_an_action_is_handed_only_plain_values(tmp_path, core):
    project = Project(tmp_path, "yaml", {"here": HERE}, mixed={"secret": Vaulted("hush")})
    with (tmp_path / "group_vars/lab.yml").open("a") as file:
        file.write("  raw: !unsafe '{{ left alone }}'\n  more: [1, 2.5, true, null, x]\n")
    run = probe(project, "kinds", core, {"mixed": "{{ mixed }}"}).succeeded()
    run.says("<NoneType bool dict float int list str> HUSH {{ left alone }}")


def test_a_module_that_crashes_keeps_its_message(tmp_path, core):
    run = probe(Project(tmp_path, "ini", {"here": HERE}), "crashing", core)
    message = run.output.partition("fatal: [here]")[2].partition("msg:")[2]
    assert "the cause of the crash" in message, run.output


@pytest.fixture
def project(tmp_path):
    """Its settings are not those of the stored lock, so a run that finds that lock says where."""
    for folder in ("playbooks", "elsewhere"):
        (tmp_path / folder).mkdir()
    return Project(tmp_path / "inventory", "yaml", {"here": HERE}, tensorflow_version="2.19")


def test_a_lock_beside_the_inventory_is_found_from_any_folder(project, tmp_path):
    shutil.copy(STORED, project.lock)
    project.run("plan", cwd=tmp_path / "elsewhere").failed_with(f"The lock {project.lock} is stale")


def test_a_lock_beside_a_playbook_that_imports_ours_is_found(project, tmp_path):
    lock, playbook = shutil.copy(STORED, tmp_path / "playbooks/gpulab.lock"), tmp_path / "playbooks/all.yml"
    playbook.write_text("- import_playbook: gpulab.stack.plan\n")
    project.run(playbook, cwd=tmp_path / "elsewhere").failed_with(f"The lock {lock} is stale")


def test_lock_writes_from_a_yaml_inventory_and_keeps_copies_alike(project, tmp_path):
    """The stored lock has these packages, so nothing is resolved."""
    project.set(tensorflow_packages=[Vaulted("labkit")])
    copies = [project.lock, tmp_path / "elsewhere/gpulab.lock"]
    for each in copies:
        each.write_text(STORED.read_text().replace("'2.36'", "'2.17'"))
    project.run("lock", cwd=tmp_path / "elsewhere").succeeded()
    assert ["  hosts:\n  - here\n  - new\n" in each.read_text() for each in copies] == [True, True]


def test_a_lock_with_nothing_in_it_is_said_not_to_be_written(project):
    project.set(tensorflow_environments=[])
    assert project.run("lock").succeeded().says("Not written, since there is nothing to lock").changed == 0
    assert not project.lock.exists()


def test_a_lock_that_is_demanded_is_written_for_a_host_with_no_environment(project):
    project.set(gpu_host_lock=True, tensorflow_environments=[])
    assert [project.run("lock").succeeded().changed for _ in range(2)] == [1, 0]
    project.run("plan").succeeded().says(f"Lock {project.lock}")


def test_a_stored_lock_outlives_a_new_constraint_and_the_plan_names_it(project):
    project.lock.write_text(STORED.read_text().replace("'2.36'", "'2.17'"))
    cap = {"code": "cap", "constraints": ["numpy<2"], "message": "a newer NumPy breaks it"}
    project.set(tensorflow_packages=["labkit"], gpu_host_catalog={"defects": [cap]})
    playbook = project.folder / "all.yml"
    shown = {"ansible.builtin.debug": {"msg": "follows {{ gpu_host_result.plan.lock }}"}}
    plays = [{"import_playbook": "gpulab.stack.plan"}, {"hosts": "all", "gather_facts": False, "tasks": [shown]}]
    playbook.write_text(json.dumps(plays))
    project.run(playbook).succeeded().says("now known to need numpy<2", f"follows {project.lock}")


def test_a_failure_that_quotes_a_package_cannot_steer_the_terminal(tmp_path):
    output = probe(Project(tmp_path, "ini", {"here": HERE}), "quoting", None).failed_with("a new title").output
    assert "\x1b]" not in output
