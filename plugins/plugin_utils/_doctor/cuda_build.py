"""What the evidence about an interpreter says of its CUDA build."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...module_utils._contracts.doctor import FoundInPython, MeasuredBuild
from ...module_utils._gpu_code.gpu_kernels import Kernels
from .._catalog.catalog import Catalog
from .._formats import versions


@dataclass(frozen=True)
class CudaBuild:
    found: FoundInPython
    measured: MeasuredBuild | None  # Nothing is measured in a container, or in a record of release 1.0.0.

    @property
    def measured_kernels(self) -> Kernels | None:
        kernels = Kernels(**self.measured["kernels"]) if self.measured else Kernels()
        return kernels if kernels.machine_code or kernels.ptx else None

    @property
    def stated_kernels(self) -> Kernels | None:
        """The targets that the build itself names. It says nothing of its generated kernels."""
        targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(self.found.get("built_for", [])))
        code = [(kind, f"{major}.{minor}") for kind, major, minor in targets]
        ptx = min((each for kind, each in code if kind == "compute"), key=versions.numeric_order, default="")
        return Kernels([each for __, each in code], ptx) if code else None

    @property
    def cuda(self) -> str:
        """The release that it was built with. Empty where its files do not say."""
        measured = self.measured["cuda"] if self.measured else ""
        return versions.series(measured or str(self.found.get("built_with_cuda") or ""))

    @property
    def runtime(self) -> str:
        """The release of CUDA's runtime that it has loaded or installed. Empty where neither tells."""
        loaded = re.findall(r"/libcudart\.so\.(\d+\.\d+)", " ".join(self.found.get("loaded", [])))
        return versions.series(next(iter(loaded), self.runtime_wheel))

    @property
    def runtime_wheel(self) -> str:
        """The version of NVIDIA's wheel of the runtime. Of several, that of its own major release."""
        installed = [each["version"] for each in self.found.get("distributions", []) if "cuda-runtime" in each["name"]]
        return min(installed, key=lambda each: each.partition(".")[0] != self.cuda.partition(".")[0], default="")

    @property
    def libcuda(self) -> str:
        """The version of the libcuda that it loaded, if that works. With cuda-compat it is newer than the driver."""
        loaded = re.findall(r"/libcuda\.so\.(\d{3}\.[\d.]+)", " ".join(self.found.get("loaded", [])))
        return str(loaded[0]) if loaded and self.found.get("driver", {}).get("devices") else ""


def known_cuda(version: str, catalog: Catalog) -> str:
    """The catalog's nearest CUDA of the same major release. It is never a newer one, which would overstate needs."""
    wanted = versions.numeric_order(version)
    older = [each for each in catalog.cuda if wanted[:1] <= versions.numeric_order(each) <= wanted]
    return max(older, key=versions.numeric_order, default="")
