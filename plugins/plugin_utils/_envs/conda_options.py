"""Turns the settings of conda_env, the role's or the module's, into a request to the host."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.environment_request import EnvironmentRequest, RecipeFields
from ...module_utils._envs.layout import check_name
from ...module_utils._envs.recipe import project_name
from ...module_utils._frameworks import known_frameworks
from .._formats import conda_files, conda_specs, environment_file, new_recipe, requirements, values
from .._formats.mirrors import Mirrors
from .._settings import kinds
from .._settings.conda_env import CondaEnv
from .._settings.gpu_host import GpuHost

# Finds a file by its name, on the host if the flag is set. It gives the path, and a reader for it and its neighbours.
OpenFile = Callable[[str, bool], tuple[str, requirements.Reader]]
_State = Literal["present", "latest", "absent", "staged"]
_STATES: tuple[_State, ...] = ("present", "latest", "absent", "staged")
_OF_THE_ROLE = ("shell_init", "environments")
OPTIONS = (*(key for key in CondaEnv.declared() if key not in _OF_THE_ROLE), "generation", "mirrors", "mirror_preset")
_CONTENT = ("python", "packages", "pip", "constraints", "channels", "file", "variables")


@dataclass(frozen=True)
class CondaOrder:
    request: EnvironmentRequest
    mirrors: Mirrors
    warnings: list[str]


def of_module(arguments: object, open_file: OpenFile) -> CondaOrder:
    """The module has the role's settings as options. It can also stage a generation, and switch to one."""
    options = values.mapping(arguments, "conda_env", OPTIONS)
    state = values.choice(options.get("state"), "state", _STATES)
    number = values.integer(options["generation"], "generation") if "generation" in options else None
    if number is not None and (state != "present" or any(options.get(key) for key in _CONTENT)):
        raise StackError(
            "The option generation switches to a build that exists. Leave out state and the options that say what the "
            "environment contains."
        )
    if number is not None and (options.get("test_command") or options.get("skip_imports")):
        raise StackError(
            "The option generation repeats the checks with which that build was staged. Give test_command and "
            "skip_imports when you stage it, not here."
        )
    return _order(CondaEnv(options.get, label=str), GpuHost(options.get), open_file, state, number)


def of_role(given: CondaEnv, host: GpuHost, open_file: OpenFile) -> CondaOrder:
    return _order(given, host, open_file, given.state, None)


def name_of(given: CondaEnv, open_file: OpenFile) -> str | None:
    if given.name or not given.file:
        return given.name
    return environment_file.parse(*open_file(given.file, given.remote_src)).name


def _order(given: CondaEnv, host: GpuHost, open_file: OpenFile, state: _State, number: int | None) -> CondaOrder:
    file = environment_file.EnvironmentFile()
    needs_the_file = state != "absent" or not given.name
    if needs_the_file and given.file:
        file = environment_file.parse(*open_file(given.file, given.remote_src))
    name = given.name or file.name
    if name is None:
        raise StackError("conda_env needs a name, either as an option or in the environment file.")
    request: EnvironmentRequest = {
        "name": check_name(name),
        "state": "present" if state == "latest" else state,
        "root": given.root,
        "shared_root": given.shared_root,
        "jupyter_kernel": given.jupyter_kernel,
        "keep": given.keep,
        "prune": given.prune,
        "modulefiles": given.modulefiles,
    }
    channels = [*given.channels, *file.channels]
    warnings = [
        f"The channel '{channel}' needs Anaconda's terms accepted, so '{name}' takes conda-forge in its place."
        for channel in channels
        if channel in conda_specs.ANACONDA_CHANNELS
    ]
    moved = conda_files.moved_to_conda_forge(file.packages, channels)
    if moved is not None:
        file = replace(file, packages=moved)
        warnings.append(
            f"The file of '{name}' names Anaconda's builds, which conda-forge lacks, so its build strings are "
            "dropped. If it lists a whole environment, its system libraries are dropped too, and its versions are "
            "treated as upper limits."
        )
    if number is not None:
        request["generation"] = number
    elif state != "absent":
        request["recipe"] = {**_recipe(given, file), "channels": _channels(channels)}
        if state == "latest":
            request["recipe"]["latest"] = True
        warnings += [f"{name}: {note}" for note in file.pip.notes]
        warnings += _about_frameworks(name, request["recipe"])
    return CondaOrder(request, host.download_sources(), warnings)


def _about_frameworks(name: str, recipe: RecipeFields) -> list[str]:
    projects = {project_name(each.rpartition("::")[2]) for each in (*recipe["packages"], *recipe["pip"])}
    return [
        f"'{name}' has {each.title}, but conda_env does not choose the CUDA libraries or dependency versions that it "
        f"needs. Use the role gpulab.stack.{each.name}; its {each.name}_requirements_file also takes an "
        "environment.yml."
        for each in known_frameworks.BY_NAME.values()
        if projects.intersection(each.distributions)
    ]


def _recipe(given: CondaEnv, file: environment_file.EnvironmentFile) -> RecipeFields:
    packages = [conda_specs.checked(spec) for spec in (*file.packages, *given.packages)]
    if given.python:
        packages = [spec for spec in packages if project_name(spec) != "python"]
        packages.append(re.sub(r"^python==(.*\*)$", r"python=\1", f"python{given.python}"))  # In conda's spelling.
    if given.is_set("python"):  # Even to `auto`.
        packages = new_recipe.with_python(packages)
    recipe = new_recipe.of_packages(packages, [*file.pip.wanted, *given.pip], jupyter_kernel=given.jupyter_kernel)
    if not recipe["packages"]:
        raise StackError("conda_env has nothing to install. Give python, packages, pip or file.")
    return {
        **recipe,
        "constraints": [*file.pip.constraints, *given.constraints],
        "variables": {**kinds.PROCESS_VARIABLES.parse(file.variables, "variables"), **given.variables},
        "hashes": file.pip.hashes,
        "rewritten": file.pip.rewritten,
        "preferences": file.pip.preferences,
        "acceptance": {
            "pip": [*file.pip.wanted, *given.pip],
            "conda": [spec for spec in packages if project_name(spec) not in ("python", "pip")],
            "skip_imports": given.skip_imports,
            "test_command": given.test_command or "",
        },
    }


def _channels(channels: Sequence[str]) -> list[str]:
    for channel in channels:
        conda_specs.require_no_credentials(channel, "The channel")
    named = [
        "conda-forge" if channel in conda_specs.ANACONDA_CHANNELS else channel
        for channel in channels
        if channel != "nodefaults"
    ]
    # As in conda, only `nodefaults` turns the default channel off.
    return list(dict.fromkeys(named if named and "nodefaults" in channels else [*named, "conda-forge"]))
