"""Choosing the pip packages beside conda's, in the same way for a build and for a lock.

A conda package often brings a library, such as NumPy, that the framework needs too. Where the pip packages need an
older one, conda chooses again with that limit, so that its other packages fit the library as well. It also
chooses again where the pip packages turn out to need a project that only conda may install, or to need it no longer.
"""

from __future__ import annotations

import dataclasses
import re
from typing import Callable, Mapping

from .._base.errors import StackError
from .._base.text import tail
from .._contracts.environment_request import framework_of
from .._contracts.package_pins import CondaPin, Pins, PipPin
from . import cache, conda, elsewhere, package_files
from .conda_share import INSTALLERS
from .layout import Layout
from .platform import Platform
from .recipe import Recipe, release

_ROUNDS = 3
_Distributions = Mapping[str, "tuple[str, CondaPin]"]  # By project: its version, and the package that holds it.


def choose(
    layout: Layout,
    recipe: Recipe,
    packages: list[CondaPin],
    resolve: Callable[[dict[str, str]], list[PipPin]],
    platform: Platform | None = None,
) -> Pins:
    """`resolve` chooses the pip packages beside the distributions that it gets.

    `packages` are conda's first choice, or what an earlier lock has.
    """
    limits: dict[str, str] = {}
    for rounds_left in reversed(range(_ROUNDS)):
        while True:
            held = _distributions(layout, recipe, packages, platform)
            resolved = resolve({name: version for name, (version, __) in held.items()})
            absent = [each["name"] for each in resolved if elsewhere.is_placeholder(each) and each["name"] not in held]
            lacking = elsewhere.conda_specs(recipe, absent)
            if lacking:
                recipe = dataclasses.replace(recipe, packages=[*recipe.packages, *lacking])
                packages = _with_lacking(layout, recipe, limits, lacking, platform)
                continue
            unneeded = {each["project"] for each in recipe.from_conda} - {each["name"] for each in resolved}
            surplus = {package["name"] for name, (__, package) in held.items() if name in unneeded}
            fewer = _solved(layout, recipe, limits, platform) if surplus else []
            if surplus <= {each["name"] for each in fewer}:  # One of the user's conda packages may need it.
                break
            packages = fewer
        pip = [each for each in resolved if not elsewhere.is_placeholder(each)]
        new = _limits(held, pip) if rounds_left and framework_of(recipe.labels) else {}
        chosen = _within(layout, recipe, limits, new, platform)
        if chosen is None:
            break
        packages = chosen
    return {"conda": packages, "pip": pip}


def _distributions(
    layout: Layout, recipe: Recipe, packages: list[CondaPin], platform: Platform | None
) -> _Distributions:
    """Read from the unpacked packages, which unlike an environment can be had for any architecture."""
    libraries = [each for each in packages if re.search(r"py|cp3", each["build"]) and each["name"] != "python"]
    absent = [each for each, folder in zip(libraries, cache.unpacked(layout, libraries)) if not folder]
    if absent:
        cache.claim(layout, conda=absent)
        conda.download(layout, recipe, absent, platform)
    found = {}
    for package, folder in zip(packages, cache.unpacked(layout, packages)):
        for site in ("site-packages", "lib/python*/site-packages"):
            for info in folder.glob(f"{site}/*.*-info") if folder else ():
                name, version = package_files.distribution(info)
                found[name] = (version.partition("-")[0], package)  # An egg's name goes on with its Python.
                if any(each["project"] == name for each in recipe.from_conda):
                    found[name] = (package["version"], package)  # Its own may end in conda's build number.
    return found


def _limits(held: _Distributions, pip: list[PipPin]) -> dict[str, str]:
    """For each conda package that is newer than the pip packages allow, the version that they chose."""
    if held.keys() <= INSTALLERS:
        return {}
    chosen = {each["name"]: each["version"] for each in pip if each["name"] not in INSTALLERS - {"packaging"}}
    return {
        package["name"]: wanted
        for name, (version, package) in held.items()
        for wanted in filter(None, [chosen.get(name)])
        if release(wanted) < release(version) == release(package["version"])
    }


def _within(
    layout: Layout, recipe: Recipe, limits: dict[str, str], new: dict[str, str], platform: Platform | None
) -> list[CondaPin] | None:
    """Solve with as many of the new limits as conda can meet, and add those to `limits`. None if it can meet none.

    Where it cannot, pip's version replaces conda's, and the check after the installation decides.
    """
    while new:
        try:
            packages = _solved(layout, recipe, {**limits, **new}, platform)
        except conda.UnsolvableError as error:
            blamed = {*re.findall(r"([\w.-]+) ?<=", error.problems)} & {*new} or {*new}
            new = {name: version for name, version in new.items() if name not in blamed}
        else:
            limits.update(new)
            return packages
    return None


def _with_lacking(
    layout: Layout, recipe: Recipe, limits: dict[str, str], lacking: list[str], platform: Platform | None
) -> list[CondaPin]:
    try:
        return _solved(layout, recipe, limits, platform)
    except conda.UnsolvableError as error:
        raise StackError(f"{elsewhere.not_in_conda(lacking)}\n{tail(error.problems, 30)}") from None


def _solved(layout: Layout, recipe: Recipe, limits: dict[str, str], platform: Platform | None) -> list[CondaPin]:
    specs = [f"{name} <={version}" for name, version in limits.items()]
    limited = dataclasses.replace(recipe, packages=[*recipe.packages, *specs])
    return conda.solve(layout, limited, layout.root / "unused", platform, refresh=False)
