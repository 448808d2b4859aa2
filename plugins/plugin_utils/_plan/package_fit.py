"""Plans with the user's packages in view: trial resolutions decide among what the catalog allows."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

from ...module_utils._base import stored
from ...module_utils._base.text import listing
from ...module_utils._contracts.environment_request import version_of
from ...module_utils._contracts.plan import PlannedEnvironment
from ...module_utils._contracts.trial_resolutions import Trial, TrialResult
from ...module_utils._envs.line_digests import line_digest
from .._solver.choice import Choice
from .._solver.remarks import Remark
from .._solver.situation import Fit
from . import contenders, package_conflicts
from .contenders import Contender
from .planner import Draft, PlanRequest

# Takes a key that is the same for hosts that would get the same answers, and a function that writes the trials.
Asker = Callable[[str, Callable[[], list[Trial]]], list[TrialResult]]


def fitted(
    request: PlanRequest,
    draft_of: Callable[[PlanRequest], Draft],
    ask: Asker,
    is_settled: Callable[[Choice, PlannedEnvironment], bool],
) -> Draft:
    """`is_settled` tells the environments whose packages are known to resolve, for which nothing is asked."""
    draft = draft_of(request)
    planned = {each["name"]: each for each in draft.plan["environments"]}
    doubtful = [
        each
        for each in draft.solution.choices
        if each.wish.name in planned and _own_lines(each) and not each.wish.wheel
        if not is_settled(each, planned[each.wish.name])
    ]
    if not doubtful:
        return draft
    fields = [contenders.of(each, draft.solution, draft.wishes) for each in doubtful]
    results = ask(_kind_of_host(fields), lambda: [*map(contenders.trial, fields)])
    fits, resolved, remarks = {}, {}, []
    for field, result in zip(fields, results, strict=True):
        first, name = field[0].choice, field[0].choice.wish.name
        if "undecided" in result:
            text = f"{name}: your packages could not be tried, so {field[0]} may not suit them. {result['undecided']}"
            remarks.append(Remark(text, "packages-untried", name))
            continue
        if "chosen" not in result:
            raise package_conflicts.refusal(field, result)
        if result["chosen"]:
            choice, reason = field[result["chosen"]].choice, package_conflicts.why_not_newer(field, result["misses"])
            fits[name] = Fit(choice.version, choice.python, reason, first.passed_over, choice.candidate.build.variant)
        if pins := _of_unnamed_guests(field[result["chosen"]].choice, result["versions"]):
            resolved[name] = pins
        if result["builds"]:
            remarks.append(
                Remark(
                    f"{name}: these packages have no wheel, and are built from source: {listing(result['builds'])}.",
                    "",
                    name,
                )
            )
    if fits or resolved:
        policy = dataclasses.replace(request.policy, fits=fits, resolved=resolved)
        draft = draft_of(dataclasses.replace(request, policy=policy))
    draft.remarks += remarks
    return draft


def _of_unnamed_guests(choice: Choice, versions: dict[str, str]) -> list[str]:
    """A pin for each part of a second framework that came as a dependency. The plan then knows it as a named one."""
    unnamed = (each.framework for each in choice.candidate.possible_guests if not each.lines)
    return [f"{name}=={versions[name]}" for each in unnamed for name in each.projects if versions.get(name)]


def is_installed(choice: Choice, planned: PlannedEnvironment) -> bool:
    """Whether the host has built this release and Python with all of the user's lines."""
    # A line also counts in the spelling that the user gave, from which an earlier release may have built.
    originals = {new: old for old, new in choice.settled.wish.rewritten.items()}
    wanted = [{line_digest(each), line_digest(originals.get(each, each))} for each in _own_lines(choice)]
    return any(
        (each["name"], version_of(each["labels"]), each["labels"].get("python"))
        == (planned["name"], choice.version, choice.python)
        and all(spellings.intersection(each["lines"]) for spellings in wanted)
        for each in choice.candidate.situation.installed
    )


def _own_lines(choice: Choice) -> list[str]:
    return [*choice.settled.packages, *choice.settled.constraints, *choice.wish.conda_packages]


def _kind_of_host(fields: list[list[Contender]]) -> str:
    """All that the trials depend on, without the cost of writing every recipe."""
    machine = fields[0][0].solution.machine
    offered = [
        [str(each), each.allowed, each.choice.grade, [one.code for one in each.choice.candidate.defects]]
        for field in fields
        for each in field
    ]
    return stored.fingerprint([machine.arch, machine.glibc, offered, [contenders.trial(each[:1]) for each in fields]])
