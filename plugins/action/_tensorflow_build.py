"""Builds a TensorFlow wheel on the host to which the task is delegated, and brings it to the controller's store."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from urllib.parse import quote

from ansible.errors import AnsibleConnectionFailure, AnsibleUndefinedVariable

from ..module_utils._base import delivery, progress, stored
from ..module_utils._base.errors import StackError
from ..module_utils._base.file_lock import locked
from ..module_utils._base.text import count
from ..module_utils._contracts.tensorflow_build import (
    BuildHostReport,
    BuildJob,
    BuildProgress,
    BuildRehearsal,
    BuildStart,
    BuildStarted,
    BuildStep,
    BuildSummary,
    BuiltWheel,
    WheelTraits,
)
from ..plugin_utils._actions.environment_action import EnvironmentAction
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._base.folders import cache_folder
from ..plugin_utils._base.plain import plain
from ..plugin_utils._formats import new_recipe
from ..plugin_utils._frameworks.tensorflow import wheel_file
from ..plugin_utils._frameworks.tensorflow.build_role import TensorFlowBuildRole
from ..plugin_utils._frameworks.tensorflow.source_build import instructions, source_archive, wheel_traits
from ..plugin_utils._frameworks.tensorflow.source_build.built_wheels import WheelStore
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._terminal.news import show

_WAIT_SECONDS = 120
_PATIENCE_SECONDS = 600  # How long a build host may leave us without an answer.


@dataclass(frozen=True)
class _Preview:
    host: BuildHostReport
    traits: WheelTraits
    rehearsal: BuildRehearsal | None  # None where this very build is running already, or has ended.


class ActionModule(EnvironmentAction):
    cut_off = "The build host did not answer, and a build that has started there goes on"

    def perform(self, arguments: Arguments) -> Result:
        try:
            if arguments["step"] == "remove":
                role = self.settings.of(TensorFlowBuildRole)
                self._root, self._folder = self._root_of(role.host or self.task_vars["inventory_hostname"]), role.folder
                return self._step("remove")
            job = cast(BuildJob, arguments["job"])
            self._root, self._folder = self._root_of(job["builder"]), job["site"]["folder"] or None
            with _turn_at(job["builder"]):
                build = self._build(job)
                return {"changed": build is not None, "build": build}
        except AnsibleConnectionFailure as error:  # The build host is unreachable, and the play's host is not.
            self._connection._shell.tmpdir = None
            raise StackError(f"{self.cut_off}: {error}") from None

    def _root_of(self, builder: str) -> str | None:
        """The build host's own conda_env_root if the inventory gives it one, and otherwise that of the play's host."""
        name, hostvars = CondaEnv.variable("root"), self._ansible_vars["hostvars"]
        with contextlib.suppress(AnsibleUndefinedVariable):  # It may use a variable that only the play has.
            if builder in hostvars and name in hostvars[builder]:
                own = plain(self._templar.template(hostvars[builder][name]))
                return CondaEnv({"root": own}.get).root
        return self.settings.of(CondaEnv).root

    def _step(self, step: BuildStep, **arguments: object) -> Result:
        module = "gpulab.stack._tensorflow_build"
        return self.on_host(module, step=step, root=self._root, folder=self._folder, **arguments)

    def _preview(self, job: BuildJob) -> _Preview:
        """Raise every refusal, and then download the sources, before anything changes on the build host."""
        host, store = cast(BuildHostReport, self._step("look", job=job)), WheelStore(job)
        built_for, rehearsal = instructions.traits_to_build_for(job, host), None
        if host["state"] not in ("running", "built") or host["traits"] != built_for:
            rehearsal = cast(BuildRehearsal, self._step("rehearse", job=job, checksums=store.checksums))
        if not self._task.check_mode:
            Path(job["site"]["store"]).mkdir(parents=True, exist_ok=True)
            if rehearsal and "source" in rehearsal["lacking"]:
                source_archive.fetch(job["inputs"]["source"], show)
        return _Preview(host, built_for, rehearsal)

    def _build(self, job: BuildJob) -> BuildSummary | None:
        """None if another host or run has built the wheel while this one waited for its turn."""
        store, builder = WheelStore(job), job["builder"]
        if store.usable_wheel():
            return None
        preview = self._preview(job)
        _announce(job, preview)
        folder = store.folder_for(preview.traits)
        build: BuildSummary = {
            "key": folder.name,
            "builder": builder,
            "hosts": job["hosts"],
            **preview.traits,
            "wheel": None,
        }
        if self._task.check_mode:
            return build
        if preview.rehearsal:
            tools_prefix = self._install_tools(job, preview.host["tools_root"])
            uploads = {name: self.upload(_file_to_send(job, name), name) for name in preview.rehearsal["lacking"]}
            start = BuildStart(traits=preview.traits, tools_prefix=tools_prefix, uploads=uploads)
            ready: BuildJob = {**job, "inputs": instructions.filled_in(job["inputs"], preview.traits)}
            started = cast(BuildStarted, self._step("start", job=ready, checksums=store.checksums, start=start))
            show(f"[{builder}] the build goes on if this run is cut off; its log is {started['log']}")
        made = self._follow(job)
        wheel = folder / Path(made["path"]).name
        with stored.replacing(wheel) as draft:
            self._connection.fetch_file(made["path"], str(draft))
            if delivery.digest(draft) != made["sha256"]:
                raise StackError(f"{wheel.name} was damaged on its way from {builder}. Run again.")
        instructions.require_as_ordered(wheel_file.read(str(wheel)), job["inputs"])
        store.record(wheel, preview.traits, made["sha256"])
        show(f"[{builder}] built {wheel}")
        return {**build, "wheel": str(wheel)}

    def _install_tools(self, job: BuildJob, root: str) -> str:
        """Build the conda environment that has Bazel and the compiler, and return its prefix."""
        pip = [*map(new_recipe.canonical, job["inputs"]["pip"])]
        recipe = new_recipe.of_packages(job["inputs"]["conda"], pip, jupyter_kernel=False)
        return self.converge({"name": job["tools"], "state": "present", "root": root, "recipe": recipe})["prefix"]

    def _follow(self, job: BuildJob) -> BuiltWheel:
        """Wait for the build to end. A connection that breaks meanwhile is made again."""
        last_answer = time.monotonic()
        self.doing("building TensorFlow")
        while True:
            try:
                wheel = cast(BuildProgress, self._step("follow", job=job, seconds=_WAIT_SECONDS))["wheel"]
            except AnsibleConnectionFailure:
                if time.monotonic() - last_answer > _PATIENCE_SECONDS:
                    raise
                self._connection._shell.tmpdir = None
                with progress.step(f"no answer from {job['builder']}; the build goes on, and this run keeps asking"):
                    time.sleep(5)
                continue
            if wheel:
                return wheel
            last_answer = time.monotonic()


def _announce(job: BuildJob, preview: _Preview) -> None:
    not_reused, state = WheelStore(job).why_not_reused(), preview.host["state"]
    if not_reused:
        show(not_reused)
    if preview.rehearsal:
        at_once = count(preview.rehearsal["jobs"], "job")
        doing = f"{'resumes' if state == 'stopped' else 'starts'} on {job['builder']}, {at_once} at a time"
    else:
        doing = f"{'is running' if state == 'running' else 'has ended'} on {job['builder']}"
    show(f"The build of TensorFlow {job['inputs']['tensorflow']} for {wheel_traits.in_words(preview.traits)} {doing}")


def _file_to_send(job: BuildJob, name: str) -> Path:
    if name == "source":
        return source_archive.fetch(job["inputs"]["source"], show)
    return Path(job["inputs"]["toolchain"][name]["file"])


def _turn_at(builder: str) -> contextlib.AbstractContextManager[None]:
    """Lets one task at a time use a build host. Several may want it: under the free strategy, or from other runs."""
    file = cache_folder() / "builders" / quote(builder, safe="")
    return locked(file, lambda: show(f"[{builder}] waiting for another host's or run's build"))
