"""TensorFlow's part of the doctor."""

from __future__ import annotations

from ...._doctor import outcome_rules, xla_rules
from ...._doctor.interpreter import FrameworkDoctor
from ..planning import TensorFlow
from . import noise, outcome_findings, package_findings, rocm_findings
from .examined import ExaminedTensorFlow

DOCTOR = FrameworkDoctor(
    framework=TensorFlow,
    subject=ExaminedTensorFlow,
    rules=(
        package_findings.RULES,
        outcome_rules.CAUSES,
        xla_rules.RULES,
        rocm_findings.RULES,
        outcome_findings.SYMPTOMS,
    ),
    notes=noise.notes,
    memory_advice="A TensorFlow job takes all memory unless it is started with `TF_FORCE_GPU_ALLOW_GROWTH=true`.",
)
