"""Comparing two sets of exact packages."""

from __future__ import annotations

from typing import Sequence

from .._contracts.changes import PackageChange, PackageKind
from .._contracts.package_pins import CondaPin, Pins, PipPin


def changes(old: Pins, new: Pins) -> list[str]:
    """A line for each package that differs. There is none if both install the same files."""
    return [*map(_line, compared(old, new))]


def compared(old: Pins, new: Pins) -> list[PackageChange]:
    """The packages that differ."""
    image = PackageChange(name="image", kind="image", old=old.get("image"), new=new.get("image"))
    found = [image] if image["old"] != image["new"] else []
    return [*found, *_compared(old["conda"], new["conda"], "conda"), *_compared(old["pip"], new["pip"], "pip")]


def _line(change: PackageChange) -> str:
    name, old, new = change["name"] + (" (conda)" if change["kind"] == "conda" else ""), change["old"], change["new"]
    return (
        f"{name} {old} (same version, different files)" if old == new else f"{name} {old or 'none'} -> {new or 'none'}"
    )


def _compared(
    old: Sequence[CondaPin | PipPin], new: Sequence[CondaPin | PipPin], kind: PackageKind
) -> list[PackageChange]:
    before, after = ({each["name"]: each for each in side} for side in (old, new))
    found = {name: _versions(before.get(name), after.get(name)) for name in sorted({*before, *after})}
    return [PackageChange(name=name, kind=kind, old=pair[0], new=pair[1]) for name, pair in found.items() if pair]


def _versions(old: CondaPin | PipPin | None, new: CondaPin | PipPin | None) -> list[str | None]:
    """The old and the new version, with whatever else tells them apart. Empty if they are the same package."""
    if not (old and new):
        return [str(each["version"] or each.get("direct")) if each else None for each in (old, new)]
    if old["version"] != new["version"]:
        return [str(each["version"] or each.get("direct")) for each in (old, new)]
    if old.get("build") != new.get("build"):
        return [f"{each['version']} {each.get('build')}" for each in (old, new)]
    if old.get("direct") != new.get("direct"):
        return [str(each.get("direct") or each["version"]) for each in (old, new)]
    # One common file is enough: a release can have several wheels that fit, and a newer system lists more of them.
    hashes = [{each} if isinstance(each, str) else set(each or ()) for each in (old["sha256"], new["sha256"])]
    return [old["version"], new["version"]] if any(hashes) and not hashes[0] & hashes[1] else []
