"""What a run changed or would change: how a host finds that out, and how the report tells it."""

import json
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._envs import differences
from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._report import document, page, terminal
from plugins.plugin_utils._report.outcome import HostOutcome
from tests.lab import fleets, plans
from tests.lab.small_environment import SmallEnvironment, asking
from tests.unit import planning


def pin(name, version):
    return {"name": name, "version": version, "sha256": [version], "size": 1, "source": False, "direct": None}


def package(name, old, new, kind="pip"):
    return {"name": name, "kind": kind, "old": old, "new": new}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return SmallEnvironment(tmp_path_factory.mktemp("small")).finish([pin("six", "1"), pin("rich", "1")], pip=["six"])


@pytest.mark.parametrize(
    ("recipe", "why", "packages"),
    [
        (Recipe(pip=["rich"]), "the plan now asks for rich, and no longer asks for six", []),
        (Recipe(pip=["six"], variables={"TOKEN": "hunter2"}), "the plan now asks for the variable TOKEN=****", []),
        (
            Recipe(pip=["six"], locked={"conda": [], "pip": [pin("six", "2"), pin("new", "1")]}),
            "the lock has other packages",
            [package("new", None, "1"), package("rich", "1", None), package("six", "1", "2")],
        ),
    ],
)
def test_a_rebuild_has_its_cause_and_the_packages_that_are_known(built, recipe, why, packages):
    found = differences.of(built.target, None, recipe, is_new=True)
    assert found == {"action": "rebuild", "why": why, "packages": packages}


def test_a_verification_that_is_due_has_its_cause(built):
    due = built.verification().why_due
    assert due(built.target, [], asking()) == "it has not passed verification on this host"
    built.site_run(asking())
    assert due(built.target, [], asking(test="true")) == "test_command or skip_imports changed since it was verified"


def test_latest_does_not_keep_the_installed_release_but_keeps_to_the_settings():
    old = planning.environment(version="2.18")["internal"]["recipe"]["labels"]
    labels = {**old, "wishes": {**old["wishes"], "version": "<2.21"}}
    host = {"environments": [{"name": "tensorflow", "generation": 1, "current": True, "labels": labels}]}
    kept, moved = (planning.environment(host=host, version="<2.21", state=each) for each in ("present", "latest"))
    assert (kept["version"][:4], moved["version"][:4]) == ("2.18", "2.20")


def test_under_a_lock_latest_follows_it_and_says_how_to_upgrade():
    entries = plans.lock(plans.request(planning.request()))
    asked = plans.request(planning.request(state="latest"))
    plan, found = plans.following.follow(asked, entries, plans.HOST, "x.lock")
    assert ([*found], planning.warning_codes(plan)) == (["tensorflow"], ["latest-locked"])


def test_every_play_of_site_runs_in_check_mode_under_plan():
    plays = yaml.safe_load((Path(__file__).parents[2] / "playbooks/site.yml").read_text())
    assert {each.get("check_mode") for each in plays} == {"{{ ansible_check_mode or __gpulab_only_plans is defined }}"}


def having(*packages, action="rebuild", **variables):
    changes = {"lab": {"action": action, "why": "so", "packages": [*packages]}}
    return {"__gpu_host_frameworks_result": {"problem": "", "by_framework": {"x": {"changes": changes}}}, **variables}


def told(hosts, playbook="site", **options):
    outcomes = [HostOutcome(name, each, None, plan_only=playbook == "plan", **options) for name, each in hosts.items()]
    report = document.build(playbook, outcomes, (), check_mode=False)
    return report, "\n".join(text for text, _ in terminal.paragraphs(report))


def test_a_run_that_changed_nothing_says_nothing_about_changes():
    assert "change" not in told({"a": having(action="keep"), "b": having(action="keep")})[1].lower()


def test_a_first_install_is_cut_short_only_in_the_terminal():
    hosts = {"a": having(*(package(f"<p{number}>", None, "1.0") for number in range(200)), action="build")}
    report, text = told(hosts)
    assert (len(text.splitlines()) < 15, "and 170 more" in text) == (True, True)
    assert ("<p199>" in json.dumps(report), "<td>&lt;p199&gt;</td>" in page.render(report)) == (True, True)
    assert "+<p199> 1.0" in told(hosts, every_package=True)[1]


def test_a_fleet_of_many_kinds_tells_each_change_once():
    def host(number):
        facts = {**common, "kernel": f"6.{number % 12}"}
        return having(package("numpy", "1", "2" if number else "3"), ansible_facts={"gpulab": facts})

    common = fleets.examined(lambda patient: None)["ansible_facts"]["gpulab"]
    text = told({f"h{number}": host(number) for number in range(50)})[1]
    assert (text.count("numpy 1 -> 2"), text.count("numpy 1 -> 3"), "Changed 50 of 50 hosts." in text) == (1, 1, True)
    assert len(text.splitlines()) < 30


def test_a_new_driver_disrupts_and_voids_the_verification():
    driver = {"changed": True, "status": "needed", "steps": ["change the packages"], "problem": "", "proof": ""}
    driver |= {"notes": [], "disruptions": ["drain", "driver-reload"], "loads_anew": True}
    planned = {"plan": planning.plan("T4", name="lab")}
    hosts = {
        name: having(action="keep", gpu_host_result=planned, nvidia_driver_result={**driver, "busy": busy})
        for name, busy in (("idle", ""), ("used", "The host is busy: a job."))
    }
    text = told({**hosts, "same": having(action="keep", gpu_host_result=planned)}, "plan")[1]
    assert "would drain the node and reload the driver. The host is not busy now." in text
    assert (text.count("re-verify lab, because the driver changes"), text.count("stays as it is")) == (2, 1)
    assert "site would change 2 of 3 hosts, and disrupt 2: used (busy now) and idle." in text


def test_declared_cards_are_shown():
    host = fleets.examined(lambda patient: None)
    text = told({"builder": {**host, "__gpu_host_settings": {"hints": [], "declared_gpus": ["A100"]}}})[1]
    assert ("A100, as gpu_host_gpus declares" in text, "A100 (declared)" in text, "none" in text) == (True, True, False)
