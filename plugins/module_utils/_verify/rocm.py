"""The checks that are AMD's own: the device nodes, the KFD topology, and ROCm's files."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable, Mapping, Sequence

from .._base.sysroot import Sysroot
from .._base.text import label, listing
from .._contracts.facts import (
    GpuFacts,
)
from .._contracts.probe_answers import KfdAnswer
from .._contracts.system_requests import RocmPart
from .._detect import amd, grant
from .._envs import rocm_libraries
from .._envs.generation import Generation
from .._envs.rocm_libraries import ROCM_LIBRARY
from .._frameworks import known_frameworks

_LACKED = re.compile(r"(lib[\w+-]+)\.so[.\d]*: cannot open shared object file")


def denied(root: Sysroot) -> list[str]:
    return [card["address"] for card in grant.denied_cards(root) if card["address"]]


def without_node(root: Sysroot, cards: Sequence[GpuFacts]) -> str | None:
    """Why a card is not in the KFD topology, if one is not. A device cgroup hides those that it denies."""
    excused = {*amd.compute_nodes(root), *denied(root)}
    for card in (each for each in cards if each["address"] not in excused):
        if card["driver"] != "amdgpu":
            return (
                f"{label(card)} is {'bound to ' + card['driver'] if card['driver'] else 'not driven by amdgpu'}. "
                "See the kernel's log, for missing firmware too."
            )
        if amd.atomics(root, card["address"] or "") is False:
            return (
                f"The slot of {label(card)} does not support PCIe atomics, so the kernel does not offer it for "
                "computing. Move it to one of the CPU's slots."
            )
        return (
            f"The KFD topology does not list {label(card)}. If the kernel's log says `PCI rejects atomics`, move the "
            "card to one of the CPU's slots; otherwise try AMD's own driver, with rocm_driver_dkms: true."
        )
    return None


def closed(answer: KfdAnswer, cards: Sequence[GpuFacts], user: str) -> str | None:
    """Which nodes the probe's user could not open."""
    addresses = {card["address"] for card in cards}
    refusals = [
        *answer["closed"],
        *(each for node in answer["nodes"] if node["address"] in addresses for each in node["closed"]),
    ]
    if not refusals:
        return None
    nodes = listing(
        f"{each['node']} ({each['error']}{each['group'] and '; its group is ' + each['group']})" for each in refusals
    )
    return f"The user '{user}' cannot open {nodes}. Add them to rocm_driver_users, or set rocm_driver_access: everyone."


def files(folders: Sequence[Path], part: RocmPart) -> list[Path]:
    """The files that match a part, the shortest name first."""
    found = (path for folder in folders for path in folder.glob(part["file"]) if path.exists())
    return sorted(found, key=lambda path: len(path.name))


def libraries(folders: Sequence[Path], parts: Sequence[RocmPart]) -> list[str]:
    return [str(path) for part in parts if ".so" in part["file"] for path in files(folders, part)[:1]]


def incomplete(folders: Sequence[Path], parts: Sequence[RocmPart], load_errors: Mapping[str, str]) -> str | None:
    """Each part that is missing or does not load, with its package."""
    problems = []
    for part in parts:
        name, found = _name(part), files(folders, part)
        if not found:
            problems.append(f"{name} is missing (from {listing(part['packages'])})")
        elif str(found[0]) in load_errors:
            problems.append(f"{name} (from {listing(part['packages'])}) does not load: {load_errors[str(found[0])]}")
    return "; ".join(problems) or None


def unfit(target: Generation, probe: Callable[..., KfdAnswer]) -> str | None:
    """Say what the installed framework lacks of its ROCm. Its import would name one library, and no package.

    `probe` runs the KFD probe in the environment, with libraries to load. The binaries are read anew each time, because
    someone may have replaced them since the build.
    """
    rocm, framework = target.recipe.rocm, known_frameworks.of(target.labels)
    if not rocm or framework.carries_rocm:  # Its own probe then shows where each library comes from.
        return None
    needs = rocm_libraries.read(target, rocm, target.labels)
    answer = probe(*map(str, needs.in_order))
    packages = {_name(part): listing(part["packages"]) for part in rocm["parts"]}

    def named(name: str) -> str:
        package = packages.get(_bare(name))
        return f"{name} (from {package})" if package else name

    # A binary can hold the name of a library that it never opens. So that counts only if this release has it.
    opened = {name: path for name, path in needs.opened.items() if name in packages}
    wanted = {**{name: path for name, path in opened.items() if name not in map(_bare, needs.linked)}, **needs.linked}
    problems = []
    for name, path in sorted(wanted.items()):
        error = answer["load_errors"].get(str(path), "")
        if not path.exists():
            others = sorted(each.name for each in path.parent.glob(f"{_bare(name)}.*") if each.exists())
            if others:
                return (
                    f"This {framework.title} links {name}, and ROCm {rocm['version']} has {others[0]}, so the wheel "
                    "was built for another release. Install the wheel of this release, or set rocm_driver_version to "
                    "the wheel's."
                )
            problems.append(f"{named(name)} is missing")
        elif error and "undefined symbol" not in error:  # That may come from a library that the framework links too.
            problems.append(f"{named(name)} does not load: {error}")
    problems += [
        f"XLA does not find {named(name)} at {path}"
        for name, path in answer["lacked_by_xla"].items()
        if name in packages
    ]
    cure = (
        "Run gpulab.stack.site with --become"
        if rocm["folder"]
        else (
            f"If files were deleted from the environment, remove it with {framework.name}_state: absent and install it "
            "again. Otherwise try another rocm_driver_version"
        )
    )
    return f"ROCm {rocm['version']} is incomplete: {'; '.join(problems)}. {cure}." if problems else None


def _name(part: RocmPart) -> str:
    return part["file"].rpartition("/")[2].rstrip("*")


def _bare(name: str) -> str:
    return "".join(name.partition(".so")[:2])


def explain_import(error: str, version: str) -> str:
    """Say why a ROCm library did not load. Return an empty text for any other error."""
    lacked = _LACKED.search(error)
    is_rocms = lacked and ROCM_LIBRARY.match(lacked.group(1))
    return f"ROCm {version} has no such library, so the wheel was built for another release." if is_rocms else ""
