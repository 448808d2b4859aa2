"""JAX's part of the benchmark. Run by an environment's Python."""

import importlib
import itertools
import os
from typing import Any

from .benchmark_probe import BATCH, CHANNELS, CLASSES, COPIED_BYTES, HIDDEN, BenchmarkProbe, time_all
from .jax_probe import cards_of, convolve
from .probing import say


def _finish(result: Any) -> None:
    result.block_until_ready()


class JaxBenchmarkProbe(BenchmarkProbe):
    jax: Any = None

    def load(self) -> "dict[str, object]":
        say(step="importing JAX")
        if not self._gpus:  # A GPU build may raise an error when all cards are hidden.
            os.environ["JAX_PLATFORMS"] = "cpu"
        self.jax = importlib.import_module("jax")
        self._require_cards("JAX", len(cards_of(self.jax)))
        self._devices = self.jax.local_devices()
        return {"version": self.jax.__version__}

    def matmul_fp32(self) -> "list[float]":
        return self._matmul("float32", "highest")

    def matmul_fp16(self) -> "list[float]":
        return self._matmul("float16", None)

    def _matmul(self, kind: str, precision: "str | None") -> "list[float]":
        values, work = self._matrix(kind)
        matrix = self.jax.device_put(values, self._devices[0])
        multiply = self.jax.jit(lambda a, b: self.jax.numpy.matmul(a, b, precision=precision))
        return self._rates_of(lambda: multiply(matrix, matrix), _finish, work)

    def host_to_device(self) -> "list[float]":
        """Each copy is awaited, or the card would have to hold all those of a round."""
        block, card = self._block(), self._devices[0]
        return self._rates_of(lambda: self.jax.device_put(block, card).block_until_ready(), _finish, COPIED_BYTES / 1e9)

    def training(self) -> "list[float]":
        say(step="training")
        jax, sharding, size = self.jax, self.jax.sharding, BATCH * len(self._devices)
        mesh = sharding.Mesh(self.np.array(self._devices), ("cards",))
        spread, on_each = (sharding.NamedSharding(mesh, sharding.PartitionSpec(*axes)) for axes in (["cards"], []))
        weights = jax.device_put(self._new_weights(), on_each)
        batches = itertools.cycle(self._batches(size))

        def descend(start: Any, images: Any, labels: Any) -> Any:
            loss, gradients = jax.value_and_grad(self._loss)(start, images, labels)
            return jax.tree_util.tree_map(lambda weight, gradient: weight - 0.01 * gradient, start, gradients), loss

        compiled = jax.jit(descend, out_shardings=on_each)

        def step() -> Any:
            nonlocal weights
            weights, loss = compiled(weights, *jax.device_put(next(batches), spread))
            return loss

        return self._rates_of(step, lambda loss: self._require_finite(float(loss)), size)

    def _new_weights(self) -> "list[tuple[Any, Any]]":
        shapes: "list[tuple[int, ...]]" = [(3, 3, before, after) for before, after in zip((3, *CHANNELS), CHANNELS)]
        shapes += [(4 * 4 * CHANNELS[-1], HIDDEN), (HIDDEN, CLASSES)]
        np, random = self.np, self.np.random.RandomState(0)
        kernels = (random.standard_normal(shape) / np.prod(shape[:-1]) ** 0.5 for shape in shapes)
        return [(each.astype("float32"), np.zeros(each.shape[-1], "float32")) for each in kernels]

    def _loss(self, weights: "list[tuple[Any, Any]]", images: Any, labels: Any) -> Any:
        jax, features = self.jax, images
        *convolutions, hidden, last = weights
        for kernel, bias in convolutions:
            features = convolve(jax, features, kernel, bias)
            count, height, width, channels = features.shape
            features = features.reshape(count, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))
        features = jax.nn.relu(features.reshape(len(features), -1) @ hidden[0] + hidden[1])
        scores = jax.nn.log_softmax(features @ last[0] + last[1])
        return -(scores * jax.nn.one_hot(labels, CLASSES)).sum(axis=1).mean()


def main() -> None:
    time_all(JaxBenchmarkProbe)
