"""The order in which an environment's generations were in use.

In a shared root each host has a history of its own, which also keeps its generations from being pruned.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from .._base import stored
from . import generation
from .layout import Layout


@dataclass
class History:
    used: list[int] = field(default_factory=list)  # The latest first.
    rolled_back: bool = False  # Whether a rollback made the latest switch.
    staged: int | None = None  # Awaits its verification.


class _StoredHistory(TypedDict, total=False):
    used: list[int]
    rolled_back: bool
    staged: int | None


def read(layout: Layout, name: str) -> History:
    return _load(_file(layout, name))


def changed_at(layout: Layout, name: str) -> float:
    file = _file(layout, name)
    return file.stat().st_mtime if file.exists() else 0


def of_every_host(layout: Layout, name: str) -> list[History]:
    return [*map(_load, _file(layout, name).parent.glob("*.json"))]


def note(layout: Layout, name: str, number: int, *, rollback: bool) -> None:
    earlier = [each for each in read(layout, name).used if (layout.generations(name) / str(each)).is_dir()]
    stored.save(_file(layout, name), vars(History([*dict.fromkeys([number, *earlier])], rollback)))


def note_staged(layout: Layout, name: str, number: int) -> None:
    stored.save(_file(layout, name), vars(replace(read(layout, name), staged=number)))


def forget(layout: Layout, name: str) -> None:
    _file(layout, name).unlink(missing_ok=True)


def _load(file: Path) -> History:
    return History(**(stored.load(file, _StoredHistory) or {}))


def _file(layout: Layout, name: str) -> Path:
    return layout.store / "history" / name / f"{os.uname().nodename if layout.shared else 'all'}.json"


def next_generation(layout: Layout, name: str) -> generation.Generation:
    """An abandoned build's number is not used again, since a process that outlived it could still write there."""
    taken = [each.number for each in generation.every(layout, name)]
    taken += [number for past in of_every_host(layout, name) for number in past.used]
    number = max(taken, default=0) + 1
    while os.path.lexists(layout.generations(name) / str(number)):  # A folder that we did not make.
        number += 1
    return generation.Generation(layout, name, number)
