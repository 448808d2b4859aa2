"""A driver role on the controller: takes the host through one step of the role, and moves its state on."""

from __future__ import annotations

from functools import cached_property, partial
from typing import cast

from ..module_utils._base.errors import StackError
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._base.text import listing
from ..module_utils._contracts.system_calls import DriverCall, DriverSettings, DriverStep, StepAnswer
from ..module_utils._contracts.system_requests import DriverRole, UploadedInstaller
from ..module_utils._contracts.system_results import DriverResult, DriverStatus
from ..module_utils._system import kernels
from ..plugin_utils._actions import vgpu_installer
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._actions.system_action import SystemAction
from ..plugin_utils._base import checksums
from ..plugin_utils._rollout import role_settings
from ..plugin_utils._rollout.driver_run import SKIPPED, DriverRun, published
from ..plugin_utils._rollout.host_state import DriverProgress, HostState
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.nvidia_roles import NvidiaDriverRole
from ..plugin_utils._settings.rocm_driver import RocmDriverRole

_KEEPS = {"nvidia_driver": "nvidia_driver_branch: keep", "rocm_driver": "rocm_driver_dkms: false"}
_DEFAULT_REBOOT_SECONDS = 1800


class ActionModule(SystemAction):
    def perform(self, arguments: Arguments) -> Result:
        """The steps `look` and `apply` return the role's `result`, and the host's next state as `rollout`."""
        name: DriverRole = arguments["role"]
        removal = self.removal
        self._role, self._request = name, removal["drivers"][name] if removal else self.plan["internal"][name]
        host, state = self.settings.of(GpuHost), HostState.of(self.task_vars)
        role = self.settings.of(NvidiaDriverRole) if name == "nvidia_driver" else self.settings.of(RocmDriverRole)
        self._reboot_seconds = host.reboot_timeout or _DEFAULT_REBOOT_SECONDS
        settings = role_settings.of_driver(role, host, self.framework_role, in_site=state.playbook == "site")
        if removal and self._request:
            self._request["kernel"] = role.kernel or ""
            stays = self._request["hands_off"] or arguments["step"] == "resumed"
            # No environment is left that a drained host could be waiting for.
            settings.update({"state": "present" if stays else "absent", "update": False, "in_site": True})
        if self.supplier and self.supplier.gathers:  # Filling a bundle changes no driver.
            settings["slurm"] = False
        run = DriverRun(self, settings, host.wait, self._way_round())
        if arguments["step"] == "resumed":
            return self._resume(run)
        if arguments["step"] == "look":
            result, progress = self._look(run, host, alone=bool(arguments.get("alone")))
            shown = []
        else:
            result, progress = self._apply(run, state.driver(self._role))
            self._tell(result, progress)
            shown = [] if state.is_reported else [*result["steps"], *result["packages"]]  # The report lists them.
        rollout = state.with_driver(self._role, progress).as_variable()
        return self.with_diff({"changed": result["changed"], "result": published(result), "rollout": rollout}, shown)

    def _look(self, run: DriverRun, host: GpuHost, *, alone: bool) -> tuple[DriverResult, DriverProgress]:
        """`alone`: the role runs outside our playbooks, so no report follows."""
        request, check_mode = self._request, bool(self._task.check_mode)
        before = self.find_file("tasks", host.before_disruption, "gpu_host_before_disruption")
        after = self.find_file("tasks", host.after_disruption, "gpu_host_after_disruption")
        if alone:
            for warning in self.plan["warnings"]:
                self.warn(warning["message"])
            for reason in self.plan["reasons"] if not request or request["hands_off"] else []:
                self.announce(reason)
        # With a way to resume it, even a host whose driver is left alone is asked: an earlier run may have drained it.
        asks = request and (request["locks"] or alone or after or host.slurm)
        found = run.look(check_mode=check_mode) if asks else SKIPPED
        progress = DriverProgress.after_looking(found, request, before, after, alone=alone, check_mode=check_mode)
        if found["disruptive"] and before and "drain" not in found["disruptions"]:
            found["disruptions"].insert(0, "drain")
        return found, progress

    def _apply(self, run: DriverRun, progress: DriverProgress) -> tuple[DriverResult, DriverProgress]:
        looked = cast(DriverResult, self.task_vars[f"{self._role}_result"])
        if progress.work in ("none", "tell"):
            return {**looked, "changed": looked["status"] == "needed"}, progress
        if progress.work == "change":
            self.announce(f"{self._role}: about to {listing(looked['steps'])}")
        done = run.apply(progress)
        progress = progress.after_applying(done)
        if done["drained"] and not progress.resumes:
            done["problem"] += "\nThe host stays drained. The run that verifies it will put it back into service."
        return done, progress

    def _resume(self, run: DriverRun) -> Result:
        done = run.resumed()
        for note in done["notes"]:
            self.warn(note)
        for step in done["steps"]:
            self.announce(step)
        if done["problem"]:
            raise StackError(done["problem"])
        return {"changed": done["changed"]}

    def _tell(self, result: DriverResult, progress: DriverProgress) -> None:
        for note in result["notes"]:
            self.warn(note)
        if progress.verifies and result["proof"]:
            self.announce(f"driver {result['version'] or 'of the host'}: {result['proof']}")

    def _way_round(self) -> str:
        """How a busy host can be spared a change that the plan chose, and nobody asked for."""
        if not self._request or self._request["action"] != "install" or self._request["asked"]:
            return ""
        return f"With {_KEEPS[self._role]}, the driver stays and a {self.framework_role.title} is chosen for it."

    @cached_property
    def _vgpu_installer(self) -> UploadedInstaller | None:
        """The user's driver for vGPU guests, on the host for as long as this task lasts."""
        role = self.settings.of(NvidiaDriverRole)
        named, arch = role.vgpu_installer, self.task_vars["ansible_facts"]["gpulab"]["arch"]
        if named is None:
            return None
        find = partial(self.find_file, "files", named.location, role.variable("vgpu_installer"))
        file = vgpu_installer.obtained(named, find, role.vgpu_checksum, arch, self.supplier)
        return {"path": self.upload(file, "vgpu-installer"), "sha256": checksums.sha256(file)}

    # The rest is the `HostLink` through which a `DriverRun` reaches the host.

    def step(self, name: DriverStep, settings: DriverSettings, goes_on_after: list[DriverStatus]) -> StepAnswer:
        request = self._request
        if request is None:
            raise StackError(f"The plan has nothing for {self._role} to do.")
        installs = "installer" in request and request["action"] == "install" and name in ("rehearse", "apply")
        if installs and self._vgpu_installer:
            request = {**request, "installer": {**request["installer"], "upload": self._vgpu_installer}}
        call = DriverCall(role=self._role, step=name, request=request, settings=settings, goes_on_after=goes_on_after)
        repositories = [each for source in request["sources"] for each in source["repositories"]]
        return self.under_lock("gpulab.stack._driver", call, [*repositories, request["dkms_repository"]], StepAnswer)

    def is_controller(self, boot_id: str) -> bool:
        """The boot id also reveals a controller that is reached over SSH, or that runs in a container on the host."""
        return self._connection.transport == "local" or boot_id == kernels.boot_id(Sysroot())

    def reboot(self) -> None:
        """Reboot from within this task, so that little time lies between the last check for jobs and the reboot."""
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        task = self._task.copy()
        message = "gpulab.stack reboots this host to load its GPU driver."
        task.args = {"reboot_timeout": self._reboot_seconds, "msg": message}
        action = self._shared_loader_obj.action_loader.get(
            "ansible.builtin.reboot",
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        result = action.run(task_vars=self.task_vars)
        if result.get("failed"):
            raise StackError(f"The reboot failed: {result.get('msg')} Run again once the host is back.")
