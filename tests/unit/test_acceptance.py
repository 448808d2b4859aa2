"""When the user's packages and test stop a switch, fail a verification or only warn.

The environments are real. Where one has a framework, the ladder's own probes are made up, as in test_grant.py.
"""

import json
import os
import time
from pathlib import Path

import pytest

from plugins.module_utils._base import stored, trust
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._detect import occupancy
from plugins.module_utils._envs import history, inventory
from plugins.module_utils._frameworks import known_frameworks
from plugins.module_utils._schedule import metrics
from plugins.module_utils._verify import acceptance, ladder, record, rollback
from plugins.plugin_utils._report import lines
from tests.lab.small_environment import SmallEnvironment, asking, before_switch
from tests.unit.test_grant import CARDS, Node, report, said

LABELS = {"accelerator": "cpu", "tensorflow": "2.19.1", "python": "3.12", "libraries": [], "xla": True}


@pytest.fixture
def env(tmp_path, monkeypatch):
    def answer(self, probe, home, variables, seconds, request):
        found = {"compute": {"computed_on": ["the CPU"], "backend": "jax"}}
        return said(*({"passed": rung, "found": found.get(rung, {})} for rung in json.loads(request)["rungs"]))

    monkeypatch.setattr(ladder.Ladder, "_run", answer)
    made = SmallEnvironment(tmp_path)
    made.install("tensorflow")
    made.install("sound", "import sys; assert 'tensorflow' in sys.modules")
    made.install("hub", "import pkg_resources")
    return made.finish(labels=LABELS, pip=["tensorflow==1.0", "sound", "hub"], variables={"WORD": "it's $HOME"})


def test_a_broken_import_stops_the_switch_until_it_is_exempted(env):
    check = env.site_run(asking("sound", "hub"))
    assert (check["status"], check["verified"], env.target.failure_marker.exists()) == ("failed", False, True)
    assert lines.verdict(check) == (
        "verification FAILED. hub does not import: `import hub` gave ModuleNotFoundError: No module named "
        "'pkg_resources'. Add 'setuptools<81' to the packages, since later releases lack that module. "
        "If it cannot be imported by design, add hub to skip_imports and run gpulab.stack.site."
    )
    assert 'hub.py", line 2' in check["log"].splitlines()[1]
    assert lines.acceptance_fields(check)["broken_imports"].keys() == {"hub"}
    exempted = asking("sound", "hub", skip=["hub"])
    assert "on the CPU (back end: jax)\n          imported sound\n" in report(env.site_run(exempted))
    assert env.site_run(exempted, look_only=True)["verified"]
    assert env.verification().as_it_stands(env.target)["verified"]
    assert not inventory.changes(env.target).added


def test_the_frameworks_own_plugin_in_a_freeze_is_not_imported(env):
    env.install("tensorflow_io_gcs_filesystem", "raise OSError('File system for gs already registered')")
    assert env.site_run(asking("tensorflow-io-gcs-filesystem==1.0"))["verified"]


def test_an_environment_of_release_1_stays_in_use_and_verify_reports_it(env):
    env.site_run(asking())
    last = record.last_pass(env.target)
    del last["result"]["acceptance"]
    record.note_pass(env.target, last["circumstances"], last["result"])
    (env.target.records / "acceptance.json").unlink()
    asked = asking("sound", "hub")
    assert env.site_run(asked, look_only=True) is None  # That pass allows no switch.

    env.target.switch_to()
    assert env.site_run(asked, look_only=True)["verified"]
    assert "hub does not import" in env.verification().as_it_stands(env.target)["cause"]
    for check in (env.site_run(asked, look_only=True), env.site_run(asked, "throughput")):
        assert (check["status"], check["verified"]) == ("passed", False)
        assert "Warning lab: hub does not import" in report(check)


def test_an_installed_tensorboard_that_no_record_names_only_warns(env):
    env.target.switch_to()
    env.site_run(asking())
    env.install("tensorboard", "import pkg_resources")
    check = env.verification().as_it_stands(env.target)
    assert (check["status"], check["warnings"][0].startswith("tensorboard does not import")) == ("passed", True)
    assert not env.site_run(asking())["repeated"]


def test_root_writes_no_record_in_a_generation_that_it_gave_away(env, monkeypatch):
    env.target.records.chmod(0o777)
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: 0)
        patch.setattr(trust, "flaws", lambda path, flaws=trust.flaws: flaws(path, os.getuid()))
        assert not record.is_safe_to_write(env.target)
    monkeypatch.setattr(record, "is_safe_to_write", lambda target: False)
    before = set(env.target.records.iterdir())
    assert [env.site_run(asking(test=each))["status"] for each in ("true", "false")] == ["passed", "failed"]
    assert set(env.target.records.iterdir()) == before


def test_a_rollback_to_what_was_never_in_use_demands_everything(env, tmp_path):
    env.site_run(asking("hub"))
    newer = SmallEnvironment(tmp_path, 2).finish(labels=LABELS).target
    newer.switch_to()
    (check,) = rollback.roll_back(env.verification(), newer, 1, "tensorflow")["checks"]
    assert (check["status"], newer.is_current) == ("failed", True)


