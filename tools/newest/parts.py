"""The questions that the scheduled run asks. Each part gets an empty folder, and yields the lines of its answer."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plugins.module_utils._base.process import run
from plugins.module_utils._base.text import listing
from plugins.plugin_utils._catalog import rows
from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.pytorch.tables import IN_STEP, PyTorchTables
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from plugins.plugin_utils._frameworks.tensorflow import tables
from plugins.plugin_utils._frameworks.tensorflow.table_rows import Release, TensorFlowDefect
from plugins.plugin_utils._frameworks.tensorflow.tables import TensorFlowTables
from tools import bootstrap, check, quickstart
from tools.catalog import index
from tools.newest.trials import Bench, InstallError, Pins, blame, pins_of

_UNIT_TESTS = ("tests/unit/test_actions.py", "tests/unit/test_collection.py")
_KNOWN = Catalog.load().of(TensorFlowTables)


@dataclass(frozen=True)
class Line:
    state: Literal["ok", "note", "failed"]
    text: str

    def __str__(self) -> str:
        return f"- {'**FAILED**' if self.state == 'failed' else self.state}: {' '.join(self.text.split())}"


def differences(written: str, published: str) -> list[Line]:
    """How the index's releases differ from the catalog's, each given as the text of releases.tsv."""
    old, new = ({line.split("\t")[0]: line for line in text.splitlines()[2:]} for text in (written, published))
    faults = {version: "has left the index" for version in old if version not in new}
    for version, line in new.items():
        if version not in old:
            faults[version] = "is on the index, and not in the catalog"
        elif line != old[version]:
            faults[version] = f"has changed on the index, to `{line}`"
    cure = "Run `python3 tools/check.py catalog releases`, and for a new release `catalog measure`."
    return [Line("failed", f"TensorFlow {version} {fault}. {cure}") for version, fault in faults.items()]


def releases(__: Path) -> Iterator[Line]:
    table, left_out = index.releases_table()
    found = differences((tables.DATA / "releases.tsv").read_text(encoding="utf-8"), table)
    found += [Line("failed", f"TensorFlow {each}.") for each in left_out]
    unmeasured = [version for version, *__ in tables.listed_releases() if version not in _KNOWN.releases]
    if unmeasured:
        found.append(
            Line("failed", f"TensorFlow {listing(unmeasured)} is listed, and `catalog measure` has not read it.")
        )
    yield from found or [Line("ok", "The catalog has every release of TensorFlow that the index has.")]
    pytorch = Catalog.load().of(PyTorchTables).releases.values()
    yield lacking("torch", [each.version for each in pytorch], index.releases("torch", "0"), "pytorch")
    for name in IN_STEP:
        yield lacking(
            name, [end for each in pytorch for end in getattr(each, name)], index.releases(name, "0"), "pytorch"
        )
    # A release of JAX counts once its plugin is out.
    jax = FRAMEWORKS["jax"](Catalog.load()).release_dates()
    yield lacking("jax", jax, index.releases("jax-cuda12-plugin", "0"), "jax")


def lacking(project: str, known: Collection[str], published: Sequence[str], command: str) -> Line:
    """The releases that are newer than all known ones, or than the known ones of their own minor release."""
    ordered = sorted(known, key=versions.pep440_order)
    newest = {versions.series(each): each for each in ordered}
    new = [
        each
        for each in published
        if versions.pep440_order(each) > versions.pep440_order(newest.get(versions.series(each), ordered[-1]))
    ]
    if not new:
        return Line("ok", f"The catalog has the newest releases of {project}.")
    cure = f"Run `python3 tools/check.py catalog {command}`."
    return Line("failed", f"The index has {project} {listing(new)}, which the catalog lacks. {cure}")


def _on_any_host(version: str) -> list[rows.Defect]:
    """The defects whose constraints every environment of that release gets."""
    return [each for each in _KNOWN.defects_of(version) if each.constraints and _is_general(each)]


def _is_general(defect: rows.Defect) -> bool:
    return not (defect.accelerator or defect.capability or defect.glibc or defect.rocm or defect.targets)


def _constraints(defects: Sequence[rows.Defect]) -> list[str]:
    return [each for defect in defects for each in defect.constraints]


def _spoken(requirements: Sequence[str]) -> str:
    return listing(f"`{each}`" for each in requirements)


def tensorflow(folder: Path) -> Iterator[Line]:
    """The index's newest, whether or not the catalog knows it, on its newest Python."""
    known = _KNOWN.newest_first[0]
    project = known.packages["cpu"]
    version = max(index.wheels(project), key=versions.pep440_order)
    bench = Bench(folder, index.pythons(index.wheels(project)[version])[-1])
    subject, wanted = f"TensorFlow {version} on Python {bench.python}", [f"{project}=={version}"]
    ours = _constraints(_on_any_host(version))
    tested = {name: pin for name, pin in pins_of(tables.tested_versions(known.version)).items() if name != project}

    def outcome(pins: Pins) -> str:
        failure = bench.failure(pins)
        return failure and f"fails: {failure}. {blame(pins, tested, bench.failure)}"

    works = "trains, saves and reloads a model on the CPU."
    bounded = bench.resolve(wanted, ours)
    fault = outcome(bounded)
    under = f" under {_spoken(ours)}" if ours else ""
    yield Line("failed" if fault else "ok", f"{subject}, with the newest dependencies{under}, {fault or works}")
    free = bench.resolve(wanted) if ours else bounded
    if free != bounded:
        fault = outcome(free)
        yield Line("note" if fault else "ok", f"Without our constraints it {fault or works}")
    elif ours:
        yield Line("ok", "Without our constraints it gets the same packages.")
    # Only a GPU could try them, but an extra that cannot be installed has been published before.
    with_cuda = bench.resolve([f"{known.packages['cuda']}[and-cuda]=={version}"], ours)
    moved = [pin for name, pin in with_cuda.items() if name.startswith("nvidia-") and tested.get(name) != pin]
    yield Line(
        "note" if moved else "ok",
        f"Its CUDA libraries resolve, {f'with the untested {_spoken(moved)}' if moved else 'as tested'}. None was run.",
    )


