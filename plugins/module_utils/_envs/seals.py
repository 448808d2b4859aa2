"""Remembers which packages in the cache are known to be genuine, so that gigabytes need not be hashed again.

A seal is a fingerprint of each file's inode, owner, size and times. No program can set the ctime, and any write
changes it. So does a new hard link, and our own work therefore renews the seals that were whole before it.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, TypedDict

from .._base import stored
from .._base.errors import StackError


class _SealFile(TypedDict):
    seals: dict[str, str]  # By the unpacked package's folder.


class _Stamps(NamedTuple):
    lasting: str  # Without the ctimes.
    whole: str
    written: float  # The newest mtime outside a conda package's own records.


class Seals:
    """The caller holds the root's lock. `folders` lists the unpacked packages."""

    def __init__(self, file: Path, folders: Callable[[], list[Path]]) -> None:
        self._file, self._folders, self._began = file, folders, time.time() - 1
        self._before = set(self._folders())
        self._genuine: dict[Path, str] = {}
        self._seals: dict[str, str] = {}
        with contextlib.suppress(StackError, KeyError):  # Like all in a cache, a damaged record is written anew.
            self._seals = (stored.load(self._file, _SealFile) or {"seals": {}})["seals"]

    def is_genuine(self, folder: Path, check: Callable[[Path], bool] = lambda __: False) -> bool:
        """Whether the folder is as it was when it was sealed, or else passes the check. Only such a one is resealed."""
        if folder not in self._before:
            return check(folder)
        stamps = _stamps(folder)  # First, so that a change during the check is not sealed.
        if stamps.whole != self._seals.get(str(folder)) and not check(folder):
            return False
        self._genuine[folder] = stamps.lasting
        return True

    def renew(self) -> None:
        """Seal what was checked, and what was just unpacked from checked downloads. Both must be on the disk."""
        seals = {}
        for folder in self._folders():
            seals[str(folder)] = self._seals.get(str(folder), "")
            if folder in self._genuine or folder not in self._before:
                stamps = _stamps(folder)
                # conda's files keep their package's times. A newer one was changed by a script that ran on linking.
                is_spoilt = folder not in self._genuine and (folder / "info").is_dir() and stamps.written > self._began
                if not is_spoilt and stamps.lasting == self._genuine.get(folder, stamps.lasting):
                    seals[str(folder)] = stamps.whole
        if seals != self._seals:
            stored.save(self._file, {"seals": seals})

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """Let the block delete hard links to the cache's files."""
        for each in self._before:
            self.is_genuine(each)
        yield
        self.renew()


def _stamps(folder: Path) -> _Stamps:
    lasting, changes = [], []
    for top, __, names in os.walk(folder):
        for name in names:
            status = os.lstat(f"{top}/{name}")
            lasting.append((top, name, status.st_ino, status.st_uid, status.st_size, status.st_mtime_ns))
            changes.append((status.st_ino, status.st_ctime_ns))
    first, second = (hashlib.sha256(ascii(sorted(each)).encode()).hexdigest() for each in (lasting, changes))
    records = f"{folder}/info/"
    written = max((each[-1] for each in lasting if not f"{each[0]}/".startswith(records)), default=0)
    return _Stamps(first, first[:32] + second[:32], written / 1e9)
