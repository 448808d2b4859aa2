"""Downloading wheels into uv's cache while micromamba still installs the conda packages.

The environment has no Python yet, so uv uses the host's and is told the coming one's version. This decides nothing:
the build resolves and installs as always, and finds the files in the cache. So the build also reports any failure.
"""

from __future__ import annotations

import contextlib
import dataclasses
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator, NoReturn, Sequence

from .._base import progress
from .._base.errors import StackError
from .._base.text import count
from .._contracts.environment_request import framework_of
from .._contracts.package_pins import CondaPin, PipPin
from . import hashes
from .generation import Generation
from .recipe import Recipe
from .wheels import Wheels, download_measure

# Takes the wheels that are expected, readies the cache, and returns those to download. It may raise a StackError.
Admission = Callable[["list[PipPin]"], "list[PipPin]"]


@contextlib.contextmanager
def fetching(
    target: Generation, recipe: Recipe, from_conda: list[CondaPin], preferences: list[str], admit: Admission
) -> Iterator[list[PipPin]]:
    """Download beside the block, and wait for that at its end. The yielded list then has the wheels that arrived."""
    python = next((each["version"] for each in from_conda if each["name"] == "python"), "")
    fetched: list[PipPin] = []
    given_up = threading.Event()

    def fetch() -> None:
        with contextlib.suppress(StackError, OSError):
            if python and _is_foreseeable(recipe):
                wheels = _EarlyWheels(target, recipe, python, given_up.is_set)
                fetched.extend(wheels.fetch(admit(wheels.expected(preferences))))

    with ThreadPoolExecutor(1) as beside:
        try:
            work = beside.submit(fetch)
            yield fetched
            work.result()
        finally:
            given_up.set()


def _is_foreseeable(recipe: Recipe) -> bool:
    """Whether the wheels are known without the environment.

    In a plain environment conda may supply what pip would download, and an address may lead to code that must not run
    with our rights.
    """
    if recipe.locked:
        return not recipe.bundled
    has_address = any("@" in each or "/" in each for each in (*recipe.pip, *recipe.constraints))
    return bool(recipe.pip and framework_of(recipe.labels)) and not has_address


class _EarlyWheels(Wheels):
    def __init__(self, target: Generation, recipe: Recipe, python: str, is_given_up: Callable[[], bool]) -> None:
        workspace = target.workspace / "early"
        workspace.mkdir()
        self._unwanted = workspace / "installed"
        super().__init__(
            target,
            dataclasses.replace(recipe, wheels_first=True),
            workspace,
            python_options=["--python", sys.executable, f"--python-version={python}"],
            until=lambda: is_given_up() or self._has_all(),
        )

    def expected(self, preferences: list[str]) -> list[PipPin]:
        packages = self._recipe.locked["pip"] if self._recipe.locked else self.resolve(preferences, {})
        return hashes.enforced([each for each in packages if not (each["source"] or each["direct"])], self._recipe)

    def fetch(self, packages: list[PipPin]) -> list[PipPin]:
        """uv has no command that only downloads. It installs once it has every wheel, and is stopped just then."""
        if not packages:
            return []
        with progress.step(f"downloading {count(len(packages), 'wheel')}", download_measure(packages)):
            self._uv(*self._installing(packages, []), f"--target={self._unwanted}")
        arrived = packages if self._has_all() else []
        shutil.rmtree(self._unwanted, ignore_errors=True)  # Deleting these hard links later would break the seals.
        return arrived

    def _has_all(self) -> bool:
        return any(not each.name.startswith(".") for each in self._unwanted.glob("*"))

    def _builder(self, requirements: Sequence[str]) -> NoReturn:
        raise StackError("A source package can be read only with the environment's own Python.")
