"""Reads what a user's own TensorFlow wheel was built for, without running any of its code."""

from __future__ import annotations

import dataclasses
import inspect
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from ....module_utils._base import stored
from ....module_utils._base.errors import StackError
from ....module_utils._base.file_lock import locked
from ....module_utils._contracts.environment_results import KernelFields
from ....module_utils._frameworks.tensorflow import binaries
from ....module_utils._gpu_code.gpu_kernels import Kernels
from ..._base.folders import cache_folder
from ..._formats import limits, wheel_name
from ..._formats.wheel_name import WheelName

PROJECTS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
_BUILD_INFO = re.compile(r"tensorflow(_core)?/python/platform/build_info\.py")


@dataclass(frozen=True)
class WheelFile(WheelName):
    path: str
    accelerator: str
    cuda: str  # Empty where the wheel does not say, as is `cudnn`.
    cudnn: str
    kernels: Kernels


def read(path: str) -> WheelFile:
    if not os.path.isfile(path):
        raise StackError(f"There is no wheel {path} on the controller. Correct the path.")
    name = wheel_name.parse(os.path.basename(path))
    if not name or name.project not in PROJECTS or name.version.count(".") < 2:
        raise StackError(
            f"{path} is not named like a wheel of tensorflow, tensorflow_cpu or tensorflow_gpu for Linux. "
            "Keep the name that the build gave it, such as tensorflow-2.19.1-cp312-cp312-linux_x86_64.whl."
        )
    found = _contents(path)
    if found["accelerator"] == "rocm":
        raise StackError(f"{path} is built for ROCm. Only your own wheels for CUDA or the CPU can be installed.")
    return WheelFile(
        **vars(name),
        path=path,
        accelerator=found["accelerator"],
        cuda=found["cuda"],
        cudnn=found["cudnn"],
        kernels=Kernels(**found["kernels"]),
    )


class _Contents(TypedDict):
    accelerator: str
    cuda: str
    cudnn: str
    kernels: KernelFields


class _CacheEntry(TypedDict):
    build: _Contents


def _contents(path: str) -> _Contents:
    """Unpacking a wheel takes seconds, and every host plans more than once, so the controller caches the result."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if not any(_BUILD_INFO.search(each.filename) for each in members):
            raise StackError(f"{path} has no build_info.py, so it is not a complete TensorFlow wheel. Build it again.")
        limits.require(sum(each.file_size for each in members), limits.WHEEL_BYTES, f"{path}, unpacked,", "bytes")
        # The reader's own code is part of the key, so that a result of another release of ours is never used.
        folders = {Path(inspect.getfile(each)).parent for each in (binaries, Kernels)}
        code = [file.read_text(encoding="utf-8") for folder in sorted(folders) for file in sorted(folder.glob("*.py"))]
        key = stored.fingerprint([code, [(each.filename, each.file_size, each.CRC) for each in members]])
        file = cache_folder() / "wheel-contents" / f"{key}.json"
        with locked(file.with_suffix(".lock")):
            while not (cached := stored.load(file, _CacheEntry)):
                stored.save(file, {"build": dataclasses.asdict(binaries.of_wheel(Path(path), file.parent))})
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise StackError(f"{path} is damaged ({error}). Copy or build it again.") from None
    except OSError as error:
        raise StackError(
            f"{path} cannot be read ({error}). Check that it is whole, and that {cache_folder()} has room to unpack it."
        ) from None
    return cached["build"]
