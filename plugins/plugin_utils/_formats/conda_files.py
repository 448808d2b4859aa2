"""conda's lists of packages, carried over from the system and the channel that they were written for.

A framework comes from pip, so in its environment the Python libraries that we know on PyPI come from there too. The
rest comes from conda-forge, unless only the file's own system or conda's own builds needed it.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from . import conda_names, conda_specs, environment_file, limits, requirements, values, versions
from .conda_specs import CondaSpec
from .environment_file import EnvironmentFile

# ansible-core depends on packaging; only the import test of ansible-test goes without it.
with contextlib.suppress(ImportError):
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

_EXPLICIT, _TABLE = "@EXPLICIT", "# packages in environment at"
_FROM_PIP = ("pypi_0", "<pip>")  # The build that conda lists for what pip installed.
_SELECTOR = re.compile(r"\s*-\s*([^#]*?)\s+#\s*\[([\w\s]+)\].*")
_THIS_SYSTEM = ("linux", "linux64", "unix", "x86", "x86_64")
_OTHER_SYSTEMS = ("win", "win32", "win64", "osx", "osx64", "arm64", "aarch64", "ppc64le")
_GENERAL_CHANNELS = ("", "conda-forge", *conda_specs.ANACONDA_CHANNELS)
_MOST_NAMED = 8
# One sentence for each kind of line that is not taken as it stands. Those of which an export has dozens are cut short.
_NOTES = {
    "cuda": "the plan chooses the CUDA libraries, in place of {}",
    "other_systems": "these are for another operating system and are left out: {}",
    "other_channels": "these belong to another channel than conda-forge and are left out: {}",
    "local": "these were installed from a folder and are left out: {}",
    "libraries": "these are needed only by conda's own builds and are left out: {}",
    "unknown": "these are not Python libraries and are left out, so add those that you call to conda_packages: {}",
    "renamed": "these come from PyPI under other names: {}",
    "conda": "these come from conda-forge: {}",
}


def is_one(path: str, text: str) -> bool:
    """Whether it is an environment.yml or a list of conda's. One `name=1.2` among pip's lines is only a typo."""
    if path.lower().endswith((".yml", ".yaml")) or _is_yaml(text) or text.startswith(_TABLE):
        return True
    lines = _lines(text)
    of_conda = [each for each in lines if re.match(r"[\w.+-]+=\d", each)]
    has_builds = any(re.fullmatch(r"[\w.+-]+=[\w.+!]+=[\w.]+", each) for each in of_conda)
    return _EXPLICIT in lines or has_builds or len(of_conda) > max(1, len(lines) // 2)


def read(path: str, read: requirements.Reader) -> requirements.Requirements:
    text = read(path)
    is_yaml = path.lower().endswith((".yml", ".yaml")) or _is_yaml(text)
    file = _of_yaml(path, text, read) if is_yaml else EnvironmentFile(packages=values.texts(_of_list(text), path))
    specs = _with_framework_named([conda_specs.parse(each, f"{path}:") for each in file.packages])
    sorting = _Sorting(path, specs, {*map(project_name, file.pip.wanted)})
    sorting.named["other_systems"] += map(_name, file.of_other_systems)
    for spec in specs:
        sorting.add(spec)
    mapped = requirements.from_lines(dict.fromkeys(sorting.pip), path, read)
    return dataclasses.replace(
        file.pip,
        wanted=[*mapped.wanted, *file.pip.wanted],
        conda=[*sorting.conda.values()],
        preferences=[*mapped.preferences, *file.pip.preferences],
        variables=file.variables,
        conda_lines=[f"{each.name}={each.version.lstrip('=')}={each.build}" for each in specs],
        notes=[*sorting.notes(), *mapped.notes, *file.pip.notes],
    )


def beside_a_framework(
    specs: Iterable[str], projects: Collection[str], role: str, in_step: Collection[str] = ()
) -> list[str]:
    """Check the setting conda_packages of a role, whose framework is one of these projects on PyPI."""
    taken = []
    for text in specs:
        spec = conda_specs.parse(text, f"{role}_conda_packages:")
        if spec.name == "python":
            cure = f"The plan chooses Python. Set {role}_python instead."
        elif (conda_names.on_pypi(spec.name) or spec.name.removesuffix("-base")) in projects:
            cure = f"The plan chooses the framework and where it comes from. Set {role}_version instead."
        elif spec.name.removesuffix("-cpu") in in_step:
            cure = f"It must match the planned build, and conda would add one of its own. Move it to {role}_packages."
        elif conda_names.is_in("cuda", spec.name):
            cure = "The plan chooses the CUDA libraries that the framework needs. Remove it."
        elif spec.channel.partition("/")[0] not in ("", "conda-forge"):
            cure = "These packages come from conda-forge only. Drop the channel's name, or use the role conda_env."
        else:
            taken.append(text.rpartition("::")[2])
            continue
        raise StackError(f"{role}_conda_packages cannot have '{text}'. {cure}")
    return taken


def as_constraints(lines: Iterable[str], where: str) -> list[str]:
    """The versions of the Python libraries among conda packages, so that pip's packages keep to them too."""
    found = []
    for spec in (conda_specs.parse(each, f"{where}:") for each in lines):
        project = conda_names.on_pypi(spec.name)
        if project and spec.version and "|" not in spec.version and not conda_names.is_in("any_version", project):
            wanted = _range(spec, where, longer=conda_names.is_in("longer_versions", project))
            found.append(requirements.one(project + wanted, where))
    return found


