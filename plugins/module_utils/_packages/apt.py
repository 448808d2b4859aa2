"""apt."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import posixpath
import re
import shutil
from pathlib import Path
from typing import Sequence
from urllib.parse import unquote, urlsplit

from .._base import operating_system, progress, traffic
from .._base.commands import attempt, must
from .._base.errors import StackError
from .._base.process import Completed
from .._base.sysroot import Sysroot
from .._base.text import tail
from .._system import ledger
from .._system.ledger import HEADER, File
from . import apt_lists, apt_own_sources, apt_progress, apt_sources, deb_overlaps, dpkg, openpgp
from .model import HostRepository, Listed, Manager, Order, Package, Repository, Transaction, UnavailableError, View

KERNEL_PINS = "preferences.d/gpulab-kernel.pref"  # The kernels that wait for a module of the held driver.
_ETC = Path("/etc/apt")
_COMPONENTS = f"sources.list.d/{apt_own_sources.COMPONENTS}"
_KEEP_CONFIGURATION = ("--force-confdef", "--force-confold")
# While we install, a vendor's repository outranks the distribution's, as in the vendor's own instructions.
_PRIORITY_IN_VIEW = 600
_FLAGS = ("--yes", "--allow-downgrades", "--ignore-hold", "--allow-change-held-packages")
_SETTINGS = """
Dir::Etc::SourceList "{scratch}/sources.list";
Dir::Etc::SourceParts "{scratch}/sources.list.d";
Dir::Etc::PreferencesParts "{scratch}/preferences.d";
Dir::Etc::netrcparts "{scratch}/auth.conf.d";
Dir::State::Lists "{scratch}/lists";
Dir::Cache "{scratch}";
Dir::Cache::Archives "{scratch}/archives";
Dir::Cache::pkgcache "pkgcache.bin";
Acquire::Languages "none";
Acquire::Retries "3";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::IndexTargets::deb::CNF::DefaultEnabled "false";
Acquire::AllowInsecureRepositories "false";
APT::Get::AllowUnauthenticated "false";
APT::Get::AutomaticRemove "false";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
DPkg::Lock::Timeout "{lock_seconds}";
DPkg::Use-Pty "false";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


class Apt(Manager):
    refresh_command = "apt-get update"
    repack_tools = ("dpkg-repack",)

    def installed(self) -> list[Package]:
        return [package for package, __, state in dpkg.database() if state not in dpkg.ABSENT]

    def unfinished(self) -> list[str]:
        names = [package.name for package, __, state in dpkg.database() if state not in dpkg.SETTLED]
        return names or (["dpkg"] if any(Path("/var/lib/dpkg/updates").glob("[0-9]*")) else [])

    def repair(self) -> None:
        dpkg.in_turn("dpkg", *_KEEP_CONFIGURATION, "--configure", "--pending")

    def held(self) -> set[str]:
        return {package.name for package, wanted, __ in dpkg.database() if wanted == "hold"}

    def listed(self, names: Sequence[str]) -> Listed:
        return apt_lists.listed(names)

    def hold(self, names: Sequence[str]) -> None:
        _require(dpkg.in_turn("apt-mark", "hold", *names), "Holding packages")

    def unhold(self, names: Sequence[str]) -> None:
        held = sorted(self.held().intersection(names))
        if held:
            _require(dpkg.in_turn("apt-mark", "unhold", *held), "Releasing packages")

    def entries(self) -> list[HostRepository]:
        return list(_sources())

    def is_sound(self, entry: HostRepository, repository: Repository) -> bool:
        keys = entry.keys or [str(path) for path in (_ETC / "trusted.gpg", *_ETC.glob("trusted.gpg.d/*"))]
        found = (openpgp.fingerprints(Sysroot().raw(key) if key.startswith("/") else os.fsencode(key)) for key in keys)
        return entry.signed and any(map(repository.is_signed_by, found))

    def disable(self, entries: Sequence[HostRepository]) -> None:
        for file in {entry.file for entry in entries}:
            file.write_text(apt_sources.without(file, entries), encoding="utf-8", errors="surrogateescape")

    def mended(self, paths: Sequence[str]) -> dict[str, File]:
        sources = [Path(path) for path in paths if Path(path).match(f"{_ETC}/sources.list.d/gpulab-*.sources")]
        lists = apt_lists.folder() if sources else Path()
        return {path: file for each in sources for path, file in apt_own_sources.mended(each, lists).items()}

    def view(
        self, scratch: Path, ours: Sequence[Repository], hidden: Sequence[HostRepository], parts: Sequence[str]
    ) -> View:
        view = _AptView(scratch)
        view.fill(ours, hidden, parts)
        return view

    def offline(self, scratch: Path) -> View:
        return _AptView(scratch)

    def unpack(self, file: Path, folder: Path) -> None:
        must(f"Unpacking {file.name}", "dpkg-deb", "--extract", file, folder)

    def recover(self, packages: Sequence[Package], folder: Path) -> list[Package]:
        return [each for each in packages if not self._repack(each, folder)]

    def _repack(self, package: Package, folder: Path) -> bool:
        # Its status says nothing: it fails if a minimal image lacks the documentation, but still writes the package.
        before = set(folder.glob("*.deb"))
        attempt("dpkg-repack", "--deb-option=-z1", package.name, cwd=folder)
        return set(folder.glob("*.deb")) != before


