"""What a plan asks of the role cuda_toolkit: toolkits, each with the cuDNN and NCCL that suit it and the cards."""

from __future__ import annotations

from ...module_utils._base.text import listing
from ...module_utils._contracts.system_requests import LibraryFamily, LibraryName, LibraryRequest, ToolkitsRequest
from .._base.refusal import RefusalError
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._formats import versions
from .._settings.nvidia_roles import CudaToolkitRole
from .._solver import cards
from .._solver.choice import Solution
from .._solver.gpus import Gpu
from .._solver.wishes import Wishes
from . import barriers, nvidia_packaging
from .roles import Roles

_TITLES = {"cudnn": "cuDNN", "nccl": "NCCL"}
_OTHERWISE = {
    "cudnn": "Give NVIDIA's archive in cuda_toolkit_cudnn_archive, or set cuda_toolkit_cudnn: false.",
    "nccl": "Set cuda_toolkit_nccl: false to go without it.",
}


def write(wishes: Wishes, roles: Roles, solution: Solution) -> ToolkitsRequest | None:
    """None where the role has nothing to do."""
    situation, machine, platform = solution.situation, solution.machine, solution.machine.platform
    if roles.toolkit is None or (roles.toolkit == "absent" and platform is None):
        return None
    if platform is None:
        raise RefusalError(
            "unsupported-os",
            f"{barriers.unsupported(situation, 'cuda_toolkit')} Take nvcc from the distribution, or "
            "from conda-forge's cuda-toolkit through conda_env. Environments bring their own CUDA, and work here.",
        )
    if not situation.has_root:
        raise RefusalError("needs-root", "Changing the system's CUDA toolkits needs root. Run with --become.")
    present = [card for card in cards.of_vendor(machine, "nvidia") if card.capability]
    default, *extras = roles.named_toolkits(situation.catalog)
    named = [each for each in (default, *extras) if each != "auto"]
    chosen = [] if roles.toolkit == "absent" else named
    if roles.toolkit == "present" and default == "auto":
        chosen = [_automatic(solution, platform, present), *named]
    settings = roles.settings.of(CudaToolkitRole)
    libraries: dict[LibraryName, str | None] = {"cudnn": settings.cudnn, "nccl": settings.nccl}
    # The proof can run on the cards only if a driver is loaded, now or by this run.
    runs = not wishes.nvidia_driver_kernel and bool(machine.driver or (solution.driver and solution.driver.branch))
    return {
        "manager": platform.manager,
        "repository": nvidia_packaging.repository(machine, platform),
        "named": named,
        "addresses": [card.address for card in present if card.address and runs],
        "capabilities": sorted({card.capability for card in present}),
        "toolkits": [
            {
                "version": version,
                "package": f"cuda-toolkit-{version.replace('.', '-')}",
                "libraries": [
                    _library(name, wanted, _families(name, version, present, platform, situation.catalog))
                    for name, wanted in libraries.items()
                    if wanted is not None
                ],
            }
            for version in dict.fromkeys(chosen)
        ],
    }


def _automatic(solution: Solution, platform: rows.NvidiaPlatform, present: list[Gpu]) -> str:
    """The host's default if it fits, else an environment's, else the newest that needs no newer driver."""
    machine, catalog = solution.machine, solution.situation.catalog
    driver = solution.driver
    needs = [need for card in present if (need := catalog.architecture(card.capability))]
    fitting = [
        row
        for row in sorted(catalog.cuda.values(), key=lambda row: versions.numeric_order(row.version), reverse=True)
        if all(versions.matches(row.version, need.cuda) for need in needs)
        and (driver is None or driver.at_least(row.minimum_driver))
    ]
    offered = [row for row in fitting if versions.matches(row.version, platform.cuda)]
    used = [toolkit.cuda for each in solution.choices if (toolkit := each.candidate.build.toolkit)]
    ranked = [
        *(row for row in fitting if row.version == machine.default_toolkit),
        *(row for row in offered if row.version in used),
        *(row for row in offered if driver is None or driver.at_least(row.driver)),
        *reversed(offered),
    ]
    if not ranked:
        served = listing([*map(str, present), *([f"NVIDIA {driver}"] if driver and driver.branch else [])])
        raise RefusalError(
            "cuda-os",
            f"NVIDIA packages CUDA {versions.in_words(platform.cuda)} for {machine.os_name}, and none of those suits "
            f"{served}. Take an older nvcc from conda-forge's cuda-toolkit through conda_env.",
        )
    return ranked[0].version


def _families(
    name: LibraryName, cuda: str, present: list[Gpu], platform: rows.NvidiaPlatform, catalog: Catalog
) -> list[LibraryFamily]:
    families: list[LibraryFamily] = []
    for row in (row for row in catalog.cuda_libraries.values() if row.library == name):
        limits = [
            limit
            for capabilities, limit in row.before.items()
            if any(versions.matches(card.capability, capabilities) for card in present)
        ]
        packages = [each.replace("MAJOR", cuda.partition(".")[0]) for each in row.packages[platform.manager]]
        families.append({"packages": packages, "before": min(limits, key=versions.numeric_order, default="")})
    return families


def _library(name: LibraryName, version: str, families: list[LibraryFamily]) -> LibraryRequest:
    return {
        "name": name,
        "title": _TITLES[name],
        "version": version,
        "archive": None,
        "otherwise": _OTHERWISE[name],
        "families": families,
    }
