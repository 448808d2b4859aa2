"""Instance types among the GPUs that a user names. A type stands for its cards, its NVSwitches and its CPU."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.choices import FabricKind
from ...module_utils._contracts.facts import Cloud
from .._catalog import instance_names
from .._catalog.catalog import Catalog
from .._catalog.rows import GpuModel, InstanceType
from . import gpus
from .gpus import Gpu

# The models on NVIDIA's HGX baseboards, which have NVSwitches. Of the V100s, only HGX-2's is an SXM3.
_ON_A_BASEBOARD = re.compile(r"^[AH]\d+.*SXM|SXM3|\bB[123]00\b|^H20\b|^H800$")


@dataclass(frozen=True)
class NamedHardware:
    others: list[object]  # The entries that are no instance type.
    types: list[InstanceType]

    @staticmethod
    def of(entries: list[object], catalog: Catalog) -> NamedHardware:
        found = [_type_in(each, catalog) for each in entries]
        others = [entry for entry, own in zip(entries, found, strict=True) if own is None]
        return NamedHardware(others, list(dict.fromkeys(filter(None, found))))

    def for_cpu(self, arch: str) -> NamedHardware:
        """Without the types that have another CPU, so that one list can serve builders of both kinds."""
        fitting = [each for each in self.types if each.arch == arch]
        if self.types and not (fitting or self.others):
            names, theirs = listing(each.name for each in self.types), self.types[0].arch
            raise StackError(
                f"The CPU of {names} is {theirs}, and this host's is {arch}, so what is built here would not run "
                f"there. Use a host with an {theirs} CPU, or name only the card in place of the instance type: "
                f"{self.types[0].gpu}."
            )
        return NamedHardware(self.others, fitting)

    @property
    def cloud(self) -> Cloud | None:
        """The cloud of the types, if they are all of one."""
        clouds = {instance_names.cloud_of(each.name) for each in self.types}
        return clouds.pop() if len(clouds) == 1 else None

    @property
    def is_arm(self) -> bool:
        return all(each.arch == "aarch64" for each in self.types)

    @property
    def entries(self) -> list[object]:
        """An entry for each card. Where several types have the same card, the largest says how many there are."""
        largest = {(each.gpu, each.vgpu): each for each in sorted(self.types, key=lambda each: each.count)}
        return [*self.others, *(_card(each) for each in largest.values() for __ in range(each.count))]

    def fabric_to_come(self, detected: list[Gpu], catalog: Catalog) -> FabricKind | None:
        """The NVSwitches of the machines that this host is not. A host that has their cards shows its own."""
        kinds = {
            each.fabric
            for each in self.types
            if each.fabric != "none" and len(gpus.named_by(_card(each), detected, catalog)) < each.count
        }
        if not any(gpu.vendor == "nvidia" for gpu in detected):
            for models in (_models(each, catalog) for each in self.others):
                if models and all(_ON_A_BASEBOARD.search(model.name) for model in models):
                    kinds.add("bridge" if models[0].capability.startswith("10.") else "switches")
        return "bridge" if "bridge" in kinds else "switches" if kinds else None  # A bridge needs more packages.

    def may_have_switches(self, catalog: Catalog) -> list[str]:
        """The names, such as H100, that stand both for cards on a baseboard and for others."""
        forms = {
            str(gpus.described(each)["name"]): {bool(_ON_A_BASEBOARD.search(model.name)) for model in models}
            for each in self.others
            if (models := _models(each, catalog))
        }
        return [name for name, found in forms.items() if len(found) > 1]

    @property
    def fewest_cards(self) -> int:
        """The cards of the smallest machine that is named. A card that is named twice stands for a machine with two."""
        return min((*Counter(map(str, self.others)).values(), *(each.count for each in self.types)), default=0)


def described(instance: InstanceType) -> str:
    extras = (", as a vGPU" if instance.vgpu else "") + (", with NVSwitches" if instance.fabric != "none" else "")
    return f"{instance.name} has {instance.count} x {instance.gpu}{extras}."


def _models(entry: object, catalog: Catalog) -> list[GpuModel]:
    """Each model that an entry may mean. A vGPU has none, since its switches belong to its host."""
    try:
        card, name = gpus.parse(entry, catalog), gpus.described(entry)["name"]
    except StackError:  # An address, which only a detected card explains.
        return []
    if card.vgpu or not card.model:
        return []
    if card.pci_id or not name:
        return [card.model]
    # The catalog passes over the words for a form. HBM3 is how nvidia-smi names an H100 SXM.
    models, form = (
        catalog.gpu_names.all_named(name),
        re.search(r"SXM\d?|PCIE|NVL", re.sub("HGX|HBM3", "SXM", name.upper())),
    )
    return [model for model in models if form and form[0] in model.name.upper()] or models


def _type_in(entry: object, catalog: Catalog) -> InstanceType | None:
    name = entry["name"] if isinstance(entry, Mapping) and set(entry) == {"name"} else entry
    return instance_names.find(name, catalog.instance_types.values()) if isinstance(name, str) else None


def _card(instance: InstanceType) -> object:
    return {"name": instance.gpu, "vgpu": True} if instance.vgpu else instance.gpu
