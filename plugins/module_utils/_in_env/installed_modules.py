"""Finds the modules by which an installed package is used, from its list of files. It runs on Python 3.6 and later."""

import csv
import glob
import importlib.machinery
import json
import os
import re
import sys
from typing import Iterable, Iterator

# Packages ship these by accident, and importing one may run a test suite or a build.
_STRAY = re.compile(r"tests?|test_\w+|conftest|setup|docs?|examples?|samples?|demos?|benchmarks?|scripts?|build|__\w+")
_MOST_LOOSE = 3  # A namespace with more single modules is a collection, of which nobody needs all.


def _key(name: str) -> str:
    return re.sub(r"[-_.]", "", name).lower()


def _lines(path: str) -> "list[str]":
    if not os.path.isfile(path):
        return []
    with open(path, encoding="utf-8", errors="replace") as file:
        return list(filter(None, file.read().splitlines()))


class InstalledModules:
    """The packages that this Python sees, which in a container include the image's."""

    def __init__(self, search_path: "Iterable[str]") -> None:
        self._folders = [os.path.realpath(each) for each in search_path if "-packages" in each]
        self._distributions: "dict[str, str]" = {}
        for folder in self._folders:
            for path in sorted(glob.glob(glob.escape(folder) + "/*.*-info")):
                name = os.path.splitext(os.path.basename(path))[0].partition("-")[0]
                self._distributions.setdefault(_key(name), path)
        records = glob.glob(glob.escape(sys.prefix) + "/conda-meta/*-*-*.json")
        self._conda = {os.path.basename(path).rsplit("-", 2)[0]: path for path in records}

    def of_pip(self, name: str) -> "dict[str, bool]":
        """All of a distribution's modules, and whether each is a package. It has none if it is not installed."""
        info = self._distributions.get(_key(name))
        if not info:
            return {}
        files = [os.path.join(os.path.dirname(info), row[0]) for row in csv.reader(_lines(info + "/RECORD"))]
        files += [os.path.join(info, line) for line in _lines(info + "/installed-files.txt")]
        if files:
            return self._modules(files)
        # A Linux distribution's package, in an image, lists only its top folders.
        return {each: True for each in _lines(info + "/top_level.txt") if each.isidentifier()}

    def of_conda(self, name: str) -> "dict[str, bool]":
        """The same for conda. A package without modules stands for its namesakes: opencv for py-opencv."""
        if name not in self._conda:
            return {}
        record = json.loads("".join(_lines(self._conda[name])))
        found = self._modules(os.path.join(os.path.realpath(sys.prefix), each) for each in record.get("files", []))
        needed = [] if found else [each.split()[0] for each in record.get("depends", [])]
        for other in needed:
            if other != name and f"-{name}-" in f"-{other}-":
                found.update(self.of_conda(other))
        return found

    def _modules(self, files: "Iterable[str]") -> "dict[str, bool]":
        # A .pth file can put a folder inside site-packages on the path, so the deepest one counts.
        folders = sorted((each + "/" for each in self._folders), key=len, reverse=True)
        found = {}
        for file in (os.path.normpath(each) for each in files if each.endswith((".py", ".so"))):
            folder = next(filter(file.startswith, folders), None)
            *parts, last = file[len(folder or "") :].split("/")
            stem, dot, suffix = last.partition(".")
            is_library = suffix == "so" and stem.startswith("lib")
            names = parts if stem == "__init__" else [*parts, stem]
            is_module = dot + suffix in importlib.machinery.all_suffixes() and not is_library
            if folder and is_module and names and all(each.isidentifier() for each in names):
                found[".".join(names)] = stem == "__init__"
        return found


def _parents(module: str) -> "Iterator[str]":
    while "." in module:
        module = module.rpartition(".")[0]
        yield module


def main_modules(package: str, modules: "dict[str, bool]") -> "list[str]":
    """Those of a package's modules that its users import first.

    That is the one with the package's name, if there is one: what comes beside it often needs an optional package.
    """
    namesakes = sorted(each for each in modules if _key(each) == _key(package))
    if namesakes:
        return namesakes[-1:]  # Of Cython and cython, the one in lower case.
    tops = [each for each in sorted(modules) if not any(modules.get(parent) for parent in _parents(each))]
    tops = [each for each in tops if not any(map(_STRAY.fullmatch, each.split(".")))]
    public = [each for each in tops if "._" not in "." + each] or tops
    whole = [each for each in public if modules[each] or "." not in each]
    return whole or (public if len(public) <= _MOST_LOOSE else [])
