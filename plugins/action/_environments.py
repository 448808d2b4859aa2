"""Carries out the frameworks' part of the plan, for one framework after the other.

It builds each environment beside the one in use, verifies what is new or has new hardware under it, and switches to
each one that passed. If those of every framework passed, it then removes the environments that are marked absent.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from ansible.utils.display import Display

from ..module_utils._base import stored
from ..module_utils._base.errors import StackError
from ..module_utils._base.text import redact, size
from ..module_utils._contracts.changes import EnvironmentChange
from ..module_utils._contracts.choices import State
from ..module_utils._contracts.environment_request import (
    EnvironmentRequest,
    LockReference,
    RecipeFields,
    SentWheel,
    framework_of,
)
from ..module_utils._contracts.environment_results import (
    BuildNeeds,
    Check,
    EnvironmentResult,
    FrameworkResult,
    JointResult,
    StagedChecks,
    StoredWheel,
    Survey,
)
from ..module_utils._contracts.package_pins import Pins
from ..module_utils._contracts.plan import PlannedEnvironment, plain_environments
from ..module_utils._contracts.verification_requests import Staging, SurveyQuestion, VerificationRequest
from ..module_utils._envs.tools import ARCHITECTURES, VERSIONS
from ..plugin_utils._actions.environment_action import this_run
from ..plugin_utils._actions.framework_action import FrameworkAction, joined, problem_of
from ..plugin_utils._actions.stack_action import Arguments
from ..plugin_utils._base import checksums
from ..plugin_utils._base.plain import plain
from ..plugin_utils._base.refusal import RefusalError
from ..plugin_utils._bundle import environments
from ..plugin_utils._bundle.folder import Bundle
from ..plugin_utils._envs import absent_cards
from ..plugin_utils._frameworks.registry import FRAMEWORKS
from ..plugin_utils._lock import file as lock_file
from ..plugin_utils._report.lines import verdict
from ..plugin_utils._rollout.host_state import HostState
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.framework_role import FrameworkRole

_SYSTEM_RESULTS = ("nvidia_driver", "rocm_driver", "rocm_driver_libraries", "cuda_toolkit", "gpu_containers")


@dataclass
class _Work:
    """One framework's environments, and what has become of them."""

    role: FrameworkRole
    planned: list[PlannedEnvironment]
    results: list[EnvironmentResult] = field(default_factory=list)
    requests: list[EnvironmentRequest] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    problem: str = ""
    sent_a_wheel: bool = False
    why_verified: dict[str, str] = field(default_factory=dict)  # By environment, why its last pass no longer held.

    @contextlib.contextmanager
    def going_on(self) -> Iterator[None]:
        """Note a failure and go on, so that the other environments get their turn and the result says what was done."""
        try:
            yield
        except RefusalError:
            raise
        except (StackError, OSError) as error:
            self.errors.append(redact(str(error)))

    def changes(self, *, check_mode: bool) -> dict[str, EnvironmentChange]:
        """A build and its switch each have a result. The first knows why, and the last whether it is in use."""
        found: dict[str, EnvironmentChange] = {}
        for name, last in {each["name"]: each for each in self.results}.items():
            own = [each["change"] for each in self.results if each["name"] == name]
            change = next((each for each in own if each["action"] != "keep"), own[0])
            if change["action"] in ("keep", "adjust") and name in self.why_verified:
                change = {**change, "action": "verify", "why": self.why_verified[name]}
            if check_mode or last["current"] or change["action"] == "remove":
                found[name] = change
        return found

    def result(self, *, check_mode: bool) -> FrameworkResult:
        changed = [each for each in self.results if each["changed"]]
        diffs = {each["name"]: each["diff"] for each in changed}  # A build and its switch have the same.
        result: FrameworkResult = {
            "changed": bool(changed) or self.sent_a_wheel,
            "failed": bool(self.errors),
            "checks": self.checks,
            "problem": self.problem,
            "upkeep": [
                {"name": one["name"], "notes": one["notes"], "concerns": one["concerns"]} for one in self.results
            ],
            "changes": self.changes(check_mode=check_mode),
            "diff": list(diffs.values()),
            "warnings": [warning for each in self.results for warning in each.get("warnings", [])],
        }
        return {**result, "msg": "\n".join(self.errors)} if self.errors else result


