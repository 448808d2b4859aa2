"""The program that slurmd starts as its HealthCheckProgram. It drains a faulty node, and resumes it once it passes.

Slurm kills it after 60 seconds and only logs its status. So it takes a quick look of its own, leaves the whole
verification to the scheduled check, and changes the node's state itself.
"""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import contextlib
import os
import re
import sys
import textwrap
import time

from .._base import interruption
from .._base.commands import attempt
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._contracts.verification_requests import CheckSettings
from .._detect import host
from .._system import host_lock
from .._system.ledger import Ledger
from .._system.slurm import Slurm, SlurmNode
from . import beside_jobs, card_check, verdict

SERVICE = "gpulab-check.service"
LEDGER = "slurm_health"
_REASON = "gpulab.stack health check"
OUR_REASONS = rf"{re.escape(_REASON)} \([^()]*\)"
_REASON_CHARACTERS = 200
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# One look and four calls to the controller fit into Slurm's 60 seconds.
_LOOK_SECONDS = 30
_CALL_SECONDS = 6
_RECHECK_SECONDS = 600


def main(settings: CheckSettings) -> int:
    os.environ.setdefault("PATH", _PATH)  # slurmd gives it none.
    root = Sysroot()
    try:
        if host_lock.is_taken():  # A look would keep that run from unloading its driver.
            print("Not checked: a run is changing this host's drivers.")
            return 0
        slurm = Slurm.of_this_host(root, os.environ.get("SLURMD_NODENAME"), _CALL_SECONDS)
        if not slurm:
            raise StackError("This host is not a Slurm node: no slurmd runs, and no slurm.conf names it.")
        if not any(map(_is_our_concern, slurm.nodes())):
            print("Not checked: the node is out of service for another reason.")
            return 0
        seen = _quick_look(settings, root)
        verdict.record(seen, whole=False)
        found = verdict.last()
        if found:
            for node in slurm.nodes():  # Someone may have drained it during the look.
                _act(slurm, node, found, looks_well=not seen)
    except (StackError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    faults = found["faults"] if found else []
    print("\n".join(faults) or "No fault was found.")
    return 1 if faults else 0


def _is_our_concern(node: SlurmNode) -> bool:
    return node.in_service or node.is_drained_for(OUR_REASONS)


def _quick_look(settings: CheckSettings, root: Sysroot) -> list[str]:
    """The faults that show without starting work on a card."""
    deadline = time.monotonic() + _LOOK_SECONDS
    faults: list[str] = []
    try:
        with interruption.when(lambda: time.monotonic() > deadline):
            cards = card_check.examine(root, host.hardware(root), settings["requests"])
            faults += card_check.sentences(cards, serious=True)
            faults += beside_jobs.failures(beside_jobs.up_to_the_driver(settings["requests"], root))
    except interruption.Interrupted:
        faults.append(f"The GPUs or their driver did not answer in {_LOOK_SECONDS} seconds.")
    except StackError as error:  # Such as a root with no environment, which says nothing against the node.
        print(error, file=sys.stderr)
    return faults


def _act(slurm: Slurm, node: SlurmNode, found: verdict.Verdict, *, looks_well: bool) -> None:
    if not _is_our_concern(node):
        return
    own = Ledger.of(LEDGER)
    note = own.notes.get("slurm")
    if not found["faults"]:
        if not node.in_service:
            slurm.end_drain(node, note)
        return
    reason = reason_for(found["faults"])
    newer = slurm.noted(note, [node])
    if newer != note:
        with contextlib.suppress(OSError):  # A full disk must not keep a faulty node in service.
            own.note(slurm=newer)
    if node.in_service or node.reason != reason:
        slurm.drain(node, reason)
    is_old = found["verified"] is None or time.monotonic() - found["verified"] > _RECHECK_SECONDS
    if looks_well and is_old and not node.has_jobs:  # The fault may be gone, and the timer may be a day away.
        attempt("systemctl", "start", "--no-block", SERVICE, timeout=2)


def reason_for(faults: list[str]) -> str:
    """One line, whose closing bracket shows that nobody has added to it."""
    text = re.sub(r'[()"]', "", " ".join(faults))
    return f"{_REASON} ({textwrap.shorten(text, _REASON_CHARACTERS, placeholder=' ...')})"
