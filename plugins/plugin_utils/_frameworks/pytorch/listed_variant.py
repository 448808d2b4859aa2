"""Which of PyTorch's builds a user's file was written for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._envs.recipe import project_name
from ..._formats.requirements import Requirements
from .tables import IN_STEP, LABEL

_PROJECTS = ("torch", *IN_STEP)


def of(listed: Requirements) -> str:
    """A pin's own label counts first, then the index that the file names, and then what a list of conda's says."""
    return next((each for each in _labels(listed) if LABEL.fullmatch(each)), "")


def _labels(listed: Requirements) -> Iterator[str]:
    for line in (*listed.wanted, *listed.constraints):
        if project_name(line) in _PROJECTS:
            yield from re.findall(r"\+([\w.]+)", line.partition(";")[0])
    for address in listed.indexes:
        yield from re.findall(r"^download\.pytorch\.org/whl/([\w.]+)", address)
    for line in listed.conda_lines:
        if re.match(r"(cpuonly|pytorch-cpu)=|pytorch=.*=.*cpu", line):
            yield "cpu"
        found = re.match(r"(?:(?:pytorch-cuda|cudatoolkit)=|pytorch=.*=.*cuda)(\d+)\.(\d)", line)
        yield f"cu{found[1]}{found[2]}" if found else ""
