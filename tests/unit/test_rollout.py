"""A host's state in a run, and the controller's side of a driver change, against a host that answers from a script."""

import json
from pathlib import Path

import pytest

from plugins.plugin_utils._rollout import driver_run, host_state
from plugins.plugin_utils._rollout.agenda import Agenda
from plugins.plugin_utils._rollout.driver_run import DriverRun
from plugins.plugin_utils._rollout.host_state import DriverProgress, HostFailure, HostState
from tests.lab.system_roles import driver_settings

REQUEST = {"release": "580", "flavor": "open"}
NO_REQUESTS = {"nvidia_driver": None, "rocm": None, "cuda_toolkit": None, "gpu_containers": None, "wheels": "published"}
HOOKS = (Path("/drain.yml"), Path("/resume.yml"))
STOPS = ("busy", "reboot-needed", "reboot-pending", "enrolment-pending", "failed")


def answer(status="ready", **details):
    flags = dict.fromkeys(("changed", "disruptive", "upkeep", "drained", "lost"), False)
    texts = {
        "status": status,
        "problem": f"It is {status}." if status in STOPS else "",
        "version": "570",
        "boot_id": "b",
    }
    return {**flags, **texts, "steps": [], "packages": [], "notes": [], **details}


def looked(found, hooks=HOOKS, alone=False, check_mode=False):
    return DriverProgress.after_looking(found, REQUEST, *hooks, alone=alone, check_mode=check_mode)


def agenda(phase, state, requests=None, **wishes):
    items = Agenda(state, {**NO_REQUESTS, **(requests or {})}, **wishes).items(phase)
    return " ".join(f"{each['role']}/{each['file']}".removeprefix("gpu_host/") for each in items)


def in_site(progress):
    return HostState("site").with_driver("nvidia_driver", progress)


@pytest.mark.parametrize(
    ("found", "how", "work"),
    [
        (answer(), {}, "none"),
        (answer("skipped"), {}, "none"),
        (answer(notes=["a note"]), {}, "tell"),
        (answer("busy"), {}, "tell"),
        (answer("needed"), {"check_mode": True}, "tell"),
        (answer(), {"alone": True, "check_mode": True}, "tell"),
        (answer(), {"alone": True}, "verify"),
        (answer(drained=True), {}, "verify"),
        (answer("needed"), {}, "change"),
    ],
)
def test_what_a_look_leaves_to_do(found, how, work):
    state = in_site(looked(found, **how))
    assert state.driver("nvidia_driver").work == work
    assert agenda("system", state) == {"none": "nothing", "change": "await_batch"}.get(work, "nvidia_driver/apply")


def test_a_host_is_drained_only_for_a_real_disruption():
    disruptive = answer("needed", disruptive=True)
    assert (looked(disruptive).before_hook, looked(disruptive).drains) == ("/drain.yml", True)
    for progress in (looked(answer("needed")), looked(disruptive, check_mode=True), looked(disruptive, (None, None))):
        assert (progress.before_hook, progress.drains) == ("", False)


@pytest.mark.parametrize(
    ("was_drained", "done", "resumes", "stage"),
    [
        (False, answer("busy", drained=True), True, "sound"),
        (False, answer("reboot-needed", drained=True), True, "sound"),
        (False, answer("reboot-pending"), False, "sound"),
        (False, answer("reboot-pending", drained=True), False, "unsound"),
        (False, answer("reboot-pending", lost=True), False, "unsound"),
        (False, answer("busy", drained=True, lost=True), False, "unsound"),
        (True, answer("busy", drained=True), False, "unsound"),
        (False, answer("failed", drained=True), False, "unsound"),
        (True, answer(drained=True), True, "unsound"),  # The driver is well, and something after it fails.
    ],
)
def test_a_failure_in_a_batch_stops_the_rollout_unless_the_host_serves_as_before(was_drained, done, resumes, stage):
    progress = looked(answer("needed", disruptive=True, drained=was_drained)).after_applying(done)
    state = in_site(progress).at("unsound").failed({"msg": "stop"})
    assert (state.driver("nvidia_driver").resumes, state.stage) == (resumes, stage)
    hostvars = {"it": {host_state.VARIABLE: state.as_variable()}, "never began": {}}
    assert host_state.unsound_hosts(hostvars, hostvars) == (["it"] if stage == "unsound" else [])


@pytest.mark.parametrize("stage", ["sound", "awaits-build", "awaits-batch"])
def test_a_failure_outside_a_batch_stops_no_other_host(stage):
    assert HostState("site").at(stage).failed({"msg": "stop"}).stage == "sound"


def test_a_build_comes_before_the_batch_and_only_once():
    state, requests = in_site(looked(answer("needed"))), {"wheels": "build", "cuda_toolkit": {}}
    assert [agenda("system", state.at(stage), requests) for stage in ("sound", "built", "unsound")] == [
        "await_build",
        "cuda_toolkit/look await_batch",
        "nvidia_driver/apply cuda_toolkit/apply",
    ]
    assert agenda("system", HostState("site"), requests) == "cuda_toolkit/apply await_build"
    stages = ("awaits-build", "built", "awaits-batch", "unsound")
    assert [agenda("environments", state.at(each)) for each in stages] == ["nothing", "apply", "nothing", "apply"]


