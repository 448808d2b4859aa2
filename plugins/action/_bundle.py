"""Gathers one host's environments into the bundle. What an earlier host brought is not fetched again."""

from __future__ import annotations

import copy
from pathlib import Path

from ..module_utils._base.text import count, size
from ..module_utils._contracts.plan import Plan, every_environment
from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction
from ..plugin_utils._bundle import environments
from ..plugin_utils._bundle.folder import Bundle
from ..plugin_utils._lock import file, matching, resolver
from ..plugin_utils._settings.gpu_host import GpuHost


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> Result:
        plan: Plan = self.task_vars["gpu_host_result"]["plan"]
        mirrors = self.settings.of(GpuHost).download_sources()
        bundle, lock = Bundle(Path(plan["internal"]["bundle"]["folder"])), Path(plan["internal"]["bundle"]["lock"])
        host = matching.LockHost.of(self.task_vars["inventory_hostname"], self.task_vars["ansible_facts"]["gpulab"])
        with bundle.growing(), resolver.opened(self.announce) as opened:
            before, entries = copy.deepcopy(bundle.manifest), file.read(lock)
            for planned in (each for each in every_environment(plan) if matching.is_bound(entries, each)):
                entry = matching.require(entries, host, planned, str(lock))
                environments.gather(bundle, entry, matching.recipe(planned, mirrors), opened, self.announce)
            if entries:
                bundle.add(bundle.lock.name, lock)
        total = size(sum(each["size"] for each in bundle.files.values()))
        if bundle.manifest != before:
            self.announce(f"{bundle.folder} has {count(len(bundle.files), 'file')}, {total}")
        return {"changed": bundle.manifest != before}
