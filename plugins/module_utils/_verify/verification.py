"""Deciding whether the ladder must be climbed again, and recording what it showed."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Collection, Sequence

from .._base import stored
from .._base.errors import StackError
from .._base.operating_system import glibc
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.choices import Rung
from .._contracts.environment_request import Acceptance, framework_of
from .._contracts.environment_results import Check, CheckedGeneration, Climb
from .._contracts.facts import (
    AmdgpuFacts,
    GpuIdentity,
    HardwareFacts,
    NvidiaDriverFacts,
)
from .._detect import health, host
from .._detect.grant import Grant
from .._envs import generation
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._envs.main_versions import main_versions
from .._frameworks import known_frameworks
from .._frameworks.host_framework import HostFramework
from .._gpu_code import installed_code
from . import acceptance, record, without_framework
from .acceptance import Demand
from .ladder import Ladder, reaches, vendor

_CIRCUMSTANCES = {
    "driver": "the driver",
    "planned": "the cards",
    "present": "the cards",
    "software": "the kernel, glibc, the CPU or a package",
    "user": "the verifying user",
    "terms": "test_command or skip_imports",
}


@dataclass
class Verification:
    layout: Layout
    required: Rung
    account: Account
    check_mode: bool
    root: Sysroot
    hardware: HardwareFacts | None = None  # If it was just detected.

    def __post_init__(self) -> None:
        self.layout.require_trust()

    @cached_property
    def _facts(self) -> HardwareFacts:
        return self.hardware or host.hardware(self.root)

    def forget(self, cards: list[GpuIdentity]) -> None:
        if cards and not self.check_mode:
            with self.layout.changing():
                record.remember_gpus(
                    self.layout, [gpu for gpu in record.remembered_gpus(self.layout) if gpu not in cards]
                )

    def before_switch(
        self,
        target: Generation,
        planned: Sequence[GpuIdentity],
        *,
        declared: bool,
        look_only: bool,
        asked: Acceptance | None = None,
        imports_only_warn: bool = False,
    ) -> Check | None:
        """Return the last pass if it still holds, or else climb. Return None if a climb is due and not allowed.

        A broken import only warns in a generation that is in use already, since there is no switch to prevent.
        """
        asked, last = asked or acceptance.asked_of(target), record.last_pass(target)
        demand: Demand = "test" if imports_only_warn or target.is_current else "all"
        if last and self._covers(last, target, planned, asked):
            earlier = acceptance.judged(last["result"], demand)
            own = earlier.get("acceptance")
            # Release 1.0.0 imported nothing, and a rollback runs no test.
            is_whole = own["test"] != "not run" or self._skips_hardware(planned, declared) if own else demand != "all"
            if earlier["status"] == "passed" and is_whole:
                return self._with_licence({**_identity(target), **earlier, "repeated": False})
        if look_only or self.check_mode:
            return None
        return self._climb(target, planned, asked, demand, declared=declared)

    def why_due(self, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance | None) -> str:
        """Why no earlier pass holds."""
        last = record.last_pass(target)
        if not last:
            return "it has not passed verification on this host"
        then, now = last["circumstances"], self._circumstances(target, planned, asked or acceptance.asked_of(target))
        changed = listing(what for key, what in _CIRCUMSTANCES.items() if then.get(key) != now.get(key))
        return (
            f"{changed} changed since it was verified"
            if changed
            else "its last verification tested less than is asked for now"
        )

    def _covers(
        self, last: record.LastPass, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance
    ) -> bool:
        """Whether a pass still holds. One on some of the cards does so only for a process that has the same ones."""
        then, result = last["circumstances"].copy(), last["result"]
        limit = then.pop("grant", None)
        # Release 1.0.0 tried each card alone.
        lacks_together = not limit and len(planned) > 1 and "together" not in result["found"]
        return (
            then == self._circumstances(target, planned, asked)
            and (reaches(result["rung"], self.required) or not framework_of(target.labels))
            and not (lacks_together and reaches(self.required, "compute"))
            and (not limit or limit == asdict(Grant.of_this_process(self.root, vendor(target))))
        )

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
        asked = acceptance.asked_of(target)
        if target.labels.get("accelerator", "cpu") == "cpu":
            return self._climb(target, [], asked, demand, declared=False)
        lost = record.vanished(record.expected_gpus(self.layout, self.root), self._facts["gpus"])
        hidden = set(target.recipe.hidden_gpus)
        own = [gpu for gpu in self._facts["gpus"] if gpu["vendor"] == vendor(target) and not gpu["passthrough"]]
        gone = [gpu for gpu in lost if (gpu["pci_id"] or "").startswith("1002") == (vendor(target) == "amd")]
        cards = [gpu for gpu in (*own, *gone) if not hidden & {gpu["address"], gpu["pci_id"]}]
        planned = cards or [GpuIdentity(address=None, pci_id=None, name=f"An {vendor(target).upper()} GPU")]
        return self._climb(target, planned, asked, demand, declared=not cards)

    def _skips_hardware(self, planned: Sequence[GpuIdentity], declared: bool) -> bool:
        """An image builder has no GPU yet, and asks only that the libraries load."""
        return declared and bool(planned) and self.required == "libraries"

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
        outcome = acceptance.judged(result, demand)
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
        return self._with_licence({**_identity(target), **outcome, "repeated": True})

    def _with_licence(self, check: Check) -> Check:
        """Warn of a vGPU that has no licence. That changes by itself, so it is never part of a recorded pass."""
        licences = health.vgpu_licences(self.root, self._facts) if check["accelerator"] == "cuda" else []
        if not any(each.startswith("Unlicensed") for each in licences):
            return check
        warning = (
            "The vGPU has no licence now. Without one it is throttled from about 20 minutes after a boot. "
            "gpulab.stack.doctor says how to get one."
        )
        return {**check, "warnings": [*check.get("warnings", []), warning]}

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

    def _circumstances(
        self, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance
    ) -> record.Circumstances:
        def cards(gpus: Sequence[GpuIdentity]) -> list[dict[str, str | None]]:
            return sorted(({"address": gpu["address"], "pci_id": gpu["pci_id"]} for gpu in gpus), key=str)

        if framework_of(target.labels):
            host_software = [self._facts["kernel"], self._facts["glibc"], self._facts["cpu_flags"]]
        else:  # Detection asks the GPU's driver, which can hang, and which a plain environment does not need.
            host_software = [os.uname().release, glibc()]
        found: record.Circumstances = {
            "software": stored.fingerprint([target.contents(), *host_software]),
            "user": self.account.name,
            "planned": cards(planned),
            "present": cards(self._facts["gpus"]) if planned else [],
            "driver": self._driver(target) if planned else None,
        }
        terms = [asked["test_command"], sorted(asked["skip_imports"])]
        return {**found, "terms": stored.fingerprint(terms)} if any(terms) else found

    def _driver(self, target: Generation) -> NvidiaDriverFacts | AmdgpuFacts | None:
        return self._facts["amdgpu_driver"] if target.recipe.rocm else self._facts["nvidia_driver"]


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


def _identity(target: Generation) -> CheckedGeneration:
    return {
        "name": target.name,
        "generation": target.number,
        "current": target.is_current,
        "has_predecessor": generation.current(target.layout, target.name) is not None,
        "python": str(target.layout.link(target.name) / "bin" / "python"),
        "accelerator": target.labels.get("accelerator"),
        "image": target.recipe.image or None,
        "versions": main_versions(target),
    }
