"""Findings and notes that come straight from a framework's known defects, and Keras on a back end that is not there.

A framework that has rules of its own for these leaves this group out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._envs.recipe import project_name
from .._formats import requirements, versions
from .finding import COMPUTING, IMPORT, Finding, Rules
from .interpreter import ExaminedPython

RULES: Rules[ExaminedPython] = Rules("Python and its packages")
MISCOMPILING_PTXAS = "ptxas-miscompiles"
_JUDGED_BY_TRYING = re.compile(r"numpy|nvidia-cudnn.*")


@RULES.add("known-defect", breaks=[IMPORT, COMPUTING])
def _known(env: ExaminedPython) -> Iterator[Finding]:
    """A package is of a release that the catalog rules out for this framework on this host."""
    for defect in (each for each in env.defects if each.code != MISCOMPILING_PTXAS):
        for pin in [defect.cured] if defect.cured else defect.constraints:
            name = project_name(pin)
            version = None if _JUDGED_BY_TRYING.fullmatch(name) else env.installed(name)
            if version and not versions.matches(version, requirements.version_range(pin)):
                module = re.sub(r"^nvidia-|-cu\d+$", "", name).replace("-", "_")
                yield Finding(
                    f"{name} {version} does not suit {env.release_name}",
                    [f"The catalog asks for {pin}"],
                    f"{defect.message[0].upper()}{defect.message[1:]}.",
                    env.install(*defect.constraints),
                    warning=True,
                    blameless=not (env.has_failed and env.said(module)),
                )


@RULES.add("keras-backend-missing")
def _keras(env: ExaminedPython) -> Iterator[Finding]:
    """Keras 3 is set to a back end that is not installed."""
    backend, held = env.found.get("keras_backend"), [each for each in env.case.pythons if each.path == env.path]
    absent = {each.subject.keras_backend for each in env.case.doctors} - {each.keras_backend for each in held}
    if backend in absent and versions.matches(env.installed("keras") or "0", ">=3"):
        own = held[0].keras_backend
        yield Finding(
            "Keras is set to a back end that is not installed",
            [f"Its back end is {backend}", env.setting("KERAS_BACKEND") or "KERAS_BACKEND is not set"],
            "`import keras` fails. Keras takes its back end from KERAS_BACKEND, then from ~/.keras/keras.json, and "
            "defaults to TensorFlow.",
            f"Run `export KERAS_BACKEND={own}`.",
            warning=True,
        )


def notes(env: ExaminedPython) -> list[str]:
    """The defects on these cards that no package cures, and that do not stop it from computing."""
    lasting = (each for each in env.defects if each.capability and not each.constraints and each.grade != "refused")
    return [f"About {env.release_name} in {env.path}: {each.message}." for each in lasting]
