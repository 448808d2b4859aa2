"""The unpacked packages that micromamba and uv link into environments. The caller holds the root's lock.

Both tools fetch again what is gone from their cache, but trust whatever is there. The cache's record names the
packages that we have asked for, and only those are ever deleted.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path
from typing import Callable, Iterator, TypedDict

from .._base import stored
from .._base.errors import StackError
from .._contracts.package_pins import CondaPin, Pins, PipPin
from . import generation, package_files, root_lock, uploads
from .layout import CACHE_RECORD, Layout
from .recipe import project_name, release
from .seals import Seals

_ARCHIVES = (".conda", ".tar.bz2")


class ClaimedPackages(TypedDict):
    """The cache's record."""

    conda: list[str]  # As name-version-build.
    pip: list[str]  # Projects' names.


def claim(layout: Layout, conda: list[CondaPin] | None = None, pip: list[PipPin] | None = None) -> ClaimedPackages:
    """Record that these packages are ours, as are those of every generation, and return the record."""
    locks: list[Pins] = [each.lock for each in generation.all_finished(layout)]
    locks.append({"conda": conda or [], "pip": pip or []})
    before: ClaimedPackages = {"conda": [], "pip": []}
    with contextlib.suppress(StackError):  # Like all in a cache, a damaged record is written anew.
        before = stored.load(layout.cache / CACHE_RECORD, ClaimedPackages) or before
    record: ClaimedPackages = {
        "conda": sorted({*before["conda"], *(_stem(each) for lock in locks for each in lock["conda"])}),
        "pip": sorted({*before["pip"], *(each["name"] for lock in locks for each in lock["pip"])}),
    }
    if record != before:
        stored.save(layout.cache / CACHE_RECORD, record)
    return record


def seals_of(layout: Layout) -> Seals:
    """A shared root has none, since NFS may answer with old times."""

    def folders() -> list[Path]:
        wheels = filter(Path.is_dir, layout.cache.glob("uv/archive-v*/*"))
        return [] if layout.shared else [*_conda_packages(layout), *wheels]

    return Seals(layout.cache / "conda" / "gpulab-seals.json", folders)


def prepare_conda(layout: Layout, packages: list[CondaPin], seals: Seals) -> None:
    """Claim the conda packages that are about to be installed, and drop any damaged copy of them."""
    root_lock.require_held(layout.store)
    claim(layout, conda=packages)
    stems = set(map(_stem, packages))
    for folder in _conda_packages(layout):
        if folder.name in stems:
            _drop_unless(_conda_is_genuine, folder, seals)


def unpacked(layout: Layout, packages: list[CondaPin]) -> list[Path | None]:
    """Each package's folder, or None if the cache lacks it."""
    folders = {folder.name: folder for folder in _conda_packages(layout)}
    return [folders.get(_stem(each)) for each in packages]


def prepare_wheels(layout: Layout, packages: list[PipPin], seals: Seals) -> None:
    """Claim the wheels that are about to be installed, and drop any damaged copy of them."""
    root_lock.require_held(layout.store)
    claim(layout, pip=packages)
    versions = {each["name"]: each["version"] for each in packages}
    for folder, name, version in _wheels(layout):
        wanted = versions.get(name)
        # A wheel may spell its version otherwise than uv does, such as 2024.01 for 2024.1.
        if name in versions and not (wanted and version and release(wanted) != release(version)):
            _drop_unless(_wheel_is_genuine, folder, seals)


def discard_partial_downloads(layout: Layout) -> None:
    """Delete what a killed uv has left, which it neither resumes nor removes."""
    root_lock.require_held(layout.store)
    for folder in layout.cache.glob("uv/.tmp*"):
        shutil.rmtree(folder, ignore_errors=True)


