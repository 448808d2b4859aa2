"""From the hosts' plans and the old lock to the new one. Each kind of host is resolved once, and only if it must be."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ...module_utils._base import stored
from ...module_utils._base.errors import StackError
from ...module_utils._base.text import count
from ...module_utils._contracts.environment_request import framework_of, version_of
from ...module_utils._contracts.plan import PlannedEnvironment
from ...module_utils._envs import exact_packages
from ...module_utils._envs.platform import Platform
from ...module_utils._envs.recipe import Recipe
from .._formats import versions
from .._formats.mirrors import Mirrors
from . import faults, file, matching
from .file import Basis, Entry
from .matching import LockHost
from .resolver import Resolver

PlannedHost = tuple[LockHost, list[PlannedEnvironment], Mirrors | None]


@dataclass(frozen=True)
class Update:
    """The environments that may move to newer releases."""

    setting: bool | list[str]  # The value of gpu_host_lock_update: all, none, or some by name.

    @property
    def named(self) -> list[str]:
        return [] if isinstance(self.setting, bool) else self.setting

    def covers(self, name: str) -> bool:
        return self.setting is True or name in self.named


@dataclass
class HostKind:
    """The hosts that ask for the same packages in one environment."""

    name: str
    recipe: Recipe
    hosts: list[LockHost] = field(default_factory=list)
    plans: dict[LockHost, PlannedEnvironment] = field(default_factory=dict)  # Each host's planned environment.

    @property
    def asked(self) -> list[str]:
        return matching.asked(self.recipe, self.cuda)

    @property
    def cuda(self) -> str:
        """The lowest of its hosts' levels."""
        return min(map(matching.driver_level, self.plans.values()), key=versions.numeric_order, default="")

    @property
    def oldest(self) -> LockHost:
        """The host with the oldest glibc, whose packages run on all the others."""
        return min(self.hosts, key=lambda host: versions.numeric_order(host.glibc))


def kinds(plans: list[PlannedHost]) -> list[HostKind]:
    found: dict[tuple[str, ...], HostKind] = {}
    for host, environments, mirrors in plans:
        for planned in filter(matching.is_lockable, environments):
            recipe = matching.recipe(planned, mirrors)
            asked = matching.asked(recipe, matching.driver_level(planned))
            unlisted = stored.fingerprint(
                [recipe.hashes, recipe.companions, recipe.companion_bounds, recipe.companion_conda, recipe.guest_bounds]
            )
            key = (planned["name"], host.arch, *asked, unlisted)
            kind = found.setdefault(key, HostKind(planned["name"], recipe))
            kind.hosts.append(host)
            kind.plans[host] = planned
    return list(found.values())


