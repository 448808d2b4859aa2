"""Each rung names its own failure. The tests break the V100 host, and mend it again."""

import pytest

from tests.lab import ansible
from tests.lab.__main__ import old_server
from tests.lab.hardware import ASPEED_BMC

CUSOLVER = "/opt/gpulab/envs/tensorflow/lib/python3.12/site-packages/nvidia/cusolver/lib/libcusolver.so.11"


@pytest.fixture
def host(v100):
    yield v100
    v100.run(f"test ! -e {CUSOLVER}.away || mv {CUSOLVER}.away {CUSOLVER}")
    v100.fit(old_server)


def site(host, rung="listing", **variables):
    return ansible.playbook("site", host, "--become", tensorflow_version="2.16.1", tensorflow_verify=rung, **variables)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("chmod 660 /dev/nvidiactl", "devices rung. The user 'nobody' may not open /dev/nvidiactl"),
        ("echo 802 > /etc/stand-in/cuinit-status", "driver rung. The CUDA driver does not answer: cuInit returned 802"),
        ("rm /usr/lib/libcuda.so.1", "driver rung. The CUDA driver does not answer: libcuda.so.1"),
        (
            f"mv {CUSOLVER} {CUSOLVER}.away",
            "libraries rung. Opening the CUDA libraries failed: libcusolver.so.11 does not load",
        ),
    ],
)
def test_a_fault_is_named_at_its_rung(host, fault, message):
    host.run(fault)
    ansible.playbook("verify", host, "--become", tensorflow_verify="listing").failed_with(message)


def test_a_full_card_is_busy_not_broken(host):
    def occupied(hardware):
        old_server(hardware)
        hardware.smi["gpu"][0]["memory.free"] = 200
        hardware.install_smi(**{"compute-apps": [{"gpu_bus_id": "00000000:AF:00.0", "pid": 4242}]})

    host.fit(occupied)
    run = site(host, "compute", tensorflow_variables={"NEW": "1"}).succeeded()
    assert "busy: 0000:af:00.0 has only 200 MB free (process 4242)" in run.report
    assert host.out("readlink /opt/gpulab/envs/tensorflow") == "../generations/tensorflow/1"

    host.fit(old_server)
    assert "building the environment" not in site(host, tensorflow_variables={"NEW": "1"}).succeeded().output
    assert host.out("readlink /opt/gpulab/envs/tensorflow") == "../generations/tensorflow/2"
    site(host).succeeded()


def test_a_vanished_card_fails_until_it_is_accepted(host):
    site(host).succeeded()
    host.fit(lambda hardware: hardware.plug("0000:03:00.0", ASPEED_BMC))
    site(host).failed_with("Tesla V100-PCIE-16GB at 0000:af:00.0 worked on this host before and is gone")
    ansible.playbook("verify", host, "--become", tensorflow_verify="libraries").failed_with(
        "devices rung. Tesla V100-PCIE-16GB at 0000:af:00.0 is not on this host"
    )

    builder = {"rung": "libraries", "gpu_host_gpus": ["V100"]}
    assert "stopped at the libraries rung" in site(host, gpu_host_accept_gpus=True, **builder).succeeded().report
    assert site(host, **builder).succeeded().changed == 0


def test_a_card_is_forgotten_although_no_environment_is_listed(host):
    remembered = "cat /opt/gpulab/state/*/gpus.json"
    site(host).succeeded()
    assert "0000:af:00.0" in host.out(remembered)
    host.fit(lambda hardware: hardware.plug("0000:03:00.0", ASPEED_BMC))
    ansible.playbook("site", host, "--become", gpu_host_accept_gpus=True, tensorflow_environments=[]).succeeded()
    assert "0000:af:00.0" not in host.out(remembered)
