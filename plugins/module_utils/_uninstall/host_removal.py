"""Takes all of ours off a host except the drivers. It first looks at everything, so that it never stops halfway."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from .._base import temporary
from .._base.errors import StackError
from .._base.text import redact
from .._contracts.removal import HostRemoval, RemovalRequest
from .._contracts.system_calls import LockHolder
from .._contracts.system_requests import DriverRequest, DriverRole
from .._envs.layout import Layout
from .._status import known_roots
from .._system import host_lock, ledger
from . import shell_hooks, system_removal
from .root_removal import RootRemoval
from .system_removal import SystemRemoval
from .tally import Tally


def perform(request: RemovalRequest, holder: LockHolder, *, act: bool) -> HostRemoval:
    has_system = os.geteuid() == 0 and system_removal.is_there()
    with host_lock.HostLock(**holder).held() if has_system else contextlib.nullcontext():
        tally, problem = Tally(act=False), ""
        drivers = _go_through(request, tally, has_system=has_system)
        if act and not tally.obstacles:
            tally = Tally(act=True)
            try:
                drivers = _go_through(request, tally, has_system=has_system)
            except (StackError, OSError) as error:
                tally.going, problem = [], redact(f"{error}\nOnce that is fixed, run uninstall again to finish.")
            temporary.sweep()
            if has_system:
                host_lock.FILE.unlink()
    return {
        "done": tally.act,
        "going": tally.going,
        "staying": tally.staying,
        "concerns": tally.concerns,
        "obstacles": tally.obstacles,
        "problem": problem,
        "drivers": drivers,
    }


def _go_through(request: RemovalRequest, tally: Tally, *, has_system: bool) -> dict[DriverRole, DriverRequest]:
    layouts = _own_roots(request, tally)  # Before the units and hooks go, which name some of them.
    system = SystemRemoval(tally, drivers=request["drivers"])
    if has_system:
        system.remove_units()
    elif os.geteuid() != 0 and any(ledger.FOLDER.glob("*.json")):
        tally.staying.append("The software that root installed stays. To remove it, run again with --become.")
    roots = [RootRemoval(each, request["modulefiles"], tally) for each in layouts]
    shared = [each.perform() for each in roots if each.is_there()]
    if request["build_folder"] and (builds := Layout.at(request["build_folder"])) not in layouts:
        RootRemoval(builds, None, tally).remove_only_builds()
    if os.geteuid() == 0 or not any(shared):  # Hosts that share a user's root share that user's .bashrc too.
        shell_hooks.remove(tally)
    if not has_system:
        return {}
    system.remove_software(finishes=request["step"] == "finish")
    drivers = system.drivers(finishes=request["step"] == "finish")
    system.remove_records()
    return drivers


def _own_roots(request: RemovalRequest, tally: Tally) -> list[Layout]:
    """The roots that belong to the user whom we act as. Those of other users are only named."""
    found, problems = known_roots.find(request["root"])
    for problem in problems:
        raise StackError(problem)
    own = []
    for layout in found:
        if _is_own(layout.root):
            own.append(layout)
        elif layout.environment_names():
            how = "as that user, without --become" if os.geteuid() == 0 else "as that user, or for root with --become"
            tally.staying.append(f"{layout.root} stays, because another user installed it. Run uninstall {how}.")
    return own


def _is_own(root: Path) -> bool:
    """A group may be able to write to a root. Its lock file belongs to the one user who has installed there."""
    lock = root / ".lock"
    paths = [root, lock] if os.path.lexists(lock) else [root]
    return all(each.lstat().st_uid == 0 if os.geteuid() == 0 else os.access(each, os.W_OK) for each in paths)
