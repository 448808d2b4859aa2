"""Fails a host that has a problem. Unlike `fail` with a condition, it shows no skipped task for the others."""

from __future__ import annotations

from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> Result:
        return {"failed": True, "msg": arguments["problem"]} if arguments["problem"] else {}
