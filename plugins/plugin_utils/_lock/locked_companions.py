"""The companions of a locked environment. Its lock may be older than a row, and is installed as it is."""

from __future__ import annotations

from ...module_utils._base.text import listing
from ...module_utils._contracts.plan import PlannedEnvironment
from ...module_utils._envs.recipe import project_name
from .._plan.planner import Draft
from .._solver import companions
from .._solver.remarks import Remark
from . import faults
from .file import Entry


def keep_those_met(draft: Draft, planned: PlannedEnvironment, entry: Entry) -> None:
    """Take back each row that the entry's packages do not meet. Its variables could call for a missing package."""
    name, recipe = planned["name"], planned["internal"]["recipe"]
    choice = next((each for each in draft.solution.choices if each.wish.name == name), None)
    if choice is None:  # A container has no companions.
        return
    supplements = companions.supplements(choice.wish, choice.candidate.build, choice.python)
    unmet = [each for each in supplements if _lacking(entry, each)]
    before, met = companions.combined(supplements), companions.combined(one for one in supplements if one not in unmet)

    def shown(lines: list[str], locked: list[str], old: list[str], new: list[str]) -> list[str]:
        return [*dict.fromkeys([*(each for each in lines if each in locked or each not in old), *new])]

    asked, bounds = entry.asked_of("pip"), entry.asked_of("constraint")
    planned["requirements"] = shown(planned["requirements"], asked, before.requirements, met.requirements)
    planned["constraints"] = shown(planned["constraints"], bounds, before.constraints, met.constraints)
    from_conda = entry.asked_of("conda")
    planned["conda_packages"] = shown(planned["conda_packages"], from_conda, before.conda, met.conda)
    dropped = {*recipe["companion_variables"]} - {*met.variables}
    recipe["companion_variables"] = [each for each in recipe["companion_variables"] if each not in dropped]
    recipe["variables"] = {key: value for key, value in recipe["variables"].items() if key not in dropped}
    planned["variables"] = recipe["variables"]
    if unmet:
        said = [each.reason(name) for each in unmet]
        lacking = listing(line for each in unmet for line in _lacking(entry, each))
        text = (
            f"{name}: the lock was made without {lacking}. To change that, run gpulab.stack.lock with "
            f"gpu_host_lock_update={name}."
        )
        draft.remarks = [*(each for each in draft.remarks if each not in said), Remark(text, environment=name)]


def _lacking(entry: Entry, supplement: companions.Supplement) -> list[str]:
    locked = {*(project_name(each["name"]) for each in entry.pip), *(each["name"] for each in entry.conda)}
    absent = [each for each in (*supplement.requirements, *supplement.conda) if project_name(each) not in locked]
    return [*absent, *(each for each in supplement.constraints if faults.breach(entry, each))]
