"""What a probe found in one interpreter, and how it ended, in the terms that rules ask about."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ...module_utils._base.text import listing
from ...module_utils._contracts.doctor import Death, InterpreterEvidence, StageError
from . import stored_causes

_UNLOADED = re.compile(r"(lib[\w+-]+\.so[.\d]*): cannot open shared object file")


class ProbedPython:
    import_stages: ClassVar[Sequence[str]]  # The stages of its probe that import the framework.
    later_stages: ClassVar[Sequence[str]] = ()  # Those that try what it can compute without. Each has its own rule.

    def __init__(self, evidence: InterpreterEvidence) -> None:
        self.evidence, self.path, self.is_ours = evidence, evidence["path"], evidence["ours"]
        self.found, self.variables = evidence["found"], evidence["variables"]
        self.distributions = self.found.get("distributions", [])

    @property
    def has_failed(self) -> bool:
        return bool(self._errors or (self.evidence["death"] and not self.death_in(*self.later_stages)))

    @property
    def _errors(self) -> list[StageError]:
        return [each for stage, each in self.evidence["errors"].items() if stage not in self.later_stages]

    def failure_in(self, stage: str) -> str:
        """How a stage failed, as a sentence. Empty if it did not."""
        death, failure = self.death_in(stage), self.evidence["errors"].get(stage)
        if death:
            return f"During {death['step']}, Python {'hung' if death['hung'] else death['ending']}"
        return f"During {failure['step']}: {failure['error']}" if failure else ""

    @property
    def computes_on_a_gpu(self) -> bool:
        """If it does, no rule may predict from the catalog that it fails."""
        return bool(stored_causes.cards_that_computed(self.found))

    @property
    def computes_wrongly(self) -> bool:
        failure = self.evidence["errors"].get("compute")
        return failure is not None and not self.death_in("compute") and stored_causes.is_about_numbers(failure)

    def death_in(self, *stages: str) -> Death | None:
        """How Python died or hung, if it did so in one of these stages."""
        death = self.evidence["death"]
        return death if death and death["stage"] in stages else None

    def error(self, *stages: str) -> str:
        """The error of the first of these stages that failed, or an empty text."""
        return next((self.evidence["errors"][each]["error"] for each in stages if each in self.evidence["errors"]), "")

    def installed(self, name: str) -> str | None:
        """The version of that distribution."""
        return next((each["version"] for each in self.distributions if each["name"] == name), None)

    @cached_property
    def _lines(self) -> list[str]:
        errors = self._errors
        texts = [*(each["error"] for each in errors), *(each["trace"] for each in errors), self.evidence["log"]]
        return list(dict.fromkeys(line.strip() for text in texts for line in text.splitlines()))

    def said(self, pattern: str | re.Pattern[str]) -> list[str]:
        """The first few lines of its errors and its log that match, without the logger's prefix."""
        matching = (re.sub(r"^.{0,120}?\.cc:\d+\] ", "", line) for line in self._lines if re.search(pattern, line))
        return [line[:400] for line in dict.fromkeys(matching)][:3]

    @cached_property
    def unloaded(self) -> list[str]:
        """The libraries that the loader did not find."""
        return list(dict.fromkeys(name for line in self._lines for name in _UNLOADED.findall(line)))

    def at_hand(self, name: str) -> list[str]:
        """The libraries on disk whose name starts like this, the environment's own first."""
        return [path for path in self.found.get("libraries_at_hand", []) if os.path.basename(path).startswith(name)]

    def holds(self, path: str) -> bool:
        """Whether this file is part of the environment."""
        prefixes = (self.found.get("prefix", ""), os.path.dirname(os.path.dirname(self.path)))
        if prefixes[0] in ("/usr", "/usr/local"):  # Only its packages count, since the system's CUDA is there too.
            return path.startswith("/usr/") and "-packages/" in f"{path}/"
        return path.startswith(tuple(f"{each}/" for each in prefixes))

    def setting(self, name: str) -> str:
        """A variable with its value and the files that set it. Empty if it is not set."""
        if name not in self.variables:
            return ""
        places = listing(self.found.get("set_in", {}).get(name, []))
        return f"{name}={shlex.quote(self.variables[name])}, " + (f"set in {places}" if places else "inherited")
