"""NVIDIA's driver for vGPU guests. No repository has it, so it comes as a runfile or a package from the user."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from ..._base import delivery, operating_system
from ..._base.commands import attempt
from ..._base.errors import StackError
from ..._contracts.system_results import Proof
from ..._packages.installer import scratch
from ..._packages.model import Order, Package, Transaction, View
from ..._system import ledger, services
from ..._system.ledger import HEADER, File
from ..._system.ledger_notes import InstallerNote, MigLayouts
from . import runfile
from .driver import SOMEONE_ELSES, PackageSource, Selection
from .nvidia_driver import Nvidia

_PACKAGE = "nvidia-linux-grid"
_SOURCE = PackageSource("vgpu", {"module": _PACKAGE})
_LICENSER = "nvidia-gridd.service"
_LICENSER_SETTINGS = "/etc/nvidia/gridd.conf"
_AZURE_LICENCE = "IgnoreSP=FALSE\nEnableUI=FALSE\n"  # As in Microsoft's instructions for the N series.


@dataclass
class VgpuGuest(Nvidia):
    """The ledger's note `installer` says which file is installed. The host keeps a copy of it, as the way back."""

    title = "vGPU guest driver"
    started_at_boot = (_LICENSER,)

    def is_left_alone(self) -> bool:
        is_ours = self._is_ours or (self._note is not None and self.is_changing())
        return self.request["hands_off"] or not (is_ours or self.request["action"] == "install")

    def lacks_packages(self) -> bool:
        cut_off = (self.installer.ledger.notes.get("change") or {}).get("built") is False
        return cut_off or (
            self.request["action"] == "install" and not (self._is_ours and self._note == self._wanted_note)
        )

    def sources(self) -> list[PackageSource]:
        return [_SOURCE if self.lacks_packages() else SOMEONE_ELSES]

    @contextlib.contextmanager
    def installer_at_hand(self) -> Iterator[None]:
        """Copy the file to where only root can change it, and check it there."""
        if not self.lacks_packages():
            yield
            return
        with scratch("vgpu") as folder:
            self._file = folder / _copy(self._wanted_note).name
            self._receive()
            if self._wanted_note["kind"] == "run":
                runfile.unpack(self._file, self._unpacked)
                if b"nvidia-gridd" not in self.root.raw(f"{self._unpacked}/.manifest"):
                    raise StackError(f"{self._name} is not a driver for vGPU guests: it lacks nvidia-gridd.")
            yield

    def select(self, view: View, source: PackageSource, tools: Sequence[Package]) -> Selection:
        if source is SOMEONE_ELSES:
            return super().select(view, source, tools)
        self._require_way_back()
        wanted = self._wanted_note
        order = Order(tools, files=[] if wanted["kind"] == "run" else [self._file], purge=True)
        transaction = view.rehearse(order) if order.install or order.files else Transaction()
        coming = [each for each in transaction.added if each.name.startswith(_PACKAGE)]
        staying = [each for each in self._own_packages if order.files and each.release == wanted["version"]]
        if order.files and [each.release for each in coming or staying] != [wanted["version"]]:
            raise StackError(f"{self._name} is not NVIDIA's package {_PACKAGE} {wanted['version']}.")
        # All of another driver goes, down to nvidia-modprobe, since this one brings the same files.
        names = {each.name for each in coming or staying}
        going = [each for each in self._installed if self.owns(each) and each.name not in names]
        if going:
            order = dataclasses.replace(order, remove=going)
            transaction = view.rehearse(order)
        previous = self._note if self._is_ours else None
        kept = {each.name: _copy(previous) for each in self._own_packages if previous and _copy(previous).exists()}
        return Selection(order, transaction, wanted["version"], runs_installer=not order.files, kept=kept)

    def needs_dkms(self, source: PackageSource) -> bool:
        return True

    def origin_after(self, source: PackageSource, added: Sequence[Package]) -> str | None:
        return _SOURCE.origin

    def files(self) -> dict[str, File]:
        """Azure's licence comes with the machine, and needs two settings. A file of the site's own stays."""
        is_theirs = self.root.exists(_LICENSER_SETTINGS) and _LICENSER_SETTINGS not in self.installer.ledger.files
        if is_theirs or operating_system.cloud(self.root) != "azure":
            return super().files()
        return {**super().files(), _LICENSER_SETTINGS: File(HEADER + _AZURE_LICENCE)}

    def outdated_files(self) -> list[str]:
        """The version pins of an ordinary driver, and the copies of other installers."""
        current = str(_copy(self._note)) if self._note else ""
        files = (Path(each) for each in self.installer.ledger.files if each != current)
        return [str(each) for each in files if each.match("preferences.d/00-gpulab-*") or each.match("vgpu/guest-*")]

    def start(self, remembered: MigLayouts) -> None:
        with self._explaining():
            super().start(remembered)
        problem = services.start(_LICENSER, anew=True)
        if problem:
            self.warnings.append(f"{_LICENSER} does not start, so the vGPU gets no licence:\n{problem}")

    def prove(self) -> Proof:
        with self._explaining():
            return super().prove()

    def has_foreign_installer(self) -> bool:
        return self._has_runfile and self.lacks_packages()

    def has_own_installer(self) -> bool:
        return self._has_runfile and self._is_ours

    def begin_installer(self) -> None:
        wanted, own = self._wanted_note, self.installer.ledger
        own.files = sorted({*own.files, str(_copy(wanted))})
        own.note(installer=wanted)
        with self._file.open("rb") as stream:
            delivery.receive(stream, _copy(wanted), delivery.digest(self._file))

    def run_installer(self) -> None:
        if self._wanted_note["kind"] == "run":
            runfile.install(self.root, self._unpacked, self._wanted_note, self.kernels[0])

    def remove_own_installer(self) -> None:
        is_half_installed = self._note is not None and self.version is None
        if self._has_runfile and (self._is_ours or is_half_installed):
            runfile.uninstall()

    def restore_installer(self) -> None:
        previous = self._note
        if previous and previous["kind"] == "run" and not self.has_own_installer():
            with scratch("vgpu") as folder:
                runfile.unpack(_copy(previous), folder / "previous")
                runfile.install(self.root, folder / "previous", previous, self.kernels[0])
        self.installer.ledger.delete(each for each in self.outdated_files() if "/vgpu/" in each)

    @property
    def _note(self) -> InstallerNote | None:
        return self.installer.ledger.notes.get("installer")

    @property
    def _wanted_note(self) -> InstallerNote:
        installer = self.request["installer"]
        return {"version": installer["version"], "kind": installer["kind"], "flavor": self.request["flavor"]}

    @property
    def _name(self) -> str:
        return self.request["installer"]["name"]

    @property
    def _unpacked(self) -> Path:
        return self._file.with_name("unpacked")

    @property
    def _is_ours(self) -> bool:
        return self._note is not None and self._note["version"] == self.version

    @property
    def _own_packages(self) -> list[Package]:
        return [each for each in self._installed if each.name.startswith(_PACKAGE)]

    @property
    def _has_runfile(self) -> bool:
        return runfile.is_installed(self.root) and not self._own_packages

    def _receive(self) -> None:
        """Take the controller's upload. A change that was cut off, or that a reboot has paused, has the host's copy."""
        upload, copy = self.request["installer"].get("upload"), _copy(self._wanted_note)
        if upload and Path(upload["path"]).exists():
            source, sha256 = Path(upload["path"]), upload["sha256"]
        elif copy.exists():
            source, sha256 = copy, delivery.digest(copy)
        else:
            raise StackError(f"{copy} is gone. Remove the driver with nvidia_driver_state: absent, and run again.")
        with source.open("rb") as stream:
            delivery.receive(stream, self._file, sha256)

    def _require_way_back(self) -> None:
        """Only a runfile of which the host has a copy can be put back."""
        has_copy = self._note is not None and _copy(self._note).exists() and (self._is_ours or self.is_changing())
        if self._has_runfile and not (has_copy or self.installer.removes_conflicts):
            raise StackError(
                f"The driver {self.version} came from a runfile that this role has no copy of, so a failed change "
                "could not be undone. Set nvidia_driver_remove_conflicts: true to go on without a way back."
            )

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        """Add the cause to an error, if it is that the hypervisor has rejected this driver."""
        try:
            yield
        except StackError as error:
            since_loading = attempt("dmesg", timeout=60).stdout.rpartition("NVRM: loading NVIDIA")[2]
            said = re.findall(r"NVRM: Xid \(.*\): 78,.*", since_loading)[-1:]
            if not said:
                raise
            raise StackError(
                f"{error}\n{said[0]}\nThe hypervisor rejects the driver {self.version}. Set "
                "nvidia_driver_vgpu_installer to a guest driver from the hypervisor's own vGPU release."
            ) from error


def _copy(installer: InstallerNote) -> Path:
    return ledger.FOLDER / "vgpu" / f"guest-{installer['version']}.{installer['kind']}"