@dataclass
class Locking:
    old: list[Entry]
    update: Update
    resolver: Resolver
    announce: Callable[[str], None]
    made: list[tuple[HostKind, Entry]] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # By host.
    _fresh: list[Entry] = field(default_factory=list)  # Those that were resolved in this run.

    def add(self, kind: HostKind) -> None:
        kept = {host: entry for host in kind.hosts if (entry := self._kept(host, kind.plans[host]))}
        if len(kept) < len(kind.hosts):
            # An entry that is resolved again, as for a new host's older glibc, takes its hosts along.
            hosts = [host for host in kind.hosts if host not in kept or kept[host].asked == kind.asked]
            try:
                entry = self._resolved(dataclasses.replace(kind, hosts=hosts))
            except StackError as error:
                unserved = (host for host in hosts if host not in kept)
                self.problems.update({host.name: f"'{kind.name}' was not locked. {error}" for host in unserved})
            else:
                self._fresh.append(_with_basis(entry, [kind.plans[host] for host in hosts]))
                kept |= dict.fromkeys(hosts, self._fresh[-1])
        for host, entry in kept.items():
            self._record(kind, host, entry)

    def entries(self, seen: list[str], unlisted: Mapping[str, list[str]] | None = None) -> list[Entry]:
        """The new lock's entries. `seen` names the hosts of this run, and `unlisted` the frameworks that each left out.

        An old entry lasts while it has a host that this run did not lock, as under --limit or without its
        framework. If the same request was resolved again, such a host moves along to the new entry.
        """
        settled = set(seen) - set(self.problems)
        moved = {(kind.name, host.name) for kind, __ in self.made for host in kind.hosts}
        served = [
            (self._successor(each), name)
            for each in self.old
            for name in each.hosts
            if name not in settled or framework_of(each.labels) in (unlisted or {}).get(name, ())
            if (each.name, name) not in moved
        ]
        served += [(entry, host.name) for kind, entry in self.made for host in kind.hosts]
        found: dict[tuple[str, ...], Entry] = {}
        for entry, name in served:
            found.setdefault(_identity(entry), dataclasses.replace(entry, hosts=[])).hosts.append(name)
        return [dataclasses.replace(each, hosts=sorted(each.hosts)) for each in found.values()]

    def _successor(self, old: Entry) -> Entry:
        fresh = (each for each in self._fresh if _key(each) == _key(old))
        return next((each for each in fresh if _settings(each) == _settings(old) or not old.basis), old)

    def changes(self, new: list[Entry]) -> Iterator[str]:
        """What has changed, in lines for people."""
        for kind, entry in self.made:
            before = self._before(kind)
            lines = exact_packages.changes(before.pins, entry.pins) if before else []
            whole = entry.image or count(len(entry.conda) + len(entry.pip), "package")
            summary = count(len(lines), "change") if before else f"new, with {whole}"
            yield f"{entry}, for {count(len(kind.hosts), 'host')}: {summary}"
            yield from (f"  {line}" for line in lines)
            yield from (f"  {each['name']} has no hash to check" for each in entry.pip if not each["sha256"])
            known = (each for planned in kind.plans.values() for each in faults.known(entry, planned).values())
            yield from (f"  {each}; to mend that, run again with gpu_host_lock_update" for each in dict.fromkeys(known))
            if entry.image and kind.recipe.pip:
                yield "  the pip requirements on top of the image are not locked"
        remaining = {each.name for each in new}
        yield from (f"{each}: dropped" for each in self.old if each.name not in remaining)

    def _before(self, kind: HostKind) -> Entry | None:
        host = kind.oldest
        serving = matching.fitting(self.old, host, kind.plans[host]) if kind.plans else None
        return serving or matching.nearest(self.old, host, kind.name, kind.asked)

    def _kept(self, host: LockHost, planned: PlannedEnvironment) -> Entry | None:
        """The old entry that still serves the host. A new host does not join one that is known to be faulty."""
        entry = None if self.update.covers(planned["name"]) else matching.fitting(self.old, host, planned)
        return entry if entry and (host.name in entry.hosts or not faults.known(entry, planned)) else None

    def _record(self, kind: HostKind, host: LockHost, entry: Entry) -> None:
        """Note that an entry serves a host. It binds only its own wishes, so a host with others gets a copy."""
        planned = kind.plans[host]
        wishes = planned["internal"]["recipe"].get("labels", {}).get("wishes", {})
        own = entry if entry.is_plain else dataclasses.replace(entry, labels={**entry.labels, "wishes": wishes})
        sharing = next((each for each, made in self.made if _identity(made) == _identity(own)), None)
        if sharing is None:
            sharing = HostKind(kind.name, kind.recipe)
            self.made.append((sharing, own))
        sharing.hosts.append(host)
        sharing.plans[host] = planned

    def _resolved(self, kind: HostKind) -> Entry:
        host, recipe, asked, before = kind.oldest, kind.recipe, kind.asked, self._before(kind)
        same = next((each for each in host.entries(self.old) if (each.name, each.asked) == (kind.name, asked)), None)
        held = None if self.update.covers(kind.name) else before
        labels = recipe.labels  # Writing the entry drops those that a lock does not keep.
        self.announce(f"{kind.name}: resolving for {count(len(kind.hosts), 'host')}")
        if recipe.image:
            stays = held.image if held and matching.image(held) == recipe.image else ""
            from . import image_digest  # It is slow to load, and every plan loads this file.

            digest = stays or image_digest.digest(recipe.image, recipe.mirrors)
            return file.normalised(Entry(kind.name, host.arch, "0", [], labels, asked, [], [], digest))
        # Hosts outside this run may need the older glibc.
        serves_others = same and set(same.hosts) - {each.name for each in kind.hosts}
        platform = Platform(host.arch, same.glibc if same and serves_others and host.runs(same) else host.glibc)
        if held and host.runs(held) and _of_conda(held.asked) == _of_conda(asked):
            conda, platform = (
                held.conda,
                Platform(host.arch, max(held.glibc, platform.glibc, key=versions.numeric_order)),
            )
        else:
            conda = self.resolver.conda(recipe, dataclasses.replace(platform, cuda=kind.cuda))
        # With another release of the framework, the versions that it was tested with are the better start.
        kept = held.pip if held and version_of(held.labels) == version_of(labels) else []
        preferences = [f"{each['name']}=={each['version']}" for each in kept if each["version"]]
        pins = self.resolver.completed(recipe, platform, conda, preferences)
        return file.normalised(
            Entry(kind.name, host.arch, platform.glibc, [], labels, asked, pins["conda"], pins["pip"])
        )


def _key(entry: Entry) -> tuple[str, ...]:
    return (entry.name, entry.arch, *entry.asked, stored.fingerprint(entry.labels.get("wishes")))


def _identity(entry: Entry) -> tuple[str, ...]:
    return (*_key(entry), entry.glibc, entry.digest, *_settings(entry))


def _settings(entry: Entry) -> list[str]:
    return entry.basis.settings if entry.basis else []


def _with_basis(entry: Entry, plans: list[PlannedEnvironment]) -> Entry:
    """Add what the entry was made for. A line counts as the user's only if every host has it from a setting."""
    if entry.is_plain:
        return entry
    first, *others = map(matching.settings, plans)
    settings = [line for line in first if all(line in each for each in others)]
    facts, labels = plans[0]["internal"]["for_lock"], plans[0]["internal"]["recipe"]["labels"]
    not_for = faults.unfit_cards(entry, facts["defects_of_other_cards"], settings)
    basis = Basis(settings, facts["rocm"], labels["libraries"], labels["xla"], not_for)
    return file.normalised(dataclasses.replace(entry, basis=basis))


def _of_conda(asked: list[str]) -> list[str]:
    return [line for line in asked if line.startswith(("conda ", "channel ", "cuda "))]
