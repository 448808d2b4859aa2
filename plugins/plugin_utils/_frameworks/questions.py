"""The options of the public module stack_plan, read as the settings that they stand for."""

from __future__ import annotations

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.facts import Facts
from ...module_utils._contracts.plan import Plan
from .._formats import requirements, values
from .._plan import planner
from .._plan.planner import PlanRequest
from .._settings.declaration import Settings
from .._settings.gpu_host import GpuHost
from .._solver import described_host
from .._solver.framework import FileOpener
from .._solver.machine import Machine
from .._solver.situation import Policy
from .registry import DEFAULT_FRAMEWORK, load_catalog
from .tensorflow.build_role import TensorFlowBuildRole

_OF_GPU_HOST = ("gpus", "exclude_gpus", "accept_gpus", "catalog")
# These have the names of their variables.
_OF_SYSTEM_ROLES = (
    *(f"nvidia_driver_{key}" for key in ("branch", "flavor", "source", "kernel", "min_cuda")),
    *("cuda_toolkit_version", "cuda_toolkit_extra_versions", "rocm_driver_version"),
)
OPTIONS = ("host", "environments", "defaults", "build", *_OF_GPU_HOST, *_OF_SYSTEM_ROLES)


def plan(arguments: object, open_file: FileOpener = requirements.open_local, detected: Facts | None = None) -> Plan:
    return planner.plan(request(arguments, open_file, detected))


def request(
    arguments: object, open_file: FileOpener = requirements.open_local, detected: Facts | None = None
) -> PlanRequest:
    """It asks what `site` would do with root. `detected` is the host to plan for if the options describe none."""
    options = values.mapping(arguments, "stack_plan", OPTIONS)
    catalog = load_catalog(options.get("catalog"))
    if "host" in options:
        machine = described_host.parse(options["host"], catalog, options.get("gpus"))
    elif detected:
        machine = Machine.of(detected, catalog)
    else:
        raise StackError(
            "stack_plan has no host to plan for. Run gpulab.stack.gpu_facts first, or describe one with `host`."
        )
    settings = Settings(variables(arguments).get)
    settings.of(GpuHost).label = str  # An error names the option, which is the setting's key.
    frameworks = [DEFAULT_FRAMEWORK]
    return PlanRequest(settings, machine, catalog, frameworks, "site", open_file, Policy(assumes_root=True))


def variables(arguments: object) -> dict[str, object]:
    options = values.mapping(arguments, "stack_plan", OPTIONS)
    defaults = values.mapping(options.get("defaults"), "defaults", DEFAULT_FRAMEWORK.role.environment_keys())
    build_keys = [key for key, setting in TensorFlowBuildRole.declared().items() if setting.planned]
    build = values.mapping(options.get("build"), "build", build_keys)
    # The variable cuda_toolkit_version asks for a toolkit even as `auto`. For the option, that is the default.
    if str(options.get("cuda_toolkit_version")).strip().lower() == "auto":
        del options["cuda_toolkit_version"]
    return {
        **{name: options.get(name) for name in _OF_SYSTEM_ROLES},
        **{GpuHost.variable(key): options.get(key) for key in _OF_GPU_HOST},
        **{DEFAULT_FRAMEWORK.role.variable(key): each for key, each in defaults.items()},
        DEFAULT_FRAMEWORK.role.variable("environments"): options.get("environments"),
        **{TensorFlowBuildRole.variable(key): each for key, each in build.items()},
    }
