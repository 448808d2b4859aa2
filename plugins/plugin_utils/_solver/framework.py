"""What the planner needs from a framework. _frameworks/registry.py lists those that there are.

The search, the rules about hardware and the shape of a plan are shared. A framework subclasses `Framework`, and has to
supply only the members that have no default. It is a base class, because Python 3.10 drops the constructor of a
`typing.Protocol`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.environment_request import RecipeFields
from ...module_utils._contracts.plan import PlannedEnvironment, ReleaseKeys
from ...module_utils._contracts.tensorflow_build import OwnWheel
from .._base.refusal import RefusalError
from .._catalog import rows
from .._catalog.catalog import Catalog, FrameworkTables
from .._formats import requirements
from .._settings.declaration import Settings
from .._settings.framework_role import FrameworkRole
from . import environment_settings
from .candidate import Candidate
from .choice import Choice, ImageChoice, Solution
from .drivers import DriverChoice
from .remarks import Remark
from .situation import Situation
from .variants import Build
from .wishes import Wish, Wishes

# Finds a file on the controller by the name that a user gave, and returns its path and a reader.
FileOpener = Callable[[str], tuple[str, requirements.Reader]]
NO_SETTINGS = Settings(lambda name: None)


@dataclass(frozen=True)
class Additions:
    """What a framework adds to an environment's recipe, beside its build and the libraries for the GPU."""

    requirements: Sequence[str] = ()  # Those that the user's settings call for. A lock counts them as the user's.
    constraints: Sequence[str] = ()
    conda: Sequence[str] = ()  # Further conda packages, such as a compiler. They are not imported as the user's are.
    omit: Sequence[str] = ()  # Distributions that must not be installed, because the build has their files.
    variables: Mapping[str, str] = field(default_factory=dict)
    preferences: Sequence[str] = ()  # The versions that the release was tested with.
    wheel: OwnWheel | None = None
    compiles: bool = True  # Whether the release can compile a model on this Python.


class Framework(ABC):
    """An instance serves the planning of one host."""

    name: ClassVar[str]  # Also that of its role, and of its default environment.
    title: ClassVar[str]  # Its name in a sentence.
    role: ClassVar[type[FrameworkRole]]
    proof: ClassVar[str]  # What a passed verification has done, as a report tells it.
    projects: ClassVar[Sequence[str]]  # A user's requirement on one of these narrows the release that is planned.
    # The projects that are compiled for one of its builds. A requirement on one narrows the release too, and stays.
    in_step: ClassVar[Sequence[str]] = ()
    carries_rocm: ClassVar[bool] = False  # Whether all its builds for ROCm have that inside, whatever the host's is.
    other_builds: ClassVar[str] = ""  # A pattern for the projects that would overwrite the planned release.
    tables: ClassVar[Sequence[type[FrameworkTables]]] = ()  # Its part of the catalog.
    # Its own rules. They rank after those that no setting can satisfy, and before the shared ones that a setting can.
    rules: ClassVar[Sequence[Callable[[Candidate], str | None]]] = ()
    on_jetson: ClassVar[str] = "The wheels on the package index use only a Jetson's CPU."

    def __init__(
        self, catalog: Catalog, settings: Settings = NO_SETTINGS, open_file: FileOpener = requirements.open_local
    ) -> None:
        self.catalog, self.settings, self.open_file = catalog, settings, open_file
        self._rows_about: dict[str, list[rows.Companion]] = {}

    @abstractmethod
    def release_dates(self) -> Mapping[str, str]:
        """Every release that the catalog has, with the day that it came out."""

    @abstractmethod
    def builds(self, wish: Wish, accelerator: Accelerator, arch: str, rocm: rows.Rocm | None) -> Sequence[Build]:
        """The builds for an accelerator, and for ROCm those for one release of it.

        The newest release comes first, and of one release's variants the preferred one.
        """

    def defects(self, version: str) -> Sequence[rows.Defect]:
        """Those that a release has on some host or other."""
        return ()

    def companions(self) -> Iterable[rows.Companion]:
        """The rows for the packages that are used with it."""
        return ()

    def rows_about(self, project: str) -> list[rows.Companion]:
        """The companion rows that a package of this name brings into play."""
        if project not in self._rows_about:
            self._rows_about[project] = [row for row in self.companions() if row.enabled and project in row.packages]
        return self._rows_about[project]

    def asks_for(self, lines: Sequence[str], build: Build) -> bool:
        """Whether these requirements make pip install a build's CUDA libraries, which come with an extra."""
        extra = build.toolkit.extra if build.toolkit else ""
        return any(extra in requirements.extras(each) for each in lines)

    def additions(self, choice: Choice) -> Additions:
        return Additions()

    def wishes(self) -> list[Wish]:
        """The environments that its role's settings ask for."""
        return environment_settings.wishes(self.settings.of(self.role), lambda name, __: Wish(name, self))

    def releases_allowed_by(self, requirement: str) -> str:
        """The range of releases that a user's requirement on one of its `projects` or `in_step` means."""
        return requirements.version_range(requirement)

    def variant_named_by(self, listed: requirements.Requirements) -> str:
        """The variant that a user's file or list of packages was written for, if it tells."""
        return ""

    def release_keys(self, version: str) -> ReleaseKeys:
        return {"framework": self.name, "version": version}

    def how_to_add(self, wish: Wish) -> str:
        """Advice to append to the refusal of a release that the catalog lacks."""
        return ""

    def remarks(self, solution: Solution) -> Iterable[Remark]:
        """Its own reasons and warnings."""
        return ()

    def offers(self, situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterable[tuple[str, Wishes]]:
        """Its own alternatives to the refusal of one of its environments, each with its summary."""
        return ()

    # The rest are called only for a framework whose wishes can name a wheel, or the runtime `container`.

    def own_wheel_candidates(self, published: list[Candidate]) -> list[Candidate]:
        """The candidates that take the place of an environment's published ones."""
        raise NotImplementedError(self.name)

    @classmethod
    def own_wheel_file(cls, wheel: OwnWheel) -> Path | None:
        """Where the controller has a planned wheel. None if it is still to be built."""
        raise NotImplementedError(cls.name)

    @classmethod
    def with_own_wheel(cls, planned: PlannedEnvironment, path: str | None) -> RecipeFields:
        """The recipe with that wheel, at its path on the host, in place of the published one."""
        raise NotImplementedError(cls.name)

    def image(self, situation: Situation, wish: Wish, driver: DriverChoice | None) -> ImageChoice:
        """The best image for an environment."""
        raise NotImplementedError(self.name)
