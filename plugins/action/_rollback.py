"""A rollback on the controller. Each host looks at its last change, one chooses for all, and the chosen go back."""

from __future__ import annotations

from typing import cast

from ..module_utils._base.errors import StackError
from ..module_utils._base.text import listing
from ..module_utils._contracts.environment_request import framework_of
from ..module_utils._contracts.environment_results import FrameworkResult, LastChange
from ..module_utils._contracts.verification_requests import RollbackRequest
from ..plugin_utils._actions.framework_action import FrameworkAction, joined
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._envs import undo
from ..plugin_utils._frameworks.registry import FRAMEWORKS
from ..plugin_utils._report.lines import verdict
from ..plugin_utils._settings.framework_role import FrameworkRole

_MODULE = "gpulab.stack._rollback"
_KEYS = ("rollback_name", "rollback_generation")


class ActionModule(FrameworkAction):
    def perform(self, arguments: Arguments) -> Result:
        if arguments["step"] == "choose":
            looks = {name: self._look_of(name) for name in self.task_vars["ansible_play_hosts"]}
            return {"hosts": undo.hosts_to_take_back({name: each for name, each in looks.items() if "change" in each})}
        role = self.roles[0] if arguments["role"] in FRAMEWORKS else self._meant()
        verification = self.verification(role, role.verify)
        request: RollbackRequest = {**verification, "name": role.rollback_name, "generation": role.rollback_generation}
        if arguments["step"] == "look":
            return cast(LastChange, self.on_host(_MODULE, request=request, look_only=True))
        return joined({role.prefix: self._go_back(request)})

    def _meant(self) -> FrameworkRole:
        """The framework whose settings ask for a rollback, or else the one listed framework that the host has."""
        every = (self.settings.of(each.role) for each in FRAMEWORKS.values())
        asking = {role: role.variable(key) for role in every for key in _KEYS if role.is_set(key)}
        if len(asking) > 1:
            raise StackError(f"A rollback changes one environment. Set only one of {listing(asking.values())}.")
        for role, variable in asking.items():
            if role not in self.roles:  # Ignoring the variable would take another environment back.
                raise StackError(f"{variable} is set, so add {role.prefix} to gpu_host_frameworks.")
            return role
        in_use = {each["name"]: framework_of(each["labels"]) for each in self.facts["environments"] if each["current"]}
        having = [role for role in self.roles if role.prefix in in_use.values()]
        if len(having) > 1:
            names = [name for role in having for name in in_use if in_use[name] == role.prefix]
            variables = listing((role.variable("rollback_name") for role in having), "or")
            raise StackError(f"This host has {listing(names)}. Name one in {variables}.")
        return (having or self.roles)[0]

    def _look_of(self, host: str) -> LastChange:
        """What a host's first step registered. If that step failed, it has no `change`."""
        return cast(LastChange, self.task_vars["hostvars"][host].get("__gpu_host_frameworks_result", {}))

    def _go_back(self, request: RollbackRequest) -> FrameworkResult:
        host = self.task_vars["inventory_hostname"]
        if request["generation"] is None and host not in self.task_vars["__gpu_host_going_back"]["hosts"]:
            return {"changed": False, "checks": [], "problem": "", "story": undo.why_it_stays(self._look_of(host))}
        result = cast(FrameworkResult, self.on_host(_MODULE, request=request))
        failed = [each for each in result["checks"] if each["status"] == "failed"]
        problems = (f"{each['name']}: not rolled back; {verdict(each)}\n{each['log']}".strip() for each in failed)
        return {**result, "problem": "\n".join(problems)}
