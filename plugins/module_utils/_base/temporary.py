"""Temporary folders and accounts that leave nothing behind. What a killed run left is removed by the next one."""

from __future__ import annotations

import contextlib
import glob
import grp
import os
import pwd
import random
import shutil
import stat
import tempfile
import time
from pathlib import Path
from typing import Iterator

from . import disk_space, trust
from .errors import StackError
from .file_lock import try_lock, wait_for_lock
from .process import Account, run

_TMP = Path("/tmp")  # noqa: S108
_PREFIX = "gpulab-scratch-"
# This file marks a folder as ours, and holds the id of the folder's account, if any. The run keeps it locked.
_MARKER = "in-use"
# Above the ids that useradd gives to people, and below those of systemd's dynamic users.
_SPARE_IDS = range(60800, 61184)
_LASTING_IDS = range(60700, 60800)  # For work that outlives the run, and so is never swept.
_WRITABLE_BY_ALL = (_TMP, Path("/var/tmp"), Path("/dev/shm"), Path("/run/lock"))  # noqa: S108
# Release 1.0.0 built source packages in folders of this name, with copies of the caller's credentials.
_OLD_HOMES = "gpulab-" + "[a-z0-9_]" * 8
_OLD_COPIES = {".netrc", "uv.toml"}
_OLD_WORK = {"requirements.in", "locked.txt", "wheels", "uv"}


@contextlib.contextmanager
def folder() -> Iterator[Path]:
    """Yield a new folder. Other users can pass through it, but cannot list it."""
    sweep()
    parent = _parent()
    with contextlib.ExitStack() as stack:
        try:
            made = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            stack.callback(_remove, made)
            marker = stack.enter_context(open(os.open(made / "new", os.O_RDWR | os.O_CREAT, 0o600), "r+b"))
            stack.callback(_clear, made, marker.fileno())
            wait_for_lock(marker.fileno())
            (made / "new").rename(made / _MARKER)  # Only now can another run's sweep see it.
            made.chmod(0o711)
            yield made
        except OSError as error:  # A failed write names no file, and may have been to another disk.
            room = os.statvfs(parent)
            is_full = room.f_bavail * room.f_frsize < 1e6 or (room.f_files and not room.f_favail)
            advice = disk_space.advice(str(error), parent, "TMPDIR")
            if advice and is_full:
                raise StackError(advice) from error
            raise


@contextlib.contextmanager
def spare_account() -> Iterator[Account]:
    """Root yields an account that nothing else uses, and others their own.

    It is only a number, so no entry in /etc/passwd is needed. Afterwards none of its processes or files is left.
    """
    if os.geteuid() != 0:
        yield Account.current()
        return
    for uid in random.sample(_SPARE_IDS, len(_SPARE_IDS)):
        if _has_a_name(uid) or _files_of(uid) or _processes_of(uid):
            continue
        with folder() as claim:
            # Of two runs that claim an id at once, at least one sees the other's claim.
            (claim / f"claims-{uid}").touch()
            if len([each for each in _ours() if (each / f"claims-{uid}").exists()]) == 1:
                (claim / _MARKER).write_text(str(uid), encoding="utf-8")
                yield Account("gpulab-builder", uid, uid)
                return
    raise StackError(
        f"Packages are built under an unused user id from {_SPARE_IDS[0]} to {_SPARE_IDS[-1]}, but all of those are "
        "in use on this host. Free one, or run as an ordinary user."
    )


def lasting_account(earlier: int | None, setting: str) -> Account:
    """An unused account for a build that outlives this run, with the id of its `earlier` attempt if possible.

    `setting` is the variable with which the user can name an account instead.
    """
    if os.geteuid() != 0:
        return Account.current()
    if earlier is not None and (earlier in _LASTING_IDS or earlier == Account.unprivileged().uid):
        return Account.named(str(earlier)) if _has_a_name(earlier) else Account("gpulab-builder", earlier, earlier)
    for uid in _LASTING_IDS:
        if not (_has_a_name(uid) or _processes_of(uid)):
            return Account("gpulab-builder", uid, uid)
    raise StackError(
        f"Source code is built under an unused user id from {_LASTING_IDS[0]} to {_LASTING_IDS[-1]}, but all of those "
        f"are in use on this host. Set {setting}."
    )


def end_processes(account: Account) -> None:
    """Kill all that runs under a spare account. Any other account is left alone."""
    if os.geteuid() == 0 and account.uid in _SPARE_IDS and not _has_a_name(account.uid):
        deadline = time.monotonic() + 10
        while True:
            # Sent as that account, it reaches each of its processes in one step, however fast they fork.
            run(["/bin/sh", "-c", "kill -s KILL -- -1"], timeout=60, env={}, cwd=Path("/"), account=account)
            if not _processes_of(account.uid) or time.monotonic() > deadline:
                return


