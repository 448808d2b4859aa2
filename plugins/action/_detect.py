"""gpu_facts with the host's settings. In `site`, the same call may show that the environments need nothing."""

from __future__ import annotations

from ..plugin_utils._actions.detection import DetectingAction, DetectionResult
from ..plugin_utils._actions.environment_action import this_run
from ..plugin_utils._actions.stack_action import Arguments
from ..plugin_utils._rollout import put_aside
from ..plugin_utils._rollout.host_state import HostState
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.gpu_host import GpuHost


class ActionModule(DetectingAction):
    def perform(self, arguments: Arguments) -> DetectionResult:
        settings = self.settings_so_far()  # A bug record needs the facts, whatever is wrong with the settings.
        groups, state = (settings.of(GpuHost), settings.of(CondaEnv)), HostState.of(self.task_vars)
        if state.playbook in ("site", "plan") and state.stage == "sound" and self.task_vars.get(put_aside.VARIABLE):
            return self.detect(*groups, "_survey", run=this_run())
        return self.detect(*groups)
