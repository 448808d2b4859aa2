"""The roles' variables, and the names that people give them by mistake."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable

from ...module_utils._base.text import listing
from .declaration import Group

_OF_NVIDIAS_ROLE = re.compile(r"nvidia_driver_((ubuntu|rhel|package|module|persistence)_\w+|skip_reboot|add_repos)")
_FRAMEWORK = "tensorflow|pytorch|jax"
# Natural guesses that are spelt too differently to count as typos: a pattern, and what takes its place.
_GUESSES = (
    ("_version$", ""),
    ("_version$", "_branch"),
    ("_branch$", "_version"),
    ("_(upgrade|update|latest)$", "_state"),
    ("_envs$", "_environments"),
    ("_requirements$", "_requirements_file"),
    (f"^({_FRAMEWORK})_pip.*", r"\1_packages"),
    ("^torch_", "pytorch_"),
    *((".*_verify_user$", f"{each}_verify_user") for each in _FRAMEWORK.split("|")),
    (f"^(nvidia_driver|rocm_driver|cuda_toolkit|gpu_containers|conda_env|{_FRAMEWORK})_", "gpu_host_"),
    (f"^(gpu_host|{_FRAMEWORK})_(?=root|shared_root|keep|modulefiles)", "conda_env_"),
)


def known(groups: Iterable[type[Group]]) -> list[str]:
    return [name for group in groups for name in (*map(group.variable, group.declared()), *group.results)]


def hints(given: Iterable[str], groups: Collection[type[Group]], idle: Collection[type[Group]] = ()) -> list[str]:
    """A warning for each variable that looks like one of ours, and is none. No variable of `idle` is suggested."""
    every, ours = {*known(groups)}, known(each for each in groups if each not in idle)
    others = sorted(name for name in given if name not in every and not name.startswith("_"))
    found = [
        f"gpulab.stack has no variable '{name}', so it is ignored. Did you mean '{meant}'?"
        for name in others
        for meant in _meant(name.lower(), ours)
    ]
    theirs = listing(filter(_OF_NVIDIAS_ROLE.fullmatch, others))
    if theirs:
        found.append(
            f"gpulab.stack ignores {theirs} of NVIDIA's role. For the variables to use instead, see "
            "docs/how-to/use-your-own-playbooks.md."
        )
    return found


def _meant(name: str, ours: Collection[str]) -> list[str]:
    guesses = (re.sub(pattern, other, name) for pattern, other in _GUESSES)
    guessed = [each for each in guesses if each in ours]
    return guessed[:1] or [each for each in difflib.get_close_matches(name, ours, 1, 0.88) if _starts_alike(name, each)]


def _starts_alike(name: str, ours: str) -> bool:
    """A short prefix counts for little in a long name, and java_packages is no typo of jax_packages."""
    first = ours.partition("_")[0]
    return first not in _FRAMEWORK.split("|") or any(
        difflib.SequenceMatcher(None, each, first).ratio() >= 0.7
        for each in (name.partition("_")[0], name[: len(first)])
    )
