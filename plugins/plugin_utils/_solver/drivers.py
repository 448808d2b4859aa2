"""The NVIDIA drivers that could serve every card of a host, best first."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from ...module_utils._base.text import is_within, listing
from ...module_utils._contracts.facts import DriverFlavor
from ...module_utils._contracts.plan import KeepOrInstall
from .._base.refusal import RefusalError
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._formats import versions
from .._formats.guest_installer import GuestInstaller
from . import vgpu
from .gpus import Gpu
from .machine import Machine
from .situation import Situation
from .wishes import Wishes

Needs = list[tuple[Gpu, rows.Architecture]]  # Each card, with the row that says which drivers serve it.


@dataclass(frozen=True)
class DriverChoice:
    action: KeepOrInstall
    branch: str | None  # None on an image builder, whose driver comes later.
    flavor: DriverFlavor | None
    version: str | None = None

    def at_least(self, version: str) -> bool:
        """A branch without a version counts as its last release, and a driver that comes later as new enough."""
        if self.branch is None:
            return True
        own = versions.numeric_order(self.version or self.branch)
        return own >= versions.numeric_order(version)[: len(own)]

    def __str__(self) -> str:
        return f"driver {self.version or self.branch}"


def check_cuda_wishes(wishes: Wishes, cards: list[Gpu], catalog: Catalog) -> None:
    for version in (*wishes.toolkit_versions, wishes.nvidia_driver_min_cuda):
        if version not in ("auto", *catalog.cuda):
            nearest = listing(versions.neighbours(version, catalog.cuda))
            raise RefusalError("unknown-cuda", f"The catalog has no CUDA {version}. The nearest: {nearest}.")
    for version, (card, need) in itertools.product(wishes.toolkit_versions, _needs(cards, catalog)):
        if not versions.matches(version, need.cuda):
            raise RefusalError(
                "cuda-for-gpu",
                f"CUDA {version} does not support {card} ({need.name}), "
                f"which needs a CUDA {versions.in_words(need.cuda)}.",
            )


def candidates(situation: Situation, cards: list[Gpu], wishes: Wishes) -> list[DriverChoice]:
    """At least one driver, or a refusal that says why none serves."""
    machine, catalog = situation.machine, situation.catalog
    needs = _needs(cards, catalog)
    branch = wishes.nvidia_driver_branch
    vgpu.require_cuda(cards)
    # An image may get its driver later, and a container uses its host's.
    comes_from_elsewhere = branch == "keep" and (machine.gpus_declared or machine.borrows_kernel)
    if machine.supplied_driver:
        found = [_supplied(machine, machine.supplied_driver, needs, wishes)]
    elif machine.lacks_guest_driver and not comes_from_elsewhere:
        raise vgpu.lacks_its_driver(machine)
    elif (
        machine.vgpus or branch == "keep" or (situation.policy.driver_is_given and (machine.driver or branch == "auto"))
    ):
        found = [_kept(machine, needs)]
    else:
        found = _serving(machine, needs, wishes, catalog)
    floors = [(f"CUDA {each}", catalog.cuda[each].minimum_driver) for each in wishes.toolkit_versions]
    level = catalog.cuda.get(wishes.nvidia_driver_min_cuda)
    # The level is the one that the driver reports, so minor-version compatibility does not count.
    floors += [(f"Support for CUDA {level.version} (nvidia_driver_min_cuda)", level.driver)] if level else []
    for subject, floor in floors:
        newest = max(found, key=lambda driver: versions.numeric_order(driver.version or driver.branch or ""))
        found = [driver for driver in found if driver.at_least(floor)]
        if not found:
            limit = f"the newest for {listing(map(str, cards))} here is" if branch == "auto" else "this host would have"
            raise RefusalError("driver-too-old", f"{subject} needs driver {floor} or newer, and {limit} {newest}.")
    return found


def unserved(machine: Machine, driver: DriverChoice, catalog: Catalog) -> list[Gpu]:
    """The cards, left out of the plan or too weak for it, that this driver cannot drive."""
    needs = _needs(machine.all_cards("nvidia"), catalog)
    return [card for card, need in needs if driver.branch and _objection(driver, [(card, need)])]


def is_loaded(machine: Machine, wishes: Wishes) -> bool:
    """Whether a driver is loaded that has the release and the flavour that are asked for, if any are."""
    driver, flavor = machine.driver, wishes.nvidia_driver_flavor
    if driver is None or not is_within(driver.version, wishes.driver_release):
        return False
    return flavor == "auto" or driver.flavor in (None, flavor)


def has_supplied(machine: Machine, wishes: Wishes) -> bool:
    """Whether the driver that the user supplies for a vGPU is installed. Only a runfile offers a choice of flavour."""
    installer, present = machine.supplied_driver, machine.driver_on_disk or machine.driver
    if not (installer and present and machine.driver_manager == "vgpu" and present.version == installer.version):
        return False
    return (
        installer.kind != "run"
        or wishes.nvidia_driver_flavor == "auto"
        or present.flavor in (None, wishes.nvidia_driver_flavor)
    )


def packagings(machine: Machine, branch: str, origin: str, catalog: Catalog) -> list[rows.DriverPackages]:
    """The sets of packages in which this host can get a branch."""
    platform = machine.platform.name if machine.platform else ""
    return [
        row
        for row in catalog.driver_packages.values()
        if platform in row.branches
        and versions.matches(branch, row.branches[platform])
        and origin in ("auto", row.origin)
        and (row.fabric or not machine.nvswitches)
    ]


def _is_packaged(machine: Machine, branch: str, origin: str, catalog: Catalog) -> bool:
    if machine.platform and not packagings(machine, branch, origin, catalog):
        return False
    return machine.system is None or versions.matches(branch, machine.system.drivers)


def _needs(cards: list[Gpu], catalog: Catalog) -> Needs:
    return [(card, need) for card in cards if card.capability and (need := catalog.architecture(card.capability))]


def _serving(machine: Machine, needs: Needs, wishes: Wishes, catalog: Catalog) -> list[DriverChoice]:
    branch, flavor = wishes.nvidia_driver_branch, wishes.nvidia_driver_flavor
    loaded = loaded_driver(machine)
    if branch not in ("auto", loaded.branch, *catalog.drivers):
        nearest = listing(versions.neighbours(branch, catalog.drivers))
        raise RefusalError(
            "unknown-driver", f"The catalog has no NVIDIA driver branch {branch}. The nearest: {nearest}."
        )
    release = wishes.driver_release
    kept = [loaded] if is_loaded(machine, wishes) and not _objection(loaded, needs) else []

    offered = [
        DriverChoice("install", row.branch, each, release if "." in release else None)
        for row in sorted(catalog.drivers.values(), key=_preference)
        for each in row.flavors
        if branch in ("auto", row.branch) and flavor in ("auto", each)
    ]
    serving = [driver for driver in offered if not _objection(driver, needs)]
    origin = wishes.nvidia_driver_source
    packaged = [driver for driver in serving if _is_packaged(machine, str(driver.branch), origin, catalog)]
    # `auto` never takes an older branch: other software shares the driver, and may depend on its CUDA level.
    allowed = [driver for driver in packaged if branch != "auto" or driver.at_least(loaded.branch or "0")]
    # Among maintained branches, one that also drives the display card comes first.
    maintained = [driver for driver in allowed if catalog.drivers[str(driver.branch)].maintained]
    allowed.sort(key=lambda driver: driver not in maintained or bool(unserved(machine, driver, catalog)))
    if kept or allowed:
        return kept + allowed

    cards = listing(str(card) for card, __ in needs)
    if packaged:
        raise RefusalError(
            "driver-downgrade",
            f"{cards} would need NVIDIA {packaged[0]} in place of the loaded {loaded.version}, "
            "which supports a newer CUDA. To allow that downgrade, name the branch in nvidia_driver_branch.",
        )
    if serving:
        names = listing((str(driver.branch) for driver in serving), "or")
        where = {"auto": "", "nvidia": " by NVIDIA", "distribution": " by the distribution"}[origin]
        where += " with a fabric manager" if machine.nvswitches else ""
        raise RefusalError(
            "driver-os",
            f"{cards or 'This host'} would need NVIDIA driver {names}, "
            f"which is not packaged{where} for {machine.os_name}.",
        )
    if not offered:
        raise RefusalError("driver-flavor", f"NVIDIA driver {branch} has no {flavor} kernel module.")
    if branch == flavor == "auto":
        wants = listing(f"{card} ({need.name}) needs {_spoken(need)}" for card, need in needs)
        raise RefusalError("driver-conflict", f"No single NVIDIA driver supports all cards: {wants}.")
    raise RefusalError("driver-gpu", str(_objection(offered[0], needs)))


def _supplied(machine: Machine, installer: GuestInstaller, needs: Needs, wishes: Wishes) -> DriverChoice:
    """The proprietary module is preferred, since the open one does not drive the vGPUs of older cards."""
    flavor: DriverFlavor | None = "proprietary" if all("proprietary" in need.flavors for __, need in needs) else "open"
    if wishes.nvidia_driver_flavor != "auto":
        flavor = wishes.nvidia_driver_flavor
    if installer.kind != "run":
        flavor = None
    choice = DriverChoice("install", installer.version.partition(".")[0], flavor, installer.version)
    if has_supplied(machine, wishes):
        choice = DriverChoice("keep", choice.branch, loaded_driver(machine).flavor or flavor, choice.version)
    objection = _objection(choice, needs)
    if objection:
        raise RefusalError("driver-gpu", objection)
    return choice


def _kept(machine: Machine, needs: Needs) -> DriverChoice:
    if machine.driver is None:
        if machine.gpus_declared:
            return DriverChoice("keep", None, None)
        raise RefusalError(
            "no-driver",
            f"{listing(str(card) for card, __ in needs)}: no NVIDIA driver is loaded, and this run installs none.",
        )
    loaded = loaded_driver(machine)
    if machine.smi and machine.smi["status"] == "mismatch":
        raise RefusalError(
            "driver-mismatch",
            f"The NVIDIA libraries on disk do not match the loaded {loaded}, so no new process can use a GPU. "
            "Reboot, or reload the module, when the host is idle.",
        )
    for card, __ in needs:
        if card.driver not in ("nvidia", None):
            raise RefusalError(
                "other-driver",
                f"{card} is bound to {card.driver}, not to NVIDIA's driver. Blacklist {card.driver}, "
                "rebuild the initramfs and reboot.",
            )
    objection = _objection(loaded, needs)
    if objection:
        raise RefusalError("driver-gpu", objection)
    return loaded


def loaded_driver(machine: Machine) -> DriverChoice:
    version, flavor = (machine.driver.version, machine.driver.flavor) if machine.driver else ("", None)
    return DriverChoice("keep", version.partition(".")[0], flavor, version)


def _objection(driver: DriverChoice, needs: Needs) -> str | None:
    for card, need in needs:
        if not versions.matches(driver.branch or "", need.drivers):
            return f"NVIDIA {driver} does not support {card} ({need.name}), which needs {_spoken(need)}."
        first = card.model.first_branch if card.model else ""
        # A driver that is loaded and drives the card needs no entry in the catalog.
        if first and driver.action == "install" and not driver.at_least(first):
            return f"NVIDIA {driver} does not list {card}, which needs a driver from {first}."
        if card.comes_with_arm and driver.flavor == "proprietary" and driver.action == "install":
            return (
                f"NVIDIA's proprietary kernel module does not support {card}: beside a Grace CPU it needs the open one."
            )
        if driver.flavor and driver.flavor not in need.flavors:
            return (
                f"NVIDIA's {driver.flavor} kernel module does not support {card} ({need.name}), "
                f"which needs the {need.flavors[0]} one."
            )
    return None


def _spoken(need: rows.Architecture) -> str:
    flavor = f" with the {need.flavors[0]} module" if len(need.flavors) == 1 else ""
    return f"a driver {versions.in_words(need.drivers)}{flavor}"


def _preference(row: rows.Branch) -> tuple[bool, bool, int]:
    """Lowest first: the maintained long-term branches, then the other maintained ones, then the rest.

    Of two long-term branches the older is the better proven, and serves more cards. Otherwise the newer comes first.
    """
    age = int(row.branch) if row.maintained and row.long_term else -int(row.branch)
    return not row.maintained, not (row.maintained and row.long_term), age
