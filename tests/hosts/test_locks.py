"""The life of a lock on two real hosts. The tests are its chapters, and run in order."""

import functools
import http.server
import json
import re
import threading

import pytest
import yaml

from plugins.module_utils._envs.platform import Platform
from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._lock import resolver
from tests.lab import ansible, wheelhouse
from tests.lab.images import docker
from tools import bootstrap

pytestmark = pytest.mark.slow
ENV = "/opt/gpulab/envs/tensorflow"
OFFLINE = "https_proxy=http://127.0.0.1:9\nhttp_proxy=http://127.0.0.1:9\n"
SETTINGS = {"tensorflow_version": "2.19", "tensorflow_packages": ["labkit"], "tensorflow_verify": "libraries"}
# Bytecode holds the time, and installers' records hold addresses.
FILES = f"cd {ENV}/ && find lib -type f ! -name '*.pyc' ! -path '*.dist-info/*' -print0 | sort -z | xargs -0 sha256sum"


class Lab:
    def __init__(self, folder, hosts, links):
        self.folder, self.hosts, self.links, self.lock = folder, hosts, links, folder / "our lab.lock"
        self.inventory = folder / "hosts.json"
        self.inventory.write_text(
            json.dumps({"all": {"hosts": {name: each.connection() for name, each in hosts.items()}}})
        )
        for host in hosts.values():
            host.write("/etc/pip.conf", f"[global]\nfind-links = {links}\n")

    def run(self, playbook, *options, controller=None, **variables):
        given = json.dumps({**SETTINGS, "gpu_host_lock": str(self.lock), **variables})
        arguments = [f"gpulab.stack.{playbook}", "-i", self.inventory, "--become", "-e", given, *options]
        return ansible.finish(ansible.start(*arguments, controller=controller, env={"PIP_FIND_LINKS": self.links}))

    def labkit(self, name):
        return self.hosts[name].python(f"{ENV}/bin/python", "import labkit; print(labkit.VERSION)")


