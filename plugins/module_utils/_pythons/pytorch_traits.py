"""How the doctor and the benchmark run PyTorch."""

from __future__ import annotations

from typing import ClassVar, Mapping

from .._frameworks.pytorch.on_host import PyTorchOnHost
from .._in_env import pytorch_benchmark_probe, pytorch_doctor_probe
from .framework_traits import FrameworkTraits


class PyTorchTraits(PyTorchOnHost, FrameworkTraits):
    doctor_probe, benchmark_probe = pytorch_doctor_probe, pytorch_benchmark_probe
    steering_variables = ("CC", "CXX", "TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE", "TRITON_LIBCUDA_PATH")
    output_variables = (
        *("TORCH_HOME", "TORCH_EXTENSIONS_DIR", "PYTORCH_KERNEL_CACHE_PATH"),
        *("TORCH_TRACE", "TORCH_LOGS_OUT", "TORCH_COMPILE_DEBUG_DIR", "PYTORCH_TUNABLEOP_FILENAME"),
        *("TRITON_HOME", "TRITON_DUMP_DIR", "CCACHE_DIR"),
    )
    logging_variables: ClassVar[Mapping[str, str]] = {}  # It warns unasked.
