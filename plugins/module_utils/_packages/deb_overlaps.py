"""Files that two Debian packages both ship. apt's resolver cannot see these, and dpkg stops halfway at the first."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from .._system.commands import attempt, must

_FIELDS = "--showformat=${Package}\t${Version}\t${Replaces}\n"
_PATHS_PER_CALL = 500


@dataclass(frozen=True)
class Party:
    name: str  # Without an architecture: the builds of one package may share files.
    version: str
    replaces: str  # The control field that lets a package take files from others.

    def may_overwrite(self, other: Party) -> bool:
        clauses = re.findall(r"([^\s,:(]+)[^,(]*(?:\(\s*([<=>]+)\s*([^\s)]+)\s*\))?", self.replaces)
        return any(
            not relation or attempt("dpkg", "--compare-versions", other.version, relation, version).ok
            for name, relation, version in clauses
            if name == other.name
        )


@dataclass(frozen=True)
class Overlap:
    path: str
    package: str
    other: str
    installed: bool  # Whether the other one is on the host now, rather than about to be installed too.


def find(archives: Sequence[Path]) -> list[Overlap]:
    """The overlaps that dpkg would refuse, among these package files and with the installed packages."""
    found = []
    coming: dict[str, Party] = {}
    for archive in archives:
        party = _party(must(f"Reading {archive.name}", "dpkg-deb", "--show", _FIELDS, archive))
        # A package that diverts files before it is unpacked makes its own room.
        if "dpkg-divert" in attempt("dpkg-deb", "--info", archive, "preinst").stdout:
            continue
        for path in _contents(archive):
            other = coming.setdefault(path, party)
            if _collide(party, other):
                found.append(Overlap(path, party.name, other.name, installed=False))
    installed = _installed()
    for path, owner in _owners(list(coming)):
        if owner in installed and _collide(coming[path], installed[owner]):
            found.append(Overlap(path, coming[path].name, owner, installed=True))
    return found


def _collide(one: Party, other: Party) -> bool:
    return one.name != other.name and not (one.may_overwrite(other) or other.may_overwrite(one))


def _party(line: str) -> Party:
    return Party(*line.rstrip("\n").split("\t"))


def _installed() -> dict[str, Party]:
    columns = _FIELDS.replace("=", "=${db:Status-Status} ")
    rows = (line.partition(" ") for line in must("Listing the packages", "dpkg-query", "--show", columns).splitlines())
    parties = (_party(rest) for state, __, rest in rows if state not in ("not-installed", "config-files"))
    return {each.name: each for each in parties}


def _contents(archive: Path) -> list[str]:
    """Everything but folders, which packages may share."""
    table = must(f"Reading {archive.name}", "dpkg-deb", "--contents", archive)
    return re.findall(r"^[^d\n].*? \.(/.*?)(?: -> .*| link to .*)?$", table, re.MULTILINE)


def _owners(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each of these paths that a package owns, with that package. A diverted path is free."""
    for start in range(0, len(paths), _PATHS_PER_CALL):
        asked = paths[start : start + _PATHS_PER_CALL]
        table = attempt("dpkg-query", "--search", *(re.sub(r"([*?\[\\])", r"\\\1", path) for path in asked)).stdout
        rows = re.findall(r"^(.*?): (/.*)$", table, re.MULTILINE)
        diverted = {path for owners, path in rows if "diversion " in owners}
        for owners, path in rows:
            if path in asked and path not in diverted:
                yield from ((path, owner.partition(":")[0]) for owner in owners.split(", "))
