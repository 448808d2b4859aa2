"""NVIDIA's driver on the host."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from ...module_utils._base.text import count, listing
from ...module_utils._verify.ladder import driver_advice
from .._formats import versions
from .case import Case
from .finding import DRIVER, SITE, Finding, Rules

RULES: Rules[Case] = Rules("NVIDIA's driver", vendor="nvidia")
_RIVALS = ("nouveau", "nova-core", "nova_core", "NovaCore")
_VGPU = ("vgpu-no-driver", "vgpu-open-module")
_UNUSABLE = (*_VGPU, "no-driver", "module-not-built", "module-rejected")
# The runfile has none of these parts, so their packages can stand beside it.
_BESIDE = re.compile("firmware|fabric|nscq|imex|nvsdm")
_WHEN_IDLE = "When no job uses a GPU"
_FABRIC = "`sudo systemctl enable --now nvidia-fabricmanager`"


def _module(case: Case, boot: Literal["running", "next"] = "running") -> str | None:
    """The version of that kernel's module on disk. None where it has none, or that is not known."""
    driver = case.kernel["drivers"].get("nvidia")
    module = driver["kernels"][case.kernel[boot]]["module"] if driver else None
    return module["version"] if module else None


def _is_on_disk(case: Case) -> bool:
    return bool(case.nvidia["library"]) or _module(case) is not None


def _version_and_flavor(case: Case) -> tuple[str, str | None]:
    """The version and flavor of the loaded driver, or else of the one on disk. The version is empty without one."""
    driver = case.machine.driver or case.machine.driver_on_disk
    return (driver.version, driver.flavor) if driver else ("", None)


@RULES.add("no-driver", breaks=[DRIVER], follows=_VGPU)
def _no_driver(case: Case) -> Iterator[Finding]:
    """No driver is installed."""
    cards = case.cards("nvidia")
    if cards and case.has_own_kernel and not (case.loaded_version or _is_on_disk(case)):
        yield Finding(
            "No NVIDIA driver is installed",
            [f"The host has {listing(map(str, cards))}", "It has no libcuda.so.1 and no nvidia module"],
            f"The packages of {case.titles} bring CUDA, but never the driver.",
            f"Run `{SITE}`.",
        )


@RULES.add("two-driver-owners")
def _two_owners(case: Case) -> Iterator[Finding]:
    """A runfile and packages, or two branches, share the driver's files."""
    packages = {name: version for name, version in case.nvidia["packages"].items() if not _BESIDE.search(name)}
    runfile = case.machine.driver_manager == "runfile"
    # Only the libraries count, since Ubuntu keeps an older release's prebuilt modules for an older kernel.
    libraries = {version for name, version in packages.items() if name.startswith("lib") and "common" not in name}
    if (runfile and packages) or len(libraries) > 1:
        one_each = {version: name for name, version in sorted(packages.items(), reverse=True)}
        yield Finding(
            "The driver's files come from two sources",
            [
                "NVIDIA's runfile installed a driver" if runfile else "",
                *(f"{name} is {each}" for each, name in one_each.items()),
            ],
            "Each overwrites the other's files. The second one is often installed as a dependency of the "
            "distribution's CUDA toolkit package.",
            f"Keep one: run `{SITE} -e nvidia_driver_update=true -e nvidia_driver_remove_conflicts=true`.",
            warning=True,
        )


@RULES.add("wrong-module-flavor", breaks=[DRIVER], follows=["vgpu-no-driver"])
def _wrong_flavor(case: Case) -> Iterator[Finding]:
    """The card needs the open module, or the proprietary one."""
    version, flavor = _version_and_flavor(case)
    for gpu in case.cards("nvidia"):
        need = case.catalog.architecture(gpu.capability) if gpu.capability else None
        if need and flavor and flavor not in need.flavors and not case.offers(gpu):
            yield Finding(
                f"The {flavor} kernel module does not drive this card",
                [f"The driver {version} has the {flavor} module", *case.logged("GSP|RmInitAdapter failed|open kernel")],
                f"{need.name} cards need the {need.flavors[0]} one.",
                f"Run `{SITE} -e nvidia_driver_flavor={need.flavors[0]}`.",
                str(gpu),
            )


