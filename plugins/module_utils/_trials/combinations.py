"""Finds the most wanted combination on which a user's packages resolve, or else a change after which they do."""

from __future__ import annotations

import dataclasses
import re
import time
from typing import Mapping, Optional, Sequence

from .._base.text import numbers
from .._contracts.trial_resolutions import Miss, Remedy, Trial, TrialResult
from .._envs import elsewhere
from .._envs.recipe import Recipe, project_name
from .dry_run import DryRun, Resolution

Changes = Mapping[str, Optional[str]]  # As in a Remedy.
_REMEDY_SECONDS = 60  # The search for each kind of remedy starts no resolution after this long.


class CombinationSearch:
    def __init__(self, trial: Trial, recipes: Sequence[Recipe], dry_run: DryRun) -> None:
        self._combinations, self._recipes, self._dry_run = trial["combinations"], recipes, dry_run
        self._own, self._own_conda = trial["own"], trial["own_conda"]
        self._first_stays = trial["first_stays"]
        self._allowed = [index for index, each in enumerate(self._combinations) if each["allowed"]]
        self._resolutions: dict[tuple[int, frozenset[tuple[str, str | None]]], Resolution] = {}
        self._deadline = float("inf")

    def result(self) -> TrialResult:
        misses: list[Miss] = []
        chosen = self._resolving(self._allowed, {}, misses)
        if chosen is None:
            return self._refusal(misses)
        if chosen or not self._first_stays:
            chosen = self._with_most_wheels(chosen, misses)
        before = sorted((each for each in misses if each["combination"] < chosen), key=lambda each: each["combination"])
        found, shown = self._resolve(chosen, {}), [*before[:1], *before[1:][-1:]]
        return {"chosen": chosen, "builds": found.builds, "versions": found.versions, "misses": shown}

    def _with_most_wheels(self, first: int, misses: list[Miss]) -> int:
        """Where the first combination has to build packages, try the newest release for each other Python."""
        best, tier = first, self._combinations[first]["tier"]
        later = [each for each in self._allowed if each > first and self._combinations[each]["tier"] <= tier]
        for python in dict.fromkeys(map(self._python, later)):
            builds = self._resolve(best, {}).builds
            projects = [*map(project_name, builds)]
            if not builds or python == self._python(first):
                continue
            if not self._dry_run.may_have_wheels(self._recipe(best), python, projects):
                continue
            other = self._resolving([each for each in later if self._python(each) == python], {}, [])
            if other is not None and _has_better_wheels(self._resolve(other, {}), self._resolve(best, {})):
                misses.append({"combination": best, "error": "", "builds": builds})
                best = other
        return best

    def _resolving(self, indexes: Sequence[int], changes: Changes, misses: list[Miss]) -> int | None:
        """The first of the combinations that resolves. Those that were tried before it go into `misses`."""
        waiting, sifted = [*indexes], set()
        while waiting and time.monotonic() < self._deadline:
            index = waiting.pop(0)
            error = self._resolve(index, changes).error
            if not error:
                return index
            misses.append({"combination": index, "error": error, "builds": []})
            if self._family(index) not in sifted:
                sifted.add(self._family(index))
                family = [each for each in waiting if self._family(each) == self._family(index)]
                hopeless = self._hopeless(family, changes)
                waiting = [each for each in waiting if each not in hopeless]
        return None

    def _hopeless(self, family: list[int], changes: Changes) -> list[int]:
        """The newest releases of a family, as far as they fail even without the catalog's lines.

        The resolver rules out a whole range of releases much sooner than each one of them.
        """
        newer = sorted(filter(self._release, family), key=lambda each: numbers(self._release(each)))
        while len(newer) > 1:
            recipe, span = self._recipe(newer[-1]), f">={self._release(newer[0])},<={self._release(newer[-1])}"
            project, own = project_name(recipe.pip[0]), self._alone(recipe, changes)
            twins = [f"{each}{span}" for each in recipe.omit if not recipe.wheel_sources]
            ranged = dataclasses.replace(
                own, pip=[f"{project}{span}", *own.pip], constraints=[*own.constraints, *twins]
            )
            found = self._dry(ranged, self._python(newer[0]), f"--prerelease-package={project}=disallow")
            if found.error:
                return newer
            possible = numbers(found.versions.get(project) or self._release(newer[-1]))
            newer = [each for each in newer if numbers(self._release(each)) > possible]
        return []

    def _refusal(self, misses: list[Miss]) -> TrialResult:
        self._deadline = time.monotonic() + _REMEDY_SECONDS
        others = [index for index, each in enumerate(self._combinations) if not each["allowed"]]
        other = self._resolving(others, {}, [])
        self._deadline = time.monotonic() + _REMEDY_SECONDS
        mended = self._mended(misses)
        # The combination that needs the least change shows the conflict most plainly.
        shown = mended["combination"] if mended else misses[0]["combination"]
        error = self._resolve(shown, {}).error
        remedies: list[Remedy] = [mended] if mended else []
        if other is not None:
            remedies.append({"combination": other, "lines": {}})
        return {"misses": [{"combination": shown, "error": error, "builds": []}], "remedies": remedies}

    def _mended(self, misses: list[Miss]) -> Remedy | None:
        """Loosen, and then remove, the line that the errors blame most, until a combination resolves."""
        changes: dict[str, str | None] = {}
        while misses:
            remaining = [line for line in (*self._own, *self._own_conda) if changes.get(line, line)]
            blame = {
                line: sum(_blame(changes.get(line) or line, each["error"]) for each in misses) for line in remaining
            }
            if not any(blame.values()):
                return None
            line = max(remaining, key=blame.__getitem__)
            changes[line] = None if line in changes or _unpinned(line) == line else _unpinned(line)
            misses = []
            found = self._resolving(self._allowed, changes, misses)
            if found is not None:
                return self._least(found, changes)
        return None

    def _least(self, index: int, changes: Changes) -> Remedy:
        """Take back the changes that are not needed, and pin each loosened line to the version that was found."""
        for line in [*changes]:
            fewer = {other: new for other, new in changes.items() if other != line}
            found = self._resolving(self._allowed, fewer, []) if fewer else None
            if found is not None:
                index, changes = found, fewer
        versions = self._resolve(index, changes).versions
        of_pip = {line: new for line, new in changes.items() if new and line in self._own}
        pinned = {line: _pinned(new, versions.get(project_name(new))) for line, new in of_pip.items()}
        return {"combination": index, "lines": {**changes, **pinned}}

    def _resolve(self, index: int, changes: Changes) -> Resolution:
        key = (index, frozenset(changes.items()))
        if key not in self._resolutions:
            self._resolutions[key] = self._dry(_changed(self._recipe(index), changes), self._python(index))
        return self._resolutions[key]

    def _dry(self, recipe: Recipe, python: str, *options: str) -> Resolution:
        from_conda = {*map(project_name, self._own_conda)} - {*map(project_name, [*recipe.pip, *recipe.constraints])}
        found = self._dry_run.pip(recipe, python, from_conda, options)
        # The catalog knows that conda has the framework itself, whose requirement comes first.
        others = found.versions.keys() - {project_name(recipe.pip[0])}
        beside = [each["spec"] for each in recipe.from_conda if each["project"] in others]
        if found.error or not (self._own_conda or beside):
            return found
        error = self._dry_run.conda_error(dataclasses.replace(recipe, packages=[*recipe.packages, *beside]), python)
        return dataclasses.replace(
            found, error=elsewhere.not_in_conda(beside) if error and not self._own_conda else error
        )

    def _alone(self, recipe: Recipe, changes: Changes) -> Recipe:
        """The recipe with nothing but the user's own lines."""
        pip, constraints = ([each for each in lines if each in self._own] for lines in (recipe.pip, recipe.constraints))
        own = dataclasses.replace(recipe, pip=pip, constraints=constraints, packages=self._own_conda)
        return _changed(dataclasses.replace(own, companions=[], companion_bounds=[], guest_bounds=[]), changes)

    def _family(self, index: int) -> tuple[str, ...]:
        """What is the same for combinations that differ only in the release.

        No resolver sees that two major CUDA releases clash, so it would not look past one of them in a range.
        """
        recipe, cuda = self._recipe(index), self._combinations[index]["cuda"]
        paths = (each["path"] for each in recipe.wheel_sources)
        return (self._python(index), cuda, project_name(recipe.pip[0]), *paths)

    def _release(self, index: int) -> str:
        """The version in the framework's own requirement, which comes first. Empty unless that pins one of PyPI's."""
        recipe = self._recipe(index)
        pin = re.fullmatch(r"[\w.-]+(?:\[.*\])?==([\w.]+)", recipe.pip[0])
        return pin.group(1) if pin and not (recipe.from_conda or recipe.own_indexes) else ""

    def _recipe(self, index: int) -> Recipe:
        return self._recipes[self._combinations[index]["recipe"]]

    def _python(self, index: int) -> str:
        return self._combinations[index]["python"]


