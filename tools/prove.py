#!/usr/bin/env python3
"""Run the collection's probes on this machine's GPUs, with each framework that a Python has.

It needs only Python 3.8: no network, root or Ansible. It installs nothing, and does not ask whether a card is busy.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Mapping, cast, get_args

sys.path[0] = str(Path(__file__).resolve().parents[1])
sys.dont_write_bytecode = True

from plugins.module_utils._base import sandbox
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.process import Account, Completed, run
from plugins.module_utils._base.text import listing, tail
from plugins.module_utils._contracts.benchmark import BenchmarkProbeRequest, MeasureName
from plugins.module_utils._contracts.choices import RUNGS, Rung
from plugins.module_utils._contracts.doctor import DoctorProbeRequest, RuntimeAnswer
from plugins.module_utils._detect.grant import VARIABLES
from plugins.module_utils._frameworks import known_frameworks
from plugins.module_utils._in_env import driver_probe, kfd_probe
from plugins.module_utils._pythons import frameworks
from plugins.module_utils._pythons.framework_traits import FrameworkTraits
from plugins.module_utils._verify import ladder, together

_SECONDS = 1800
_UNITS = {"matmul_fp32": "GFLOP/s", "matmul_fp16": "GFLOP/s", "host_to_device": "GB/s", "training": "images/s"}
_FIND = "import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]))"
_LONGEST_VALUE = 150


@dataclass
class Proof:
    """Prints a line for each stage, as it ends."""

    python: str
    home: Path
    compiles: bool
    cards: list[str] = field(default_factory=list)
    rocm: bool = False
    failures: int = 0

    def run(self, *, benchmark_seconds: int) -> None:
        asked = run([self.python, "-c", _FIND, *frameworks.MODULES], timeout=_SECONDS, cwd=self.home)
        held = frameworks.among(asked.stdout.split())
        if not held:
            raise StackError(
                f"{self.python} has no {frameworks.TITLES}. Name a Python that has.\n{asked.stderr}".strip()
            )
        print(self.python)
        self._find_cards()
        for framework in held:
            print(f"{framework.title} in {self.python}")
            if self._climb(framework):
                self._work_together(framework)
                self._benchmark(framework, benchmark_seconds)
            self._examine(framework)

    def _find_cards(self) -> None:
        cuda = self._ask(driver_probe)
        self.rocm = not cuda.get("devices") and os.path.exists("/dev/kfd")
        answer = self._ask(kfd_probe) if self.rocm else cuda
        addresses = [each["address"] for each in answer.get("devices", [])]
        self.cards = [f"GPU {index} ({address})" for index, address in enumerate(addresses)]
        if addresses and not self.rocm:
            answer = self._ask(driver_probe, *addresses)
        closed = [*answer.get("closed_nodes", []), *(each["node"] for each in answer.get("closed", []))]
        if closed and not addresses:
            self._say("devices", f"This user may not open {listing(closed)}.", passed=False)
        elif "status" in answer:
            self._say("driver", ladder.driver_fault(answer), passed=False)
        elif not all(each.get("computes", True) for each in answer.get("devices", [])):
            self._say("driver", "A small kernel gave wrong numbers.", passed=False)
        else:
            self._say("driver", f"offers {listing(self.cards)}" if self.cards else "offers no GPU, so the CPU is used")

    def _climb(self, framework: FrameworkTraits) -> bool:
        rungs = RUNGS[RUNGS.index("libraries") :]
        # As in an image, the files may lie anywhere. The result shows where they are.
        request = {"libraries": [], "gpus": self.cards, "xla": self.compiles, "rocm": self.rocm, "image": True}
        return self._show(framework, self._start(framework.probe, {**request, "rungs": rungs}, framework), rungs[-1])

    def _work_together(self, framework: FrameworkTraits) -> None:
        if len(self.cards) > 1:
            done = self._start(framework.together_probe, self.cards, framework)
            outcome = together.judge(done, _SECONDS, framework)
            self._say("together", outcome.problem or _described(outcome.found), passed=not outcome.is_fatal)

    def _benchmark(self, framework: FrameworkTraits, seconds: int) -> None:
        """Time the first card, and then training on all."""
        every: list[MeasureName] = [each for each in get_args(MeasureName) if self.cards or each != "host_to_device"]
        variable = VARIABLES["amd" if self.rocm else "nvidia"]
        first = {variable: os.environ.get(variable, "0").split(",")[0]} if self.cards else {}
        request: BenchmarkProbeRequest = {"gpus": len(first), "measures": every, "seconds": seconds, "data": None}
        self._show(framework, self._start(framework.benchmark_probe, request, framework, first), every[-1], "benchmark")
        if len(self.cards) > 1:
            request = {**request, "gpus": len(self.cards), "measures": ["training"]}
            self._show(framework, self._start(framework.benchmark_probe, request, framework), "training", "all cards")

    def _examine(self, framework: FrameworkTraits) -> None:
        request: DoctorProbeRequest = {
            "list": True,
            "compute": True,
            "amd": self.rocm,
            "seconds": _SECONDS,
            "rounds": 1,
            "home": str(self.home),
            "variables": [],
            "avoid": [],
            "packages": None,
        }
        self._show(framework, self._start(framework.doctor_probe, request, framework), "compute", "doctor")

    def _show(self, framework: FrameworkTraits, done: Completed, last: str, part: str = "") -> bool:
        """Print a probe's stages, and return whether it came to the last one without a failure."""
        step, before, has_ended = "starting Python", self.failures, False
        for event in sandbox.events(done):
            step, stage = event.get("step", step), event.get("passed") or event.get("failed")
            found = cast("Mapping[str, object]", event.get("found", {}))
            if "warning" in event:
                print(f"  {'note':6} {event['warning']}", flush=True)
            elif "error" in event:
                why = framework.explain(cast(Rung, stage), f"{event['error']}\n{done.stderr}")
                self._say(f"{part} {stage}", f"while {step}: {event['error'].rstrip('.')}. {why}", passed=False)
            elif stage in _UNITS:
                rate = statistics.median(cast("list[float]", found["rates"]))
                self._say(f"{part} {stage}", f"{rate:,.1f} {_UNITS[stage]}")
            elif stage and found:  # A stage that finds nothing may have had nothing to try.
                self._say(f"{part} {stage}", _described(found))
            has_ended |= stage == last
        if not has_ended and self.failures == before:
            self._say(part or "ladder", f"while {step}: Python {done.ending}.", passed=False)
        if self.failures > before:
            print(tail(done.stderr), flush=True)
        return self.failures == before

    def _ask(self, probe: ModuleType, *arguments: str) -> RuntimeAnswer:
        done = self._python(probe, list(arguments), {})
        if not done.ok:
            raise StackError(f"A call to the driver {done.ending}.\n{done.output}".strip())
        return cast(RuntimeAnswer, json.loads(done.stdout.splitlines()[-1]))

    def _start(
        self, probe: ModuleType, request: object, framework: FrameworkTraits, variables: Mapping[str, str] | None = None
    ) -> Completed:
        return self._python(probe, [json.dumps(request)], {"KERAS_BACKEND": framework.module, **(variables or {})})

    def _python(self, probe: ModuleType, arguments: list[str], variables: Mapping[str, str]) -> Completed:
        own = {"HOME": str(self.home), "TMPDIR": str(self.home), "PYTHONDONTWRITEBYTECODE": "1"}
        env = {"PYTHONUSERBASE": os.path.expanduser("~/.local"), **os.environ}
        env.update(known_frameworks.probe_variables(self.home))
        argv = [self.python, sandbox.write_probe(self.home, probe, Account.current()), *arguments]
        return run(argv, timeout=_SECONDS, env={**env, **own, **variables}, cwd=self.home)

    def _say(self, stage: str, text: str, *, passed: bool = True) -> None:
        self.failures += not passed
        print(f"  {'ok' if passed else 'FAILED':6} {stage.strip():24} {text}".rstrip(), flush=True)


