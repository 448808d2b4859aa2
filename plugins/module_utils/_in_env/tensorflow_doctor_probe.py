"""TensorFlow's part of the doctor's probe. Run by the examined Python, from 3.6 on."""

import importlib
import os
import re
import sys

from .doctor_probe import DoctorProbe, examine, xla_tools
from .probing import say
from .tensorflow_probe import TensorFlowProbe


class TensorFlowDoctorProbe(DoctorProbe, TensorFlowProbe):
    import_stages = ("tensorflow", "keras")
    projects = r".*tensorflow.*|tf_.*|protobuf|h5py|ml_dtypes|triton"
    conda_package = keras_backend = "tensorflow"

    def tensorflow(self) -> "dict[str, object]":
        say(step="importing TensorFlow")
        self.tf, self.np = importlib.import_module("tensorflow"), importlib.import_module("numpy")
        self._cuda = self.tf.test.is_built_with_cuda()
        # Before 2.1 a build does not say whether it is for ROCm, so the host's driver must tell.
        self._rocm = self.tf.test.is_built_with_rocm() if self._since(2, 1) else self._request["amd"] and not self._cuda
        build = self.tf.sysconfig.get_build_info() if self._since(2, 3) else {}
        return {
            "tensorflow": self.tf.__version__,
            "build": "cuda" if self._cuda else "rocm" if self._rocm else "cpu",
            "site_packages": os.path.dirname(os.path.dirname(self.tf.__file__)),
            "built_with_cuda": build.get("cuda_version"),
            "built_for": list(build.get("cuda_compute_capabilities") or []),
        }

    def keras(self) -> "dict[str, object]":
        say(step="importing Keras")
        return {"keras": self.tf.keras.layers.Dense.__module__.partition(".")[0]}

    def listing_starts_cards(self) -> bool:
        return not self._since(1, 14)

    def keep_to(self, indices: "list[int]") -> bool:
        if not self._since(2, 1):
            return False
        physical = self.tf.config.list_physical_devices("GPU")
        self.tf.config.set_visible_devices([physical[index] for index in indices], "GPU")
        return True

    def compiler(self) -> "dict[str, object]":
        """Look for ptxas and libdevice wherever this release's XLA may, so that a miss proves that it has none."""
        roots = re.findall(r"--xla_gpu_cuda_data_dir=(\S+)", os.environ.get("XLA_FLAGS", ""))
        if self._since(2, 14):
            roots.append(os.path.join(os.path.dirname(os.path.dirname(self.tf.__file__)), "nvidia/cuda_nvcc"))
        if self._since(2, 18):
            roots += [os.environ.get("CUDA_HOME", sys.prefix), sys.prefix, "/opt/cuda"]
        found = xla_tools(roots, path_first=not self._since(2, 16))
        # From 2.11 Keras compiles with XLA unasked, so XLA is tried even where it lacks a part.
        self._xla_is_complete = bool(found["ptxas"] and found["libdevice"]) or self._since(2, 11)
        return {**found}


def main() -> None:
    examine(TensorFlowDoctorProbe)
