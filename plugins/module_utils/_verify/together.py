"""What it means when GPUs that compute alone do not work together."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import cast

from .._base import sandbox
from .._base.process import Completed
from .._base.text import numbers, tail
from .._contracts.environment_results import JointWork
from .._contracts.facts import (
    GpuFacts,
)
from .._frameworks.host_framework import HostFramework

_SECONDS = 300
_LINKING_SECONDS = 1800
# How CUDA, HIP, NCCL and the frameworks say that a build has no code for a card.
_NO_CODE = re.compile(
    r"no kernel image|invalid device function|named symbol not found|unsupported toolchain|NoBinary|No OpKernel was"
)
_SHARED_MEMORY = re.compile(r"shared memory (segment|file)|/dev/shm")
_NCCL_WARNING = re.compile(r"NCCL WARN (.*\S)")
_BUS = (
    "The usual causes are an IOMMU that translates the cards' addresses, and ACS on a PCIe switch. Look for DMAR or "
    "IO_PAGE_FAULT lines in the kernel log, and for SrcValid+ in `sudo lspci -vvv`. Boot with iommu=pt, or turn the "
    "IOMMU (VT-d, AMD-Vi) and ACS off in the firmware."
)


@dataclass(frozen=True)
class JointOutcome:
    found: JointWork
    problem: str = ""
    is_fatal: bool = False


def time_limit(alone: float, gpus: list[GpuFacts], *, nccl_built_in: bool) -> int:
    """Seconds for the joint work. It includes what the cards took `alone`, to allow for a slow disk and for compiling.

    An NCCL that is built into the framework may have only PTX for a newer card, which takes long to link.
    """
    newer = any(gpu["vendor"] == "nvidia" and numbers(gpu["capability"] or "9") >= [9] for gpu in gpus)
    return round(alone) + _SECONDS + (_LINKING_SECONDS if newer and nccl_built_in else 0)


def log(done: Completed) -> str:
    """The end of the probe's errors, with NCCL's warnings, which go to the standard output."""
    return tail("\n".join([done.stderr, *(f"NCCL: {each}" for each in _NCCL_WARNING.findall(done.stdout)[:5])]))


def judge(done: Completed, seconds: int, framework: HostFramework) -> JointOutcome:
    """Every failure is fatal, except that of a build which has no NCCL for these cards: the host is healthy then."""
    events, role = sandbox.events(done), framework.name
    step, error, wrong_numbers, found = "working on several GPUs", "", False, JointWork()
    for event in events:
        step, error = event.get("step", step), event.get("error", "")
        wrong_numbers = event.get("fault") == "wrong-numbers"
        found.update(cast(JointWork, event.get("found", {})))
    if "all_reduce" in found:
        return JointOutcome(found)
    hung = done.status is None and not error
    what = f"hung: it had not ended after {seconds} s" if hung else f"failed: {error or f'Python {done.ending}'}"
    problem, said = f"{step[0].upper()}{step[1:]} {what.rstrip('.')}.", done.stdout + done.stderr
    if "copies" not in found:
        if hung or any(event.get("passed") == "start" for event in events):  # Otherwise it never came to the cards.
            problem += (
                f" Each card works on its own. {_BUS} {framework.title} has no setting that avoids such copies. Until "
                "the host is fixed, list all cards but one in gpu_host_exclude_gpus; or, if no job uses two cards, "
                f"set {role}_verify: listing, which computes nothing."
            )
        return JointOutcome(found, problem, is_fatal=True)
    reasons = _NCCL_WARNING.findall(done.stdout)
    problem += f" NCCL said: {reasons[0].rstrip('.')}." if reasons else ""
    if not wrong_numbers and _NO_CODE.search(said):
        problem += f" Each card computes, and copies between them are right. {framework.without_nccl}"
        return JointOutcome({**found, "all_reduce": False}, problem)
    if not (wrong_numbers or hung) and _SHARED_MEMORY.search(said):
        problem += (
            " NCCL could not get shared memory: /dev/shm is too small or full. Start a container with --shm-size=1g "
            f'or more. To do without, at a cost in speed, set {role}_variables: {{NCCL_SHM_DISABLE: "1"}}.'
        )
    else:
        problem += (
            " Plain copies between the cards work, so suspect NCCL's peer-to-peer path. To avoid it, at a cost in "
            f'speed, set {role}_variables: {{NCCL_P2P_DISABLE: "1"}}. {_BUS}'
        )
    return JointOutcome(found, problem, is_fatal=True)
