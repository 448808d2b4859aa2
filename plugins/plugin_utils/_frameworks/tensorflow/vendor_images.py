"""Chooses the vendor's image for an environment whose runtime is `container`.

The rules here work as those of _solver/rules.py do, and their subject is the image.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from ....module_utils._base.text import listing
from ....module_utils._contracts.environment_request import version_of
from ..._base.refusal import RefusalError
from ..._formats import versions
from ..._solver import cards, constraints, gpu_code, locked, rules
from ..._solver.candidate import Candidate
from ..._solver.choice import ImageChoice
from ..._solver.drivers import DriverChoice
from ..._solver.gpus import Gpu
from ..._solver.machine import Machine
from ..._solver.situation import Situation
from ..._solver.wishes import Wish
from ..._solver.wsl import oldest_driver
from .table_rows import VendorImage
from .tables import TensorFlowTables

_MOST_NAMED = 6  # How many images a refusal tells of.
_LIKELY_PYTHON = "3.8"  # For evaluating markers. The images whose Python the catalog does not know are the old ones.


@dataclass(frozen=True)
class ImageCandidate:
    situation: Situation
    wish: Wish
    image: VendorImage
    cards: list[Gpu]
    driver: DriverChoice | None  # None stands for whichever driver it takes.

    @property
    def machine(self) -> Machine:
        return self.situation.machine

    @property
    def tables(self) -> TensorFlowTables:
        return self.situation.catalog.of(TensorFlowTables)

    @property
    def settled(self) -> constraints.Settled:
        """The user's packages, and the cures for the image's CUDA on these cards."""
        defects = [
            each
            for each in self.tables.defects_of(self.image.tensorflow)
            if each.cured and each.cuda and self.image.cuda and versions.matches(self.image.cuda, each.cuda)
            if any(versions.matches(card.capability, each.capability) for card in self.cards)
        ]
        return constraints.settle(self.wish, defects, self.image.python or _LIKELY_PYTHON)

    @property
    def targets(self) -> list[str]:
        rocm = self.situation.catalog.rocm.get(self.image.rocm)
        return [each for each in rocm.targets if each in rocm.accepts] if rocm else []

    def chosen(self) -> ImageChoice:
        """An image that the catalog refuses gets this far only under a lock, and then counts as unproven."""
        image = self.image
        return ImageChoice(
            wish=self.wish,
            cards=self.cards,
            accelerator=image.accelerator,
            version=image.tensorflow,
            python=image.python,
            grade="unproven" if image.grade == "refused" else image.grade,
            reference=image.reference,
            cuda=image.cuda,
            rocm=image.rocm,
            note=image.note,
            settled=self.settled,
            variables=for_small_cards(self.cards),
        )


def for_small_cards(used: list[Gpu]) -> dict[str, str]:
    """The variable without which TensorFlow ignores a card of under 8 multiprocessors beside a larger one.

    Only display cards and integrated ones are so small.
    """
    models = {card.pci_id or card.name for card in used}
    at_risk = len(models) > 1 and any(card.display or card.integrated for card in used)
    return {"TF_MIN_GPU_MULTIPROCESSOR_COUNT": "1"} if at_risk else {}


def machine_type(candidate: ImageCandidate) -> str | None:
    return None if candidate.machine.arch in candidate.image.machines else f"is not built for {candidate.machine.arch}"


def cpu_instructions(candidate: ImageCandidate) -> str | None:
    flags = candidate.machine.cpu_flags
    lacks_avx = candidate.machine.arch == "x86_64" and flags is not None and "avx" not in flags
    return "needs a CPU with AVX" if lacks_avx else None


def image_for_gpu(candidate: ImageCandidate) -> str | None:
    def serves(card: Gpu) -> bool:
        if card.vendor == "nvidia":
            return versions.matches(card.capability, candidate.image.capability)
        return card.capability in candidate.targets

    lacking = listing(f"{card} ({card.capability})" for card in candidate.cards if not serves(card))
    return f"does not support {lacking}" if lacking else None


def wsl(candidate: ImageCandidate) -> str | None:
    for card in candidate.cards if candidate.machine.wsl else []:
        if card.vendor == "amd":
            return f"cannot be given {card} under WSL2, which has no /dev/kfd"
        if versions.matches(card.capability, "<6"):
            return f"cannot use {card} under WSL2, which needs Pascal or later"
    return None


def known_defect(candidate: ImageCandidate) -> str | None:
    return f"does not work: {candidate.image.note}" if candidate.image.grade == "refused" else None


def pcie_atomics(candidate: ImageCandidate) -> str | None:
    for card in candidate.cards:
        if rules.lacks_atomics(card, candidate.situation.catalog):
            return f"needs PCIe atomics for {card}, and its slot has none"
    return None


def keras(candidate: ImageCandidate) -> str | None:
    return (
        None
        if candidate.wish.options.get("keras") in (None, candidate.image.keras)
        else f"has Keras {candidate.image.keras}"
    )


def python(candidate: ImageCandidate) -> str | None:
    has, wanted = candidate.image.python, candidate.wish.python
    if not wanted or (has and versions.allows_series(wanted, has)):
        return None
    return f"has Python {has}" if has else "has a Python that the catalog does not know"


def driver_too_old(candidate: ImageCandidate) -> str | None:
    if not (candidate.driver and candidate.image.cuda):
        return None
    floor = oldest_driver(candidate.machine, candidate.situation.catalog.cuda[candidate.image.cuda])
    if not candidate.driver.at_least(floor):
        return f"needs driver {floor} or newer{' on Windows' if candidate.machine.wsl else ''}, not {candidate.driver}"
    release = candidate.tables.release_like(candidate.image.tensorflow) if candidate.image.has_published_wheel else None
    if release is None:
        return None
    inside = Candidate(
        candidate.situation, candidate.wish, candidate.tables.build(release, "cuda"), candidate.cards, candidate.driver
    )
    return gpu_code.too_new_for_driver(inside, candidate.image.reference)


def hashed_defect(candidate: ImageCandidate) -> str | None:
    return candidate.settled.hashed_pin()


def amdgpu_missing(candidate: ImageCandidate) -> str | None:
    offered = (None, *candidate.machine.compute_nodes)
    lacking = listing(str(card) for card in candidate.cards if card.vendor == "amd" and card.address not in offered)
    return f"needs an amdgpu driver that offers {lacking} for computing; run rocm_driver first" if lacking else None


def memory(candidate: ImageCandidate) -> str | None:
    return rules.too_little_memory(candidate.machine, candidate.image.accelerator)


# From what cannot be changed to what can.
RULES: tuple[Callable[[ImageCandidate], str | None], ...] = (
    *(machine_type, cpu_instructions, image_for_gpu, wsl, known_defect, pcie_atomics),
    *(keras, python, driver_too_old, hashed_defect, amdgpu_missing, memory),
)


def best(situation: Situation, wish: Wish, driver: DriverChoice | None) -> ImageChoice:
    """The image in use if it still fits as well as any, else the newest of the best grade."""
    candidates = _candidates(situation, wish, driver)
    allowed = _allowed(candidates)
    winner = max(allowed, key=lambda each: each.merit)
    kept = (
        each
        for labels, reference in situation.held(wish)
        for each in sorted(allowed, key=lambda each: each.reference != reference)
        if (each.version, each.grade) == (version_of(labels), winner.grade)
    )
    return dataclasses.replace(next(kept, winner), locked=_locked(candidates[0]))


def _candidates(situation: Situation, wish: Wish, driver: DriverChoice | None) -> list[ImageCandidate]:
    own, tables = cards.choose(situation.machine, wish), situation.catalog.of(TensorFlowTables)
    images = [each for each in tables.images.values() if each.accelerator == own.accelerator]
    wanted = [each for each in images if versions.matches(each.tensorflow, wish.version)]
    if not wanted:
        nearest = listing(versions.neighbours(wish.version, {each.tensorflow for each in images}))
        raise RefusalError(
            "unknown-image",
            f"The catalog has no {own.accelerator} image of TensorFlow {versions.spoken(wish.version)}, which "
            f"'{wish.name}' asks for. The nearest: {nearest}.",
            wish.name,
        )
    return [ImageCandidate(situation, wish, each, own.used, driver) for each in wanted]


def _allowed(candidates: list[ImageCandidate]) -> list[ImageChoice]:
    verdicts = [(each, rules.first_rejection(RULES, each)) for each in candidates]
    rejected = [(each, rejection) for each, rejection in verdicts if rejection]
    if len(rejected) < len(verdicts):
        return [each.chosen() for each, rejection in verdicts if rejection is None]
    nearest, name = max((rejection for __, rejection in rejected), key=lambda each: each.rank), candidates[0].wish.name
    lines = [f"{each.image.reference} {said.sentence}." for each, said in rejected if said.rank == nearest.rank]
    raise RefusalError(
        nearest.code, "\n".join([f"No image works for '{name}' on this host.", *lines[-_MOST_NAMED:]]), name
    )


def _locked(other: ImageCandidate) -> ImageChoice | None:
    """The image that the lock holds for another candidate's environment, if the host can run it."""
    binding_rules = [rule for rule in RULES if rule is not known_defect]
    for entry in locked.binding(other.situation, other.wish, other.image.accelerator, other.cards):
        if image := other.tables.images.get(entry["image"]):
            held = dataclasses.replace(other, image=image)
            if not rules.first_rejection(binding_rules, held):
                return held.chosen()
    return None
