"""PyTorch's ceilings and traps. The expected values are from PyTorch's release tables and from its wheels."""

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._frameworks import registry
from plugins.plugin_utils._lock import following
from plugins.plugin_utils._plan import contenders, planner
from plugins.plugin_utils._settings.declaration import Settings
from tests.lab import plans
from tests.lab.plan_matrix import facts
from tests.unit import planning
from tests.unit.planning import warning_codes

ARM = {"arch": "aarch64"}
HASH = f" --hash=sha256:{'a' * 64}\n"


def plan(*gpus, driver=None, host=None, **details):
    kept = {"options": {"nvidia_driver_branch": "keep"}} if driver else {}
    host = {**(host or {}), **({"nvidia_driver": driver} if driver else {})}
    return planning.plan(*gpus, framework="pytorch", host=host, **kept, **details)


def environment(*gpus, **details):
    return plan(*gpus, **details)["environments"][0]


def recipe(*gpus, **details):
    return environment(*gpus, **details)["internal"]["recipe"]


def build(*gpus, **details):
    """Its release, its variant and whether it needs PyTorch's index. Or the code of the refusal."""
    try:
        planned = recipe(*gpus, **details)
    except RefusalError as refusal:
        return refusal.code
    return f"{planned['labels']['version']} {planned['labels']['variant']}{' index' * ('own_indexes' in planned)}"


@pytest.fixture
def file(tmp_path):
    def write(text, name="requirements.txt"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("gpu", "driver", "taken", "with_index"),
    [
        ("K80", None, "2.0.1 cu117", "2.3.1 (cu118)"),
        ("GTX 980", None, "2.7.1 cu126", "2.14.1 (cu126)"),
        ("GTX 1080", None, "2.7.1 cu126", "2.14.1 (cu126)"),
        ("V100", None, "2.10.0 cu128", "2.14.1 (cu126)"),
        ("T4", None, "2.16.0 cu132", None),
        ("RTX 5090", None, "2.16.0 cu132", None),
        ("A100", "450.80.02", "2.0.1 cu117", "2.7.1 (cu118)"),
        ("A100", "520.61.05", "2.0.1 cu117", "2.7.1 (cu118)"),
        ("A100", "525.60.13", "2.10.0 cu128", "2.14.1 (cu126)"),
        ("A100", "575.57.08", "2.10.0 cu128", "2.14.1 (cu126)"),
        ("A100", "580.65.06", "2.16.0 cu132", None),
        ("RTX 5090", "570.133.07", "2.10.0 cu128", "2.11.0 (cu128)"),
    ],
)
def test_auto_takes_pypis_ceiling_and_names_that_of_the_index(gpu, driver, taken, with_index):
    assert build(gpu, driver=driver) == taken
    offers = [each for each in plan(gpu, driver=driver)["reasons"] if "would work too" in each]
    assert [each.partition("PyTorch ")[2].partition(" would")[0] for each in offers] == [*filter(None, [with_index])]
    if with_index:
        version, variant = with_index.replace("(", "").replace(")", "").split()
        assert f'set version: "{version}"' in offers[0]
        assert build(gpu, driver=driver, version=version) == f"{version} {variant} index"


@pytest.mark.parametrize(
    ("gpu", "version", "expected"),
    [
        ("GTX 680", "auto", "gpu-too-old"),
        ("K40m", "auto", "gpu-too-old"),
        ("K80", "2.4", "known-defect"),
        ("GTX 1080", "2.8", "2.8.0 cu126 index"),
        ("GTX 1080", "2.15", "gpu-too-old"),
        ("V100", "2.11", "2.11.0 cu126 index"),
        ("V100", "2.15", "gpu-too-old"),
        ("T4", "1.8", "1.8.1 cu102"),
        ("A100", "1.7", "1.7.1 cu110 index"),
        ("RTX 3090", "1.12", "1.12.1 cu116 index"),
        ("RTX 3090", "1.13", "1.13.1 cu117"),
        ("RTX 4090", "1.13", "1.13.1 cu117"),
        ("H100", "1.13", "gpu-too-old"),
        ("H100", "2.0", "2.0.1 cu118 index"),
        ("H100", "2.1", "2.1.2 cu121"),
        ("B200", "2.6", "gpu-too-old"),  # No wheel has PTX that the driver could compile for it.
        ("B200", "2.7", "2.7.1 cu128 index"),
        ("RTX 5090", "2.8", "2.8.0 cu128"),
        ("MI300X", "auto", "2.14.1 rocm7.2 index"),
        ("MI300X", "2.2", "rocm-for-gpu"),
        ("MI300X", "2.3", "2.3.1 rocm6.0 index"),
        ("MI355X", "2.9", "rocm-for-gpu"),
        ("MI355X", "2.10", "2.10.0 rocm7.1 index"),
        ("RX 7900 XTX", "2.0", "rocm-for-gpu"),
        ("RX 9070", "2.6", "rocm-for-gpu"),
        ("RX 9070", "2.8", "2.8.0 rocm6.4 index"),
        ("RX 5700", "auto", "rocm-for-gpu"),
        ("RX 580", "auto", "known-defect"),
    ],
)
def test_floors_and_ceilings_of_the_cards(gpu, version, expected):
    assert build(gpu, version=version) == expected