@pytest.mark.parametrize(
    ("requests", "wishes", "looks"),
    [
        ({}, {"in_slurm": True}, "nothing"),
        ({"nvidia_driver": {"locks": False}}, {}, "nothing"),
        ({"nvidia_driver": {"locks": False}}, {"in_slurm": True}, "nvidia_driver/look go_on"),
        ({"nvidia_driver": {"locks": False}}, {"has_hooks": True}, "nvidia_driver/look go_on"),
        ({"nvidia_driver": {"locks": True}}, {"checks_later": True}, "nvidia_driver/look look go_on"),
        ({"rocm": {}, "gpu_containers": {}}, {}, "rocm_driver/look gpu_containers/look go_on"),
        ({"cuda_toolkit": {}}, {}, "cuda_toolkit/apply"),
    ],
)
def test_a_host_is_looked_at_only_for_what_it_has(requests, wishes, looks):
    assert agenda("look", HostState("site"), requests, **wishes) == looks


def test_a_drained_host_resumes_only_after_its_environments_have_passed():
    state, shells = in_site(looked(answer(drained=True))), {"conda_env": {"shell_init": False}}
    assert agenda("environments", state, shells, checks_later=True) == (
        "apply later_checks nvidia_driver/resume shell_init"
    )


def test_a_failures_cause_is_data():
    assert HostFailure.of({"msg": "Unreachable: a user's own words"}).unreachable is False
    assert HostFailure.of({"msg": "no", "conflict": {"code": "glibc"}}) == HostFailure(["no"], conflict="glibc")
    loop = {"msg": "items failed", "results": [{"msg": "ok"}, {"failed": True, "msg": "gone", "connection_lost": True}]}
    assert HostFailure.of(loop) == HostFailure(["gone"], unreachable=True)


def test_the_state_survives_its_variable_and_only_a_playbook_promises_a_report():
    state = in_site(looked(answer("needed"), check_mode=True)).failed({"msg": "stop"})
    assert HostState.of({host_state.VARIABLE: json.loads(json.dumps(state.as_variable()))}) == state
    of_a_role = HostState().with_driver("rocm_driver", DriverProgress()).as_variable()
    assert (state.is_reported, HostState.of({host_state.VARIABLE: of_a_role}).is_reported) == (True, False)


def test_check_mode_plans_with_what_earlier_roles_would_have_installed():
    card = {"vendor": "nvidia", "address": "0000:01:00.0", "driver": "nouveau"}
    facts = {"gpus": [card], "nvidia_driver": None, "rocm_releases": []}
    assert host_state.with_expected_drivers(facts, {"rocm_driver_libraries_result": {}}) == facts
    release = {"version": "7.2", "path": "/opt/rocm-7.2"}
    state = in_site(looked(answer("needed"), check_mode=True)).as_variable()
    found = host_state.with_expected_drivers(
        facts, {host_state.VARIABLE: state, "rocm_driver_libraries_result": {"releases": [release]}}
    )
    assert (found["nvidia_driver"], found["gpus"][0]["driver"]) == ({"version": "580", "flavor": "open"}, None)
    assert (found["rocm_releases"], found["amdgpu_driver"]["compute_nodes"]) == ([release], [card["address"]])


class ScriptedHost:
    def __init__(self, *answers, controller=False):
        self.answers, self.controller, self.calls = list(answers), controller, []

    def step(self, name, settings, goes_on_after):
        self.calls.append(" ".join([name, *goes_on_after]))
        return self.answers.pop(0)

    def reboot(self):
        self.calls.append("reboot")

    def is_controller(self, boot_id):
        return self.controller

    def announce(self, text):
        pass


def apply(host, wait=0, **variables):
    return DriverRun(host, driver_settings(**variables), wait).apply(looked(answer("needed")))


def test_a_reboot_follows_a_last_check_and_the_host_stays_locked_until_then():
    host = ScriptedHost(answer("reboot-pending", steps=["installed"]), answer(), answer(steps=["started"]))
    done = apply(host, gpu_host_reboot=True)
    assert host.calls == ["apply reboot-pending", "idle ready", "reboot", "apply"]
    assert (done["steps"], done["problem"], done["changed"]) == (["installed", "rebooted", "started"], "", True)


@pytest.mark.parametrize(
    ("allowed", "controller", "says"),
    [(False, False, "gpu_host_reboot: true"), (True, True, "Ansible itself runs"), (True, False, "not rebooted")],
)
def test_no_reboot_without_consent_nor_of_the_controller_nor_of_a_busy_host(allowed, controller, says):
    host = ScriptedHost(answer("reboot-pending"), answer("busy"), controller=controller)
    assert says in apply(host, gpu_host_reboot=allowed)["problem"]
    assert "reboot" not in host.calls


def test_a_busy_host_is_waited_for(monkeypatch):
    monkeypatch.setattr(driver_run, "POLL_SECONDS", 0)
    host = ScriptedHost(answer("busy"), answer("busy"), answer(), answer())
    assert apply(host, wait=600)["problem"] == ""
    assert host.calls == ["apply busy", "idle ready busy", "idle ready busy", "apply busy"]


def test_a_busy_host_that_is_not_waited_for_is_not_drained():
    host = ScriptedHost(answer("needed", disruptive=True), answer("busy"))
    found = DriverRun(host, driver_settings(), 0, "Or keep it.").look(check_mode=False)
    assert found["problem"].endswith("set gpu_host_wait to have the run wait for that. Or keep it.")
    assert (looked(found).work, looked(found).before_hook) == ("tell", "")
