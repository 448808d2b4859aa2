"""Settles the contradictions between the catalog's constraints and the user's own requirements.

The user's exact pin wins, since a paper's versions once ran together. The exception is a defect that names a `cured`
range. No verification would notice what such a defect breaks, so a line that allows no cured version is replaced.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...module_utils._envs.recipe import project_name
from .._catalog.rows import Defect
from .._formats import requirements, versions
from .remarks import Remark
from .wishes import Wish


@dataclass
class Settled:
    wish: Wish
    ours: dict[str, Defect] = field(default_factory=dict)  # The catalog's constraints that are in force.
    overruled: list[str] = field(default_factory=list)  # Those that gave way to the user's pins.
    replaced: dict[str, Defect] = field(default_factory=dict)  # The user's lines that gave way.
    # What must be installed in place of a faulty package that the framework pins, or that an image has.
    replacements: list[str] = field(default_factory=list)

    @property
    def packages(self) -> list[str]:
        return [each for each in self.wish.packages if each not in self.replaced]

    @property
    def constraints(self) -> list[str]:
        return [each for each in self.wish.constraints if each not in self.replaced]

    def warnings(self, subject: str) -> Iterator[Remark]:
        for each in self.overruled:
            text = (
                f"{subject} is known to need {each}. Your own pin is used instead, and verification will show whether "
                "it works."
            )
            yield Remark(text, "pin-overrules", self.wish.name)
        for line, defect in self.replaced.items():
            text = f"{subject} gets {defect.cured} in place of your {line}, because {defect.message}."
            yield Remark(text, "pin-replaced", self.wish.name, self.constraints_from(defect))

    def constraints_from(self, defect: Defect) -> tuple[str, ...]:
        return tuple(each for each, cause in self.ours.items() if cause is defect)

    def hashed_pin(self) -> str | None:
        """A rule's sentence for a line that cannot give way, because the user allows only its files."""
        for line, defect in self.replaced.items():
            if project_name(line) in self.wish.hashes:
                return f"cannot take your {line}: {defect.message}. Change that line and its hashes to {defect.cured}"
        return None


def settle(wish: Wish, defects: Iterable[Defect], python: str) -> Settled:
    settled, own = Settled(wish), [*wish.packages, *wish.constraints]
    for defect in defects:
        for constraint in defect.constraints:
            name = project_name(constraint)
            lines = [each for each in own if project_name(each) == name and requirements.applies(each, python)]
            if defect.cured:
                _cure(settled, defect, constraint, lines)
            elif any(requirements.exact_version(each) and not overlap(each, constraint) for each in lines):
                settled.overruled.append(constraint)
            else:
                settled.ours[constraint] = defect
    return settled


def _cure(settled: Settled, defect: Defect, constraint: str, lines: list[str]) -> None:
    """Keep the user's lines that allow a cured version. If they rule out the constraint, any cured version will do."""
    kept = [each for each in lines if overlap(each, defect.cured)]
    settled.replaced.update({each: defect for each in lines if each not in kept})
    suits = all(overlap(each, constraint) for each in kept)
    settled.ours[constraint if suits else defect.cured] = defect
    if requirements.exact_version(constraint):
        narrowed = ",".join([defect.cured, *filter(None, map(requirements.version_range, kept))])
        settled.replacements.append(constraint if suits else narrowed)


def overlap(first: str, second: str) -> bool:
    """Whether some version satisfies both."""
    return bool(_allowed_by([first, second], []))


def confine(lines: Sequence[str], requirement: str) -> bool:
    """Whether every version that the lines allow satisfies the requirement."""
    wanted = requirements.version_range(requirement)
    return all(versions.matches(each, wanted) for each in _allowed_by(lines, [wanted]))


def _allowed_by(lines: Sequence[str], other_ranges: Sequence[str]) -> list[str]:
    """A version from each stretch that all lines allow. It is enough to try the lowest, those that any range names,
    and those just above them.
    """
    ranges = [*map(requirements.version_range, lines)]
    named = re.findall(r"\d[\w.!+]*?(?=\.\*|,|$)", ",".join([*ranges, *other_ranges]))
    trials = ["0", *named, *(f"{each}.0.1" for each in named if re.fullmatch(r"[\d.]+", each))]
    return [each for each in trials if all(versions.matches(each, wanted) for wanted in ranges)]
