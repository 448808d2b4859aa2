"""Turns a host's settings into the requests of the doctor and the benchmark."""

from __future__ import annotations

from ...module_utils._base.text import listing
from ...module_utils._contracts.benchmark import BenchmarkRequest
from ...module_utils._contracts.choices import RUNGS
from ...module_utils._contracts.doctor import CheckupRequest, DoctorRequest, Evidence, Examination, Scripts
from ...module_utils._contracts.facts import Facts
from .._catalog.catalog import Catalog
from .._frameworks.registry import FRAMEWORKS, leading
from .._settings.conda_env import CondaEnv
from .._settings.declaration import Settings
from .._settings.gpu_host import GpuHost
from .._settings.verify_user import verify_user
from .._solver import gpus
from .stack_action import StackAction

_SCRIPTS: dict[bool | None, Scripts] = {None: "read-only", True: "freely", False: "never"}


def examine(action: StackAction, facts: Facts, catalog: Catalog) -> Examination:
    """Have the host gather the doctor's evidence."""
    request = doctor_request(action.settings, facts, catalog)
    titles = listing(each.title for each in FRAMEWORKS.values())
    action.doing(f"examining the host, and starting each {titles}")
    evidence: Evidence = action.on_host("gpulab.stack._doctor", request=request)["evidence"]
    return {"evidence": evidence, "excluded": request["excluded"]}


def doctor_request(settings: Settings, facts: Facts, catalog: Catalog) -> DoctorRequest:
    own = settings.of(GpuHost)
    return {
        **_shared(settings, facts, catalog, own.doctor_timeout),
        "interpreters": own.doctor_interpreters,
        "rung": min((settings.of(each.role).verify for each in FRAMEWORKS.values()), key=RUNGS.index),
    }


def benchmark_request(settings: Settings, facts: Facts, catalog: Catalog) -> BenchmarkRequest:
    own = settings.of(GpuHost)
    return {
        **_shared(settings, facts, catalog, own.benchmark_seconds),
        "interpreter": own.benchmark_interpreter,
        "data": own.benchmark_data,
        "together": own.benchmark_together,
    }


def _shared(settings: Settings, facts: Facts, catalog: Catalog, seconds: int) -> CheckupRequest:
    """The first listed framework's `verify_user` says whose view of the host is wanted."""
    own, role = settings.of(GpuHost), leading(settings)
    cards = gpus.ordered([gpus.Gpu.of(each, catalog) for each in facts["gpus"]])
    excluded = [gpu for entry in own.exclude_gpus for gpu in gpus.excluded_by(entry, cards, catalog)]
    return {
        "facts": facts,
        "root": settings.of(CondaEnv).root,
        "user": verify_user(settings, role, privileged=facts["privileged"], has_amdgpu=bool(facts["amdgpu_driver"])),
        "user_setting": role.variable("verify_user"),
        "scripts": _SCRIPTS[own.user_scripts],
        "excluded": [gpu.address for gpu in excluded if gpu.address],
        "seconds": seconds,
    }
