"""Checks on a built environment that go around the product's own verification."""

import json

_LOADED = """
import json, os, shutil
import tensorflow as tf
gpus = len(tf.config.experimental.list_physical_devices("GPU")) if os.environ["LIST"] == "True" else None
maps = sorted({line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
print(json.dumps({"version": tf.__version__, "gpus": gpus, "maps": maps,
                  "ptxas": shutil.which("ptxas"), "xla": os.environ.get("XLA_FLAGS")}))
"""
_DECOYS = "cudart.so.10.0 cudart.so.10.1 cudart.so.11.0 cudart.so.12 cudnn.so.7 cudnn.so.8 cudnn.so.9 cusolver.so.11"
_PTX = ".version 6.4\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n"


def assert_cuda_works_without_activation(host, name, version, gpus):
    """As another user, with a system CUDA of the wrong kind first on the loader's path."""
    host.run(f"for n in {_DECOYS}; do install -D -m 644 /usr/local/stand-in/libnvidia-ml.so.1 /decoy/lib$n; done")
    variables = f"LD_LIBRARY_PATH=/decoy LIST={gpus is not None}"
    seen = json.loads(host.python(f"/opt/gpulab/envs/{name}/bin/python", _LOADED, variables=variables).splitlines()[-1])
    assert (seen["version"], seen["gpus"]) == (version, gpus)
    generation = host.out(f"realpath /opt/gpulab/envs/{name}")
    for library in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn"):
        files = [path for path in seen["maps"] if path.rpartition("/")[2].startswith(f"lib{library}.so")]
        assert files, library
        assert all(path.startswith(generation) for path in files), files
    assert not [path for path in seen["maps"] if path.startswith("/decoy")]
    host.run(f"test -r {seen['xla'].partition('=')[2]}/nvvm/libdevice/libdevice.10.bc", "alice")
    if tuple(map(int, version.split(".")[:2])) >= (2, 4):  # No ptxas can be had for CUDA 10.
        assert seen["ptxas"].startswith(generation)
        host.run(
            f"cd && cat > k.ptx && {seen['ptxas']} -arch=sm_75 k.ptx -o k.bin && test -s k.bin", "alice", stdin=_PTX
        )
