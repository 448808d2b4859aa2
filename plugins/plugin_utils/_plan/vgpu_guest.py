"""How the driver that a user supplies for vGPU guests enters a plan."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import is_within
from .._base.refusal import RefusalError
from .._solver import drivers, vgpu
from .._solver.choice import Solution
from .._solver.remarks import Remark
from .._solver.situation import Situation
from .._solver.wishes import Wishes
from . import barriers
from .barriers import DriverBarrier
from .roles import Roles

_PACKAGES = {"apt": "deb", "dnf": "rpm"}


def supplied(situation: Situation, wishes: Wishes, roles: Roles) -> tuple[Situation, DriverBarrier | None]:
    """The host with the supplied driver, if this run is to look after that one, and what bars the driver role."""
    machine, barrier = situation.machine, barriers.find(situation, wishes, roles)
    installs = machine.vgpus and roles.driver == "present" and wishes.nvidia_driver_branch != "keep"
    installer = roles.driver_settings.vgpu_installer if installs else None
    if installer is None:
        return situation, barrier
    guest = dataclasses.replace(machine, supplied_driver=installer)
    if drivers.has_supplied(guest, wishes) and "nvidia" not in machine.installed_by_us:
        return situation, barrier  # Someone else has installed this very driver, so it stays theirs.
    if machine.driver_manager == "vgpu":
        barrier = barriers.find(situation.on(dataclasses.replace(machine, driver_manager=None)), wishes, roles)
    if barrier and (barrier.foreign or drivers.has_supplied(guest, wishes)):
        return situation, barrier
    if barrier:
        raise RefusalError(barrier.code, barrier.message)
    if machine.platform and installer.kind not in ("run", _PACKAGES[machine.platform.manager]):
        message = f"{machine.os_name} cannot install {installer.name}. Give the .run file, which works on every system."
        raise RefusalError("vgpu-installer", message)
    if installer.is_remote and not roles.driver_settings.vgpu_checksum:
        raise StackError(
            "nvidia_driver_vgpu_installer is a web address, and root will run that file. Give its SHA-256 in "
            "nvidia_driver_vgpu_checksum."
        )
    return situation.on(guest), None


def remarks(asked: Wishes, solution: Solution) -> Iterator[Remark]:
    machine, installer = solution.machine, solution.machine.supplied_driver
    if not (installer and solution.driver):
        return
    yield from (Remark(f"{vgpu.described(card)}, so its driver is {installer.name}.") for card in machine.vgpus)
    other_flavor = asked.nvidia_driver_flavor != "auto" and installer.kind != "run"
    if other_flavor or not is_within(installer.version, asked.driver_release):
        setting = "nvidia_driver_flavor" if other_flavor else "nvidia_driver_branch"
        yield Remark(f"{setting} does not apply here: {installer.name} decides that.", "vgpu-installer")
    for manager in sorted({card.vgpu_manager for card in machine.vgpus if card.vgpu_manager}):
        if int(installer.version[:3]) > int(manager.partition(".")[0]):
            yield Remark(
                f"The driver {installer.version} is of a later branch than the hypervisor's {manager}, which will "
                "probably reject it with Xid 78. Supply a driver from the same vGPU release as the hypervisor's.",
                "vgpu-branch",
            )
