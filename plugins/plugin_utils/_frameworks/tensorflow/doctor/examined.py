"""The evidence about one TensorFlow, in the terms that its findings ask about."""

from __future__ import annotations

import dataclasses
import re
import shlex
from functools import cached_property

from .....module_utils._contracts.choices import Accelerator
from .....module_utils._frameworks.tensorflow.on_host import IGNORED_TARGET
from ...._catalog import rows
from ...._doctor.cuda_build import known_cuda
from ...._doctor.defect_rules import MISCOMPILING_PTXAS
from ...._doctor.interpreter import Wording
from ...._doctor.xla_rules import ExaminedXla
from ...._formats import versions
from ...._solver.gpus import Gpu
from ...._solver.variants import Build
from ..table_rows import Release
from ..tables import TensorFlowTables, tested_versions

_GPU_PACKAGES = ("nvidia-cudnn", "tensorflow-rocm", "tensorflow-gpu")


class ExaminedTensorFlow(ExaminedXla):
    import_stages = ("tensorflow", "keras")
    distribution_names = re.compile(
        r"(intel-)?tensorflow(-cpu|-gpu|-rocm|-aarch64|-cpu-aws)?|tf-nightly(-cpu|-gpu|-rocm)?"
    )
    conda_package, keras_backend = "tensorflow-base", "tensorflow"
    wording = Wording(
        cpu_build="is_built_with_cuda() and is_built_with_rocm() are false",
        vendors="The package tensorflow is for NVIDIA's cards, and tensorflow-rocm is for AMD's.",
        without_libraries="Without them it uses the CPU, and says only `Cannot dlopen some GPU libraries`.",
        not_listing="Cannot dlopen some GPU|failed call to (cu|hip)Init|Ignoring visible gpu"
        "|Could not load dynamic library 'lib(?!nvinfer)",
        later_import="Keras",
    )

    @property
    def tables(self) -> TensorFlowTables:
        return self.case.catalog.of(TensorFlowTables)

    @property
    def is_missing(self) -> bool:
        return self.error("tensorflow").endswith("No module named 'tensorflow'")

    @property
    def build(self) -> Accelerator | None:
        """Where it does not import, only the name of a ROCm build's distribution tells."""
        named_rocm = any(each["name"].endswith("-rocm") for each in self.own_distributions[:1])
        return self.found.get("build") or ("rocm" if named_rocm else None)

    @property
    def has_gpu_packages(self) -> bool:
        return self.build != "cpu" and any(each["name"].startswith(_GPU_PACKAGES) for each in self.distributions)

    @property
    def has_rocm_package(self) -> bool:
        return self.installed("tensorflow-rocm") is not None

    @cached_property
    def rocms(self) -> list[rows.Rocm]:
        fitting = [each for each in self.case.catalog.rocm.values() if self.wheel_version in each.wheels]
        return sorted(fitting, key=lambda each: not self.case.machine.has(each))

    @cached_property
    def release(self) -> Release | None:
        return self.tables.release_like(self.version)

    @property
    def is_official(self) -> bool:
        """Whether it is the published wheel. conda's builds and people's own have another CUDA, or other GPU code."""
        release, build = self.release, self.cuda_build
        if release is None or self.found.get("conda") or build.cuda not in ("", release.built_with["cuda"]):
            return False
        kernels = build.measured_kernels
        return kernels is None or (kernels.machine_code, kernels.ptx) == (release.machine_code, release.ptx)

    @property
    def is_planned_as_it_is(self) -> bool:
        return self.is_official

    @property
    def why_cpu_only(self) -> str:
        if self.case.machine.arch != "x86_64":
            return f"The wheels for {self.case.machine.arch} are CPU builds, even with `and-cuda`."
        name = next((each["name"] for each in self.own_distributions), "tensorflow")
        return f"The package {name} {self.version} has no GPU support."

    @property
    def always_compiles(self) -> bool:
        """From 2.11 Keras compiles with XLA unasked."""
        return versions.matches(self.version, ">=2.11")

    @property
    def finds_its_compiler(self) -> bool:
        return versions.matches(self.version, ">=2.14")

    @property
    def compiler_package(self) -> str:
        return f"nvidia-cuda-nvcc-cu{12 if versions.matches(self.version, '>=2.15') else 11}"

    @property
    def miscompiling_ptxas(self) -> rows.Defect:
        return self.tables.defects[MISCOMPILING_PTXAS]

    @property
    def _toolkit(self) -> rows.BundledCuda | None:
        return self.tables.toolkits[self.release.toolkit] if self.release else None

    @property
    def cuda_major(self) -> str:
        return super().cuda_major or (self._toolkit.cuda.partition(".")[0] if self._toolkit else "")

    @property
    def cudnn_need(self) -> tuple[str, str] | None:
        toolkit = self._toolkit
        if not (self.release and toolkit):
            return None
        built = self.release.built_with["cudnn"] if self.is_official else "0"
        return built, f"nvidia-cudnn-cu{toolkit.cuda.partition('.')[0]}=={toolkit.cudnn}.*"

    @property
    def cuda_requirements(self) -> list[str]:
        toolkit = self._toolkit
        if self.build == "cpu" or self.build == "rocm" or any("-cpu" in each["name"] for each in self.parts):
            return []
        return [f"tensorflow[and-cuda]=={self.version}"] if toolkit is None or toolkit.extra else [*toolkit.pip]

    @cached_property
    def in_place(self) -> str:
        """pip alone gives most releases no CUDA that they find, so another one means another environment."""
        return ""

    def restore_cuda(self) -> str:
        toolkit = self._toolkit
        if toolkit and toolkit.conda and not (toolkit.extra or self.is_ours):
            command = shlex.join(["conda", "install", "-c", "conda-forge", *toolkit.conda])
            return f"Run `{command}`, and then the doctor again."
        return self.install(*self.cuda_requirements) if self.cuda_requirements or self.is_ours else ""

    def lack_of_gfx_code(self, gpu: Gpu) -> list[str]:
        return [line for line in self.said(IGNORED_TARGET) if f": {gpu.capability}" in line]

    def fitting(self, *names: str) -> list[str]:
        """Requirements for these packages at the versions that this release was tested with.

        Where none is known, it is TensorFlow's own requirement, whose metadata bounds them.
        """
        pins = tested_versions(self.version) if self.release else []
        known = [pin for pin in pins if pin.partition("==")[0] in names]
        return known or [f"{each['name']}=={each['version']}" for each in self.own_distributions[:1]]

    def repair(self) -> str:
        """How to mend a damaged TensorFlow, without moving a package that works or taking another build."""
        if self.found.get("conda"):
            return super().repair()
        if self.own_distributions and self.said(r"No module named '(?!tensorflow)"):
            return self.install(*self.fitting())
        if self.is_ours or (self.own_distributions and self.build != "rocm" and self.is_official):
            return f"{self.install('--force-reinstall', '--no-deps', *self.fitting())} Or: {self.rebuild}"
        return f"Install it again from where it came. Or: {self.rebuild}"

    def _as_rocm_build(self) -> Build | None:
        return self.tables.build(self.release, "rocm", next(iter(self.rocms), None)) if self.release else None

    def _as_cuda_build(self) -> Build | None:
        """It runs on the CUDA libraries that it has, which need not be those that we would install."""
        release = self._cuda_release()
        if release is None:
            return None
        toolkit = self.tables.toolkits[release.toolkit]
        expected = toolkit.cuda if self.is_official else release.built_with["cuda"]
        runtime = known_cuda(self.cuda_build.runtime, self.case.catalog)
        cuda = runtime if runtime.partition(".")[0] == expected.partition(".")[0] else expected
        return dataclasses.replace(self.tables.build(release, "cuda"), toolkit=dataclasses.replace(toolkit, cuda=cuda))

    def _cuda_release(self) -> Release | None:
        """The catalog's row, corrected by what was measured. None where neither tells enough."""
        build = self.cuda_build
        if self.release and self.is_official:
            return dataclasses.replace(self.release, **vars(build.measured_kernels or self.release.kernels))
        kernels = build.measured_kernels or build.stated_kernels
        cuda = known_cuda(build.cuda or build.runtime, self.case.catalog)
        if not (kernels and cuda):
            return None
        like = self.release or self.tables.newest_first[0]
        return dataclasses.replace(like, version=self.version, built_with={"cuda": cuda}, **vars(kernels))
