"""ROCm releases side by side, with one default."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from ..._base import trust
from ..._base.commands import attempt, must
from ..._base.errors import StackError
from ..._base.sysroot import Sysroot
from ..._base.text import is_within, listing
from ..._contracts.system_requests import PlannedRepository, PlannedRocmRelease, RocmRequest
from ..._detect import activity
from ..._detect.provenance import ROCM_LOADER_FILE
from ..._packages.installer import PackageInstaller, scratch
from ..._packages.model import Order, Package, Repository, Transaction, UnavailableError, View
from ..._system import ledger
from ..._system.ledger import HEADER, File
from ..._system.ledger_notes import RocmReleaseNote
from ..._verify import rocm

_HOME = Path("/opt/rocm")
_PROFILE, _LOADER = "/etc/profile.d/gpulab-rocm.sh", ROCM_LOADER_FILE
_ANOTHER_RELEASE = "name another rocm_driver_version"


@dataclass
class RocmReleases:
    installer: PackageInstaller
    request: RocmRequest
    act: bool
    steps: list[str] = field(default_factory=list)

    def install(self) -> None:
        default_before = os.path.realpath(_HOME) if _HOME.is_symlink() else None
        sets_default = self.request["releases"] and self.request["sets_default"]
        try:
            # The Core SDK goes first: a classic release would make its parent folder a link.
            for release in sorted(self.request["releases"], key=lambda each: Path(each["folder"]).parent != _HOME):
                wanted = self._lacking(release)
                if wanted:
                    self._install(release, wanted)
                self._link_bare_names(release)
        finally:  # AMD's packages point the link at the newest release, even if their installation then fails.
            if not sets_default and default_before and os.path.realpath(_HOME) != default_before:
                _point_home_at(default_before)
        if sets_default:
            self._make_default(self.request["releases"][0]["folder"])
        if self.steps and self.act:
            must("Indexing the libraries", "ldconfig")

    def require_unused(self) -> None:
        users = activity.mappers(Sysroot(), [self._noted[each]["folder"] for each in self._going])
        if users:
            raise StackError(f"ROCm {listing(self._going)} is in use by process {listing(users)}. Run again later.")

    def remove(self, keeping: Sequence[str] = ()) -> None:
        """`keeping` are files of the ledger that stay even if all releases go."""
        own, named = self.installer.ledger, self.request["named"]
        going = self._going
        if not going and (named or not (own.packages or own.files)):
            return
        self.steps.append(f"remove ROCm {listing(going)}".strip())
        names = {name for each in going for name in self._noted[each]["packages"]}
        with scratch("offline") as folder:
            view = self.installer.manager.offline(folder)
            removal = self.installer.partial_removal if named else self.installer.removal
            order = removal(view, lambda each: each.name in names)
            if self.act:
                self._remove(view, order, going, keeping)

    def _remove(self, view: View, order: Order, going: list[str], keeping: Sequence[str]) -> None:
        own = self.installer.ledger
        kept = {version: each for version, each in self._noted.items() if version not in going}
        shared = {file for each in kept.values() for file in each["files"]}
        files = {file for each in going for file in self._noted[each]["files"]} - shared
        own.delete(file for file in files if file.startswith("/opt/"))
        if not self.request["named"]:
            self.installer.remove(view, order, keeping)
        elif order.remove:
            view.apply(order)
        own.delete(files)
        default = ledger.read(_LOADER)
        if default and not os.path.isdir(default.content.splitlines()[-1]):
            own.delete([_PROFILE, _LOADER])
            for other in list(kept.values())[-1:]:
                self._make_default(other["folder"])
        own.note(releases=kept)
        must("Indexing the libraries", "ldconfig")

    @property
    def _noted(self) -> dict[str, RocmReleaseNote]:
        return self.installer.ledger.notes.get("releases", {})

    @property
    def _going(self) -> list[str]:
        return [each for each in self._noted if any(is_within(each, name) for name in self.request["named"] or [""])]

    def _note_of(self, release: PlannedRocmRelease) -> RocmReleaseNote:
        return self._noted.get(
            release["version"], {"folder": release["folder"], "packages": [], "files": [], "begun": []}
        )

    def _note(
        self,
        release: PlannedRocmRelease,
        *,
        packages: Iterable[str] = (),
        files: Iterable[str] = (),
        begun: Iterable[str] | None = None,
    ) -> None:
        """Add these packages and files to a release's note. `begun` replaces that list, if it is given."""
        note = self._note_of(release).copy()
        note["packages"], note["files"] = sorted({*note["packages"], *packages}), sorted({*note["files"], *files})
        if begun is not None:
            note["begun"] = sorted(begun)
        self.installer.ledger.note(releases={**self._noted, release["version"]: note})

    def _lacking(self, release: PlannedRocmRelease) -> list[str]:
        """The packages to install. A part that is in the release's folder needs none, whoever put it there."""
        folder, installed = Path(release["folder"]), self.installer.manager.installed()
        names = [name for part in release["parts"] if not rocm.files([folder], part) for name in part["packages"]]
        # AMD's names without a version fill the same folder, and the two kinds cannot be mixed there.
        bare = release["suffix"] and is_within(_unversioned(installed), release["suffix"])

        def spelt(name: str) -> str:
            return name[: -len(release["suffix"])] if bare else name

        present = {each.name for each in installed}
        extras = [name for name in map(spelt, release["packages"]) if name not in present]
        begun = self._note_of(release)["begun"]
        return list(dict.fromkeys([*map(spelt, names), *extras, *begun]))

    def _install(self, release: PlannedRocmRelease, names: list[str]) -> None:
        installer, version = self.installer, release["version"]
        repository = release["repository"]
        if not repository:
            raise StackError(f"ROCm {version} lacks {listing(names)}, and this role has no packages of that release.")
        if Path(release["folder"]).parent == _HOME and _HOME.is_symlink():
            raise StackError(
                f"ROCm {version} goes inside {_HOME}, which is now a link to {os.path.realpath(_HOME)}. Remove the "
                f"releases that are installed as {_HOME}-X.Y.Z first, or leave ROCm inside the environments with "
                "rocm_driver_libraries: false."
            )
        if self.act and installer.manager.unfinished():
            if any(name.startswith("amdgpu") for name in installer.manager.unfinished()):
                raise StackError("amdgpu-dkms is half installed. Run again when the driver's change can be finished.")
            installer.manager.repair()
        with self._rehearsed(release, repository, names) as (view, repositories, order, transaction):
            installer.provide(view, transaction.added)
            self.steps.append(f"install ROCm {version} ({listing(names)})")
            if not self.act:
                return
            view.download(order)
            installed = installer.manager.installed()
            bare = _unversioned(installed)
            # With a classic repository left on, the host's next upgrade would move that other ROCm to this release.
            other = release["suffix"] and bare and not is_within(bare, release["suffix"])
            installer.enable(view, repositories[1:] if other else repositories)
            before = {each.name for each in installed}
            mark = release["suffix"] or ".".join(version.split(".")[:2])
            own = [
                each.name
                for each in transaction.added
                if each.name not in before and (mark in each.name or each.name in names)
            ]
            self._note(release, begun=names, packages=own, files=() if other else view.files_of(repositories[0]))
            installer.install(view, order, transaction)
            self._note(release, begun=[])

    @contextlib.contextmanager
    def _rehearsed(
        self, release: PlannedRocmRelease, repository: PlannedRepository, names: list[str]
    ) -> Iterator[tuple[View, list[Repository], Order, Transaction]]:
        """Rehearse with AMD's repository alone, and if that fails on Enterprise Linux, with EPEL too."""
        rows = [repository, *filter(None, [self.request["spare"]])]
        for count in range(1, len(rows) + 1):
            repositories = [*map(self.installer.repository, rows[:count])]
            with self.installer.view(repositories) as view:
                order = _order(view, release, repository["name"], names)
                try:
                    transaction = view.rehearse(order)
                except UnavailableError as error:
                    if count < len(rows):
                        continue
                    advice = "\nAMD's packages may need the CRB repository. Enable it." if len(rows) > 1 else ""
                    raise StackError(f"{error}{advice}") from error
                driver = [
                    each.name
                    for each in (*transaction.added, *transaction.removed)
                    if re.match("amdgpu-dkms|rock-dkms", each.name)
                ]
                if driver:
                    raise StackError(
                        f"{listing(names)} would change the kernel driver ({listing(driver)}), so it is not installed."
                    )
                self.installer.vet(transaction, order, disk="/opt")
                yield view, repositories, order, transaction
                return

    def _link_bare_names(self, release: PlannedRocmRelease) -> None:
        """Add links such as librocblas.so. Frameworks open those, and AMD ships them only in development packages."""
        links = {}
        for path in map(Path, rocm.libraries([Path(release["folder"])], release["parts"])):
            if not path.name.endswith(".so"):
                links[f"{path.parent}/{path.name.partition('.so')[0]}.so"] = File(path.name, link=True)
        if links:
            trust.require(f"{release['folder']}/lib", _ANOTHER_RELEASE)
            self.steps.append(f"add unversioned links to the libraries of ROCm {release['version']}")
            if self.act:
                self._note(release, files=links)
                self.installer.ledger.write(links)

    def _make_default(self, folder: str) -> None:
        for part in ("bin", "lib"):  # Root's shells and programs will take theirs from there too.
            trust.require(f"{folder}/{part}", _ANOTHER_RELEASE)
        files = {
            _PROFILE: File(
                f'{HEADER}case ":$PATH:" in *":{folder}/bin:"*) ;; *) export PATH="{folder}/bin:$PATH" ;; esac\n'
            ),
            _LOADER: File(f"{HEADER}{folder}/lib\n"),
        }
        astray = _HOME.is_symlink() and os.path.realpath(_HOME) != folder
        if ledger.differing(files) or astray:
            self.steps.append(f"make {folder} the default")
        if self.act:
            self.installer.ledger.write(files)
        if self.act and astray:
            _point_home_at(folder)


def _point_home_at(folder: str) -> None:
    attempt("update-alternatives", "--set", "rocm", folder)
    if os.path.realpath(_HOME) != folder:
        ledger.put(str(_HOME), File(folder, link=True))


def _unversioned(installed: list[Package]) -> str:
    """The release that someone installed under AMD's names without a version; empty if there is none."""
    return next((each.release for each in installed if each.name == "rocm-core"), "")


def _order(view: View, release: PlannedRocmRelease, repository: str, names: list[str]) -> Order:
    """Order each package in its newest version of this release, from AMD's repository.

    A classic repository holds one release. The Core SDK's holds many, under names that lack the patch number.
    """
    offers = [each for each in view.offers(names) if each.repository == repository]
    fitting = [each for each in offers if release["suffix"] or is_within(each.release, release["version"])]
    newest = {each.name: each for each in sorted(fitting, key=lambda each: each.age)}
    missing = [name for name in names if name not in newest]
    if missing:
        raise StackError(
            f"AMD's repository for ROCm {release['version']} on this system has no {listing(missing)}. Name "
            "another rocm_driver_version."
        )
    return Order([*(Package(each.name, each.version) for each in newest.values()), *map(Package, release["needs"])])
