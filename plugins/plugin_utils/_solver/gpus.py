"""GPUs as the solver sees them, and as users name them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.facts import GPU_KEYS, UNKNOWN_PROFILE, GpuFacts, GpuIdentity, Vendor
from ...module_utils._detect.pci import normal_address
from .._catalog import overrides, rows, vgpus
from .._catalog.catalog import Catalog
from .._catalog.gpu_names import MIG_INSTANCE
from .._formats import values

_ADDRESS = re.compile(r"([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", re.IGNORECASE)
# What a lone word can be, if it is not a name.
_SPELLINGS = {
    "pci_id": re.compile(r"(0x)?[0-9a-f]{4}:(0x)?[0-9a-f]{4}", re.IGNORECASE),
    "address": _ADDRESS,
    "capability": re.compile(r"gfx[0-9a-f]+", re.IGNORECASE),
}
# These share a board with NVIDIA's Grace CPU. B200, B300 and H200 are the same chips for any host.
_WITH_GRACE = re.compile(r"\b(GH200|GB200|GB300)\b")


@dataclass(frozen=True)
class Gpu:
    vendor: Vendor
    name: str
    pci_id: str | None
    address: str | None
    capability: str  # Empty if neither the catalog nor a driver knows the card.
    model: rows.GpuModel | None
    integrated: bool
    display: bool
    pcie_atomics: bool | None
    passthrough: bool
    driver: str | None
    vgpu: str | None = None  # The profile, if it is a vGPU.
    vgpu_manager: str | None = None

    @staticmethod
    def of(facts: GpuFacts, catalog: Catalog) -> Gpu:
        """A card with what the catalog knows of its model."""
        pci_id, model = facts["pci_id"], _model(facts, catalog)
        vendor, name, capability = facts["vendor"], facts["name"], facts["capability"] or ""
        if model:
            vendor, capability = model.vendor, capability or model.capability
            name = name if pci_id and name else model.name  # A name that only served to find the model gives way.
        return Gpu(
            vendor=vendor,
            name=name or f"{vendor.upper()} GPU {pci_id or capability}",
            pci_id=pci_id,
            address=facts["address"],
            capability=capability,
            model=model,
            integrated=facts["integrated"] or bool(model and model.integrated),
            display=bool(model and model.display),
            pcie_atomics=facts["pcie_atomics"],
            passthrough=facts["passthrough"],
            driver=facts["driver"],
            vgpu=vgpus.profile_of(facts),
            vgpu_manager=facts["vgpu_manager"],
        )

    @property
    def identity(self) -> GpuIdentity:
        return {"name": self.name, "pci_id": self.pci_id, "address": self.address}

    @property
    def comes_with_arm(self) -> bool:
        """Whether it exists only together with an Arm CPU, as each of NVIDIA's integrated GPUs does."""
        named = _WITH_GRACE.search(self.model.name if self.model else self.name)
        return self.vendor == "nvidia" and bool(self.integrated or named)

    @property
    def is_on_pcie(self) -> bool:
        return not (self.integrated or self.comes_with_arm)

    def __str__(self) -> str:
        return f"{self.name} at {self.address}" if self.address else self.name


def _model(facts: GpuFacts, catalog: Catalog) -> rows.GpuModel | None:
    if facts["pci_id"] or not facts["name"]:
        return catalog.gpu_by_id(facts["pci_id"])
    try:
        return catalog.gpu_names.find(facts["name"])
    except StackError:
        if facts["capability"]:  # That is enough to plan by, so the name need not be known.
            return None
        raise


def ordered(gpus: Iterable[Gpu]) -> list[Gpu]:
    return sorted(gpus, key=lambda gpu: (gpu.address or "", gpu.pci_id or "", gpu.name))


def parse(value: object, catalog: Catalog) -> Gpu:
    return Gpu.of(described(value), catalog)


