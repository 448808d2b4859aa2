"""What the role rocm_driver can do on a host, and what a plan asks of it."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils._base.text import is_within, listing
from ...module_utils._contracts.system_requests import DriverRequest, PlannedRocmRelease, PlannedSource, RocmRequest
from .._base.refusal import RefusalError
from .._catalog import rows
from .._formats import versions
from .._settings.rocm_driver import RocmDriverRole
from .._solver import cards, search
from .._solver.choice import Solution
from .._solver.machine import Machine
from .._solver.situation import AmdBarrier, Situation
from .._solver.wishes import Wish, Wishes
from . import nvidia_packaging
from .rocm_packaging import RocmOnHost
from .roles import Roles

_KEPT = AmdBarrier("kept", "rocm_driver_dkms: false keeps the installed one")
_IN_A_CONTAINER = AmdBarrier(
    "container", "a container uses the driver of its host, unless rocm_driver_kernel names a kernel"
)


@dataclass(frozen=True)
class AmdRequests:
    """The role's two parts, each None where there is nothing to do."""

    kernel: DriverRequest | None = None
    libraries: RocmRequest | None = None
    reasons: Sequence[str] = ()


def as_the_role_finds_it(situation: Situation, wishes: Wishes, roles: Roles) -> Situation:
    """With what keeps this run from installing ROCm or changing amdgpu, and without the releases that it removes."""
    machine, settings = situation.machine, roles.rocm_settings
    barrier = kernel_barrier = _barrier(situation, roles)
    if machine.borrows_kernel and not settings.kernel:
        kernel_barrier = _IN_A_CONTAINER
    elif machine.amdgpu_dkms and settings.dkms is False:
        kernel_barrier = barrier or _KEPT
    if roles.rocm == "absent":
        named = _named(wishes, settings)
        staying = [each for each in machine.rocms if named and not any(is_within(each, name) for name in named)]
        machine = dataclasses.replace(machine, rocms={each: machine.rocms[each] for each in staying})
    policy = dataclasses.replace(situation.policy, rocm_barrier=barrier, amdgpu_barrier=kernel_barrier)
    return situation.on(machine).under(policy)


def _barrier(situation: Situation, roles: Roles) -> AmdBarrier | None:
    machine = situation.machine
    if roles.rocm != "present":
        return AmdBarrier("no-role", "this run installs none; add the rocm_driver role")
    if machine.wsl:
        return AmdBarrier("wsl", "rocm_driver does not support WSL2; follow AMD's instructions for it")
    if machine.rocm_platform is None:
        served = listing(name for platform in situation.catalog.rocm_platforms.values() for name in platform.systems)
        clause = f"rocm_driver supports only {served}; follow AMD's instructions for {machine.os_name}"
        return AmdBarrier("unsupported-os", clause)
    return None if situation.has_root else AmdBarrier("needs-root", "installing it needs root; run with --become")


def wishes_when_alone(situation: Situation, wishes: Wishes) -> Wishes:
    """The environments by which the role alone chooses its ROCm: those that will use it, or else a default one."""
    machine = situation.machine.without(wishes.exclude_gpus, situation.catalog)
    if machine.virtual and not (machine.gpus or machine.left_out or machine.borrows_kernel):
        raise RefusalError("no-gpu", f"rocm_driver finds no GPU. {cards.NOT_PASSED_THROUGH}")
    on_rocm = ("rocm", "auto") if cards.automatic(machine) == "rocm" else ("rocm",)
    own = [wish for wish in wishes.native if wish.accelerator in on_rocm and machine.all_cards("amd")]
    if not own and any(not gpu.integrated for gpu in cards.of_vendor(machine, "amd")):
        framework = wishes.frameworks[0]
        own = [Wish(framework.name, framework, accelerator="rocm")]
    return dataclasses.replace(wishes, environments=own)


def write(wishes: Wishes, roles: Roles, solution: Solution) -> AmdRequests:
    platform, barrier = solution.machine.rocm_platform, solution.situation.policy.rocm_barrier
    if roles.rocm is None or platform is None:
        return AmdRequests()
    if roles.rocm == "absent":
        return _removal(wishes, roles.rocm_settings, solution.situation, platform)
    if solution.rocm and not barrier:
        return _Installation(wishes, roles, solution, platform, solution.rocm).write()
    if roles.builds_environments:
        return AmdRequests()
    if solution.rocm and barrier:
        raise RefusalError("rocm-missing", f"ROCm cannot be set up here: {barrier.clause}.")
    return AmdRequests(reasons=["No ROCm is installed: this host has no AMD GPU to compute on."])


