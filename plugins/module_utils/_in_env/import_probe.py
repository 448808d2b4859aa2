"""Imports the user's packages beside the framework. Run by an environment's Python, from 3.6 on.

This process imports the framework once. A fork of it then imports module after module, so that shared dependencies
load only once. The first failure ends that fork, and the next one starts with the module that failed: a module is
blamed only for what it does with nothing but the framework before it.
"""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

import faulthandler
import importlib
import json
import mmap
import os
import signal
import sys
import tempfile
import time
import traceback
from typing import IO, TYPE_CHECKING

from .installed_modules import InstalledModules, main_modules
from .probing import cause_of, say

if TYPE_CHECKING:
    from .._contracts.probe_answers import ImportRequest

_LOG_BYTES = 8000


class _Fork:
    """One process that imports modules until one fails."""

    def __init__(self, modules: "list[str]", log: "IO[bytes]") -> None:
        self._modules = modules
        self._log = log
        # Packages cannot close shared memory, as they could a pipe.
        self._imported, self._error = mmap.mmap(-1, 8), mmap.mmap(-1, 8192)

    @property
    def imported(self) -> int:
        return int.from_bytes(self._imported[:], "big")

    def run(self, seconds: float) -> "dict[str, object]":
        """Return how the last import ended, which matters only if some modules are left."""
        child = os.fork()
        if not child:
            try:
                self._import_all()
            finally:
                os._exit(0)
        status = self._wait(child, seconds)
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_BYTES))
        error, log = (each.decode(errors="replace") for each in (self._error[:].rstrip(b"\0"), self._log.read()))
        return {"error": error, "status": status, "log": log}

    def _import_all(self) -> None:
        own = os.getpid()
        for stream in (1, 2):
            os.dup2(self._log.fileno(), stream)
        faulthandler.enable(2)
        for number, module in enumerate(self._modules, 1):
            try:
                importlib.import_module(module)
            except BaseException as error:  # noqa: BLE001 - a call of sys.exit is a finding too
                if os.getpid() == own:
                    self._error.write(cause_of(error).encode(errors="replace")[: len(self._error)])
                    os.write(2, traceback.format_exc().encode(errors="replace"))
                return
            if os.getpid() != own:  # The module forked, and this is its child.
                return
            self._imported[:] = number.to_bytes(8, "big")

    def _wait(self, child: int, seconds: float) -> "int | None":
        """Return its status as subprocess does, or None if one import took too long."""
        seen, since = 0, time.monotonic()
        while time.monotonic() - since < seconds:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
            if self.imported != seen:
                seen, since = self.imported, time.monotonic()
            time.sleep(0.01)
        os.kill(child, signal.SIGKILL)  # It is not waited for, since it may be stuck in the kernel.
        return None


def _chosen(request: "ImportRequest", search_path: "list[str]") -> "list[tuple[str, str]]":
    """Each package with each of its modules to import."""
    installed, chosen = InstalledModules(search_path), []
    for names, find in ((request["pip"], installed.of_pip), (request["conda"], installed.of_conda)):
        for package in names:
            modules = find(package)
            deeper = [each for each in request["deeper"].get(package, []) if each in modules]
            chosen += [(package, module) for module in (*main_modules(package, modules), *deeper)]
    skipped = tuple(each + "." for each in request["skipped_modules"])
    return [each for each in chosen if not (each[1] + ".").startswith(skipped)]


def import_packages(request: "ImportRequest", search_path: "list[str]") -> None:
    """Import the framework, unless this process has already, and report on each package. Only forks import those.

    `search_path` is sys.path from before the framework's import. Keras tries OpenCV, which leaves its own folder
    there when it fails.
    """
    del sys.argv[1:]  # Some packages read the arguments as they are imported.
    left = _chosen(request, search_path)
    say(modules=left)
    if left and request["framework"]:
        importlib.import_module(request["framework"])
    while left:
        with tempfile.TemporaryFile(buffering=0) as log:
            fork = _Fork([module for __, module in left], log)
            ending = fork.run(request["seconds"])
        outcomes: "list[object]" = [None] * fork.imported if fork.imported else [ending]
        say(outcomes=outcomes)
        left = left[len(outcomes) :]


def main() -> None:
    import_packages(json.loads(sys.argv[1]), sys.path)
    os._exit(0)  # Tearing a framework down takes a second, and can hang.
