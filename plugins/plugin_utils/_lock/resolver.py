"""Resolves and downloads packages on the controller, for any kind of host. It uses the code that hosts build with."""

from __future__ import annotations

import contextlib
import functools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ...module_utils._base import temporary
from ...module_utils._base.errors import StackError
from ...module_utils._contracts.package_pins import CondaPin, Pins, PipPin
from ...module_utils._envs import conda, joint_choice, tools
from ...module_utils._envs.build import GenerationBuild
from ...module_utils._envs.generation import Generation
from ...module_utils._envs.layout import Layout
from ...module_utils._envs.platform import Platform
from ...module_utils._envs.recipe import Recipe
from ...module_utils._envs.wheels import Wheels
from .._tools import condarc
from .._tools.fetch import fetch
from .file import Entry


class Resolver:
    """Works in a root of its own, into which it fetches micromamba and uv when they are first needed."""

    def __init__(self, folder: Path, announce: Callable[[str], None]) -> None:
        self._place = Layout.at(str(folder))
        self._announce = announce
        self._pythons: dict[str, Generation] = {}

    def conda(self, recipe: Recipe, platform: Platform) -> list[CondaPin]:
        with self._working(recipe) as layout:
            return _lockable(layout, recipe, conda.solve(layout, recipe, layout.root / "unused", platform))

    def completed(self, recipe: Recipe, platform: Platform, beside: list[CondaPin], preferences: list[str]) -> Pins:
        """Add the pip packages to these conda packages, which are chosen again where the pip packages need that."""
        if not recipe.pip:
            return {"conda": beside, "pip": []}
        with self._wheels(recipe, platform, beside) as wheels:
            resolve = functools.partial(wheels.resolve, [*recipe.preferences, *preferences])
            pins = joint_choice.choose(self._place, recipe, beside, resolve, platform)
        return pins if pins["conda"] == beside else {**pins, "conda": _lockable(self._place, recipe, pins["conda"])}

    def archives(self, recipe: Recipe, platform: Platform, packages: list[CondaPin]) -> list[Path]:
        """Download conda packages."""
        with self._working(recipe) as layout:
            return conda.download(layout, recipe, packages, platform)

    def wheels(
        self, recipe: Recipe, platform: Platform, beside: list[CondaPin], packages: list[PipPin], folder: Path
    ) -> list[Path]:
        with self._wheels(recipe, platform, beside) as wheels:
            wheels.download(packages, platform, folder)
        return sorted(folder.glob("*.whl"))

    def exports(self, recipe: Recipe, entry: Entry) -> dict[str, str]:
        """An entry in other tools' formats, by file name. Their addresses are those of the controller's sources."""
        with self._working(recipe) as layout:
            explicit = conda.exported(conda.locate(layout, recipe, entry.conda))
        if not entry.pip:
            return {"explicit.txt": explicit}
        with self._wheels(recipe, Platform(entry.arch, entry.glibc), entry.conda) as wheels:
            return {"explicit.txt": explicit, "pylock.toml": wheels.exported(entry.pip)}

    @contextlib.contextmanager
    def _wheels(self, recipe: Recipe, platform: Platform, beside: list[CondaPin]) -> Iterator[Wheels]:
        """uv, with the very Python that the environment gets: a source package names its dependencies only to that."""
        version = {each["name"]: each["version"] for each in beside}["python"]
        with self._working(recipe) as layout, tempfile.TemporaryDirectory(dir=layout.cache) as workspace:
            if version not in self._pythons:
                bare = Recipe(recipe.channels, [f"python =={version}", "pip"], mirrors=recipe.mirrors)
                self._pythons[version] = GenerationBuild(layout, f"python-{version}", bare).complete()
            yield Wheels(self._pythons[version], recipe, Path(workspace), platform)

    @contextlib.contextmanager
    def _working(self, recipe: Recipe) -> Iterator[Layout]:
        if sys.platform != "linux":
            raise StackError(
                "Making a lock or a bundle needs a Linux controller. On another system, run this playbook in a Linux "
                "container. Any controller can install from the result."
            )
        with self._place.changing():
            for tool in tools.missing(self._place):
                program = fetch(tool, tools.architecture(), condarc.read(), self._announce, recipe.mirrors)
                tools.install(self._place, tool, program.read_bytes())
            yield self._place


def _lockable(layout: Layout, recipe: Recipe, packages: list[CondaPin]) -> list[CondaPin]:
    for each in (each for each in packages if not (each["sha256"] and each["size"])):
        raise StackError(
            f"The channel publishes no SHA-256 checksum or no size for {each['file']}. Index the channel again, or "
            "take the package from another."
        )
    return conda.with_channels(layout, recipe, packages)


@contextlib.contextmanager
def opened(announce: Callable[[str], None]) -> Iterator[Resolver]:
    with temporary.folder() as folder:
        yield Resolver(folder / "root", announce)
