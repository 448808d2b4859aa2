"""Installs JAX for real: the oldest, the newest, and each release at which a library or a GPU generation changes."""

import json

import pytest

from tests.lab import ansible

CHANGES = {
    "0.4.23": "the oldest, with NumPy 1 and an old SciPy",
    "0.4.26": "NumPy 2",
    "0.4.29": "cuDNN 9",
    "0.4.35": "the jaxlib of the release before, and an import that needs an older ptxas",
    "0.6.0": "Blackwell",
    "0.7.2": "CUDA 13",
    "auto": "the newest",
}
PREFIX = "/opt/gpulab/envs/jax"
# It goes around the product's own verification, and nothing is activated.
TRAIN = """
import json, os, tempfile
os.environ["JAX_PLATFORMS"] = "cpu"
import flax.linen, jax, jax.scipy.linalg, keras, numpy, optax, orbax.checkpoint
model = keras.Sequential([keras.Input((8, 8, 1)), keras.layers.Conv2D(2, 3), keras.layers.Flatten()])
model.compile(keras.optimizers.SGD(0.1), "mse")
images = numpy.ones((4, 8, 8, 1), "float32")
losses = model.fit(images, numpy.full((4, 72), 3.0), epochs=20, verbose=0).history["loss"]
assert losses[-1] < losses[0] / 10, losses
with tempfile.TemporaryDirectory() as folder:
    model.save(folder + "/model.keras")
    assert numpy.allclose(keras.models.load_model(folder + "/model.keras")(images), model(images))
    weights = flax.linen.Dense(2).init(jax.random.PRNGKey(0), images)
    optax.adam(0.1).init(weights)
    orbax.checkpoint.PyTreeCheckpointer().save(folder + "/weights", weights)
maps = sorted({line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
print(json.dumps({"version": jax.__version__, "backend": keras.backend.backend(), "maps": maps}))
"""
PACKAGES = ["keras", "flax", "optax", "orbax-checkpoint"]
DECOYS = [f"lib{name}.so.{major}" for name in ("cudart", "cublas", "cudnn", "nccl") for major in (2, 8, 9, 12, 13)]


def trained(host, version, variables="", **settings):
    settings = {f"jax_{key}": value for key, value in {"version": version, "packages": PACKAGES, **settings}.items()}
    ansible.playbook("site", host, "--become", gpu_host_frameworks=["jax"], **settings).succeeded()
    seen = json.loads(host.python(f"{PREFIX}/bin/python", TRAIN, variables=variables).splitlines()[-1])
    assert version in ("auto", seen["version"])
    assert seen["backend"] == "jax"
    return seen


@pytest.mark.parametrize("version", CHANGES)
def test_cpu_trains_without_cuda_libraries(host, version):
    trained(host, version, accelerator="cpu")
    assert not host.out(f"find {PREFIX}/ -name 'libcublas*' -o -name 'libcudnn*'")


@pytest.mark.parametrize("version", CHANGES)
def test_cuda_loads_every_library_from_the_environment(host, version):
    host.run(f"for n in {' '.join(DECOYS)}; do install -D -m 644 /usr/local/stand-in/libnvidia-ml.so.1 /decoy/$n; done")
    # JAX lists no card against the stand-in driver.
    seen = trained(host, version, "LD_LIBRARY_PATH=/decoy", verify="libraries")
    of_nvidia = [path for path in seen["maps"] if path.rpartition("/")[2].startswith(("libcu", "libnccl"))]
    assert all(any(f"lib{name}.so" in path for path in of_nvidia) for name in ("cudart", "cublas", "cudnn", "nccl"))
    generation = host.out(f"realpath {PREFIX}")
    assert all(path.startswith(generation) or "libcuda.so" in path for path in of_nvidia), of_nvidia
