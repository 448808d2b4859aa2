"""Runs a probe of PyTorch or JAX with three CPU devices in place of cards, and with one fault. From Python 3.6 on.

Usage: cpu_devices.py PROBE.pyz FAULT REQUEST. A fault acts on the last device.
"""

import importlib
import os
import pathlib
import sys

probe, fault = sys.argv[1:3]
name = pathlib.Path(probe).stem
sys.argv = [probe, sys.argv[3]]
sys.path.insert(0, probe)

# PyTorch's all-reduce has a process for each device, so its faults must be in those. Gloo stands in for NCCL.
IN_EACH_RANK = """
import os, signal, torch.distributed as distributed
real = distributed.all_reduce
def all_reduce(share):
    is_last = distributed.get_rank() == 2
    if is_last and FAULT == "error":
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
    if is_last and FAULT == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    real(share)
    share[12345] += is_last and FAULT == "wrong"
distributed.all_reduce = all_reduce
"""

if name.startswith("jax"):
    os.environ.update(XLA_FLAGS="--xla_force_host_platform_device_count=3", JAX_PLATFORMS="cpu")
    import jax

    importlib.import_module("gpulab.jax_probe").cards_of = lambda __: jax.local_devices()
    put = jax.device_put

    def on_the_wrong_device(numbers, device):
        return put(numbers, jax.devices()[0] if device == jax.devices()[2] else device)

    def with_a_wrong_number(numbers, device):
        return put(numbers.at[12345].add(1) if device == jax.devices()[2] else numbers, device)

    jax.device_put = {"elsewhere": on_the_wrong_device, "wrong": with_a_wrong_number}.get(fault, put)

program = importlib.import_module(f"gpulab.{name}")
if name == "jax_probe":
    program.JaxProbe.is_built_for = lambda *__: True
elif name == "pytorch_together_probe":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    program.PyTorchTogether._device, program.PyTorchTogether.backend = lambda *__: "cpu", "gloo"
    program._RANK = f"FAULT = {fault!r}{IN_EACH_RANK}{program._RANK}"
program.main()
