"""The settings of the role jax."""

from __future__ import annotations

from ..._settings.framework_role import FrameworkRole, version_setting


class JaxRole(FrameworkRole):
    prefix = "jax"
    title = "JAX"

    version = version_setting("0.6", "0.4.38", ">=0.5,<0.8")
