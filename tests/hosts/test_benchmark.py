"""The benchmark with a real TensorFlow on the CPU, and its handling of cards with a stand-in for their figures."""

import pytest

from plugins.module_utils._in_env.probing import MARK
from tests.lab import clinic
from tests.lab.clinic import as_alice, python
from tests.lab.hardware import T4
from tests.lab.patients import Diagnosis
from tools.bootstrap import CHECKOUT

pytestmark = pytest.mark.slow
# Three records in each edition's layout, as the data set's page describes it.
CIFAR = """
import os, pickle, tarfile, numpy as np
pixels = np.random.RandomState(1).randint(0, 256, (3, 3072), "uint8")
pixels[0] = np.repeat([10, 20, 30], 1024)
for folder in ("cifar/cifar-10-batches-py", "by-column", "protocol-5", "binary", "trap"):
    os.makedirs(folder)
with open("cifar/cifar-10-batches-py/data_batch_1", "wb") as file:
    pickle.dump({b"data": pixels, b"labels": [7, 8, 9]}, file, 2)
for folder, protocol in (("by-column", 2), ("protocol-5", 5)):
    with open(f"{folder}/data_batch_1", "wb") as file:
        pickle.dump({b"data": np.asfortranarray(pixels), b"labels": np.array([7, 8, 9])}, file, protocol)
np.column_stack([np.array([7, 8, 9], "uint8"), pixels]).tofile("binary/data_batch_1.bin")
with tarfile.open("cifar 10.tar.gz", "w:gz") as archive:
    archive.add("cifar/cifar-10-batches-py")
with open("trap/data_batch_1", "wb") as file:
    file.write(b"cos\\nmkdir\\n(S'/var/tmp/trapped'\\ntR.")
"""
READ = """
import numpy
from plugins.module_utils._in_env.benchmark_probe import read_cifar
for path in ("cifar", "cifar/cifar-10-batches-py", "cifar 10.tar.gz", "by-column", "protocol-5", "binary"):
    images, labels = read_cifar(numpy, path)
    print(images.shape, images[0, 5, 9].tolist(), labels.tolist())
"""
DAMAGE = """
import collections, numpy, pathlib, random
from plugins.module_utils._in_env.benchmark_probe import ProbeError, read_cifar
from tests.unit.junk import damaged_bytes
draw, ends, copy = random.Random(5), collections.Counter(), pathlib.Path("damaged/data_batch_1")
copy.parent.mkdir()
for good, given in (("cifar 10.tar.gz", copy), ("cifar/cifar-10-batches-py/data_batch_1", copy.parent)):
    content = pathlib.Path(good).read_bytes()
    for _ in range(200):
        copy.write_bytes(damaged_bytes(draw, content[:200]) + content[200:])
        try:
            ends[read_cifar(numpy, str(given))[0].shape[1:]] += 1
        except ProbeError:
            ends["refused"] += 1
print(*sorted(map(str, ends)))
"""
# Cards cannot compute here. This answers in their place, at the speed that /etc/speed-N gives card N.
FIGURES = f"""#!/usr/bin/python3
import json, os, sys, time
cards, request = os.environ["CUDA_VISIBLE_DEVICES"], json.loads(sys.argv[2])
print(repr(cards), request["gpus"], file=open("/var/tmp/timed", "a"))
file = f"/etc/speed-{{cards}}"
speed = float(open(file).read()) if os.path.exists(file) else 100
if os.path.exists("/etc/speed-crowded"):  # The card gains two jobs: this one, and a newcomer.
    smi = json.load(open("/etc/stand-in/smi.json"))
    job = {{"gpu_bus_id": "00000000:01:00.0", "used_memory": 300, "process_name": "newcomer"}}
    smi["compute-apps"] += [{{**job, "pid": pid}} for pid in (os.getpid(), 777)]
    json.dump(smi, open("/etc/stand-in/smi.json", "w"))
    time.sleep(600)
time.sleep(1.5 * (request["gpus"] == 1))
print({MARK!r} + json.dumps({{"passed": "start", "found": {{"version": "2.19.1"}}}}))
for name in request["measures"]:
    print({MARK!r} + json.dumps({{"passed": name, "found": {{"rates": [speed] * 5}}}}))
"""


@pytest.fixture(scope="module")
def host(new_host):
    host = clinic.equip(new_host(12, f"--volume={CHECKOUT}:/checkout:ro"))
    host.python(clinic.venv(host, "good", "tensorflow-cpu==2.19.1"), CIFAR)
    return host


def benchmark(host, *options, **variables):
    own = {f"gpu_host_benchmark_{name}": value for name, value in {"seconds": 1, **variables}.items()}
    return clinic.visit("benchmark", host, "--become", *options, **own)


def test_another_users_environment_is_not_borrowed_unasked(host):
    benchmark(host)[0].failed_with("No TensorFlow, PyTorch or JAX was found", "gpu_host_benchmark_interpreter")


def test_the_cpu_is_timed_on_cifar(host):
    run, entry = benchmark(host, interpreter=python("good"), data="~alice/cifar 10.tar.gz")
    assert "as alice, on cifar-10 data" in run.succeeded().report
    figures = entry["benchmark"]["cpu"]["results"]
    assert set(figures) == {"matmul_fp32", "matmul_fp16", "training"}
    assert all(0 < each["min"] <= each["median"] <= each["max"] for each in figures.values())


def test_each_edition_of_cifar_gives_the_same_images(host):
    lines = host.python(python("good"), READ, variables="PYTHONPATH=/checkout").splitlines()
    assert lines == ["(3, 32, 32, 3) [10, 20, 30] [7, 8, 9]"] * 6


