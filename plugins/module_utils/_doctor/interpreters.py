"""The evidence about Python environments, each of which runs the doctor's probe for each of its frameworks."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, cast

from .._base import progress, sandbox
from .._base.errors import StackError
from .._base.process import Account, Completed
from .._base.sysroot import Sysroot
from .._base.text import count, listing, redact
from .._contracts.doctor import (
    DoctorProbeRequest,
    DoctorRequest,
    FoundInPython,
    InterpreterEvidence,
    MeasuredBuild,
    ProbeLimits,
    ProbeOutcome,
    StageError,
)
from .._envs.container import inside
from .._envs.layout import Layout
from .._in_env import startup
from .._pythons import accounts, discovery, frameworks, session
from .._pythons.discovery import Interpreter
from .._pythons.framework_traits import FrameworkTraits
from .._verify import acceptance
from . import built_for, our_environment

MOST_FOUND = 12
_LOG_LINES = 300
_SHORT_STAGES = 7  # The most that a probe has, beside the two that work on the cards.


@dataclass
class Examiner:
    request: DoctorRequest
    asking: Account
    limits: ProbeLimits
    cards_to_avoid: Callable[[], list[str]]  # Asked anew for each interpreter, since jobs come and go.
    unseen: list[str]  # It gains a sentence for each thing that could not be looked at.

    def examine_all(self, layout: Layout) -> list[InterpreterEvidence]:
        named = [discovery.named(each, accounts.home(self.asking)) for each in self.request["interpreters"]]
        examined = []
        for interpreter in dict.fromkeys(named or self._search(layout)):
            try:
                account = accounts.runner(interpreter, self.asking)
            except StackError as error:
                self.unseen.append(f"{interpreter.path}: {error}.")
                continue
            user = accounts.whose_shell(account, self.asking)
            with progress.step(f"examining {interpreter.path}", sandbox.probe_step):
                examined += self._examine(interpreter, account, user, log_in=bool(named) or user == self.asking)
        return examined

    def _search(self, layout: Layout) -> list[Interpreter]:
        search = discovery.InterpreterSearch(layout, accounts.home(self.asking))
        found = search.interpreters()
        advice = "Name them in gpu_host_doctor_interpreters."
        if search.closed:
            self.unseen.append(
                f"The environments in {listing(sorted(set(search.closed))[:5])}, which this user may not read."
            )
        if search.unfinished:
            self.unseen.append(f"Further environments: the search took too long. {advice}")
        taken = first_of_each_framework(found)
        if len(found) > len(taken):
            self.unseen.append(f"{count(len(found) - len(taken), 'more environment')}. {advice}")
        return taken

    def _examine(
        self, interpreter: Interpreter, account: Account, user: Account, *, log_in: bool
    ) -> list[InterpreterEvidence]:
        """Run the probes as `account`, with the settings of `user`."""
        home = accounts.home(user)
        with session.opened(interpreter, account, user if log_in else None, self.request["scripts"]) as opened:
            # A probe times its own stages, but only once Python has started. So the start is timed alone first.
            started, held = opened.start(self.limits["seconds"])
            examined = [self._probe(opened, started, each, home, is_main=each is held[0]) for each in held]
        if self.request["scripts"] == "never":
            self.unseen.append("The settings in shell files and activation scripts; gpu_host_user_scripts is off.")
        elif opened.skipped_scripts:
            self.unseen.append(
                "The settings in shell files and activation scripts, since this host cannot run those scripts "
                "read-only. To run them all the same, set gpu_host_user_scripts: true."
            )
        elif not opened.logged_in and os.path.isdir(home):
            advice = f"to read them, set {self.request['user_setting']}: {user.name}"
            self.unseen.append(
                f"The settings in the shell files of {user.name}; {'their shell did not answer' if log_in else advice}."
            )
        return examined

    def _probe(
        self, opened: session.Session, started: Completed, framework: FrameworkTraits, home: str, *, is_main: bool
    ) -> InterpreterEvidence:
        interpreter, account, done = opened.interpreter, opened.account, started
        variables = {name: value for name, value in opened.variables.items() if session.STEERING.fullmatch(name)}
        packages = self._own_packages(interpreter) if interpreter.ours and is_main and started.ok else None
        if started.ok:
            asked: DoctorProbeRequest = {
                **self.limits,
                "home": home,
                "variables": list(variables),
                "avoid": self.cards_to_avoid(),
                "packages": packages.request if packages else None,
            }
            seconds = self.limits["seconds"] * (_SHORT_STAGES + 2 * self.limits["rounds"])
            seconds += acceptance.ALL_IMPORTS_SECONDS if packages else 0
            done = opened.python(opened.arguments(framework.doctor_probe, asked), seconds, framework.logging_variables)
        seen = outcome(done)
        folders = [
            each["folder"] for each in seen["found"].get("distributions", []) if framework.module in each["name"]
        ]
        evidence: InterpreterEvidence = {
            "path": interpreter.path,
            "ours": interpreter.ours,
            "exists": os.path.exists(interpreter.path),
            "user": account.name,
            "owner": accounts.owner(next(iter(folders), interpreter.prefix)) or account.name,
            "variables": variables,
            "from_activation": opened.from_activation,
            "network_home": startup.is_on_the_network(
                os.path.realpath(home), Sysroot().text("/proc/self/mounts").splitlines()
            ),
            "measured": self._measure(interpreter, framework, account, seen["found"]),
            "found": seen["found"],
            "errors": seen["errors"],
            "death": seen["death"],
            "log": seen["log"],
        }
        if framework is not frameworks.DEFAULT:
            evidence["framework"] = framework.name
        if packages and "build" in seen["found"]:
            evidence["imports"] = packages.found(done)
        if interpreter.ours and (seen["errors"] or seen["death"]):
            try:
                evidence["changed_files"] = our_environment.changed_files(interpreter)
            except (StackError, OSError) as error:
                self.unseen.append(f"Changes to the files of {interpreter.path}: {str(error).rstrip('.')}.")
        return evidence

    def _own_packages(self, interpreter: Interpreter) -> acceptance.Imports | None:
        try:
            return our_environment.named_packages(interpreter, self.limits["seconds"])
        except (StackError, OSError) as error:
            self.unseen.append(f"The packages that were requested for {interpreter.path}: {str(error).rstrip('.')}.")
            return None

    def _measure(
        self, interpreter: Interpreter, framework: FrameworkTraits, account: Account, found: FoundInPython
    ) -> MeasuredBuild | None:
        """Read a CUDA build's GPU code. A container's cannot be read, since its paths mean other files on the host."""
        if found.get("build") != "cuda" or inside.settings(Path(interpreter.prefix)):
            return None
        try:
            return built_for.measured(framework, str(found.get("site_packages")), account, self.limits["seconds"])
        except StackError as error:
            self.unseen.append(f"The GPU code of the {framework.title} in {interpreter.path}: {error}.")
            return None


def first_of_each_framework(found: list[Interpreter]) -> list[Interpreter]:
    """Those to examine. The limit is for each framework, so that many environments of one cannot hide another's."""
    names = [each.framework.name for each in found]
    return [each for place, each in enumerate(found) if names[:place].count(names[place]) < MOST_FOUND]


def outcome(done: Completed) -> ProbeOutcome:
    """Sum up the probe's events and its log."""
    found: FoundInPython = {}
    errors: dict[str, StageError] = {}
    stage: str | None = "python"  # None once the probe has ended in good order.
    step = "starting Python"
    for event in sandbox.events(done):
        stage, step = event.get("begun", stage), event.get("step", step)
        found.update(cast(FoundInPython, event.get("found", {})))
        if "failed" in event:
            errors[event["failed"]] = {"step": step, "error": event["error"], "trace": redact(event.get("trace", ""))}
    # Python's faulthandler prints "Timeout" where it ends a stage that took too long.
    hung = done.status is None or bool(re.search(r"^Timeout \(\d+:", done.stderr, re.MULTILINE))
    lines = list(dict.fromkeys(line[:600] for line in redact(done.stderr).splitlines() if line.strip()))
    return {
        "found": found,
        "errors": errors,
        "death": {"stage": stage, "step": step, "hung": hung, "ending": done.ending} if stage else None,
        "log": "\n".join(lines if len(lines) <= _LOG_LINES else lines[: _LOG_LINES // 2] + lines[-_LOG_LINES // 2 :]),
    }
