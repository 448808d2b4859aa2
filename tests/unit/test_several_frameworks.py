"""Several frameworks on one host: the list, one plan, names, and what each role leaves to the others."""

import json
import sys
import zipfile

import pytest

from plugins.module_utils._base import program
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.process import Account
from plugins.module_utils._contracts.verification_requests import DEFAULT_METRICS
from plugins.module_utils._envs import history
from plugins.module_utils._schedule import check, sharing, timer
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._frameworks import questions, registry
from plugins.plugin_utils._frameworks.groups import GROUPS
from plugins.plugin_utils._lock import locking
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._record import recorded_settings
from plugins.plugin_utils._report import page
from plugins.plugin_utils._settings import typos
from plugins.plugin_utils._settings.declaration import Settings
from tests.lab import collection, fleets, plans
from tests.lab.plan_matrix import facts
from tests.lab.write_locks import Index
from tests.unit.planning import plan, refusal, warning_codes
from tests.unit.test_framework_role import Lab
from tools import quickstart

ALL = ["tensorflow", "pytorch", "jax"]


def asking(host=None, role="site", **variables):
    return registry.plan_request(Settings(variables.get), host or facts(["A100"]), role)


def listed(value):
    return [each.name for each in registry.listed(Settings({"gpu_host_frameworks": value}.get))]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (None, ["tensorflow"]),
        ("", ["tensorflow"]),
        ("PyTorch", ["pytorch"]),
        ("jax, torch", ["pytorch", "jax"]),
        ("[JAX, tf, torch, pytorch]", ALL),
        (["jax tensorflow"], ["tensorflow", "jax"]),
    ],
)
def test_the_list_is_read_as_people_type_it(given, meant):
    assert listed(given) == meant


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("pytroch", "gpu_host_frameworks cannot be 'pytroch'. Did you mean 'pytorch'"),
        ("mxnet", "Choose from jax, pytorch or tensorflow"),
        ([], r"is empty.*tensorflow_environments: \[\]"),
        ([{"name": "jax"}], "must be text"),
        (True, "must be text"),
    ],
)
def test_a_wrong_list_is_refused(given, message):
    with pytest.raises(StackError, match=message):
        listed(given)


def test_an_unlisted_framework_is_neither_planned_nor_read():
    def variable(name):
        assert not name.startswith(("pytorch_", "jax_")), name

    (only,) = planner.plan(registry.plan_request(Settings(variable), facts(["A100"])))["environments"]
    assert (only["framework"], only["version"]) == ("tensorflow", only["tensorflow"])
    assert not {"framework", "version"} & {*only["internal"]["recipe"]["labels"]}
    assert recorded_settings.given(variable) == {}


def test_other_peoples_variables_are_not_taken_for_typos():
    idle = [each.role for each in registry.idle(Settings({}.get), "site")]
    assert typos.hints(["java_packages", "max_version", "python_requirements_file"], GROUPS) == []
    assert typos.hints(["torch_version"], GROUPS, idle) == []
    assert typos.hints(["torch_version"], GROUPS)[0].endswith("Did you mean 'pytorch_version'?")


def test_stack_plan_keeps_the_order_and_hands_each_framework_the_defaults_that_it_takes():
    entries = [{"framework": "JAX"}, {"name": "tf"}, {"framework": "torch", "python": "3.11"}]
    defaults = {"python": "3.12", "keras": "3"}
    found = questions.plan({"host": {"gpus": ["A100"]}, "environments": entries, "defaults": defaults})
    assert [(each["name"], each["framework"], each["python"]) for each in found["environments"]] == [
        ("jax", "jax", "3.12"),
        ("tf", "tensorflow", "3.12"),
        ("pytorch", "pytorch", "3.11"),
    ]
    assert ["tensorflow" in each for each in found["environments"]] == [False, True, False]
    assert plan(options={"defaults": {"framework": "jax"}})["environments"][0]["name"] == "jax"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"environments": [{"framework": "flux"}]}, "framework cannot be 'flux'"),
        ({"environments": [{"framework": "jax", "wheel": "build"}]}, "has no option 'wheel'"),
        ({"environments": [{"framework": "jax"}], "defaults": {"wheel": "build"}}, "'wheel', which JAX cannot take"),
        ({"environments": ["ml", {"name": "ML", "framework": "jax"}]}, "TensorFlow and JAX both have an environment"),
    ],
)
def test_stack_plan_refuses_what_a_framework_cannot_take(options, message):
    with pytest.raises(StackError, match=message):
        plan(options=options)


