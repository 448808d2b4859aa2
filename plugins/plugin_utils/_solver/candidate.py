"""One way to make one environment: a build, on a driver or a ROCm, for certain cards."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...module_utils._contracts.environment_request import Labels, framework_of, version_of
from ...module_utils._contracts.plan import GRADES, CardCondition, Grade
from ...module_utils._envs.line_digests import line_digest
from ...module_utils._envs.recipe import project_name
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._formats import versions
from . import companions
from .drivers import DriverChoice
from .gpus import Gpu
from .machine import Machine
from .remarks import Remark
from .situation import Situation
from .variants import Build
from .wishes import Wish

if TYPE_CHECKING:  # A second framework's builds are candidates too.
    from .guests import Guest

_NEW_PATCH = rows.Defect(
    "new-patch",
    "the catalog does not know this patch release, and assumes that it is like the one before",
    "the catalog",
    grade="unproven",
)
_WITHDRAWN = rows.Defect("locked-fault", "its publisher has withdrawn it", "the package index", grade="unproven")
_ANY_GLIBC = "999"  # Stands in for one that is unknown, which is taken to be recent.


@dataclass(frozen=True)
class CardRoute:
    """How a ROCm release and its build serve one AMD card."""

    card: Gpu
    target: str  # The card's own, or the one that the override makes it run as.
    grade: Grade
    override: str = ""


@dataclass(frozen=True)
class LockHold:
    """A lock holds this release. So a defect that would rule out any other release only gets it a warning."""

    pythons: list[str]
    named: bool  # Whether the lock was made for this very host.


@dataclass(frozen=True)
class Candidate:
    situation: Situation
    wish: Wish
    build: Build
    cards: list[Gpu]  # Empty for a CPU build.
    driver: DriverChoice | None = None  # None stands for whichever driver it takes.
    obstacle: str = ""  # Why it cannot be had although it would work, as a rule's sentence.
    hold: LockHold | None = None

    @property
    def catalog(self) -> Catalog:
        return self.situation.catalog

    @property
    def machine(self) -> Machine:
        return self.situation.machine

    @property
    def subject(self) -> str:
        return self.wish.release(self.build.version)

    @property
    def is_listed(self) -> bool:
        """Whether the user's requirements name this variant. For the CPU any will do, unless they have hashes."""
        is_named = bool(self.build.variant) and self.build.variant == self.wish.listed_variant
        return is_named and (self.build.accelerator != "cpu" or bool(self.wish.hashed_projects))

    @property
    def standing(self) -> int:
        """Among candidates of one grade, a higher standing beats a newer release."""
        return 1 if self.is_listed else -1 if self.build.source == "vendor" else 0

    def is_labelled(self, labels: Labels) -> bool:
        """Whether an installed or locked environment has this build."""
        build = self.build
        own = (self.wish.framework.name, build.version, build.accelerator, build.variant)
        return (framework_of(labels), version_of(labels), labels["accelerator"], labels.get("variant", "")) == own

    @property
    def nvidia_cards(self) -> list[Gpu]:
        return self.cards if self.build.accelerator == "cuda" else []

    @cached_property
    def wished_pythons(self) -> list[str]:
        """Newest first."""
        allowed = [each for each in self.build.pythons if versions.allows_series(self.wish.python, each)]
        if agreed := self.situation.policy.agreed.get(self.wish.name):
            allowed = [each for each in allowed if each == agreed.python]
        held = [each for each in allowed if self.hold is None or each in self.hold.pythons]
        return sorted(held, key=versions.numeric_order, reverse=True)

    @cached_property
    def runnable_pythons(self) -> list[str]:
        """Those of the wished Pythons whose wheels run on the host's glibc."""
        have, needs = versions.numeric_order(self.machine.glibc or _ANY_GLIBC), self.build.python_glibc
        return [each for each in self.wished_pythons if versions.numeric_order(needs.get(each, "")) <= have]

    @cached_property
    def pythons(self) -> list[str]:
        """Those of the shared Pythons on which no companion package rules it out."""
        return [each for each in self.shared_pythons if not self.objection(each)]

    @cached_property
    def shared_pythons(self) -> list[str]:
        """Those of the runnable Pythons that each named second framework has a wheel for.

        If there are none, all count, since the index may have releases of it that are older than the catalog's.
        """
        shared = [
            python
            for python in self.runnable_pythons
            if all(python in each.pythons or self._is_in_use(python, each.lines) for each in self.named_guests)
        ]
        return shared or self.runnable_pythons

    @property
    def unwelcome(self) -> Guest | None:
        """A named second framework that has no build for this environment, unless it is there already."""
        lacking = (each for each in self.named_guests if not each.allowed)
        pythons = self.runnable_pythons
        return next((each for each in lacking if not any(self._is_in_use(one, each.lines) for one in pythons)), None)

    @cached_property
    def named_guests(self) -> list[Guest]:
        guests = self.situation.guests
        return guests.beside(self, only_named=True) if guests else []

    @cached_property
    def possible_guests(self) -> list[Guest]:
        """Also those that only a dependency could bring."""
        guests = self.situation.guests
        return guests.beside(self, only_named=False) if guests else []

    def objection(self, python: str) -> rows.Companion | None:
        """The row that rules it out on that Python. None does where the user insists, or already has it so."""
        for row in companions.objections(self.wish, self.build, python):
            lines = companions.lines_behind(row, self.wish, python)
            if not (companions.is_insisted_on(lines, self.wish) or self._is_in_use(python, lines)):
                return row
        return None

    def companion_remarks(self, python: str) -> Iterator[Remark]:
        """What a second framework and the rows for companion packages did to its environment on that Python."""
        name = self.wish.name
        for newer in itertools.takewhile(lambda each: each != python, self.runnable_pythons):
            if row := self.objection(newer):
                yield Remark(f"{name}: Python {newer} is ruled out, because {row.message}.", environment=name)
        for each in companions.supplements(self.wish, self.build, python):
            yield from each.remarks(name, self.subject)
        for guest in self.named_guests:
            yield from guest.remarks(self, python)

    def _is_in_use(self, python: str, lines: list[str]) -> bool:
        """Whether it is locked, or else installed, with these requirements. Older records do not say which they had."""

        def is_this(name: str, labels: Labels) -> bool:
            return (name, version_of(labels), labels.get("python")) == (self.wish.name, self.build.version, python)

        locked, names, digests = self.situation.policy.locked, {*map(project_name, lines)}, {*map(line_digest, lines)}
        if locked is not None:
            return any(
                is_this(each["name"], each["labels"]) and names <= {*each.get("projects", names)} for each in locked
            )
        built = (each for each in self.situation.installed if is_this(each["name"], each["labels"]))
        return any(digests <= {*(each.get("lines") or digests)} for each in built)

    @cached_property
    def cards_on_ptx(self) -> list[Gpu]:
        """Those for which the driver must compile all of the build's kernels."""
        return [card for card in self.nvidia_cards if not self.build.kernels.are_native_on(card.capability)]

    @cached_property
    def routes(self) -> list[CardRoute]:
        """One for each AMD card that the build serves."""
        rocm = self.build.rocm
        return [route for card in self.cards if rocm and (route := self._route(card, rocm))]

    @property
    def on_radeon(self) -> bool:
        return any(card.capability.startswith("gfx1") for card in self.cards)

    @property
    def needed_amdgpu(self) -> str:
        """The range of amdgpu that the build needs, if the host's DKMS module is outside it. Otherwise empty."""
        rocm, have = self.build.rocm, self.machine.amdgpu_dkms
        if rocm is None or have is None or self.machine.has(rocm):  # An installed ROCm is taken to run here.
            return ""
        needed = rocm.radeon_amdgpu if self.on_radeon and rocm.radeon_amdgpu else rocm.amdgpu
        return "" if versions.matches(have, needed) else needed

    @cached_property
    def defects(self) -> list[rows.Defect]:
        """Those that it has on this host."""
        found = [each for each in self.wish.framework.defects(self.build.version) if self._has(each)]
        if self.build.inherited:
            found.append(_NEW_PATCH)
        if self.hold is None:
            return found
        return [*(_tolerated(each, self.hold) for each in found), *([_WITHDRAWN] if self.build.yanked else [])]

    @property
    def grade(self) -> Grade:
        """The worst that any of its defects or cards gives it."""
        given = [*(each.grade for each in self.defects), *(each.grade for each in self.routes)]
        given.append("costly" if self.cards_on_ptx else "native")
        return next(each for each in reversed(GRADES) if each in given)

    @property
    def cudnn(self) -> str | None:
        """The minor release that its environment gets, which the cure of a defect may change."""
        toolkit = self.build.toolkit
        return next((each.cudnn for each in self.defects if each.cudnn), toolkit.cudnn or None) if toolkit else None

    def cards_with(self, defect: rows.Defect) -> list[Gpu]:
        if defect.targets:
            runs_as = {route.card: route.target for route in self.routes}
            return [card for card in self.cards if runs_as.get(card, card.capability) in defect.targets]
        return self._cards_in(defect.capability)

    def _cards_in(self, capabilities: str) -> list[Gpu]:
        return [card for card in self.nvidia_cards if capabilities and versions.matches(card.capability, capabilities)]

    def _has(self, defect: rows.Defect) -> bool:
        build = self.build
        return (
            defect.code not in build.cures
            and (not defect.variants or build.variant in defect.variants)
            and defect.accelerator in ("", build.accelerator)
            and versions.matches(self.machine.glibc or _ANY_GLIBC, defect.glibc)
            and (not defect.cuda or (build.toolkit is not None and versions.matches(build.toolkit.cuda, defect.cuda)))
            and (not defect.rocm or (build.rocm is not None and versions.matches(build.rocm.version, defect.rocm)))
            and (not (defect.capability or defect.targets) or bool(self.cards_with(defect)))
            and not self._cards_in(defect.unless_capability)
        )

    def _route(self, card: Gpu, rocm: rows.Rocm) -> CardRoute | None:
        served = [each for each in (*rocm.targets, *rocm.unofficial) if each in self.build.accepted_targets]
        if card.capability in served:
            return CardRoute(card, card.capability, "native" if card.capability in rocm.targets else "unproven")
        other = self.catalog.targets.get(card.capability)
        if other and other.runs_as in served and other.grade != "refused":
            return CardRoute(card, other.runs_as, other.grade, other.override)
        return None


def _tolerated(defect: rows.Defect, hold: LockHold) -> rows.Defect:
    # A lock does not say which AMD cards it was made for, so on another host their defects keep their force.
    tolerated = defect.grade == "refused" and (hold.named or not defect.targets)
    return dataclasses.replace(defect, grade="unproven") if tolerated else defect


def card_condition(capability: str, unless_capability: str) -> CardCondition:
    """Without the ranges that are empty, as a lock stores it."""
    condition: CardCondition = {"capability": capability} if capability else {}
    if unless_capability:
        condition["unless_capability"] = unless_capability
    return condition


def cards_meet(condition: CardCondition, capabilities: Collection[str]) -> bool:
    def any_in(wanted: str) -> bool:
        return any(versions.matches(each, wanted) for each in capabilities)

    wanted, unless = condition.get("capability"), condition.get("unless_capability")
    return (not wanted or any_in(wanted)) and not (unless and any_in(unless))
