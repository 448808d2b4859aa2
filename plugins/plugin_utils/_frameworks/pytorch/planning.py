"""PyTorch, as the planner sees it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ....module_utils._base.errors import StackError
from ....module_utils._base.text import listing
from ....module_utils._contracts.choices import Accelerator
from ....module_utils._envs.recipe import project_name
from ..._catalog import rows
from ..._formats import requirements, versions
from ..._solver import build_lines, constraints, environment_settings
from ..._solver.candidate import Candidate
from ..._solver.choice import Choice, Solution
from ..._solver.framework import Additions, Framework
from ..._solver.remarks import Remark
from ..._solver.variants import Build
from ..._solver.wishes import Wish
from . import builds, listed_variant
from .role import PyTorchRole
from .tables import IN_STEP, PyTorchTables, conda_builds

# Triton compiles a C file at its first use, and torch.compile builds C++ for the CPU. Unlike `gxx`, these packages put
# no gcc on the PATH, where it would shadow the host's.
_COMPILER = ("gxx_impl_{} 13.*", "sysroot_{} 2.17.*")
# The major release of the ptxas in the wheels of Triton 2.0 to 3.9, whichever CUDA PyTorch was built for.
_TRITONS_CUDA = "12"
# Beside NVIDIA's libraries, what a wheel for one accelerator pins, and a freeze therefore lists.
_OF_ITS_BUILD = re.compile(r"(pytorch-)?triton(-rocm)?|cuda-(toolkit|bindings|pathfinder)")


class PyTorch(Framework):
    name = "pytorch"
    title = "PyTorch"
    role = PyTorchRole
    proof = "trained, saved and reloaded a model"
    projects = ("torch",)
    in_step = IN_STEP
    carries_rocm = True
    other_builds = r"torch-nightly|pytorch"
    tables = (PyTorchTables,)
    on_jetson = (
        "A Jetson's GPU needs NVIDIA's Jetson build of PyTorch for the installed JetPack, which this collection does "
        "not install."
    )

    @cached_property
    def _tables(self) -> PyTorchTables:
        return self.catalog.of(PyTorchTables)

    def wishes(self) -> list[Wish]:
        found = environment_settings.wishes(self.settings.of(PyTorchRole), self._own_wish)
        return [dataclasses.replace(each, cuda_lines=[*each.cuda_lines, *_frozen(each)]) for each in found]

    def _own_wish(self, name: str, settings: PyTorchRole) -> Wish:
        variant = (settings.variant or "auto").lower().removeprefix("+")
        if variant == "auto":
            return Wish(name, self)
        known = {each.label for each in self._tables.variants.values()}
        known |= {f"cu{each.cuda.replace('.', '')}" for each in self._tables.newest_first}
        known |= {f"conda-{each.kind}" for each in conda_builds()}
        if variant not in known:
            options = listing(sorted(known, key=lambda each: (each[:2], versions.numeric_order(each))), "or")
            raise StackError(f"{settings.label('variant')} cannot be '{variant}'. Give auto, {options}.")
        return Wish(name, self, options={"variant": variant})

    def releases_allowed_by(self, requirement: str) -> str:
        name, wanted = project_name(requirement), build_lines.public_range(requirement)
        if name not in IN_STEP or not wanted:
            return wanted
        taking = [
            each.version
            for each in self._tables.newest_first
            if (ends := getattr(each, name))
            if constraints.overlap(name + wanted, f"{name}>={ends[0]},<={ends[-1]}")
        ]
        if len(taking) < 2:
            return "".join(f"=={each}" for each in taking)
        return f">={taking[-1]}" + ("" if taking[0] == self._tables.newest_first[0].version else f",<={taking[0]}")

    def variant_named_by(self, listed: requirements.Requirements) -> str:
        return listed_variant.of(listed)

    def release_dates(self) -> dict[str, str]:
        return {version: each.date for version, each in self._tables.releases.items()}

    def builds(self, wish: Wish, accelerator: Accelerator, arch: str, rocm: rows.Rocm | None) -> list[Build]:
        named = tuple(name for name in IN_STEP if name in map(project_name, wish.packages))
        hashed = wish.listed_variant if wish.hashed_projects else ""
        demand = builds.Demand(accelerator, arch, bool(wish.python), named, hashed)
        return builds.by_rocm(self._tables, demand).get(rocm.version if rocm else "", [])

    def defects(self, version: str) -> Sequence[rows.Defect]:
        return self._tables.defects_of(version)

    def companions(self) -> Iterable[rows.Companion]:
        return self._tables.companions.values()

    def how_to_add(self, wish: Wish) -> str:
        newest, named = self._tables.newest_first[0].version, re.fullmatch(r"==(\d+\.\d+)\.(\d+|\*)", wish.version)
        version = f"{named[1]}.{named[2].replace('*', '0')}" if named else newest
        if versions.pep440_order(version) <= versions.pep440_order(newest):
            return ""
        return (
            f' If it is out, add it: gpu_host_catalog: {{pytorch: [{{version: "{version}", like: "{newest}"}}]}}, '
            "with the `cuda`, `torchvision` and `torchaudio` that have changed."
        )

    def additions(self, choice: Choice) -> Additions:
        build = choice.candidate.build
        compiles = builds.compiles(build.traits["compiles_before"], choice.python)
        subdir = "linux-aarch64" if choice.candidate.machine.arch == "aarch64" else "linux-64"
        return Additions(
            constraints=[name + wanted for name, wanted in build.matched.items()],
            variables={"KERAS_BACKEND": "torch"},
            conda=[each.format(subdir) for each in _COMPILER if compiles],
            compiles=compiles,
        )

    def remarks(self, solution: Solution) -> Iterator[Remark]:
        for choice in (each for each in solution.choices if each.wish.framework is self):
            name, build = choice.wish.name, choice.candidate.build
            if build.traits["compiles_before"] and not builds.compiles(build.traits["compiles_before"], choice.python):
                text = (
                    f"{name}: {choice.candidate.subject} has no torch.compile on Python {choice.python}. "
                    f"For that, take a Python before {build.traits['compiles_before']}."
                )
                yield Remark(text, "no-torch-compile", name)
            if needed := _driver_for_triton(choice.candidate):
                text = (
                    f"{name}: torch.compile and Triton fail with {choice.candidate.driver}, because the ptxas inside "
                    f"Triton is that of CUDA {_TRITONS_CUDA}. They need driver {needed} or newer, or TRITON_PTXAS_PATH "
                    "set to a ptxas of CUDA 11."
                )
                yield Remark(text, "no-torch-compile", name)
            if build.source == "vendor":
                text = (
                    f"{name}: the catalog knows this build from PyTorch's build scripts, and its wheel has not been "
                    "examined."
                )
                yield Remark(text, environment=name)


def _driver_for_triton(candidate: Candidate) -> str:
    """The driver that Triton's kernels need, if the planned one is older. Otherwise empty."""
    floor, driver = candidate.catalog.cuda[f"{_TRITONS_CUDA}.0"].minimum_driver, candidate.driver
    has_triton = candidate.build.traits["compiles_before"] and any(
        versions.matches(card.capability, ">=7") for card in candidate.nvidia_cards
    )
    return floor if has_triton and driver and not driver.at_least(floor) else ""


def _frozen(wish: Wish) -> list[str]:
    return [
        each
        for each in wish.packages
        if _OF_ITS_BUILD.fullmatch(project_name(each)) and requirements.exact_version(each)
    ]
