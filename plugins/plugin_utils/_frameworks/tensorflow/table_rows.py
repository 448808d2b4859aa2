"""The kinds of row in TensorFlow's tables of the catalog. The first field of each is its key."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

from ....module_utils._contracts.choices import Accelerator
from ....module_utils._gpu_code.gpu_kernels import Kernels
from ..._catalog.rows import Capability, Date, Defect, Range, Reference, Requirement, Verdict, Version


@dataclass(frozen=True)
class Release:
    version: Annotated[str, "release"]
    python: list[Version]
    glibc: Version
    machines: list[str]
    packages: dict[str, Requirement]
    built_with: dict[str, Version]
    toolkit: str
    machine_code: list[Version]
    ptx: Version
    disk_mb: dict[str, int]
    source: str
    date: Date = ""
    yanked: bool = False
    keras: Version = "2"
    python_glibc: dict[str, Version] = field(default_factory=dict)  # For the Pythons whose wheels need a newer one.
    libraries: list[Requirement] = field(default_factory=list)  # As in Build.
    cuda_machines: list[str] = field(default_factory=lambda: ["x86_64"])
    cpu_flags: list[str] = field(default_factory=lambda: ["avx"])
    # With `machine_code` and `ptx`, these are the fields of Kernels.
    ptx_version: Version = ""
    generated_code: list[Version] = field(default_factory=list)
    generated_ptx_version: Version = ""
    gfx_targets: list[Capability] = field(default_factory=list)  # Of a wheel for ROCm. Empty where they are not known.
    measured: bool = False  # Whether its GPU code was read from the wheel itself.

    @property
    def kernels(self) -> Kernels:
        return Kernels(self.machine_code, self.ptx, self.ptx_version, self.generated_code, self.generated_ptx_version)


@dataclass(frozen=True)
class TensorFlowDefect(Defect):
    tensorflow: Range = ""


@dataclass(frozen=True)
class VendorImage:
    reference: Reference
    tensorflow: Version
    accelerator: Accelerator
    source: str
    python: Version = ""  # Empty where it is not known.
    keras: Version = "2"
    machines: list[str] = field(default_factory=lambda: ["x86_64"])
    cuda: Version = ""
    capability: Range = ""
    rocm: Version = ""
    grade: Verdict = "native"
    note: str = ""  # Why its grade is not native.

    @property
    def has_published_wheel(self) -> bool:
        """TensorFlow's own images hold the wheel that the index has. NVIDIA and AMD build their own."""
        return self.reference.startswith("tensorflow/")


@dataclass(frozen=True)
class BuildMethod:
    """How a minor release is built from source."""

    version: Version
    bazel: Range
    compiler: str  # Its program, and the release that TensorFlow's makers used.
    cuda: list[Version]  # In order of preference.
    cuda_range: Range
    capabilities: Range
    answers: dict[str, str]
    cuda_answers: dict[str, str]
    target: str
    disk_mb: dict[str, int]
    url: str
    source: str
    sha256: dict[str, str] = field(default_factory=dict)  # Of the sources, by patch release.
    conda: list[str] = field(default_factory=list)  # Empty where the user supplies Bazel and the compiler.
    pip: list[Requirement] = field(default_factory=list)
    nccl: list[Requirement] = field(default_factory=list)  # For the environment, if the wheel is linked to one.
    options: list[str] = field(default_factory=list)
    cuda_options: list[str] = field(default_factory=list)
    packager: str = ""  # The program that makes the wheel, where the target does not.
    hermetic: bool = False  # Bazel downloads CUDA.
    cures: list[str] = field(default_factory=list)  # The defects that only the published wheel has.


@dataclass(frozen=True)
class Nvcc:
    """What a CUDA release can compile. A row stands for later releases too, up to the next row."""

    version: Version
    capabilities: list[Version]
    source: str
    download: dict[str, Version] = field(default_factory=dict)  # The `cuda` and `cudnn` of a hermetic build.
