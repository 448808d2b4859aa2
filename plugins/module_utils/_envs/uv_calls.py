"""How uv is asked to resolve a recipe's pip requirements, and what its failures mean."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Sequence

from .._access import indexes
from .._base.process import Completed
from . import elsewhere, pylock
from .recipe import Recipe, project_name

OUTPUT = "pylock.toml"
_NETWORK = re.compile(r"Failed to fetch|Failed to download(?! and build)|Request failed|could not be queried")
# These would lead uv to another Python, contradict the options of `install`, or bypass our cache.
_NOT_INHERITED = (
    "PYTHONPATH",
    "PYTHONHOME",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_NO_VERIFY_HASHES",
    "UV_COMPILE_BYTECODE",
    "UV_NO_CACHE",
)
_CHOOSE_ANOTHER_BUILD = ("UV_TORCH_BACKEND", "UV_NO_SOURCES", "UV_NO_SOURCES_PACKAGE")


def sources(recipe: Recipe, only_from: Path | None = None) -> dict[str, str]:
    """The site's variables, with those that tell uv where packages come from. They may hold credentials."""
    has_variant = recipe.own_indexes or recipe.from_conda or "variant" in recipe.labels
    dropped = (*_NOT_INHERITED, *(_CHOOSE_ANOTHER_BUILD if has_variant else ()))
    inherited = {name: value for name, value in indexes.inherited().items() if name not in dropped}
    if only_from:
        return indexes.only_from(only_from, inherited)
    found = indexes.with_sources(indexes.uv_environment(inherited), recipe.mirrors, recipe.wheel_sources)
    return {**found, **elsewhere.logins(recipe)}


def own_variables(cache: Path, workspace: Path) -> dict[str, str]:
    return {
        "UV_CACHE_DIR": str(cache),
        "UV_LINK_MODE": "clone",  # Its default. A site's `symlink` would lead into that cache, which is private.
        "UV_PYTHON_DOWNLOADS": "never",
        "TMPDIR": str(workspace),  # /tmp is often too small for CUDA.
        "NO_COLOR": "1",
        "UV_NO_WRAP": "1",
    }


def compiling(
    recipe: Recipe, write: elsewhere.Writer, preferences: Sequence[str], excluded: Iterable[str]
) -> list[str]:
    """The arguments of `uv pip` that resolve into OUTPUT. The resolver ignores the `excluded` projects."""
    requirements, (unasked, of_conda) = [*recipe.pip, *recipe.companions], elsewhere.placeholders(recipe, write)
    limits = (*recipe.constraints, *recipe.companion_bounds, *recipe.guest_bounds)
    bounds = (each for each in limits if project_name(each) not in unasked)
    # The plan has pinned a vendor's projects, and a mirror of its index need not tell when they were uploaded.
    timeless = [*recipe.timeless, *(name for each in recipe.own_indexes for name in each["projects"] if recipe.as_of)]
    files = {
        "constraints": [*bounds, *of_conda],
        "overrides": [*(each for each in recipe.overrides if project_name(each) not in unasked), *unasked.values()],
        "excludes": sorted(excluded),
    }
    return [
        "compile",
        write("requirements.in", requirements),
        *elsewhere.ties(recipe, write, requirements),
        # uv would begin its output with a warning about each empty file.
        *(f"--{option}={write(f'{option}.txt', lines)}" for option, lines in files.items() if lines),
        *(f"--no-emit-package={name}" for name in recipe.omit),
        *([f"--exclude-newer={recipe.as_of}T23:59:59Z"] if recipe.as_of else []),
        *(f"--exclude-newer-package={name}=false" for name in timeless),
        *("--output-file", write(OUTPUT, [pylock.of_preferences(preferences)])),
        "--no-header",
    ]


def is_unreachable(done: Completed, recipe: Recipe) -> bool:
    return bool(_NETWORK.search(done.stderr) or elsewhere.failure(recipe, done.stderr))


def advice(done: Completed, recipe: Recipe, *, installing: bool) -> str:
    """The sentence that goes before the output of a failed call."""
    if "Hash mismatch" in done.stderr:
        return (
            "The index serves a file whose checksum is not the recorded one, which comes from the requirements, "
            "the lock or the index itself. Check the mirror before you trust it."
        )
    if is_unreachable(done, recipe):
        return elsewhere.failure(recipe, done.stderr) or (
            "The package index cannot be reached from this host. Check the network, "
            "the proxy variables, gpu_host_mirrors and pip's index-url."
        )
    if "No solution found" in done.stderr and installing:
        return "The index lacks a file that was chosen or locked. Let the mirror catch up, or update the lock."
    if "No solution found" in done.stderr:
        return "The pip requirements cannot be installed together. Correct, loosen or drop one of those named below."
    return f"{'Installing' if installing else 'Resolving'} the pip requirements failed: uv {done.ending}."
