"""Which entry of a lock is a host's, and how the host or its settings differ from it.

Only the user's settings and the host itself can make an entry stale. What the catalog adds to a plan is not compared.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ...module_utils._base.text import numbers
from ...module_utils._contracts.environment_request import Labels, vendors_of, version_of
from ...module_utils._contracts.facts import Facts
from ...module_utils._contracts.package_pins import Pins
from ...module_utils._contracts.plan import LockedRelease, PlannedEnvironment
from ...module_utils._envs import exact_packages
from ...module_utils._envs.recipe import Recipe, project_name
from .._base.refusal import RefusalError
from .._formats import versions
from .._formats.mirrors import Mirrors
from .._solver.candidate import cards_meet
from . import faults, release_1_0
from .file import Basis, Entry, release_of

_ROCM_DEVICE = re.compile(r"(?<=[\[,])device-gfx\w+")  # An extra of the wheel `rocm`.
_MARKS_OF_CUDA = ("cuda-version", "cudatoolkit")  # The conda packages on which builds for CUDA depend.


@dataclass(frozen=True)
class LockHost:
    """What a lock knows of a host."""

    name: str
    arch: str
    glibc: str

    @staticmethod
    def of(name: str, facts: Facts) -> LockHost:
        return LockHost(name, facts["arch"], facts["glibc"] or "")

    def entries(self, entries: list[Entry]) -> list[Entry]:
        """The entries for its architecture: first those that were made for it, and then by release, newest first."""
        own = (each for each in entries if each.arch == self.arch)
        newest = sorted(own, key=lambda each: versions.pep440_order(version_of(each.labels)), reverse=True)
        return sorted(newest, key=lambda each: self.name not in each.hosts)

    def runs(self, entry: Entry) -> bool:
        return versions.numeric_order(self.glibc) >= versions.numeric_order(entry.glibc)


def is_lockable(planned: PlannedEnvironment) -> bool:
    """A lock names only files that an index has."""
    return "wheel" not in planned["internal"]


def is_plain(planned: PlannedEnvironment) -> bool:
    return not planned["internal"]["framework"]


def is_bound(entries: list[Entry], planned: PlannedEnvironment) -> bool:
    """Whether only the lock may supply its packages. A lock need not hold the plain environments."""
    if is_plain(planned):
        return any(each.is_plain and each.name == planned["name"] for each in entries)
    return is_lockable(planned)


def recipe(planned: PlannedEnvironment, mirrors: Mirrors | None = None) -> Recipe:
    fields = planned["internal"]["recipe"]
    return Recipe(**fields, mirrors=(mirrors or Mirrors(None)).addresses(vendors_of(fields)))


def asked(wanted: Recipe, cuda: str = "") -> list[str]:
    """All that goes into resolving, as a lock's lines. The word that starts each one is part of the file's format.

    `cuda` is the level of the driver, if conda chooses builds by it. They differ only by its first number.
    """
    lines = [f"image {wanted.image}"] if wanted.image else [f"channel {each}" for each in wanted.channels]
    lines += _lines(conda=wanted.packages, pip=wanted.pip, constraint=wanted.constraints)
    lines += [f"as of {wanted.as_of}"] if wanted.as_of else []
    lines += [f"wheels {each['path']}" for each in wanted.wheel_sources]
    lines += [f"index {each['mirror']}/{each['path']}" for each in wanted.own_indexes]
    lines += [f"cuda {_major(cuda)}"] if cuda else []
    return [*dict.fromkeys(lines)]


def driver_level(planned: PlannedEnvironment) -> str:
    """The CUDA level by which conda chooses a plain environment's builds. A framework's plan names its own."""
    return (is_plain(planned) and planned["cuda"]) or ""


def _major(version: str) -> int:
    return next(iter(numbers(version)), 0)


def settings(planned: PlannedEnvironment) -> list[str]:
    """The lines of `asked` that come from the user's own settings."""
    own, as_of = planned["internal"]["for_lock"], planned["internal"]["recipe"].get("as_of")
    kernel = ["ipykernel"] if planned["jupyter_kernel"] and "ipykernel" not in map(project_name, own["pip"]) else []
    lines = _lines(conda=own["conda"], pip=[*own["pip"], *kernel], constraint=own["constraints"])
    return [*dict.fromkeys([*lines, *([f"as of {as_of}"] if as_of else [])])]


