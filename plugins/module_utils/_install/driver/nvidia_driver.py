"""NVIDIA's driver."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Sequence

from ..._base.commands import attempt, exists
from ..._base.errors import StackError
from ..._base.text import listing
from ..._contracts.choices import FabricKind
from ..._contracts.facts import GpuFacts
from ..._contracts.system_results import Proof
from ..._detect import activity, host, nvidia, nvidia_software, pci, provenance
from ..._detect.activity import Signs
from ..._packages.model import Order, Package, Transaction, View
from ..._system import kmod, secure_boot, services
from ..._system.ledger import HEADER, File
from ..._system.ledger_notes import MigLayouts
from . import nvidia_fabric, nvidia_mig, nvidia_packages, nvidia_proof, runfile
from .driver import SOMEONE_ELSES, Driver, PackageSource, Selection
from .kernel_gate import module_tracker
from .kernel_packages import trackers
from .nvidia_packages import WantedPackages
from .signed_modules import SignedModules

SIGNS = Signs(re.compile(r"/dev/nvidia"), re.compile(r"/lib(cuda|nvidia-ml)\.so\.\d{3}\."), ())
_NODE_SECONDS = 300
_PPA = "graphics-drivers/ppa"
NODES_UNIT = "gpulab-nvidia.service"
# In the order in which they are stopped.
_SERVICES = (
    *("nvidia-dcgm-exporter", "dcgm-exporter", "nvidia-dcgm", "dcgm", "nvidia-imex", "nvidia-powerd"),
    *("nvidia-gridd", "nvidia-fabricmanager", "nvidia-persistenced"),
)
DAEMONS = [f"{name}.service" for name in _SERVICES]
_BLACKLIST = "blacklist nouveau\nblacklist nova_core\nblacklist nova_drm\noptions nouveau modeset=0\n"
# Only root may create the device nodes, so without this the first user after a boot finds none.
_UNIT_TEXT = """[Unit]
Description=NVIDIA device nodes and persistence mode
Wants={wants}
After=nvidia-persistenced.service
Before=nvidia-fabricmanager.service slurmd.service docker.service containerd.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=modprobe --all {modules}
ExecStart=-/bin/sh -c "nvidia-modprobe --unified-memory --create-nvidia-device-file=0"
ExecStart=nvidia-smi --persistence-mode=1
"""


@dataclass
class Nvidia(Driver):
    title = "NVIDIA driver"
    main_module = "nvidia"
    displaces = ("nouveau", "nova_core", "nova_drm", "nova")
    started_at_boot = ("nvidia-persistenced.service",)

    def __post_init__(self) -> None:
        own = self.installer.ledger
        if self._origin and self.request["manager"]:
            names = [each.name for each in self._installed]
            if provenance.is_nvidia_replaced(own, names):
                del own.notes["origin"]  # The driver is someone else's now. The ledger's next save records that.
        # A prebuilt module exists for one release per kernel, so after an update only the next kernel may have one.
        if len(self.kernels) > 1 and self.has_prebuilt_modules():
            present, coming = map(self.is_built, self.kernels)
            if coming and not present:
                self.kernels = self.kernels[1:]

    @property
    def signs(self) -> Signs:
        return replace(SIGNS, units=[*self.settings["services"], *DAEMONS])

    @property
    def version(self) -> str | None:
        return nvidia_software.library_version(self.root)

    def has_cards(self) -> bool:
        return bool(self._cards)

    def is_left_alone(self) -> bool:
        if self.request["hands_off"]:
            return True
        if self.is_managed():
            return False
        if not any(map(self.is_core, self._installed)):
            return True
        if self.is_changing() or not all(map(self.is_built, self.kernels[:1])) or self.lacks_packages():
            return False
        working = self.is_running() or bool(self.request["kernel"])
        if working and not self.is_built(self.kernels[-1]):
            self.warnings.append(
                f"The kernel that boots next, {self.kernels[-1]}, has no module of the NVIDIA driver. Install its "
                "headers, or let this role take the driver over with nvidia_driver_update: true."
            )
        return working

    def owns(self, package: Package) -> bool:
        return nvidia_packages.owns(package)

    def is_core(self, package: Package) -> bool:
        return nvidia_packages.is_core(package)

    def holds(self) -> list[str]:
        return sorted({each.name for each in self._installed if nvidia_packages.is_held(each)})

    def has_prebuilt_modules(self) -> bool:
        return self.request["manager"] == "apt" and any(map(nvidia_packages.is_prebuilt, self._installed))

    def lacks_packages(self) -> bool:
        wanted = self._present()
        if self.settings["update"]:
            return True
        if self.is_managed() and self.request["sources"]:
            return wanted is None or wanted.lacks_extras() or wanted.is_split()
        return wanted is not None and wanted.lacks_fabric()

    def optional_packages(self) -> list[str]:
        """The packages for a desktop, and those that give each new kernel its module."""
        present = self._present() if self.is_managed() else None
        if present is None:
            return []
        desktop = present.source.names["desktop"] if present.screen and present.lacks_desktop() else []
        followers = self._lacking_followers(present.source)
        if not (desktop or followers):
            return []
        if self.installer.bundle or activity.causes(self.root, self.signs, self.settings["idle_command"]):
            when = "when the host is idle and no bundle is in use"
            if desktop:
                self.warnings.append(
                    "This host has a display manager, and lacks the driver's desktop packages. A run adds them "
                    f"{when}, or with nvidia_driver_desktop: true."
                )
            if followers:
                self.warnings.append(
                    f"New kernels get no GPU module without {listing(followers)}. A run adds that {when}."
                )
            return []
        return [*desktop, *followers]

    def sources(self) -> list[PackageSource]:
        present, managed = self._present(), self.is_managed()
        # An update of prebuilt modules may have to fall back on DKMS, so it gets the whole list.
        if present and not (present.source.prebuilt and self.settings["update"]):
            may_add = managed or present.source.prebuilt or present.lacks_fabric()
            return [present.source if may_add else SOMEONE_ELSES]
        if not (managed and self.request["sources"]):
            return [SOMEONE_ELSES]
        signed = secure_boot.is_enforced(self.root) or self.has_prebuilt_modules()
        # A plan for machines with Secure Boot has only signed modules, whatever this host enforces.
        usable = [each for each in self._sources if signed or not each.prebuilt] or self._sources
        if self._fabric == "bridge":
            usable = [each for each in usable if each.repositories] or usable  # Only NVIDIA has nvlsm.
        # The host keeps its source, and of Ubuntu's two series the one that it has. A new host gets the server series.
        origin, library = self._source_now, nvidia_packages.compute_library(self._installed)
        desktop_series = origin == "distribution" and library is not None and "-server" not in library.name

        def rank(source: PackageSource) -> tuple[bool, bool, bool]:
            is_desktop_series = source.origin == "distribution" and "-server" not in source.names["module"]
            return origin not in (None, source.origin), is_desktop_series != desktop_series, not source.prebuilt

        return sorted(usable, key=rank)

    def select(self, view: View, source: PackageSource, tools: Sequence[Package]) -> Selection:
        if not source.names:
            return Selection(Order(tools), view.rehearse(Order(tools)) if tools else Transaction(), self.version or "")
        wanted, others = self._wanted(source), [*tools, *self._bridge_packages()]
        stay = not self.settings["update"] and self._source_now in (None, source.origin)
        if source.prebuilt:
            modules = SignedModules(
                view, wanted.installed, source.names["prebuilt"], self.kernels, self.may_update_kernel()
            )
            selection = modules.select(lambda more: wanted.select(view, [*others, *more], stay=stay))
        else:
            selection = wanted.select(view, others, stay=stay)
        lacking = set(source.names["desktop"]).difference(each.name for each in selection.order.install)
        if wanted.screen and wanted.managed and lacking:
            self.warnings.append(
                f"This host has a display manager, but no repository offers {listing(sorted(lacking))} for the driver "
                f"{selection.version}. Take the newest patch release with nvidia_driver_update: true."
            )
        return selection

    def needs_dkms(self, source: PackageSource) -> bool:
        return not source.prebuilt if source.names else self.dkms_source() is not None

    def origin_after(self, source: PackageSource, added: Sequence[Package]) -> str | None:
        return source.origin if any(each.name == source.names.get("module") for each in added) else self._origin

    def present_origin(self) -> str | None:
        present = self._present()
        return present.source.origin if present else None

    def files(self) -> dict[str, File]:
        # Someone else's driver gets them only to displace nouveau, or to start a fabric manager that we added.
        own_fabric = any(map(nvidia_fabric.MANAGER.fullmatch, self.installer.ledger.packages))
        if not (self.is_managed() or self._rivals() or own_fabric):
            return {}
        wants = [*self.started_at_boot, *([nvidia_fabric.UNIT] if self._fabric else [])]
        modules = ["nvidia", "nvidia-uvm", *(nvidia_fabric.BRIDGE_MODULES if self._fabric == "bridge" else ())]
        unit = _UNIT_TEXT.format(wants=" ".join(wants), modules=" ".join(modules))
        return {
            "/etc/modprobe.d/gpulab-nouveau.conf": File(HEADER + _BLACKLIST),
            f"/etc/systemd/system/{NODES_UNIT}": File(HEADER + unit),
            f"/etc/systemd/system/multi-user.target.wants/{NODES_UNIT}": File(f"../{NODES_UNIT}", link=True),
        }

    def dkms_source(self) -> tuple[str, str] | None:
        # A module package that failed to configure has not set up the libraries' links yet.
        releases = [each.release for each in self._installed if self.is_core(each) and "dkms" in each.name]
        for version in filter(None, (*releases, self.version)):
            name = kmod.dkms_name(self.root, "nvidia", version)
            if name:
                return name, version
        return None

    def module(self, kernel: str) -> kmod.KernelModule | None:
        names = (nvidia_software.MODULE, nvidia_software.COMPUTE_MODULE)
        main, compute = (kmod.on_disk(self.root, kernel, name) for name in names)
        return main if main and compute and main.version == self.version else None

    def is_active(self) -> bool:
        loaded, module = nvidia.loaded_driver(self.root), self.module(self.kernels[0])
        if not loaded or loaded["version"] != self.version or self._rivals():
            return False
        return module is None or loaded["flavor"] in (None, nvidia_software.flavor(module))

    def is_running(self) -> bool:
        return self.is_active() and not (self._own_fabric and not services.active([nvidia_fabric.UNIT]))

    def occupants(self) -> list[str]:
        return [each for name in ("nvidia", *self._rivals()) for each in kmod.stack(self.root, name)]

    def remember(self) -> MigLayouts:
        return nvidia_mig.layouts(self.root)

    def start(self, remembered: MigLayouts) -> None:
        for name in ("nvidia", "nvidia_uvm", *(nvidia_fabric.BRIDGE_MODULES if self._own_fabric == "bridge" else ())):
            problem = kmod.load(name)
            if problem:
                said = re.findall(r"NVRM: .*", attempt("dmesg", timeout=60).stdout)[-4:]
                raise StackError("\n".join([f"The module {name} does not load: {problem}", *said]))
        if self.root.exists(f"/etc/systemd/system/{NODES_UNIT}"):
            problem = services.start(NODES_UNIT, anew=True)
            if problem:
                raise StackError(f"The driver loaded, but cannot set up the cards:\n{problem}")
        else:  # Called by root, these create the device nodes. The proof tells if any is missing.
            attempt("nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0", timeout=_NODE_SECONDS)
            attempt("nvidia-smi", "--list-gpus", timeout=_NODE_SECONDS)
        if self._own_fabric and services.start(nvidia_fabric.UNIT):
            raise StackError(nvidia_fabric.diagnosis(self._installed, self.version))
        nvidia_mig.restore(self.root, remembered)
        # CDI files list the driver's files by version, and a stale one keeps every container from starting.
        for file in filter(self.root.exists, nvidia_software.CDI_FILES if exists("nvidia-ctk") else ()):
            if file.startswith("/etc/"):
                self.installer.ledger.keep_a_copy(file)
            if not attempt("nvidia-ctk", "cdi", "generate", f"--output={file}").ok:
                self.warnings.append(f"{file} could not be renewed. Run `nvidia-ctk cdi generate --output={file}`.")

    def prove(self) -> Proof:
        def fabric() -> str | None:
            return None if services.active([nvidia_fabric.UNIT]) else nvidia_fabric.diagnosis(installed(), self.version)

        def installed() -> list[Package]:
            return self._installed if self.request["manager"] else []

        planned = self.request["addresses"]
        present = [gpu for gpu in host.hardware(self.root)["gpus"] if gpu["vendor"] == "nvidia"]
        cards = [gpu for gpu in present if gpu["address"] in planned]
        return nvidia_proof.prove(self.root, cards, self.settings["verify"], self.settings["verify_user"], fabric)

    def has_foreign_installer(self) -> bool:
        return nvidia_software.managed_by(self.root) == "runfile"

    def run_foreign_uninstaller(self) -> None:
        if self.has_foreign_installer():
            runfile.uninstall()

    @property
    def _installed(self) -> list[Package]:
        return self.installer.manager.installed()

    @property
    def _source_now(self) -> str | None:
        """The origin of the installed driver, whoever installed it."""
        library = nvidia_packages.compute_library(self._installed)
        return self._origin or (nvidia_packages.origin(library) if library else None)

    @property
    def _has_display_manager(self) -> bool:
        """A display manager's package sets up this alias. If the service is masked, the alias points to /dev/null."""
        return self.root.link_name("/etc/systemd/system/display-manager.service") not in (None, "null")

    @property
    def _cards(self) -> list[GpuFacts]:
        if self.request["hands_off"]:  # WSL2 has none on the bus.
            return [pci.gpu("nvidia", address, None, None) for address in self.request["addresses"]]
        return [gpu for gpu in pci.scan(self.root)[0] if gpu["vendor"] == "nvidia" and not gpu["passthrough"]]

    @cached_property
    def _own_fabric(self) -> FabricKind | None:
        """This host's NVSwitches. Without any, a fabric manager cannot start."""
        return nvidia_fabric.kind(self.root)

    @property
    def _fabric(self) -> FabricKind | None:
        """The NVSwitches to install for. An image's builder lacks those of the machines to come."""
        return self.request.get("fabric") or self._own_fabric

    @cached_property
    def _sources(self) -> list[PackageSource]:
        sources = [
            self._source(each) for each in self.request["sources"] if each["names"]["fabric"] or not self._fabric
        ]
        library = nvidia_packages.compute_library(self._installed) if sources else None
        if library and "~gpu" in library.revision:  # A driver from Ubuntu's graphics PPA takes its updates from there.
            return [replace(each, hide=each.hide and f"^(?!.*{_PPA}).*(?:{each.hide})") for each in sources]
        return sources

    def _rivals(self) -> list[str]:
        """The other modules, such as nouveau, that drive a card now."""
        bound = {(card["driver"] or "").replace("-", "_").replace("NovaCore", "nova_core") for card in self._cards}
        return sorted(bound.intersection(self.displaces))

    def _wanted(self, source: PackageSource) -> WantedPackages:
        return WantedPackages(
            source,
            self._installed,
            self.request["release"],
            desktop=self.settings["desktop"],
            fabric=bool(self._fabric),
            screen=self._has_display_manager,
            managed=self.is_managed(),
        )

    def _lacking_followers(self, source: PackageSource) -> list[str]:
        """The missing packages that would pull in each new kernel's signed module, or its headers for DKMS."""
        installed = self._installed
        names = {
            module_tracker(source.names["prebuilt"], series) if source.prebuilt else f"linux-headers-{series}"
            for series in trackers(installed)
        }
        return sorted(names.difference(each.name for each in installed))

    def _present(self) -> WantedPackages | None:
        """Of the planned sources, the one whose driver is installed."""
        if self.has_foreign_installer():
            return None
        origin = self._source_now
        fitting = [each for each in self._sources if origin in (None, each.origin)]
        # Ubuntu's DKMS metapackage brings along the one that marks its prebuilt modules.
        if not self.has_prebuilt_modules():
            fitting.sort(key=lambda each: each.prebuilt)
        return next((each for each in map(self._wanted, fitting) if each.present), None)

    def _bridge_packages(self) -> list[Package]:
        if self._fabric != "bridge":
            return []
        lacking = [
            each for each in self.kernels if "/ib_umad.ko" not in self.root.text(f"/lib/modules/{each}/modules.dep")
        ]
        extra = [f"linux-modules-extra-{each}" for each in lacking if self.request["manager"] == "apt"]
        present = {each.name for each in self._installed}
        return [Package(name) for name in (*nvidia_fabric.BRIDGE_PACKAGES, *extra) if name not in present]
