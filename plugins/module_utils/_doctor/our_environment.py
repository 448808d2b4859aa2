"""What the records of one of our environments tell the doctor."""

from __future__ import annotations

import os
from pathlib import Path

from .._base import trust
from .._base.errors import StackError
from .._contracts.doctor import ChangedFiles
from .._envs import generation, inventory
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._pythons.discovery import Interpreter
from .._verify import acceptance, demands

_MOST_FILES = 5


def named_packages(interpreter: Interpreter, seconds: int) -> acceptance.Imports | None:
    """The packages to import as the verification does, or None if none was named."""
    target = _generation_of(interpreter)
    imports = acceptance.Imports(target, demands.asked_of(target), seconds)
    return imports if imports.are_due else None


def changed_files(interpreter: Interpreter) -> ChangedFiles:
    """The first few of the files that someone edited or deleted. Files that pip or conda replaced do not count."""
    changes = inventory.changes(_generation_of(interpreter))
    deleted = [] if changes.packages else changes.deleted  # An upgrade deletes the files of the old version.
    return {"edited": changes.edited[:_MOST_FILES], "deleted": deleted[:_MOST_FILES]}


def _generation_of(interpreter: Interpreter) -> Generation:
    """It is reached through ROOT/envs/NAME or ROOT/generations/NAME/NUMBER, in a root that need not be this run's."""
    folder = Path(interpreter.path).parent.parent
    named = folder if folder.parent.name == "envs" else folder.parent
    root, foreign = named.parent.parent, StackError("they are another user's; run the doctor as that user")
    if os.geteuid() == 0 and trust.flaws(root):
        raise foreign
    layout = Layout.at(str(root))
    if layout.distrust() or (os.geteuid() == 0 and not layout.shared and trust.flaws(folder / ".gpulab")):
        raise foreign
    for each in generation.finished(layout, named.name):
        if str(each.prefix) == interpreter.prefix:
            return each
    raise StackError("its records were not found; give its path as envs/NAME/bin/python under the root folder")
