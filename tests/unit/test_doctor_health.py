"""Memory errors and NVLinks, for the doctor and the scheduled check.

The links' lines have the formats of nvidia-smi 470 and 550. Where a case is a real host's, it names the report.
"""

import random
from types import SimpleNamespace

import pytest

from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import health, smi
from plugins.module_utils._install.driver import nvidia_proof
from plugins.module_utils._schedule import card_check, check
from plugins.module_utils._system import services
from plugins.module_utils._verify import card_faults
from tests.lab.checks import samples
from tests.lab.hardware import H100, NVSWITCH, RECORDED, RTX_3090, V100
from tests.lab.patients import FIRST, SECOND

ERRORS = "ecc.errors.uncorrected.volatile.total"
NONE_UP = ["NVML: Unable to retrieve NVLink information as all links are inActive"]
A100_SXM, V100_SXM = "A100-SXM4-80GB", "Tesla V100-SXM2-32GB"


@pytest.fixture(autouse=True)
def no_systemd(monkeypatch):
    monkeypatch.setattr(services, "available", lambda: False)


def links(total, *inactive):
    return [f"\t Link {n}: {'<inactive>' if n in inactive else '26.562 GB/s'}" for n in range(total)]


def remapping(patient, pending, failure):
    """The first card's flags."""
    row = {"gpu_bus_id": f"0000{FIRST}", "remapped_rows.pending": pending, "remapped_rows.failure": failure}
    patient.hardware.install_smi(**{"remapped-rows": [row]})
    return patient


def down(*groups, switched=False, virtual=False, mig=()):
    """By card number, the summary and the gravity of each fault. A group is a model's name and its cards' lines."""
    named = [(name, lines) for name, cards in groups for lines in cards]
    text = "".join(
        f"GPU {n}: {name} (UUID: GPU-{n})\n" + "".join(f"{each}\n" for each in lines)
        for n, (name, lines) in enumerate(named)
    )
    parsed = health.parse_nvlinks(text)
    memory = dict.fromkeys(("uncorrected_errors", "remapping_pending", "remapping_failed", "retirement_pending"))
    cards = {
        n: {**memory, "name": name, "mig": n in mig, "nvlinks": parsed.get(f"GPU-{n}")}
        for n, (name, _) in enumerate(named)
    }
    found = card_faults.of(cards, {"virtual_machine": virtual, "gpus": []}, switched=switched)
    return {each.address: (each.summary, each.serious) for each in found}


@pytest.mark.parametrize(
    ("group", "host"),
    [
        (("H100 80GB HBM3", [links(18)] * 8), {"switched": True}),
        # NVIDIA/NVSentinel#1481: no bridge is fitted. Driver 470 lists each link, and later ones print a sentence.
        (("A100 80GB PCIe", [NONE_UP] * 2), {}),
        (("A100 80GB PCIe", [links(12, *range(12))] * 2), {}),
        (("GeForce RTX 3090", [links(4), NONE_UP, NONE_UP, links(4)]), {}),
        (("H100 NVL", [links(18, 4, 5, 10, 11, 16, 17)] * 6 + [NONE_UP] * 2), {}),
        # Azure/azurehpc-health-checks#162: the card uses 12 of its chip's 18 links.
        (("H100 PCIe", [links(18, 4, 5, 10, 11, 16, 17)] * 2), {}),
        (("A800-SXM4-80GB", [links(12, 8, 9, 10, 11)] * 8), {"switched": True}),
        (("GeForce RTX 4090", [[]] * 2), {}),
        ((V100_SXM, [links(6, 0, 1), links(6, 2, 3), links(6, 4), links(6, 5)]), {"virtual": True}),
        ((V100_SXM, [links(6), links(6), NONE_UP]), {}),
        ((A100_SXM, [NONE_UP] + [links(12)] * 7), {"switched": True, "mig": [0]}),
        (("H200 NVL", [NONE_UP] + [links(18, *range(6))] * 3 + [links(18)] * 4), {"mig": [0]}),
        ((A100_SXM, [NONE_UP] * 8), {"switched": True}),  # As with NVreg_NvLinkDisable=1.
        ((A100_SXM, [links(12, *range(6))] * 4), {"switched": True, "virtual": True}),
        (("B200", [links(18), [*links(17), "NVML: Unable to retrieve NVLink speed for link 17: Timeout"]]), {}),
    ],
)
def test_links_that_are_unused_are_not_down(group, host):
    assert down(group, **host) == {}


@pytest.mark.parametrize(("version", "listed"), [("470.256.02", [0, 1, 2, 3]), ("550.163.01", [])])
def test_what_the_real_program_prints(version, listed):
    """It ran on a made-up NVML with four cards: one whole, one with a dead link, one with none up, one with none."""
    assert health.parse_nvlinks((RECORDED / f"nvidia-smi/nvlink-{version}.txt").read_text()) == {
        "GPU-1": {"up": 4, "inactive": []},
        "GPU-2": {"up": 3, "inactive": [1]},
        "GPU-3": {"up": 0, "inactive": listed},
    }


