"""One framework in one interpreter: what it is, and how to mend it. Also what a framework adds to the doctor."""

from __future__ import annotations

import abc
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.doctor import FoundDistribution, InterpreterEvidence
from ...module_utils._contracts.facts import Vendor
from ...module_utils._envs.recipe import project_name
from .._base.refusal import RefusalError
from .._catalog import rows
from .._formats import mirrors, versions
from .._plan import planner
from .._settings.gpu_host import GpuHost
from .._solver.candidate import Candidate
from .._solver.drivers import DriverChoice
from .._solver.framework import Framework
from .._solver.gpus import Gpu
from .._solver.variants import Build
from .._solver.wishes import Wish
from . import fitting_build
from .case import Case
from .cuda_build import CudaBuild, known_cuda
from .finding import SITE, Rules
from .probed_python import ProbedPython

# NVIDIA's wheels of CUDA's libraries. Its other wheels, such as nvidia-ml-py and nvidia-dali, are the user's.
_CUDA_WHEEL = re.compile(
    r"nvidia-(cuda-[a-z]+|cu(blas|dnn|fft|file|rand|solver|sparse|sparselt)|nccl|nvjitlink|nvshmem|nvtx|nvvm)(-cu\d+)?"
)
_VENDORS: dict[Accelerator | None, Vendor] = {"cuda": "nvidia", "rocm": "amd"}
_HIDING_VARIABLES: dict[Accelerator | None, list[str]] = {
    "cuda": ["CUDA_VISIBLE_DEVICES"],
    "rocm": ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
}


def index_options(mirror: str, path: str) -> list[str]:
    """pip's options for a part of a vendor's index."""
    return ["--index-url", f"{mirrors.SOURCES[mirror]}/{path.strip('/')}"]


@dataclass(frozen=True)
class FrameworkDoctor:
    """A framework's part of the doctor."""

    framework: type[Framework]
    subject: type[ExaminedPython]  # The class that its rules and notes take.
    rules: Sequence[Rules[Any]]  # Each shared group about interpreters, with its own rules added. Causes come first.
    notes: Callable[[Any], list[str]]
    memory_advice: str = ""  # How to keep its jobs from taking all of a card's memory.


@dataclass(frozen=True)
class Wording:
    """What differs between the frameworks in the findings that they share."""

    cpu_build: str  # How it tells that it is one.
    vendors: str  # Which of its packages serves whose cards.
    without_libraries: str  # What it does when CUDA's are missing.
    not_listing: str  # A pattern for the lines in which it says why it lists no card.
    later_import: str = ""  # What its `import_stages` import after the framework itself.
    without_code: str = ""  # What it does on a card for which it has no code.


