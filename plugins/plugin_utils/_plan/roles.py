"""Which of our roles a plan is for, and what their settings ask of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...module_utils._contracts.choices import State
from .._catalog.catalog import Catalog
from .._formats import versions
from .._settings.declaration import Settings
from .._settings.gpu_containers import GpuContainersRole
from .._settings.gpu_host import GpuHost
from .._settings.nvidia_roles import CudaToolkitRole, NvidiaDriverRole
from .._settings.rocm_driver import RocmDriverRole
from .._solver.framework import NO_SETTINGS, Framework
from .._solver.wishes import Wish, Wishes
from . import names


@dataclass(frozen=True)
class Roles:
    """The state that each role is to bring about; None for one that does not run."""

    settings: Settings
    frameworks: list[Framework]
    builds_environments: bool  # Whether the frameworks' roles run.
    driver: State | None
    toolkit: State | None
    rocm: State | None
    containers: State | Literal["auto"] | None  # `auto` sets Docker up only if an environment is a container.

    @staticmethod
    def of(role: str, settings: Settings, frameworks: list[Framework]) -> Roles:
        """`role` is the name of one that runs alone, or `site` for all that the settings call for."""
        site, alone = role == "site", [each for each in frameworks if each.name == role]
        return Roles(
            settings=settings,
            frameworks=alone or frameworks,
            builds_environments=site or bool(alone),
            driver=settings.of(NvidiaDriverRole).state if site or role == NvidiaDriverRole.prefix else None,
            toolkit=_toolkit_state(role, settings.of(CudaToolkitRole)),
            rocm=settings.of(RocmDriverRole).state if site or role == RocmDriverRole.prefix else None,
            containers=_containers_state(role, settings.of(GpuContainersRole)),
        )

    @property
    def driver_settings(self) -> NvidiaDriverRole:
        return self.settings.of(NvidiaDriverRole)

    @property
    def rocm_settings(self) -> RocmDriverRole:
        """The defaults, unless the role runs."""
        return (self.settings if self.rocm else NO_SETTINGS).of(RocmDriverRole)

    def wishes(self, catalog: Catalog) -> Wishes:
        """What the settings ask for, apart from those of roles that install nothing in this run."""
        host, installs_driver = self.settings.of(GpuHost), self.driver == "present"
        driver = (self.settings if installs_driver else NO_SETTINGS).of(NvidiaDriverRole)
        release = driver.branch if installs_driver else "keep"
        # Every role refuses a driver below the minimum CUDA level, except AMD's when it runs alone.
        min_cuda = "auto" if self.rocm and not self.builds_environments else self.driver_settings.min_cuda
        toolkit, *extra_toolkits = self.named_toolkits(catalog) if self.toolkit == "present" else ["auto"]
        heeds_rocm = self.rocm or self.builds_environments
        return Wishes(
            frameworks=self.frameworks,
            # rocm_driver alone plans the environments too, to install the ROCm that they will need.
            environments=self._environments() if self.builds_environments or self.rocm == "present" else [],
            nvidia_driver_branch=release.partition(".")[0],
            named_release=release,
            nvidia_driver_flavor=driver.flavor,
            nvidia_driver_source=driver.source,
            nvidia_driver_kernel=driver.kernel or "",
            nvidia_driver_min_cuda=_minor_cuda(min_cuda, catalog, min),
            cuda_toolkit_version=toolkit,
            cuda_toolkit_extra_versions=extra_toolkits,
            rocm_driver_version=self.settings.of(RocmDriverRole).version if heeds_rocm else "auto",
            exclude_gpus=host.exclude_gpus,
            accept_gpus=host.accept_gpus,
        )

    def named_toolkits(self, catalog: Catalog) -> list[str]:
        """The default toolkit's version or `auto`, and then the extra ones."""
        role = self.settings.of(CudaToolkitRole)
        return [_minor_cuda(each, catalog, max) for each in (role.version or "auto", *role.extra_versions)]

    def _environments(self) -> list[Wish]:
        environments = [wish for framework in self.frameworks for wish in framework.wishes()]
        names.require_distinct(environments)
        return environments


def _toolkit_state(role: str, settings: CudaToolkitRole) -> State | None:
    """`site` installs a toolkit only if a setting asks for one."""
    runs = role == settings.prefix or (
        role == "site" and (settings.state or settings.version or settings.extra_versions)
    )
    return (settings.state or "present") if runs else None


def _containers_state(role: str, settings: GpuContainersRole) -> State | Literal["auto"] | None:
    if role not in ("site", settings.prefix):
        return None
    return settings.state or ("present" if role == settings.prefix or settings.install_docker else "auto")


def _minor_cuda(version: str, catalog: Catalog, pick: Callable[..., str]) -> str:
    """A CUDA version as a minor release. Of a bare major one, `pick` takes the oldest or the newest."""
    named = versions.series(version)
    within = [each for each in catalog.cuda if each.startswith(f"{named}.")]
    return pick(within, key=versions.numeric_order, default=named)
