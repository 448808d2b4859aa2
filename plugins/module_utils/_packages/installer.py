"""Getting packages safely: no rival repository, a rehearsal first, and a record of what was added."""

from __future__ import annotations

import contextlib
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence, TypeVar

from .._base import progress, traffic
from .._base.errors import StackError
from .._base.secret import Login, from_no_log_option, logins
from .._base.text import listing, redact, size
from .._contracts.changes import PackageChange
from .._contracts.system_calls import SystemAccess, SystemCall
from .._contracts.system_requests import PlannedRepository, RepositoryAddress, repository_id
from .._contracts.system_results import SystemResult
from .._system.ledger import Ledger
from .apt import Apt
from .bundled_repositories import LASTING, BundledRepositories
from .dnf import Dnf
from .model import HostRepository, Manager, Order, Package, Repository, Transaction, View

# Only the holder of the host's lock works here, so it may delete whatever a killed run has left.
_SCRATCH = Path("/var/cache/gpulab-scratch")
Result = TypeVar("Result", bound=SystemResult)


@contextlib.contextmanager
def scratch(name: str) -> Iterator[Path]:
    folder = _SCRATCH.with_name(f"{_SCRATCH.name}-{name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _versions(packages: Sequence[Package]) -> dict[str, str]:
    """By name. rpm can have several versions of one package, such as the kernel."""
    found: dict[str, list[str]] = {}
    for each in packages:
        found.setdefault(each.name, []).append(each.version)
    return {name: ", ".join(sorted(versions)) for name, versions in found.items()}


@dataclass
class PackageInstaller:
    manager: Manager
    ledger: Ledger
    removes_conflicts: bool
    role: str
    addresses: Mapping[str, RepositoryAddress]  # By `repository_id`.
    logins: Mapping[str, Login]  # By mirror.
    bundle: BundledRepositories | None = None
    _before: dict[str, str] | None = field(default=None, init=False)  # The host's packages, once a change is in view.
    _expected: dict[str, str | None] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, call: SystemCall, access: SystemAccess, ledger: str = "") -> PackageInstaller:
        """The installer for one call. `ledger` names another ledger than the role's, for a part that goes alone."""
        return cls(
            Dnf() if call["request"]["manager"] == "dnf" else Apt(),
            Ledger.of(ledger or call["role"]),
            call["settings"]["remove_conflicts"],
            call["role"],
            access["repositories"],
            logins(from_no_log_option(access["mirrors"])),
            BundledRepositories(**access["bundle"]) if access["bundle"] else None,
        )

    def repository(self, planned: PlannedRepository) -> Repository:
        login = self.logins.get(planned["mirror"])
        return Repository(
            name=planned["name"],
            id=repository_id(planned),
            twins=planned.get("twins", ""),
            rivals=planned.get("rivals", ""),
            suite=planned.get("suite", Repository.suite),
            release=planned.get("release", ""),
            priority=planned.get("priority", Repository.priority),
            only=planned.get("only", ()),
            **self.addresses[repository_id(planned)],
            **(vars(login) if login else {}),
        )

    @property
    def _consent(self) -> str:
        return f"or set {self.role}_remove_conflicts: true"

    @contextlib.contextmanager
    def view(self, ours: Sequence[Repository], parts: Sequence[str] = (), hide: str = "") -> Iterator[View]:
        """Open a view with our repositories. `hide` is a pattern for those of the host that must not take part."""
        twins = [entry for each in ours for entry in self._twins(each)]
        rivals = self._rivals(ours)
        if rivals and not self.removes_conflicts:
            raise StackError(
                f"Another repository is in the way: {redact(listing(map(str, rivals)))}. It brings the same software "
                f"from elsewhere, or is not signed by the expected key. Disable it, {self._consent}."
            )
        hidden = [*twins, *rivals, *(entry for entry in self.manager.entries() if hide and re.search(hide, entry.url))]
        with self.bundle.opened(ours) if self.bundle else contextlib.nullcontext(), scratch("view") as folder:
            with progress.step("reading the package repositories", traffic.downloaded()):
                view = self.manager.view(folder, ours, hidden, parts)
            yield view

    def provide(self, view: View, packages: Sequence[Package]) -> None:
        """Under a bundle, see that it can supply the packages. Call it for all that a change may fetch, beforehand."""
        if self.bundle and packages:
            self.bundle.provide(view, packages)

    def enable(self, view: View, ours: Sequence[Repository]) -> None:
        """Put the repositories on the host. One that it has already is adopted, and gets no second entry."""
        self.manager.disable(self._rivals(ours))
        self.ledger.write(view.component_files())
        for repository in ours:
            files = view.files_of(repository)
            if self._twins(repository):
                self.ledger.delete(files)
            else:
                self.ledger.write(files)

    def mend(self, *, act: bool) -> list[str]:
        """Correct the repository files of every role, without the network. Return the steps that this takes."""
        due = [(each, self.manager.mended(each.files)) for each in (self.ledger, *self.ledger.others())]
        for ledger, files in due if act else ():
            if files:
                ledger.write(files, derived=True)
        return ["correct the package sources of gpulab.stack"] if any(files for __, files in due) else []

    def after_mending(self, work: Callable[[], Result], *, act: bool) -> Result:
        """Run `mend` and then a role's `work`. Its result gains the step of mending, and the ledger's warnings."""
        only_gathers = self.bundle is not None and not self.bundle.lasts  # Making a bundle changes no host.
        mended = [] if only_gathers else self.mend(act=act)
        result = work()
        result["changed"] = bool(mended) or result["changed"]
        result["steps"] = [*mended, *result["steps"]]
        result["notes"] = [*result["notes"], *self.ledger.warnings]
        result["package_changes"] = self.package_changes(made=act) if result["steps"] else []
        return result

    def package_changes(self, *, made: bool) -> list[PackageChange]:
        """How the host's packages have changed during this call, or else how its rehearsals would change them."""
        before = self._before
        if before is None:
            return []
        after = _versions(self.manager.installed()) if made else {**before, **self._expected}
        return [
            PackageChange(name=name, kind="system", old=before.get(name), new=after.get(name))
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]

    def _expect(self, transaction: Transaction) -> None:
        if self._before is None:
            self._before = _versions(self.manager.installed())
        self._expected.update(dict.fromkeys(each.name for each in transaction.removed))
        self._expected.update(_versions(transaction.added))

    def _twins(self, repository: Repository) -> list[HostRepository]:
        def is_twin(entry: HostRepository) -> bool:
            bare = re.sub(r"(?<=://)[^/]*@", "", entry.url)
            return bare == repository.url or bool(repository.twins and re.search(repository.twins, bare))

        return list(filter(is_twin, self.manager.entries()))

    def _rivals(self, ours: Sequence[Repository]) -> list[HostRepository]:
        rivals = []
        for repository in ours:
            twins = self._twins(repository)
            others = [entry for entry in self.manager.entries() if entry not in twins]
            rivals += [entry for entry in twins if not self.manager.is_sound(entry, repository)]
            rivals += [entry for entry in others if repository.rivals and re.search(repository.rivals, entry.url)]
        return list({(entry.file, entry.place): entry for entry in rivals}.values())

    def vet(
        self,
        transaction: Transaction,
        order: Order,
        expendable: Callable[[Package], bool] = lambda __: False,
        disk: str = "/usr",
    ) -> None:
        """Refuse what nobody asked for: taking other software along, breaking a hold, or filling the disk."""
        along = [each.name for each in transaction.removed if each not in order.remove and not expendable(each)]
        if along and not self.removes_conflicts:
            raise StackError(f"This change would also remove {listing(along)}. Remove that yourself, {self._consent}.")
        others = self.manager.held() - set(self.ledger.holds)
        held = [each.name for each in (*transaction.added, *transaction.removed) if each.name in others]
        if held and not self.removes_conflicts:
            raise StackError(
                f"This run must change {listing(held)}, which someone has put on hold. Release the hold, "
                f"{self._consent}."
            )
        free = shutil.disk_usage(disk).free
        if free < transaction.bytes:
            raise StackError(f"The packages need {size(transaction.bytes)} under {disk}, and {size(free)} is free.")
        self._expect(transaction)

    def install(self, view: View, order: Order, transaction: Transaction, lasting: Sequence[Package] = ()) -> None:
        """Carry out an order, and list the new packages as ours. The `lasting` ones, such as a kernel, are not."""
        if transaction.added or transaction.removed:
            before = {package.name for package in (*self.manager.installed(), *lasting)}
            self.ledger.add_packages(each.name for each in transaction.added if each.name not in before)
            view.apply(order)

    def hold_only(self, names: Sequence[str]) -> None:
        """Hold these packages, and release our other holds. A hold that someone else set is not listed as ours."""
        held, stale = self.manager.held(), sorted(set(self.ledger.holds).difference(names))
        if stale:
            self.manager.unhold(stale)
        self.ledger.holds = sorted(name for name in names if name not in held or name in self.ledger.holds)
        self.ledger.save()
        if names:
            self.manager.hold(names)

    def removal(self, view: View, essential: Callable[[Package], bool]) -> Order:
        """The order that removes our packages: all, or only the essential ones if other software needs the rest."""
        own = [package for package in self.manager.installed() if package.name in self.ledger.packages]
        order = Order(remove=own, purge=True)
        if own and not set(view.rehearse(order).removed) <= set(own):
            order = Order(remove=list(filter(essential, own)), purge=True)
            self.vet(view.rehearse(order), order)
        self._expect(Transaction(removed=order.remove))
        return order

    def partial_removal(self, view: View, is_part: Callable[[Package], bool]) -> Order:
        """The order that removes only these packages. It is refused if it would take others along."""
        order = Order(remove=list(filter(is_part, self.manager.installed())), purge=True)
        if order.remove:
            self.vet(view.rehearse(order), order)
        return order

    def remove(self, view: View, order: Order, keeping: Sequence[str] = ()) -> None:
        """Carry out a removal, and delete all of the ledger's files except those that it is `keeping`."""
        if order.remove:
            view.apply(order)
        self.hold_only([])
        shared = {file for other in self.ledger.others() for file in other.files}
        for file in set(self.ledger.files) - shared:
            if Path(file).is_file():
                self.manager.forget_key(file)
        self.ledger.delete(set(self.ledger.files).difference(keeping))
        self.ledger.packages = []
        self.ledger.save()
        if not any(other.packages for other in self.ledger.others()):
            shutil.rmtree(LASTING, ignore_errors=True)
