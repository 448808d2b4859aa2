"""TensorFlow, as the planner sees it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ....module_utils._base.errors import StackError
from ....module_utils._base.text import redact
from ....module_utils._contracts.choices import Accelerator
from ....module_utils._contracts.environment_request import RecipeFields
from ....module_utils._contracts.plan import PlannedEnvironment, ReleaseKeys
from ....module_utils._contracts.tensorflow_build import OwnWheel
from ....module_utils._envs.recipe import project_name
from ..._base.refusal import RefusalError
from ..._catalog import rows
from ..._formats import requirements, versions
from ..._solver import environment_settings
from ..._solver.candidate import Candidate
from ..._solver.choice import Choice, ImageChoice, Solution
from ..._solver.drivers import DriverChoice
from ..._solver.framework import Additions, Framework
from ..._solver.remarks import Remark
from ..._solver.situation import Situation
from ..._solver.variants import Build
from ..._solver.wishes import Wish, Wishes
from . import build_orders, build_settings, offers, own_wheels, unlisted, vendor_images, wheel_file
from .build_role import TensorFlowBuildRole
from .own_wheels import FromSource
from .role import TensorFlowRole
from .source_build import installing
from .tables import TensorFlowTables, tested_versions


def keras(candidate: Candidate) -> str | None:
    """You asked for Keras 3, which this TensorFlow does not use."""
    wants_3 = candidate.wish.options.get("keras") == "3"
    return "has no Keras 3" if wants_3 and candidate.build.traits["keras"] != "3" else None


class TensorFlow(Framework):
    name = "tensorflow"
    title = "TensorFlow"
    role = TensorFlowRole
    proof = "trained, saved and reloaded a Keras model"
    projects = (
        *wheel_file.PROJECTS,
        *(f"tensorflow-{each}" for each in ("rocm", "macos", "intel", "aarch64", "cpu-aws")),
    )
    other_builds = r"tf-nightly(-[cg]pu)?|intel-tensorflow.*|nvidia-tensorflow"
    tables = (TensorFlowTables,)
    rules = (keras,)
    on_jetson = (
        "A Jetson's GPU needs NVIDIA's Jetson build of TensorFlow for the installed JetPack, which this collection "
        "does not install: docs.nvidia.com/deeplearning/frameworks/install-tf-jetson-platform. The wheels on the "
        "package index use only its CPU."
    )

    @cached_property
    def _tables(self) -> TensorFlowTables:
        return self.catalog.of(TensorFlowTables)

    @cached_property
    def _build_settings(self) -> build_settings.BuildSettings:
        return build_settings.read(self.settings.of(TensorFlowBuildRole), lambda name: self.open_file(name)[0])

    @cached_property
    def _wheel_files(self) -> dict[str, wheel_file.WheelFile]:
        """The users' own wheels that have been read, by path."""
        return {}

    def wishes(self) -> list[Wish]:
        return environment_settings.wishes(self.settings.of(TensorFlowRole), self._own_wish)

    def _own_wish(self, name: str, settings: TensorFlowRole) -> Wish:
        options: dict[str, str] = {} if settings.keras == "auto" else {"keras": settings.keras}
        wheel = self._wheel(settings.wheel, settings.label("wheel"))
        return Wish(name, self, runtime=settings.runtime, options=options, wheel=wheel)

    def _wheel(self, given: str, what: str) -> str:
        if given.lower() in ("published", "build"):
            return "build" if given.lower() == "build" else ""
        if not given.lower().endswith(".whl"):
            raise StackError(f"{what} cannot be '{redact(given)}'. Give published, build, or the path of a .whl file.")
        if "://" in given:
            raise StackError(f"{what} is an address. Download the wheel to the controller, and give its path.")
        path = self.open_file(given)[0]
        self._wheel_files[path] = wheel_file.read(path)
        return path

    def releases_allowed_by(self, requirement: str) -> str:
        # tensorflow-rocm appends ROCm's release to TensorFlow's.
        wanted = re.sub(r"(\d+\.\d+\.\d+)(\.\d{3}|\+rocm[\d.]+)", r"\1", requirements.version_range(requirement))
        if project_name(requirement) == "tensorflow-gpu" and wanted and not requirements.exact_version(requirement):
            return f"{wanted},<2.12"  # The last real release under this name is 2.11.
        return wanted

    def release_dates(self) -> dict[str, str]:
        return {version: each.date for version, each in self._tables.releases.items()}

    def release_keys(self, version: str) -> ReleaseKeys:
        return {"tensorflow": version}

    def builds(self, wish: Wish, accelerator: Accelerator, arch: str, rocm: rows.Rocm | None) -> list[Build]:
        tables = self._tables
        if rocm:  # For a patch release of ROCm, its row is not the catalog's own.
            listed = tables.for_rocm(rocm.version)
            return [each if each.rocm is rocm else dataclasses.replace(each, rocm=rocm) for each in listed]
        new = [tables.build(each, accelerator, arch=arch) for each in unlisted.patches(wish.version, tables)]
        return [*new, *tables.published(accelerator, arch)]

    def defects(self, version: str) -> Sequence[rows.Defect]:
        return self._tables.defects_of(version)

    def companions(self) -> Iterable[rows.Companion]:
        return self._tables.companions.values()

    def how_to_add(self, wish: Wish) -> str:
        return unlisted.advice(wish.version, self._tables)

    def own_wheel_candidates(self, published: list[Candidate]) -> list[Candidate]:
        first, wish = published[0], published[0].wish
        if first.build.accelerator == "rocm":
            message = (
                f"'{wish.name}' would use ROCm, but a source build or a wheel of your own can only be for CUDA or the "
                "CPU."
            )
            raise RefusalError("own-wheel", message, wish.name)
        if wish.brings_wheel:
            return [own_wheels.brought(first, self._wheel_files[wish.wheel])]
        return own_wheels.to_build(published, self._build_settings)

    @classmethod
    def own_wheel_file(cls, wheel: OwnWheel) -> Path | None:
        return installing.file_of(wheel)

    @classmethod
    def with_own_wheel(cls, planned: PlannedEnvironment, path: str | None) -> RecipeFields:
        return installing.with_wheel(planned, path)

    def image(self, situation: Situation, wish: Wish, driver: DriverChoice | None) -> ImageChoice:
        return vendor_images.best(situation, wish, driver)

    def additions(self, choice: Choice) -> Additions:
        build, series = choice.candidate.build, versions.series(choice.version)
        legacy_keras = choice.wish.options.get("keras") == "2" and build.traits["keras"] != "2"
        # A package that depends on TensorFlow under another name must get this release, and no second copy of it.
        twins = [name for name in wheel_file.PROJECTS if name != project_name(build.project)]
        same_release = f"{series}.*" if build.rocm else choice.version
        variables = vendor_images.for_small_cards(choice.cards)
        return Additions(
            requirements=[f"tf-keras=={series}.*"] if legacy_keras else [],
            constraints=[f"{name}=={same_release}" for name in twins],
            omit=twins,
            variables={**variables, "TF_USE_LEGACY_KERAS": "1"} if legacy_keras else variables,
            preferences=tested_versions(choice.version),
            wheel=self._own_wheel(choice),
        )

    def _own_wheel(self, choice: Choice) -> OwnWheel | None:
        build = choice.candidate.build
        if isinstance(build, FromSource):
            return build_orders.order(choice, build, self._build_settings)
        return {"file": choice.wish.wheel} if choice.wish.brings_wheel else None

    def remarks(self, solution: Solution) -> Iterator[Remark]:
        for choice in (each for each in solution.choices if each.wish.framework is self):
            name = choice.wish.name
            if offer := offers.better_image(choice, solution):
                yield Remark(f"{offer}.", "image-serves", name)
            if reason := build_orders.reason(choice, self._build_settings):
                yield Remark(f"{name}: {reason}", environment=name)

    def offers(self, situation: Situation, wishes: Wishes, refusal: RefusalError) -> list[tuple[str, Wishes]]:
        return [*offers.other_runtimes(situation, wishes, refusal), *offers.source_build(situation, wishes, refusal)]
