"""Which cards are far below their siblings or their own past, and why. A pure function of the figures."""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...module_utils._base.text import count, label
from ...module_utils._contracts.benchmark import (
    CardModel,
    CardTiming,
    HostTimings,
    InterpreterTimings,
    MeasureName,
    Timing,
    Workload,
    release_in,
)
from ...module_utils._contracts.doctor import RootCause
from .._catalog.catalog import Catalog
from .._doctor import speed_rules
from .._doctor.finding import SPEED, Finding, fold
from .._solver import gpus
from .measures import MEASURES

# Healthy cards of one model differ by a tenth or so, with their silicon and their cooling.
SLOW_BELOW = 0.75
SLOW, FAILED = "slow-gpu", "benchmark-failed"


class Fleet:
    """The figures of all hosts. A card's siblings are the cards of its model that ran the same workload."""

    def __init__(self, results: Iterable[HostTimings]) -> None:
        self._medians: dict[tuple[str, ...], list[float]] = defaultdict(list)
        self._generations: dict[str | None, int] = defaultdict(int)
        for result in results:
            for card in _measured(result):
                self._generations[card["pci_id"]] = max(self._generations[card["pci_id"]], _generation(card))
                for name, figures in card["results"].items():
                    self._medians[_kind(result, card, name)].append(figures["median"])
        for medians in self._medians.values():
            medians.sort()

    def findings(self, result: HostTimings) -> list[RootCause]:
        found = [failure for each in (result, *result.get("containers", [])) for failure in _failures(each)]
        for card in _measured(result):
            shortfalls = {name: [*self._shortfalls(result, card, name)] for name in card["results"]}
            slow = {name: lines for name, lines in shortfalls.items() if lines}
            causes = []
            if card["vitals"]:
                reading = speed_rules.Reading(
                    label(card),
                    card["address"] or "",
                    card["vendor"],
                    card["vitals"],
                    under_load=True,
                    slow=bool(slow),
                    on_pcie=not card["pci_id"] or gpus.parse(card["pci_id"], Catalog.load()).is_on_pcie,
                )
                # A narrow link slows copying and training, never arithmetic alone.
                link_is_innocent = not {"host_to_device", "training"}.intersection(slow)
                causes = [
                    dataclasses.replace(each, blameless=each.code == "pcie-link-narrow" and link_is_innocent)
                    for each in speed_rules.RULES.apply(reading)
                ]
            found += [*causes, *([self._slow(card, slow)] if slow else [])]
        return fold(found)

    def _shortfalls(self, result: HostTimings, card: CardTiming, name: MeasureName) -> Iterator[str]:
        """A line for each reference that the card falls far short of: its siblings, and its own best result."""
        kind, measure, figures = _kind(result, card, name), MEASURES[name], card["results"][name]
        siblings = self._medians[kind]
        # The upper quartile holds where half of the fleet is slow, and ignores one card that is overclocked.
        references = {count(len(siblings) - 1, "identical card"): siblings[math.ceil(0.75 * len(siblings)) - 1]}
        own = [
            (each["results"][name]["median"], each["date"])
            for each in result["earlier"]
            if each["address"] == card["address"] and _kind(each, each, name) == kind
        ]
        if own:
            references[f"its own result of {max(own)[1]}"] = max(own)[0]
        for whose, reference in references.items():
            if figures["max"] < SLOW_BELOW * reference:  # Even its best round.
                share = f"{figures['median'] / reference:.0%} of {whose} ({measure.amount(reference)})"
                yield f"{measure.title}: {measure.amount(figures['median'])}, {share}"

    def _slow(self, card: CardTiming, slow: dict[MeasureName, list[str]]) -> Finding:
        cause, fix = (
            "Nothing on the host points to a cause.",
            "Run it again, and watch the card's clock and temperature meanwhile.",
        )
        if "host_to_device" in slow and 0 < _generation(card) < self._generations[card["pci_id"]]:
            cause = (
                f"Its link runs at PCIe {_generation(card)}, and an identical card's at "
                f"{self._generations[card['pci_id']]}."
            )
            fix = "If the motherboard supports a faster link, check the slot's speed in the firmware, and any riser."
        elif not {"matmul_fp32", "matmul_fp16"}.intersection(slow):
            cause = "Its arithmetic is at full speed, so the CPU or the memory that feeds it is slow or busy."
            fix = "Look for other jobs with `top`, and check the CPU's frequency governor."
        evidence = [line for lines in slow.values() for line in lines]
        return Finding("The card is slow", evidence, cause, fix, label(card), warning=True, code=SLOW, follows=[SPEED])


def _failures(result: InterpreterTimings) -> Iterator[Finding]:
    runs: dict[str, Timing | None] = {label(card): card for card in result["gpus"]}
    runs.update({"the CPU": result["cpu"], "all GPUs": result["together"]})
    reasons = [f"On {subject}, {run['reason']}" for subject, run in runs.items() if run and run["status"] == "failed"]
    if reasons:
        yield Finding(
            "The benchmark failed",
            reasons,
            f"{result['interpreter']} did not finish its work there.",
            "Unless the evidence names the fix, run gpulab.stack.doctor.",
            code=FAILED,
        )


def _measured(result: InterpreterTimings) -> list[CardTiming]:
    """The cards whose figures can be compared. A MIG instance's cannot, since its size is unknown."""
    return [card for card in result["gpus"] if card["status"] == "measured" and not card["mig"]]


def _generation(card: CardTiming) -> int:
    """The PCIe generation of the card's link under load, or 0 if it is unknown."""
    return (card["vitals"]["generation"] or 0) if card["vitals"] else 0


def _kind(run: Workload, card: CardModel, measure: MeasureName) -> tuple[str, ...]:
    """A key that is equal for comparable figures.

    Name and memory count, since several of AMD's models share a PCI id. So does Keras, whose version 3 compiles more.
    """
    model = (card["pci_id"], card["name"], round((card["memory_mb"] or 0) / 1024))
    work = (run["data"], run["keras"]) if measure == "training" else ()
    return tuple(map(str, (*model, release_in(run), *work, measure)))
