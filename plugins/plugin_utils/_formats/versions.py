"""Versions and version ranges."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection
from functools import cache

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import numbers
from . import values

# ansible-core depends on packaging; only the import test of ansible-test goes without it.
with contextlib.suppress(ImportError):
    from packaging.specifiers import InvalidSpecifier, SpecifierSet
    from packaging.version import InvalidVersion, Version


@cache
def pep440_order(version: str) -> Version:
    """The sort key for a release of a Python distribution: 2.22.0rc0 comes before 2.22.0, and 2.9.1+cu128 is 2.9.1.

    A text that is no such version, as a hand-edited lock may hold, is ordered by its numbers.
    """
    try:
        return Version(Version(version).public)
    except InvalidVersion:
        return Version(".".join(map(str, numbers(version))) or "0")


@cache
def numeric_order(version: str) -> tuple[int, ...]:
    """The sort key for any other version, such as a driver's, a kernel's, glibc's or CUDA's: its numbers in turn."""
    return tuple(numbers(version))


def series(version: str) -> str:
    """The minor release: 2.15 of 2.15.1."""
    return ".".join(version.split(".")[:2])


@cache
def matches(version: str, specifier: str) -> bool:
    """Whether the version is in the range. An empty range holds every version."""
    return not specifier or bool(_parsed(specifier).contains(_version(version), prereleases=True))


@cache
def _version(text: str) -> Version | str:
    """Parsed once, since a plan holds each release against dozens of ranges."""
    try:
        return Version(text)
    except InvalidVersion:
        return text


@cache
def _parsed(specifier: str) -> SpecifierSet:
    return SpecifierSet(specifier)


@cache
def allows_series(wish: str, minor: str) -> bool:
    """Whether some patch release of `minor`, such as 3.11, satisfies the wish."""
    named = [each for each in re.findall(r"\d+\.\d+\.\d+", wish) if series(each) == minor]
    return any(matches(each, wish) for each in (f"{minor}.0", f"{minor}.999", *named))


def specifier(value: object, what: str, ambiguous: Collection[str] = ()) -> str:
    """Turn a user's 2.15, "2.15.1" or ">=2.13,<2.16" into a PEP 440 specifier, which is empty for `auto`.

    `ambiguous` lists the series, such as 2.10, that YAML reads as another valid one (2.1) unless they are quoted.
    """
    if isinstance(value, float):
        number = repr(float(value))
        if f"{number}0" in ambiguous:
            raise StackError(
                f"{what} is the number {number}, which could mean {number} or {number}0. Put it in quotes: "
                f'"{number}0". On an INI host line, where quotes do not help, write {number}0.* instead.'
            )
        value = number
    wish = "auto" if values.is_unset(value) else values.text(value, what).lower()
    if wish in ("auto", "latest"):
        return ""
    bare = re.fullmatch(r"(?:v|==?\s*)?(\d+(?:\.\d+)?)(?:\.[*x])?", wish, re.ASCII)
    if bare:
        return f"=={bare.group(1)}.*"
    try:
        return str(SpecifierSet(re.sub(r"^(v|=)?(?=\d)", "==", wish)))
    except InvalidSpecifier:
        raise StackError(
            f'{what} cannot be {wish!r}. Give auto, a version such as "2.15", or a range such as ">=2.15,<2.18".'
        ) from None


def python_specifier(value: object, what: str) -> str:
    """As `specifier`. YAML reads an unquoted 3.10 as 3.1, and nobody means Python 3.1."""
    return specifier("3.10" if isinstance(value, float) and repr(float(value)) == "3.1" else value, what)


def spoken(wish: str) -> str:
    """A specifier as its user would write it."""
    return re.sub(r"^==([^,*]+?)(\.\*)?$", r"\1", wish) or "auto"


def in_words(specifier: str) -> str:
    """`>=384,<=580` as `from 384 up to 580`."""
    words = {">=": "from", "<=": "up to", "<": "before", ">": "after", "!=": "but not", "==": "of"}
    return " ".join(f"{words[sign]} {number}" for sign, number in re.findall(r"([<>=!]=?)([^,]+)", specifier))


def outwards(wish: str, known: Collection[str]) -> list[list[str]]:
    """The known versions above and below the first one that a wish names, each side nearest first."""
    first = re.search(r"\d+(\.\d+)*", wish)
    wanted = numeric_order(first.group()) if first else ()
    ordered = sorted(known, key=pep440_order)
    # A known 2.15 counts as above a wish for 2.15.1, since it holds that release.
    above = [each for each in ordered if numeric_order(each) >= wanted[: len(numeric_order(each))]]
    return [side for side in (above, [each for each in reversed(ordered) if each not in above]) if side]


def neighbours(wish: str, known: Collection[str]) -> list[str]:
    """The nearest known version below a wish and the nearest above it, where there are such."""
    return [side[0] for side in reversed(outwards(wish, known))]
