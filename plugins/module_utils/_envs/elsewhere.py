"""The projects that must not come from the site's PyPI: those of a vendor's own index, and those that conda installs.

uv ties a project to one index only if it is a direct requirement, and knows nothing of conda. So an empty wheel, a
placeholder, stands for each of the others. Where a solution has one, something needs that project.
"""

from __future__ import annotations

import dataclasses
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Callable, Iterable, Sequence, Union

from .._access.keys import Keys
from .._base.secret import Secret, split_login
from .._base.text import listing, redact
from .._contracts.environment_request import OwnIndex
from .._contracts.package_pins import PipPin
from .recipe import Recipe, project_name

Writer = Callable[[str, Union[Iterable[str], bytes]], str]  # Makes a file with this content, and returns its path.
_PLACEHOLDER = "-0placeholder-py3-none-any.whl"
_PROJECT = "gpulab-environment"


def address(recipe: Recipe, index: OwnIndex) -> Secret:
    return Secret(f"{recipe.mirrors[index['mirror']].reveal()}/{index['path']}/")


def addresses(recipe: Recipe) -> list[str]:
    """With their credentials, which a builder's gateway takes from them."""
    return [address(recipe, each).reveal() for each in recipe.own_indexes]


def logins(recipe: Recipe) -> dict[str, str]:
    """uv's variables for the credentials of the vendors' indexes, which are kept out of its files."""
    found = {}
    for number, index in enumerate(recipe.own_indexes):
        login = split_login(address(recipe, index))[1]
        if login:
            found[f"UV_INDEX_VENDOR{number}_USERNAME"] = login.username.reveal()
            found[f"UV_INDEX_VENDOR{number}_PASSWORD"] = login.password.reveal()
    return found


def for_a_builder(recipe: Recipe) -> Recipe:
    """With the addresses that package code may see."""
    public = {name: Secret(Keys().take_from(each.reveal())) for name, each in recipe.mirrors.items()}
    return dataclasses.replace(recipe, mirrors=public)


def ties(recipe: Recipe, write: Writer, requirements: Sequence[str]) -> list[str]:
    """A further input for uv, which ties those of the requirements that are a vendor's to its index."""
    named = {*map(project_name, requirements)} - _by_address(requirements)
    tied = {
        project: number
        for number, index in enumerate(recipe.own_indexes)
        for project in index["projects"]
        if project in named
    }
    wanted = (f"{project_name(each)}{''.join(each.partition(';')[1:])}" for each in requirements)
    needs = json.dumps([each for each in wanted if project_name(each) in tied])
    lines = ["[project]", f'name = "{_PROJECT}"', 'version = "0"', f"dependencies = {needs}"]
    for number, index in enumerate(recipe.own_indexes):
        url = json.dumps(split_login(address(recipe, index))[0], ensure_ascii=False)
        lines += ["[[tool.uv.index]]", f'name = "vendor{number}"', f"url = {url}", "explicit = true"]
    lines += ["[tool.uv.sources]", *(f'{project} = {{index = "vendor{number}"}}' for project, number in tied.items())]
    # The last table ends uv's search for settings in the folders above.
    return [write("pyproject.toml", [*lines, "[tool.uv.workspace]"])] if tied else []


def placeholders(recipe: Recipe, write: Writer) -> tuple[dict[str, str], list[str]]:
    """The overrides for a vendor's projects that nothing asks for yet, by project; and the constraints for conda's."""
    lines = [*recipe.pip, *recipe.companions]
    asked, by_address = {*map(project_name, lines)}, _by_address(lines)
    unasked = (project for index in recipe.own_indexes for project in index["projects"] if project not in asked)
    of_conda = (each for each in recipe.from_conda if each["project"] not in by_address)
    return (
        {project: _placeholder(write, project, "0") for project in unasked},
        [_placeholder(write, each["project"], each["version"]) for each in of_conda],
    )


def is_placeholder(package: PipPin) -> bool:
    return (package["direct"] or "").endswith(_PLACEHOLDER)


def with_needed(recipe: Recipe, resolved: Sequence[PipPin]) -> Recipe:
    """The recipe, with a requirement for each of a vendor's projects in the solution that was not tied to its index.

    A requirement ties none if its marker does not apply.
    """
    tied = {project_name(each) for each in (*recipe.pip, *recipe.companions) if ";" not in each or "@" in each}
    own = {project for index in recipe.own_indexes for project in index["projects"]}
    needed = [each["name"] for each in resolved if each["name"] in own - tied]
    return dataclasses.replace(recipe, pip=[*recipe.pip, *needed])


def conda_specs(recipe: Recipe, projects: Iterable[str]) -> list[str]:
    """What conda must be asked for, beyond the recipe's packages, in order to have its share of these projects."""
    needed = {*projects}
    specs = (each["spec"] for each in recipe.from_conda if each["project"] in needed)
    return [each for each in specs if each not in recipe.packages]


def not_in_conda(specs: Sequence[str]) -> str:
    return (
        f"Your packages need conda's {listing(specs)}, to match the build that comes from conda. "
        "conda has none that fits this release and Python."
    )


def reworded(errors: str) -> str:
    """uv's output, in which the requirements in `ties` read as all others do."""
    return errors.replace(f"{_PROJECT} depends on", "you require")


def failure(recipe: Recipe, errors: str) -> str:
    """What to say if uv or pip failed for want of a vendor's index. Otherwise empty."""
    for index in recipe.own_indexes:
        url = redact(split_login(address(recipe, index))[0])
        names = "|".join(each.replace("-", "[-_]") for each in index["projects"])
        # The files may be on another server than the pages.
        unreached = rf"Failed to (fetch|download):? `?(\S*/)?({names})(/|-\d|==)|{re.escape(url[:-1])}\S* could not be"
        first = project_name(recipe.pip[0]) if recipe.pip else ""
        absent = first in index["projects"] and f" {first} was not found in the package registry" in errors
        is_unreached = re.search(unreached, errors)
        if absent or is_unreached:
            cause = "cannot be reached from this machine" if is_unreached else "does not list it"
            return (
                f"This build of {index['projects'][0]} comes from {url}, which {cause}. Check the network and the "
                f"proxy variables, name a mirror in gpu_host_mirrors.{index['mirror']}, or choose a release that needs "
                "no such index."
            )
    return ""


def _by_address(requirements: Sequence[str]) -> set[str]:
    """The projects for which the user names a file, which then counts."""
    return {project_name(each) for each in requirements if "@" in each}


def _placeholder(write: Writer, project: str, version: str) -> str:
    stem, content = f"{project.replace('-', '_')}-{version}", io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "".join(f"{each},,\n" for each in wheel.namelist()))
    return f"{project} @ {Path(write(stem + _PLACEHOLDER, content.getvalue())).as_uri()}"
