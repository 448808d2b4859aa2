"""The base of the actions that bring environments to their wanted state."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import cast

from ansible import constants
from ansible.utils.display import Display

from ...module_utils._base.errors import StackError
from ...module_utils._base.secret import Secret, for_no_log_option
from ...module_utils._base.stored import Json
from ...module_utils._base.text import count, size
from ...module_utils._contracts.environment_request import EnvironmentRequest, RecipeFields, RunStamp, vendors_of
from ...module_utils._contracts.environment_results import BuildNeeds, EnvironmentResult, StagedChecks
from ...module_utils._contracts.trial_resolutions import NewestRequest
from ...module_utils._contracts.verification_requests import Staging, VerificationRequest
from ...module_utils._envs.tools import VERSIONS
from ...module_utils._verify.verification import remarks
from .._bundle.folder import Bundle, tool_path
from .._envs.conda_options import CondaOrder
from .._formats.mirrors import Mirrors
from .._report.lines import verdict
from .._settings.gpu_host import GpuHost
from .._tools import condarc
from .._tools.fetch import fetch, packed
from .package_trials import resolved_on_host
from .stack_action import StackAction


class EnvironmentAction(StackAction):
    def carry_out(self, order: CondaOrder) -> EnvironmentResult:
        for warning in order.warnings:
            Display().warning(warning)
        request = self.with_newest(order.request, order.mirrors)
        if request["state"] == "absent" or self._task.check_mode:
            return self.converge(request, mirrors=order.mirrors)
        if "recipe" not in request:
            for warning in self._verify_plain(request, request["generation"]):
                Display().warning(warning)
            return self.converge(request, mirrors=order.mirrors)
        build = done = self.converge({**request, "state": "staged"}, mirrors=order.mirrors)
        number = cast(int, build["generation"])
        found = self._verify_plain(request, number)
        as_asked = build["current"] and bool(build["jupyter_kernel"]) == request["jupyter_kernel"]
        if request["state"] == "present" and (not as_asked or request["prune"] or request["modulefiles"]):
            switch = request.copy()
            del switch["recipe"]
            done = self.converge({**switch, "generation": number}, mirrors=order.mirrors)
        warnings = [*dict.fromkeys([*build["concerns"], *found, *done["concerns"]])]
        done = {**done, "changed": build["changed"] or done["changed"], "concerns": warnings}
        done["change"] = done["change"] if build["change"]["action"] == "keep" else build["change"]
        return {**done, "warnings": warnings} if warnings else done

    def with_newest(self, request: EnvironmentRequest, mirrors: Mirrors | None = None) -> EnvironmentRequest:
        """For `state: latest`, the request with today's packages, which the host then builds as it would a lock's."""
        name, recipe = request["name"], request.get("recipe", {})
        if not recipe.get("latest") or recipe.get("image"):
            return request
        if recipe.get("locked"):
            return {**request, "recipe": {**recipe, "latest": False}}
        self.doing(f"{name}: looking for newer packages (reads the indexes)")
        asked = NewestRequest(name=name, recipe=recipe, root=request["root"], shared_root=request["shared_root"])
        addresses = (mirrors or self.settings.of(GpuHost).download_sources()).addresses(vendors_of(recipe))
        try:
            newest = resolved_on_host(self, asked, addresses)["newest"]
        except StackError as error:
            raise StackError(f"'{name}' stays as it is, because its newest packages were not found. {error}") from None
        return {**request, "recipe": {**recipe, "locked": newest}}

    def _verify_plain(self, request: EnvironmentRequest, number: int) -> list[str]:
        """Return the warnings. conda_env installs whatever it is asked for, so a broken import is only one of those."""
        name, acceptance = request["name"], request["recipe"]["acceptance"] if "recipe" in request else None
        verification: VerificationRequest = {"framework": "", "root": request["root"], "rung": "compute", "user": None}
        staging: Staging = {
            "generations": [
                {"name": name, "generation": number, "gpus": [], "acceptance": acceptance, "imports_only_warn": True}
            ],
            "gpus_declared": False,
            "forget_gpus": [],
            "look_only": False,
        }
        options = {"request": verification, "staging": staging, "shared_root": request["shared_root"]}
        found = cast(StagedChecks, self.on_host("gpulab.stack._verify", **options))
        if not found["checks"]:
            return []
        (check,) = found["checks"]
        if check["status"] != "passed":
            outcome = "It stays in use." if check["current"] else "The new build is not in use."
            raise StackError(f"{name}: {verdict(check)} {outcome}\n{check['log']}".strip())
        return [f"{name}: {each}" for each in remarks(check)]

    def converge(
        self,
        request: EnvironmentRequest,
        *,
        mirrors: Mirrors | None = None,
        bundle: Bundle | None = None,
        expected: BuildNeeds | None = None,
    ) -> EnvironmentResult:
        """Have the host carry out a request, and send what it lacks for a build.

        Without `mirrors`, those of the host's settings apply. Where a build is sure to be needed, `expected` saves the
        call that finds this out.
        """
        vendors = vendors_of(request.get("recipe", {}))
        addresses = (mirrors or self.settings.of(GpuHost).download_sources()).addresses(vendors)
        options = {"request": request, "run": this_run(), "mirrors": for_no_log_option(addresses)}

        def call(needs: BuildNeeds | None) -> Json:
            if needs is None:
                return self.on_host("gpulab.stack._conda_env", **options)
            files = self._from_bundle(bundle, needs) if bundle else self._tools(needs, addresses)
            uploads = {name: self._send(name, file, number) for number, (name, file) in enumerate(files.items())}
            self.doing(f"{request['name']}: {_first_step(request['recipe'])}")
            answer = self.on_host("gpulab.stack._conda_env", **options, uploads=uploads)
            self.drop_uploads()
            return answer

        answer = call(expected)
        if "lacking" in answer:
            answer = call(answer["lacking"])
        if "lacking" in answer:
            raise StackError(f"Another run has deleted what '{request['name']}' is built with. Run again.")
        for note in answer["notes"]:
            self.announce(note)
        return cast(EnvironmentResult, answer)

    def drop_uploads(self) -> None:
        """Delete them on the host, where they would otherwise take space until the task ends."""
        self.cleanup()  # type: ignore[no-untyped-call]

    def _send(self, name: str, file: Path, number: int) -> str:
        return self.upload(packed(file), name) if name in VERSIONS else self.upload(file, f"file-{number}")

    def _tools(self, needs: BuildNeeds, addresses: dict[str, Secret]) -> dict[str, Path]:
        architecture = needs["architecture"]
        return {tool: fetch(tool, architecture, condarc.read(), self.doing, addresses) for tool in needs["tools"]}

    def _from_bundle(self, bundle: Bundle, needs: BuildNeeds) -> dict[str, Path]:
        files = {tool: bundle.place(tool_path(tool, needs["architecture"])) for tool in needs["tools"]}
        files |= {name: bundle.place(name) for name in needs["files"]}
        if files:
            total = size(sum(file.stat().st_size for file in files.values()))
            self.doing(f"sending {count(len(files), 'file')} from the bundle ({total})")
        return files


def _first_step(recipe: RecipeFields) -> str:
    if recipe.get("image"):
        return f"pulling {recipe['image']} (vendors' images have several GB)"
    if recipe.get("bundled"):
        return "building from the bundle"
    if recipe.get("locked"):
        return "building with the newest packages" if recipe.get("latest") else "building from the lock"
    return "building the environment"


def this_run() -> RunStamp:
    """Ansible makes one temporary folder for each run, so that folder's name is an id that all its hosts share."""
    return {"id": os.path.basename(vars(constants)["DEFAULT_LOCAL_TMP"]), "time": time.time()}
