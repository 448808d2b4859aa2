"""A host's environments of the frameworks that `site` does not run. They share the driver, and nothing plans them."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.text import listing
from ...module_utils._contracts.environment_request import framework_of
from ...module_utils._contracts.plan import RoleRequests
from .._base.refusal import RefusalError
from .._solver import drivers
from .._solver.choice import Solution
from .._solver.remarks import Remark
from .roles import Roles


def under_a_new_driver(roles: Roles, solution: Solution, requests: RoleRequests) -> Iterator[Remark]:
    """Warn of a driver that changes under them. Refuse an older branch of NVIDIA's, which may not run their CUDA."""
    running, loaded = {None, *(each.name for each in roles.frameworks)}, drivers.loaded_driver(solution.machine)
    for accelerator, request in (("cuda", requests["nvidia_driver"]), ("rocm", requests["rocm_driver"])):
        owners = {
            each["name"]: framework_of(each["labels"])
            for each in solution.situation.installed
            if each["current"] and each["labels"].get("accelerator") == accelerator
            if framework_of(each["labels"]) not in running
        }
        if not (owners and roles.builds_environments and request and request["action"] == "install"):
            continue
        names = listing(f"'{name}'" for name in owners)
        cure = f"Add {listing(sorted({*map(str, owners.values())}))} to gpu_host_frameworks"
        if accelerator == "cuda" and solution.driver and not solution.driver.at_least(loaded.branch or "0"):
            raise RefusalError(
                "driver-downgrade",
                f"NVIDIA {solution.driver} would replace {loaded.version}, which is used by {names}, and this run "
                f"does not plan for that. {cure}, or change the driver with the role nvidia_driver alone.",
            )
        text = f"The driver change affects {names}, which this run neither plans for nor verifies. {cure}."
        yield Remark(text, "unlisted-framework")
