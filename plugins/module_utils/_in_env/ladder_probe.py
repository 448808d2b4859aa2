"""The rungs from `libraries` upwards, for any framework. A framework's probe fills in the abstract methods."""

# It runs without Ansible, and so without run_command.
# pylint: disable=ansible-bad-function

import abc
import ctypes
import importlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
from typing import Any, Callable, Pattern

from .probing import ProbeError, attempt, say

TOLERANCE = 1e-3


def is_ours(path: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(sys.prefix) + "/")


def loaded_from(soname: str) -> str:
    """Open a library by name, as a framework does, and ask the loader which file that gave."""
    rtld_di_linkmap = 2
    link_map = ctypes.POINTER(ctypes.c_char_p)()  # struct link_map starts with an address and the file's name.
    handle = ctypes.c_void_p(ctypes.CDLL(soname)._handle)
    ctypes.CDLL("libdl.so.2").dlinfo(handle, rtld_di_linkmap, ctypes.byref(link_map))
    return os.fsdecode(link_map[1])


def mapped_files(names: "Pattern[str]") -> "list[str]":
    """The files in this process's memory whose names match."""
    with open("/proc/self/maps", encoding=sys.getfilesystemencoding(), errors="surrogateescape") as maps:
        paths = {line[line.index("/") :].rstrip("\n") for line in maps if "/" in line}
    return sorted(path for path in paths if names.match(os.path.basename(path)))


def is_since(version: str, *release: int) -> bool:
    return tuple(map(int, re.findall(r"\d+", version)[: len(release)])) >= release


def ptxas_version(program: str) -> str:
    """Return its version, or an empty text if it does not run."""
    try:
        found = re.search(rb"V(\d+\.\d+\.\d+)", subprocess.check_output([program, "--version"], timeout=60))
    except (OSError, subprocess.SubprocessError):
        return ""
    return found.group(1).decode() if found else ""


