"""What a vGPU needs, in the words that a refusal and the doctor share."""

from __future__ import annotations

from ...module_utils._base.text import listing
from ...module_utils._contracts.facts import UNKNOWN_PROFILE, Cloud
from .._base.refusal import RefusalError
from .._catalog import vgpus
from .gpus import Gpu
from .machine import Machine

_FROM_A_CLOUD: dict[Cloud, str] = {
    "aws": "On AWS, download it with `aws s3 cp --recursive s3://ec2-linux-nvidia-drivers/latest/ .`; earlier "
    "releases are in that bucket's grid-* folders.",
    "azure": "On Azure, take the one that Microsoft lists for the machine's size at "
    "https://learn.microsoft.com/en-us/azure/virtual-machines/linux/n-series-driver-setup#supported-grid-drivers.",
    "google": "On Google Cloud, take one from https://docs.cloud.google.com/compute/docs/gpus/grid-drivers-table.",
}
_ON_PREMISES = (
    "On premises, ask the hypervisor's administrator for the vGPU software that it runs, from NVIDIA's Licensing "
    "Portal: its zip archive holds the guests' driver."
)
OWN_DRIVER = "A vGPU needs NVIDIA's driver for vGPU guests (GRID), which is in no public package repository."
OTHER_PROFILE = "Ask the hypervisor's administrator for a profile of the Q or C series, which run CUDA."


def described(card: Gpu) -> str:
    return f"{card} is a vGPU" + ("" if card.vgpu in (UNKNOWN_PROFILE, card.name) else f" ({card.vgpu})")


def how_to_supply(machine: Machine) -> str:
    """Where the driver comes from. A host that shows no cloud may be a description of any machine, so it gets all."""
    places = [_FROM_A_CLOUD[machine.cloud]] if machine.cloud else [_ON_PREMISES, *_FROM_A_CLOUD.values()]
    manager = next(filter(None, (card.vgpu_manager for card in machine.vgpus)), None)
    fit = [f"The hypervisor runs {manager}, so take a driver of that vGPU release."] if manager else []
    return " ".join([*fit, *places, "Name the file in nvidia_driver_vgpu_installer."])


def require_cuda(cards: list[Gpu]) -> None:
    lacking = [card for card in cards if card.vgpu and not vgpus.runs_cuda(card.vgpu)]
    if lacking:
        message = f"{listing(map(described, lacking))}, whose profile has no CUDA under any driver. {OTHER_PROFILE}"
        raise RefusalError("vgpu-profile", message)


def lacks_its_driver(machine: Machine) -> RefusalError:
    lines = [
        f"{listing(map(described, machine.vgpus))}. {OWN_DRIVER}",
        how_to_supply(machine),
    ]
    present = machine.driver_on_disk or machine.driver
    if present:
        alone = " To only remove it, run the role nvidia_driver with nvidia_driver_state: absent."
        lines.append(
            f"The ordinary driver {present.version} is installed and cannot drive a vGPU. The vGPU driver will "
            "replace it." + (alone if "nvidia" in machine.installed_by_us else "")
        )
    return RefusalError("vgpu-driver", "\n".join(lines))