def _described(found: Mapping[str, object]) -> str:
    return "; ".join(f"{name}: {_short(value)}" for name, value in found.items() if value or value in (0, False))


def _short(value: object) -> str:
    """Many files are given by their folders, and many other things by their number."""
    items = [*value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    if len(items) > 2 and all(isinstance(each, str) and each.startswith("/") for each in items):
        return f"{len(items)} in {listing(sorted({os.path.dirname(each) for each in items}))}"
    if isinstance(value, dict):
        return ", ".join(f"{name} {each}" for name, each in value.items())
    text = ", ".join(map(str, items)) if items else str(value)
    return text if len(text) <= _LONGEST_VALUE or not items else str(len(items))


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("pythons", nargs="*", metavar="PYTHON", default=[sys.executable], help="by default this one")
    options.add_argument("--no-compiler", action="store_true", help="for a Python whose compiler is missing")
    options.add_argument("--seconds", type=int, default=2, choices=range(1, 61), metavar="N", help="for each figure")
    return options


def main() -> int:
    given, started, proofs = parser().parse_args(), time.monotonic(), []
    for name in given.pythons:
        python = shutil.which(name)
        if not python:
            raise StackError(f"{name} is no program. Name the python of an environment.")
        with sandbox.home_of(Account.current(), None) as home:
            proofs.append(Proof(os.path.abspath(python), home, compiles=not given.no_compiler))
            proofs[-1].run(benchmark_seconds=given.seconds)
    failures = sum(each.failures for each in proofs)
    where = (
        f"on {listing(proofs[0].cards)}" if all(each.cards for each in proofs) else "on the CPU, which proves no GPU"
    )
    print(f"{f'{failures} FAILED' if failures else 'All passed'} {where}, in {time.monotonic() - started:.0f} s.")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (StackError, OSError) as error:
        sys.exit(str(error))