@pytest.mark.parametrize(
    ("gpus", "details", "expected"),
    [
        ([], {}, "2.14.1 conda-cpu"),
        ([], {"version": "2.16"}, "2.16.0 cpu index"),
        ([], {"version": "2.14", "python": "3.12"}, "2.14.1 cpu index"),
        ([], {"packages": ["torchvision"]}, "2.13.0 conda-cpu"),
        ([], {"packages": ["torchvision", "torchaudio"]}, "2.10.0 conda-cpu"),
        ([], {"host": ARM}, "2.10.0 cpu"),
        ([], {"host": ARM, "version": "2.11"}, "2.11.0 cpu index"),
        ([], {"host": ARM, "version": "1.9.1"}, "machine-type"),
        ([], {"host": {"cpu_flags": ["sse2"]}}, "2.14.1 conda-cpu"),
        (["GH200"], {}, "2.16.0 cu132"),
        (["GH200"], {"version": "2.10"}, "2.10.0 cu130 index"),
        (["GH200"], {"version": "2.4"}, "2.4.1 cu124 index"),
        (["GH200"], {"version": "2.3"}, "machine-type"),
        (["T4"], {"host": {"glibc": "2.27"}}, "2.6.0 cu124"),
        (["T4"], {"python": "3.9"}, "2.8.0 cu128"),
        (["T4"], {"python": "3.10"}, "2.14.1 cu130"),
        (["T4"], {"variant": "cu118"}, "2.7.1 cu118 index"),
        (["T4"], {"variant": "cu118", "version": "2.8"}, "variant"),
        (["GTX 1080"], {"variant": "conda-cuda129"}, "2.10.0 conda-cuda129"),
        (["V100", "RTX 5090"], {}, "driver-conflict"),  # 2.10 has code for both, but no kernel module drives both.
    ],
)
def test_the_host_and_the_settings_choose_the_source(gpus, details, expected):
    assert build(*gpus, **details) == expected


def test_a_cpu_host_gets_no_cuda_even_from_conda():
    planned = environment()
    assert planned["cuda"] is None
    assert "pytorch 2.14.1 *cpu*" in planned["conda_packages"]


def test_only_its_own_projects_come_from_its_index():
    (index,) = recipe("T4", version="2.4", variant="cu124")["own_indexes"]
    assert index["path"] == "cu124"
    assert {"torch", "torchvision", "torchaudio"} <= {*index["projects"]}
    assert not [each for each in index["projects"] if each.startswith("nvidia")]


def test_only_a_wheel_that_was_read_counts_as_measured():
    assert environment("V100")["measured"]
    assert not environment("V100", version="2.14")["measured"]
    assert environment("T4", version="2.16", variant="cu130")["grade"] == "unproven"


@pytest.mark.parametrize(
    ("version", "constraints"),
    [
        ("1.7", ["numpy<2", "torchvision==0.8.2", "torchaudio==0.7.2"]),
        ("1.11", ["numpy<2", "setuptools<70", "torchvision==0.12.0", "torchaudio==0.11.0"]),
        ("2.0", ["numpy<2", "setuptools<70", "torchvision==0.15.2", "torchaudio==2.0.2"]),
        ("2.2", ["numpy<2", "torchvision==0.17.2", "torchaudio==2.2.2"]),
        ("2.10", ["torchvision==0.25.0", "torchaudio==2.10.0"]),
        ("2.12", ["torchvision==0.27.1", "torchaudio==2.11.0"]),
        ("2.16", ["torchvision>=0.29.1,<=0.29.2", "torchaudio>=2.11.0,<=2.11.1"]),
    ],
)
def test_constraints(version, constraints):
    assert environment("T4", version=version)["constraints"] == constraints


def test_numpy_and_the_compiler_come_along_and_torchvision_does_not():
    planned = environment("T4")
    assert planned["requirements"] == ["torch==2.16.0", "numpy"]
    assert "gxx_impl_linux-64 13.*" in planned["conda_packages"]
    assert "gxx_impl_linux-aarch64 13.*" in environment("GH200")["conda_packages"]
    assert "gxx" not in str(environment("T4", version="1.13")["conda_packages"])


