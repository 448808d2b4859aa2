"""The files that a generation was built with, and what people have added, edited or deleted since.

A build lists each file with its size and time. A file that differs from that list is then compared with its
package's own hash, so that one which was merely copied or touched does not count.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Collection, Iterable, Iterator, TypedDict

from .._base import delivery, stored
from . import package_files
from .generation import Generation

# Our own records, and what programs write by themselves and can write again.
_NOBODYS_WORK = re.compile(
    r"\.gpulab/\.?((generation|lock|files|hashes|acceptance|verified-[^/]*)\.json(\.\w+)?|in-use|failed)"
    r"|conda-meta/(history|mamba\.lock)"
    r"|(.*/)?__pycache__/[^/]*\.(pyc|nb[ic])(\.\d+)?|lib/python2\.7/.*\.pyc|var/cache/fontconfig/.*"
    r"|(.*/)?\.nfs[0-9a-f]{16,}"  # NFS's name for a file that was deleted or replaced while it was open.
)
_WRITTEN_BY_RELEASE_1 = re.compile(
    r"\.gpulab/(xla/.*|driver_probe\.py)|conda-meta/(state|[^/]*\.json)|.*/(_gpulab_startup\.py|zzz_gpulab\.pth)"
)
_UNKNOWN_STAMP = "unknown"


class _FileList(TypedDict):
    files: dict[str, str]  # Each path's stamp: its size and time, or where it links to.


class _OwnHashes(TypedDict):
    sha256: dict[str, str]


@dataclass(frozen=True)
class HandChanges:
    """What people did to a generation. The lists of files leave out those that belong to the named packages."""

    packages: list[str]  # Installed, upgraded or installed again.
    added: list[str]
    edited: list[str]
    deleted: list[str]

    @property
    def work(self) -> list[str]:
        """All that would be lost with the generation."""
        return [*self.packages, *self.edited, *self.added]


def take(generation: Generation) -> None:
    """List the files as they are now, at the end of a build."""
    present = _walk(generation.prefix)
    _save(generation, {path: _stamp(generation, path, status) for path, status in present.items()})
    # Some wheels were patched after their RECORD was written. Their files get a hash of ours.
    wrong = (path for path, size in _listed_sizes(generation) if path in present and present[path].st_size != size)
    own = {path: delivery.digest(generation.prefix / path) for path in wrong if stat.S_ISREG(present[path].st_mode)}
    if own:
        stored.save(generation.records / "hashes.json", {"sha256": own})


@contextlib.contextmanager
def amending(generation: Generation) -> Iterator[None]:
    """Let the block rewrite files of a finished generation without that looking like someone's edits."""
    before = _walk(generation.prefix)
    built = _as_built(generation, before)
    yield
    for path, status in _walk(generation.prefix).items():
        if path not in before or status.st_mtime_ns != before[path].st_mtime_ns:
            built[path] = _stamp(generation, path, status)
    _save(generation, built)


def changes(generation: Generation, *, hash_all: bool = False) -> HandChanges:
    """Compare a generation with its list of files.

    With `hash_all` every file is read, which also finds an edit that kept the size and the time.
    """
    present = _walk(generation.prefix)
    built = _as_built(generation, present)
    added, deleted = present.keys() - built.keys(), built.keys() - present.keys()
    stamps = {path: _stamp(generation, path, present[path]) for path in present.keys() & built.keys()}
    touched = {path for path, stamp in stamps.items() if not _is_same(stamp, built[path])}
    if not (added or deleted or touched or hash_all):
        return HandChanges([], [], [], [])

    lists = _lists(generation)
    own = stored.load(generation.records / "hashes.json", _OwnHashes) or {"sha256": {}}
    hashes = _hashes([*lists.values(), own["sha256"]])
    unproved = {path for path in touched if package_files.UNKNOWN in hashes.get(path, [package_files.UNKNOWN])}
    to_read = {path: hashes[path] for path in (stamps if hash_all else touched) if path in hashes}
    edited = unproved.union(package_files.mismatches(generation.prefix, to_read))

    by_hand = [record for record in lists if record in added or record in edited]
    of_packages = {path for record in by_hand for path in (record, *lists[record])}
    reinstalled = [
        " ".join(package_files.distribution(PurePath(record).parent))
        for record in by_hand
        if record in edited and record.endswith("/RECORD")
    ]
    packages = sorted({*generation.added_by_hand(), *reinstalled})
    if not packages:
        of_packages = set()
    return HandChanges(packages, *(sorted(paths - of_packages) for paths in (added, edited, deleted)))


