"""The system software above the kernel driver, on the controller: CUDA's toolkits, ROCm, and GPUs inside Docker.

With `rehearse`, the host only checks that the change can be made, and the task says nothing unless it cannot.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from ansible.utils.hashing import checksum

from ..module_utils._base.errors import StackError
from ..module_utils._contracts.system_calls import (
    DockerCall,
    DockerSettings,
    RocmCall,
    SoftwareCall,
    ToolkitsAnswer,
    ToolkitsCall,
)
from ..module_utils._contracts.system_requests import PlannedRepository, PlannedToolkit
from ..module_utils._contracts.system_results import DockerResult, RocmAnswer, RocmResult, SystemResult, ToolkitsResult
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._actions.system_action import SystemAction
from ..plugin_utils._rollout import role_settings
from ..plugin_utils._rollout.driver_run import WOULD_STOP
from ..plugin_utils._rollout.host_state import HostState
from ..plugin_utils._settings.gpu_containers import GpuContainersRole
from ..plugin_utils._settings.nvidia_roles import CudaToolkitRole
from ..plugin_utils._settings.rocm_driver import RocmDriverRole

Answer = TypeVar("Answer", bound=SystemResult)


class ActionModule(SystemAction):
    def perform(self, arguments: Arguments) -> Result:
        self._rehearses, self._alone = bool(arguments.get("rehearse")), bool(arguments.get("alone"))
        roles = {"cuda_toolkit": self._toolkits, "rocm_driver": self._rocm, "gpu_containers": self._docker}
        result = roles[arguments["role"]]()
        if self._rehearses:
            return {}
        for note in result["notes"]:
            self.warn(note)
        return result if HostState.of(self.task_vars).is_reported else self.with_diff(result, result["steps"])

    def _toolkits(self) -> ToolkitsResult:
        role, request = self.settings.of(CudaToolkitRole), self.plan["internal"]["cuda_toolkit"]
        driver = self.task_vars["ansible_facts"]["gpulab"]["nvidia_driver"]
        settings = role_settings.of_toolkits(role, self.framework_role, driver)
        nothing = ToolkitsAnswer(changed=False, steps=[], notes=[], toolkits=[])
        if request is None:
            return nothing
        named = role.cudnn_archive if request["toolkits"] else None
        archive = self.find_file("files", named, "cuda_toolkit_cudnn_archive")
        if archive:  # It is built for one CUDA, so it goes into the default toolkit alone.
            _use_archive(request["toolkits"][0], archive)
        call = ToolkitsCall(role="cuda_toolkit", act=not self._rehearses, request=request, settings=settings)
        result = self._ask(call, [request["repository"]], nothing)
        if archive and result.get("needs_archive"):
            settings["archive"] = self.upload(archive, "cudnn")
            result = self._ask(call, [request["repository"]], nothing)
        for each in result["toolkits"] if result["changed"] else []:
            self.announce(f"CUDA {each['version']}: {each['proof']}")
        return result

    def _rocm(self) -> RocmResult:
        role, request = self.settings.of(RocmDriverRole), self.plan["internal"]["rocm"]
        settings = role_settings.of_rocm(role, self.framework_role, verify_always=self._alone)
        nothing = RocmAnswer(changed=False, steps=[], notes=[], proof="", log_in_again=[])
        is_due = HostState.of(self.task_vars).driver("rocm_driver").work == "change" or self.supplier
        if request is None or (self._rehearses and not is_due):
            return {**nothing, "releases": []}
        releases = request["releases"]
        if self.supplier:
            for release in releases:
                release["parts"] = self.supplier.suppliable(release["parts"])
        call = RocmCall(role="rocm_driver", act=not self._rehearses, request=request, settings=settings)
        answer = self._ask(call, [*(each["repository"] for each in releases), request["spare"]], nothing)
        if self._alone and answer["proof"]:
            self.announce(f"ROCm: {answer['proof']}")
        return {**answer, "releases": [{"version": each["version"], "path": each["folder"]} for each in releases]}

    def _docker(self) -> DockerResult:
        role, request = self.settings.of(GpuContainersRole), self.plan["internal"]["gpu_containers"]
        settings = DockerSettings(restart=role.restart, remove_conflicts=role.remove_conflicts)
        nothing = DockerResult(changed=False, steps=[], notes=[], run_options=[])
        if request is None:
            return nothing
        call = DockerCall(role="gpu_containers", act=not self._rehearses, request=request, settings=settings)
        return self._ask(call, [request["repository"]], nothing)

    def _ask(self, call: SoftwareCall, repositories: Sequence[PlannedRepository | None], nothing: Answer) -> Answer:
        """Call the host. `nothing` is the answer of a call that has nothing to do.

        In check mode an obstacle is only noted, since the user's tasks that would clear it, as by setting a proxy,
        were skipped.
        """
        try:
            return self.under_lock("gpulab.stack._gpu_software", call, repositories, type(nothing))
        except StackError as error:
            if not self._task.check_mode:
                raise
            nothing["changed"], nothing["notes"] = True, [f"{WOULD_STOP} {error}"]
            return nothing


def _use_archive(toolkit: PlannedToolkit, archive: Path) -> None:
    cudnn = next((each for each in toolkit["libraries"] if each["name"] == "cudnn"), None)
    if cudnn is None:
        raise StackError("cuda_toolkit_cudnn_archive is given, and cuda_toolkit_cudnn is false. Drop one of them.")
    cudnn["archive"] = checksum(str(archive))
