"""What the probes print. They run as programs of their own, so their answers arrive as JSON."""

from __future__ import annotations

from typing import Literal, TypedDict


class OfferedDevice(TypedDict):
    """A card that the vendor's runtime offers to this process."""

    ordinal: int
    address: str
    pci_id: str


class CudaDevice(OfferedDevice, total=False):
    computes: bool  # Only for a card on which the probe was asked to run its kernel.


class CudaAnswer(TypedDict, total=False):
    closed_nodes: list[str]  # The device nodes that this user may not open.
    devices: list[CudaDevice]  # Absent if the driver did not start.
    error: str
    status: int  # The driver's code for that error. Absent if its library did not load.


class ClosedNode(TypedDict):
    node: str
    error: str
    group: str


class KfdNode(TypedDict):
    address: str
    pci_id: str
    uuid: str
    closed: list[ClosedNode]  # Its render node, if this user may not open that.


class KfdDevice(KfdNode, OfferedDevice):
    """A node that the runtime offers."""


class KfdAnswer(TypedDict):
    closed: list[ClosedNode]  # /dev/kfd, if this user may not open it.
    nodes: list[KfdNode]
    devices: list[KfdDevice]
    load_errors: dict[str, str]  # By the library's path.
    lacked_by_xla: dict[str, str]  # The path of each missing file, by its name.


ProbeFault = Literal["wrong-numbers"]


class ProbeEvent(TypedDict, total=False):
    """One line of a framework's probe. Each stage announces its steps, and then passes or fails."""

    begun: str | None  # A stage starts. None follows the last one.
    step: str  # What the probe does next, in words for a message.
    passed: str
    found: object  # A mapping whose type depends on the stage.
    warning: str  # Whole sentences about what the stage passes without.
    failed: str
    error: str
    fault: ProbeFault  # For the failures that the caller must tell apart.
    trace: str


class ImportRequest(TypedDict):
    framework: str  # The module to import first. Empty in a plain environment.
    pip: list[str]  # The names of packages.
    conda: list[str]
    deeper: dict[str, list[str]]  # By package, more modules to import if it has them.
    skipped_modules: list[str]
    seconds: int  # For each module.


class ImportEnding(TypedDict):
    """How an import failed."""

    error: str  # Empty if Python died or hung.
    status: int | None  # The process's, as in `Completed`.
    log: str


class ImportEvent(TypedDict, total=False):
    """One line of the import probe. It lists the modules first, and then their outcomes in the same order."""

    modules: list[tuple[str, str]]  # Each is a package and one of its modules.
    outcomes: list[ImportEnding | None]  # None for a module that imports.
