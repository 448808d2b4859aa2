"""An Ubuntu host in a folder. The real apt and dpkg work on it, and the driver role's own code looks at it."""

import hashlib
import os
import shutil
import subprocess

import pytest

from plugins.module_utils._base import commands
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._contracts.system_requests import repository_id
from plugins.module_utils._detect import provenance
from plugins.module_utils._install.driver import steps
from plugins.module_utils._install.driver.nvidia_driver import Nvidia
from plugins.module_utils._packages import apt, installer
from plugins.module_utils._system import kernels, ledger
from plugins.plugin_utils._formats.mirrors import Mirrors

from . import plans
from .hardware import T4, Hardware
from .system_roles import driver_settings
from .ubuntu_packages import Deb, kernel_name

_FOLDERS = (
    *("etc/apt/sources.list.d", "etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/log/apt", "var/lib/gpulab"),
    *("var/lib/dpkg/updates", "var/lib/dpkg/info", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"),
)


def output(*argv, **options):
    done = subprocess.run(argv, capture_output=True, check=False, **options)
    assert done.returncode == 0, os.fsdecode(done.stdout + done.stderr)
    return done.stdout


class Key:
    """A repository's signing key."""

    def __init__(self, home):
        self._home = f"--homedir={home}"
        self._gpg("--passphrase=", "--quick-generate-key", "stand-in", "rsa2048", "sign", "never")
        self.public = self._gpg("--export")
        self.fingerprint = self._gpg("--with-colons", "--list-keys").decode().split("fpr:")[1].split(":")[8]

    def sign(self, text):
        return self._gpg("--clearsign", input=text.encode())

    def close(self):
        output("gpgconf", self._home, "--kill", "gpg-agent")

    def _gpg(self, *arguments, **options):
        return output("gpg", self._home, "--batch", "--quiet", *arguments, **options)


class AptHost:
    def __init__(self, root, monkeypatch, key):
        self.root, self.key, self.hardware = root, key, Hardware(root)
        self.write = self.hardware.write
        self.nvidia_url = f"file://{root}/srv/nvidia/ubuntu2404/x86_64"
        self.on_disk = None
        for folder in _FOLDERS:
            (root / folder).mkdir(parents=True)
        self.write("var/lib/dpkg/status")
        self.write(".dpkg.cfg", f"root {root}\nlog /dev/null\nforce-not-root\nforce-script-chrootless\n")
        self.write(
            "apt.conf",
            f'Dir "{root}/"; Dir::State::status "{root}/var/lib/dpkg/status"; DPkg::Options {{ "--root={root}"; }};\n'
            'Acquire::Languages "none"; APT::Sandbox::User "root"; Dir::Cache::srcpkgcache "";\n'
            'APT::Architecture "amd64"; APT::Architectures { "amd64"; };\n',
        )
        self.write("usr/bin/modinfo", '#!/bin/sh\ncat "$1"\n').chmod(0o755)
        self.write("etc/apt/trusted.gpg.d/archive.gpg", key.public)
        self.hardware.plug("0000:01:00.0", T4)
        for name, value in (
            ("APT_CONFIG", root / "apt.conf"),
            ("DPKG_ADMINDIR", root / "var/lib/dpkg"),
            ("HOME", root),
        ):
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("LC_ALL", "C")
        monkeypatch.setattr(apt, "_ETC", root / "etc/apt")
        monkeypatch.setattr(apt.operating_system, "os_release", lambda _: {"ID": "ubuntu", "VERSION_CODENAME": "noble"})
        monkeypatch.setattr(commands, "_FOLDERS", f"{root}/usr/bin:/usr/sbin:/usr/bin")
        monkeypatch.setattr(ledger, "FOLDER", root / "var/lib/gpulab")
        monkeypatch.setattr(installer, "_SCRATCH", root / "var/cache/scratch")

    def publish(self, debs, name="ubuntu", origin="Ubuntu"):
        """An archive with the suite noble, which the host lists with `main` alone and no key of its own."""
        self._repository(f"srv/{name}", "dists/noble/", debs, f"Origin: {origin}\nSuite: noble\n")
        self.write(f"etc/apt/sources.list.d/{name}.list", f"deb file://{self.root}/srv/{name} noble main\n")

    def publish_nvidia(self, debs):
        self._repository("srv/nvidia/ubuntu2404/x86_64", "", debs, "Origin: NVIDIA\nLabel: NVIDIA CUDA\n")
        self.write("srv/nvidia/ubuntu2404/x86_64/3bf863cc.pub", self.key.public)

    def _repository(self, folder, top, debs, fields):
        records = []
        for deb in debs:
            name = f"{deb.name}_{deb.version}.deb"
            content = self.build(deb, f"{folder}/{name}").read_bytes() if deb.files else b"never fetched"
            digest = hashlib.sha256(content).hexdigest()
            records.append(f"{deb.control()}Filename: ./{name}\nSize: {len(content)}\nSHA256: {digest}\n")
        parts = ("main", "restricted", "universe", "multiverse")[: 4 if "Ubuntu" in fields else 1]
        indexes = {
            f"{part}/binary-amd64/Packages" if top else "Packages": Deb(f"in-{part}", "1").control() for part in parts
        }
        indexes[next(iter(indexes))] = "\n".join(records)
        release = f"{fields}Date: Thu, 25 Apr 2024 15:10:33 UTC\n" + f"Components: {' '.join(parts)}\n" * bool(top)
        release += "Architectures: amd64\n" * bool(top) + "SHA256:\n"
        for name, text in indexes.items():
            self.write(f"{folder}/{top}{name}", text)
            release += f" {hashlib.sha256(text.encode()).hexdigest()} {len(text)} {name}\n"
        self.write(f"{folder}/{top}InRelease", self.key.sign(release))
        shutil.rmtree(self.root / "var/lib/apt/lists")  # apt would take a file of the same second for unchanged.
        (self.root / "var/lib/apt/lists/partial").mkdir(parents=True)

    def build(self, deb, name):
        for path, content in {**deb.files, "DEBIAN/control": deb.control()}.items():
            self.write(f"build/{path}", content).chmod(0o755)
        output("dpkg-deb", "-Znone", "--build", self.root / "build", self.write(name))
        shutil.rmtree(self.root / "build")
        return self.root / name

    def has(self, debs, wanted="install"):
        """Enter packages in dpkg's database as installed."""
        with (self.root / "var/lib/dpkg/status").open("a") as status:
            for deb in debs:
                status.write(f"{deb.control()}Status: {wanted} ok installed\n\n")
                self.write(f"var/lib/dpkg/info/{deb.name}.list", "".join(f"/{path}\n" for path in deb.files))

    def has_kernels(self, *abis):
        """The first one runs."""
        self.write("proc/sys/kernel/osrelease", kernel_name(abis[0]))
        for name in map(kernel_name, abis):
            self.write(f"boot/vmlinuz-{name}")
            self.write(f"lib/modules/{name}/build/Makefile")

    def has_driver_files(self, release, *abis, loaded=None):
        """Its library, and its modules for these kernels. `loaded` is the running release, where that is another."""
        self.on_disk = {"version": release, "flavor": "open"}
        self.write(f"usr/lib/libcuda.so.{release}").with_name("libcuda.so.1").symlink_to(f"libcuda.so.{release}")
        for name in map(kernel_name, abis):
            self.write(f"lib/modules/{name}/modules.dep", "nvidia.ko:\nnvidia-uvm.ko:\n")
            for module in ("nvidia", "nvidia-uvm"):
                text = f"version: {release}\nlicense: Dual MIT/GPL\nvermagic: {name} SMP\n"
                self.write(f"lib/modules/{name}/{module}.ko", text)
        self.hardware.load_nvidia_driver(loaded or release)
        self.write("sys/module/nvidia/refcnt", "0\n")

    def enforce_secure_boot(self):
        self.write("sys/module/module/parameters/sig_enforce", "Y")

    def apt(self, *arguments):
        """All that apt-get says. It must succeed."""
        done = subprocess.run(["apt-get", *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def detect(self, fact):
        """Detection puts the host's folder in front of the ledgers' folder by itself."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ledger, "FOLDER", "/var/lib/gpulab")
            return fact(Sysroot(self.root))

    def driver(self, update=False, **variables):
        """As the role has it, from the real planner."""
        facts = {"os": "ubuntu 24.04", "gpus": ["T4"], **({"nvidia_installed": self.on_disk} if self.on_disk else {})}
        if variables.get("branch") == "keep":
            facts.update(
                nvidia_driver=self.on_disk, has_ledger=provenance.has_ledger(self.detect(provenance.read_ledgers))
            )
        run = {"by": "nvidia_driver", "nvidia_driver_update": update}
        named = {f"nvidia_driver_{key}": value for key, value in variables.items()}
        request = plans.plan({"host": facts, "environments": [{}], "run": run, **named})["internal"]["nvidia_driver"]
        mirrors = Mirrors({"nvidia": {"url": f"file://{self.root}/srv/nvidia", "fingerprint": self.key.fingerprint}})
        addresses = {
            repository_id(each): mirrors.locate(each) for way in request["sources"] for each in way["repositories"]
        }
        settings = driver_settings(nvidia_driver_update=update)
        call = {"role": "nvidia_driver", "request": request, "settings": settings}
        access = {"repositories": addresses, "mirrors": None, "bundle": None}
        root = Sysroot(self.root)
        targets = list(dict.fromkeys([kernels.running(root), kernels.next_to_boot(root)]))
        return Nvidia(root, installer.PackageInstaller.of(call, access), request, settings, targets)

    def step(self, name, **variables):
        """Never `apply`, which would load modules on the machine that runs the tests."""
        assert name in ("look", "rehearse", "upkeep")
        answer = steps.perform(self.driver(**variables), name)
        assert answer["status"] != "failed", answer["problem"]
        return answer


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    if not all(map(shutil.which, ("apt-get", "gpg"))):
        pytest.skip("needs apt and gpg")
    made = Key(tmp_path_factory.mktemp("gpg"))
    yield made
    made.close()


@pytest.fixture
def host(tmp_path, monkeypatch, key):
    return AptHost(tmp_path, monkeypatch, key)
