"""Cards that are gone or taken, and a host that is too small."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.text import label, listing
from .._solver.rules import MEMORY_MB
from .case import Case
from .finding import DRIVER, IMPORT, SITE, Finding, Rules
from .stored_causes import was_killed_by

RULES: Rules[Case] = Rules("Hardware")
_ROOM_FOR_WHEELS_MB = 2000


def _drivers(case: Case) -> list[str]:
    """A phrase for each installed driver. Without one, a missing GPU is only a warning: GPU packages go anywhere."""
    nvidia = [f"NVIDIA's driver {case.nvidia['library']} is installed"] if case.nvidia["library"] else []
    return [*nvidia, *(f"ROCm {each} is installed" for each in case.machine.rocms)]


def _expects_a_gpu(case: Case) -> list[str]:
    """The signs that someone meant this host to have a GPU."""
    if case.machine.is_jetson or any(env.computes_on_a_gpu for env in case.pythons):  # It has one, off the PCI bus.
        return []
    if case.machine.wsl and case.nvidia["library"]:  # There a Linux driver hides the GPU, which has its own rule.
        return []
    return [*_drivers(case), *(f"{env.path} has GPU packages" for env in case.pythons if env.has_gpu_packages)]


def _none_found(case: Case) -> list[str]:
    return ["Its PCI bus has no NVIDIA or AMD GPU", *case.logged("NVRM: No NVIDIA GPU found")]


@RULES.add("gpu-off-bus", breaks=[DRIVER])
def _off_the_bus(case: Case) -> Iterator[Finding]:
    """A card has stopped answering on the PCI bus."""
    for gpu in case.gpus:
        # The driver also says it over three lines, of which only the first has the address.
        said = case.logged(r"fallen off the bus|Xid.*: 79,|device lost from bus", gpu) or (
            case.logged(r"The NVIDIA GPU \S+$", gpu) and case.logged(r"^NVRM: fallen off the bus")
        )
        silent = gpu.address in case.evidence["silent"]
        lost = f"{gpu.address}".upper() in case.smi_message.upper() and "device handle" in case.smi_message
        if silent or lost or (said and not case.offers(gpu)):
            yield Finding(
                "The card has fallen off the bus",
                ["Its PCI configuration reads as all ones" if silent else "", *said, case.smi_message if lost else ""],
                "It stopped answering. The usual causes are not in software: a power fault, overheating, a loose card "
                "or a bad riser.",
                "When the host is idle, power it off and on; a reboot may not reset the card. If it happens again, "
                "reseat the card and its power cables, and check the power supply and the fans.",
                str(gpu),
                vendor=gpu.vendor,
            )


@RULES.add("gpu-vanished", breaks=[DRIVER], follows=["gpu-off-bus"])
def _vanished(case: Case) -> Iterator[Finding]:
    """A card that was verified here is gone."""
    for card in case.machine.lost_gpus:
        yield Finding(
            "A card that was verified here is gone",
            [f"{label(card)} is no longer among the host's GPUs"],
            "It was taken out or detached, or it no longer powers up.",
            f"Put it back, or accept its loss with `{SITE} -e gpu_host_accept_gpus=true`.",
            label(card),
        )


@RULES.add("gpu-passed-through", breaks=[DRIVER])
def _passed_through(case: Case) -> Iterator[Finding]:
    """Every card is reserved for virtual machines."""
    held = [gpu for gpu in case.machine.gpus if gpu.passthrough]
    if held and not case.gpus and _expects_a_gpu(case):
        yield Finding(
            "Every GPU is reserved for virtual machines",
            [f"{gpu} is bound to {gpu.driver}" for gpu in held],
            "A card that is passed through cannot compute on its host.",
            f"Run {case.titles} in the guest. Or take the card's id out of vfio-pci's options, in /etc/modprobe.d "
            "and on the kernel's command line, rebuild the initramfs and reboot.",
        )


@RULES.add("container-without-gpu", breaks=[DRIVER], follows=["gpu-vanished"])
def _container_without_gpu(case: Case) -> Iterator[Finding]:
    """As `no-gpu`, in a container that was given none."""
    signs = _expects_a_gpu(case)
    if case.facts["container"] and not case.machine.gpus and signs:
        yield Finding(
            "This container was given no GPU",
            [*signs, "It has no GPU's device node", f"The host's bus has {len(case.evidence['on_the_bus'])} GPUs"],
            "A container sees only the cards that it was started with.",
            "On a host with a GPU, start it with `--gpus all` for NVIDIA, or with "
            "`--device /dev/kfd --device /dev/dri` for AMD.",
            warning=not _drivers(case),
        )


@RULES.add("vm-without-gpu", breaks=[DRIVER], follows=["gpu-vanished"])
def _vm_without_gpu(case: Case) -> Iterator[Finding]:
    """As `no-gpu`, in a virtual machine that was given none."""
    signs = _expects_a_gpu(case)
    if case.machine.virtual and not case.facts["container"] and not case.machine.gpus and signs:
        wsl = "Install NVIDIA's driver on Windows, and run `wsl --update` there."
        other = "Pass a GPU through to it, or choose an instance type that has one. VirtualBox cannot pass one through."
        yield Finding(
            "This virtual machine has no GPU",
            [*signs, *_none_found(case)],
            "A guest sees only what its hypervisor gives it, and no driver inside it can change that.",
            wsl if case.machine.wsl else other,
            warning=not _drivers(case),
        )


@RULES.add("no-gpu", breaks=[DRIVER], follows=["gpu-vanished"])
def _no_gpu(case: Case) -> Iterator[Finding]:
    """GPU software is installed, and the machine has no GPU; a warning where that is only Python packages."""
    signs = _expects_a_gpu(case)
    if not (case.machine.virtual or case.facts["container"] or case.machine.gpus) and signs:
        yield Finding(
            "This host has no GPU",
            [*signs, *_none_found(case)],
            "No card is fitted, or the firmware does not see it.",
            "Check that the card is seated and its power cables are connected, and turn on Above 4G Decoding in the "
            "firmware. On a login node, run the doctor on a compute node.",
            warning=not _drivers(case),
        )


@RULES.add("low-memory", breaks=[IMPORT])
def _low_memory(case: Case) -> Iterator[Finding]:
    """Too little RAM for FRAMEWORK to start."""
    need = MEMORY_MB["cuda" if case.gpus else "cpu"]
    total, free = case.facts["memory_mb"], case.evidence["available_mb"]
    killed = [env.path for env in case.pythons if was_killed_by(env.evidence["death"], "SIGKILL")]
    if total < need or 0 <= free < need:
        yield Finding(
            f"There is too little memory for {case.titles}",
            [
                f"The host, or its cgroup, has {total} MB"
                + (f", and {free} MB are available" if 0 <= free < total else ""),
                f"{listing(killed)} was killed, as happens when memory runs out" if killed else "",
            ],
            f"{case.titles} needs about {need} MB to start.",
            "Add memory, or raise the container's or the job's limit."
            if total < need
            else "Stop the processes that use the memory, or wait for them to end.",
            warning=total >= need,
            blameless=not killed,
        )


@RULES.add("small-tmp")
def _small_tmp(case: Case) -> Iterator[Finding]:
    """Too little room in `/tmp` for pip."""
    free = case.evidence["tmp_free_mb"]
    if free is not None and free < _ROOM_FOR_WHEELS_MB:
        yield Finding(
            f"There is too little room in /tmp to install {case.titles}",
            [f"It has {free} MB free"],
            "pip unpacks wheels there, and stops with `No space left on device` although the target has room.",
            "Free some space, or run pip with `TMPDIR=/var/tmp`.",
            warning=True,
        )
