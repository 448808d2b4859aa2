"""What our holds and pins keep back, by the package lists that the host has. Nothing is fetched."""

from __future__ import annotations

from typing import Collection, Sequence

from .._base.sysroot import Sysroot
from .._base.text import numbers
from .._contracts.status import HeldPackage, Holds
from .._install.driver import kernel_gate
from .._packages import apt
from .._packages.model import Manager, NewerVersion, Package
from .._system.ledger import Ledger
from .moments import utc


def describe(manager: Manager, ledgers: Collection[Ledger], installed: Sequence[Package]) -> Holds | None:
    """Our version pins cover the packages that we hold, so these count even if someone has released the hold."""
    roles = {name: own.role for own in ledgers for name in own.holds}
    held = sorted((each for each in installed if each.name in roles), key=str)
    if not held:
        return None
    listed = manager.listed([each.name for each in held])
    return {
        "packages": [_package(each, roles[each.name], listed.updates.get(each.name)) for each in held],
        "kernels": kernel_gate.waiting(Sysroot().text(str(apt.settings_file(apt.KERNEL_PINS)))),
        "lists_date": utc(listed.date) if listed.date else None,
        "refresh": manager.refresh_command,
    }


def _package(held: Package, role: str, updates: list[NewerVersion] | None) -> HeldPackage:
    newer, branch = updates or [], numbers(held.release)[:1]
    in_branch = (each.version for each in newer if numbers(Package(held.name, each.version).release)[:1] == branch)
    return {
        "role": role,
        "name": held.name,
        "version": held.version,
        "listed": updates is not None,
        "update": next(in_branch, None),
        "security": next((each.version for each in newer if each.security), None),
        "newest": next((each.version for each in newer), None),
    }
