"""Child processes that cannot hang their caller, optionally as another user.

AnsibleModule.run_command has no timeout, and it would wait for ever on an
nvidia-smi that is stuck in the kernel.
"""

from __future__ import annotations

import contextlib
import os
import pwd
import signal
import subprocess
import time
from dataclasses import dataclass
from typing import Callable, Iterator, Mapping, Sequence

from . import progress
from .errors import StackError
from .text import tail

# A script that keeps our locks if we are killed: it waits for its input to close, and then for the process $0 to end.
_OUTLAST = """
read -r line
while read -r status < "/proc/$0/stat"; do case $status in *") Z "*) break;; esac; sleep 0.2; done
"""
_LOOK_SECONDS = 0.1  # How often `until` is asked.
_held_locks: list[int] = []


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    extra_groups: tuple[int, ...] = ()

    @classmethod
    def named(cls, name: str) -> Account:
        try:
            entry = pwd.getpwuid(int(name)) if name.isdigit() else pwd.getpwnam(name)
        except KeyError:
            raise StackError(f"There is no user '{name}' on this host. Name one that exists.") from None
        return cls(entry.pw_name, entry.pw_uid, entry.pw_gid)

    @classmethod
    def current(cls) -> Account:
        try:
            return cls.named(str(os.geteuid()))
        except StackError:  # Containers often run under an id that has no name.
            return cls(str(os.geteuid()), os.geteuid(), os.getegid())

    @classmethod
    def unprivileged(cls) -> Account:
        return cls.named("nobody") if os.geteuid() == 0 else cls.current()


@dataclass(frozen=True)
class Completed:
    status: int | None  # None: killed at the timeout.
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def ending(self) -> str:
        if self.status is None:
            return "did not finish in time"
        if self.status < 0:
            names = {int(each): each.name for each in signal.Signals}
            return f"was killed by {names.get(-self.status, f'signal {-self.status}')}"
        return f"exited with status {self.status}"

    @property
    def output(self) -> str:
        return tail(self.stdout + "\n" + self.stderr)


def never() -> bool:
    return False


def switch_to(account: Account, groups: Sequence[int]) -> None:
    """Become that user for good. It serves as a `preexec_fn`, because Popen(user=...) needs Python 3.9."""
    os.setgroups(groups)
    os.setgid(account.gid)
    os.setuid(account.uid)


def run(
    argv: Sequence[str | os.PathLike[str]],
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    cwd: os.PathLike[str] | None = None,
    account: Account | None = None,
    until: Callable[[], bool] | None = None,
) -> Completed:
    """Run a program to its end or to the timeout, and return what it printed.

    With `until`, it is also killed as soon as that returns true, and its children are killed when it ends.
    """
    other = account if account and account.uid != os.geteuid() else None
    groups = [*os.getgrouplist(other.name, other.gid), *other.extra_groups] if other else []

    def drop_privileges() -> None:
        if other:
            switch_to(other, groups)
        else:  # We act as another user for now, and the child must not be able to switch back.
            os.setresgid(*[os.getegid()] * 3)
            os.setresuid(*[os.geteuid()] * 3)

    try:
        child = subprocess.Popen(  # pylint: disable=ansible-bad-function,subprocess-popen-preexec-fn
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            preexec_fn=drop_privileges if other or os.getuid() != os.geteuid() else None,  # noqa: PLW1509
        )
    except OSError as error:
        return Completed(127, "", str(error))
    try:
        with _locks_kept_for(child):
            return _wait(child, time.monotonic() + timeout, until)
    except BaseException:
        _kill(child)
        raise


@contextlib.contextmanager
def holding(lock: int) -> Iterator[None]:
    """Keep the lock on this descriptor until each program that we start has ended, even if we are killed first.

    The programs do not inherit it, since a daemon that one of them leaves behind would hold it for ever.
    """
    _held_locks.append(lock)
    try:
        yield
    finally:
        _held_locks.remove(lock)


@contextlib.contextmanager
def _locks_kept_for(child: subprocess.Popen[str]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if _held_locks:
            keeper = subprocess.Popen(  # pylint: disable=ansible-bad-function
                ["/bin/sh", "-c", _OUTLAST, str(child.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                cwd="/",
                start_new_session=True,
                pass_fds=_held_locks,
            )
            stack.enter_context(keeper)
            stack.callback(keeper.kill)
        yield


def _wait(child: subprocess.Popen[str], deadline: float, until: Callable[[], bool] | None) -> Completed:
    while (left := deadline - time.monotonic()) > 0 and not (until and (child.poll() is not None or until())):
        had_ended = child.poll() is not None
        try:
            stdout, stderr = child.communicate(timeout=min(left, _LOOK_SECONDS if until else 1))
            if until:
                _kill_group(child)
            return Completed(child.returncode, stdout, stderr)
        except subprocess.TimeoutExpired as waiting:
            progress.keep_printed(waiting.stdout or b"")
            if had_ended:  # A daemon that it started holds its output open.
                stdout, stderr = ((each or b"").decode(errors="replace") for each in (waiting.stdout, waiting.stderr))
                return Completed(child.returncode, stdout, stderr)
    return Completed(child.poll() if until else None, *_kill(child))


def _kill_group(child: subprocess.Popen[str]) -> None:
    with contextlib.suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)


def _kill(child: subprocess.Popen[str]) -> tuple[str, str]:
    _kill_group(child)
    try:
        return child.communicate(timeout=1)
    except subprocess.TimeoutExpired:  # Stuck in the kernel, where no signal reaches it.
        return "", ""
