"""Where things live under `conda_env_root`, and what a run must check and hold to change them.

The root has the links and the host's own records. The store has what is built: it is the root, or a shared folder.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ContextManager, Iterator, TypedDict

from .._base import disk_space, stored, trust
from .._base.errors import StackError
from .._base.operating_system import glibc
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._base.text import size
from . import network_folder, root_lock
from .owner import acting_as_owner

SYSTEM_ROOT = "/opt/gpulab"
CACHE_RECORD = ".gpulab.json"  # It also marks the cache as ours.
_POINTER = "shared.json"
_FOLDERS = ("envs", "generations", "history", "changes", "state", "tools", "wheels")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# A prefix ends up in shebangs, PATH, XLA_FLAGS and activation scripts, none of which can quote it.
_PLAIN_PATH = re.compile(r"[\w/.@+-]+")


class _Pointer(TypedDict):
    store: str  # The shared folder that a root uses.


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise StackError(
            f"{name!r} cannot name an environment. Use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit. To choose the folder, set conda_env_root."
        )
    return name


@dataclass(frozen=True)
class Layout:
    root: Path
    shared: Path | None = None  # Below conda_env_shared_root, for this architecture and glibc.
    given: Path | None = field(default=None, compare=False)  # The root as it was named, with any links on the way.

    @classmethod
    def at(cls, root: str | None, shared: str | None = None) -> Layout:
        """The layout for these settings. A root remembers its shared folder, so only a build needs to name that."""
        root = root or (SYSTEM_ROOT if os.geteuid() == 0 else "~/.local/share/gpulab")
        own, given = _absolute(root, "conda_env_root"), Path(os.path.expanduser(root))
        known = stored.load(own / _POINTER, _Pointer) if os.path.isfile(own / _POINTER) else None
        store = Path(known["store"]) if known else None
        wanted = _absolute(shared, "conda_env_shared_root") if shared else None
        for folder in filter(None, (wanted, store and store.parent)):
            network_folder.visit(folder)
        if wanted:
            _require_a_way_to(wanted)
        if wanted is None or (store and store.parent == wanted):
            return cls(own, store, given)
        if wanted == own or _has_links(own):
            raise StackError(
                f"{own} is in use, so its environments cannot move to {wanted}. Remove them first, or set "
                "conda_env_root to a new folder on the host's own disk."
            )
        return cls(own, wanted / f"{os.uname().machine}-glibc{glibc()}", given)

    @property
    def store(self) -> Path:
        return self.shared or self.root

    @cached_property
    def cache(self) -> Path:
        """The folder `cache` in the store, or `gpulab-cache` if someone else keeps things under the first name."""
        usual, spare = self.store / "cache", self.store / "gpulab-cache"
        with self.as_owner() if os.path.isdir(self.store) else contextlib.nullcontext():
            return spare if os.path.isdir(spare) or _is_anothers_cache(usual) else usual

    @property
    def venvs(self) -> Path:
        """Where users' virtual environments leave a link to themselves. Everyone can add one."""
        return self.store / "venv-links"

    @property
    def host_state(self) -> Path:
        """The folder of this host's records. A root in a home directory is often shared by many hosts."""
        return self.root / "state" / os.uname().nodename

    def link(self, name: str) -> Path:
        return self.root / "envs" / check_name(name)

    def generations(self, name: str) -> Path:
        """The real path of an environment's generations. Their folder may be a link to a larger disk."""
        return Path(os.path.realpath(self.store / "generations" / check_name(name)))

    def environment_names(self) -> list[str]:
        """The names of the environments that have a generation of ours, finished or not."""
        folders = (path for path in self.store.glob("generations/*") if _NAME.fullmatch(path.name))
        return sorted(path.name for path in folders if generation_numbers(path))

    def free_bytes(self) -> int:
        """The free space on the disk that takes the generations."""
        return shutil.disk_usage(_nearest_folder(self.store / "generations")).free

    def require_space(self, needed: float, purpose: str, folder: Path | None = None) -> None:
        """Stop unless there are `needed` bytes free in `folder`, which by default is the store."""
        place = Path(os.path.realpath(folder or self.store))
        free = shutil.disk_usage(_nearest_folder(place)).free
        if free < needed:
            raise StackError(
                f"Too little disk space: {purpose} needs about {size(needed)} under {place}, and {size(free)} "
                "is free. Free some space, or set conda_env_root to a larger file system."
            )

    def full_disk_advice(self, output: str) -> str:
        """If a tool's output tells of a full disk, name it. The cache and the generations may be on different ones."""
        folder = disk_space.fullest(self.store, self.cache, self.store / "generations")
        return disk_space.advice(output, folder, "conda_env_shared_root" if self.shared else "conda_env_root")

    def distrust(self) -> str | None:
        """Why root must not use what is here, if so. In a shared root it also trusts that folder's owner."""
        if os.geteuid() != 0:
            return None
        places = [(self.given or self.root, 0, "conda_env_root")]
        if self.shared and os.path.isdir(self.shared.parent):
            owner = self.shared.parent.stat().st_uid
            places += [(each, owner, "conda_env_shared_root") for each in (self.shared.parent, self.shared)]
        for top, owner, variable in places:
            inside = [*(top / name for name in _FOLDERS), *top.glob("tools/*/*")]
            if top == places[-1][0]:
                inside += [self.cache, *map(self.generations, self.environment_names())]
            for flaw in (flaw for path in (top, *inside) for flaw in trust.flaws(path, owner)):
                return (
                    f"Cannot use {top} as root: {flaw}, so another user could replace the programs there. "
                    f"{flaw.fix}, or set {variable} to another folder."
                )
        return None

    def require_trust(self) -> None:
        distrust = self.distrust()
        if distrust:
            raise StackError(distrust)

    def problem(self) -> str | None:
        """Why this user cannot install here, if so."""
        folder = _nearest_folder(self.root)
        if not _PLAIN_PATH.fullmatch(f"{self.root}{os.path.realpath(self.root / 'generations')}"):
            cause = "its path holds a space or punctuation that conda environments cannot have"
        elif not folder.is_dir():
            cause = f"{folder} is not a folder"
        elif not os.access(folder, os.W_OK | os.X_OK):
            cause = f"{Account.current().name} cannot write to {folder} (--become installs as root)"
        elif self.shared and _has_links(self.root) and not os.path.isdir(self.shared):
            return f"This host's environments are in {self.shared}, which is not there. Mount it."
        else:
            shared = self.shared and _problem_of_shared(self.shared.parent, is_new=not _has_links(self.root))
            return shared or self.distrust()
        return f"Cannot install in {self.root}: {cause}. Set conda_env_root to another folder."

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock; as root, also make whatever is created readable by everyone."""
        problem = self.problem()
        if problem:
            raise StackError(problem)
        with contextlib.ExitStack() as stack:
            if os.geteuid() == 0 or self.shared:
                stack.callback(os.umask, os.umask(0o022))
            self.root.mkdir(parents=True, exist_ok=True)
            trust.require(self.root)  # Below a folder such as /tmp, someone may have made it just before us.
            stack.enter_context(root_lock.locked(self.root))
            if not self.shared:
                network_folder.catch_up(self.root)  # A root in a home folder may be on NFS too.
                self._make_cache()
            elif stored.load(self.root / _POINTER, _Pointer) != {"store": str(self.shared)}:
                stored.save(self.root / _POINTER, {"store": str(self.shared)})
            yield

    @contextlib.contextmanager
    def in_store(self) -> Iterator[None]:
        """Hold a shared root's lock as its owner. Use it within `changing`, around whatever changes the store.

        If a host dies meanwhile, the file server frees its lock.
        """
        with contextlib.ExitStack() as stack:
            if self.shared:
                stack.enter_context(self.as_owner())
                stack.enter_context(root_lock.locked(self.shared))
                network_folder.catch_up(self.shared)
                self._make_cache()
            yield

    def _make_cache(self) -> None:
        cache = self.cache
        if not (cache / CACHE_RECORD).exists():
            cache.mkdir(mode=0o700, exist_ok=True)
            cache.chmod(0o700)  # It holds index URLs.
            stored.save(cache / CACHE_RECORD, {"conda": [], "pip": []})

    def as_owner(self) -> ContextManager[None]:
        return acting_as_owner(self.shared.parent) if self.shared else contextlib.nullcontext()


def generation_numbers(folder: Path) -> set[int]:
    """The numbers of our generations in a folder. A finished one has our record, and any other a workspace."""
    finished = (path.name for path in folder.glob("*") if os.path.isfile(path / ".gpulab/generation.json"))
    begun = (path.name.rpartition("-")[2] for path in folder.glob(".gpulab-work-*"))
    return {int(name) for name in (*finished, *begun) if re.fullmatch(r"[1-9][0-9]*", name)}


def _is_anothers_cache(folder: Path) -> bool:
    """Whether someone else keeps things there. Release 1.0.0's cache has no record, and is known by its mode."""
    try:
        if os.path.exists(folder / CACHE_RECORD) or not os.listdir(folder):
            return False
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        return True
    except PermissionError:  # Ours is closed to other users too.
        pass
    return not (folder.stat().st_mode & 0o777 == 0o700 and any(folder.parent.glob("tools/micromamba-*/micromamba")))


