"""The ways out where a second framework cannot share an environment: another build of it, or two environments."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from .._base.refusal import RefusalError
from .._formats import requirements
from . import guests, search
from .choice import Choice, NoBuildError, Solution
from .guests import Guest
from .situation import Situation
from .wishes import Wish, Wishes


def find(situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterator[tuple[str, Wishes]]:
    """The refusal's message is made to say that two environments are the usual way."""
    if not (isinstance(refusal, NoBuildError) and refusal.code == guests.CODE):
        return
    refusal.message += f"\n{guests.ADVICE}"
    wish, unwelcome = refusal.nearest.wish, refusal.nearest.unwelcome
    if unwelcome and {*unwelcome.lines} <= {*wish.packages}:
        rest = dataclasses.replace(wish, packages=[each for each in wish.packages if each not in unwelcome.lines])
        yield from _other_build(situation, wishes.replacing(rest), rest, unwelcome)
        yield from _apart(situation, wishes.replacing(rest), rest, unwelcome)


def _other_build(situation: Situation, wishes: Wishes, rest: Wish, guest: Guest) -> Iterator[tuple[str, Wishes]]:
    """The nearest that works: another release of the same kind, another variant, and last the build for the CPU."""
    framework, arch = guest.framework, situation.machine.arch
    in_step = [project_name(each) for each in guest.lines if project_name(each) in framework.in_step]
    kinds = [guest.verdicts[0][0].build]
    for builds in (framework.builds(Wish("", framework), each, arch, None) for each in ("cuda", "cpu")):
        kinds += [each for each in builds if each.source == "pypi" and each.version == builds[0].version]
    for name in dict.fromkeys(each.requirement.partition("==")[0] for each in kinds):
        for wanted in dict.fromkeys((guest.wanted, "")):
            tried = dataclasses.replace(rest, packages=[*rest.packages, name + wanted])
            chosen = _choice(situation, wishes.replacing(tried), rest.name)
            there = [each for each in chosen.candidate.named_guests if each.framework is framework] if chosen else []
            if chosen and there and (best := there[0].best(chosen.python)):
                matched = (each + best.build.matched.get(each, "") for each in in_step)
                lines = [f"{name}=={best.build.version}", *map(requirements.one, matched, in_step)]
                summary = f"{listing(lines)} in place of {listing(guest.lines)} for '{rest.name}'"
                changed = dataclasses.replace(rest, packages=[*rest.packages, *lines])
                if final := _choice(situation, wishes.replacing(changed), rest.name):
                    on_cpu = "" if best.cards else ", which runs on the CPU"
                    yield (
                        f"{summary} gives {final.candidate.subject} with {best.subject}{on_cpu}",
                        wishes.replacing(changed),
                    )
                    return


def _apart(situation: Situation, wishes: Wishes, rest: Wish, guest: Guest) -> Iterator[tuple[str, Wishes]]:
    framework = guest.framework
    name = framework.name if wishes.named(framework.name) is None else f"{rest.name}-{framework.name}"
    in_step = [each for each in guest.lines if project_name(each) in framework.in_step]
    second = Wish(name, framework, version=guest.wanted, packages=in_step)
    both = dataclasses.replace(wishes, environments=[*wishes.environments, second])
    if wishes.named(name) is None and (chosen := _choice(situation, both, name)):
        place = f"from '{rest.name}' to an environment '{name}' of the role {framework.name}"
        yield f"moving {listing(guest.lines)} {place} gives {chosen.candidate.subject} there", both


def _choice(situation: Situation, wishes: Wishes, name: str) -> Choice | None:
    outcome = search.attempt(situation, wishes)
    return next(each for each in outcome.choices if each.wish.name == name) if isinstance(outcome, Solution) else None
