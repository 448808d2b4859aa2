"""The NVIDIA drivers that could serve every card of a host, best first."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._text import listing
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._inputs import versions
from .machine import Gpu, Machine
from .refusal import RefusalError
from .wishes import Wishes


@dataclass(frozen=True)
class Driver:
    action: str  # keep or install
    branch: str | None  # None: an image builder's, whose driver comes later.
    flavor: str | None
    version: str | None = None

    def at_least(self, version: str) -> bool:
        """Of a branch alone, its last release is meant."""
        if self.branch is None:
            return True
        own = versions.key(self.version or self.branch)
        return own >= versions.key(version)[: len(own)]

    def __str__(self) -> str:
        return f"driver {self.version or self.branch}"


def candidates(machine: Machine, cards: list[Gpu], wishes: Wishes, catalog: Catalog) -> list[Driver]:
    """Never empty: where no driver serves, the refusal says why."""
    needs = [(card, need) for card in cards if (need := catalog.architecture(card.capability))]
    branch, flavor = wishes.nvidia_driver_branch, wishes.nvidia_driver_flavor
    if branch == "keep" or (machine.brings_own_driver and (machine.driver or branch == "auto")):
        return [_kept(machine, needs)]
    if (
        branch != "auto"
        and branch not in catalog.drivers
        and not (machine.driver and machine.driver.version.startswith(branch))
    ):
        raise RefusalError(
            "unknown-driver", f"The catalog has no NVIDIA driver branch {branch}. It has {listing(catalog.drivers)}."
        )

    found = []
    if machine.driver:
        loaded = _loaded(machine)
        if (
            branch in ("auto", loaded.branch)
            and flavor in ("auto", loaded.flavor or flavor)
            and not _objection(loaded, needs)
        ):
            found.append(loaded)
    offered = [
        Driver("install", row.branch, each)
        for row in sorted(catalog.drivers.values(), key=_preference)
        for each in row.flavors
        if branch in ("auto", row.branch) and flavor in ("auto", each)
    ]
    serving = [driver for driver in offered if not _objection(driver, needs)]
    found += [
        driver
        for driver in serving
        if machine.system is None or versions.matches(driver.branch or "", machine.system.drivers)
    ]
    if found:
        return found
    if serving:
        names = listing(dict.fromkeys(str(driver.branch) for driver in serving), "or")
        raise RefusalError(
            "driver-os",
            f"{listing(map(str, cards))} would need NVIDIA driver {names}, "
            f"which is not packaged for {machine.os_name}.",
        )
    if not offered:
        raise RefusalError("driver-flavor", f"NVIDIA driver {branch} has no {flavor} kernel module.")
    if branch == flavor == "auto":
        wants = listing(dict.fromkeys(f"{card} ({need.name}) needs {_spoken(need)}" for card, need in needs))
        raise RefusalError(
            "driver-conflict",
            f"No one NVIDIA driver serves all cards: {wants}. List the cards to use in gpu_host_gpus.",
        )
    raise RefusalError("driver-gpu", str(_objection(offered[0], needs)))


def _kept(machine: Machine, needs: list[tuple[Gpu, rows.Architecture]]) -> Driver:
    if machine.driver is None:
        if machine.gpus_declared:
            return Driver("keep", None, None)
        raise RefusalError(
            "no-driver",
            f"{listing(str(card) for card, _ in needs)}: no NVIDIA driver is loaded, and this run installs none.",
        )
    loaded = _loaded(machine)
    if machine.driver_fault.get("status") == "mismatch":
        raise RefusalError(
            "driver-mismatch",
            f"The NVIDIA libraries on disk do not match the loaded {loaded}, so no new process can use a GPU. "
            "Reboot, or reload the module, when the host is idle.",
        )
    for card, _ in needs:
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


def _loaded(machine: Machine) -> Driver:
    version, flavor = (machine.driver.version, machine.driver.flavor) if machine.driver else ("", None)
    return Driver("keep", version.partition(".")[0], flavor, version)


def _objection(driver: Driver, needs: list[tuple[Gpu, rows.Architecture]]) -> str | None:
    for card, need in needs:
        if not versions.matches(driver.branch or "", need.drivers):
            return f"NVIDIA {driver} does not serve {card} ({need.name}), which needs {_spoken(need)}."
        if driver.flavor and driver.flavor not in need.flavors:
            return (
                f"NVIDIA's {driver.flavor} kernel module does not serve {card} ({need.name}), "
                f"which needs the {need.flavors[0]} one."
            )
    return None


def _spoken(need: rows.Architecture) -> str:
    flavor = f" with the {need.flavors[0]} module" if len(need.flavors) == 1 else ""
    return f"a driver {versions.in_words(need.drivers)}{flavor}"


def _preference(row: rows.Branch) -> tuple[bool, bool, int]:
    """Of two maintained long-term branches the older is the better proven, and serves more cards."""
    age = int(row.branch) if row.maintained and row.long_term else -int(row.branch)
    return not row.maintained, not (row.maintained and row.long_term), age
