"""PyTorch's builds, from PyPI, from conda-forge and from its own index."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from functools import cache, lru_cache

from ....module_utils._contracts.choices import Accelerator
from ....module_utils._gpu_code.gpu_kernels import Kernels
from ..._catalog import rows
from ..._formats import versions
from ..._solver.variants import Build
from .table_rows import CondaBuild, Release, Variant
from .tables import IN_STEP, LABEL, PyTorchTables, conda_builds, cuda_of

# What PyTorch's index has under the name of a project on PyPI, or under a name that a stranger could take there.
_OF_ITS_INDEX = ["torch", *IN_STEP, "pytorch-triton", "pytorch-triton-rocm", "triton-rocm"]
# The libraries that every wheel for a major CUDA takes from NVIDIA's wheels, beside cuDNN.
_OPENS = {
    "11": ["cudart.so.11.0", "cublas.so.11", "cublasLt.so.11"],
    "12": ["cudart.so.12", "cublas.so.12", "cublasLt.so.12", "cufft.so.11", "cusparse.so.12", "nccl.so.2"],
    "13": ["cudart.so.13", "cublas.so.13", "cublasLt.so.13", "cufft.so.12", "cusparse.so.12", "nccl.so.2"],
}
# From recipe/build.sh of conda-forge/pytorch-cpu-feedstock, at 2.8.0 and at 2.10.0.
_CONDA_KERNELS = Kernels(["5.0", "6.0", "7.0", "7.5", "8.0", "8.6", "9.0", "10.0", "12.0"], "12.0")
_CONDA_CUDA = ["cuda-version 12.9.*", "libcudnn 9.10.*"]  # Later cuDNN has no code for cards before Turing.
_DISK_MB: dict[Accelerator, int] = {"cpu": 4000, "cuda": 9000, "rocm": 16000}  # Estimates, with the compiler.


@lru_cache(maxsize=32)
def published(tables: PyTorchTables, accelerator: Accelerator, arch: str) -> list[Build]:
    """Newest first. A release that has no build for the machine gets one that the rules refuse with the reason."""
    machine = "aarch64" if arch == "aarch64" else "x86_64"
    variants = [each for each in tables.variants.values() if (each.machine, _kind(each)) == (machine, accelerator)]
    found = []
    for release in tables.newest_first:
        common = _common(release, accelerator, machine)
        own = [*_on_pypi(common, release, machine)]
        if machine == "x86_64":
            own += (
                _on_conda_forge(common, each)
                for each in conda_builds()
                if each.version == release.version and each.kind.startswith(accelerator)
            )
        labels = {each.variant for each in own}
        for each in variants:
            if each.label not in labels and versions.matches(release.version, each.release):
                own += _on_its_index(common, each, tables)
        is_lacking = not own and machine == "aarch64" and accelerator != "rocm"
        found += [dataclasses.replace(common, gpu_machines=[])] if is_lacking else own
    return found


def from_its_index(build: Build) -> Build:
    """The same build, as the file that PyTorch's index has."""
    # On aarch64, the index has had wheels both with the label and without it.
    label = "" if "aarch64" in build.machines else f"+{build.variant}"
    return dataclasses.replace(
        build,
        wheel_version=build.version + label,
        own_index={"mirror": "pytorch", "path": build.variant, "projects": _OF_ITS_INDEX},
        measured=False,
    )


def _kind(variant: Variant) -> Accelerator:
    return "cpu" if variant.label == "cpu" else "rocm" if variant.label.startswith("rocm") else "cuda"


def _common(release: Release, accelerator: Accelerator, machine: str) -> Build:
    is_arm = machine == "aarch64"
    pythons = release.arm_python if is_arm else release.python
    return Build(
        version=release.version,
        accelerator=accelerator,
        project="torch",
        pythons=pythons,
        machines=[machine] if pythons else [],
        gpu_machines=[machine],
        glibc=release.arm_glibc if is_arm else release.glibc,
        date=release.date,
        yanked=release.yanked,
        disk_mb=_DISK_MB[accelerator],
        matched={name: _span(ends) for name in IN_STEP if (ends := getattr(release, name))},
        traits={"compiles_before": release.compiles_before},
        cures=[] if release.executable_stack and not is_arm else ["executable-stack"],
    )


