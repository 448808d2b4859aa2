"""The settings of the role tensorflow_build, with the files that they name found on the controller."""

from __future__ import annotations

import os
import re
import tarfile
from collections.abc import Callable
from dataclasses import dataclass

from ....module_utils._base.errors import StackError
from ....module_utils._contracts.tensorflow_build import BuildSite, BuildSource, ToolchainPart
from .build_role import TensorFlowBuildRole

_ARCHIVE = re.compile(r"\.(tar(\.\w+)?|t[gx]z|zip|run|deb|rpm|sh)$", re.IGNORECASE)

Finder = Callable[[str], str]  # Gives the path that a file's name would have on the controller.


@dataclass(frozen=True)
class BuildSettings:
    role: TensorFlowBuildRole
    site: BuildSite  # Its `disk_mb` depends on the release, and is still to be filled in.
    source: BuildSource
    toolchain: dict[str, ToolchainPart]


def read(role: TensorFlowBuildRole, find: Finder) -> BuildSettings:
    role.check(*role.declared())
    site: BuildSite = {
        "host": role.host or "",
        "folder": role.folder or "",
        "user": role.user or "",
        "store": role.store,
        "jobs": role.jobs,
        "keep_cache": role.keep_cache,
        "disk_mb": 0,
    }
    toolchain = {name: _part(name, place, find) for name, place in role.toolchain.items()}
    return BuildSettings(role, site, _source(role, find), toolchain)


def _source(role: TensorFlowBuildRole, find: Finder) -> BuildSource:
    source: BuildSource = {}
    if role.source and re.match(r"https?://", role.source, re.IGNORECASE):
        source["url"] = role.source
    elif role.source:
        source["file"] = _archive(find(role.source), "tensorflow_build_source")
    if role.source_sha256:
        source["sha256"] = role.source_sha256
    return source


def _part(name: str, place: str, find: Finder) -> ToolchainPart:
    """A whole path that is no file on the controller, and is not named like an archive, is the build host's folder."""
    path = find(place)
    if name == "bazel" and os.path.isfile(path) and not _ARCHIVE.search(path):
        return {"file": path}  # Its makers publish the bare program.
    if os.path.isfile(path) or _ARCHIVE.search(place) or not place.startswith("/"):
        return {"file": _archive(path, f"tensorflow_build_toolchain.{name}")}
    return {"folder": os.path.normpath(place)}


def _archive(path: str, what: str) -> str:
    if not os.path.isfile(path):
        raise StackError(f"{what} names the file {path}, which the controller does not have. Correct the path.")
    if not tarfile.is_tarfile(path):
        raise StackError(
            f"{what} names {path}, which is not a tar archive. Unpack or install it, and pack that with tar."
        )
    return path
