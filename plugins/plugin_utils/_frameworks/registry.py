"""The frameworks that there are. Code in lower layers is handed them from here, and so names none itself."""

from __future__ import annotations

import re

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.facts import Facts
from .._catalog.catalog import Catalog
from .._formats import requirements, values
from .._plan.planner import PlanRequest
from .._settings.declaration import Settings
from .._settings.framework_role import FrameworkRole
from .._settings.gpu_host import GpuHost
from .._solver.framework import FileOpener, Framework
from .._solver.machine import Machine
from .jax.planning import Jax
from .pytorch.planning import PyTorch
from .tensorflow.planning import TensorFlow

DEFAULT_FRAMEWORK: type[Framework] = TensorFlow  # The one that is meant wherever none is named.
FRAMEWORKS: dict[str, type[Framework]] = {each.name: each for each in (TensorFlow, PyTorch, Jax)}


def load_catalog(own_rows: object = None) -> Catalog:
    """The catalog with the rows of gpu_host_catalog, which may be for any framework's tables."""
    return Catalog.load(own_rows, [part for each in FRAMEWORKS.values() for part in each.tables])


def named(word: object, what: str) -> type[Framework]:
    """The framework that a user means by a word."""
    given = values.text(word, what).lower()
    for each in FRAMEWORKS.values():
        if given in (each.name, *each.role.aliases):
            return each
    return FRAMEWORKS[values.choice(word, what, [*FRAMEWORKS])]


def listed(settings: Settings) -> list[type[Framework]]:
    """Those of gpu_host_frameworks. Their order is always the registry's, so that the list's order changes no plan."""
    given = settings.of(GpuHost).frameworks
    words = [word for each in values.texts(given.value, given.what) for word in re.findall(r"[^\s,]+", each)]
    if not words:
        raise StackError(
            f"{given.what} is empty. List {listing(FRAMEWORKS, 'or')}. For a host with no framework, set "
            f"{DEFAULT_FRAMEWORK.role.variable('environments')}: [] instead."
        )
    found = {named(word, f"An entry of {given.what}") for word in words}
    return [each for each in FRAMEWORKS.values() if each in found]


def running(settings: Settings, role: str) -> list[type[Framework]]:
    """The framework whose role this is. For `site` and for any other role, the listed ones."""
    return [FRAMEWORKS[role]] if role in FRAMEWORKS else listed(settings)


def idle(settings: Settings, role: str) -> list[type[Framework]]:
    """The others, whose variables the run must not evaluate: someone else's role may use the same names."""
    return [each for each in FRAMEWORKS.values() if each not in running(settings, role)]


def leading(settings: Settings) -> FrameworkRole:
    """The settings of the first listed framework, which say how and as whom to verify what belongs to none."""
    return settings.of(listed(settings)[0].role)


def plan_request(
    settings: Settings, facts: Facts, role: str = "site", open_file: FileOpener = requirements.open_local
) -> PlanRequest:
    """What the planner is asked when a role, or the playbook `site`, runs on a detected host."""
    catalog = load_catalog(settings.of(GpuHost).catalog.value)
    machine, known = Machine.of(facts, catalog), [*FRAMEWORKS.values()]
    return PlanRequest(settings, machine, catalog, running(settings, role), role, open_file, known=known)
