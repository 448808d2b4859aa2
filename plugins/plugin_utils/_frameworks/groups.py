"""Every group of settings: the shared ones, and those of the frameworks."""

from __future__ import annotations

from .._settings.conda_env import CondaEnv
from .._settings.declaration import Group
from .._settings.gpu_containers import GpuContainersRole
from .._settings.gpu_host import GpuHost
from .._settings.nvidia_roles import CudaToolkitRole, NvidiaDriverRole
from .._settings.playbooks import Playbooks
from .._settings.rocm_driver import RocmDriverRole
from .jax.role import JaxRole
from .pytorch.role import PyTorchRole
from .tensorflow.build_role import TensorFlowBuildRole
from .tensorflow.role import TensorFlowRole

GROUPS: tuple[type[Group], ...] = (
    GpuHost,
    Playbooks,
    NvidiaDriverRole,
    CudaToolkitRole,
    RocmDriverRole,
    GpuContainersRole,
    CondaEnv,
    TensorFlowRole,
    TensorFlowBuildRole,
    PyTorchRole,
    JaxRole,
)
