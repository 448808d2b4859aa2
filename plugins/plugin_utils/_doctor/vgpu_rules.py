"""A virtual machine with a vGPU. The logged sentences are those of NVIDIA's open-gpu-kernel-modules."""

from __future__ import annotations

from collections.abc import Iterator

from .._catalog import vgpus
from .._solver import vgpu
from .case import Case
from .finding import COMPUTING, DRIVER, SITE, SPEED, Finding, Rules

RULES: Rules[Case] = Rules("vGPU guests", vendor="nvidia")
_UNSUPPORTED = r"The NVIDIA v?GPU \S+ \(PCI ID|in this system is not supported by|NVRM: NVIDIA [\d.]+ driver release"
_XID_78 = r"Xid \(.*\): 78,"
_THEN_RUN = f"Then run `{SITE}`."


@RULES.add("vgpu-profile", breaks=[DRIVER])
def _profile(case: Case) -> Iterator[Finding]:
    """The vGPU's profile has no CUDA."""
    for card in case.cards("nvidia"):
        if card.vgpu and not vgpus.runs_cuda(card.vgpu) and not case.offers(card):
            yield Finding(
                "This vGPU cannot run CUDA",
                [vgpu.described(card), case.cuda.get("error", "")],
                "Its profile is for desktops. No driver or licence changes that.",
                vgpu.OTHER_PROFILE,
                str(card),
            )


@RULES.add("vgpu-no-driver", breaks=[DRIVER])
def _no_driver(case: Case) -> Iterator[Finding]:
    """A vGPU has no driver, or the ordinary one."""
    machine = case.machine
    if not (machine.lacks_guest_driver and case.has_own_kernel and case.cards("nvidia")):
        return
    ordinary = case.nvidia["library"] or case.loaded_version
    yield Finding(
        "The ordinary NVIDIA driver cannot drive a vGPU" if ordinary else "The vGPU has no driver",
        [
            *map(vgpu.described, machine.vgpus),
            f"The driver {ordinary} is installed, and nvidia-gridd is not" if ordinary else "",
            *case.logged(_UNSUPPORTED),
        ],
        vgpu.OWN_DRIVER,
        f"{vgpu.how_to_supply(machine)} {_THEN_RUN}" + (" It replaces the ordinary one." if ordinary else ""),
    )


@RULES.add("vgpu-open-module", breaks=[DRIVER], follows=["vgpu-no-driver"])
def _open_module(case: Case) -> Iterator[Finding]:
    """The open kernel module has rejected the vGPU."""
    said = case.logged(r"The NVIDIA vGPU \S+ \(PCI ID")
    if said and not any(map(case.offers, case.cards("nvidia"))) and not case.machine.lacks_guest_driver:
        yield Finding(
            "The open kernel module does not drive this vGPU",
            [*said, *case.logged("is not supported by open")],
            "On this GPU family, a vGPU needs the proprietary module of the driver for vGPU guests (GRID).",
            f"{vgpu.how_to_supply(case.machine)} Then run `{SITE} -e nvidia_driver_flavor=proprietary`.",
        )


@RULES.add("vgpu-driver-mismatch", breaks=[DRIVER], follows=["vgpu-no-driver"])
def _rejected(case: Case) -> Iterator[Finding]:
    """The hypervisor rejects the guest driver's branch, with Xid 78."""
    for card in case.cards("nvidia"):
        said = case.logged(_XID_78, card)
        if said and not case.offers(card):
            yield Finding(
                "The vGPU's driver does not fit the hypervisor",
                [f"The driver is {case.loaded_version or case.nvidia['library']}", *said, case.smi_message],
                "A guest's driver must be of the hypervisor's vGPU release, or of an earlier one that it still "
                "supports. Clouds update their hypervisors, so an image that once worked can stop working.",
                f"{vgpu.how_to_supply(case.machine)} {_THEN_RUN} If that one is rejected too, try the branch before.",
                str(card),
            )


@RULES.add("vgpu-unlicensed", breaks=[COMPUTING, SPEED])
def _unlicensed(case: Case) -> Iterator[Finding]:
    """The vGPU has no licence."""
    lacking = [each for each in case.nvidia.get("vgpu_licences", []) if each.startswith("Unlicensed")]
    if not (lacking and case.machine.vgpus):
        return
    restart = "run `sudo systemctl restart nvidia-gridd`. `journalctl -u nvidia-gridd` says why it gets no licence."
    if case.machine.cloud == "azure":
        fix = (
            "Azure's licence comes with Microsoft's build of the driver. In /etc/nvidia/gridd.conf, set IgnoreSP=FALSE "
            f"and EnableUI=FALSE and remove FeatureType=0. Then {restart}"
        )
    elif case.machine.cloud:
        fix = f"The licence comes with the cloud's own build of the driver. If that is the one installed, {restart}"
    else:
        fix = (
            "Put a client configuration token from your licence server in /etc/nvidia/ClientConfigToken, see that the "
            f"clock is right, and {restart}"
        )
    yield Finding(
        "The vGPU has no licence",
        [f"nvidia-smi shows the licence as {each}" for each in dict.fromkeys(lacking)],
        "Without one it runs at full speed for about 20 minutes after a boot, and is then throttled.",
        fix,
        warning=not any("(Restricted)" in each for each in lacking),
    )
