"""Adds the doctor's evidence and the host's readings to what the playbook has registered, and writes the record."""

from __future__ import annotations

import contextlib
import datetime
import json
import secrets
import socket
from pathlib import Path
from typing import TypedDict, cast

from ansible.errors import AnsibleError
from ansible.release import __version__ as core_version

from ..module_utils._base import stored
from ..module_utils._base.errors import StackError
from ..module_utils._contracts.bug_record import (
    GatheredRecord,
    RecordAnswer,
    RecordedDoctor,
    RecordedPlanning,
    RecordedVerification,
)
from ..module_utils._contracts.environment_results import JointResult
from ..module_utils._contracts.facts import Facts
from ..module_utils._contracts.plan import Alternative, Conflict, Plan
from ..plugin_utils._actions.checkup import examine
from ..plugin_utils._actions.stack_action import Arguments, Result, StackAction
from ..plugin_utils._frameworks.registry import FRAMEWORKS, load_catalog
from ..plugin_utils._lock.matching import LockHost
from ..plugin_utils._record import assembling, recorded_settings, release
from ..plugin_utils._settings.declaration import Settings
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.playbooks import Playbooks


class _PlanningTask(TypedDict, total=False):
    """The result of the task that planned, or of the one that failed before it."""

    plan: Plan
    conflict: Conflict
    alternatives: list[Alternative]
    msg: str


class ActionModule(StackAction):
    def perform(self, arguments: Arguments) -> Result:
        self.settings = Settings(self._variable_or_none)
        folder = self.settings.of(Playbooks).record or Path.cwd()
        if folder.suffix == ".json" or folder.is_file():
            raise StackError(
                f"gpu_host_record cannot be the file {folder}. Name a folder: each host gets a file in it."
            )
        gathered = self._gathered()
        self.doing("reading the host, and scrubbing its record")
        users = self._users(gathered)
        answer = cast(RecordAnswer, self.on_host("gpulab.stack._record", facts=gathered["facts"], users=users))
        identity = answer["identity"]
        identity["hosts"] += [self.task_vars["inventory_hostname"], str(self._variable_or_none("ansible_host") or "")]
        identity["hosts"].append(socket.gethostname())
        identity["homes"].setdefault(Path.home().name, str(Path.home()))
        mirrors = self.settings.of(GpuHost).mirrors.value
        hidden = recorded_settings.plain_variables(self._variable_or_none)
        record = assembling.build({**gathered, **answer["readings"]}, identity, mirrors, hidden)

        file = folder / f"gpulab-record-{secrets.token_hex(4)}.json"  # The host's name must not be in the file's.
        try:
            stored.write_text(file, json.dumps(record, indent=1) + "\n")
        except OSError as error:
            raise StackError(f"Cannot write in {folder}: {error.strerror}. Name another gpu_host_record.") from None
        self.announce(f"Written: {file}\nRead it before you attach it to a report.")
        return {"file": str(file)}

    def _gathered(self) -> GatheredRecord:
        facts: Facts | None = self.task_vars.get("ansible_facts", {}).get("gpulab")
        given = recorded_settings.given(self._variable_or_none)
        host = LockHost.of(self.task_vars["inventory_hostname"], facts) if facts else None
        return {
            "collection": release.version(),
            "ansible_core": core_version,
            "created": datetime.datetime.now(datetime.timezone.utc).date().isoformat(),
            "facts": facts,
            "settings": given,
            "requirement_files": recorded_settings.requirement_files(given, self.open_file),
            "locked": recorded_settings.locked(self.settings, self.project_folders(), host) if host else None,
            "planning": _planning(self.task_vars["__gpulab_planned"]),
            "verification": _verification(self.task_vars["__gpulab_verified"]),
            "doctor": self._examined(facts) if facts else {"error": "There are no facts."},
        }

    def _examined(self, facts: Facts) -> RecordedDoctor:
        own_rows = self.settings.of(GpuHost).catalog.value
        return cast(RecordedDoctor, assembling.attempt(lambda: examine(self, facts, load_catalog(own_rows))))

    def _users(self, gathered: GatheredRecord) -> list[str]:
        variables = ["ansible_user", *(each.role.variable("verify_user") for each in FRAMEWORKS.values())]
        return [*assembling.users(gathered), *(str(each) for each in map(self._variable_or_none, variables) if each)]

    def _variable_or_none(self, name: str) -> object:
        """A variable that cannot be evaluated counts as unset here. The recorded plan's error tells of it."""
        with contextlib.suppress(AnsibleError, StackError):
            return self.variable(name)
        return None


def _planning(task: _PlanningTask) -> RecordedPlanning:
    if "conflict" in task:
        return {"refusal": {**task["conflict"], "alternatives": task.get("alternatives", [])}}
    return {"plan": task["plan"]} if "plan" in task else {"error": task.get("msg")}


def _verification(task: JointResult) -> RecordedVerification:
    """One framework may have failed outright while another has its checks."""
    verified = [each for each in task.get("by_framework", {}).values() if "checks" in each]
    found: RecordedVerification = {}
    if verified:
        found["checks"] = [check for each in verified for check in each["checks"]]
        found["drift"] = [sentence for each in verified for sentence in each["drift"]]
    if not verified or any(each.get("failed") for each in task["by_framework"].values()):
        found["error"] = task.get("msg")
    return found
