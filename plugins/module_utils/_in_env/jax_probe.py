"""JAX's part of the verification. Run by an environment's Python."""

import glob
import importlib
import os
import sys
from typing import Any, Callable

from .ladder_probe import LadderProbe, climb
from .probing import ProbeError, say


def cards_of(jax: Any) -> "list[Any]":
    """The cards that JAX uses unasked. It has none if it has fallen back to the CPU."""
    return [each for each in jax.local_devices() if each.platform == "gpu"]


def keep_the_cpu() -> None:
    """JAX_PLATFORMS=cuda forbids a fall back to the CPU, and also the comparison with it. The first is the default."""
    platforms = os.environ.get("JAX_PLATFORMS")
    if platforms and "cpu" not in platforms.split(","):
        os.environ["JAX_PLATFORMS"] = platforms + ",cpu"


def convolve(jax: Any, images: Any, kernel: Any, bias: Any) -> Any:
    layouts = ("NHWC", "HWIO", "NHWC")
    return jax.nn.relu(jax.lax.conv_general_dilated(images, kernel, (1, 1), "SAME", dimension_numbers=layouts) + bias)


class JaxProbe(LadderProbe):
    title = "JAX"
    jax: Any = None

    def __init__(self, libraries: "list[str]", gpus: "list[str]", xla: bool, rocm: bool, image: bool = False) -> None:
        super().__init__(libraries, gpus, xla, rocm, image)
        keep_the_cpu()

    @property
    def operations(self) -> Any:
        return self.jax.numpy

    def load(self) -> "dict[str, object]":
        say(step="importing JAX")
        self.jax = self._import("jax")
        return {"jax": self.jax.__version__, "jaxlib": self._import("jaxlib.version").__version__}

    def is_built_for(self, accelerator: str) -> bool:
        """A plugin brings the GPU code, except in the builds of jaxlib that have it inside."""
        patterns = (f"jax_plugins/xla_{accelerator}*/*.so", f"jaxlib/{accelerator}/*.so")
        return any(glob.glob(os.path.join(glob.escape(folder), each)) for folder in sys.path for each in patterns)

    def count_gpus(self) -> int:
        return len(cards_of(self.jax))

    def device(self, gpu: "int | None") -> str:
        return "cpu:0" if gpu is None else f"gpu:{gpu}"

    def checks(self) -> "dict[str, Callable[[str], Any]]":
        self.jax.config.update("jax_default_matmul_precision", "float32")  # XLA's own kernels use TF32 otherwise.
        return {
            "an elementwise op": self._elementwise,
            "a matrix product": self._matmul,
            "a linear solver": self._solve,
            "a step under jit": self._compiled_step,
            "training a convolution": lambda device: self._descend(device, [self.compiled(self._training_step)] * 6),
        }

    def save_and_reload(self) -> "dict[str, object]":
        """JAX has no format for models, so its users' libraries save the arrays."""
        say(step="fitting, saving and reloading a model")
        jax, images = self.jax, self._sample(8, 12, 12, 4)
        device, start = next(iter(self._named_devices())), (0.2 * self._sample(3, 3, 4, 8), self._sample(8))
        weights, losses = jax.device_put(start, self._named(device)), []
        step = jax.jit(jax.value_and_grad(self._loss))
        for __ in range(3):
            loss, gradients = step(weights, images)
            weights = jax.tree_util.tree_map(lambda weight, gradient: weight - 0.5 * gradient, weights, gradients)
            losses.append(float(loss))
        self._falling(losses)
        jax.numpy.savez("model.npz", *weights)
        with self.np.load("model.npz") as saved:
            again = self.on(device, lambda *inputs: convolve(jax, *inputs), images, *saved.values())
        self._agree(again, self.np.asarray(convolve(jax, images, *weights)), "that before saving model.npz")
        return self.keras_of_the_environment()

    def on(self, device: str, function: "Callable[..., Any]", *inputs: Any) -> Any:
        wanted = self._named(device)
        with self.jax.default_device(wanted):
            result = function(*self.jax.device_put(inputs, wanted))
        if result.devices() != {wanted}:
            raise ProbeError(f"it ran on {', '.join(map(str, result.devices()))}")
        return self.np.asarray(result)

    def compiled(self, function: "Callable[..., Any]") -> Any:
        return self.jax.jit(function)

    def _named(self, device: str) -> Any:
        kind, __, index = device.partition(":")
        return (cards_of(self.jax) if kind == "gpu" else self.jax.local_devices(backend=kind))[int(index)]

    def _xla_folder(self) -> str:
        """The folder that JAX finds for itself replaces the one in XLA_FLAGS."""
        return str(getattr(importlib.import_module("jax._src.lib"), "cuda_path", None) or super()._xla_folder())

    def _loss(self, weights: "tuple[Any, Any]", images: Any) -> Any:
        return ((convolve(self.jax, images, *weights) - 1) ** 2).mean()

    def _training_step(self, images: Any, kernel: Any, bias: Any) -> Any:
        loss, gradients = self.jax.value_and_grad(self._loss)((kernel, bias), images)
        return self.jax.numpy.concatenate([each.reshape(-1) for each in (loss, *gradients)])

    def _check_keras_weight(self, backend: str, weight: Any) -> None:
        if backend == "jax" and self._gpus and not weight.value.devices() <= {*cards_of(self.jax)}:
            raise ProbeError(f"Keras trained on {', '.join(map(str, weight.value.devices()))}")


def main() -> None:
    climb(JaxProbe)
