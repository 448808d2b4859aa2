"""What the playbook uninstall asks of a host, and what the host answers."""

from __future__ import annotations

from typing import Literal, TypedDict

from .system_requests import DriverRequest, DriverRole

RemovalStep = Literal[
    "look",
    "remove",  # All but the drivers, whose own steps follow.
    "finish",  # As `remove`, and also the last records of the drivers that are gone.
]
DRIVER_PARTS: dict[DriverRole, str] = {
    "nvidia_driver": "what gpulab.stack installed of NVIDIA's driver",
    "rocm_driver": "what gpulab.stack installed of AMD's driver",
}


class RemovalRequest(TypedDict):
    step: RemovalStep
    root: str | None
    modulefiles: str | None
    build_folder: str | None
    drivers: bool  # Whether the drivers go too.


class HostRemoval(TypedDict):
    done: bool  # Otherwise the host was only looked at.
    going: list[str]  # What is gone, or would go.
    staying: list[str]  # A sentence for each thing that stays by design.
    concerns: list[str]  # What needs the administrator's attention afterwards.
    obstacles: list[str]  # Jobs and people's own work. While there is one, nothing is removed.
    problem: str  # If not empty, why the removal stopped halfway.
    drivers: dict[DriverRole, DriverRequest]  # Those that go, and with `hands_off` those that keep the host drained.
