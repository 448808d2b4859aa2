"""An image with only a driver, baked in Docker. It boots with real cloud-init and the user data of examples/ci."""

import os

import pytest

from tests.lab import ansible, machines
from tests.lab.containers import Host
from tests.lab.hardware import RTX_3090, Hardware
from tests.lab.images import docker
from tests.lab.machines import CARD_ADDRESS, PATIENCE
from tests.lab.servers import eventually
from tools.bootstrap import CHECKOUT

RUNNERS = "actions.runner.ephemeral.service gitlab-runner.service"
# cloud-init reads only its seed on the disk, leaves the network alone, and runs only the modules that the example uses.
CLOUD = """datasource_list: [NoCloud]
network: {config: disabled}
cloud_init_modules: [write-files]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts-user]
"""
GITLAB = "[Service]\nExecStart=sleep inf\n[Install]\nWantedBy=multi-user.target\n"
FILES = {
    "/etc/cloud/cloud.cfg.d/99-lab.cfg": CLOUD,
    "/var/lib/cloud/seed/nocloud/meta-data": "instance-id: runner\n",
    "/var/lib/cloud/seed/nocloud/user-data": (CHECKOUT / "examples/ci/cloud-init.yml").read_text(),
    # Stand-ins for the two runners, which would need their vendors' servers.
    "/opt/actions-runner/run.sh": "#!/bin/sh\necho $ACTIONS_RUNNER_INPUT_JITCONFIG > /tmp/registered\nexec sleep inf\n",
    "/etc/systemd/system/gitlab-runner.service": GITLAB,
}


class Builder(Host):
    def start(self):
        sshd = "mkdir -p /run/sshd && exec /usr/sbin/sshd -D"
        docker("run", "--detach", "--init", f"--name={self.name}", machines.system("cloud-init"), "sh", "-c", sshd)
        self._open_ssh()
        eventually(lambda: self.run("echo > /dev/tcp/127.0.0.1/22", check=False).returncode == 0)
        return self


@pytest.fixture(scope="module")
def image(folder, vendor, tmp_path_factory):
    """The name of its disk."""
    builder, tag = Builder(f"gpulab-{os.urandom(4).hex()}", folder), f"gpulab-test:{os.urandom(4).hex()}"
    try:
        builder.start()
        for path, content in FILES.items():
            builder.write(path, content)
        builder.run("useradd runner && chmod +x /opt/actions-runner/run.sh && systemctl enable gitlab-runner")
        settings = {
            "gpu_host_mirrors": vendor.mirrors(),
            "gpu_host_gpus": ["RTX 3090"],
            "gpu_host_image_wait": 60,
            "gpu_host_image_on_failure": "echo 'replace me, 100%' >> /run/failed",
            "nvidia_driver_branch": 580,
            "nvidia_driver_kernel": builder.out("cd /boot && ls -v vmlinuz-* | tail -1").removeprefix("vmlinuz-"),
            "nvidia_driver_verify": "driver",  # The card cannot compute.
            "tensorflow_environments": [],
        }
        ansible.playbook("bake", builder, "--become", **settings).succeeded()
        # The stand-ins for libcuda and nvidia-smi need their answers at the first boot.
        card = Hardware(tmp_path_factory.mktemp("card")).plug(CARD_ADDRESS, RTX_3090)
        card.load_nvidia_driver()
        for file in (card.root / "etc/stand-in").iterdir():
            builder.write(f"/etc/stand-in/{file.name}", file.read_text())
        builder.run("mkdir /var/cache/lab-bytecode")  # Ansible never runs on the machine, which so needs none.
        docker("commit", builder.name, tag)
        disk = machines.disk(tag)
    finally:
        builder.remove()
        docker("rmi", tag, check=False)
    yield disk
    machines.remove_disk(disk)


def boot(new_machine, image, **hardware):
    """Returns when cloud-init has asked for the runner, and systemd has started it or given up."""
    host = new_machine(image, **hardware)
    assert "status: done" in host.run("cloud-init status --wait", check=False).stdout
    eventually(lambda: not host.out("systemctl list-jobs --no-legend 'actions.*' 'gpulab-*'"), PATIENCE)
    return host


def states(host):
    return host.run(f"systemctl is-active gpulab-verify {RUNNERS}", check=False).stdout.split()


def test_with_its_card_the_gate_opens_and_waits_for_a_slow_driver(new_machine, image):
    host = boot(new_machine, image, card=True)
    said = host.out("journalctl --unit gpulab-verify --output cat")
    assert states(host) == ["active"] * 3, said
    assert "driver: the driver offers the cards" in said
    assert "holding back gitlab-runner.service" in said
    eventually(lambda: host.run("cat /tmp/registered", check=False).stdout == "JIT_CONFIG\n", PATIENCE)
    assert host.run("test -e /run/failed", check=False).returncode

    # CUDA answers 802 until the fabric is up, which here is as soon as the check has begun to wait.
    status = "/etc/stand-in/cuinit-status"
    mend = f'while read -r line; do echo "$line"; case $line in *"waiting up to"*) rm -f {status};; esac; done'
    again = host.out(f"echo 802 > {status}; set -o pipefail; gpulab-verify --boot 2>&1 | {mend}")
    assert "CUDA waits for the NVSwitch fabric" in again
    assert "the driver offers the cards" in again


def test_without_it_the_gate_stays_shut_and_the_command_runs_once(new_machine, image):
    host = boot(new_machine, image)
    assert states(host) == ["failed", "inactive", "inactive"]
    assert "gpulab-verify.service" in host.out("systemctl show --property=Requires actions.runner.ephemeral.service")
    assert host.run("test -e /tmp/registered", check=False).returncode
    assert host.out("cat /run/failed") == "replace me, 100%"
    assert "1 or more GPUs, and this one has 0" in host.console
    # cloud-init started the runner after the check had failed, and that gave the machine no second try.
    said = host.out("journalctl --unit gpulab-verify --output cat")
    assert (said.count("holding back gitlab-runner"), "has failed its check since it booted" in said) == (1, True)
