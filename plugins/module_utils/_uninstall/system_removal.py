"""Takes off what the ledgers list, through each role's own removal. It needs root and the host's lock."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import cast

from .._base import operating_system
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.removal import DRIVER_PARTS
from .._contracts.system_calls import ToolkitsSettings
from .._contracts.system_requests import (
    DockerRequest,
    DriverRequest,
    DriverRole,
    PackageManagerName,
    RocmRequest,
    ToolkitsRequest,
)
from .._detect import activity, pci, udev
from .._image import runners
from .._install.docker.setup import DockerSetup
from .._install.driver import nvidia_packages
from .._install.driver.nvidia_driver import SIGNS
from .._install.driver.slurm_drain import REASON
from .._install.rocm.access import DeviceAccess
from .._install.rocm.releases import RocmReleases
from .._install.toolkit.toolkits import Toolkits
from .._packages.apt import Apt
from .._packages.bundled_repositories import LASTING
from .._packages.dnf import Dnf
from .._packages.installer import PackageInstaller
from .._schedule import sharing, slurm_health, timer, verdict
from .._system import ledger, services
from .._system.ledger import Ledger
from .._system.ledger_notes import SlurmNote
from .._system.slurm import Slurm
from .deleting import delete, remove_if_empty
from .tally import Tally

_CACHE = Path("/var/cache/gpulab")
_DRIVERS: dict[DriverRole, tuple[str, str]] = {
    "nvidia_driver": ("nvidia", "NVIDIA's driver"),
    "rocm_driver": ("amd", "AMD's driver"),
}


def is_there() -> bool:
    return any(map(os.path.lexists, (ledger.FOLDER, _CACHE, *_scratch_folders())))


def _scratch_folders() -> list[Path]:
    return sorted(_CACHE.parent.glob(f"{_CACHE.name}-scratch-*"))


def _half_installed_driver(installer: PackageInstaller) -> list[str]:
    unfinished = installer.manager.unfinished()
    parts = (each for each in installer.manager.installed() if each.name in unfinished)
    return [each.name for each in parts if nvidia_packages.owns(each) or each.name.startswith("amdgpu")]


def _folders(own: Ledger) -> dict[str, str]:
    """The folder of each CUDA toolkit or ROCm release in a ledger, by its title."""
    if own.role == "cuda_toolkit":
        return {f"CUDA {each}": f"/usr/local/cuda-{each}" for each in own.toolkits}
    return {f"ROCm {version}": each["folder"] for version, each in own.notes.get("releases", {}).items()}


class SystemRemoval:
    def __init__(self, tally: Tally, *, drivers: bool) -> None:
        self._tally, self._drivers, self._root = tally, drivers, Sysroot()
        release = operating_system.os_release(self._root)
        family = f"{release.get('ID')} {release.get('ID_LIKE')}".split()
        self._manager: PackageManagerName = "apt" if {"debian", "ubuntu"}.intersection(family) else "dnf"

    def remove_units(self) -> None:
        """Remove the scheduled check and an image's boot gate. They go first, since they run the environments."""
        tally, check, gate = self._tally, Ledger.of(sharing.LEDGER), Ledger.of("image")
        if check.is_empty and gate.is_empty:
            return
        self._mention_a_faulty_node()
        if timer.HEALTH_PROGRAM in check.files:
            tally.concerns.append(f"If slurm.conf has HealthCheckProgram={timer.HEALTH_PROGRAM}, delete that line.")
        if not check.is_empty and tally.goes(f"the scheduled check ({timer.TIMER}) and its metrics"):
            timer.remove("", check_mode=False)
        # The gate's service is not stopped, since that would stop the runners that require it.
        if not gate.is_empty and tally.goes(f"the image's check at boot ({runners.SERVICE})"):
            gone = gate.delete(gate.files)
            remove_if_empty(Path(each).parent for each in gone if each.endswith((".d/gpulab.conf", runners.GENERATOR)))
            tally.concerns += gate.warnings
        if tally.act and (users := activity.containers(self._root, SIGNS)):
            tally.concerns.append(
                f"Run `systemctl daemon-reload` later. Now it could take the GPU from a container: {listing(users)}."
            )
        elif tally.act:
            services.reread_units()

    def remove_software(self, *, finishes: bool) -> None:
        """Remove what lies above the drivers, in the reverse of the order in which site installs it.

        While a driver that goes is half installed, no other package can be removed. The last step does that then.
        """
        for role, remove in (("gpu_containers", self._docker), ("cuda_toolkit", self._toolkits), ("rocm", self._rocm)):
            own = Ledger.of(role)
            if not own.is_empty:
                installer = PackageInstaller(Apt() if self._manager == "apt" else Dnf(), own, False, role, {}, {})
                if driver := _half_installed_driver(installer):
                    self._await_the_driver(driver, own, finishes=finishes)
                    continue
                if self._tally.act and installer.manager.unfinished():
                    installer.manager.repair()
                remove(installer)
                self._tally.concerns += own.warnings

    def drivers(self, *, finishes: bool) -> dict[DriverRole, DriverRequest]:
        """The requests for the drivers that go, and for those that stay on a host which a change has left drained."""
        requests: dict[DriverRole, DriverRequest] = {}
        cards = pci.scan(self._root)[0]
        for role, (vendor, title) in _DRIVERS.items():
            own = Ledger.of(role)
            if own.is_empty:
                continue
            if not self._drivers:
                self._tally.staying.append(
                    f"{title} stays, with its repository and settings. To remove what gpulab.stack installed of it, "
                    "run again with -e gpu_host_uninstall_drivers=true."
                )
            elif not self._tally.act:
                self._tally.goes(DRIVER_PARTS[role])
            elif finishes and not (own.packages or own.files or own.holds or "initramfs" in own.notes):
                self._hand_over(own.notes.get("slurm"))
                Ledger(role).save()  # Saving an empty one deletes it.
                continue
            if self._drivers or own.notes.get("drained"):
                requests[role] = {
                    "manager": self._manager,
                    "locks": True,
                    "hands_off": not self._drivers,
                    "action": "keep",
                    "asked": False,
                    "kernel": "",
                    "addresses": [each["address"] for each in cards if each["vendor"] == vendor and each["address"]],
                    "dkms_repository": None,
                    "sources": [],
                }
        return requests

    def remove_records(self) -> None:
        """Delete our folders, except what a driver that stays needs, and the copies of files that someone edited."""
        tally, copies = self._tally, ledger.FOLDER / "edited"
        drivers = [each for each in map(Ledger.of, _DRIVERS) if not each.is_empty]
        leftovers = [*_scratch_folders(), verdict.FILE]
        leftovers += [] if drivers else [LASTING, *_CACHE.glob("previous-*")]
        found = [str(each) for each in leftovers if os.path.lexists(each)]
        if found and tally.goes(listing(found)):
            delete(leftovers)
        if tally.act:
            remove_if_empty([Path(timer.PROGRAM).parent, _CACHE, ledger.FOLDER, ledger.FOLDER / "vgpu", copies])
        if any(copies.glob("*")):
            tally.staying.append(f"{copies} stays. It has copies of the files that someone had edited by hand.")

    def _await_the_driver(self, packages: list[str], own: Ledger, *, finishes: bool) -> None:
        ours = {name for role in _DRIVERS for name in Ledger.of(role).packages}
        if finishes or not (self._drivers and ours.issuperset(packages)):
            raise StackError(
                f"A change of the GPU driver was interrupted, and left {listing(packages)} half installed. Run "
                "gpulab.stack.site to finish it. If gpulab.stack installed that driver, you can also remove it with "
                "-e gpu_host_uninstall_drivers=true."
            )
        self._require_unused(own)
        if not self._tally.act:
            self._tally.goes(f"what the role {own.role} installed")

    def _docker(self, installer: PackageInstaller) -> None:
        own, tally = installer.ledger, self._tally
        if any(name.startswith("docker") for name in own.packages):
            tally.staying.append("Docker stays, since it may hold other people's images and volumes.")
        request: DockerRequest = {
            "state": "absent",
            "manager": self._manager,
            "unsupported": "",
            "repository": None,
            "has_docker": True,
            "nvidia": True,
            "amd": False,
        }
        # With `restart` a look goes on past the containers, so that they are named with the other obstacles.
        setup = DockerSetup(installer, request, {"restart": not tally.act, "remove_conflicts": False}, tally.act)
        if setup.perform()["changed"]:
            tally.goes("NVIDIA's Container Toolkit, and its runtime in Docker's settings")
            if users := activity.containers(self._root, SIGNS):
                tally.obstacles.append(f"NVIDIA's Container Toolkit is in use: {listing(users)}.")
        if tally.act:
            own.delete(own.files)
            Ledger(own.role).save()

    def _toolkits(self, installer: PackageInstaller) -> None:
        own, tally = installer.ledger, self._tally
        self._require_unused(own)
        tally.goes(f"what gpulab.stack installed of CUDA {listing(own.toolkits)}".strip())
        # A removal reads nothing else of these.
        request = cast(ToolkitsRequest, {"named": []})
        toolkits = Toolkits(installer, request, cast(ToolkitsSettings, {"state": "absent"}), tally.act)
        tally.concerns += toolkits.remove()["notes"]

    def _rocm(self, installer: PackageInstaller) -> None:
        """Access to the cards belongs with the driver, since people's own ROCm wheels need it too."""
        own, tally = installer.ledger, self._tally
        releases = own.notes.get("releases", {})
        self._require_unused(own)
        has_access = udev.OUR_FILE in own.files or own.notes.get("members")
        if has_access and not self._drivers:
            tally.staying.append("Users keep their access to AMD's GPUs, unless gpu_host_uninstall_drivers is true.")
        elif has_access and tally.goes("the access to AMD's GPUs that gpulab.stack granted"):
            system = operating_system.describe(self._root)
            DeviceAccess(self._root, own, act=True, own_nodes=not (system["container"] or system["wsl"])).revoke()
        if releases or own.packages or set(own.files) - {udev.OUR_FILE}:
            tally.goes(f"what gpulab.stack installed of ROCm {listing(releases)}".strip())
            RocmReleases(installer, cast(RocmRequest, {"named": []}), tally.act).remove(keeping=[udev.OUR_FILE])

    def _require_unused(self, own: Ledger) -> None:
        for what, folder in _folders(own).items():
            self._tally.require_unused(what, Path(os.path.realpath(folder)))

    def _mention_a_faulty_node(self) -> None:
        note = Ledger.of(slurm_health.LEDGER).notes.get("slurm")
        try:
            nodes = Slurm(note["contact"]).nodes() if note else []
        except StackError as error:
            self._tally.concerns.append(f"The health check may have drained this host in Slurm. {error}")
            return
        for node in (each for each in nodes if each.is_drained_for(slurm_health.OUR_REASONS)):
            self._stays_drained(node.name, f"the health check found a fault: {node.reason}")

    def _hand_over(self, note: SlurmNote | None) -> None:
        """A node without a driver must get no GPU job, so our drain becomes the administrator's."""
        if note:
            slurm = Slurm(note["contact"])
            for node in (each for each in slurm.nodes() if each.is_drained_for(re.escape(REASON))):
                slurm.drain(node, "no GPU driver")
                self._stays_drained(node.name, "it has no GPU driver")

    def _stays_drained(self, node: str, cause: str) -> None:
        self._tally.concerns.append(
            f"The Slurm node {node} stays drained, because {cause}. "
            f"Run `scontrol update NodeName={node} State=RESUME` when it can take jobs again."
        )
