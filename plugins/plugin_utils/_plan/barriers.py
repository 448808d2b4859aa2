"""What keeps the driver role from changing a host's driver."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ...module_utils._base.text import listing
from .._base.refusal import RefusalError
from .._formats import versions
from .._solver import drivers
from .._solver.machine import Machine
from .._solver.situation import Situation
from .._solver.wishes import Wishes
from .roles import Roles

_MANAGERS = {"dgx": "DGX OS", "vgpu": "NVIDIA's vGPU software", "gpu-operator": "A GPU operator", "jetpack": "JetPack"}
_ABOUT_THE_DRIVER = ("no-driver", "other-driver", "driver-mismatch", "driver-gpu", "driver-too-old")


@dataclass(frozen=True)
class DriverBarrier:
    code: str
    message: str
    foreign: bool = False  # The driver is someone else's to supply, so having none is no fault of this run.

    def explain(self, refusal: RefusalError) -> RefusalError:
        """The refusal with this barrier told of. Its alternatives that change the driver become advice."""
        blocked = [each for each in refusal.alternatives if each["nvidia_driver_branch"] != "keep"]
        lines = [refusal.message, self.message] if blocked or refusal.code in _ABOUT_THE_DRIVER else [refusal.message]
        lines += [f"What would work if the driver could be changed: {each['summary']}." for each in blocked[:1]]
        explained = RefusalError(refusal.code, "\n".join(lines), refusal.environment)
        explained.alternatives = [each for each in refusal.alternatives if each not in blocked]
        return explained


def find(situation: Situation, wishes: Wishes, roles: Roles) -> DriverBarrier | None:
    machine = situation.machine
    instead = "To build a driver into an image, name the image's kernel in nvidia_driver_kernel."
    if machine.wsl and not wishes.nvidia_driver_kernel:
        return DriverBarrier(
            "wsl",
            "No driver is installed under WSL2, because it would hide the one that Windows supplies. Update the "
            "driver in Windows.",
            foreign=True,
        )
    if machine.borrows_kernel and not wishes.nvidia_driver_kernel:
        return DriverBarrier(
            "container",
            f"No driver is installed in a container, which uses the driver of its host. {instead}",
            foreign=True,
        )
    if machine.driver_manager and machine.driver_manager in _MANAGERS:
        return DriverBarrier(
            "driver-managed", f"{_MANAGERS[machine.driver_manager]} manages this host's driver.", foreign=True
        )
    if machine.system and machine.system.own_driver:
        managed = f"On {machine.os_name} the distribution manages NVIDIA's driver, so nvidia_driver leaves it alone."
        command = f"Install or update it with `{machine.system.own_driver}`, and reboot."
        return DriverBarrier("driver-managed", f"{managed} {command}", foreign=machine.driver is not None)
    if machine.platform is None:
        return DriverBarrier(
            "unsupported-os",
            f"{unsupported(situation, 'nvidia_driver')} Install a driver by the distribution's own "
            "instructions, until nvidia-smi lists the cards. Environments then work here too.",
        )
    if not situation.has_root:
        return DriverBarrier("needs-root", "Changing the driver needs root. Run with --become.")
    if machine.driver_manager == "runfile" and not roles.driver_settings.remove_conflicts:
        return DriverBarrier(
            "driver-runfile",
            "The driver came from NVIDIA's runfile, and driver packages would overwrite its files. Remove it with "
            "nvidia-uninstall, or set nvidia_driver_remove_conflicts: true.",
        )
    return None


def unsupported(situation: Situation, role: str) -> str:
    """Name the served releases of the host's distribution, or else the distributions that are served."""
    machine = situation.machine
    systems = [name for platform in situation.catalog.platforms.values() for name in platform.systems]
    releases = [name for name in systems if name.split()[:1] == machine.os_name.split()[:1]]
    served = sorted(releases, key=versions.numeric_order) or [name.partition(" ")[0] for name in systems]
    here = f"{machine.os_name} on {machine.arch}"
    return f"{role} does not support {here}. It supports {listing(served)}, on x86_64 and aarch64."


def as_the_role_finds_it(
    situation: Situation, wishes: Wishes, roles: Roles, barrier: DriverBarrier | None
) -> Situation:
    """The host with the driver that it will have if the role installs no other.

    A role that is free to act loads the driver on disk, and so ends a mismatch. One that removes it leaves none.
    """
    machine, acts = situation.machine, roles.driver is not None and barrier is None
    if acts and roles.driver == "present" and wishes.nvidia_driver_branch != "keep":
        works = (machine.smi is None or machine.smi["status"] == "ok") and not wishes.nvidia_driver_kernel
        driver = machine.driver_on_disk or (machine.driver if works else None)
        return situation.on(dataclasses.replace(machine, driver=driver, smi=None))
    if acts and roles.driver == "absent":
        situation = situation.on(dataclasses.replace(machine, driver=None))
    return situation.under(dataclasses.replace(situation.policy, driver_is_given=machine.borrows_kernel))


def within(machine: Machine, wishes: Wishes, roles: Roles, barrier: DriverBarrier | None) -> Wishes:
    """The wishes that can still be met behind a barrier, with whether the run needs a driver for its own sake."""
    alone = roles.driver == "present" and not roles.builds_environments
    compiles = roles.toolkit == "present" and machine.driver is not None
    if barrier is None or roles.driver != "present":
        return dataclasses.replace(wishes, needs_driver=alone or compiles)
    wants_a_change = wishes.nvidia_driver_kernel or (machine.all_cards("nvidia") and unmet(machine, wishes))
    if wants_a_change and not barrier.foreign:
        raise RefusalError(barrier.code, barrier.message)
    return dataclasses.replace(
        wishes,
        nvidia_driver_branch="keep",
        nvidia_driver_flavor="auto",
        nvidia_driver_kernel="",
        needs_driver=compiles or (alone and bool(machine.driver or not barrier.foreign)),
    )


def unmet(machine: Machine, wishes: Wishes) -> bool:
    """Whether a branch or a flavour is asked for by name, and no such driver is loaded."""
    is_named = bool(wishes.driver_release) or wishes.nvidia_driver_flavor != "auto"
    return is_named and not drivers.is_loaded(machine, wishes)
