"""What a plan asks of the role gpu_containers."""

from __future__ import annotations

from ...module_utils._contracts.choices import State
from ...module_utils._contracts.system_requests import DockerRequest
from .._base.refusal import RefusalError
from .._settings.gpu_containers import GpuContainersRole
from .._solver.choice import Solution
from . import barriers, nvidia_packaging
from .roles import Roles


def write(roles: Roles, solution: Solution) -> DockerRequest | None:
    """None where the role has nothing to do."""
    situation, machine, platform = solution.situation, solution.machine, solution.machine.platform
    state: State | None
    if roles.containers == "auto":
        state = "present" if solution.images and situation.has_root else None
    else:
        state = roles.containers
    gets_docker = state == "present" and roles.settings.of(GpuContainersRole).install_docker
    needs_docker = state == "present" or (roles.builds_environments and solution.images)
    if needs_docker and machine.docker is False and not gets_docker:
        raise RefusalError(
            "no-docker",
            "This host has no Docker. Install it, or run gpulab.stack.site with --become and "
            "gpu_containers_install_docker=true.",
        )
    if state is None:
        return None
    if not situation.has_root:
        raise RefusalError("needs-root", "Giving Docker the GPUs needs root. Run with --become.")
    # Unless the role was asked for, Docker gets NVIDIA's cards only if an image uses them.
    for_cuda = roles.containers != "auto" or any(each.accelerator == "cuda" for each in solution.images)
    nvidia = for_cuda and bool(machine.all_cards("nvidia"))
    return {
        "state": state,
        "manager": platform.manager if platform else "apt",
        "unsupported": "" if platform else barriers.unsupported(situation, "gpu_containers"),
        "repository": nvidia_packaging.repository(machine, platform) if platform and nvidia else None,
        "has_docker": machine.docker is not False,
        "nvidia": nvidia,
        "amd": bool(machine.all_cards("amd")),
    }
