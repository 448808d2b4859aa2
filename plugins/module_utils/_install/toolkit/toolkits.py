"""System CUDA toolkits side by side, with one default."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

from ..._base import trust
from ..._base.commands import attempt, must
from ..._base.errors import StackError
from ..._base.sysroot import Sysroot
from ..._base.text import is_within, listing
from ..._contracts.facts import ToolkitFacts
from ..._contracts.system_calls import ToolkitsAnswer, ToolkitsSettings
from ..._contracts.system_requests import LibraryName, LibraryRequest, PlannedToolkit, ToolkitsRequest
from ..._contracts.system_results import ProvenToolkit
from ..._detect import activity, nvidia_software
from ..._packages.installer import PackageInstaller, scratch
from ..._packages.model import Order, Package, Transaction, UnavailableError, View
from ..._system import ledger
from ..._system.ledger import HEADER, File
from ..._system.ledger_notes import LibraryNote, ToolkitNote
from ..driver import nvidia_driver, nvidia_packages
from . import libraries, placed, toolkit_proof

_DEFAULT = Path("/usr/local/cuda")
_OWN_PACKAGE = re.compile(r"cuda-|libcu|libnpp|libnv|nsight-|gds-")
_PROFILE = """export CUDA_HOME=/usr/local/cuda
case ":$PATH:" in *":$CUDA_HOME/bin:"*) ;; *) export PATH="$CUDA_HOME/bin:$PATH" ;; esac
"""
_FILES = {
    "/etc/profile.d/gpulab-cuda.sh": File(HEADER + _PROFILE),
    "/etc/ld.so.conf.d/000-gpulab-cuda.conf": File(f"{HEADER}{_DEFAULT}/lib64\n"),
}


@dataclass
class Toolkits:
    installer: PackageInstaller
    request: ToolkitsRequest
    settings: ToolkitsSettings
    act: bool
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def perform(self) -> ToolkitsAnswer:
        return self.remove() if self.settings["state"] == "absent" else self.install()

    def install(self) -> ToolkitsAnswer:
        toolkits = self.request["toolkits"]
        if _DEFAULT.exists() and not _DEFAULT.is_symlink():
            raise StackError(f"{_DEFAULT} is a folder, so it cannot point to a default. Rename it to {_DEFAULT}-X.Y.")
        # We write there, and root's shells and programs will take their programs and libraries from the default.
        for toolkit, part in itertools.product(toolkits, ("bin", "include", "lib64")):
            trust.require(_folder(toolkit["version"]) / part, "name another cuda_toolkit_version")
        lacking = [each for each in toolkits if self._lacks_package(each)]
        wishes = [(each, wish) for each in toolkits for wish in each["libraries"] if self._lacks_library(each, wish)]
        if self.act and not self.settings["archive"] and any(wish["archive"] for __, wish in wishes):
            return {**self._result([]), "needs_archive": True}
        before = os.path.realpath(_DEFAULT) if _DEFAULT.exists() else None
        if lacking or wishes:
            self._fetch(lacking, wishes)
        self._make_default(toolkits[0]["version"], before)
        if self.steps and self.act:
            must("Indexing the libraries", "ldconfig")
        return self._result([self._prove(each) for each in toolkits] if self.act else [])

    def remove(self) -> ToolkitsAnswer:
        own, named = self.installer.ledger, self.request["named"]
        going = [version for version in own.toolkits if version in named or not named]
        everything = len(going) == len(own.toolkits)
        if not going and (named or own.is_empty):
            return self._result([])
        self.steps.append(f"remove CUDA {listing(going)}".strip())
        with scratch("offline") as folder:
            view = self.installer.manager.offline(folder)
            marks = [f"-{version.replace('.', '-')}-" for version in going]

            def is_part(package: Package) -> bool:
                return package.name in own.packages and any(mark in f"{package.name}-" for mark in marks)

            removal = self.installer.removal if everything else self.installer.partial_removal
            order = removal(view, is_part)
            if self.act:
                self._require_unused(going)
                self._remove(view, order, going, everything=everything)
        return self._result([])

    def _remove(self, view: View, order: Order, going: list[str], *, everything: bool) -> None:
        own = self.installer.ledger
        default = next((each for each in going if os.path.realpath(_DEFAULT) == str(_folder(each))), None)
        displaced = own.toolkits[default].get("displaced") if default else None
        for version in going:
            for name, library in own.toolkits[version]["libraries"].items():
                if self._is_replaced(version, name):
                    self.warnings.append(
                        f"The {name} in {_folder(version)} stays: someone replaced the one that this role installed."
                    )
                else:
                    _delete(_folder(version), library["files"])
        if everything:
            self.installer.remove(view, order)
        elif order.remove:
            view.apply(order)
        own.note_toolkits(dict.fromkeys(going))
        if displaced and os.path.isdir(displaced):
            _point_default_at(Path(displaced))
        elif default and _DEFAULT.is_symlink() and not _DEFAULT.exists():
            _DEFAULT.unlink()
        must("Indexing the libraries", "ldconfig")

    def _require_unused(self, versions: list[str]) -> None:
        users = activity.mappers(Sysroot(), [str(_folder(version)) for version in versions])
        if users:
            raise StackError(f"CUDA {listing(versions)} is in use by process {listing(users)}. Run again later.")

    def _lacks_package(self, toolkit: PlannedToolkit) -> bool:
        """Whether it must be installed. A toolkit that came in another way, as from a runfile, counts as present."""
        begun = self._note(toolkit["version"]).get("installing")
        return bool(begun) or not (_folder(toolkit["version"]) / "bin/nvcc").exists()

    def _lacks_library(self, toolkit: PlannedToolkit, wish: LibraryRequest) -> bool:
        have = self._note(toolkit["version"])["libraries"].get(wish["name"])
        ours = have and have["files"] and not self._is_replaced(toolkit["version"], wish["name"])
        if not ours and _has(toolkit["version"], wish["name"]):
            return self._replaces_foreign(toolkit["version"], wish)
        if not have or not all(os.path.lexists(_folder(toolkit["version"]) / name) for name in have["files"]):
            return True
        if wish["archive"] or have["archive"]:
            return bool(wish["archive"] != have["archive"])
        return have["families"] != wish["families"] or not is_within(have["version"], wish["version"])

    def _is_replaced(self, cuda: str, library: LibraryName) -> bool:
        noted = self._note(cuda)["libraries"][library]
        return placed.is_replaced(_folder(cuda), noted, _version_in(cuda, library))

    def _replaces_foreign(self, cuda: str, wish: LibraryRequest) -> bool:
        """Whether to replace a library that someone else put there. It stays unless the user asks for another."""
        found = _version_in(cuda, wish["name"])
        if not wish["archive"] and is_within(found or "", wish["version"]):
            return False
        if not self.installer.removes_conflicts:
            raise StackError(
                f"{_folder(cuda)} has a {wish['title']} {found or ''} that this role did not put there. Remove it, "
                "or set cuda_toolkit_remove_conflicts: true."
            )
        return True

    def _note(self, version: str) -> ToolkitNote:
        return self.installer.ledger.toolkits.get(version, {"libraries": {}})

    def _note_installing(self, toolkits: list[PlannedToolkit], *, installing: bool) -> None:
        self.installer.ledger.note_toolkits(
            {each["version"]: {**self._note(each["version"]), "installing": installing} for each in toolkits}
        )

    def _fetch(self, lacking: list[PlannedToolkit], wishes: list[tuple[PlannedToolkit, LibraryRequest]]) -> None:
        installer, repositories = self.installer, [self.installer.repository(self.request["repository"])]
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(scratch("libraries"))
            if self.act and lacking and installer.manager.unfinished():
                self._repair()
            online = lacking or not all(wish["archive"] for __, wish in wishes)
            view = stack.enter_context(installer.view(repositories)) if online else installer.manager.offline(folder)
            order = Order([Package(each["package"]) for each in lacking])
            transaction = self._rehearse(view, order) if lacking else Transaction()
            self.steps += [f"install CUDA {each['version']}" for each in lacking]
            # Everything is on the disk and unpacked before the first change.
            ready = [self._obtain(view, each, wish, folder / str(n)) for n, (each, wish) in enumerate(wishes)]
            if not self.act:
                return
            for (toolkit, wish), (__, parts) in zip(wishes, ready):
                self._require_room(toolkit["version"], wish, parts)
            # A job opens parts of cuDNN only when it first needs them, so it would get those of the new version.
            self._require_unused([each["version"] for each, wish in wishes if _has(each["version"], wish["name"])])
            if lacking:
                view.download(order)
                _require_no_gpu_container(transaction)
                installer.enable(view, repositories)
                self._note_installing(lacking, installing=True)
                installer.install(view, order, transaction)
                self._note_installing(lacking, installing=False)
            for (toolkit, wish), (version, parts) in zip(wishes, ready):
                self._place(toolkit["version"], wish, version, parts)

    def _require_room(self, cuda: str, wish: LibraryRequest, parts: Iterable[str]) -> None:
        """Refuse to overwrite someone's files. A library that came without its header is only noticed here."""
        noted = self._note(cuda)["libraries"].get(wish["name"])
        ours = noted["files"] if noted and not self._is_replaced(cuda, wish["name"]) else []
        theirs = [name for name in parts if name not in ours and os.path.lexists(_folder(cuda) / name)]
        if theirs and not self.installer.removes_conflicts:
            raise StackError(
                f"{_folder(cuda)} has {listing(theirs[:3])}, which this role did not put there. Remove that "
                f"{wish['title']}, or set cuda_toolkit_remove_conflicts: true."
            )

    def _repair(self) -> None:
        manager = self.installer.manager
        unfinished = manager.unfinished()
        driver = [each.name for each in manager.installed() if each.name in unfinished and nvidia_packages.owns(each)]
        if driver:
            raise StackError(f"The driver's {listing(driver)} is half installed. Run the nvidia_driver role first.")
        manager.repair()

    def _rehearse(self, view: View, order: Order) -> Transaction:
        names = [each.name for each in order.install]
        missing = set(names).difference(each.name for each in view.offers(names))
        if missing:
            raise StackError(
                f"NVIDIA's repository for this system has no {listing(sorted(missing))}. Name another version."
            )
        transaction = view.rehearse(order)
        nvidia_packages.require_driver_untouched(transaction, names)
        self.installer.vet(transaction, order)
        self.installer.provide(view, transaction.added)
        return transaction

    def _obtain(
        self, view: View, toolkit: PlannedToolkit, wish: LibraryRequest, folder: Path
    ) -> tuple[str, dict[str, Path | str]]:
        """Download and unpack a library into the folder. Return its version, and its parts by their place."""
        folder.mkdir()
        if wish["archive"]:
            self.steps.append(f"put the archive's {wish['title']} into CUDA {toolkit['version']}")
            if self.act and self.settings["archive"]:
                libraries.extract(Path(self.settings["archive"]), folder)
            return "", libraries.contents(folder) if self.act else {}
        try:
            packages = libraries.choose(view, wish, toolkit["version"])
        except UnavailableError as error:
            if wish["version"]:
                raise
            self.warnings.append(f"{error} {wish['otherwise']}")
            return "", {}
        self.installer.provide(view, packages)
        self.steps.append(f"put {wish['title']} {packages[0].release} into CUDA {toolkit['version']}")
        if not self.act:
            return packages[0].release, {}
        view.fetch(packages, folder)
        for file in list(folder.iterdir()):
            self.installer.manager.unpack(file, folder)
            file.unlink()
        return packages[0].release, libraries.contents(folder)

    def _place(self, cuda: str, wish: LibraryRequest, version: str, parts: dict[str, Path | str]) -> None:
        """Put a library into a toolkit. One that cannot be had is noted too, so that the next run needs no network."""
        note = self._note(cuda)
        is_ours = wish["name"] in note["libraries"] and not self._is_replaced(cuda, wish["name"])
        old = note["libraries"][wish["name"]]["files"] if is_ours else []

        def record(library: LibraryNote) -> None:
            note["libraries"][wish["name"]] = library
            self.installer.ledger.note_toolkits({cuda: note})

        record({"version": version, "archive": None, "files": sorted({*old, *parts}), "families": None})
        libraries.place(parts, _folder(cuda))
        _delete(_folder(cuda), set(old).difference(parts))
        files, stamps = sorted(parts), placed.stamps(_folder(cuda), parts)
        record(
            {
                "version": version,
                "archive": wish["archive"],
                "files": files,
                "families": wish["families"],
                "stamps": stamps,
            }
        )

    def _make_default(self, version: str, before: str | None) -> None:
        """Point /usr/local/cuda at this version. `before` is where it led before any package was installed."""
        folder = _folder(version)
        if self.act and before and before != str(folder):
            self.installer.ledger.note_toolkits({version: {**self._note(version), "displaced": before}})
        if os.path.realpath(_DEFAULT) != str(folder):
            self.steps.append(f"make {folder} the default")
            if self.act:
                _point_default_at(folder)
        if ledger.differing(_FILES):
            self.steps.append("set the paths for login shells and the loader")
            if self.act:
                self.installer.ledger.write(_FILES)

    def _prove(self, toolkit: PlannedToolkit) -> ProvenToolkit:
        """Prove a toolkit, unless it was proven with the same libraries, driver and cards, and nothing changed."""
        version, note = toolkit["version"], self._note(toolkit["version"])
        present = sorted(name for name, library in note["libraries"].items() if library["files"])
        cards = self.request["addresses"] if self.settings["verify"] == "compute" else []
        circumstances: list[object] = [note["libraries"], self.settings["driver"], self.request["capabilities"], cards]
        last = note.get("proved")
        if last and last["circumstances"] == circumstances and (last["verified"] or not cards) and not self.steps:
            return {"version": version, "verified": last["verified"], "proof": last["proof"]}
        result = toolkit_proof.prove(_folder(version), present, self.request["capabilities"], cards)
        self.installer.ledger.note_toolkits({version: {**note, "proved": {**result, "circumstances": circumstances}}})
        return {"version": version, "verified": result["verified"], "proof": result["proof"]}

    def _result(self, proofs: list[ProvenToolkit]) -> ToolkitsAnswer:
        for proof in proofs:
            if found := _detected(proof["version"]):
                proof["path"], proof["default"] = found["path"], found["default"]
                proof["cudnn"], proof["nccl"] = found["cudnn"], found["nccl"]
        return {"changed": bool(self.steps), "steps": self.steps, "toolkits": proofs, "notes": self.warnings}


