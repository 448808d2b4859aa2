"""Detection, a run that changes nothing, and the doctor, on one server."""

import statistics

from tests.lab import ansible
from tests.lab.containers import Host
from tests.lab.hardware import ASPEED_BMC, H100, NVSWITCH
from tools.bootstrap import CHECKOUT

from .measuring import FIVE_PINGS, ROUNDS, medians, row

DETECTION = """
import sys, time
sys.path.insert(0, "/checkout")
started = time.perf_counter()
from plugins.module_utils._base import sysroot
from plugins.module_utils._detect import host
from plugins.module_utils._verify.installation import installation
from plugins.module_utils._envs.layout import Layout
root = sysroot.Sysroot()
facts = {**host.hardware(root), **host.software(root), **installation(Layout.at("/opt/gpulab"))}
print(time.perf_counter() - started, len(facts["gpus"]))
"""


def eight_gpu_server(hardware):
    hardware.plug("0000:02:00.0", ASPEED_BMC)
    for slot in range(8):
        hardware.plug(f"0000:1{slot}:00.0", H100).plug(f"0000:2{slot}:00.0", NVSWITCH)
    for slot in range(200):
        hardware.plug(f"0001:{slot:02x}:00.0", ASPEED_BMC)
    hardware.load_nvidia_driver()


def unchanged(host, wishes, title, pipelining):
    options = ("--become", f"--extra-vars=ansible_pipelining={pipelining}")
    site, pings, one = medians(
        lambda: ansible.playbook("site", host, *options, **wishes).succeeded(),
        lambda: ansible.tasks(host, FIVE_PINGS, *options).succeeded(),
        lambda: ansible.tasks(host, FIVE_PINGS[:1], *options).succeeded(),
    )
    row(title, f"{site:.2f} s", f"target: five pings, {pings:.2f} s; one ping {one:.2f} s")


def on_a_host(host):
    wishes = {"tensorflow_accelerator": "cpu"}
    ansible.playbook("site", host, "--become", **wishes).succeeded()
    answers = [host.python("python3", DETECTION).split() for _ in range(ROUNDS)]
    detection = statistics.median(float(answer[0]) for answer in answers)
    row(f"detection of {answers[0][1]} GPUs, imports included", f"{detection:.3f} s", "target 0.3 s")

    unchanged(host, wishes, "site with nothing to change", pipelining=True)
    unchanged(host, wishes, "the same with Ansible's default, no pipelining", pipelining=False)

    doctor, imports = medians(
        lambda: ansible.playbook("doctor", host, "--become").succeeded(),
        lambda: host.python("/opt/gpulab/envs/tensorflow/bin/python", "import tensorflow"),
    )
    row("doctor with one environment", f"{doctor:.1f} s", f"target 20 s; importing TensorFlow {imports:.1f} s")


def run(folder):
    host = Host("gpulab-benchmark", folder)
    try:
        # The made-up sysfs lies under /var. Opening its files on an overlay would cost more than detection itself.
        on_a_host(host.start(12, f"--volume={CHECKOUT}:/checkout:ro", "--volume=/var", hardware=eight_gpu_server))
    finally:
        host.remove()