def basis(entry: Entry, planned: PlannedEnvironment) -> Basis:
    """What the entry was made for. For one of release 1.0.0, that is worked out with the help of today's plan."""
    if entry.basis:
        return entry.basis
    from_catalog = {*asked(recipe(planned))} - {*settings(planned)}
    return release_1_0.basis(entry, _nvidia_capabilities(planned), from_catalog)


def locked_releases(entries: list[Entry], host: LockHost, *, only_its_own_bind: bool = False) -> list[LockedRelease]:
    """What the planner is told of the entries, so that `auto` and a range mean the locked release."""
    return [
        {
            "name": each.name,
            "labels": each.labels,
            "named": host.name in each.hosts,
            "binds": host.name in each.hosts or not only_its_own_bind,
            "image": image(each),
            "rocm": made_for.rocm,
            "projects": [*map(project_name, each.asked_of("pip"))],
            "not_for": made_for.not_for,
        }
        for each in host.entries(entries)
        if not each.is_plain
        for made_for in [each.basis or release_1_0.basis(each)]
    ]


def image(entry: Entry) -> str:
    """A container's image with its tag; otherwise empty."""
    return next(iter(entry.asked_of("image")), "")


def nearest(entries: list[Entry], host: LockHost, name: str, wanted: list[str]) -> Entry | None:
    """The entry of that name whose `asked` differs from the wanted lines in the fewest."""
    named = (each for each in host.entries(entries) if each.name == name)
    return min(named, key=lambda each: len({*each.asked} ^ {*wanted}), default=None)


def fitting(entries: list[Entry], host: LockHost, planned: PlannedEnvironment) -> Entry | None:
    """Of the entries that serve the host: its own, else the one that is nearest to what would be resolved today."""
    own = [each for each in host.entries(entries) if each.name == planned["name"]]
    fit = [each for each in own if not differences(each, host, planned)]
    named = [each for each in fit if host.name in each.hosts]
    return nearest(named or fit, host, planned["name"], asked(recipe(planned), driver_level(planned)))


def require(
    entries: list[Entry], host: LockHost, planned: PlannedEnvironment, file: str, of_a_bundle: bool = False
) -> Entry:
    """The entry that serves the host, or a refusal that says how the nearest one differs."""
    name, entry = planned["name"], fitting(entries, host, planned)
    if entry:
        return entry
    found = (differences(each, host, planned) for each in host.entries(entries) if each.name == name)
    fewest = min(found, key=len, default=[f"It has no '{name}' for {host.arch}."])
    advice = (
        "Run gpulab.stack.bundle for this host." if of_a_bundle else "Run gpulab.stack.lock, and commit the result."
    )
    raise RefusalError("lock-stale", "\n".join([f"The lock {file} is stale for '{name}'.", *fewest, advice]), name)


def differences(entry: Entry, host: LockHost, planned: PlannedEnvironment) -> list[str]:
    """Why the entry does not serve this planned environment. Empty if it does."""
    if entry.is_plain != is_plain(planned):
        return [f"It holds {'a plain environment' if entry.is_plain else release_of(entry.labels)} under that name."]
    return [
        *(_plain_differences(entry, host, planned) if entry.is_plain else _framework_differences(entry, planned)),
        *faults.against_hashes(entry, planned["internal"]["recipe"].get("hashes", {})),
        *([] if host.runs(entry) else [f"It is for glibc {entry.glibc}, and this host has {host.glibc}."]),
    ]


def _plain_differences(entry: Entry, host: LockHost, planned: PlannedEnvironment) -> list[str]:
    """All that it asks for is the user's own."""
    wanted, held = asked(recipe(planned)), [line for line in entry.asked if not line.startswith("cuda ")]
    found = _changed(_lacking(wanted, held), _lacking(held, wanted))
    if not found and entry.asked_of("channel") != planned["internal"]["recipe"]["channels"]:
        found.append("It has the channels in another order.")
    if planned["cuda"] is not None:
        made_for, here = _major("".join(entry.asked_of("cuda"))), _major(planned["cuda"])
        if made_for > here and any(each["name"] in _MARKS_OF_CUDA for each in entry.conda):
            found.append(f"Its packages need an NVIDIA driver for CUDA {made_for}, which this host lacks.")
        elif here and not made_for and host.name not in entry.hosts:
            found.append("It was made for hosts without an NVIDIA driver, for which conda may choose other builds.")
    return found


def _changed(added: list[str], removed: list[str]) -> list[str]:
    return [
        *(f"Not locked: {line}" for line in dict.fromkeys(added)),
        *(f"No longer asked for: {line}" for line in dict.fromkeys(removed)),
    ]


