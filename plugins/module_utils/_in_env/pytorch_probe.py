"""PyTorch's part of the verification. Run by an environment's Python, from 3.6 on."""

import os
import re
import traceback
from typing import Any, Callable

from . import host_compilers
from .ladder_probe import LadderProbe, climb, is_since, mapped_files
from .probing import ProbeError, say

# The libraries that do a card's work, and are no part of its driver. A wheel may add a hash to the name.
_VENDORS = re.compile(
    r"lib(cudart|cudnn\w*|cublas(Lt)?|cufft|curand|cusolver|cusparse(Lt)?|nccl|nvrtc|nvJitLink"
    r"|amdhip64|hsa-runtime64|rocblas|MIOpen|rccl)(-[0-9a-f]{8})?\.so"
)
_OLDEST_FOR_TRITON = (7, 0)
_AMD_FOR_TRITON = re.compile(r"gfx(90a|9[45]|1[12])")  # On older cards it works only with some releases.
# Triton brings a ptxas of its own, whatever the build's CUDA. By what is said when that one does not suit the host:
BEYOND_TRITON = {
    "device kernel image is invalid": "Triton's ptxas is for a newer CUDA than the driver",
    "is not defined for option 'gpu-name'": "Triton's ptxas does not know the card",
}
ANOTHER_PTXAS = "Set TRITON_PTXAS_PATH, and TRITON_PTXAS_BLACKWELL_PATH, to a ptxas that suits the card and the driver."
_COMPILING_OFF = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE")


def has_code_for(capability: "tuple[int, int]", targets: "list[str]") -> bool:
    """Whether one of a build's targets, such as sm_86 or compute_120, can run on a card."""
    for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(targets)):
        if (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0]):
            return True
    return False


