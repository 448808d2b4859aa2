"""The callback `progress`, through real runs of Ansible on this machine. They change nothing on it."""

import json
import signal
import sys
from pathlib import Path

import pytest

from tests.lab import ansible, slow_step
from tests.lab.project import Project
from tests.lab.terminal import Window
from tools.bootstrap import CHECKOUT, ansible_variables

HERE = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
# With pipelining, ansible-core 2.16 sometimes reports a broken pipe in place of the cause.
GONE = {
    "ansible_pipelining": False,
    "ansible_python_interpreter": "python3",
    "ansible_host": "127.0.0.1",
    "ansible_port": 1,
}
CALLBACK = {"ANSIBLE_STDOUT_CALLBACK": "gpulab.stack.progress", "PYTHONWARNINGS": "ignore:DSA is deprecated"}
REFUSAL = "TensorFlow 3.7"
ROLE = {"ansible.builtin.import_role": {"name": "gpulab.stack.tensorflow"}}


@pytest.fixture(params=["newest", "oldest"])
def core(request):
    return request.getfixturevalue("oldest_core") if request.param == "oldest" else None


def own_play(project, tasks, *before):
    file = project.folder / "play.yml"
    file.write_text(json.dumps([*before, {"name": "Mine", "hosts": "all", "gather_facts": False, "tasks": tasks}]))
    return file


def in_a_window(project, playbook, *options, core=None, env=None, **size):
    variables = {**ansible_variables(core or Path(sys.prefix)), **CALLBACK, "ANSIBLE_PIPELINING": "true", **(env or {})}
    return Window(["ansible-playbook", playbook, "-i", project.inventory, *options], variables, **size)


def test_a_playbook_of_ours_prints_warnings_and_the_report_with_each_failure_once(tmp_path, core):
    hosts = {"good": HERE, "refused": {**HERE, "tensorflow_version": "3.7"}, "gone": GONE}
    run = Project(tmp_path, "ini", hosts, tensorflow_verson="2.19").run("plan", controller=core, env=CALLBACK)
    run.failed_with("[WARNING]: gpulab.stack has no variable", "good: ok", "refused: FAILED", "gone: FAILED")
    once = (f"{REFUSAL}, which 'tensorflow' asks for", "port 1: Connection refused", "Check that the host", "3 hosts:")
    assert [run.output.count(each) for each in once] == [1, 1, 1, 1], run.output
    assert [each for each in ("TASK [", "PLAY", "fatal:", "Origin:", "See the report") if each in run.output] == []


def test_in_a_users_play_our_failure_is_told_once_among_their_tasks(tmp_path, core):
    project = Project(tmp_path, "ini", {"a": HERE, "b": HERE, "c": HERE, "gone": GONE}, tensorflow_version="3.7")
    greeting = {"name": "Greet", "ansible.builtin.debug": {"msg": "hello"}}
    run = project.run(own_play(project, [greeting, ROLE]), "--forks=1", controller=core, env=CALLBACK)
    run.failed_with("PLAY [Mine]", "msg: hello", "a: FAILED", "b and c: FAILED in the same way as a", "PLAY RECAP")
    run.says("gone: UNREACHABLE", "Connection refused", "Check that the host is up")
    assert [run.output.count(each) for each in (REFUSAL, "TASK [", "fatal:", "Origin:")] == [1, 1, 0, 0], run.output


def test_a_selection_of_no_host_is_refused_without_our_yaml(tmp_path):
    run = Project(tmp_path, "ini", {"here": HERE}).run("plan", "-e", "gpu_host_targets=nobody", env=CALLBACK)
    run.failed_with("[ERROR]: gpu_host_targets 'nobody' selects no host")
    assert "hosts:" not in run.output


def test_no_log_hides_the_cause_of_our_failure(tmp_path):
    project = Project(tmp_path, "ini", {"here": HERE}, tensorflow_version="3.7")
    run = project.run(own_play(project, [{**ROLE, "no_log": True}]), env=CALLBACK).failed_with("here: FAILED", "no_log")
    assert REFUSAL not in run.output


def test_with_v_it_is_the_default_callback(tmp_path):
    project = Project(tmp_path, "ini", {"here": HERE})
    runs = [project.run("plan", "-v", env=env).succeeded() for env in (CALLBACK, {})]
    ours, usual = ([line for line in run.output.splitlines() if line.startswith(("TASK", "PLAY"))] for run in runs)
    assert (ours, len(ours) > 4) == (usual, True)


