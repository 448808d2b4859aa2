"""Verifying a host from a program of its own, as the scheduled check and an image's first boot do."""

from __future__ import annotations

import os
from typing import Sequence

from .._base.errors import StackError
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.environment_results import Check
from .._contracts.facts import GpuFacts, Vendor
from .._contracts.verification_requests import VerificationRequest
from .._detect import host
from .._envs.layout import Layout
from .._frameworks.known_frameworks import BY_NAME
from .._verify.demands import Demand
from .._verify.verification import Verification, none_in_use
from .driver import nvidia_proof
from .rocm.access import witness


def verify(requests: Sequence[VerificationRequest], demand: Demand, root: Sysroot) -> list[Check]:
    """Verify each framework's environments as its role asked, or else as the first did. Nothing is recorded."""
    by_name, checks = {each["framework"]: each for each in requests}, []
    for name, framework in BY_NAME.items():
        request = by_name.get(name, requests[0])
        account = Account.named(request["user"]) if request["user"] and os.geteuid() == 0 else witness(root)
        verification = Verification(Layout.at(request["root"]), request["rung"], account, check_mode=True, root=root)
        checks += verification.of_everything_in_use([framework], demand, needs_one=False)
    if not (checks or driver_alone(requests)):
        raise none_in_use(Layout.at(requests[0]["root"]), [BY_NAME[name] for name in by_name])
    return checks


def driver_alone(requests: Sequence[VerificationRequest]) -> list[Vendor]:
    """The vendors whose drivers are all that there is to verify. It is empty if any role asked for an environment."""
    asked = [each.get("driver_alone", []) for each in requests]
    return sorted({vendor for each in asked for vendor in each}) if all(asked) else []


def prove_driver(vendors: Sequence[Vendor], user: str | None, root: Sysroot, *, compute: bool) -> str:
    """Raise unless the driver serves every card, and otherwise say what was tried."""
    facts, said = host.hardware(root), []
    cards, user = cards_of(vendors, facts["gpus"]), user if os.geteuid() == 0 else None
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
