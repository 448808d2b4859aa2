"""Verifies the generations that a run wants to switch to."""

from __future__ import annotations

from .._contracts.environment_request import framework_of
from .._contracts.environment_results import StagedChecks
from .._contracts.verification_requests import Staging
from .._envs import generation
from .passes import Passes


def check(verification: Passes, staging: Staging, *, plain_only: bool = False) -> StagedChecks:
    """conda_env can switch to a framework's generation by its number, and leaves its verification to that role."""
    verification.forget(staging["forget_gpus"])
    asked = staging["generations"]
    targets = [generation.numbered(verification.layout, each["name"], each["generation"]) for each in asked]
    found = {
        each["name"]: verification.before_switch(target, each, staging)
        for each, target in zip(asked, targets)
        if not (plain_only and framework_of(target.labels))
    }
    pending = {
        each["name"]: verification.why_due(target, each["gpus"], each.get("acceptance"))
        for each, target in zip(asked, targets)
        if each["name"] in found and not found[each["name"]]
    }
    return {"checks": [*filter(None, found.values())], "pending": [*pending], "why_pending": pending}
