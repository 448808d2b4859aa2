"""The last change that reached an environment on this host. A rollback compares those of a fleet's hosts."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from .. import _store
from .._store import Json
from . import generation, history, pins
from .generation import Generation
from .layout import Layout


@dataclass(frozen=True)
class Run:
    """One run of Ansible."""

    id: str
    time: float  # On the controller's clock, which all hosts of the run share.


def note(layout: Layout, name: str, run: Run) -> None:
    """Call when a run stages a generation or switches to one."""
    _store.save(_file(layout, name), asdict(run))


def forget(layout: Layout, name: str) -> None:
    _file(layout, name).unlink(missing_ok=True)


def describe(current: Generation) -> Json:
    """Its run's `id` and `time`, a fingerprint of the `difference` that it made, and whether the host `took` it.

    A change that was rolled back is still the last one. Release 1.0.0 noted no run, so the time is the history's.
    """
    layout, name = current.layout, current.name
    past = history.read(layout, name)
    others = {each.number: each for each in generation.finished(layout, name) if not each.is_current}
    staged = others.get(past.staged or 0)
    neighbour = next((others[number] for number in past.used if number in others), None)
    before, after = (current, staged or neighbour) if staged or past.rolled_back else (neighbour, current)
    run = _store.load(_file(layout, name)) or {"id": "", "time": history.changed_at(layout, name)}
    return {**run, "difference": _difference(before, after) if before and after else "", "took": not staged}


def _difference(before: Generation, after: Generation) -> str:
    """In what was asked for, which is the same on hosts of different kinds; failing that, in the packages."""
    old, new = (set(each.recipe.text().splitlines()) for each in (before, after))
    found = [sorted(old - new), sorted(new - old)] if old != new else pins.changes(before.lock, after.lock)
    return _store.fingerprint(found) if found else ""


def _file(layout: Layout, name: str) -> Path:
    return layout.root / "changes" / f"{name}.json"