def prune(layout: Layout, ours: ClaimedPackages) -> None:
    """Delete the claimed packages that no generation was built from."""
    kept = generation.all_finished(layout)
    unused = set(ours["conda"]) - {_stem(package) for each in kept for package in each.lock["conda"]}
    used = {pair for each in kept for pair in each.record["contents"].items()}
    for folder in _conda_packages(layout):
        if folder.name in unused:
            _drop(folder)
    for folder, name, version in _wheels(layout):
        if name in ours["pip"] and (name, version) not in used:
            _drop(folder)
    for file in uploads.folder(layout).glob("conda-forge/*/*"):
        if any(file.name == stem + suffix for stem in unused for suffix in _ARCHIVES):
            file.unlink()
    for file in uploads.folder(layout).glob("wheels/*-*.whl"):
        name, version, *__ = file.name.split("-")
        if project_name(name) in ours["pip"] and (project_name(name), version) not in used:
            file.unlink()


def _stem(package: CondaPin) -> str:
    return "{name}-{version}-{build}".format(**package)


def _conda_packages(layout: Layout) -> Iterator[Path]:
    """The folders of the unpacked conda packages. Their depth depends on their channel's address."""
    for top, folders, __ in os.walk(layout.cache / "conda" / "pkgs"):
        packages = [name for name in folders if os.path.isdir(f"{top}/{name}/info")]
        folders[:] = set(folders) - set(packages)
        yield from (Path(top, name) for name in packages)


def _wheels(layout: Layout) -> list[tuple[Path, str, str]]:
    """Each folder with its project and version. One that has lost its .dist-info is known by uv's link to it."""
    links = [*layout.cache.glob("uv/wheels-v*/pypi/*/*"), *layout.cache.glob("uv/wheels-v*/*/*/*/*")]
    linked = {os.path.basename(os.readlink(link)): link.parent.name for link in links if link.is_symlink()}
    found = []
    for folder in layout.cache.glob("uv/archive-v*/*"):
        name, version = next(map(package_files.distribution, folder.glob("*.dist-info")), ("", ""))
        found.append((folder, name or project_name(linked.get(folder.name, "")), version))
    return found


def _drop_unless(is_genuine: Callable[[Path], bool], folder: Path, seals: Seals) -> None:
    """Drop a package that does not have its own hashes, so that it is fetched again.

    An edit in any environment changes the cache too, since its files are hard links. So can a power cut.
    """
    try:
        genuine = seals.is_genuine(folder, lambda each: _is_all_ours(each) and is_genuine(each))
    except package_files.UNREADABLE:
        genuine = False
    if not genuine:
        _drop(folder)


def _is_all_ours(folder: Path) -> bool:
    """Whether the files still belong to the cache's owner. Giving an environment away gives them away too."""
    owner, files = folder.stat().st_uid, (f"{top}/{name}" for top, __, names in os.walk(folder) for name in names)
    return all(os.lstat(file).st_uid == owner for file in files)


def _conda_is_genuine(folder: Path) -> bool:
    hashes = {path: [digest] for path, digest in package_files.of_unpacked_conda_package(folder)}
    return not package_files.mismatches(folder, hashes)


def _wheel_is_genuine(folder: Path) -> bool:
    (record,) = folder.glob("*.dist-info/RECORD")
    hashes = {path: [digest] for path, digest in package_files.of_wheel(record) if not path.endswith("/")}
    start = len(str(folder)) + 1
    files = (f"{top}/{name}"[start:] for top, __, names in os.walk(folder) for name in names)
    unlisted = [path for path in files if path not in hashes and not path.endswith((".jws", ".p7s"))]
    return not (unlisted or package_files.mismatches(folder, hashes))


def _drop(folder: Path) -> None:
    # It is renamed first, since the tools would trust a half-deleted package.
    doomed = folder.with_name(f"{folder.name}.dropped")
    shutil.rmtree(doomed, ignore_errors=True)
    folder.rename(doomed)
    shutil.rmtree(doomed)
    for suffix in _ARCHIVES:
        folder.with_name(folder.name + suffix).unlink(missing_ok=True)
