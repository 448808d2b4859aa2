"""AMD's driver and ROCm on the host."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.text import listing
from .._solver.gpus import Gpu
from .case import Case
from .finding import DRIVER, SITE, Finding, Rules

RULES: Rules[Case] = Rules("AMD's driver", vendor="amd")


def _without_node(case: Case) -> list[Gpu]:
    """The AMD cards that the kernel does not offer for computing. WSL2 has no KFD topology to tell by."""
    return [gpu for gpu in case.cards("amd") if gpu.address not in case.machine.compute_nodes and not case.machine.wsl]


def _lacks_atomics(case: Case, gpu: Gpu) -> bool:
    target = case.catalog.targets.get(gpu.capability)
    logged = case.logged(f"skipped device {gpu.pci_id}.*PCI rejects atomics")
    return bool(logged or (gpu.pcie_atomics is False and (target is None or target.pcie_atomics)))


@RULES.add("amdgpu-not-bound", breaks=[DRIVER], follows=[DRIVER])
def _not_bound(case: Case) -> Iterator[Finding]:
    """amdgpu is barred, or lacks firmware."""
    option, file = case.kernel["barring"], case.kernel["blacklists"].get("amdgpu")
    for gpu in (each for each in _without_node(case) if each.driver != "amdgpu"):
        said = case.logged(r"amdgpu.*([Ff]ailed to load|firmware.*failed|Fatal error|probe.* failed)")
        if option:
            cause, fix = f"The kernel's command line has {option}.", "Take it out of /etc/default/grub, and reboot."
        elif file:
            cause, fix = f"{file} blacklists the module.", "Delete that line, and run `sudo modprobe amdgpu`."
        else:
            cause, fix = "Its firmware is missing, or the driver is older than the card.", f"Run `{SITE}`."
        state = f"It is bound to {gpu.driver or 'no driver'}"
        yield Finding("amdgpu does not drive this card", [state, *said], cause, fix, str(gpu))


@RULES.add("pcie-atomics", breaks=[DRIVER])
def _atomics(case: Case) -> Iterator[Finding]:
    """The card's slot does not support PCIe atomics."""
    for gpu in _without_node(case):
        if gpu.driver == "amdgpu" and _lacks_atomics(case, gpu):
            yield Finding(
                "This card's slot does not support PCIe atomics",
                ["It is on the bus, and not in the KFD topology", *case.logged("PCI rejects atomics")],
                "The kernel offers such a card for computing only if every PCIe bridge between it and the CPU "
                "supports them.",
                "Move it to one of the CPU's own slots. Installing anything again will not help.",
                str(gpu),
            )


@RULES.add("kfd-lacks-gpu", breaks=[DRIVER])
def _no_node(case: Case) -> Iterator[Finding]:
    """The kernel does not offer the card for computing."""
    for gpu in _without_node(case):
        if gpu.driver == "amdgpu" and not _lacks_atomics(case, gpu):
            yield Finding(
                "The kernel does not offer this card for computing",
                [
                    "amdgpu drives it, and the KFD topology does not list it",
                    *case.logged("kfd.*(not|[Ee]rror|[Ff]ail)"),
                ],
                "This kernel's amdgpu is too old for the card, or was built without KFD.",
                f"Run `{SITE} -e rocm_driver_dkms=true`.",
                str(gpu),
            )


@RULES.add("rocm-mixed-packages")
def _mixed(case: Case) -> Iterator[Finding]:
    """The distribution's ROCm packages are mixed with AMD's."""
    packages = case.evidence["rocm"]["packages"]
    # AMD's versions carry the ROCm release as one number, as in 1.0.0.60200-66.
    foreign = {
        name: each for name, each in packages.items() if not any(map(_is_release, each.replace("-", ".").split(".")))
    }
    if "rocm-core" in packages and "rocm-core" not in foreign and foreign:
        yield Finding(
            "The distribution's ROCm packages are mixed with AMD's",
            [f"{name} {version} is not AMD's" for name, version in foreign.items()],
            "Their version numbers are higher than AMD's, so AMD's other packages fail to install with unmet "
            "dependencies.",
            f"Remove {listing(foreign)} and run `{SITE}`, which gives AMD's repository the higher priority.",
            warning=True,
        )


def _is_release(number: str) -> bool:
    return number.isdigit() and len(number) in (5, 6)