class ExaminedPython(ProbedPython, abc.ABC):
    """One framework in one interpreter. Each framework has a subclass."""

    distribution_names: ClassVar[re.Pattern[str]]  # The distributions that hold it.
    part_names: ClassVar[re.Pattern[str] | None] = None  # Those that are built with it, and go wherever it goes.
    conda_package: ClassVar[str]
    keras_backend: ClassVar[str]  # What Keras calls it.
    wording: ClassVar[Wording]

    def __init__(self, case: Case, doctor: FrameworkDoctor, evidence: InterpreterEvidence) -> None:
        super().__init__(evidence)
        self.case, self.doctor, self.framework, self.title = case, doctor, doctor.framework, doctor.framework.title
        self.cuda_build = CudaBuild(self.found, evidence.get("measured"))

    @property
    def imports(self) -> bool:
        """Whether the framework could be imported."""
        return self.framework.name in self.found

    @property
    def is_missing(self) -> bool:
        """Whether it is not installed, and a finding of its own says so."""
        return False

    @property
    def wheel_version(self) -> str:
        return next((each["version"] for each in self.own_distributions), "")

    @property
    def version(self) -> str:
        """Its release, whether or not it imports. Empty if it is not installed.

        Only three numbers count, since the catalog knows 2.22.0rc0 as 2.22.0, and 2.14.0.600 as 2.14.0.
        """
        stated = str(self.found.get(self.framework.name) or self.wheel_version).partition("+")[0]
        return ".".join(map(str, versions.numeric_order(stated)[:3]))

    @property
    def release_name(self) -> str:
        return f"{self.title} {self.version}"

    @property
    @abc.abstractmethod
    def build(self) -> Accelerator | None:
        """What the framework was built for, if that is known."""

    @property
    @abc.abstractmethod
    def why_cpu_only(self) -> str:
        """How a build for the CPU came here, if not through conda."""

    @property
    def has_gpu_packages(self) -> bool:
        """Whether its packages show that someone meant it to use a GPU."""
        return self.vendor is not None

    @property
    def has_rocm_package(self) -> bool:
        """Whether a ROCm build of the framework is among its packages."""
        return self.build == "rocm"

    @cached_property
    def rocms(self) -> list[rows.Rocm]:
        """The ROCm releases that its wheel may have been built for, an installed one first."""
        return []

    def lack_of_gfx_code(self, gpu: Gpu) -> list[str]:
        """The evidence that a ROCm build does not serve this card."""
        return []

    @property
    def is_official(self) -> bool:
        """Whether it is a published wheel, to which the catalog's defects apply."""
        return not self.found.get("conda") and self.version in self.wish.framework.release_dates()

    @property
    def is_planned_as_it_is(self) -> bool:
        """Whether asking for its release gets this very build. Of several, the driver decides which."""
        return False

    @property
    def housemates(self) -> list[ExaminedPython]:
        """The other frameworks in the same Python."""
        return [each for each in self.case.pythons if each.path == self.path and each is not self]

    @property
    def parts(self) -> list[FoundDistribution]:
        names = self.part_names
        return [
            *self.own_distributions,
            *(each for each in self.distributions if names and names.fullmatch(each["name"])),
        ]

    @property
    def cuda_wheels(self) -> list[FoundDistribution]:
        return [each for each in self.distributions if _CUDA_WHEEL.fullmatch(each["name"])]

    @property
    def cuda_major(self) -> str:
        return self.cuda_build.cuda.partition(".")[0]

    @property
    @abc.abstractmethod
    def cuda_requirements(self) -> list[str]:
        """What pip must be asked for to bring this build's CUDA libraries. Empty for any other build."""

    @property
    def shared_cuda_requirements(self) -> list[str]:
        """The same for all of the Python's frameworks that are for its CUDA."""
        sharing = [each for each in (self, *self.housemates) if each.cuda_major == self.cuda_major]
        return [line for each in sharing for line in each.cuda_requirements]

    @property
    def cudnn_need(self) -> tuple[str, str] | None:
        """The oldest cuDNN that it accepts, and a requirement for one that it does."""
        built = versions.series(self.found.get("built_with_cudnn", ""))
        return (built, f"nvidia-cudnn-cu{self.cuda_major}=={built}.*") if built else None

    # In the planner's terms.

    @cached_property
    def wish(self) -> Wish:
        python = versions.series(self.found.get("python", ""))
        return Wish("", self.framework(self.case.catalog), python=python and f"=={python}.*")

    @cached_property
    def _driver(self) -> DriverChoice | None:
        loaded = self.case.machine.driver
        if loaded is None:
            return None
        version = max(loaded.version, self.cuda_build.libcuda, key=versions.numeric_order)
        return DriverChoice("keep", version.partition(".")[0], loaded.flavor, version)

    @cached_property
    def as_installed(self) -> Candidate | None:
        """This build on this host, for the planner's rules. None for a CPU build, or if too little is known."""
        build = self._as_rocm_build() if self.build == "rocm" else self._as_cuda_build() if self.vendor else None
        return Candidate(self.case.situation, self.wish, build, self.cards, self._driver) if build else None

    @property
    def candidate(self) -> Candidate | None:
        """The same, where it has cards on which it has not computed."""
        return self.as_installed if self.cards and not self.computes_on_a_gpu else None

    @property
    def defects(self) -> list[rows.Defect]:
        """The catalog's defects that a published wheel has on this host."""
        unknown = Build(version=self.version, accelerator=self.build or "cpu", project="", pythons=[])
        candidate = self.as_installed or Candidate(self.case.situation, self.wish, unknown, self.cards)
        return candidate.defects if self.is_official else []

    def _as_rocm_build(self) -> Build | None:
        return None

    def _as_cuda_build(self) -> Build | None:
        """It runs on the CUDA libraries that it has, which may be newer than those that it was built with."""
        own, catalog = self.cuda_build, self.case.catalog
        kernels = own.measured_kernels or own.stated_kernels
        built, runtime = known_cuda(own.cuda or own.runtime, catalog), known_cuda(own.runtime, catalog)
        if not (kernels and built):
            return None
        cuda = runtime if runtime.partition(".")[0] == built.partition(".")[0] else built
        return Build(
            version=self.version,
            accelerator="cuda",
            project="",
            pythons=[],
            toolkit=rows.BundledCuda(name="", cuda=cuda, cudnn=self.found.get("cudnn", ""), opens=[], source=""),
            built_with_cuda=built,
            kernels=kernels,
        )

    @cached_property
    def own_distributions(self) -> list[FoundDistribution]:
        """The installed distributions of the framework itself, in the order in which Python finds them."""
        return [each for each in self.distributions if self.distribution_names.fullmatch(each["name"])]

    @property
    def vendor(self) -> Vendor | None:
        return _VENDORS.get(self.build)

    @property
    def cards(self) -> list[Gpu]:
        return self.case.cards(self.vendor)

    @property
    def hiding_variables(self) -> list[str]:
        """The variables that are set, and that choose which cards this build sees."""
        return [name for name in _HIDING_VARIABLES.get(self.build, []) if name in self.variables]

    # Phrases for findings.

    @property
    def unexplained(self) -> str:
        return f"The doctor does not recognize the cause. The evidence above is all that {self.title} reports."

    @property
    def site(self) -> str:
        """The command that builds this framework's environments."""
        is_default = self.doctor is self.case.doctors[0]
        return SITE if is_default else f"{SITE} -e {GpuHost.variable('frameworks')}={self.framework.name}"

    def pip(self, verb: str, *arguments: str) -> str:
        if self.installed("pip"):
            return shlex.join([self.path, "-m", "pip", verb, *arguments])
        return shlex.join(["uv", "pip", verb, "--python", self.path, *arguments])

    def install(self, *arguments: str) -> str:
        """How to install these pip packages. An environment of ours is built again instead."""
        if self.is_ours:
            return f"Remove the environment with `state: absent`, and build it again with `{self.site}`."
        return f"As {self.evidence['owner']}, run `{self.pip('install', *arguments)}`."

    def conda_install(self, *arguments: str, options: Sequence[str] = ()) -> str:
        if self.is_ours:
            return self.install()
        command = ["conda", "install", *options, "--prefix", self.found["prefix"], *arguments]
        return f"As {self.evidence['owner']}, run `{shlex.join(command)}`."

    def with_new_cuda(self, arguments: Sequence[str], leaving: Sequence[str] = ()) -> str:
        """How to install something with all of its CUDA libraries anew, and remove the distributions `leaving`.

        pip would keep those of another CUDA release, and does not notice that a wheel has lost its files.
        """
        old = list(dict.fromkeys([*leaving, *(each["name"] for each in self.cuda_wheels)]))
        if self.is_ours or not old:
            return self.install(*arguments)
        then = f", and then `{self.pip('install', *arguments)}`" if arguments else ", and install what you need again"
        return f"As {self.evidence['owner']}, run `{self.pip('uninstall', *old)}`{then}."

    def restore_cuda(self) -> str:
        """How to get back the CUDA libraries that it lacks."""
        if self.found.get("conda"):
            return self.conda_install(self.conda_package, options=["--force-reinstall"])
        return self.with_new_cuda(self.shared_cuda_requirements)

    def fitting(self, *names: str) -> list[str]:
        """Requirements for releases of these packages that work with it: the catalog's, within its own bounds."""
        pins = [pin for each in self.defects for pin in each.constraints if project_name(pin) in names]
        return [
            *(pins or (["--upgrade", *names] if names else [])),
            *(f"{each['name']}=={each['version']}" for each in self.own_distributions),
        ]

    def repair(self) -> str:
        """How to mend a damaged framework, without moving a package that works or taking another build."""
        if self.is_ours:
            return self.install()
        if self.found.get("conda"):
            return f"{self.conda_install(self.conda_package, options=['--force-reinstall'])} Or: {self.rebuild}"
        if self.own_distributions and self.said("No module named"):
            return self.install(*self.fitting())
        if self.is_official and not any("+" in each["version"] for each in self.parts):
            pins = (f"{each['name']}=={each['version']}" for each in self.parts)
            return f"{self.install('--force-reinstall', '--no-deps', *pins)} Or: {self.rebuild}"
        return f"Install it again from where it came. Or: {self.rebuild}"

    @cached_property
    def in_place(self) -> str:
        """How pip can put a build that serves the cards in its place. Empty if it cannot, or would break another."""
        if self.is_ours or self.found.get("conda") or any(each.vendor for each in self.housemates):
            return ""
        found = fitting_build.find(self.case.situation, self.wish, self.case.gpus, self._driver, self.version)
        if found is None:
            return ""
        build = found.build
        in_step = [name for name in self.framework.in_step if self.installed(name)]
        if not all(name in build.matched for name in in_step):
            return ""
        pins = [pin for each in found.defects for pin in each.constraints]
        wanted = [
            *dict.fromkeys([build.requirement, *build.parts, *(name + build.matched[name] for name in in_step), *pins])
        ]
        index = index_options(build.own_index["mirror"], build.own_index["path"]) if build.own_index else []
        return self.with_new_cuda([*index, *wanted], [each["name"] for each in self.parts])

    @property
    def replacement(self) -> str:
        """How to get a build that serves this host: in this environment, or in a new one."""
        return f"{self.in_place} Or: {self.rebuild}" if self.in_place else self.rebuild

    @cached_property
    def rebuild(self) -> str:
        """What the collection would build on this host with its default settings."""
        case = self.case
        if case.machine.is_jetson:
            return self.framework.on_jetson
        if self.on_graphics and all(gpu.integrated for gpu in case.gpus):
            return self.on_graphics
        try:
            planned = planner.default_environment(self.framework, case.machine, case.catalog, "auto")
        except StackError as refusal:
            if isinstance(refusal, RefusalError) and refusal.alternatives:
                return f"With its default settings gpulab.stack.site refuses this host: {refusal}"
            return f"gpulab.stack.site cannot fix this either: {refusal}"
        release = f"{self.title} {planned['internal']['version']}"
        return f"`{self.site}` builds {release} for this host, and leaves other environments alone."

    @cached_property
    def on_graphics(self) -> str:
        """How to compute on AMD's integrated GPU. Empty unless it is the only GPU, and ROCm serves it."""
        case, gpus = self.case, self.case.machine.gpus
        if not gpus or any(gpu.vendor != "amd" or not gpu.integrated or gpu.address in case.excluded for gpu in gpus):
            return ""
        try:
            planned = planner.default_environment(self.framework, case.machine, case.catalog, "rocm")
        except StackError:
            return ""
        return (
            f"With `accelerator: rocm`, as in `{self.site} -e {self.framework.role.variable('accelerator')}=rocm`, the "
            f"collection builds {self.title} {planned['internal']['version']} for the integrated GPU, "
            f"graded {planned['grade']}."
        )
