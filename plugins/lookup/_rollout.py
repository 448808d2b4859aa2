# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _rollout
short_description: Private. Where a host stands in a run
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options:
  _terms:
    description: A question about the rollout or a change to the host's state, and then its argument if it has one.
    required: true
"""

RETURN = r"""
_raw:
  description: The answer, or the host's next state.
  type: list
  elements: raw
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.plugins.lookup import LookupBase
from ansible.template import Templar

from ..module_utils._base.errors import StackError
from ..module_utils._base.stored import Json
from ..module_utils._base.text import listing
from ..plugin_utils._base.plain import plain
from ..plugin_utils._rollout import agenda, put_aside
from ..plugin_utils._rollout.agenda import Agenda
from ..plugin_utils._rollout.driver_run import SKIPPED, published
from ..plugin_utils._rollout.host_state import HostState, unsound_hosts
from ..plugin_utils._settings.declaration import Settings
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.playbooks import Playbooks


class LookupModule(LookupBase):
    _templar: Templar

    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[object]:
        state = HostState.of(variables)
        answers: dict[str, Callable[..., object]] = {
            # These give the host's next state.
            "begin": lambda playbook: HostState(playbook).as_variable(),
            "at": lambda stage: state.at(stage).as_variable(),
            "failed": lambda: state.failed(self._failure(variables)["result"]).as_variable(),
            # These are questions.
            "failure": lambda: self._failure(variables),
            "agenda": lambda phase: self._items(state, variables, phase),
            "skipped_driver": lambda: published(SKIPPED),
            "verdict": lambda: self._verdict(variables),
            "unsound_hosts": lambda: listing(unsound_hosts(variables["hostvars"], variables["ansible_play_hosts_all"])),
            "batch_sizes": lambda: self._batch_sizes(variables),
        }
        name, *arguments = plain(terms)
        return [answers[name](*arguments)]

    def _settings(self, variables: Mapping[str, object]) -> Settings:
        return Settings(lambda name: plain(self._templar.template(variables.get(name))))

    def _failure(self, variables: Json) -> put_aside.KeptFailure:
        return put_aside.for_the_report(plain(variables["ansible_failed_result"]), variables["ansible_failed_task"])

    def _items(self, state: HostState, variables: Json, phase: agenda.Phase) -> list[agenda.AgendaItem]:
        if "offers" in variables["gpu_host_result"]:
            return agenda.without_a_plan(phase)
        return self._agenda(state, variables).items(phase)

    def _agenda(self, state: HostState, variables: Json) -> Agenda:
        # Each worker would load the planner anew for the first task, at which Ansible itself has not done so yet.
        from ..plugin_utils._frameworks import registry

        settings = self._settings(variables)
        host = settings.of(GpuHost)

        def may_be_set(read: Callable[[], object]) -> bool:
            """A step that is taken in vain does no harm, and it is the one to say what is wrong with a setting."""
            try:
                return bool(read())
            except (StackError, AnsibleError):
                return True

        return Agenda(
            state,
            variables["gpu_host_result"]["plan"]["internal"],
            has_hooks=may_be_set(lambda: host.before_disruption or host.after_disruption),
            in_slurm=may_be_set(lambda: host.slurm),
            checks_later="__gpulab_bakes" in variables
            or may_be_set(lambda: any(settings.of(each.role).check_schedule for each in registry.listed(settings))),
        )

    def _verdict(self, variables: Json) -> str:
        """A template would walk the whole fleet's report for each host."""
        report = variables["__gpulab_report"]
        fails = variables["inventory_hostname"] in report["failing"]
        return str(report["unwritten"] or ("See the report above." if fails else ""))

    def _batch_sizes(self, variables: Mapping[str, object]) -> list[str]:
        try:
            return self._settings(variables).of(Playbooks).batch
        except (StackError, AnsibleUndefinedVariable):
            # Every host has already failed with this error. Raising it here would end the run before its report.
            return ["1"]