def test_a_plain_environment_only_warns_where_root_cannot_give_a_folder_away(tmp_path, monkeypatch):
    def refuse(*__):
        raise PermissionError(1, "Operation not permitted")

    env = SmallEnvironment(tmp_path).finish()
    monkeypatch.setattr(os, "chown", refuse)
    assert env.site_run(asking())["warnings"][0].startswith("Nothing was imported.")
    assert env.site_run(asking(test="true"))["cause"].startswith("Your test_command cannot run.")


def test_a_changed_test_is_run_and_a_failed_one_is_run_again(env):
    env.target.switch_to()
    tests = ["true", "true", "echo why >&2; exit 3", "echo why >&2; exit 3", "true"]
    checks = [env.site_run(asking(test=each), "libraries") for each in tests]
    assert [each["repeated"] for each in checks] == [True, False, True, True, True]
    assert [each["status"] for each in checks] == ["passed", "passed", "failed", "failed", "passed"]
    assert (checks[2]["cause"], checks[2]["log"]) == ("Your test_command exited with status 3.", "why")
    assert "Its last output:\n  why" in [row.text for row in lines.of_check(checks[2], switched=False, kernel=False)]


def test_the_test_has_the_environment_an_empty_folder_and_no_credential(env, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://a:secret@example.org")
    command = (
        'ls; test "$PWD" = "$HOME" && echo "$WORD$PIP_INDEX_URL"; command -v python; sleep 99 >&- 2>&- & echo $!; false'
    )
    word, python, left_behind = env.site_run(asking(test=command))["log"].splitlines()
    assert (word, python) == ("it's $HOME", str(env.target.python))
    status, deadline = Path(f"/proc/{left_behind}/cmdline"), time.monotonic() + 20
    while status.exists() and status.read_bytes():
        assert time.monotonic() < deadline


def test_the_test_has_a_time_limit(env, monkeypatch):
    monkeypatch.setattr(acceptance, "TEST_SECONDS", 0.1)
    assert env.site_run(asking(test="sleep 99"))["cause"] == "Your test_command did not finish in time."


def test_a_rollback_and_the_timer_only_warn_and_the_gate_runs_the_test(env, tmp_path):
    asked = asking("hub", test=f"test ! -e {tmp_path}/spoilt")
    assert env.site_run(asked, imports_only_warn=True)["status"] == "passed"
    newer = SmallEnvironment(tmp_path, 2).finish(labels=LABELS).target
    for each in (env.target, newer):
        history.note(env.layout, "lab", each.number, rollback=False)
        each.switch_to()
    (tmp_path / "spoilt").touch()
    (check,) = rollback.roll_back(env.verification(), newer, None, "tensorflow")["checks"]
    assert (env.target.is_current, check["acceptance"]["test"], len(check["warnings"])) == (True, "not run", 1)
    assert 'gpulab_broken_imports{environment="lab"} 1' in metrics.render([check], [], success=True, now=0)
    assert env.site_run(asked, look_only=True) is None
    assert env.verification().as_it_stands(env.target, "test")["cause"] == "Your test_command exited with status 1."


def test_the_test_gets_the_granted_cards_and_waits_for_busy_ones(tmp_path, monkeypatch):
    node = Node(tmp_path, monkeypatch, "nvidia")
    node.export(visible="1,2", SLURM_JOB_ID="7")

    def site(test, rung="listing", declared=False):
        planned, verification = [{"address": each, "pci_id": None} for each in CARDS], node._verification(rung)
        return before_switch(verification, node.target, planned, declared=declared, acceptance=asking(test=test))

    assert site("echo $CUDA_VISIBLE_DEVICES $TF_FORCE_GPU_ALLOW_GROWTH; false")["log"] == "1,2 true"
    monkeypatch.setattr(occupancy, "busy", lambda root, cards, failure: ["a job"] if "memory" in failure else [])
    assert site("echo out of memory; false")["status"] == "busy"
    monkeypatch.setattr(occupancy, "busy", lambda *__: ["a job"])
    assert site("true")["status"] == "busy"

    # An image builder leaves the test to the machines that boot the image.
    baked = [site("false", "libraries", declared=True) for __ in range(2)]
    assert [(each["acceptance"]["test"], each["repeated"]) for each in baked] == [("not run", True), ("not run", False)]
    assert stored.load(node.target.records / "acceptance.json", dict)["test_command"] == "false"


def test_a_plain_environment_is_tried_without_a_ladder_and_needs_no_python(tmp_path):
    env = SmallEnvironment(tmp_path)
    env.install("sound")
    env.finish(pip=["sound"]).target.switch_to()
    (check,) = env.verification().of_everything_in_use([], "all", plain=True, needs_one=False)
    with pytest.raises(StackError, match="No TensorFlow environment is in use"):
        env.verification().of_everything_in_use([known_frameworks.BY_NAME["tensorflow"]], "all", plain=True)
    assert "it is whole\n          imported sound\n" in report(check)
    env.target.python.unlink()
    env.target.python.symlink_to("/bin/false")
    assert "cannot start" in env.verification().as_it_stands(env.target)["cause"]
    env.target.python.unlink()
    assert env.site_run(asking(test="true"))["verified"]
    assert not env.site_run(asking(test="true"))["repeated"]
