"""Two major releases of CUDA never share an environment. Their wheels have different names, so no resolver objects."""

from __future__ import annotations

import itertools
import re
from typing import Sequence

from .._base.text import numbers
from .._contracts.package_pins import PipPin
from .recipe import Recipe, project_name

_SUFFIXED = re.compile(r"(nvidia-.+)-cu(\d+)")
# From CUDA 13 most wheels have no suffix. Those whose version is CUDA's own tell their major release.
_UNSUFFIXED = re.compile(r"nvidia-(cublas|cuda-(cupti|nvcc|nvrtc|runtime)|nvjitlink)")
# It has the runtime inside and needs no other library, so a package such as XGBoost may bring it beside any CUDA.
_SELF_CONTAINED = "nvidia-nccl"


def mixed(recipe: Recipe, packages: Sequence[PipPin]) -> tuple[str, str] | None:
    """Two packages for different major releases, if there are any. A planned toolkit from conda counts as one."""
    is_planned = recipe.labels.get("accelerator") == "cuda"
    toolkits = (each for each in recipe.packages if is_planned and project_name(each) == "cudatoolkit")
    known = [("cudatoolkit", "", major) for each in toolkits for major in numbers(each)[:1]]
    for each in packages:
        suffixed = _SUFFIXED.fullmatch(each["name"])
        if suffixed:
            known.append((each["name"], suffixed.group(1), int(suffixed.group(2))))
        elif _UNSUFFIXED.fullmatch(each["name"]) and numbers(each["version"] or "")[:1] >= [13]:
            known.append((each["name"], each["name"], numbers(each["version"] or "")[0]))
    for (first, library, major), (second, other_library, other_major) in itertools.combinations(known, 2):
        if major != other_major and (library == other_library or _SELF_CONTAINED not in (library, other_library)):
            return first, second
    return None