def _framework_differences(entry: Entry, planned: PlannedEnvironment) -> list[str]:
    made_for = basis(entry, planned)
    own, locked = _as_read_today(settings(planned), planned), _as_read_today(made_for.settings, planned)
    added, removed = _lacking(own, [*entry.asked, *locked]), _lacking(locked, own)
    build = _another_build(entry, made_for, planned)
    if build:
        wanted = asked(recipe(planned))
        added += _of_the_build(_lacking(wanted, entry.asked), planned)
        removed += _of_the_build(_lacking(entry.asked, wanted), planned)
    return [*build, *_changed(added, removed), *([] if build else _for_other_cards(entry, made_for, planned))]


def _as_read_today(lines: list[str], planned: PlannedEnvironment) -> list[str]:
    """Without the user's lines that are now left out, and with others in the place of those that are mapped."""
    rewritten = planned["internal"]["recipe"].get("rewritten", {})
    today = {f"pip {old}": new and f"pip {new}" for old, new in rewritten.items()}
    return [*filter(None, (today.get(line, line) for line in lines))]


def _another_build(entry: Entry, made_for: Basis, planned: PlannedEnvironment) -> list[str]:
    rocm = planned["internal"]["for_lock"]["rocm"]
    held = _build(entry.labels, image(entry), made_for.rocm or rocm)
    wanted = _build(planned["internal"]["recipe"]["labels"], planned["image"], rocm)
    return [f"It holds {held}, and this host's plan has {wanted}."] if held != wanted else []


def _build(labels: Labels, in_image: str | None, rocm: str) -> str:
    on = {"cpu": "the CPU", "cuda": "CUDA", "rocm": f"ROCm {rocm}".strip()}.get(labels["accelerator"])
    on = f"{on} ({labels['variant']})" if "variant" in labels else on
    return f"the image {in_image}" if in_image else f"{release_of(labels)} for {on} with Python {labels['python']}"


def _of_the_build(lines: list[str], planned: PlannedEnvironment) -> list[str]:
    """The lines that ask for Python or for the framework itself."""
    own = tuple(f"pip {project}{sign}" for project in planned["internal"]["for_lock"]["projects"] for sign in "[=")
    return [line for line in lines if line.startswith(("conda python ", *own))]


def _nvidia_capabilities(planned: PlannedEnvironment) -> list[str]:
    """Those that an environment's locked packages must suit. An image has no such packages."""
    return planned["capabilities"] if planned["accelerator"] == "cuda" and not planned["image"] else []


def _for_other_cards(entry: Entry, made_for: Basis, planned: PlannedEnvironment) -> list[str]:
    """What this host's cards need, where the entry was knowingly made without it."""
    capabilities = _nvidia_capabilities(planned)
    unfit = any(cards_meet(condition, capabilities) for condition in made_for.not_for)
    needs = [f"constraint {each}" for each in faults.known(entry, planned)] if unfit else []
    devices = {*_ROCM_DEVICE.findall(" ".join(entry.asked))}
    needs += [f"pip {each}" for each in planned["requirements"] if not {*_ROCM_DEVICE.findall(each)} <= devices]
    return ["It was made for other GPUs.", *(f"Not locked: {each}" for each in needs)] if needs else []


def _lines(**kinds: list[str]) -> list[str]:
    return [f"{word} {each}" for word, items in kinds.items() for each in sorted(items)]


def _lacking(lines: list[str], others: list[str]) -> list[str]:
    """The lines that the others lack. Spaces do not count, since releases of `packaging` differ in them."""
    known = {each.replace(" ", "") for each in others}
    return [line for line in lines if line.replace(" ", "") not in known]


def drift(
    entries: list[Entry], host: LockHost, installed: Mapping[str, Pins], plain: Collection[str] = ()
) -> list[str]:
    """How the environments in use, given by their pins, differ from the lock. It need not hold the `plain` ones."""
    own = host.entries(entries)
    made_for_it = [each for each in own if host.name in each.hosts]
    found = [f"{each.name} is in the lock, and not in use." for each in made_for_it if each.name not in installed]
    for name, built in installed.items():
        named = [each for each in made_for_it if each.name == name] or [each for each in own if each.name == name]
        fewest = min((exact_packages.changes(each.pins, built) for each in named), key=len, default=None)
        if fewest is None and name not in plain:
            found.append(f"{name} is not in the lock.")
        elif fewest:
            found.append("\n".join([f"{name} has drifted from the lock (locked -> installed).", *fewest]))
    return found
