"""pyproject.toml: what `pip install .` would install beside the project itself, also from Poetry's tables."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from . import limits, misfits, poetry, requirements, values, versions

# All that is read of a file.
KEYS = (
    *(f"project.{key}" for key in ("name", "requires-python", "dependencies", "optional-dependencies", "dynamic")),
    "dependency-groups",
    *(f"tool.poetry.{key}" for key in ("name", "dependencies", "dev-dependencies", "group", "extras", "source")),
    *(f"tool.uv.{key}" for key in ("sources", "index", "index-url", "extra-index-url", "find-links")),
    *(f"tool.uv.{key}" for key in ("constraint-dependencies", "override-dependencies")),
    *("tool.pdm.source", "tool.setuptools.dynamic.dependencies", "tool.pixi.dependencies"),
)
_PARTS = re.compile(r"([\w.-]+)\s*(?:\[([^]]*)\])?[^;]*(;.*)?")


def load(text: str, path: str) -> dict[str, Any]:
    """Python 3.10 has no TOML parser, but pip brings one."""
    for name in ("tomllib", "tomli", "pip._vendor.tomli"):
        with contextlib.suppress(ImportError):
            try:
                document: dict[str, Any] = importlib.import_module(name).loads(text)
            except (ValueError, RecursionError) as error:
                raise StackError(f"{path} is not valid TOML: {values.shown(error)}. Correct it.") from None
            return document
    raise StackError(f"Reading {path} needs Python 3.11 on the controller, or `pip install tomli` beside Ansible.")


def at(document: object, key: str) -> object:
    for part in key.split("."):
        document = document.get(part) if isinstance(document, dict) else None
    return document


def read(path: str, read: requirements.Reader, chosen: Sequence[str] = ()) -> requirements.Requirements:
    """`chosen` are the names of the extras and groups to install too."""
    project = _Project(load(read(path), path), path)
    groups, names = project.groups(), [*map(project_name, chosen)]
    lines = project.expanded([*project.main(is_needed=not chosen), *project.of_groups(names, groups)], groups, names)
    found = requirements.from_lines([*project.indexes(), *project.with_sources(lines)], path, read)
    others = {name: each for name, each in groups.items() if name not in names}
    file, changes = os.path.basename(path), misfits.Changes()
    for name in others:
        changes.tell(f"these extras and groups are left out, unless you name them as in {file}[NAME]", name)
    for name in (each for each in project.narrowed if each in map(project_name, found.wanted)):
        changes.tell("these allow several ranges of versions, of which only the highest is taken", name)
    for key in ("tool.uv.override-dependencies", "tool.pixi.dependencies"):
        if project.has(key):
            changes.tell("these tables are not read", key)
    constraints = requirements.from_list(project.texts("tool.uv.constraint-dependencies"), path)
    return dataclasses.replace(
        found,
        constraints=[*found.constraints, *constraints],
        notes=[*changes.notes(file), *found.notes],
        optional=[[line for line in each if "@" not in line] for each in others.values()],
    )


class _Project:
    """Its lines are as a requirements file would have them."""

    def __init__(self, document: dict[str, Any], path: str) -> None:
        self._document, self._path = document, path
        self.narrowed: list[str] = []
        # The places that packages come from instead of the index: uv's by the project, and Poetry's by the line.
        self._sources = {project_name(name): each for name, each in self._table("tool.uv.sources").items()}
        self._poetry_sources: dict[str, dict[str, object]] = {}

    def has(self, key: str) -> bool:
        return at(self._document, key) is not None

    def texts(self, key: str) -> list[str]:
        return values.texts(at(self._document, key), f"{key} in {self._path}")

    def main(self, *, is_needed: bool) -> list[str]:
        of_poetry = self._of_poetry(self._table("tool.poetry.dependencies"), optional=False)
        what = f"requires-python in {self._path}"
        python = ["python" + versions.specifier(each, what) for each in self.texts("project.requires-python")]
        files = self.texts("tool.setuptools.dynamic.dependencies.file")
        if self.has("project.dependencies"):  # Poetry's table then only says where they come from.
            self._sources.update({project_name(line): each for line, each in self._poetry_sources.items()})
            python += [each for each in of_poetry if project_name(each) == "python"]
            return [*python, *self.texts("project.dependencies")]
        is_stated = self.has("project") and "dependencies" not in self.texts("project.dynamic")
        if is_needed and not (of_poetry or files or is_stated):
            raise StackError(
                f"{self._path} lists no dependencies under [project] or [tool.poetry]. If setup.py or another tool "
                "has them, put them in a requirements file, and give that."
            )
        return [*python, *of_poetry, *(f"-r {shlex.quote(each)}" for each in files)]

    def groups(self) -> dict[str, list[str]]:
        """The extras and the groups of every kind, by name. One that includes another has the line `[other]`."""
        found: dict[str, list[str]] = {}

        def add(name: str, lines: list[str]) -> None:
            found.setdefault(project_name(name), []).extend(lines)

        for key in ("project.optional-dependencies", "dependency-groups"):
            for name, entries in self._table(key).items():
                what = f"{name} in {self._path}"
                given = values.sequence(entries, what)
                included = [each.get("include-group") for each in given if isinstance(each, dict)]
                add(name, values.texts([each for each in given if not isinstance(each, dict)], what))
                add(name, [f"[{each}]" for each in values.texts(included, what)])
        optional = self._of_poetry(self._table("tool.poetry.dependencies"), optional=True)
        for name, members in self._table("tool.poetry.extras").items():
            projects = [*map(project_name, values.texts(members, f"{name} in {self._path}"))]
            add(name, [each for each in optional if project_name(each) in projects])
        tables = [(name, at(each, "dependencies")) for name, each in self._table("tool.poetry.group").items()]
        for name, table in (*tables, ("dev", at(self._document, "tool.poetry.dev-dependencies"))):
            if table:
                add(name, self._of_poetry(values.mapping(table, f"{name} in {self._path}"), optional=False))
        return found

    def of_groups(self, names: list[str], groups: dict[str, list[str]]) -> list[str]:
        for name in (each for each in names if each not in groups):
            known = f"It has {listing(groups)}." if groups else "It has none."
            raise StackError(f"{self._path} has no extra or group '{values.shown(name)}'. {known}")
        return [line for name in names for line in groups[name]]

    def expanded(self, lines: list[str], groups: dict[str, list[str]], taken: list[str]) -> list[str]:
        """Replace the lines that name groups, or the project's own extras. Their names are added to `taken`."""
        own = [*map(project_name, [*self.texts("project.name"), *self.texts("tool.poetry.name")])]
        pending, found = lines[::-1], []
        while pending:
            line = pending.pop()
            if line.startswith("[") or project_name(line) in own:
                named = re.findall(r"[\w.-]+", "".join(re.findall(r"\[(.*?)\]", line)[:1]))
                names = [each for each in dict.fromkeys(map(project_name, named)) if each not in taken]
                taken += names
                pending += self.of_groups(names, groups)[::-1]
            else:
                found.append(line)
                limits.require(len(found), limits.ENTRIES, self._path, "requirements")
        return found

    def indexes(self) -> Iterator[str]:
        """Those that any package may come from, as pip's options."""
        for table in self._indexes():
            if table.get("url") and not (table.get("explicit") or table.get("priority") == "explicit"):
                yield self._option(table["url"])
        for key in ("index-url", "extra-index-url", "find-links"):
            yield from (f"--{key} {shlex.quote(each)}" for each in self.texts(f"tool.uv.{key}"))

    def with_sources(self, lines: list[str]) -> Iterator[str]:
        """A package that has a source of its own must never be looked up on the index by its bare name."""
        for line in lines:
            given = self._poetry_sources.get(line) or self._sources.get(project_name(line))
            parts, what = _PARTS.fullmatch(line), f"The source of {project_name(line)} in {self._path}"
            if not (given and parts):
                yield line
                continue
            for source in (values.mapping(each, what) for each in (given if isinstance(given, list) else [given])):
                name, extras, marker = parts.groups("")
                markers = [each for each in (marker[1:], *values.texts(source.get("marker"), what)) if each]
                marker = " ; " + " and ".join(f"({each})" for each in markers) if markers else ""
                if place := _place(source, name, what):
                    yield f"{name}{f'[{extras}]' if extras else ''} @ {place}{marker}"
                else:
                    yield from self._index_named(source.get("index") or source.get("source"), what)
                    yield line

    def _of_poetry(self, table: dict[str, object], *, optional: bool) -> list[str]:
        lines = []
        for name, given in table.items():
            for each in poetry.alternatives(name, given, self._path):
                if bool(each.get("optional")) == optional:
                    lines.append(poetry.line(project_name(name), each, self._path, self.narrowed))
                    if each.keys() & {"git", "url", "path", "file", "source"}:
                        self._poetry_sources[lines[-1]] = each
        return lines

    def _indexes(self) -> Iterator[dict[str, object]]:
        for key in ("tool.uv.index", "tool.poetry.source", "tool.pdm.source"):
            what = f"{key} in {self._path}"
            yield from (values.mapping(each, what) for each in values.sequence(at(self._document, key), what))

    def _index_named(self, name: object, what: str) -> list[str]:
        urls = [each.get("url") for each in self._indexes() if str(each.get("name")).lower() == str(name).lower()]
        if not urls and str(name).lower() != "pypi":
            raise StackError(f"{what} is not an index that the file defines. Correct it, or remove it.")
        return [self._option(url) for url in urls if url]

    def _option(self, url: object) -> str:
        return f"--extra-index-url {shlex.quote(values.text(url, f'An index in {self._path}'))}"

    def _table(self, key: str) -> dict[str, object]:
        return values.mapping(at(self._document, key), f"{key} in {self._path}")


def _place(source: dict[str, object], name: str, what: str) -> str:
    """The address or the path in a source of uv or Poetry, which have the same keys. Empty for an index."""
    keys = ("git", "rev", "tag", "branch", "subdirectory", "url", "path", "file")
    git, rev, tag, branch, folder, url, path, file = (values.text(source.get(key, ""), what) for key in keys)
    fragment = f"#subdirectory={folder}" if folder else ""
    if git:
        address = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", git.removeprefix("git+"))
        return "@".join(filter(None, (f"git+{address}", rev or tag or branch))) + fragment
    path = path or file or (name if source.get("workspace") else "")
    if path:
        return f"file://{path}" if path.startswith("/") else path if path.startswith(".") else f"./{path}"
    return url and url + fragment
