"""Times the devices that this process sees: one GPU, several together, or the CPU. Run by an environment's Python."""

import importlib
import io
import json
import os
import pathlib
import pickle
import sys
import tarfile
import time
from typing import Any, Callable

from . import tensorflow_probe
from .tensorflow_probe import ProbeError

ROUNDS = 5
BATCH = 256
GPU_SIDE, CPU_SIDE = 4096, 1024
COPIED_BYTES = 2**28
IMAGE_BYTES = 3072
GENERATED_IMAGES = 10240


class Parts:
    """What a pickle would hand to NumPy, which crashes on damaged parts."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class ArraysOnly(pickle.Unpickler):
    """A pickle can name any function to call, and CIFAR-10's need only NumPy's."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype"):
            return Parts
        if (module, name) != ("_codecs", "encode"):
            raise ProbeError(f"it asks for {module}.{name}, which CIFAR-10 does not")
        return super().find_class(module, name)


def assembled(np: Any, value: Any) -> Any:
    if not isinstance(value, Parts):
        return value
    if value.state:
        __, shape, kind, by_column, content = value.state
        order = "F" if by_column else "C"
    else:  # Protocol 5.
        content, kind, shape, order = value.arguments
    return np.frombuffer(content, kind.arguments[0]).reshape(shape, order=order)


def batch_files(path: str) -> "list[tuple[str, bytes]]":
    if os.path.isdir(path):
        folders = (pathlib.Path(path, each) for each in ("", "cifar-10-batches-py", "cifar-10-batches-bin"))
        files = next(filter(None, (sorted(each.glob("data_batch_*")) for each in folders)), [])
        return [(file.name, file.read_bytes()) for file in files]
    with tarfile.open(path) as archive:
        members = [(each.name, archive.extractfile(each)) for each in archive if "data_batch_" in each.name]
        return sorted((name, file.read()) for name, file in members if file)


def read_cifar(np: Any, path: str) -> "tuple[Any, Any]":
    """The training images and labels, of the Python or the binary edition, packed or not."""
    pixels, labels = [], []
    try:
        for name, content in batch_files(path):
            if name.endswith(".bin"):
                records = np.frombuffer(content, "uint8").reshape(-1, 1 + IMAGE_BYTES)
                batch = {b"data": records[:, 1:], b"labels": records[:, 0]}
            else:
                pickled = ArraysOnly(io.BytesIO(content), encoding="bytes").load()
                batch = {key: assembled(np, pickled[key]) for key in (b"data", b"labels")}
            pixels.append(batch[b"data"].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1))
            labels.append(np.array(batch[b"labels"], "int32"))
        if not pixels:
            raise ProbeError("it holds no data_batch file")
    except Exception as error:  # noqa: BLE001 - a damaged pickle or archive can raise any.
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(":")
        raise ProbeError(
            f"{path} is not CIFAR-10: {cause}. Set gpu_host_benchmark_data to "
            "its archive or its unpacked folder, on the host and open to ordinary users"
        ) from None
    return np.concatenate(pixels), np.concatenate(labels)


