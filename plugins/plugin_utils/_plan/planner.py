"""Facts + wishes + catalog -> a plan with reasons, or a refusal with alternatives. Touches no host."""

from __future__ import annotations

from ...module_utils._errors import StackError
from ...module_utils._store import Json
from .._catalog.catalog import Catalog
from .._inputs import requirements, values
from . import alternatives, document, machine, search, wishes
from .refusal import RefusalError

OPTIONS = (
    "host",
    "gpus",
    "exclude_gpus",
    "accept_gpus",
    "installs_rocm",
    "environments",
    "defaults",
    "nvidia_driver_branch",
    "nvidia_driver_flavor",
    "nvidia_driver_min_cuda",
    "cuda_toolkit_version",
    "rocm_driver_version",
    "catalog",
)


def plan(arguments: object, open_file: wishes.FileOpener = requirements.open_local) -> Json:
    options = values.mapping(arguments, "stack_plan", OPTIONS)
    if "host" not in options:
        raise StackError(
            "stack_plan has no host to plan for. Run gpulab.stack.gpu_facts first, or describe one with `host`."
        )
    catalog = Catalog.load(options.get("catalog"))
    host = machine.parse(options["host"], options.get("gpus"), catalog)
    asked = wishes.parse(options, catalog, open_file)
    try:
        solution = search.solve(host, asked, catalog)
    except RefusalError as refusal:
        refusal.alternatives = alternatives.find(host, asked, refusal, catalog)
        raise
    return document.write(asked, solution, alternatives.with_a_newer_driver(host, asked, solution, catalog))
