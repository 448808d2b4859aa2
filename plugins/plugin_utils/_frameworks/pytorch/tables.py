"""PyTorch's tables of the catalog."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from pathlib import Path

from ....module_utils._base.errors import StackError
from ..._catalog import rows
from ..._catalog.catalog import FrameworkTables, defects_by_release
from ..._catalog.overrides import Fields
from ..._catalog.table import Table, named_cells, read_tsv
from ..._formats import versions
from .table_rows import CondaBuild, TorchRelease, Variant

DATA = Path(__file__).with_name("data")
IN_STEP = ("torchvision", "torchaudio")
RELEASE_COLUMNS = (
    *("version", "date", "state", "glibc", "python", "cuda", "cudnn", "nccl", "machine_code", "compiles_before"),
    *("stack", *IN_STEP, "arm_glibc", "arm_python", "arm_machine_code"),
)
CONDA_COLUMNS = ("version", "kind", "python", "torchvision", "torchvision_python", "torchaudio", "torchaudio_python")
LABEL = re.compile(r"cpu|cu(?P<major>\d+)(?P<minor>\d)|rocm\d+\.\d+(\.\d+)?")


def _read(name: str, columns: tuple[str, ...]) -> Iterator[Fields]:
    source, lines = read_tsv(DATA / name)
    for line in lines:
        row: Fields = dict(named_cells(columns, line))
        lists = {column: row[column].split() for column in columns if column.endswith(("python", "code", *IN_STEP))}
        yield {**row, **lists, "source": source}


def _releases() -> Iterator[Fields]:
    for row in _read("releases.tsv", RELEASE_COLUMNS):
        flags = {"yanked": row.pop("state") == "yanked", "executable_stack": bool(row.pop("stack"))}
        yield {**row, **flags, "measured": True}


def _of_a_changed_release(given: Collection[str], like: str) -> Fields:
    return {"measured": False} if like or any("machine_code" in name for name in given) else {}


@cache
def conda_builds() -> list[CondaBuild]:
    return [
        CondaBuild(
            row["version"],
            row["kind"],
            row["python"],
            {name: (row[name][0], row[f"{name}_python"]) for name in IN_STEP if row[name]},
        )
        for row in _read("conda.tsv", CONDA_COLUMNS)
    ]


@cache
def cuda_of(label: str) -> str:
    """12.6 for cu126. Empty for a label of another kind."""
    found = LABEL.fullmatch(label)
    return f"{found['major']}.{found['minor']}" if found and found["major"] else ""


class PyTorchTables(FrameworkTables):
    releases = Table(TorchRelease, _releases, name="pytorch", implied=_of_a_changed_release)
    variants = Table(Variant, DATA / "variants.yml", name="pytorch_variants")
    defects = Table(rows.Defect, DATA / "defects.yml", name="pytorch_defects")
    companions = Table(rows.Companion, DATA / "companions.yml", name="pytorch_companions")

    def check(self) -> None:
        super().check()
        if {"pytorch", "pytorch_variants"}.isdisjoint(self.own_rows):
            return
        for each in self.variants.values():
            if not (each.name.strip() and LABEL.fullmatch(each.label)):
                raise StackError(f"The variant '{each.name}' must start with a label such as cu126, rocm7.2 or cpu.")
        named = {*(each.cuda for each in self.releases.values()), *(cuda_of(x.label) for x in self.variants.values())}
        for cuda in sorted(named - {"", *self.catalog.cuda}):
            raise StackError(f"The catalog's cuda lacks {cuda}, which a row for PyTorch names. Add it.")

    @cached_property
    def newest_first(self) -> list[TorchRelease]:
        return sorted(self.releases.values(), key=lambda each: versions.pep440_order(each.version), reverse=True)

    @cached_property
    def defects_of(self) -> Callable[[str], list[rows.Defect]]:
        return defects_by_release(self.defects.values())
