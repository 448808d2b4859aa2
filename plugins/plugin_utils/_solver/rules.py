"""The rules that every framework's builds must pass. A rule's name is the code of its refusal.

A rule returns None to let a candidate pass. Otherwise it returns a sentence without its subject, which is the release.
Its docstring is its row in docs/reference/refusals.md.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ...module_utils._base.text import listing
from ...module_utils._contracts.choices import Accelerator
from .._catalog.catalog import Catalog
from .._formats import versions
from . import constraints, gpu_code
from .candidate import Candidate
from .gpus import Gpu
from .machine import Machine
from .wsl import oldest_driver

Subject = TypeVar("Subject")
# Estimates of what importing a framework and verifying it need, beside the system itself.
MEMORY_MB: dict[Accelerator, int] = {"cpu": 1500, "cuda": 3000, "rocm": 3000}
CONDA_FORGE_GLIBC = "2.17"


def variant(candidate: Candidate) -> str | None:
    """The build is not the variant that you asked for."""
    wanted = candidate.wish.options.get("variant")
    return f"is not the variant {wanted}" if wanted and wanted != candidate.build.variant else None


def machine_type(candidate: Candidate) -> str | None:
    """The release has no wheel for the host's CPU architecture, or none with GPU support."""
    arch = candidate.machine.arch
    if arch not in candidate.build.machines:
        return f"has no wheel for {arch}"
    if candidate.cards and arch not in candidate.build.gpu_machines:
        return (
            f"has only a CPU build for {arch}; NVIDIA's {candidate.wish.framework.title} containers support GPUs there"
        )
    return None


def cpu_instructions(candidate: Candidate) -> str | None:
    """The CPU lacks instructions that the build uses, such as AVX."""
    machine = candidate.machine
    if machine.arch != "x86_64" or machine.cpu_flags is None:
        return None
    lacking = [flag.upper() for flag in candidate.build.cpu_flags if flag not in machine.cpu_flags]
    hint = "; give this virtual machine the host's CPU model" if machine.virtual else ""
    return f"needs a CPU with {listing(lacking)}, which this one lacks{hint}" if lacking else None


def glibc(candidate: Candidate) -> str | None:
    """The host's C library is too old, or is not glibc."""
    have, need = candidate.machine.glibc, max(candidate.build.glibc, CONDA_FORGE_GLIBC, key=versions.numeric_order)
    if have is not None and versions.numeric_order(have) < versions.numeric_order(need):
        return f"needs glibc {need}, and this host has {have or 'another C library'}"
    if candidate.wished_pythons and not candidate.runnable_pythons:
        python = candidate.wished_pythons[0]
        return f"needs glibc {candidate.build.python_glibc[python]} on Python {python}, and this host has {have}"
    return None


def no_toolkit(candidate: Candidate) -> str | None:
    """The release needs a CUDA that neither conda-forge nor the package index has."""
    toolkit = candidate.build.toolkit
    if toolkit and not (toolkit.conda or toolkit.pip or toolkit.extra or toolkit.included):
        return f"needs CUDA {toolkit.cuda} for a GPU, which neither conda-forge nor the package index has"
    return None


def gpu_too_old(candidate: Candidate) -> str | None:
    """The build has no code that one of the cards can run."""
    for card in candidate.cards_on_ptx:
        if not candidate.build.kernels.serve(card.capability):
            return f"has no code for {_described(card)}"
    return None


def cuda_for_gpu(candidate: Candidate) -> str | None:
    """The build's CUDA does not support one of the cards."""
    toolkit = candidate.build.toolkit
    for card in candidate.nvidia_cards:
        need = candidate.catalog.architecture(card.capability)
        if toolkit and need and not versions.matches(toolkit.cuda, need.cuda):
            return f"uses CUDA {toolkit.cuda}, and {_described(card)} needs a CUDA {versions.in_words(need.cuda)}"
    return None


def rocm_for_gpu(candidate: Candidate) -> str | None:
    """The build or its ROCm does not support one of the cards."""
    measured = candidate.build.gfx_targets
    served = [route.card for route in candidate.routes if route.target in measured or not measured]
    lacking = [_described(card) for card in candidate.cards if candidate.build.rocm and card not in served]
    return f"does not support {listing(lacking)}" if lacking else None


