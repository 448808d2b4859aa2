"""Chooses the account that runs an interpreter.

Whoever can write to an environment decides what it does. So root never runs one that another user can change.
"""

from __future__ import annotations

import dataclasses
import glob
import os
import pwd
import stat
from pathlib import Path

from .._base import trust
from .._base.errors import StackError
from .._base.process import Account, run
from .._contracts.doctor import CheckupRequest
from . import frameworks
from .discovery import Interpreter


def asker(request: CheckupRequest) -> Account:
    """The user whose view is wanted: the named one, or whoever connected."""
    name = request["user"]
    account = Account.named(name) if name else Account.current()
    if os.geteuid() != 0 and account.uid != os.geteuid():
        raise StackError(
            f"Only root can examine the host as the user '{name}'. Use --become, or leave {request['user_setting']} "
            "unset."
        )
    if not name and account.uid == 0 and "SUDO_USER" in os.environ:
        return Account.named(os.environ["SUDO_USER"])
    return account


def ordinary(account: Account) -> Account:
    """The account itself, unless it is root. Root is replaced by `nobody`, with the groups that may open the GPUs."""
    return account if account.uid else _guest()


def home(account: Account) -> str:
    if account.uid == os.geteuid():
        return os.path.expanduser("~")
    return pwd.getpwuid(account.uid).pw_dir


def runner(interpreter: Interpreter, asking: Account) -> Account:
    """The account that runs this interpreter. Raises StackError if there is no safe one."""
    if os.geteuid() != 0:
        if not interpreter.named and not is_own_or_shared(interpreter, asking):
            raise StackError("it is another user's; use --become, or name it in gpu_host_doctor_interpreters")
        return asking
    flaws = _flaws(interpreter)
    if _owner(flaws):
        try:
            return Account.named(str(_owner(flaws)))
        except StackError:  # Its user is gone.
            return _guest()
    if flaws:  # Others can write to it. The asker must not run it either, since the asker can often become root.
        return _guest()
    candidate = ordinary(asking)
    if interpreter.prefix == "/usr" and not asking.uid and frameworks.installed_in(f"{home(asking)}/.local"):
        return asking  # Only root can read what it installed with `pip install --user`.
    sealed = any(map(_is_closed_to_all_but_root, Path(interpreter.prefix, "bin").parents))
    reaches = not sealed or run(["test", "-x", interpreter.path], timeout=60, account=candidate).ok
    return candidate if reaches else Account.current()


def whose_shell(running: Account, asking: Account) -> Account:
    """Whose shell files apply. `nobody` has none, and stands in for whoever asks."""
    return asking if running.name == "nobody" else running


def owner(path: str) -> str | None:
    try:
        return pwd.getpwuid(os.stat(path).st_uid).pw_name
    except (OSError, KeyError, ValueError):
        return None


def is_own_or_shared(interpreter: Interpreter, account: Account) -> bool:
    return _owner(_flaws(interpreter)) in (0, account.uid)


def _flaws(interpreter: Interpreter) -> list[trust.Flaw]:
    """The places where someone other than root decides what it runs: first the environment, then what is above it."""
    tops = ["/usr", "/usr/local"] if interpreter.prefix == "/usr" else [interpreter.prefix]
    sites = [f"{glob.escape(top)}/lib*/python3*/*-packages{below}" for below in ("", "/*") for top in tops]
    packages = [each for pattern in sites for each in glob.glob(pattern)]
    paths = [interpreter.prefix, f"{interpreter.prefix}/bin", *packages, interpreter.path]
    found = [flaw for path in paths for flaw in reversed(trust.flaws(path, uid=0))]
    return sorted(found, key=lambda flaw: flaw.path in Path(interpreter.prefix).parents)


def _owner(flaws: list[trust.Flaw]) -> int:
    """The first user other than root who owns one of these places, or 0."""
    return next((flaw.owner for flaw in flaws if flaw.owner), 0)


def _is_closed_to_all_but_root(folder: Path) -> bool:
    try:
        status = folder.stat()
    except OSError:
        return False
    return not (status.st_mode & stat.S_IXOTH or (status.st_mode & stat.S_IXGRP and status.st_gid))


def _guest() -> Account:
    """`nobody`, with the groups that own the GPUs' device nodes."""
    nodes = ["/dev/kfd", *glob.glob("/dev/dri/renderD*"), *glob.glob("/dev/nvidia[0-9c]*")]
    groups = {os.stat(node).st_gid for node in nodes if os.path.exists(node)} - {0}
    return dataclasses.replace(Account.unprivileged(), extra_groups=tuple(sorted(groups)))
