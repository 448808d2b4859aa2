"""One folder for several hosts. The tests run in order.

It is a volume, which is quick enough for real packages, and root has lost its power over others' files there.
The scenario `machines` has real NFS, and builders that die.
"""

import json
import os

import pytest

from tests.lab import ansible
from tests.lab.images import docker

pytestmark = pytest.mark.slow
PYTHON = "/opt/gpulab/envs/lab/bin/python"
SQUASHED = ("--cap-drop=DAC_OVERRIDE", "--cap-drop=FOWNER")
ROLE = {"conda_env_name": "lab", "conda_env_python": "3.12", "conda_env_modulefiles": "/etc/modulefiles"}


class Cluster:
    def __init__(self, new_host, *options):
        self.volume = f"gpulab-{os.urandom(4).hex()}"
        self.hosts = {name: new_host(12, f"--volume={self.volume}:/share", *options) for name in "abc"}
        self.hosts["a"].run("chown alice: /share")
        self.folder = self.hosts["a"].folder

    def start(self, play, limit, releases=None, **variables):
        """`releases` has each host's release of six."""
        hosts = {
            name: {**host.connection(), "ansible_user": "root", "conda_env_pip": releases and f"six=={releases[name]}"}
            for name, host in self.hosts.items()
            if name in limit
        }
        inventory = self.folder / f"{limit}.json"
        inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": {"conda_env_shared_root": "/share"}}}))
        return ansible.start(play, "-i", inventory, "-e", json.dumps(variables))

    def start_role(self, releases, **variables):
        play = self.folder / "play.yml"
        play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": ["gpulab.stack.conda_env"]}]))
        return self.start(play, "".join(releases), releases, **{**ROLE, **variables})

    def apply(self, releases, **variables):
        return ansible.finish(self.start_role(releases, **variables))

    def six(self, name):
        return self.hosts[name].python(PYTHON, "import six; print(six.__version__)", user="admin")

    def generations(self):
        return len(self.hosts["a"].out("ls -d /share/*/generations/lab/*").split())

    def remove(self):
        for host in self.hosts.values():
            host.remove()
        docker("volume", "rm", self.volume)


@pytest.fixture(scope="module")
def cluster(new_host):
    made = Cluster(new_host, *SQUASHED)
    assert made.hosts["a"].run("touch /share/probe", check=False).returncode
    yield made
    made.remove()


def test_a_folder_that_is_not_mounted_is_not_made(cluster):
    cluster.apply({"a": "1.16.0"}, conda_env_shared_root="/nfs/gpu").failed_with("there is no such folder")
    assert cluster.hosts["a"].out("ls -A /opt") == ""


def test_each_kind_is_built_once(cluster):
    releases = {"a": "1.16.0", "b": "1.16.0", "c": "1.17.0"}
    cluster.apply(releases).succeeded()
    assert ({name: cluster.six(name) for name in "abc"}, cluster.generations()) == (releases, 2)
    assert cluster.apply(releases).succeeded().changed == 0


def test_an_empty_mount_point_is_not_built_in(cluster):
    host = cluster.hosts["a"]
    host.run("mount -t tmpfs -o mode=755 none /share")
    run = cluster.apply({"a": "1.16.0"})
    left = host.out("ls -A /share; umount /share")
    assert (run.failed_with("which is not there. Mount it").changed, left) == (0, "")


def test_lmod_offers_it(cluster):
    host = cluster.hosts["a"]
    tools = "/opt/lmod"
    host.run(f"/share/*/tools/micromamba-*/micromamba create -qy -r /opt/mamba -p {tools} -c conda-forge lmod")
    script = f". {tools}/lmod/lmod/init/bash; module use /etc/modulefiles; module load gpulab/lab; which python"
    assert host.out(script, "admin") == PYTHON


def test_it_is_pruned_only_on_request_and_never_under_another_host(cluster):
    for release in ("1.14.0", "1.13.0"):
        cluster.apply({"a": release}, conda_env_keep=1).succeeded()
    assert cluster.generations() == 4
    assert cluster.apply({"a": "1.13.0"}, conda_env_keep=1, conda_env_prune="yes").succeeded().changed == 1
    assert (cluster.generations(), cluster.six("c")) == (3, "1.17.0")  # Each host keeps its own.
    cluster.apply({"c": "1.17.0"}, conda_env_state="absent").succeeded()
    assert (cluster.generations(), cluster.hosts["c"].out("find /opt/gpulab/envs /etc/modulefiles ! -type d")) == (
        3,
        "",
    )
    cluster.apply({"c": "1.17.0"}, conda_env_state="absent", conda_env_prune=True, conda_env_keep=1).succeeded()
    assert (cluster.generations(), cluster.six("a")) == (2, "1.13.0")


def test_tensorflow_is_built_once_and_verified_on_each_host(new_host):
    cluster = Cluster(new_host)
    try:
        settings = {"tensorflow_version": "2.19", "tensorflow_verify": "libraries"}
        run = ansible.finish(cluster.start("gpulab.stack.site", "ab", **settings)).succeeded()
        assert run.times_begun("verifying up to") == 2
        assert cluster.hosts["c"].out("ls /share/*/generations/tensorflow; find /share ! -user alice") == "1"
        assert ansible.finish(cluster.start("gpulab.stack.site", "ab", **settings)).succeeded().changed == 0
        ansible.finish(cluster.start("gpulab.stack.verify", "a", **settings, conda_env_shared_root=None)).succeeded()
        baking = cluster.start("gpulab.stack.bake", "a", tensorflow_accelerator="cpu", conda_env_shared_root=None)
        assert ansible.finish(baking).failed_with("uses those of /share").changed == 0
    finally:
        cluster.remove()
