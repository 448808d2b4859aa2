"""Whether the planned environments are built and verified already.

The plan depends on the facts, so this would take a second call. But a host keeps the last question that it was asked,
and answers it afresh with its facts. The controller takes that answer only if today's question is the very same.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Callable

from .._base import stored
from .._base.errors import StackError
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._contracts.environment_request import RunStamp
from .._contracts.environment_results import Survey
from .._contracts.facts import HardwareFacts
from .._contracts.verification_requests import SurveyQuestion
from .._envs import generation
from .._envs.layout import Layout
from .._envs.serving import serve
from . import kept_questions, staged
from .passes import Passes


@dataclass
class Surveyor:
    witness: Callable[[Sysroot, str | None], Account]  # Who verifies, given the user that the settings name.
    run: RunStamp
    check_mode: bool
    hardware: HardwareFacts | None = None  # If it was just detected.

    def answer(self, question: SurveyQuestion) -> Survey:
        """Whatever fails here is left unanswered. The controller then asks about it alone, and reports the error."""
        asked, staging = question["verification"], question["staging"]
        found: Survey = {"built": [], "verified": None}
        for request in question["requests"]:
            with contextlib.suppress(StackError, OSError):
                answer = serve(request, self.run, check_mode=self.check_mode, mirrors={}, maker=None)
                if answer:
                    found["built"].append(answer)
        unchanged = {(each["name"], each["generation"]) for each in found["built"] if not each["changed"]}
        if unchanged == {(each["name"], each["generation"]) for each in staging["generations"]}:
            with contextlib.suppress(StackError, OSError):
                layout, root = Layout.at(asked["root"]), Sysroot()
                account = self.witness(root, asked["user"])
                passes = Passes(layout, asked["rung"], account, self.check_mode, root, self.hardware)
                found["verified"] = staged.check(passes, staging)
        return found

    def answers_again(self, layout: Layout) -> dict[str, Survey]:
        """By their fingerprints, the kept questions that leave nothing to do. It is for check mode."""
        found = {}
        for question in kept_questions.read(layout):
            with contextlib.suppress(StackError, OSError, LookupError, TypeError):  # Another release may have kept it.
                if _is_in_use(layout, question):
                    answer = self.answer(question)
                    if answer["verified"] and not answer["verified"]["pending"]:
                        found[stored.fingerprint(question)] = answer
        return found


def _is_in_use(layout: Layout, question: SurveyQuestion) -> bool:
    """False also where a real run would note something that check mode passes over: new labels, or a lost card."""
    in_use = {each["name"]: generation.current(layout, each["name"]) for each in question["requests"]}
    labels = {name: each.labels for name, each in in_use.items() if each}
    numbers = {name: each.number for name, each in in_use.items() if each}
    return (
        labels == {each["name"]: each["recipe"].get("labels", {}) for each in question["requests"]}
        and numbers == {each["name"]: each["generation"] for each in question["staging"]["generations"]}
        and not question["staging"]["forget_gpus"]
    )