@pytest.mark.parametrize(("version", "python"), [("2.0", "3.10"), ("2.3", "3.11"), ("2.5", "3.12"), ("2.9", "3.13")])
def test_the_python_is_the_newest_with_torch_compile(version, python):
    assert environment("T4", version=version)["python"] == python


def test_warnings():
    assert warning_codes(plan("V100")) == []
    assert warning_codes(plan("GTX 1080")) == ["no-torch-compile"]
    assert warning_codes(plan("GTX 1080", version="1.13")) == []
    assert warning_codes(plan("T4", version="2.3", python="3.12")) == ["no-torch-compile"]
    assert not recipe("T4", version="2.3", python="3.12")["labels"]["xla"]
    assert warning_codes(plan("B200", version="2.14")) == ["cublas-concurrent-kernels"]
    assert warning_codes(plan("B200")) == warning_codes(plan("RTX 5090", version="2.14")) == []


@pytest.mark.parametrize(
    ("gpus", "system", "version", "is_needed"),
    [
        (["T4"], "debian 13", "1.9", False),
        (["T4"], "debian 13", "1.10", True),
        (["T4"], "debian 13", "1.12", True),
        (["T4"], "debian 13", "1.13", False),
        (["T4"], "debian 12", "1.12", False),
        ([], "debian 13", "2.4", True),
        ([], "debian 13", "2.7", False),
    ],
)
def test_an_executable_stack_is_allowed_only_where_it_is_needed(gpus, system, version, is_needed):
    variables = environment(*gpus, host={"os": system}, version=version)["variables"]
    assert variables.get("GLIBC_TUNABLES") == ("glibc.rtld.execstack=2" if is_needed else None)


@pytest.mark.parametrize(
    ("gpu", "text", "expected"),
    [
        ("A100", "torch==2.1.0+cu118\ntorchvision==0.16.0+cu118\n", "2.1.0 cu118 index"),
        ("A100", "torch==2.1.0+cu121\n", "2.1.0 cu121"),
        ("A100", "torch==1.7.1+cu101\n", "1.7.1 cu110 index"),
        ("A100", "torch==2.1.0+cpu\n", "2.1.0 cu121"),
        (None, "torch==2.1.0+cpu\n", "2.1.0 conda-cpu"),
        (None, "torch==2.1.0+cu118\n", "2.1.0 conda-cpu"),
        ("A100", "--extra-index-url https://download.pytorch.org/whl/cu118\ntorch\n", "2.7.1 cu118 index"),
        ("RTX 5090", "--index-url https://download.pytorch.org/whl/cu118\ntorch\n", "2.16.0 cu132"),
        ("A100", "-f https://download.pytorch.org/whl/torch_stable.html\ntorch<2\n", "1.13.1 cu117"),
        ("A100", "torchvision==0.15.2\n", "2.0.1 cu117"),
        ("A100", "torchvision>=0.15\n", "2.16.0 cu132"),
        ("A100", "torchaudio<2.5\n", "2.4.1 cu121"),
        ("A100", "torchaudio==2.11.0\ntorchvision==0.27.1\n", "2.12.1 cu130"),
        ("A100", "torch==2.1.0\ntorchvision==0.15.2\n", "2.1.0 cu121"),
    ],
)
def test_a_requirements_file_narrows_the_plan(file, gpu, text, expected):
    assert build(*filter(None, [gpu]), requirements_file=file(text)) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("pytorch=2.1.0, pytorch-cuda=11.8, mkl, torchvision", "2.1.0 cu118 index"),
        ("pytorch=1.12.1, cudatoolkit=11.3", "1.12.1 cu113 index"),
        ("pytorch=1.12.1=py3.9_cuda11.3_cudnn8.3.2_0", "1.12.1 cu113 index"),
        ("pytorch=2.1, cpuonly", "2.1.2 cu121"),
    ],
)
def test_an_environment_yml_narrows_the_plan(file, lines, expected):
    path = file(f"channels: [pytorch, nvidia]\ndependencies: [{lines}]\n", "environment.yml")
    assert build("A100", requirements_file=path) == expected
    # The pytorch channel's builds, which newer MKL breaks, are never installed.
    assert not [each for each in recipe("A100", requirements_file=path)["packages"] if "torch" in each or "mkl" in each]


def test_a_cpu_file_on_a_gpu_host_is_told_how_to_get_the_cpu(file):
    reasons = "\n".join(plan("A100", requirements_file=file("torch==2.1.0+cpu\n"))["reasons"])
    assert "this host gets a GPU build; for the CPU, set `accelerator: cpu`" in reasons
    assert "not on PyPI" not in reasons