def sweep() -> None:
    """Remove what this user's killed runs left."""
    for each in _ours():
        with contextlib.suppress(OSError), (each / _MARKER).open("r+b") as marker:
            if try_lock(marker.fileno()):
                _clear(each, marker.fileno())
    for each in _found(_OLD_HOMES):
        with contextlib.suppress(OSError, StackError):
            if _is_old_home(each):
                _remove(each)


def is_open_to_all(path: Path) -> bool:
    """Whether any account can read it."""
    real = Path(os.path.realpath(path))
    try:
        return bool(real.stat().st_mode & stat.S_IROTH) and all(
            each.stat().st_mode & stat.S_IXOTH for each in real.parents
        )
    except OSError:
        return False


def _parent() -> Path:
    """TMPDIR if it is usable, or else /tmp. Root's must be open to other accounts, which libpam-tmpdir's is not."""
    named = Path(os.environ.get("TMPDIR") or _TMP).absolute()
    usable = os.path.isdir(named) and os.access(named, os.W_OK | os.X_OK, effective_ids=True)
    if usable and os.geteuid() == 0:
        usable = is_open_to_all(named) and not trust.flaws(named / _PREFIX)
    return named if usable else _TMP


def _found(pattern: str) -> list[Path]:
    """The folders in the temporary places that match. Links to folders are left out."""
    matches = {each for parent in (_TMP, _parent()) for each in Path(os.path.realpath(parent)).glob(pattern)}
    return [each for each in matches if os.path.isdir(each) and not os.path.islink(each)]


def _ours() -> list[Path]:
    return [each for each in _found(f"{_PREFIX}*") if _owner(each) == os.geteuid()]


def _clear(made: Path, marker: int) -> None:
    uid = os.pread(marker, 20, 0)
    if uid.isdigit() and int(uid) in _SPARE_IDS and not _has_a_name(int(uid)):
        end_processes(Account("gpulab-builder", int(uid), int(uid)))
        for each in _files_of(int(uid)):
            _remove(each)
    for each in made.glob("*"):  # The marker goes last, so that the next run finishes this if we are killed.
        if each.name != _MARKER:
            _remove(each)
    _remove(made)


def _is_old_home(home: Path) -> bool:
    """Whether release 1.0.0 built in this folder: it shows two signs of that, and no process works in it."""
    status = home.lstat()
    if os.geteuid() not in (0, status.st_uid) or stat.S_IMODE(status.st_mode) != 0o700:
        return False
    names = set(os.listdir(home))
    signs = (
        _has_a_name(status.st_uid) and Account.named(str(status.st_uid)).name == "nobody",
        names & _OLD_COPIES,
        names & _OLD_WORK or any(each.startswith("pip-") for each in names) or names <= _OLD_COPIES,
    )
    is_recent = time.time() - status.st_mtime < 24 * 3600
    in_use = is_recent and str(home) in _readable_links("/proc/[0-9]*/cwd")
    return bool(names) and sum(map(bool, signs)) >= 2 and not in_use


def _readable_links(pattern: str) -> Iterator[str]:
    for each in glob.glob(pattern):
        with contextlib.suppress(OSError):
            yield os.readlink(each)


def _has_a_name(number: int) -> bool:
    for look_up in (pwd.getpwuid, grp.getgrgid):
        with contextlib.suppress(KeyError):
            return bool(look_up(number))
    return False


def _processes_of(uid: int) -> list[str]:
    """The status files of a user's processes, except zombies."""
    found = []
    for file in glob.glob("/proc/[0-9]*/status"):
        with contextlib.suppress(OSError):
            status = Path(file).read_bytes()
            if f"\nUid:\t{uid}\t".encode() in status and b"\nState:\tZ" not in status:
                found.append(file)
    return found


def _files_of(uid: int) -> list[Path]:
    return [each for parent in {*_WRITABLE_BY_ALL, _parent()} for each in parent.glob("*") if _owner(each) == uid]


def _owner(path: Path) -> int | None:
    try:
        return path.lstat().st_uid
    except OSError:
        return None


def _remove(path: Path) -> None:
    """Delete a file or a folder without following a link."""
    with contextlib.suppress(OSError):
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)
    if os.path.lexists(path) and not path.is_symlink() and os.geteuid() != 0:  # A build made a folder read-only.
        run(["chmod", "-R", "u+rwx", path], timeout=600)
        shutil.rmtree(path, ignore_errors=True)
