"""Made-up hosts for the doctor. Its own gatherer reads their files; what only a probe can tell is filled in."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import host
from plugins.module_utils._doctor import evidence
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._verify.installation import installation
from plugins.plugin_utils._doctor.case import Case
from plugins.plugin_utils._doctor.diagnosis import diagnose
from plugins.plugin_utils._frameworks.doctors import DOCTORS
from plugins.plugin_utils._frameworks.registry import load_catalog

KERNEL, NEWER_KERNEL = "6.8.0-41-generic", "6.8.0-44-generic"
FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"
PREFIX = "/home/alice/venv"
SITE = f"{PREFIX}/lib/python3.12/site-packages"
# What the doctor's probes answered in real environments from PyPI, on a host without a driver. The lists are shortened.
_ANSWERS = Path(__file__).parents[1] / "recorded/doctor/environments.json"
_LICENSES = {"open": "Dual MIT/GPL", "proprietary": "NVIDIA"}


@dataclass
class Diagnosis:
    result: dict

    @property
    def codes(self):
        """Each root cause, followed by its consequences."""
        return [[root["code"], *(each["code"] for each in root["consequences"])] for root in self.result["findings"]]

    def is_only(self, *codes, severity="error", says=(), fix=()):
        assert self.codes == [list(codes)], self.result["findings"]
        return self.has(codes[0], severity=severity, says=says, fix=fix)

    def has(self, code, severity="error", says=(), fix=()):
        assert code in [each[0] for each in self.codes], self.result["findings"]
        finding = next(each for each in self.result["findings"] if each["code"] == code)
        assert finding["severity"] == severity, finding
        assert all(finding[part] for part in ("title", "evidence", "cause", "fix")), finding
        told = "\n".join([finding["subject"], finding["title"], *finding["evidence"], finding["cause"]])
        for phrases, text in ((says, told), (fix, finding["fix"])):
            for phrase in [phrases] if isinstance(phrases, str) else phrases:
                assert phrase in text, finding
        return finding

    def is_healthy(self):
        assert self.result["findings"] == []
        return self.result


class Patient:
    """A bare Ubuntu 24.04 server. The programs in its tree must be the only ones that can be found."""

    def __init__(self, hardware):
        self.hardware, self.write = hardware, hardware.write
        self.layout = Layout.at(str(hardware.root / "opt/gpulab"))
        self.cuda = self.kfd = None
        self.environments = []
        self._packages = {}
        self.write("etc/os-release", 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n')
        self.write("proc/meminfo", "MemTotal: 65000000 kB\nMemAvailable: 60000000 kB\n")
        self.write("proc/cpuinfo", "flags : sse4_2 avx avx2\n")
        self.write("proc/sys/kernel/osrelease", KERNEL)
        self.kernel(KERNEL).log("Linux version 6.8.0")
        self.program("modinfo", '/bin/cat "$1"').program("dpkg", "echo amd64").packages({})

    def program(self, name, script):
        self.write(f"usr/bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        return self

    def prints(self, name, lines):
        file = self.write(f"var/{name}", "".join(f"{each}\n" for each in lines))
        return self.program(name, f"/bin/cat {file}")

    def log(self, *lines):
        return self.prints("dmesg", [f"[   12.345678] {line}" for line in lines])

    def packages(self, versions):
        self._packages.update(versions)
        rows = (f"{name}\tamd64\t{version}\tinstall\tinstalled" for name, version in self._packages.items() if version)
        return self.prints("dpkg-query", rows)

    def kernel(self, release, headers=True):
        self.write(f"boot/vmlinuz-{release}")
        self.write(f"boot/config-{release}", "CONFIG_GCC_VERSION=120300\n")
        self.write(f"lib/modules/{release}/modules.dep")
        (self.hardware.root / f"lib/modules/{release}/build/Makefile").unlink(missing_ok=True)
        if headers:
            self.write(f"lib/modules/{release}/build/Makefile")
        return self

    def module(self, version, flavor="open", kernel=KERNEL, key="", name="nvidia"):
        fields = {"version": version, "license": _LICENSES[flavor], "vermagic": f"{kernel} SMP", "sig_key": key}
        self.write(f"lib/modules/{kernel}/modules.dep", f"updates/dkms/{name}.ko:\n")
        self.write(f"lib/modules/{kernel}/updates/dkms/{name}.ko", "".join(f"{k}: {v}\n" for k, v in fields.items()))
        return self

    def libraries(self, version):
        link = self.write(f"usr/lib/libcuda.so.{version}").with_name("libcuda.so.1")
        link.unlink(missing_ok=True)
        link.symlink_to(f"libcuda.so.{version}")
        self.write(f"usr/src/nvidia-{version}/dkms.conf")
        return self.packages({"libnvidia-compute": f"{version}-1", "nvidia-dkms": f"{version}-1"})

    def nvidia(self, *cards, version="580.82.07", flavor="open", loaded=True):
        for slot, card in enumerate(cards, 1):
            self.hardware.plug(f"0000:{slot:02x}:00.0", card)
        self.libraries(version).module(version, flavor)
        if loaded:
            self.hardware.load_nvidia_driver(version, flavor)
            self.write("dev/nvidia-uvm")
            self.cuda = {"closed_nodes": [], "devices": self._devices(self.hardware.cards)}
        return self

    def amd(self, *cards, rocm="6.2.0", rejected=()):
        for slot, card in enumerate(cards, 1):
            self.hardware.plug(f"0000:{slot:02x}:00.0", card)
        self.hardware.load_amdgpu(rejected=rejected)
        self.module("", name="amdgpu").write(f"opt/rocm-{rocm}/.info/version", f"{rocm}-66\n")
        devices = self._devices(each for each in self.hardware.cards if each not in rejected)
        self.kfd = {"closed": [], "nodes": devices, "devices": devices}
        return self

    def _devices(self, addresses):
        return [
            {"ordinal": number, "address": address, "uuid": f"GPU-{number + 1:016x}", "closed": []}
            for number, address in enumerate(addresses)
        ]

    def cuinit_returns(self, status, name="CUDA_ERROR_UNKNOWN", closed=()):
        self.cuda = {"closed_nodes": list(closed), "status": status, "error": f"cuInit returned {status} ({name})"}
        return self

    def smi(self, **fields):
        """Changes what nvidia-smi says of the first card."""
        self.hardware.smi["gpu"][0].update({name.replace("__", "."): value for name, value in fields.items()})
        self.hardware.install_smi()
        return self

    def job(self, pid, name, memory_mb, slurm_job=None):
        self.write(f"proc/{pid}/status", f"Name:\t{name[:15]}\nUid:\t0\t0\t0\t0\n")
        self.write(
            f"proc/{pid}/cgroup", f"0::/system.slice/slurmstepd.scope/job_{slurm_job}/step_0\n" * bool(slurm_job)
        )
        card = self.hardware.smi["gpu"][0]
        row = {"gpu_bus_id": card["pci.bus_id"], "pid": pid, "used_memory": memory_mb, "process_name": name}
        self.hardware.smi["compute-apps"].append(row)
        return self.smi(memory__free=card["memory.free"] - memory_mb)

    def key(self, path):
        """A file with one OpenPGP key, whose fingerprint is returned."""
        body = b"\x04" + path.encode()
        packet = b"\x99" + len(body).to_bytes(2, "big") + body
        self.write(path, packet)
        return hashlib.sha1(packet).hexdigest().upper()

    def tensorflow(self, version="2.19.1", build="cuda", *, variables=None, prefix=PREFIX, **found):
        """An environment that works as well as its driver allows, but for what `found` says."""
        answer = {"cuda": self.cuda, "rocm": self.kfd}.get(build) or {}
        cards = [each["address"] for each in answer.get("devices", [])]
        name = {"cuda": "tensorflow", "rocm": "tensorflow-rocm", "cpu": "tensorflow-cpu"}[build]
        packages = {name: version, "pip": "25.0", **({"nvidia-cudnn-cu12": "9.3.0.75"} if build == "cuda" else {})}
        healthy = {
            "python": "3.12.3",
            "prefix": prefix,
            "user_site": "/home/alice/.local",
            "conda": False,
            "set_in": {},
            "distributions": [{"name": name, "version": each, "folder": SITE} for name, each in packages.items()],
            "tensorflow": version,
            "build": build,
            "driver": answer,
            "listed": len(cards),
            "libraries_at_hand": [],
            "loaded": [],
            "cudnn": "",
            "ptxas": "/bin/ptxas",
            "ptxas_version": "12.9.86",
            "libdevice": "/a.bc",
            "computed_on": cards or ["the CPU"],
        }
        return self._examined(prefix, variables, {**healthy, **found})

    def real(self, name, *, variables=None, packages=None, **found):
        """One of the recorded environments. If it listed its devices, it lists this host's, and computes on none.

        `packages` changes versions, or removes a package by None.
        """
        for answer in json.loads(_ANSWERS.read_text())[name]:
            own = answer.pop("found")
            site = f"{PREFIX}/lib/python{own['python'].rpartition('.')[0]}/site-packages"
            versions = {**own["distributions"], **(packages or {})}
            own["distributions"] = [
                {"name": key, "version": each, "folder": site} for key, each in versions.items() if each
            ]
            driver = {"cuda": self.cuda, "rocm": self.kfd}.get(found.get("build", own.get("build"))) or {}
            if driver.get("devices") and "listed" in own:
                own.update(driver=driver, listed=len(driver["devices"]), computed_on=None)
            self._examined(PREFIX, variables, {**own, **found}).environments[-1].update(answer)
        return self

    def computes(self):
        for each in self.environments:
            each["found"]["computed_on"] = list(self.hardware.cards)
        return self

    def _examined(self, prefix, variables, found):
        self.environments.append(
            {
                "path": f"{prefix}/bin/python",
                "ours": False,
                "exists": True,
                "user": "alice",
                "owner": "alice",
                "log": "",
                "variables": variables or {},
                "from_activation": [],
                "network_home": False,
                "found": {key: value for key, value in found.items() if value is not None},
                "errors": {},
                "death": None,
            }
        )
        return self

    def logs(self, *lines):
        self.environments[-1]["log"] = "\n".join(lines)
        return self

    def lists_none(self, *lines):
        self.environments[-1]["found"].update(listed=0, computed_on=["the CPU"])
        return self.logs(*lines)

    def fails(self, error, stage="compute"):
        self.environments[-1]["errors"][stage] = {"step": "training a convolution", "error": error, "trace": ""}
        return self._stops_at(stage)

    def dies(self, ending, stage="compute", hung=False):
        self.environments[-1]["death"] = {"stage": stage, "step": "working", "hung": hung, "ending": ending}
        return self._stops_at(stage)

    def _stops_at(self, stage):
        later = ("tensorflow", "build", "driver", "listed", "loaded") if stage == "tensorflow" else ()
        if stage == "importing":
            later = ("pytorch", "jax", "build", "built_with_cuda", "built_for", "driver", "listed", "loaded")
            self.environments[-1]["measured"] = None
        for key in ("computed_on", *later):
            self.environments[-1]["found"].pop(key, None)
        return self

    def facts(self):
        root = Sysroot(self.hardware.root)
        machine = {"arch": "x86_64", "glibc": "2.39"}
        return {**host.hardware(root), **host.software(root), **installation(self.layout), **machine}

    def case(self, excluded=(), catalog=None, **facts):
        facts = {**self.facts(), **facts}
        gathered = evidence.of_the_host(Sysroot(self.hardware.root), facts)
        probed = {"cuda": self.cuda, "kfd": self.kfd, "user": "alice", "interpreters": self.environments}
        return Case(facts, {**gathered, **probed}, load_catalog(catalog), DOCTORS, list(excluded))

    def diagnosis(self, **options):
        return Diagnosis(diagnose(self.case(**options)))
