"""The packages that were named for one of our environments, which the doctor imports as the verification does."""

from __future__ import annotations

import os
from pathlib import Path

from .._base import trust
from .._base.errors import StackError
from .._envs import generation
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._pythons.discovery import Interpreter
from .._verify import acceptance, demands


def named_for(interpreter: Interpreter, seconds: int) -> acceptance.Imports | None:
    """Return None if no package was named."""
    target = _generation_of(interpreter)
    imports = acceptance.Imports(target, demands.asked_of(target), seconds)
    return imports if imports.are_due else None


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
