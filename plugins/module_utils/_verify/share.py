"""Dividing the planned cards into those that this process computes on, and those that are withheld from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Sequence

from .._base.text import label, listing
from .._contracts.facts import (
    GpuFacts,
)
from .._contracts.probe_answers import OfferedDevice
from .._detect.grant import Grant
from .early_end import NotGrantedError, RungError


@dataclass(frozen=True)
class Share:
    gpus: list[GpuFacts]
    # For each process that is to compute, its devices' names by their entries in the vendor's variable.
    processes: list[dict[str, str]]
    withheld: list[str]


def unexplained(grant: Grant, planned: list[GpuFacts], offered: Sequence[OfferedDevice]) -> list[str]:
    """The cards that the driver should have offered, and did not."""
    addresses = {each["address"] for each in offered}
    others = (gpu for gpu in planned if gpu["address"] not in addresses)
    return [label(gpu) for gpu in others if not grant.withholds(gpu["address"] or "", offered)]


def divide(
    grant: Grant,
    planned: list[GpuFacts],
    offered: Sequence[OfferedDevice],
    offered_with: Callable[[str], Sequence[OfferedDevice]],
) -> Share:
    """Divide the planned cards, once none is `unexplained`.

    `offered_with` asks the driver again, with a single entry in the vendor's variable.
    """
    names = {gpu["address"]: label(gpu) for gpu in planned}
    first = {each["address"]: grant.entry(each) for each in reversed(offered)}  # A card can have several partitions.
    addresses = {first[address]: address for address in names if address in first}
    if grant.shows_mig(offered):
        # Each instance gets a process: before driver 570 CUDA shows one at a time, and NCCL does not join them.
        found = {entry: _address(grant, entry, offered_with(entry)) for entry in grant.entries or addresses}
        addresses = {entry: address for entry, address in found.items() if address in names}
        processes = [{entry: _name(grant, entry, address, names[address])} for entry, address in addresses.items()]
    else:
        processes = [{entry: names[address] for entry, address in addresses.items()}]
    gpus = [gpu for gpu in planned if gpu["address"] in addresses.values()]
    withheld = [
        f"{label(gpu)} ({grant.withholds(gpu['address'] or '', offered)})" for gpu in planned if gpu not in gpus
    ]
    if not gpus:
        cure = (
            "Create an instance with `nvidia-smi mig`, or name a device of `nvidia-smi -L` in CUDA_VISIBLE_DEVICES."
            if grant.mig and not grant.in_a_job
            else "Run in a job that has a GPU, such as one from `srun --gres=gpu:1`, or outside any job."
        )
        raise NotGrantedError(
            "devices", f"This process may not use any of the planned GPUs: {listing(withheld)}. {cure}"
        )
    withheld += [f"any other MIG instance of {label(gpu)}" for gpu in gpus if gpu["address"] in grant.mig]
    return Share(gpus, processes, withheld)


def _address(grant: Grant, entry: str, offered: Sequence[OfferedDevice]) -> str:
    if not offered:
        raise RungError("driver", f"CUDA does not offer {entry}. Compare {grant.variable} with `nvidia-smi -L`.")
    return offered[0]["address"]


def _name(grant: Grant, entry: str, address: str, card: str) -> str:
    if entry.startswith("MIG-"):
        return f"instance {entry} of {card}"
    return f"MIG device {entry} of {card}" if address in grant.mig else card