@RULES.add("driver-lacks-gpu", breaks=[DRIVER], follows=["vgpu-no-driver", "wrong-module-flavor"])
def _wrong_branch(case: Case) -> Iterator[Finding]:
    """The branch is too old or too new for the card."""
    version, __ = _version_and_flavor(case)
    for gpu in case.cards("nvidia") if version else ():
        need = case.catalog.architecture(gpu.capability) if gpu.capability else None
        first = f">={gpu.model.first_branch}" if gpu.model and gpu.model.first_branch else ""
        for wanted in (need.drivers if need else "", first):
            if not versions.matches(version.partition(".")[0], wanted) and not case.offers(gpu):
                yield Finding(
                    "This driver does not support this card",
                    [f"The driver is {version}", *case.logged("Legacy drivers|not supported by")],
                    f"The card needs a driver {versions.in_words(wanted)}.",
                    f"Run `{SITE}`, which changes to a branch that supports every card.",
                    str(gpu),
                )
                break


@RULES.add("nouveau-bound", breaks=[DRIVER], follows=_UNUSABLE)
def _nouveau(case: Case) -> Iterator[Finding]:
    """nouveau or nova holds the card."""
    taken = [gpu for gpu in case.cards("nvidia") if gpu.driver in _RIVALS]
    barred = case.kernel["blacklists"].get("nouveau")
    rebuild = "`sudo update-initramfs -u` (or `sudo dracut --force`)"
    if taken:
        yield Finding(
            f"{taken[0].driver} holds the cards, so NVIDIA's driver cannot use them",
            [*(f"{gpu} is bound to {gpu.driver}" for gpu in taken), f"{barred} blacklists nouveau" if barred else ""],
            "The initramfs was built before the blacklist, and still loads it." if barred else "It is not blacklisted.",
            (f"Run {rebuild}" if barred else f"Put `blacklist {taken[0].driver}` in /etc/modprobe.d, run {rebuild}")
            + f" and reboot. Or run `{SITE} -e gpu_host_reboot=true`.",
        )


@RULES.add("module-not-loaded", breaks=[DRIVER], follows=[DRIVER])
def _not_loaded(case: Case) -> Iterator[Finding]:
    """The module is installed, and blacklisted or not loaded."""
    barred = case.kernel["blacklists"].get("nvidia")
    unbuilt = "nvidia" in case.kernel["drivers"] and _module(case) is None
    if case.cards("nvidia") and not case.loaded_version and _is_on_disk(case) and not unbuilt:
        yield Finding(
            "NVIDIA's module is installed, and not loaded",
            ["/proc/driver/nvidia does not exist", f"{barred} blacklists it" if barred else "", *case.logged("NVRM")],
            "It is blacklisted." if barred else "Nothing has loaded it since it was installed, or it failed to start.",
            (f"Take its line out of {barred} (`sudo prime-select nvidia` on a laptop), then run" if barred else "Run")
            + " `sudo modprobe nvidia nvidia-uvm --all`.",
        )


@RULES.add("driver-library-mismatch", breaks=[DRIVER], follows=["two-driver-owners"])
def _mismatch(case: Case) -> Iterator[Finding]:
    """The libraries were upgraded while the old module was loaded."""
    loaded, library, on_disk = case.loaded_version, case.nvidia["library"], _module(case)
    differs = loaded and library and loaded != library and "devices" not in case.cuda
    if case.machine.wsl or not (differs or case.smi_status == "mismatch"):
        return
    if not case.has_own_kernel:
        fix = "Remove the driver's packages from the image, and start the container anew."
    elif library and _module(case, "next") == library:
        fix = f"A reboot will cure it. {_WHEN_IDLE}, `{SITE}` reloads the module without one."
    else:
        fix = f"A reboot will NOT cure it: no module fits the libraries. Run `{SITE} -e nvidia_driver_update=true`."
    yield Finding(
        "The driver's libraries do not match its loaded module",
        [
            f"Loaded module: {loaded}. Module on disk: {on_disk or 'none'}. Libraries: {library or 'unknown'}.",
            case.smi_message,
            *case.evidence["users"],
        ],
        "The packages were upgraded while the old module was loaded, usually by unattended upgrades. Running jobs go "
        "on; new ones get no GPU.",
        f"{fix} `nvidia_driver_update: true` also holds the packages from then on." if case.has_own_kernel else fix,
    )


