"""Kernel modules that are missing or rejected, now or after the next boot. These hold for both vendors."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._contracts.doctor import Distrust, DriverEvidence
from ...module_utils._contracts.facts import Vendor
from ...module_utils._system.rpm_kernels import RpmKernel
from .case import Case
from .finding import DRIVER, SITE, Finding, Rules
from .stored_causes import blames_the_compiler, build_failure_cause

RULES: Rules[Case] = Rules("Kernel modules")
_NAMES = {"nvidia": "NVIDIA's", "amd": "the amdgpu"}
_REJECTED = r"module with unavailable key is rejected|unsigned module.* (rejected|restricted)"
_TAKE_OVER = {"nvidia": "nvidia_driver_update", "amd": "rocm_driver_update"}


def is_loaded(case: Case, vendor: Vendor) -> bool:
    return bool(case.facts["nvidia_driver" if vendor == "nvidia" else "amdgpu_driver"])


def _installed(case: Case) -> Iterator[tuple[Vendor, DriverEvidence]]:
    """The drivers whose modules this host has to supply."""
    for vendor, driver in case.kernel["drivers"].items():
        has_one = vendor == "amd" or (case.nvidia["library"] and case.machine.driver_manager != "gpu-operator")
        if has_one and case.cards(vendor):
            yield vendor, driver


def _why_unbuilt(case: Case, vendor: Vendor, driver: DriverEvidence, release: str) -> tuple[str, str]:
    """The cause and the fix for a kernel that has no module."""
    kernel = driver["kernels"][release]
    uses_dnf = {"rhel", "fedora"} & {*case.facts["os"]["like"], case.facts["os"]["id"]}
    install = "sudo dnf install" if uses_dnf else "sudo apt-get install"
    build = f"`sudo dkms install {driver['dkms']} -k {release}`"
    site = f"`{SITE} -e {_TAKE_OVER[vendor]}=true`"
    if not driver["dkms"]:
        if case.machine.driver_manager == "runfile" and vendor == "nvidia":
            return "NVIDIA's runfile built the module for one kernel only.", "Run the runfile again, with `--dkms`."
        return "No package with a module for this kernel is installed, and DKMS has no source to build.", f"Run {site}."
    if not kernel["headers"]:
        rpm = RpmKernel.of(release)
        headers = f"{rpm.names('devel')[0]}-{rpm.version}" if uses_dnf else f"linux-headers-{release}"
        return (
            "The kernel's headers are missing, so DKMS could not build it.",
            f"Run `{install} {headers}`, then {build}. If those headers have left the mirror, boot a newer kernel.",
        )
    if blames_the_compiler(driver) and kernel["compiler"]:
        compiler = "-".join(kernel["compiler"])
        by_hand = f"`{install} {compiler}`, then `sudo env CC={compiler} dkms install {driver['dkms']} -k {release}`"
        # With dnf, a second compiler is a GCC Toolset, and DKMS needs a setting to find it.
        fix = f"Run {site}, which installs it and has DKMS use it." if uses_dnf else f"Run {by_hand}."
        return f"The compiler is not {compiler}, which built this kernel.", fix
    if driver["build_failure"]:
        return build_failure_cause(driver), f"Fix that and run {build}, or run {site}."
    return "DKMS has not built it for this kernel.", f"Run {build}."


def _why_distrusted(distrust: Distrust) -> tuple[str, str]:
    """The cause and the fix for a module that Secure Boot rejects."""
    if distrust["step"]:
        return "The key that signed it is not enrolled.", distrust["step"].removesuffix(" Then run again.")
    return (
        "It is not signed, and this kernel loads only signed modules.",
        f"Run `{SITE}`, which signs it and says how to enrol the key. Or turn Secure Boot off in the firmware.",
    )


@RULES.add("module-not-built", breaks=[DRIVER])
def _not_built(case: Case) -> Iterator[Finding]:
    """The running kernel has no module: headers, compiler or source."""
    running = case.kernel["running"]
    for vendor, driver in _installed(case):
        if not is_loaded(case, vendor) and not driver["kernels"][running]["module"]:
            yield Finding(
                f"The running kernel lacks {_NAMES[vendor]} module",
                [f"/lib/modules/{running} has none", *driver["build_failure"].splitlines()[1:]],
                *_why_unbuilt(case, vendor, driver, running),
                vendor=vendor,
            )


@RULES.add("module-rejected", breaks=[DRIVER])
def _rejected(case: Case) -> Iterator[Finding]:
    """Secure Boot rejects the module."""
    said = case.logged(_REJECTED)
    for vendor, driver in _installed(case):
        module = driver["kernels"][case.kernel["running"]]["module"]
        if not is_loaded(case, vendor) and module and (module["distrust"] or said):
            step = (
                "Enrol the key that `modinfo -F signer` names, with `sudo mokutil --import`, or turn Secure Boot off."
            )
            yield Finding(
                f"Secure Boot rejects {_NAMES[vendor]} module",
                [
                    "The kernel demands signed modules",
                    f"The module {module['version']} is on disk, and not loaded",
                    *said,
                ],
                *_why_distrusted(module["distrust"] or {"signed": True, "step": step}),
                vendor=vendor,
            )


@RULES.add("next-kernel-no-module", follows=["module-not-built"])
def _next_lacks_it(case: Case) -> Iterator[Finding]:
    """The kernel that boots next has no module."""
    coming = case.kernel["next"]
    for vendor, driver in _installed(case):
        if not driver["kernels"][coming]["module"] and (is_loaded(case, vendor) or coming != case.kernel["running"]):
            cause, fix = _why_unbuilt(case, vendor, driver, coming)
            yield Finding(
                "The next reboot will lose the GPUs",
                [f"The kernel {coming} boots next, and lacks {_NAMES[vendor]} module"],
                cause,
                f"Before rebooting: {fix}",
                warning=True,
                vendor=vendor,
            )


@RULES.add("next-kernel-unsigned", follows=["module-rejected"])
def _next_rejects_it(case: Case) -> Iterator[Finding]:
    """Secure Boot will reject the module at the next boot."""
    coming = case.kernel["next"]
    for vendor, driver in _installed(case):
        module = driver["kernels"][coming]["module"]
        distrust = module["distrust"] if module else None
        if distrust and (is_loaded(case, vendor) or coming != case.kernel["running"]):
            cause, fix = _why_distrusted(distrust)
            yield Finding(
                "After the next reboot Secure Boot will reject the driver",
                [f"The kernel {coming} boots next, and will not trust {_NAMES[vendor]} module"],
                cause,
                f"Before rebooting: {fix}",
                warning=True,
                vendor=vendor,
            )


@RULES.add("next-kernel-mismatch")
def _next_has_another(case: Case) -> Iterator[Finding]:
    """The module that loads at the next boot is not of the libraries' version."""
    coming, library = case.kernel["next"], case.nvidia["library"]
    driver = dict(_installed(case)).get("nvidia")
    module = driver["kernels"][coming]["module"] if driver else None
    if module and case.loaded_version == library and module["version"] != library:
        yield Finding(
            "The next reboot will load a module that does not fit the libraries",
            [f"The kernel {coming} boots next, with the module {module['version']}. The libraries are {library}."],
            "The two come from different packages, and only one of them was upgraded.",
            f"Before rebooting: Run `{SITE} -e nvidia_driver_update=true`.",
            warning=True,
            vendor="nvidia",
        )
