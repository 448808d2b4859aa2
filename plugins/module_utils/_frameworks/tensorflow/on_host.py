"""TensorFlow, as the builder of environments and the verification see it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import ClassVar, Mapping

from ..._base.text import numbers
from ..._contracts.choices import Rung
from ..._gpu_code.gpu_kernels import Kernels
from ..._in_env import tensorflow_probe, tensorflow_together_probe
from ..host_framework import HostFramework
from . import binaries

# What a ROCm build logs about a card whose target is not in its list.
IGNORED_TARGET = re.compile(
    r"Ignoring visible gpu device.*? version ?: ?(gfx\w+).*?supported AMDGPU versions are ([\w, ]+)"
)


class TensorFlowOnHost(HostFramework):
    name = module = "tensorflow"
    title = "TensorFlow"
    distributions = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
    plugins = ("tensorflow-io-gcs-filesystem",)  # Importing it fails with "File system for gs already registered".
    companions = ("tensorboard",)
    probe, together_probe = tensorflow_probe, tensorflow_together_probe
    probe_variables: ClassVar[Mapping[str, str]] = {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    deeper_imports: ClassVar[Mapping[str, list[str]]] = {
        "tensorflow-probability": ["tensorflow_probability.python.distributions"],
        "transformers": ["transformers.modeling_tf_utils"],
    }
    without_nccl = (
        "To train on several GPUs, give MirroredStrategy cross_device_ops=tf.distribute.ReductionToOneDevice(), or "
        "try another release."
    )

    def binaries_folder(self, site_packages: Path) -> Path | None:
        folders = (site_packages / name for name in binaries.FOLDERS)
        return next((each for each in folders if any(each.glob("libtensorflow_framework.so*"))), None)

    def gpu_code(self, site_packages: Path) -> tuple[Kernels, list[str]]:
        found = binaries.of_installation(site_packages)
        return found.kernels, found.gfx_targets

    def has_nccl_built_in(self, version: str) -> bool:
        return numbers(version) < [2, 20]

    def explain(self, rung: Rung, log: str) -> str:
        if rung == "listing" and "TF_MIN_GPU_MULTIPROCESSOR_COUNT" in log:
            return (
                "It ignores a card with under 8 multiprocessors beside a larger one. Leave that card out with "
                'gpu_host_exclude_gpus, or set tensorflow_variables: {TF_MIN_GPU_MULTIPROCESSOR_COUNT: "1"}.'
            )
        if "Another metric with the same name already exists" in log:
            return (
                "Keras and TensorFlow are of different releases. Pin keras to TensorFlow's minor release, or set "
                "tensorflow_version to Keras's."
            )
        ignored = IGNORED_TARGET.search(log)
        if not ignored:
            return ""
        target, accepted = ignored.groups()
        typo = (
            ", since its list of targets lacks a comma between two of them" if re.search(r"gfx\w+gfx", accepted) else ""
        )
        return f"This build does not accept {target}{typo}. It takes only {accepted.strip()}."