def test_cards_are_compared_only_with_their_own_model():
    assert down(("GeForce RTX 3090", [links(4)] * 2), ("A100 80GB PCIe", [links(12)] * 2)) == {}


def test_two_links_of_a_v100_board():
    """Azure/azhpc-diagnostics#73."""
    cards = [links(6)] * 3 + [links(6, 3, 5)] + [links(6)] * 4
    assert down((V100_SXM, cards), virtual=True) == {3: ("4 of 6 NVLinks up (inactive: 3 and 5)", True)}


@pytest.mark.parametrize("switched", [True, False])
def test_one_b200_has_lost_every_link(switched):
    """leptonai/gpud#1085. A guest may not see the switches."""
    cards = [links(18)] * 2 + [NONE_UP] + [links(18)] * 5
    assert down(("B200", cards), switched=switched) == {2: ("0 of 18 NVLinks up", True)}


def test_a_dead_switch_shows_although_every_card_has_lost_as_many():
    assert list(down((A100_SXM, [links(12, 0, 1)] * 8), switched=True)) == list(range(8))


def test_a_pair_with_a_loose_bridge_is_only_a_warning():
    found = down(("A100 80GB PCIe", [links(12)] * 2 + [links(12, 0, 1, 2, 3)] * 2))
    assert {number: serious for number, (_, serious) in found.items()} == {2: False, 3: False}


def test_on_a_whole_board_exactly_the_cards_that_lost_links_are_named():
    draw = random.Random(20)
    for _ in range(100):
        lost = [draw.sample(range(18), draw.choice((0, 0, 0, 1, 5))) for _ in range(8)]
        found = down(("H200", [links(18, *each) for each in lost]), switched=True)
        assert list(found) == [number for number, each in enumerate(lost) if each]


@pytest.mark.parametrize("flags", [("No", "No"), (0, 0), ("[N/A]", "[N/A]"), ("N/A", "[Insufficient Permissions]")])
def test_a_card_that_was_repaired_is_healthy(patient, flags):
    patient.nvidia(H100).smi(**{ERRORS: 0, "ecc.errors.uncorrected.aggregate.total": 5})
    assert remapping(patient, *flags).diagnosis().is_healthy()["unseen"] == []


def test_a_driver_that_lacks_some_fields_still_gives_the_others(patient):
    patient.nvidia(V100, version="535.183.01", flavor="proprietary").smi(**{ERRORS: 1})
    del patient.hardware.smi["gpu"][0]["mig.mode.current"]
    patient.smi().diagnosis().is_only("ecc-uncorrected", says="1 uncorrected ECC error since")


@pytest.mark.parametrize("yes", ["Yes", 1])
def test_an_error_with_its_pending_row_and_its_xid_is_one_finding(patient, yes):
    patient.nvidia(H100).smi(**{ERRORS: 2}).log("NVRM: Xid (PCI:0000:01:00): 48, pid=7, An uncorrectable double bit")
    remapping(patient, yes, "No").diagnosis().is_only(
        "ecc-uncorrected", "row-remapping-pending", "gpu-hardware-errors", fix=f"--gpu-reset -i {FIRST}"
    )


def test_rows_and_pages(patient):
    remapping(patient.nvidia(H100), "Yes", "No").diagnosis().is_only("row-remapping-pending", severity="warning")
    remapping(patient, "No", "Yes").diagnosis().is_only("row-remapping-failed", fix=(FIRST, "replaced"))
    remapping(patient, "[N/A]", "[N/A]").smi(retired_pages__pending="Yes")
    patient.diagnosis().is_only("page-retirement-pending", severity="warning")


def test_the_doctor_finds_links_down(patient):
    patient.nvidia(*[H100] * 8).hardware.plug("0000:40:00.0", NVSWITCH).install_smi(
        nvlinks=[links(18), links(18, 7), *[links(18)] * 6]
    )
    patient.diagnosis().is_only("nvlink-down", says=(SECOND, "17 of 18 NVLinks up (inactive: 7)"))


def test_a_question_that_hangs_is_unseen_and_is_the_last(patient, monkeypatch):
    facts, ask, asked, unseen = patient.nvidia(RTX_3090, RTX_3090).facts(), smi.ask, [], []

    def hanging(root, *arguments):
        asked.append(arguments[0].partition("=")[0])
        return smi.SmiAnswer("hung", "nvidia-smi gave no answer") if "rows" in asked[-1] else ask(root, *arguments)

    monkeypatch.setattr(smi, "ask", hanging)
    assert list(health.read(Sysroot(patient.hardware.root), facts, unseen)) == [FIRST, SECOND]
    assert asked[-2:] == ["--query-gpu", "--query-remapped-rows"]
    assert unseen == ["The cards' remapped rows and NVLinks, since nvidia-smi gave no answer."]


