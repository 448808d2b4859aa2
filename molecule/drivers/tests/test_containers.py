"""A real Docker Engine on a booting host, and an image with a real TensorFlow. The tests run in order."""

import json
import re

import pytest

from tests.lab import ansible
from tests.lab.hardware import T4
from tests.lab.images import docker
from tests.lab.registry import VERSION, Registry, tensorflow_image
from tests.lab.servers import eventually

pytestmark = pytest.mark.slow
BIN = "/opt/gpulab/envs/boxed/bin"
NESTING = ("--cap-add=NET_ADMIN", "--security-opt=seccomp=unconfined")
BOXED = {"name": "boxed", "runtime": "Container", "version": "2.20", "accelerator": "cpu"}
NOTEBOOK = """
import keras, numpy, os
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
losses = model.fit(numpy.eye(4), numpy.ones(4), epochs=5, verbose=0).history["loss"]
print("learned", losses[-1] < losses[0], "as", os.getuid(), "on Debian", open("/etc/debian_version").read()[:2])
"""


@pytest.fixture(scope="module")
def registry(folder):
    started = Registry("gpulab-registry", folder).start()
    built = tensorflow_image(folder)
    started.digest = started.publish(built, f"tensorflow/tensorflow:{VERSION}")
    started.publish(built, f"tensorflow/tensorflow:{VERSION}-gpu")
    yield started
    started.remove()


@pytest.fixture(scope="module")
def host(new_server, registry):
    host = new_server("debian12", T4, options=(*NESTING, "--volume=/var/lib/docker", "--volume=/var/lib/containerd"))
    host.run("mv /etc/apt/archive/sources.list /etc/apt && rm -f /usr/sbin/policy-rc.d")
    host.run("for each in /sys/fs/cgroup/*/; do mount -o remount,rw,bind $each; done; true")
    own = {
        "bridge": "none",
        "iptables": False,
        "ip-forward": False,
        "insecure-registries": [f"{registry.address}:5000"],
    }
    host.write("/etc/docker/daemon.json", json.dumps(own, indent="\t"))
    host.run("chmod 600 /etc/docker/daemon.json")
    host.own_settings = own
    return host


@pytest.fixture(scope="module")
def run(host, vendor, registry):
    def playbook(name, *environments, options=(), **variables):
        settings = {
            "gpu_host_mirrors": {**vendor.mirrors(), "docker_hub": registry.mirror},
            "tensorflow_environments": list(environments),
            "nvidia_driver_verify": "driver",
            **variables,
        }
        (host.folder / "containers.json").write_text(json.dumps(settings))
        arguments = ("-bi", host.inventory, f"-e@{host.folder}/containers.json", *options)
        return ansible.finish(ansible.start(f"gpulab.stack.{name}", *arguments))

    return playbook


def test_docker_is_installed_only_when_asked_for(host, run):
    before = host.snapshot()
    run("site", BOXED).failed_with("This host has no Docker", "1 refused")
    rehearsed = run("site", BOXED, options=["--check"], gpu_containers_install_docker=True).succeeded()
    assert "would install Docker" in rehearsed.report
    assert host.snapshot() == before


def test_the_ladder_runs_in_the_image(host, run):
    done = run("site", BOXED, options=["-vvv"], gpu_containers_install_docker="yes").succeeded()
    assert f"in tensorflow/tensorflow:{VERSION}" in done.report
    assert ("as nobody: trained, saved and reloaded" in done.report, "hunter2" in done.output) == (True, False)
    merged = json.loads(host.out("cat /etc/docker/daemon.json"))
    assert (list(merged.pop("runtimes")), merged) == (["nvidia"], host.own_settings)
    assert host.out("stat --format=%a /etc/docker/daemon.json; docker ps --all --quiet") == "600"
    assert run("site", BOXED).succeeded().changed == 0


