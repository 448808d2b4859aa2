"""Which plain environments the variables of conda_env describe, for its role and for the playbook `site`."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.environment_request import EnvironmentRequest
from ...module_utils._contracts.facts import Facts
from ...module_utils._contracts.plan import PlannedEnvironment
from ...module_utils._envs.line_digests import line_digest
from ...module_utils._envs.setting_lines import setting_lines
from .._formats import limits, values
from .._plan import plain_request
from .._plan.plain_request import PlainWishes
from .._settings import kinds
from .._settings.conda_env import OF_AN_ENVIRONMENT, CondaEnv
from .._settings.declaration import Settings, UndefinedError
from .._settings.gpu_host import GpuHost
from .._solver.remarks import Remark
from . import conda_options
from .conda_options import CondaOrder, OpenFile

_LIST = CondaEnv.variable("environments")
_LEFT_ALONE = "left-to-conda-env"


def one_for_the_role(settings: Settings, open_file: OpenFile) -> CondaOrder | None:
    """The one environment that a call of the role is for, or None if it is for the whole list.

    A call that names an environment leaves the list's others alone, since they would inherit that call's variables.
    """
    given = settings.of(CondaEnv)
    if given.is_set("environments"):
        name = conda_options.name_of(given, open_file)
        if name is None:
            return None
        given = next((each for each in _entries(given) if each.name == name), given)
    return conda_options.of_role(given, settings.of(GpuHost), open_file)


def listed(settings: Settings, open_file: OpenFile) -> list[CondaOrder]:
    orders = []
    for number, each in enumerate(_entries(settings.of(CondaEnv)), 1):
        try:
            orders.append(conda_options.of_role(each, settings.of(GpuHost), open_file))
        except StackError as error:
            raise StackError(f"Entry {number} of {_LIST}: {error}") from None
    names = [each.request["name"].lower() for each in orders]
    for name in (each for each in names if names.count(each) > 1):
        raise StackError(f"Two entries of {_LIST} are named '{name}'. Give each a name of its own, not only by case.")
    return orders


def for_site(settings: Settings, facts: Facts, open_file: OpenFile) -> PlainWishes | None:
    """None where the variables say nothing of a plain environment.

    An inventory may hold only a part of the role's variables, which a play of the user's completes. So without the
    list, an environment is left alone, with a warning, unless the variables describe all of it.
    """
    given = settings.of(CondaEnv)
    if given.is_set("environments"):
        orders = listed(settings, open_file)
        if not orders:
            return None
        unlisted = given.name and given.name not in (each.request["name"] for each in orders)
        text = (
            f"The playbook site leaves the environment '{given.name}' ({given.label('name')}) alone, because it is "
            f"not in {_LIST}."
        )
        return _wishes(given, orders, [Remark(text, _LEFT_ALONE)] if unlisted else [])
    try:
        if not (given.name or given.file or given.packages or given.pip):
            return None
        doubt = _lacking(given, open_file)
        orders = [] if doubt else [conda_options.of_role(given, settings.of(GpuHost), open_file)]
    except UndefinedError as error:
        doubt, orders = str(error), []
    doubt = doubt or _taken_away(orders[0].request, facts)
    if not doubt:
        return _wishes(given, orders, [])
    text = (
        f"The playbook site leaves alone the environment that conda_env's variables describe. {doubt} If a play of "
        f"yours manages it, set {_LIST}: []."
    )
    return _wishes(given, [], [Remark(text, _LEFT_ALONE)])


def as_planned(request: EnvironmentRequest) -> PlannedEnvironment:
    return plain_request.planned(request["name"], request["recipe"], jupyter_kernel=request["jupyter_kernel"])


def _entries(given: CondaEnv) -> list[CondaEnv]:
    entries = values.sequence(given.environments.value, _LIST)
    limits.require(len(entries), limits.ENVIRONMENTS, _LIST, "entries")
    return [_entry(given, each) for each in entries]


def _entry(given: CondaEnv, entry: object) -> CondaEnv:
    """The role's settings with the entry's own values. An entry has its own name, or else that of its file."""
    what = f"An entry of {_LIST}"
    own = values.mapping({"name": entry} if isinstance(entry, str) else entry, what, OF_AN_ENVIRONMENT)
    name = kinds.optional(kinds.ENVIRONMENT_NAME).parse(own.get("name"), f"A name in {_LIST}")
    return given.overridden({**own, "name": name}, lambda key: key if key in own else given.variable(key))


def _lacking(given: CondaEnv, open_file: OpenFile) -> str:
    """What keeps the role's own variables from describing a whole environment. Empty if nothing does."""
    if given.name and given.state == "absent":
        return ""
    if file := given.file:
        on_host = given.remote_src
        try:
            path, read = open_file(file, on_host)
            read(path)
        except StackError as error:
            return str(error)
    if not conda_options.name_of(given, open_file):
        return f"It has no name. Give one in {given.label('name')}."
    if not (file or given.packages or given.pip or given.is_set("python") or given.jupyter_kernel):
        keys = map(given.label, ("python", "packages", "pip", "file"))
        return f"'{given.name}' has nothing to install. Give {listing(keys, 'or')}."
    return ""


def _taken_away(request: EnvironmentRequest, facts: Facts) -> str:
    """What the environment in use would lose, if it is from a time when only the user's own play could build it."""
    if "recipe" not in request:
        return ""
    name, recipe = request["name"], request["recipe"]
    wanted = [*recipe["packages"], *recipe["pip"], *recipe["constraints"], *recipe["rewritten"], "python", "pip"]
    wanted += setting_lines(recipe["channels"], recipe["variables"])
    in_use = (each for each in facts["environments"] if each["name"] == name and each["current"])
    built_with = {line for each in in_use if each["from_release_1"] and not each["labels"] for line in each["lines"]}
    lost = built_with - {*map(line_digest, wanted)}
    if not lost:
        return ""
    return (
        f"Release 1.0.0 built '{name}' with a package, channel or variable that the inventory lacks. To replace it "
        f"all the same, name it in {_LIST}."
    )


def _wishes(given: CondaEnv, orders: list[CondaOrder], remarks: Iterable[Remark]) -> PlainWishes:
    warnings = [Remark(text, "conda-env", each.request["name"]) for each in orders for text in each.warnings]
    return PlainWishes(
        given,
        present=[as_planned(each.request) for each in orders if each.request["state"] != "absent"],
        absent=[each.request["name"] for each in orders if each.request["state"] == "absent"],
        remarks=[*remarks, *warnings],
    )
