"""Proves what the user asked for: each named package imports, and their own test passes."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Callable, List, Mapping, cast

from .._base import progress, sandbox
from .._base.process import Account, Completed, never, run
from .._base.text import redact, tail
from .._contracts.environment_request import Acceptance, framework_of
from .._contracts.environment_results import AcceptanceResult, BrokenImport, ImportsFound
from .._contracts.probe_answers import ImportEnding, ImportEvent, ImportRequest
from .._envs import hashes
from .._envs.container import inside
from .._envs.generation import Generation
from .._envs.pruning import some
from .._envs.recipe import project_name
from .._frameworks import known_frameworks
from .._in_env import import_probe
from . import import_faults

IMPORT_SECONDS = 120  # For one module.
ALL_IMPORTS_SECONDS = 1800
TEST_SECONDS = 1800
_OLDEST_PYTHON = (3, 6)
# Importing these packages loads next to nothing, so the modules that do their work are imported too.
_DEEPER = {"tensorboard": ["tensorboard.main"]}
_SHELL_IN_A_CONTAINER = """
import os, sys
os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + os.environ["PATH"]
os.execv(sys.argv[1], sys.argv[1:])
"""
_NOT_THE_PACKAGES = re.compile(r'^ *File ".*(importlib|import_probe).*\n(    .*\n)*', re.MULTILINE)  # In a traceback.


class Imports:
    """The probe's request for a generation, and the meaning of its answer."""

    def __init__(self, target: Generation, asked: Acceptance, seconds: int) -> None:
        framework = known_frameworks.of(target.labels) if framework_of(target.labels) else None
        own = (*framework.distributions, *framework.plugins) if framework else ()
        skipped = {*map(project_name, asked["skip_imports"]), *own}
        pip = [*filter(None, map(hashes.project_of, asked["pip"]))]
        if len(pip) < len(asked["pip"]):  # A bare address does not say which package it is.
            pip += _from_addresses(target)
        conda = [re.split(r"[^\w.+-]", each.rpartition("::")[2])[0].lower() for each in asked["conda"]]
        usual = _installed(target).intersection(framework.companions if framework else ())
        self._companions = sorted({*map(project_name, target.record.get("companions", [])), *usual} - {*pip, *conda})
        self.request: ImportRequest = {
            "framework": framework.module if framework else "",
            "pip": [each for each in dict.fromkeys([*pip, *self._companions]) if each not in skipped],
            "conda": [each for each in dict.fromkeys(conda) if project_name(each) not in skipped],
            "deeper": {**_DEEPER, **(framework.deeper_imports if framework else {})},
            "skipped_modules": asked["skip_imports"],
            "seconds": seconds,
        }
        self.are_due = bool(self.request["pip"] or self.request["conda"]) and target.python_version >= _OLDEST_PYTHON

    def found(self, done: Completed) -> ImportsFound:
        events = cast(List[ImportEvent], sandbox.events(done))
        modules = next((each["modules"] for each in events if "modules" in each), None)
        endings = [ending for each in events for ending in each.get("outcomes", [])]
        broken: dict[str, BrokenImport] = {}
        excused = {}
        for (package, module), ending in zip(modules or [], endings):
            if ending and package not in broken:
                fault = self._fault(package, module, ending)
                if excuse := import_faults.excuse(package, fault["error"]):
                    excused[package] = excuse
                else:
                    broken[package] = fault
        names = [*self.request["pip"], *self.request["conda"]] if modules is None else [each[0] for each in modules]
        untried = list(dict.fromkeys(names[len(endings) :]))
        stop = f"Python {done.ending} before it had imported {some(untried)}.\n{tail(done.stderr, 5)}"
        return {
            "imported": [each for each in dict.fromkeys(names) if each not in {*broken, *excused, *untried}],
            "broken": [*broken.values()],
            "excused": excused,
            "unfinished": stop.strip() if untried else "",
        }

    def _fault(self, package: str, module: str, ending: ImportEnding) -> BrokenImport:
        error = ending["error"] or f"Python {Completed(ending['status'], '', '').ending}"
        return {
            "package": package,
            "module": module,
            "error": redact(error),
            "cure": import_faults.cure(package, error, ending["log"]),
            "log": tail(_NOT_THE_PACKAGES.sub("", ending["log"]), 12),
            "named": package not in self._companions,
        }


