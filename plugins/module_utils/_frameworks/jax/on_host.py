"""JAX, as the builder of environments and the verification see it."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Mapping

from ..._contracts.choices import Rung
from ..._gpu_code import contents
from ..._gpu_code.contents import Contents
from ..._gpu_code.gpu_kernels import Kernels
from ..._in_env import jax_probe, jax_together_probe
from .. import known_failures
from ..host_framework import HostFramework

_KNOWN_FAILURES = {
    **known_failures.OF_THE_RUNTIMES,
    r"is not compatible with the installed jaxlib|jaxlib (is )?version .* (requires|is newer than)": (
        "jax, jaxlib and the GPU plugin must be of one release. Remove those names from your packages."
    ),
    r"Outdated \w+ installation found|Loaded runtime CuDNN library|which is newer|Unable to load cu\w+": (
        "One of NVIDIA's libraries is missing, or older than this JAX needs. Remove whatever limits its version from "
        "your packages."
    ),
    r"CUDNN_STATUS_(ARCH_MISMATCH|EXECUTION_FAILED|NOT_SUPPORTED_ARCH)|unknown cudnn status: 5003": (
        known_failures.OLD_CUDNN_NEEDED
    ),
    r"No PTX compilation provider|ptxas too old|ptxas does not support CC|libdevice not found": (
        "XLA has no ptxas or libdevice that suits the card. Remove nvidia-cuda-nvcc from your packages, and "
        "CUDA_ROOT from jax_variables."
    ),
    r"was built using AVX": "jaxlib needs a CPU with AVX. In a virtual machine, pass the host's CPU through.",
    r"no supported devices found": "The cards have too little free memory, or are too old for this build.",
    r"JAX lists \d+ of": "It leaves cards out if JAX_PLATFORMS or JAX_CUDA_VISIBLE_DEVICES in jax_variables says so.",
}


class JaxOnHost(HostFramework):
    name = module = "jax"
    title = "JAX"
    distributions = ("jax",)
    probe, together_probe = jax_probe, jax_together_probe
    probe_variables: ClassVar[Mapping[str, str]] = {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_ENABLE_COMPILATION_CACHE": "false",
    }
    without_nccl = "To train on several GPUs, add an NCCL that has code for these cards to jax_packages."
    cuda_folder_variables = ("CUDA_ROOT",)

    def binaries_folder(self, site_packages: Path) -> Path | None:
        """That of the GPU plugin, or of a jaxlib that has none."""
        return next(
            filter(Path.is_dir, (*sorted(site_packages.glob("jax_plugins/xla_*")), site_packages / "jaxlib")), None
        )

    def gpu_code(self, site_packages: Path) -> tuple[Kernels, list[str]]:
        folders = filter(None, (self.binaries_folder(site_packages), *sorted(site_packages.glob("jax_*_plugin"))))
        found = Contents([binary for folder in folders for binary in contents.of_folder(folder).binaries])
        return Kernels.of(found.modules), found.gfx_targets

    def has_nccl_built_in(self, version: str) -> bool:
        return False

    def explain(self, rung: Rung, log: str) -> str:
        return known_failures.explanation(_KNOWN_FAILURES, log)
