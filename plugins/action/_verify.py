"""Verifies the environments in use, the frameworks' and the plain ones, and compares them with the lock."""

from __future__ import annotations

from typing import cast

from ..module_utils._base.errors import StackError
from ..module_utils._base.text import redact
from ..module_utils._contracts.environment_request import framework_of
from ..module_utils._contracts.environment_results import ChecksInUse, FrameworkResult, JointResult
from ..plugin_utils._actions.framework_action import FrameworkAction, joined, problem_of
from ..plugin_utils._actions.stack_action import Arguments
from ..plugin_utils._base.refusal import RefusalError
from ..plugin_utils._formats import values
from ..plugin_utils._lock import file, matching
from ..plugin_utils._lock.file import Entry
from ..plugin_utils._settings.framework_role import FrameworkRole


class ActionModule(FrameworkAction):
    def perform(self, arguments: Arguments) -> JointResult:
        lock, results = self.find_lock(), {}
        entries = file.read(lock) if lock else None
        for role in self.roles:
            try:
                result = self._verified(role, entries)
            except RefusalError:
                raise
            except StackError as error:  # The other frameworks still get their turn.
                result = {"failed": True, "msg": redact(str(error))}
            result["lock"] = str(lock) if lock else None
            results[role.prefix] = result
        if not any(each.get("checks") or each.get("failed") for each in results.values()):
            raise StackError(
                "No environment is in use. Run gpulab.stack.site first, or use the same --become and conda_env_root as "
                "that run."
            )
        return joined(results)

    def _verified(self, role: FrameworkRole, entries: list[Entry] | None) -> FrameworkResult:
        request, with_plain = self.verification(role, role.verify), role is self.roles[0]
        self.doing(f"verifying each environment, {role.title}'s up to the {request['rung']} rung")
        options = {"request": request, "plain": with_plain, "needs_one": asks_for_any(role)}
        found = cast(ChecksInUse, self.on_host("gpulab.stack._verify", **options))
        drift = []
        if entries is not None:
            owners = (role.prefix, None) if with_plain else (role.prefix,)
            own = [each for each in entries if framework_of(each.labels) in owners]
            host = matching.LockHost.of(self.task_vars["inventory_hostname"], self.facts)
            plain = [each["name"] for each in found["checks"] if role.prefix not in each["versions"]]
            drift = matching.drift(own, host, found["pins"], plain)
        return {"checks": found["checks"], "problem": problem_of(found["checks"]), "drift": [*drift, *found["by_hand"]]}


def asks_for_any(role: FrameworkRole) -> bool:
    """Whether the settings want an environment of this framework to be present."""
    given, known = role.environments, ["name", *role.environment_keys()]
    entries = [{}] if given.value is None else values.sequence(given.value, given.what)
    own = ({} if isinstance(each, str) else values.mapping(each, "An environment", known) for each in entries)
    return any(role.overridden(each, str).state != "absent" for each in own)
