"""How a table of the catalog is declared, and how its shipped rows are read."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar, overload

import yaml

from . import overrides
from .overrides import Fields

Row = TypeVar("Row")
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Table(Generic[Row]):
    """Reading this attribute gives the rows by key, with the user's own on top of the shipped ones.

    A table is read when it is first used. `shipped` is its YAML file, or a function that gives each row's fields.
    `name` is what users call the table, if that is not the attribute's name.
    """

    def __init__(
        self,
        kind: type[Row],
        shipped: Path | Callable[[], Iterable[Fields]],
        *,
        name: str = "",
        implied: overrides.Implied | None = None,
    ) -> None:
        self.kind, self._shipped, self.name, self._implied = kind, shipped, name, implied

    def __set_name__(self, owner: type[Tables], attribute: str) -> None:
        self._attribute, self.name = attribute, self.name or attribute

    @overload
    def __get__(self, tables: None, owner: type[Tables]) -> Table[Row]:
        """On the class, the declaration itself."""

    @overload
    def __get__(self, tables: Tables, owner: type[Tables]) -> dict[str, Row]:
        """On an instance, its value."""

    def __get__(self, tables: Tables | None, owner: type[Tables]) -> Table[Row] | dict[str, Row]:
        if tables is None:
            return self
        rows = getattr(tables.shipped, self._attribute) if tables.shipped else self._read()
        if self.name in tables.own_rows:
            what = f"the catalog's {self.name}"
            rows = overrides.apply(rows, self.kind, tables.own_rows[self.name], what, self._implied)
        vars(tables)[self._attribute] = rows  # Found first from now on, so that it is read once.
        return rows

    def _read(self) -> dict[str, Row]:
        listed = read_yaml(self._shipped) if isinstance(self._shipped, Path) else self._shipped()
        key = next(iter(inspect.signature(self.kind).parameters))
        return {name: self.kind(**fields) for name, fields in completed(listed, key).items()}


class Tables:
    """Some of the catalog's tables, as class attributes. With a user's rows, `shipped` is the same tables without."""

    def __init__(self, own_rows: Mapping[str, object], shipped: Tables | None) -> None:
        self.own_rows, self.shipped = own_rows, shipped

    @classmethod
    def declared(cls) -> dict[str, str]:
        """For each name that users may give rows under, the table's attribute."""
        return {each.name: attribute for attribute, each in vars(cls).items() if isinstance(each, Table)}

    def check(self) -> None:
        """Raise an error for a user's row that is malformed, or that refers to a row that does not exist."""
        for name, attribute in self.declared().items():
            if name in self.own_rows:
                getattr(self, attribute)


def read_yaml(file: Path) -> list[Fields]:
    return list(yaml.load(file.read_bytes(), Loader=YAML_LOADER))  # noqa: S506


def read_tsv(file: Path) -> tuple[str, list[list[str]]]:
    """A generated table's source, and its rows."""
    source, __, *lines = file.read_text(encoding="utf-8").splitlines()
    return source.lstrip("# "), [line.split("\t") for line in lines]


def named_cells(columns: Iterable[str], line: Iterable[str]) -> dict[str, str]:
    """A generated table's row by column. A dash stands for nothing."""
    return {column: "" if cell == "-" else cell for column, cell in zip(columns, line, strict=True)}


def completed(rows: Iterable[Fields], key: str) -> dict[str, Fields]:
    """Hand-written rows by their key. One that is `like` an earlier row gets the fields that it lacks from there."""
    table: dict[str, Fields] = {}
    for row in rows:
        table[row[key]] = {**table[row["like"]], **row} if "like" in row else row
        table[row[key]].pop("like", None)
    return table
