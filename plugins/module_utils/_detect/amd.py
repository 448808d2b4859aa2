"""What amdgpu and ROCm add to the PCI scan."""

from __future__ import annotations

from .._store import Json
from . import pci
from .sysroot import Sysroot

_NODES = "/sys/class/kfd/kfd/topology/nodes"


def describe(root: Sysroot, scanned: list[Json], *, container: bool) -> tuple[list[Json], Json]:
    """Return this host's AMD GPUs, and the facts about their driver."""
    targets = _gfx_targets(root)
    gpus = []
    for gpu in scanned:
        folder = f"{pci.DEVICES}/{gpu['address']}"
        nodes = [name for name in root.names(f"{folder}/drm") if name.startswith("renderD")]
        if container and not any(root.exists(f"/dev/dri/{name}") for name in nodes):
            continue
        memory = root.text(f"{folder}/mem_info_vram_total")
        memory_mb = int(memory) // 2**20 if memory.isdigit() else None
        gpus.append({**gpu, "capability": targets.get(gpu["address"]), "memory_mb": memory_mb})
    rocm = root.text("/opt/rocm/core/.info/version") or root.text("/opt/rocm/.info/version")
    loaded = root.exists("/sys/module/amdgpu")
    return gpus, {
        "amdgpu_driver": {"version": root.text("/sys/module/amdgpu/version") or None} if loaded else None,
        "rocm": {"version": rocm.partition("-")[0]} if rocm else None,
    }


def _gfx_targets(root: Sysroot) -> dict[str, str]:
    targets = {}
    for node in root.names(_NODES):
        fields = root.fields(f"{_NODES}/{node}/properties", " ")
        version, domain, location = (int(fields.get(key, 0)) for key in ("gfx_target_version", "domain", "location_id"))
        if version:
            address = f"{domain:04x}:{location >> 8:02x}:{location >> 3 & 31:02x}.{location & 7}"
            targets[address] = f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
    return targets
