"""How a generation differs from what was built, by its packages' own hashes."""

from __future__ import annotations

from .._envs import inventory
from .._envs.generation import Generation
from .._envs.pruning import some


def by_hand(target: Generation) -> list[str]:
    """A sentence for each kind of change that someone made. This reads every file of the generation."""
    changes, lost = inventory.changes(target, hash_all=True), target.missing()
    subject = f"{target.name} has drifted:"
    found = [f"{subject} someone added {some(names)} by hand." for names in (changes.packages, changes.added) if names]
    if lost or (changes.deleted and not changes.packages):  # An upgrade deletes the files of the old version.
        found.append(f"{subject} someone removed {some(lost or changes.deleted)} by hand.")
    if changes.edited:
        found.append(
            f"{subject} someone edited {some(changes.edited)}, here or in an environment that shares the file. "
            "For a clean build, run with its state absent and then present; the edited one stays on disk."
        )
    return found
