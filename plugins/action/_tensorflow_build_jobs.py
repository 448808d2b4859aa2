"""Shares TensorFlow's source builds among a play's hosts. One of them, the leader, runs the builds for all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from ansible.utils.display import Display

from ..module_utils._contracts.plan import Plan
from ..module_utils._contracts.tensorflow_build import BuildJob, BuildSummary, TensorFlowBuildResult
from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction
from ..plugin_utils._frameworks.tensorflow.build_role import TensorFlowBuildRole
from ..plugin_utils._frameworks.tensorflow.source_build import fleet


class _Found(TypedDict):
    """The result of the step `find`. Only the leader's has jobs and problems."""

    leader: str
    jobs: list[BuildJob]
    problems: dict[str, str]


class _Outcome(TypedDict, total=False):
    """How a job ended: with a `build`, which is None if another run made it, or with a failure's `msg`."""

    build: BuildSummary | None
    msg: str


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> Result:
        step = arguments["step"]
        host: str = self.task_vars["inventory_hostname"]
        if step == "settings":  # The two that the role's own tasks depend on.
            role = self.settings.of(TensorFlowBuildRole)
            return {"state": role.state, "builder": role.host or host}
        if step == "find":
            return self._find(host)
        result = self._conclude(host)
        return {**result, "failed": True, "msg": result["problem"]} if result["problem"] else result

    def _find(self, host: str) -> _Found:
        batch: list[str] = self.task_vars["ansible_play_batch"]
        leader = next((name for name, plan in self._plans(batch) if fleet.orders(plan)), None)
        # Only where hosts advance together can one count on another to have planned, and to have built in time.
        in_lockstep = self._task.get_play().strategy.endswith(("linear", "debug"))
        if in_lockstep and leader is None:
            Display().warning("There is nothing to build. Set tensorflow_wheel: build for the hosts that need a wheel.")
        if in_lockstep and leader and leader != host:
            return {"leader": leader, "jobs": [], "problems": {}}
        plans = dict(self._plans(batch if in_lockstep and leader else [host]))
        jobs, problems = fleet.jobs(plans, self.task_vars["groups"]["all"])
        return {"leader": host, "jobs": jobs, "problems": problems}

    def _plans(self, hosts: list[str]) -> Iterator[tuple[str, Plan]]:
        """Read only as far as they are needed, since every host of a large fleet looks for the leader."""
        for host in hosts:
            result = self.task_vars["hostvars"][host].get("gpu_host_result", {})
            if "plan" in result:
                yield host, result["plan"]

    def _conclude(self, host: str) -> TensorFlowBuildResult:
        leader = self.task_vars["hostvars"][self.task_vars["__tensorflow_build_jobs"]["leader"]]
        found: _Found = leader["__tensorflow_build_jobs"]
        outcomes: list[_Outcome] = leader["__tensorflow_build_outcomes"]
        problem = found["problems"].get(host, "")
        for job, outcome in zip(found["jobs"], outcomes, strict=True):
            if "build" not in outcome and host in job["hosts"]:
                problem = f"No wheel from {job['builder']}. {outcome['msg']}"
        return {"builds": [build for each in outcomes if (build := each.get("build"))], "problem": problem}
