"""JAX's part of the doctor's probe. Run by the examined Python."""

import importlib
import os
import sys

from .doctor_probe import DoctorProbe, cudnn_release, examine, matching, xla_tools
from .jax_probe import JaxProbe


class JaxDoctorProbe(DoctorProbe, JaxProbe):
    import_stages = ("importing",)
    projects = r"jax(lib|_(cuda|rocm)\d+_(plugin|pjrt))?|ml_dtypes|scipy"
    conda_package = "jaxlib"
    keras_backend = "jax"

    def importing(self) -> "dict[str, object]":
        found = self.load()
        self.np = importlib.import_module("numpy")
        self._cuda, self._rocm = self.is_built_for("cuda"), self.is_built_for("rocm")
        versions = getattr(importlib.import_module("jax._src.lib"), "cuda_versions", None) if self._cuda else None
        cuda = versions.cuda_runtime_build_version() if versions else 0
        return {
            **found,
            "build": "cuda" if self._cuda else "rocm" if self._rocm else "cpu",
            "site_packages": os.path.dirname(os.path.dirname(sys.modules["jaxlib"].__file__ or "")),
            "built_with_cuda": f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
            "built_with_cudnn": cudnn_release(versions.cudnn_build_version()) if versions else "",
        }

    def listing_starts_cards(self) -> bool:
        return self._cuda or self._rocm

    def keep_to(self, indices: "list[int]") -> bool:
        """Early releases do not hand this option to the plugin. Where the user has set it, it must not be widened."""
        platform = "cuda" if self._cuda else "rocm"
        option = f"jax_{platform}_visible_devices"
        for_plugin = getattr(importlib.import_module("jax._src.xla_bridge"), "_options_from_jax_configs", None)
        if option.upper() in os.environ or for_plugin is None:
            return False
        self.jax.config.update(option, ",".join(map(str, indices)))
        return bool(for_plugin(platform).get("visible_devices") == indices)

    def compiler(self) -> "dict[str, object]":
        wheels = [each for path in sys.path for each in matching(path, "nvidia/cuda_nvcc", "nvidia/cu[0-9]*")]
        return {**xla_tools([self._xla_folder(), *wheels, os.environ.get("CUDA_HOME", ""), sys.prefix, "/opt/cuda"])}


def main() -> None:
    examine(JaxDoctorProbe)
