"""Gathers all that the doctor's rules go by. It only reads and asks: it changes nothing and judges nothing."""

from __future__ import annotations

import grp
import os
import shutil
import stat
from types import ModuleType

from .._base import operating_system, sandbox
from .._base.errors import StackError
from .._base.escaping import escaped
from .._base.process import Account
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.choices import reaches
from .._contracts.doctor import DeviceNodeEvidence, DoctorRequest, Evidence, HostEvidence, ProbeLimits, RuntimeAnswer
from .._contracts.facts import Facts, GpuFacts
from .._detect import activity, amd, health, occupancy, pci, smi, vitals
from .._envs.layout import Layout
from .._in_env import driver_probe, kfd_probe
from .._install.driver.nvidia_driver import SIGNS
from .._pythons import accounts
from .._verify import ladder
from . import kernel_evidence, software
from .interpreters import Examiner


def gather(request: DoctorRequest) -> Evidence:
    facts, root = request["facts"], Sysroot()
    asking = accounts.asker(request)
    user = accounts.ordinary(asking)
    host = of_the_host(root, facts)
    smi_returns = facts["nvidia_smi"] is not None and facts["nvidia_smi"]["status"] != "hung"
    cuda = _ask_driver(driver_probe, user) if smi_returns else None
    kfd = _ask_driver(kfd_probe, user) if facts["amdgpu_driver"] else None

    # Listing the devices would load a missing driver, and would hang where nvidia-smi does.
    needs_cuda = any(gpu["vendor"] == "nvidia" and not gpu["passthrough"] for gpu in facts["gpus"])
    may_list = reaches(request["rung"], "listing") and (cuda is not None or not needs_cuda)
    limits: ProbeLimits = {
        "list": may_list,
        "compute": may_list and reaches(request["rung"], "compute"),
        "amd": bool(facts["amdgpu_driver"]),
        "seconds": request["seconds"],
        "rounds": max(1, len(facts["gpus"])),
    }

    def cards_to_avoid() -> list[str]:
        return [*request["excluded"], *off_limits(root, facts, host["unseen"])] if may_list else []

    examiner = Examiner(request, asking, limits, cards_to_avoid, host["unseen"])
    interpreters = examiner.examine_all(Layout.at(request["root"]))
    evidence: Evidence = {**host, "cuda": cuda, "kfd": kfd, "user": user.name, "interpreters": interpreters}
    return escaped(evidence)


def off_limits(root: Sysroot, facts: Facts, unseen: list[str]) -> list[str]:
    """The addresses of the cards that have no room now, or of which that is not known."""
    states = vitals.read(root, _readable_cards(facts))
    addresses = [gpu["address"] for gpu in facts["gpus"] if gpu["address"] and not gpu["passthrough"]]
    unknown = [address for address in addresses if address not in states or not states[address]["told"]]
    if unknown:
        unseen.append(f"Whether {listing(unknown)} can compute, since nvidia-smi does not say what is running there.")
    busy = occupancy.by_card(root, list(states), ask_nvidia=smi.is_answering(facts["nvidia_smi"]))
    return [*unknown, *(address for address, reasons in busy.items() if reasons)]


def of_the_host(root: Sysroot, facts: Facts) -> HostEvidence:
    unseen: list[str] = []
    answering, cards = smi.is_answering(facts["nvidia_smi"]), _readable_cards(facts)
    on_the_bus = [gpu["address"] for gpu in pci.scan(root)[0] if gpu["address"] and not gpu["passthrough"]]
    installed = software.packages(root, unseen) if on_the_bus or facts["wsl"] else []
    amd_cards = [gpu for gpu in cards if gpu["vendor"] == "amd"]
    if os.geteuid() != 0 and any(gpu["pcie_atomics"] is None for gpu in amd_cards):
        offered = facts["amdgpu_driver"]["compute_nodes"] if facts["amdgpu_driver"] else []
        if any(gpu["address"] not in offered for gpu in amd_cards):
            unseen.append("Whether the slots support PCIe atomics, which needs --become.")
    return {
        "on_the_bus": on_the_bus,
        "silent": [address for address in on_the_bus if pci.is_silent(root, address)],
        "kernel": kernel_evidence.describe(root, facts, unseen, had_gpus=bool(facts["verified_gpus"])),
        "nvidia": software.nvidia(root, facts, installed),
        "rocm": software.rocm(installed),
        "vitals": vitals.read(root, cards),
        "health": health.read(root, facts, unseen),
        "busy": occupancy.by_card(root, [gpu["address"] for gpu in cards if gpu["address"]], ask_nvidia=answering),
        # nvidia-smi cannot name the driver's users while its libraries and its module differ.
        "users": [] if answering or not facts["nvidia_driver"] else activity.causes(root, SIGNS, None),
        "nodes": _device_nodes(root, facts["gpus"]),
        "available_mb": operating_system.available_mb(root),
        "tmp_free_mb": shutil.disk_usage(root.path("/tmp")).free // 2**20 if root.exists("/tmp") else None,  # noqa: S108
        "unseen": unseen,
    }


def _readable_cards(facts: Facts) -> list[GpuFacts]:
    """The cards whose state can be read: AMD's from sysfs, and NVIDIA's if nvidia-smi works."""
    answering = smi.is_answering(facts["nvidia_smi"])
    return [gpu for gpu in facts["gpus"] if not gpu["passthrough"] and (answering or gpu["vendor"] == "amd")]


def _ask_driver(probe: ModuleType, account: Account) -> RuntimeAnswer:
    """What a driver offers this user when no variable hides a card. Asking starts no work on a card."""
    variables = {name: value for name, value in ladder.inherited_variables().items() if name == "LD_LIBRARY_PATH"}
    try:
        answer: RuntimeAnswer = sandbox.ask("A call to the driver", probe, account, variables)
    except StackError as error:
        return {"error": str(error)}
    return answer


def _device_nodes(root: Sysroot, gpus: list[GpuFacts]) -> dict[str, DeviceNodeEvidence]:
    names = [f"/dev/{name}" for name in root.names("/dev") if name.startswith(("nvidia", "kfd", "dxg"))]
    names += [node for gpu in gpus if gpu["vendor"] == "amd" for node in amd.render_nodes(root, gpu["address"])]
    found: dict[str, DeviceNodeEvidence] = {}
    for name in (each for each in names if root.path(each).exists()):
        status = root.path(name).stat()
        try:
            group = grp.getgrgid(status.st_gid).gr_name
        except KeyError:
            group = str(status.st_gid)
        found[name] = {"group": group, "mode": f"{stat.S_IMODE(status.st_mode):04o}"}
    return found
