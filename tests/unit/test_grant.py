"""What is verified, said and remembered when a process has only some of a host's cards.

The probes' answers are made up here; tests/hosts/test_granted_gpus.py has the real ones, under a real cgroup.
"""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from plugins.module_utils._base.process import Account, Completed
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import grant
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._in_env import driver_probe, kfd_probe, probing, tensorflow_probe, tensorflow_together_probe
from plugins.module_utils._install.driver import nvidia_proof
from plugins.module_utils._schedule import metrics
from plugins.module_utils._verify import ladder, record, share
from plugins.module_utils._verify.verification import Verification
from plugins.plugin_utils._report import lines
from tests.lab.hardware import H100, MI300X, Hardware
from tests.lab.small_environment import before_switch

A, B, C = CARDS = [f"0000:0{number}:00.0" for number in (1, 2, 3)]
JOB = {"SLURM_JOB_ID": "7"}
MIG = {"MIG-a": A, "MIG-b": A}


def said(*events, status=0):
    return Completed(status, "".join(f"{probing.MARK}{json.dumps(each)}\n" for each in events), "")


class Node:
    """Three cards, and an environment for them."""

    def __init__(self, folder, monkeypatch, vendor):
        self.hardware, self.root = Hardware(folder / "host"), Sysroot(folder / "host")
        self.variable, self._patch = grant.VARIABLES[vendor], monkeypatch
        self.denied, self.dead, self.closed, self.instances, self.started = [], [], [], {}, []
        self.together = said({"found": {"copies": 6, "all_reduce": True}})
        for address in CARDS:
            self.hardware.plug(address, H100 if vendor == "nvidia" else MI300X)
        self.hardware.load_nvidia_driver() if vendor == "nvidia" else self.hardware.load_amdgpu()
        self._nodes = [f"/dev/nvidia{n}" if vendor == "nvidia" else f"/dev/dri/renderD{128 + n}" for n in range(3)]

        self.layout = Layout.at(str(folder / "gpulab"))
        self.target = Generation(self.layout, "tensorflow", 1)
        self.target.records.mkdir(parents=True)
        rocm = {"version": "7.0", "folder": "/opt/rocm", "parts": []} if vendor == "amd" else {}
        labels = {"accelerator": "rocm" if rocm else "cuda", "tensorflow": "2.19.1", "python": "3.12"}
        self.target.note({"recipe": {"rocm": rocm} if rocm else {}, "labels": {**labels, "libraries": [], "xla": True}})
        self.target.python.parent.mkdir()
        self.target.python.symlink_to("/bin/true")

        monkeypatch.setenv("PATH", f"{self.root.path('usr/bin')}:/usr/local/bin:/usr/bin:/bin")
        for name in (*grant.VARIABLES.values(), *JOB):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(grant, "is_denied", lambda root, node: node in self._denied_nodes())
        monkeypatch.setattr(ladder.rocm, "unfit", lambda *__: None)  # The environment has no wheel to read.
        monkeypatch.setattr(
            ladder.Ladder, "_run", lambda _, probe, home, env, seconds, *more: self._answer(probe, env, more)
        )

    def _denied_nodes(self):
        return [node for node, address in zip(self._nodes, CARDS, strict=True) if address in self.denied]

    def _offered(self, env):
        usable = list(self.instances.values())[:1] or [each for each in CARDS if each not in self.denied + self.dead]
        entries = env[self.variable].split(",") if self.variable in env else map(str, range(len(usable)))
        known = {**{str(index): each for index, each in enumerate(usable)}, **self.instances}
        addresses = [known[each] for each in entries if each in known][: 1 if self.instances else None]
        return [{"ordinal": index, "address": each} for index, each in enumerate(addresses)]

    def _answer(self, probe, env, arguments):
        devices = self._offered(env)
        if probe is driver_probe:
            answer = {"devices": devices} if devices else {"error": "cuInit returned 100", "status": 100}
            return Completed(0, json.dumps({**answer, "closed_nodes": self._denied_nodes() + self.closed}), "")
        if probe is kfd_probe:
            return Completed(0, json.dumps({"closed": [], "nodes": [], "devices": devices, "load_errors": {}}), "")
        self.started.append((probe, env[self.variable]))
        if probe is tensorflow_together_probe:
            return self.together
        request = json.loads(arguments[0])
        found = {"compute": {"computed_on": request["gpus"]}}
        return said(*({"passed": rung, "found": found.get(rung, {})} for rung in request["rungs"]))

    def export(self, **variables):
        for name, value in variables.items():
            self._patch.setenv(self.variable if name == "visible" else name, value)

    def deny(self, *addresses):
        """The kernel also refuses to show such a card's properties in the KFD topology."""
        self.denied = list(addresses)
        for address in addresses:
            self.root.path(f"sys/class/kfd/kfd/topology/nodes/{CARDS.index(address) + 1}/properties").unlink(True)

    def site(self, rung="compute"):
        planned = [{"address": each, "pci_id": None} for each in CARDS]
        return before_switch(self._verification(rung), self.target, planned)

    def verify(self):
        return self._verification("compute").as_it_stands(self.target)

    def _verification(self, rung):
        return Verification(self.layout, rung, Account.current(), False, self.root)

    @property
    def remembered(self):
        return [gpu["address"] for gpu in record.remembered_gpus(self.layout)]


