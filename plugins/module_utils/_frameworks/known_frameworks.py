"""The frameworks that a host knows. Each is imported by name, because Ansible ships only what it sees imported."""

from __future__ import annotations

from pathlib import Path

from .._base.errors import StackError
from .._contracts.environment_request import Labels, framework_of
from .host_framework import HostFramework
from .jax.on_host import JaxOnHost
from .pytorch.on_host import PyTorchOnHost
from .tensorflow.on_host import TensorFlowOnHost

BY_NAME: dict[str, HostFramework] = {each.name: each for each in (TensorFlowOnHost(), PyTorchOnHost(), JaxOnHost())}


def probe_variables(home: Path) -> dict[str, str]:
    """An environment may hold several frameworks. Each must leave the cards' memory and the users' caches alone."""
    caches = {name: str(home / name.lower()) for each in BY_NAME.values() for name in each.cache_variables}
    return {**caches, **{name: value for each in BY_NAME.values() for name, value in each.probe_variables.items()}}


def of(labels: Labels) -> HostFramework:
    """The framework of an environment that was planned for one."""
    name = framework_of(labels)
    if name not in BY_NAME:
        raise StackError(f"This release of gpulab.stack does not know the framework {name}. Upgrade the collection.")
    return BY_NAME[name]


def possible_in(labels: Labels) -> list[HostFramework]:
    """The environment's own framework, or all of them if it has none: a plain environment may hold any."""
    return [of(labels)] if framework_of(labels) else list(BY_NAME.values())
