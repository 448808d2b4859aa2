"""Catches a mistyped setting before it can cost a download, or be ignored in silence."""

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._base.errors import StackError
from ..module_utils._base.text import listing
from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction
from ..plugin_utils._formats import values
from ..plugin_utils._frameworks import registry
from ..plugin_utils._frameworks.groups import GROUPS
from ..plugin_utils._rollout.host_state import HostState
from ..plugin_utils._settings import typos
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.framework_role import FrameworkRole
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.playbooks import Playbooks

_OF_THE_ROOT = ("root", "shared_root", "keep")  # The role conda_env's other settings may belong to a later call of it.


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> Result:
        self.settings = self.settings_so_far("gpulab")  # A setting may use our facts, which the next task gathers.
        if HostState.of(self.task_vars).is_reported:
            self._require_seen_by_the_play()
        self.settings.of(GpuHost).download_sources()
        self.settings.of(CondaEnv).check("keep")
        whole_stack, role = arguments.get("whole_stack"), arguments.get("role", "site")
        idle = [each.role for each in registry.idle(self.settings, role)]
        if whole_stack:
            self._check_what_is_read_late(idle)
        hints = typos.hints(map(str, self.task_vars), GROUPS, idle)
        if role == "site" and whole_stack and HostState.of(self.task_vars).is_reported:
            hints += filter(None, map(self._of_unlisted, idle))
        for hint in hints:
            Display().warning(hint)
        shell_init = None if whole_stack else self.settings.of(CondaEnv).shell_init
        return {"hints": hints, "shell_init": shell_init, "declared_gpus": self._declared_gpus if whole_stack else []}

    @property
    def _declared_gpus(self) -> list[str]:
        """For the report, which has no plan to take them from if the host is refused."""
        given = self.settings.of(GpuHost).gpus
        entries = values.sequence(given.value, given.what)
        return [*dict.fromkeys(str(each.get("name", each) if isinstance(each, dict) else each) for each in entries)]

    def _of_unlisted(self, role: type[FrameworkRole]) -> str:
        """A warning, if the framework has variables. Of every framework, bake sets `verify` and the doctor heeds it."""
        uses_verify = "__gpulab_bakes" in self.task_vars or HostState.of(self.task_vars).playbook == "doctor"
        keys = [key for key in role.declared() if not (key == "verify" and uses_verify)]
        names = [name for name in map(role.variable, keys) if name in self.task_vars]
        if not names:
            return ""
        return f"gpulab.stack ignores {listing(names)}, because gpu_host_frameworks does not list {role.prefix}."

    def _check_what_is_read_late(self, idle: list[type[FrameworkRole]]) -> None:
        """Find the faults now that would otherwise show after the first change, or only in the report."""
        self.settings.of(Playbooks).check("batch", "report", "fail_on")
        for group in (each for each in GROUPS if each not in idle):
            if issubclass(group, FrameworkRole):
                self.settings.of(group).check("verify")
            for key in _OF_THE_ROOT if group is CondaEnv else group.declared():
                self.settings.variable(group.variable(key))

    def _require_seen_by_the_play(self) -> None:
        """Ansible chooses a play's hosts and batches before it reads any host's variables."""
        for name in (each for each in map(Playbooks.variable, ("targets", "batch")) if each in self.task_vars):
            manager, play = self._task.get_variable_manager(), self._task.get_play()
            if name not in manager.get_vars(play=play):
                raise StackError(
                    f"{name} is set for this host or its group, where Ansible reads it too late. Give it with -e, or "
                    "in the vars of an import_playbook."
                )
