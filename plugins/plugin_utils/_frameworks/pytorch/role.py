"""The settings of the role pytorch."""

from __future__ import annotations

from ..._settings.framework_role import FrameworkRole, version_setting


class PyTorchRole(FrameworkRole):
    prefix = "pytorch"
    title = "PyTorch"
    aliases = ("torch",)

    version = version_setting("2.8", "2.7.1", ">=2.6,<2.9")
