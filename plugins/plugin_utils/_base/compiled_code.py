"""Keeps our modules' bytecode between runs. Ansible's loader keeps none, which would cost each run about a second.

It lies in the user's cache, since a collection may be read-only, and `ansible-galaxy collection verify` objects to
new folders in one. Each file is used only for the very source and Python that it was made from.
"""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
import sys
from importlib import machinery, util
from pathlib import Path
from types import CodeType, ModuleType
from typing import Sequence, cast

from ansible.utils.collection_loader import AnsibleCollectionConfig  # type: ignore[attr-defined]

from .folders import COLLECTION, cache_folder


def keep(plugins: str) -> None:
    """From now on, load the shared code below this package. Without a private cache, leave that to Ansible."""
    with contextlib.suppress(OSError, RuntimeError, ValueError):  # The user has no home, or Ansible has no finder.
        place = sys.meta_path.index(AnsibleCollectionConfig.collection_finder)  # Other hooks keep their precedence.
        folder = cache_folder() / "bytecode"
        if _owner(folder) == os.geteuid():  # Under `sudo -E`, the home is another user's.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)  # Nobody can put another folder in its place.
            status = os.fstat(handle)
            if status.st_uid == os.geteuid() and not status.st_mode & 0o077:
                sys.meta_path.insert(place, _Finder(plugins, handle))


def _owner(path: Path) -> int:
    return next(each for each in (path, *path.parents) if each.exists()).stat().st_uid


class _Finder:
    def __init__(self, plugins: str, folder: int) -> None:
        self._plugins, self._folder = plugins, folder

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        if not name.startswith((f"{self._plugins}.plugin_utils.", f"{self._plugins}.module_utils.")):
            return None
        file = str(COLLECTION.joinpath("plugins", *name[len(self._plugins) + 1 :].split("."))) + ".py"
        return (
            util.spec_from_file_location(name, file, loader=_Loader(name, file, self._folder))
            if os.path.isfile(file)
            else None
        )


class _Loader(machinery.SourceFileLoader):
    def __init__(self, name: str, path: str, folder: int) -> None:
        super().__init__(name, path)
        self._folder = folder

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        stamp = util.MAGIC_NUMBER + hashlib.sha256(source).digest()
        name = hashlib.sha256(
            os.fsencode(f"{self.path} {sys.implementation.cache_tag} {sys.flags.optimize}")
        ).hexdigest()
        with contextlib.suppress(OSError), open(name, "rb", opener=self._open) as file:
            kept = file.read()
            # The second hash shows a file that a crash cut short, or that two runs wrote at once.
            if kept[:68] == stamp + hashlib.sha256(kept[68:]).digest():
                return cast(CodeType, marshal.loads(kept[68:]))  # noqa: S302 (only this user can write there)
        code = self.source_to_code(source, self.path)
        with contextlib.suppress(OSError), open(name, "wb", opener=self._open) as draft:
            compiled = marshal.dumps(code)
            draft.write(stamp + hashlib.sha256(compiled).digest() + compiled)
        return code

    def _open(self, name: str, flags: int) -> int:
        return os.open(name, flags, 0o600, dir_fd=self._folder)
