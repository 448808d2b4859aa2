"""A release of a framework in one variant: for the CPU, for one set of CUDA libraries, or for one ROCm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.environment_request import CondaProject, OwnIndex
from ...module_utils._gpu_code.gpu_kernels import Kernels
from .._catalog import rows

# `vendor` is the index of the framework's makers, which a site need not mirror.
Source = Literal["pypi", "conda-forge", "vendor"]


@dataclass(frozen=True, kw_only=True)
class Build:
    version: str
    accelerator: Accelerator
    project: str  # What pip calls it.
    wheel_version: str = ""  # What pip must ask for, if that says more than `version`.
    parts: Sequence[str] = ()  # Exact requirements for its other wheels, where it comes as several.
    # For the projects in the framework's `in_step`, the range that goes with it. One that is missing has no such build.
    matched: Mapping[str, str] = field(default_factory=dict)
    pythons: Sequence[str]
    pythons_are: str = ""  # What they have in common, where they are not all that it has wheels for.
    machines: Sequence[str] = ("x86_64",)  # Those that the release has any wheel for.
    gpu_machines: Sequence[str] = ("x86_64",)  # Those of them on which it uses a GPU.
    glibc: str = ""  # The oldest that it runs on.
    python_glibc: Mapping[str, str] = field(default_factory=dict)  # For the Pythons whose wheels need a newer one.
    cpu_flags: Sequence[str] = ()  # The instructions that it needs on x86_64.
    date: str = ""
    yanked: bool = False
    measured: bool = False  # Whether its GPU code was read from the wheel itself.
    inherited: bool = False  # Whether the catalog lacks this patch release, and describes it by the one before.
    cures: Sequence[str] = ()  # The codes of the release's defects that this build does not have.
    disk_mb: int | None = None
    traits: Mapping[str, str] = field(default_factory=dict)  # What the framework's own rules need to know of it.

    # Tells it from the release's other builds for that accelerator. Environments and locks record it.
    variant: str = ""
    # Without either of these it comes from PyPI. Each names `project`, and the projects that must be built with it.
    own_index: OwnIndex | None = None
    from_conda: Sequence[CondaProject] = ()

    # For CUDA.
    toolkit: rows.BundledCuda | None = None
    built_with_cuda: str = ""
    # What its metadata asks of the NVIDIA wheels that frameworks differ about. It decides which builds can share them.
    libraries: Sequence[str] = ()
    kernels: Kernels = field(default_factory=Kernels)

    # For ROCm.
    rocm: rows.Rocm | None = None
    carries_rocm: bool = False  # Whether it has ROCm's libraries inside, and so needs only the kernel's driver.
    accepted_targets: Sequence[str] = ()  # It ignores a card of any other target.
    gfx_targets: Sequence[str] = ()  # Those that it has code for. Empty where that was not measured.

    @property
    def source(self) -> Source:
        return "vendor" if self.own_index else "conda-forge" if self.from_conda else "pypi"

    @property
    def requirement(self) -> str:
        extra = f"[{self.toolkit.extra}]" if self.toolkit and self.toolkit.extra else ""
        return f"{self.project}{extra}=={self.wheel_version or self.version}"
