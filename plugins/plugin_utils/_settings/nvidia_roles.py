"""The settings of the roles nvidia_driver and cuda_toolkit."""

from __future__ import annotations

import re
from typing import Literal

from ...module_utils._base.errors import StackError
from .._formats import guest_installer, values, versions
from . import kinds
from .declaration import EntryPoint, Group, Kind, Setting
from .kinds import BOOLEAN, STATE, TEXT, choice, optional

_CUDA = kinds.number_or("auto", example="12.9")
_DRIVER_PROOF: Kind[Literal["compute", "driver"]] = choice("compute", "driver")
_TOOLKIT_PROOF: Kind[Literal["compute", "compile"]] = choice("compute", "compile")
# The releases of cuDNN and NCCL that YAML reads as another one unless they are quoted.
_AMBIGUOUS = [f"{major}.{minor}" for major in (2, 9) for minor in (10, 20, 30)]


def _library_version(value: object, what: str) -> str | None:
    """Empty for `auto`, and None where the library is not wanted."""
    word = str(value).strip().lower()
    switch = False if word == "none" else None if re.fullmatch(r"[\d.]+", word) else values.switch(word)
    if switch is not None:
        return "" if switch else None
    wish = versions.spoken(versions.specifier(value, what, _AMBIGUOUS))
    if not re.fullmatch(r"auto|[\d.]+", wish):
        raise StackError(f"{what} cannot be '{value}'. Give auto, false or one version, not a range.")
    return "" if wish == "auto" else wish


class NvidiaDriverRole(Group):
    prefix = "nvidia_driver"
    results = ("nvidia_driver_result",)
    entry_points = {
        "main": EntryPoint(
            "Install, change or remove NVIDIA's driver without disturbing a busy host",
            "It needs root, and sets C(nvidia_driver_result). The C(gpu_host) role has the variables for reboots, "
            "waiting and mirrors.",
        ),
    }

    state = Setting(
        STATE, "V(present), or V(absent) to remove what this role installed.", default="present", planned=True
    )
    branch = Setting(
        kinds.number_or("auto", "keep", example="580"),
        "A branch such as V(580), an exact release such as V(580.95.05), or V(keep) to change nothing. V(auto) keeps "
        "a driver that is L(good enough,docs/explanation/planning.md#what-auto-chooses).",
        default="auto",
        planned=True,
    )
    flavor: Setting[Literal["auto", "open", "proprietary"]] = Setting(
        choice("auto", "open", "proprietary"),
        "The kernel module, one of V(auto), V(open) and V(proprietary).",
        default="auto",
        planned=True,
    )
    source: Setting[Literal["auto", "nvidia", "distribution"]] = Setting(
        choice("auto", "nvidia", "distribution"),
        "Whose driver packages to install, one of V(auto), V(nvidia) and V(distribution).",
        default="auto",
        planned=True,
    )
    secure_boot = Setting(
        BOOLEAN,
        "Install only Ubuntu's signed modules, for example in an "
        "L(image,docs/how-to/build-a-runner-image.md#secure-boot) that is built without Secure Boot and will boot "
        "with it. A host that has Secure Boot prefers them anyway.",
        default=False,
        planned=True,
    )
    vgpu_installer = Setting(
        optional(Kind(guest_installer.parse)),
        "The GRID driver for hosts with a L(vGPU,docs/reference/nvidia.md#vgpu-guests), as a path on the controller or "
        "a web address. It is NVIDIA's or a cloud's C(.run), C(.deb), C(.rpm) or C(.zip) file, under its published "
        "name. Other hosts ignore it.",
        planned=True,
    )
    vgpu_checksum = Setting(
        optional(Kind(guest_installer.checksum)), "The SHA-256 of that file. A web address needs it.", planned=True
    )
    min_cuda = Setting(
        _CUDA,
        'The lowest CUDA version, such as V("12.8"), that the driver must support, as C(nvidia-smi) reports it.',
        default="auto",
        planned=True,
    )
    desktop = Setting(
        BOOLEAN,
        "Also install the parts that drive a screen. A host with a display manager always gets them, and a host "
        "that has them keeps them.",
        default=False,
    )
    update = Setting(
        BOOLEAN,
        "Take the newest patch release of the branch, and take over a driver that someone else installed. Give it "
        "once, with C(-e). With the branch V(auto) it may also move to a newer branch, so name the branch to stay "
        "on it.",
        default=False,
        planned=True,
    )
    remove_conflicts = Setting(
        BOOLEAN,
        "Remove a runfile driver, disable other repositories that conflict with the role's own, and override package "
        "holds and packages that block the installation.",
        default=False,
        planned=True,
    )
    services = Setting(
        kinds.SERVICES,
        "Services that keep a GPU open and may be stopped around a change, such as V(gdm) or V(ollama).",
        default=[],
    )
    kernel = Setting(
        optional(kinds.KERNEL_RELEASE),
        "Build for this kernel in place of the host's, and do not load the driver. Use it when you build an image.",
        planned=True,
    )
    verify = Setting(
        optional(_DRIVER_PROOF),
        "V(compute) runs a kernel on each card, and V(driver) only lists the cards. Unset, V(compute), unless "
        "C(tensorflow_verify), or that of the first listed framework, is set to a lower level.",
    )
    verify_user = Setting(
        optional(TEXT),
        "The user who runs the verification. Unset, the first listed framework's C(verify_user), or else C(nobody).",
    )


class CudaToolkitRole(Group):
    prefix = "cuda_toolkit"
    results = ("cuda_toolkit_result",)
    entry_points = {
        "main": EntryPoint(
            "Install system CUDA toolkits side by side, with cuDNN and NCCL",
            "It needs root, never changes the driver, and sets C(cuda_toolkit_result).",
        ),
    }

    state = Setting(
        optional(STATE),
        "Unset or V(present) installs. V(absent) removes the named toolkits, or all that this role installed if none "
        "is named. A toolkit that a process has loaded is never removed.",
        planned=True,
    )
    version = Setting(
        optional(_CUDA),
        'The default toolkit, such as V("12.9"). Unset or V(auto), the host\'s current default if it fits, else that '
        "of the planned environments, else the newest that the cards and the driver can run.",
        planned=True,
    )
    extra_versions = Setting(
        kinds.each_word(_CUDA.parse),
        "Further toolkits beside the default. Leaving one out never removes it.",
        default=[],
        planned=True,
    )
    cudnn = Setting(
        Kind(_library_version),
        "A version of cuDNN, or V(false) for none. V(auto) installs the newest that supports the toolkit and the "
        "cards, and later runs keep that version.",
        default="auto",
        planned=True,
    )
    cudnn_archive = Setting(optional(TEXT), "NVIDIA's C(.tar.xz) of cuDNN on the controller, for the default toolkit.")
    nccl = Setting(
        Kind(_library_version),
        "A version of NCCL, or V(false) for none. V(auto) chooses as for cuDNN.",
        default="auto",
        planned=True,
    )
    remove_conflicts = Setting(
        BOOLEAN,
        "Disable other repositories that conflict with the role's own, and override package holds and packages "
        "that block the installation.",
        default=False,
    )
    verify = Setting(
        optional(_TOOLKIT_PROOF),
        "V(compute) runs the compiled kernel on each card, and V(compile) does not use the cards. Unset, "
        "V(compute), unless C(tensorflow_verify), or that of the first listed framework, is set to a lower level.",
    )