class PyTorchProbe(LadderProbe):
    """`xla` says that the environment has what torch.compile needs."""

    title = "PyTorch"
    torch: Any = None

    @property
    def operations(self) -> Any:
        return self.torch

    def load(self) -> "dict[str, object]":
        say(step="importing PyTorch")
        # Otherwise it starts a process for each core. It reads this once, as early as when an optimizer is made.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        self.torch = self._import("torch")
        return {"pytorch": str(self.torch.__version__)}

    def is_built_for(self, accelerator: str) -> bool:
        return bool(getattr(self.torch.version, "cuda" if accelerator == "cuda" else "hip", None))

    def libraries(self) -> "dict[str, object]":
        """PyTorch links its libraries, so its import shows where they come from, even if the wheel holds them."""
        found = super().libraries()
        say(step="finding the libraries that PyTorch has loaded")
        loaded = {os.path.basename(path): path for path in mapped_files(_VENDORS)}
        if self._strangers(loaded):
            raise ProbeError("; ".join(self._strangers(loaded)))
        compilers = {"compilers": host_compilers.working()} if self._compiles else {}
        return {**({"libraries": loaded} if loaded else {}), **found, **compilers}

    def find_ptxas(self) -> "dict[str, str]":
        return {}  # Triton holds its own, and looks nowhere else unless TRITON_PTXAS_PATH tells it to.

    def count_gpus(self) -> int:
        # device_count() alone may ask NVML, which also counts cards that this build's CUDA cannot start.
        return int(self.torch.cuda.device_count()) if self.torch.cuda.is_available() else 0

    def listing(self) -> "dict[str, object]":
        if self._gpus:
            say(step="listing the devices")
            self.torch.cuda.init()  # It raises the reason, where is_available() only says no.
        found = super().listing()
        if self._gpus and not self._rocm:
            say(step="comparing the build's GPU code with the cards")
            targets = self.torch.cuda.get_arch_list()
            for device, name in self._named_devices().items():
                major, minor = self.torch.cuda.get_device_capability(device)
                if targets and not has_code_for((major, minor), targets):
                    raise ProbeError(
                        f"this build has no code for {name}, whose capability is {major}.{minor}, "
                        f"but only for {' '.join(targets)}"
                    )
        return found

    def device(self, gpu: "int | None") -> str:
        return "cpu" if gpu is None else f"cuda:{gpu}"

    def checks(self) -> "dict[str, Callable[[str], Any]]":
        self.torch.backends.cuda.matmul.allow_tf32 = self.torch.backends.cudnn.allow_tf32 = False
        # linalg came with 1.8. On ROCm it needs MAGMA, which early builds lack.
        has_solver = self._since(2) if self._rocm else self._since(1, 8)
        return {
            "an elementwise op": self._elementwise,
            "a matrix product": self._matmul,
            **({"a linear solver": self._solve} if has_solver else {}),
            "training a convolution": lambda device: self._descend(device, [self._training_step] * 6),
        }

    def compute(self) -> "dict[str, object]":
        found = super().compute()
        if not self._compiles:
            return found
        devices = {device: name for device, name in self._named_devices().items() if self._can_compile_for(device)}
        if devices and not host_compilers.can_load():
            say(
                warning="torch.compile was not tried, since the temporary folder is mounted with noexec. A job that "
                "uses it must set TORCHINDUCTOR_CACHE_DIR to a folder of its own elsewhere."
            )
            return found
        return {**found, "compiled_on": [name for device, name in devices.items() if self._compiles_on(device, name)]}

    def save_and_reload(self) -> "dict[str, object]":
        say(step="fitting, saving and reloading a model")
        torch, nn, device = self.torch, self.torch.nn, next(iter(self._named_devices()))

        def new_model() -> Any:
            layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(800, 3)
            return nn.Sequential(*layers).to(device)

        torch.manual_seed(0)
        model, images, losses = new_model(), self._sample(32, 3, 12, 12), []
        optimizer, batch = torch.optim.SGD(model.parameters(), lr=0.001), torch.from_numpy(images).to(device)
        for __ in range(3):
            optimizer.zero_grad()
            loss = nn.functional.mse_loss(model(batch), batch.mean(dim=(2, 3)) + 1)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        self._falling(losses)
        torch.save(model.state_dict(), "model.pt")
        again = new_model()
        again.load_state_dict(torch.load("model.pt", **({"weights_only": True} if self._since(2, 4) else {})))
        before = self.on(device, model.eval(), images)
        self._agree(self.on(device, again.eval(), images), before, "that before saving model.pt")
        return self.keras_of_the_environment()

    def on(self, device: str, function: "Callable[..., Any]", *inputs: Any) -> Any:
        if device != "cpu":
            self.torch.cuda.set_device(device)  # Triton compiles for the current card.
        result = function(*(self.torch.from_numpy(each).to(device) for each in inputs))
        if str(result.device) != device:
            raise ProbeError(f"it ran on {result.device}")
        return result.detach().cpu().numpy()

    def compiled(self, function: "Callable[..., Any]") -> Any:
        """On the CPU the graph is only traced, since C++ takes a minute to compile. `libraries` tries that compiler."""
        dynamo = self._import("torch._dynamo")
        dynamo.reset()  # It compiles one function only eight times, and a host may have more cards.
        dynamo.config.suppress_errors = False
        return self.torch.compile(function, fullgraph=True, backend="inductor" if self._gpus else "aot_eager")

    def _since(self, *release: int) -> bool:
        return is_since(self.torch.__version__, *release)

    @property
    def _compiles(self) -> bool:
        return self._xla_is_complete and self._since(2) and not self._compiling_is_off

    @property
    def _compiling_is_off(self) -> bool:
        return any(os.environ.get(name) == "1" for name in _COMPILING_OFF)

    def _can_compile_for(self, device: str) -> bool:
        if device == "cpu":
            return True
        card = self.torch.cuda.get_device_properties(device)
        if self._rocm:
            return self._since(2, 4) and bool(_AMD_FOR_TRITON.match(card.gcnArchName))
        return (card.major, card.minor) >= _OLDEST_FOR_TRITON

    def _compiles_on(self, device: str, name: str) -> bool:
        """Where Triton does not reach the card or the driver, the rest of PyTorch is still of use."""
        say(step=f"torch.compile on {name}")
        try:
            self._compiled_step(device)
        except Exception:
            why = next((text for sign, text in BEYOND_TRITON.items() if sign in traceback.format_exc()), None)
            if not why:
                raise
            say(warning=f"PyTorch computes on {name}, but torch.compile fails there: {why}. {ANOTHER_PTXAS}")
            return False
        return True

    def _training_step(self, images: Any, kernel: Any, bias: Any) -> Any:
        torch, weights = self.torch, [kernel.requires_grad_(), bias.requires_grad_()]
        # Without cuDNN, PyTorch silently takes slow kernels of its own.
        if images.is_cuda and not self._rocm and not torch.backends.cudnn.is_acceptable(images):
            raise ProbeError("this build does not use cuDNN")
        by_channel = images.permute(0, 3, 1, 2).contiguous(), kernel.permute(3, 2, 0, 1).contiguous()
        loss = ((torch.relu(torch.nn.functional.conv2d(*by_channel, bias, padding=1)) - 1) ** 2).mean()
        return torch.cat([each.reshape(-1) for each in (loss, *torch.autograd.grad(loss, weights))])

    def _check_keras_weight(self, backend: str, weight: Any) -> None:
        if backend == "torch" and self._gpus and not weight.value.is_cuda:
            raise ProbeError(f"Keras trained on {weight.value.device}")


def main() -> None:
    climb(PyTorchProbe)
