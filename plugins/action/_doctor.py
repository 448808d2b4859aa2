"""The doctor on the controller: the host gathers the evidence, and the rules judge it here."""

from __future__ import annotations

from ..module_utils._contracts.doctor import Diagnosis
from ..module_utils._contracts.facts import Facts
from ..plugin_utils._actions.checkup import examine
from ..plugin_utils._actions.stack_action import Arguments, StackAction
from ..plugin_utils._doctor.case import Case
from ..plugin_utils._doctor.diagnosis import diagnose
from ..plugin_utils._frameworks.doctors import DOCTORS
from ..plugin_utils._frameworks.registry import load_catalog
from ..plugin_utils._settings.gpu_host import GpuHost


class ActionModule(StackAction):
    def perform(self, arguments: Arguments) -> Diagnosis:
        facts: Facts = self.task_vars["ansible_facts"]["gpulab"]
        catalog = load_catalog(self.settings.of(GpuHost).catalog.value)
        examined = examine(self, facts, catalog)
        return diagnose(Case(facts, examined["evidence"], catalog, DOCTORS, examined["excluded"]))
