"""The --hash options of a requirements file."""

from __future__ import annotations

import re

from ...module_utils._base.errors import StackError
from ...module_utils._envs.hashes import project_of

_SHA256 = re.compile(r"sha256:([0-9a-f]{64})")


class AllowedFiles:
    """As in pip, a file must satisfy every line for its project. Lines with different markers are alternatives."""

    def __init__(self) -> None:
        self._common: dict[tuple[str, str], set[str]] = {}

    def add(self, requirement: str, marker: str, options: list[str], where: str) -> None:
        digests, key = _digests(options, requirement, where), (project_of(requirement), marker)
        if not key[0]:
            raise StackError(f"{where}: '{requirement}' has a --hash but no project's name. Write it as 'NAME @ URL'.")
        self._common[key] = self._common.get(key, digests) & digests
        if not self._common[key]:
            raise StackError(f"{where} gives {key[0]} two lists of hashes with no hash in common. Remove one of them.")

    def by_project(self) -> dict[str, list[str]]:
        allowed: dict[str, list[str]] = {}
        for (name, __), digests in sorted(self._common.items()):
            allowed[name] = sorted({*allowed.get(name, []), *digests})
        return allowed


def _digests(options: list[str], requirement: str, where: str) -> set[str]:
    """The SHA-256 digests among a line's hashes. pip also knows longer ones, but indexes and locks give none."""
    given = (each.strip("'\"").lower() for each in options)
    found = [_SHA256.fullmatch(each) for each in given if not each.startswith(("sha384:", "sha512:"))]
    if not (found and all(found)):
        raise StackError(
            f"{where}: a --hash of '{requirement}' cannot be checked. Write each as --hash=sha256: and 64 "
            "hexadecimal digits, as `pip hash FILE` prints it."
        )
    return {each.group(1) for each in found if each}
