"""Judging figures, and keeping them. tests/hosts runs the benchmark itself."""

import random

import pytest

from plugins.module_utils._benchmark import past_results
from plugins.module_utils._envs.layout import Layout
from plugins.plugin_utils._benchmark.judging import Fleet
from tests.lab.fleets import card, timed
from tests.lab.patients import Diagnosis


def judged(own, *others):
    return Diagnosis({"findings": Fleet([own, *others]).findings(own)})


@pytest.mark.parametrize(
    ("slow", "code"),
    [
        (card(1, 0.5, only=["host_to_device"], lanes=8), "pcie-link-narrow"),
        (card(1, 0.4, slowdowns=["heat"]), "gpu-throttled"),
        (card(1, 0.7, power_limit=60), "power-capped"),
    ],
)
def test_a_slow_card_folds_under_the_cause_that_the_host_shows(slow, code):
    judged(timed(slow), timed(card())).is_only(code, "slow-gpu", severity="warning", says="0000:01:00.0")


@pytest.mark.parametrize(
    ("slow", "says"),
    [
        (card(1, 0.33), ["fp32 matmul: 2,310 GFLOP/s, 33% of 1 identical card (7,000 GFLOP/s)", "points to a cause"]),
        (card(1, 0.25, only=["host_to_device"], generation=1), "PCIe 1, and an identical card's at 4"),
        (card(1, 0.5, only=["training"]), "the CPU or the memory that feeds it"),
    ],
)
def test_a_slow_card_without_a_fault(slow, says):
    judged(timed(slow, card(2))).is_only("slow-gpu", severity="warning", says=says)


def test_a_narrow_link_is_not_blamed_for_slow_arithmetic():
    slow = card(1, 0.5, only=["matmul_fp32"], lanes=4)
    assert judged(timed(slow, card(2))).codes == [["pcie-link-narrow"], ["slow-gpu"]]


@pytest.mark.parametrize(
    "other",
    [
        timed(card(pci_id="10de:2330")),
        timed({**card(), "memory_mb": 20480}),
        timed({**card(), "mig": True}),
        timed(card(), tensorflow="2.15.1"),
        timed(card(), keras="2"),
    ],
)
def test_another_model_or_release_is_no_sibling(other):
    judged(timed(card(1, 0.3, only=["training"])), other).is_healthy()


@pytest.mark.parametrize("seed", range(50))
def test_exactly_the_slow_cards_of_a_noisy_fleet_are_flagged(seed):
    draw = random.Random(seed)
    size = draw.randrange(2, 40)
    slow = set(draw.sample(range(size), draw.randrange(size // 2 + 1)))
    scales = [draw.uniform(0.1, 0.6) if number in slow else draw.uniform(0.9, 1.1) for number in range(size)]
    results = [timed(card(1, scale, lanes=8)) for scale in scales]
    fleet = Fleet(results)
    assert {number for number, each in enumerate(results) if fleet.findings(each)} == slow


def test_a_card_is_held_to_its_own_past_for_ten_runs(tmp_path):
    def run(scale, keep=True):
        result = timed(card(1, scale))
        return judged({**result, **past_results.recall_and_keep(Layout.at(str(tmp_path)), result, keep=keep)})

    run(2, keep=False)
    run(1).is_healthy()
    for _ in range(past_results.KEPT):
        run(0.5).is_only("slow-gpu", severity="warning", says="50% of its own result of 20")
    run(0.5).is_healthy()


def test_a_record_of_a_later_format_is_left_alone(tmp_path):
    layout = Layout.at(str(tmp_path))
    layout.host_state.mkdir(parents=True)
    (layout.host_state / "benchmarks.json").write_text('{"format": 99}')
    assert "benchmarks.json" in past_results.recall_and_keep(layout, timed(card()), keep=True)["unkept"]
    assert (layout.host_state / "benchmarks.json").read_text() == '{"format": 99}'