class _AptView(View):
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._ours: dict[str, Repository] = {}
        self._keys: dict[str, str] = {}
        self._complaints = self._components = ""
        for name in ("sources.list.d", "preferences.d", "auth.conf.d", "lists/partial", "archives/partial"):
            (scratch / name).mkdir(parents=True)
        settings = _SETTINGS.format(scratch=scratch, lock_seconds=dpkg.LOCK_SECONDS)
        (scratch / "apt.conf").write_text(settings, encoding="utf-8")

    def fill(self, ours: Sequence[Repository], hidden: Sequence[HostRepository], parts: Sequence[str]) -> None:
        scratch = self._scratch
        for file in filter(_is_foreign, apt_sources.files(_ETC)):
            text = apt_sources.without(file, hidden)
            (scratch / file.relative_to(_ETC)).write_text(text, encoding="utf-8", errors="surrogateescape")
        for file in filter(_is_foreign, (*_ETC.glob("preferences.d/*"), *_ETC.glob("auth.conf.d/*"))):
            if file.is_file():
                shutil.copy(file, scratch / file.relative_to(_ETC))
        for repository in ours:
            self._add(repository)

        done = self._run("apt-get", "update")
        # Only the Release files tell which of the host's sources are the distribution's.
        codename = apt_sources.base_codename(operating_system.os_release(Sysroot()))
        self._components = apt_sources.completing(_sources(), scratch / "lists", codename, parts)
        if self._components:
            ledger.put(str(scratch / _COMPONENTS), File(self._components, private=True))
            done = self._run("apt-get", "update")
        self._complaints = tail(done.stderr, 6)
        indexes = self._run("apt-get", "indextargets", "--format", "$(REPO_URI)").stdout.split()
        for repository in ours:
            if repository.url not in map(_as_written, indexes):
                raise StackError(f"apt does not accept the repository at {repository.url}:\n{self._complaints}")

    def _add(self, repository: Repository) -> None:
        self._ours[repository.url] = repository
        for path, file in _credentials(self._scratch, repository).items():
            ledger.put(path, file)
        # apt's own downloader follows the host's proxy settings.
        download = self._scratch / "archives/partial/key"
        with contextlib.suppress(LookupError):  # As apt-get does, so that the download need not run as root.
            shutil.chown(download.parent, "_apt")
        source = re.sub("^file:", "copy:", repository.key_url)  # apt leaves a local file where it is.
        done = self._run("/usr/lib/apt/apt-helper", "download-file", source, download)
        if not done.ok:
            raise StackError(
                f"Cannot download the key {repository.key_url}. Check apt's proxy settings, or name a mirror in "
                f"gpu_host_mirrors.\n{tail(done.stderr, 3)}"
            )
        self._keys[repository.name] = repository.require_key(download.read_bytes())
        download.unlink()
        for path, file in self._files(self._scratch, repository, _PRIORITY_IN_VIEW).items():
            ledger.put(path, file)

    def files_of(self, repository: Repository) -> dict[str, File]:
        files = self._files(_ETC, repository, repository.priority)
        source = f"{_ETC}/sources.list.d/gpulab-{repository.name}.sources"
        text = files.pop(source).content
        return {**files, **apt_own_sources.files(Path(source), text)}

    def component_files(self) -> dict[str, File]:
        return apt_own_sources.files(_ETC / _COMPONENTS, HEADER + self._components) if self._components else {}

    def _files(self, folder: Path, repository: Repository, priority: int) -> dict[str, File]:
        name = f"gpulab-{repository.name}"
        key = f"{folder}/keyrings/{name}.asc"
        components = [] if repository.suite.endswith("/") else ["main"]
        return {
            key: File(self._keys[repository.name]),
            **_credentials(folder, repository),
            # apt ignores a preferences file with a dot in its name, unless the name ends in .pref.
            f"{folder}/preferences.d/{name}.pref": File(HEADER + _pin("*", f"release {repository.release}", priority)),
            f"{folder}/sources.list.d/{name}.sources": File(
                HEADER + apt_sources.stanza(f"{repository.url}/", [repository.suite], components, [key])
            ),
        }

    def prefer(self, name: str, pattern: str, model: Package) -> dict[str, File]:
        # Two repositories may carry one release, so the model's own revision comes first.
        pins = [(model.version, 1002), (f"{model.release}-*", 1001)]
        file = File(HEADER + "\n".join(_pin(f"/{pattern}/", f"version {version}", rank) for version, rank in pins))
        # The first pin that matches counts, so the name sorts before any other.
        ledger.put(f"{self._scratch}/preferences.d/00-gpulab-{name}", file)
        return {f"{_ETC}/preferences.d/00-gpulab-{name}": file}

    def offers(self, names: Sequence[str]) -> list[Package]:
        table = self._run("apt-cache", "madison", *names).stdout if names else ""
        rows = re.findall(r"^\s*(\S+) \| +(\S+) \| (\S+) .*Packages$", table, re.MULTILINE)
        ours = {url: repository.name for url, repository in self._ours.items()}
        return [Package(name, version, ours.get(_as_written(url), "")) for name, version, url in rows if name in names]

    def rehearse(self, order: Order) -> Transaction:
        done = self._install(order, "--simulate")
        if not done.ok:
            reasons = done.stdout.partition("unmet dependencies:")[2] + done.stderr
            raise UnavailableError(f"apt cannot install these packages:\n{tail(reasons)}\n{self._complaints}".strip())
        added, removed = _simulated(done)
        details = self._run("apt-cache", "show", *map(_named, added)).stdout if added else ""
        kilobytes = sum(map(int, re.findall(r"^Installed-Size: (\d+)", details, re.MULTILINE)))
        return Transaction(added, removed, kilobytes * 1024)

    def download(self, order: Order) -> None:
        with progress.step("downloading system packages", apt_progress.measure()):
            _require(self._install(order, "--download-only"), "Downloading the packages")

    def without_collisions(self, order: Order) -> Order:
        transaction = self.rehearse(order)
        moving = {each.name.partition(":")[0] for each in (*transaction.added, *transaction.removed)}
        # apt reads the packages of a local repository where they are.
        local = re.findall(r"^'file:(\S+)'", self._install(order, "--print-uris").stdout, re.MULTILINE)
        overlaps = deb_overlaps.find([*self._scratch.glob("archives/*.deb"), *(Path(unquote(each)) for each in local)])
        passing = [each for each in overlaps if each.installed and each.other in moving]
        for each in overlaps:
            if not (each.may_be_diverted or each in passing):
                fix = f"Remove {each.other}, or choose" if each.installed else "Choose"
                raise StackError(
                    f"The packages {each.package} and {each.other} both hold {each.path}, so dpkg would stop halfway. "
                    f"{fix} another version or source."
                )
        return dataclasses.replace(order, overwrite=bool(passing))

    def apply(self, order: Order) -> None:
        states = _states()
        order = self._spelled_out(order, states)
        if torn := _torn(order.remove, states):
            dpkg.remove_torn(torn, purge=order.purge)
            order = dataclasses.replace(order, remove=[each for each in order.remove if each not in torn])
        with progress.step("changing system packages", apt_progress.measure()):
            _require(self._apt_get_install(order, states), "Changing the packages")

    def fetch(self, packages: Sequence[Package], folder: Path) -> None:
        with progress.step("downloading system packages", traffic.downloaded()):
            _require(self._run("apt-get", "download", *map(_named, packages), cwd=folder), "Downloading the packages")

    def locate(self, packages: Sequence[Package]) -> list[tuple[Repository, str, str]]:
        offers = self.offers([each.name for each in packages])
        ours = {_named(each) for each in offers if each.repository and each in packages}
        table = self._run("apt-get", "download", "--print-uris", *ours, cwd=self._scratch).stdout if ours else ""
        rows = [
            (_as_written(unquote(url)), mark)
            for url, mark in re.findall(r"^'(\S+)' \S+ \d+ (\S+)", table, re.MULTILINE)
        ]
        return [
            (repository, posixpath.normpath(url[len(base) + 1 :]), mark.lower().replace("sum:", ":"))
            for url, mark in rows
            for base, repository in self._ours.items()
            if url.startswith(f"{base}/")
        ]

    def _install(self, order: Order, mode: str) -> Completed:
        """Take an order through apt in a `mode` that changes no package."""
        states = _states()
        order = self._spelled_out(order, states)
        return self._apt_get_install(order, states, mode, *self._as_removable(_torn(order.remove, states)))

    def _apt_get_install(self, order: Order, states: dict[Package, str], *options: str) -> Completed:
        flags = [*_FLAGS, "--fix-broken", *options, *["--reinstall"] * (dpkg.TORN in states.values())]
        flags += [f"--option=DPkg::Options::={option}" for option in _KEEP_CONFIGURATION]
        flags += ["--purge"] * order.purge + ["--option=DPkg::Options::=--force-overwrite"] * order.overwrite
        items = [*map(_named, order.install), *map(str, order.files), *(f"{package.name}-" for package in order.remove)]
        return self._run("apt-get", "install", *flags, *items)

    def _as_removable(self, torn: list[Package]) -> list[str]:
        """The options with which apt can rehearse the removal of half-unpacked packages.

        apt does nothing at all while it has no copy of such a package. So it reads an amended copy of the database.
        """
        if not torn:
            return []
        (self._scratch / "status").write_text(dpkg.status_with_removable(torn), encoding="utf-8")
        return [f"--option=Dir::State::status={self._scratch}/status"]

    def _spelled_out(self, order: Order, states: dict[Package, str]) -> Order:
        """Spell out all that an order involves, if dpkg was cut off on this host.

        There `apt-get install` resolves no dependencies, and it does not unpack a half-unpacked package again.
        """
        if set(states.values()).issubset(dpkg.SETTLED):
            return order
        named = {each.name for each in (*order.install, *order.remove)}
        torn = [Package(each.name) for each, state in states.items() if state == dpkg.TORN and each.name not in named]
        # A half-unpacked package is finished, unless it is in the order's way. Files are a whole list already.
        ways = [(torn, []), ([], torn)] if not order.files else []
        install, remove = list(order.install), list(order.remove)
        options = self._as_removable(_torn(remove, states))
        for finished, dropped in ways:
            done = self._satisfy([*install, *finished], [*remove, *dropped], options)
            if done.ok:
                added, removed = _simulated(done)
                install = list({each.name: each for each in (*finished, *install, *added)}.values())
                remove = list({each.name: each for each in (*dropped, *removed, *remove)}.values())
                break
        # What is unpacked at the wanted version is left out, since --reinstall would apply to it too.
        unpacked = {each for each, state in states.items() if state not in (*dpkg.ABSENT, dpkg.TORN)}
        return dataclasses.replace(
            order,
            install=[each for each in install if each not in unpacked],
            files=[each for each in order.files if dpkg.package_in(each) not in unpacked],
            remove=remove,
        )

    def _satisfy(self, install: list[Package], remove: list[Package], options: list[str]) -> Completed:
        """Simulate `apt-get satisfy`. It resolves amid broken packages, but takes only the preferred versions."""
        pins = self._scratch / "preferences.d/00-0-order"
        exact = (_pin(each.name, f"version {each.version}", 1003) for each in install if each.version)
        ledger.put(str(pins), File("\n".join(exact)))
        wanted = [f"{each.name} (= {each.version})" if each.version else each.name for each in install]
        unwanted = [f"Conflicts: {each.name}" for each in remove]
        try:
            return self._run("apt-get", "satisfy", "--simulate", *_FLAGS, *options, *wanted, *unwanted)
        finally:
            pins.unlink()

    def _run(self, program: str, *arguments: str | Path, cwd: Path | None = None) -> Completed:
        return attempt(program, f"--config-file={self._scratch}/apt.conf", *arguments, cwd=cwd)


