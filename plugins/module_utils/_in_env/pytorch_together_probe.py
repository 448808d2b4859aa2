"""PyTorch's work on several GPUs at once. Run by an environment's Python, from 3.6 on."""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

import contextlib
import ctypes
import importlib
import os
import pathlib
import subprocess
import sys
import tempfile
import time
from typing import Any

from .probing import ProbeError, cause_of, say
from .together_probe import TogetherProbe, work_together

_RANK = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import take_part; take_part(*sys.argv[2:])"


class PyTorchTogether(TogetherProbe):
    torch: Any = None
    np: Any = None
    backend = "nccl"  # Also RCCL's name.

    def load(self) -> None:
        say(step="importing PyTorch")
        self.torch, self.np = importlib.import_module("torch"), importlib.import_module("numpy")

    def passes(self, stage: str) -> bool:
        """The copies get a process that then ends, since a card in exclusive mode admits only one at a time."""
        if stage != "copies":
            return super().passes(stage)
        child = os.fork()
        if not child:
            os._exit(0 if super().passes(stage) else 1)
        status = os.waitpid(child, 0)[1]
        if os.WIFSIGNALED(status):  # The caller words a crash.
            os.kill(os.getpid(), os.WTERMSIG(status))
        return status == 0

    def square_across(self, numbers: Any, sender: int, receiver: int) -> Any:
        start = self.torch.from_numpy(numbers).to(self._device(sender))
        doubled = (start + start).to(self._device(receiver))
        return (doubled * doubled).cpu().numpy()

    def sum_over_all(self, numbers: Any) -> "list[Any] | None":
        """Each card gets a process, as under torchrun. NCCL connects processes by other means than threads."""
        distributed = importlib.import_module("torch.distributed")
        if not (distributed.is_available() and getattr(distributed, f"is_{self.backend}_available")()):
            return None
        count, folder = len(self._gpus), pathlib.Path(tempfile.mkdtemp(dir=os.getcwd()))
        self.np.save(str(folder / "numbers.npy"), numbers)
        start = [sys.executable, "-c", _RANK, __file__.rsplit("/", __name__.count(".") + 1)[0], str(folder)]
        ranks = [
            subprocess.Popen([*start, self.backend, self._device(rank), str(rank), str(count)], stdin=subprocess.PIPE)
            for rank in range(count)
        ]
        totals = [folder / f"{rank}.npy" for rank in range(count)]
        try:
            while not all(each.exists() for each in totals):
                self._require_alive(ranks, folder)
                time.sleep(0.1)
        finally:
            for each in ranks:
                each.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):  # Until they are gone, their cards look busy.
                for each in ranks:
                    each.wait(30)
        return [self.np.load(str(each)) for each in totals]

    def _require_alive(self, ranks: "list[subprocess.Popen[bytes]]", folder: pathlib.Path) -> None:
        """A crash is the cause, or else the first error. The others then wait, or complain that one is gone."""
        errors = sorted(folder.glob("*.error"), key=lambda each: each.stat().st_mtime_ns)
        for name, rank in zip(self._gpus, ranks):
            if rank.poll() is not None:
                raise ProbeError(f"the process for {name} ended with status {rank.returncode}")
        if errors:
            raise ProbeError(f"on {self._gpus[int(errors[0].stem)]}: {errors[0].read_text(encoding='utf-8')}")

    def _device(self, gpu: int) -> str:
        return f"cuda:{gpu}"


def take_part(folder: str, backend: str, device: str, rank: str, count: str) -> None:
    """One card's process. It stays until it is killed or its parent ends, since others may still read its memory."""
    draft = pathlib.Path(folder, f"{rank}.draft")
    try:
        torch, np, distributed = map(importlib.import_module, ("torch", "numpy", "torch.distributed"))
        if device != "cpu":
            torch.cuda.set_device(device)
        distributed.init_process_group(backend, f"file://{folder}/meeting", rank=int(rank), world_size=int(count))
        share = torch.from_numpy(np.load(f"{folder}/numbers.npy")).to(device) * (3 * (int(rank) + 1))
        distributed.all_reduce(share)
        with draft.open("wb") as file:
            np.save(file, share.cpu().numpy())
        draft.replace(draft.with_suffix(".npy"))
    except Exception as error:  # noqa: BLE001 - whatever the framework raises is the finding
        ctypes.CDLL(None).fflush(None)  # NCCL's warnings name the cause.
        draft.write_text(cause_of(error), encoding="utf-8")
        draft.replace(draft.with_suffix(".error"))
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    work_together(PyTorchTogether)
