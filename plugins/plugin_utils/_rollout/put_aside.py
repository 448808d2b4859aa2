"""Keeps the cause of a failure for the report. Ansible would print it twice before that, and the rest of the result.

It applies inside the playbooks' blocks that set VARIABLE. Their rescue, `tasks/failed.yml`, takes the result up again.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict, cast

from ...module_utils._base.stored import Json
from .host_state import FailedTask, HostFailure

VARIABLE = "__gpulab_keeps_failures"
_UNREGISTERED = "__gpulab_failed_result"
_WAITS = "The report at the end of the run gives the cause. With -v it is printed here too."


class KeptFailure(TypedDict):
    variable: str  # The one that the task registers.
    result: FailedTask


def brief(result: Json, register: str | Mapping[str, str] | None) -> Json:
    """The whole goes under `diff`, which callbacks keep but do not print for a task that failed."""
    names = [register] if isinstance(register, str) else list(register or [])  # A mapping from ansible-core 2.21.
    kept = {"variable": names[0] if names else _UNREGISTERED, "result": result}
    return {"changed": result["changed"], "failed": True, "msg": _WAITS, "diff": {"kept": kept}}


def whole(result: Json) -> KeptFailure:
    """From what any task that failed has returned."""
    diff = result.get("diff")
    kept = diff.get("kept") if isinstance(diff, Mapping) else None
    return cast(KeptFailure, kept or {"variable": _UNREGISTERED, "result": result})


def for_the_report(result: Json, task: Mapping[str, object]) -> KeptFailure:
    """From `ansible_failed_result` and `ansible_failed_task`.

    Our actions' messages stand alone and hold no secret. Any other task, such as one of the user's, is named. Ansible
    does not apply its `no_log` to the result that a rescue gets, so that is done here.
    """
    failure = whole(result)
    if str(task["action"]).startswith("gpulab.stack._"):
        return failure
    found = HostFailure.of(failure["result"])
    causes = "\n".join(dict.fromkeys(filter(None, found.messages)))
    message = f"The task '{task['name'] or task['action']}' failed"
    if task["no_log"] or result.get("_ansible_no_log"):
        message += ". It has no_log set, so its message is hidden."
    else:
        message += f": {causes}" if causes else "."
    return {**failure, "result": {"failed": True, "msg": message, "connection_lost": found.unreachable}}