@pytest.fixture
def nvidia(tmp_path, monkeypatch):
    return Node(tmp_path, monkeypatch, "nvidia")


@pytest.fixture(params=["nvidia", "amd"])
def node(request, tmp_path, monkeypatch):
    return Node(tmp_path, monkeypatch, request.param)


def report(check):
    return "\n".join(row.line for row in lines.of_check(check, switched=True, kernel=False))


def test_a_vgpu_without_a_licence_is_reported_for_as_long_as_it_has_none(nvidia):
    nvidia.hardware.write("usr/bin/nvidia-gridd")
    for status, warns in (("Unlicensed (Unrestricted)", True), ("Licensed (Expiry: N/A)", False), ("Unlicensed", True)):
        nvidia.hardware.install_smi(licences=[status])
        for check in (nvidia.site(), nvidia.verify()):
            assert (check["status"], report(check).count("The vGPU has no licence")) == ("passed", warns)


def test_all_cards_are_tried_alone_and_then_together(node):
    check = node.site()
    assert node.started == [(tensorflow_probe, "0,1,2"), (tensorflow_together_probe, "0,1,2")]
    assert "; copied between them and ran an all-reduce" in report(check)
    assert "Warning" not in report(check)
    assert not node.site()["repeated"]


def test_a_pass_by_release_1_is_repeated_once_for_the_cards_together(nvidia):
    nvidia.site()
    last = record.last_pass(nvidia.target)
    del last["result"]["found"]["together"], last["result"]["withheld"], last["result"]["warnings"]
    record.note_pass(nvidia.target, last["circumstances"], last["result"])
    assert "verified earlier" in report(nvidia.site("listing"))
    assert [nvidia.site()["repeated"] for __ in range(2)] == [True, False]


def test_a_hang_between_cards_fails_the_compute_rung(nvidia):
    nvidia.together = said({"step": "copying from a to b"}, status=None)
    check = nvidia.site("throughput")
    assert (check["failed_rung"], check["rung"], check["verified"]) == ("compute", "listing", False)
    assert check["cause"].startswith("Copying from a to b hung")


def test_an_nccl_without_code_for_the_cards_is_reported_on_every_run(nvidia):
    error = "InternalError: NCCL: invalid device function"
    nvidia.together = said({"found": {"copies": 6}}, {"step": "an all-reduce"}, {"error": error})
    for text in (report(nvidia.site()), report(nvidia.site())):
        assert f"Warning tensorflow: An all-reduce failed: {error}." in text
        assert "ran an all-reduce" not in text


def test_nccl_without_memory_beside_a_job_is_busy(nvidia):
    nvidia.hardware.install_smi(**{"compute-apps": [{"gpu_bus_id": f"0000{B}", "pid": 4242}]})
    stopped = said({"found": {"copies": 6}}, {"error": "InternalError: NCCL: unhandled cuda error"})
    nvidia.together = replace(stopped, stdout=stopped.stdout + "x NCCL WARN Cuda failure 'out of memory'\n")
    assert nvidia.site()["status"] == "busy"


@pytest.mark.parametrize("variables", [{**JOB, "visible": "0"}, {}], ids=["as the job", "under sudo"])
def test_a_cgroups_share_is_verified_and_named(node, variables):
    node.deny(A, C)
    node.export(**variables)
    check = node.site()
    assert (check["verified"], node.started, node.remembered) == (True, [(tensorflow_probe, "0")], [B])
    assert [each[-12:] for each in check["found"]["computed_on"]] == [B]
    assert report(check).count("(this process's device cgroup denies it)") == 2


def test_a_job_without_a_cgroup_keeps_to_its_variable_whatever_runs_on_other_cards(node):
    node.hardware.smi["gpu"][1:2] = [{**row, "memory.free": 10} for row in node.hardware.smi["gpu"][1:2]]
    node.hardware.install_smi()
    node.export(**JOB, visible="2,0")
    assert f"{B} (the job's {node.variable} leaves it out)" in report(node.site())
    assert node.started == [(tensorflow_probe, "0,2"), (tensorflow_together_probe, "0,2")]


def test_outside_a_job_a_stray_variable_still_fails(node):
    node.export(visible="0")
    assert node.site()["cause"].startswith(f"{node.variable}=0 hides")


def test_a_partial_proof_counts_only_for_the_same_share(nvidia):
    nvidia.deny(A)
    assert [nvidia.site()["repeated"] for __ in range(2)] == [True, False]
    nvidia.deny(B)
    assert nvidia.site()["repeated"]
    nvidia.deny()
    check = nvidia.site()
    assert (check["repeated"], check["withheld"], nvidia.remembered) == (True, [], CARDS)


@pytest.mark.parametrize("denied", [[A], CARDS])
def test_a_job_leaves_the_proof_of_all_cards_and_the_hosts_memory(nvidia, denied):
    nvidia.verify()
    before = record.last_pass(nvidia.target)
    nvidia.deny(*denied)
    assert nvidia.verify()["status"] == ("failed" if denied == CARDS else "passed")
    assert (record.last_pass(nvidia.target), nvidia.remembered) == (before, CARDS)


