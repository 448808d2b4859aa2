"""Conda packages that would take the place of what the plan chose for a framework's environment."""

from __future__ import annotations

import re
from typing import Mapping, Sequence

from .._base.errors import StackError
from .._base.text import listing
from .._frameworks import known_frameworks
from .recipe import Recipe, project_name

# The start-up hook would load these in place of NVIDIA's wheels.
_CUDA = re.compile(r"cudatoolkit|cuda-(cudart|cupti|nvrtc)|(lib)?cudnn|libcu(blas|fft|rand|solver|sparse)|nccl")


def refuse(recipe: Recipe, dependencies: Mapping[str, Sequence[str]]) -> None:
    """Refuse a solution that has any. `dependencies` has each package's name, with the specifications that it needs."""
    framework, named = known_frameworks.of(recipe.labels), {*map(project_name, recipe.packages)}
    builds = {framework.name, f"{framework.name}-base", *framework.distributions, *recipe.parts}
    builds -= {project_name(each["spec"]) for each in recipe.from_conda}
    has_wheels = recipe.labels.get("accelerator") == "cuda" and "cudatoolkit" not in named
    cuda = {name for name in dependencies if has_wheels and _CUDA.fullmatch(name)}
    for rivals, title in ((builds & {*dependencies}, framework.title), (cuda, "CUDA")):
        if rivals:
            causes = [name for name, needs in dependencies.items() if rivals.intersection(map(project_name, needs))]
            raise StackError(
                f"conda's {listing(sorted({*causes} - rivals) or sorted(rivals))} would bring a second {title}, beside "
                "the one that the plan chose. Take that package from pip instead, or give it an environment of its own."
            )
