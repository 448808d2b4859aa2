"""Times the devices that this process sees: one GPU, several together, or the CPU. Run by an environment's Python."""

import abc
import functools
import importlib
import io
import json
import os
import pathlib
import pickle
import sys
import tarfile
import time
from typing import TYPE_CHECKING, Any, Callable

from .probing import ProbeError, attempt, keep_nccl_on_loopback, say

if TYPE_CHECKING:
    from .._contracts.benchmark import BenchmarkProbeRequest

ROUNDS = 5
BATCH = 256
CHANNELS, HIDDEN, CLASSES = (32, 64, 128), 256, 10  # Of the network's convolutions, and of its two dense layers.
GPU_SIDE, CPU_SIDE = 4096, 1024
COPIED_BYTES = 2**28
IMAGE_BYTES = 3072
GENERATED_IMAGES = 10240


class PickledParts:
    """Collects what a pickle would hand to NumPy. NumPy itself is kept out of it, since damaged parts crash it."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class ArraysOnly(pickle.Unpickler):
    """Reads CIFAR-10's pickles without running code. A pickle may name any function, but these need only NumPy's."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype"):
            return PickledParts
        if (module, name) != ("_codecs", "encode"):
            raise ProbeError(f"it asks for {module}.{name}, which CIFAR-10 does not")
        return super().find_class(module, name)


def assembled(np: Any, value: Any) -> Any:
    """The array that these parts describe. Any other value is returned as it is."""
    if not isinstance(value, PickledParts):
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


class BenchmarkProbe(abc.ABC):
    """A framework's class fills in the measures. Each returns the rates of its rounds, which it gets from `_rates`."""

    def __init__(self, gpus: int, seconds: float, data: "str | None") -> None:
        keep_nccl_on_loopback()
        self._gpus = gpus
        self._seconds = seconds / ROUNDS
        self._data = data
        self.np: Any = None
        self._images: "tuple[Any, Any]" = (None, None)

    @abc.abstractmethod
    def load(self) -> "dict[str, object]":
        """Import the framework, check that it sees the cards, and return its `version` and Keras's as `keras`."""

    @abc.abstractmethod
    def matmul_fp32(self) -> "list[float]":
        """In GFLOP/s, without TF32."""

    @abc.abstractmethod
    def matmul_fp16(self) -> "list[float]":
        """In GFLOP/s."""

    @abc.abstractmethod
    def host_to_device(self) -> "list[float]":
        """In GB/s, from pageable memory, which is what input pipelines copy from."""

    @abc.abstractmethod
    def training(self) -> "list[float]":
        """In images per second. Several devices each take a batch of their own."""

    def start(self) -> "dict[str, object]":
        versions = self.load()
        say(step="reading the images")
        self.np = importlib.import_module("numpy")
        random = self.np.random.RandomState(0)
        generated = (
            random.randint(0, 256, (GENERATED_IMAGES, 32, 32, 3), "uint8"),
            random.randint(0, 10, GENERATED_IMAGES),
        )
        self._images = read_cifar(self.np, self._data) if self._data else generated
        return versions

    def measure(self, name: str) -> "dict[str, object]":
        return {"rates": getattr(self, name)()}

    def _require_cards(self, title: str, listed: int) -> None:
        if listed != self._gpus:
            raise ProbeError(f"{title} lists {listed} of {self._gpus} GPUs")

    def _matrix(self, kind: str) -> "tuple[Any, float]":
        """A square matrix, and the GFLOP of multiplying it by itself."""
        say(step=f"multiplying {kind} matrices")
        side = GPU_SIDE if self._gpus else CPU_SIDE
        return (self.np.random.RandomState(0).standard_normal((side, side)) / side**0.5).astype(kind), 2 * side**3 / 1e9

    def _block(self) -> Any:
        say(step="copying to the device")
        return self.np.ones((COPIED_BYTES // 4096, 1024), "float32")

    def _batches(self, size: int) -> "list[tuple[Any, Any]]":
        """Images and labels, prepared beforehand so that the card is timed and not the CPU that feeds it."""
        images, labels = self._images
        rows = self.np.arange(max(1, len(labels) // size) * size).reshape(-1, size) % len(labels)
        return [(images[each].astype("float32") / 255, labels[each].astype("int64")) for each in rows]

    def _rates_of(
        self, operation: "Callable[[], Any]", wait: "Callable[[Any], object]", amount: float
    ) -> "list[float]":
        """Time an operation. A GPU only queues its work, so each round ends by waiting for the last result."""

        def timed(times: int) -> float:
            started = time.perf_counter()
            for __ in range(times):
                result = operation()
            wait(result)
            return time.perf_counter() - started

        return self._rates(timed, amount)

    def _require_finite(self, loss: Any) -> None:
        if not self.np.isfinite(loss).all():
            raise ProbeError("the loss is not a number")

    def _rates(self, timed: "Callable[[int], float]", amount: float) -> "list[float]":
        """Warm up, find how many repeats fill a round, and time the rounds.

        `timed` repeats the work that many times and returns the seconds. `amount` is the work of one repeat.
        """
        timed(1)
        times, took = 1, timed(1)
        while took < self._seconds / 2:
            times *= 2
            took = timed(times)
        times = max(1, round(times * self._seconds / took))
        return [amount * times / timed(times) for __ in range(ROUNDS)]


def time_all(probe_type: "type[BenchmarkProbe]") -> None:
    """Take the measures that the program's argument asks for, until one fails."""
    request: "BenchmarkProbeRequest" = json.loads(sys.argv[1])
    if not request["gpus"]:
        os.nice(10)
    probe = probe_type(request["gpus"], request["seconds"], request["data"])
    if attempt("start", probe.start):
        all(attempt(name, functools.partial(probe.measure, name)) for name in request["measures"])
