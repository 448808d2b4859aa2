"""Finds the environments of a host that hold a framework, without running any of them."""

from __future__ import annotations

import contextlib
import glob
import itertools
import json
import os
import time
from dataclasses import dataclass
from typing import Iterator

from .._base.escaping import escaped, real_path
from .._contracts.environment_request import framework_of
from .._envs.layout import Layout
from . import frameworks
from .framework_traits import FrameworkTraits

_SECONDS = 10
# Only this many of a folder's entries are looked at. A folder with more holds data, not environments.
_MOST_ENTRIES = 500
# The search goes deeper into folders of these names, which hold environments.
_COLLECTIONS = ("envs", "versions", "virtualenvs", "share")
_SHARED = ("/opt", "/srv", "/usr/local")
_RECORD = ".gpulab/generation.json"
_LONGEST_RECORD = 2**22


@dataclass(frozen=True)
class Interpreter:
    path: str
    ours: bool = False
    named: bool = False

    @property
    def prefix(self) -> str:
        return os.path.realpath(os.path.dirname(os.path.dirname(self.path)))

    @property
    def planned_for(self) -> list[FrameworkTraits]:
        """The framework that an environment of ours was built for, if any."""
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
            name = framework_of(json.loads(_start_of(f"{self.prefix}/{_RECORD}", _LONGEST_RECORD))["labels"])
            return [each for each in frameworks.FRAMEWORKS if each.name == name]
        return []

    @property
    def framework(self) -> FrameworkTraits:
        """Its main one, as far as its folder tells. A Python without any is taken for the default one."""
        return (self.planned_for or frameworks.installed_in(self.prefix) or [frameworks.DEFAULT])[0]


class InterpreterSearch:
    """A search of the usual places. Afterwards `closed` and `unfinished` say where it could not look."""

    def __init__(self, layout: Layout, home: str) -> None:
        self._layout = layout
        self._home = home
        self._deadline = time.monotonic() + _SECONDS
        self.closed: list[str] = []
        self.unfinished = False

    def interpreters(self) -> list[Interpreter]:
        """Our own environments come first, then those in the given home, then the rest."""
        homes = list(dict.fromkeys([self._home, os.path.expanduser("~"), *self._children("/home")]))
        roots = [str(self._layout.root), "/opt/gpulab", *(f"{home}/.local/share/gpulab" for home in homes)]
        prefixes = [prefix for root in roots for prefix in self._children(f"{root}/envs")]
        for top in (*homes, *_SHARED):
            prefixes += [*_listed_by_conda(top), top, *self._below(top, 2)]
        found: dict[str, Interpreter] = {}
        for prefix in prefixes:
            python = next(filter(os.path.lexists, (f"{prefix}/bin/python", f"{prefix}/bin/python3")), None)
            if python and frameworks.installed_in(prefix) and not _is_out_of_use(prefix):
                found.setdefault(os.path.realpath(prefix), Interpreter(python, _is_ours(python)))
        of_the_system = ("/usr", "/usr/local", f"{self._home}/.local")
        if any(map(frameworks.installed_in, of_the_system)) and "/usr/local" not in found:
            found.setdefault("/usr", Interpreter("/usr/bin/python3"))
        return list(found.values())

    def _below(self, folder: str, depth: int) -> Iterator[str]:
        for child in self._children(folder):
            yield child
            if depth > 1 or os.path.basename(child) in _COLLECTIONS:
                yield from self._below(child, depth - 1) if depth > -2 else ()

    def _children(self, folder: str) -> list[str]:
        if time.monotonic() > self._deadline:
            self.unfinished = True
            return []
        try:
            with os.scandir(folder) as entries:
                return sorted(each.path for each in itertools.islice(entries, _MOST_ENTRIES) if os.path.isdir(each))
        except PermissionError:
            self.closed += [folder] if os.path.dirname(folder) == "/home" else []
        except OSError:
            pass
        return []


def named(path: str, home: str) -> Interpreter:
    """The interpreter that a user means by the path of a Python or of its environment."""
    whole = expanded(path, home)
    # Root cannot look into a home on NFS, so there the name decides.
    is_folder = os.path.isdir(whole) or not (os.path.lexists(whole) or os.path.basename(whole).startswith("python"))
    python = f"{whole}/bin/python" if is_folder else whole
    return Interpreter(python, _is_ours(python), named=True)


def expanded(path: str, home: str) -> str:
    return real_path(os.path.normpath(home + path[1:] if path.startswith("~/") else os.path.expanduser(path)))


def has_gpu_packages(interpreter: Interpreter) -> bool:
    marks = ("lib/libcudnn.so*", *(f"lib/python3*/site-packages/{each}" for each in ("nvidia/cudnn", "*[_+]rocm*")))
    return any(glob.glob(f"{glob.escape(interpreter.prefix)}/{mark}") for mark in marks)


def _is_ours(python: str) -> bool:
    return os.path.exists(f"{os.path.dirname(os.path.dirname(python))}/{_RECORD}")


def _is_out_of_use(prefix: str) -> bool:
    """Whether this is the folder of one of our generations. The one in use is found through its link instead."""
    return os.path.isdir(f"{prefix}/.gpulab") and not os.path.islink(prefix)


def _listed_by_conda(home: str) -> list[str]:
    lines = os.fsdecode(_start_of(f"{home}/.conda/environments.txt", 2**16)).splitlines()
    return [line for line in lines if line.startswith("/") and escaped(line).isprintable()]


def _start_of(file: str, size: int) -> bytes:
    if os.path.isfile(file):
        with contextlib.suppress(OSError), open(file, "rb") as stream:
            return stream.read(size)
    return b""