def _span(ends: list[str]) -> str:
    return f"=={ends[0]}" if len(ends) == 1 else f">={ends[0]},<={ends[-1]}"


def _on_pypi(common: Build, release: Release, machine: str) -> Iterator[Build]:
    code = release.arm_machine_code if machine == "aarch64" else release.machine_code
    if common.accelerator == "cuda" and code:
        major, pins = release.cuda.partition(".")[0], {"cudnn": release.cudnn, "nccl": release.nccl}
        yield dataclasses.replace(
            common,
            variant=f"cu{release.cuda.replace('.', '')}",
            toolkit=_toolkit(release.cuda, versions.series(release.cudnn), measured=True),
            libraries=[f"nvidia-{name}-cu{major}=={pin}" for name, pin in pins.items() if pin],
            built_with_cuda=release.cuda,
            kernels=Kernels(code),
            measured=release.measured,
        )
    elif common.accelerator == "cpu" and common.pythons and not code:
        yield dataclasses.replace(common, variant="cpu", measured=release.measured)


@cache
def _toolkit(cuda: str, cudnn: str, *, measured: bool) -> rows.BundledCuda:
    """A wheel that has the libraries inside gives them other names, and nobody has read those of PyTorch's index."""
    opens = [*_OPENS.get(cuda.partition(".")[0], []), f"cudnn.so.{cudnn.partition('.')[0]}"]
    return rows.BundledCuda(
        f"cuda-{cuda}", cuda, cudnn, opens if measured and cudnn else [], "the wheel", included=True, ptxas=True
    )


def _on_conda_forge(common: Build, row: CondaBuild) -> Build:
    """A project in step that conda-forge lacks is named all the same, so that it is never taken from PyPI."""
    wanted = {"torch": row.version, **{name: each.rpartition("=")[2] for name, each in common.matched.items()}}
    wanted |= {name: release for name, (release, __) in row.in_step.items()}
    build = dataclasses.replace(
        common,
        variant=f"conda-{row.kind}",
        pythons=row.python,
        glibc="",
        matched={name: f"=={versions.series(release)}.*" for name, release in wanted.items() if name in IN_STEP},
        from_conda=[
            {
                "project": name,
                "version": release,
                "spec": f"{'pytorch' if name == 'torch' else name} {release} *{row.kind}*",
            }
            for name, release in wanted.items()
        ],
        cures=["executable-stack"],
        traits={**common.traits, **{name: " ".join(pythons) for name, (__, pythons) in row.in_step.items()}},
    )
    if row.kind == "cpu":
        return build
    toolkit = dataclasses.replace(_toolkit("12.9", "9.10", measured=False), conda=_CONDA_CUDA)
    return dataclasses.replace(build, toolkit=toolkit, built_with_cuda=toolkit.cuda, kernels=_CONDA_KERNELS)


def _on_its_index(common: Build, row: Variant, tables: PyTorchTables) -> Iterator[Build]:
    build = dataclasses.replace(
        common, variant=row.label, glibc=max(common.glibc, row.glibc, key=versions.numeric_order)
    )
    if cuda := cuda_of(row.label):
        toolkit, kernels = _toolkit(cuda, row.cudnn, measured=False), Kernels(row.machine_code, row.ptx)
        build = dataclasses.replace(build, toolkit=toolkit, built_with_cuda=cuda, kernels=kernels)
    elif common.accelerator == "rocm":
        rocm = _rocm_of(row, tables)
        if rocm is None:
            return
        build = dataclasses.replace(build, rocm=rocm, carries_rocm=True, accepted_targets=row.gfx_targets)
    yield from_its_index(build)


def _rocm_of(row: Variant, tables: PyTorchTables) -> rows.Rocm | None:
    """The catalog's row for the ROCm inside. The wheel may have code for more cards than AMD lists."""
    label = LABEL.fullmatch(row.label)
    series = [each for each in tables.catalog.rocm.values() if label and versions.series(each.version) == label["rocm"]]
    rocm = max(series, key=lambda each: versions.numeric_order(each.version), default=None)
    return rocm and dataclasses.replace(rocm, unofficial=[each for each in row.gfx_targets if each not in rocm.targets])
