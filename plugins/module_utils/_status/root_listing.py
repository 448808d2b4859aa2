"""The environments in a root, read without a lock and without starting any of their programs."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Iterator

from .._base.errors import StackError
from .._contracts.status import InstalledGeneration, InstalledRoot, LastVerification, UsersWork
from .._envs import generation, history, inventory, venvs
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._envs.main_versions import main_versions
from .._verify import record
from .disk_use import DiskUse, Files, files_in
from .moments import utc

_MOST_FILES = 20
# What a record can raise that someone has edited, or that a run is deleting just now.
_UNREADABLE = (StackError, OSError, KeyError, TypeError, AttributeError)


def describe(layout: Layout, concerns: list[str]) -> InstalledRoot:
    """Whatever is amiss goes to `concerns`, and the rest is still described."""
    if layout.shared and not os.path.isdir(layout.shared):
        raise StackError(f"The environments of {layout.root} are in {layout.shared}, which is not there. Mount it.")
    concerns += filter(None, [layout.distrust()])
    concerns += _broken_links(layout)
    every = {name: generation.every(layout, name) for name in layout.environment_names()}
    with layout.as_owner():
        files = {each.prefix: files_in(each.prefix, each.workspace) for own in every.values() for each in own}
        spare = files_in(layout.cache, layout.store / "tools", layout.store / "wheels")
        is_whole = not os.path.isdir(layout.cache) or os.access(layout.cache, os.R_OK, effective_ids=True)
    use = DiskUse(files.values())
    cached = use.beyond(spare)
    return {
        "path": str(layout.root),
        "shared": str(layout.shared) if layout.shared else None,
        "bytes": use.total + cached,
        "cache_bytes": cached if is_whole else None,
        "free_bytes": layout.free_bytes(),
        "environments": [
            {"name": name, "generations": [*_generations(own, files, use, concerns)], "outdated": None}
            for name, own in every.items()
        ],
    }


def _generations(
    own: list[Generation], files: dict[Path, Files], use: DiskUse, concerns: list[str]
) -> Iterator[InstalledGeneration]:
    """Those of one environment, beginning with the one in use."""
    staged = None
    try:
        staged = history.read(own[0].layout, own[0].name).staged if own else None
    except _UNREADABLE as error:
        concerns.append(f"The history of '{own[0].name}' cannot be read: {error}")
    for each in sorted(own, key=lambda each: not each.is_current):
        yield _generation(each, files[each.prefix], use, concerns, is_staged=each.number == staged)


def _broken_links(layout: Layout) -> Iterator[str]:
    for link in sorted(layout.root.glob("envs/*")):
        if link.is_symlink() and not os.path.exists(link):
            yield f"{link} leads to a generation that is gone. Run gpulab.stack.site to build it again."


def _generation(
    target: Generation, files: Files, use: DiskUse, concerns: list[str], *, is_staged: bool
) -> InstalledGeneration:
    found: InstalledGeneration = {
        "number": target.number,
        "path": str(target.prefix),
        "state": "unfinished",
        "built": None,
        "accelerator": None,
        "image": None,
        "versions": {},
        "bytes": sum(files.values()),
        "own_bytes": use.only_in(files),
        "verification": None,
        "additions": None,
        "missing": [],
    }
    try:
        if not target.record:
            return found
        found["state"] = "current" if target.is_current else "staged" if is_staged else "kept"
        times = target.record.get("built")
        found["built"] = utc(times["ended"] if times else os.stat(target.records / "lock.json").st_mtime)
        found["accelerator"], found["image"] = target.labels.get("accelerator"), target.recipe.image or None
        found["versions"], found["missing"] = main_versions(target), target.missing()
        found["additions"], found["verification"] = _additions(target), _verification(target)
    except _UNREADABLE as error:
        cause = error if isinstance(error, (StackError, OSError)) else f"A record in {target.records} is damaged."
        concerns.append(f"Generation {target.number} of '{target.name}' cannot be read in full: {cause}")
        found["state"] = "damaged" if not found["versions"] else found["state"]
    return found


def _additions(target: Generation) -> UsersWork:
    changes = inventory.changes(target)
    deleted = [] if changes.packages else changes.deleted  # An upgrade deletes the files of the old version.
    return {
        "packages": changes.packages,
        "added": changes.added[:_MOST_FILES],
        "edited": changes.edited[:_MOST_FILES],
        "deleted": deleted[:_MOST_FILES],
        "files": len(changes.added) + len(changes.edited) + len(deleted),
        "venvs": venvs.linked_to(target),
    }


def _verification(target: Generation) -> LastVerification | None:
    """A failure deletes the record of the last pass, so a pass that is on record is the later of the two."""
    last = record.last_pass(target)
    if last:
        result, driver = last["result"], last["circumstances"]["driver"]
        return {
            "status": "passed" if result["status"] == "passed" else "failed",
            "time": utc(record.passed_at(target)),
            "verified": result["verified"],
            "rung": result["rung"],
            "user": result["user"],
            "driver": driver["version"] if driver else None,
        }
    with contextlib.suppress(FileNotFoundError):
        time = utc(target.failure_marker.stat().st_mtime)
        return {"status": "failed", "time": time, "verified": False, "rung": None, "user": None, "driver": None}
    return None
