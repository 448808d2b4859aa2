"""Fits the user's lines for the framework and CUDA to the build that the plan has chosen for a host."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Sequence

from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from .._catalog.rows import BundledCuda
from .._formats import requirements, versions
from . import constraints
from .variants import Build
from .wishes import Wish

# NVIDIA's wheels of the libraries that frameworks load. Those for CUDA 13 mostly have no suffix.
_LIBRARY = re.compile(
    r"(nvidia-(?:cublas|cuda-(?:cccl|crt|cupti|nvcc|nvrtc|runtime)|cudnn|cufft|cufile|curand|cusolver|cusparse"
    r"|cusparselt|nccl|nvjitlink|nvshmem|nvtx|nvvm))(?:-cu(\d+))?"
)


def is_for_cuda(line: str) -> bool:
    return bool(_LIBRARY.fullmatch(project_name(line)))


def stands_in(version: str, wish: Wish) -> bool:
    """Whether it is a post-release of the one that the user's requirements pin. It has the same code, packed anew."""
    release, is_post, __ = version.partition(".post")
    is_wanted = all(versions.matches(release, each) for each in (wish.version, wish.listed_version))
    is_pinned = f"=={release}" in wish.listed_version.split(",")
    return bool(is_post) and is_wanted and is_pinned and not (wish.hashed_projects or wish.wheel)


def without(wish: Wish, lines: Sequence[str], why: str) -> Wish:
    """Leave out some of its `cuda_lines`. A package that needs such a library still gets it, as its dependency.

    A line with hashes stays, since those would refuse any other version of its library.
    """
    lines = [each for each in lines if project_name(each) not in wish.hashes]
    if not lines:
        return wish
    return dataclasses.replace(
        wish,
        packages=[each for each in wish.packages if each not in lines],
        cuda_lines=[each for each in wish.cuda_lines if each not in lines],
        rewritten={**wish.rewritten, **dict.fromkeys(lines, "")},
        file_notes=[*wish.file_notes, f"The lines for {listing(map(project_name, lines))} are left out: {why}."],
    )


def for_extras(wish: Wish, build: Build) -> list[str]:
    """The requirement that installs the framework's optional features. Only a published wheel declares them."""
    is_possible = not (build.from_conda or wish.wheel)
    return [f"{build.project}[{','.join(wish.extras)}]"] if wish.extras and is_possible else []


def without_extras(extras: Sequence[str], why: str) -> str:
    return f"The extras [{','.join(extras)}] are left out, because {why}. List the packages that they stand for."


def fitted(wish: Wish, build: Build) -> Wish:
    packages, notes = [*wish.packages, *for_extras(wish, build)], [*wish.file_notes, *_notes(wish, build)]
    wish = _in_step(dataclasses.replace(wish, packages=packages, file_notes=notes), build)
    hashed = ("vendor", wish.listed_variant) if wish.listed_variant else ("pypi", build.variant)
    if (build.source, build.variant) != hashed:  # The user's hashes are those of other files.
        hashes = {name: each for name, each in wish.hashes.items() if name not in wish.hashed_projects}
        wish = dataclasses.replace(wish, hashes=hashes)
    if build.toolkit is None:
        return without(wish, wish.cuda_lines, "this build uses no CUDA")
    if build.toolkit.included:
        return without(
            wish, wish.cuda_lines, f"{wish.release(build.version)} installs exactly the versions that it needs"
        )
    why = f"{wish.release(build.version)} gets the versions for CUDA {build.toolkit.cuda}"
    return without(wish, [each for each in wish.cuda_lines if _clashes(each, build.toolkit)], why)


def _in_step(wish: Wish, build: Build) -> Wish:
    """Take the label off a line for a project in `in_step`, and its range too if that misses the build's own."""
    changed, notes, hashes = {}, [], {**wish.hashes}
    matched = {**build.matched, **{each["project"]: f"=={each['version']}" for each in build.from_conda}}
    for line in (each for each in (*wish.packages, *wish.constraints) if project_name(each) in build.matched):
        name = project_name(line)
        ours, plain = name + matched[name], requirements.with_range(line, public_range(line))
        if not constraints.overlap(plain, ours):
            plain = requirements.with_range(line, "")
            hashes.pop(name, None)
            notes.append(f"{ours} takes the place of your {line}, since it goes with {wish.release(build.version)}.")
        changed[line] = plain
    if not changed:
        return wish
    return dataclasses.replace(
        wish,
        packages=[changed.get(each, each) for each in wish.packages],
        constraints=[changed.get(each, each) for each in wish.constraints],
        file_notes=[*wish.file_notes, *notes],
        hashes=hashes,
    )


def public_range(line: str) -> str:
    """Its range without the label of a build, such as +cu118."""
    return re.sub(r"\+[\w.]+", "", requirements.version_range(line))


def _clashes(line: str, toolkit: BundledCuda) -> bool:
    """Whether the line is for a library that the build takes in another version, or for another major CUDA."""
    library, major = _library(line)
    if toolkit.extra:
        return (major or "13") != toolkit.cuda.partition(".")[0]
    ours = next((each for each in toolkit.pip if _library(each)[0] == library), None)
    return ours is not None and not (
        project_name(ours) == project_name(line)
        and versions.matches(requirements.exact_version(ours) or "0", requirements.version_range(line))
    )


def _library(line: str) -> tuple[str, ...]:
    found = _LIBRARY.fullmatch(project_name(line))
    return found.groups("") if found else ("", "")


def _notes(wish: Wish, build: Build) -> Iterator[str]:
    if stands_in(build.version, wish):
        pinned = build.version.partition(".post")[0]
        yield f"{wish.release(build.version)} takes the place of your {pinned}. It is the same release, repackaged."
    if wish.extras and not for_extras(wish, build):
        yield without_extras(wish.extras, f"this build of {wish.framework.title} is not a published wheel")
    own = (wish.framework.name, *map(project_name, [build.project, *build.parts]))
    for name in (each for each in wish.listed_projects if each not in own):
        if name.endswith("-cpu") and build.accelerator != "cpu":
            instead = "This host gets the GPU build; for the CPU build, set `accelerator: cpu`"
        else:
            instead = f"This host gets {build.requirement}"
        yield f"Your line for {name} does not choose the build. {instead}."
