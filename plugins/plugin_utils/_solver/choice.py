"""The best build for one environment on a given driver or ROCm, and the solution that such choices make up."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.environment_request import HeldBack
from ...module_utils._contracts.plan import GRADES, Grade
from .._base.refusal import RefusalError
from .._catalog import rows
from .._formats import versions
from . import build_lines, constraints, rules
from .candidate import Candidate
from .drivers import DriverChoice
from .gpus import Gpu
from .machine import Machine
from .situation import Situation
from .wishes import Wish

if TYPE_CHECKING:  # The import test of ansible-test goes without packaging.
    from packaging.version import Version

_MOST_NAMED = 5  # Of the variants in one line of a message.


@dataclass(frozen=True, kw_only=True)
class Served:
    """How one environment is served, by a build or by an image."""

    wish: Wish
    cards: list[Gpu]
    accelerator: Accelerator
    version: str
    python: str  # Empty for an image whose Python the catalog does not know.
    grade: Grade

    @property
    def standing(self) -> int:
        return 0

    @property
    def merit(self) -> tuple[int, int, Version]:
        """Higher is better: the grade counts first, and the release last."""
        return -GRADES.index(self.grade), self.standing, versions.pep440_order(self.version)


@dataclass(frozen=True, kw_only=True)
class Choice(Served):
    candidate: Candidate
    kept: bool  # Whether it is the installed or locked release, which stays although a newer one would do.
    passed_over: list[str]  # Why no newer release was taken.
    held_back: HeldBack | None = None
    rivals: Sequence[Candidate] = ()  # All that it was chosen from, newest first.

    @property
    def standing(self) -> int:
        return self.candidate.standing

    @cached_property
    def settled(self) -> constraints.Settled:
        wish = build_lines.fitted(self.wish, self.candidate.build)
        return constraints.settle(wish, self.candidate.defects, self.python)


@dataclass(frozen=True, kw_only=True)
class ImageChoice(Served):
    reference: str
    cuda: str
    rocm: str
    note: str  # Why its grade is not native.
    settled: constraints.Settled
    variables: dict[str, str]
    locked: ImageChoice | None = None  # The lock's image, which is installed in its place if the host can run that.


@dataclass(frozen=True)
class Solution:
    situation: Situation  # Its machine is without the excluded cards.
    driver: DriverChoice | None
    rocm: rows.Rocm | None
    choices: list[Choice]
    images: list[ImageChoice]

    @property
    def machine(self) -> Machine:
        return self.situation.machine

    @property
    def served(self) -> list[Served]:
        return [*self.choices, *self.images]

    @property
    def needs_newer_amdgpu(self) -> bool:
        return any(each.candidate.needed_amdgpu for each in self.choices)


class NoBuildError(RefusalError):
    """The rules allow none of an environment's candidates."""

    def __init__(self, code: str, nearest: Candidate, lines: list[str]) -> None:
        wish = nearest.wish
        heading = f"No {wish.framework.title} works for '{wish.name}' on this host."
        super().__init__(code, "\n".join([heading, *lines]), wish.name)
        self.nearest, self.lines = nearest, lines  # The first line is about the nearest candidate.


def best(candidates: list[Candidate]) -> Choice:
    """The newest of the best grade and standing, or the one in use if it is as good. They come newest first."""
    return dataclasses.replace(_best(sorted(candidates, key=lambda each: -each.standing)), rivals=candidates)


