"""Tells our own files in a root or a shared folder from other people's."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Collection

from .._base import delivery, stored
from .._base.sysroot import Sysroot
from .._envs.layout import CACHE_RECORD
from .._envs.root_lock import HOLDER
from .._envs.tools import VERSIONS
from .deleting import delete, remove_if_empty

# The patterns are for paths below the root, in which the cache is called `:cache`.
_FOLDERS = re.compile(
    r"envs|changes|venv-links|unused|(generations|history)(/[^/]+)?|state(/[^/]+){0,2}"
    r"|tools(/(micromamba|uv)-[\d.]+)?|wheels(/[0-9a-f]{16})?|:cache(/conda(/envs)?)?"
    r"|source-builds(/\d[^/]*-[0-9a-f]{12})?"
)
_OURS = re.compile(
    rf":cache/(conda/(?!envs$)[^/]+|uv|bundle|builds|unused|explicit\.txt|{re.escape(CACHE_RECORD)})"
    r"|unused/conda-meta"
    r"|(.+/\.[^/]+|\.shared\.json)\.[0-9a-f]{16}"  # The draft of a run that was killed.
)
_TOOL = re.compile(r"tools/(micromamba|uv)-([\d.]+)/\1")
# These may be links to a larger disk. Any other link may lead to someone's own files, such as their conda.
_MOVABLE = re.compile(r":cache|generations(/[^/]+)?")
_RECORDS = re.compile(r"shared\.json|(changes|history|state)/.+\.json")
_LINKS = re.compile(r"venv-links/[^/]+@\d+@[^/]+")
_WHEELS = re.compile(r"wheels/([^/]+)/[^/]+\.whl")


class RootContents:
    """`elsewhere` are paths of ours that other code removes, such as generations. They are in none of the lists.

    `is_all_ours` says that the folder has no other uses.
    """

    def __init__(self, top: Path, cache: Path, elsewhere: Collection[Path] = (), *, is_all_ours: bool = False) -> None:
        self.ours: list[Path] = []
        self.folders: list[Path] = []  # Ours too, but they go only if they end up empty.
        self.theirs: list[Path] = []
        self._cache, self._elsewhere, self._is_all_ours = cache, elsewhere, is_all_ours
        if top.is_dir():
            self._sort(top, "")

    @property
    def going(self) -> list[Path]:
        """The paths that are deleted with all that is in them, here or by other code."""
        return [*self.ours, *self._elsewhere]

    def delete_ours(self) -> None:
        """The cache's record goes last, since without it an interrupted removal would leave a stranger's cache."""
        for is_last in (False, True):
            delete(each for each in self.ours if (each.name == CACHE_RECORD) == is_last)
            remove_if_empty(self.folders)

    def _sort(self, folder: Path, above: str) -> None:
        for path in sorted(folder.iterdir()):
            name = ":cache" if path == self._cache else above + path.name
            if path in self._elsewhere or name == "lost+found" or (name == ".lock" and is_our_lock(path)):
                continue
            if self._is_ours(path, name):
                self.ours.append(path)
            elif path.is_dir() and self._is_our_folder(path, name):
                self.folders.append(path)
                self._sort(path, f"{name}/")
            else:
                self.theirs.append(path)

    def _is_our_folder(self, path: Path, name: str) -> bool:
        """The cache and the generations may be behind a link to a larger disk. That link is not ours, and stays."""
        if path.is_symlink() and not _MOVABLE.fullmatch(name):
            return False
        holds_ours = any(path in each.parents for each in self._elsewhere)
        return bool(_FOLDERS.fullmatch(name) or holds_ours) and os.access(path, os.R_OK | os.X_OK, effective_ids=True)

    def _is_ours(self, path: Path, name: str) -> bool:
        if wheel := _WHEELS.fullmatch(name):
            return path.is_file() and delivery.digest(path).startswith(wheel[1])
        if tool := _TOOL.fullmatch(name):  # People keep their own copies under such names too.
            return self._is_all_ours or tool[2] == VERSIONS[tool[1]]
        if _RECORDS.fullmatch(name):
            return stored.is_document(path)
        return bool(_OURS.fullmatch(name) or (_LINKS.fullmatch(name) and path.is_symlink()))


def is_our_lock(file: Path) -> bool:
    return bool(HOLDER.fullmatch(Sysroot().raw(str(file))))