def test_the_launcher_runs_as_its_caller_in_their_folder(host):
    refused = host.run(f"{BIN}/python -V", "alice", check=False)
    assert (refused.returncode, "apptainer exec docker://" in refused.stderr) == (125, True)
    host.run("usermod --append --groups docker alice && mkdir -m 777 '/srv/a, \"b\":c'")
    code = "import os, sys; open('made', 'w').write(sys.stdin.read() + os.environ['TF_X']); sys.exit(7)"
    script = (
        f"cd /srv/a,* && echo piped | TF_X='$x' {BIN}/python -c \"{code}\"; echo $?; stat --format=%U made; cat made"
    )
    assert host.out(script, "alice").split() == ["7", "alice", "piped", "$x"]
    assert host.out(f"cd && {BIN}/run cut -c1-2 /etc/debian_version", "alice") == "13"


def test_a_launcher_that_is_killed_takes_its_container_along(host):
    pid = host.out(f"cd; {BIN}/run sleep 600 >/dev/null 2>&1 </dev/null & echo $!", "alice")
    eventually(lambda: host.out("docker ps --quiet"))
    host.run(f"kill -9 {pid}")
    eventually(lambda: not host.out("docker ps --all --quiet"), 30)


def test_running_containers_are_restarted_only_with_consent(host, run):
    run("site", gpu_containers_state="absent").succeeded()
    assert json.loads(host.out("cat /etc/docker/daemon.json")) == host.own_settings
    host.run("systemctl restart docker")
    job = host.out("docker run --detach --network=none --name=week-long $(docker images --quiet) sleep inf")
    run("site", gpu_containers_state="present").succeeded().says("That would stop week-long", "--runtime=nvidia")
    assert (host.out("docker ps --quiet --no-trunc"), "nvidia" in host.out("docker info")) == (job, True)
    with_gpus = "docker run --rm --network=none --gpus=all $(docker images --quiet) true"
    assert "could not select device driver" in host.run(with_gpus, check=False).stderr
    run("site", gpu_containers_state="present", gpu_containers_restart=True).succeeded().says("restart Docker")
    host.run(f"{with_gpus} && docker rm week-long")
    assert run("site", gpu_containers_state="present").succeeded().changed == 0


def test_the_gpu_reaches_the_container_and_a_cpu_build_there_does_not_pass(host, run):
    on_gpu = {"name": "gpu", "runtime": "container", "version": "2.20"}
    run("site", on_gpu).failed_with("FAILED at the libraries rung", "is a CPU-only build")
    run("site", on_gpu, tensorflow_verify="driver").succeeded()
    shown = (
        "cd && CUDA_VISIBLE_DEVICES=0 /opt/gpulab/envs/gpu/bin/run printenv NVIDIA_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES"
    )
    assert host.out(shown, "alice").split() == ["GPU-0000-01-00.0", "0"]
    run("site", {"name": "gpu", "state": "absent"}).succeeded()


def test_a_cured_ptxas_on_top_of_an_image_is_the_one_that_xla_finds(host, run):
    """The catalog's row is for Hopper, and is widened here to this host's card."""
    rows = {"defects": [{"code": "ptxas-miscompiles", "capability": ">=7.5"}]}
    on_gpu = {"name": "gpu", "runtime": "container", "version": "2.20"}
    run("site", on_gpu, tensorflow_verify="driver", gpu_host_catalog=rows).succeeded()
    code = "import os, tensorflow; os.system('ptxas --version; ${XLA_FLAGS#*=}/bin/ptxas --version')"
    assert host.python("/opt/gpulab/envs/gpu/bin/python", code, variables="PATH=$PATH").count("V12.6.85") == 2
    run("site", {"name": "gpu", "state": "absent"}).succeeded()


def test_a_lock_holds_the_digest_although_the_tag_moves(host, run, registry):
    lock = {"gpu_host_lock": str(host.folder / "images.lock")}
    run("lock", BOXED, **lock).succeeded()
    text = (host.folder / "images.lock").read_text()
    assert (f"image: {registry.digest}" in text, registry.address in text) == (True, False)
    moved = registry.publish(docker("commit", registry.name).stdout.strip(), f"tensorflow/tensorflow:{VERSION}")
    assert run("site", BOXED, **lock).succeeded().changed == 0
    run("lock", BOXED, options=["--check"], gpu_host_lock_update=True, **lock).says(f"{registry.digest} -> {moved}")


