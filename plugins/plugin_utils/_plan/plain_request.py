"""The plain environments' part of a plan. They have no framework, so the planner chooses nothing for them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._contracts.environment_request import RecipeFields
from ...module_utils._contracts.plan import PlannedEnvironment, PlannedPlain
from .._formats import versions
from .._settings.conda_env import CondaEnv
from .._solver.choice import Solution
from .._solver.drivers import DriverChoice
from .._solver.machine import Machine
from .._solver.remarks import Remark
from .._solver.wishes import Wishes
from . import names


@dataclass(frozen=True)
class PlainWishes:
    settings: CondaEnv
    present: list[PlannedEnvironment] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def planned(name: str, recipe: RecipeFields, *, jupyter_kernel: bool) -> PlannedEnvironment:
    """A plain environment in the shape of any other, so that the same code locks, builds and verifies it."""
    return {
        "name": name,
        "accelerator": "cpu",
        "python": "",
        "runtime": "native",
        "image": None,
        "cuda": None,
        "cudnn": None,
        "grade": "native",
        "measured": False,
        "constraints": recipe["constraints"],
        "requirements": recipe["pip"],
        "conda_packages": recipe["packages"],
        "variables": recipe["variables"],
        "jupyter_kernel": jupyter_kernel,
        "gpus": [],
        "capabilities": [],
        "hidden_gpus": [],
        "disk_mb": None,
        "internal": {"framework": "", "title": "", "version": "", "recipe": recipe},
    }


def require_own_names(plain: PlainWishes, wishes: Wishes, machine: Machine) -> None:
    """Refuse a name that a framework's environment has, in the settings or on the host."""
    in_use = names.owners(machine)
    listed = {wish.name.lower(): wish.framework.name for wish in wishes.environments}
    for name in (*(each["name"] for each in plain.present), *plain.absent):
        if role := listed.get(name.lower()) or in_use.get(name.lower()):
            raise names.taken(name, CondaEnv.prefix, role)


def write(plain: PlainWishes, solution: Solution) -> PlannedPlain:
    cuda, has_any = _cuda_level(solution), bool(plain.present or plain.absent)
    return {
        "environments": [{**each, "cuda": cuda, "internal": each["internal"].copy()} for each in plain.present],
        "root": plain.settings.root,
        "shared_root": plain.settings.shared_root,
        "shell_init": plain.settings.shell_init if has_any else None,
    }


def _cuda_level(solution: Solution) -> str:
    """The CUDA release that the host's driver will report once the plan is carried out. Empty without a driver."""
    loaded = solution.machine.driver
    driver = solution.driver or (DriverChoice("keep", loaded.version, None) if loaded else None)
    rows = solution.situation.catalog.cuda.values()
    reached = [each.version for each in rows if driver and driver.branch and driver.at_least(each.driver)]
    return max(reached, key=versions.numeric_order, default="")
