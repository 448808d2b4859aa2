"""Words for what trial resolutions found: which requirements conflict, whose they are, and what would work."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils._base.text import listing
from ...module_utils._contracts.trial_resolutions import TWO_MAJORS, Miss, Remedy, TrialResult
from ...module_utils._envs.recipe import project_name
from .._base.refusal import RefusalError
from .._formats import requirements, versions
from .._solver import alternatives, build_lines, companions, constraints
from .contenders import Contender

_PACKAGE = r"([\w.-]*\w)(?:\[[^\]]*\])?(?:\{[^}]*\})?((?:,?[<>=!~]=?[\w.*+!]*[\w*])*)"
_DEPENDS = re.compile(rf"{_PACKAGE} depends? on {_PACKAGE}")
_TOO_OLD = re.compile(r"not satisfy Python>=([\d.]*\d)\S* and (?:all versions of )?([\w.-]*\w)\S* depends? on Python")
_NOT_IN_CONDA = re.compile(r"could not be installed \W+ ([\w.-]+) (?:=\* |([<>=]\S+) )?(?:\* )?does not exist")
_MOST_LINES = 12  # Of the resolver's own reasoning.


@dataclass(frozen=True)
class _Demand:
    requirement: str
    clause: str  # It says whose the requirement is.


def why_not_newer(field: list[Contender], misses: list[Miss]) -> str:
    causes = {_cause(field[each["combination"]], each): field[each["combination"]] for each in reversed(misses)}
    return " ".join(f"With {contender}, {cause}." for cause, contender in reversed(causes.items()))


def refusal(field: list[Contender], result: TrialResult) -> RefusalError:
    miss, wish = result["misses"][0], field[0].choice.wish
    shown, count = field[miss["combination"]], len([each for each in field if each.allowed])
    among = "that your settings allow" if wish.version or wish.python else "that work on this host"
    where = f"with {shown}" if count == 1 else f"with any {wish.framework.title} and Python {among}"
    reasoning = miss["error"].splitlines()
    cause = _cause(shown, miss)
    lines = [
        f"The packages of '{wish.name}' cannot be installed {where}.",
        f"{cause[0].upper()}{cause[1:]}." if count == 1 else f"With {shown}, {cause}.",
        "The resolver's reasoning:",
        *(f"  {line}" for line in reasoning[:_MOST_LINES]),
        *(["  ..."] if reasoning[_MOST_LINES:] else []),
    ]
    error = RefusalError("packages", "\n".join(lines), wish.name)
    for remedy in result["remedies"]:
        contender = field[remedy["combination"]]
        changed = alternatives.with_lines(contender.choice, remedy["lines"], pinned=not contender.allowed)
        error.alternatives.append(alternatives.as_options(_summary(field, remedy), contender.wishes.replacing(changed)))
    return error


def _summary(field: list[Contender], remedy: Remedy) -> str:
    contender, wish = field[remedy["combination"]], field[0].choice.wish
    choice = contender.choice
    changes = [f"{new} in place of {old}" if new else f"removing {old}" for old, new in remedy["lines"].items()]
    if not (versions.matches(choice.version, wish.version) or build_lines.stands_in(choice.version, wish)):
        changes.append(f'version: "{versions.series(choice.version)}"')
    if not versions.allows_series(wish.python, choice.python):
        changes.append(f'python: "{choice.python}"')
    return f"{listing(changes)} for '{wish.name}' resolves with {contender}"


def _cause(contender: Contender, miss: Miss) -> str:
    """One clause, which starts in lower case."""
    error = " ".join(miss["error"].split())
    if not error:
        return f"there is no wheel of {listing(miss['builds'])}"
    if absent := _NOT_IN_CONDA.search(error):
        return f"conda-forge has no {''.join(absent.groups(''))}"
    demands = [*_demands(contender, error)]
    if TWO_MAJORS in error:
        needs = error.removeprefix("Because ").partition(f", {TWO_MAJORS}")[0]
        needs = needs.replace("==", " ").replace(" depends on ", " requires ")
        return f"{needs}, {TWO_MAJORS}; a second framework can have an environment of its own"
    for first, second in itertools.combinations(demands, 2):
        is_same = project_name(first.requirement) == project_name(second.requirement)
        if (
            is_same
            and project_name(first.requirement) != "python"
            and not constraints.overlap(first.requirement, second.requirement)
        ):
            return f"{first.clause}, but {second.clause}"
    if too_old := _TOO_OLD.findall(error):
        least, package = min(too_old, key=lambda each: versions.numeric_order(each[0]))
        return f"the releases of {package} that could be taken need Python {least} or newer"
    premise = re.match(r"Because (.*?)(?: and you require|, we can conclude|$)", error)
    first_sentence = re.split(r"[.:](?: |$)", error)[0]
    return premise.group(1) if premise else first_sentence[0].lower() + first_sentence[1:]


def _demands(contender: Contender, error: str) -> Iterator[_Demand]:
    """The requirements with a range that an error may be about: the user's, the plan's, and then dependencies'."""
    choice, recipe = contender.choice, contender.planned()["internal"]["recipe"]
    own = [*choice.settled.packages, *choice.settled.constraints]
    mentioned = {*map(project_name, re.findall(r"[\w.-]+", error))}
    ours = [*recipe["pip"], *recipe["constraints"], *recipe.get("companions", []), *recipe.get("companion_bounds", [])]
    causes = {project_name(line): defect.message for line, defect in choice.settled.ours.items()}
    for each in companions.supplements(choice.wish, choice.candidate.build, choice.python):
        causes |= {project_name(line): each.row.message for line in (*each.requirements, *each.constraints)}
    for guest in choice.candidate.possible_guests:
        ours += guest.bounds()
        causes |= {project_name(line): guest.why_not for line in guest.bounds() if guest.why_not}
    stated = [line for line in dict.fromkeys([*own, *ours]) if project_name(line) in mentioned]
    for line in filter(requirements.version_range, stated):
        name = project_name(line)
        if line in own:
            yield _Demand(line, f"you require {line}")
        elif name in choice.wish.framework.projects:
            yield _Demand(line, f"the plan has {choice.candidate.subject}")
        else:
            yield _Demand(line, f"our catalog requires {line}" + (f" ({causes[name]})" if name in causes else ""))
    ranges = {(project_name(line), frozenset(requirements.version_range(line).split(","))) for line in stated}
    for owner, version, name, wanted in _DEPENDS.findall(error):
        # uv shows a constraint as if it were a dependency of each package that needs the project.
        is_constraint = (name, frozenset(wanted.split(","))) in ranges and wanted
        if not is_constraint:
            is_planned = project_name(owner) in choice.wish.framework.projects
            subject = choice.candidate.subject if is_planned else owner + version.replace("==", " ")
            whose = "" if is_planned or project_name(owner) in map(project_name, own) else "the dependency "
            yield _Demand(name + wanted, f"{whose}{subject} requires {name}{wanted}")
