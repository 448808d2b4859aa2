"""One host's part in gpu_host_same_versions: what it offers, and how it follows the agreement."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping

from ...module_utils._base.text import listing
from ...module_utils._contracts.environment_request import version_of
from ...module_utils._contracts.plan import Plan, PlannedEnvironment
from .._base.refusal import RefusalError
from .._formats import versions
from .._solver.choice import Choice, NoBuildError, doubt
from .._solver.situation import Agreed
from . import agreement, contenders
from .agreement import Agreement, Offer
from .planner import Draft, PlanRequest

CODE = "same-versions"


def of_draft(draft: Draft) -> dict[str, Offer]:
    return {
        agreement.key(each.wish.framework.name, each.wish.name): _of_choice(each, draft)
        for each in draft.solution.choices
        if not each.wish.wheel
    }


def of_locked(plan: Plan) -> dict[str, Offer]:
    offers = {}
    for each in filter(_takes_part, plan["environments"]):
        own, title = f"{each['version']} {each['python']}", each["internal"]["title"]
        offers[_key(each)] = Offer(
            title=title, options={own: 0}, own=own, in_use=own, why_not={}, lock=plan["lock"] or ""
        )
    return offers


def _of_choice(choice: Choice, draft: Draft) -> Offer:
    wish, own = choice.wish, f"{choice.version} {choice.python}"
    serving, why_not = [choice], {}
    for release in (each for each in wish.framework.release_dates() if versions.matches(each, wish.version)):
        found = contenders.attempt(wish, release, draft.solution, draft.wishes)
        if isinstance(found, RefusalError):
            why_not[release] = _cause(found, wish.release(release))
        else:
            serving.append(found[0])
    tiers = sorted({each.merit[:2] for each in serving}, reverse=True)
    options: dict[str, int] = {}
    for each in serving:
        tier = tiers.index(each.merit[:2])
        if tier:
            why_not[each.version] = f"{each.candidate.subject} {_drawback(each)}."
        for python in each.candidate.pythons:
            option, age = f"{each.version} {python}", versions.numeric_order(python)
            # The trials have ruled out all that is ahead of their choice, and cast doubt on any newer Python.
            is_newer_python = bool(choice.held_back) and age > versions.numeric_order(choice.python)
            if choice.held_back and (is_newer_python or each.merit > choice.merit):
                why_not[option] = f"its packages do not suit that. {choice.held_back['reason']}"
            if not (choice.held_back and (each.merit, is_newer_python) > (choice.merit, False)):
                options.setdefault(option, 2 * tier + is_newer_python)
    options.setdefault(own, 0)
    held = [f"{version_of(labels)} {labels['python']}" for labels, __ in choice.candidate.situation.held(wish)]
    best = min(options.values())
    options = {option: rank - best for option, rank in options.items()}
    return Offer(title=wish.framework.title, options=options, own=own, in_use=[*held, ""][0], why_not=why_not, lock="")


def _cause(refusal: RefusalError, subject: str) -> str:
    if isinstance(refusal, NoBuildError):
        return refusal.lines[0]
    return f"{subject} has no build for its GPUs." if refusal.code == "unknown-version" else refusal.message


def _drawback(choice: Choice) -> str:
    cards = listing(card.name for card in choice.cards) or "its CPU"
    if choice.grade != "native":
        return f"on {cards} {doubt(choice.candidate)}".rstrip(".")
    if choice.standing < 0:
        return f"supports {cards} only in a build from the framework's own index, which `auto` avoids"
    return "lacks the variant that the requirements name"


def tried(
    offers: Mapping[str, Offer], reached: Agreement, request: PlanRequest, plan: Callable[[PlanRequest], object]
) -> dict[str, Offer]:
    """The offers after planning with the agreement. `plan` raises a refusal if that does not work here."""
    chosen = {name: option for name in offers if (option := reached["decisions"][name]["option"])}
    untried = [name for name, option in chosen.items() if offers[name]["own"] != option]
    if not untried:
        return {**offers}
    try:
        plan(_held_to(request, reached, chosen))
    except RefusalError as refusal:
        blamed = [name for name in untried if name.partition(" ")[2] == refusal.environment] or untried[-1:]
        return {**offers, **{name: _without(offers[name], chosen[name], refusal) for name in blamed}}
    return {**offers, **{name: {**offers[name], "own": chosen[name]} for name in untried}}


def _without(offer: Offer, option: str, refusal: RefusalError) -> Offer:
    options = {each: rank for each, rank in offer["options"].items() if each != option}
    why = " ".join(refusal.message.splitlines()[:2])
    return {**offer, "options": options, "why_not": {**offer["why_not"], option: f"that was refused: {why}"}}


def following(request: PlanRequest, reached: Agreement | None) -> PlanRequest:
    """The request, held to the agreement. `reached` is None where the hosts had no chance to make one."""
    roles, decisions = request.roles(), reached["decisions"] if reached else {}
    wanted = {
        agreement.key(each.framework.name, each.name): each
        for each in roles.wishes(request.catalog).native
        if not each.wheel
    }
    for name, wish in wanted.items():
        if name not in decisions and roles.builds_environments:
            message = (
                "gpu_host_same_versions needs all hosts at once, which `serial` and `strategy: free` prevent. Run the "
                "role gpulab.stack.gpu_host in an earlier play that has neither, with the same settings for "
                f"'{wish.name}'."
            )
            raise RefusalError(CODE, message, wish.name)
        if name in decisions and not decisions[name]["option"]:
            raise RefusalError(CODE, f"{wish.name}: {decisions[name]['reason']}", wish.name)
    return _held_to(request, reached, wanted.keys() & decisions.keys()) if reached else request


def _held_to(request: PlanRequest, reached: Agreement, keys: Iterable[str]) -> PlanRequest:
    agreed = {}
    for name in keys:
        decision = reached["decisions"][name]
        version, python = decision["option"].split()
        agreed[name.partition(" ")[2]] = Agreed(version, python, decision["reason"])
    return dataclasses.replace(request, policy=dataclasses.replace(request.policy, agreed=agreed))


def annotate(plan: Plan, reached: Agreement) -> None:
    """Add what the agreement leaves open to the plan's warnings, and keep for the report who holds the others back."""
    for each in plan["environments"]:
        name, decision = each["name"], reached["decisions"].get(_key(each))
        if not (decision and _takes_part(each)):
            text = (
                f"{name}: gpu_host_same_versions does not cover a container, or a wheel of your own. Set its version."
            )
        elif decision["is_new"] and reached["missing"]:
            text = (
                f"{name}: its versions were chosen without {reached['missing']}. A run on all hosts may choose others."
            )
        else:
            text = ""
        plan["warnings"] += [{"code": "same-versions-partial", "message": text}] if text else []
        if decision and decision["held_back"]:
            each["internal"]["held_by_peers"] = decision["reason"]


def _takes_part(planned: PlannedEnvironment) -> bool:
    return not (planned["image"] or "wheel" in planned["internal"])


def _key(planned: PlannedEnvironment) -> str:
    return agreement.key(planned["framework"], planned["name"])
