"""The evidence about one PyTorch, in the terms that its findings ask about."""

from __future__ import annotations

import re
from functools import cached_property

from .....module_utils._contracts.choices import Accelerator
from .....module_utils._in_env.startup import override_fits
from ...._doctor.interpreter import ExaminedPython, Wording, index_options
from ...._doctor.rocm_rules import OVERRIDE
from ...._solver.gpus import Gpu
from ..tables import LABEL, PyTorchTables, cuda_of

_BY_LABEL: dict[str, Accelerator] = {"cp": "cpu", "cu": "cuda", "ro": "rocm"}


class ExaminedPyTorch(ExaminedPython):
    import_stages = ("importing", "arrays")
    later_stages = ("torchvision", "torchaudio", "compilers", "compiling")
    distribution_names = re.compile(r"torch")
    part_names = re.compile(r"torchvision|torchaudio|(pytorch-)?triton(-rocm)?")
    conda_package, keras_backend = "pytorch", "torch"
    wording = Wording(
        cpu_build="torch.version.cuda and torch.version.hip are None",
        vendors="The torch on PyPI is for NVIDIA's cards. The builds for AMD's are only on PyTorch's own index.",
        without_libraries="It does not import without them.",
        not_listing=r"CUDA initialization|Can't initialize (NVML|amdsmi)|No HIP GPUs",
        later_import="PyTorch's bridge to NumPy",
        without_code="torch.cuda.is_available() is true all the same, and the first operation fails.",
    )

    @property
    def label(self) -> str:
        """The part of PyTorch's index that it came from, such as cu126. A wheel from PyPI has none in its metadata."""
        label = self.wheel_version.partition("+")[2]
        return label if LABEL.fullmatch(label) else ""

    @property
    def index(self) -> list[str]:
        """pip's options for the index that it came from."""
        return index_options("pytorch", self.label) if self.label else []

    @property
    def build(self) -> Accelerator | None:
        """Where it does not import, its label tells, or NVIDIA's wheels beside it."""
        return self.found.get("build") or _BY_LABEL.get(self.label[:2]) or ("cuda" if self.cuda_wheels else None)

    @property
    def has_gpu_packages(self) -> bool:
        """A plain `pip install torch` brings CUDA too, so that shows nothing."""
        return super().has_gpu_packages and bool(self.label or self.is_ours or self.found.get("conda"))

    @property
    def is_official(self) -> bool:
        return (
            super().is_official
            and re.fullmatch(r"[\d.]+", self.wheel_version.removesuffix(f"+{self.label}")) is not None
        )

    @property
    def why_cpu_only(self) -> str:
        arch = self.case.machine.arch
        if self.label or arch == "x86_64":
            return f"torch {self.wheel_version} has no GPU support, and pip keeps it for a plain `pip install torch`."
        return f"The wheel of this release on PyPI is a CPU build for {arch}."

    @property
    def cuda_major(self) -> str:
        """Where it does not import, its label tells, or else the catalog's row about the wheel on PyPI."""
        release = self.case.catalog.of(PyTorchTables).releases.get(self.version)
        return super().cuda_major or (cuda_of(self.label) or (release.cuda if release else "")).partition(".")[0]

    @property
    def cuda_requirements(self) -> list[str]:
        return [f"torch=={self.wheel_version}"] if self.build == "cuda" and self.wheel_version else []

    @cached_property
    def matched(self) -> dict[str, str]:
        """The range of torchvision and of torchaudio that goes with it, where the catalog knows its release."""
        builds = self.wish.framework.builds(self.wish, "cuda", "x86_64", None) if self.is_official else []
        own = (each for each in builds if each.version == self.version and each.source == "pypi")
        return next(({**each.matched} for each in own), {})

    def lack_of_gfx_code(self, gpu: Gpu) -> list[str]:
        targets = [each.partition(":")[0] for each in self.found.get("built_for", [])]
        override = self.variables.get(OVERRIDE)
        stands_in = override and any(override_fits(override, each) for each in targets)
        if not targets or gpu.capability in targets or stands_in or self.computes_on_a_gpu:
            return []
        return [f"{self.release_name} has code only for {' '.join(targets)}"]
