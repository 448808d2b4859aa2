"""Version choices that went wrong for real people."""

import pytest

from tests.unit.planning import environment, offered, plan, refusal, warning_codes


@pytest.mark.parametrize("version", ["2.16", "2.20"])
def test_ptx_does_not_prove_blackwell(version):
    refused = refusal("10de:2b85", version=version)
    assert "compute capability 12.0" in refused.message
    assert offered(refused)[0] == "2.21"
    assert "blackwell-unproven" in warning_codes(plan("10de:2b85", version="2.21"))


@pytest.mark.parametrize("version", ["2.20", "2.21", "2.22"])
def test_pascal_gets_a_cudnn_that_still_serves_it(version):
    assert "nvidia-cudnn-cu12==9.10.2.21" in environment("GTX 1080", version=version)["constraints"]


def test_2_21_is_not_left_at_its_declared_cudnn_floor():
    assert "nvidia-cudnn-cu12>=9.24.0.43" in environment("10de:1eb8", version="2.21")["constraints"]
    assert environment("V100", version="2.21")["grade"] == "unproven"


def test_old_and_new_cards_get_one_cudnn():
    constraints = environment("V100", "A100", version="2.21")["constraints"]
    assert [each for each in constraints if "cudnn" in each] == ["nvidia-cudnn-cu12==9.10.2.21"]


def test_two_pins_that_clash_get_a_fix_for_each():
    refused = refusal(version="2.18", python="3.13")
    assert refused.code == "python"
    assert list(zip(offered(refused), offered(refused, "python"), strict=True)) == [("2.20", "3.13"), ("2.18", "auto")]
    assert environment(python="3.14")["tensorflow"] == "2.22.0"


def test_an_old_glibc_gets_an_older_set():
    chosen = environment("T4", host={"os": "centos 7"})
    assert (chosen["tensorflow"], chosen["cudnn"]) == ("2.20.0", "9.5")
    assert "needs glibc 2.27, and this host has 2.17" in refusal(version="2.21", host={"glibc": "2.17"}).message


def test_no_avx_is_refused_and_a_virtual_machine_is_told_why():
    refused = refusal(host={"cpu_flags": ["sse4_2"], "virtual_machine": True})
    assert (refused.code, refused.alternatives) == ("cpu-instructions", [])
    assert "AVX" in refused.message
    assert "CPU model" in refused.message


def test_arm_wheels_have_no_cuda():
    refused = refusal("10de:2342", host={"arch": "aarch64"})
    assert "only a CPU build for aarch64; NVIDIA's TensorFlow containers" in refused.message
    assert offered(refused, "accelerator") == ["cpu"]
    assert environment(host={"arch": "arm64", "cpu_flags": ["asimd"]})["requirements"] == ["tensorflow==2.22.0"]


@pytest.mark.parametrize("version", ["2.16", "2.17"])
def test_keras_is_held_where_it_breaks_saving(version):
    assert "keras<3.11" in environment(version=version)["constraints"]
