"""Which of an environment's Python distributions are left to conda, and which may come from pip.

In a plain environment conda's are left alone unless a pip requirement names them. A framework's needs and the
catalog's constraints bind conda's too, so there the resolver sees them, and only prefers the versions that conda has.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._contracts.environment_request import CondaProject, framework_of
from .._contracts.package_pins import PipPin
from .recipe import Recipe, project_name, release

# conda brings these along with Python; a requirement may replace them.
INSTALLERS = frozenset(("pip", "setuptools", "wheel", "packaging"))
# uv's words for a project that it cannot get from the index in a usable form.
_UNAVAILABLE = re.compile(
    r"Failed to (?:download and )?build `([\w.-]+)|([\w.-]+) was not found in the|([\w.-]+)\S* ha(?:s|ve) no wheels"
)
_CLASH = re.compile(r"The package `([^`]+)` requires `([^`]+)`.*")


@dataclass(frozen=True)
class CondaShare:
    recipe: Recipe
    held: dict[str, str]  # The version of each distribution that conda installs.

    @property
    def preferences(self) -> list[str]:
        plain = re.compile(r"\d+(\.\d+)*(\.post\d+)?")
        return [f"{name}=={version}" for name, version in self.held.items() if plain.fullmatch(version)]

    @property
    def in_its_versions(self) -> list[CondaProject]:
        """The recipe's `from_conda`, with the version of each project that conda has chosen already."""
        return [{**each, "version": self.held.get(each["project"], each["version"])} for each in self.recipe.from_conda]

    @property
    def hidden(self) -> set[str]:
        """The projects that the resolver ignores from the start."""
        return set() if framework_of(self.recipe.labels) else self._unnamed

    def unavailable(self, errors: str) -> set[str]:
        """The projects that made the resolver fail although conda has them, such as one that has no wheels."""
        return self._unnamed & {project_name("".join(each)) for each in _UNAVAILABLE.findall(errors)}

    def left_to_pip(self, resolved: list[PipPin]) -> list[PipPin]:
        return [each for each in resolved if not self._serves(each)]

    def clashes(self, report: str, installed: list[PipPin]) -> list[str]:
        """The lines of `uv pip check` in which a package of one kind is not content with one of the other."""
        from_pip = {each["name"] for each in installed}
        kept = self.held.keys() - from_pip - INSTALLERS
        # The resolver has judged these by their release. Their own version may end in conda's build number.
        unjudged = kept - {each["project"] for each in self.recipe.from_conda}
        return [
            match.group()
            for match in _CLASH.finditer(report)
            if (match.group(1) in from_pip and project_name(match.group(2)) in unjudged)
            or (
                match.group(1) in kept and project_name(match.group(2)) in from_pip and framework_of(self.recipe.labels)
            )
        ]

    @property
    def _unnamed(self) -> set[str]:
        named = {*map(project_name, [*self.recipe.pip, *self.recipe.companions]), *self.recipe.hashes}
        return self.held.keys() - INSTALLERS - named

    def _serves(self, package: PipPin) -> bool:
        """Whether conda's copy stays: in place of a build from source, or of a newer wheel if the user chose it."""
        name, version = package["name"], package["version"]
        if name not in self.held or not version or package["direct"] or name in self.recipe.hashes:
            return False
        if release(version) <= release(self.held[name]):
            return package["source"] and release(version) == release(self.held[name])
        # conda's `opencv` holds opencv-python, in a version that the index numbers otherwise.
        asked = self.recipe.acceptance["conda"] if self.recipe.acceptance else []
        words = {word for spec in asked for word in project_name(spec).split("-")} - {"py", "python"}
        bounded = map(project_name, [*self.recipe.constraints, *self.recipe.companion_bounds, *self.recipe.overrides])
        return name in self._unnamed - {*bounded} and not words.isdisjoint(name.split("-"))
