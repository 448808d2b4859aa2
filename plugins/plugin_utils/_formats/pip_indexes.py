"""The indexes that a user's file names. We never use them, since packages come from the host's own sources."""

from __future__ import annotations

import contextlib
import importlib
import re
from functools import cache
from pathlib import Path

import yaml

from ...module_utils._base.errors import StackError

OPTIONS = ("--index-url", "--extra-index-url", "--find-links")
_ADDRESS = re.compile(r"https?://(?:[^/\s]*@)?([\w.-]+(?::\d+)?)(?:(/\S*)|$)", re.IGNORECASE)


def public(address: str) -> str | None:
    """The name of the well-known index at that address, whose projects have the same owners as on PyPI."""
    found = _ADDRESS.fullmatch(address)
    place = f"{found.group(1).lower()}{found.group(2) or ''}/" if found else ""
    return next((each for each in _known() if place.startswith(f"{each}/")), None)


def require_public(option: str, address: str, where: str) -> str:
    """Refuse any other index. Without it, a private package's name would be looked up on PyPI, where anyone may own it.

    Only the server is shown, since the rest of an address may hold a token.
    """
    name, found = public(address), _ADDRESS.fullmatch(address)
    if name is None:
        source = found.group(1) if found and "@" not in (found.group(2) or "") else "a source of its own"
        raise StackError(
            f"{where} takes packages from {source}, through {option}. Only the hosts' own indexes are used, and there "
            "the name of a private package may belong to a stranger. Remove that option from the file. If you need "
            "those packages, add their source to the hosts' pip.conf, or name it as gpu_host_mirrors.pypi."
        )
    return name


@cache
def _known() -> list[str]:
    """The collection holds no address of PyPI, so it asks pip for its default index."""
    known: list[str] = yaml.safe_load((Path(__file__).with_name("data") / "public_indexes.yml").read_bytes())
    with contextlib.suppress(ImportError, AttributeError):
        known.append(importlib.import_module("pip._internal.models.index").PyPI.netloc)
    return known
