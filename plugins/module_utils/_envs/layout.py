"""Where things live under `conda_env_root`, and the lock that keeps two runs apart."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .._errors import StackError
from .._process import Account
from .._text import size

LOCK_WAIT_SECONDS = 1800
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# A prefix ends up in shebangs, PATH, XLA_FLAGS and activation scripts, none of which can quote it.
_PLAIN_PATH = re.compile(r"[\w/.@+-]+")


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

    @classmethod
    def at(cls, root: str | None) -> Layout:
        chosen = os.path.expanduser(root or ("/opt/gpulab" if os.geteuid() == 0 else "~/.local/share/gpulab"))
        if not os.path.isabs(chosen):
            raise StackError(f"The root '{chosen}' is a relative path. Set conda_env_root to an absolute one.")
        return cls(Path(os.path.realpath(chosen)))

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def host_state(self) -> Path:
        """Per host, because a root in a home directory is often shared by many."""
        return self.root / "state" / os.uname().nodename

    def link(self, name: str) -> Path:
        return self.root / "envs" / check_name(name)

    def generations(self, name: str) -> Path:
        return self.root / "generations" / check_name(name)

    def environment_names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("generations/*") if _NAME.fullmatch(path.name))

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._nearest_folder()).free

    def require_space(self, needed: float, purpose: str) -> None:
        free = self.free_bytes()
        if free < needed:
            raise StackError(
                f"Too little disk space: {purpose} needs about {size(needed)} under {self.root}, and {size(free)} "
                "is free. Free some space, or set conda_env_root to a larger file system."
            )

    def problem(self) -> str | None:
        """Why this user cannot install here, if so."""
        folder = self._nearest_folder()
        if not _PLAIN_PATH.fullmatch(str(self.root)):
            cause = "its path holds a space or punctuation that conda environments cannot have"
        elif not folder.is_dir():
            cause = f"{folder} is not a folder"
        elif not os.access(folder, os.W_OK | os.X_OK):
            cause = f"{Account.current().name} cannot write to {folder} (--become installs as root)"
        elif os.geteuid() == 0 and folder == self.root and folder.stat().st_uid != 0:
            cause = "another user owns it, and root would run programs that this user can replace"
        else:
            return None
        return f"Cannot install in {self.root}: {cause}. Set conda_env_root to another folder."

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock; as root, also make whatever is created readable by everyone."""
        problem = self.problem()
        if problem:
            raise StackError(problem)
        with contextlib.ExitStack() as stack:
            if os.geteuid() == 0:
                stack.callback(os.umask, os.umask(0o022))
            self.root.mkdir(parents=True, exist_ok=True)
            self.cache.mkdir(mode=0o700, exist_ok=True)  # It holds index URLs.
            descriptor = os.open(self.root / ".lock", os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, descriptor)
            self._acquire(descriptor)
            yield

    def _acquire(self, descriptor: int) -> None:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not try_lock(descriptor):
            if time.monotonic() > deadline:
                holder = os.pread(descriptor, 200, 0).decode()
                raise StackError(f"Another run ({holder}) is changing {self.root}. Run again when it has ended.")
            time.sleep(0.2)
        os.set_inheritable(descriptor, True)
        os.ftruncate(descriptor, 0)
        user = os.environ.get("SUDO_USER") or Account.current().name
        os.write(descriptor, f"{user}, process {os.getpid()} on {os.uname().nodename}".encode())

    def _nearest_folder(self) -> Path:
        return next(path for path in (self.root, *self.root.parents) if os.path.exists(path))


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
