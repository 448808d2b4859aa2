"""The playbook uninstall on real hosts with environments. The tests that share a host run in order."""

import json
import os
import tarfile

import pytest

from plugins.module_utils._envs.container import added_images, pulling
from plugins.module_utils._envs.layout import Layout
from tests.lab import leftovers, release
from tests.lab.images import docker
from tests.lab.project import Project
from tests.lab.tiny_channel import served

NAMED = ("--limit", "node")
TOOLS = {"name": "tools", "packages": ["labtool"]}


@pytest.fixture(scope="module")
def host(new_host):
    return new_host(12)


@pytest.fixture(scope="module")
def channel(host, tmp_path_factory):
    with served(tmp_path_factory.mktemp("served") / "lab", host) as address:
        yield address


@pytest.fixture
def project(host, channel, tmp_path):
    settings = {"tensorflow_environments": [], "conda_env_channels": [channel, "nodefaults"]}
    return Project(tmp_path, "ini", {"node": host.connection()}, conda_env_environments=[TOOLS], **settings)


def test_a_host_is_left_as_it_was_before_site(host, project):
    host.run("mkdir /etc/modulefiles")
    project.set(ansible_become=True, conda_env_shell_init=True, conda_env_modulefiles="/etc/modulefiles")
    before = leftovers.listing(host)
    project.run("site").succeeded()
    project.set(conda_env_environments=[], conda_env_shell_init=None)
    project.run("uninstall").failed_with("1 host that you have not named. Name the hosts with --limit node")

    host.run("echo mine | tee /opt/gpulab/notes.txt /opt/gpulab/envs/tools/bin/mine")
    job = host.out("cd /opt/gpulab/envs/tools; sleep 600 >/dev/null 2>&1 </dev/null & echo $!", "alice")
    installed = leftovers.listing(host)
    project.run("uninstall", *NAMED).failed_with(
        "Nothing was removed from this host",
        f"is in use by process {job} ('sleep', of alice)",
        "someone added or edited bin/mine",
        "that gpulab.stack did not make: /opt/gpulab/notes.txt",
    ).says("remove the environment /opt/gpulab/envs/tools")
    leftovers.assert_documented(installed, leftovers.listing(host))

    host.run(f"kill {job}; rm /opt/gpulab/notes.txt /opt/gpulab/envs/tools/bin/mine")
    project.run("uninstall", *NAMED).succeeded().says(
        "the environment /opt/gpulab/envs/tools (1 generation)", "the module /etc/modulefiles/gpulab/tools.lua"
    )
    leftovers.assert_documented(before, leftovers.listing(host))


@pytest.mark.slow
def test_a_user_without_root_removes_kernels_and_stops_at_a_virtual_environment(host, project, oldest_core):
    python = "~/.local/share/gpulab/envs/lab/bin/python"
    lab = {"name": "lab", "python": "3.12", "pip": ["ipykernel"], "jupyter_kernel": True, "channels": []}
    project.set(conda_env_environments=[lab], conda_env_shell_init=True)
    host.run("echo '# mine' >> ~/.bashrc", "admin")
    before, shell = leftovers.listing(host), host.out("cat ~/.bashrc", "admin")
    project.run("site").succeeded()
    host.run(f"{python} -m venv --without-pip ~/paper", "admin")
    project.run("uninstall", *NAMED).failed_with("these virtual environments need its Python: /home/admin/paper")

    host.run("rm -r ~/paper", "admin")
    installed = leftovers.listing(host)
    checked = project.run("uninstall", "--check", *NAMED, controller=oldest_core).succeeded()
    checked.says("Would remove", "the Jupyter kernel gpulab-lab", "the shell hook in /home/admin/.bashrc")
    assert checked.changed == 1
    leftovers.assert_documented(installed, leftovers.listing(host))

    project.run("uninstall", "-e", "gpu_host_targets=lab", controller=oldest_core).succeeded()
    leftovers.assert_documented(before, leftovers.listing(host))
    assert host.out("cat ~/.bashrc", "admin") == shell
    assert project.run("uninstall", *NAMED).succeeded().says("nothing to remove").changed == 0


@pytest.mark.slow
def test_what_release_1_built_goes_too(host, channel, project, tmp_path):
    before = leftovers.listing(host)
    old = {"name": "old", "packages": ["labtool"], "channels": [channel]}
    play = tmp_path / "old.yml"
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [{"gpulab.stack.conda_env": old}]}]))
    project.run(play, "--become", env=release.install(tmp_path).variables).succeeded()
    project.run("uninstall", "--become", *NAMED).succeeded().says("the environment /opt/gpulab/envs/old")
    leftovers.assert_documented(before, leftovers.listing(host))


@pytest.mark.slow
def test_the_last_host_to_leave_a_shared_root_empties_it(new_host, channel, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir(mode=0o755)
    hosts = {name: new_host(12, f"--volume={shared}:/srv/shared") for name in ("one", "two", "three")}
    hosts["one"].run("chown alice: /srv/shared")
    settings = {"ansible_become": True, "tensorflow_environments": [], "conda_env_shared_root": "/srv/shared"}
    project = Project(tmp_path, "yaml", {name: each.connection() for name, each in hosts.items()}, **settings)
    project.set(conda_env_environments=[TOOLS], conda_env_channels=[channel, "nodefaults"])
    project.run("site").succeeded()

    project.run("uninstall", "--limit", "one").succeeded().says("because other hosts still use it: gpulab-")
    assert hosts["one"].out("ls -A /opt") == ""
    assert hosts["two"].out("/opt/gpulab/envs/tools/bin/labtool", "alice") == "1.0"

    project.run("uninstall", "--limit", "all").succeeded()
    assert hosts["two"].out("find /opt /srv/shared -mindepth 1 ! -type d -printf '%f '") == ".lock"
    hosts["one"].run(f"rm -r /srv/shared/*; chown {os.getuid()} /srv/shared")


@pytest.mark.slow
def test_only_an_image_that_we_added_and_that_nobody_needs_is_removed(tmp_path):
    layout, stem = Layout(tmp_path), f"gpulab-test-{os.urandom(4).hex()}"
    theirs, ours, tagged = (f"{stem}-{each}:1" for each in ("theirs", "ours", "tagged"))
    tarfile.open(tmp_path / "empty.tar", "w").close()

    def arrive(name):
        docker("import", f"--message={name}", tmp_path / "empty.tar", name)

    try:
        arrive(theirs)
        before = added_images.present()
        arrive(ours)
        arrive(tagged)
        for name in (theirs, ours, tagged):
            added_images.note(layout, name, before)
        docker("tag", tagged, f"{stem}-mine:1")
        refusals = {title: added_images.remove(name) for name, title in added_images.of(layout).items()}
        assert {title: bool(text) for title, text in refusals.items()} == {ours: False, tagged: True}
        assert [pulling.is_here(each) for each in (theirs, ours, tagged)] == [True, False, True]
    finally:
        docker("image", "rm", theirs, ours, tagged, f"{stem}-mine:1", check=False)
