"""The settings of the role pytorch."""

from __future__ import annotations

from ..._settings.declaration import Setting
from ..._settings.framework_role import FrameworkRole, version_setting
from ..._settings.kinds import TEXT


class PyTorchRole(FrameworkRole):
    prefix = "pytorch"
    title = "PyTorch"
    aliases = ("torch",)

    version = version_setting("2.8", "2.7.1", ">=2.6,<2.9")
    variant = Setting(
        TEXT,
        "The build, by PyTorch's own label such as V(cu126) or V(rocm7.2). V(auto) takes the best for the host.",
        default="auto",
        planned=True,
    )