def test_an_alternative_can_be_asked_as_it_is():
    entries = [{"name": "tf"}, {"framework": "pytorch", "version": "1.7"}]
    offer = refusal("H100", options={"environments": entries}).alternatives[0]
    assert "for 'pytorch' gives PyTorch" in offer.pop("summary")
    assert [each["framework"] for each in plan("H100", options=offer)["environments"]] == ["tensorflow", "pytorch"]


def with_jax(driver):
    """A host that has JAX's environment `ml`."""
    host = facts(["A100"], driver=driver)
    (theirs,) = planner.plan(asking(host, "jax", jax_environments=["ml"]))["environments"]
    installed = {"name": "ml", "generation": 1, "current": True, "labels": theirs["internal"]["recipe"]["labels"]}
    host["environments"] = [{**installed, "image": "", "computed": None, "from_release_1": False, "lines": []}]
    return host


@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_role_refuses_the_name_of_another_frameworks_environment(state):
    with pytest.raises(RefusalError, match="'ml', which is an environment of the role jax"):
        planner.plan(asking(with_jax("580.82.07"), "pytorch", pytorch_environments=["ml"], pytorch_state=state))


def test_a_driver_does_not_change_in_silence_under_an_unlisted_framework():
    def warns(driver, **variables):
        return "unlisted-framework" in warning_codes(planner.plan(asking(with_jax(driver), **variables)))

    with pytest.raises(RefusalError, match=r"would replace 580\.82\.07, .* 'ml'.*Add jax to gpu_host_frameworks"):
        warns("580.82.07", nvidia_driver_branch="570")
    assert warns("570.172.08", nvidia_driver_branch="580")
    assert not warns("580.82.07")
    assert not warns("580.82.07", nvidia_driver_branch="570", gpu_host_frameworks="tf,jax", jax_environments=["ml"])
    assert not warns("580.82.07", nvidia_driver_branch="570", role="nvidia_driver")


def test_a_lock_keeps_the_entries_of_an_unlisted_framework():
    old = plans.lock(asking(gpu_host_frameworks=ALL))
    work = locking.Locking(old, locking.Update(False), Index(), print)
    kept = work.entries([plans.HOST.name], {plans.HOST.name: ["jax"]})
    assert ([each.name for each in old], [each.name for each in kept]) == (ALL, ["jax"])


def timed(framework, schedule, rung="compute", metrics=None):
    return {"framework": framework, "root": "/r", "rung": rung, "user": None, "schedule": schedule, "metrics": metrics}


def test_roles_that_run_one_after_the_other_share_the_check_and_settle():
    first, second = timed("tensorflow", "daily", "listing", "/m/own.prom"), timed("jax", "hourly")
    both = sharing.merged(sharing.merged([], [first])["requests"], [second])
    assert both == {"requests": [second, first], "metrics": "/m/own.prom"}
    assert all(sharing.merged(both["requests"], [each]) == both for each in (first, second, timed("tensorflow", None)))
    units = timer._units(both["requests"]).values()
    assert "OnCalendar=hourly\nOnCalendar=daily\n" in "".join(each.content for each in units)

    left = sharing.merged(both["requests"], [timed("tensorflow", "never")])
    assert ([each["schedule"] for each in left["requests"]], left["metrics"]) == (["hourly", None], DEFAULT_METRICS)
    assert sharing.merged(left["requests"], [timed("jax", "never")]) is None


def test_the_installed_check_is_read_back_also_as_release_1_wrote_it(tmp_path):
    file, settings = tmp_path / "check.pyz", sharing.merged([], [timed("jax", "daily")])
    file.write_bytes(program.archive(check, settings))
    assert sharing.installed(program.settings_of(str(file)), "") == settings["requests"]
    old = {"metrics": DEFAULT_METRICS, "root": "/r", "rung": "listing", "user": None}
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("__main__.py", f"from gpulab._schedule import check\nraise SystemExit(check.main({old!a}))\n")
    found = sharing.installed(program.settings_of(str(file)), "[Timer]\nOnCalendar=Mon 06:00\n")
    assert found == [timed("tensorflow", "Mon 06:00", "listing")]
    file.write_text("damaged")
    assert sharing.installed(program.settings_of(str(file)), "") == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "gpulab.stack.site"),
        ("PyTorch -v", "gpulab.stack.site -e gpu_host_frameworks=pytorch -v"),
        ("plan torch,jax -e jax", "gpulab.stack.plan -e gpu_host_frameworks=torch,jax -e jax"),
    ],
)
def test_the_quick_start_takes_frameworks(typed, meant):
    assert quickstart.translated(typed.split()) == meant.split()
    assert listed(quickstart.FRAMEWORKS) == [*registry.FRAMEWORKS]


