"""Turns a host's evidence into findings, root causes first. It is a pure function of the evidence."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import cast

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import count, listing
from ...module_utils._contracts.doctor import Diagnosis, InterpreterSummary
from . import access_rules, amd_rules, hardware_rules, health_rules, kernel_rules, nvidia_rules, speed_rules, vgpu_rules
from .case import Case
from .finding import Finding, fold
from .interpreter import ExaminedPython, FrameworkDoctor

# The order matters: a finding folds only under an earlier one.
HOST_RULES = (
    hardware_rules.RULES,
    health_rules.RULES,
    vgpu_rules.RULES,
    kernel_rules.RULES,
    access_rules.RULES,
    nvidia_rules.RULES,
    amd_rules.RULES,
)


def diagnose(case: Case) -> Diagnosis:
    findings = [finding for rules in HOST_RULES for finding in rules.apply(case)]
    for gpu in case.gpus:
        if gpu.address and (vitals := case.evidence["vitals"].get(gpu.address)):
            reading = speed_rules.Reading(str(gpu), gpu.address, gpu.vendor, vitals, on_pcie=gpu.is_on_pcie)
            findings += speed_rules.RULES.apply(reading)
    for path in dict.fromkeys(env.path for env in case.pythons):
        findings += _of_python([env for env in case.pythons if env.path == path])
    notes = list(dict.fromkeys(note for env in case.pythons for note in _notes(env)))
    notes += [f"A control group hides {listing(nodes)}." for __, nodes in access_rules.confined_nodes(case)]
    if not case.pythons:
        notes.append(f"No {case.titles} was examined. Name an interpreter in gpu_host_doctor_interpreters.")
    return {
        "findings": fold(findings),
        "environments": [*map(_summary, case.pythons)],
        "notes": notes,
        "unseen": list(dict.fromkeys(case.evidence["unseen"])),
    }


def manual(doctors: Sequence[FrameworkDoctor]) -> dict[str, dict[str, str]]:
    """For each group of rules, the meaning of each code."""
    titles = listing((each.framework.title for each in doctors), "or")
    meanings: dict[str, dict[str, str]] = {}
    for group in (*HOST_RULES, *(rules for each in doctors for rules in each.rules), speed_rules.RULES):
        for code, rule in group.members.items():
            if not rule.__doc__:
                raise StackError(f"The rule {code} has no docstring. Give it one that says what the code means.")
            meanings.setdefault(group.title, {})[code] = rule.__doc__.replace("FRAMEWORK", titles)
    return meanings


def _of_python(frameworks: list[ExaminedPython]) -> list[Finding]:
    """What several of a Python's frameworks find alike is told once. The rest says which of them it is about."""
    alike: dict[tuple[str, ...], list[tuple[ExaminedPython, Finding]]] = {}
    for env in frameworks:
        for each in (finding for rules in env.doctor.rules for finding in rules.apply(env)):
            alike.setdefault((each.code, each.title, each.fix, *each.evidence), []).append((env, each))
    findings = []
    for (env, first), *others in alike.values():
        finding = dataclasses.replace(first, subject=env.path, interpreter=env.path)
        if not others:
            title = (
                first.title if len(frameworks) == 1 or env.title in first.title else f"{first.title}, in {env.title}"
            )
            vendor = first.vendor or env.vendor
            finding = dataclasses.replace(finding, title=title, vendor=vendor, framework=env.framework.name)
        findings.append(finding)
    return findings


def _notes(env: ExaminedPython) -> list[str]:
    settings = [env.setting(name) for name in env.hiding_variables] if env.found.get("listed") else []
    return [*(f"{env.path} sees only the cards selected by {setting}." for setting in settings), *env.doctor.notes(env)]


def _summary(env: ExaminedPython) -> InterpreterSummary:
    found = env.found
    if "computed_on" in found:
        names = {gpu.address: str(gpu) for gpu in env.case.machine.gpus}
        state = f"trained a model on {listing(names.get(each, each) for each in found['computed_on'])}"
        state += f" (back end: {found['backend']})" if "backend" in found else ""
    elif env.has_failed or not env.imports:
        state = "fails"
    else:
        seen = f"lists {count(found['listed'], 'GPU')}" if found.get("listed") else "imports"
        state = f"{seen}; nothing was computed"
    ptxas = f" XLA's ptxas is {found['ptxas']}, {found['ptxas_version']}." if found.get("ptxas_version") else ""
    cuda = env.cuda_build.runtime_wheel or found.get("built_with_cuda") or env.cuda_build.cuda or None
    summary: InterpreterSummary = {
        "name": env.path,
        "accelerator": env.build,
        "python": found.get("python"),
        "cuda": cuda if env.build == "cuda" else None,
        "cudnn": found.get("cudnn") or None,
        "rocm": env.rocms[0].version if env.build == "rocm" and env.rocms else None,
        "verified": "computed_on" in found,
        "state": f"As {env.evidence['user']}, it {state}.{ptxas}",
        "libraries": found.get("loaded", []),
    }
    return cast(InterpreterSummary, {**summary, env.framework.name: env.version or None})
