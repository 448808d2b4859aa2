"""Verifying a host by its driver, where it has no environment that would use the cards."""

from __future__ import annotations

import os
from typing import Sequence

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.environment_results import Check
from .._contracts.facts import GpuFacts, Vendor
from .._contracts.verification_requests import DriverAlone
from .._detect import host, occupancy
from .driver import nvidia_proof


def verify(wanted: DriverAlone, root: Sysroot) -> Check:
    """See that the driver offers each card, and give the outcome as an environment's. No kernel is run."""
    cause = None
    try:
        prove(wanted, root, compute=False)
    except StackError as error:
        cause = str(error)
    is_full = cause and occupancy.OUT_OF_MEMORY.search(cause)  # Even starting the driver can fail on a full card.
    return {
        "name": "driver",
        "generation": 0,
        "current": True,
        "has_predecessor": False,
        "python": "",
        "accelerator": None,
        "image": None,
        "versions": {},
        "status": "busy" if is_full else "failed" if cause else "passed",
        "rung": None if cause else "driver",
        "failed_rung": "driver" if cause else None,
        "cause": cause,
        "log": "",
        "verified": False,
        "user": wanted["user"] or "",
        "found": {},
        "repeated": True,
    }


def prove(wanted: DriverAlone, root: Sysroot, *, compute: bool) -> str:
    """Raise unless the driver serves every card, and otherwise say what was tried."""
    facts, said = host.hardware(root), []
    cards, user = cards_of(wanted["vendors"], facts["gpus"]), wanted["user"] if os.geteuid() == 0 else None
    if wanted["addresses"]:
        cards = [gpu for gpu in cards if gpu["address"] in wanted["addresses"]]
    if gone := [each for each in wanted["addresses"] if each not in {gpu["address"] for gpu in cards}]:
        raise StackError(f"The GPU at {listing(gone)} is gone. If you removed or moved it, run gpulab.stack.site.")
    if not cards:
        raise StackError("This machine has no GPU of the vendor that it was set up for.")
    if nvidia := [gpu for gpu in cards if gpu["vendor"] == "nvidia"]:
        advice = "See `journalctl --unit nvidia-fabricmanager`."
        proof = nvidia_proof.prove(root, nvidia, "compute" if compute else "driver", user, lambda: advice)
        if not (proof["verified"] or (not compute and nvidia_proof.OFFERED in proof["proof"])):
            raise StackError(proof["proof"])
        said.append(proof["proof"] if compute else f"{nvidia_proof.OFFERED}; no kernel was run")
    if amd := [gpu["address"] for gpu in cards if gpu["vendor"] == "amd" and gpu["address"]]:
        offered = facts["amdgpu_driver"]["compute_nodes"] if facts["amdgpu_driver"] else []
        if lacking := [each for each in amd if each not in offered]:
            raise StackError(f"amdgpu does not offer {listing(lacking)} for computing. Look at the kernel's log.")
        said.append("amdgpu offers the cards; no kernel was run")
    return "; ".join(said)


def cards_of(vendors: Sequence[Vendor], gpus: list[GpuFacts]) -> list[GpuFacts]:
    return [gpu for gpu in gpus if gpu["vendor"] in vendors and not gpu["passthrough"]]
