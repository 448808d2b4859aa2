"""The settings of the role rocm_driver."""

from __future__ import annotations

from typing import Literal

from .._formats import values
from . import kinds
from .declaration import EntryPoint, Group, Kind, Setting
from .kinds import BOOLEAN, BOOLEAN_OR_AUTO, STATE, choice, optional

_RELEASE = kinds.number_or("auto", example="7.2")


def _user_names(value: object, what: str) -> list[str]:
    """Only commas part them, since the names from a directory service may hold spaces."""
    names = [word.strip() for each in values.texts(value, what) for word in each.split(",")]
    return list(dict.fromkeys(filter(None, names)))


class RocmDriverRole(Group):
    prefix = "rocm_driver"
    results = ("rocm_driver_result", "rocm_driver_libraries_result")
    entry_points = {
        "main": EntryPoint(
            "Install, change or remove amdgpu and ROCm, and give users access",
            "It needs root, and sets C(rocm_driver_result) and C(rocm_driver_libraries_result). The C(gpu_host) "
            "role has the variables for reboots, waiting and mirrors.",
        ),
    }

    state = Setting(
        STATE,
        "V(present), or V(absent) to remove the named releases, or all that this role installed if none is named. A "
        "release that a process has loaded is never removed.",
        default="present",
        planned=True,
    )
    version = Setting(
        _RELEASE,
        'The default release, such as V("6.4") or V("7.2.4"). V(auto) '
        "L(chooses,docs/explanation/planning.md#what-auto-chooses) the one that allows the best framework releases, "
        "but it keeps a ROCm that someone else installed.",
        default="auto",
        planned=True,
    )
    extra_versions = Setting(
        kinds.each_word(_RELEASE.parse),
        "Further releases beside the default. Leaving one out never removes it.",
        default=[],
        planned=True,
    )
    libraries = Setting(
        BOOLEAN_OR_AUTO,
        "Whether ROCm's libraries are installed on the host. V(auto) is yes, unless C(site) puts it inside each "
        "environment, or L(an older installation in /opt/rocm-VERSION is in the way,docs/reference/amd.md#rocm).",
        default="auto",
        planned=True,
    )
    sdk = Setting(BOOLEAN, "Also install the compilers and headers.", default=False, planned=True)
    opencl = Setting(BOOLEAN, "Also install OpenCL.", default=False, planned=True)
    dkms = Setting(
        BOOLEAN_OR_AUTO,
        "V(true) installs AMD's own amdgpu, V(false) never installs or changes it, and V(auto) takes the kernel's "
        "where that is enough. One that is installed stays until O(rocm_driver_state=absent).",
        default="auto",
        planned=True,
    )
    update = Setting(
        BOOLEAN,
        "Take over a DKMS driver that someone else installed, and change it to the version that goes with the ROCm "
        "release. It also lets V(auto) choose a newer ROCm than one that someone else installed.",
        default=False,
        planned=True,
    )
    kernel = Setting(
        optional(kinds.KERNEL_RELEASE),
        "Build for this kernel in place of the host's, and do not load the driver. Use it when you build an image.",
        planned=True,
    )
    access: Setting[Literal["auto", "everyone", "users"]] = Setting(
        choice("auto", "everyone", "users"),
        "L(Who may open the cards,docs/reference/amd.md#access), V(everyone) or V(users). V(auto) is the named users "
        "if there are any, and otherwise everyone, unless the host has a udev rule that restricts them.",
        default="auto",
        planned=True,
    )
    users = Setting(
        Kind(_user_names, "list"),
        "Users to put into C(video), C(render) and the device nodes' own groups. A user whom you take off the list "
        "stays in the groups.",
        default=[],
        planned=True,
    )
    services = Setting(
        kinds.SERVICES, "Services that keep a GPU open and may be stopped around a change of driver.", default=[]
    )
    remove_conflicts = Setting(
        BOOLEAN,
        "Disable unsigned entries for AMD's repositories, and override package holds and packages that block the "
        "installation.",
        default=False,
    )