def test_a_papers_freeze_moves_to_a_newer_card_as_a_whole(file):
    path = file("torch==2.0.1\ntorchvision==0.15.2\ntriton==2.0.0\nnvidia-cudnn-cu11==8.5.0.96\ntqdm==4.66.1\n")
    refusal = planning.refusal("RTX 5090", framework="pytorch", requirements_file=path)
    assert planning.offered(refusal)[0] == "2.7"
    made = plan("RTX 5090", requirements_file=path, version="2.8")
    assert made["environments"][0]["requirements"] == ["torch==2.8.0", "torchvision", "tqdm==4.66.1", "numpy"]
    assert any("torchvision==0.23.0 takes the place of your torchvision==0.15.2" in each for each in made["reasons"])


def test_hashes_are_checked_only_against_the_files_that_they_describe(file):
    assert [*recipe("A100", requirements_file=file(f"torch==2.1.0{HASH}"))["hashes"]] == ["torch"]
    labelled = file(f"torch==2.1.0+cu121{HASH}")
    assert build("A100", requirements_file=labelled) == "2.1.0 cu121 index"
    assert [*recipe("A100", requirements_file=labelled)["hashes"]] == ["torch"]
    assert recipe("H100", requirements_file=file(f"torch==2.1.0+rocm5.6{HASH}"))["hashes"] == {}
    on_cpu = plan(requirements_file=file(f"torch==2.1.0{HASH}"))
    assert on_cpu["environments"][0]["internal"]["recipe"]["hashes"] == {}
    assert warning_codes(on_cpu) == ["hash-not-checked"]


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"variant": "cuda12"}, "cannot be 'cuda12'. Give auto, .*cu126"),
        ({"packages": ["torchvision @ https://example.org/torchvision.zip"]}, "would overwrite the PyTorch"),
        ({"options": {"catalog": {"pytorch_variants": [{"name": "x", "like": "cu126"}]}}}, "must start with a label"),
        ({"options": {"catalog": {"pytorch": [{"version": "2.16.0", "cuda": "14.0"}]}}}, "cuda lacks 14.0"),
    ],
)
def test_bad_input(details, message):
    with pytest.raises(StackError, match=message):
        plan("T4", **details)


def test_a_new_release_is_one_row():
    assert 'like: "2.16.0"' in planning.refusal("T4", framework="pytorch", version="2.17").message
    planned = environment("T4", options={"catalog": {"pytorch": [{"version": "2.17.0", "like": "2.16.0"}]}})
    assert (planned["version"], planned["measured"]) == ("2.17.0", False)


def asking(cards, driver=None, frameworks=("pytorch",), host=None, **variables):
    settings = Settings({"gpu_host_frameworks": [*frameworks], **variables}.get)
    return registry.plan_request(settings, facts(cards, driver=driver, **(host or {})))


def test_one_driver_serves_both_frameworks():
    both = {"frameworks": ["tensorflow", "pytorch"], "nvidia_driver_update": True}
    assert (
        planner.plan(asking(["A100"], "570.133.07", **both, pytorch_version="2.10"))["nvidia_driver"]["branch"] == "570"
    )
    assert planner.plan(asking(["A100"], "570.133.07", **both))["nvidia_driver"]["branch"] == "580"


def test_each_wheel_has_its_own_rocm_and_the_host_gets_none():
    made = planner.plan(asking(["MI210"], pytorch_environments=["new", {"name": "old", "version": "2.1"}]))
    assert [each["requirements"][0] for each in made["environments"]] == [
        "torch==2.14.1+rocm7.2",
        "torch==2.1.2+rocm5.6",
    ]
    assert (made["rocm"], made["internal"]["rocm"]["releases"]) == (None, [])
    assert made["environments"][0]["internal"]["recipe"]["rocm"]["folder"] == ""


def test_tensorflow_keeps_its_rocm_and_amdgpu_follows_the_newest():
    details = {"tensorflow_version": "2.16", "rocm_driver_dkms": True}
    alone = planner.plan(asking(["MI210"], frameworks=["tensorflow"], **details))
    both = planner.plan(asking(["MI210"], frameworks=["tensorflow", "pytorch"], **details))
    assert (both["rocm"], both["environments"][0]) == (alone["rocm"], alone["environments"][0])
    assert [each["internal"]["rocm_driver"]["sources"][0]["origin"] for each in (alone, both)] == ["6.4.2", "30.30"]


