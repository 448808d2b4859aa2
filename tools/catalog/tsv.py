"""The text of a generated table: a title, the names of the columns, and the rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from plugins.plugin_utils._catalog.table import named_cells


def rows(text: str, columns: Sequence[str]) -> dict[str, dict[str, str]]:
    """By their first cell."""
    lines = (line.split("\t") for line in text.splitlines()[2:])
    return {cells[0]: named_cells(columns, cells) for cells in lines}


def written(title: str, columns: Sequence[str], found: Iterable[Mapping[str, str]]) -> str:
    lines = ("\t".join(row.get(column) or "-" for column in columns) for row in found)
    return "\n".join([f"# {title}", "\t".join(columns), *lines, ""])
