"""The closed sets of words that users choose from, and that the controller and the host both use."""

from __future__ import annotations

from typing import Literal, get_args

State = Literal["present", "absent"]
Accelerator = Literal["cuda", "rocm", "cpu"]
# How a host reaches its NVSwitches: on its own PCI bus, or from B200 on through a ConnectX bridge.
FabricKind = Literal["switches", "bridge"]
# The steps of a verification, from the first to the last.
Rung = Literal["devices", "driver", "libraries", "listing", "compute", "throughput"]
RUNGS: tuple[Rung, ...] = get_args(Rung)


def reaches(rung: Rung | None, required: Rung) -> bool:
    return rung is not None and RUNGS.index(rung) >= RUNGS.index(required)