@pytest.mark.parametrize("env", [CALLBACK, {}], ids=["callback", "default"])
def test_a_log_gets_a_plain_line_while_the_step_lasts(tmp_path, env):
    project = Project(tmp_path, "ini", {"here": HERE})
    playbook = own_play(project, slow_step.tasks(tmp_path, tmp_path / "go"))
    output = slow_step.followed(ansible.start(playbook, "-i", project.inventory, env=env), (tmp_path / "go").touch)
    assert f"[here] {slow_step.TEXT}, {slow_step.FIGURES} (0:" in output
    assert [each for each in ("\x1b", slow_step.PASSWORD, "gpulab-progress", "WARNING") if each in output] == []


def test_a_terminal_gets_a_bar_that_leaves_no_trace(tmp_path, core):
    project = Project(tmp_path, "ini", {"a": HERE, "b": HERE})
    playbook = own_play(project, slow_step.tasks(tmp_path, tmp_path / "go"))
    with in_a_window(project, playbook, core=core, env={"NO_COLOR": "1"}, height=6) as window:
        window.wait_for(f"a  {slow_step.TEXT}", f"b  {slow_step.TEXT}", "[#####---------------]", "2 hosts, 2 running")
        assert "\x1b" not in window.text("-e")
        (tmp_path / "go").touch()
        left = window.left()
    assert [each in left for each in ("ended as user", "PLAY RECAP", "fetching", "running")] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
def test_a_run_that_is_stopped_clears_the_bar_and_tells_of_failures_that_awaited_the_report(tmp_path, core, how):
    # The second host's Python does not answer, so the run is still going when the first has failed.
    stuck = tmp_path / "stuck"
    stuck.write_text(f"#!/bin/sh\nwhile [ -e {stuck} ]; do sleep 0.2; done\n")
    stuck.chmod(0o755)
    hosts = {"gone": GONE, "stuck": {**HERE, "ansible_python_interpreter": str(stuck)}}
    project = Project(tmp_path, "ini", hosts)
    with in_a_window(project, "gpulab.stack.plan", core=core) as window:
        try:
            window.wait_for("1 of 2 hosts done, 1 running, 1 failed")
            window.ask("send-keys", "C-c") if how == "Ctrl-C" else window.signal(signal.SIGTERM)
            left = window.left()
        finally:
            stuck.unlink()
    assert [left.count(each) for each in ("gone: FAILED", "Connection refused", "running")] == [1, 1, 0], left


def test_the_table_fits_the_window(tmp_path, core):
    project = Project(tmp_path, "ini", {"here": HERE}, tensorflow_version="3.7")
    with in_a_window(project, "gpulab.stack.plan", core=core, width=60) as window:
        table = window.left().partition("HOSTS")[2].splitlines()
    assert (table[1].split()[:2], len(table[1]) <= 60) == (["here", "refused"], True), table


def test_a_failure_that_was_reported_is_not_told_again_after_a_later_one(tmp_path):
    project = Project(tmp_path, "ini", {"here": HERE}, tensorflow_version="3.7", gpu_host_fail_on="never")
    playbook = own_play(
        project, [{"ansible.builtin.fail": {"msg": "my own"}}], {"import_playbook": "gpulab.stack.plan"}
    )
    run = project.run(playbook, env=CALLBACK).failed_with("my own")
    assert run.output.count(f"{REFUSAL}, which 'tensorflow' asks for") == 1, run.output


def test_where_nothing_may_be_logged_the_report_is_still_the_last_word(tmp_path):
    project = Project(tmp_path, "ini", {"here": HERE}, tensorflow_version="3.7")
    run = project.run("plan", env={**CALLBACK, "ANSIBLE_NO_LOG": "true"}).failed_with(REFUSAL)
    assert run.output.rstrip().endswith("1 host: 1 refused"), run.output


