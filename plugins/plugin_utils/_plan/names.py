"""An environment's name belongs to one role. No other may rebuild it or remove it."""

from __future__ import annotations

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.environment_request import framework_of
from .._base.refusal import RefusalError
from .._solver.machine import Machine
from .._solver.wishes import Wish


def require_distinct(environments: list[Wish]) -> None:
    first: dict[str, Wish] = {}
    for wish in environments:
        name = wish.name.lower()
        other = first.setdefault(name, wish)
        if other.framework is not wish.framework:
            raise StackError(
                f"{other.framework.title} and {wish.framework.title} both have an environment named '{wish.name}'. "
                "An environment has one framework, so give each a name of its own."
            )
        if other is not wish:
            raise StackError(
                f"Two environments are named '{name}'. Give each a name of its own, not only by letter case."
            )


def owners(machine: Machine) -> dict[str, str | None]:
    """The framework of each environment in use, by its name in lower case."""
    return {each["name"].lower(): framework_of(each["labels"]) for each in machine.installed if each["current"]}


def require_own(environments: list[Wish], machine: Machine) -> None:
    """Refuse a name that another framework's environment has on the host."""
    in_use = owners(machine)
    for wish in environments:
        owner = in_use.get(wish.name.lower())
        if owner not in (None, wish.framework.name):
            raise taken(wish.name, wish.framework.name, str(owner))


def taken(name: str, role: str, owner: str) -> RefusalError:
    return RefusalError(
        "name-taken",
        f"The settings of {role} name '{name}', which is an environment of the role {owner}. Choose another name. To "
        "reuse this one, first remove the environment by running that role with `state: absent`, and then drop it "
        f"from {owner}_environments.",
        name,
    )
