"""What a host must know about a framework in order to build and verify its environments."""

from __future__ import annotations

import abc
from pathlib import Path
from types import ModuleType
from typing import ClassVar, Mapping

from .._contracts.choices import Rung
from .._gpu_code.gpu_kernels import Kernels


class HostFramework(abc.ABC):
    name: str  # Also that of its role, and so the prefix of its variables.
    title: str  # Its name in messages.
    module: str  # Importing this makes the start-up hook load the libraries and hide the excluded cards.
    distributions: tuple[str, ...]  # The Python distributions that install that module.
    plugins: tuple[str, ...] = ()  # The distributions that it brings, and that users cannot import beside it.
    companions: tuple[str, ...] = ()  # The distributions that usually come with it, and that its users expect to work.
    probe: ModuleType  # Its `main` climbs the rungs with a LadderProbe.
    together_probe: ModuleType  # Its `main` runs a TogetherProbe.
    probe_variables: ClassVar[Mapping[str, str]]  # These keep probes from taking all memory, or using a cache.
    cache_variables: tuple[str, ...] = ()  # These name caches that it cannot do without. Probes get empty ones.
    # By package, the modules that prove it to work with the framework, where its own import loads too little for that.
    deeper_imports: ClassVar[Mapping[str, list[str]]] = {}
    without_nccl: str  # A sentence on how to train on several cards with a build whose NCCL cannot.
    library_folders: tuple[str, ...] = ()  # Where in site-packages its own wheels may hold CUDA's libraries.
    cuda_folder_variables: tuple[str, ...] = ()  # Through these, a login script leads its XLA to another CUDA.
    compiling_modules: tuple[str, ...] = ()  # The modules that call gcc or g++ while they run.
    carries_rocm = False  # Whether its ROCm builds bring ROCm, and load it themselves.

    @abc.abstractmethod
    def binaries_folder(self, site_packages: Path) -> Path | None:
        """The folder of its shared libraries, if it is installed there."""

    @abc.abstractmethod
    def gpu_code(self, site_packages: Path) -> tuple[Kernels, list[str]]:
        """The NVIDIA kernels and the gfx targets of the installed build."""

    @abc.abstractmethod
    def has_nccl_built_in(self, version: str) -> bool:
        """Whether the driver may have to link NCCL's PTX for a new card, which makes the first all-reduce slow."""

    @abc.abstractmethod
    def explain(self, rung: Rung, log: str) -> str:
        """Say what the probe's error and output reveal about its failure at this rung, or return an empty text."""