def _has_better_wheels(one: Resolution, other: Resolution) -> bool:
    """A release that has a wheel for only one of the two is compiled code, whose build is slow and often fails.

    So these count first. A release that has no wheel at all is mostly plain Python.
    """

    def cost(own: Resolution, rival: Resolution) -> tuple[int, int]:
        wheels = {f"{name}=={version}" for name, version in rival.versions.items()} - {*rival.builds}
        return len(wheels.intersection(own.builds)), len(own.builds)

    return cost(one, other) < cost(other, one)


def _changed(recipe: Recipe, changes: Changes) -> Recipe:
    pip, constraints, conda = (
        [new for line in lines if (new := changes.get(line, line))]
        for lines in (recipe.pip, recipe.constraints, recipe.packages)
    )
    return dataclasses.replace(recipe, pip=pip, constraints=constraints, packages=conda)


def _blame(line: str, error: str) -> int:
    """How surely an error is about a requirement. A pin is more often at fault than a bare name."""
    name = project_name(line)
    if not (name and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", error)):
        return 0
    return 1 + (_unpinned(line) != line) + bool(re.search(rf"you require (\S+ and )?{re.escape(name)}(?![\w-])", error))


def _unpinned(line: str) -> str:
    """The requirement without its range of versions. One that names a file or an address stays as it is."""
    return re.sub(r"^([\w.-]+(?:\[.*?\])?)[<>=!~][^;]*", r"\1", line)


def _pinned(unpinned: str, version: str | None) -> str:
    name, separator, marker = unpinned.partition(";")
    return f"{name}=={version}{separator}{marker}" if version else unpinned
