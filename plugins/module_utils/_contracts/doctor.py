"""The doctor's request to a host, the evidence that comes back, and the diagnosis.

Bug records store the evidence and are replayed by later releases, so a key keeps its name and its meaning.
"""

from __future__ import annotations

from typing import Literal, Sequence, TypedDict

from .card_health import CardHealth
from .choices import Accelerator, Rung
from .environment_results import ImportsFound
from .facts import Facts, Vendor
from .gpu_state import GpuState
from .probe_answers import ClosedNode, CudaAnswer, ImportRequest, KfdNode

# How users' shell files and conda's activation scripts are run. `read-only` keeps them from changing the user's home.
Scripts = Literal["never", "read-only", "freely"]
Severity = Literal["error", "warning"]


class CheckupRequest(TypedDict):
    """What the doctor and the benchmark both tell a host."""

    facts: Facts
    root: str | None
    user: str | None  # Whose view of the host is wanted. None stands for whoever connected.
    user_setting: str  # The variable that names that user, for messages.
    scripts: Scripts
    excluded: list[str]  # The addresses of the cards to leave alone.
    seconds: int  # For each step.


class DoctorRequest(CheckupRequest):
    interpreters: list[str]  # Empty for all that can be found.
    rung: Rung  # How far each framework is tried.


class ProbeLimits(TypedDict):
    """What the doctor's probe may do in each interpreter."""

    list: bool  # Whether it may list the devices.
    compute: bool
    amd: bool  # Whether amdgpu is loaded.
    seconds: int  # For each stage.
    rounds: int  # A stage that works on the cards gets that time once for each card.


class DoctorProbeRequest(ProbeLimits):
    home: str
    variables: Sequence[str]  # It looks for the shell files that set these.
    avoid: Sequence[str]  # The addresses of the cards that it must not start.
    packages: ImportRequest | None  # The user's own, to import beside the framework.


class RuntimeAnswer(CudaAnswer, total=False):
    """The answer of either vendor's driver probe, or just the `error` of a probe that did not run."""

    closed: list[ClosedNode]
    nodes: list[KfdNode]


class Distrust(TypedDict):
    """Why Secure Boot would reject a module."""

    signed: bool
    step: str | None  # For a signed module, what a person must do to have its key trusted.


class ModuleEvidence(TypedDict):
    version: str
    distrust: Distrust | None


class KernelBuildEvidence(TypedDict):
    """One driver on one kernel."""

    headers: bool
    compiler: list[str] | None  # The name and major version of the compiler that built the kernel.
    module: ModuleEvidence | None


class DriverEvidence(TypedDict):
    dkms: str | None  # Its source as DKMS names it, such as nvidia/580.82.07.
    build_failure: str  # The cause of its last failed build, and below that the lines of the log.
    kernels: dict[str, KernelBuildEvidence]  # The running kernel, and the one that boots next.


class _NewerKernelEvidence(TypedDict, total=False):
    suspends: int | None  # Since the last boot. Records of release 1.0.0 lack it.


class KernelEvidence(_NewerKernelEvidence):
    running: str
    next: str
    enforced: bool  # Whether the kernel loads only signed modules.
    barring: str | None  # The option on the kernel's command line that keeps amdgpu from loading.
    blacklists: dict[str, str]  # The file that bars each GPU module.
    log: list[str]
    drivers: dict[Vendor, DriverEvidence]


class FabricEvidence(TypedDict):
    """The fabric manager of a host with NVSwitches."""

    version: str | None
    installed: bool
    active: bool
    log: str
    lacking_modules: list[str]


class AptEntryEvidence(TypedDict):
    """One of apt's entries for NVIDIA's repository."""

    file: str
    url: str
    platform: str
    signed_by: list[str]
    keys: list[str]  # The fingerprints that it trusts.


class _NewerNvidiaEvidence(TypedDict, total=False):
    vgpu_licences: list[str]  # Each vGPU's, in nvidia-smi's words. Records of release 1.0.0 lack it.


class NvidiaEvidence(_NewerNvidiaEvidence):
    library: str | None  # The version of libcuda on disk.
    packages: dict[str, str]
    uvm_node: bool
    mig: list[str]  # The addresses of the cards in MIG mode.
    fabric: FabricEvidence | None
    stale_cdi: dict[str, list[str]]  # By CDI file, the libraries that it names and that are gone.
    repositories: list[AptEntryEvidence]


class RocmEvidence(TypedDict):
    packages: dict[str, str]


class DeviceNodeEvidence(TypedDict):
    group: str
    mode: str  # Four octal digits.


class FoundDistribution(TypedDict):
    name: str
    version: str
    folder: str


