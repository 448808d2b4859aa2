"""Docker's daemon on this host: its settings file, and having it read that again."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from ..._base import stored
from ..._base.commands import must
from ..._base.errors import StackError
from ..._base.sysroot import Sysroot
from ..._envs.container import docker_run

_USUAL = "/etc/docker/daemon.json"
_RELOAD_SECONDS = 30


@dataclass(frozen=True)
class Daemon:
    pid: int | None  # None: it is not running.
    arguments: list[str]

    @classmethod
    def found(cls, root: Sysroot) -> Daemon:
        """The daemon that root runs on the host itself. A rootless one, or one in a container, does not count."""
        for pid in filter(str.isdigit, root.names("/proc")):
            with contextlib.suppress(OSError):
                if root.text(f"/proc/{pid}/comm") == "dockerd" and _is_the_hosts(root, pid):
                    return cls(int(pid), root.text(f"/proc/{pid}/cmdline").replace("=", "\0").split("\0"))
        return cls(None, [])

    @property
    def file(self) -> Path:
        named = [value for option, value in zip(self.arguments, self.arguments[1:]) if option == "--config-file"]
        return Path(os.path.realpath(named[-1] if named else _USUAL))

    def read(self) -> bytes:
        return self.file.read_bytes() if self.file.exists() else b""

    def containers(self) -> list[str]:
        listed = (docker_run.program(), "ps", "--format={{.Names}}")
        return must("Listing the containers", *listed, timeout=120).split() if self.pid else []

    def configure(self, content: bytes, *, with_nvidia: bool) -> None:
        """Write the file and reload Docker, which stops no container. If Docker rejects it, put the old one back."""
        before = self.read()
        # A reload leaves a setting as it is when its key is missing.
        spelt_out = content if with_nvidia else json.dumps({"runtimes": {}, **json.loads(content)}).encode()
        self._write(spelt_out)
        if self.pid and not self._reloads(self.pid, with_nvidia=with_nvidia):
            self._write(before or b"{}\n")
            raise StackError(
                f"Docker did not accept the new {self.file}, so the old one was restored. See `journalctl -u docker`."
            )
        if spelt_out != content:
            self._write(content)

    def _reloads(self, pid: int, *, with_nvidia: bool) -> bool:
        os.kill(pid, signal.SIGHUP)
        deadline = time.monotonic() + _RELOAD_SECONDS
        while ("nvidia" in docker_run.runtimes()) != with_nvidia:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.3)
        return True

    def _write(self, content: bytes) -> None:
        """Replace the file, keeping its owner and mode, since it can hold a proxy's password."""
        before = self.file.stat() if self.file.exists() else None
        with stored.replacing(self.file) as draft, draft.open("wb") as stream:
            if before:
                os.fchown(stream.fileno(), before.st_uid, before.st_gid)
                os.fchmod(stream.fileno(), before.st_mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())


def _is_the_hosts(root: Sysroot, pid: str) -> bool:
    status = root.fields(f"/proc/{pid}/status", ":")
    return status.get("Uid", "").startswith("0\t") and len(status.get("NSpid", pid).split()) == 1
