"""Bringing a host's driver to what the plan says, one safe step after another.

Each step looks at the host rather than at what an earlier one did, so any run finishes one that was cut off.
"""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, field
from typing import Callable

from ..._base.commands import must
from ..._base.errors import StackError
from ..._base.process import Account
from ..._base.text import listing
from ..._contracts.system_results import DriverStatus
from ..._packages.installer import scratch
from ..._packages.model import Order
from ..._system import kernels, kmod, ledger, services
from .driver import Driver, PausedError
from .rehearsal import Rehearsal, rehearsed
from .reloading import Reloader
from .signing import ModuleTrust
from .way_back import WayBack


@dataclass
class ChangeOutcome:
    status: DriverStatus = "ready"
    steps: list[str] = field(default_factory=list)  # What was done, or with the status `needed` what is to be done.
    disruptive: bool = False
    loads_anew: bool = False
    needs_reboot: bool = False  # Whether it is known beforehand that reloading the modules will not do.
    packages: list[str] = field(default_factory=list)
    verified: bool = False
    proof: str = ""
    problem: str = ""


class Change:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._root = driver.root
        self._installer = driver.installer
        self._ledger = driver.installer.ledger
        self._reloader = Reloader(driver)
        self._way_back = WayBack(driver.installer)
        self._loads = not driver.request["kernel"] and driver.has_cards()
        self._first_kernels = driver.kernels  # A rehearsal may choose others, which an undone change does not keep.
        # An error undoes a change that an earlier run has built only if this run got as far as working on it. One
        # that comes while another change is being prepared, as from a repository, says nothing against it.
        self._past_preparing = False
        self._did_more_than_hold = False
        self.outcome = ChangeOutcome()

    def look(self, *, rehearse: bool) -> None:
        """Find the steps that are needed, and change nothing. Only `rehearse` asks the repositories."""
        driver, outcome = self._driver, self.outcome
        if driver.settings["verify_user"] and self._loads:
            Account.named(driver.settings["verify_user"])
        if driver.is_left_alone():
            return
        packages, replaces = self._lacks_packages(), bool(driver.version)
        if rehearse and (packages or self._unbuilt()) and not self._installer.manager.unfinished():
            with rehearsed(driver) as rehearsal:
                packages, replaces = rehearsal.changes, self._replaces(rehearsal)
                outcome.packages = _listed(rehearsal)
                self._require_boot_room(rehearsal)
        elif rehearse and not (packages or self._unbuilt()):
            self._with_optional_packages(lambda rehearsal: outcome.packages.extend(_listed(rehearsal)))
            packages, replaces = bool(outcome.packages), False
        needs = {
            "change the packages": packages,
            f"build the module for {listing(self._unbuilt())}": self._unbuilt(),
            "write its settings": ledger.differing(driver.files()) or self._ledger.notes.get("initramfs"),
            "hold the packages": self._unheld(),
            "load and verify the driver": self._loads and (self._is_unproven() or (packages and replaces)),
        }
        outcome.steps = [step for step, needed in needs.items() if needed]
        outcome.status = "needed" if outcome.steps else "ready"
        reloads = (packages and replaces) or not driver.is_active()
        outcome.disruptive = self._loads and reloads and bool(driver.occupants())
        outcome.loads_anew = self._loads and reloads
        is_pending = self._ledger.notes.get("boot") == kernels.boot_id(self._root)
        outcome.needs_reboot = self._loads and reloads and (driver.awaits_another_kernel() or is_pending)

    def apply(self, *, verify: bool) -> None:
        """Take the steps. If one fails, go back to the previous driver. `verify` proves an unchanged one too."""
        if self._driver.is_left_alone():
            self._prove(wanted=verify)
            return
        try:
            if self._lacks_packages() or self._unbuilt():
                self._change_packages()
            else:
                self._with_optional_packages(self._install)
            self._past_preparing = True
            self._make_bootable()
            if self._loads:
                self._activate(verify=verify)
            else:
                self.outcome.status = "built"
        except PausedError:
            raise
        except StackError as error:
            raise StackError(f"{error}\n{self._undo()}".strip()) from error
        if self._driver.is_changing():
            self._ledger.note(stopped=None)
            self._ledger.delete(self._driver.outdated_files())
            self._way_back.close()

    def remove(self, *, act: bool) -> None:
        driver, outcome = self._driver, self.outcome
        outcome.status = "absent"
        if not (self._ledger.packages or self._ledger.files or self._ledger.holds or "initramfs" in self._ledger.notes):
            return
        if act and self._installer.manager.unfinished():
            self._reloader.require_idle()
            self._installer.manager.repair()
        with scratch("offline") as folder:
            view = self._installer.manager.offline(folder)
            order = self._installer.removal(view, driver.owns)
            outcome.packages = [f"-{each}" for each in order.remove]
            goes = any(map(driver.is_core, order.remove)) or driver.has_own_installer()
            outcome.disruptive = self._loads and goes and bool(driver.occupants())
            if not act:
                outcome.status, outcome.steps = "needed", ["remove what this role installed"]
                return
            kernels.require_boot_room(self._root, driver.kernels)
            self._reloader.require_idle()
            stuck = self._reloader.take_down() if outcome.disruptive else None
            if stuck:
                driver.warnings.append(f"The module {stuck} is in use, and stays loaded until the next reboot.")
            self._ledger.note(initramfs=True)
            outcome.steps.append("removed what this role installed")
            driver.remove_own_installer()
            self._installer.remove(view, order)
        services.reread_units()
        self._rebuild_initramfs()
        if outcome.disruptive and not self._unbuilt():  # The kernel has a module of its own.
            with contextlib.suppress(StackError):
                self._reloader.bring_up()
        self._ledger.note(origin=None, installer=None, stopped=None)
        self._way_back.close()

    def _lacks_packages(self) -> bool:
        return self._driver.lacks_packages() or self._way_back.record.get("built") is False

    def _unbuilt(self) -> list[str]:
        return [kernel for kernel in self._driver.kernels if not self._driver.is_built(kernel)]

    def _unheld(self) -> bool:
        return self._driver.is_managed() and not self._installer.manager.held().issuperset(self._driver.holds())

    def _is_unproven(self) -> bool:
        return self._driver.is_changing() or not self._driver.is_running()

    def _replaces(self, rehearsal: Rehearsal) -> bool:
        driver = self._driver
        return (
            any(map(driver.is_core, rehearsal.replaced))
            or driver.has_foreign_installer()
            or driver.covers_the_kernels_own()
        )

    def _require_boot_room(self, rehearsal: Rehearsal) -> None:
        if rehearsal.changes or self._unbuilt():
            kernels.require_boot_room(self._root, self._driver.kernels)

    def _change_packages(self) -> None:
        if self._installer.manager.unfinished():
            self._finish_interrupted()
        with rehearsed(self._driver) as rehearsal:
            self._require_boot_room(rehearsal)
            if rehearsal.changes:
                self._install(rehearsal)

    def _with_optional_packages(self, action: Callable[[Rehearsal], None]) -> None:
        """Run `action` if optional packages can be added without replacing the driver.

        A failure that leaves no change half done is only a warning.
        """
        driver, manager = self._driver, self._installer.manager
        names = driver.optional_packages()
        if not names or self._way_back.record or manager.unfinished():
            return
        try:
            with rehearsed(driver) as rehearsal:
                helps = any(each.name in names for each in rehearsal.selection.transaction.added)
                if helps and not self._replaces(rehearsal):
                    self._require_boot_room(rehearsal)
                    action(rehearsal)
        except StackError as error:
            if self._way_back.record or manager.unfinished():
                raise
            driver.warnings.append(f"The {driver.title} stays as it is, but {listing(names)} cannot be added. {error}")

    def _install(self, rehearsal: Rehearsal) -> None:
        self._reloader.require_idle()
        view, selection = rehearsal.view, rehearsal.selection
        view.download(selection.order)
        order = view.without_collisions(selection.order)
        self._reloader.require_idle()  # The download may have taken long.

        self._installer.enable(view, rehearsal.repositories)
        if rehearsal.tools_transaction.added:
            self._done(f"installed {listing(each.name for each in rehearsal.tools.install)}")
            self._installer.install(view, rehearsal.tools, rehearsal.tools_transaction, selection.kernel_update)
        if rehearsal.tool_files and self._ledger.write(rehearsal.tool_files):
            self._done("gave DKMS the kernel's compiler")
        if rehearsal.changes_the_driver:
            self._swap(rehearsal, order)

    def _finish_interrupted(self) -> None:
        """Finish a cut-off installation. Refuse if another's package stays broken: it would fail our undoing too."""
        manager = self._installer.manager
        self._reloader.require_idle()
        before = manager.unfinished()
        manager.repair()
        if manager.unfinished() != before:
            self._done("finished an interrupted installation")
        ours = {*self._ledger.packages, *(each.name for each in manager.installed() if self._driver.owns(each))}
        others = [name for name in manager.unfinished() if name not in ours]
        # A kernel's package fails for as long as this driver's module does not build for it.
        others = [name for name in others if not (re.match("linux-(image|headers|generic)", name) and self._unbuilt())]
        if others and not self._way_back.record:
            raise StackError(
                f"The installation of {listing(others)} is broken, and would break this change too. "
                "Run `dpkg --configure --pending`, and mend what it reports."
            )

    def _swap(self, rehearsal: Rehearsal, order: Order) -> None:
        """Save a way back, take the loaded driver down, and install the new one's packages."""
        driver, selection = self._driver, rehearsal.selection
        replaces = self._replaces(rehearsal)
        at_stake = self._loads and replaces and driver.is_active()  # A driver that drives the cards would be lost.
        if at_stake and driver.needs_dkms(rehearsal.source):
            ModuleTrust(driver).require_enrolment()
        if at_stake and driver.awaits_another_kernel():
            self._require_consent_to_reboot(f"only the kernel {driver.kernels[0]} gets a module", asked=False)
        faulty = at_stake and not self._works()
        if at_stake and self._way_back.record.get("built"):
            self._way_back.close()  # The driver that runs now is the one to return to.
        fresh = not self._way_back.record
        self._way_back.open(rehearsal, [*selection.files, *driver.files()])
        try:
            stuck = self._reloader.take_down() if self._loads and replaces else None
            if stuck and at_stake:
                asked = driver.request["asked"] and driver.request["action"] == "install"
                self._require_consent_to_reboot(f"the module {stuck} is in use", asked=asked)
        except StackError:
            if fresh:
                self._way_back.close()
            raise
        self._past_preparing = True
        known = self._way_back.record  # What was true of an unfinished change before this one stays true.
        self._way_back.update(
            {
                "replaces": replaces or known.get("replaces"),
                "lost": at_stake or known.get("lost"),
                "faulty": faulty or known.get("faulty"),
                "covers": driver.covers_the_kernels_own() or known.get("covers"),
            }
        )
        self._done(f"installed the {driver.title} {selection.version}")
        self.outcome.packages = _listed(rehearsal)
        self._ledger.add_packages(each.name for each in rehearsal.added if driver.owns(each))
        self._ledger.note(initramfs=True, boot=None, origin=driver.origin_after(rehearsal.source, rehearsal.added))
        self._ledger.write(selection.files)
        driver.run_foreign_uninstaller()
        driver.begin_installer()
        try:
            with kmod.barred(driver.main_module) if self._loads else contextlib.nullcontext():
                self._installer.install(rehearsal.view, order, selection.transaction, selection.kernel_update)
                driver.run_installer()
        except StackError as error:
            source = driver.dkms_source()
            why = kmod.diagnosis(*source) if source else ""
            raise StackError(
                f"The module of {selection.version} does not build. {why}" if why else str(error)
            ) from error
        must("Indexing the libraries", "ldconfig")
        services.reread_units()  # The packages bring units, and not every package reloads systemd.

    def _require_consent_to_reboot(self, reason: str, *, asked: bool) -> None:
        """Pause unless a reboot is allowed, or the user `asked` for another version and so agreed to lose this one."""
        if not (asked or self._driver.settings["reboot"]):
            raise PausedError(
                "reboot-needed",
                f"Replacing the working {self._driver.title} needs a reboot, since {reason}. It stays as it is. "
                "Allow a reboot with gpu_host_reboot: true.",
            )

    def _works(self) -> bool:
        try:
            self._driver.prove()
        except StackError:
            return False
        return True

    def _make_bootable(self) -> None:
        """Hold the packages, and see that each kernel has its module and an initramfs that lets it load."""
        driver = self._driver
        rewrites = self._unbuilt() or ledger.differing(driver.files()) or self._ledger.notes.get("initramfs")
        if rewrites and not self._way_back.record:
            self._reloader.require_idle()  # Before the holds, so that a busy host is left as it was.
        if driver.is_managed() and not self._ledger.notes.get("origin"):
            self._ledger.note(origin=driver.present_origin())  # Taken over as it stands.
        if self._unheld() or (driver.is_managed() and self._way_back.record.get("built") is False):
            self.outcome.steps.append("held the packages")
            self._installer.hold_only(driver.holds())
        if rewrites:
            if self._way_back.record and not self._way_back.record.get("replaces"):
                self._reloader.require_idle()
            kernels.require_boot_room(self._root, driver.kernels)
            self._ledger.note(initramfs=True)
            self._build(self._unbuilt())
            written = self._ledger.write(driver.files())
            if any("/systemd/" in path for path in written):
                services.reread_units()
            self._done("wrote its settings and rebuilt the initramfs")
            self._rebuild_initramfs()
        if self._way_back.record:
            self._way_back.update({"built": True})

    def _build(self, unbuilt: list[str]) -> None:
        source = self._driver.dkms_source()
        for kernel in unbuilt:
            if source:
                self._done(f"built the module for {kernel}")
                kmod.build(*source, kernel)
            if not self._driver.is_built(kernel):
                raise StackError(
                    f"The kernel {kernel} has no module of the {self._driver.title} {self._driver.version or ''}, and "
                    "the installed packages cannot supply one. Update the driver to its newest patch release, or "
                    "choose another version."
                )

    def _rebuild_initramfs(self) -> None:
        for kernel in self._driver.kernels:
            kernels.rebuild_initramfs(self._root, kernel)
        self._ledger.note(initramfs=False)

    def _activate(self, *, verify: bool) -> None:
        driver = self._driver
        unproven = self._is_unproven()
        if not driver.is_active():
            ModuleTrust(driver).require_trusted_modules(self._done)
            if driver.awaits_another_kernel():
                self._pause_for_reboot(f"only the kernel {driver.kernels[0]} has its module")
            stuck = self._reloader.take_down()
            if stuck:
                self._pause_for_reboot(f"the module {stuck} is in use")
        elif not driver.is_running():
            self._reloader.require_idle()  # A fabric manager that starts sets the links up anew.
        if unproven or self._did_more_than_hold:
            self._done("started the driver")
            self._reloader.bring_up()
        self._prove(wanted=verify or unproven)

    def _pause_for_reboot(self, reason: str) -> None:
        """Ask for a reboot, but only once: if the host has rebooted since it was last asked, that did not help."""
        boot = kernels.boot_id(self._root)
        if self._ledger.notes.get("boot", boot) != boot:
            self._ledger.note(boot=None)
            raise StackError(
                f"Even after a reboot {reason}. Look at the boot loader's default, the kernel's command line, "
                "the initramfs and /etc/modules-load.d."
            )
        self._ledger.note(boot=boot)
        raise PausedError(
            "reboot-pending",
            f"The {self._driver.title} {self._driver.version} is installed, but {reason}. Until a reboot, "
            "no new job can use a GPU.",
        )

    def _prove(self, *, wanted: bool) -> None:
        if wanted and self._driver.has_cards():
            try:
                proof = self._driver.prove()
            except StackError as error:
                if self._way_back.record.get("faulty"):
                    raise PausedError(
                        "failed", f"{error}\nThe previous driver failed too, so this one stays."
                    ) from error
                raise
            self.outcome.verified, self.outcome.proof = proof["verified"], proof["proof"]

    def _undo(self) -> str:
        """Go back to the previous driver after an error. Return a sentence that says how that went."""
        driver, record = self._driver, self._way_back.record
        had_one = record.get("previous") or record.get("covers") or record.get("installer")
        if not record or (record["built"] and not (had_one and self._past_preparing)):
            return ""
        try:
            stuck = self._reloader.take_down() if self._loads and record.get("replaces") else None
            self._ledger.note(initramfs=True)
            if self._ledger.notes.get("installer") != record.get("installer"):
                driver.remove_own_installer()
            self._way_back.restore(kernels.running(self._root))
            driver.kernels = self._first_kernels
            driver.restore_installer()
            must("Indexing the libraries", "ldconfig")
            services.reread_units()
            if record["previous"] or record.get("installer"):
                with contextlib.suppress(StackError):  # It need not fit the next kernel; it may be going for that.
                    self._build(self._unbuilt())
            self._rebuild_initramfs()
            self._way_back.close()
            if not had_one:
                return "Its packages are removed again."
            if self._loads and (driver.is_active() or not stuck):
                try:
                    self._reloader.bring_up()
                except StackError:
                    if record.get("lost") and not record.get("faulty"):
                        raise
                    return f"The previous driver, {driver.version}, is back in place. It did not work before either."
                self._ledger.note(stopped=None)
        except StackError as error:
            if self._loads and not self._unbuilt() and not driver.occupants():
                with contextlib.suppress(StackError):  # Whichever driver is whole is better than none.
                    self._reloader.bring_up()
            return f"Going back to the previous driver failed too, and the next run will try again: {error}"
        running = "and running" if driver.is_active() else "and loads at the next boot"
        return f"The previous driver, {driver.version}, is back in place {running}."

    def _done(self, step: str) -> None:
        self.outcome.steps.append(step)
        self._did_more_than_hold = True


def _listed(rehearsal: Rehearsal) -> list[str]:
    transaction = rehearsal.selection.transaction
    return [*(f"+{each}" for each in transaction.added), *(f"-{each}" for each in transaction.removed)]