def test_the_report_names_a_users_task_that_failed_and_keeps_to_its_no_log(tmp_path, core):
    # The block and its rescue are as those around gpu_host_before_disruption, which needs a driver to change.
    def ours(name):
        return {"ansible.builtin.import_tasks": f"{CHECKOUT}/playbooks/tasks/{name}.yml"}

    fail = {"name": "Drain", "ansible.builtin.fail": {"msg": "{{ inventory_hostname }}-token"}}
    hooks = {
        "open": fail,
        "misnamed": {**fail, "name": "Drain {{ undefined_name }}", "no_log": "{{ undefined_name }}"},
        "plain": {**fail, "no_log": True},
        "templated": {**fail, "no_log": "{{ 1 < 2 }}"},
        "looped": {**fail, "no_log": "{{ item == 1 }}", "loop": [1, 2], "when": "item == 1"},
        "inherited": {"block": [fail], "no_log": True},
    }
    block = [{"block": [task], "when": f"inventory_hostname == '{host}'"} for host, task in hooks.items()]
    tasks = [{**ours("begin"), "vars": {"__gpulab_playbook": "site"}}, {"block": block, "rescue": [ours("failed")]}]
    project = Project(tmp_path, "ini", dict.fromkeys(hooks, HERE), gpu_host_report=f"{tmp_path}/report.json")
    run = project.run(own_play(project, [*tasks, ours("report")]), controller=core, env=CALLBACK)
    report = run.failed_with("6 hosts: 6 failed").output.partition("open: FAILED")[2]
    assert "dropped out" not in report, run.output
    for text in (report, (tmp_path / "report.json").read_text()):
        assert [host for host in hooks if f"{host}-token" in text] == ["open"], text
        assert "The task 'Drain' failed: open-token" in text
    assert report.count("The task 'Drain' failed. It has no_log set") >= 4, report


def test_other_peoples_tasks_look_as_under_the_default_callback(tmp_path, core):
    project = Project(tmp_path, "ini", {"here": HERE, "gone": GONE})
    (tmp_path / "more.yml").write_text(json.dumps([{"debug": {"msg": "included"}}]))
    tasks = [
        {"ping": {}, "ignore_unreachable": True},
        {"meta": "end_host", "when": "inventory_hostname == 'gone'"},
        {"debug": {"var": "item"}, "loop": [1, 2], "when": "item == 1", "changed_when": True, "notify": "Handle"},
        {"fail": {"msg": "no"}, "loop": [1], "ignore_errors": True},
        {"debug": {}, "failed_when": True, "until": False, "retries": 1, "delay": 0, "ignore_errors": True},
        {"copy": {"content": "new", "dest": f"{tmp_path}/file"}, "check_mode": True},
        {"include_tasks": "more.yml"},
        {"block": [{"fail": {}, "no_log": True}], "rescue": [{"debug": {}}]},
    ]
    play = {"hosts": "all", "gather_facts": False, "tasks": tasks, "handlers": [{"name": "Handle", "debug": {}}]}
    (tmp_path / "play.yml").write_text(json.dumps([play], indent=1))
    ours, usual = (
        project.run(tmp_path / "play.yml", "--diff", "--forks=1", controller=core, env={**CALLBACK, **env})
        .succeeded()
        .says("RUNNING HANDLER", "+new", "UNREACHABLE", "RETRYING")
        .output.splitlines()
        for env in ({}, {"ANSIBLE_STDOUT_CALLBACK": "default"})
    )
    assert sorted(each for each in ours if "after:" not in each) == sorted(
        each for each in usual if "after:" not in each
    )


@pytest.mark.parametrize("connection", ["local", "ssh"])
def test_a_running_modules_output_is_where_overhearing_looks_for_it(tmp_path, core, connection):
    ssh = tmp_path / "ssh"  # It runs the command here.
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    project = Project(tmp_path, "ini", {"here": {**HERE, "ansible_connection": connection}})
    playbook = own_play(project, slow_step.tasks(tmp_path, tmp_path / "go"))
    env = {"ANSIBLE_SSH_EXECUTABLE": str(ssh)}
    run = ansible.start(playbook, "-i", project.inventory, controller=core, env=env)
    output = slow_step.followed(run, (tmp_path / "go").touch)
    assert slow_step.FIGURES in output, f"The connection {connection} has changed; adapt overhearing.py.\n{output}"


def test_a_prompt_works_after_the_window_has_changed_its_size(tmp_path):
    project = Project(tmp_path, "ini", {"here": HERE})
    asking = {"ansible.builtin.pause": {"prompt": "Go on"}, "register": "answer"}
    tasks = [
        *slow_step.tasks(tmp_path, tmp_path / "go"),
        asking,
        {"ansible.builtin.debug": {"var": "answer.user_input"}},
    ]
    with in_a_window(project, own_play(project, tasks)) as window:
        window.wait_for(slow_step.FIGURES)
        window.ask("resize-window", "-x", "40")
        window.wait_for("here  fetching with **** ", "...")
        (tmp_path / "go").touch()
        window.wait_for("Go on:")
        window.ask("send-keys", "gladly", "Enter")
        left = window.left()
    assert ('"answer.user_input": "gladly"' in left, "fetching" in left) == (True, False), left
