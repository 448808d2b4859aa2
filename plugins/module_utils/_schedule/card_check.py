"""The scheduled check's look at the cards' memory and NVLinks. It is quick, and leaves running jobs alone."""

from __future__ import annotations

import sys
from typing import Sequence

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import label
from .._contracts.facts import HardwareFacts
from .._contracts.verification_requests import VerificationRequest
from .._detect import health
from .._envs import generation
from .._envs.layout import Layout
from .._install.driver import nvidia_fabric
from .._verify import card_faults
from .metrics import CardReport


def examine(root: Sysroot, facts: HardwareFacts, requests: Sequence[VerificationRequest]) -> list[CardReport]:
    """A report on each card. A fault is not serious on a card that every environment leaves alone."""
    unseen: list[str] = []
    cards = health.read(root, facts, unseen)
    for each in unseen:
        print(f"Not checked: {each}", file=sys.stderr)  # pylint: disable=ansible-bad-function
    faults = card_faults.of(cards, facts, switched=nvidia_fabric.kind(root) is not None) if cards else []
    unused = _unused(facts, requests) if faults else []
    faults = [each._replace(serious=False) if each.address in unused else each for each in faults]
    return [
        CardReport(address, card, [each for each in faults if each.address == address])
        for address, card in cards.items()
    ]


def sentences(cards: Sequence[CardReport], *, serious: bool) -> list[str]:
    """A sentence for each serious fault, or for each of the others."""
    return [
        f"{label({'name': card.health['name'], 'address': card.address})} reports {fault.summary} [{fault.code}]."
        for card in cards
        for fault in card.faults
        if fault.serious == serious
    ]


def _unused(facts: HardwareFacts, requests: Sequence[VerificationRequest]) -> list[str | None]:
    """The addresses of the cards that are hidden from every CUDA environment, as gpu_host_exclude_gpus hides them."""
    layouts = [Layout.at(each) for each in {request["root"] for request in requests}]
    try:
        for layout in layouts:
            layout.require_trust()
        in_use = [generation.current(layout, name) for layout in layouts for name in layout.environment_names()]
    except (StackError, OSError):  # The verification will say what is wrong there.
        return []
    hidden = [set(each.recipe.hidden_gpus) for each in in_use if each and each.labels.get("accelerator") == "cuda"]
    return [
        gpu["address"]
        for gpu in facts["gpus"]
        if hidden and all(each & {gpu["address"], gpu["pci_id"]} for each in hidden)
    ]