def test_a_job_without_a_card_gets_no_advice_to_open_nodes(node):
    node.deny(*CARDS)
    cause = node.site()["cause"]
    assert "--gres=gpu:1" in cause
    assert "everyone" not in cause


@pytest.mark.parametrize("variables", [{**JOB, "visible": "0,1"}, {}])
def test_a_granted_card_that_is_dead_fails(nvidia, variables):
    nvidia.deny(A)
    nvidia.dead = [C]
    nvidia.export(**variables)
    check = nvidia.site()
    assert check["failed_rung"] == "driver"
    assert f"does not offer H100 80GB HBM3 at {C}" in check["cause"]


def test_a_job_does_not_excuse_a_card_that_the_driver_has_lost(nvidia):
    nvidia.dead = [C]
    nvidia.hardware.install_smi(gpu=nvidia.hardware.smi["gpu"][:2])
    nvidia.export(**JOB, visible="0")
    assert f"does not offer H100 80GB HBM3 at {C} to this job" in nvidia.site()["cause"]


def test_a_denied_twin_does_not_stand_for_a_card_that_is_gone(nvidia):
    nvidia.verify()
    nvidia.deny(A)
    nvidia.root.path(f"sys/bus/pci/devices/{C}/vendor").unlink()
    nvidia.hardware.install_smi(gpu=nvidia.hardware.smi["gpu"][:2])
    assert f"{C} is not on this host" in nvidia.verify()["cause"]


def test_the_scheduled_check_tells_a_partial_pass(nvidia):
    whole = nvidia.verify()
    nvidia.deny(A)
    texts = [metrics.render([check], [], success=True, now=0) for check in (whole, nvidia.verify())]
    assert ['gpulab_verification_partial{environment="tensorflow"} 1' in text for text in texts] == [False, True]


def test_the_drivers_own_proof_names_a_denied_card_and_does_not_fail(nvidia, monkeypatch):
    nvidia.deny(A)
    answer = {"closed_nodes": ["/dev/nvidia0"], "devices": [{"address": each, "computes": True} for each in (B, C)]}
    monkeypatch.setattr(nvidia_proof, "_ask", lambda *__: answer)
    proof = nvidia_proof.prove(nvidia.root, [{"address": each} for each in CARDS], "compute", None, lambda: None)
    assert not proof["verified"]
    assert proof["proof"].endswith(f"at {C}; this process's device cgroup denies a GPU at {A}")


def test_wrong_permissions_are_told_apart_from_the_cgroup(nvidia):
    nvidia.deny(A)
    nvidia.dead, nvidia.closed = [B], ["/dev/nvidia1"]
    assert "may not open /dev/nvidia1. " in nvidia.site()["cause"]


def test_each_granted_instance_gets_a_process_whatever_its_neighbours_do(nvidia):
    nvidia.instances = MIG
    nvidia.hardware.enable_mig({A: list(MIG)}).install_smi(**{"compute-apps": [{"gpu_bus_id": f"0000{A}", "pid": 1}]})
    nvidia.export(visible="MIG-b,MIG-a")
    check = nvidia.site()
    assert nvidia.started == [(tensorflow_probe, "MIG-b"), (tensorflow_probe, "MIG-a")]
    assert check["found"]["computed_on"] == [f"instance MIG-{each} of H100 80GB HBM3 at {A}" for each in "ba"]
    assert len(check["withheld"]) == 3


def test_mig_without_any_instance_fails(nvidia):
    nvidia.dead = CARDS
    nvidia.hardware.enable_mig({each: [] for each in CARDS})
    assert "Create an instance" in nvidia.site()["cause"]


def test_a_closed_or_missing_node_is_not_a_cgroups_doing(tmp_path):
    (tmp_path / "closed").touch(0)
    assert not any(grant.is_denied(Sysroot(Path(tmp_path)), node) for node in ("closed", "missing"))


@pytest.mark.parametrize("seed", range(100))
def test_a_share_never_widens_the_variable_and_accounts_for_every_card(seed):
    draw = random.Random(seed)
    every = [f"0000:{number:02x}:00.0" for number in range(draw.randint(1, 9))]
    allowed = draw.sample(every, draw.randint(1, len(every)))
    entries = draw.sample(range(len(allowed)), draw.randint(1, len(allowed)))
    given = grant.Grant("V", ",".join(map(str, entries)), True, sorted({*every} - {*allowed}), allowed)
    offered = [{"ordinal": index, "address": allowed[entry]} for index, entry in enumerate(entries)]
    planned = [{"address": each} for each in every if each == offered[0]["address"] or draw.random() < 0.7]
    assert share.unexplained(given, planned, offered) == []
    own = share.divide(given, planned, offered, None)
    assert len(own.gpus) + len(own.withheld) == len(planned)
    assert {*own.processes[0]} <= {*given.entries}
    assert all(name.endswith(allowed[int(entry)]) for entry, name in own.processes[0].items())
