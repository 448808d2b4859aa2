"""The settings of the role gpu_containers."""

from __future__ import annotations

from .declaration import EntryPoint, Group, Setting
from .kinds import BOOLEAN, STATE, optional


class GpuContainersRole(Group):
    prefix = "gpu_containers"
    results = ("gpu_containers_result",)
    entry_points = {
        "main": EntryPoint(
            "Give Docker the host's GPUs",
            "It needs root, never changes the driver, and sets C(gpu_containers_result).",
        ),
    }

    state = Setting(
        optional(STATE),
        "Unset or V(present) installs. V(absent) removes NVIDIA's runtime and toolkit where this role added them; "
        "Docker stays.",
        planned=True,
    )
    install_docker = Setting(
        BOOLEAN,
        "Install the distribution's Docker where there is none. Enterprise Linux has none, so bring your own there.",
        default=False,
        planned=True,
    )
    restart = Setting(BOOLEAN, "Consent to stop running containers, or to cut them off from their GPUs.", default=False)
    remove_conflicts = Setting(
        BOOLEAN,
        "Disable other repositories that conflict with the role's own, and override package holds that block the "
        "installation.",
        default=False,
    )
