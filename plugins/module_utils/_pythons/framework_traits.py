"""What the doctor and the benchmark must know about a framework, beyond what verification does."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import ClassVar, Mapping

from .._frameworks.host_framework import HostFramework
from .._gpu_code.gpu_kernels import Kernels


class FrameworkTraits(HostFramework):
    doctor_probe: ModuleType  # Its `main` runs a DoctorProbe.
    benchmark_probe: ModuleType  # Its `main` runs a BenchmarkProbe.
    compiled_modules: tuple[str, ...] = ()  # Other packages bring `module` without these, and it is then of no use.
    steering_variables: tuple[str, ...]  # Its own variables that decide what it loads. The doctor reports them.
    output_variables: tuple[str, ...]  # Its own variables that name a place to write to. A probe runs without them.
    logging_variables: ClassVar[Mapping[str, str]]  # These make it log why it does not use a card.

    def cuda_build(self, site_packages: Path) -> tuple[str, Kernels]:
        """The CUDA release that the installed build was made with, if its files say so, and its kernels."""
        return "", self.gpu_code(site_packages)[0]
