"""TensorFlow's part of the benchmark. Run by an environment's Python."""

import importlib
import math
import time
from typing import Any, Callable

from .benchmark_probe import BATCH, CHANNELS, CLASSES, COPIED_BYTES, HIDDEN, BenchmarkProbe, time_all
from .probing import ProbeError, say


class TensorFlowBenchmarkProbe(BenchmarkProbe):
    tf: Any = None

    def load(self) -> "dict[str, object]":
        say(step="importing TensorFlow")
        self.tf = importlib.import_module("tensorflow")
        self._device = "/GPU:0" if self._gpus else "/CPU:0"
        if tuple(map(int, self.tf.__version__.split(".")[:2])) < (2, 4):
            raise ProbeError(f"the benchmark needs TensorFlow 2.4 or later, not {self.tf.__version__}")
        self._require_cards("TensorFlow", len(self.tf.config.list_physical_devices("GPU")))
        return {"version": self.tf.__version__, "keras": "3" if hasattr(self.tf.keras, "ops") else "2"}

    def matmul_fp32(self) -> "list[float]":
        self.tf.config.experimental.enable_tensor_float_32_execution(False)
        rates = self._matmul("float32")
        self.tf.config.experimental.enable_tensor_float_32_execution(
            True
        )  # The default again, as people train with it.
        return rates

    def matmul_fp16(self) -> "list[float]":
        return self._matmul("float16")

    def _matmul(self, kind: str) -> "list[float]":
        values, work = self._matrix(kind)
        with self.tf.device(self._device):
            matrix = self.tf.identity(values)
        return self._on_the_device(lambda: self.tf.matmul(matrix, matrix), work)

    def host_to_device(self) -> "list[float]":
        with self.tf.device("/CPU:0"):
            block = self.tf.constant(self._block())

        def copy() -> Any:
            # A tensor keeps its copy on each device, so each round takes a new one with the same memory.
            with self.tf.device("/CPU:0"):
                fresh = self.tf.identity(block)
            return self.tf.identity(fresh)

        return self._on_the_device(copy, COPIED_BYTES / 1e9)

    def training(self) -> "list[float]":
        say(step="training")
        tf, keras = self.tf, self.tf.keras
        devices = tf.config.list_logical_devices("GPU" if self._gpus else "CPU")
        strategy = tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()
        with strategy.scope():
            images = keras.Input((32, 32, 3))
            features = images
            for channels in CHANNELS:
                features = keras.layers.Conv2D(channels, 3, padding="same", activation="relu")(features)
                features = keras.layers.MaxPooling2D()(features)
            features = keras.layers.Dense(HIDDEN, activation="relu")(keras.layers.Flatten()(features))
            model = keras.Model(images, keras.layers.Dense(CLASSES)(features))
            model.compile(optimizer="sgd", loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        batch = BATCH * len(devices)
        stream = tf.data.Dataset.from_tensor_slices(self._images).repeat().batch(batch, drop_remainder=True)
        # The batches are prepared beforehand, so that the card is timed and not the CPU that feeds it.
        ready = (
            stream.take(math.ceil(len(self._images[1]) / batch))
            .map(lambda x, y: (tf.cast(x, "float32") / 255, y))
            .cache()
        )
        for __ in ready:
            pass

        def train(steps: int) -> float:
            moments: "list[float]" = []
            clock = keras.callbacks.LambdaCallback(
                on_epoch_begin=lambda *__: moments.append(time.perf_counter()),
                on_epoch_end=lambda *__: moments.append(time.perf_counter()),
            )
            done = model.fit(ready.repeat().prefetch(2), steps_per_epoch=steps, verbose=0, callbacks=[clock])
            self._require_finite(done.history["loss"])
            return moments[1] - moments[0]

        return self._rates(train, batch)

    def _on_the_device(self, operation: "Callable[[], Any]", amount: float) -> "list[float]":
        def fetch(result: Any) -> None:
            result[0, 0].numpy()
            if not result.device.endswith(self._device[1:]):
                raise ProbeError(f"it ran on {result.device}")

        with self.tf.device(self._device):
            return self._rates_of(operation, fetch, amount)


def main() -> None:
    time_all(TensorFlowBenchmarkProbe)
