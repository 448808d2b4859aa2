"""JAX, as the planner sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ....module_utils._contracts.choices import Accelerator
from ....module_utils._envs.recipe import project_name
from ..._catalog import rows
from ..._formats import requirements, versions
from ..._solver import build_lines
from ..._solver.choice import Choice
from ..._solver.framework import Additions, Framework
from ..._solver.variants import Build
from ..._solver.wishes import Wish
from .jax_rows import plugin_projects
from .role import JaxRole
from .tables import JaxTables

_PLUGINS = ("cuda12", "cuda13", "rocm60", "rocm7", "rocm10")
# A variant as a plugin, an extra or a label names it. The extras that end in `local` bring the plugin alone.
_VARIANT = re.compile(r"(?:^jax-|[\[,+])(cpu|cuda\d*|rocm\d+)(?=[-_.,\]]|$)")


class Jax(Framework):
    name = "jax"
    title = "JAX"
    role = JaxRole
    proof = "trained, saved and reloaded a model"
    projects = ("jax", *(project for each in _PLUGINS for project in plugin_projects(each)))
    in_step = ("jaxlib",)
    other_builds = r"jax-cuda11-(plugin|pjrt)"
    tables = (JaxTables,)

    @cached_property
    def _tables(self) -> JaxTables:
        return self.catalog.of(JaxTables)

    def release_dates(self) -> dict[str, str]:
        return self._tables.release_dates

    def builds(self, wish: Wish, accelerator: Accelerator, arch: str, rocm: rows.Rocm | None) -> list[Build]:
        return self._tables.for_rocm(rocm, arch) if rocm else self._tables.published(accelerator, arch)

    def defects(self, version: str) -> Sequence[rows.Defect]:
        return self._tables.defects_of(version)

    def companions(self) -> Iterable[rows.Companion]:
        return self._tables.companions.values()

    def additions(self, choice: Choice) -> Additions:
        return Additions(variables={"KERAS_BACKEND": "jax"})

    def releases_allowed_by(self, requirement: str) -> str:
        """A few releases have no jaxlib or plugin of their own, and take those of the one before."""
        name, wanted = project_name(requirement), build_lines.public_range(requirement)
        if name == "jax" or not wanted:
            return wanted
        every = self._tables.newest_first
        allowed = [
            row.version
            for row in every
            if versions.matches(row.version, wanted) or versions.matches(row.parts.get(name, row.version), wanted)
        ]
        is_the_same = {*allowed} == {row.version for row in every if versions.matches(row.version, wanted)}
        return wanted if is_the_same else f">={allowed[-1]},<={allowed[0]}"

    def variant_named_by(self, listed: requirements.Requirements) -> str:
        lines = (each for each in listed.wanted if project_name(each) in (*self.projects, *self.in_step))
        found = (_VARIANT.search(each.partition(";")[0].lower()) for each in lines)
        # JAX's own `cuda` means CUDA 12. No release of the catalog has a plugin for CUDA 11, so that is the nearest.
        named = [re.sub(r"^cuda(11|111)?$", "cuda12", each.group(1)) for each in found if each]
        return next((each for each in named if each in (*_PLUGINS, "cpu")), "")

    def asks_for(self, lines: Sequence[str], build: Build) -> bool:
        return self.variant_named_by(requirements.Requirements([*lines])) == build.variant

    def how_to_add(self, wish: Wish) -> str:
        newest, named = self._tables.newest_first[0].version, re.fullmatch(r"==(\d+\.\d+)(\.[\d.]+|\.\*)", wish.version)
        whole = named and "".join(named.groups()).replace("*", "0")
        if not whole or versions.pep440_order(whole) <= versions.pep440_order(newest):
            return ""
        return (
            f" A release is added to the catalog once its GPU plugin is published. If {whole} is built like {newest}, "
            f'add a row for its variant: gpu_host_catalog: {{jax: [{{name: "{whole}+cpu", like: "{newest}+cpu"}}]}}'
        )