def _best(candidates: list[Candidate]) -> Choice:
    verdicts = []
    for candidate in candidates:
        rejection = rules.judge(candidate)
        verdicts.append((candidate, rejection))
        if rejection is None and candidate.grade == "native":
            break
        if rejection and rejection.code == "hashed-defect":  # An older release would only clash with that pin.
            break
    allowed = [candidate for candidate, rejection in verdicts if rejection is None]
    if not allowed:
        raise _refusal([(candidate, rejection) for candidate, rejection in verdicts if rejection])

    winner = min(allowed, key=lambda candidate: GRADES.index(candidate.grade))
    if fit := winner.situation.policy.fits.get(winner.wish.name):
        why: HeldBack = {"reason": fit.reason, "packages": winner.wish.packages_fingerprint()}
        return _chosen(winner, fit.python or winner.pythons[0], [*fit.passed_over], kept=False, held_back=why)
    for labels, __ in winner.situation.held(winner.wish):
        same = next((each for each in candidates if each.is_labelled(labels)), None)
        if same is None or (winner.is_listed and not same.is_listed) or rules.judge(same):
            continue
        held_back = labels.get("held_back")  # Then a release of a better grade was tried, and did not resolve.
        if held_back and held_back["packages"] != winner.wish.packages_fingerprint():
            held_back = None
        if labels["python"] in same.pythons and (same.grade == winner.grade or held_back):
            return _chosen(same, labels["python"], [], kept=same is not winner, held_back=held_back)
    newer = itertools.takewhile(lambda verdict: verdict[0] is not winner, verdicts)
    passed_over = _merged(
        (each, rejection.sentence if rejection else doubt(each))
        for each, rejection in newer
        if not (rejection and rejection.code == "variant")
    )
    return _chosen(winner, winner.pythons[0], passed_over, kept=False)


def _chosen(
    candidate: Candidate, python: str, passed_over: list[str], *, kept: bool, held_back: HeldBack | None = None
) -> Choice:
    return Choice(
        wish=candidate.wish,
        cards=candidate.cards,
        accelerator=candidate.build.accelerator,
        version=candidate.build.version,
        python=python,
        grade=candidate.grade,
        candidate=candidate,
        kept=kept,
        passed_over=passed_over,
        held_back=held_back,
    )


def _refusal(rejections: list[tuple[Candidate, rules.Rejection]]) -> NoBuildError:
    """It tells only of the candidates that passed the most rules. The others would fail even without that cause."""
    nearest = max((rejection for __, rejection in rejections), key=lambda rejection: rejection.rank)
    misses = [(candidate, each.sentence) for candidate, each in rejections if each.rank == nearest.rank]
    misses.sort(key=lambda miss: versions.pep440_order(miss[0].build.version).release, reverse=True)
    order = [sentence for __, sentence in misses]
    return NoBuildError(nearest.code, misses[0][0], _merged(sorted(misses, key=lambda miss: order.index(miss[1]))))


def doubt(candidate: Candidate) -> str:
    causes = [defect.message for defect in candidate.defects if defect.grade == candidate.grade]
    return f"is graded {candidate.grade}: {causes[0] if causes else 'it has no machine code for this GPU'}"


def _merged(sentences: Iterable[tuple[Candidate, str]]) -> list[str]:
    """One line for each run of candidates that share a sentence. Other variants do not interrupt a variant's run."""
    runs: list[tuple[str, list[Candidate]]] = []
    of_variant: dict[str, tuple[str, list[Candidate]]] = {}
    for candidate, sentence in sentences:
        open_runs = [*filter(None, [of_variant.get(candidate.build.variant)]), *runs[-1:]]
        own = next((each for each in open_runs if each[0] == sentence), None)
        if own is None:
            runs.append(own := (sentence, []))
        own[1].append(candidate)
        of_variant[candidate.build.variant] = own
    lines = []
    for sentence, run in runs:
        subject = run[0].wish.release(_span(each.build.version for each in run))
        if run[0].build.rocm:
            subject += f" on ROCm {_span(each.build.rocm.version for each in run if each.build.rocm)}"
        elif run[0].build.variant:
            variants = sorted({each.build.variant for each in run}, key=versions.numeric_order)
            subject += f" ({', '.join(variants)})" if len(variants) <= _MOST_NAMED else f" in {len(variants)} variants"
        lines.append(f"{subject}{': each' if len(run) > 1 else ''} {sentence}.")
    return lines


def _span(numbers: Iterable[str]) -> str:
    first, *others = sorted(set(numbers), key=versions.pep440_order)
    return f"{first} to {others[-1]}" if others else first