def settings_file(name: str) -> Path:
    """A file among apt's settings."""
    return _ETC / name


def _states() -> dict[Package, str]:
    return {package: state for package, __, state in dpkg.database()}


def _torn(packages: Sequence[Package], states: dict[Package, str]) -> list[Package]:
    """Those of the packages that are half unpacked."""
    names = {each.name for each, state in states.items() if state == dpkg.TORN}
    return [each for each in packages if each.name in names]


def _simulated(done: Completed) -> tuple[list[Package], list[Package]]:
    """The packages that a simulation adds, and those that it removes."""
    added = re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", done.stdout, re.MULTILINE)
    removed = re.findall(r"^(?:Remv|Purg) (\S+) \[(\S+)\]", done.stdout, re.MULTILINE)
    return [Package(*row) for row in added], [Package(*row) for row in removed]


def _sources() -> list[apt_sources.AptSource]:
    found: list[apt_sources.AptSource] = []
    for file in filter(_is_foreign, apt_sources.files(_ETC)):
        with contextlib.suppress(PermissionError):
            found += apt_sources.read(file)
    return found


def _as_written(url: str) -> str:
    """An address in the form that we write. apt prints a local one with a single slash."""
    return re.sub(r"^(file|copy):/+", "file:///", url).rstrip("/")


def _is_foreign(file: Path) -> bool:
    return not re.match(r"(00-)?gpulab-", file.name)


def _credentials(folder: Path, repository: Repository) -> dict[str, File]:
    if not repository.username:
        return {}
    name, password = repository.username.reveal(), repository.password.reveal()
    if " " in name + password:  # apt splits this file at spaces, and knows no quoting.
        raise StackError("apt cannot use a name or password with a space. Give gpu_host_mirrors other credentials.")
    beside = urlsplit(repository.key_url)[:2] == urlsplit(repository.url)[:2]
    places = [repository.url, *[repository.key_url] * beside]
    text = "".join(f"machine {each} login {name} password {password}\n" for each in places)
    return {f"{folder}/auth.conf.d/gpulab-{repository.name}.conf": File(text, private=True)}


def _pin(names: str, pin: str, priority: int) -> str:
    return f"Package: {names}\nPin: {pin}\nPin-Priority: {priority}\n"


def _named(package: Package) -> str:
    return f"{package.name}={package.version}" if package.version else package.name


def _require(done: Completed, purpose: str) -> None:
    if not done.ok:
        raise StackError(f"{purpose} failed: apt {done.ending}.\n{done.output}")
