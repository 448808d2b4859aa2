"""The kinds of row in PyTorch's tables of the catalog. The first field of each is its key."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

from ..._catalog.rows import Capability, Date, Range, Version


@dataclass(frozen=True)
class TorchRelease:
    """A release, with its wheels on PyPI. The fields that start with `arm_` are for aarch64."""

    version: Annotated[str, "release"]
    glibc: Version
    python: list[Version]
    cuda: Version
    machine_code: list[Version]
    torchvision: list[Version]  # The first and the last release that go with it.
    torchaudio: list[Version]
    source: str
    date: Date = ""
    yanked: bool = False
    cudnn: Version = ""  # The release that the wheel pins. Empty where that is inside the wheel.
    nccl: Version = ""
    compiles_before: Version = ""  # The first Python that torch.compile refuses. Empty where there is no such function.
    executable_stack: bool = False
    arm_glibc: Version = ""
    arm_python: list[Version] = field(default_factory=list)
    arm_machine_code: list[Version] = field(default_factory=list)  # Empty where that wheel is for the CPU.
    measured: bool = False


@dataclass(frozen=True)
class Variant:
    """A build on PyTorch's own index, for a range of releases."""

    name: str  # It starts with the build's label, such as cu126. The rest only tells the rows apart.
    release: Range
    source: str
    machine: Annotated[str, ("x86_64", "aarch64")] = "x86_64"
    glibc: Version = ""  # Only where that is newer than for the wheel on PyPI.
    cudnn: Version = ""  # Empty where it is not known.
    machine_code: list[Version] = field(default_factory=list)
    ptx: Version = ""
    gfx_targets: list[Capability] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.name.split()[0]


@dataclass(frozen=True)
class CondaBuild:
    """A build on conda-forge, for x86_64."""

    version: str
    kind: str  # How its build string starts, such as cpu.
    python: list[str]
    in_step: dict[str, tuple[str, list[str]]]  # For the projects that conda-forge has for it, a release and Pythons.