def described(value: object) -> GpuFacts:
    """Read a user's description of a card, which must say more than where it is."""
    card = _read(value)
    if not (card["name"] or card["pci_id"] or card["capability"] or card["driver"]):
        cause = f"This host has no GPU at {card['address']}" if card["address"] else "A GPU has no pci_id or name"
        raise StackError(f'{cause}. Give its pci_id, such as "10de:2204", or its name.')
    return card


def named_by(value: object, gpus: list[Gpu], catalog: Catalog) -> list[Gpu]:
    """Those of `gpus` that an address, an id, a name or a gfx target stands for."""
    card = _read(value)
    gpus = [gpu for gpu in gpus if gpu.vgpu] if vgpus.profile_of(card) else gpus
    if card["address"]:
        return [gpu for gpu in gpus if gpu.address == card["address"]]
    if card["pci_id"]:
        return [gpu for gpu in gpus if gpu.pci_id == card["pci_id"]]
    name = card["name"]
    if not name:
        return [gpu for gpu in gpus if gpu.capability == card["capability"]]
    exact = [gpu for gpu in gpus if gpu.name.lower() == name.lower()]  # Some names are known only to the driver.
    if exact or card["capability"]:
        return exact
    models = catalog.gpu_names.all_named(name)
    return [gpu for gpu in gpus if gpu.model in models]


def excluded_by(value: str, gpus: list[Gpu], catalog: Catalog) -> list[Gpu]:
    """As `named_by`, for an entry of gpu_host_exclude_gpus."""
    if MIG_INSTANCE.search(value):
        raise StackError(
            f"'{value}' is a MIG instance, and only a whole card can be left out. Give the card's PCI address."
        )
    return named_by(value, gpus, catalog)


def declared(entries: list[object], detected: list[Gpu], catalog: Catalog) -> list[Gpu]:
    """The cards that the entries stand for. One that names no detected card describes a card that is yet to come."""
    present: list[Gpu] = []
    absent: list[Gpu] = []
    for entry in entries:
        found = named_by(entry, detected, catalog)
        present += found
        absent += [] if found else [parse(entry, catalog)]
    return [gpu for gpu in detected if gpu in present] + absent


def _read(value: object) -> GpuFacts:
    if isinstance(value, (str, int)):
        word = str(value).strip()
        value = {next((key for key, pattern in _SPELLINGS.items() if pattern.fullmatch(word)), "name"): word}
    given = values.mapping(value, "A GPU", GPU_KEYS)
    pci_id, capability = (
        overrides.spelt(given[key], key, f"A GPU's {key}") if key in given else None for key in ("pci_id", "capability")
    )
    name, address, subsystem, manager = (
        values.text(given[key], f"A GPU's {key}") if key in given else None
        for key in ("name", "address", "subsystem_id", "vgpu_manager")
    )
    if address and not _ADDRESS.fullmatch(address):
        raise StackError(f"'{address}' is not a PCI address. Give one such as \"0000:01:00.0\".")
    is_amds = rows.VENDORS[pci_id[:4]] == "amd" if pci_id else (capability or "").startswith("gfx")
    return {
        "vendor": "amd" if is_amds else "nvidia",
        "name": name,
        "pci_id": pci_id,
        "address": normal_address(address) if address else None,
        "capability": capability,
        "driver": given.get("driver"),
        "memory_mb": None,
        "integrated": values.boolean(given.get("integrated"), "integrated"),
        "passthrough": values.boolean(given.get("passthrough"), "passthrough"),
        "pcie_atomics": values.boolean(given["pcie_atomics"], "pcie_atomics") if "pcie_atomics" in given else None,
        "subsystem_id": subsystem and subsystem.lower().replace("0x", ""),
        "vgpu": _profile(given.get("vgpu")),
        "vgpu_manager": manager,
    }


def _profile(value: object) -> str | None:
    """A profile's name, or a switch that only says whether the card is a vGPU."""
    switch = False if values.is_unset(value) else values.switch(str(value).strip().lower())
    if switch is not None:
        return UNKNOWN_PROFILE if switch else None
    name = values.text(value, "A GPU's vgpu")
    return vgpus.profile_in(name) or name
