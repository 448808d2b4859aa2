"""The host as the planner sees it: detected facts, or a hand-written part of them."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass

from ...module_utils._detect.pci import normal_address
from ...module_utils._errors import StackError
from ...module_utils._store import Json
from ...module_utils._verify.record import vanished
from .._catalog import overrides, rows
from .._catalog.catalog import Catalog
from .._inputs import values

HOST_KEYS = (
    *("os", "arch", "kernel", "glibc", "cpu_flags", "memory_mb", "virtual_machine", "container", "wsl", "secure_boot"),
    *("gpus", "nvswitches", "nvidia_driver", "nvidia_smi", "amdgpu_driver", "rocm"),
    *("disk", "root_problem", "environments", "verified_gpus"),
)
_GPU_KEYS = (
    "pci_id",
    "name",
    "address",
    "vendor",
    "capability",
    "integrated",
    "passthrough",
    "driver",
    "memory_mb",
    "pcie_atomics",
)
_MACHINE_NAMES = {"amd64": "x86_64", "x86-64": "x86_64", "x64": "x86_64", "arm64": "aarch64"}
_PCI_ID = re.compile(r"(0x)?[0-9a-f]{4}:(0x)?[0-9a-f]{4}", re.IGNORECASE)
_ADDRESS = re.compile(r"([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", re.IGNORECASE)


@dataclass(frozen=True)
class Gpu:
    vendor: str
    name: str
    pci_id: str | None
    address: str | None
    capability: str  # Empty for a card that nobody knows.
    model: rows.GpuModel | None
    integrated: bool
    display: bool
    pcie_atomics: bool | None
    passthrough: bool
    driver: str | None

    def __str__(self) -> str:
        return f"{self.name} at {self.address}" if self.address else self.name


@dataclass(frozen=True)
class LoadedDriver:
    version: str
    flavor: str | None


@dataclass(frozen=True)
class Machine:
    """None stands for unknown, and no rule refuses on what is unknown."""

    os_name: str
    system: rows.System | None
    arch: str
    glibc: str | None  # Empty for another C library.
    cpu_flags: list[str] | None
    memory_mb: int | None
    kernel: str | None
    rocm: str | None  # The installed minor release.
    gpus: list[Gpu]
    left_out: list[Gpu]  # Present, but excluded or not declared.
    gpus_declared: bool
    driver: LoadedDriver | None
    driver_fault: Json
    brings_own_driver: bool
    virtual: bool
    root: str
    free_mb: int | None
    root_problem: str | None
    installed: list[Json]
    lost_gpus: list[Json]
    assumptions: list[str]


def parse(host: object, declared_gpus: object, catalog: Catalog) -> Machine:
    given = values.mapping(host, "host")
    facts = values.mapping(host, "host", HOST_KEYS)
    os_id, os_version = _operating_system(facts.get("os", "ubuntu 24.04"))
    system = catalog.system(os_id, os_version)
    arch = values.text(facts.get("arch", "x86_64"), "The host's arch").lower()
    glibc = (
        overrides.checked(facts["glibc"], rows.Version, "The host's glibc")
        if "glibc" in facts
        else ""
        if "glibc" in given
        else None
    )
    detected = [_gpu(each, catalog, []) for each in values.sequence(facts.get("gpus"), "The host's gpus")]
    declared = not values.is_unset(declared_gpus)
    gpus = _declared(declared_gpus, catalog, detected) if declared else detected
    disk = values.mapping(facts.get("disk"), "The host's disk", ("path", "free_mb"))
    assumed = {
        "os": "Ubuntu 24.04",
        "arch": "an x86_64 CPU",
        "glibc": f"glibc {system.glibc}" if system else "a recent glibc",
        "cpu_flags": "a CPU with AVX",
        "memory_mb": "enough memory",
        "disk": "enough disk space",
        "gpus": "" if declared else "no GPU",
        "nvidia_driver": "no NVIDIA driver yet" if any(gpu.vendor == "nvidia" for gpu in gpus) else "",
    }
    return Machine(
        os_name=f"{os_id} {os_version}".strip(),
        system=system,
        arch=_MACHINE_NAMES.get(arch, arch),
        glibc=system.glibc if glibc is None and system else glibc,
        cpu_flags=re.split(r"[\s,]+", " ".join(values.texts(facts["cpu_flags"], "cpu_flags")).lower())
        if "cpu_flags" in facts
        else None,
        memory_mb=values.integer(facts["memory_mb"], "The host's memory_mb") if "memory_mb" in facts else None,
        gpus=sorted(gpus, key=_position),
        left_out=sorted((gpu for gpu in detected if gpu not in gpus), key=_position),
        kernel=_minor_release(facts.get("kernel"), "The host's kernel"),
        rocm=_minor_release(values.mapping(facts.get("rocm"), "The host's rocm").get("version"), "The host's rocm"),
        gpus_declared=declared,
        driver=_loaded_driver(facts.get("nvidia_driver")),
        driver_fault=values.mapping(facts.get("nvidia_smi"), "The host's nvidia_smi"),
        brings_own_driver=bool(facts.get("container")) or values.boolean(facts.get("wsl"), "The host's wsl"),
        virtual=values.boolean(facts.get("virtual_machine"), "The host's virtual_machine"),
        root=str(disk.get("path", "the root")),
        free_mb=values.integer(disk["free_mb"], "The host's free_mb") if "free_mb" in disk else None,
        root_problem=facts.get("root_problem"),
        installed=list(facts.get("environments", [])),
        lost_gpus=vanished(list(facts.get("verified_gpus", [])), [vars(gpu) for gpu in detected]),
        assumptions=[text for key, text in assumed.items() if key not in given and text],
    )


def without(machine: Machine, exclusions: list[str], catalog: Catalog) -> Machine:
    """Each exclusion is an address, an id or a name. One that matches nothing is for another host of the fleet."""

    def is_named(gpu: Gpu, text: str) -> bool:
        if _ADDRESS.fullmatch(text):
            return gpu.address == normal_address(text)
        if _PCI_ID.fullmatch(text):
            return gpu.pci_id == text.lower().replace("0x", "")
        if any(text.lower() == each.name.lower() and each.model is None for each in machine.gpus):
            return text.lower() == gpu.name.lower()  # A name that only the driver knows.
        return text.lower() == gpu.name.lower() or gpu.model in catalog.gpu_names.all_named(text)

    excluded = [gpu for gpu in machine.gpus if any(is_named(gpu, text) for text in exclusions)]
    remaining = [gpu for gpu in machine.gpus if gpu not in excluded]
    return dataclasses.replace(machine, gpus=remaining, left_out=[*machine.left_out, *excluded])


def _position(gpu: Gpu) -> tuple[str, ...]:
    return gpu.address or "", gpu.pci_id or "", gpu.name


def _minor_release(value: object, what: str) -> str | None:
    found = None if value is None else re.match(r"\d+\.\d+", values.text(value, what))
    return found.group() if found else None


def _operating_system(value: object) -> tuple[str, str]:
    if isinstance(value, str) and not value.lstrip().startswith("{"):
        value = dict(zip(("id", "version"), value.split(), strict=False))
    fields = values.mapping(value, "The host's os", ("id", "version", "like"))
    os_id = values.text(fields.get("id", "linux"), "The host's os id").lower()
    version = fields.get("version", "")
    if isinstance(version, float):  # Ubuntu's have two decimals; elsewhere only the major release counts.
        version = f"{version:.2f}" if os_id == "ubuntu" else str(int(version))
    return os_id, values.text(version, "The host's os version")


def _loaded_driver(value: object) -> LoadedDriver | None:
    what = "The host's nvidia_driver"
    fields = values.mapping(
        {"version": value} if isinstance(value, (str, int, float)) else value, what, ("version", "flavor")
    )
    if "version" not in fields:
        return None
    version = fields["version"]
    # No rule tells 570.10 from 570.1.
    version = overrides.checked(
        f"{version:.2f}" if isinstance(version, float) and version == round(version, 2) else str(version),
        rows.Version,
        what,
    )
    return LoadedDriver(version, overrides.checked(fields["flavor"], rows.Flavor, what) if "flavor" in fields else None)


def _declared(value: object, catalog: Catalog, detected: list[Gpu]) -> list[Gpu]:
    unclaimed, gpus = list(detected), []
    for each in values.sequence(value, "gpus"):
        gpu = _gpu(each, catalog, unclaimed)
        if gpu in unclaimed:
            unclaimed.remove(gpu)
        gpus.append(gpu)
    return gpus


def _gpu(value: object, catalog: Catalog, detected: list[Gpu]) -> Gpu:
    """A card that the user declares is the detected one with its address or id, if there is one."""
    if isinstance(value, (str, int)):
        text = str(value).strip()
        value = {"pci_id" if _PCI_ID.fullmatch(text) else "address" if _ADDRESS.fullmatch(text) else "name": text}
    fields = values.mapping(value, "A GPU", _GPU_KEYS)
    pci_id = overrides.checked(fields["pci_id"], rows.PciId, "A GPU's pci_id") if "pci_id" in fields else None
    name = values.text(fields["name"], "A GPU's name") if "name" in fields else None
    capability = (
        overrides.checked(fields["capability"], rows.Capability, "A GPU's capability") if "capability" in fields else ""
    )
    address = _address(fields["address"]) if "address" in fields else None
    model = catalog.gpu_names.find(name) if name and not pci_id and not capability else catalog.gpu_by_id(pci_id)

    for gpu in detected:
        same_model = (
            gpu.pci_id == pci_id
            if pci_id
            else model is not None and gpu.model in catalog.gpu_names.all_named(str(name))
        )
        if gpu.capability and (gpu.address == address if address else same_model):
            return gpu
    if not (model or pci_id or capability or "vendor" in fields):
        cause = f"This host has no known GPU at {address}" if address else "A GPU is given without pci_id or name"
        raise StackError(f'{cause}. Give its pci_id, such as "10de:2204", or its name.')
    capability = capability or (model.capability if model else "")
    vendor = (
        model.vendor
        if model
        else rows.VENDORS[pci_id[:4]]
        if pci_id
        else "amd"
        if capability.startswith("gfx")
        else "nvidia"
    )
    return Gpu(
        vendor=vendor,
        name=(name if pci_id else None)
        or (model.name if model else name or f"{vendor.upper()} GPU {pci_id or capability}"),
        pci_id=pci_id,
        address=address,
        capability=capability,
        model=model,
        display=bool(model and model.display),
        pcie_atomics=values.boolean(fields["pcie_atomics"], "pcie_atomics") if "pcie_atomics" in fields else None,
        integrated=values.boolean(fields.get("integrated"), "integrated") or bool(model and model.integrated),
        passthrough=values.boolean(fields.get("passthrough"), "passthrough"),
        driver=fields.get("driver"),
    )


def _address(value: object) -> str:
    text = values.text(value, "A GPU's address")
    if not _ADDRESS.fullmatch(text):
        raise StackError(f"'{text}' is not a PCI address. Give one such as \"0000:01:00.0\".")
    return normal_address(text)
