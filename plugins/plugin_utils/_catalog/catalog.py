"""The catalog: what exists, as data, with the user's own rows on top."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._errors import StackError
from .._inputs import values, versions
from . import overrides, rows
from .gpu_names import GpuNames

DATA = Path(__file__).with_name("data")
_KINDS: dict[str, type] = {
    "tensorflow": rows.Release,
    "toolkits": rows.Toolkit,
    "cuda": rows.Cuda,
    "architectures": rows.Architecture,
    "drivers": rows.Branch,
    "systems": rows.System,
    "defects": rows.Defect,
    "gpus": rows.GpuModel,
}


@dataclass(frozen=True)
class Catalog:
    tensorflow: dict[str, rows.Release]
    toolkits: dict[str, rows.Toolkit]
    cuda: dict[str, rows.Cuda]
    architectures: dict[str, rows.Architecture]
    drivers: dict[str, rows.Branch]
    systems: dict[str, rows.System]
    defects: dict[str, rows.Defect]
    gpus: dict[str, rows.GpuModel]

    @staticmethod
    def load(own_rows: object = None) -> Catalog:
        shipped = _shipped()
        tables = {
            name: overrides.apply(getattr(shipped, name), _KINDS[name], given, f"the catalog's {name}")
            for name, given in values.mapping(own_rows, "The catalog", _KINDS).items()
        }
        return dataclasses.replace(shipped, **tables).checked() if tables else shipped

    def checked(self) -> Catalog:
        for release in self.tensorflow.values():
            toolkit = self.toolkits.get(release.toolkit)
            if toolkit is None:
                raise StackError(
                    f"The catalog has no toolkit '{release.toolkit}'. "
                    f"{values.suggestion(release.toolkit, self.toolkits)}"
                )
            if not {toolkit.cuda, release.built_with.get("cuda")} <= set(self.cuda):
                raise StackError(
                    f"The catalog's cuda lacks a version that TensorFlow {release.version} or its toolkit "
                    "names. Add it."
                )
        return self

    @cached_property
    def releases(self) -> list[rows.Release]:
        """Newest first."""
        return sorted(self.tensorflow.values(), key=lambda release: versions.key(release.version), reverse=True)

    @cached_property
    def gpu_names(self) -> GpuNames:
        return GpuNames(self.gpus.values())

    def gpu_by_id(self, pci_id: str | None) -> rows.GpuModel | None:
        return self.gpus.get(pci_id or "")

    def architecture(self, capability: str) -> rows.Architecture | None:
        # Users' rows come last, and win.
        return next(
            (each for each in reversed(self.architectures.values()) if versions.matches(capability, each.capability)),
            None,
        )

    def system(self, os_id: str, version: str) -> rows.System | None:
        names = {f"{os_id} {version}", f"{os_id} {version.partition('.')[0]}"}
        return next((each for each in self.systems.values() if names & {each.name, *each.aliases}), None)


def preload(accelerator: str) -> list[str]:
    lists = _yaml("preload")
    return [*lists["cpu"], *(lists["cuda"] if accelerator == "cuda" else [])]


def tested_versions(release: rows.Release) -> list[str]:
    """The dependencies that a minor release was last tested with."""
    file = DATA / "tested" / f"{versions.series(release.version)}.txt"
    return [line for line in file.read_text(encoding="utf-8").splitlines() if line[0] != "#"] if file.exists() else []


@cache
def _yaml(name: str) -> Any:
    return yaml.load((DATA / f"{name}.yml").read_bytes(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # noqa: S506


@cache
def _shipped() -> Catalog:
    tables = {name: _table(name, kind) for name, kind in _KINDS.items() if name != "gpus"}
    return Catalog(gpus=_gpus(), **tables)


def _table(name: str, kind: type) -> dict[str, Any]:
    table: dict[str, Any] = {}
    key = dataclasses.fields(kind)[0].name
    for row in _yaml(name):
        own = {field: value for field, value in row.items() if field != "like"}
        table[row[key]] = dataclasses.replace(table[row["like"]], **own) if "like" in row else kind(**own)
    return table


def _gpus() -> dict[str, rows.GpuModel]:
    source, _, *lines = (DATA / "gpus.tsv").read_text(encoding="utf-8").splitlines()
    cells = (line.split("\t") for line in lines)
    return {
        pci_id: rows.GpuModel(pci_id, name, capability, source, kind == "integrated")
        for pci_id, capability, kind, name in cells
    }
