"""What an image's check asks of the machine itself: its number of GPUs, a loaded driver, and Docker."""

from __future__ import annotations

from .._base.commands import exists, must
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import label, listing
from .._contracts.verification_requests import ImageRequest
from .._detect import pci
from .._envs.container import docker_run
from .._install.driver.nvidia_driver import NODES_UNIT
from .._install.driver_alone import cards_of
from .._system import services
from .runners import UNITS


def start_driver(root: Sysroot) -> None:
    """Load NVIDIA's driver again if that failed, as it does for a card that is attached late."""
    if root.exists(f"{UNITS}/{NODES_UNIT}") and not services.active([NODES_UNIT]):
        services.start(NODES_UNIT)


def require_number(image: ImageRequest, root: Sysroot) -> None:
    found = cards_of(image["vendors"], pci.scan(root)[0])
    if len(found) < image["gpu_count"]:
        names = f": {listing(map(label, found))}" if found else ""
        raise StackError(
            f"The image is for machines with {image['gpu_count']} or more GPUs, and this one has {len(found)}{names}."
        )


def prove_docker(image: ImageRequest, root: Sysroot) -> str:
    """No container is started, since the machine may have no image to start it from."""
    runtimes = docker_run.runtimes()
    if not any(gpu["vendor"] == "nvidia" for gpu in cards_of(image["vendors"], pci.scan(root)[0])):
        return "it answers"
    if "nvidia" not in runtimes:
        raise StackError("Docker has no runtime named nvidia. Something has replaced /etc/docker/daemon.json.")
    if exists("nvidia-container-cli"):
        must("Finding the driver for containers", "nvidia-container-cli", "info", timeout=300)
    return "it answers, and has NVIDIA's runtime"
