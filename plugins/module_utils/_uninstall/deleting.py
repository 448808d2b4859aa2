"""Deleting paths that are known to be ours, and our lines in files that are not."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path
from typing import Iterable, Sequence

from .._base import stored, trust
from .._base.sysroot import Sysroot
from .._envs.network_folder import remove_tree


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            remove_tree(path)
        else:
            path.unlink(missing_ok=True)


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):  # Each comes before its parent.
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def rewrite(file: Path, content: bytes) -> None:
    """Replace a user's file in one step. It keeps its mode, and a link to it stays a link."""
    real = file.resolve()
    with stored.replacing(real) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(content)
        shutil.copymode(real, draft)


def unregister(folders: Sequence[Path]) -> None:
    """Take the environments that were below these folders off the list in which micromamba has entered them."""
    file, starts = Path.home() / ".conda/environments.txt", tuple(os.fsencode(each) + b"/" for each in folders)
    if os.geteuid() == 0 and trust.flaws(file):  # sudo may have kept a user's HOME.
        return
    lines = Sysroot().raw(str(file)).splitlines(keepends=True)
    kept = [each for each in lines if not each.startswith(starts) or os.path.exists(each.strip())]
    if kept == lines:
        return
    if kept or file.is_symlink():
        rewrite(file, b"".join(kept))
    else:
        file.unlink()
        remove_if_empty([file.parent])
