"""The benchmark on the controller: the host times its cards, and they are judged here by each other and their past."""

from __future__ import annotations

from typing import cast

from ..module_utils._contracts.benchmark import BenchmarkResult, HostTimings
from ..plugin_utils._actions.checkup import benchmark_request
from ..plugin_utils._actions.stack_action import Arguments, StackAction
from ..plugin_utils._benchmark.judging import Fleet
from ..plugin_utils._frameworks.registry import load_catalog
from ..plugin_utils._settings.gpu_host import GpuHost


class ActionModule(StackAction):
    def perform(self, arguments: Arguments) -> BenchmarkResult:
        catalog = load_catalog(self.settings.of(GpuHost).catalog.value)
        request = benchmark_request(self.settings, self.task_vars["ansible_facts"]["gpulab"], catalog)
        self.doing("timing each idle GPU, and then the CPU")
        timings = cast(HostTimings, self.on_host("gpulab.stack._benchmark", request=request))
        return {**timings, "findings": Fleet([timings]).findings(timings)}
