"""A real Bazel and Clang on stand-in sources, for a host without AVX and one with it. The tests run in order."""

import json
import subprocess
import sys
import time

import pytest

from tests.lab import ansible, source_tree
from tests.lab.source_tree import CONTROLS
from tools import bootstrap

pytestmark = pytest.mark.slow
ENV = "/opt/gpulab/envs/tensorflow"
BUILDS = "/opt/gpulab/source-builds"
# The container has no pgrep.
OF_THE_BUILDER = "find /proc -maxdepth 1 -name '[0-9]*' -uid 60700 -printf '%f\\n'"

DROP_CONNECTIONS = "for each in /proc/[0-9]*; do grep -qsa '^sshd: admin' $each/cmdline && kill ${each#/proc/}; done; :"


class Fleet:
    def __init__(self, builder, old):
        self.builder, self.old, self.folder = builder, old, builder.folder
        self.inventory, self.store = self.folder / "fleet.json", self.folder / "my wheels"
        hosts = {"old": old.connection(), "big": builder.connection()}
        self.inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
        options = ["--no-deps", "--only-binary=:all:", "--python-version=3.12", "--quiet", f"--dest={self.folder}"]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "tensorflow-cpu==2.19.1"], check=True)
        self.settings = {
            "tensorflow_version": "2.19.1",
            "tensorflow_wheel": "Build",
            "tensorflow_build_host": "big",
            "tensorflow_build_store": str(self.store),
            "tensorflow_build_source": str(source_tree.pack(self.folder / "tf.tar", next(self.folder.glob("*.whl")))),
            "gpu_host_catalog": {"builds": [{"version": "2.19", "disk_mb": {"cpu": 2000}}]},
        }

    def start(self, playbook, *options, controller=None, **changes):
        settings = json.dumps({**self.settings, **changes})
        return ansible.start(playbook, "-bi", self.inventory, "-e", settings, *options, controller=controller)

    def site(self, *options, **changes):
        return ansible.finish(self.start("gpulab.stack.site", *options, **changes))

    def roles(self, *names, **keywords):
        play = self.folder / "roles.yml"
        roles = [f"gpulab.stack.{each}" for each in names]
        play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": roles, **keywords}]))
        return play


@pytest.fixture(scope="module")
def fleet(new_host):
    builder, old = new_host(12), new_host(12)
    old.run("sed -E 's/ (avx\\w*|fma)\\b//g' /proc/cpuinfo > /var/cpuinfo && mount --bind /var/cpuinfo /proc/cpuinfo")
    builder.run(f"mkdir -m 777 {CONTROLS}")
    return Fleet(builder, old)


def test_refusals_and_check_mode_change_nothing(fleet):
    huge = {"builds": [{"version": "2.19", "disk_mb": {"cpu": 10**9}}]}
    fleet.site(gpu_host_catalog=huge).failed_with("No wheel from big. Too little disk space", "2 failed")
    foreseen = ansible.finish(fleet.start(fleet.roles("tensorflow_build", "tensorflow"), "--check")).succeeded()
    assert foreseen.output.count("for a CPU with SSE4.1 and SSE4.2 starts on big") == 1
    assert (fleet.builder.out("ls -A /opt"), fleet.old.out("ls -A /opt"), fleet.store.exists()) == ("", "", False)


def test_it_outlives_the_run_that_started_it(fleet):
    fleet.builder.run(f"touch {CONTROLS}/hold")
    run = fleet.start(fleet.roles("tensorflow_build"))
    while fleet.builder.run(f"test -e {CONTROLS}/reached", check=False).returncode:
        assert run.poll() is None, ansible.finish(run).output
        time.sleep(1)
    fleet.builder.run(DROP_CONNECTIONS)
    while "this run keeps asking" not in (line := run.stdout.readline()):
        assert line
    run.terminate()  # After SIGINT, Ansible hangs if the worker that it kills was printing.
    ansible.finish(run)
    fleet.builder.run(DROP_CONNECTIONS)
    assert fleet.builder.run(f"flock --nonblock {BUILDS}/2.19*/lock true", check=False).returncode == 1


def test_after_a_kill_it_goes_on_and_a_failure_shows_its_cause(fleet):
    fleet.builder.run(f"kill -9 $({OF_THE_BUILDER}); rm {CONTROLS}/hold; touch {CONTROLS}/break")
    failed = fleet.site(controller=bootstrap.environment("3.10", ["ansible-core==2.16.*"]))
    failed.failed_with("resumes on big", "failed while compiling", "use of undeclared identifier", "2 failed")
    assert "Loading:" not in failed.report


def test_one_build_serves_both_hosts(fleet):
    fleet.builder.run(f"rm {CONTROLS}/break")
    assert fleet.site().succeeded().report.count("trained, saved and reloaded") == 2
    assert fleet.builder.out(f"cat {CONTROLS}/runs") == "run"
    for host in (fleet.builder, fleet.old):
        assert host.out(f"cat {ENV}/lib/python3.12/site-packages/{source_tree.MARK}") == "uid=60700 clang=18 sse4_2"
    assert len(list(fleet.store.glob("2.19.1-py3.12-cpu-*/*.whl"))) == 1
    assert fleet.builder.out(f"find {BUILDS} -uid 60700; {OF_THE_BUILDER}") == ""


def test_a_part_of_the_fleet_keeps_that_wheel_and_it_can_be_named_as_a_file(fleet):
    again = fleet.site("--limit=big").succeeded()
    assert (again.changed, "The build of" in again.output) == (0, False)
    own = fleet.site("--limit=old", tensorflow_wheel=str(next(fleet.store.glob("*/*.whl")))).succeeded()
    assert (own.changed, "The build of" in own.output) == (0, False)


def test_under_the_free_strategy_the_hosts_take_turns_at_the_build_host(fleet):
    store = fleet.folder / "free"
    fleet.builder.run(f"rm -r {BUILDS}/2.19*")
    play = fleet.roles("tensorflow_build", "tensorflow", strategy="free")
    ansible.finish(fleet.start(play, tensorflow_build_store=str(store))).succeeded().says("starts on big")
    assert fleet.old.out(f"cat {ENV}/lib/python3.12/site-packages/{source_tree.MARK}") == "uid=60700 clang=18 sse4_2"
    assert ansible.finish(fleet.start(play, tensorflow_build_store=str(store))).succeeded().changed == 0


def test_absent_clears_the_build_host(fleet):
    ansible.finish(fleet.start(fleet.roles("tensorflow_build"), tensorflow_build_state="Absent")).succeeded()
    assert fleet.builder.run(f"test -e {BUILDS}", check=False).returncode == 1
    assert fleet.builder.out(f"ls {ENV}/bin/python")
