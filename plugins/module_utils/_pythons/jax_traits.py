"""How the doctor and the benchmark run JAX."""

from __future__ import annotations

from typing import ClassVar, Mapping

from .._frameworks.jax.on_host import JaxOnHost
from .._in_env import jax_benchmark_probe, jax_doctor_probe
from .framework_traits import FrameworkTraits


class JaxTraits(JaxOnHost, FrameworkTraits):
    doctor_probe, benchmark_probe = jax_doctor_probe, jax_benchmark_probe
    compiled_modules = ("jaxlib",)  # TensorFlow 2.12 requires jax without it.
    steering_variables = ("JAX_PLATFORMS", "JAX_PLATFORM_NAME", "JAX_(CUDA|ROCM)_VISIBLE_DEVICES", "CUDA_ROOT")
    output_variables = ("JAX_COMPILATION_CACHE_DIR", "JAX_DUMP_IR_TO")
    logging_variables: ClassVar[Mapping[str, str]] = {"TF_CPP_MIN_LOG_LEVEL": "0"}
