"""The build that pip can put in the place of one that does not fit, with the Python and the driver as they are."""

from __future__ import annotations

from ...module_utils._contracts.plan import GRADES
from .._formats import versions
from .._solver import rules
from .._solver.candidate import Candidate
from .._solver.drivers import DriverChoice
from .._solver.gpus import Gpu
from .._solver.situation import Situation
from .._solver.variants import Build
from .._solver.wishes import Wish


def _is_for_pip(build: Build) -> bool:
    """Not one from conda-forge, or one whose wheels are files on a vendor's server, which a label shows."""
    return not build.from_conda and bool(build.own_index or "+" not in "".join(build.parts))


def find(
    situation: Situation, wish: Wish, cards: list[Gpu], driver: DriverChoice | None, installed: str
) -> Candidate | None:
    """The best that passes the planner's rules. The `installed` release beats others, since code was written for it."""
    framework, machine, vendors = wish.framework, situation.machine, {gpu.vendor for gpu in cards}
    if not all(gpu.capability for gpu in cards):
        return None
    if vendors == {"nvidia"} and driver:
        builds = [*framework.builds(wish, "cuda", machine.arch, None)]
    elif vendors == {"amd"}:
        rocms = [each for each in situation.catalog.rocm.values() if framework.carries_rocm or machine.has(each)]
        rocms.sort(key=lambda each: versions.numeric_order(each.version), reverse=True)
        builds = [each for rocm in rocms for each in framework.builds(wish, "rocm", machine.arch, rocm)]
    else:
        return None
    candidates = [Candidate(situation, wish, each, cards, driver) for each in builds if _is_for_pip(each)]

    def merit(candidate: Candidate) -> tuple[object, ...]:
        version = candidate.build.version
        return -GRADES.index(candidate.grade), version == installed, candidate.standing, versions.pep440_order(version)

    return max((each for each in candidates if not rules.judge(each)), key=merit, default=None)
