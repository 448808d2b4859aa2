"""Climbing the ladder where no earlier pass holds, and recording what it showed."""

from __future__ import annotations

from dataclasses import asdict
from typing import Collection, Sequence

from .._base.errors import StackError
from .._base.text import listing
from .._contracts.environment_request import Acceptance, framework_of
from .._contracts.environment_results import Check, Climb
from .._contracts.facts import (
    GpuIdentity,
)
from .._contracts.verification_requests import StagedGeneration, Staging
from .._detect.grant import Grant
from .._envs import generation
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._frameworks import known_frameworks
from .._frameworks.host_framework import HostFramework
from .._gpu_code import installed_code
from . import demands, record, without_framework
from .demands import Demand
from .ladder import Ladder
from .passes import Passes, terms_of, vendor


class Verification(Passes):
    def before_switch(self, target: Generation, candidate: StagedGeneration, staging: Staging) -> Check | None:
        """The last pass if it still holds, or else a new climb. None if a climb is due and not allowed."""
        held = super().before_switch(target, candidate, staging)
        if held or staging["look_only"] or self.check_mode:
            return held
        return self._climb(target, candidate["gpus"], *terms_of(target, candidate), declared=staging["gpus_declared"])

    def of_everything_in_use(
        self,
        frameworks: Collection[HostFramework],
        demand: Demand,
        *,
        plain: bool = False,
        needs_one: bool = True,
    ) -> list[Check]:
        """Verify the environments of these frameworks, and with `plain` those that have none.

        With `needs_one`, one of a framework must be in use.
        """
        names = [*(each.name for each in frameworks), *([None] if plain else [])]
        in_use = [generation.current(self.layout, name) for name in self.layout.environment_names()]
        targets = [each for each in in_use if each and framework_of(each.labels) in names]
        if needs_one and not any(framework_of(each.labels) for each in targets):
            raise none_in_use(self.layout, frameworks)
        return [self.as_it_stands(each, demand) for each in targets]

    def as_it_stands(self, target: Generation, demand: Demand = "all") -> Check:
        """Verify a generation without a plan, on the cards that the host has or once had."""
        asked = demands.asked_of(target)
        if target.labels.get("accelerator", "cpu") == "cpu":
            return self._climb(target, [], asked, demand, declared=False)
        lost = record.vanished(record.expected_gpus(self.layout, self.root), self._facts["gpus"])
        hidden = set(target.recipe.hidden_gpus)
        own = [gpu for gpu in self._facts["gpus"] if gpu["vendor"] == vendor(target) and not gpu["passthrough"]]
        gone = [gpu for gpu in lost if (gpu["pci_id"] or "").startswith("1002") == (vendor(target) == "amd")]
        cards = [gpu for gpu in (*own, *gone) if not hidden & {gpu["address"], gpu["pci_id"]}]
        planned = cards or [GpuIdentity(address=None, pci_id=None, name=f"An {vendor(target).upper()} GPU")]
        return self._climb(target, planned, asked, demand, declared=not cards)

    def _climb(
        self, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance, demand: Demand, *, declared: bool
    ) -> Check:
        skip_hardware, test, ladder = self._skips_hardware(planned, declared), demand != "nothing", None
        if framework_of(target.labels):
            ladder = Ladder(target, self.account, self.root, self._facts["gpus"], planned)
            result = ladder.climb(self.required, skip_hardware=skip_hardware, asked=asked, test=test)
        else:
            result = without_framework.try_out(target, self.account, asked, test=test)
        if skip_hardware and result["status"] == "passed" and (site := target.site_packages):
            # The controller judges from this whether the cards to come can run it.
            framework = known_frameworks.of(target.labels)
            own = framework.gpu_code(site)
            result["found"]["gpu_code"] = installed_code.describe(target.prefix, site, framework.name, *own)
        outcome = demands.judged(result, demand)
        if (not ladder or ladder.is_conclusive) and not self.check_mode and not self.layout.problem():
            with self.layout.changing():
                if record.is_safe_to_write(target):
                    record.note_acceptance(target, asked)
                    # What the ladder showed of a generation in use holds, whatever the user's packages did.
                    if (result if target.is_current else outcome)["status"] == "failed":
                        record.note_failure(target)
                    else:
                        self._note_pass(target, planned, asked, result, ladder.grant if ladder else None)
                if result["status"] == "passed" and ladder and ladder.gpus:
                    known = record.remembered_gpus(self.layout)
                    record.remember_gpus(self.layout, [*known, *record.vanished(ladder.gpus, known)])
        return self._as_check(target, outcome, repeated=True)

    def _note_pass(
        self, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance, result: Climb, limit: Grant | None
    ) -> None:
        """Record a pass. One on some of the cards never replaces one on all of them that still holds."""
        circumstances, last = self._circumstances(target, planned, asked), record.last_pass(target)
        if not (result["withheld"] and limit):
            record.note_pass(target, circumstances, result)
        elif not (last and "grant" not in last["circumstances"] and self._covers(last, target, planned, asked)):
            record.note_pass(target, {**circumstances, "grant": asdict(limit)}, result)
        else:
            record.note_pass(target, circumstances, {**last["result"], "acceptance": result["acceptance"]})


def none_in_use(layout: Layout, frameworks: Collection[HostFramework]) -> StackError:
    """The error for a root in which these frameworks have no environment."""
    in_use = (generation.current(layout, name) for name in layout.environment_names())
    others = sorted({framework_of(each.labels) or "" for each in in_use if each} - {""})
    also = (
        f" It has environments of {listing(others)}. To use those, list their frameworks in gpu_host_frameworks."
        if others
        else ""
    )
    return StackError(
        f"No {listing((each.title for each in frameworks), 'or')} environment is in use under {layout.root}. "
        f"Run gpulab.stack.site first, or use the same --become and conda_env_root as that run.{also}"
    )


def remarks(check: Check) -> list[str]:
    """What a pass leaves open, as sentences."""
    withheld = check.get("withheld") if check["status"] == "passed" else None
    partial = (
        [f"Only the GPUs that this process may use were tested. Not tested: {listing(withheld)}."] if withheld else []
    )
    return [*partial, *check.get("warnings", [])]
