"""A host's facts and evidence, in the terms that rules ask about."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...module_utils._base.text import listing
from ...module_utils._contracts.doctor import Evidence, KernelEvidence, NvidiaEvidence, RuntimeAnswer
from ...module_utils._contracts.facts import Facts, SmiStatus, Vendor
from ...module_utils._contracts.gpu_state import GpuJob
from .._catalog.catalog import Catalog
from .._solver.gpus import Gpu
from .._solver.machine import Machine
from .._solver.situation import Situation

if TYPE_CHECKING:
    from .interpreter import ExaminedPython, FrameworkDoctor


@dataclass
class Case:
    facts: Facts
    evidence: Evidence
    catalog: Catalog
    doctors: Sequence[FrameworkDoctor]  # One for each framework. Evidence that names none is about the first.
    excluded: Sequence[str] = ()  # The addresses of the cards that the user has left out.

    @cached_property
    def machine(self) -> Machine:
        return Machine.of(self.facts, self.catalog)

    @cached_property
    def situation(self) -> Situation:
        return Situation(self.catalog, self.machine)

    @cached_property
    def pythons(self) -> list[ExaminedPython]:
        by_name = {each.framework.name: each for each in self.doctors}
        pythons = []
        for evidence in self.evidence["interpreters"]:
            doctor = by_name[evidence["framework"]] if "framework" in evidence else self.doctors[0]
            pythons.append(doctor.subject(self, doctor, evidence))
        return pythons

    @property
    def titles(self) -> str:
        """The frameworks' names, for a message about the whole host."""
        return listing((each.framework.title for each in self.doctors_concerned), "or")

    @property
    def doctors_concerned(self) -> Sequence[FrameworkDoctor]:
        """Those of the frameworks that were examined, or all if none was."""
        return [each for each in self.doctors if any(env.doctor is each for env in self.pythons)] or self.doctors

    @cached_property
    def gpus(self) -> list[Gpu]:
        """The cards that are meant for computing. A display card or an integrated GPU counts only if it is alone."""
        usable = [gpu for gpu in self.machine.gpus if not gpu.passthrough and gpu.address not in self.excluded]
        if self.machine.is_jetson:  # JetPack's driver has none of the files and nodes that the rules go by.
            return [gpu for gpu in usable if gpu.vendor != "nvidia"]
        cards = [gpu for gpu in usable if not gpu.integrated]
        return [gpu for gpu in cards if not gpu.display] or cards or [*filter(self._is_for_computing, usable)]

    def _is_for_computing(self, integrated: Gpu) -> bool:
        """NVIDIA's integrated GPUs always are. Most of AMD's only drive a screen, so a ROCm build must suggest it."""
        target = self.catalog.targets.get(integrated.capability)
        alone = all(gpu.integrated for gpu in self.machine.gpus)
        has_rocm = any(each.has_rocm_package for each in self.pythons)
        return integrated.vendor == "nvidia" or bool(alone and has_rocm and target and target.runs_as)

    def cards(self, vendor: Vendor | None) -> list[Gpu]:
        return [gpu for gpu in self.gpus if gpu.vendor == vendor]

    @property
    def kernel(self) -> KernelEvidence:
        return self.evidence["kernel"]

    @property
    def nvidia(self) -> NvidiaEvidence:
        return self.evidence["nvidia"]

    @property
    def loaded_version(self) -> str | None:
        """The version of NVIDIA's loaded driver."""
        return self.machine.driver.version if self.machine.driver else None

    @property
    def smi_status(self) -> SmiStatus | None:
        return self.facts["nvidia_smi"]["status"] if self.facts["nvidia_smi"] else None

    @property
    def smi_message(self) -> str:
        return self.facts["nvidia_smi"]["message"] if self.facts["nvidia_smi"] else ""

    def answer_of(self, vendor: Vendor) -> RuntimeAnswer:
        """What the vendor's driver told an ordinary user. Empty where it was not asked."""
        return (self.evidence["cuda"] if vendor == "nvidia" else self.evidence["kfd"]) or {}

    @property
    def cuda(self) -> RuntimeAnswer:
        return self.answer_of("nvidia")

    @property
    def has_own_kernel(self) -> bool:
        return not self.machine.borrows_kernel

    @property
    def asker_runs_nothing(self) -> bool:
        """Whether every environment belongs to another user than the one who asks, such as an account for deploying.

        Then it does not matter what that account may open.
        """
        users = {each["user"] for each in self.evidence["interpreters"]}
        return bool(users) and self.evidence["user"] not in users

    def offers(self, gpu: Gpu) -> bool:
        """Whether the card's driver offers it to an ordinary user."""
        return any(gpu.address in (None, each["address"]) for each in self.answer_of(gpu.vendor).get("devices", []))

    def logged(self, pattern: str, gpu: Gpu | None = None) -> list[str]:
        """The last few lines of the kernel's log that match, and that name the card if one is given."""
        place = (gpu.address or "").rpartition(".")[0] if gpu else ""
        lines = (line for line in self.kernel["log"] if place in line and re.search(pattern, line))
        return list(dict.fromkeys(lines))[-3:]

    def jobs(self, address: str | None = None) -> list[str]:
        """A phrase for each job on that card, or on any."""
        cards = [each for key, each in self.evidence["vitals"].items() if address in (None, key)]
        return [described(job) for card in cards for job in card["jobs"]]


def described(job: GpuJob) -> str:
    parts = [
        job["name"],
        job["user"] and f"of {job['user']}",
        job["slurm_job"] and f"Slurm job {job['slurm_job']}",
        f"{job['memory_mb']} MB" if job["memory_mb"] else None,
    ]
    return f"process {job['pid']}" + (f" ({', '.join(filter(None, parts))})" if any(parts) else "")
