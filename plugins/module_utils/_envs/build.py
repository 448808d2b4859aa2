"""Building a generation."""

from __future__ import annotations

import contextlib
import functools
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Iterator, Literal, Mapping, TypeVar

from .._base import progress
from .._base.delivery import LackingError
from .._base.process import run
from .._contracts.environment_results import BuildNeeds
from .._contracts.package_pins import CondaPin, Pins, PipPin
from . import (
    bytecode,
    cache,
    conda,
    early_wheels,
    finishing,
    generation,
    history,
    inventory,
    joint_choice,
    pruning,
    root_lock,
    tools,
    uploads,
    wheels,
)
from .container import container_build as containers
from .generation import Generation
from .layout import Layout
from .recipe import Recipe, project_name

# Bytes on disk per byte downloaded. The conda figure includes the archives, which stay in the cache.
_GROWTH = {"conda": 5.0, "pip": 2.0}
_SYNC_SECONDS = 1800
_Kind = Literal["conda", "pip"]
_Pin = TypeVar("_Pin", CondaPin, PipPin)


@dataclass(frozen=True)
class Workshop:
    """Builds with the files that the controller has `sent`. With None it only says what it would need."""

    sent: Mapping[str, str] | None

    @contextlib.contextmanager
    def prepared(self, layout: Layout, name: str, recipe: Recipe) -> Iterator[Callable[[], Generation]]:
        if not self.sent:
            programs, files = uploads.lacking(layout, recipe)
            if programs or files or self.sent is None:
                raise LackingError(**BuildNeeds(architecture=tools.architecture(), tools=programs, files=files))
        with contextlib.ExitStack() as stack:
            # The uploads are opened before the lock is taken, because a shared root's owner may not be allowed to.
            opened = {each: stack.enter_context(open(path, "rb")) for each, path in (self.sent or {}).items()}

            def build() -> Generation:
                uploads.receive(layout, recipe, opened)
                return GenerationBuild(layout, name, recipe).complete()

            yield build

    def renew_hooks(self, target: Generation) -> None:
        finishing.renew(target)


