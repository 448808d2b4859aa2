"""Keeping Slurm's jobs off a host from the moment that a change needs it idle until it is verified."""

from __future__ import annotations

import re
from functools import cached_property

from ..._base.errors import StackError
from ..._base.sysroot import Sysroot
from ..._base.text import listing
from ..._contracts.system_calls import DriverSettings
from ..._system.ledger import Ledger
from ..._system.ledger_notes import SlurmNote, has_unfinished_change
from ..._system.slurm import Slurm, SlurmNode

REASON = "gpulab.stack changes the GPU driver"
_OURS = re.escape(REASON)


class SlurmDrain:
    """The role's ledger notes a drain before it is made, so that a later run ends it after a cut or a reboot."""

    def __init__(self, root: Sysroot, ledger: Ledger, settings: DriverSettings, warnings: list[str]) -> None:
        self._root = root
        self._ledger = ledger
        self._settings = settings
        self._warnings = warnings
        self._was_empty = False  # Whether this call has seen the node out of service, and without jobs.
        self.steps: list[str] = []

    @cached_property
    def _slurm(self) -> Slurm | None:
        """The note stands in for a slurmd that is stopped, or has not started yet."""
        note = self._ledger.notes.get("slurm")
        return Slurm(note["contact"]) if note else Slurm.of_this_host(self._root)

    def foresee(self) -> None:
        """Say what a change would do in Slurm, and refuse the change if Slurm cannot be asked."""
        if not self._settings["slurm"]:
            return
        try:
            nodes = self._slurm.nodes() if self._slurm else []
        except StackError as error:
            raise StackError(
                f"Slurm does not answer, so the node cannot be drained, and the driver stays as it is. {error} "
                "Run again when `scontrol show node` works on this host, or set gpu_host_slurm: false."
            ) from error
        if not nodes:
            self._warnings.append("gpu_host_slurm is set, but this host is not a Slurm node, so nothing is drained.")
        self.steps += [f"drain the Slurm node {node.name}" for node in nodes if node.in_service]

    def causes(self) -> list[str]:
        """Drain the node if this step may, and return a phrase for each way in which Slurm keeps the host busy.

        Only the controller knows of an allocation that runs nothing yet, and of a job whose Epilog still runs.
        """
        try:
            slurm = self._slurm if self._settings["slurm"] else None
            if not slurm:
                return []
            nodes = slurm.nodes()
            if self._settings["slurm_drains"] and any(node.in_service for node in nodes):
                self._was_empty = False
                self._drain(slurm, [node for node in nodes if node.in_service])
                nodes = slurm.nodes()  # A job may have started just before the drain.
            self._keep_failures(slurm, nodes)
        except StackError as error:
            # No job starts on a drained node while the controller is away, so a change that has begun goes on.
            return [] if self._was_empty else [f"Slurm does not answer, and may have jobs here ({error})"]
        self._was_empty = not any(node.in_service or node.has_jobs for node in nodes)
        jobs = [f"Slurm has a job on {node.name}" for node in nodes if node.has_jobs]
        # Slurm would do that when the last job ends, which is just when the change begins.
        return jobs + [f"Slurm is to reboot or power down {node.name}" for node in nodes if node.goes_down_when_idle]

    def _drain(self, slurm: Slurm, nodes: list[SlurmNode]) -> None:
        note = slurm.noted(self._ledger.notes.get("slurm"), nodes)
        self._ledger.note(drained=True, slurm={**note, "in_site": self._settings["in_site"]})
        for node in nodes:
            slurm.drain(node, REASON)
            self.steps.append(f"drained the Slurm node {node.name}")

    def _keep_failures(self, slurm: Slurm, nodes: list[SlurmNode]) -> None:
        """Note the failures since our drain. The log may be rotated during the wait, or go with the reboot."""
        note = self._ledger.notes.get("slurm")
        if note and self._settings["slurm_drains"]:
            newer = slurm.noted(note, [node for node in nodes if node.is_drained_for(_OURS)])
            if newer != note:
                self._ledger.note(slurm=newer)

    def end(self) -> None:
        """Resume what we drained, even if gpu_host_slurm has been unset since. Call it only on a host that is fit."""
        note = self._ledger.notes.get("slurm")
        if not note:
            return
        slurm, awaited = Slurm(note["contact"]), self._awaited(note)
        try:
            nodes = [node for node in slurm.nodes() if node.name in note["failures"] and not node.in_service]
            if awaited and any(node.is_drained_for(_OURS) for node in nodes):
                self._warnings.append(f"The host stays drained in Slurm until {awaited}.")
                return
            for node in nodes:
                self._resume(slurm, node, note)
        except StackError as error:
            raise StackError(f"The host is still drained in Slurm. {error} The next run will resume it.") from error
        self._ledger.note(slurm=None)

    def _awaited(self, note: SlurmNote) -> str:
        """What must still happen before the host is fit, although this role is content with it."""
        if self._settings["state"] == "absent":
            return "a run installs a driver again"
        if note["in_site"] and not self._settings["in_site"]:
            return "gpulab.stack.site, which drained it, has verified its environments too"
        unfinished = [other.role for other in self._ledger.others() if has_unfinished_change(other.notes)]
        return f"{listing(unfinished)} has finished its change too" if unfinished else ""

    def _resume(self, slurm: Slurm, node: SlurmNode, note: SlurmNote) -> None:
        if not node.is_drained_for(_OURS):
            self._warnings.append(
                f"The node is not resumed, because something else has changed its state or drain reason: {node}."
            )
            return
        failure = slurm.end_drain(node, note)
        if failure:
            self._warnings.append(f"The Slurm node {node.name} stays drained, since slurmd has logged: {failure}")
        self.steps.append(f"{'changed the reason of' if failure else 'resumed'} the Slurm node {node.name}")
