"""Everything that can be found out about a change of packages before making it."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Iterator, Sequence

from ..._base.errors import StackError
from ..._base.text import listing
from ..._packages.model import Order, Package, Repository, Transaction, UnavailableError, View
from ..._system import ledger, secure_boot
from ..._system.ledger import File
from .driver import Driver, PackageSource, Selection
from .kernel_packages import KernelPackages, require_no_new_kernel


@dataclass(frozen=True)
class Rehearsal:
    view: View
    source: PackageSource
    repositories: Sequence[Repository]
    tools: Order  # Installed first, while the old driver still runs.
    tools_transaction: Transaction
    selection: Selection
    replaced: list[Package]  # What the driver's own transaction removes or overwrites.
    added: list[Package]
    tool_files: dict[str, File]  # The tools' settings, which are written along with them.

    @property
    def changes(self) -> bool:
        return bool(self.tools_transaction.added or self.changes_the_driver or ledger.differing(self.tool_files))

    @property
    def changes_the_driver(self) -> bool:
        return bool(self.added or self.replaced or self.selection.runs_installer)


@contextlib.contextmanager
def rehearsed(driver: Driver) -> Iterator[Rehearsal]:
    """Rehearse with the best source that can supply the driver. Its view stays open during the block."""
    # pylint: disable=contextmanager-generator-missing-cleanup  # This is a context manager too, so it is always closed.
    refusal = None
    for source in driver.sources():
        with driver.installer_at_hand(), _view(driver, source) as (view, repositories):
            try:
                rehearsal = _rehearse(driver, source, view, repositories)
            except UnavailableError as error:
                if not source.prebuilt:
                    raise
                refusal = error
                continue
            if refusal:
                driver.warnings.append(
                    f"Prebuilt, signed modules are not available, so DKMS builds the modules. {refusal}"
                )
            driver.kernels = list(rehearsal.selection.kernels or driver.kernels)
            yield rehearsal
            return
    unbuilt = [kernel for kernel in driver.kernels if not driver.is_built(kernel)]
    if refusal and not (unbuilt and driver.version):
        raise refusal
    raise UnavailableError(
        f"The installed driver lacks a signed module for {listing(unbuilt)}. Take the newest patch "
        f"release with {driver.installer.ledger.role}_update: true. {refusal}"
    )


@contextlib.contextmanager
def _view(driver: Driver, source: PackageSource) -> Iterator[tuple[View, Sequence[Repository]]]:
    """A view with the source's repositories, and with one for DKMS if that is needed and the host has none."""
    spare = driver.request["dkms_repository"]
    with driver.installer.view(source.repositories, source.components, source.hide) as view:
        has_dkms = any(each.name == "dkms" for each in driver.installer.manager.installed())
        if not spare or has_dkms or not driver.needs_dkms(source) or view.offers(["dkms"]):
            yield view, source.repositories
            return
    repositories = [*source.repositories, driver.installer.repository(spare)]
    with driver.installer.view(repositories, source.components, source.hide) as view:
        yield view, repositories


def _rehearse(driver: Driver, source: PackageSource, view: View, repositories: Sequence[Repository]) -> Rehearsal:
    manager = driver.installer.manager
    installed = manager.installed()
    kernel = KernelPackages(driver.root, view, installed, driver.kernels)
    wanted = [*map(Package, manager.hold_tools if driver.is_managed() else ())]
    if driver.needs_dkms(source):
        wanted += kernel.to_build(driver.request["manager"], may_update_kernel=driver.may_update_kernel())
        wanted += map(Package, secure_boot.TOOLS if secure_boot.is_enforced(driver.root) else ())
    if source.names and any(map(driver.is_core, installed)):
        wanted += map(Package, manager.repack_tools)
    names = {each.name for each in installed}
    tools = Order([each for each in dict.fromkeys(wanted) if each.version or each.name not in names])
    tools_transaction = view.rehearse(tools) if tools.install else Transaction()

    selection = driver.select(view, source, tools.install)
    if kernel.update:
        kernels = [driver.kernels[0], kernel.update.kernel]
        selection = dataclasses.replace(selection, kernels=kernels, kernel_update=kernel.update.added)
    update = selection.kernel_update
    require_no_new_kernel([each for each in selection.transaction.added if each not in update], driver.kernels)
    driver.installer.vet(selection.transaction, selection.order, driver.owns)
    driver.warnings += kernel.warnings
    added = [each for each in selection.transaction.added if each not in tools_transaction.added]
    overwritten = {each.name for each in added if driver.owns(each) or each in update}
    replaced = [each for each in installed if each in selection.transaction.removed or each.name in overwritten]
    if not driver.is_managed() and any(map(driver.is_core, replaced)):
        raise StackError(
            f"Someone else installed the {driver.title}, and it cannot be made to work without replacing "
            f"{listing(each.name for each in replaced)}. Allow that with {driver.installer.ledger.role}_update: true."
        )
    # What is replaced is fetched too, as the way back.
    driver.installer.provide(view, [*tools_transaction.added, *added, *replaced])
    return Rehearsal(view, source, repositories, tools, tools_transaction, selection, replaced, added, kernel.files)
