"""One lock for several frameworks, and for hosts that need different builds of one release."""

import dataclasses

import pytest
import yaml

from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._lock import file, following, matching
from tests.lab import plans
from tests.lab.plans import HOST

VOLTA, STRANGER = (dataclasses.replace(HOST, name=each) for each in ("volta", "added later"))
ENVIRONMENTS = [
    {"name": "tensorflow"},
    {"name": "pytorch", "framework": "pytorch", "version": "2.14"},
    {"name": "jax", "framework": "jax"},
]


def request(*cards, environments=ENVIRONMENTS):
    return plans.request({"host": {"os": "ubuntu 24.04", "gpus": [*cards]}, "environments": environments})


def variants(entries, asked, host):
    plan, found = following.follow(asked, entries, host, "x")
    planned = {each["name"]: matching.recipe(each).labels.get("variant") for each in plan["environments"]}
    assert planned == {name: each.labels.get("variant") for name, each in found.items()}
    return planned


@pytest.fixture(scope="module")
def lock(tmp_path_factory):
    path = tmp_path_factory.mktemp("lock") / "gpulab.lock"
    file.write(path, plans.lock(request("V100"), plans.lock(request("H100")), VOLTA))
    return path


@pytest.mark.parametrize(
    ("card", "host", "pytorch", "jax"),
    [("H100", HOST, "cu130", "cuda13"), ("V100", VOLTA, "cu126", "cuda12"), ("V100", STRANGER, "cu126", "cuda12")],
)
def test_each_host_gets_the_build_that_its_card_can_run(lock, card, host, pytorch, jax):
    assert variants(file.read(lock), request(card), host) == {"tensorflow": None, "pytorch": pytorch, "jax": jax}


def test_it_names_the_vendors_index_without_its_address(lock):
    document = yaml.safe_load(lock.read_text())
    assert sum("index pytorch/cu126" in each["asked"] for each in document["environments"]) == 1
    assert (document["format"], "://" in lock.read_text()) == (2, False)
    assert yaml.safe_load(file.text(plans.lock(request(environments=ENVIRONMENTS[:1]))))["format"] == 1


def test_locking_again_changes_nothing(lock):
    assert file.text(plans.lock(request("V100"), file.read(lock), VOLTA)) == lock.read_text()


@pytest.mark.parametrize("environment", ENVIRONMENTS[1:], ids=lambda each: each["name"])
def test_a_build_of_the_same_release_without_code_for_the_card_is_stale(environment):
    entries = plans.lock(request("H100", environments=[environment]))
    with pytest.raises(RefusalError, match=r"It holds .*\((cu130|cuda13)\).*plan has .*\((cu126|cuda12)\)") as caught:
        following.follow(request("V100", environments=[environment]), entries, STRANGER, "x")
    assert caught.value.code == "lock-stale"


@pytest.mark.parametrize("cards", [[], ["V100"], ["MI300X"]], ids=str)
def test_a_locked_host_builds_from_the_sources_that_were_planned(cards):
    asked = request(*cards, environments=ENVIRONMENTS[1:2])
    (free,), (locked,) = (
        each["environments"]
        for each in (following.held(asked, []).finished(), following.follow(asked, plans.lock(asked), HOST, "x")[0])
    )
    assert matching.recipe(locked) == matching.recipe(free)
    assert matching.recipe(locked).from_conda or "pytorch" in matching.recipe(locked).mirrors