def moved_to_conda_forge(lines: list[str], channels: Collection[str]) -> list[str] | None:
    """An export from Anaconda's channels, as conda-forge can serve it. None for any other list.

    Build strings mean nothing on another channel. A whole environment also has libraries and versions that only
    Anaconda built, so there the libraries are left to the solver, and the other versions become upper limits.
    """
    if not {*channels} & {*conda_specs.ANACONDA_CHANNELS}:
        return None
    try:
        specs = [*map(conda_specs.parse, lines)]
    except StackError:  # Only a person writes what is too intricate for us, so this is no export.
        return None
    builds = [each.build for each in specs if each.build and "*" not in each.build]
    is_theirs = "conda-forge" not in channels or any(conda_names.is_in("anaconda_builds", each) for each in builds)
    if not (builds and is_theirs and _is_export(specs)):
        return None
    if not any(each.name == "ca-certificates" for each in specs):
        return [*map(str, specs)]

    def loosened(spec: CondaSpec) -> str:
        if spec.name == "python" and spec.pinned:
            return f"python={versions.series(spec.pinned)}"
        return f"{spec.name}<={spec.pinned}" if spec.pinned else str(spec)

    return [
        loosened(each)
        for each in specs
        if not (conda_names.is_in("needless", each.name) or conda_names.is_in("other_systems", each.name))
        if each.is_for_python or not conda_names.is_in("libraries", each.name)
    ]


