"""The kinds of value that settings take."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.choices import RUNGS, Rung, State
from ...module_utils._envs.layout import check_name
from .._formats import conda_specs, limits, requirements, values, versions
from .declaration import Kind

T = TypeVar("T")
Word = TypeVar("Word", bound=str)


@dataclass(frozen=True)
class Unparsed:
    """A value that only its user can parse, because that takes the catalog, the host's facts or a file."""

    value: object
    what: str


def optional(kind: Kind[T]) -> Kind[T | None]:
    """None where the setting is unset."""
    return Kind(
        lambda value, what: None if values.is_unset(value) else kind.parse(value, what), kind.type, kind.choices
    )


def choice(*words: Word) -> Kind[Word]:
    return Kind(lambda value, what: values.choice(value, what, words), choices=words)


def unparsed(of_type: Literal["str", "list", "dict", "raw"]) -> Kind[Unparsed]:
    return Kind(Unparsed, of_type)


def each_word(parse: Callable[[object, str], T]) -> Kind[list[T]]:
    """A list whose entries hold no space or comma, so that either may part them."""

    def parse_all(value: object, what: str) -> list[T]:
        return [
            parse(word, what) for each in values.sequence(value, what) for word in re.findall(r"[^\s,]+", str(each))
        ]

    return Kind(parse_all, "list")


def number_or(*words: str, example: str) -> Kind[str]:
    """A version made of numbers alone, or one of these words."""

    def parse(given: object, what: str) -> str:
        value = str(given).strip().lower()
        limits.require(len(value), limits.CHARACTERS, what, "characters")
        if value not in words and not re.fullmatch(r"\d+(\.\d+)*", value, re.ASCII):
            raise StackError(f"{what} cannot be '{value}'. Give {', '.join(words)} or a version such as \"{example}\".")
        return value

    return Kind(parse)


def _boolean_or_auto(value: object, what: str) -> bool | None:
    return None if str(value).strip().lower() == "auto" else values.boolean(value, what)


def _time_limit(value: object, what: str) -> int:
    seconds = values.seconds(value, what)
    if seconds < 1:
        raise StackError(f"{what} cannot be '{value}'. Give at least 1 second.")
    return seconds


def _path_on_host(value: object, what: str) -> str:
    path = values.text(value, what)
    if not path.startswith(("/", "~")):
        raise StackError(f"{what} is '{path}'. Give its full path on the host, starting with / or ~.")
    return path


def _paths_on_host(value: object, what: str) -> list[str]:
    # A comma parts two paths only where a path starts after it.
    paths = [path for each in values.texts(value, what) for path in re.split(r",\s*(?=[/~])", each)]
    return [_path_on_host(each, f"An entry of {what}") for each in paths]


def _kernel_release(value: object, what: str) -> str:
    release = values.text(value, what)
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.+~-]*", release, re.ASCII):
        raise StackError(
            f"{what} cannot be '{value}'. Give a release as `uname -r` prints it, such as 6.8.0-51-generic."
        )
    return release


def _services(value: object, what: str) -> list[str]:
    names = [word for each in values.texts(value, what) for word in re.findall(r"[^\s,]+", each)]
    for name in names:
        if not re.fullmatch(r"\w[\w:.@\\-]*", name):
            raise StackError(f"{what} cannot hold '{name}'. Give the names of systemd services, such as ollama.")
        if re.search(r"@(\.(service|socket|timer))?$", name):  # systemctl stops at one, and answers for no later name.
            raise StackError(f"{what} cannot hold the template '{name}'. Name each instance, such as worker@0.")
    return [name if name.endswith((".service", ".socket", ".timer")) else f"{name}.service" for name in names]


def _runner_units(value: object, what: str) -> list[str]:
    names = [word for each in values.texts(value, what) for word in re.findall(r"[^\s,]+", each)]
    for name in names:
        if not re.fullmatch(r"\w[\w:.@\\*-]*", name, re.ASCII) or "**" in name:
            raise StackError(
                f"{what} cannot hold '{name}'. Give a unit's name, or the start of a name followed by *, such as "
                "actions.runner.*."
            )
    return [name if name.endswith((".service", ".socket", ".target")) else f"{name}.service" for name in names]


def _shell_script(command: object, what: str) -> str:
    """An unquoted `true` or `false` is the command of that name."""
    if isinstance(command, bool):
        return str(command).lower()
    if not isinstance(command, str):
        raise StackError(f"{what} must be one shell command, not {command!r}. Put it in quotes.")
    return command.replace("\r\n", "\n").strip().lstrip("\ufeff")


def _package_name(value: object, what: str) -> str:
    if not re.fullmatch(r"[\w.+-]+", str(value)):
        raise StackError(
            f"{what} cannot hold '{requirements.shown(str(value))}'. Give the names of packages or modules, "
            "without versions."
        )
    return str(value)


def _process_variables(value: object, what: str) -> dict[str, str]:
    checked = {}
    for name, each in values.mapping(value, what).items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise StackError(f"variables: '{name}' is not a variable's name. Use letters, digits and underscores.")
        if isinstance(each, str) and "\0" not in each:
            checked[name] = "".join(each)
        elif isinstance(each, bool):
            checked[name] = str(each).lower()
        else:
            checked[name] = "" if each is None else values.text(each, f"The variable {name}")
    return checked


TEXT = Kind(values.text)
TEXTS = Kind(values.texts, "list")
BOOLEAN = Kind(values.boolean, "bool")
BOOLEAN_OR_AUTO = Kind(_boolean_or_auto, choices=("auto", "true", "false"))  # None stands for `auto`.
INTEGER = Kind(values.integer, "int")
SECONDS = Kind(values.seconds)
TIME_LIMIT = Kind(_time_limit)
DATE = Kind(values.date)
STATE: Kind[State] = choice("present", "absent")
ENVIRONMENT_STATE: Kind[State | Literal["latest"]] = choice("present", "latest", "absent")
RUNG: Kind[Rung] = choice(*RUNGS)
ENVIRONMENT_NAME = replace(TEXT, parse=lambda value, what: check_name(values.text(value, what)))
FILE_NAME = Kind(lambda value, what: requirements.file_name(values.text(value, what), what))
FOLDER_ON_CONTROLLER: Kind[Path | None] = Kind(values.optional_folder)
PATH_ON_HOST = Kind(_path_on_host)
PATHS_ON_HOST = Kind(_paths_on_host, "list")
KERNEL_RELEASE = Kind(_kernel_release)
SERVICES = Kind(_services, "list")
RUNNER_UNITS = Kind(_runner_units, "list")
PROCESS_VARIABLES = Kind(_process_variables, "dict")
PIP_REQUIREMENTS = Kind(requirements.from_list, "list")
CONDA_PACKAGES = Kind(lambda value, what: [*map(conda_specs.checked, values.texts(value, what))], "list")
PACKAGE_NAMES = each_word(_package_name)
SHELL_COMMAND = Kind(values.text)
SHELL_SCRIPT = Kind(_shell_script)  # It may have several lines.
PYTHON_RANGE = Kind(versions.python_specifier)  # A PEP 440 specifier; empty for `auto`.
