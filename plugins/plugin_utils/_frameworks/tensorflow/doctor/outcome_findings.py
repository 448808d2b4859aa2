"""A TensorFlow that leaves cards out."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._base.text import listing
from ...._doctor import outcome_rules
from ...._doctor.finding import LISTING, Finding, Rules
from .examined import ExaminedTensorFlow

SYMPTOMS: Rules[ExaminedTensorFlow] = outcome_rules.SYMPTOMS.copy()


@SYMPTOMS.add("gpu-ignored", follows=[LISTING], before="gpu-memory-exhausted")
def _ignored(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """TensorFlow leaves out some cards, or the CPU's graphics where there is no card."""
    listed, said = env.found.get("listed"), env.said("Ignoring visible gpu")
    offered = {each["address"] for each in env.found.get("driver", {}).get("devices", [])}
    wanted = [gpu for gpu in env.cards if gpu.address in offered]
    graphics = [gpu for gpu in env.case.machine.gpus if gpu.integrated and gpu.vendor == env.vendor == "amd"]
    if listed and listed < len(wanted) and not (env.build == "rocm" and env.hiding_variables):
        yield Finding(
            f"TensorFlow lists only {listed} of {len(wanted)} GPUs",
            [f"The driver offers it {listing(map(str, wanted))}", *said],
            "It leaves out a card that it has no code for, or that is much smaller than the others.",
            f"For a small card, run `export TF_MIN_GPU_MULTIPROCESSOR_COUNT=2`. Otherwise: {env.rebuild}",
            warning=True,
        )
    elif listed == 0 and graphics and not env.case.gpus:
        yield Finding(
            "TensorFlow does not use the CPU's graphics",
            [f"The only GPU is {listing(map(str, graphics))}", *said],
            "ROCm's TensorFlow has code for few integrated GPUs, and ignores the others.",
            f"Compute on the CPU, or add a discrete GPU. {env.rebuild}",
        )
