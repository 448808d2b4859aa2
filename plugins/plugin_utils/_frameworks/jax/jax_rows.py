"""The kinds of row in JAX's tables of the catalog. The first field of each is its key."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....module_utils._contracts.choices import Accelerator
from ..._catalog.rows import BundledCuda, Capability, Date, Range, Requirement, Version


@dataclass(frozen=True)
class JaxBuild:
    """A release with the jaxlib, the plugin and the pjrt wheel that go with it."""

    name: str  # The release and its variant, such as 0.12.1+cuda12. AMD's own add their ROCm: 0.11.2+rocm10.2.0.
    python: list[Version]
    glibc: dict[str, Version]  # For each type of machine that has all its wheels.
    source: str
    date: Date = ""
    yanked: bool = False
    jaxlib: Version = ""  # Empty where it is the release itself.
    plugin: str = ""  # The version of the plugin and of its pjrt wheel. Empty where it is jaxlib's.
    machine_code: list[Version] = field(default_factory=list)
    ptx: Version = ""
    ptx_version: Version = ""
    rocm: Range = ""  # The releases of ROCm that it runs on.
    gfx_targets: list[Capability] = field(default_factory=list)  # Empty where they are not known.
    measured: bool = False  # Whether its GPU code was read from the plugin itself.

    @property
    def version(self) -> str:
        return self.name.partition("+")[0]

    @property
    def variant(self) -> str:
        return self.name.partition("+")[2].partition(".")[0]

    @property
    def accelerator(self) -> Accelerator:
        return "cuda" if self.variant.startswith("cuda") else "rocm" if self.variant.startswith("rocm") else "cpu"

    @property
    def parts(self) -> dict[str, str]:
        """The version of each of its wheels beside jax itself."""
        jaxlib = self.jaxlib or self.version
        plugins = [] if self.accelerator == "cpu" else plugin_projects(self.variant)
        return {"jaxlib": jaxlib, **dict.fromkeys(plugins, self.plugin or jaxlib)}


@dataclass(frozen=True)
class JaxCuda(BundledCuda):
    """What the extra of a variant brings, for a range of releases."""

    release: Range = ""
    libraries: list[Requirement] = field(default_factory=list)  # As in Build.
    machines: list[str] = field(default_factory=lambda: ["x86_64", "aarch64"])


def plugin_projects(variant: str) -> list[str]:
    return [f"jax-{variant}-plugin", f"jax-{variant}-pjrt"]