def _absolute(path: str, variable: str) -> Path:
    chosen = os.path.expanduser(path)
    if not os.path.isabs(chosen):
        raise StackError(f"The root folder '{chosen}' is a relative path. Set {variable} to an absolute one.")
    return Path(os.path.realpath(chosen))


def _has_links(root: Path) -> bool:
    return os.path.isdir(root / "envs") and bool(os.listdir(root / "envs"))


def _nearest_folder(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def _require_a_way_to(shared: Path) -> None:
    nearest = _nearest_folder(shared)
    if os.path.isdir(nearest) and not os.access(nearest, os.X_OK):
        who = (
            "root, which the file server maps to the user nobody (root_squash)"
            if os.geteuid() == 0
            else Account.current().name
        )
        raise StackError(
            f"Cannot reach {shared}, the conda_env_shared_root: {nearest} is closed to {who}. "
            f"Run `chmod o+rx {nearest}` as its owner."
        )


def _problem_of_shared(folder: Path, *, is_new: bool) -> str | None:
    """A host that is not new to the folder may have mounted it read-only since, and can still use what is there."""
    if not _PLAIN_PATH.fullmatch(str(folder)):
        cause = "its path holds a space or punctuation that conda environments cannot have"
    elif not os.path.isdir(folder):
        cause = "there is no such folder. Mount it, or create it as the user who is to own it"
    elif folder.stat().st_mode & 0o007 != 0o005:
        cause = "everyone must be able to read it, and not to change it. Give it the mode 755"
    elif os.geteuid() not in (0, folder.stat().st_uid):
        cause = f"{Account.current().name} does not own it. Run as its owner, or with --become"
    elif folder.stat().st_uid == 0 and not os.access(folder, os.W_OK):
        cause = "root owns it, and the server lets no root write there. Give it to an ordinary user"
    elif is_new and not _owner_can_write(folder):
        cause = (
            f"its owner, the user with the id {folder.stat().st_uid}, cannot write there. Export and mount it "
            "read-write, without all_squash, and give that user the same id here as on the server"
        )
    elif option := network_folder.local_locking(folder, Sysroot().text("/proc/self/mounts")):
        cause = f"it is mounted with {option}, so two hosts could build in it at once. Mount it without that option"
    else:
        return None
    return f"Cannot install in {folder}, the conda_env_shared_root: {cause}."


def _owner_can_write(folder: Path) -> bool:
    with acting_as_owner(folder):
        return os.access(folder, os.W_OK, effective_ids=True)
