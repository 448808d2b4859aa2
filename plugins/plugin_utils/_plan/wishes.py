"""What the user asks for."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ...module_utils._envs.layout import check_name
from ...module_utils._envs.recipe import project_name
from ...module_utils._errors import StackError
from ...module_utils._store import Json
from .._catalog.catalog import Catalog
from .._inputs import conda_request, requirements, values, versions

FileOpener = Callable[[str], "tuple[str, requirements.Reader]"]

ENVIRONMENT_KEYS = (
    "name",
    "version",
    "python",
    "accelerator",
    "packages",
    "requirements_file",
    "variables",
    "jupyter_kernel",
    "state",
)
TENSORFLOW_PROJECTS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tensorflow-rocm")


@dataclass(frozen=True)
class Wish:
    """One environment. An empty specifier means `auto`."""

    name: str
    version: str = ""
    python: str = ""
    accelerator: str = "auto"
    packages: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    jupyter_kernel: bool = False
    state: str = "present"

    def pins(self) -> Json:
        return {
            "version": versions.spoken(self.version),
            "python": versions.spoken(self.python),
            "accelerator": self.accelerator,
        }


@dataclass(frozen=True)
class Wishes:
    environments: list[Wish]
    nvidia_driver_branch: str = "auto"
    nvidia_driver_flavor: str = "auto"
    cuda_toolkit_version: str = "auto"
    rocm_driver_version: str = "auto"
    accept_gpus: bool = False

    @property
    def present(self) -> list[Wish]:
        return [wish for wish in self.environments if wish.state == "present"]


def parse(options: Json, catalog: Catalog, open_file: FileOpener) -> Wishes:
    defaults = values.mapping(options.get("defaults"), "defaults", ENVIRONMENT_KEYS[1:])
    entries = values.sequence(options.get("environments", [{}]), "environments")
    environments = [_environment(entry, defaults, catalog, open_file) for entry in entries]
    names = [wish.name.lower() for wish in environments]
    for name in names:
        if names.count(name) > 1:
            raise StackError(
                f"Two environments are named '{name}'. Give each a name of its own, not only by letter case."
            )
    return Wishes(
        environments=environments,
        nvidia_driver_branch=_number_or(options, "nvidia_driver_branch", ("auto", "keep"), "580").partition(".")[0],
        nvidia_driver_flavor=values.choice(
            options.get("nvidia_driver_flavor"), "nvidia_driver_flavor", ("auto", "open", "proprietary")
        ),
        cuda_toolkit_version=versions.series(_number_or(options, "cuda_toolkit_version", ("auto",), "12.9")),
        rocm_driver_version=_number_or(options, "rocm_driver_version", ("auto",), "7.2"),
        accept_gpus=values.boolean(options.get("accept_gpus"), "accept_gpus"),
    )


def _number_or(options: Json, key: str, words: tuple[str, ...], example: str) -> str:
    value = str(options.get(key, words[0])).strip().lower()
    if value not in words and not re.fullmatch(r"\d+(\.\d+)*", value):
        raise StackError(f"{key} cannot be '{value}'. Give {', '.join(words)} or a version such as \"{example}\".")
    return value


def _environment(entry: object, defaults: Json, catalog: Catalog, open_file: FileOpener) -> Wish:
    own = values.mapping({"name": entry} if isinstance(entry, str) else entry, "An environment", ENVIRONMENT_KEYS)
    options = {**defaults, **own}
    name = check_name(values.text(options.get("name", "tensorflow"), "An environment's name"))
    of = f"of the environment '{name}'"
    if values.choice(options.get("state"), f"The state {of}", ("present", "absent")) == "absent":
        return Wish(name, state="absent")

    listed = requirements.Requirements()
    if "requirements_file" in options:
        listed = requirements.from_file(
            *open_file(values.text(options["requirements_file"], f"The requirements_file {of}"))
        )
    packages = [*listed.wanted, *requirements.from_list(options.get("packages"), f"The packages {of}")]
    # 2.10 exists beside 2.1 whether or not the catalog has a row for it.
    newest = versions.key(catalog.releases[0].version)
    ambiguous = ["1.10", *(f"2.{minor}" for minor in range(10, newest[1] + 1, 10))]
    ranges = [versions.specifier(options.get("version"), f"The version {of}", ambiguous)]
    ranges += [requirements.version_range(each) for each in (*packages, *listed.constraints) if _is_tensorflow(each)]
    return Wish(
        name=name,
        version=",".join(dict.fromkeys(filter(None, ranges))),
        python=versions.python_specifier(options.get("python"), f"The python {of}"),
        accelerator=values.choice(options.get("accelerator"), f"The accelerator {of}", ("auto", "cuda", "rocm", "cpu")),
        packages=[each for each in packages if not _is_tensorflow(each)],
        constraints=[each for each in listed.constraints if not _is_tensorflow(each)],
        variables=conda_request.variables(values.mapping(options.get("variables"), f"The variables {of}")),
        jupyter_kernel=values.boolean(options.get("jupyter_kernel"), f"jupyter_kernel {of}"),
    )


def _is_tensorflow(requirement: str) -> bool:
    if project_name(requirement) in TENSORFLOW_PROJECTS and "@" in requirement:
        raise StackError(
            f"'{requirement}' names a TensorFlow wheel by URL, but the plan chooses that wheel. Give a version instead."
        )
    return project_name(requirement) in TENSORFLOW_PROJECTS
