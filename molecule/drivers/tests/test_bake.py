"""An image's life: baked with no GPU, booted without one, and booted with one. The tests run in order."""

import dataclasses
import json

import pytest

from tests.lab import ansible
from tests.lab.hardware import H100, NVSWITCH, T4
from tests.lab.images import docker
from tests.lab.servers import LAB, Server, eventually

pytestmark = pytest.mark.slow
REGISTERED = "actions.runner.lab-vision.gpu-1.service"
RUNNER = "[Service]\nExecStart=/bin/sleep inf\n[Install]\nWantedBy=multi-user.target\n"


@pytest.fixture(scope="module")
def host(folder, vendor):
    server = Server("gpulab-builder", folder)
    yield server.start("debian12", {}, vendor)
    server.remove()


@pytest.fixture(scope="module")
def bake(host, vendor):
    nvidia = vendor.mirrors()["nvidia"]
    closed = nvidia["url"].replace("//", "//bob:p%40ss%2520%22word@").replace("/nvidia", "/closed/nvidia")
    settings = {
        "gpu_host_mirrors": {"nvidia": {**nvidia, "url": closed}},
        "gpu_host_gpus": ["T4"],
        "tensorflow_version": "2.19",
        "tensorflow_runner_units": "runner",
        "gpu_host_image_wait": 5,
        "gpu_host_image_on_failure": "touch /run/replace-me",
        "tensorflow_check_rung": "listing",  # The stand-in cards cannot compute.
    }
    return lambda **changes: ansible.playbook("bake", host, "--become", **{**settings, **changes})


def boot(host, cards):
    machine = json.loads(host.out("cat /var/lib/stand-in/machine.json"))
    host.write("/var/lib/stand-in/machine.json", json.dumps({**machine, "cards": cards}))
    host.reboot()
    eventually(lambda: state(host, "gpulab-verify") in ("active", "failed"), 300)


def state(host, unit):
    return host.run(f"systemctl is-active {unit}", check=False).stdout.strip()


def test_a_builder_must_be_told_the_gpus(host, bake):
    before = host.snapshot()
    bake(gpu_host_gpus=[]).failed_with("Name the GPUs that the image is for")
    assert host.snapshot() == before


def test_a_sites_own_signing_key_stops_it_before_any_change(host, bake):
    host.write(
        "/etc/dkms/framework.conf.d/site.conf", "mok_signing_key=/root/site.key\nmok_certificate=/root/site.der\n"
    )
    host.write("/root/site.key", "the only copy")
    before = host.snapshot()
    bake().failed_with("/root/site.key was not generated on this builder")
    assert (host.snapshot(), host.out("cat /root/site.key")) == (before, "the only copy")
    host.run("rm /etc/dkms/framework.conf.d/site.conf /root/site.key")


def test_the_image_has_no_cache_key_password_or_mark(host, bake):
    host.write("/etc/systemd/system/runner.service", RUNNER)
    host.run("systemctl enable runner")
    bake().succeeded()
    assert "installed" in host.out("dkms status")
    assert not {"cache", "state", ".lock"}.intersection(host.out("ls -A /opt/gpulab").split())
    assert host.out("find /opt/gpulab/ /var/lib/dkms -name 'verified*.json' -o -name 'mok.*'") == ""
    assert host.run("grep -rls 'p@ss' /etc /var/lib/gpulab /var/cache /usr/local/bin", check=False).stdout == ""


def test_without_its_gpu_the_runner_takes_no_job(host):
    boot(host, {})
    assert (state(host, "gpulab-verify"), state(host, "runner")) == ("failed", "inactive")
    assert "1 or more GPUs, and this one has 0" in host.out("journalctl --boot --unit gpulab-verify --output cat")
    eventually(lambda: host.run("test -e /run/replace-me", check=False).returncode == 0)
    # As GitHub's svc.sh does when a machine registers.
    host.write(f"/etc/systemd/system/{REGISTERED}", RUNNER)
    host.run(f"systemctl daemon-reload && systemctl enable {REGISTERED}")
    assert "dependency" in host.run(f"systemctl start {REGISTERED}", check=False).stderr
    assert state(host, REGISTERED) == "inactive"
    assert host.run("gpulab-verify touch /tmp/job; ls /tmp/job", "alice", check=False).returncode


def test_with_it_the_runner_starts_after_the_proof_which_needs_no_network(host, bake):
    host.write("/etc/systemd/system/gpulab-verify.service.d/offline.conf", "[Service]\nPrivateNetwork=yes\n")
    boot(host, {"0000:01:00.0": dataclasses.asdict(T4)})
    assert "reached the listing rung" in host.out("journalctl --unit gpulab-verify --output cat")
    eventually(lambda: state(host, "runner") == state(host, REGISTERED) == "active")
    assert host.out("gpulab-verify echo 'a job'", "alice") == "a job"
    bake().failed_with("this host runs a GPU driver")


def test_a_driver_alone_for_machines_with_nvswitches_and_secure_boot(folder, vendor):
    builder = Server("gpulab-hgx-builder", folder)
    try:
        builder.start("ubuntu2404", {}, vendor)
        docker("cp", LAB / "repositories", f"{builder.name}:/vendor")
        builder.run("python3 /vendor/ubuntu.py 580.82.07 $(uname -r)")
        settings = {
            "gpu_host_mirrors": vendor.mirrors(),
            "gpu_host_gpus": ["H100 SXM"],
            "gpu_host_image_gpu_count": 2,
            "gpu_host_image_wait": 5,
            "nvidia_driver_secure_boot": True,
            "nvidia_driver_verify": "driver",  # The stand-in cards cannot compute.
            "tensorflow_environments": [],
        }
        ansible.playbook("bake", builder, "--become", **settings).succeeded()
        assert builder.out("dkms status") == ""
        cards = {"0000:18:00.0": dataclasses.asdict(H100), "0000:07:00.0": dataclasses.asdict(NVSWITCH)}
        boot(builder, cards)
        assert state(builder, "gpulab-verify") == "failed"
        boot(builder, {**cards, "0000:19:00.0": dataclasses.asdict(H100)})
        assert state(builder, "gpulab-verify") == state(builder, "nvidia-fabricmanager") == "active"
    finally:
        builder.remove()


def test_a_builder_with_a_gpu_is_refused_before_it_gets_the_driver(new_server, vendor):
    builder = new_server("debian12", T4)
    before = builder.snapshot()
    run = ansible.playbook("bake", builder, "--become", gpu_host_mirrors=vendor.mirrors(), gpu_host_gpus=["T4"])
    run.failed_with("would load the image's driver")
    assert builder.snapshot() == before