def test_someone_elses_amdgpu_stays():
    made = planner.plan(asking(["MI210"], host={"amdgpu_installed": "6.7.0-1"}))
    assert made["environments"][0]["requirements"][0] == "torch==2.9.1+rocm6.4"
    assert made["internal"]["rocm_driver"]["action"] == "keep"


def test_an_installed_variant_stays_when_the_driver_would_allow_another():
    (before,) = planner.plan(asking(["A100"], "550.127.05", pytorch_version="2.14"))["environments"]
    labels = before["internal"]["recipe"]["labels"]
    installed = [{"name": "pytorch", "generation": 1, "current": True, "labels": labels, "image": "", "computed": None}]
    request = asking(["A100"], "580.95.05", host={"environments": installed}, pytorch_version="2.14")
    assert planner.plan(request)["environments"][0]["requirements"][0] == "torch==2.14.1+cu126"


def test_a_lock_holds_the_variant_until_the_requirements_name_another():
    entries = plans.lock(asking(["A100"], "550.127.05", pytorch_packages=["torch==2.12.1"]))
    newer = asking(["A100"], "580.95.05", pytorch_packages=["torch==2.12.1"])
    assert following.follow(newer, entries, plans.HOST, "lock")[0]["environments"][0]["cuda"] == "12.6"
    with pytest.raises(RefusalError, match="cu132"):
        following.follow(
            asking(["A100"], "580.95.05", pytorch_packages=["torch==2.12.1+cu132"]), entries, plans.HOST, "lock"
        )


def test_trials_turn_to_the_index_last():
    draft = planner.draft(asking(["V100"], pytorch_packages=["timm"]))
    found = contenders.of(draft.solution.choices[0], draft.solution, draft.wishes)
    sources = [each.choice.candidate.build.source for each in found if each.choice.grade == "native"]
    assert sources == sorted(sources)
    assert {*sources} == {"pypi", "vendor"}


def test_versions_as_pytorch_and_conda_print_them():
    assert build("A100", version="2.1.0+cu118") == "2.1.0 cu118 index"
    assert build("A100", version="2.7.1+cpu") == "2.7.1 cu126"
    assert build("A100", packages=["torch==2.1.0.post100"]) == "2.1.0 cu121"


def test_a_pin_gives_way_to_the_patch_release_that_conda_has():
    made = plan(packages=["torch==2.7.1", "torchvision==0.22.1", "torchaudio==2.7.1"])
    assert made["environments"][0]["requirements"][:3] == ["torch==2.7.1", "torchvision", "torchaudio==2.7.1"]
    assert any("torchvision==0.22.0 takes the place of your torchvision==0.22.1" in each for each in made["reasons"])


def test_conda_packages_cannot_bring_a_second_torch():
    with pytest.raises(StackError, match="Move it to pytorch_packages"):
        plan("A100", conda_packages=["torchvision"])


def test_the_python_has_a_torchvision_and_its_reason_is_true():
    assert environment("A100", version="1.13", packages=["torchvision"])["python"] == "3.10"
    reasons = plan("A100", version="2.5")["reasons"]
    assert "pytorch: Python 3.12 is the newest on which this build has torch.compile." in reasons
    reasons = plan(version="2.13")["reasons"]
    assert "pytorch: Python 3.12 is the newest for which conda-forge has this build." in reasons


def test_refusals_about_variants_are_short_and_can_be_followed():
    assert "PyTorch 1.7.0 to 2.16.0 in 20 variants: each" in planning.refusal("K40", framework="pytorch").message
    refused = planning.refusal("V100", framework="pytorch", variant="cu130")
    assert refused.alternatives[0]["summary"].startswith('variant: "auto"')


@pytest.mark.parametrize(
    ("version", "driver", "warns"),
    [("2.0.1", "470.256.02", True), ("2.0.1", "535.183.01", False), ("1.13", "470.256.02", False)],
)
def test_a_driver_that_is_too_old_for_tritons_ptxas_is_foreseen(version, driver, warns):
    assert ("no-torch-compile" in warning_codes(plan("T4", driver=driver, version=version))) == warns


def test_an_extra_is_installed_from_a_wheel_and_named_where_conda_has_none():
    assert "torch[opt-einsum]" in recipe("T4", packages=["torch[opt_einsum]>=2"])["pip"]
    on_cpu = plan(packages=["torch[opt_einsum]>=2"])
    assert [each for each in on_cpu["reasons"] if "The extras [opt-einsum] are left out" in each]


def test_cupy_keeps_the_plan_to_its_cuda():
    assert build("A100", packages=["cupy-cuda12x"]) == "2.10.0 cu128"
    assert build("V100", packages=["cupy-cuda13x"]) == "companion"
