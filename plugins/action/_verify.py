"""Verifies the environments in use, a framework's and the plain ones, and compares them with the lock."""

from __future__ import annotations

from typing import cast

from ..module_utils._contracts.environment_results import ChecksInUse, FrameworkResult
from ..plugin_utils._actions.framework_action import FrameworkAction, problem_of
from ..plugin_utils._actions.stack_action import Arguments
from ..plugin_utils._formats import values
from ..plugin_utils._lock import file, matching
from ..plugin_utils._settings.framework_role import FrameworkRole


class ActionModule(FrameworkAction):
    def perform(self, arguments: Arguments) -> FrameworkResult:
        request, lock = self.verification(self.role.verify), self.find_lock()
        entries = file.read(lock) if lock else []
        self.announce(f"verifying each environment, {self.title}'s up to the {request['rung']} rung")
        plain_suffices = not asks_for_any(self.role)
        found = cast(ChecksInUse, self.on_host("gpulab.stack._verify", request=request, plain_suffices=plain_suffices))
        host = matching.LockHost.of(self.task_vars["inventory_hostname"], self.facts)
        plain = [each["name"] for each in found["checks"] if self.framework not in each["versions"]]
        return {
            "checks": found["checks"],
            "problem": problem_of(found["checks"]),
            "drift": [*(matching.drift(entries, host, found["pins"], plain) if lock else []), *found["by_hand"]],
            "lock": str(lock) if lock else None,
        }


def asks_for_any(role: FrameworkRole) -> bool:
    """Whether the settings want an environment of this framework to be present."""
    given, known = role.environments, ["name", *role.environment_keys()]
    entries = [{}] if given.value is None else values.sequence(given.value, given.what)
    own = ({} if isinstance(each, str) else values.mapping(each, "An environment", known) for each in entries)
    return any(role.overridden(each, str).state != "absent" for each in own)