class FoundInPython(TypedDict, total=False):
    """What the doctor's probe reported, stage by stage, as far as it came. A framework's probe adds its own keys."""

    python: str
    prefix: str
    user_site: str | None
    distributions: list[FoundDistribution]  # In the order in which Python finds them.
    conda: bool  # Whether conda installed the framework.
    libraries_at_hand: list[str]  # The GPU libraries on disk, loaded or not.
    keras_backend: str  # The one that Keras 3 would take.
    set_in: dict[str, list[str]]  # By variable, the lines of shell files that set it.
    # After importing the framework:
    build: Accelerator
    site_packages: str
    built_with_cuda: str | None
    built_with_cudnn: str
    built_for: list[str]  # Targets such as sm_75, compute_80 and gfx90a.
    # After listing the devices:
    driver: RuntimeAnswer
    listed: int
    loaded: list[str]
    cudnn: str
    ptxas: str  # The one that the framework would compile with.
    ptxas_version: str
    libdevice: str  # Where XLA would find it.
    libdevice_at_hand: str  # A copy in the environment, whether or not XLA looks there.
    # After computing:
    computed_on: list[str]  # The cards' addresses, or "the CPU".
    backend: str


class StageError(TypedDict):
    step: str
    error: str
    trace: str


class Death(TypedDict):
    """How Python ended in the middle of a stage."""

    stage: str
    step: str
    hung: bool
    ending: str  # Such as "was killed by SIGILL".


class ProbeOutcome(TypedDict):
    found: FoundInPython
    errors: dict[str, StageError]  # By stage.
    death: Death | None
    log: str


class MeasuredKernels(TypedDict):
    machine_code: list[str]
    ptx: str
    ptx_version: str
    generated_code: list[str]
    generated_ptx_version: str


class MeasuredBuild(TypedDict):
    """What the files of a CUDA build say."""

    cuda: str
    kernels: MeasuredKernels


class ChangedFiles(TypedDict):
    """Paths within an environment."""

    edited: list[str]
    deleted: list[str]


class _NewerInterpreterEvidence(ProbeOutcome, total=False):
    measured: MeasuredBuild | None  # Records of release 1.0.0 lack it.
    framework: str  # Left out for the first framework, TensorFlow.
    imports: ImportsFound  # Only for an environment of ours, in which packages were named.
    changed_files: ChangedFiles  # Only for an environment of ours whose probe failed.


class InterpreterEvidence(_NewerInterpreterEvidence):
    """One framework in one Python. A Python that holds several has such evidence for each."""

    path: str
    ours: bool
    exists: bool
    user: str  # Who ran it.
    owner: str  # Who can install packages in it.
    variables: dict[str, str]
    from_activation: list[str]  # The variables that only `conda activate` sets.
    network_home: bool


class _NewerHostEvidence(TypedDict, total=False):
    health: dict[str, CardHealth]  # By address. Records of release 1.0.0 lack it.


class HostEvidence(_NewerHostEvidence):
    """What can be read without running a probe."""

    on_the_bus: list[str]
    silent: list[str]  # The cards on the bus that do not answer.
    kernel: KernelEvidence
    nvidia: NvidiaEvidence
    rocm: RocmEvidence
    vitals: dict[str, GpuState]
    busy: dict[str, list[str]]  # By address, why a card has no room.
    users: list[str]  # What uses NVIDIA's driver, where nvidia-smi cannot say.
    nodes: dict[str, DeviceNodeEvidence]
    available_mb: int  # -1 where the kernel does not say.
    tmp_free_mb: int | None
    unseen: list[str]  # What could not be looked at, and why.


class Evidence(HostEvidence):
    user: str  # The ordinary user who asked the drivers.
    cuda: RuntimeAnswer | None  # None where the driver was not asked.
    kfd: RuntimeAnswer | None
    interpreters: list[InterpreterEvidence]


class Examination(TypedDict):
    """All that a diagnosis needs beside the facts and the catalog."""

    evidence: Evidence
    excluded: list[str]


class ReportedFinding(TypedDict):
    code: str
    subject: str
    title: str
    evidence: list[str]
    cause: str
    fix: str


class RootCause(ReportedFinding):
    severity: Severity
    consequences: list[ReportedFinding]


class InterpreterSummary(TypedDict):
    """One framework in one Python. Its release is under the framework's name."""

    name: str  # Its path.
    accelerator: Accelerator | None
    python: str | None
    cuda: str | None
    cudnn: str | None
    rocm: str | None
    verified: bool
    state: str
    libraries: list[str]


class Diagnosis(TypedDict):
    """gpu_host_doctor_result."""

    findings: list[RootCause]
    environments: list[InterpreterSummary]
    notes: list[str]
    unseen: list[str]
