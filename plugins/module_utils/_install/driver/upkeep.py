"""The package manager's settings around a driver. Changing them disturbs no job, so it is done on a busy host too."""

from __future__ import annotations

import inspect
import shlex
from pathlib import Path

from ..._base import trust
from ..._base.commands import must
from ..._base.sysroot import Sysroot
from ..._base.text import listing
from ..._packages import apt
from ..._system import ledger
from ..._system.ledger import HEADER, File
from . import kernel_gate
from .driver import Driver

_OTHERWISE = "leave the nvidia_driver role out"


class DriverUpkeep:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._ledger = driver.installer.ledger
        self._script = str(ledger.FOLDER / "kernel_gate.py")
        self._hook = str(apt.settings_file("apt.conf.d/99gpulab-kernel"))
        self._pins = str(apt.settings_file(apt.KERNEL_PINS))
        self._command = ["/usr/bin/python3", "-I", self._script, self._pins]

    def perform(self, *, act: bool) -> list[str]:
        """Return the corrections that are due, and with `act` make them."""
        driver, bundle = self._driver, self._driver.installer.bundle
        only_gathers = act and bundle is not None and not bundle.lasts  # Making a bundle changes no host.
        if not driver.request["locks"] or driver.settings["state"] == "absent" or only_gathers:
            return []
        return [*driver.installer.mend(act=act), *self._release(act=act), *self._gate(act=act)]

    def review_kernels(self) -> None:
        """Decide anew which kernels must wait, as apt does whenever it has fetched its lists."""
        if self._script in self._ledger.files:
            trust.require(self._script, _OTHERWISE)
            must("Looking for kernels that lack a module", *self._command)

    def warnings(self) -> list[str]:
        waiting = kernel_gate.waiting(Sysroot().text(self._pins)) if self._pins in self._ledger.files else []
        text = f"apt keeps back the kernel {listing(waiting)}, which would boot without the {self._driver.title}."
        return [f"{text} {kernel_gate.ADVICE}"] if waiting else []

    def _release(self, *, act: bool) -> list[str]:
        """Drop our holds and version pins if the driver is now someone else's. They would block its updates."""
        pins = [path for path in self._ledger.files if Path(path).match("preferences.d/00-gpulab-*")]
        if self._driver.is_managed() or not (self._ledger.holds or pins):
            return []
        if act:
            self._ledger.delete(pins)
            self._driver.installer.hold_only([])
        return [f"release the holds on the {self._driver.title}, which this role did not install"]

    def _gate(self, *, act: bool) -> list[str]:
        """Install the kernel gate for a held driver with prebuilt modules, and remove it for any other."""
        if not (self._ledger.holds and self._driver.is_managed() and self._driver.has_prebuilt_modules()):
            stale = [path for path in (self._hook, self._script, self._pins) if path in self._ledger.files]
            if act and stale:
                self._ledger.delete(stale)
            return ["let apt install any kernel again"] if stale else []
        files = {
            self._script: File(HEADER + inspect.getsource(kernel_gate)),
            self._hook: File(f'{HEADER}APT::Update::Post-Invoke {{ "{shlex.join(self._command)} || true"; }};\n'),
        }
        if not ledger.differing(files):
            return []
        if act:
            trust.require(self._script, _OTHERWISE)
            self._ledger.files = sorted({*self._ledger.files, self._script, self._pins})
            self._ledger.write(files)
            self.review_kernels()
        return ["keep apt from installing a kernel that has no module of the driver"]