def test_a_notebook_trains_through_each_kernel(host, run):
    """The tag has moved to an image without TensorFlow, and a new package must not follow it."""
    boxed = {**BOXED, "jupyter_kernel": True, "packages": ["jupyterlab"]}
    native = {"name": "native", "accelerator": "cpu", "version": "2.20", "jupyter_kernel": True, "packages": "nbclient"}
    run("site", boxed, native, tensorflow_verify="libraries").succeeded()
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": NOTEBOOK, "outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]}
    for name, debian in (("boxed", 13), ("native", 12)):
        host.write("/home/alice/a.ipynb", json.dumps(notebook), "alice")
        host.run(
            f"cd && /opt/gpulab/envs/native/bin/jupyter-execute --inplace --kernel_name=gpulab-{name} a.ipynb", "alice"
        )
        assert f"learned True as {host.out('id -u alice')} on Debian {debian}" in host.out("cat /home/alice/a.ipynb")
    eventually(lambda: not host.out("docker ps --all --quiet"), 30)


def test_jupyterlab_stays_on_loopback_and_wants_its_token_whatever_its_configuration(host):
    careless = "c.ServerApp.ip = '0.0.0.0'\nc.ServerApp.token = c.IdentityProvider.token = ''\n"
    host.write("/home/alice/.jupyter/jupyter_server_config.py", careless, "alice")

    def status(query=""):
        code = "import http.client as h; c = h.HTTPConnection('127.0.0.1:8899'); c.request('GET', '/api/contents%s')"
        return host.run(f'python3 -c "{code % query}; print(c.getresponse().status)"', check=False).stdout.strip()

    with host.job(f"cd && exec {BIN}/jupyter-lab --port=8899 2>lab.log"):
        eventually(status)
        token = re.search(r"token: (\w+)", host.out("cat /home/alice/lab.log")).group(1)
        assert (status(), status("?token=wrong"), status(f"?token={token}")) == ("403", "403", "200")
        assert token not in host.out("ps -eww -o args")
        listening = host.out("cat /proc/net/tcp /proc/net/tcp6 2>/dev/null; true")
        assert re.findall(rf"(\w+):{8899:04X} 0+:0000 0A", listening) == ["0100007F"]


def test_the_benchmark_shows_both_speeds(host, run):
    report = host.folder / "speed.json"
    settings = {"gpu_host_exclude_gpus": "T4", "gpu_host_benchmark_seconds": 1}
    done = run("benchmark", gpu_host_report=[str(report), str(report.with_suffix(".html"))], **settings).succeeded()
    native = json.loads(report.read_text())["hosts"][0]["benchmark"]
    (boxed,) = native["containers"]
    assert (native["interpreter"], boxed["interpreter"]) == ("/opt/gpulab/envs/native/bin/python", f"{BIN}/python")
    assert (native["cpu"]["status"], boxed["cpu"]["status"]) == ("measured", "measured")
    assert done.report.count("% of the first") == 3
    assert "the CPU in the container boxed" in report.with_suffix(".html").read_text()


def test_an_image_that_was_pruned_comes_back_by_its_digest(host, run):
    host.run("docker image prune --all --force")
    run("site", BOXED, tensorflow_verify="libraries").succeeded().says("pulling tensorflow/tensorflow")


def test_uninstall_takes_the_toolkit_and_leaves_docker_with_its_own_settings(host, run):
    host.run("docker ps --all --quiet | xargs --no-run-if-empty docker rm --force")
    run("uninstall", options=["--limit", host.name]).succeeded().says("NVIDIA's Container Toolkit", "the Docker image")
    assert json.loads(host.out("cat /etc/docker/daemon.json")) == host.own_settings
    assert "nvidia" not in host.out(
        "docker info --format '{{json .Runtimes}}'; command -v nvidia-container-runtime; true"
    )
    assert host.out("ls /opt | grep -c gpulab || true") == "0"
