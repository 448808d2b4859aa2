"""TensorFlow's tables of the catalog, and the builds that follow from them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from pathlib import Path

from ....module_utils._base.errors import StackError
from ....module_utils._contracts.choices import Accelerator
from ....module_utils._gpu_code.gpu_kernels import Kernels
from ..._catalog import rows
from ..._catalog.catalog import FrameworkTables
from ..._catalog.overrides import Fields
from ..._catalog.table import Table, completed, read_tsv, read_yaml
from ..._formats import values, versions
from ..._solver.variants import Build
from . import measured
from .table_rows import BuildMethod, Nvcc, Release, TensorFlowDefect, VendorImage

DATA = Path(__file__).with_name("data")


def minor_releases() -> dict[str, Fields]:
    return completed(read_yaml(DATA / "tensorflow.yml"), "version")


def listed_releases() -> list[list[str]]:
    """What the package index says of each release: its version, date, state, glibc, machines and Pythons."""
    return read_tsv(DATA / "releases.tsv")[1]


def _releases() -> Iterator[Fields]:
    """A release is left out until its wheel has been measured, so that `auto` never takes one on trust."""
    minors = minor_releases()
    for version, date, state, glibc, machines, pythons in listed_releases():
        minor = minors[versions.series(version)]
        if read := measurement(minor["packages"]["cuda"], version):
            listed = {"version": version, "date": date, "yanked": state == "yanked", "glibc": glibc}
            lists = {"machines": machines.split(), "python": pythons.split()}
            yield {**minor, **listed, **lists, **vars(read.kernels), "measured": True}


def _of_a_changed_release(given: Collection[str], like: str) -> Fields:
    """Nobody has measured a new release, or GPU code that the user states."""
    return {"measured": False} if like or any(name in given for name in vars(Kernels())) else {}


class TensorFlowTables(FrameworkTables):
    releases = Table(Release, _releases, name="tensorflow", implied=_of_a_changed_release)
    toolkits = Table(rows.BundledCuda, DATA / "toolkits.yml")
    defects = Table(TensorFlowDefect, DATA / "defects.yml")
    companions = Table(rows.Companion, DATA / "companions.yml")
    images = Table(VendorImage, DATA / "images.yml")
    source_builds = Table(BuildMethod, DATA / "builds.yml", name="builds")
    nvcc = Table(Nvcc, DATA / "nvcc.yml")

    def check(self) -> None:
        super().check()
        for release in self.releases.values():
            toolkit = self.toolkits.get(release.toolkit)
            if toolkit is None:
                hint = values.suggestion(release.toolkit, self.toolkits)
                raise StackError(f"The catalog has no toolkit '{release.toolkit}'. {hint}")
            if not {toolkit.cuda, release.built_with.get("cuda")} <= set(self.catalog.cuda):
                raise StackError(
                    f"The catalog's cuda lacks a version that TensorFlow {release.version} or its toolkit "
                    "names. Add it."
                )
        for image in self.images.values():
            known = {"cpu": True, "cuda": image.cuda in self.catalog.cuda, "rocm": image.rocm in self.catalog.rocm}
            if not known[image.accelerator]:
                raise StackError(f"{image.reference} needs `{image.accelerator}`: a version that the catalog has.")

    @cached_property
    def newest_first(self) -> list[Release]:
        return sorted(self.releases.values(), key=lambda each: versions.pep440_order(each.version), reverse=True)

    @cached_property
    def newest_patches(self) -> dict[str, Release]:
        """By minor release, oldest first."""
        return {versions.series(each.version): each for each in reversed(self.newest_first)}

    def release_like(self, version: str) -> Release | None:
        """The row of a release. A patch that the catalog lacks inherits the row of its minor release's newest."""
        newest = self.newest_patches.get(versions.series(version))
        inherited = newest and dataclasses.replace(newest, version=version, yanked=False, measured=False)
        return self.releases.get(version) or inherited

    @cached_property
    def defects_of(self) -> Callable[[str], list[TensorFlowDefect]]:
        """Gives the defects that a release has on some host or other."""
        defects = self.defects.values()
        return cache(
            lambda version: [
                each
                for each in defects
                if all(versions.matches(version, own) for own in (each.tensorflow, each.release))
            ]
        )

    def build(
        self, release: Release, accelerator: Accelerator, rocm: rows.Rocm | None = None, arch: str = "x86_64"
    ) -> Build:
        on_cuda = accelerator == "cuda"
        return Build(
            version=release.version,
            accelerator=accelerator,
            project=release.packages.get(accelerator, "") if arch == "x86_64" else "tensorflow",
            pythons=release.python,
            machines=release.machines,
            gpu_machines=release.cuda_machines,
            glibc=release.glibc,
            python_glibc=release.python_glibc,
            cpu_flags=release.cpu_flags,
            date=release.date,
            yanked=release.yanked,
            measured=release.measured,
            inherited=accelerator != "rocm" and release.version not in self.releases,
            disk_mb=release.disk_mb.get(accelerator),
            traits={"keras": release.keras},
            toolkit=self.toolkits[release.toolkit] if on_cuda else None,
            built_with_cuda=release.built_with["cuda"] if on_cuda else "",
            libraries=release.libraries if on_cuda else [],
            kernels=release.kernels,
            rocm=rocm,
            accepted_targets=rocm.accepts if rocm else [],
            gfx_targets=release.gfx_targets,
        )

    @cached_property
    def published(self) -> Callable[[Accelerator, str], list[Build]]:
        """Gives the builds for CUDA or the CPU and for a type of machine, newest first."""
        return cache(lambda accelerator, arch: [self.build(each, accelerator, arch=arch) for each in self.newest_first])

    @cached_property
    def for_rocm(self) -> Callable[[str], list[Build]]:
        """Gives the builds for a ROCm release."""
        return cache(lambda version: [*self._for_rocm(self.catalog.rocm[version])])

    def _for_rocm(self, rocm: rows.Rocm) -> Iterator[Build]:
        """AMD's wheel is taken to be like the first upstream one of its minor release, except for what its row says."""
        first_patches = {versions.series(each.version): each for each in self.newest_first}
        line = self.catalog.rocm_lines.get(rocm.line)
        for wheel, pythons in rocm.wheels.items():
            upstream = first_patches.get(versions.series(wheel), self.newest_first[0])
            read = measurement("tensorflow-rocm", wheel)
            yield dataclasses.replace(
                self.build(upstream, "rocm", rocm),
                version=".".join(map(str, versions.numeric_order(wheel)[:3])),
                project="tensorflow-rocm",
                wheel_version=wheel,
                pythons=pythons,
                machines=["x86_64"],
                disk_mb=(line and line.disk_mb) or None,
                yanked=False,
                gfx_targets=read.gfx_targets if read else [],
                measured=read is not None,
            )


def tested_versions(version: str) -> list[str]:
    """The dependencies that a release's minor release was last tested with."""
    file = DATA / "tested" / f"{versions.series(version)}.txt"
    return [line for line in file.read_text(encoding="utf-8").splitlines() if line[0] != "#"] if file.exists() else []


@cache
def measurements() -> list[measured.Measurement]:
    return measured.parse((DATA / "measured.tsv").read_text(encoding="utf-8"))


@cache
def measurement(package: str, version: str) -> measured.Measurement | None:
    return next((each for each in measurements() if (each.package, each.version) == (package, version)), None)
