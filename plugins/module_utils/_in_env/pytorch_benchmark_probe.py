"""PyTorch's part of the benchmark. Run by an environment's Python, from 3.6 on."""

import importlib
import itertools
from typing import Any

from .benchmark_probe import BATCH, CHANNELS, CLASSES, COPIED_BYTES, HIDDEN, BenchmarkProbe, time_all
from .probing import say


def _fetch(result: Any) -> None:
    result[0, 0].item()


class PyTorchBenchmarkProbe(BenchmarkProbe):
    torch: Any = None

    def load(self) -> "dict[str, object]":
        say(step="importing PyTorch")
        self.torch = importlib.import_module("torch")
        self._device = "cuda:0" if self._gpus else "cpu"
        self._require_cards("PyTorch", self.torch.cuda.device_count() if self.torch.cuda.is_available() else 0)
        return {"version": str(self.torch.__version__)}

    def matmul_fp32(self) -> "list[float]":
        products = self.torch.backends.cuda.matmul
        default, products.allow_tf32 = products.allow_tf32, False
        rates = self._matmul("float32")
        products.allow_tf32 = default
        return rates

    def matmul_fp16(self) -> "list[float]":
        return self._matmul("float16")

    def _matmul(self, kind: str) -> "list[float]":
        values, work = self._matrix(kind)
        matrix = self.torch.from_numpy(values).to(self._device)
        if self._gpus:
            return self._rates_of(lambda: matrix @ matrix, _fetch, work)
        # On the CPU, old releases have no product of float16, and on most CPUs that of the new ones takes seconds.
        return self._rates_of(lambda: (matrix.float() @ matrix.float()).to(matrix.dtype), _fetch, work)

    def host_to_device(self) -> "list[float]":
        block = self.torch.from_numpy(self._block())
        return self._rates_of(lambda: block.to(self._device, copy=True), _fetch, COPIED_BYTES / 1e9)

    def training(self) -> "list[float]":
        say(step="training")
        torch, nn, layers = self.torch, self.torch.nn, []
        torch.backends.cudnn.benchmark = True  # The other frameworks choose their kernels by trial too.
        for before, channels in zip((3, *CHANNELS), CHANNELS):
            layers += [nn.Conv2d(before, channels, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(4 * 4 * CHANNELS[-1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, CLASSES)]
        model = nn.Sequential(*layers).to(self._device)
        model = nn.DataParallel(model) if self._gpus > 1 else model
        optimizer, size = torch.optim.SGD(model.parameters(), lr=0.01), BATCH * max(1, self._gpus)
        batches = itertools.cycle(
            [(torch.from_numpy(x.transpose(0, 3, 1, 2).copy()), torch.from_numpy(y)) for x, y in self._batches(size)]
        )

        def step() -> Any:
            images, labels = (each.to(self._device) for each in next(batches))
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
            return loss

        return self._rates_of(step, lambda loss: self._require_finite(loss.item()), size)


def main() -> None:
    time_all(PyTorchBenchmarkProbe)