def _walk(prefix: Path) -> dict[str, os.stat_result]:
    """Every file and link. A folder that is closed to us stands for what is in it."""
    found, folders = {}, [""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(f"{prefix}/{folder}"))
        except PermissionError:
            found[folder] = os.lstat(f"{prefix}/{folder}")
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{path}/")
            elif not _NOBODYS_WORK.fullmatch(path):
                with contextlib.suppress(FileNotFoundError):
                    found[path] = entry.stat(follow_symlinks=False)
    return found


def _stamp(generation: Generation, path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return f"link to {os.readlink(generation.prefix / path)}"
    return f"{status.st_size} {status.st_mtime_ns}"


def _is_same(stamp: str, listed: str) -> bool:
    """Whether a stamp is the listed one, or that cut to whole seconds, as archives and container images do."""
    return stamp == listed or (listed[0].isdigit() and stamp == f"{listed[:-9]}000000000")


def _save(generation: Generation, stamps: dict[str, str]) -> None:
    stored.save(generation.records / "files.json", {"files": stamps})


def _as_built(generation: Generation, present: dict[str, os.stat_result]) -> dict[str, str]:
    listed = stored.load(generation.records / "files.json", _FileList)
    return dict(listed["files"]) if listed else _reconstructed(generation, present)


def _reconstructed(generation: Generation, present: dict[str, os.stat_result]) -> dict[str, str]:
    """The list that release 1.0.0 did not write: its packages' files, and what else was there when the build ended."""
    ended = os.stat(generation.records / "lock.json").st_mtime_ns
    lists = _lists(generation)
    listed = _hashes(lists.values())
    folders = _folders(listed) | {".", ".gpulab"}

    def was_there(path: str) -> bool:
        """Whether a file is older than the end of the build, by its own ctime and those of its unlisted folders.

        Copying a file can keep its mtime, but not its ctime. Moving a folder changes only the folder's ctime.
        """
        above = (each for each in map(str, PurePath(path).parents) if each not in folders)
        return all(os.lstat(generation.prefix / each).st_ctime_ns <= ended for each in (path, *above))

    built = {
        path: _stamp(generation, path, status) if status.st_mtime_ns <= ended else _UNKNOWN_STAMP
        for path, status in present.items()
        if path in listed or (status.st_mtime_ns <= ended and _WRITTEN_BY_RELEASE_1.fullmatch(path)) or was_there(path)
    }
    gone = (path for path in _of_wheels(lists) if path not in present and not os.path.lexists(generation.prefix / path))
    return {**built, **dict.fromkeys(gone, _UNKNOWN_STAMP)}


def _of_wheels(lists: dict[str, dict[str, str]]) -> Iterator[str]:
    """The files that wheels installed in site-packages. conda's packages also list files that a build does not keep."""
    of_conda = {path for name, files in lists.items() if name.startswith("conda-meta/") for path in files}
    for record in (each for each in lists if each.endswith("/RECORD") and each not in of_conda):
        site = f"{PurePath(record).parents[1]}/"
        yield from (path for path in lists[record] if path.startswith(site) and not _NOBODYS_WORK.fullmatch(path))


def _folders(paths: Iterable[str]) -> set[str]:
    return {str(each) for folder in set(map(os.path.dirname, paths)) for each in PurePath(folder, "file").parents}


def _lists(generation: Generation) -> dict[str, dict[str, str]]:
    """Each package's files with their hashes, by the file that lists them. A damaged list is left out."""
    found, prefix = {}, generation.prefix
    for record in prefix.glob("conda-meta/*.json"):
        with contextlib.suppress(*package_files.UNREADABLE):
            found[f"conda-meta/{record.name}"] = dict(package_files.of_installed_conda_package(record))
    for site, record in _wheel_records(generation):
        with contextlib.suppress(*package_files.UNREADABLE):
            files = {os.path.normpath(f"{site}/{path}"): digest for path, digest in package_files.of_wheel(record)}
            found[f"{site}/{record.parent.name}/RECORD"] = files
    return found


def _listed_sizes(generation: Generation) -> Iterator[tuple[str, int]]:
    for site, record in _wheel_records(generation):
        with contextlib.suppress(*package_files.UNREADABLE):
            yield from ((os.path.normpath(f"{site}/{path}"), size) for path, size in package_files.sizes(record))


def _wheel_records(generation: Generation) -> Iterator[tuple[str, Path]]:
    """Each RECORD, with the path of site-packages in the generation."""
    if generation.site_packages:
        site = os.path.relpath(generation.site_packages.resolve(), generation.prefix)
        yield from ((site, record) for record in generation.site_packages.glob("*.dist-info/RECORD"))


def _hashes(lists: Iterable[dict[str, str]]) -> dict[str, Collection[str]]:
    found = defaultdict(list)
    for files in lists:
        for path, digest in files.items():
            found[path].append(digest)
    return dict(found)
