"""Planning with a wheel from source, or with the user's own."""

import pytest

from plugins.action import _plan
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._frameworks.tensorflow import binaries
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.tensorflow import wheel_file
from plugins.plugin_utils._frameworks.tensorflow.source_build import installing, instructions
from plugins.plugin_utils._lock import following
from tests.lab import gpu_binaries, plans, source_tree
from tests.lab.requests import TABLES
from tests.unit.planning import environment, offered, plan, refusal, request

NO_AVX = {"cpu_flags": ["sse4_1", "sse4_2"]}
IMAGE = {"build": {"image": "registry.example/devel:10.0"}}


def order(*gpus, **details):
    return environment(*gpus, wheel="build", **details)["internal"]["wheel"]


def told(*gpus, **details):
    """What configure and Bazel are given."""
    found = order(*gpus, **details)
    return instructions.filled_in(found["inputs"], found["needs"])


def test_every_release_from_1_13_can_be_built_with_what_its_wheel_was():
    for release in (each for each in TABLES.newest_first if versions.matches(each.version, ">=1.13")):
        row = TABLES.source_builds[versions.series(release.version)]
        assert all(versions.matches(each, row.cuda_range) for each in (*row.cuda, release.built_with["cuda"]))
        assert not row.conda or row.conda[0] == f"bazel {row.bazel}"
        assert {versions.series(each) for each in row.sha256} <= {row.version}
        assert set(row.cures) <= set(TABLES.defects)


@pytest.mark.parametrize("minor", TABLES.source_builds)
@pytest.mark.parametrize("gpus", [(), ("V100",)])
def test_only_paths_are_left_for_the_build_host_to_fill_in(minor, gpus):
    newest = next(each.version for each in TABLES.newest_first if each.version.startswith(f"{minor}."))
    source = {"source": "https://mirror.example/tf.tgz", "source_sha256": "a" * 64}
    inputs = told(*gpus, version=newest, options={"build": {**IMAGE["build"], **source}})
    paths = {"{python}", "{site_packages}", "{compiler}", "{cuda_paths}", "{cuda_path}", "{cudnn_path}", "{nccl_path}"}
    assert {each for each in (*inputs["answers"].values(), *inputs["options"]) if "{" in each} <= paths
    assert inputs["answers"]["TF_NEED_CUDA"] == str(len(gpus))


@pytest.mark.parametrize(
    ("gpus", "details"),
    [((), {"host": NO_AVX}), (("RTX 5090",), {"version": "2.20"}), (("Tesla M60",), {"version": "2.19"})],
)
def test_a_build_is_offered_where_it_helps_and_the_offer_plans(gpus, details):
    offer = next(each for each in refusal(*gpus, **details).alternatives if "source build" in each["summary"])
    options = {key: value for key, value in offer.items() if key != "summary"}
    planned = plans.plan({**request(*gpus, **details), **options})["environments"][0]
    assert (planned["grade"], "inputs" in planned["internal"]["wheel"]) == ("native", True)


@pytest.mark.parametrize(("gpu", "version"), [("RTX 3090", "1.15"), ("K80", "2.19"), ("RTX 5090", "2.19")])
def test_no_build_is_offered_where_cuda_itself_cannot_serve_the_card(gpu, version):
    refused = refusal(gpu, version=version, options=IMAGE)
    assert "build" not in offered(refused, "wheel")
    assert "source build" not in str(refused)


def test_one_offer_covers_every_environment():
    with pytest.raises(RefusalError) as caught:
        plans.plan({"host": NO_AVX, "environments": [{"name": "a"}, {"name": "b", "version": "2.15"}]})
    assert [[each["wheel"] for each in offer["environments"]] for offer in caught.value.alternatives] == [["build"] * 2]


def test_a_plan_that_compiles_ptx_mentions_a_build():
    assert any('wheel: "build"' in each for each in plan("H100", version="2.15")["reasons"])
    assert not any("wheel: " in each for each in plan("H100", version="2.19")["reasons"])


def test_an_old_release_needs_its_tools():
    assert "would work, but TensorFlow 1.13" in refusal(host=NO_AVX, version="1.13").message
    partial = {"build": {"toolchain": {"compiler": "/opt/gcc"}}}
    refused = refusal("V100", version="1.13.2", wheel="build", options=partial)
    assert "its bazel (a Bazel from 0.19.0 up to 0.21.0) and cuda" in refused.message
    assert offered(refused, "wheel").count(None) == 1  # The published wheel would do.


