"""TensorFlow's part of the verification. Run by an environment's Python, from 3.6 on."""

import importlib
import os
from typing import Any, Callable

from .ladder_probe import LadderProbe, climb, is_since
from .probing import ProbeError, say


class TensorFlowProbe(LadderProbe):
    title = "TensorFlow"
    tf: Any = None

    def __init__(self, libraries: "list[str]", gpus: "list[str]", xla: bool, rocm: bool, image: bool = False) -> None:
        super().__init__(libraries, gpus, xla, rocm, image)
        os.environ["TF_ENABLE_AUTO_MIXED_PRECISION"] = "0"  # float16 misses the tolerance too.

    @property
    def operations(self) -> Any:
        return self.tf

    def load(self) -> "dict[str, object]":
        say(step="importing TensorFlow and Keras")
        self.tf = self._import("tensorflow")
        return {"tensorflow": self.tf.__version__, "keras": getattr(self.tf.keras, "__version__", None)}

    def is_built_for(self, accelerator: str) -> bool:
        if accelerator == "cuda":
            return bool(self.tf.test.is_built_with_cuda())
        return not self._since(2, 1) or bool(self.tf.test.is_built_with_rocm())  # An older build does not tell.

    def count_gpus(self) -> int:
        if self._since(1, 14):
            return len(self.tf.config.experimental.list_physical_devices("GPU"))
        # The only way in older releases, although it already starts each device.
        devices = importlib.import_module("tensorflow.python.client.device_lib").list_local_devices()
        return sum(each.device_type == "GPU" for each in devices)

    def device(self, gpu: "int | None") -> str:
        return "/CPU:0" if gpu is None else f"/GPU:{gpu}"

    def checks(self) -> "dict[str, Callable[[str], Any]]":
        if self._since(2, 4):
            self.tf.config.experimental.enable_tensor_float_32_execution(False)
        return {
            "an elementwise op": self._elementwise,
            "a matrix product": self._matmul,
            # Earlier ROCm builds have the solver only for the CPU.
            **({"a linear solver": self._solve} if self._since(2, 11) or not self._rocm else {}),
            **({"an XLA-compiled step": self._compiled_step} if self._has_xla else {}),
            "training a convolution": self._train,
        }

    def save_and_reload(self) -> "dict[str, object]":
        if not self._since(2):
            self.tf.keras.backend.set_session(self._session(allow_soft_placement=True))
        return self._fit_keras(self.tf.keras, "model.keras", "model.h5")

    def _since(self, *release: int) -> bool:
        return is_since(self.tf.__version__, *release)

    @property
    def _has_xla(self) -> bool:
        return self._xla_is_complete and self._since(2, 5)

    def on(self, device: str, function: "Callable[..., Any]", *inputs: Any) -> Any:
        """TensorFlow may not move an op elsewhere."""
        if not self._since(2):
            with self.tf.Graph().as_default(), self.tf.device(device):
                feeds = [self.tf.placeholder("float32", each.shape) for each in inputs]  # Constants would be folded.
                with self._session(allow_soft_placement=False) as session:
                    return session.run(function(*feeds), dict(zip(feeds, inputs)))
        self.tf.config.set_soft_device_placement(False)
        with self.tf.device(device):
            result = function(*map(self.tf.constant, inputs))
        self.tf.config.set_soft_device_placement(True)
        if not result.device.endswith(device[1:]):
            raise ProbeError(f"it ran on {result.device}")
        return result.numpy()

    def _session(self, allow_soft_placement: bool) -> Any:
        growth = self.tf.GPUOptions(allow_growth=True)
        return self.tf.Session(
            config=self.tf.ConfigProto(allow_soft_placement=allow_soft_placement, gpu_options=growth)
        )

    def _train(self, device: str) -> Any:
        """fit() would not do, since some of its ops are for the CPU only."""
        tf = self.tf

        def step(images: Any, kernel: Any, bias: Any) -> Any:
            with tf.GradientTape() as tape:
                tape.watch([kernel, bias])
                features = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(images, kernel, [1, 1, 1, 1], "SAME"), bias))
                loss = tf.reduce_mean(tf.square(features - 1))
            return tf.concat([tf.reshape(each, [-1]) for each in [loss, *tape.gradient(loss, [kernel, bias])]], 0)

        # Through cuDNN directly, then through XLA.
        return self._descend(device, [step] * 3 + [self.compiled(step) if self._has_xla else step] * 3)

    def compiled(self, function: "Callable[..., Any]") -> Any:
        return self.tf.function(function, jit_compile=True, autograph=False)


def main() -> None:
    climb(TensorFlowProbe)
