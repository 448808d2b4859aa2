"""A solution written out as the plan that roles act on and people read."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._store import Json
from ...module_utils._text import listing
from .._catalog import catalog as catalog_files
from .._inputs import versions
from .machine import Machine
from .rules import Candidate
from .search import Choice, Solution
from .wishes import Wishes

FORMAT = 1
_LARGEST_JIT_CACHE = str(4 * 2**30)


def write(machine: Machine, wishes: Wishes, solution: Solution) -> Json:
    driver = solution.driver
    return {
        "format": FORMAT,
        "nvidia_driver": vars(driver).copy() if driver else None,
        "cuda_toolkit": None if wishes.cuda_toolkit_version == "auto" else {"version": wishes.cuda_toolkit_version},
        "rocm": None,
        "environments": [_environment(choice) for choice in solution.choices],
        "absent": [wish.name for wish in wishes.environments if wish.state == "absent"],
        "gpus_declared": machine.gpus_declared,
        "forget_gpus": machine.lost_gpus if wishes.accept_gpus else [],
        "assumptions": machine.assumptions,
        "reasons": [
            *_host_reasons(machine, solution),
            *(line for choice in solution.choices for line in _reasons(choice)),
        ],
        "warnings": [
            {"code": code, "message": message} for code, message in dict.fromkeys(_warnings(machine, solution))
        ],
    }


def _environment(choice: Choice) -> Json:
    candidate = choice.candidate
    wish, release, cuda = candidate.wish, candidate.release, candidate.accelerator == "cuda"
    cudnn = next((defect.cudnn for defect in candidate.defects if defect.cudnn), candidate.toolkit.cudnn)
    # Packages that depend on the other name must get the same release, and not a second copy of its files.
    project, twin = "tensorflow", "tensorflow-cpu"
    if not cuda and candidate.machine.arch == "x86_64":
        project, twin = twin, project
    extra = f"[{candidate.toolkit.extra}]" if cuda and candidate.toolkit.extra else ""
    constraints = [f"{twin}=={release.version}", *(each for defect in candidate.defects for each in defect.constraints)]
    variables = {"CUDA_CACHE_MAXSIZE": _LARGEST_JIT_CACHE} if candidate.cards_on_ptx else {}
    summary = {"accelerator": candidate.accelerator, "tensorflow": release.version, "python": choice.python}
    return {
        "name": wish.name,
        **summary,
        "cuda": candidate.toolkit.cuda if cuda else None,
        "cudnn": cudnn if cuda else None,
        "grade": candidate.grade,
        "constraints": [*constraints, *wish.constraints],
        "requirements": [f"{project}{extra}=={release.version}", *wish.packages],
        "conda_packages": [_python_spec(choice), "libstdcxx"],
        "variables": {**variables, **wish.variables},
        "jupyter_kernel": wish.jupyter_kernel,
        "gpus": [{"name": card.name, "pci_id": card.pci_id, "address": card.address} for card in candidate.cards],
        "disk_mb": release.disk_mb.get(candidate.accelerator),
        "internal": {
            "omit": [twin],
            "preload": catalog_files.preload(candidate.accelerator),
            "preferences": catalog_files.tested_versions(release),
            "labels": {**summary, "wishes": wish.pins(), "libraries": candidate.toolkit.opens if cuda else []},
        },
    }


def _python_spec(choice: Choice) -> str:
    """A wish that names a patch release reaches conda too."""
    patches = [part for part in choice.candidate.wish.python.split(",") if len(versions.key(part)) > 2]
    return ",".join([f"python {choice.python}.*", *patches])


def _host_reasons(machine: Machine, solution: Solution) -> Iterator[str]:
    if machine.assumptions:
        yield f"Assumed: {listing(machine.assumptions)}."
    for gpu in machine.gpus:
        if gpu.passthrough:
            yield f"{gpu} is left alone: it is bound to {gpu.driver or 'vfio'}, for a virtual machine."
        elif gpu.integrated and gpu.vendor == "amd":
            yield f"{gpu} is not used: TensorFlow has no build for this integrated GPU."
    driver = solution.driver
    if driver and driver.action == "install":
        instead = f" in place of {machine.driver.version}" if machine.driver else ""
        yield (
            f"NVIDIA {driver} ({driver.flavor} module) is to be installed{instead}: "
            "it serves every card and environment."
        )
    elif driver and driver.branch:
        yield f"The loaded NVIDIA {driver} is kept: it serves every card and environment."


def _reasons(choice: Choice) -> Iterator[str]:
    candidate = choice.candidate
    wish, version = candidate.wish, candidate.release.version
    if not candidate.cards:
        yield (
            f"{wish.name}: a CPU build, "
            f"{'as asked' if wish.accelerator == 'cpu' else 'because this host has no GPU that TensorFlow can use'}."
        )
    if choice.kept:
        yield (
            f"{wish.name}: TensorFlow {version} stays, because it is installed and still fits. "
            "Set a version to move on."
        )
    else:
        among = f" that matches {versions.spoken(wish.version)}" if wish.version else ""
        yield f"{wish.name}: TensorFlow {version} is the newest {candidate.grade} release here{among}."
    yield from (f"{wish.name}: {line}" for line in choice.passed_over)
    why = (
        "is as asked"
        if wish.python
        else "is the newest with a wheel"
        if choice.python == candidate.pythons[0]
        else "is installed"
    )
    yield f"{wish.name}: Python {choice.python} {why}."
    yield from (
        f"{wish.name}: {listing(each.constraints)}, because {each.message}."
        for each in candidate.defects
        if each.constraints
    )


def _warnings(machine: Machine, solution: Solution) -> Iterator[tuple[str, str]]:
    driver = solution.driver
    if driver and driver.branch is None:
        yield "driver-comes-later", "No NVIDIA driver is loaded. The environments need one before they can use a GPU."
    if driver and driver.action == "install" and machine.system is None:
        yield (
            "unknown-os",
            f"The catalog does not know {machine.os_name}, so it cannot say whether {driver} is packaged for it.",
        )
    if driver and machine.driver_fault.get("message"):
        yield "nvidia-smi", f"{machine.driver_fault['message']}. The driver may be unwell."
    for choice in solution.choices:
        yield from _environment_warnings(choice.candidate)


def _environment_warnings(candidate: Candidate) -> Iterator[tuple[str, str]]:
    subject = f"{candidate.wish.name}: TensorFlow {candidate.release.version}"
    for gpu in candidate.machine.gpus if candidate.cards else []:
        if gpu in candidate.cards and not gpu.in_catalog:
            yield (
                "unknown-gpu",
                f"The catalog does not know {gpu}. The plan goes by its compute capability, {gpu.capability}.",
            )
        elif gpu.vendor == "amd" and not gpu.integrated and not gpu.passthrough:
            yield "gpu-unused", f"{gpu} is not used: a CUDA build serves only NVIDIA cards."
    if candidate.cards_on_ptx:
        yield (
            "ptx-jit",
            (
                f"{subject} has no machine code for {listing(map(str, candidate.cards_on_ptx))}. "
                "Each user's first start compiles PTX, which can take half an hour; "
                "the environment enlarges the cache so that this happens once."
            ),
        )
    for defect in candidate.defects:
        if defect.grade != "native":
            yield defect.code, f"{subject} is {defect.grade} here, so verification decides: {defect.message}."
        elif defect.warn:
            yield defect.code, f"{subject}: {defect.message}."
