"""What the cards themselves report of their memory, their links and their firmware."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._verify import card_faults
from ...module_utils._verify.card_faults import FAULT_CODES, FaultCode
from .case import Case
from .finding import Finding, Rules

RULES: Rules[Case] = Rules("Memory and links")
_NVIDIA_FAULTS = "48|64|74|92|95|119|120|140"  # The Xid errors that no user's program can cause.
_RESET = "When no job uses the card, reset it with `sudo nvidia-smi --gpu-reset -i {address}`, or reboot."
_REPLACE = "have the card replaced; its maker will ask for the file that `sudo nvidia-bug-report.sh` writes."


def _findings(case: Case, code: FaultCode, title: str, cause: str, fix: str) -> Iterator[Finding]:
    """A finding for each card with this fault. `fix` may hold `{address}`."""
    cards = {gpu.address: gpu for gpu in case.cards("nvidia")}
    health = case.evidence.get("health", {})
    for fault in card_faults.of(health, case.facts, switched=case.nvidia["fabric"] is not None):
        if fault.code == code and fault.address in cards:
            yield Finding(
                title,
                [f"nvidia-smi reports {fault.summary}"],
                cause,
                fix.format(address=fault.address),
                str(cards[fault.address]),
                warning=not fault.serious,
                vendor="nvidia",
            )


@RULES.add("row-remapping-failed")
def _remapping_failed(case: Case) -> Iterator[Finding]:
    """A card could not replace a bad row of its memory with a spare one."""
    return _findings(
        case,
        "row-remapping-failed",
        "The card could not remap a bad row of its memory",
        "The bad row stays in use, and neither a reset nor a reboot cures that.",
        f"Keep jobs off it by adding its address {{address}} to gpu_host_exclude_gpus, and {_REPLACE}",
    )


@RULES.add("ecc-uncorrected", follows=["row-remapping-failed"])
def _uncorrected(case: Case) -> Iterator[Finding]:
    """A card has had memory errors that ECC could not correct, since the driver started it."""
    return _findings(
        case,
        "ecc-uncorrected",
        "The card has had memory errors that ECC could not correct",
        "A job that read the damaged data has died, and new jobs may fail until the card is reset.",
        f"{_RESET} If the errors come back, {_REPLACE}",
    )


@RULES.add("row-remapping-pending", follows=["row-remapping-failed", "ecc-uncorrected"])
def _remapping_pending(case: Case) -> Iterator[Finding]:
    """A bad row of a card's memory will be replaced at its next reset."""
    return _findings(
        case,
        "row-remapping-pending",
        "A bad row of the card's memory awaits remapping",
        "The card has chosen a spare row, and changes to it only when it is reset.",
        _RESET,
    )


@RULES.add("page-retirement-pending", follows=["ecc-uncorrected"])
def _retirement_pending(case: Case) -> Iterator[Finding]:
    """A bad page of an older card's memory stays in use until the next reboot."""
    return _findings(
        case,
        "page-retirement-pending",
        "A bad page of the card's memory awaits retirement",
        "Until the card is restarted, a job can still be given that page.",
        "Reboot when the host is idle.",
    )


@RULES.add("nvlink-down")
def _link_down(case: Case) -> Iterator[Finding]:
    """A card has fewer NVLinks up than it should; a warning where bridges join the cards."""
    return _findings(
        case,
        "nvlink-down",
        "NVLinks of the card are down",
        "A link has failed or did not start, so jobs on several cards run slower or hang.",
        "When the host is idle, power it off and on. If `nvidia-smi nvlink --status -i {address}` still shows the "
        "links as inactive, reseat the card's bridges, or have its board serviced.",
    )


@RULES.add("gpu-hardware-errors", follows=FAULT_CODES)
def _hardware_errors(case: Case) -> Iterator[Finding]:
    """The kernel has logged memory, link or firmware errors of a card."""
    for gpu in case.gpus:
        said = case.logged(rf"Xid \(.*\): ({_NVIDIA_FAULTS}),|uncorrectable hardware error", gpu)
        if said:
            yield Finding(
                "The card has reported hardware errors since the last boot",
                said,
                "Its memory, links or firmware failed, and jobs on it may have died or computed wrongly.",
                "Reboot when the host is idle. If they come back, send the card's maker the kernel's log.",
                str(gpu),
                warning=True,
            )
