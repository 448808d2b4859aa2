import json

import pytest
import testinfra

from plugins.module_utils._envs import exact_packages
from plugins.plugin_utils._lock import file
from tests.lab import ansible, checks
from tests.lab.containers import Host


@pytest.fixture(scope="module")
def first_report(folder):
    return ansible.Run(2, (folder / "first_run.txt").read_text()).report


def test_the_first_run_reports_every_host(first_report):
    assert "gpulab-cpu: ok" in first_report
    assert "trained, saved and reloaded a Keras model on the CPU" in first_report
    assert "GeForce RTX 3090 at 0000:4b:00.0" in first_report
    assert "NVIDIA 535.183.01 (proprietary module)" in first_report


def test_stand_ins_fail_at_the_computing_rung_and_stay_staged(first_report):
    assert first_report.count("verification FAILED at the compute rung") == 2
    assert first_report.count("staged, not in use") == 2


@pytest.mark.parametrize("name", ["gpulab-cpu", "gpulab-rtx", "gpulab-v100"])
def test_the_first_build_is_the_one_in_use(name):
    host = testinfra.get_host(f"docker://{name}")
    assert host.file("/opt/gpulab/envs/tensorflow").linked_to == "/opt/gpulab/generations/tensorflow/1"
    assert (host.file("/opt/gpulab").mode, host.file("/opt/gpulab/cache").mode) == (0o755, 0o700)
    record = json.loads(host.file(f"/opt/gpulab/envs/tensorflow/.gpulab/verified-{name}.json").content_string)
    assert (record["result"]["user"], record["result"]["verified"]) == ("nobody", name == "gpulab-cpu")


def test_each_host_has_the_packages_that_were_locked_for_it(folder):
    entries = file.read(folder / "fleet.lock")
    assert sorted(each.hosts for each in entries) == [["gpulab-cpu"], ["gpulab-rtx"], ["gpulab-v100"]]
    assert "building the environment" not in (folder / "first_run.txt").read_text()
    for entry in entries:
        built = Host(entry.hosts[0], folder).out("cat /opt/gpulab/envs/tensorflow/.gpulab/lock.json")
        assert exact_packages.changes(entry.pins, json.loads(built)) == []


@pytest.mark.parametrize(("name", "version", "gpus"), [("gpulab-rtx", "2.21.0", 2), ("gpulab-v100", "2.16.1", 1)])
def test_tensorflow_loads_every_cuda_library(folder, name, version, gpus):
    checks.assert_cuda_works_without_activation(Host(name, folder), "tensorflow", version, gpus)


def test_the_doctor_finds_nothing(folder):
    assert (
        checks.assert_the_doctor_finds_nothing(folder).count("/opt/gpulab/envs/tensorflow/bin/python: TensorFlow 2.")
        == 3
    )
