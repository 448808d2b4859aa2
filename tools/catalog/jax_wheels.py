"""JAX's builds.tsv: the sets of wheels that the index has whole, and the GPU code in each plugin."""

from __future__ import annotations

import re
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from pypi_simple import DistributionPackage

from plugins.module_utils._gpu_code import contents
from plugins.module_utils._gpu_code.gpu_kernels import Kernels
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.jax.jax_rows import plugin_projects
from plugins.plugin_utils._frameworks.jax.tables import COLUMNS, MACHINES
from tools import bootstrap
from tools.catalog import index, remote, tsv

OLDEST_RELEASE = "0.4.23"
_VARIANTS = ("cpu", "cuda12", "cuda13", "rocm60", "rocm7")
_TITLE = "From the package index, and the GPU code from each plugin's x86_64 wheel. A dash stands for nothing."
_LAST_CLASSIC_ROCM = "7.9"  # From there on ROCm comes as wheels, with plugins of its own on AMD's index.
Cells = dict[str, str]


def builds_table(old: str, again: Collection[str]) -> str:
    """A published file never changes, so a plugin is read only if it is new, or if its name has a word of `again`."""
    known, found = tsv.rows(old, COLUMNS), []
    rocm: dict[str, str] = {}
    for variant, plugin, listed in _listed():
        cells, before = listed, known.get(listed["name"])
        if before and before["plugin"] == cells["plugin"] and not any(word in cells["name"] for word in again):
            cells = {**before, **cells}
        elif variant != "cpu":
            bootstrap.say(f"measuring jax {cells['name']}")
            cells |= _measured(plugin_projects(variant)[0], plugin)
        # The newest plugins do not tell their ROCm, and are taken to need that of the one before.
        rocm[variant] = cells["rocm"] = cells.get("rocm") or rocm.get(variant, "")
        found.append(cells)
    return tsv.written(_TITLE, COLUMNS, found)


def _listed() -> Iterator[tuple[str, str, Cells]]:
    """Each build's variant, its plugin's version, and what the index says. A release counts once it has a plugin."""
    published = index.wheels("jax", "none-any")
    for version in sorted(published, key=versions.pep440_order):
        if versions.matches(version, f"<{OLDEST_RELEASE}"):
            continue
        files = published[version]
        needs = remote.requirements(remote.opened(files[0]))
        pins = (each for each in needs if each.name == "jaxlib" and '"cuda12"' in str(each.marker))
        for_cuda = next((one.version for each in pins for one in each.specifier if one.operator == "=="), version)
        if for_cuda not in index.wheels("jax-cuda12-plugin"):
            continue
        for variant in _VARIANTS:
            jaxlib = version if version in index.wheels("jaxlib") and not variant.startswith("cuda") else for_cuda
            plugins = [] if variant == "cpu" else plugin_projects(variant)
            plugin = _plugin_for(jaxlib, plugins) if plugins else jaxlib
            if plugin:
                compiled = [index.wheels("jaxlib")[jaxlib], *(index.wheels(each)[plugin] for each in plugins)]
                cells = {
                    "name": f"{version}+{variant}",
                    "jaxlib": "" if jaxlib == version else jaxlib,
                    "plugin": "" if plugin == jaxlib else plugin,
                }
                yield variant, plugin, {**cells, **_of_files(files, compiled)}


def _plugin_for(jaxlib: str, projects: list[str]) -> str:
    """AMD publishes post-releases, some for few Pythons, and some plugins without their pjrt wheel."""
    plugin, pjrt = map(index.wheels, projects)
    whole = (each for each in plugin if each in pjrt and each.partition(".post")[0] == jaxlib)
    return max(whole, key=lambda each: (len(index.pythons(plugin[each])), versions.pep440_order(each)), default="")


def _of_files(jax: list[DistributionPackage], compiled: list[list[DistributionPackage]]) -> Cells:
    every = [jax, *compiled]
    jaxlib, *others = filter(None, map(index.pythons, compiled))  # A pjrt wheel serves every Python.
    cells = {
        "date": max(min(map(index.date, files)) for files in every),
        "state": "yanked" if any(all(file.is_yanked for file in files) for files in every) else "ok",
        "python": " ".join(each for each in jaxlib if all(each in pythons for pythons in others)),
    }
    for machine in MACHINES:
        floors = [[index.glibc(file.filename) for file in files if machine in file.filename] for files in compiled]
        cells[machine] = (
            max((each for one in floors for each in one), key=versions.numeric_order) if all(floors) else ""
        )
    return cells


def _measured(project: str, version: str) -> Cells:
    with tempfile.TemporaryDirectory() as folder:
        wheel = index.download(project, version, Path(folder))
        found = contents.of_wheel(wheel)
        rocm = _rocm_range(wheel) if "rocm" in project else ""
    kernels = Kernels.of(found.modules)
    code = {"machine_code": " ".join(kernels.machine_code), "gfx_targets": " ".join(found.gfx_targets)}
    return {**code, "ptx": kernels.ptx, "ptx_version": kernels.ptx_version, "rocm": rocm}


def _rocm_range(wheel: Path) -> str:
    """From the ROCm whose compiler built it to the end of that major release, which keeps the libraries' names."""
    with zipfile.ZipFile(wheel) as archive:
        library = archive.read(next(name for name in archive.namelist() if name.endswith("/_linalg.so")))
    built = re.search(rb"roc-(\d+)\.(\d+)", library)
    if built is None:
        return ""
    major, minor = map(int, built.groups())
    return f">={major}.{minor},<{min(str(major + 1), _LAST_CLASSIC_ROCM, key=versions.numeric_order)}"
