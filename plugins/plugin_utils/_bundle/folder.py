"""A bundle: a folder on the controller, whose bundle.json lists each file with its checksum."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypedDict

from ...module_utils._base import delivery, stored
from ...module_utils._base.errors import StackError
from ...module_utils._base.file_lock import locked
from ...module_utils._base.text import count
from ...module_utils._contracts.bundled_files import BundledFile
from ...module_utils._envs.tools import VERSIONS
from .._base.folders import cache_folder
from .._base.refusal import RefusalError
from .._lock.file import DEFAULT as LOCK

_MANIFEST = "bundle.json"
_INSIDE = re.compile(r"(\w[^/\s\0]*/)*\w[^/\s\0]*")
_DIGEST = re.compile("[0-9a-f]{64}")
_PACKAGES = (".deb", ".rpm", ".whl", ".conda", ".tar.bz2")
_MOST_NAMED = 5


class Manifest(TypedDict):
    """bundle.json. Every path in it is relative to the bundle."""

    files: dict[str, BundledFile]
    environments: dict[str, dict[str, str]]  # For the digest of each lock entry, the path of each of its packages.
    indexes: dict[str, list[str]]  # For each vendor's repository, the paths of its key and its index.


class _Checked(TypedDict):
    """The controller's cache of checksums: each file's, followed by the numbers that tell whether it was touched."""

    files: dict[str, list[str | int]]


@dataclass
class Bundle:
    folder: Path

    @property
    def lock(self) -> Path:
        return self.folder / LOCK

    @property
    def next_lock(self) -> Path:
        """The lock that is being gathered. It replaces `lock` only at the end, so a failure leaves the bundle whole."""
        return self.folder / "next.lock"

    @cached_property
    def manifest(self) -> Manifest:
        file = self.folder / _MANIFEST
        found = stored.load(file, Manifest) if file.is_file() else Manifest(files={}, environments={}, indexes={})
        with contextlib.suppress(AttributeError, KeyError, TypeError):  # The file may hold any JSON.
            if found and _is_consistent(found):
                return found
        raise RefusalError("bundle-damaged", f"{file} is damaged. Copy it again, or make a new bundle.")

    @property
    def files(self) -> dict[str, BundledFile]:
        return self.manifest["files"]

    def require_whole(self) -> None:
        if not (self.folder / _MANIFEST).is_file():
            raise RefusalError(
                "bundle-incomplete",
                f"{self.folder} has no {_MANIFEST}. Correct gpu_host_bundle, or run gpulab.stack.bundle.",
            )
        faulty = self.faulty()
        if faulty:
            lines = [f"{name} is {'damaged' if (self.folder / name).exists() else 'missing'}." for name in faulty]
            heading = f"The bundle {self.folder} has {count(len(faulty), 'faulty file')}."
            advice = "Copy it again, or run gpulab.stack.bundle where there is a network."
            raise RefusalError("bundle-damaged", "\n".join([heading, *lines[:_MOST_NAMED], advice]))

    def lacks(self, what: str) -> RefusalError:
        return RefusalError(
            "bundle-incomplete",
            f"The bundle {self.folder} lacks {what}. Run gpulab.stack.bundle for this host, with the same settings.",
        )

    def faulty(self) -> list[str]:
        """The files that are missing or damaged. Only those touched since the last check are read again."""
        memory = cache_folder() / "bundles" / f"{hashlib.sha256(bytes(self.folder)).hexdigest()[:16]}.json"
        with locked(memory.with_suffix(".lock")):
            before, now = (stored.load(memory, _Checked) or _Checked(files={}))["files"], {}
            for name in (each for each in self.files if (self.folder / each).is_file()):
                status = (self.folder / name).stat()
                stamp: list[str | int] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
                known = before.get(name, [])
                now[name] = known if known[1:] == stamp else [delivery.digest(self.folder / name), *stamp]
            if now != before:
                stored.save(memory, {"files": now})
        return [name for name, each in self.files.items() if name not in now or now[name][0] != each["sha256"]]

    @contextlib.contextmanager
    def growing(self) -> Iterator[None]:
        """Open the bundle for additions, for one host at a time, and save the manifest afterwards.

        Faulty files are first dropped, with the environments and indexes that use them, so they are gathered again.
        """
        with locked(self.folder / ".lock"):
            vars(self).pop("manifest", None)
            for name in self.faulty():
                del self.files[name]
            self.manifest.update(_complete_part(self.manifest))
            before = copy.deepcopy(self.manifest)
            try:
                yield
            except StackError:
                # Keep the packages that have arrived for the next run, but no new index: it may be the cause.
                arrived = {name: each for name, each in self.files.items() if name.endswith(_PACKAGES)}
                stored.save(self.folder / _MANIFEST, {**before, "files": {**before["files"], **arrived}})
                raise
            stored.save(self.folder / _MANIFEST, self.manifest)

    def place(self, name: str) -> Path:
        if not _INSIDE.fullmatch(name):
            raise StackError(f"A source offers the file {name!r}, which cannot be in a bundle. Check the mirror.")
        return self.folder / name

    def add(self, name: str, source: Path | None = None) -> str:
        """Copy a file in and list it. Without a `source`, it is in its place already."""
        place = self.place(name)
        if source:
            with stored.replacing(place) as draft:
                shutil.copyfile(source, draft)
        self.files[name] = {"sha256": delivery.digest(place), "size": place.stat().st_size}
        return name


def tool_path(tool: str, architecture: str) -> str:
    return f"tools/{architecture}/{tool}-{VERSIONS[tool]}"


def _complete_part(manifest: Manifest) -> Manifest:
    """The manifest without the environments and indexes that name a file which it does not list."""
    listed = set(manifest["files"])
    return {
        "files": manifest["files"],
        "environments": {key: own for key, own in manifest["environments"].items() if listed.issuperset(own.values())},
        "indexes": {key: own for key, own in manifest["indexes"].items() if listed.issuperset(own)},
    }


def _is_consistent(manifest: Manifest) -> bool:
    described = all(
        _INSIDE.fullmatch(name) and _DIGEST.fullmatch(each["sha256"]) and isinstance(each["size"], int)
        for name, each in manifest["files"].items()
    )
    return described and _complete_part(manifest).items() <= manifest.items()
