"""Makes one host's entry in the report from the results that its tasks registered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar, cast

from ...module_utils._base.text import count
from ...module_utils._contracts.benchmark import HostTimings, InterpreterTimings
from ...module_utils._contracts.changes import EnvironmentChange
from ...module_utils._contracts.doctor import Diagnosis, RootCause
from ...module_utils._contracts.environment_results import JointResult
from ...module_utils._contracts.facts import Facts, HardwareFacts
from ...module_utils._contracts.plan import PlanResult, every_environment, plain_environments
from ...module_utils._contracts.removal import HostRemoval
from ...module_utils._contracts.status import StatusResult
from ...module_utils._contracts.system_results import (
    DockerResult,
    DriverResult,
    RocmResult,
    SystemResult,
    ToolkitsResult,
)
from .._benchmark.judging import Fleet
from .._frameworks.registry import FRAMEWORKS
from .._rollout.host_state import HostFailure, HostState
from . import changed, lines, status_lines
from .lines import Row
from .report_json import (
    HostStatus,
    ReportedBenchmark,
    ReportedEnvironment,
    ReportedHost,
    ReportedSystem,
    ReportedTimings,
)

T = TypeVar("T")
_STATUS = "__gpu_host_status_result"
# The tasks whose result tells only whether they changed something, by the variable that they register.
_OTHER_WORK = {
    "tensorflow_build_result": "the wheels from source",
    "__gpu_host_later_checks": "the host's own checks",
    "__conda_env_profile_added": "the login shells",
    "__conda_env_profile_removed": "the login shells",
    "__conda_env_bashrc_block": "the user's .bashrc",
}
_NO_DIAGNOSIS = Diagnosis(findings=[], environments=[], notes=[], unseen=[])


class HostOutcome:
    """What a run has learnt of one host. `plan_only` says that the playbook planned, and changed nothing.

    Without `every_package`, the host's story cuts a long list of changed packages short.
    """

    def __init__(
        self,
        name: str,
        variables: Mapping[str, object],
        failure: HostFailure | None,
        *,
        plan_only: bool,
        every_package: bool = False,
    ) -> None:
        def registered(variable: str, shape: type[T], key: str) -> T | None:
            """The variable, if it has this key. A task that was skipped or has failed registers none of its keys."""
            value = variables.get(variable)  # Ansible walks a variable at each access, so each is read once.
            return cast(T, value) if isinstance(value, Mapping) and key in value else None

        self.name, self._failure, self._plan_only = name, failure, plan_only
        self._facts = (registered("ansible_facts", dict[str, Facts], "gpulab") or {}).get("gpulab")
        checked = registered("__gpu_host_settings", dict[str, list[str]], "hints") or {}
        self._found = None
        if HostState.of(variables).playbook == "status":  # It detects by itself, so those are an earlier playbook's.
            self._found, self._facts, checked = registered(_STATUS, StatusResult, "installed"), None, {}
        self._hints, self._declared = checked.get("hints", []), checked.get("declared_gpus", [])
        self._planning = registered("gpu_host_result", PlanResult, "plan")
        self._plan = self._planning["plan"] if self._planning else None
        self._nvidia = registered("nvidia_driver_result", DriverResult, "steps")
        self._toolkits = registered("cuda_toolkit_result", ToolkitsResult, "steps")
        self._amdgpu = registered("rocm_driver_result", DriverResult, "steps")
        self._rocm = registered("rocm_driver_libraries_result", RocmResult, "steps")
        self._docker = registered("gpu_containers_result", DockerResult, "steps")
        self._diagnosis = registered("gpu_host_doctor_result", Diagnosis, "findings")
        self.benchmark = registered("gpu_host_benchmark_result", HostTimings, "gpus")
        removal = registered("__gpu_host_removal_result", HostRemoval, "going")
        self._removal = removal if removal and HostState.of(variables).playbook == "uninstall" else None
        joint = registered("__gpu_host_frameworks_result", JointResult, "by_framework")
        self._frameworks = [*joint["by_framework"].values()] if joint else []

        self._checks = [] if plan_only else [check for each in self._frameworks for check in each.get("checks", [])]
        self._rollback = [line for each in self._frameworks for line in each.get("story", [])]
        self._every_package = every_package
        self._system: dict[str, SystemResult | None] = {
            "NVIDIA's driver": self._nvidia,
            "CUDA": self._toolkits,
            "AMD's driver": self._amdgpu,
            "ROCm": self._rocm,
            "Docker": self._docker,
        }
        results = [*filter(None, self._system.values())] if plan_only else []
        self._disruptions = [*dict.fromkeys(kind for each in results for kind in each.get("disruptions", []))]
        self._busy = " ".join(dict.fromkeys(each["busy"] for each in results if each.get("busy"))) or None
        self._fates = self._environment_changes()
        self._changes = [*changed.of_system(self._system, done=not plan_only), *changed.of_environments(self._fates)]
        others = [(what, registered(name, dict[str, bool], "changed")) for name, what in _OTHER_WORK.items()]
        touched = (what for what, each in others if each and (each["changed"] or each.get("would_change")))
        self._others = [changed.of_other_work(what) for what in dict.fromkeys(touched)]
        # A failed verification is told by its checks, so the task that then stopped the host adds nothing.
        told = failure is None or bool(joint and failure.messages == [joint["problem"]])
        self._errors = failure.messages if failure and not told else []

    def _environment_changes(self) -> dict[str, EnvironmentChange]:
        """In check mode the host still has the old driver, so it cannot know that a new one voids a verification."""
        found = {name: change for each in self._frameworks for name, change in each.get("changes", {}).items()}
        drivers = {"cuda": self._nvidia, "rocm": self._amdgpu}
        for each in self._plan["environments"] if self._plan and self._plan_only else []:
            driver, change = drivers.get(each["accelerator"]), found.get(each["name"])
            if change and change["action"] in ("keep", "adjust") and driver and driver.get("loads_anew"):
                found[each["name"]] = {**change, "action": "verify", "why": "the driver changes"}
        return found

    def entry(self, fleet: Fleet, failing: Collection[HostStatus]) -> ReportedHost:
        diagnosis = self._diagnosis or _NO_DIAGNOSIS
        findings = fleet.findings(self.benchmark) if self.benchmark else diagnosis["findings"]
        details = list(self._details())
        warnings = [row.text for row in details if row.title == "Warning"]
        verdicts = [f"{each['name']}: {lines.verdict(each)}" for each in self._checks if each["status"] != "passed"]
        problems = [*self._errors, *verdicts] if self._failure else []
        if not self._failure:  # The run went on, so busy cards have only delayed a switch.
            warnings += verdicts
        status = self._status(findings, warnings)
        unkept = self.benchmark["unkept"] if self.benchmark else None
        facts = self._found["facts"] if self._found else self._facts
        return {
            "name": self.name,
            "status": status,
            "headline": self._headline(status, [*problems, *(each["title"] for each in findings), *warnings]),
            "conflict": self._failure.conflict if self._failure else None,
            "system": _system(facts, self._declared) if facts else None,
            "environments": self._environments(),
            "forecast": self._plan_only,
            "changes": [*self._changes, *self._others],
            "disruptions": self._disruptions,
            "busy": self._busy,
            "problems": problems,
            "warnings": warnings,
            "findings": findings,
            "notes": [f"This result was not kept: {unkept}"] if unkept else diagnosis["notes"],
            "unseen": diagnosis["unseen"],
            "benchmark": _benchmark(self.benchmark) if self.benchmark else None,
            "installed": self._found["installed"] if self._found else None,
            "details": [{"title": row.title, "text": row.text} for row in details],
            "fails_the_run": status in failing,
        }

    def _status(self, findings: list[RootCause], warnings: list[str]) -> HostStatus:
        if self._failure and self._failure.unreachable:
            return "unreachable"
        if self._failure and self._failure.conflict:
            return "refused"
        if self._failure or any(each["severity"] == "error" for each in findings):
            return "failed"
        return "warning" if findings or warnings else "ok"

    def _headline(self, status: HostStatus, troubles: list[str]) -> str:
        """One line, by which hosts with the same trouble are grouped."""
        if not troubles:
            return self._achievement()
        first = troubles[0].strip().splitlines() or [""]
        if status == "unreachable":  # ssh ends with the cause, after the host's name and port.
            return first[-1].rpartition(": ")[2]
        return first[0] + (f" (and {len(troubles) - 1} more)" if len(troubles) > 1 else "")

    def _achievement(self) -> str:
        if self._found:
            return status_lines.headline(self._found["installed"])
        if self._removal:
            verb = "removed" if self._removal["done"] else "would remove"
            return (
                f"{verb} {count(len(self._removal['going']), 'item')}"
                if self._removal["going"]
                else "nothing to remove"
            )
        if self.benchmark:
            skipped = sum(card["status"] != "measured" for card in self.benchmark["gpus"])
            return f"{count(skipped, 'GPU')} skipped" if skipped else "measured"
        if self._rollback:
            return self._rollback[0]
        if self._checks:
            return "verified" if all(each["verified"] for each in self._checks) else "not verified, as asked"
        if self._diagnosis:
            return "no findings"
        if self._plan and "bundle" in self._plan["internal"] and self._plan["internal"]["bundle"]["gathers"]:
            return "bundled"
        if self._planning and "lock" in self._planning:
            return "locked"
        return "planned" if self._plan_only else "done"

    def _environments(self) -> list[ReportedEnvironment]:
        if self._found:
            return [*map(_environment, status_lines.environment_fields(self._found["installed"]))]
        if self._plan and self._plan_only:
            plan = self._plan
            return [
                *(_environment({**each, **lines.planned_versions(each, plan)}) for each in plan["environments"]),
                *(_environment({"name": each["name"]}) for each in plain_environments(plan)),
            ]
        if self.benchmark and (releases := lines.releases_in(self.benchmark)):
            return [_environment({"name": self.benchmark["interpreter"], **releases})]
        if self._checks:
            return [
                _environment({**each, **each["versions"], **lines.acceptance_fields(each)}) for each in self._checks
            ]
        return [_environment(each) for each in (self._diagnosis or _NO_DIAGNOSIS)["environments"]]

    def _details(self) -> Iterator[Row]:
        plan, done = self._plan, not self._plan_only
        if self._facts:
            yield from lines.of_host(self._facts, self._declared)
        yield from status_lines.rows(self._found) if self._found else ()
        yield from lines.titled("Warning", self._hints)
        yield from lines.of_removal(self._removal) if self._removal else ()
        # A playbook that neither plans nor compares with a lock, such as the doctor, has no such row.
        locks = (
            [plan["lock"]] if plan and "lock" in plan else [each["lock"] for each in self._frameworks if "lock" in each]
        )
        yield from lines.titled("Lock", [path or "none; packages are not locked" for path in locks[:1]])
        if plan:
            for planned in plan["environments"] if self._checks else []:
                if held := planned["internal"].get("held_by_peers"):
                    yield Row("Why", f"{planned['name']}: {held}")
            kept = [name for name, each in self._fates.items() if each["action"] == "keep"]
            yield from lines.of_warnings(plan) if self._checks or self._failure else lines.of_plan(plan, kept)
        yield from lines.of_driver(self._nvidia) if self._nvidia else ()
        yield from lines.of_toolkits(self._toolkits, done=done) if self._toolkits else ()
        yield from lines.of_driver(self._amdgpu) if self._amdgpu else ()
        yield from lines.of_rocm(self._rocm, done=done) if self._rocm else ()
        yield from lines.of_docker(self._docker, done=done) if self._docker else ()
        kernels = {each["name"] for each in every_environment(plan) if each["jupyter_kernel"]} if plan else set()
        for result in self._frameworks if done else ():
            for check in result.get("checks", []):
                # Another environment's failure need not have held this one back.
                is_in_use = not result.get("failed") or check["name"] in result.get("changes", {})
                switched = check["status"] == "passed" and is_in_use
                yield from lines.of_check(check, switched=switched, kernel=check["name"] in kernels)
        # A part of the system has a row with its steps already, so another is worth it only for its packages.
        told = [each for each in self._changes if each["kind"] == "environment" or each["packages"]]
        yield from changed.rows([*told, *self._others], done=done, every_package=self._every_package)
        yield from changed.of_disruptions(self._disruptions, self._busy)
        for result in self._frameworks:
            yield from lines.of_upkeep(result.get("upkeep", []))
            yield from lines.titled("Warning", result.get("drift", []))
        if self._rollback:
            yield Row("Back", "\n".join(self._rollback))
        for interpreter in (self._diagnosis or _NO_DIAGNOSIS)["environments"]:
            yield from lines.of_examined(interpreter)
        yield from lines.of_benchmark(self.benchmark) if self.benchmark else ()
        yield from lines.titled("Failed", self._errors)
        if self._failure and self._failure.unreachable:
            yield Row("Fix", lines.TO_REACH_A_HOST)


def _environment(known: Mapping[str, object]) -> ReportedEnvironment:
    """Plans, checks and diagnoses name what they know of an environment as the report does."""
    keys = ("name", "accelerator", *lines.part_titles(), "verified", "rung", "grade", "libraries", "image")
    keys += ("backend", "imported", "broken_imports", "test_command")
    return cast(ReportedEnvironment, {key: known.get(key) for key in keys})


def _benchmark(result: HostTimings) -> ReportedBenchmark:
    def published(timings: InterpreterTimings) -> ReportedTimings:
        keys = ("interpreter", *FRAMEWORKS, "data", "gpus", "together", "cpu")
        return cast(ReportedTimings, {key: timings.get(key) for key in keys})

    return {**published(result), "containers": [*map(published, result.get("containers", []))]}


def _system(facts: HardwareFacts, declared: list[str]) -> ReportedSystem:
    models = Counter(gpu["name"] or gpu["pci_id"] or "unknown" for gpu in facts["gpus"])
    nvidia, amdgpu, rocm = facts["nvidia_driver"], facts["amdgpu_driver"], facts["rocm"]
    return {
        "os": f"{facts['os']['id']} {facts['os']['version']}",
        "arch": facts["arch"],
        "kernel": facts["kernel"],
        "gpus": [{"name": name, "count": number} for name, number in sorted(models.items())],
        "declared_gpus": declared,
        "nvidia_driver": nvidia["version"] if nvidia else None,
        "amdgpu_driver": (amdgpu["version"] or "of the kernel") if amdgpu else None,
        "rocm": rocm["version"] if rocm else None,
    }
