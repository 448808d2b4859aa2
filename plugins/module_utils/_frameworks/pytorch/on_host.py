"""PyTorch, as the builder of environments and the verification see it."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import ClassVar, Mapping

from ..._contracts.choices import Rung
from ..._gpu_code import contents
from ..._gpu_code.elf import Elf
from ..._gpu_code.gpu_kernels import Kernels
from ..._in_env import pytorch_probe, pytorch_together_probe
from .. import known_failures
from ..host_framework import HostFramework

# What torch.cuda.get_arch_list() answers.
_TARGETS = re.compile(rb"\0(sm_\d+[af]?(?: (?:sm|compute)_\d+[af]?)*)(?=\0)")
_KNOWN_FAILURES = {
    r"this build has no code for": known_failures.PLAN_AGAIN,
    r"not compatible with devices with SM < 7\.5": known_failures.OLD_CUDNN_NEEDED,
    **known_failures.OF_THE_RUNTIMES,
    r"cannot enable executable stack": (
        "glibc 2.41 and later refuse PyTorch 1.10 to 1.12 unless told otherwise. Take another release, or set "
        'pytorch_variables: {GLIBC_TUNABLES: "glibc.rtld.execstack=2"}.'
    ),
    r"Numpy is not available": "PyTorch before 2.3 was built for NumPy 1. Add numpy<2 to pytorch_packages.",
    r"iJIT_NotifyEvent": "This build needs an older MKL. Add mkl<2024.1 to pytorch_conda_packages.",
    r"cuDNN version incompatibility|undefined symbol: (__nvJitLink|nccl|cublas|cudnn)": (
        "One of NVIDIA's libraries is not of the release that this PyTorch pins. Remove it from your packages."
    ),
    r"libcuda\.so cannot found|cannot find -lcuda": (
        "Triton links the driver's library, and looks for it with ldconfig. Run ldconfig as root, or set "
        "TRITON_LIBCUDA_PATH in pytorch_variables to the folder that has libcuda.so."
    ),
    r"Failed to find C compiler|InvalidCxxCompiler|is not on the PATH|Python\.h: No such file": (
        "torch.compile needs a compiler and Python's headers. Take CC and CXX out of pytorch_variables, or turn it "
        'off with pytorch_variables: {TORCHDYNAMO_DISABLE: "1"}.'
    ),
}


class PyTorchOnHost(HostFramework):
    name, title, module = "pytorch", "PyTorch", "torch"
    distributions = ("torch",)
    probe, together_probe = pytorch_probe, pytorch_together_probe
    probe_variables: ClassVar[Mapping[str, str]] = {}  # It takes only the memory that it uses.
    cache_variables = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
    without_nccl = 'To train on several GPUs, call init_process_group with backend="gloo", or try another release.'
    library_folders = ("torch/lib",)
    compiling_modules = ("torch", "triton")
    carries_rocm = True

    def binaries_folder(self, site_packages: Path) -> Path | None:
        folder = site_packages / "torch" / "lib"
        return folder if folder.is_dir() else None

    def gpu_code(self, site_packages: Path) -> tuple[Kernels, list[str]]:
        """Old wheels have NVIDIA's libraries linked in, so only modules for the targets that the build states count."""
        folders = (site_packages / "torch" / "lib", site_packages.parent.parent)  # conda's are in the prefix's lib.

        def files(*patterns: str) -> list[Path]:
            by_folder = ({path.resolve() for each in patterns for path in folder.glob(each)} for folder in folders)
            return sorted(next(filter(None, by_folder), set()))

        found = contents.of_files(site_packages, files("libtorch_cuda*.so", "libtorch_hip.so"))
        stated = _stated_machine_code(files("libtorch_python.so"))
        own = Counter({module: count for module, count in found.modules.items() if {*module.machine_code} == stated})
        return Kernels.of(own or found.modules), found.gfx_targets

    def has_nccl_built_in(self, version: str) -> bool:
        return False  # Where it is built in, it has the same machine code as the rest.

    def explain(self, rung: Rung, log: str) -> str:
        return known_failures.explanation(_KNOWN_FAILURES, log)


def _stated_machine_code(libraries: list[Path]) -> set[str]:
    texts = [""]
    for path in filter(Path.is_file, libraries):
        with path.open("rb") as file:
            elf = Elf(file)
            texts += [text for each in elf.sections if each.name == ".rodata" for text in elf.strings(_TARGETS, each)]
    return {f"{major}.{minor}" for major, minor in re.findall(r"sm_(\d+)(\d[af]?)", max(texts, key=len))}