@RULES.add("wsl-linux-driver", breaks=[DRIVER])
def _wsl_driver(case: Case) -> Iterator[Finding]:
    """A Linux driver hides Windows's under WSL2."""
    if case.machine.wsl and case.nvidia["library"]:
        packages = " ".join(case.nvidia["packages"])
        yield Finding(
            "A Linux driver is installed under WSL2",
            [f"libcuda.so.1 {case.nvidia['library']} is under /usr/lib", packages and f"It comes from {packages}"],
            "It hides the library that Windows supplies in /usr/lib/wsl/lib, and finds no GPU itself.",
            f"Run `sudo apt-get purge {packages}`." if packages else "Run `sudo nvidia-uninstall`.",
            warning="devices" in case.cuda,
        )


@RULES.add("container-lost-gpu", breaks=[DRIVER])
def _container_lost_gpu(case: Case) -> Iterator[Finding]:
    """A reload of systemd took a running container's devices."""
    if case.facts["container"] and "NVML: Unknown Error" in case.smi_message:
        yield Finding(
            "This container has lost access to its GPUs",
            [case.smi_message],
            "`systemctl daemon-reload` on the host takes away the devices that the runtime's hook had added.",
            "Restart the container. Starting it with CDI, as `--device nvidia.com/gpu=all`, keeps it from recurring.",
        )


@RULES.add("cdi-stale")
def _stale_cdi(case: Case) -> Iterator[Finding]:
    """The CDI file names libraries of an earlier driver."""
    for file, gone in case.nvidia["stale_cdi"].items():
        yield Finding(
            "Containers that use CDI cannot start",
            [f"{file} names {path}, which does not exist" for path in gone],
            "The file lists the driver's libraries by version, and the driver has changed since.",
            f"Run `sudo nvidia-ctk cdi generate --output={file}`.",
        )


@RULES.add("fabric-modules-missing", breaks=[DRIVER])
def _fabric_modules(case: Case) -> Iterator[Finding]:
    """A B200's switches cannot be reached without InfiniBand's modules."""
    lacking = case.nvidia["fabric"]["lacking_modules"] if case.nvidia["fabric"] else []
    if lacking and case.loaded_version and "devices" not in case.cuda:
        yield Finding(
            "The fabric manager cannot reach the NVSwitches",
            [f"{listing(lacking)}: not loaded"],
            "From B200 on the switches are managed through InfiniBand, whose modules cloud images often lack.",
            f"Run `sudo modprobe --all {' '.join(lacking)}`, then {_FABRIC}. `{SITE}` also installs them.",
        )


def _fabric_fault(case: Case) -> Literal["missing", "mismatch", "stopped"] | None:
    fabric = case.nvidia["fabric"]
    if not (fabric and case.loaded_version) or "devices" in case.cuda:
        return None
    if not fabric["installed"]:
        return "missing"
    if fabric["version"] not in (None, case.loaded_version):
        return "mismatch"
    return None if fabric["active"] else "stopped"


@RULES.add("fabric-manager-missing", breaks=[DRIVER])
def _fabric_missing(case: Case) -> Iterator[Finding]:
    """An NVSwitch host has no fabric manager."""
    if _fabric_fault(case) == "missing":
        yield Finding(
            "No fabric manager is installed",
            ["The host has NVSwitches"],
            "On such a host CUDA does not start without one, although nvidia-smi looks healthy.",
            f"Run `{SITE}`, which installs and holds the one for the driver {case.loaded_version}.",
        )


@RULES.add("fabric-manager-mismatch", breaks=[DRIVER], follows=["driver-library-mismatch"])
def _fabric_mismatch(case: Case) -> Iterator[Finding]:
    """The fabric manager is not of the driver's version."""
    fabric = case.nvidia["fabric"]
    if fabric and _fabric_fault(case) == "mismatch":
        yield Finding(
            "The fabric manager's version does not match the driver's",
            [f"It is {fabric['version']}, and the driver is {case.loaded_version}"],
            "The whole version must match, not only the branch.",
            f"Run `{SITE}`, which installs and holds the one for the driver {case.loaded_version}.",
        )


