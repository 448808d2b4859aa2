"""The named rules. Each rejects a candidate with a sentence that continues "TensorFlow X ...", or lets it pass."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...module_utils._text import listing
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._inputs import versions
from .drivers import Driver
from .machine import Gpu, Machine
from .wishes import Wish

GRADES = ("native", "costly", "unproven")
# Importing TensorFlow and climbing the ladder peak at about half of this.
MEMORY_MB = {"cpu": 1500, "cuda": 3000}


@dataclass(frozen=True)
class Candidate:
    catalog: Catalog
    machine: Machine
    wish: Wish
    release: rows.Release
    accelerator: str
    cards: list[Gpu]  # Empty for a CPU build.
    driver: Driver | None

    @property
    def toolkit(self) -> rows.Toolkit:
        return self.catalog.toolkits[self.release.toolkit]

    @property
    def pythons(self) -> list[str]:
        """Those that the user allows, newest first."""
        allowed = [each for each in self.release.python if versions.allows_series(self.wish.python, each)]
        return sorted(allowed, key=versions.key, reverse=True)

    @cached_property
    def cards_on_ptx(self) -> list[Gpu]:
        """Machine code for X.y runs on X.z where z >= y, never on another major."""
        built = [versions.key(each) for each in self.release.machine_code]
        return [
            card
            for card in self.cards
            if not any(
                code[0] == versions.key(card.capability)[0] and code <= versions.key(card.capability) for code in built
            )
        ]

    @cached_property
    def defects(self) -> list[rows.Defect]:
        return [defect for defect in self.catalog.defects.values() if self._has(defect)]

    @property
    def grade(self) -> str:
        grades = [defect.grade for defect in self.defects] + ["costly" if self.cards_on_ptx else "native"]
        return max(grades, key=GRADES.index)

    def _has(self, defect: rows.Defect) -> bool:
        def any_card(specifier: str) -> bool:
            return any(versions.matches(card.capability, specifier) for card in self.cards)

        return (
            versions.matches(self.release.version, defect.tensorflow)
            and defect.accelerator in ("", self.accelerator)
            and versions.matches(self.machine.glibc or "999", defect.glibc)
            and (not defect.capability or any_card(defect.capability))
            and not (defect.unless_capability and any_card(defect.unless_capability))
        )


def machine_type(candidate: Candidate) -> str | None:
    arch = candidate.machine.arch
    if arch not in candidate.release.machines:
        return f"has no wheel for {arch}"
    if candidate.cards and arch not in candidate.release.cuda_machines:
        return f"has only a CPU build for {arch}; NVIDIA's TensorFlow containers serve GPUs there"
    return None


def cpu_instructions(candidate: Candidate) -> str | None:
    machine = candidate.machine
    if machine.arch != "x86_64" or machine.cpu_flags is None:
        return None
    lacking = [flag.upper() for flag in candidate.release.cpu_flags if flag not in machine.cpu_flags]
    hint = "; give this virtual machine the host's CPU model" if machine.virtual else ""
    return f"needs a CPU with {listing(lacking)}, which this one lacks{hint}" if lacking else None


def glibc(candidate: Candidate) -> str | None:
    have, need = candidate.machine.glibc, candidate.release.glibc
    if have is not None and versions.key(have) < versions.key(need):
        return f"needs glibc {need}, and this host has {have or 'another C library'}"
    return None


def memory(candidate: Candidate) -> str | None:
    have, need = candidate.machine.memory_mb, MEMORY_MB[candidate.accelerator]
    return f"needs {need} MB of memory to start, and this host has {have} MB" if have and have < need else None


def python(candidate: Candidate) -> str | None:
    if candidate.pythons:
        return None
    first, last = candidate.release.python[0], candidate.release.python[-1]
    return f"has no wheel for Python {versions.spoken(candidate.wish.python)}, only for {first} to {last}"


def gpu_too_old(candidate: Candidate) -> str | None:
    for card in candidate.cards_on_ptx:
        if versions.key(card.capability) < versions.key(candidate.release.ptx):
            return (
                f"has no code for {card} (compute capability {card.capability}); "
                f"it starts at {candidate.release.machine_code[0]}"
            )
    return None


def cuda_for_gpu(candidate: Candidate) -> str | None:
    for card in candidate.cards:
        need = candidate.catalog.architecture(card.capability)
        if need and not versions.matches(candidate.toolkit.cuda, need.cuda):
            return (
                f"uses CUDA {candidate.toolkit.cuda}, and {card} ({need.name}, compute capability {card.capability}) "
                f"needs a CUDA {versions.in_words(need.cuda)}"
            )
    return None


def known_defect(candidate: Candidate) -> str | None:
    for defect in candidate.defects:
        if defect.grade == "refused":
            cards = [
                f"{card} (compute capability {card.capability})"
                for card in candidate.cards
                if versions.matches(card.capability, defect.capability)
            ]
            return f"does not work{' on ' + listing(cards) if defect.capability else ''}: {defect.message}"
    return None


def driver_too_old(candidate: Candidate) -> str | None:
    if not candidate.cards or candidate.driver is None:
        return None
    floor = candidate.catalog.cuda[candidate.toolkit.cuda].minimum_driver
    if not candidate.driver.at_least(floor):
        return (
            f"uses CUDA {candidate.toolkit.cuda.partition('.')[0]}, which needs driver {floor} or newer, "
            f"not {candidate.driver}"
        )
    # Minor-version compatibility does not cover compiling PTX.
    floor = candidate.catalog.cuda[candidate.release.built_with["cuda"]].driver
    if candidate.cards_on_ptx and not candidate.driver.at_least(floor):
        return (
            f"has only PTX for {candidate.cards_on_ptx[0]}, which needs driver {floor} or newer, not {candidate.driver}"
        )
    return None


# From what cannot be changed to what can, so the rule that stops a candidate last is the nearest miss.
RULES: tuple[Callable[[Candidate], str | None], ...] = (
    machine_type,
    cpu_instructions,
    glibc,
    gpu_too_old,
    cuda_for_gpu,
    known_defect,
    python,
    driver_too_old,
    memory,
)


@dataclass(frozen=True)
class Rejection:
    rank: int
    sentence: str

    @property
    def code(self) -> str:
        return RULES[self.rank].__name__.replace("_", "-")


def judge(candidate: Candidate) -> Rejection | None:
    for rank, rule in enumerate(RULES):
        sentence = rule(candidate)
        if sentence:
            return Rejection(rank, sentence)
    return None
