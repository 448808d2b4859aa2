"""The playbook uninstall on the controller. Each step's result also tells what the steps before it have removed."""

from __future__ import annotations

from typing import cast

from ..module_utils._contracts.removal import DRIVER_PARTS, HostRemoval, RemovalRequest, RemovalStep
from ..plugin_utils._actions.stack_action import Arguments, Result, refused
from ..plugin_utils._actions.system_action import SystemAction
from ..plugin_utils._base.refusal import RefusalError
from ..plugin_utils._frameworks.tensorflow.build_role import TensorFlowBuildRole
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.playbooks import Playbooks

_ADVICE = "Wait for the jobs to end, have the owners move or delete their files, and then run uninstall again."


class ActionModule(SystemAction):
    def perform(self, arguments: Arguments) -> Result:
        step: RemovalStep = arguments["step"]
        earlier = None if step == "look" else self.removal
        if earlier and self._task.check_mode:
            return {**earlier, "changed": step == "finish" and bool(earlier["going"])}
        conda_env = self.settings.of(CondaEnv)
        request = RemovalRequest(
            step=step,
            root=conda_env.root,
            modulefiles=conda_env.modulefiles,
            build_folder=self.settings.of(TensorFlowBuildRole).folder,
            drivers=self.settings.of(Playbooks).uninstall_drivers,
        )
        found = cast(HostRemoval, self.on_host("gpulab.stack._uninstall", request=request, holder=self.holder))
        if found["obstacles"]:
            outcome = "The removal stopped halfway on" if earlier and earlier["done"] else "Nothing was removed from"
            message = "\n".join([f"{outcome} this host, for these reasons:", *found["obstacles"], _ADVICE])
            return {**found, **refused(RefusalError("in-use", message))}
        changed = found["done"] and bool(found["going"])
        if earlier and earlier["done"]:
            gone = [role for role, each in earlier["drivers"].items() if not each["hands_off"]]
            found["going"] = [*earlier["going"], *(DRIVER_PARTS[role] for role in gone), *found["going"]]
            found["staying"] = [*dict.fromkeys([*earlier["staying"], *found["staying"]])]
            found["concerns"] = [*dict.fromkeys([*earlier["concerns"], *found["concerns"]])]
        return {**found, "changed": changed, **({"failed": True, "msg": found["problem"]} if found["problem"] else {})}