def test_damaged_data_is_read_or_refused(host):
    assert host.python(python("good"), DAMAGE, variables="PYTHONPATH=/checkout") == "(32, 32, 3) refused"


def test_a_pickle_runs_no_code(host):
    run, entry = benchmark(host, interpreter=python("good"), data="~alice/trap")
    Diagnosis(entry).is_only("benchmark-failed", says=["is not CIFAR-10", "mkdir", "gpu_host_benchmark_data"])
    assert (run.status, host.out("ls /var/tmp")) == (2, "")


def test_copying_and_training_on_several_devices_run(host):
    code = """
from plugins.module_utils._in_env.tensorflow_benchmark_probe import TensorFlowBenchmarkProbe
import tensorflow as tf
(cpu,) = tf.config.list_physical_devices()
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
bench = TensorFlowBenchmarkProbe(0, 0.2, "binary")
bench.start()
print(*(min(getattr(bench, name)()) > 0 for name in ("host_to_device", "training")))
"""
    assert host.python(python("good"), code, variables="PYTHONPATH=/checkout").endswith("True True")


def test_every_round_really_copies(host):
    """XLA's CPU device has memory of its own, as a card has. Each copy to it lands in a new place."""
    code = """
from plugins.module_utils._in_env.tensorflow_benchmark_probe import TensorFlowBenchmarkProbe
import resource
bench = TensorFlowBenchmarkProbe(0, 0.2, "binary")
bench.start()
bench._device = "/device:XLA_CPU:0"
def pages(timed, amount):
    timed(1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    timed(9)
    between = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    timed(1)
    return (between - before) / max(1, resource.getrusage(resource.RUSAGE_SELF).ru_minflt - between)
bench._rates = pages
print(bench.host_to_device())
"""
    variables = "PYTHONPATH=/checkout TF_XLA_FLAGS=--tf_xla_enable_xla_devices"
    assert float(host.python(python("good"), code, variables=variables).split()[-1]) > 3


@pytest.fixture
def server(host):
    def three_cards(hardware):
        for slot in (1, 2, 3):
            hardware.plug(f"0000:0{slot}:00.0", T4)
        hardware.load_nvidia_driver().smi["gpu"][2]["power.limit"] = "200.00"
        job = {"gpu_bus_id": "00000000:02:00.0", "pid": 4242, "used_memory": 300, "process_name": "{{ 6 * 7 }}"}
        hardware.install_smi(**{"compute-apps": [job]})

    host.fit(three_cards)
    host.write("/opt/figures/bin/python", FIGURES)
    host.run("chmod 755 /opt/figures/bin/python; rm -f /var/tmp/timed /etc/speed-*")
    return host


def test_a_busy_card_is_skipped_and_a_slow_one_explained(server):
    server.write("/etc/speed-2", "50")
    run, entry = benchmark(server, "--check", interpreter="/opt/figures", together=True)
    assert (
        "Skipped Tesla T4 at 0000:02:00.0: it has a job, process 4242 ({{ 6 * 7 }}, 300 MB)" in run.succeeded().report
    )
    assert server.out("cat /var/tmp/timed").splitlines() == ["'0' 1", "'2' 1", "'0,2' 2"]
    assert "Skipped the CPU" in run.report
    Diagnosis(entry).is_only("power-capped", "slow-gpu", severity="warning", says="0000:03:00.0")
    assert server.out("find /opt -name benchmarks.json") == ""


def test_it_gives_way_to_a_job_that_arrives(server):
    server.write("~admin/.bash_profile", "export CUDA_VISIBLE_DEVICES=0\n", "admin")
    server.run("touch /etc/speed-crowded; chmod 666 /etc/stand-in/smi.json")
    report = benchmark(server, interpreter="/opt/figures")[0].succeeded().report
    assert "0000:01:00.0: a job started meanwhile" in report
    assert "process 777 (newcomer" in report


def test_no_card_is_timed_while_its_jobs_are_unknown(server):
    server.write("/etc/stand-in/smi.json", '{"exit": 15, "message": "GPU is lost"}')
    server.run("rm -f ~admin/.bash_profile")
    entry = benchmark(server, interpreter="/opt/figures")[1]
    assert {each["status"] for each in entry["benchmark"]["gpus"]} == {"busy"}
    assert "timed" not in server.out("ls /var/tmp")


def test_a_card_is_held_to_its_past_and_a_schedulers_choice_is_never_widened(server):
    server.write("~admin/.bash_profile", "export CUDA_VISIBLE_DEVICES=2\n", "admin")
    assert benchmark(server, interpreter="/opt/figures")[1]["findings"] == []
    server.write("/etc/speed-2", "50")
    run, entry = benchmark(server, "-e", "gpu_host_fail_on=warning", interpreter="/opt/figures")
    run.failed_with("0000:01:00.0: CUDA_VISIBLE_DEVICES hides it")
    assert "50% of its own result" in entry["findings"][0]["consequences"][0]["evidence"][0]
    assert set(server.out("cat /var/tmp/timed").splitlines()) == {"'2' 1", "'' 0"}


def test_a_cpu_build_gives_no_figures_for_a_gpu(server):
    as_alice(server, "echo export CUDA_VISIBLE_DEVICES=0 > .bash_profile")
    Diagnosis(benchmark(server, interpreter=python("good"))[1]).is_only("benchmark-failed", says="lists 0 of 1 GPUs")
