"""What the controller asks of the modules that verify environments, now or later."""

from __future__ import annotations

from typing import Literal, TypedDict

from .choices import Rung
from .environment_request import Acceptance, EnvironmentRequest
from .facts import GpuIdentity, Vendor

DEFAULT_METRICS = "/var/lib/prometheus/node-exporter/gpulab.prom"


class DriverAlone(TypedDict):
    """The cards that a driver must serve."""

    vendors: list[Vendor]
    addresses: list[str]  # Empty for an image, where every card of those vendors counts.
    user: str | None


class _VerificationOptions(TypedDict, total=False):
    driver_alone: DriverAlone  # What the scheduled check verifies, if the plan has a driver and no environment.


class VerificationRequest(_VerificationOptions):
    framework: str  # The one whose role asks.
    root: str | None
    rung: Rung  # The one to reach.
    user: str | None  # Who runs the probes. None leaves the choice to the host.


class _StagedOptions(TypedDict, total=False):
    acceptance: Acceptance | None  # Without one, the recorded one holds, or the one that its recipe implies.
    imports_only_warn: bool  # Switch to it even if a package does not import.


class StagedGeneration(_StagedOptions):
    name: str
    generation: int
    gpus: list[GpuIdentity]  # Those that it was planned for.


class Staging(TypedDict):
    """The generations that a run wants to switch to."""

    generations: list[StagedGeneration]
    gpus_declared: bool  # Whether the user named the cards, which the host then need not have yet.
    forget_gpus: list[GpuIdentity]  # The cards whose loss the user has accepted.
    look_only: bool  # Only say which generations need a verification.


class SurveyQuestion(TypedDict):
    """Whether one framework's environments are in use and verified as planned."""

    requests: list[EnvironmentRequest]
    verification: VerificationRequest
    staging: Staging


class RollbackRequest(VerificationRequest):
    name: str | None  # None for the host's only environment.
    generation: int | None  # None for the one that was in use before.


class CheckRequest(VerificationRequest):
    """What one framework's role asks of the scheduled check."""

    schedule: str | None  # As systemd's OnCalendar takes it, or `never`. None leaves it as it is.
    metrics: str | None  # None for the file that another role names, or else the default one.


class _CheckOptions(TypedDict, total=False):
    slurm: bool  # The host is a Slurm node.


class CheckSettings(_CheckOptions):
    """What the scheduled check's program is given."""

    requests: list[CheckRequest]
    metrics: str


class ImageRequest(TypedDict):
    """What an image's check is given."""

    requests: list[VerificationRequest]
    has_environments: bool
    runners: list[str]  # The systemd units that wait for the check at boot. A * stands for any text.
    vendors: list[Vendor]  # Those of the cards that the image is for.
    gpu_count: int  # The fewest such cards that a machine may have.
    driver_rung: Literal["compute", "driver"] | None  # None where an environment proves the driver, or none is needed.
    driver_user: str | None
    docker: bool  # Whether Docker must answer.
    wait: int  # The seconds that the cards, the driver and Docker may take to be ready.
