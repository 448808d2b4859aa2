"""Checks on a built environment that go around the product's own verification."""

import json

_LOADED = """
import json, os, shutil
import tensorflow as tf
gpus = tf.config.list_physical_devices("GPU")
maps = sorted({line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
print(json.dumps({"version": tf.__version__, "gpus": len(gpus), "maps": maps,
                  "ptxas": shutil.which("ptxas"), "xla": os.environ.get("XLA_FLAGS")}))
"""


def assert_cuda_works_without_activation(host, name, version, gpus):
    """As another user, with a system CUDA of the wrong kind first on the loader's path."""
    host.run(
        "mkdir -p -m 755 /decoy && cd /decoy && for n in cudart.so.12 cudnn.so.8 cudnn.so.9 cusolver.so.11; "
        "do install -m 644 /usr/local/stand-in/libnvidia-ml.so.1 lib$n; done"
    )
    seen = json.loads(
        host.python(f"/opt/gpulab/envs/{name}/bin/python", _LOADED, variables="LD_LIBRARY_PATH=/decoy").splitlines()[-1]
    )
    assert (seen["version"], seen["gpus"]) == (version, gpus)
    generation = host.out(f"realpath /opt/gpulab/envs/{name}")
    for library in ("cudart", "cublas", "cublasLt", "cufft", "cusolver", "cusparse", "cudnn"):
        files = [path for path in seen["maps"] if path.rpartition("/")[2].startswith(f"lib{library}.so")]
        assert files, library
        assert all(path.startswith(generation) for path in files), files
    assert not [path for path in seen["maps"] if path.startswith("/decoy")]
    assert seen["ptxas"].startswith(generation)
    ptx = ".version 6.4\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n"
    host.run(
        f"cd && cat > k.ptx && {seen['ptxas']} -arch=sm_75 k.ptx -o k.cubin && test -s k.cubin", "alice", stdin=ptx
    )
    host.run(f"test -r {seen['xla'].partition('=')[2]}/nvvm/libdevice/libdevice.10.bc", "alice")
