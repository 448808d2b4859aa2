"""The role conda_env on the controller. It does what the module does, with the role's variables and under the lock."""

from __future__ import annotations

import dataclasses
from functools import cached_property
from typing import cast

from ..module_utils._contracts.place import HostPlace
from ..plugin_utils._actions.environment_action import EnvironmentAction
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._envs import described
from ..plugin_utils._envs.conda_options import CondaOrder
from ..plugin_utils._lock import file, following, matching
from ..plugin_utils._settings.conda_env import CondaEnv


class ActionModule(EnvironmentAction):
    def perform(self, arguments: Arguments) -> Result:
        if order := described.one_for_the_role(self.settings, self.open_file):
            return self.carry_out(self._under_the_lock(order))
        # A stale lock is refused before the first change, and nothing is removed unless all the others were built.
        orders = [*map(self._under_the_lock, described.listed(self.settings, self.open_file))]
        results = [*map(self.carry_out, sorted(orders, key=lambda each: each.request["state"] == "absent"))]
        warnings = [warning for each in results for warning in each.pop("warnings", [])]
        return {
            **({"warnings": warnings} if warnings else {}),
            **self._place,
            "changed": any(each["changed"] for each in results),
            "environments": {each["name"]: each for each in results},
            "diff": [each["diff"] for each in results if each["changed"]],
        }

    def _under_the_lock(self, order: CondaOrder) -> CondaOrder:
        """Add the locked packages to the order, if the lock holds its environment."""
        request = order.request
        lock = self.find_lock() if "recipe" in request else None
        if lock is None:
            return order
        entries, planned = file.read(lock), described.as_planned(request)
        if not matching.is_bound(entries, planned):
            return order
        host = matching.LockHost(self.task_vars["inventory_hostname"], self._place["arch"], self._place["glibc"])
        entry = following.for_the_role(entries, host, planned, str(lock))
        if entry is None:
            text = f"{lock} holds '{request['name']}' only for other hosts and settings, so it is not locked here."
            return dataclasses.replace(order, warnings=[*order.warnings, text])
        held = [following.not_upgraded(request["name"], str(lock))] if "latest" in request["recipe"] else []
        request = {**request, "recipe": {**request["recipe"], "locked": entry.pins}}
        return dataclasses.replace(order, request=request, warnings=[*order.warnings, *held])

    @cached_property
    def _place(self) -> HostPlace:
        given = self.settings.of(CondaEnv)
        return cast(HostPlace, self.on_host("gpulab.stack._place", root=given.root, shared_root=given.shared_root))
