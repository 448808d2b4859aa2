"""Answers one request of the controller about an environment."""

from __future__ import annotations

from .._base.secret import Secret
from .._contracts.environment_request import EnvironmentRequest, RunStamp
from .._contracts.environment_results import EnvironmentResult
from .environment import KEPT, Environment, Maker, Upkeep
from .layout import Layout
from .recipe import Recipe


def serve(
    request: EnvironmentRequest,
    run: RunStamp,
    *,
    check_mode: bool,
    mirrors: dict[str, Secret],
    maker: Maker | None,
) -> EnvironmentResult | None:
    """None if it takes a `maker`, and there is none."""
    environment = Environment(
        Layout.at(request["root"], request.get("shared_root")),
        request["name"],
        check_mode=check_mode,
        upkeep=Upkeep(request.get("keep", KEPT), request.get("prune", False), request.get("modulefiles")),
        run=run,
    )
    kernel = request.get("jupyter_kernel", False)
    if request["state"] == "absent":
        return environment.remove()
    if "generation" in request:
        return environment.switch(request["generation"], maker, kernel=kernel) if maker else None
    recipe = Recipe(**request["recipe"], mirrors=mirrors)
    return environment.build(recipe, maker, switch=request["state"] == "present", kernel=kernel)
