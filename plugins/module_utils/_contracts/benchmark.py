"""The benchmark's request to a host, and the figures that come back."""

from __future__ import annotations

from typing import Literal, TypedDict, cast

from .doctor import CheckupRequest, RootCause
from .facts import GpuIdentity, Vendor
from .gpu_state import GpuJob, Vitals

MeasureName = Literal["matmul_fp32", "matmul_fp16", "host_to_device", "training"]
TimingStatus = Literal["measured", "busy", "hidden", "failed"]


class BenchmarkRequest(CheckupRequest):
    interpreter: str | None  # None for the best that can be found.
    data: str | None  # CIFAR-10 on the host.
    together: bool  # Whether to train on all idle cards at once, too.


class BenchmarkProbeRequest(TypedDict):
    gpus: int  # How many cards the probe must see. With none it times the CPU.
    measures: list[MeasureName]
    seconds: int
    data: str | None


class Spread(TypedDict):
    """The rates of a measure's rounds."""

    median: float
    min: float
    max: float


class _TimingDetails(TypedDict, total=False):
    reason: str  # Why it was not measured.
    jobs: list[GpuJob]  # Those that kept it busy.
    mig: bool  # Of a single card that was idle: whether it is in MIG mode.
    vitals: Vitals | None  # Of a single card, under load.


class Timing(_TimingDetails):
    """The outcome on one card, on several together, or on the CPU."""

    status: TimingStatus
    results: dict[MeasureName, Spread]


class CardModel(GpuIdentity):
    memory_mb: int | None


class CardTiming(CardModel, Timing):
    vendor: Vendor


class JointTiming(Timing):
    gpus: int


class _Release(TypedDict, total=False):
    """The framework's release, under its name."""

    tensorflow: str | None
    pytorch: str | None
    jax: str | None


def release_in(workload: _Release) -> _Release:
    return cast(_Release, {name: each for name, each in workload.items() if name in _Release.__annotations__})


class Workload(_Release):
    """What was timed. Figures can be compared only where this is the same."""

    keras: str | None  # Its major version, if it did the training.
    data: Literal["cifar-10", "generated"]


class PastTiming(CardModel, Workload):
    """An entry of the host's benchmarks.json."""

    date: str
    results: dict[MeasureName, Spread]


class InterpreterTimings(Workload):
    interpreter: str
    user: str
    gpus: list[CardTiming]
    cpu: Timing | None
    together: JointTiming | None


class PastTimings(TypedDict):
    earlier: list[PastTiming]
    unkept: str | None  # Why this run could not be added to them.


class _ContainerTimings(TypedDict, total=False):
    containers: list[InterpreterTimings]


class HostTimings(InterpreterTimings, PastTimings, _ContainerTimings):
    """The figures of one native Python, and below them those of our containers."""


class BenchmarkResult(HostTimings):
    """gpu_host_benchmark_result."""

    findings: list[RootCause]
