"""Verifying a host from a program of its own, as the scheduled check and an image's first boot do."""

from __future__ import annotations

import os
from typing import Sequence

from .._base.process import Account
from .._base.sysroot import Sysroot
from .._contracts.environment_results import Check
from .._contracts.verification_requests import VerificationRequest
from .._envs.layout import Layout
from .._frameworks.known_frameworks import BY_NAME
from .._verify.demands import Demand
from .._verify.verification import Verification, none_in_use
from . import driver_alone
from .rocm.access import witness


def verify(requests: Sequence[VerificationRequest], demand: Demand, root: Sysroot) -> list[Check]:
    """Verify each framework's environments as its role asked, or else as the first did. Nothing is recorded."""
    by_name, checks = {each["framework"]: each for each in requests}, []
    for name, framework in BY_NAME.items():
        request = by_name.get(name, requests[0])
        account = Account.named(request["user"]) if request["user"] and os.geteuid() == 0 else witness(root)
        verification = Verification(Layout.at(request["root"]), request["rung"], account, check_mode=True, root=root)
        checks += verification.of_everything_in_use([framework], demand, needs_one=False)
    if checks:
        return checks
    if all("driver_alone" in each for each in requests):
        return [driver_alone.verify(requests[0]["driver_alone"], root)]
    raise none_in_use(Layout.at(requests[0]["root"]), [BY_NAME[name] for name in by_name])
