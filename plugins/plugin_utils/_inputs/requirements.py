"""pip requirements, from lists and from requirements files."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._errors import StackError
from ...module_utils._text import redact
from . import values

# ansible-core depends on packaging; only the import test of ansible-test goes without it.
with contextlib.suppress(ImportError):
    from packaging.requirements import InvalidRequirement, Requirement

Reader = Callable[[str], str]

WHEEL_FILE = re.compile(r"/(\w+)-(\d[^-/]*)-[^/]*\.whl\b")
_LOCATION = re.compile(r"(/|(\w+\+)?\w+://)\S+")
_PASSWORD = re.compile(r"://(?!git@)[^/\s]+@")
_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[=\s]*(.+)")
# What `pip freeze` wrote on Debian and Ubuntu for years, although no such package exists.
_FREEZE_ARTEFACT = re.compile(r"pkg[-_]resources==0\.0\.0")
# In a conda environment it gives the folder where the package was built, on a machine long gone.
_CONDA_BUILD_FOLDER = re.compile(r"file:///.*_\d{13}/work(/.*)?")
_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"}
_HASHES = re.compile(r"\s+--hash[=\s]\S+")


@dataclass
class Requirements:
    wanted: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)


def decode(content: bytes, path: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeError:
        raise StackError(f"{path} is not UTF-8 text (PowerShell's > writes UTF-16). Save it as UTF-8.") from None


def read_local(path: str) -> str:
    if not os.path.isfile(path):
        raise StackError(f"There is no file {path} on the controller. Correct the path.")
    return decode(Path(path).read_bytes(), path)


def open_local(name: str) -> tuple[str, Reader]:
    return os.path.abspath(os.path.expanduser(name)), read_local


def one(line: str, where: str) -> str:
    """Check a requirement, and spell it in one way so that respelling it is no change."""
    if re.match(r"(-e\s*|--editable\s*)?\.", line):
        raise StackError(
            f"{where}: '{line}' is a folder of your own, which the host does not have. Remove the line, "
            "or give a git URL."
        )
    if line.startswith("-"):
        raise StackError(
            f"{where}: '{redact(line)}' is a pip option, not a requirement. List only packages here. "
            "Indexes belong in the host's pip.conf."
        )
    if _PASSWORD.search(line):
        raise StackError(
            f"{where}: '{redact(line)}' holds credentials, which every user could read. "
            "Put them in the host's ~/.netrc."
        )
    if _LOCATION.fullmatch(line):
        return line
    try:
        requirement = Requirement(line)
    except InvalidRequirement as error:
        raise StackError(
            f"{where}: '{line}' is not a pip requirement ({str(error).splitlines()[0]}). Give one per entry, "
            "such as 'numpy>=1.26,<2', a URL or an absolute path on the host."
        ) from None
    if _CONDA_BUILD_FOLDER.fullmatch(requirement.url or ""):
        wheel = WHEEL_FILE.search(line)
        requirement = Requirement(f"{requirement.name}=={wheel.group(2)}" if wheel else requirement.name)
    requirement.name = re.sub(r"[-_.]+", "-", requirement.name).lower()
    return str(requirement)


def from_list(value: object, where: str) -> list[str]:
    return [one(line, where) for line in values.texts(value, where)]


def from_file(path: str, read: Reader, parents: tuple[str, ...] = ()) -> Requirements:
    path = os.path.normpath(path)
    if path in parents:
        raise StackError(f"{path} includes itself, through {parents[-1]}. Remove one of the -r lines.")
    lines = re.sub(r"\\\r?\n", " ", read(path)).splitlines()
    return from_lines(lines, path, read, parents)


def from_lines(lines: Iterable[str], path: str, read: Reader, parents: tuple[str, ...] = ()) -> Requirements:
    found = Requirements()
    for raw in lines:
        line = _HASHES.sub("", re.sub(r"(^|\s)#.*", "", raw)).strip()
        include = _INCLUDE.fullmatch(line)
        if include:
            other = from_file(
                os.path.join(os.path.dirname(path), include.group(2).strip("'\"")), read, (*parents, path)
            )
            (found.constraints if "-c" in include.group(1) else found.wanted).extend(other.wanted)
            found.constraints += other.constraints
        elif line and not _FREEZE_ARTEFACT.fullmatch(line):
            # An editable checkout would belong to root, so the same commit is installed the ordinary way.
            found.wanted.append(one(re.sub(r"^(-e|--editable)[=\s]+(?=\w+\+)", "", line), path))
    return found


def version_range(requirement: str) -> str:
    return "" if _LOCATION.fullmatch(requirement) else str(Requirement(requirement).specifier)


def applies(requirement: str, python: str) -> bool:
    """Whether its marker holds on Linux with that Python."""
    marker = Requirement(requirement).marker
    return marker is None or marker.evaluate(
        {**_LINUX, "python_version": python, "python_full_version": f"{python}.99"}
    )


def exact_version(requirement: str) -> str | None:
    pin = re.fullmatch(r"==([^*,=]+)", version_range(requirement))
    return pin.group(1) if pin else None
