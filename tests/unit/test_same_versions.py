"""gpu_host_same_versions: the agreement on random fleets, and real plays on this machine that change nothing."""

import itertools
import json
import random
import sys

import pytest

from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks import registry
from plugins.plugin_utils._lock.matching import LockHost
from plugins.plugin_utils._plan import agreement, host_offer, package_fit, planner
from plugins.plugin_utils._settings.declaration import Settings
from tests.lab import plans
from tests.lab.project import Project
from tests.lab.requests import CATALOG
from tests.unit import planning, test_package_fit
from tests.unit.test_package_fit import index, registered  # noqa: F401 - fixtures

CARDS = ("K80", "P100", "V100", "T4", "A100", "H100", "RTX 5090")


def agreed(requests, draft=planner.draft):
    """The rounds as agree.yml runs them."""
    offers = {host: host_offer.of_draft(draft(each)) for host, each in requests.items()}
    reached = agreement.reach(offers)
    while not reached["settled"]:
        offers = {host: host_offer.tried(offers[host], reached, each, draft) for host, each in requests.items()}
        reached = agreement.reach(offers, reached)
    return reached


def plans_of(requests, draft=planner.draft):
    reached = agreed(requests, draft)
    return {host: draft(host_offer.following(each, reached)).finished() for host, each in requests.items()}


def taken(found):
    return {(each["name"], each["version"], each["python"]) for plan in found.values() for each in plan["environments"]}


def asking(*gpus, **details):
    return plans.request(planning.request(*gpus, **details))


def having(card, plan, **details):
    """A host that has built this plan."""
    labels = plan["environments"][0]["internal"]["recipe"]["labels"]
    built = {"name": "tensorflow", "generation": 1, "current": True, "labels": labels}
    return asking(card, host={"environments": [built]}, **details)


def test_the_host_with_the_oldest_card_is_named_with_its_cause():
    found = plans_of({"a": asking("A100"), "b": asking("T4"), "old": asking("K80")})
    alone = planning.environment("K80")
    assert taken(found) == {("tensorflow", alone["version"], alone["python"])}
    reasons = " ".join(found["a"]["reasons"])
    assert "old holds the others back from TensorFlow" in reasons
    assert "On old, TensorFlow 2.12.0 on Tesla K80 is graded unproven" in reasons


def test_without_a_common_release_every_host_is_refused_with_what_each_can_take():
    requests = {"new": asking("A100", version=">=2.19"), "old": asking("K80")}
    reached = agreed(requests)
    for each in requests.values():
        with pytest.raises(RefusalError, match=r"new can take TensorFlow 2\.19\.0 to .*\nold can take") as caught:
            host_offer.following(each, reached)
        assert caught.value.code == "same-versions"


def test_a_new_host_gets_what_the_others_have_and_latest_moves_them_on():
    old = plans_of({"a": asking("A100"), "old": asking("K80")})
    assert taken(plans_of({"a": having("A100", old["a"]), "new": asking("A100")})) == taken(old)
    upgraded = plans_of({"a": having("A100", old["a"], state="latest"), "new": asking("A100", state="latest")})
    assert taken(upgraded) == taken({"alone": planning.plan("A100")}) != taken(old)


def test_a_driver_that_someone_else_installed_holds_the_fleet_back_and_stays():
    found = plans_of({"a": asking("H100"), "kept": asking("H100", host={"nvidia_driver": "535.183.01"})})
    assert (len(taken(found)), found["kept"]["nvidia_driver"]["action"]) == (1, "keep")
    assert "On kept, TensorFlow 2.17.0 needs another driver" in " ".join(found["a"]["reasons"])


def test_each_hosts_packages_count(index):  # noqa: F811
    def draft(request):
        return package_fit.fitted(request, planner.draft, plans.asker(index), package_fit.is_installed)

    def host(*packages, **settings):
        return registry.plan_request(Settings({"kit_packages": packages, **settings}.get), test_package_fit.HOST, "kit")

    assert taken(plans_of({"a": host(), "b": host("plot")}, draft)) == {("kit", "2.0.0", "3.11")}
    # Only the second round shows that the first host's package rules out what the other is limited to.
    reached = agreed({"a": host("array>=3"), "b": host(kit_version="<3")}, draft)
    assert (reached["round"] > 2, reached["decisions"]["kit kit"]["option"]) == (True, "")


def test_a_lock_with_several_releases_is_refused_and_locking_again_mends_it():
    requests, hosts = {"a": asking("A100"), "old": asking("K80")}, {}
    entries = []
    for name, each in requests.items():
        hosts[name] = LockHost(name, plans.HOST.arch, plans.HOST.glibc)
        entries += plans.lock(each, host=hosts[name])
    locked = {name: plans.following.follow(each, entries, hosts[name], "x.lock")[0] for name, each in requests.items()}
    reached = agreement.reach({name: host_offer.of_locked({**each, "lock": "x.lock"}) for name, each in locked.items()})
    assert "x.lock holds. Run gpulab.stack.lock again" in reached["decisions"]["tensorflow tensorflow"]["reason"]

    def draft(request):
        return plans.following.for_locking(request, entries, hosts["old" if request.machine == old else "a"])

    old = requests["old"].machine
    assert taken(plans_of(requests, draft)) == taken({"old": locked["old"]})


