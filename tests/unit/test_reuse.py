"""Which generations on disk a run takes up again, and which staged ones it leaves to another run."""

import time

import pytest

from plugins.module_utils._envs import inventory
from plugins.module_utils._envs.environment import Environment, Upkeep
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._verify import record


@pytest.fixture
def layout(tmp_path):
    return Layout.at(str(tmp_path))


def recipe(number):
    return Recipe(packages=[f"package-{number}"])


def built(layout, number):
    target = Generation(layout, "lab", number)
    target.workspace.mkdir(parents=True)
    target.prefix.mkdir()
    inventory.take(target)
    target.finish(recipe(number), {"conda": [], "pip": []}, time.time())
    return target


def run(layout, **upkeep):
    return Environment(layout, "lab", check_mode=False, upkeep=Upkeep(**upkeep))


def present(layout, number, **upkeep):
    return run(layout, **upkeep).build(recipe(number), None, switch=True, kernel=False)


def test_absent_and_then_present_gives_a_clean_build(layout):
    first = built(layout, 1)
    present(layout, 1)
    (first.prefix / "mine.pth").touch()
    assert "mine.pth" in run(layout).remove()["concerns"][0]
    assert present(layout, 1) is None


def test_a_return_to_earlier_settings_names_what_was_added_there(layout):
    first = built(layout, 1)
    present(layout, 1)
    (first.prefix / "mine.pth").touch()
    built(layout, 2)
    present(layout, 2)
    assert "returns to a generation to which someone added mine.pth" in present(layout, 1)["concerns"][0]


@pytest.mark.parametrize(
    ("failed", "prune", "kept"), [(False, False, True), (True, False, False), (False, True, False)]
)
def test_another_runs_staged_generation_waits_for_it(layout, failed, prune, kept):
    staged = built(layout, 1)
    run(layout).build(recipe(1), None, switch=False, kernel=False)
    if failed:
        record.note_failure(staged)
    built(layout, 2)
    present(layout, 2, prune=prune)
    assert staged.prefix.exists() == kept


@pytest.mark.parametrize(("keep", "going"), [(1, [2]), (2, [1]), (3, [])])
def test_check_mode_foresees_what_the_switch_to_an_unbuilt_generation_deletes(layout, keep, going):
    for number in (1, 2):
        built(layout, number)
        present(layout, number, keep=keep)
    looking = Environment(layout, "lab", check_mode=True, upkeep=Upkeep(keep=keep))
    foreseen = looking.build(recipe(3), None, switch=True, kernel=False)["notes"]
    built(layout, 3)
    assert [each.replace("would be", "was") for each in foreseen] == present(layout, 3, keep=keep)["notes"]
    assert [int(each.split()[1]) for each in foreseen] == going