class LadderProbe(abc.ABC):
    """Each of the methods `libraries`, `listing`, `compute` and `throughput` is a rung, and returns what it found."""

    title: str  # The framework's name in messages.

    def __init__(self, libraries: "list[str]", gpus: "list[str]", xla: bool, rocm: bool, image: bool = False) -> None:
        """`libraries` are the CUDA libraries that must load, and `gpus` the names of the visible cards in order."""
        # TF32 misses the tolerance on a healthy card. It is turned off here, since an image or a shell may turn it on.
        os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
        self._in_an_image = image
        self._rocm = rocm
        self._xla_is_complete = xla
        self._libraries = libraries
        self._gpus = gpus
        self.np: Any = None

    @property
    @abc.abstractmethod
    def operations(self) -> Any:
        """The framework's module that has tanh, sin, exp, matmul and linalg.solve."""

    @abc.abstractmethod
    def load(self) -> "dict[str, object]":
        """Import the framework with `_import`, and return its versions."""

    @abc.abstractmethod
    def is_built_for(self, accelerator: str) -> bool:
        """Whether this build can use `cuda` or `rocm`."""

    @abc.abstractmethod
    def count_gpus(self) -> int:
        """How many cards the framework sees."""

    @abc.abstractmethod
    def device(self, gpu: "int | None") -> str:
        """The framework's name for the card with this index, or for the CPU."""

    @abc.abstractmethod
    def checks(self) -> "dict[str, Callable[[str], Any]]":
        """Computations by title. Each runs on the given device, and returns an array to compare with the CPU's."""

    @abc.abstractmethod
    def save_and_reload(self) -> "dict[str, object]":
        """Train a model as users do, save it, and check that it predicts the same once it is loaded again.

        If the model's library has several back ends, return the one that trained under `backend`.
        """

    @abc.abstractmethod
    def on(self, device: str, function: "Callable[..., Any]", *inputs: Any) -> Any:
        """Compute on that device or fail. The inputs and the result are NumPy's."""

    @abc.abstractmethod
    def compiled(self, function: "Callable[..., Any]") -> "Callable[..., Any]":
        """The function as the framework's compiler makes it."""

    def libraries(self) -> "dict[str, object]":
        found = self.load()
        self.np = self._import("numpy")
        if self._rocm and not self.is_built_for("rocm"):
            raise ProbeError(f"this {self.title} is not a ROCm build")
        if not self._rocm and (self._libraries or self._gpus):
            say(step="opening the CUDA libraries")
            if not self.is_built_for("cuda"):
                raise ProbeError(f"this {self.title} is a CPU-only build")
        if not self._libraries:
            return found
        return {
            **found,
            "libraries": self._open_libraries(),
            **(self.find_ptxas() if self._xla_is_complete else {}),
        }

    def listing(self) -> "dict[str, object]":
        say(step="listing the devices")
        listed = self.count_gpus()
        if listed < len(self._gpus):
            raise ProbeError(f"{self.title} lists {listed} of {len(self._gpus)} GPUs, and would use the CPU instead")
        return {"listed": listed}

    def compute(self) -> "dict[str, object]":
        say(step="preparing to compute")
        checks, on_the_cpu = self.checks(), {}
        for device, name in self._named_devices().items():
            for title, check in checks.items():
                say(step=f"{title} on {name}")
                result = check(device)
                if self._gpus:
                    if title not in on_the_cpu:
                        on_the_cpu[title] = check(self.device(None))
                    self._agree(result, on_the_cpu[title], "the CPU's")
        return {**self.save_and_reload(), "computed_on": list(self._named_devices().values())}

    def throughput(self) -> "dict[str, object]":
        side, rounds, rates = 2048, 20, {}
        matrix = self._sample(side, side) / side**0.5

        def powers(start: Any) -> Any:
            product = start
            for __ in range(rounds):
                product = self.operations.matmul(product, start)
            return product[0, 0]

        for device, name in self._named_devices().items():
            say(step=f"timing matrix products on {name}")
            self.on(device, powers, matrix)  # A warm-up.
            started = time.perf_counter()
            self.on(device, powers, matrix)
            rates[name] = round(2 * side**3 * rounds / (time.perf_counter() - started) / 1e9)
        return {"gflops": rates}

    def find_ptxas(self) -> "dict[str, str]":
        """Check that a CUDA build's XLA has the environment's own tools."""
        say(step="finding ptxas and libdevice for XLA")
        folder = self._xla_folder()
        libdevice = folder + "/nvvm/libdevice/libdevice.10.bc"
        if not (folder and os.access(libdevice, os.R_OK)):
            raise ProbeError(f"{folder or 'XLA_FLAGS'} does not lead to libdevice.10.bc")
        ptxas = shutil.which("ptxas")
        if not ptxas or not is_ours(ptxas):
            raise ProbeError("the environment's ptxas is not first on the PATH")
        version = ptxas_version(ptxas)
        if not version:
            raise ProbeError(f"{ptxas} does not run")
        return {"ptxas": ptxas, "ptxas_version": version, "libdevice": libdevice}

    def keras_of_the_environment(self) -> "dict[str, object]":
        """Try Keras 3 if it is installed, and KERAS_BACKEND gives it a back end. Keras 2 is a part of TensorFlow."""
        spec = importlib.util.find_spec("keras") if os.environ.get("KERAS_BACKEND") else None
        if not (spec and spec.origin and os.path.isdir(os.path.dirname(spec.origin) + "/src/ops")):
            return {}
        say(step="importing Keras")
        keras = importlib.import_module("keras")
        return {"keras": keras.__version__, **self._fit_keras(keras, "model.keras")}

    def _fit_keras(self, keras: Any, *files: str) -> "dict[str, object]":
        say(step="fitting, saving and reloading a Keras model")
        images = self._sample(32, 12, 12, 3)
        inputs = keras.Input(images.shape[1:])
        features = keras.layers.GlobalAveragePooling2D()(keras.layers.Conv2D(8, 3, activation="relu")(inputs))
        model = keras.Model(inputs, keras.layers.Dense(3)(features))
        model.compile(optimizer="sgd", loss="mse")
        self._falling(model.fit(images, images.mean(axis=(1, 2)) + 1, epochs=3, verbose=0).history["loss"])
        self._check_keras_weight(keras.backend.backend(), model.weights[0])
        before = model.predict(images, verbose=0)
        for file in files:
            model.save(file)
            again = keras.models.load_model(file, compile=False)
            self._agree(again.predict(images, verbose=0), before, f"that before saving {file}")
        return {"backend": keras.backend.backend()}

    def _check_keras_weight(self, backend: str, weight: Any) -> None:  # noqa: B027
        """Fail if Keras, which chooses its own device, has left the cards unused."""

    def _elementwise(self, device: str) -> Any:
        x = self._sample(64, 64)
        result = self.on(device, lambda t: self.operations.tanh(t) + t * t, x)
        return self._agree(result, self.np.tanh(x) + x * x, "NumPy's")

    def _matmul(self, device: str) -> Any:
        x = self._sample(64, 64)
        return self._agree(self.on(device, self.operations.matmul, x, x), x @ x, "NumPy's")

    def _solve(self, device: str) -> Any:
        a, b = self._sample(32, 32) + 32 * self.np.eye(32, dtype="float32"), self._sample(32, 4)
        return self._agree(self.on(device, self.operations.linalg.solve, a, b), self.np.linalg.solve(a, b), "NumPy's")

    def _compiled_step(self, device: str) -> Any:
        x, sin, exp = self._sample(64, 64), self.operations.sin, self.operations.exp  # Both come from libdevice.
        result = self.on(device, self.compiled(lambda t: sin(t) * exp(-t * t)), x)
        return self._agree(result, self.np.sin(x) * self.np.exp(-x * x), "NumPy's")

    def _descend(self, device: str, steps: "list[Callable[..., Any]]") -> Any:
        """Train a convolution and return its losses.

        Each step takes images (NHWC), a kernel (HWIO) and a bias. It returns the loss and their gradients in one row.
        """
        images, kernel, bias, losses = self._sample(8, 12, 12, 4), 0.2 * self._sample(3, 3, 4, 8), self._sample(8), []
        for step in steps:
            result = self.on(device, step, images, kernel, bias)
            losses.append(result[0])
            kernel = kernel - 0.5 * result[1 : -bias.size].reshape(kernel.shape)
            bias = bias - 0.5 * result[-bias.size :]
        return self._falling(losses)

    def _named_devices(self) -> "dict[str, str]":
        """Our name for each device to compute on, by the framework's name for it."""
        return {self.device(index): name for index, name in enumerate(self._gpus)} or {self.device(None): "the CPU"}

    def _import(self, name: str) -> Any:
        module = importlib.import_module(name)
        if not (self._in_an_image or is_ours(module.__file__ or "")):
            raise ProbeError(f"{name} comes from {module.__file__}, outside the environment")
        return module

    def _open_libraries(self) -> "dict[str, str]":
        preload_errors = getattr(sys.modules.get("_gpulab_startup"), "PRELOAD_ERRORS", {})
        paths, problems = {}, []
        for soname in self._libraries:
            try:
                paths[soname] = loaded_from(soname)
            except OSError as error:
                problems.append(f"{soname} does not load: {preload_errors.get(soname, error)}")
        problems += self._strangers(paths)
        if problems:
            raise ProbeError("; ".join(problems))
        return paths

    def _strangers(self, paths: "dict[str, str]") -> "list[str]":
        outside = [] if self._in_an_image else [name for name, path in paths.items() if not is_ours(path)]
        return [f"{name} comes from {paths[name]}, outside the environment" for name in outside]

    def _xla_folder(self) -> str:
        named = re.search(r"--xla_gpu_cuda_data_dir=(\S+)", os.environ.get("XLA_FLAGS", ""))
        return named.group(1) if named else ""

    def _sample(self, *shape: int) -> Any:
        return self.np.random.RandomState(0).standard_normal(shape).astype("float32")

    def _agree(self, result: Any, reference: Any, whose: str) -> Any:
        if not self.np.allclose(result, reference, rtol=TOLERANCE, atol=TOLERANCE):  # NaN never agrees.
            raise ProbeError(f"the result differs from {whose} by up to {self.np.abs(result - reference).max():g}")
        return result

    def _falling(self, losses: "list[Any]") -> Any:
        if not losses[-1] < losses[0]:
            raise ProbeError(f"the loss did not fall: {losses}")
        return self.np.array(losses)


def climb(probe_type: "type[LadderProbe]") -> None:
    """Climb the rungs that the program's argument asks for, until one fails."""
    request = json.loads(sys.argv[1])
    probe = probe_type(request["libraries"], request["gpus"], request["xla"], request["rocm"], request["image"])
    all(attempt(rung, getattr(probe, rung)) for rung in request["rungs"])
