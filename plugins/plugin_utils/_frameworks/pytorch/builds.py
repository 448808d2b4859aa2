"""PyTorch's builds, from PyPI, from conda-forge and from its own index."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from ....module_utils._contracts.choices import Accelerator
from ....module_utils._gpu_code.gpu_kernels import Kernels
from ..._catalog import rows
from ..._formats import versions
from ..._solver.variants import Build
from .table_rows import CondaBuild, TorchRelease, Variant
from .tables import IN_STEP, PyTorchTables, conda_builds, cuda_of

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
_COMPILING = "on which this build has torch.compile"
_ON_CONDA = {"torch": "pytorch"}
_CONDA_CUDA = ["cuda-version 12.9.*", "libcudnn 9.10.*"]  # Later cuDNN has no code for cards before Turing.
_DISK_MB: dict[Accelerator, int] = {"cpu": 4000, "cuda": 9000, "rocm": 16000}  # Estimates, with the compiler.


@dataclass(frozen=True)
class Demand:
    """All that the builds for an environment depend on."""

    accelerator: Accelerator
    arch: str
    names_python: bool
    named: tuple[str, ...]  # The projects in step that the user asks for.
    hashed_variant: str  # The one whose files the user's hashes describe.

    @property
    def machine(self) -> str:
        return "aarch64" if self.arch == "aarch64" else "x86_64"


def compiles(compiles_before: str, python: str) -> bool:
    return versions.numeric_order(python) < versions.numeric_order(compiles_before)


@lru_cache(maxsize=64)
def by_rocm(tables: PyTorchTables, demand: Demand) -> dict[str, list[Build]]:
    """Newest first, under the version of the ROCm inside, or else under an empty text."""
    own = (demand.machine, demand.accelerator)
    variants = [each for each in tables.variants.values() if (each.machine, _accelerator(each)) == own]
    found: dict[str, list[Build]] = {}
    for release in tables.newest_first:
        for build in _OfRelease(tables, demand, release).builds(variants):
            found.setdefault(build.rocm.version if build.rocm else "", []).append(build)
    return found


def _accelerator(variant: Variant) -> Accelerator:
    return "cpu" if variant.label == "cpu" else "rocm" if variant.label.startswith("rocm") else "cuda"


class _OfRelease:
    def __init__(self, tables: PyTorchTables, demand: Demand, release: TorchRelease) -> None:
        self._tables, self._demand, self._release = tables, demand, release
        self._is_arm = demand.machine == "aarch64"
        self._glibc = release.arm_glibc if self._is_arm else release.glibc
        published = release.arm_python if self._is_arm else release.python
        self._pythons = self._preferred(published)
        self._ends = {name: ends for name in IN_STEP if (ends := getattr(release, name))}
        self._build = partial(
            Build,
            version=release.version,
            accelerator=demand.accelerator,
            project="torch",
            pythons=self._pythons,
            pythons_are="" if self._pythons == published else _COMPILING,
            machines=[demand.machine] if self._pythons else [],
            gpu_machines=[demand.machine],
            glibc=self._glibc,
            date=release.date,
            yanked=release.yanked,
            disk_mb=_DISK_MB[demand.accelerator],
            matched={name: _span(ends) for name, ends in self._ends.items()},
            traits={"compiles_before": release.compiles_before},
            cures=[] if release.executable_stack and not self._is_arm else ["executable-stack"],
        )

    def builds(self, variants: list[Variant]) -> list[Build]:
        """A release that has none for aarch64 gets one that the rules refuse with that reason."""
        version, accelerator = self._release.version, self._demand.accelerator
        found = [*self._on_pypi()]
        for row in conda_builds() if not self._is_arm else []:
            if row.version == version and row.kind.startswith(accelerator):
                found += self._on_conda_forge(row)
        labels = {each.variant for each in found}
        for variant in variants:
            if versions.matches(version, variant.release) and variant.label not in labels:
                found += self._on_its_index(variant)
        return [self._build(gpu_machines=[])] if not found and self._is_arm and accelerator != "rocm" else found

    def _preferred(self, pythons: list[str]) -> list[str]:
        """Unless the user names the Python, those that have torch.compile."""
        able = [each for each in pythons if compiles(self._release.compiles_before, each)]
        return able if able and not self._demand.names_python else pythons

    def _on_pypi(self) -> Iterator[Build]:
        release, accelerator = self._release, self._demand.accelerator
        code = release.arm_machine_code if self._is_arm else release.machine_code
        if accelerator == "cpu" and self._pythons and not code:
            yield self._build(variant="cpu", measured=release.measured)
        elif accelerator == "cuda" and code:
            label, major = f"cu{release.cuda.replace('.', '')}", release.cuda.partition(".")[0]
            pins = {"cudnn": release.cudnn, "nccl": release.nccl}
            is_hashed = label == self._demand.hashed_variant  # Then the user's hashes are those of the labelled file.
            yield (self._of_index(label) if is_hashed else partial(self._build, measured=release.measured))(
                variant=label,
                toolkit=_toolkit(release.cuda, versions.series(release.cudnn), measured=not is_hashed),
                libraries=[f"nvidia-{name}-cu{major}=={pin}" for name, pin in pins.items() if pin],
                built_with_cuda=release.cuda,
                kernels=Kernels(code),
            )

    def _on_conda_forge(self, row: CondaBuild) -> Iterator[Build]:
        """A project in step that conda-forge lacks is named all the same, so that it is never taken from PyPI."""
        needed = [row.in_step[name][1] if name in row.in_step else [] for name in self._demand.named]
        pythons = [each for each in row.python if all(each in its for its in needed)]
        in_step = {name: row.in_step[name][0] if name in row.in_step else ends[-1] for name, ends in self._ends.items()}
        preferred = self._preferred(pythons)
        build = partial(
            self._build,
            variant=f"conda-{row.kind}",
            pythons=preferred,
            pythons_are="for which conda-forge has this build" if preferred == pythons else _COMPILING,
            glibc="",
            matched={name: f"=={versions.series(release)}.*" for name, release in in_step.items()},
            from_conda=[
                {"project": name, "version": release, "spec": f"{_ON_CONDA.get(name, name)} {release} *{row.kind}*"}
                for name, release in {"torch": row.version, **in_step}.items()
            ],
            cures=["executable-stack"],
        )
        if pythons and row.kind == "cpu":
            yield build()
        elif pythons:
            toolkit = dataclasses.replace(_toolkit("12.9", "9.10", measured=False), conda=_CONDA_CUDA)
            yield build(toolkit=toolkit, built_with_cuda=toolkit.cuda, kernels=_CONDA_KERNELS)

    def _on_its_index(self, row: Variant) -> Iterator[Build]:
        build = partial(self._of_index(row.label), glibc=max(self._glibc, row.glibc, key=versions.numeric_order))
        if cuda := cuda_of(row.label):
            toolkit = _toolkit(cuda, row.cudnn, measured=False)
            yield build(toolkit=toolkit, built_with_cuda=cuda, kernels=Kernels(row.machine_code, row.ptx))
        elif row.label == "cpu":
            yield build()
        elif rocm := _rocm_of(self._tables, row.name):
            yield build(rocm=rocm, carries_rocm=True, accepted_targets=row.gfx_targets)

    def _of_index(self, label: str) -> partial[Build]:
        return partial(
            self._build,
            variant=label,
            # On aarch64, the index has had wheels both with the label and without it.
            wheel_version="" if self._is_arm else f"{self._release.version}+{label}",
            own_index={"mirror": "pytorch", "path": label, "projects": _OF_ITS_INDEX},
        )


def _span(ends: list[str]) -> str:
    return f"=={ends[0]}" if len(ends) == 1 else f">={ends[0]},<={ends[-1]}"


@cache
def _toolkit(cuda: str, cudnn: str, *, measured: bool) -> rows.BundledCuda:
    """A wheel that has the libraries inside gives them other names, and nobody has read those of PyTorch's index."""
    opens = [*_OPENS.get(cuda.partition(".")[0], []), f"cudnn.so.{cudnn.partition('.')[0]}"]
    return rows.BundledCuda(
        f"cuda-{cuda}", cuda, cudnn, opens if measured and cudnn else [], "the wheel", included=True, ptxas=True
    )


@lru_cache(maxsize=64)
def _rocm_of(tables: PyTorchTables, name: str) -> rows.Rocm | None:
    """The catalog's row for the ROCm inside a variant. The wheel may have code for more cards than AMD lists."""
    row = tables.variants[name]
    inside = versions.series(row.label.removeprefix("rocm"))
    series = [each for each in tables.catalog.rocm.values() if versions.series(each.version) == inside]
    rocm = max(series, key=lambda each: versions.numeric_order(each.version), default=None)
    return rocm and dataclasses.replace(rocm, unofficial=[each for each in row.gfx_targets if each not in rocm.targets])