@RULES.add("fabric-manager-stopped", breaks=[DRIVER], follows=[DRIVER])
def _fabric_stopped(case: Case) -> Iterator[Finding]:
    """The fabric manager is not running."""
    fabric = case.nvidia["fabric"]
    if fabric and _fabric_fault(case) == "stopped":
        yield Finding(
            "The fabric manager is not running",
            ["nvidia-fabricmanager.service is not active", *fabric["log"].splitlines()[-3:]],
            "On a host with NVSwitches CUDA does not start without it.",
            f"Run {_FABRIC}.",
        )


@RULES.add("uvm-missing", breaks=[DRIVER], follows=["driver-library-mismatch"])
def _uvm(case: Case) -> Iterator[Finding]:
    """CUDA works only after root has used it."""
    if case.cuda.get("status") == 999 and not (case.nvidia["uvm_node"] or case.machine.wsl):
        yield Finding(
            "/dev/nvidia-uvm is missing",
            [f"For {case.evidence['user']}, {case.cuda['error']}"],
            "Only root may create it, so after each boot CUDA works only once root has used it.",
            f"Run `sudo nvidia-modprobe -u -c 0`. `{SITE} -e nvidia_driver_update=true` has it made at every boot.",
        )


@RULES.add("uvm-stale", breaks=[DRIVER], follows=[DRIVER])
def _stale_uvm(case: Case) -> Iterator[Finding]:
    """CUDA fails with error 999, usually after a suspend."""
    if case.cuda.get("status") == 999 and case.nvidia["uvm_node"] and not case.cuda["closed_nodes"]:
        suspends = case.kernel.get("suspends")  # Unknown to older kernels, and to records of release 1.0.0.
        reload = "`sudo modprobe --remove nvidia_uvm && sudo modprobe nvidia_uvm`"
        units = "`sudo systemctl enable nvidia-suspend nvidia-resume nvidia-hibernate`"
        yield Finding(
            "The nvidia_uvm module no longer works",
            [
                f"For {case.evidence['user']}, {case.cuda['error']}",
                "/dev/nvidia-uvm is there",
                f"The host has been suspended {count(suspends, 'time')} since it booted" if suspends else "",
                *case.jobs(),
            ],
            "A fault has left it in a bad state, although nvidia-smi looks healthy."
            if suspends == 0
            else "A suspend leaves it in a bad state, although nvidia-smi looks healthy.",
            f"{_WHEN_IDLE}, run {reload}{'' if case.has_own_kernel else ' outside the container'}, or reboot."
            + ("" if suspends == 0 else f" To keep it from recurring, enable NVIDIA's suspend units: {units}."),
        )


@RULES.add("mig-without-instance", breaks=[DRIVER])
def _mig(case: Case) -> Iterator[Finding]:
    """A card is in MIG mode and has no instance."""
    for gpu in case.cards("nvidia") if case.cuda.get("status") == 100 and not case.cuda["closed_nodes"] else ():
        if gpu.address in case.nvidia["mig"]:
            yield Finding(
                "The card is in MIG mode, and has no instance",
                ["nvidia-smi shows MIG as enabled", case.cuda["error"]],
                "A reboot deletes MIG instances, but leaves MIG mode on.",
                f"Create one with `sudo nvidia-smi mig -i {gpu.address} -cgi 0 -C`, or end the mode with "
                f"`sudo nvidia-smi -i {gpu.address} -mig 0`.",
                str(gpu),
            )


@RULES.add("driver-hung", breaks=[DRIVER], follows=["gpu-off-bus"])
def _hung(case: Case) -> Iterator[Finding]:
    """`nvidia-smi` hangs."""
    if case.smi_status == "hung":
        yield Finding(
            "The driver hangs",
            [case.smi_message, *case.logged("Xid")],
            "A card or its driver is stuck. Even without persistence mode, healthy cards answer well within that time.",
            "Reboot when the host is idle.",
        )