def test_1_13_with_nccl_for_an_early_kepler():
    parts = {name: f"/opt/{name}" for name in ("bazel", "compiler", "cuda", "cudnn", "nccl")}
    details = {"version": "1.13", "options": {"build": {"toolchain": parts}}}
    answers = told("GTX 680", **details)["answers"]
    wanted = {"TF_CUDA_VERSION": "10.0", "TF_CUDNN_VERSION": "7", "TF_NCCL_VERSION": "2", "TF_ENABLE_XLA": "0"}
    assert answers.items() >= {**wanted, "TF_CUDA_COMPUTE_CAPABILITIES": "3.0"}.items()
    planned = installing.with_wheel(environment("GTX 680", wheel="build", **details), None)
    assert planned["pip"][-1].startswith("nvidia-nccl")


def test_blackwell_gets_a_newer_cuda_and_its_list_comes_last():
    assert order("T4")["inputs"]["cuda"] == "12.5"
    options = told("RTX 5090", options={"build": {"capabilities": "SM_86, 7.5"}})["options"]
    assert "--repo_env=HERMETIC_CUDA_VERSION=12.8.1" in options
    assert options[-1] == "--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_75,sm_86,sm_120,compute_120"


def test_a_fixed_system_cuda():
    fixed = {"build": {**IMAGE["build"], "cuda": 11.4}}
    planned = environment("RTX 4090", version="2.10", wheel="build", options=fixed)
    found = planned["internal"]["wheel"]
    assert (found["inputs"]["cuda"], found["needs"]["capabilities"], planned["cuda"]) == ("11.4", ["8.6"], "11.8")
    assert "not with 11.4" in refusal("T4", version="2.19", wheel="build", options=fixed).message


def test_a_cpu_without_any_of_the_flags_is_not_left_to_march_native():
    assert told(host={"cpu_flags": ["sse2"]})["answers"]["CC_OPT_FLAGS"] == "-march=x86-64"


def test_sources_are_always_checked():
    assert "no checksum" in refusal(version="2.22", wheel="build").message
    url = {"build": {"source": "https://mirror.example/tf.tgz"}}
    assert "no checksum" in refusal(version="2.22.1", wheel="build", options=url).message
    assert len(order(version="2.19.1", options=url)["inputs"]["source"]["sha256"]) == 64
    assert refusal(version="2.19", wheel="build", options=url).code == "build-source"


def test_rocm_is_refused():
    assert "ROCm" in refusal("MI300X", wheel="build").message


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"jobs": "many"}, "whole number"),
        ({"capabilities": "ampere"}, '"8.6" or sm_86'),
        ({"cuda": "11.8, 12.2"}, "several releases"),
        ({"options": "--copt -O3"}, "--name=value"),
        ({"toolchain": {"gcc": "/usr"}}, "no option 'gcc'"),
        ({"toolchain": {"cudnn": "/no/such.tgz"}}, "the controller does not have"),
        ({"toolchain": {"cuda": __file__}}, "not a tar archive"),
        ({"source": "https://me:secret@mirror.example/tf.tgz"}, "credentials"),
        ({"source_sha256": "abc"}, "sha256sum"),
        ({"image": "--privileged"}, "docker run"),
    ],
)
def test_a_mistyped_setting_is_named(settings, phrase):
    with pytest.raises(StackError, match=phrase) as caught:
        plan(options={"build": settings})
    assert "secret" not in str(caught.value)


def test_an_own_wheel_decides_release_and_python(tmp_path):
    name = "tensorflow_cpu-2.20.0.dev0+selfbuilt-cp310-cp310-linux_x86_64.whl"
    wheel = source_tree.wheel(tmp_path, name, is_cuda_build=False)
    planned = environment(host=NO_AVX, wheel=str(wheel))
    recipe = installing.with_wheel(planned, f"/w/{name}")
    assert (planned["tensorflow"], planned["python"]) == ("2.20.0", "3.10")
    assert recipe["pip"] == [f"tensorflow-cpu @ file:///w/{name.replace('+', '%2B')}"]
    assert recipe["omit"] == ["tensorflow", "tensorflow-gpu"]
    assert "asks for 2.19" in refusal(wheel=str(wheel), version="2.19").message
    assert "no wheel for aarch64" in refusal(wheel=str(wheel), host={"arch": "aarch64"}).message
    refused = refusal("T4", wheel=str(wheel))
    assert ("built without CUDA" in refused.message, offered(refused, "accelerator")[-1]) == (True, "cpu")


