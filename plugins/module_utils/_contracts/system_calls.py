"""What the controller sends to the modules that change the system, and what they answer.

A call joins the plan's request for a role with that role's settings.
"""

from __future__ import annotations

from typing import Literal, TypedDict, Union

from .bundled_files import BundledFile
from .choices import State
from .facts import NvidiaDriverFacts
from .system_requests import DockerRequest, DriverRequest, DriverRole, RepositoryAddress, RocmRequest, ToolkitsRequest
from .system_results import DriverResult, DriverStatus, ToolkitsResult

DriverStep = Literal[
    "look",  # Say what is needed, without asking any repository.
    "rehearse",  # Say what is needed, and check that the repositories can supply it.
    "apply",
    "upkeep",  # Only correct the package manager's settings.
    "idle",  # Only say whether the host is busy.
    "resumed",  # Resume the host in Slurm if we drained it there, and record that it is back in service.
]


class LockHolder(TypedDict):
    run: str  # The same for all calls of one task.
    operator: str  # As user@controller, for whoever finds the host locked.


class BundleOffer(TypedDict):
    """The vendors' repositories in a bundle."""

    lasts: bool  # Whether packages are installed from it. Otherwise the run only looks, and leaves nothing behind.
    indexes: dict[str, list[str]]  # The files of each repository's index, by `repository_id`.
    files: dict[str, BundledFile]
    uploads: dict[str, str]  # Where on the host the controller has put the files that were asked for.


class BundleDemand(TypedDict, total=False):
    """What a host needs from the controller before it can go on. It has one of these keys."""

    index: str  # The `repository_id` of a repository that the bundle lacks.
    packages: dict[str, list[str]]  # Files that the bundle lacks, each with its repository's id and its checksum.
    uploads: list[str]  # Files that the bundle has, and the host lacks.


class SystemAccess(TypedDict):
    """The options that go with every call."""

    holder: LockHolder
    repositories: dict[str, RepositoryAddress]  # By `repository_id`.
    mirrors: str | None  # Their addresses with their logins, in the encoding of a `no_log` option.
    bundle: BundleOffer | None


class DriverSettings(TypedDict):
    state: State
    desktop: bool
    update: bool
    remove_conflicts: bool
    services: list[str]
    verify: Literal["compute", "driver"]
    verify_user: str | None
    idle_command: str | None
    reboot: bool  # Whether this run will reboot the host if that is needed.
    drained: bool  # Whether the user's hook has just taken the host out of service.
    slurm: bool  # Whether Slurm's controller is asked about the host.
    slurm_drains: bool  # Whether a step that needs the host idle drains it in Slurm.
    in_site: bool  # Whether the environments are verified too before the host is resumed.
    verify_always: bool  # Verify the driver even if it does not change.


class DriverCall(TypedDict):
    role: DriverRole
    step: DriverStep
    request: DriverRequest
    settings: DriverSettings
    goes_on_after: list[DriverStatus]  # After these answers another call follows, so the host stays locked for it.


class StepAnswer(DriverResult):  # pylint: disable=duplicate-bases
    """What a host says after one step of a driver role."""

    upkeep: bool  # Whether the package manager's settings needed correcting.
    drained: bool  # Whether the host is out of service.
    lost: bool  # Whether a driver that worked is gone, and no other has been proven.
    boot_id: str


class _SoftwareCall(TypedDict):
    act: bool  # Otherwise the call is a rehearsal.


class ToolkitsSettings(TypedDict):
    state: State
    remove_conflicts: bool
    verify: Literal["compute", "compile"]
    driver: NvidiaDriverFacts | None  # The loaded one. A toolkit is proven again under each new driver.
    archive: str | None  # Where on the host the controller has put the user's cuDNN.


class ToolkitsCall(_SoftwareCall):
    role: Literal["cuda_toolkit"]
    request: ToolkitsRequest
    settings: ToolkitsSettings


class ToolkitsAnswer(ToolkitsResult, total=False):
    needs_archive: bool  # The controller must upload the user's cuDNN, and call again.


class RocmSettings(TypedDict):
    state: State
    remove_conflicts: bool
    users: list[str]
    everyone: bool | None  # Whether all users may open the cards. None: unless a rule of the site restricts them.
    verify_user: str | None
    verify_always: bool


class RocmCall(_SoftwareCall):
    role: Literal["rocm_driver"]
    request: RocmRequest
    settings: RocmSettings


class DockerSettings(TypedDict):
    restart: bool
    remove_conflicts: bool


class DockerCall(_SoftwareCall):
    role: Literal["gpu_containers"]
    request: DockerRequest
    settings: DockerSettings


SoftwareCall = Union[ToolkitsCall, RocmCall, DockerCall]
SystemCall = Union[DriverCall, SoftwareCall]
