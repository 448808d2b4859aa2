"""A host's earlier benchmarks. Several are kept, so that a slow result does not become the new normal at once."""

from __future__ import annotations

import datetime
from typing import TypedDict

from .._base import stored
from .._base.errors import StackError
from .._contracts.benchmark import InterpreterTimings, PastTiming, PastTimings, release_in
from .._envs.layout import Layout

KEPT = 10  # For each card.


class _File(TypedDict):
    cards: list[PastTiming]


def recall_and_keep(layout: Layout, result: InterpreterTimings, *, keep: bool) -> PastTimings:
    """Return the earlier results, and with `keep` add this one to them."""
    file = layout.host_state / "benchmarks.json"

    def read() -> list[PastTiming]:
        content = stored.load(file, _File)
        return content["cards"] if content else []

    own: list[PastTiming] = [
        {
            "date": datetime.datetime.now(datetime.timezone.utc).date().isoformat(),
            **release_in(result),
            "keras": result["keras"],
            "data": result["data"],
            "address": card["address"],
            "pci_id": card["pci_id"],
            "name": card["name"],
            "memory_mb": card["memory_mb"],
            "results": card["results"],
        }
        for card in result["gpus"]
        if card["status"] == "measured" and not card["mig"]
    ]
    earlier: list[PastTiming] = []
    try:
        earlier = read()
        if own and keep:
            with layout.changing():  # Read again under the lock, since another run may have added its own.
                stored.save(file, {"cards": _latest([*read(), *own])})
    except (StackError, OSError) as error:  # The new figures are reported even if they cannot be kept.
        return {"earlier": earlier, "unkept": str(error)}
    return {"earlier": earlier, "unkept": None}


def _latest(cards: list[PastTiming]) -> list[PastTiming]:
    return [
        card
        for index, card in enumerate(cards)
        if sum(each["address"] == card["address"] for each in cards[index:]) <= KEPT
    ]
