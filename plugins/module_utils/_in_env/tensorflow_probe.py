"""Climbs the rungs that need TensorFlow. Run as a script by an environment's Python, from 3.6 on.

Each step is announced before it starts, so that a crash still has a name.
"""

import ctypes
import importlib
import json
import os
import re
import shutil
import sys
import time
import traceback
from typing import Any, Callable

MARK = "gpulab-probe: "
TOLERANCE = 1e-3


class ProbeError(Exception):
    pass


def say(**event: object) -> None:
    sys.stdout.write("\n" + MARK + json.dumps(event) + "\n")
    sys.stdout.flush()


def is_ours(path: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(sys.prefix) + "/")


def loaded_from(soname: str) -> str:
    """Open a library by name, as TensorFlow does, and ask the loader which file that gave."""
    rtld_di_linkmap = 2
    link_map = ctypes.POINTER(ctypes.c_char_p)()  # struct link_map starts with an address and the file's name.
    handle = ctypes.c_void_p(ctypes.CDLL(soname)._handle)
    ctypes.CDLL("libdl.so.2").dlinfo(handle, rtld_di_linkmap, ctypes.byref(link_map))
    return os.fsdecode(link_map[1])


class Probe:
    def __init__(self, libraries: "list[str]", gpus: "list[str]") -> None:
        self._libraries = libraries
        self._gpus = gpus
        self._devices = {f"/GPU:{index}": name for index, name in enumerate(gpus)} or {"/CPU:0": "the CPU"}
        self.tf: Any = None
        self.np: Any = None

    def libraries(self) -> "dict[str, object]":
        say(step="importing TensorFlow and Keras")
        self.tf = importlib.import_module("tensorflow")
        self.np = importlib.import_module("numpy")
        for module in (self.tf, self.np):
            if not is_ours(module.__file__):
                raise ProbeError(f"{module.__name__} comes from {module.__file__}, outside the environment")
        found = {"tensorflow": self.tf.__version__, "keras": getattr(self.tf.keras, "__version__", None)}
        if not self._libraries:
            return found
        say(step="opening the CUDA libraries")
        if not self.tf.test.is_built_with_cuda():
            raise ProbeError("this TensorFlow is a CPU-only build")
        return {**found, "libraries": self._open_libraries(), **self._find_compiler()}

    def _open_libraries(self) -> "dict[str, str]":
        preload_errors = getattr(sys.modules.get("_gpulab_startup"), "PRELOAD_ERRORS", {})
        paths, problems = {}, []
        for soname in self._libraries:
            try:
                paths[soname] = loaded_from(soname)
            except OSError as error:
                problems.append(f"{soname} does not load: {preload_errors.get(soname, error)}")
        problems += [
            f"{name} comes from {path}, outside the environment" for name, path in paths.items() if not is_ours(path)
        ]
        if problems:
            raise ProbeError("; ".join(problems))
        return paths

    def _find_compiler(self) -> "dict[str, str]":
        say(step="finding ptxas and libdevice for XLA")
        folder = re.search(r"--xla_gpu_cuda_data_dir=(\S+)", os.environ.get("XLA_FLAGS", ""))
        libdevice = folder.group(1) + "/nvvm/libdevice/libdevice.10.bc" if folder else ""
        if not os.access(libdevice, os.R_OK):
            raise ProbeError("XLA_FLAGS does not lead to libdevice.10.bc")
        ptxas = shutil.which("ptxas")
        if not ptxas or not is_ours(ptxas):
            raise ProbeError("the environment's ptxas is not first on the PATH")
        with os.popen("ptxas --version") as output:  # noqa: S605, S607
            version = re.search(r"V(\d+\.\d+\.\d+)", output.read())
        if not version:
            raise ProbeError(f"{ptxas} does not run")
        return {"ptxas": ptxas, "ptxas_version": version.group(1), "libdevice": libdevice}

    def listing(self) -> "dict[str, object]":
        say(step="listing the devices")
        listed = self.tf.config.list_physical_devices("GPU")
        if len(listed) < len(self._gpus):
            raise ProbeError(f"TensorFlow lists {len(listed)} of {len(self._gpus)} GPUs, and would use the CPU instead")
        return {"listed": len(listed)}

    def compute(self) -> "dict[str, object]":
        say(step="preparing to compute")
        self.tf.config.set_soft_device_placement(False)
        self.tf.config.experimental.enable_tensor_float_32_execution(False)
        checks: "dict[str, Callable[[str], Any]]" = {
            "an elementwise op": self._elementwise,
            "a matrix product": self._matmul,
            "a linear solver": self._solve,
            "an XLA-compiled step": self._xla,
            "training a convolution": self._train,
        }
        references: "dict[str, Any]" = {}
        for device, name in self._devices.items():
            for title, check in checks.items():
                say(step=f"{title} on {name}")
                result = check(device)
                if self._gpus:
                    if title not in references:
                        references[title] = check("/CPU:0")
                    self._agree(result, references[title], "the CPU's")
        say(step="fitting, saving and reloading a Keras model")
        self.tf.config.set_soft_device_placement(True)
        self._fit_save_and_reload()
        return {"computed_on": list(self._devices.values())}

    def throughput(self) -> "dict[str, object]":
        side, rounds, rates = 2048, 10, {}
        for device, name in self._devices.items():
            say(step=f"timing matrix products on {name}")
            with self.tf.device(device):
                matrix = self.tf.random.normal((side, side))
                self.tf.matmul(matrix, matrix)[0, 0].numpy()
                started = time.perf_counter()
                for _ in range(rounds):
                    product = self.tf.matmul(matrix, matrix)
                product[0, 0].numpy()  # Waits for the device.
            rates[name] = round(2 * side**3 * rounds / (time.perf_counter() - started) / 1e9)
        return {"gflops": rates}

    def _sample(self, *shape: int) -> Any:
        return self.np.random.RandomState(0).standard_normal(shape).astype("float32")

    def _agree(self, result: Any, reference: Any, whose: str) -> Any:
        if not self.np.allclose(result, reference, rtol=TOLERANCE, atol=TOLERANCE):  # NaN never agrees.
            raise ProbeError(f"the result differs from {whose} by up to {self.np.abs(result - reference).max():g}")
        return result

    def _on(self, device: str, function: "Callable[..., Any]", *inputs: Any) -> Any:
        with self.tf.device(device):
            result = function(*map(self.tf.constant, inputs))
        if not result.device.endswith(device[1:]):
            raise ProbeError(f"it ran on {result.device}")
        return result.numpy()

    def _elementwise(self, device: str) -> Any:
        x = self._sample(64, 64)
        return self._agree(self._on(device, lambda t: self.tf.tanh(t) + t * t, x), self.np.tanh(x) + x * x, "NumPy's")

    def _matmul(self, device: str) -> Any:
        x = self._sample(64, 64)
        return self._agree(self._on(device, self.tf.matmul, x, x), x @ x, "NumPy's")

    def _solve(self, device: str) -> Any:
        a, b = self._sample(32, 32) + 32 * self.np.eye(32, dtype="float32"), self._sample(32, 4)
        return self._agree(self._on(device, self.tf.linalg.solve, a, b), self.np.linalg.solve(a, b), "NumPy's")

    def _xla(self, device: str) -> Any:
        x = self._sample(64, 64)
        # sin and exp come from libdevice.
        step = self._compiled(lambda t: self.tf.sin(t) * self.tf.exp(-t * t))
        return self._agree(self._on(device, step, x), self.np.sin(x) * self.np.exp(-x * x), "NumPy's")

    def _model(self) -> "tuple[Any, Any, Any]":
        """A convolution with bias, from fixed weights, and data that it can learn."""
        keras = self.tf.keras
        images = self._sample(32, 12, 12, 3)
        model = keras.Sequential(
            [
                keras.Input(images.shape[1:]),
                keras.layers.Conv2D(8, 3, activation="relu", kernel_initializer="zeros"),
                keras.layers.GlobalAveragePooling2D(),
                keras.layers.Dense(3, kernel_initializer="zeros"),
            ]
        )
        model.set_weights([0.2 * self._sample(*weight.shape) for weight in model.get_weights()])
        return model, images, images.mean(axis=(1, 2)) + 1

    def _train(self, device: str) -> Any:
        """Returns the losses. The loop is our own, because fit() has ops that exist only for the CPU."""
        with self.tf.device(device):
            model, images, targets = self._model()

        def step(inputs: Any, wanted: Any) -> Any:
            with self.tf.GradientTape() as tape:
                loss = self.tf.reduce_mean(self.tf.square(model(inputs) - wanted))
            for weight, gradient in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
                weight.assign_sub(0.05 * gradient)
            return loss

        steps = [step] * 3 + [self._compiled(step)] * 3  # cuDNN directly, then through XLA.
        return self._falling([self._on(device, each, images, targets) for each in steps])

    def _fit_save_and_reload(self) -> None:
        """As users do it, with TensorFlow's own placement."""
        model, images, targets = self._model()
        model.compile(optimizer="sgd", loss="mse")
        self._falling(model.fit(images, targets, epochs=3, verbose=0).history["loss"])
        before = self.np.asarray(model(images))
        for file in ("model.keras", "model.h5"):
            model.save(file)
            again = self.tf.keras.models.load_model(file, compile=False)
            self._agree(self.np.asarray(again(images)), before, f"that before saving {file}")

    def _falling(self, losses: "list[Any]") -> Any:
        if not losses[-1] < losses[0]:
            raise ProbeError(f"the loss did not fall: {losses}")
        return self.np.array(losses)

    def _compiled(self, function: "Callable[..., Any]") -> Any:
        return self.tf.function(function, jit_compile=True, autograph=False)


def main() -> None:
    request = json.loads(sys.argv[1])
    probe = Probe(request["libraries"], request["gpus"])
    try:
        for rung in request["rungs"]:
            say(passed=rung, found=getattr(probe, rung)())
    except ProbeError as error:
        say(error=str(error))
    except Exception as error:  # noqa: BLE001 - whatever TensorFlow raises is the finding
        traceback.print_exc()
        say(error=f"{type(error).__name__}: {' '.join(str(error).split())[:600]}")


if __name__ == "__main__":
    main()
