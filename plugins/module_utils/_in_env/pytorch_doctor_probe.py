"""PyTorch's part of the doctor's probe. Run by the examined Python, from 3.6 on."""

import importlib
import importlib.util
import os
import shutil
from typing import TYPE_CHECKING

from . import host_compilers
from .doctor_probe import DoctorProbe, dotted, examine, matching
from .probing import say
from .pytorch_probe import PyTorchProbe

if TYPE_CHECKING:
    from .._contracts.doctor import FoundInPython


class PyTorchDoctorProbe(DoctorProbe, PyTorchProbe):
    import_stages = ("importing", "arrays")
    later_stages = ("torchvision", "torchaudio", "compilers", "compiling")
    projects = r"torch(vision|audio)?|(pytorch_)?triton.*|setuptools"
    conda_package = "pytorch-[0-9]*"  # Not pytorch-lightning.
    keras_backend = "torch"
    _kept: "list[int]" = []  # noqa: RUF012 - it is replaced, never changed
    _can_compile = False

    def python(self) -> "FoundInPython":
        """The loader names PyTorch's own libraries without their folder, so those are listed too."""
        found = super().python()
        folders = [each["folder"] for each in found["distributions"] if each["name"] == "torch"]
        found["libraries_at_hand"] += [path for each in folders for path in matching(each, "torch/lib/lib*.so*")]
        return found

    def importing(self) -> "dict[str, object]":
        found = self.load()
        self._cuda, self._rocm = self.is_built_for("cuda"), self.is_built_for("rocm")
        # get_arch_list() is empty where no card is usable, which is just when it matters.
        targets = getattr(self.torch._C, "_cuda_getArchFlags", str)() or ""
        cudnn = getattr(self.torch._C, "_cudnn", None) if self._cuda else None
        return {
            **found,
            "build": "cuda" if self._cuda else "rocm" if self._rocm else "cpu",
            "site_packages": os.path.dirname(os.path.dirname(self.torch.__file__)),
            "built_with_cuda": self.torch.version.cuda,
            "built_with_cudnn": dotted(cudnn.getCompileVersion()) if cudnn else "",
            "built_for": targets.split(),
        }

    def arrays(self) -> "dict[str, object]":
        """PyTorch does not ask for NumPy, and only warns of one that it cannot use."""
        say(step="handing an array to NumPy")
        if importlib.util.find_spec("numpy"):
            self.np = importlib.import_module("numpy")
            self.torch.zeros(1).numpy()
        return {}

    def listing_starts_cards(self) -> bool:
        return False

    def keep_to(self, indices: "list[int]") -> bool:
        self._kept = indices  # It starts only the cards that it is told to use.
        return True

    def device(self, gpu: "int | None") -> str:
        return super().device(self._kept[gpu] if self._kept and gpu is not None else gpu)

    def compiler(self) -> "dict[str, object]":
        return {}  # Triton holds its own ptxas.

    def compute(self) -> "dict[str, object]":
        return super().compute() if self.np else {}

    @property
    def _compiles(self) -> bool:
        return False  # That is a stage of its own, since most programs do without it.

    def torchvision(self) -> "dict[str, object]":
        """A torchvision for another PyTorch may import, and lack its compiled operations."""
        if importlib.util.find_spec("torchvision"):
            say(step="importing torchvision")
            operations = importlib.import_module("torchvision.ops")
            say(step="one of torchvision's operations")
            operations.nms(self.torch.tensor([[0.0, 0.0, 1.0, 1.0]]), self.torch.ones(1), 0.5)
        return {}

    def torchaudio(self) -> "dict[str, object]":
        if importlib.util.find_spec("torchaudio"):
            say(step="importing torchaudio")
            importlib.import_module("torchaudio")
        return {}

    def compilers(self) -> "dict[str, object]":
        if not (self._since(2) and self._request["list"]) or self._compiling_is_off:
            return {}
        if not shutil.which("gcc") and shutil.which("clang"):  # Triton's second choice.
            os.environ.setdefault("CC", "clang")
        found = host_compilers.working()
        self._can_compile = host_compilers.can_load()
        return {"compilers": found}

    def compiling(self) -> "dict[str, object]":
        """One card is enough, since this tries the environment's tools, and takes long."""
        devices = self._named_devices() if self._can_compile and self._gpus and self.has_computed else {}
        for device in filter(self._can_compile_for, devices):
            say(step=f"torch.compile on {devices[device]}")
            self._compiled_step(device)
            return {"compiled_on": [devices[device]]}
        return {}


def main() -> None:
    examine(PyTorchDoctorProbe)