class GenerationBuild:
    """The caller holds the root's lock."""

    def __init__(self, layout: Layout, name: str, recipe: Recipe) -> None:
        self._layout = layout
        self._name = name
        self._recipe = recipe
        self._seals = cache.seals_of(layout)
        self._fetched: list[PipPin] = []  # The wheels that this build has put into the cache so far.

    def complete(self) -> Generation:
        target, began = self._begin(), time.time()
        try:
            lock = self._from_an_image(target) if self._recipe.image else self._from_packages(target)
            self._finish(target, lock, began)
        except BaseException:
            self._give_up(target)
            raise
        return target

    def _from_packages(self, target: Generation) -> Pins:
        chosen = self._install_conda_and_choose_wheels(target, self._choose_conda_packages(target))
        if chosen["pip"]:
            self._install_wheels(target, chosen["pip"])
        if self._recipe.pip:
            with ThreadPoolExecutor(1) as beside:  # The disk takes the gigabytes while the CPUs compile.
                beside.submit(_sync, target)
                bytecode.complete(target)
        return {"conda": [*map(conda.without_location, chosen["conda"])], "pip": chosen["pip"]}

    def _give_up(self, target: Generation) -> None:
        """Delete the build. Without the lock, only mark what we have written since as abandoned."""
        try:
            root_lock.require_held(self._layout.store)
        except root_lock.LostLockError:
            if target.prefix.exists():
                target.workspace.mkdir(mode=0o700, exist_ok=True)
            raise
        self._discard_abandoned()

    def _discard_abandoned(self) -> None:
        pruning.discard_abandoned(self._layout, self._name)
        cache.discard_partial_downloads(self._layout)

    def _begin(self) -> Generation:
        target = history.next_generation(self._layout, self._name)
        self._discard_abandoned()
        target.workspace.mkdir(mode=0o700, parents=True)  # It holds index URLs.
        return target

    def _from_an_image(self, target: Generation) -> Pins:
        """Build on the locked digest, or else on the one in use, so that adding a package follows no moved tag."""
        previous, pins = generation.current(self._layout, self._name), self._recipe.locked
        if not pins and previous and previous.recipe.image == self._recipe.image:
            pins = previous.lock
        digest = containers.fill(target, self._recipe, pins.get("image", "") if pins else "")
        return {"conda": [], "pip": [], "image": digest}

    def _choose_conda_packages(self, target: Generation) -> list[CondaPin]:
        locked = self._recipe.locked
        if locked and self._recipe.bundled:
            cache.claim(self._layout, locked["conda"], locked["pip"])
            packages = uploads.conda_packages(self._layout, self._recipe, locked["conda"])
        elif locked:
            packages = conda.locate(self._layout, self._recipe, locked["conda"])
        else:
            packages = conda.solve(self._layout, self._recipe, target.prefix)
        self._require_space(packages, "conda")
        return packages

    def _install_conda_and_choose_wheels(self, target: Generation, from_conda: list[CondaPin]) -> Pins:
        def admit(expected: list[PipPin]) -> list[PipPin]:
            missing = self._uncached(expected, "pip")
            self._require_space(missing, "pip", besides=self._space(from_conda, "conda"))
            cache.prepare_wheels(self._layout, missing, self._seals)
            return missing

        preferences = self._preferences()
        cache.prepare_conda(self._layout, from_conda, self._seals)
        with early_wheels.fetching(target, self._recipe, from_conda, preferences, admit) as self._fetched:
            conda.install(self._layout, self._recipe, from_conda, target.prefix, target.workspace)
        chosen: Pins = {"conda": from_conda, "pip": self._recipe.locked["pip"] if self._recipe.locked else []}
        if self._recipe.pip and not self._recipe.locked:

            def resolve(beside: dict[str, str]) -> list[PipPin]:
                return wheels.Wheels(target, self._recipe, target.workspace).resolve(preferences, beside)

            chosen = joint_choice.choose(self._layout, self._recipe, from_conda, resolve)
        if chosen["conda"] != from_conda:
            self._require_space(chosen["conda"], "conda")
            shutil.rmtree(target.prefix)
            cache.prepare_conda(self._layout, chosen["conda"], self._seals)
            conda.install(self._layout, self._recipe, chosen["conda"], target.prefix, target.workspace)
        self._require_space(chosen["pip"], "pip")
        return chosen

    def _install_wheels(self, target: Generation, chosen: list[PipPin]) -> None:
        packages = uploads.wheels(self._recipe, chosen) if self._recipe.bundled else chosen
        fresh = {*map(_name_and_version, self._fetched)}  # uv has just checked these.
        cache.prepare_wheels(
            self._layout, [each for each in packages if _name_and_version(each) not in fresh], self._seals
        )
        wheels.Wheels(target, self._recipe, target.workspace).install(packages, self._uncached(packages, "pip"))

    def _finish(self, target: Generation, lock: Pins, began: float) -> None:
        finishing.prepare(target, self._recipe)
        inventory.take(target)
        # Its record must not reach the disk before its files do.
        with progress.step("writing the files to the disk"):
            _sync(target)
        self._seals.renew()
        target.finish(self._recipe, lock, began)

    def _preferences(self) -> list[str]:
        """The versions for the resolver to prefer.

        Adding one package must not upgrade the rest, so they include those in use, unless the Python, the framework or
        the date has changed.
        """
        previous = generation.current(self._layout, self._name)

        def basis(recipe: Recipe) -> tuple[set[str], set[str], str]:
            # Beside a framework, the user's conda packages decide nothing about pip's.
            deciding = {each for each in recipe.packages if not recipe.labels or project_name(each) == "python"}
            return deciding, {*recipe.constraints} - {*self._recipe.bounds}, recipe.as_of

        if previous and basis(previous.recipe) == basis(self._recipe):
            kept = [f"{each['name']}=={each['version']}" for each in previous.lock["pip"] if each["version"]]
            return [*self._recipe.preferences, *kept]
        return self._recipe.preferences

    @functools.cached_property
    def _other_locks(self) -> list[Pins]:
        return [each.lock for each in generation.all_finished(self._layout)]

    def _uncached(self, packages: list[_Pin], kind: _Kind) -> list[_Pin]:
        """The packages that must be downloaded. The others are in the cache, and are linked and not copied."""
        cached = {_name_and_version(each) for lock in self._other_locks for each in lock[kind]}
        cached.update(map(_name_and_version, self._fetched if kind == "pip" else []))
        return [each for each in packages if _name_and_version(each) not in cached]

    def _space(self, packages: list[_Pin], kind: _Kind) -> float:
        return sum(each["size"] or 0 for each in self._uncached(packages, kind)) * _GROWTH[kind]

    def _require_space(self, packages: list[_Pin], kind: _Kind, besides: float = 0) -> None:
        """Check the disks of the cache and of the generations. If these differ, each takes a copy."""
        needed = self._space(packages, kind) + besides
        for folder in (self._layout.cache, self._layout.generations(self._name)):
            self._layout.require_space(needed, f"installing the {kind} packages of '{self._name}'", folder)


def _name_and_version(package: CondaPin | PipPin) -> tuple[str, str | None]:
    return package["name"], package["version"]


def _sync(target: Generation) -> None:
    run(["sync", "--file-system", target.prefix], timeout=_SYNC_SECONDS)
