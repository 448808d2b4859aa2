"""Has trial resolutions run, once for each kind of host in a run of Ansible."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import cast

from ansible import constants

from ...module_utils._base import stored
from ...module_utils._base.errors import StackError
from ...module_utils._base.file_lock import locked
from ...module_utils._base.secret import Secret, for_no_log_option
from ...module_utils._contracts.environment_request import vendors_of
from ...module_utils._contracts.trial_resolutions import NewestRequest, Trial, TrialResult, TrialResults, TrialsRequest
from ...module_utils._envs import tools
from ...module_utils._envs.platform import Platform
from ...module_utils._trials import scratch_root
from .._base.refusal import RefusalError
from .._settings.conda_env import CondaEnv
from .._settings.gpu_host import GpuHost
from .._tools import condarc
from .._tools.fetch import fetch, packed
from .stack_action import StackAction


class PackageTrials:
    """They run where the real resolution will, since only there the site's indexes and files are the same."""

    def __init__(self, action: StackAction, platform: Platform) -> None:
        self._action, self._platform = action, platform

    def on_the_host(self, kind: str, trials: Callable[[], list[Trial]]) -> list[TrialResult]:
        return self._once(f"host {kind}", trials, self._ask_the_host)

    def on_the_controller(self, kind: str, trials: Callable[[], list[Trial]]) -> list[TrialResult]:
        """For a lock or a bundle, whose hosts may have no network."""
        return self._once(f"controller {kind}", trials, self._resolve_here)

    def _once(
        self, kind: str, trials: Callable[[], list[Trial]], resolve: Callable[[list[Trial]], list[TrialResult]]
    ) -> list[TrialResult]:
        """The first host of a kind asks, and the others wait for its answer in the run's temporary folder."""

        def ask() -> list[TrialResult]:
            self._action.doing("finding the newest release and Python for your packages (reads the package index)")
            asked = trials()
            try:
                return resolve(asked)
            except RefusalError:
                raise
            except StackError as error:
                return [{"undecided": str(error)} for __ in asked]

        sources = {name: address.reveal() for name, address in self._addresses([]).items()}
        file = Path(vars(constants)["DEFAULT_LOCAL_TMP"], f"gpulab-trials-{stored.fingerprint([kind, sources])}.json")
        with locked(file.with_suffix(".lock")):
            if not file.exists():
                results = ask()
                file.write_text(json.dumps(results), encoding="utf-8")
                return results
            results = json.loads(file.read_bytes())
        # What kept another host from an answer may not hinder this one.
        return ask() if any("undecided" in each for each in results) else results

    def _ask_the_host(self, trials: list[Trial]) -> list[TrialResult]:
        given = self._action.settings.of(CondaEnv)
        request: TrialsRequest = {"trials": trials, "root": given.root, "shared_root": given.shared_root}
        return resolved_on_host(self._action, request, self._addresses(trials))["results"]

    def _resolve_here(self, trials: list[Trial]) -> list[TrialResult]:
        if sys.platform != "linux":
            raise StackError("That takes a Linux controller.")
        addresses, needed = self._addresses(trials), scratch_root.needed_tools(trials)
        programs = {tool: _program(self._action, tool, tools.architecture(), addresses).read_bytes() for tool in needed}
        return scratch_root.results(trials, programs, addresses, self._platform)

    def _addresses(self, trials: list[Trial]) -> dict[str, Secret]:
        recipes = (recipe for trial in trials for recipe in trial["recipes"])
        vendors = {each for recipe in recipes for each in vendors_of(recipe)}
        return self._action.settings.of(GpuHost).download_sources().addresses(sorted(vendors))


def resolved_on_host(
    action: StackAction, request: TrialsRequest | NewestRequest, addresses: dict[str, Secret]
) -> TrialResults:
    """Ask the host, and first send it the tools that it lacks."""

    def call(uploads: dict[str, str]) -> TrialResults:
        options = {"request": request, "mirrors": for_no_log_option(addresses), "uploads": uploads}
        return cast(TrialResults, action.on_host("gpulab.stack._try_packages", **options))

    answer = call({})
    if "tools" not in answer:
        return answer
    programs = {tool: _program(action, tool, answer["architecture"], addresses) for tool in answer["tools"]}
    return call({tool: action.upload(packed(file), tool) for tool, file in programs.items()})


def _program(action: StackAction, tool: str, architecture: str, addresses: dict[str, Secret]) -> Path:
    return fetch(tool, architecture, condarc.read(), action.doing, addresses)