def one_override(candidate: Candidate) -> str | None:
    """One AMD card needs `HSA_OVERRIDE_GFX_VERSION`, which applies to all cards and would break another."""
    routes = candidate.routes
    forced = next((route for route in routes if route.override), None)
    for route in routes:
        if forced and route.target != forced.target:
            return (
                f"supports {_described(forced.card)} only with HSA_OVERRIDE_GFX_VERSION, which would break "
                f"{_described(route.card)}"
            )
    return None


def pcie_atomics(candidate: Candidate) -> str | None:
    """An AMD card needs PCIe atomics, and its slot has none."""
    for route in candidate.routes:
        if lacks_atomics(route.card, candidate.catalog):
            return (
                f"needs PCIe atomics for {_described(route.card)}, and its slot has none; move the card to a slot "
                "that is wired to the CPU"
            )
    return None


def known_defect(candidate: Candidate) -> str | None:
    """The release was withdrawn, or is known not to work in this setup."""
    if candidate.build.yanked and not candidate.hold:
        return "was withdrawn by its publisher"
    for defect in candidate.defects:
        if defect.grade == "refused":
            cards = listing(map(_described, candidate.cards_with(defect)))
            return f"does not work on {cards}: {defect.message}" if cards else f"does not work: {defect.message}"
    return None


def rocm_for_os(candidate: Candidate) -> str | None:
    """The build's ROCm does not support the cards on this operating system or kernel."""
    rocm, machine = candidate.build.rocm, candidate.machine
    if rocm is None or machine.has(rocm):  # An installed ROCm is taken to run here.
        return None
    systems = rocm.radeon_systems if candidate.on_radeon and rocm.radeon_systems else rocm.systems
    cards = listing(map(_described, candidate.cards))
    if not (candidate.build.carries_rocm or machine.is_one_of(systems)):
        return f"supports {cards} on {listing(systems, 'or')}, not on {machine.os_name}"
    if machine.kernel and not versions.matches(machine.kernel, rocm.kernel):
        return f"supports {cards} on a kernel {versions.in_words(rocm.kernel)}, not on {machine.kernel}"
    return None


def amdgpu_missing(candidate: Candidate) -> str | None:
    """The host lacks a suitable amdgpu driver, and this run cannot install one."""
    machine, barrier = candidate.machine, candidate.situation.policy.amdgpu_barrier
    if candidate.build.rocm is None or barrier is None or machine.wsl:
        return None
    lacking = [str(card) for card in candidate.cards if card.address not in (None, *machine.compute_nodes)]
    if lacking:
        return f"needs an amdgpu driver that offers {listing(lacking)} for computing, and {barrier.clause}"
    needed = versions.in_words(candidate.needed_amdgpu)
    return f"needs an amdgpu {needed}, not {machine.amdgpu_dkms}, and {barrier.clause}" if needed else None


def rocm_missing(candidate: Candidate) -> str | None:
    """The host lacks the build's ROCm, and this run cannot install it."""
    rocm, barrier = candidate.build.rocm, candidate.situation.policy.rocm_barrier
    if rocm is None or barrier is None or candidate.build.carries_rocm:
        return None
    if candidate.machine.has(rocm) or candidate.catalog.comes_as_wheels(rocm):
        return None
    return f"needs that ROCm on the host, and {barrier.clause}"


def wsl(candidate: Candidate) -> str | None:
    """The card or the ROCm release is not supported under WSL2."""
    if not candidate.machine.wsl:
        return None
    for card in candidate.nvidia_cards:
        if versions.matches(card.capability, "<6"):
            return f"cannot use {_described(card)} under WSL2, which needs Pascal or later"
    rocm = candidate.build.rocm
    return "is not offered by AMD for WSL2" if rocm and versions.matches(rocm.version, ">=7.9") else None


def released_later(candidate: Candidate) -> str | None:
    """The release came out after the date that you gave."""
    as_of = candidate.wish.as_of
    return f"came out after {as_of}" if as_of and candidate.build.date > as_of else None


