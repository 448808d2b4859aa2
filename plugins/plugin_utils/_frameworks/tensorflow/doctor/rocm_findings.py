"""Why a TensorFlow does not use AMD cards that work."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._base.text import listing
from .....module_utils._frameworks.tensorflow.on_host import IGNORED_TARGET
from ...._doctor import rocm_rules
from ...._doctor.finding import IMPORT, LISTING, Finding, Rules
from ...._doctor.rocm_rules import refusals_of, rocm_wheels, unloaded_rocm
from ...._formats import versions
from .examined import ExaminedTensorFlow

RULES: Rules[ExaminedTensorFlow] = rocm_rules.RULES.copy()


@RULES.add("rocm-wheel-mismatch", breaks=[IMPORT, LISTING], before="rocm-library-missing")
def _mismatch(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """The wheel was built for another ROCm."""
    machine = env.case.machine
    if env.build != "rocm" or env.computes_on_a_gpu or rocm_wheels(env):
        return
    others = [
        (name, env.at_hand(name.partition(".so")[0] + ".so")) for name in unloaded_rocm(env) if not env.at_hand(name)
    ]
    wrong = [f"It needs {name}, and the host has {paths[0]}" for name, paths in others if paths]
    unpaired = machine.rocms and env.rocms and not machine.has(env.rocms[0])
    if wrong or unpaired:
        wanted = listing((versions.series(each.version) for each in env.rocms), "or")
        yield Finding(
            "This wheel was built for another ROCm",
            [
                f"tensorflow-rocm {env.own_distributions[0]['version']} is for ROCm {wanted}" if wanted else "",
                f"The host has ROCm {listing(machine.rocms)}" if machine.rocms else "",
                *wrong,
            ],
            "Each wheel fits one ROCm release, and the package index has only old ones.",
            env.rebuild,
            warning=not wrong,
        )


@RULES.add("rocm-missing-comma", breaks=[LISTING], before="gfx-unsupported")
def _comma(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """tensorflow-rocm 2.14.0.600 rejects gfx1030 and gfx1100 by mistake."""
    said = [
        line
        for line in env.said(IGNORED_TARGET)
        if "gfx1030gfx1100" in line and any(f": {each}" in line for each in ("gfx1030", "gfx1100"))
    ]
    if said or "rocm-missing-comma" in refusals_of(env):
        yield Finding(
            "This build rejects a card that it supports",
            said or [f"It is tensorflow-rocm {env.own_distributions[0]['version']}, on {listing(map(str, env.cards))}"],
            "Its list of supported GPUs lacks the comma between gfx1030 and gfx1100, so neither matches. A plain `pip "
            "install` gets this build.",
            env.rebuild,
        )
