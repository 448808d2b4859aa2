"""What a lock means for a search: its releases are the only candidates, whatever the catalog has learnt since."""

from __future__ import annotations

import dataclasses

from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.plan import LockedRelease
from .candidate import Candidate, LockHold, cards_meet
from .gpus import Gpu
from .situation import Situation
from .wishes import Wish


def narrowed(candidates: list[Candidate]) -> list[Candidate]:
    """One environment's candidates, cut down to those that the lock holds for it, if it holds any."""
    first = candidates[0]
    entries = binding(first.situation, first.wish, first.build.accelerator, first.cards)
    if not entries:
        return candidates
    held = []
    for candidate in candidates:
        if own := [each for each in entries if _holds(each, candidate)]:
            hold = LockHold([each["labels"]["python"] for each in own], own[0]["named"])
            held.append(dataclasses.replace(candidate, hold=hold))
    if not held:
        return [dataclasses.replace(each, obstacle="is not in the lock") for each in candidates]
    # Requirements that have come to name another variant make the lock stale, if that one serves the host.
    return held if any(each.is_listed for each in held) else [*held, *(each for each in candidates if each.is_listed)]


def binding(situation: Situation, wish: Wish, accelerator: Accelerator, cards: list[Gpu]) -> list[LockedRelease]:
    """The entries that were made for these wishes and serve these cards; only the host's own, if it has any."""
    capabilities = [card.capability for card in cards if card.vendor == "nvidia"]
    found = [
        each
        for each in situation.policy.locked or []
        if each.get("binds")
        and (each["name"], each["labels"]["accelerator"]) == (wish.name, accelerator)
        and _stated(each["labels"]["wishes"]) == _stated(wish.pins())
        and not any(cards_meet(condition, capabilities) for condition in each["not_for"])
    ]
    return [each for each in found if each["named"]] or found


def _holds(entry: LockedRelease, candidate: Candidate) -> bool:
    build = candidate.build
    same_rocm = build.rocm is None or entry["rocm"] in ("", build.rocm.version)
    return candidate.is_labelled(entry["labels"]) and same_rocm


def _stated(pins: dict[str, str]) -> dict[str, str]:
    """Without the settings that have their default."""
    return {key: value for key, value in pins.items() if value not in ("auto", "native", "")}
