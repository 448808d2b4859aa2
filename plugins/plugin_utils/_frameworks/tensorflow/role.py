"""The settings of the role tensorflow, beside those that every framework has."""

from __future__ import annotations

from typing import Literal

from ..._settings.declaration import Setting
from ..._settings.framework_role import FrameworkRole, version_setting
from ..._settings.kinds import TEXT, choice


class TensorFlowRole(FrameworkRole):
    prefix = "tensorflow"
    title = "TensorFlow"
    aliases = ("tf",)

    version = version_setting("2.15", "2.15.1", ">=2.16,<2.20")
    runtime: Setting[Literal["native", "container"]] = Setting(
        choice("native", "container"),
        "V(native), or V(container) for a L(vendor's "
        "image,docs/how-to/use-an-image-or-a-source-build.md#run-a-vendors-image), which Docker runs.",
        default="native",
        planned=True,
    )
    keras: Setting[Literal["auto", "2", "3"]] = Setting(
        choice("auto", "2", "3"),
        "V(2) makes C(tf.keras) Keras 2 on every release; a plain C(import keras) stays Keras 3 from 2.16. V(3) "
        "rules out the releases before 2.16.",
        default="auto",
        planned=True,
    )
    wheel = Setting(
        TEXT,
        "Which wheel to install: V(published), V(build) for one built L(from "
        "source,docs/how-to/use-an-image-or-a-source-build.md#build-from-source), or the path of your own wheel on the "
        "controller.",
        default="published",
        planned=True,
    )