class _Sorting:
    """Sends each conda line of a file to pip, to conda or nowhere."""

    def __init__(self, path: str, specs: list[CondaSpec], in_pip_section: set[str]) -> None:
        self._path, self._is_export, self._in_pip_section = path, _is_export(specs), in_pip_section
        self._pins_condas_framework = any(
            conda_names.is_in("exact", conda_names.on_pypi(each.name) or "")
            for each in specs
            if each.version.startswith("=") and each.build not in _FROM_PIP
        )
        self.pip: list[str] = []
        self.conda: dict[str, str] = {}
        self.named: dict[str, list[str]] = defaultdict(list)  # By the keys of _NOTES.
        self._python_note = ""

    def add(self, spec: CondaSpec) -> None:
        project = conda_names.on_pypi(spec.name)
        if spec.name == "python":
            self._add_python(spec)
        elif spec.build in _FROM_PIP:
            self.pip.append(f"{spec.name}=={spec.version.lstrip('=')}")
        elif spec.build in ("dev_0", "<develop>"):
            self.named["local"].append(spec.name)
        elif project:
            self._add_project(spec, project)
        elif reason := self._reason_to_leave_out(spec):
            self.named[reason].append(str(spec) if reason == "cuda" else spec.name)
        # A program is not the project of the same name on PyPI, as with graphviz.
        elif conda_names.is_in("programs", spec.name) or project_name(spec.name) not in {"pip", *self._in_pip_section}:
            self.conda[spec.name] = self._for_conda(spec)

    def notes(self) -> Iterator[str]:
        file, named = os.path.basename(self._path), {**self.named, "conda": [*self.conda]}
        if self._is_export and (self.conda or any("<=" in each for each in self.pip)):
            yield (
                f"{file} was exported from a conda environment, and the exact builds that it lists are not installed. "
                "So the versions of its conda packages are treated as upper limits, and the framework's helper "
                "libraries get the versions that it needs."
            )
        if self._python_note:
            yield f"In {file}, {self._python_note}."
        for kind, sentence in _NOTES.items():
            names = [*dict.fromkeys(named.get(kind, []))]
            if kind in ("libraries", "cuda") and len(names) > _MOST_NAMED + 1:
                names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
            if names:
                yield f"In {file}, {sentence.format(listing(names))}."

    def _add_python(self, spec: CondaSpec) -> None:
        """Only the series counts, since conda-forge lacks some patch releases that other channels have.

        conda also built some releases of a framework for a newer Python than PyPI did. There the series is a limit.
        """
        pinned = re.fullmatch(r"==?(\d+)\.(\d+)(\.\d\w*)?(\.?\*)?", spec.version)
        if not pinned:
            self.pip.append(f"python{_range(spec, self._path)}")
            return
        major, minor, patch, __ = pinned.groups()
        if self._pins_condas_framework:
            self._python_note = f"{spec} stands for the newest Python up to {major}.{minor} that has the wheels"
            self.pip.append(f"python<{major}.{int(minor) + 1}")
        else:
            self._python_note = f"{spec} stands for the newest Python {major}.{minor}" if patch else ""
            self.pip.append(f"python=={major}.{minor}.*")

    def _add_project(self, spec: CondaSpec, project: str) -> None:
        program = conda_names.program_of(spec.name)
        if program:
            self.conda.setdefault(program, program)
        if self._in_pip_section.intersection(conda_names.with_same_modules(project)):
            return  # conda runs pip last, so that line has won.
        if project != project_name(spec.name):
            self.named["renamed"].append(f"{spec.name} as {project}")
        longer, version = conda_names.is_in("longer_versions", project), spec.pinned
        if not (self._is_export and version) or conda_names.is_in("exact", project):
            self.pip.append(project + _range(spec, self._path, longer=longer))
        elif conda_names.is_in("any_version", project) or not _is_range(f"<={version}"):
            self.pip.append(project)
        else:
            self.pip.append(f"{project}<={version}{'.999' if longer else ''}")

    def _reason_to_leave_out(self, spec: CondaSpec) -> str | None:
        if conda_names.is_in("cuda", spec.name):
            return "cuda"
        if conda_names.is_in("other_systems", spec.name):
            return "other_systems"
        if conda_names.is_in("programs", spec.name):
            return None
        if conda_names.is_in("needless", spec.name) or (self._is_export and conda_names.is_in("libraries", spec.name)):
            return "libraries"
        channel = spec.channel.removeprefix("pkgs/").partition("/")[0]
        if conda_names.is_in("other_channels", spec.name) or channel not in _GENERAL_CHANNELS:
            return "other_channels"
        return "unknown" if self._is_export and spec.build and not spec.is_for_python else None

    def _for_conda(self, spec: CondaSpec) -> str:
        """conda-forge need not have the very version that an export's channel had."""
        if not (self._is_export and spec.pinned):
            return str(spec)
        return spec.name if conda_names.is_in("programs", spec.name) else f"{spec.name}<={spec.pinned}"