def _installed(target: Generation) -> set[str]:
    folders = target.site_packages.glob("*.*-info") if target.site_packages else ()
    return {project_name(each.stem.partition("-")[0]) for each in folders}


def _from_addresses(target: Generation) -> list[str]:
    if target.recipe.image and target.site_packages:  # Its lock has no packages, and pip marks just these.
        marks = target.site_packages.glob("*.dist-info/direct_url.json")
        return sorted(project_name(each.parent.name.partition("-")[0]) for each in marks)
    return [each["name"] for each in target.lock["pip"] if each["direct"]]


class AcceptanceTrial:
    """Runs the user's code as `account`, in `home`, with the variables `env`."""

    def __init__(
        self, target: Generation, account: Account, home: Path, env: Mapping[str, str], *, with_cards: bool
    ) -> None:
        self._target, self._account, self._home, self._env = target, account, home, env
        self._container = inside.settings(target.prefix)
        if self._container and not with_cards:
            self._container["accelerator"] = "cpu"

    def result(
        self, asked: Acceptance, *, imports: bool, test: bool, require_room: Callable[[str], None] | None = None
    ) -> AcceptanceResult:
        """`require_room` is given the output of a failed test, and raises if busy cards explain that."""
        found: ImportsFound = {"imported": [], "broken": [], "excused": {}, "unfinished": ""}
        wanted = Imports(self._target, asked, IMPORT_SECONDS)
        if imports and wanted.are_due:
            arguments = [sandbox.write_probe(self._home, import_probe, self._account), json.dumps(wanted.request)]
            with progress.step(f"importing the packages of {self._target.name}"):
                found = wanted.found(self._python(arguments, ALL_IMPORTS_SECONDS, self._home))
        result: AcceptanceResult = {**found, "test": None, "test_ending": "", "test_log": ""}
        if not (asked["test_command"] and test):
            return {**result, "test": "not run" if asked["test_command"] else None}
        if require_room:
            require_room("")
        with progress.step(f"running the test command of {self._target.name}"):
            done = self._shell(asked["test_command"])
        if done.ok:
            return {**result, "test": "passed"}
        if require_room:
            require_room(done.stdout)
        return {**result, "test": "failed", "test_ending": done.ending, "test_log": done.output}

    def _shell(self, command: str) -> Completed:
        """Run it in an empty home. It comes in a file, since every user can read a process's arguments."""
        with sandbox.home_of(self._account, None) as home:
            script = sandbox.write_lines(home / ".test_command", ["exec 2>&1", command], self._account)
            env = {**self._env, "HOME": str(home), "TMPDIR": str(home)}
            if self._container:
                return self._python(["-c", _SHELL_IN_A_CONTAINER, "/bin/sh", script], TEST_SECONDS, home, env)
            env = {**self._target.recipe.variables, **env, "PATH": f"{self._target.prefix}/bin:{env['PATH']}"}
            return run(["/bin/sh", script], timeout=TEST_SECONDS, env=env, cwd=home, account=self._account, until=never)

    def _python(
        self, arguments: list[str], seconds: int, home: Path, env: Mapping[str, str] | None = None
    ) -> Completed:
        env, account = {**(env or self._env), "PYTHONDONTWRITEBYTECODE": "1"}, self._account
        if self._container:
            return inside.python(self._container, arguments, timeout=seconds, env=env, cwd=home, account=account)
        return run([self._target.python, *arguments], timeout=seconds, env=env, cwd=home, account=account, until=never)