@pytest.mark.parametrize("seed", range(6))
def test_a_random_fleet_gets_what_each_host_would_accept_if_it_were_pinned(seed):
    """The planner is asked about every release of the same grades, without the code that makes offers."""
    draw = random.Random(seed)
    framework = draw.choice([*registry.FRAMEWORKS])
    hosts = {
        f"h{number}": (draw.choice(CARDS[1:]), draw.choice(["auto", "auto", "<=3.11", ">=3.10"])) for number in range(3)
    }

    def grades(version="auto", python=None):
        try:
            found = [
                planning.environment(
                    card, framework=framework, version=version, python=own if python is None else python
                )
                for card, own in hosts.values()
            ]
        except RefusalError:
            return None
        return [each["grade"] for each in found]

    found = plans_of({name: asking(card, framework=framework, python=own) for name, (card, own) in hosts.items()})
    ((__, version, python),) = taken(found)
    assert grades(f"=={version}", python) == [each["environments"][0]["grade"] for each in found.values()]
    releases = registry.FRAMEWORKS[framework](CATALOG).release_dates()
    newer = [each for each in releases if versions.pep440_order(each) > versions.pep440_order(version)]
    assert [each for each in newer if grades(f"=={each}", python) == grades() == grades(f"=={each}")] == [] or (
        framework == "pytorch"  # A newer one may be only on its makers' index, which `auto` passes over.
    )


def random_offer(draw):
    every = [f"{release}.0 3.{python}" for release in range(1, 6) for python in range(9, 12)]
    options = {each: draw.choice([0, 0, 0, 2]) for each in draw.sample(every, draw.randint(8, 15))}
    own = draw.choice([*options])
    options[own] = 0
    in_use = draw.choice(["", "", own])
    return {"kit e": {"title": "Kit", "options": options, "own": own, "in_use": in_use, "why_not": {}, "lock": ""}}


@pytest.mark.parametrize("seed", range(200))
def test_the_choice_suits_all_is_the_best_and_is_stable(seed):
    draw = random.Random(seed)
    offers = {f"h{number}": random_offer(draw) for number in range(draw.randint(1, 4))}
    own = {host: each["kit e"] for host, each in offers.items()}
    decision = agreement.reach(offers)["decisions"]["kit e"]
    assert agreement.reach(dict(reversed(offers.items())))["decisions"]["kit e"] == decision
    common = [each for each in own["h0"]["options"] if all(each in one["options"] for one in own.values())]
    assert decision["option"] in (common or [""])
    if not common:
        return

    def merit(option):
        return -max(each["options"][option] for each in own.values()), versions.numeric_order(option)

    in_use = [each["in_use"] for each in own.values() if each["in_use"] in common]
    assert decision["option"] == (max(in_use, key=versions.numeric_order) if in_use else max(common, key=merit))
    installed = {"own": decision["option"], "in_use": decision["option"]}
    again = agreement.reach({host: {"kit e": {**each, **installed}} for host, each in own.items()})
    assert (again["settled"], again["decisions"]["kit e"]["option"]) == (True, decision["option"])
    wanted = (option for each in own.values() for option, rank in each["options"].items() if not rank)
    assert decision["held_back"] == any(
        merit(max(common, key=merit))[1] < versions.numeric_order(each) for each in wanted
    )


def test_the_agreement_is_as_small_for_500_hosts_as_for_5():
    """Every host gets a copy."""
    offers = [host_offer.of_draft(planner.draft(asking(card))) for card in ("A100", "K80")]
    small, large = (
        len(json.dumps(agreement.reach(dict(zip(map("h{:03}".format, range(size)), itertools.cycle(offers))))))
        for size in (5, 500)
    )
    assert large < small + 100


@pytest.fixture
def project(tmp_path):
    here = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    hosts = {
        "free": here,
        "capped": {**here, "tensorflow_version": "<2.19"},
        "apart": {**here, "gpu_host_same_versions": False, "tensorflow_version": "2.19"},
    }
    settings = {"tensorflow_accelerator": "cpu", "conda_env_root": str(tmp_path / "root")}
    return Project(tmp_path, "ini", hosts, gpu_host_same_versions=True, **settings)


def test_plan_agrees_under_any_strategy_and_makes_nothing(project, oldest_core):
    run = project.run("plan", "-e", "gpu_host_report=r.json", env={"ANSIBLE_STRATEGY": "free"}, controller=oldest_core)
    run.succeeded().says("capped holds the others back", "site would change 3 of 3 hosts, and disrupt none.")
    report = json.loads((project.folder / "r.json").read_text())
    found = {each["name"]: each["environments"][0]["tensorflow"][:4] for each in report["hosts"]}
    assert found == {"free": "2.18", "capped": "2.18", "apart": "2.19"}
    assert (run.changed, (project.folder / "root").exists()) == (0, False)


def test_a_limited_run_names_the_host_that_it_chose_without(project):
    project.run("plan", "--limit", "free").succeeded().says("chosen without capped. A run on all hosts")


def test_a_serial_play_needs_an_earlier_one_to_choose(project):
    play = {"hosts": "free,capped", "gather_facts": False, "roles": ["gpulab.stack.gpu_host"]}
    shown = {"ansible.builtin.debug": {"msg": "takes {{ gpu_host_result.plan.environments[0].version }}"}}
    serial, file = {**play, "serial": 1, "tasks": [shown]}, project.folder / "own.yml"
    file.write_text(json.dumps([serial]))
    project.run(file).failed_with("in an earlier play")
    file.write_text(json.dumps([play, serial]))
    assert project.run(file).succeeded().output.count("takes 2.18") == 2
