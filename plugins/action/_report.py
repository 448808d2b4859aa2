"""Ends each of our playbooks with a report, made from what every host's tasks registered."""

from __future__ import annotations

from collections.abc import Iterator

from ..module_utils._base.errors import StackError
from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction
from ..plugin_utils._report import document, report_files, terminal
from ..plugin_utils._report.outcome import HostOutcome
from ..plugin_utils._rollout.host_state import HostFailure, HostState
from ..plugin_utils._settings.playbooks import Playbooks
from ..plugin_utils._terminal.news import show, window_width


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> Result:
        playbook, check_mode = HostState.of(self.task_vars).playbook, bool(self.task_vars["ansible_check_mode"])
        if playbook is None:
            raise StackError("Only the collection's own playbooks can end with its report.")
        settings, unwritten = self.settings.of(Playbooks), []
        try:
            places, fail_on = settings.report, settings.fail_on
        except StackError as error:  # What happened to the hosts is still worth telling.
            places, fail_on = [], "error"
            unwritten.append(str(error))
        plan_only = playbook in ("plan", "lock", "bundle") or (playbook in ("site", "uninstall") and check_mode)
        outcomes = list(self._outcomes(plan_only=plan_only))
        report = document.build(playbook, outcomes, document.FAILING[fail_on], check_mode=check_mode)
        for text, color in terminal.paragraphs(report, window_width()):
            show(text, color)
        for file in report_files.at(places, playbook):
            try:
                report_files.write(report, file)
                show(f"Written: {file}")
            except OSError as error:
                unwritten.append(f"The report could not be written to {file}: {error.strerror}.")
        # The report's own names may be escaped, so these come from the outcomes.
        failing = [each.name for each, host in zip(outcomes, report["hosts"], strict=True) if host["fails_the_run"]]
        for_awx = {"data": {"gpulab_report": report}, "per_host": False, "aggregate": False}  # As set_stats returns it.
        return {"ansible_stats": for_awx, "failing": failing, "unwritten": " ".join(unwritten)}

    def _outcomes(self, *, plan_only: bool) -> Iterator[HostOutcome]:
        remaining = set(self.task_vars["ansible_play_hosts"])
        for name in self.task_vars["ansible_play_hosts_all"]:
            variables = self.task_vars["hostvars"][name]
            state = HostState.of(variables)
            failure = state.failure
            if state.playbook is None:
                failure = HostFailure(["This host failed in an earlier play, so this playbook skipped it."])
            elif not failure and name not in remaining:
                failure = HostFailure(["This host dropped out of the run. The output above has the cause."])
            yield HostOutcome(name, variables, failure, plan_only=plan_only, every_package=bool(self._task.diff))