def _named(wishes: Wishes, settings: RocmDriverRole) -> list[str]:
    return [each for each in (wishes.rocm_driver_version, *settings.extra_versions) if each != "auto"]


def _removal(
    wishes: Wishes, settings: RocmDriverRole, situation: Situation, platform: rows.RocmPlatform
) -> AmdRequests:
    """The kernel's driver goes only together with all releases."""
    if not situation.has_root:
        raise RefusalError("needs-root", "Removing ROCm needs root. Run with --become.")
    named = _named(wishes, settings)
    addresses = [card.address for card in situation.machine.all_cards("amd") if card.address]
    kernel = None if named else _plain_kernel_request(settings, platform, addresses)
    return AmdRequests(kernel, {**_plain_library_request(situation.machine, platform), "named": named})


def _plain_library_request(machine: Machine, platform: rows.RocmPlatform) -> RocmRequest:
    own_nodes = not machine.borrows_kernel
    return {"manager": platform.manager, "own_nodes": own_nodes, "named": [], "releases": [], "spare": None}


def _plain_kernel_request(settings: RocmDriverRole, platform: rows.RocmPlatform, addresses: list[str]) -> DriverRequest:
    return {
        "manager": platform.manager,
        "locks": True,
        "hands_off": False,
        "action": "keep",
        "asked": settings.dkms is True,
        "kernel": settings.kernel or "",
        "addresses": addresses,
        "dkms_repository": None,
        "sources": [],
    }


