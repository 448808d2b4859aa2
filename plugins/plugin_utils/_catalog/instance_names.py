"""Finding a cloud's instance type by its name, as a console, a command line or a person spells it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.facts import Cloud
from .overrides import Fields
from .rows import InstanceType
from .table import read_yaml

# What may stand around a type: the cloud's name, the path of Google's API, SageMaker's prefix, Azure's offer.
_AROUND = re.compile(r"^((aws|ec2|azure|gcp|gce|google)[\s:/]+)+|^.*machinetypes/|(?<![\w.-])ml\.|[_ ]promo$")
# For each cloud, the shape of its types' names, and how those with GPUs start.
_CLOUDS: dict[Cloud, tuple[str, str]] = {
    "aws": (r"[a-z][a-z0-9-]*\.(nano|micro|small|medium|\d*x?large|metal[\w-]*)", r"[gp]"),
    "azure": (r"(standard|basic)[_ -][\w -]+|[a-z]+\d[\w-]*_v\d|n[cdvg]\w+[\w ]*v\d", r"(standard.)?n[cdvg]"),
    "google": (r"[a-z]+\d[a-z]*-(standard|custom|micro|small|medium|[a-z]+(gpu|cpu|mem|tpu))(-\w+)*", r"[ag]\d"),
}
_OTHERWISE = "Name its card instead, or add the type to gpu_host_catalog's instance_types."


def shipped() -> Iterator[Fields]:
    """A row for each size of each series."""
    for series in read_yaml(Path(__file__).with_name("data") / "instance_types.yml"):
        for name, count in series.pop("sizes").items():
            yield {**series, "name": name, "count": count}


def find(text: str, types: Collection[InstanceType]) -> InstanceType | None:
    """The type of this name. None if the text is no type's name at all, and an error if it is an unknown type's."""
    name = _AROUND.sub("", text.strip().lower())
    name = re.sub(r"(\.\d*xl)$", r"\1arge", name)  # As in g5.2xl.
    by_key = {_key(each.name): each for each in types}
    if _key(name) in by_key:
        return by_key[_key(name)]
    sizes = [each.name for each in by_key.values() if _series(each.name.lower()) in (name, _series(name))]
    if sizes:
        raise StackError(f"The catalog has no instance type '{text}'. Of that series it has {listing(sizes)}.")
    cloud = cloud_of(name)
    if cloud is None:
        return None
    if name.startswith("n1-"):
        raise StackError(f"Google's {name} has no GPU of its own. Name the card that you attach to it, such as T4.")
    if not re.match(_CLOUDS[cloud][1], name):
        raise StackError(
            f"The instance type '{text}' has no NVIDIA or AMD GPU. Name the type that is to run the work, "
            "which need not be the one that builds the image. For a CPU build, name no instance type."
        )
    close = difflib.get_close_matches(_key(name), by_key, n=1, cutoff=0.85)
    hint = f"The nearest is {by_key[close[0]].name}. " if close else ""
    raise StackError(f"The catalog has no instance type '{text}'. {hint}{_OTHERWISE}")


def cloud_of(name: str) -> Cloud | None:
    """The cloud whose types have names of this shape."""
    return next((each for each, (shape, __) in _CLOUDS.items() if re.fullmatch(shape, name.lower())), None)


def _key(name: str) -> str:
    return re.sub(r"^standard|[^a-z0-9]", "", name.lower())


def _series(name: str) -> str:
    """A name in small letters without its size: g5, a2-highgpu, or nc_t4_v3."""
    if azure := re.fullmatch(r"(?:standard.)?(n[cdvg])\d*[a-z]*([_ ].*)", name):
        return azure[1] + azure[2].replace(" ", "_")
    return name.partition(".")[0] if "." in name else re.sub(r"(gpu|standard)-.*", r"\1", name)