def _with_framework_named(specs: list[CondaSpec]) -> list[CondaSpec]:
    """A framework's code is in a package such as tensorflow-base, and some exports list only that."""
    listed = {conda_names.on_pypi(each.name) for each in specs}

    def named(spec: CondaSpec) -> CondaSpec:
        name = spec.name.removesuffix("-base")
        project = conda_names.on_pypi(name)
        is_missing = project and project not in listed and conda_names.is_in("exact", project)
        return dataclasses.replace(spec, name=name) if is_missing else spec

    return [*map(named, specs)]


def _range(spec: CondaSpec, where: str, *, longer: bool = False) -> str:
    """The versions in pip's words. pip has no `or`, so of conda's alternatives the last is taken."""
    parts = []
    for part in filter(None, spec.version.rpartition("|")[2].split(",")):
        operator = part[: len(part) - len(part.lstrip("=<>!~"))] or "=="
        number = part.lstrip("=<>!~").rstrip("*").rstrip(".")
        # `=1.2` means a series. `=1.2.3` does too, but a series of one is better shown as the pin that it is.
        is_short = number.replace(".", "").isdecimal() and number.count(".") < 2 + longer
        is_series = part.endswith("*") or (is_short and not spec.build if operator == "=" else longer and is_short)
        operator = "==" if operator == "=" else operator
        parts.append(operator + number + (".*" if is_series and operator in ("==", "!=") else ""))
    if not _is_range(",".join(parts)):
        raise StackError(
            f"{where}: the version of '{spec}' is not one that PyPI could have. Correct it, or leave it out."
        )
    return ",".join(parts)


def _is_export(specs: list[CondaSpec]) -> bool:
    """Whether conda wrote the list: nearly all is pinned, down to builds or to what nobody asks for by hand."""
    from_conda = [each for each in specs if each.build not in _FROM_PIP]
    pinned = [each for each in from_conda if each.pinned]
    is_whole = all(each.build for each in pinned) or any(each.name in ("ca-certificates", "sqlite") for each in pinned)
    return is_whole and len(pinned) > 0.9 * len(from_conda)


def _is_range(text: str) -> bool:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        return False
    return True


def _is_yaml(text: str) -> bool:
    return bool(re.search(r"^dependencies\s*:", text, re.MULTILINE))


def _name(line: str) -> str:
    return project_name(line.strip("'\"").rpartition("::")[2])


def _of_yaml(path: str, text: str, read: requirements.Reader) -> EnvironmentFile:
    """Heed conda-lock's selectors, such as `# [win]`. A line that is left out stays as an empty one."""
    lines, others = text.splitlines(), []
    for number, line in enumerate(lines):
        selected = _SELECTOR.fullmatch(line) if len(line) <= limits.CHARACTERS else None
        if selected and _rules_out_linux(selected.group(2)):
            lines[number] = ""
            others.append(selected.group(1))
    file = environment_file.parse(path, lambda name: "\n".join(lines) if name == path else read(name))
    return dataclasses.replace(file, of_other_systems=[*file.of_other_systems, *others])


def _rules_out_linux(selector: str) -> bool:
    """A comment with other words than those of systems is just a comment."""
    if not {*selector.split()} <= {*_THIS_SYSTEM, *_OTHER_SYSTEMS, "and", "or", "not"} or not selector.strip():
        return False
    alternatives = ([term.split() for term in each.split(" and ")] for each in selector.split(" or "))
    return not any(
        all(("not" in words) != bool({*words} & {*_THIS_SYSTEM}) for words in terms) for terms in alternatives
    )


def _of_list(text: str) -> list[str]:
    """The lines of `conda list`, with or without --export or --explicit, each as name=version=build."""
    lines = _lines(text)
    if _EXPLICIT in lines:
        files = (re.sub(r".*/|(\.conda|\.tar\.bz2)(#.*)?$", "", each) for each in lines if each != _EXPLICIT)
        return ["=".join(each.rsplit("-", 2)) for each in files]
    return ["=".join(each.split()[:3]) for each in lines] if text.startswith(_TABLE) else lines


def _lines(text: str) -> list[str]:
    return [*filter(None, (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()))]