class ActionModule(FrameworkAction):
    def perform(self, arguments: Arguments) -> JointResult:
        works = {role.prefix: _Work(role, self.planned(role)) for role in self.roles}
        first = works[self.roles[0].prefix]
        first.planned += plain_environments(self.plan)  # They go along, which saves them a task.
        self._answers, self._has_tools = self._early_answers(), bool(self.facts["environments"])
        for work in works.values():
            with work.going_on():
                self._bring_into_use(work)
            if any(each["changed"] for each in work.results):
                self._answers = {}
        if self.plan["forget_gpus"] and not any(each.planned for each in works.values()):
            self._forget_lost_gpus(first)
        if not any(each.problem or each.errors for each in works.values()):
            owners = {each["name"]: framework_of(each["labels"]) for each in self.facts["environments"]}
            for name in self.plan["absent"]:
                work = works.get(owners.get(name) or "", first)
                with work.going_on():
                    work.results.append(self.converge(self._request_for(name, "absent")))
        return joined({name: each.result(check_mode=bool(self._task.check_mode)) for name, each in works.items()})

    def _forget_lost_gpus(self, work: _Work) -> None:
        """A verification forgets them, so a host with no environment gets a verification of nothing."""
        with work.going_on():
            request = self.verification(work.role, work.role.verify)
            self.on_host("gpulab.stack._verify", request=request, staging=self._staging(work, {}, look_only=True))

    def _early_answers(self) -> dict[str, Survey]:
        """What detection found out about the environments. It holds unless the run has changed the host since."""
        is_changed = any(self.task_vars.get(f"{each}_result", {}).get("changed") for each in _SYSTEM_RESULTS)
        if is_changed or HostState.of(self.task_vars).stage != "sound" or self._task.args["role"] != "site":
            return {}
        return cast(dict[str, Survey], plain(self.task_vars.get("__gpu_host_detection", {}).get("answers", {})))

    def _bring_into_use(self, work: _Work) -> None:
        verification = self.verification(work.role, work.role.verify)
        recipes = {each["name"]: self._recipe(work, each) for each in work.planned}
        requests: list[tuple[EnvironmentRequest, Bundle | None]] = []
        for planned in work.planned:
            with work.going_on():
                requests.append(self._request_to_build(planned, recipes[planned["name"]]))
        work.requests = [request for request, __ in requests]
        survey = self._survey(work, verification)
        built = {each["name"]: each for each in survey["built"]}
        for request, bundle in requests:
            with work.going_on():
                work.results.append(built.get(request["name"]) or self._build(request, bundle))
        if self._task.check_mode:
            self._foresee_pruning(work)
        work.checks = self._verify_and_switch(work, verification, survey["verified"])
        # Busy cards only delay a switch, as long as users have an environment meanwhile.
        delayed = [each for each in work.checks if each["status"] == "busy" and each["has_predecessor"]]
        for check in delayed:
            Display().warning(f"{check['name']}: {verdict(check)}")
        work.problem = problem_of(each for each in work.checks if each not in delayed)

    def _build(self, request: EnvironmentRequest, bundle: Bundle | None) -> EnvironmentResult:
        """A new name is sure to need a build, and a host's first environment the tools."""
        facts, expected = self.facts, None
        is_new = all(each["name"] != request["name"] for each in facts["environments"])
        if is_new and facts["arch"] in ARCHITECTURES and not (self._task.check_mode or facts["root_problem"]):
            sends = not (self._has_tools or bundle or request["recipe"].get("image"))
            expected = BuildNeeds(architecture=facts["arch"], tools=[*VERSIONS] if sends else [], files=[])
            self._has_tools |= sends
        return self.converge(request, bundle=bundle, expected=expected)

    def _foresee_pruning(self, work: _Work) -> None:
        """Ask which old generations would go after the switch to one that check mode has not built."""
        unbuilt = {each["name"] for each in work.results if not each["generation"]}
        in_use = {each["name"] for each in self.facts["environments"] if each["current"]}
        for request in (each for each in work.requests if each["name"] in unbuilt & in_use):
            with work.going_on():
                work.results.append(self.converge({**request, **self._request_for(request["name"], "present")}))

    def _survey(self, work: _Work, verification: VerificationRequest) -> Survey:
        """Where all environments are in use, detection or else one more call usually shows that all is done."""
        in_use = {each["name"]: each["generation"] for each in self.facts["environments"] if each["current"]}
        if not (work.planned and all(each["name"] in in_use for each in work.planned)):
            return {"built": [], "verified": None}
        question = self._question(work, verification, in_use)
        if early := self._answers.get(stored.fingerprint(question)):
            return early
        return cast(Survey, self.on_host("gpulab.stack._survey", question=question, run=this_run()))

    def _question(self, work: _Work, verification: VerificationRequest, generations: dict[str, int]) -> SurveyQuestion:
        staging = self._staging(work, generations, look_only=True)
        return {"requests": work.requests, "verification": verification, "staging": staging}

    def _request_for(self, name: str, state: State) -> EnvironmentRequest:
        """The request for a switch or a removal. It names no shared folder, since a root remembers its own."""
        given = self.settings.of(CondaEnv)
        return {
            "name": name,
            "state": state,
            "root": given.root,
            "keep": given.keep,
            "prune": given.prune,
            "modulefiles": given.modulefiles,
        }

    def _recipe(self, work: _Work, planned: PlannedEnvironment) -> RecipeFields:
        """The plan's recipe. If it takes a wheel that no index has, send that, and require the file on the host."""
        if "wheel" not in planned["internal"]:
            return planned["internal"]["recipe"]
        framework = FRAMEWORKS[work.role.prefix]
        file = framework.own_wheel_file(planned["internal"]["wheel"])
        if file:
            return framework.with_own_wheel(planned, self._send_wheel(work, file))
        if self._task.check_mode and self.task_vars.get(f"{framework.name}_build_result", {}).get("builds"):
            return framework.with_own_wheel(planned, None)  # A real run would have built it by now.
        raise StackError(
            f"No wheel has been built for '{planned['name']}' on this host. Run gpulab.stack.site, or the role "
            f"{framework.name}_build first, with the same variables."
        )

    def _send_wheel(self, work: _Work, file: Path) -> str:
        """Return its path on the host."""
        given = self.settings.of(CondaEnv)
        wheel: SentWheel = {
            "name": file.name,
            "sha256": checksums.sha256(file),
            "size": file.stat().st_size,
            "root": given.root,
            "shared_root": given.shared_root,
        }
        stored = cast(StoredWheel, self.on_host("gpulab.stack._own_wheels", request=wheel))
        work.sent_a_wheel |= not stored["present"]
        if not (stored["present"] or self._task.check_mode):
            self.doing(f"sending {file.name} ({size(wheel['size'])})")
            self.on_host("gpulab.stack._own_wheels", request=wheel, upload=self.upload(file, "wheel"))
            self.drop_uploads()
        return stored["path"]

    def _request_to_build(
        self, planned: PlannedEnvironment, recipe: RecipeFields
    ) -> tuple[EnvironmentRequest, Bundle | None]:
        reference, bundle, given = planned["internal"].get("locked"), None, self.settings.of(CondaEnv)
        if reference:
            recipe = {**recipe, "locked": _locked_packages(reference)}
        if reference and reference["bundle"]:
            bundle = Bundle(Path(reference["bundle"]))
            recipe["bundled"] = environments.files(bundle, reference["digest"])
        request: EnvironmentRequest = {
            "name": planned["name"],
            "state": "staged",
            "root": given.root,
            "shared_root": given.shared_root,
            "recipe": recipe,
            "jupyter_kernel": planned["jupyter_kernel"],
        }
        return self.with_newest(request), bundle

    def _verify_and_switch(
        self, work: _Work, verification: VerificationRequest, seen: StagedChecks | None
    ) -> list[Check]:
        # The framework's environments wait until all of them are built. A plain one waits for no other.
        own = {each["name"] for each in work.planned if each["internal"]["framework"] == work.role.prefix}
        held = own if own - {each["name"] for each in work.results} else set()
        # In check mode, an environment that would be built has no generation.
        builds = {each["name"]: each for each in work.results if each["generation"] and each["name"] not in held}
        planned = {each["name"]: each for each in work.planned if each["name"] in builds}
        if not planned:
            return []
        found = self._verify(work, verification, builds, seen)
        checks = [
            absent_cards.judged(each, planned[each["name"]], self.plan["nvidia_driver"]) for each in found["checks"]
        ]
        unfit = {each["name"] for each in checks if each["status"] != "passed"}
        for name in (each for each in builds if each not in unfit):
            with work.going_on():
                self._switch(work, builds[name], kernel=planned[name]["jupyter_kernel"])
        return checks

    def _switch(self, work: _Work, build: EnvironmentResult, *, kernel: bool) -> None:
        """An environment that is in use as planned needs no call, unless there is pruning or a modulefile to see to."""
        request, number = self._request_for(build["name"], "present"), build["generation"]
        settled = build["current"] and bool(build["jupyter_kernel"]) == kernel
        if number and (not settled or request["prune"] or request["modulefiles"]):
            work.results.append(self.converge({**request, "generation": number, "jupyter_kernel": kernel}))

    def _verify(
        self, work: _Work, request: VerificationRequest, builds: dict[str, EnvironmentResult], seen: StagedChecks | None
    ) -> StagedChecks:
        """Ask first which generations need a verification, so that it can be announced. A new build always does.

        `seen` is the answer to that question, if the survey gave it.
        """

        def ask(*, look_only: bool) -> StagedChecks:
            numbers = {name: each["generation"] for name, each in builds.items() if each["generation"]}
            staging = self._staging(work, numbers, look_only=look_only)
            question = None if look_only else self._question(work, request, numbers)
            answer = self.on_host("gpulab.stack._verify", request=request, staging=staging, question=question)
            return cast(StagedChecks, answer)

        pending = [name for name, each in builds.items() if each["changed"]]
        if self._task.check_mode or not pending:
            found = seen or ask(look_only=True)
            work.why_verified = found["why_pending"]
            if self._task.check_mode or not found["pending"]:
                return found
            pending = found["pending"]
        self.doing(f"{', '.join(pending)}: verifying up to the {request['rung']} rung")
        return ask(look_only=False)

    def _staging(self, work: _Work, generations: dict[str, int], *, look_only: bool) -> Staging:
        return {
            "generations": [
                {
                    "name": each["name"],
                    "generation": generations[each["name"]],
                    "gpus": each["gpus"],
                    "acceptance": each["internal"]["recipe"].get("acceptance"),
                }
                for each in work.planned
                if each["name"] in generations
            ],
            "gpus_declared": self.plan["gpus_declared"],
            "forget_gpus": self.plan["forget_gpus"],
            "look_only": look_only,
        }


def _locked_packages(reference: LockReference) -> Pins:
    for entry in lock_file.read(Path(reference["file"])):
        if entry.digest == reference["digest"]:
            return entry.pins
    raise StackError(f"{reference['file']} changed during this run. Run again.")
