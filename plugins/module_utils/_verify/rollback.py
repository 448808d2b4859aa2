"""Returning an environment to a generation that is still on disk."""

from __future__ import annotations

from .._base.errors import StackError
from .._base.text import listing
from .._contracts.environment_request import framework_of
from .._contracts.environment_results import FrameworkResult
from .._envs import exact_packages, finishing, generation, history
from .._envs.environment import Environment
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._frameworks import known_frameworks
from . import drift
from .verification import Verification, none_in_use


def in_use(layout: Layout, name: str | None, role: str) -> Generation:
    """The generation in use of the named environment, or of the only one. It must be `role`'s, or a plain one."""
    name = name or _only_name(layout, role)
    current = generation.current(layout, name)
    if current is None:
        known = listing(layout.environment_names()) or "none"
        raise StackError(f"No environment '{name}' is in use under {layout.root}. It has: {known}.")
    owner = framework_of(current.labels)
    if owner not in (role, None):
        raise StackError(
            f"'{name}' is an environment of the role {owner}. Name it in {owner}_rollback_name, with {owner} in "
            "gpu_host_frameworks."
        )
    return current


def roll_back(verification: Verification, current: Generation, number: int | None, role: str) -> FrameworkResult:
    """Verify an earlier generation, since the driver may have changed, and switch to it.

    If it has been in use, neither busy cards nor the user's own packages stop that. Any other must pass everything.
    """
    layout, name = verification.layout, current.name
    target = _previous(current, role) if number is None else generation.numbered(layout, name, number)
    if target.is_current:
        return {"changed": False, "checks": [], "story": [f"{name} stays at generation {target.number}."]}
    if target.missing():
        raise StackError(f"Generation {target.number} of '{name}' has lost {listing(target.missing())}. Name another.")
    if target.number in history.read(layout, name).used:
        checks = [verification.as_it_stands(target, "nothing")] if framework_of(target.labels) else []
    else:
        checks = [verification.as_it_stands(target, "all")]
        if checks[0]["status"] == "busy":
            raise StackError(
                f"Generation {target.number} of '{name}' was never in use, and cannot be verified while the cards are "
                "busy. Run again when they are free, or name another."
            )
    if any(each["status"] == "failed" for each in checks):
        story = f"{name} was not rolled back, and stays at generation {current.number}."
        return {"changed": False, "checks": checks, "story": [story]}
    Environment(layout, name, check_mode=verification.check_mode).return_to(target, finishing.renew)
    verb = "would go" if verification.check_mode else "went"
    return {
        "changed": True,
        "checks": [{**each, "current": True} for each in checks],
        "drift": drift.by_hand(target),
        "story": [
            f"{name} {verb} from generation {current.number} to {target.number}.",
            *exact_packages.changes(current.lock, target.lock),
            "Restore your settings and lock too, or the next run that applies them will undo this rollback.",
            "A run in which the environment's state is latest will also undo it.",
        ],
    }


def _only_name(layout: Layout, role: str) -> str:
    found = (generation.current(layout, name) for name in layout.environment_names())
    owners = {each.name: framework_of(each.labels) for each in found if each}
    names = [name for name, owner in owners.items() if owner in (role, None)]
    if len(names) < len(owners) and role not in owners.values():  # A plain one would hardly be what is meant.
        raise none_in_use(layout, [known_frameworks.BY_NAME[role]])
    if len(names) > 1:
        raise StackError(f"This host has {listing(names)}. Name one in {role}_rollback_name.")
    if not names:
        raise StackError(f"No environment is in use under {layout.root}. Use the same --become and conda_env_root.")
    return names[0]


def _previous(current: Generation, role: str) -> Generation:
    """The generation to return to. After a rollback it is the current one, so a repeated run undoes no more."""
    past = history.read(current.layout, current.name)
    if past.rolled_back and past.used[0] == current.number:
        return current
    others = {each.number: each for each in generation.finished(current.layout, current.name) if not each.is_current}
    previous = next((others[number] for number in past.used if number in others), None)
    if previous is None:
        raise StackError(
            f"'{current.name}' has no generation that was in use before {current.number}. Run gpulab.stack.site with "
            "your earlier settings and lock."
        )
    if past.staged in others:
        raise StackError(
            f"Generation {past.staged} of '{current.name}' is staged but not in use, so this host may not have taken "
            f"the change that you are undoing. It stays at {current.number}. To go back all the same, set "
            f"{role}_rollback_generation: {previous.number}."
        )
    return previous
