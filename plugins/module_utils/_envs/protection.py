"""Finds a generation's framework and GPU libraries, and describes them to pip."""

from __future__ import annotations

import re
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Iterable

from .._contracts.environment_request import version_of
from .._contracts.personal_terms import PersonalTerms
from .._frameworks import known_frameworks
from .._frameworks.host_framework import HostFramework
from .._in_env import personal_rules
from . import package_files, venvs
from .generation import Generation
from .recipe import Recipe, project_name

_OF_A_VENDOR = re.compile(r"nvidia-.*|rocm(-.*)?")
_MANAGEMENT = re.compile(r"nvidia-ml-py3?")  # Only asks the driver about its cards.


class Protection:
    def __init__(self, target: Generation, site: Path, recipe: Recipe) -> None:
        self._target, self._recipe = target, recipe
        folders = {package_files.distribution(each)[0]: each for each in sorted(site.glob("*.*-info"))}
        # conda's older packages have an .egg-info, whose name goes on with its Python.
        self._versions = {name: package_files.distribution(each)[1].partition("-")[0] for name, each in folders.items()}
        holders = (
            (framework, name)
            for framework in known_frameworks.possible_in(recipe.labels)
            if (site / framework.module).is_dir()
            for name, folder in folders.items()
            if personal_rules.provides([framework.module], personal_rules.files_of(str(folder)))
            or (recipe.from_conda and name in framework.distributions)  # conda's may list no files.
        )
        holder: tuple[HostFramework | None, str] = next(holders, (None, ""))
        self._framework, self._name = holder
        if self._name and recipe.from_conda:  # A pin of 2.1.2 does not allow for conda's build number, as in .post104.
            self._versions[self._name] = self._versions[self._name].partition(".post")[0]
        files = folders[self._name].glob("METADATA") if self._name else ()
        metadata = BytesHeaderParser().parsebytes(b"".join(each.read_bytes() for each in files))
        self._requires: list[str] = metadata.get_all("Requires-Dist", [])
        self._extras: list[str] = metadata.get_all("Provides-Extra", [])
        # A ROCm build appends ROCm's release to its version, which packages that ask for the framework do not expect.
        self._release = version_of(recipe.labels) or self._versions.get(self._name, "")
        self._names = sorted({self._name, *recipe.omit, *self._framework.distributions}) if self._framework else []

    def terms(self) -> PersonalTerms:
        recipe = self._recipe
        not_from_pypi = {name for each in recipe.own_indexes for name in each["projects"]}
        not_from_pypi |= {each["project"] for each in recipe.from_conda}
        parts = {*recipe.parts, *not_from_pypi}
        framework = {name: self._versions.get(name, self._release) for name in self._names}
        framework.update({name: self._versions[name] for name in sorted(parts & {*self._versions})})
        libraries = {name: version for name, version in self._versions.items() if _is_library(name)}
        always_required = (each for each in self._requires if not re.search(r";.*\bextra\b", each))
        # The framework's own needs are among them, because pip overlooks those when it upgrades another package.
        asked = [*recipe.bounds, *recipe.companion_bounds, *always_required]
        asked += (each for each in recipe.constraints if project_name(each) in parts - not_from_pypi)
        asked += (f"{name}<0" for name in not_from_pypi)
        without_extras = (re.sub(r"\[.*?\]", "", each) for each in asked)
        limits = (each for each in without_extras if re.match(r"[\w.-]+[ (]*[<>=!~]", each))
        return {
            "name": self._target.name,
            "link": str(self._target.layout.link(self._target.name)),
            "link_stem": venvs.link_stem(self._target),
            "title": f"{self._framework.title} {self._release}" if self._framework else "",
            "modules": [self._framework.module] if self._framework else [],
            "framework": framework,
            "libraries": libraries,
            "limits": sorted({each for each in limits if project_name(each) not in {*framework, *libraries}}),
        }

    def other_names(self) -> dict[str, str]:
        """The files of an empty distribution for each name that the framework is not installed under."""
        own = [f"{self._name}=={self._versions[self._name]}"] if self._name else []
        missing = (name for name in self._names if name not in self._versions)
        return {path: text for name in missing for path, text in self._described(name, self._release, own).items()}

    def without_libraries(self) -> dict[str, str]:
        """The files that describe the framework as needing no GPU libraries.

        The plan has chosen those, and not always as an extra of the framework would.
        """
        requires = (each for each in self._requires if not _is_library(project_name(each)))
        return self._described(self._name, self._versions[self._name], requires) if self._name else {}

    def _described(self, name: str, version: str, requires: Iterable[str]) -> dict[str, str]:
        folder = f"{name.replace('-', '_')}-{version}.dist-info"
        lines = [
            *("Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"),
            f"Summary: Stands for the {self._name} that gpulab.stack installed",
            *(f"Provides-Extra: {each}" for each in self._extras),
            *(f"Requires-Dist: {each}" for each in requires),
        ]
        return {
            f"{folder}/METADATA": "".join(f"{each}\n" for each in lines),
            f"{folder}/RECORD": f"{folder}/METADATA,,\n{folder}/RECORD,,\n",
        }


def _is_library(name: str) -> bool:
    return bool(_OF_A_VENDOR.fullmatch(name)) and not _MANAGEMENT.fullmatch(name)
