"""Whether a generation's hooks and links are outdated. `finishing.renew` writes them again."""

from __future__ import annotations

import os

from .._base import trust
from . import generation, rocm_libraries
from .generation import Generation


def are_outdated(target: Generation) -> bool:
    if not (_has_leaking_hooks(target) or rocm_libraries.has_stale_links(target)):
        return False
    # Once it was given to a user, root may no longer write there.
    return os.geteuid() != 0 or bool(target.layout.shared) or not trust.flaws(target.site_packages or target.prefix)


def _has_leaking_hooks(target: Generation) -> bool:
    """Whether it has release 1.0.0's hooks, which let one environment's settings reach another, and any has some."""
    if not target.is_from_release_1 or target.record.get("hooks_renewed"):
        return False
    every = generation.all_finished(target.layout)
    return any(each.recipe.variables or each.labels.get("accelerator", "cpu") != "cpu" for each in every)
