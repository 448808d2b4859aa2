"""What a personal environment may not replace, and how to say so. Run by an environment's Python, from 3.6 on.

A generation has this file and those that import it as the package _gpulab_personal.
"""

import csv
import json
import os
import re
import shlex
import sys
from typing import TYPE_CHECKING, Iterable, List, Sequence

if TYPE_CHECKING:
    from .._contracts.personal_terms import PersonalTerms

COMMAND = "gpulab-personal"
# In a generation. The first has the files that the next four name.
SHARED_FILES = ".gpulab/personal"
TERMS, OTHER_NAMES, WITHOUT_LIBRARIES = "terms.json", "other-names", "without-libraries"
UV_FILES = {"UV_CONSTRAINT": "constraints.txt", "UV_EXCLUDE": "excludes.txt"}
BUILDS = ".gpulab-personal"  # In a personal environment's folder. Each build there is a virtual environment.
OWN_FILES = "lib/gpulab-personal"  # In each build.
SHARED_SITE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CUDA_SUFFIXES = ("", *(f"-cu{major}" for major in range(11, 16)))


class PersonalError(Exception):
    """A failure whose text names the cause and the fix."""


def shared_file(name: str) -> str:
    return os.path.join(sys.base_prefix, SHARED_FILES, name)


def read_terms() -> "PersonalTerms":
    with open(shared_file(TERMS), encoding="utf-8") as file:
        terms: "PersonalTerms" = json.load(file)
    return terms


def project(requirement: str) -> str:
    """The normalised name that a requirement starts with."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()


def command_for(folder: str, verb: str, *arguments: str) -> str:
    return " ".join(map(shlex.quote, [f"{folder}/bin/{COMMAND}", verb, folder, *arguments]))


def folder_of(build: str) -> str:
    return os.path.dirname(os.path.dirname(build))


def files_of(dist_info: str) -> "List[str]":
    """The files of an installed distribution. One that an old tool installed has no list."""
    if not os.path.isfile(f"{dist_info}/RECORD"):
        return []
    with open(f"{dist_info}/RECORD", encoding="utf-8", errors="surrogateescape", newline="") as lines:
        return [row[0] for row in csv.reader(lines) if row]


def provides(modules: "Sequence[str]", files: "Iterable[str]") -> bool:
    """Whether a distribution with these files holds one of the modules, whatever its own name is."""
    wanted = {f"{module}/__init__.py" for module in modules}
    return any(re.sub(r"^[^/]*\.data/(pure|plat)lib/", "", each) in wanted for each in files)


def is_framework(terms: "PersonalTerms", name: str, files: "Iterable[str]" = ()) -> bool:
    return name in terms["framework"] or provides(terms["modules"], files)


def is_library(terms: "PersonalTerms", name: str) -> bool:
    return name in terms["libraries"] or name in _for_other_cuda(terms)


def _for_other_cuda(terms: "PersonalTerms") -> "List[str]":
    """The names that the generation's libraries have for other CUDA releases. Their files have the same names."""
    stems = {re.sub(r"-cu\d+$", "", name) for name in terms["libraries"] if name.startswith("nvidia-")}
    return sorted({stem + suffix for stem in stems for suffix in _CUDA_SUFFIXES} - set(terms["libraries"]))


def constraints(terms: "PersonalTerms", allowed: "Sequence[str]" = ()) -> str:
    """The text of a constraints file. No release is below 0, so such a line rules a project out."""
    pins = [f"{name}=={version}" for name, version in {**terms["framework"], **terms["libraries"]}.items()]
    limits = [each for each in terms["limits"] if project(each) not in allowed]
    return "".join(f"{line}\n" for line in [*pins, *(f"{name}<0" for name in _for_other_cuda(terms)), *limits])


def framework_stays(terms: "PersonalTerms") -> str:
    return (
        f"{terms['title']} comes from the shared environment '{terms['name']}', and cannot be replaced in a personal "
        "one. Choose packages that work with this release, or ask your administrator for an environment with another."
    )


def parts_come_with_it(terms: "PersonalTerms", names: "Sequence[str]") -> str:
    return (
        f"The package index has no {' or '.join(names)} that is built for the {terms['title']} of the shared "
        f"environment '{terms['name']}', which comes from elsewhere. Ask your administrator to add it to that "
        "environment's packages."
    )


def libraries_stay(terms: "PersonalTerms", names: "Sequence[str]") -> str:
    return (
        f"The GPU libraries come from the shared environment '{terms['name']}', and {', '.join(names)} would replace "
        "them. A second framework is the usual cause. Install its build for the CPU, or a release that takes the "
        "libraries which `pip list` shows, or ask your administrator for a separate environment."
    )
