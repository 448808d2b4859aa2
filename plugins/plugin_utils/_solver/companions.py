"""What the catalog's rows for companion packages mean for one environment.

A row makes up for metadata that lies, such as a dependency or an upper bound that a package does not declare. The
user's own requirements win over it, and it changes nothing that is already installed or locked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from .._catalog.rows import Companion
from .._formats import requirements, versions
from . import constraints
from .remarks import Remark
from .variants import Build
from .wishes import Wish

_NO_DATE = "9999"  # Later than any.


@dataclass(frozen=True)
class Effects:
    requirements: list[str]
    constraints: list[str]
    variables: dict[str, str]
    conda: list[str]


@dataclass(frozen=True)
class Supplement(Effects):
    """What is left of one row's effects beside the user's own settings."""

    row: Companion
    overruled: list[str]  # The lines that gave way to the user's.

    def reason(self, environment: str) -> Remark:
        effects = [
            *(f"{each} is added" for each in self.requirements),
            *([f"conda-forge supplies {listing(self.conda)}"] if self.conda else []),
            *(f"{project_name(each)} is limited to {requirements.version_range(each)}" for each in self.constraints),
            *(f"{name} is set to {value}" for name, value in self.variables.items()),
        ]
        return Remark(f"{environment}: {listing(effects)}, because {self.row.message}.", environment=environment)

    def remarks(self, environment: str, subject: str) -> Iterator[Remark]:
        if self.requirements or self.constraints or self.variables or self.conda:
            yield self.reason(environment)
        if self.row.refused:
            text = (
                f"{environment}: {subject} is used although {self.row.message}. Verification will show whether it "
                "works."
            )
            yield Remark(text, "companion-fault", environment)
        if self.overruled:
            text = (
                f"{environment}: {subject} is known to need {listing(self.overruled)}, because {self.row.message}. "
                "Your own pin is used instead, and verification will show whether it works."
            )
            yield Remark(text, "pin-overrules", environment)


def supplements(wish: Wish, build: Build, python: str) -> list[Supplement]:
    rows = (row for row in wish.framework.companions() if _applies(row, wish, build, python))
    return [_supplement(row, wish, build, python) for row in rows]


def combined(effects: Iterable[Effects]) -> Effects:
    every = [*effects]
    return Effects(
        [*dict.fromkeys(line for each in every for line in each.requirements)],
        [*dict.fromkeys(line for each in every for line in each.constraints)],
        {name: value for each in every for name, value in each.variables.items()},
        [*dict.fromkeys(spec for each in every for spec in each.conda)],
    )


def objections(wish: Wish, build: Build, python: str) -> list[Companion]:
    """The rows that rule out this build on this Python."""
    return [row for row in wish.framework.companions() if row.refused and _applies(row, wish, build, python)]


def lines_behind(row: Companion, wish: Wish, python: str) -> list[str]:
    """The user's requirements that bring the row into play."""
    named, found = _named(wish), []
    for package in row.packages:
        name = project_name(package)
        if name in named and constraints.confine(_own_lines(wish, name, python), package):
            found += [each for each in named[name] if requirements.applies(each, python)]
    return [each for each in found if not row.in_file or each in wish.file_lines]


def is_insisted_on(lines: Sequence[str], wish: Wish) -> bool:
    """Whether the user has exempted these packages from the import check, or pinned both them and the release."""
    exempt = {*map(project_name, wish.skip_imports)}
    has_release = "==" in wish.version
    return bool(lines) and all(project_name(each) in exempt or (has_release and _is_pin(each)) for each in lines)


def _applies(row: Companion, wish: Wish, build: Build, python: str) -> bool:
    return (
        row.enabled
        and versions.matches(build.version, row.release)
        and versions.matches(python, row.python)
        and row.accelerator in ("", build.accelerator)
        and row.project in ("", build.project)
        and (not row.cuda or (build.toolkit is not None and versions.matches(build.toolkit.cuda, row.cuda)))
        and not any(wish.options.get(name) == value for name, value in row.unless.items())
        and row.since <= (wish.as_of or _NO_DATE)
        and (not row.before or (wish.as_of or _NO_DATE) < row.before)
        and (not row.packages or bool(lines_behind(row, wish, python)))
    )


def _supplement(row: Companion, wish: Wish, build: Build, python: str) -> Supplement:
    series = versions.series(build.version)
    bounds = [*row.constraints, *([row.matching[series]] if series in row.matching else [])]
    overruled = [each for each in (*row.requirements, *bounds) if _is_overruled(each, wish, python)]
    if {*map(project_name, overruled)} & {*map(project_name, row.packages)}:
        return Supplement([], [], {}, [], row, overruled)  # The rest was meant for other releases of that package.
    return Supplement(
        [each for each in row.requirements if each not in overruled and not _is_named(each, wish, python)],
        [each for each in bounds if each not in overruled and not _is_pinned_in_conda(each, wish)],
        {name: value for name, value in row.variables.items() if name not in wish.variables},
        row.conda_packages,
        row,
        overruled,
    )


def _is_overruled(ours: str, wish: Wish, python: str) -> bool:
    own = _own_lines(wish, project_name(ours), python)
    if not (own and requirements.version_range(ours)):
        return False
    return any(_is_address(each) or not constraints.overlap(each, ours) for each in own)


def _is_named(ours: str, wish: Wish, python: str) -> bool:
    name = project_name(ours)
    in_conda = any(project_name(_without_channel(each)) == name for each in wish.conda_packages)
    return in_conda or any(requirements.applies(each, python) for each in _named(wish).get(name, []))


def _is_pinned_in_conda(ours: str, wish: Wish) -> bool:
    specs = map(_without_channel, wish.conda_packages)
    return any(project_name(each) == project_name(ours) and re.search(r"[\s=<>].*\d", each) for each in specs)


def _without_channel(spec: str) -> str:
    return spec.rpartition("::")[2]


def _is_pin(line: str) -> bool:
    return _is_address(line) or bool(requirements.exact_version(line))


def _is_address(line: str) -> bool:
    return "@" in line


def _named(wish: Wish) -> Mapping[str, list[str]]:
    return _by_project(tuple(wish.packages))


def _own_lines(wish: Wish, name: str, python: str) -> list[str]:
    lines = _by_project((*wish.packages, *wish.constraints)).get(name, [])
    return [each for each in lines if requirements.applies(each, python)]


@lru_cache(maxsize=64)
def _by_project(lines: tuple[str, ...]) -> Mapping[str, list[str]]:
    """Every candidate of a search asks for this, and a freeze has hundreds of lines."""
    found: dict[str, list[str]] = {}
    for line in lines:
        found.setdefault(project_name(line), []).append(line)
    return found
