"""Whether a generation's last pass still holds. A run with nothing to do needs only this, and not the ladder."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Sequence

from .._base import stored
from .._base.operating_system import glibc
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.choices import Rung, reaches
from .._contracts.environment_request import Acceptance, framework_of
from .._contracts.environment_results import Check, CheckedGeneration, Climb
from .._contracts.facts import (
    AmdgpuFacts,
    GpuIdentity,
    HardwareFacts,
    NvidiaDriverFacts,
    Vendor,
)
from .._contracts.verification_requests import StagedGeneration, Staging
from .._detect import health, host
from .._detect.grant import Grant
from .._envs import generation
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._envs.main_versions import main_versions
from . import demands, record
from .demands import Demand

_CIRCUMSTANCES = {
    "driver": "the driver",
    "planned": "the cards",
    "present": "the cards",
    "software": "the kernel, glibc, the CPU or a package",
    "user": "the verifying user",
    "terms": "test_command or skip_imports",
}


@dataclass
class Passes:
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

    def before_switch(self, target: Generation, candidate: StagedGeneration, staging: Staging) -> Check | None:
        """The last pass, if it still holds."""
        planned, last = candidate["gpus"], record.last_pass(target)
        asked, demand = terms_of(target, candidate)
        if last and self._covers(last, target, planned, asked):
            earlier = demands.judged(last["result"], demand)
            own, skips = earlier.get("acceptance"), self._skips_hardware(planned, staging["gpus_declared"])
            # Release 1.0.0 imported nothing, and a rollback runs no test.
            is_whole = own["test"] != "not run" or skips if own else demand != "all"
            if earlier["status"] == "passed" and is_whole:
                return self._as_check(target, earlier, repeated=False)
        return None

    def why_due(self, target: Generation, planned: Sequence[GpuIdentity], asked: Acceptance | None) -> str:
        """Why no earlier pass holds."""
        last = record.last_pass(target)
        if not last:
            return "it has not passed verification on this host"
        then, now = last["circumstances"], self._circumstances(target, planned, asked or demands.asked_of(target))
        changed = listing(what for key, what in _CIRCUMSTANCES.items() if then.get(key) != now.get(key))
        if changed:
            return f"{changed} changed since it was verified"
        return "its last verification tested less than is asked for now"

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

    def _skips_hardware(self, planned: Sequence[GpuIdentity], declared: bool) -> bool:
        """An image builder has no GPU yet, and asks only that the libraries load."""
        return declared and bool(planned) and self.required == "libraries"

    def _as_check(self, target: Generation, climb: Climb, *, repeated: bool) -> Check:
        """It warns of a vGPU that has no licence. That changes by itself, so it is never part of a recorded pass."""
        check: Check = {**_identity(target), **climb, "repeated": repeated}
        licences = health.vgpu_licences(self.root, self._facts) if check["accelerator"] == "cuda" else []
        if not any(each.startswith("Unlicensed") for each in licences):
            return check
        warning = (
            "The vGPU has no licence now. Without one it is throttled from about 20 minutes after a boot. "
            "gpulab.stack.doctor says how to get one."
        )
        return {**check, "warnings": [*check.get("warnings", []), warning]}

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


def terms_of(target: Generation, candidate: StagedGeneration) -> tuple[Acceptance, Demand]:
    """A broken import only warns in a generation that is in use already, since there is no switch to prevent."""
    only_warns = candidate.get("imports_only_warn") or target.is_current
    return candidate.get("acceptance") or demands.asked_of(target), "test" if only_warns else "all"


def vendor(generation: Generation) -> Vendor:
    return "amd" if generation.recipe.rocm else "nvidia"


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
