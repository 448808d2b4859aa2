"""What the package index says about a project's Linux wheels."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from pypi_simple import PYPI_SIMPLE_ENDPOINT, DistributionPackage, PyPISimple

from plugins.module_utils._access import indexes
from plugins.plugin_utils._catalog import catalog
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.tensorflow import tables

OLDEST_RELEASE = (1, 12)
OLDEST_PYTHON = 6  # uv serves nothing before 3.6.
_GLIBC_OF_TAG = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


@cache
def wheels(project: str, tag: str = "manylinux") -> dict[str, list[DistributionPackage]]:
    """Those with that in their name, by version, without pre-releases."""
    found = defaultdict(list)
    with _client() as client:
        for file in client.get_project_page(project).packages:
            if tag in file.filename and re.fullmatch(r"[\d.]+(post\d+)?", file.version or ""):
                found[str(file.version)].append(file)
    return dict(found)


def releases(project: str, oldest: str) -> list[str]:
    """Oldest first."""
    return sorted(
        (each for each in wheels(project) if versions.matches(each, f">={oldest}")), key=versions.pep440_order
    )


def download(project: str, version: str, folder: Path) -> Path:
    """One x86_64 wheel, checked against the index's hash. Those for other Pythons hold the same GPU code."""
    file = [each for each in wheels(project)[version] if "x86_64" in each.filename][-1]
    with _client() as client:
        client.download_package(file, folder / file.filename)
    return folder / file.filename


def _client() -> PyPISimple:
    return PyPISimple(indexes.uv_environment(os.environ).get("UV_INDEX_URL", PYPI_SIMPLE_ENDPOINT))


def pythons(files: list[DistributionPackage], machine: str = "x86_64") -> list[str]:
    tags = (re.search(r"-cp3(\d+)-", file.filename) for file in files if machine in file.filename)
    return [f"3.{minor}" for minor in sorted({int(tag.group(1)) for tag in tags if tag}) if minor >= OLDEST_PYTHON]


def releases_table() -> tuple[str, list[str]]:
    """The text of releases.tsv, and the releases that it must leave out."""
    minors = tables.minor_releases()
    lines, notes = ["# From the package index", "version\tdate\tstate\tglibc\tmachines\tpython"], []
    for version in sorted(wheels("tensorflow"), key=versions.pep440_order):
        minor = minors.get(versions.series(version))
        if minor is None:
            if versions.numeric_order(version) >= OLDEST_RELEASE:
                notes.append(f"{version}: tensorflow.yml has no row for {versions.series(version)}")
            continue
        cpu, cuda = (wheels(minor["packages"][kind]).get(version, []) for kind in ("cpu", "cuda"))
        both = [python for python in pythons(cuda) if python in pythons(cpu)]
        if not both:
            notes.append(f"{version}: its CPU and CUDA packages have no Python in common")
            continue
        files = [*cpu, *cuda]
        dates = [min(date(file) for file in each) for each in (cpu, cuda)]
        machines = [machine for machine in ("x86_64", "aarch64") if any(machine in file.filename for file in files)]
        state = "yanked" if all(file.is_yanked for file in cuda) else "ok"
        floor = max((glibc(file.filename) for file in files), key=versions.numeric_order)
        lines.append("\t".join([version, max(dates), state, floor, " ".join(machines), " ".join(both)]))
    return "\n".join([*lines, ""]), notes


def rocm_disagreements() -> list[str]:
    """Only the wheels up to ROCm 6.0 are on the index."""
    published = wheels("tensorflow-rocm")
    return [
        f"tensorflow-rocm {wheel}: the index has Python {pythons(published.get(wheel, []))}, the catalog {listed}"
        for rocm in catalog.Catalog.load().rocm.values()
        for wheel, listed in rocm.wheels.items()
        if versions.matches(rocm.version, "<6.1") and pythons(published.get(wheel, [])) != listed
    ]


def date(file: DistributionPackage) -> str:
    return file.upload_time.date().isoformat() if file.upload_time else ""


def glibc(filename: str) -> str:
    numbered = re.search(r"manylinux_(\d+)_(\d+)", filename)
    return (
        ".".join(numbered.groups())
        if numbered
        else next(glibc for tag, glibc in _GLIBC_OF_TAG.items() if f"{tag}_" in filename)
    )
