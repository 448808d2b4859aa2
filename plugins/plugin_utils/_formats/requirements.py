"""pip requirements, from lists and from requirements files."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import MASK, holds_credentials, listing, redact
from ...module_utils._envs.recipe import project_name
from . import limits, misfits, pip_hashes, pip_indexes, pip_lines, pip_locations, values

# ansible-core depends on packaging; only the import test of ansible-test goes without it.
with contextlib.suppress(ImportError):
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.specifiers import SpecifierSet
    from packaging.utils import canonicalize_name

Reader = Callable[[str], str]

_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"}
# `pip freeze` lists these, although no such package exists: Debian's pkg-resources, and what a broken upgrade left.
_FREEZE_ARTEFACT = re.compile(r"pkg[-_]resources==0\.0\.0|[-~]+[\w.-]*(==[\w.+]+| @ file:\S+)")
_COLAB_WHEEL = re.compile(r"file:///[^/]+\.whl")  # Colab installed its own builds from the root folder.
_MOST_NAMED = 8


@dataclass
class Requirements:
    wanted: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    hashes: dict[str, list[str]] = field(default_factory=dict)  # The SHA-256 digests allowed for each project.
    conda: list[str] = field(default_factory=list)
    variables: dict[str, object] = field(default_factory=dict)  # An environment.yml can set some.
    notes: list[str] = field(default_factory=list)  # Sentences that name the lines that were left out or changed.
    # Those of them that an environment may have been built with, each with what replaces it, if anything.
    rewritten: dict[str, str] = field(default_factory=dict)
    preferences: list[str] = field(default_factory=list)  # The builds that were pinned, and that an index may lack.
    optional: list[list[str]] = field(default_factory=list)  # The extras of a pyproject.toml that were not asked for.
    indexes: list[str] = field(default_factory=list)  # The paths of the public indexes that are left out.
    conda_lines: list[str] = field(default_factory=list)  # All that a list of conda's has, as name=version=build.


def decode(content: bytes, path: str) -> str:
    """UTF-8, or UTF-16 as PowerShell writes it, or UTF-32. JSON has the same choice, and so a function for it."""
    limits.require(len(content), limits.FILE_BYTES, path, "bytes")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise StackError(f"{path} is not Unicode text. Save it as UTF-8.") from None


def read_local(path: str) -> str:
    if not os.path.isfile(path):
        raise StackError(f"There is no file {path} on the controller. Correct the path.")
    return decode(limits.read(Path(path)), path)


def file_name(name: str, what: str) -> str:
    """Refuse a URL before it is taken for a path, which would hide its password from `redact`."""
    if "://" in name:
        raise StackError(
            f"{what} names the address {shown(name)}, and only files are read. Download it, and give its path."
        )
    return name


def shown(line: str) -> str:
    """A refused line, fit for a message. It is masked generously, since its password may hold even a space."""
    return redact(
        re.sub(r"(?<=://).*@", f"{MASK}@", line) if re.search(r"://[^/]*[:@].*@|://[^/]*\s.*@", line) else line
    )


def require_no_credentials(line: str, subject: str) -> None:
    """Refuse a line with credentials, because requirements are stored on hosts and in locks, and shown in diffs."""
    if holds_credentials(line):
        raise StackError(
            f"{subject} '{shown(line)}' holds credentials, which every user could read. "
            "Put them in the host's ~/.netrc."
        )


def open_local(name: str) -> tuple[str, Reader]:
    return os.path.abspath(os.path.expanduser(name)), read_local


def one(line: str, where: str) -> str:
    """Check a requirement, and spell it in one way so that respelling it is no change."""
    line = values.text(line, f"A requirement in {where}")
    if re.match(r"(-e\s*|--editable\s*)?\.", line):
        raise StackError(
            f"{where}: '{shown(line)}' is a folder of your own, which the host does not have. Remove the line, "
            "or give a git URL."
        )
    if line.startswith("-"):
        raise StackError(
            f"{where}: '{shown(line)}' is a pip option, not a requirement. List only packages here. "
            "Indexes belong in the host's pip.conf."
        )
    require_no_credentials(line, f"{where}:")
    if pip_locations.BARE.fullmatch(line):
        return line
    try:
        requirement = Requirement(line)
    except (InvalidRequirement, RecursionError) as error:
        raise StackError(
            f"{where}: '{shown(line)}' is not a pip requirement ({str(error).splitlines()[0]}). Give one per entry, "
            "such as 'numpy>=1.26,<2', a URL or an absolute path on the host."
        ) from None
    if pip_locations.BUILD_FOLDER.fullmatch(requirement.url or ""):
        wheel = pip_locations.WHEEL_FILE.search(line)
        requirement = Requirement(f"{requirement.name}=={wheel.group(2)}" if wheel else requirement.name)
    requirement.name = canonicalize_name(requirement.name)
    return str(requirement)


def from_list(value: object, where: str) -> list[str]:
    return [one(line, where) for line in values.texts(value, where)]


def from_setting(lines: list[str], what: str) -> Requirements:
    """The lines of a setting, which `from_list` has checked, without those for another system."""
    changes = misfits.Changes()
    wanted = misfits.fitted(lines, changes, in_a_file=False)
    return Requirements(wanted, notes=changes.notes(what), rewritten=changes.rewritten)


def from_file(path: str, read: Reader) -> Requirements:
    path = os.path.normpath(path)
    return from_lines(pip_lines.joined(read(path)), path, read)


def from_lines(lines: Iterable[str], path: str, read: Reader) -> Requirements:
    """Parse the lines of the file `path`, and the files that they include."""
    reading = _Reading(path, read)
    reading.take(lines, [path], reading.wanted)
    return reading.result()


class _Reading:
    def __init__(self, path: str, read: Reader) -> None:
        self._path, self._read, self._included = path, read, 0
        self.wanted: list[str] = []
        self._constraints: list[str] = []
        self._allowed = pip_hashes.AllowedFiles()
        self._changes = misfits.Changes()
        self._elsewhere: dict[str, str] = {}  # The projects of the paths that are left out, each with its line.
        self._from_build_folders: list[str] = []
        self._indexes: list[str] = []

    def take(self, lines: Iterable[str], chain: list[str], into: list[str]) -> None:
        """`chain` has the file that they stand in, after those that include it."""
        for text in filter(None, map(pip_lines.uncommented, lines)):
            if _FREEZE_ARTEFACT.fullmatch(text):
                self._changes.tell(
                    "these are left out, because `pip freeze` lists them by mistake", re.split("[= ]", text)[0]
                )
            else:
                self._take_line(text, chain, into)

    def result(self) -> Requirements:
        for name in (project_name(each) for each in self.wanted if "@" not in each):
            if name in self._elsewhere:
                raise StackError(
                    f"{self._path} takes {name} from '{self._elsewhere[name]}', which the host does not have, and the "
                    f"index may have a stranger's {name}. Remove one of its two lines, or give a git URL."
                )
        wanted, changes, bare = self.wanted, self._changes, self._from_build_folders
        if "google-colab" in map(project_name, wanted):
            wanted = [(_COLAB_WHEEL.search(each) and pip_locations.pin_of_wheel(each)) or each for each in wanted]
            bare += (project_name(each) for each in self.wanted if each not in wanted)
        wanted = misfits.fitted(wanted, changes, in_a_file=True)
        bare = [name for name in bare if name in map(project_name, wanted)]  # Not those that were left out.
        if bare:
            more = [f"{len(bare) - _MOST_NAMED} more"] if bare[_MOST_NAMED:] else []
            note = (
                "these point to a folder on the machine that built them, so they are installed from the index instead"
            )
            changes.tell(note, listing([*bare[:_MOST_NAMED], *more]))
        return Requirements(
            wanted,
            self._constraints,
            self._allowed.by_project(),
            notes=changes.notes(os.path.basename(self._path)),
            rewritten=changes.rewritten,
            preferences=changes.preferences,
            indexes=self._indexes,
        )

    def _take_line(self, text: str, chain: list[str], into: list[str]) -> None:
        where = chain[-1]
        line = pip_lines.parse(pip_lines.expanded(text), where)
        options = dict(line.options)
        hashes, editable = options.pop("--hash", []), options.pop("--editable", [])
        for option, target in (("--requirement", into), ("--constraint", self._constraints)):
            for name in options.pop(option, []):
                self._include(file_name(pip_lines.require_expanded(name, where), f"{where}: {option}"), chain, target)
        self._leave_out(options, where)
        if editable and (line.requirement or editable[1:]):
            raise StackError(f"{where} has a line with -e and another requirement. Give each a line of its own.")
        given = pip_locations.with_a_name("".join(editable) or line.requirement)
        if hashes and not given:
            raise StackError(
                f"{where} has a --hash that belongs to no requirement. End the line above it with a backslash."
            )
        is_idle = (
            into is self._constraints and "://" in given and not editable
        )  # A constraint installs nothing by itself.
        if given and not is_idle and pip_locations.is_elsewhere(given, editable=bool(editable)):
            self._leave_out_path(values.text(given, f"A requirement in {where}"), where)
        elif given:  # An editable checkout would belong to root, so the same commit is installed the ordinary way.
            into.append(self._requirement(given, hashes, where))
            limits.require(len(into), limits.ENTRIES, self._path, "requirements")
            if pip_lines.has_login_from_variables(text):
                self._changes.tell("these get their login from the host's ~/.netrc, not from variables", into[-1])

    def _include(self, name: str, chain: list[str], into: list[str]) -> None:
        other = os.path.normpath(os.path.join(os.path.dirname(chain[-1]), name))
        if other in chain:
            raise StackError(f"{other} includes itself, through {chain[-1]}. Remove one of the -r lines.")
        self._included += 1
        limits.require(self._included, limits.INCLUDES, self._path, "included files")
        self.take(pip_lines.joined(self._read(other)), [*chain, other], into)

    def _leave_out(self, options: dict[str, list[str]], where: str) -> None:
        """No option's value is shown, since it may hold a credential."""
        for option, given in options.items():
            if option not in pip_indexes.OPTIONS:
                self._changes.tell("these options of pip have no effect here", option)
                continue
            for address in given:
                name = pip_indexes.require_public(option, address, where)
                self._changes.tell("these public indexes are left out, and the host's own are used", name)
                self._indexes.append(address[address.lower().index(name) :] if name in address.lower() else name)

    def _leave_out_path(self, given: str, where: str) -> None:
        require_no_credentials(given, f"{where}:")
        note = (
            "these folders and files are not for this host, and are left out, along with the packages that only they "
            "depend on"
        )
        self._changes.tell(note, f"'{given}'")
        if pip_locations.names_a_system(given):
            return
        self._elsewhere[pip_locations.project(given)] = given
        if pin := pip_locations.pin_of_wheel(given):  # It still tells the version, such as the framework's.
            self._constraints.append(one(pin, where))

    def _requirement(self, given: str, hashes: list[str], where: str) -> str:
        try:
            requirement = one(pip_lines.require_expanded(given, where), where)
        except StackError:
            if not re.fullmatch(r"[\w.-]+==[\w.+~-]+", given) or not misfits.is_always_left_out(given):
                raise
            return project_name(given)  # Debian's own versions, such as 0.1.36ubuntu1, are not valid for pip.
        if pip_locations.BUILD_FOLDER.fullmatch(pip_locations.target(given)):
            self._from_build_folders.append(project_name(requirement))
        if hashes:
            marker = None if pip_locations.BARE.fullmatch(requirement) else Requirement(requirement).marker
            self._allowed.add(requirement, str(marker or ""), hashes, where)
        return requirement


def version_range(requirement: str) -> str:
    return "" if pip_locations.BARE.fullmatch(requirement) else str(Requirement(requirement).specifier)


def with_range(requirement: str, wanted: str) -> str:
    changed = Requirement(requirement)
    changed.specifier = SpecifierSet(wanted)
    return str(changed)


def extras(requirement: str) -> set[str]:
    return {*map(canonicalize_name, Requirement(requirement).extras)}


def applies(requirement: str, python: str) -> bool:
    """Whether its marker holds on Linux with that Python."""
    marker = Requirement(requirement).marker
    try:
        return marker is None or marker.evaluate(
            {**_LINUX, "python_version": python, "python_full_version": f"{python}.99"}
        )
    except (ValueError, KeyError) as error:
        raise StackError(f"The marker of '{requirement}' cannot be evaluated ({error}). Correct it.") from None


def exact_version(requirement: str) -> str | None:
    pin = re.fullmatch(r"==([^*,=]+)", version_range(requirement))
    return pin.group(1) if pin else None