class _Installation:
    def __init__(
        self, wishes: Wishes, roles: Roles, solution: Solution, platform: rows.RocmPlatform, row: rows.Rocm
    ) -> None:
        self._wishes, self._roles, self._solution, self._platform = wishes, roles, solution, platform
        self._situation, self._machine, self._settings = solution.situation, solution.machine, roles.rocm_settings
        self._release = RocmOnHost.of(row, wishes.rocm_driver_version, solution.situation)
        on_rocm = [each.candidate.build for each in solution.choices if each.accelerator == "rocm"]
        self._is_carried = bool(on_rocm) and all(each.carries_rocm for each in on_rocm)
        # The kernel's driver must be that of the newest ROCm in use, even if that one is inside a wheel.
        newest = search.newest_rocm([row, *(each.rocm for each in on_rocm)]) or row
        self._newest = self._release if newest is row else RocmOnHost.of(newest, "auto", solution.situation)
        self._cards = cards.of_vendor(solution.machine, "amd")
        # For a named kernel nothing is loaded, so no card is proved.
        self._addresses = [card.address for card in self._cards if card.address and not self._settings.kernel]
        self._epel = nvidia_packaging.dkms_repository(solution.machine, platform)

    def write(self) -> AmdRequests:
        kernel, why = self._kernel()
        wanted = [self._release] if self._goes_on_the_host() else []
        for version in (each for each in self._settings.extra_versions if each != "auto"):
            row = search.rocms_named(version, self._wishes, self._situation.catalog)[0]
            wanted.append(RocmOnHost.of(row, version, self._situation))
        releases = {each.version: self._libraries(each) for each in wanted}
        # Whoever installed a protected ROCm also chose the default among its releases.
        sets_default = not self._situation.policy.protected.rocm
        libraries: RocmRequest = {
            **_plain_library_request(self._machine, self._platform),
            "releases": [*releases.values()],
            "addresses": self._addresses,
            "spare": {**self._epel, "name": "rocm-epel", "only": []} if self._epel else None,
            "sets_default": sets_default,
        }
        where = f"The system's ROCm is to be {listing(releases)}." if releases else "ROCm goes inside each environment."
        if releases and not sets_default:
            where += " The default ROCm stays as it is, since someone else installed ROCm here."
        return AmdRequests(kernel, libraries, [why, where, self._who_gets_access()])

    def _goes_on_the_host(self) -> bool:
        """Otherwise the release goes inside each environment, as wheels."""
        settings, folders = self._settings, self._machine.rocms.values()
        if settings.libraries is not None:
            return settings.libraries
        if settings.sdk or settings.opencl:
            return True
        if self._is_carried:
            return self._wishes.rocm_driver_version != "auto" or not self._roles.builds_environments
        if not self._release.comes_as_wheels:
            return True
        # With only classic releases, /opt/rocm is a link to one of them, and the Core SDK cannot go there.
        only_classic = bool(folders) and all(each.startswith("/opt/rocm-") for each in folders)
        would_clash = only_classic and self._wishes.rocm_driver_version == "auto"
        would_displace = self._situation.policy.protected.rocm and not self._release.is_installed
        return not (self._roles.builds_environments or would_clash or would_displace)

    def _who_gets_access(self) -> str:
        settings, rules = self._settings, self._machine.amd_access_rules
        joining = "; the users in rocm_driver_users join them" if settings.users else ""
        if self._machine.borrows_kernel and not settings.kernel:
            return "The GPUs keep the permissions that the container's host gives them."
        if settings.access == "everyone" or not (settings.access == "users" or settings.users or rules):
            return "Every user of the host may open the GPUs. To limit that, name the users in rocm_driver_users."
        if rules:
            return f"Access to the GPUs stays limited to the groups that {listing(rules)} allows{joining}."
        return f"Only the groups render and video may open the GPUs{joining}."

    def _kernel(self) -> tuple[DriverRequest | None, str]:
        """The request for the kernel's driver, and its reason."""
        release, installed, barrier = self._newest, self._machine.amdgpu_dkms, self._situation.policy.amdgpu_barrier
        plain = _plain_kernel_request(self._settings, self._platform, self._addresses)
        if barrier:
            kept: DriverRequest = {**plain, "hands_off": True, "locks": self._machine.has_ledger}
            return kept if barrier.cause == "kept" else None, f"No kernel driver is installed: {barrier.clause}."
        cause = self._cause_for_dkms()
        request: DriverRequest = {**plain, "dkms_repository": self._epel, "sources": [self._source(cause)]}
        if not cause:
            return request, "The kernel's own amdgpu is used."
        if self._solution.needs_newer_amdgpu:
            return {**request, "action": "install"}, (
                f"amdgpu {installed} is too old for ROCm {release.version}, and is to be replaced by "
                f"AMD's driver {release.driver}. To keep the installed one, set rocm_driver_dkms: false."
            )
        return {
            **request,
            "action": "keep" if installed else "install",
        }, f"AMD's own amdgpu driver is used, built by DKMS: {cause}."

    def _source(self, cause_for_dkms: str) -> PlannedSource:
        release, platform = self._newest, self._platform
        if not cause_for_dkms:
            firmware, components = platform.firmware, platform.components
            return {"origin": "kernel", "names": {"firmware": firmware}, "repositories": [], "components": components}
        if not release.row.driver:
            targets = [self._situation.catalog.targets.get(card.capability) for card in self._cards]
            floor = max((each.kernel for each in targets if each), key=versions.numeric_order, default="")
            kernels = versions.in_words(f"{floor},{release.row.kernel}")
            raise RefusalError(
                "rocm-kernel",
                f"ROCm {release.version} has no DKMS driver that rocm_driver installs, and one is needed: "
                f"{cause_for_dkms}. Use a kernel {kernels} with rocm_driver_dkms: auto, or use the CPU or another "
                "card.",
            )
        return {
            "origin": release.driver,
            "names": {"module": "amdgpu-dkms"},
            "hide": "/amdgpu/",
            "repositories": [release.driver_repository()],
        }

    def _cause_for_dkms(self) -> str:
        """Why AMD's own amdgpu is wanted. Empty if the kernel's will do."""
        machine, settings = self._machine, self._settings
        if machine.amdgpu_dkms and self._newest.row.driver:
            return "the host already has it"
        if settings.dkms is not None:
            return "rocm_driver_dkms asks for it" if settings.dkms else ""
        kernel = settings.kernel.partition("-")[0] if settings.kernel else machine.kernel
        for card in self._cards:
            target = self._situation.catalog.targets.get(card.capability)
            is_offered = card.address in machine.compute_nodes and not settings.kernel
            is_listed = target and target.kernel and versions.matches(kernel or "999", target.kernel)
            # AMD prescribes the kernel's own driver for integrated GPUs.
            if not (card.integrated or is_offered or is_listed):
                return f"the kernel's own amdgpu is not known to support {card}"
        return ""

    def _libraries(self, release: RocmOnHost) -> PlannedRocmRelease:
        machine, line = self._machine, release.line
        if not (release.is_installed or (line and machine.is_one_of(release.row.systems))):
            message = f"rocm_driver has no packages of ROCm {release.version} for {machine.os_name}."
            raise RefusalError("rocm-for-os", message)
        targets = sorted({route.target for choice in self._solution.choices for route in choice.candidate.routes})
        packages = [line.whole] if line and line.whole else []
        packages += line.sdk if line and self._settings.sdk else []
        packages += line.opencl if line and self._settings.opencl else []
        return {
            "version": release.version,
            "folder": release.folder,
            "repository": release.repository(line) if line else None,
            "parts": release.parts(targets),
            "packages": release.packages(packages, targets),
            "needs": line.needs if line else [],
            "suffix": release.packages([line.suffix], targets)[0] if line else "",
        }