def test_the_page_has_no_column_for_a_framework_that_no_host_has():
    html = page.render(fleets.report(fleets.after_the_doctor(6)))
    assert [f">{title}</button>" in html for title in ("TensorFlow", "PyTorch", "JAX")] == [True, False, False]


def test_one_frameworks_failure_hides_no_other_and_a_rollback_finds_its_environment(tmp_path):
    """The generations are made up, as in test_framework_role.py."""
    lab = Lab(tmp_path)
    old, new = (
        plan(options={"environments": [{"framework": "pytorch"}, {"framework": "jax", "version": version}]})
        for version in ("0.6", "0.7")
    )
    for planned, number in ((old["environments"][1], 1), (new["environments"][1], 2)):
        lab.built(planned, number)
    lab.layout.link("pytorch").mkdir(parents=True)
    variables = {
        "ansible_python_interpreter": sys.executable,
        "conda_env_root": str(lab.layout.root),
        "gpu_host_frameworks": "torch, jax",
        **{f"{name}_verify_user": Account.current().name for name in ("pytorch", "jax")},
        **{f"{name}_verify": "driver" for name in ("pytorch", "jax")},
    }
    apply = {"import_role": {"name": "gpulab.stack.gpu_host", "tasks_from": "apply"}}
    told = {"debug": {"msg": "failed={{ pytorch_result is failed }} changed={{ jax_result is changed }}"}}
    tasks = [{"gpulab.stack.gpu_facts": {"root": str(lab.layout.root)}}]
    for each in (old, new):
        tasks += [{"set_fact": {"gpu_host_result": {"plan": each}}}, {"block": [apply], "rescue": [told]}]
    plays = [
        {"hosts": "all", "gather_facts": False, "tasks": tasks},
        {"import_playbook": "gpulab.stack.rollback", "vars": {"tensorflow_version": "{{ not_defined }}"}},
        {"import_playbook": "gpulab.stack.verify"},
    ]
    (tmp_path / "play.yml").write_text(json.dumps(plays))
    arguments = ("-c", "local", "-i", "here,", "-e", json.dumps(variables), "play.yml")
    run = collection.call("ansible-playbook", *arguments, cwd=tmp_path)
    assert run.output.count("failed=True changed=True") == 2, run.output
    run.failed_with("jax went from generation 2 to 1", "ignores tensorflow_version, because gpu_host_frameworks")
    verified = run.output.rpartition("TASK [Report]")[2]
    assert ("jax: JAX 0.6" in verified, "No PyTorch environment is in use" in verified) == (True, True), run.output


def test_a_role_that_is_skipped_or_fails_outright_still_has_a_result(tmp_path):
    told = {"debug": {"msg": "skipped={{ jax_result is skipped }} failed={{ jax_result is failed }}"}}
    tasks = [{"import_role": {"name": "gpulab.stack.jax"}, "when": False}, told]
    tasks += [{"block": [{"import_role": {"name": "gpulab.stack.jax", "tasks_from": "rollback"}}], "rescue": [told]}]
    variables = {"ansible_python_interpreter": sys.executable, "conda_env_root": str(tmp_path / "root")}
    (tmp_path / "play.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "vars": variables, "tasks": tasks}])
    )
    run = collection.call("ansible-playbook", "-c", "local", "-i", "here,", "play.yml", cwd=tmp_path)
    run.succeeded().says("skipped=True failed=False", "skipped=False failed=True")


def test_a_host_with_nothing_to_roll_back_does_not_hold_up_the_next(tmp_path):
    lab = Lab(tmp_path)
    for number, version in enumerate(("0.6", "0.7"), 1):
        lab.built(plan(framework="jax", version=version)["environments"][0], number).switch_to()
        history.note(lab.layout, "jax", number, rollback=False)
    hosts = {"bare": {"conda_env_root": str(tmp_path / "none")}, "used": {"conda_env_root": str(lab.layout.root)}}
    variables = {"ansible_python_interpreter": sys.executable, "gpu_host_frameworks": "jax", "jax_verify": "driver"}
    variables["jax_verify_user"] = Account.current().name
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))
    run = collection.call("ansible-playbook", "-c", "local", "-i", "hosts.json", "gpulab.stack.rollback", cwd=tmp_path)
    run.failed_with("2 hosts: 1 failed", "jax went from generation 2 to 1")
