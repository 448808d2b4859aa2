"""Whether a GPU has room for a verification beside the jobs on it."""

from __future__ import annotations

import re

from .._base.sysroot import Sysroot
from .._base.text import listing
from . import pci, smi

# A CUDA context with cuDNN takes several hundred megabytes before the first tensor.
NEEDED_MB = 1024
# A job that takes "all" memory leaves up to 1.8 GB, which its own libraries will still grow into.
NEEDED_BESIDE_A_JOB_MB = 2560
# How a lack of memory shows, often as a library's fault.
OUT_OF_MEMORY = re.compile(r"OUT_OF_MEMORY|out of memory|(?i:Resource_?Exhausted)|ALLOC_FAILED|STATUS_NOT_INITIALIZED")


def busy(root: Sysroot, addresses: list[str], failure: str = "") -> list[str]:
    """A sentence for each of these GPUs that other processes fill or hold. `failure` is what a probe said."""
    return [reason for reasons in by_card(root, addresses, failure).values() for reason in reasons]


def by_card(root: Sysroot, addresses: list[str], failure: str = "", *, ask_nvidia: bool = True) -> dict[str, list[str]]:
    """The sentences of `busy`, by address."""
    cards = smi.query(root, "gpu", ["pci.bus_id", "memory.free", "compute_mode"]).rows if ask_nvidia else []
    jobs = smi.query(root, "compute-apps", ["gpu_bus_id", "pid"]).rows if cards else []
    reasons = {address: _why_amd_is_full(root, address, failure) for address in addresses}
    for card in cards:
        address = pci.normal_address(card["pci.bus_id"]) if "pci.bus_id" in card else ""
        if address not in addresses:
            continue
        holders = [
            f"process {job['pid']}" for job in jobs if job.get("gpu_bus_id") == card["pci.bus_id"] and "pid" in job
        ]
        starved = holders and OUT_OF_MEMORY.search(failure)
        free = card.get("memory.free", "")
        if free.isdigit() and (int(free) < (NEEDED_BESIDE_A_JOB_MB if holders else NEEDED_MB) or starved):
            reasons[address] = [f"{address} has only {free} MB free" + (f" ({listing(holders)})" if holders else "")]
        elif holders and not free.isdigit():  # As in MIG mode.
            reasons[address] = [f"{address} is used by {listing(holders)}, and does not say how much is free"]
        elif holders and card.get("compute_mode", "").startswith("Exclusive"):
            reasons[address] = [f"{address} is held exclusively by {listing(holders)}"]
    return reasons


def _why_amd_is_full(root: Sysroot, address: str, failure: str) -> list[str]:
    total, used = (root.text(f"{pci.DEVICES}/{address}/mem_info_vram_{name}") for name in ("total", "used"))
    holders = [f"process {pid}" for pid in root.names("/sys/class/kfd/kfd/proc")]
    # Without a job, little free memory is no sign: an integrated GPU has little of its own.
    if not (total.isdigit() and used.isdigit() and holders):
        return []
    free = (int(total) - int(used)) // 2**20
    half = int(total) // 2**20 // 2
    full = free < min(NEEDED_BESIDE_A_JOB_MB, half) or OUT_OF_MEMORY.search(failure)
    return [f"{address} has only {free} MB free ({listing(holders)})"] if full else []
