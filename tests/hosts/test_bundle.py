"""A bundle's way from a connected controller to a host with no network. The tests run in order."""

import json
import shutil

import pytest

from tests.lab import ansible
from tests.lab.images import docker

pytestmark = pytest.mark.slow
ENV = "/opt/gpulab/envs/tensorflow"
# termcolor 1.1.0 has no wheel.
SETTINGS = {"tensorflow_version": "2.19", "tensorflow_packages": ["termcolor==1.1.0"]}
CUT_OFF = {"https_proxy": "http://127.0.0.1:9", "http_proxy": "http://127.0.0.1:9"}


@pytest.fixture(scope="module")
def host(new_host):
    """Its network leads only to the controller."""
    host = new_host(12)
    docker("network", "create", "--internal", host.name)
    docker("network", "disconnect", "bridge", host.name)
    docker("network", "connect", host.name, host.name)
    host.inventory.write_text(json.dumps({"all": {"hosts": {"island": host.connection()}}}))
    yield host
    docker("network", "disconnect", host.name, host.name)
    docker("network", "rm", host.name)


def run(playbook, host, folder, *options, **variables):
    """`site` has a controller with no network either, and no tools in its cache."""
    settings = json.dumps({**SETTINGS, "gpu_host_bundle": str(folder), **variables})
    env = {**CUT_OFF, "XDG_CACHE_HOME": str(host.folder / "cache")} if playbook == "site" else {}
    return ansible.finish(
        ansible.start(f"gpulab.stack.{playbook}", "-bi", host.inventory, "-e", settings, *options, env=env)
    )


@pytest.fixture(scope="module")
def bundle(host):
    gathered, carried = host.folder / "gathered", host.folder / "USB stick"
    assert (run("bundle", host, gathered, "--check").succeeded().changed, gathered.exists()) == (1, False)
    assert "bundled" in run("bundle", host, gathered).succeeded().report
    shutil.move(gathered, carried)
    return carried


def test_gathering_again_fetches_nothing(host, bundle):
    again = run("bundle", host, bundle).succeeded()
    assert (again.changed, "gathering" in again.output, host.out("ls -A /opt")) == (0, False, "")


def test_a_damaged_or_incomplete_one_is_refused_before_any_change(host, bundle):
    wheel, package = next(bundle.glob("wheels/six-*")), next(bundle.glob("conda-forge/*/tzdata-*"))
    wheel.write_bytes(wheel.read_bytes()[::-1])
    package.unlink()
    run("site", host, bundle).failed_with(f"{wheel.name} is damaged", f"{package.name} is missing", "1 refused")
    assert "gathering 2 packages" in run("bundle", host, bundle).succeeded().output
    run("site", host, bundle, tensorflow_packages=["rich"]).failed_with("Not locked: pip rich", "gpulab.stack.bundle")
    assert host.out("ls -A /opt") == ""


def test_it_installs_with_no_network(host, bundle):
    assert docker("network", "inspect", "--format={{.Internal}}", host.name).stdout.strip() == "true"
    assert "trained, saved and reloaded" in run("site", host, bundle).succeeded().report
    assert "termcolor==1.1.0" in host.out(f"{ENV}/bin/python -m pip freeze", "alice").split()
    again = run("site", host, bundle).succeeded()
    assert (again.changed, "sending" in again.output) == (0, False)


def test_a_second_environment_is_sent_nothing_twice(host, bundle):
    both = {"tensorflow_environments": [{"name": "tensorflow"}, {"name": "twin"}], "tensorflow_verify": "libraries"}
    lock = {"gpu_host_lock": str(host.folder / "own.lock")}
    shutil.copy(bundle / "gpulab.lock", lock["gpu_host_lock"])
    run("bundle", host, bundle, **both, **lock).failed_with("is stale for 'twin'")
    run("lock", host, bundle, **both, **lock).succeeded()
    run("bundle", host, bundle, **both, **lock).succeeded()
    assert "sending" not in run("site", host, bundle, **both).succeeded().output
    assert host.out("find /opt/gpulab/envs/twin/ -name 'libtensorflow_cc.so*' -type f -links +2")


def test_pytorch_and_jax_install_from_one_bundle_with_no_network(host):
    """timm needs torchvision, which must follow PyTorch from conda-forge."""
    folder, torch = host.folder / "frameworks", "/opt/gpulab/envs/pytorch/bin"
    given = {"gpu_host_frameworks": ["pytorch", "jax"], "pytorch_packages": ["timm"], "jax_packages": ["optax"]}
    run("bundle", host, folder, **given).succeeded()
    wheels = {each.name.partition("-")[0] for each in folder.glob("wheels/*")}
    assert {"timm", "jax", "jaxlib", "optax"} <= wheels
    assert [each for each in wheels if each.startswith(("torch", "triton", "nvidia"))] == []
    assert len([*folder.glob("conda-forge/linux-64/torchvision-[0-9]*-cpu*")]) == 1

    run("site", host, folder, **given).succeeded()
    assert host.out(f"{torch}/python -m pip check", "alice") == "No broken requirements found."
    assert host.python(f"{torch}/python", "import timm, torch; print(torch.version.cuda)") == "None"
    assert host.python("/opt/gpulab/envs/jax/bin/python", "import jax, optax; print(jax.default_backend())") == "cpu"
    assert run("site", host, folder, **given).succeeded().changed == 0