@pytest.fixture(scope="module")
def lab(new_host, tmp_path_factory):
    folder, hosts = tmp_path_factory.mktemp("lab"), {"old": new_host(12), "new": new_host(13)}
    (folder / "wheels").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder / "wheels")
    with http.server.ThreadingHTTPServer((hosts["old"].gateway, 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        wheelhouse.publish(folder / "wheels", "labkit", "1.0")
        yield Lab(folder, hosts, "http://{}:{}/".format(*server.server_address))
        server.shutdown()


def test_two_hosts_of_one_kind_are_resolved_once_and_not_touched(lab):
    lab.run("site").failed_with("our lab.lock does not exist")
    output = lab.run("lock").succeeded().output
    assert re.findall("resolving for .*", output) == ["resolving for 2 hosts"]
    (entry,) = yaml.safe_load(lab.lock.read_text())["environments"]
    assert (entry["hosts"], entry["glibc"]) == (["new", "old"], "2.36")
    assert all(len(each["sha256"]) >= 64 for each in (*entry["conda"], *entry["pip"]))
    assert "://" not in lab.lock.read_text()
    assert [host.out("ls -A /opt") for host in lab.hosts.values()] == ["", ""]


def test_hosts_are_identical_although_a_release_came_between_them(lab):
    first = lab.run("site", "--limit=old").succeeded()
    wheelhouse.publish(lab.folder / "wheels", "labkit", "2.0")
    core = bootstrap.environment("3.10", ["ansible-core==2.16.*"])
    lab.run("site", "--limit=new", controller=core).succeeded()
    assert "choosing" not in first.output
    assert lab.hosts["old"].out("find /opt/gpulab/cache/conda -name '*.solv' -o -name '*.state.json'") == ""
    assert (lab.labkit("old"), lab.labkit("new")) == ("1.0", "1.0")
    old, new = (set(host.out(FILES).splitlines()) for host in lab.hosts.values())
    assert (len(old) > 10000, old ^ new) == (True, set())
    assert lab.run("site").succeeded().changed == 0


def test_locking_again_moves_nothing(lab):
    before = lab.lock.read_bytes()
    run = lab.run("lock", "--limit=new").succeeded()
    assert (run.changed, "resolving" in run.output, lab.lock.read_bytes()) == (0, False, before)


def test_a_stale_lock_names_the_difference(lab):
    run = lab.run("site", tensorflow_packages=["labkit", "tomli-w"])
    assert run.failed_with("is stale for 'tensorflow'", "Not locked: pip tomli-w", "2 refused").changed == 0


def test_a_new_package_moves_no_other(lab):
    output = lab.run("lock", "--check", tensorflow_packages=["labkit", "tomli-w"]).succeeded().output
    assert re.search(r"2 hosts: 1 change\n  tomli-w none -> \S+\nWould be written", output), output
    assert "tomli-w" not in lab.lock.read_text()


def test_an_update_shows_what_changes_and_verify_the_drift(lab):
    before = set(lab.lock.read_text().splitlines())
    assert "  labkit 1.0 -> 2.0\n" in lab.run("lock", gpu_host_lock_update="tensorflow").succeeded().output
    assert sum("labkit" in line for line in set(lab.lock.read_text().splitlines()) - before) == 1
    lab.run("site", "--limit=old").succeeded()
    lab.run("verify", gpu_host_fail_on="warning").failed_with("labkit 2.0 -> 1.0", "1 warning, 1 ok")


def test_a_rollback_needs_no_network_and_can_be_repeated(lab):
    host = lab.hosts["old"]
    online = host.out("cat /etc/environment")
    host.write("/etc/environment", OFFLINE)
    host.run("rm -r /opt/gpulab/cache/*")
    assert "would go from generation 2 to 1" in lab.run("rollback", "--limit=old", "--check").succeeded().report
    assert lab.labkit("old") == "2.0"
    lab.run("rollback").succeeded().says("labkit 2.0 -> 1.0", "stays at generation 1: this host did not get")
    lab.run("rollback", "--limit=new").failed_with("has no generation that was in use before 1")
    assert (lab.run("rollback", "--limit=old").succeeded().changed, lab.labkit("old")) == (0, "1.0")
    lab.run("rollback", "--limit=old", tensorflow_rollback_generation="7").failed_with("no generation 7. It has: 1, 2")
    lab.run("rollback", "--limit=old", tensorflow_rollback_generation="2").succeeded()
    assert lab.labkit("old") == "2.0"
    host.write("/etc/environment", online)


def test_a_generation_that_no_longer_works_is_not_returned_to(lab):
    site = "/opt/gpulab/generations/tensorflow/1/lib/python3.12/site-packages"
    lab.hosts["old"].run(f"rm {site}/tensorflow/libtensorflow_framework.so.2")
    lab.run("rollback", "--limit=old", tensorflow_rollback_generation=1).failed_with(
        "not rolled back", "libraries rung"
    )
    assert lab.labkit("old") == "2.0"


def test_a_change_by_hand_is_drift(lab):
    lab.hosts["old"].run(f"{ENV}/bin/python -m pip install -q --no-index labkit==1.0 --trusted-host {lab.links[7:-1]}")
    assert "added labkit 1.0 by hand" in lab.run("verify", "--limit=old").succeeded().report


def test_a_file_that_was_swapped_is_refused(lab):
    wheel = lab.folder / "wheels/labkit-2.0-py3-none-any.whl"
    genuine = {each: each.read_bytes() for each in (wheel, wheel.with_name("index.html"))}
    wheelhouse.publish(wheel.parent, "labkit", "2.0", "SWAPPED = True")
    lab.run("site", "--limit=new").failed_with("checksum is not the recorded one")
    for file, content in genuine.items():
        file.write_bytes(content)
    text = lab.lock.read_text()
    lab.lock.write_text(re.sub(r"(file: tzdata.*sha256: )\w+", r"\g<1>" + "a" * 64, text))
    lab.run("site", "--limit=new").failed_with("tzdata")
    lab.lock.write_text(text)
    assert lab.labkit("new") == "1.0"
    lab.run("site", "--limit=new").succeeded()
    assert lab.labkit("new") == "2.0"


def test_a_host_that_never_took_the_last_change_is_not_rolled_back_past_it(lab):
    failing = {"KERAS_BACKEND": "none-such"}
    lab.run("site", "--limit=new", tensorflow_variables=failing).failed_with("staged, not in use")
    lab.run("rollback", "--limit=new").failed_with("is staged but not in use", "tensorflow_rollback_generation: 1")
    assert lab.labkit("new") == "2.0"


def test_the_exports_rebuild_it_without_us(lab):
    lab.run("lock", gpu_host_lock_export=str(lab.folder / "out")).succeeded()
    host, exported = lab.hosts["new"], lab.folder / "out/tensorflow-cpu-x86_64"
    docker("cp", exported, f"{host.name}:/srv/exported")
    host.run(
        "cd /srv/exported && export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt && "
        "/opt/gpulab/tools/micromamba-*/micromamba create -qy -r /opt/plain -p /opt/plain/env -f explicit.txt && "
        "/opt/gpulab/tools/uv-*/uv pip install -q --cache-dir /opt/gpulab/cache/uv -p /opt/plain/env -r pylock.toml"
    )
    listed = "ls {0}/conda-meta {0}/lib/python3.12/site-packages | grep -E 'json$|dist-info$'"
    assert host.out(listed.format("/opt/plain/env")) == host.out(listed.format(ENV))


def test_an_old_card_gets_its_own_cudnn(lab):
    other = lab.folder / "other.lock"
    lab.run(
        "lock", "--limit=old", gpu_host_lock=str(other), gpu_host_gpus=["V100"], tensorflow_version="2.20"
    ).succeeded()
    (entry,) = yaml.safe_load(other.read_text())["environments"]
    assert next(each["version"] for each in entry["pip"] if "cudnn" in each["name"]).startswith("9.10.")


@pytest.mark.parametrize(
    ("arch", "python", "subdir", "numpy"),
    [("aarch64", "3.12", "linux-aarch64", "2.1.3"), ("x86_64", "3.6", "linux-64", "1.19.5")],
)
def test_the_controller_resolves_for_other_machines(arch, python, subdir, numpy):
    recipe = Recipe(["conda-forge"], [f"python {python}.*", "pip"], ["numpy<2.2", "termcolor==1.1.0"])
    with resolver.opened(print) as opened:
        conda = opened.conda(recipe, Platform(arch, "2.31"))
        pip = opened.completed(recipe, Platform(arch, "2.31"), conda, [])["pip"]
    assert {each["subdir"] for each in conda} == {subdir, "noarch"}
    assert [(each["version"], each["source"]) for each in pip] == [(numpy, False), ("1.1.0", True)]


def test_one_lock_gives_two_hosts_the_same_pytorch_and_jax(lab):
    lock = lab.folder / "frameworks.lock"
    given = {"gpu_host_frameworks": ["pytorch", "jax"], "pytorch_packages": ["timm"], "gpu_host_lock": str(lock)}
    lab.run("lock", **given).succeeded()
    document = yaml.safe_load(lock.read_text())
    entries = {each["labels"]["framework"]: each for each in document["environments"]}
    assert (document["format"], [each["hosts"] for each in entries.values()]) == (2, [["new", "old"]] * 2)
    assert {"pytorch", "torchvision"} <= {each["file"].rsplit("-", 2)[0] for each in entries["pytorch"]["conda"]}
    assert all(each["sha256"] for entry in entries.values() for each in (*entry["conda"], *entry["pip"]))
    assert "://" not in lock.read_text()

    assert "choosing" not in lab.run("site", **given).succeeded().output
    for name in entries:
        old, new = (host.out(f"/opt/gpulab/envs/{name}/bin/python -m pip list") for host in lab.hosts.values())
        assert old == new
    assert lab.run("lock", **given).succeeded().changed == 0
    lab.run("site", **given, jax_packages=["optax"]).failed_with("is stale for 'jax'", "Not locked: pip optax")
