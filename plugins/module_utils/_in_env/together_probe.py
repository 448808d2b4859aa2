"""Proves that several GPUs work together, for any framework. Run by an environment's Python, from 3.6 on.

All numbers are small whole ones, which every card adds and multiplies exactly, so one wrong bit counts.
"""

import abc
import importlib
import itertools
import json
import os
import sys
from typing import Any

from .probing import ProbeError, attempt, keep_nccl_on_loopback, say

NUMBERS = 2**22  # 16 MB. NCCL sends small messages by another protocol than a model's gradients.
MOST_FOR_ALL_PAIRS = 8


def pairs(count: int) -> "list[tuple[int, int]]":
    """Every sender with every receiver; among many cards, each with both of its neighbours in a ring."""
    every = itertools.permutations(range(count), 2)
    return [(a, b) for a, b in every if count <= MOST_FOR_ALL_PAIRS or (a - b) % count in (1, count - 1)]


class TogetherProbe(abc.ABC):
    """Each of the methods `start`, `copies` and `all_reduce` is a stage, and returns what it found."""

    def __init__(self, gpus: "list[str]") -> None:
        """`gpus` are the names of the visible cards, in order."""
        self._gpus = gpus
        self._random: Any = None

    @abc.abstractmethod
    def load(self) -> None:
        """Import the framework."""

    @abc.abstractmethod
    def square_across(self, numbers: Any, sender: int, receiver: int) -> Any:
        """Double the numbers on one card, square the result on the other, and return that."""

    @abc.abstractmethod
    def sum_over_all(self, numbers: Any) -> "list[Any] | None":
        """All-reduce 3 * numbers * (index + 1) from each card, and return each card's sum. None if it has no means."""

    def passes(self, stage: str) -> bool:
        return attempt(stage, getattr(self, stage))

    def start(self) -> "dict[str, object]":
        os.environ.setdefault("NCCL_DEBUG", "WARN")  # Otherwise NCCL's errors name no cause.
        keep_nccl_on_loopback()
        self.load()
        self._random = importlib.import_module("numpy").random.RandomState(0)
        return {}

    def copies(self) -> "dict[str, object]":
        routes = pairs(len(self._gpus))
        for sender, receiver in routes:
            say(step=f"copying from {self._gpus[sender]} to {self._gpus[receiver]}")
            sent = self._fresh()
            _require(self.square_across(sent, sender, receiver), 4 * sent * sent, self._gpus[receiver])
        return {"copies": len(routes)}

    def all_reduce(self) -> "dict[str, object]":
        count, sent = len(self._gpus), self._fresh()
        say(step=f"an all-reduce over {count} GPUs")
        totals = self.sum_over_all(sent)
        for name, total in zip(self._gpus, totals or []):
            _require(total, sent * (3 * count * (count + 1) // 2), name)
        return {"all_reduce": totals is not None}

    def _fresh(self) -> Any:
        """New numbers, none of them zero, so that a copy that did not happen cannot pass."""
        return self._random.randint(1, 1000, NUMBERS).astype("float32")


def _require(result: Any, expected: Any, name: str) -> None:
    wrong = (result != expected).sum()
    if wrong:
        raise ProbeError(f"{wrong} of {NUMBERS} numbers arrived wrong on {name}", "wrong-numbers")


def work_together(probe_type: "type[TogetherProbe]") -> None:
    """Run the stages on the cards that the program's argument names, until one fails."""
    probe = probe_type(json.loads(sys.argv[1]))
    all(map(probe.passes, ("start", "copies", "all_reduce")))
    os._exit(0)  # Tearing NCCL down can hang, and proves nothing.
