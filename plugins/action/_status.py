"""Asks a host what is installed, and on request has it ask the indexes what is outdated."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from ..module_utils._base.errors import StackError
from ..module_utils._base.secret import for_no_log_option
from ..module_utils._contracts.status import OutdatedAnswer, OutdatedAnswers, OutdatedQuestion, StatusResult
from ..plugin_utils._actions.detection import DetectingAction, name_cards
from ..plugin_utils._actions.stack_action import Arguments
from ..plugin_utils._frameworks.groups import GROUPS
from ..plugin_utils._frameworks.registry import load_catalog
from ..plugin_utils._settings import typos
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.playbooks import Playbooks
from ..plugin_utils._tools import condarc
from ..plugin_utils._tools.fetch import fetch, packed

T = TypeVar("T")


class ActionModule(DetectingAction):
    def perform(self, arguments: Arguments) -> StatusResult:
        concerns = typos.hints(map(str, self.task_vars), GROUPS)

        def tolerating(read: Callable[[], T], consequence: str) -> T | None:
            try:
                return read()
            except StackError as error:
                concerns.append(f"{consequence}: {error}")
                return None

        asks = self.settings.of(Playbooks).outdated
        root = tolerating(lambda: self.settings.of(CondaEnv).root, "Only the default roots were read")
        status = cast(StatusResult, self.on_host("gpulab.stack._status", root=root))
        if gpus := status["facts"]["gpus"]:
            own = self.settings.of(GpuHost)
            catalog = tolerating(lambda: load_catalog(own.catalog.value), "gpu_host_catalog was ignored")
            name_cards(gpus, catalog or load_catalog())
        if asks:
            tolerating(lambda: self._add_outdated(status), "The indexes were not asked")
        return {**status, "concerns": [*status["concerns"], *concerns]}

    def _add_outdated(self, status: StatusResult) -> None:
        """A container environment has its packages from an image, so it is left out."""
        in_use = [
            (each, OutdatedQuestion(root=root["path"], name=each["name"], generation=first["number"]))
            for root in status["installed"]["roots"]
            for each in root["environments"]
            for first in each["generations"][:1]
            if first["state"] == "current" and not first["image"]
        ]
        answers = self._ask([question for __, question in in_use], status["facts"]["arch"]) if in_use else []
        for (environment, __), answer in zip(in_use, answers, strict=True):
            if answer["packages"] or not answer["errors"]:
                environment["outdated"] = answer["packages"]
            for error in answer["errors"]:
                status["concerns"].append(f"Cannot tell what is outdated in {environment['name']}: {error}")

    def _ask(self, questions: list[OutdatedQuestion], architecture: str) -> list[OutdatedAnswer]:
        addresses = self.settings.of(GpuHost).download_sources().addresses()

        def call(uploads: dict[str, str]) -> OutdatedAnswers:
            options = {"questions": questions, "mirrors": for_no_log_option(addresses), "uploads": uploads}
            return cast(OutdatedAnswers, self.on_host("gpulab.stack._outdated", **options))

        self.announce("asking the package indexes what is outdated")
        found = call({})
        if "tools" in found:
            files = (fetch(tool, architecture, condarc.read(), self.announce, addresses) for tool in found["tools"])
            found = call({file.name: self.upload(packed(file), file.name) for file in files})
        return found["answers"]