class Bench:
    def __init__(self, gpus: int, seconds: float, data: str) -> None:
        self._gpus = gpus
        self._seconds = seconds / ROUNDS
        self._data = data
        self._device = "/GPU:0" if gpus else "/CPU:0"
        self.tf: Any = None
        self.np: Any = None
        self._images: "tuple[Any, Any]" = (None, None)

    def start(self) -> "dict[str, object]":
        tensorflow_probe.say(step="importing TensorFlow")
        self.tf, self.np = importlib.import_module("tensorflow"), importlib.import_module("numpy")
        if tuple(map(int, self.tf.__version__.split(".")[:2])) < (2, 4):
            raise ProbeError(f"the benchmark needs TensorFlow 2.4 or later, not {self.tf.__version__}")
        listed = len(self.tf.config.list_physical_devices("GPU"))
        if listed != self._gpus:
            raise ProbeError(f"TensorFlow lists {listed} of {self._gpus} GPUs")
        tensorflow_probe.say(step="reading the images")
        random = self.np.random.RandomState(0)
        generated = (
            random.randint(0, 256, (GENERATED_IMAGES, 32, 32, 3), "uint8"),
            random.randint(0, 10, GENERATED_IMAGES),
        )
        self._images = read_cifar(self.np, self._data) if self._data else generated
        keras = "3" if hasattr(self.tf.keras, "ops") else "2"
        return {"tensorflow": self.tf.__version__, "keras": keras, "images": len(self._images[1])}

    def matmul_fp32(self) -> "dict[str, object]":
        self.tf.config.experimental.enable_tensor_float_32_execution(False)
        rates = self._matmul("float32")
        self.tf.config.experimental.enable_tensor_float_32_execution(True)  # As people train.
        return {"matmul_fp32": rates}

    def matmul_fp16(self) -> "dict[str, object]":
        return {"matmul_fp16": self._matmul("float16")}

    def _matmul(self, kind: str) -> "list[float]":
        """In GFLOP/s."""
        tensorflow_probe.say(step=f"multiplying {kind} matrices")
        side = GPU_SIDE if self._gpus else CPU_SIDE
        values = (self.np.random.RandomState(0).standard_normal((side, side)) / side**0.5).astype(kind)
        with self.tf.device(self._device):
            matrix = self.tf.identity(values)
        return self._rates(self._repeated(lambda: self.tf.matmul(matrix, matrix)), 2 * side**3 / 1e9)

    def host_to_device(self) -> "dict[str, object]":
        """In GB/s, from pageable memory, as input pipelines have it."""
        tensorflow_probe.say(step="copying to the device")
        with self.tf.device("/CPU:0"):
            block = self.tf.constant(self.np.ones((COPIED_BYTES // 4096, 1024), "float32"))

        def copy() -> Any:
            # A tensor keeps its copy on each device, so each round takes a new one with the same memory.
            with self.tf.device("/CPU:0"):
                fresh = self.tf.identity(block)
            return self.tf.identity(fresh)

        return {"host_to_device": self._rates(self._repeated(copy), COPIED_BYTES / 1e9)}

    def training(self) -> "dict[str, object]":
        """In images per second. Several devices each take a batch of their own."""
        tensorflow_probe.say(step="training")
        tf, keras = self.tf, self.tf.keras
        devices = tf.config.list_logical_devices("GPU" if self._gpus else "CPU")
        strategy = tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()
        with strategy.scope():
            images = keras.Input((32, 32, 3))
            features = images
            for channels in (32, 64, 128):
                features = keras.layers.Conv2D(channels, 3, padding="same", activation="relu")(features)
                features = keras.layers.MaxPooling2D()(features)
            features = keras.layers.Dense(256, activation="relu")(keras.layers.Flatten()(features))
            model = keras.Model(images, keras.layers.Dense(10)(features))
            model.compile(optimizer="sgd", loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        batch = BATCH * len(devices)
        stream = tf.data.Dataset.from_tensor_slices(self._images).repeat().batch(batch, drop_remainder=True)
        # Ready batches, so that the card is timed and not the CPU that feeds it.
        ready = (
            stream.take(-(-len(self._images[1]) // batch)).map(lambda x, y: (tf.cast(x, "float32") / 255, y)).cache()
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
            if not self.np.isfinite(done.history["loss"]).all():
                raise ProbeError("the loss is not a number")
            return moments[1] - moments[0]

        return {"training": self._rates(train, batch)}

    def _repeated(self, operation: "Callable[[], Any]") -> "Callable[[int], float]":
        def timed(times: int) -> float:
            started = time.perf_counter()
            with self.tf.device(self._device):
                for __ in range(times):
                    result = operation()
                result[0, 0].numpy()  # A GPU only queues its work until a result is fetched.
            if not result.device.endswith(self._device[1:]):
                raise ProbeError(f"it ran on {result.device}")
            return time.perf_counter() - started

        return timed

    def _rates(self, timed: "Callable[[int], float]", amount: float) -> "list[float]":
        """Warm up, find how many repeats fill a round, and time the rounds."""
        timed(1)
        times, took = 1, timed(1)
        while took < self._seconds / 2:
            times *= 2
            took = timed(times)
        times = max(1, round(times * self._seconds / took))
        return [amount * times / timed(times) for __ in range(ROUNDS)]


def main() -> None:
    request = json.loads(sys.argv[1])
    if not request["gpus"]:
        os.nice(10)
    bench = Bench(request["gpus"], request["seconds"], request["data"])
    all(tensorflow_probe.attempt(step, getattr(bench, step)) for step in ("start", *request["measures"]))
