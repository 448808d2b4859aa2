"""What the machines that boot an image must prove, from the GPUs that were named and from its builder's plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.facts import Vendor
from ...module_utils._contracts.plan import Plan
from ...module_utils._contracts.verification_requests import ImageRequest, VerificationRequest
from .._formats import values
from .._settings.framework_role import FrameworkRole
from .._settings.gpu_host import GpuHost
from .._settings.nvidia_roles import NvidiaDriverRole
from .._settings.playbooks import USUAL_RUNNERS, Playbooks
from .._solver.instances import NamedHardware
from .._solver.machine import Machine
from .planner import PlanRequest

# The check needs these, so systemd would find a cycle, and break it by leaving a unit out.
_BEFORE_THE_CHECK = [
    f"{name}.service"
    for name in (
        "gpulab-verify",
        "gpulab-verify-failed",
        "gpulab-nvidia",
        "nvidia-persistenced",
        "nvidia-fabricmanager",
    )
]
_DOCKER = ("docker.service", "docker.socket", "containerd.service")


@dataclass
class ImageTarget:
    builder: PlanRequest
    plan: Plan
    roles: Sequence[FrameworkRole]

    @property
    def vendors(self) -> list[Vendor]:
        return sorted({gpu.vendor for gpu in self._machine.gpus})

    def request(self, verifications: list[VerificationRequest]) -> ImageRequest:
        """`verifications` has one for each of the roles."""
        given, driver = self.builder.settings.of(Playbooks), self.builder.settings.of(NvidiaDriverRole)
        if held := self._held_of(_BEFORE_THE_CHECK):
            raise StackError(
                f"The check at boot needs {listing(held)}, which therefore cannot wait for the check. Take that out "
                "of the runner units."
            )
        declared = self.plan["gpus_declared"]
        uses_gpus = any(each["accelerator"] != "cpu" for each in self.plan["environments"])
        containers = self.plan["internal"]["gpu_containers"]
        rung = driver.verify or ("compute" if verifications[0]["rung"] in ("compute", "throughput") else "driver")
        # A builder in a container installs no driver, so an image with only CPU builds needs no GPU there.
        needs_gpus = declared and (uses_gpus or self._has_a_driver or not self.plan["environments"])
        return {
            "requests": verifications,
            "has_environments": bool(self.plan["environments"]),
            "runners": self._runners,
            "vendors": self.vendors if declared else ["amd", "nvidia"],
            "gpu_count": given.image_gpu_count or (self._named.fewest_cards if needs_gpus else 0),
            "driver_rung": rung if needs_gpus and not uses_gpus else None,
            "driver_user": driver.verify_user or verifications[0]["user"],
            "docker": bool(containers and containers["state"] == "present") and not self._held_of(_DOCKER),
            "wait": given.image_wait,
        }

    @property
    def own_runners(self) -> list[str]:
        """Those that the user added. The usual ones are often made only when a machine registers."""
        return [each for each in self._runners if each not in USUAL_RUNNERS]

    @property
    def warnings(self) -> list[str]:
        unclear = self._named.may_have_switches(self.builder.catalog)
        if not unclear or self._machine.nvswitches or not self._has_a_driver:
            return []
        warning = (
            f"The image has no fabric manager, since {listing(unclear)} may be a PCIe card. A machine with NVSwitches "
            "cannot compute without one. In gpu_host_gpus, add SXM or PCIe to the name, or give the instance type."
        )
        return [warning]

    @property
    def _has_a_driver(self) -> bool:
        nvidia = self.plan["internal"]["nvidia_driver"]
        return bool(nvidia and not nvidia["hands_off"]) or self.plan["internal"]["rocm_driver"] is not None

    @cached_property
    def _runners(self) -> list[str]:
        of_roles = (unit for role in self.roles for unit in role.runner_units)
        return [*dict.fromkeys([*self.builder.settings.of(Playbooks).runner_units, *of_roles])]

    def _held_of(self, units: Sequence[str]) -> list[str]:
        return [unit for unit in units if any(fnmatchcase(unit, pattern) for pattern in self._runners)]

    @cached_property
    def _entries(self) -> list[object]:
        declared = self.builder.settings.of(GpuHost).gpus
        return values.sequence(declared.value, declared.what)

    @cached_property
    def _named(self) -> NamedHardware:
        return NamedHardware.of(self._entries, self.builder.catalog).for_cpu(self.builder.machine.arch)

    @cached_property
    def _machine(self) -> Machine:
        return self.builder.machine.declaring(self._entries, self.builder.catalog)
