"""NVIDIA's driver."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Sequence

from .._detect import host, nvidia, nvidia_software, pci
from .._errors import StackError
from .._packages.model import Order, Package, Transaction, View
from .._store import Json
from .._system import kmod, secure_boot, services
from .._system.activity import Signs
from .._system.commands import attempt, exists, must
from .._system.ledger import HEADER, File
from . import nvidia_fabric, nvidia_mig, nvidia_packages, nvidia_proof
from .driver import Driver, Selection, Source
from .kernel_packages import KernelPackages
from .nvidia_packages import Wanted

SIGNS = Signs(re.compile(r"/dev/nvidia"), re.compile(r"/lib(cuda|nvidia-ml)\.so\.\d{3}\."), ())
_UNIT = "gpulab-nvidia.service"
# In the order in which they are stopped.
_SERVICES = (
    *("nvidia-dcgm-exporter", "dcgm-exporter", "nvidia-dcgm", "dcgm", "nvidia-imex", "nvidia-powerd"),
    *("nvidia-fabricmanager", "nvidia-persistenced"),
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

    def __post_init__(self) -> None:
        # A prebuilt module exists for one release per kernel, so an update may serve only the kernel that boots next.
        if len(self.kernels) > 1 and self.recipe["manager"] and any(map(nvidia_packages.is_prebuilt, self._installed)):
            present, coming = map(self.is_built, self.kernels)
            if (self.settings["update"] and not coming) or (coming and not present):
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
        if self.recipe["hands_off"]:
            return True
        own = self.supply.ledger
        taken_over = own.holds or self._origin or set(own.files).intersection(self.files())
        if self.recipe["action"] == "install" or self.settings["update"] or taken_over:
            return False
        wanted = self._present()
        if not any(map(self.is_core, self._installed)):
            return True
        if not all(map(self.is_built, self.kernels[:1])) or (wanted and wanted.lacks_fabric()):
            return False
        working = self.is_running() or bool(self.recipe["kernel"])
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

    def lacks_packages(self) -> bool:
        wanted = self._present()
        if self.recipe["action"] == "install" or self.settings["update"]:
            return bool(self.settings["update"]) or wanted is None or wanted.lacks_extras() or wanted.is_split()
        if self._origin and self.recipe["sources"]:
            return wanted is None or wanted.lacks_extras() or wanted.is_split()
        return wanted is not None and wanted.lacks_fabric()

    def sources(self) -> list[Source]:
        present = self._present()
        if present and not (present.source.prebuilt and self.settings["update"]):
            return [present.source]
        if not (self.recipe["sources"] and (self.lacks_packages() or self._origin)):
            return [Source("other", {})]  # Someone else's packages, which only need building.
        enforced = secure_boot.is_enforced(self.root)
        usable = [each for each in self._sources if enforced or not each.prebuilt]
        if self._fabric == "bridge":
            usable = [each for each in usable if each.repositories] or usable  # Only NVIDIA has nvlsm.
        # Only Ubuntu's own packages are named so, whoever installed them.
        ubuntus = any(self.is_core(each) and "-server" in each.name for each in self._installed)
        origin = self._origin or ("distribution" if ubuntus else None)
        return sorted(usable, key=lambda each: (not each.prebuilt, each.origin != origin))

    def select(self, view: View, source: Source, tools: Sequence[Package]) -> Selection:
        if not source.names:
            return Selection(Order(tools), view.rehearse(Order(tools)) if tools else Transaction(), self.version or "")
        others = [*tools, *self._bridge_packages()]
        if source.prebuilt:
            kernel = KernelPackages(self.root, view, self._installed, self.kernels)
            others += kernel.prebuilt(source.names["prebuilt"])
            self.warnings += kernel.warnings
        stay = not self.settings["update"] and self._origin in (None, source.origin)
        return self._wanted(source).select(view, others, stay=stay)

    def needs_dkms(self, source: Source) -> bool:
        return not source.prebuilt if source.names else self.dkms_source() is not None

    def origin_after(self, source: Source, added: Sequence[Package]) -> str | None:
        return source.origin if any(each.name == source.names.get("module") for each in added) else self._origin

    def files(self) -> dict[str, File]:
        wants = ["nvidia-persistenced.service", *([nvidia_fabric.UNIT] if self._fabric else [])]
        modules = ["nvidia", "nvidia-uvm", *(nvidia_fabric.BRIDGE_MODULES if self._fabric == "bridge" else ())]
        unit = _UNIT_TEXT.format(wants=" ".join(wants), modules=" ".join(modules))
        return {
            "/etc/modprobe.d/gpulab-nouveau.conf": File(HEADER + _BLACKLIST),
            f"/etc/systemd/system/{_UNIT}": File(HEADER + unit),
            f"/etc/systemd/system/multi-user.target.wants/{_UNIT}": File(f"../{_UNIT}", link=True),
        }

    def dkms_source(self) -> tuple[str, str] | None:
        # A module package that failed to configure has not set up the libraries' links yet.
        releases = [each.release for each in self._installed if self.is_core(each) and "dkms" in each.name]
        for version in filter(None, (*releases, self.version)):
            name = kmod.dkms_name(self.root, "nvidia", version)
            if name:
                return name, version
        return None

    def module(self, kernel: str) -> kmod.Module | None:
        names = (nvidia_software.MODULE, nvidia_software.COMPUTE_MODULE)
        main, compute = (kmod.on_disk(self.root, kernel, name) for name in names)
        return main if main and compute and main.version == self.version else None

    def is_active(self) -> bool:
        loaded, module = nvidia.loaded_driver(self.root), self.module(self.kernels[0])
        if not loaded or loaded["version"] != self.version or self._rivals():
            return False
        return module is None or loaded["flavor"] in (None, nvidia_software.flavor(module))

    def is_running(self) -> bool:
        return self.is_active() and not (self._fabric and not services.active([nvidia_fabric.UNIT]))

    def occupants(self) -> list[str]:
        return [each for name in ("nvidia", *self._rivals()) for each in kmod.stack(self.root, name)]

    def remember(self) -> Json:
        return nvidia_mig.layouts(self.root)

    def start(self, remembered: Json) -> None:
        for name in ("nvidia", "nvidia_uvm", *(nvidia_fabric.BRIDGE_MODULES if self._fabric == "bridge" else ())):
            problem = kmod.load(name)
            if problem:
                said = re.findall(r"NVRM: .*", attempt("dmesg", timeout=60).stdout)[-4:]
                raise StackError("\n".join([f"The module {name} does not load: {problem}", *said]))
        if self.root.exists(f"/etc/systemd/system/{_UNIT}"):
            problem = services.start(_UNIT, anew=True)
            if problem:
                raise StackError(f"The driver loaded, but cannot set up the cards:\n{problem}")
        if self._fabric and services.start(nvidia_fabric.UNIT):
            raise StackError(nvidia_fabric.diagnosis(self._installed, self.version))
        nvidia_mig.restore(self.root, remembered)
        # These list the driver's files by version, and no container starts from a stale one.
        for file in filter(self.root.exists, nvidia_software.CDI_FILES if exists("nvidia-ctk") else ()):
            if not attempt("nvidia-ctk", "cdi", "generate", f"--output={file}").ok:
                self.warnings.append(f"{file} could not be renewed. Run `nvidia-ctk cdi generate --output={file}`.")

    def prove(self) -> Json:
        def fabric() -> str | None:
            return None if services.active([nvidia_fabric.UNIT]) else nvidia_fabric.diagnosis(installed(), self.version)

        def installed() -> list[Package]:
            return self._installed if self.recipe["manager"] else []

        planned = self.recipe["addresses"]
        present = [gpu for gpu in host.hardware(self.root)["gpus"] if gpu["vendor"] == "nvidia"]
        cards = [gpu for gpu in present if gpu["address"] in planned]
        return nvidia_proof.prove(self.root, cards, self.settings["verify"], self.settings["verify_user"], fabric)

    def has_foreign_installer(self) -> bool:
        return nvidia_software.managed_by(self.root) == "runfile"

    def run_foreign_uninstaller(self) -> None:
        if self.has_foreign_installer():
            must("Removing the runfile's driver", "nvidia-uninstall", "--silent")

    @property
    def _installed(self) -> list[Package]:
        return self.supply.manager.installed()

    @property
    def _origin(self) -> str | None:
        return self.supply.ledger.notes.get("origin")

    @property
    def _cards(self) -> list[Json]:
        if self.recipe["hands_off"]:  # WSL2 has none on the bus.
            return [{"address": address, "driver": None} for address in self.recipe["addresses"]]
        return [gpu for gpu in pci.scan(self.root)[0] if gpu["vendor"] == "nvidia" and not gpu["passthrough"]]

    @cached_property
    def _fabric(self) -> str | None:
        return nvidia_fabric.kind(self.root)

    @cached_property
    def _sources(self) -> list[Source]:
        return [
            Source(**{**each, "repositories": [*map(self.supply.repository, each["repositories"])]})
            for each in self.recipe["sources"]
        ]

    def _rivals(self) -> list[str]:
        bound = {(card["driver"] or "").replace("-", "_").replace("NovaCore", "nova_core") for card in self._cards}
        return sorted(bound.intersection(self.displaces))

    def _wanted(self, source: Source) -> Wanted:
        return Wanted(source, self._installed, self.recipe["release"], self.settings["desktop"], bool(self._fabric))

    def _present(self) -> Wanted | None:
        """Of the planned sources, the one whose driver is installed."""
        if self.has_foreign_installer():
            return None
        fitting = [each for each in self._sources if self._origin in (None, each.origin)]
        # Ubuntu's DKMS metapackage brings along the one that marks its prebuilt modules.
        if not any(map(nvidia_packages.is_prebuilt, self._installed)):
            fitting.sort(key=lambda each: each.prebuilt)
        return next((each for each in map(self._wanted, fitting) if each.present), None)

    def _bridge_packages(self) -> list[Package]:
        if self._fabric != "bridge":
            return []
        lacking = [
            each for each in self.kernels if "/ib_umad.ko" not in self.root.text(f"/lib/modules/{each}/modules.dep")
        ]
        extra = [f"linux-modules-extra-{each}" for each in lacking if self.recipe["manager"] == "apt"]
        present = {each.name for each in self._installed}
        return [Package(name) for name in (*nvidia_fabric.BRIDGE_PACKAGES, *extra) if name not in present]