def need_of(defect: TensorFlowDefect, failure_without: Callable[[Release], str]) -> Line:
    """Whether a defect's constraints are still needed. Later patches often have them, so the oldest goes first."""
    covered = [each for each in _KNOWN.newest_first if versions.matches(each.version, defect.tensorflow)]
    subject = f"{_spoken(defect.constraints)} ({defect.code})"
    for release in (each for each in reversed(covered) if not each.yanked):
        failure = failure_without(release)
        if failure:
            return Line("ok", f"Still needed: {subject}. Otherwise TensorFlow {release.version} fails: {failure}.")
    return Line(
        "note",
        f"{subject} may no longer be needed: no release that it covers fails our probe for the lack of it. "
        f"Before you remove it, try its reason: {defect.message}.",
    )


def constraints(folder: Path) -> Iterator[Line]:
    bounding = [each for each in _KNOWN.defects.values() if each.constraints]
    for defect in filter(_is_general, bounding):

        def failure_without(release: Release, defect: rows.Defect = defect) -> str:
            bench = Bench(folder, max(release.python, key=versions.numeric_order))
            wanted, defects = [f"{release.packages['cpu']}=={release.version}"], _on_any_host(release.version)
            free = bench.resolve(wanted, _constraints([each for each in defects if each != defect]))
            return "" if free == bench.resolve(wanted, _constraints(defects)) else bench.failure(free)

        try:
            yield need_of(defect, failure_without)
        except InstallError as error:
            yield Line("ok", f"{_spoken(defect.constraints)} ({defect.code}) stays. Without it, {error}")
    untried = _constraints([each for each in bounding if not _is_general(each)])
    if untried:
        yield Line("ok", f"Not tried, since they are for certain cards or systems: {_spoken(untried)}.")


def companions(folder: Path) -> Iterator[Line]:
    """The newest of each companion package, under our rows, beside the catalog's newest TensorFlow."""
    tests = bootstrap.CHECKOUT / "tests/releases/test_companion_packages.py"
    command = [sys.executable, "-m", "pytest", "--quiet", "--tb=short", f"--basetemp={folder}/tests", "-k", "newest"]
    done = run([*command, str(tests)], timeout=3600, env=os.environ, cwd=bootstrap.CHECKOUT)
    if done.ok:
        yield Line("ok", "Each companion package that we try installs and works beside the newest TensorFlow.")
    else:
        yield Line("failed", f"A companion package may need a row in companions.yml: {done.output}")


def ansible(folder: Path) -> Iterator[Line]:
    """Everything here only reads this machine."""
    pin = Bench(folder, quickstart.PYTHON).resolve(["ansible-core"])["ansible-core"]
    if not versions.matches(pin.partition("==")[2], quickstart.ANSIBLE_CORE.removeprefix("ansible-core")):
        yield Line("note", f"`{pin}` is out, and the quick start and the tests use `{quickstart.ANSIBLE_CORE}`.")
    # The linters and Molecule may not allow it yet.
    others = [each for each in check.REQUIREMENTS if not each.startswith(("ansible-", "molecule", "mypy", "ruff"))]
    env = bootstrap.ansible_variables(bootstrap.environment(quickstart.PYTHON, [pin, *others]))
    playbooks = [f"gpulab.stack.{each.stem}" for each in sorted(bootstrap.CHECKOUT.glob("playbooks/*.yml"))]
    here = ["ansible-playbook", "--inventory=localhost,", "--connection=local"]
    commands = {
        "the syntax check of every playbook": [*here, "--syntax-check", *playbooks],
        "a run of `plan`": [*here, "gpulab.stack.plan"],
        "the tests of our actions": ["pytest", "--quiet", *(str(bootstrap.CHECKOUT / each) for each in _UNIT_TESTS)],
    }
    for what, command in commands.items():
        done = run(command, timeout=1800, env=env, cwd=folder)
        yield (
            Line("ok", f"`{pin}` passes {what}.") if done.ok else Line("failed", f"`{pin}` fails {what}: {done.output}")
        )
        said = (line for line in done.stderr.splitlines() if "DEPRECATION WARNING" in line)
        yield from (Line("note", line) for line in dict.fromkeys(said))


PARTS: dict[str, tuple[str, Callable[[Path], Iterator[Line]]]] = {
    "releases": ("Releases", releases),
    "tensorflow": ("The newest TensorFlow", tensorflow),
    "companions": ("Companion packages", companions),
    "ansible": ("The newest ansible-core", ansible),
    "constraints": ("Our constraints", constraints),
}
