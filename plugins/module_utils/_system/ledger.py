"""What a role has put on a host, so that it can finish, undo and remove exactly that."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Mapping

from .. import _store
from .._store import Json

FOLDER = Path("/var/lib/gpulab")
HEADER = "# Managed by gpulab.stack.\n"


@dataclass(frozen=True)
class File:
    content: str
    private: bool = False
    link: bool = False  # The content is where it points.


def read(path: str) -> File | None:
    if os.path.islink(path):
        return File(os.readlink(path), link=True)
    with contextlib.suppress(FileNotFoundError):
        return File(Path(path).read_text(encoding="utf-8", errors="replace"), not os.stat(path).st_mode & 0o004)
    return None


def differing(files: Mapping[str, File]) -> list[str]:
    return [path for path, file in files.items() if read(path) != file]


def put(path: str, file: File) -> None:
    with _store.replacing(Path(path)) as draft:
        if file.link:
            draft.symlink_to(file.content)
            return
        draft.touch(mode=0o600 if file.private else 0o644)
        with draft.open("w", encoding="utf-8") as stream:
            stream.write(file.content)
            stream.flush()
            os.fsync(stream.fileno())


@dataclass
class Ledger:
    """Entries are saved before the deed, so a run that is cut off leaves nothing unrecorded."""

    role: str
    packages: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    notes: Json = field(default_factory=dict)

    @classmethod
    def of(cls, role: str) -> Ledger:
        return cls(**{**(_store.load(FOLDER / f"{role}.json") or {}), "role": role})

    @property
    def is_empty(self) -> bool:
        return not (self.packages or self.files or self.holds or self.notes)

    def save(self) -> None:
        if self.is_empty:
            (FOLDER / f"{self.role}.json").unlink(missing_ok=True)
        elif self != Ledger.of(self.role):
            _store.save(FOLDER / f"{self.role}.json", dataclasses.asdict(self))

    def note(self, **notes: object) -> None:
        """A false value drops its note."""
        self.notes = {key: value for key, value in {**self.notes, **notes}.items() if value}
        self.save()

    def add_packages(self, names: Iterable[str]) -> None:
        self.packages = sorted({*self.packages, *names})
        self.save()

    def write(self, files: Mapping[str, File]) -> list[str]:
        """Return the paths that changed."""
        self.files = sorted({*self.files, *files})
        self.save()
        changed = differing(files)
        for path in changed:
            put(path, files[path])
        return changed

    def delete(self, paths: Iterable[str]) -> list[str]:
        """Return those that went: a file that another role lists too, as a repository's, stays."""
        dropped = set(paths).intersection(self.files)
        gone = sorted(dropped.difference(*(other.files for other in self.others())))
        for path in gone:
            Path(path).unlink(missing_ok=True)
        self.files = sorted(set(self.files) - dropped)
        self.save()
        return gone

    def others(self) -> list[Ledger]:
        return [Ledger.of(path.stem) for path in sorted(FOLDER.glob("*.json")) if path.stem != self.role]