@pytest.fixture
def scheduled(patient, monkeypatch, tmp_path):
    """Runs the scheduled check on two cards whose environment is busy, and gives its status and its metrics."""
    patient.nvidia(H100, H100).hardware.smi["gpu"][1][ERRORS] = "[N/A]"
    patient.job(77, "python", 81000).hardware.install_smi(nvlinks=[links(18)] * 2)
    busy = {"name": "a", "status": "busy", "rung": "driver", "accelerator": "cuda", "versions": {}, "cause": None}
    monkeypatch.setattr(check, "Sysroot", lambda: Sysroot(patient.hardware.root))
    monkeypatch.setattr(check.unattended, "verify", lambda *_: [busy])
    file = tmp_path / "gpulab.prom"
    request = {"framework": "tensorflow", "root": str(patient.hardware.root / "opt/gpulab"), "metrics": None}
    return lambda: (check.main({"requests": [request], "metrics": str(file)}), samples(file.read_text()))


FULL = {"status": 2, "error": "cuInit failed with CUDA_ERROR_OUT_OF_MEMORY"}


@pytest.mark.parametrize(
    ("answer", "planned", "status", "is_cleared"),
    [
        ({"devices": [{"address": FIRST}, {"address": SECOND}]}, [FIRST, SECOND], 0, True),
        ({"devices": [{"address": FIRST}]}, [FIRST, SECOND], 1, False),
        ({"devices": [{"address": FIRST}]}, [FIRST], 0, True),  # The other is excluded.
        ({"devices": [{"address": FIRST}]}, [FIRST, "0000:99:00.0"], 1, False),  # One fell off the bus.
        (FULL, [FIRST, SECOND], 0, False),
        ({"devices": [{"address": FIRST}, {"address": SECOND}]}, None, 1, False),  # The environment is lost.
    ],
)
def test_without_environments_the_scheduled_check_judges_the_driver(
    patient, monkeypatch, tmp_path, answer, planned, status, is_cleared
):
    patient.nvidia(H100, H100)
    monkeypatch.setattr(check, "Sysroot", lambda: Sysroot(patient.hardware.root))
    monkeypatch.setattr(nvidia_proof, "_ask", lambda *_: {"closed_nodes": [], **answer})
    monkeypatch.setattr(check.verdict, "FILE", tmp_path / "verdict")
    request = {"framework": "jax", "root": str(tmp_path / "root"), "rung": "compute", "user": None, "metrics": None}
    if planned:
        request["driver_alone"] = {"vendors": ["nvidia"], "addresses": planned, "user": None}
    assert check.main({"requests": [request], "metrics": str(tmp_path / "gpulab.prom"), "slurm": True}) == status
    # Only then does Slurm's health check resume a drained node.
    assert ((check.verdict.last() or {}).get("faults") == []) == is_cleared


def test_the_scheduled_check_reads_a_busy_card(patient, scheduled, capsys):
    remapping(patient.smi(**{ERRORS: 0}), "Yes", "No")
    status, found = scheduled()
    assert (status, found["gpulab_check_success",], found["gpulab_card_nvlinks_up", SECOND]) == (0, 1, 18)
    faults = {key[1:]: value for key, value in found.items() if key[0] == "gpulab_card_fault"}
    assert (len(faults), [key for key, value in faults.items() if value]) == (10, [(FIRST, "row-remapping-pending")])
    assert ("gpulab_card_uncorrected_errors", SECOND) not in found

    patient.smi(**{ERRORS: 3})
    status, found = scheduled()
    assert (status, found["gpulab_check_success",], found["gpulab_card_uncorrected_errors", FIRST]) == (1, 0, 3)
    assert f"H100 80GB HBM3 at {FIRST} reports 3 uncorrected ECC errors" in capsys.readouterr().out


@pytest.mark.parametrize(("hidden", "status"), [([[FIRST], [FIRST]], 0), ([[FIRST], []], 1), ([[SECOND]], 1)])
def test_a_card_that_no_environment_uses_does_not_fail_the_check(patient, scheduled, monkeypatch, hidden, status):
    def current(_, name):
        return SimpleNamespace(labels={"accelerator": "cuda"}, recipe=SimpleNamespace(hidden_gpus=hidden[int(name)]))

    monkeypatch.setattr(card_check.Layout, "environment_names", lambda _: [*map(str, range(len(hidden)))])
    monkeypatch.setattr(card_check.generation, "current", current)
    patient.smi(**{ERRORS: 1})
    result, found = scheduled()
    assert (result, found["gpulab_card_fault", FIRST, "ecc-uncorrected"]) == (status, 1)