def python(candidate: Candidate) -> str | None:
    """The release has no wheel for the Python that you asked for."""
    if candidate.runnable_pythons:
        return None
    if any(versions.allows_series(candidate.wish.python, each) for each in ("2.7", "3.4", "3.5")):
        return "cannot be installed on a Python before 3.6"
    return f"has no wheel for Python {versions.spoken(candidate.wish.python)}"


def second_framework(candidate: Candidate) -> str | None:
    """A framework among your packages cannot share an environment with this build."""
    guest = candidate.unwelcome
    return f"cannot share an environment with your {listing(guest.lines)}: {guest.why_not}" if guest else None


def companion(candidate: Candidate) -> str | None:
    """One of your packages is known not to work with this release."""
    newest = candidate.shared_pythons[0]
    row = None if candidate.pythons else candidate.objection(newest)
    return f"is ruled out, because {row.message}" if row else None


def driver_too_old(candidate: Candidate) -> str | None:
    """NVIDIA's driver is too old for the build's CUDA or for its GPU code."""
    if candidate.build.toolkit is None or candidate.driver is None:
        return None
    cuda = candidate.build.toolkit.cuda
    floor = oldest_driver(candidate.machine, candidate.catalog.cuda[cuda])
    if not candidate.driver.at_least(floor):
        where = " on Windows" if candidate.machine.wsl else ""
        return f"needs driver {floor} or newer{where} for CUDA {cuda.partition('.')[0]}, not {candidate.driver}"
    return gpu_code.too_new_for_driver(candidate)


def hashed_defect(candidate: Candidate) -> str | None:
    """Your requirements pin, with a hash, a package that is known to be faulty on these cards."""
    return constraints.settle(candidate.wish, candidate.defects, candidate.pythons[0]).hashed_pin()


def memory(candidate: Candidate) -> str | None:
    """The host has too little memory to import the framework and verify it."""
    return too_little_memory(candidate.machine, candidate.build.accelerator)


def own_wheel(candidate: Candidate) -> str | None:
    """Your own wheel does not suit this host."""
    return candidate.obstacle or None


# From what cannot be changed to what can. So the later the rule that stops a candidate, the nearer it is to working.
RULES: tuple[Callable[[Candidate], str | None], ...] = (
    variant,
    machine_type,
    cpu_instructions,
    glibc,
    no_toolkit,
    gpu_too_old,
    cuda_for_gpu,
    known_defect,
    rocm_for_gpu,
    one_override,
    wsl,
    pcie_atomics,
    rocm_for_os,
    released_later,
    python,
    second_framework,
    companion,
    driver_too_old,
    hashed_defect,
    rocm_missing,
    amdgpu_missing,
    memory,
    own_wheel,
)


@dataclass(frozen=True)
class Rejection:
    rank: int
    code: str
    sentence: str


def with_those_of(own: Sequence[Callable[[Candidate], str | None]]) -> list[Callable[[Candidate], str | None]]:
    """The shared rules and a framework's own, in their ranks."""
    place = RULES.index(python)
    return [*RULES[:place], *own, *RULES[place:]]


def judge(candidate: Candidate) -> Rejection | None:
    return first_rejection(with_those_of(candidate.wish.framework.rules), candidate)


def first_rejection(rules: Sequence[Callable[[Subject], str | None]], subject: Subject) -> Rejection | None:
    for rank, rule in enumerate(rules):
        if sentence := rule(subject):
            return Rejection(rank, code_of(rule), sentence)
    return None


def code_of(rule: Callable[[Subject], str | None]) -> str:
    return rule.__name__.replace("_", "-")


def lacks_atomics(card: Gpu, catalog: Catalog) -> bool:
    """Whether the card needs PCIe atomics, and its slot is known to have none."""
    target = catalog.targets.get(card.capability)
    return bool(target and target.pcie_atomics and card.pcie_atomics is False)


def too_little_memory(machine: Machine, accelerator: Accelerator) -> str | None:
    have, need = machine.memory_mb, MEMORY_MB[accelerator]
    return f"needs {need} MB of memory to start, and this host has {have} MB" if have and have < need else None


def _described(card: Gpu) -> str:
    return f"{card} ({'compute capability ' if card.vendor == 'nvidia' else ''}{card.capability})"
