"""The frameworks that the doctor and the benchmark look for."""

from __future__ import annotations

import glob
import os
from typing import Collection

from .._base.text import listing
from .framework_traits import FrameworkTraits
from .jax_traits import JaxTraits
from .pytorch_traits import PyTorchTraits
from .tensorflow_traits import TensorFlowTraits

FRAMEWORKS: tuple[FrameworkTraits, ...] = (TensorFlowTraits(), PyTorchTraits(), JaxTraits())
DEFAULT = FRAMEWORKS[0]
TITLES = listing((each.title for each in FRAMEWORKS), "or")
MODULES = [module for each in FRAMEWORKS for module in (each.module, *each.compiled_modules)]


def among(modules: Collection[str]) -> list[FrameworkTraits]:
    """The frameworks of a Python that has these modules. One that lacks its compiled part counts only if alone."""
    present = [each for each in FRAMEWORKS if each.module in modules]
    return [each for each in present if all(name in modules for name in each.compiled_modules)] or present


def installed_in(prefix: str) -> list[FrameworkTraits]:
    folders = glob.glob(f"{glob.escape(prefix)}/lib*/python3*/*-packages")
    return among([name for folder in folders for name in MODULES if os.path.lexists(f"{folder}/{name}")])
