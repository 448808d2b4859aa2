"""Cards that work, but not for this user or not now."""

from __future__ import annotations

import dataclasses
import shlex
from collections.abc import Iterator
from typing import get_args

from ...module_utils._base.text import listing
from ...module_utils._contracts.doctor import RuntimeAnswer
from ...module_utils._contracts.facts import Vendor
from .case import Case
from .finding import DRIVER, SITE, Finding, Rules

RULES: Rules[Case] = Rules("Access")


def _refusals(case: Case, vendor: Vendor | None, answer: RuntimeAnswer) -> dict[str, bool]:
    """The device nodes that keep a probe's user from the vendor's cards, each with whether a cgroup is the reason."""
    wanted = {gpu.address for gpu in case.cards(vendor)}
    if not wanted - {each["address"] for each in answer.get("devices", [])} and not answer.get("closed"):
        return {}
    if vendor == "nvidia":
        open_to_all = {node for node, each in case.evidence["nodes"].items() if each["mode"][3] in "67"}
        return {node: node in open_to_all for node in answer.get("closed_nodes", [])}
    cards = [each["closed"] for each in answer.get("nodes", []) if each["address"] in wanted]
    refusals = [each for own in (answer.get("closed", []), *cards) for each in own]
    return {each["node"]: each.get("error") == "Operation not permitted" for each in refusals}


def closed_nodes(case: Case, vendor: Vendor | None, answer: RuntimeAnswer) -> list[str]:
    """The nodes that their own permissions close."""
    return [node for node, by_cgroup in _refusals(case, vendor, answer).items() if not by_cgroup]


def confined_nodes(case: Case) -> Iterator[tuple[Vendor, list[str]]]:
    """For each vendor, the nodes that a cgroup closes."""
    for vendor, answer in _answers(case):
        nodes = [node for node, by_cgroup in _refusals(case, vendor, answer).items() if by_cgroup]
        if nodes:
            yield vendor, nodes


def _answers(case: Case) -> list[tuple[Vendor, RuntimeAnswer]]:
    return [(vendor, case.answer_of(vendor)) for vendor in get_args(Vendor) if case.cards(vendor)]


def shut_out(case: Case, vendor: Vendor | None, user: str, nodes: list[str]) -> Finding:
    """The finding for a user who may not open these nodes."""
    known = {node: case.evidence["nodes"][node] for node in nodes if node in case.evidence["nodes"]}
    groups = sorted({each["group"] for each in known.values() if each["mode"][2] == "6"} - {"root"})
    if groups:
        fix = f"Run `sudo usermod -aG {','.join(groups)} {shlex.quote(user)}`, and log in again."
    elif vendor == "nvidia":
        fix = f"Run `sudo chmod 666 {' '.join(nodes)}`, and take NVreg_DeviceFileMode out of /etc/modprobe.d."
    else:
        fix = f"Run `{SITE} -e rocm_driver_users={shlex.quote(user)}`."
    return Finding(
        f"The user {user} may not open the GPUs",
        [
            f"{node} has the group {known[node]['group']} and the mode {known[node]['mode']}"
            if node in known
            else f"{node} does not exist"
            for node in nodes
        ],
        f"{user} is not in {listing(groups)}, so they cannot use the GPUs, although root can."
        if groups
        else "The permissions of the device nodes keep ordinary users out.",
        fix,
        vendor=vendor,
    )


@RULES.add("device-permissions", breaks=[DRIVER])
def _permissions(case: Case) -> Iterator[Finding]:
    """A user may not open the device nodes."""
    for vendor, answer in _answers(case):
        nodes = closed_nodes(case, vendor, answer)
        if nodes:
            finding = shut_out(case, vendor, case.evidence["user"], nodes)
            yield dataclasses.replace(finding, warning=case.asker_runs_nothing, blameless=case.asker_runs_nothing)


@RULES.add("devices-confined", breaks=[DRIVER])
def _confined(case: Case) -> Iterator[Finding]:
    """A control group, usually a scheduler's, closes every card to this session."""
    for vendor, nodes in confined_nodes(case):
        if not any(map(case.offers, case.cards(vendor))):
            yield Finding(
                "A control group keeps this session from every GPU",
                [f"{listing(nodes)}: access is denied, and the file permissions are not the reason"],
                "A scheduler gives cards only to jobs that asked for them.",
                "Run it inside a job that has a GPU, such as `srun --gpus=1`.",
                vendor=vendor,
            )


@RULES.add("gpu-busy")
def _busy(case: Case) -> Iterator[Finding]:
    """Another job, which is named, fills or holds a card."""
    for gpu in case.gpus:
        reasons = case.evidence["busy"].get(gpu.address or "")
        if reasons:
            jobs = case.jobs(gpu.address)
            advice = " ".join(each.memory_advice for each in case.doctors_concerned if each.memory_advice)
            yield Finding(
                "Another job holds this card",
                [*reasons, *jobs],
                "The card is busy, not broken. A new job fails there, often with CUBLAS_STATUS_NOT_INITIALIZED.",
                f"Wait, or use another card. {advice}"
                + ("" if jobs else " The other job may be in another container."),
                str(gpu),
                warning=True,
            )