@RULES.add("gpu-not-started", breaks=[DRIVER], follows=[DRIVER])
def _not_started(case: Case) -> Iterator[Finding]:
    """A card is on the bus, and CUDA does not offer it."""
    # With MIG a process sees one instance, and a scheduler's cgroup can hide cards without closing their nodes.
    for gpu in case.cards("nvidia") if case.loaded_version and not case.nvidia["mig"] else ():
        said = case.logged("RmInitAdapter failed|rm_init_adapter failed|BAR. is 0M", gpu)
        unlisted = "devices" in case.cuda and not case.cuda["closed_nodes"] and case.has_own_kernel
        if (said or (unlisted and gpu.driver not in _RIVALS)) and not case.offers(gpu):
            yield Finding(
                "The driver could not start this card",
                ["It is on the bus, and CUDA does not offer it", *said],
                "Its power, its address space or its firmware failed. Inside a job, the card may instead be healthy "
                "and hidden by the scheduler.",
                "Check its power cables, turn on Above 4G Decoding in the firmware, and power the host off and on.",
                str(gpu),
                warning=not said,
            )


@RULES.add("driver-not-answering", breaks=[DRIVER], follows=[DRIVER])
def _not_answering(case: Case) -> Iterator[Finding]:
    """`cuInit` fails."""
    if not (case.cards("nvidia") and "error" in case.cuda):
        return
    if case.machine.driver_manager == "gpu-operator" and not case.nvidia["library"]:
        if case.evidence["interpreters"]:
            yield Finding(
                "Only containers can use these GPUs",
                [case.cuda["error"]],
                "A GPU operator keeps the driver's libraries in /run/nvidia/driver, and hands them to pods alone.",
                f"Run {case.titles} in a pod that asks for `nvidia.com/gpu`.",
                warning=True,
            )
    elif not (case.cuda.get("closed_nodes") and case.asker_runs_nothing):
        yield Finding(
            "The CUDA driver does not answer",
            [f"For {case.evidence['user']}, {case.cuda['error']}", case.smi_message, *case.logged("NVRM")],
            "No program can use a GPU until it does.",
            driver_advice(case.cuda),
        )


@RULES.add("repository-conflict")
def _repository_conflict(case: Case) -> Iterator[Finding]:
    """apt has NVIDIA's repository twice."""
    for platform in dict.fromkeys(each["platform"] for each in case.nvidia["repositories"]):
        entries = [each for each in case.nvidia["repositories"] if each["platform"] == platform]
        if len({(each["url"], *each["signed_by"]) for each in entries}) > len({each["url"] for each in entries}):
            yield Finding(
                "apt has NVIDIA's repository twice, with different keys",
                [f"{each['file']} trusts {listing(each['signed_by']) or 'the global keyring'}" for each in entries],
                "apt then stops with `Conflicting values set for option Signed-By`, and installs nothing at all.",
                f"Remove the entry in {min(entries, key=lambda each: bool(each['signed_by']))['file']}.",
                warning=True,
            )


@RULES.add("repository-key", follows=["repository-conflict"])
def _repository_key(case: Case) -> Iterator[Finding]:
    """apt cannot verify NVIDIA's repository."""
    own = case.machine.platform
    for entry in case.nvidia["repositories"]:
        listed = case.catalog.platforms.get(entry["platform"])
        lacks_key = listed and not any(key.endswith(listed.fingerprint) for key in entry["keys"])
        foreign = listed and own and listed.fingerprint != own.fingerprint
        if "nvidia.com/" in entry["url"] and listed and (lacks_key or foreign):
            right = own or listed
            yield Finding(
                "apt cannot verify NVIDIA's repository",
                [f"{entry['file']} lists it for {listed.name}" + (", without its key" if lacks_key else "")],
                "NVIDIA changed its key in 2022, and newer systems have a repository and a key of their own.",
                f"Remove that entry, and install NVIDIA's cuda-keyring package for {right.name}, whose key ends in "
                f"{right.fingerprint[-8:]}.",
                warning=True,
            )