def _folder(version: str) -> Path:
    return Path(f"{_DEFAULT}-{version}")


def _point_default_at(folder: Path) -> None:
    # NVIDIA's packages register there, and would take a plain link back at their next update.
    attempt("update-alternatives", "--set", "cuda", folder)
    if os.path.realpath(_DEFAULT) != str(folder):
        ledger.put(str(_DEFAULT), File(str(folder), link=True))


def _detected(cuda: str) -> ToolkitFacts | None:
    return next((each for each in nvidia_software.toolkits(Sysroot()) if each["path"] == str(_folder(cuda))), None)


def _version_in(cuda: str, library: LibraryName) -> str | None:
    """The version that the library's header gives."""
    found = _detected(cuda)
    return found[library] if found else None


def _has(version: str, library: str) -> bool:
    return (_folder(version) / f"include/{library}.h").exists()


def _require_no_gpu_container(transaction: Transaction) -> None:
    """Refuse the distribution's packages while a container uses a GPU. They may reload systemd, which cuts it off."""
    others = [each.name for each in transaction.added if not _OWN_PACKAGE.match(each.name)]
    users = activity.containers(Sysroot(), nvidia_driver.SIGNS) if others else []
    if users:
        raise StackError(
            f"CUDA needs {listing(others[:5])}, whose installation may cut containers off from their GPUs, and "
            f"{listing(users)}. Run again when it has ended."
        )


def _delete(toolkit: Path, names: Sequence[str] | set[str]) -> None:
    for name in names:
        (toolkit / name).unlink(missing_ok=True)
