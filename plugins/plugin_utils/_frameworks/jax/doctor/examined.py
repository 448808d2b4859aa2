"""The evidence about one JAX, in the terms that its findings ask about."""

from __future__ import annotations

import re
from functools import cached_property

from .....module_utils._contracts.choices import Accelerator
from ...._catalog import rows
from ...._doctor.defect_rules import MISCOMPILING_PTXAS
from ...._doctor.interpreter import Wording
from ...._doctor.xla_rules import ExaminedXla
from ..tables import JaxTables

PLUGIN = re.compile(r"jax-((cuda|rocm)\d+)-(plugin|pjrt)")
# The plugin's check calls the runtime CUDA, and every other library by its name.
_UNLOADED = re.compile(r"Unable to load (CUDA|cu\w+)\. Is it installed")


class ExaminedJax(ExaminedXla):
    import_stages = ("importing",)
    distribution_names = re.compile(r"jax")
    part_names = re.compile(rf"jaxlib|{PLUGIN.pattern}")
    conda_package, keras_backend = "jaxlib", "jax"
    wording = Wording(
        cpu_build="It has no plugin for a GPU, and its jaxlib has no GPU code",
        vendors="JAX needs its CUDA plugin for NVIDIA's cards, and its ROCm plugin for AMD's.",
        without_libraries="Without them it logs an error, and uses the CPU.",
        not_listing=r"Unable to initialize backend|no supported devices found|Outdated \w+ installation"
        r"|^(Runtime|System)Error: ",
    )

    @property
    def plugins(self) -> list[str]:
        """The variants whose plugin is installed, such as cuda12. Of two for CUDA, JAX takes the newer."""
        return sorted({found[1] for each in self.parts if (found := PLUGIN.fullmatch(each["name"]))}, reverse=True)

    @property
    def build(self) -> Accelerator | None:
        """Where it does not import, its plugin tells."""
        kinds: tuple[Accelerator, ...] = ("cuda", "rocm")
        return self.found.get("build") or next((each for each in kinds if each in "".join(self.plugins)), None)

    @property
    def why_cpu_only(self) -> str:
        return (
            "A plain `pip install jax` brings no plugin. Neither does an extra that the release lacks: pip only warns."
        )

    @property
    def cuda_major(self) -> str:
        named = (each.removeprefix("cuda") for each in self.plugins if each.startswith("cuda"))
        return next(named, super().cuda_major)

    @property
    def cuda_requirements(self) -> list[str]:
        """Its metadata leaves NVIDIA's libraries open, so the catalog's pins for these cards are added."""
        if not (self.build == "cuda" and self.plugins):
            return []
        pins = [pin for each in self.defects for pin in each.constraints if pin.startswith("nvidia-")]
        return [f"jax[cuda{self.cuda_major}]=={self.wheel_version}", *pins]

    @property
    def compiler_package(self) -> str:
        return "nvidia-cuda-nvcc" + ("-cu12" if self.cuda_major == "12" else "")

    @property
    def miscompiling_ptxas(self) -> rows.Defect | None:
        """Later releases ask for a cured wheel, and can still meet the system's ptxas."""
        return self.case.catalog.of(JaxTables).defects.get(MISCOMPILING_PTXAS)

    @cached_property
    def unloaded(self) -> list[str]:
        """The plugin names no file. It says the same of a library that loads and then fails, so those are left out."""
        named = (found[1].lower() for line in self.said(_UNLOADED) if (found := _UNLOADED.search(line)))
        files = ["libcudart.so" if name == "cuda" else f"lib{name}.so" for name in named]
        loaded = " ".join(self.found.get("loaded", []))
        return [*super().unloaded, *(each for each in files if each not in loaded)]