def own_wheel(folder, version="2.19.1", **contents):
    path = folder / f"tensorflow-{version}-cp312-cp312-linux_x86_64.whl"
    return str(gpu_binaries.wheel(path, gpu_binaries.tensorflow_files(**contents)))


def test_an_own_wheel_is_judged_by_its_own_cards_and_cuda(tmp_path):
    wheel = own_wheel(tmp_path, usual=["sm_52", "sm_86", "compute_86/8.3"])
    planned = installing.with_wheel(environment("Tesla M60", wheel=wheel), "/w/tensorflow-2.19.1-x.whl")
    assert planned["pip"] == ["tensorflow[and-cuda] @ file:///w/tensorflow-2.19.1-x.whl"]
    assert (refusal("T4", wheel=wheel).code, environment("H100", wheel=wheel)["grade"]) == ("gpu-too-old", "costly")
    newer = own_wheel(tmp_path, usual=["sm_75"], cuda="12.8.1")
    assert "libraries of CUDA 12.8" in refusal("T4", wheel=newer).message


def test_an_own_wheel_needs_the_driver_of_its_own_ptx(tmp_path):
    kept = {"host": {"nvidia_driver": {"version": "535.183.01"}}, "options": {"nvidia_driver_branch": "keep"}}
    wheel = own_wheel(tmp_path, "2.22.1", usual=["sm_90", "compute_90/8.3"], generated=["compute_90/8.4"])
    assert "needs driver 550.54.14 or newer" in refusal("H100", wheel=wheel, **kept).message
    wheel = own_wheel(tmp_path, "2.22.1", usual=["sm_90", "compute_90/8.3"], generated=["sm_90", "compute_90/8.5"])
    assert environment("H100", wheel=wheel, **kept)["grade"] == "native"


def test_a_wheel_is_unpacked_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    reads, real = [], binaries.of_wheel
    monkeypatch.setattr(binaries, "of_wheel", lambda *arguments: reads.append(1) or real(*arguments))
    found = [wheel_file.read(own_wheel(tmp_path, usual=[each])) for each in ("sm_75", "sm_75", "sm_86")]
    assert ([each.kernels.machine_code for each in found], len(reads)) == ([["7.5"], ["7.5"], ["8.6"]], 2)


def test_an_own_wheel_of_before_2_3(tmp_path):
    info = "is_cuda_build = True\ncuda_version_number = '10.1'\ncudnn_version_number = '7'\n"
    wheel = source_tree.wheel(tmp_path, "tensorflow-1.15.5-cp37-cp37m-manylinux2010_x86_64.whl", info)
    assert environment("GTX 680", wheel=str(wheel))["cuda"] == "10.1"


def test_a_file_that_is_no_such_wheel_is_named(tmp_path):
    torn = tmp_path / "tensorflow-2.18.1-cp312-cp312-linux_x86_64.whl"
    torn.write_bytes(source_tree.wheel(tmp_path).read_bytes()[:50])
    windows = source_tree.wheel(tmp_path, "tensorflow-2.19.1-cp312-cp312-win_amd64.whl")
    cases = {torn: "is damaged", windows: "for Linux", "gone.whl": "no wheel", "source": "published, build"}
    for value, phrase in {**cases, source_tree.wheel(tmp_path, is_rocm_build=True): "ROCm"}.items():
        with pytest.raises(StackError, match=phrase):
            plan(wheel=str(value))


def test_a_lock_leaves_it_out_and_a_bundle_refuses():
    asked = plans.request({"host": {}, "environments": [{"name": "own", "wheel": "build"}, {"name": "plain"}]})
    planned, entries = following.follow(asked, plans.lock(asked), plans.HOST, "lock")
    assert list(entries) == ["plain"]
    assert [each["code"] for each in planned["warnings"]] == ["not-locked"]
    with pytest.raises(RefusalError, match="'own'"):
        _plan._require_bundleable(planned)
