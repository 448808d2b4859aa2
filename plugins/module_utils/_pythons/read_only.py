"""Runs people's shell scripts so that they can read their home, but cannot change it.

Linux has two means for that, and each is missing on some hosts, so we apply both: a private read-only mount, which
needs root outside a container, and Landlock, which needs Linux 5.13. Both hold for one thread and its children.
"""

from __future__ import annotations

import ctypes
import os
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, TypeVar

Result = TypeVar("Result")

# From Linux's sched.h, mount.h, prctl.h and landlock.h. These system calls have one number on all architectures.
_CLONE_NEWNS = 0x20000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_SLAVE = 1, 32, 4096, 16384, 1 << 19
_KEPT_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC  # A remount would clear them. mount() has the same numbers.
_PR_SET_NO_NEW_PRIVS = 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _RULE_PATH_BENEATH = 1
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14


class UnavailableError(Exception):
    """This host offers neither means."""


def call(work: Callable[[], Result], home: str, scratch: Path) -> Result:
    """Call `work`, whose child processes cannot write in `home`. They can write in `scratch`."""

    def confined() -> Result:
        libc = ctypes.CDLL(None)
        mounted = _mount_read_only(libc, home, scratch)
        if not (_allow_writing_only_in(libc, scratch) or mounted):
            raise UnavailableError
        return work()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(confined).result()


def _mount_read_only(libc: ctypes.CDLL, home: str, scratch: Path) -> bool:
    def mount(source: bytes | None, target: bytes, flags: int) -> bool:
        return bool(libc.mount(source, target, None, ctypes.c_ulong(flags), None) == 0)

    real = Path(os.path.realpath(home))
    # The dot makes an automounter mount the home now, before we stop sharing mounts with it.
    os.path.exists(f"{real}/.")
    if real in scratch.resolve().parents or libc.unshare(_CLONE_NEWNS) != 0:
        return False
    folder = os.fsencode(real)
    return (
        mount(None, b"/", _MS_REC | _MS_SLAVE)  # So that the next two mounts never reach the rest of the host.
        and mount(folder, folder, _MS_BIND | _MS_REC)
        and mount(None, folder, _MS_BIND | _MS_REMOUNT | _MS_RDONLY | os.statvfs(folder).f_flag & _KEPT_FLAGS)
    )


def _allow_writing_only_in(libc: ctypes.CDLL, scratch: Path) -> bool:
    def system_call(*arguments: int | bytes | None) -> int:
        return int(libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))

    version = system_call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 1:
        return False
    writing = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER * (version >= 2) | _TRUNCATE * (version >= 3)
    ruleset = system_call(_CREATE_RULESET, struct.pack("=Q", writing), 8, 0)
    if ruleset < 0:
        return False
    try:
        for path, allowed in ((scratch, writing), (os.devnull, _WRITE_FILE)):
            descriptor = os.open(path, os.O_PATH)
            system_call(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
        libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        return system_call(_RESTRICT_SELF, ruleset, 0) == 0
    finally:
        os.close(ruleset)
