"""Searching every driver and release for the best that the rules allow."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from ...module_utils._store import Json
from ...module_utils._text import listing, size
from .._catalog.catalog import Catalog
from .._inputs import versions
from . import drivers, rules
from .drivers import Driver
from .machine import Gpu, Machine
from .refusal import RefusalError
from .rules import Candidate
from .wishes import Wish, Wishes


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    python: str
    kept: bool  # The installed release, held although a newer one would do.
    passed_over: list[str]


@dataclass(frozen=True)
class Solution:
    driver: Driver | None
    choices: list[Choice]


def solve(machine: Machine, wishes: Wishes, catalog: Catalog) -> Solution:
    _check_host(machine, wishes)
    accelerators = {wish.name: _accelerator(machine, wish) for wish in wishes.present}
    cards = nvidia_cards(machine)
    needed = "cuda" in accelerators.values() or wishes.cuda_toolkit_version != "auto"
    options: list[Driver | None] = [None]
    if cards and (needed or wishes.nvidia_driver_branch != "keep"):
        try:
            options = [*drivers.candidates(machine, _known(cards), wishes, catalog)]
        except RefusalError:
            # CPU environments do not wait for a driver that nobody asked for.
            if needed or not wishes.present or wishes.nvidia_driver_branch != "auto":
                raise
    refusals = []
    for driver in options:
        try:
            _check_toolkit(wishes.cuda_toolkit_version, cards, driver, catalog)
            choices = [_choose(machine, wish, accelerators[wish.name], driver, catalog) for wish in wishes.present]
        except RefusalError as refusal:
            refusals.append(refusal)
        else:
            _check_disk(machine, choices)
            return Solution(driver, choices)
    raise next((each for each in refusals if each.code != "driver-too-old"), refusals[0])


def nvidia_cards(machine: Machine) -> list[Gpu]:
    return [gpu for gpu in machine.gpus if gpu.vendor == "nvidia" and not gpu.passthrough]


def _check_host(machine: Machine, wishes: Wishes) -> None:
    if machine.root_problem and wishes.present:
        raise RefusalError("root", machine.root_problem)
    if machine.lost_gpus and not wishes.accept_gpus and wishes.present:
        lost = listing(f"{gpu['name'] or gpu['pci_id']} at {gpu['address']}" for gpu in machine.lost_gpus)
        raise RefusalError(
            "gpu-vanished", f"{lost} worked on this host before and is gone. Look for a card that fell off the bus."
        )
    if wishes.rocm_driver_version != "auto":
        raise RefusalError("rocm-unsupported", "The catalog has no ROCm releases. Leave rocm_driver_version at auto.")


def _known(cards: list[Gpu]) -> list[Gpu]:
    for card in cards:
        if not card.capability:
            raise RefusalError(
                "unknown-gpu",
                f"The catalog does not know {card}, and no driver reports its compute capability. Add it: "
                f'gpu_host_catalog: {{gpus: [{{pci_id: "{card.pci_id}", name: ..., capability: "X.Y"}}]}}',
            )
    return cards


def _accelerator(machine: Machine, wish: Wish) -> str:
    amd = [gpu for gpu in machine.gpus if gpu.vendor == "amd" and not gpu.passthrough and not gpu.integrated]
    if wish.accelerator == "cpu":
        return "cpu"
    if wish.accelerator != "rocm" and nvidia_cards(machine):
        return "cuda"
    if wish.accelerator == "cuda":
        raise RefusalError(
            "no-gpu",
            f"'{wish.name}' asks for cuda, but this host has no NVIDIA GPU to use. "
            "An image builder names its cards in gpu_host_gpus.",
            wish.name,
        )
    if amd or wish.accelerator == "rocm":
        subject = listing(map(str, amd)) or f"'{wish.name}'"
        raise RefusalError(
            "rocm-unsupported", f"{subject} needs a ROCm build of TensorFlow, and the catalog has none.", wish.name
        )
    return "cpu"


def _check_toolkit(version: str, cards: list[Gpu], driver: Driver | None, catalog: Catalog) -> None:
    if version == "auto":
        return
    if version not in catalog.cuda:
        raise RefusalError(
            "unknown-cuda",
            f"The catalog has no CUDA {version}. The nearest: {listing(versions.neighbours(version, catalog.cuda))}.",
        )
    for card in cards:
        need = catalog.architecture(card.capability)
        if need and not versions.matches(version, need.cuda):
            raise RefusalError(
                "cuda-for-gpu",
                f"CUDA {version} does not serve {card} ({need.name}), "
                f"which needs a CUDA {versions.in_words(need.cuda)}.",
            )
    floor = catalog.cuda[version].minimum_driver
    if driver and not driver.at_least(floor):
        raise RefusalError("driver-too-old", f"CUDA {version} needs driver {floor} or newer, not {driver}.")


def _choose(machine: Machine, wish: Wish, accelerator: str, driver: Driver | None, catalog: Catalog) -> Choice:
    releases = [release for release in catalog.releases if versions.matches(release.version, wish.version)]
    if not releases:
        nearest = listing(versions.neighbours(wish.version, catalog.tensorflow))
        raise RefusalError(
            "unknown-version",
            f"The catalog has no TensorFlow {versions.spoken(wish.version)} for '{wish.name}'. The nearest: {nearest}.",
            wish.name,
        )
    cards = nvidia_cards(machine) if accelerator == "cuda" else []
    candidates = [Candidate(catalog, machine, wish, release, accelerator, cards, driver) for release in releases]
    verdicts = [(candidate, rules.judge(candidate)) for candidate in candidates]
    allowed = [candidate for candidate, rejection in verdicts if rejection is None]
    if not allowed:
        nearest_miss = max((rejection for _, rejection in verdicts if rejection), key=lambda rejection: rejection.rank)
        sentences = _merged([(candidate, rejection.sentence) for candidate, rejection in verdicts if rejection])
        raise RefusalError(
            nearest_miss.code,
            "\n".join([f"No TensorFlow works for '{wish.name}' on this host.", *sentences]),
            wish.name,
        )

    best = min(allowed, key=lambda candidate: rules.GRADES.index(candidate.grade))
    for labels in _installed(machine, wish, accelerator):
        same = next(
            (
                each
                for each in allowed
                if each.release.version == labels["tensorflow"] and labels["python"] in each.pythons
            ),
            None,
        )
        if same and same.grade == best.grade:
            return Choice(same, labels["python"], kept=same is not best, passed_over=[])
    newer = itertools.takewhile(lambda verdict: verdict[0] is not best, verdicts)
    passed_over = _merged([(each, rejection.sentence if rejection else _doubt(each)) for each, rejection in newer])
    return Choice(best, best.pythons[0], kept=False, passed_over=passed_over)


def _installed(machine: Machine, wish: Wish, accelerator: str) -> list[Json]:
    """The labels of the generations that were built for these same wishes."""
    found = [each["labels"] for each in machine.installed if each["name"] == wish.name]
    return [labels for labels in found if labels.get("wishes") == wish.pins() and labels["accelerator"] == accelerator]


def _doubt(candidate: Candidate) -> str:
    causes = [defect.message for defect in candidate.defects if defect.grade == candidate.grade]
    return f"is {candidate.grade}: {causes[0] if causes else 'it has only PTX for this GPU'}"


def _merged(sentences: list[tuple[Candidate, str]]) -> list[str]:
    """One line for each run of releases that share a sentence."""
    lines = []
    for sentence, group in itertools.groupby(sentences, key=lambda pair: pair[1]):
        newest, *older = (candidate.release.version for candidate, _ in group)
        lines.append(
            f"TensorFlow {older[-1]} to {newest}: each {sentence}." if older else f"TensorFlow {newest} {sentence}."
        )
    return lines


def _check_disk(machine: Machine, choices: list[Choice]) -> None:
    # Environments of one release share their files through the cache.
    have = {(each["labels"].get("tensorflow"), each["labels"].get("accelerator")) for each in machine.installed}
    builds = {(each.candidate.release.version, each.candidate.accelerator): each.candidate for each in choices}
    needed = sum(each.release.disk_mb.get(each.accelerator, 0) for key, each in builds.items() if key not in have)
    free = machine.disk.get("free_mb")
    if free is not None and int(free) < needed:
        raise RefusalError(
            "disk",
            f"Too little disk space: the environments need about {size(needed * 2**20)} "
            f"under {machine.disk.get('path', 'the root')}, and {size(int(free) * 2**20)} is free. "
            "Free some space, or set conda_env_root to a larger file system.",
        )
