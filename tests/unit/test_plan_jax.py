"""JAX's ceilings and traps, each with its right value."""

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._frameworks.jax.tables import JaxTables
from plugins.plugin_utils._frameworks.registry import load_catalog
from tests.lab import plans
from tests.unit import planning
from tests.unit.planning import offered, warning_codes

BUILDS = load_catalog().of(JaxTables).builds
OLD_CUDNN = "nvidia-cudnn-cu12==9.10.2.21"


def plan(*gpus, **details):
    return planning.plan(*gpus, framework="jax", **details)


def environment(*gpus, **details):
    return plan(*gpus, **details)["environments"][0]


def refusal(*gpus, **details):
    return planning.refusal(*gpus, framework="jax", **details)


def build(*gpus, **details):
    return environment(*gpus, **details)["requirements"][0]


def test_the_newest_release_is_the_newest_with_a_plugin():
    assert environment()["requirements"] == ["jax==0.12.1", "jaxlib==0.12.1"]
    refused = refusal("A100", version="0.12.2")
    assert (refused.code, offered(refused)[0]) == ("unknown-version", "0.12")
    assert "once its GPU plugin is published" in refused.message


@pytest.mark.parametrize(
    ("gpus", "driver", "variant"),
    [
        (["T4"], "580.82.07", "cuda13"),
        (["A100"], "575.57.08", "cuda12"),
        (["A100"], "525.60.13", "cuda12"),
        (["V100"], "580.82.07", "cuda12"),
        (["V100", "H100"], "580.82.07", "cuda12"),
        (["GTX 980"], "580.82.07", "cuda12"),
        (["RTX 5090"], "570.86.10", "cuda12"),
    ],
)
def test_cuda_13_needs_turing_and_driver_580(gpus, driver, variant):
    found = environment(*gpus, host={"nvidia_driver": driver})
    wheels = [f"jax[{variant}]", "jaxlib", f"jax-{variant}-plugin", f"jax-{variant}-pjrt"]
    assert (found["requirements"], found["grade"]) == ([f"{each}==0.12.1" for each in wheels], "native")


def test_what_no_release_serves():
    assert refusal("K80").code == "gpu-too-old"
    on_470 = {"host": {"nvidia_driver": "470.256.02"}, "options": {"nvidia_driver_branch": "keep"}}
    assert refusal("A100", **on_470).code == "driver-too-old"
    assert refusal(host={"cpu_flags": ["sse4_2"]}).code == "cpu-instructions"
    assert refusal(version="0.4.32").code == "known-defect"
    assert environment("GTX 750 Ti")["grade"] == "unproven"


@pytest.mark.parametrize(("python", "version"), [("3.9", "0.4.30"), ("3.10", "0.6.2"), ("3.11", "0.10.2")])
def test_each_python_has_its_last_release(python, version):
    assert environment("A100", python=python)["version"] == version


def test_an_old_glibc_has_its_last_release():
    assert environment(host={"glibc": "2.17"})["version"] == "0.7.0"
    found = environment("V100", host={"glibc": "2.17"})
    assert (found["version"], found["constraints"]) == ("0.5.3", ["nvidia-cudnn-cu12<9.5.1"])


def test_aarch64_has_the_plugins_that_were_published_and_that_have_a_cudnn():
    arm = {"arch": "aarch64"}
    assert build("H100", host=arm) == "jax[cuda13]==0.12.1"
    assert build("H100", host=arm, version="0.4") == "jax[cuda12]==0.4.37"
    assert refusal("H100", host=arm, version="0.4.28").code == "machine-type"
    assert build(host=arm, version="0.4.38") == "jax==0.4.38"


@pytest.mark.parametrize(
    ("gpus", "version", "constraints"),
    [
        (["V100"], "auto", [OLD_CUDNN]),
        (["T4"], "auto", []),
        (["GTX 980"], "auto", [OLD_CUDNN, "nvidia-nccl-cu12<=2.26.2"]),
        (["P100"], "0.5", ["nvidia-cudnn-cu12<=9.10.2.21"]),
        (["V100"], "0.4.28", []),
        (["B200"], "auto", ["nvidia-cublas>=13.2"]),
        (["RTX 5090"], "auto", []),
        (["H100"], "0.4.34", ["nvidia-cuda-nvcc-cu12>=12.6.85"]),
        (["A100"], "0.4.35", ["nvidia-cuda-nvcc-cu12==12.6.85"]),
        (["A100"], "0.4.25", ["numpy<2", "nvidia-cudnn-cu12<9"]),
        ([], "0.4.23", ["numpy<2", "scipy<1.13"]),
        ([], "0.4.26", []),
    ],
)
def test_bounds(gpus, version, constraints):
    assert environment(*gpus, version=version)["constraints"] == constraints


def test_a_pin_of_a_faulty_ptxas_gives_way():
    found = plan("H100", version="0.4.30", packages=["nvidia-cuda-nvcc-cu12==12.5.82"])
    assert "nvidia-cuda-nvcc-cu12==12.5.82" not in found["environments"][0]["requirements"]
    assert "pin-replaced" in warning_codes(found)


def test_blackwell():
    found = plan("B200", host={"nvidia_driver": "570.86.10"})
    assert found["environments"][0]["grade"] == "unproven"
    assert any("corrupt data" in each["message"] for each in found["warnings"])
    assert build("B200", packages=["jax[cuda12]"]) == "jax[cuda13]==0.12.1"
    assert [environment("RTX 5090", version=each)["grade"] for each in ("0.5", "0.6")] == ["unproven", "native"]


@pytest.mark.parametrize(("version", "parts"), [("0.4.35", "0.4.34"), ("0.4.37", "0.4.36"), ("0.5.2", "0.5.1")])
def test_a_release_takes_the_jaxlib_that_its_extra_pins_and_the_same_plugin(version, parts):
    found = environment("V100", version=version)["requirements"][1:]
    assert found == [f"{each}=={parts}" for each in ("jaxlib", "jax-cuda12-plugin", "jax-cuda12-pjrt")]


def test_rocm_always_pins_a_plugin_that_has_its_pjrt():
    found = plan("MI300X", packages=["jax[rocm7]"])
    assert found["environments"][0]["requirements"] == [
        f"{each}==0.12.0" for each in ("jax", "jaxlib", "jax-rocm7-plugin", "jax-rocm7-pjrt")
    ]
    assert found["rocm"]["version"] == "7.2"
    assert [refusal("MI300X", version=each).code for each in ("0.12.1", "0.9.0")] == ["unknown-version"] * 2


@pytest.mark.parametrize(
    ("rocm", "plugin"),
    [
        ("6.0", "jax-rocm60-plugin==0.4.35"),
        ("6.4", "jax-rocm60-plugin==0.5.0"),
        ("7.0", "jax-rocm7-plugin==0.6.0"),
        ("7.1", "jax-rocm7-plugin==0.7.1"),
        ("10.2", "jax-rocm10-plugin==0.11.2+rocm10.2.0"),
    ],
)
def test_each_rocm_has_its_last_release(rocm, plugin):
    assert plugin in environment("MI300X", options={"rocm_driver_version": rocm})["requirements"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["jax[cuda12_pip]"], "jax[cuda12]==0.12.1"),
        (["jax[cuda]<0.7"], "jax[cuda12]==0.6.2"),
        (["jax[cuda12-local]==0.9.0"], "jax[cuda12]==0.9.0"),
        (["jax[cuda11_pip]==0.4.25"], "jax[cuda12]==0.4.25"),
        (["jax[cpu]"], "jax[cuda13]==0.12.1"),
        (["jax", "jaxlib==0.4.25+cuda12.cudnn89"], "jax[cuda12]==0.4.25"),
        (["jax==0.4.25", "jaxlib==0.4.23+cuda11.cudnn86"], "jax[cuda12]==0.4.25"),
        (["jax==0.4.37", "jaxlib==0.4.36", "jax-cuda12-plugin==0.4.36"], "jax[cuda12]==0.4.37"),
        (["jax==0.4.35", "jaxlib==0.4.34", "jax-cuda12-pjrt==0.4.35"], "jax[cuda12]==0.4.35"),
        (["jax-cuda12-plugin[with-cuda]==0.8.1"], "jax[cuda12]==0.8.1"),
    ],
)
def test_a_papers_lines_narrow_the_plan(lines, expected, tmp_path):
    file = tmp_path / "requirements.txt"
    file.write_text("\n".join(["-f https://storage.googleapis.com/jax-releases/jax_cuda_releases.html", *lines]))
    for settings in ({"packages": lines}, {"requirements_file": str(file)}):
        found = environment("A100", **settings)["requirements"]
        assert found[0] == expected
        assert len({each for each in found if each.startswith("jaxlib==")}) == 1


def test_a_freeze_from_a_gpu_serves_a_cpu_host(tmp_path):
    file = tmp_path / "requirements.txt"
    file.write_text("jax==0.6.2\njaxlib==0.6.2\njax-cuda12-plugin==0.6.2\nnvidia-cudnn-cu12==9.8.0.87\n")
    assert {*environment(requirements_file=str(file))["requirements"]} == {"jax==0.6.2", "jaxlib==0.6.2"}


def test_every_plugin_on_pypi_for_cuda_is_measured():
    on_cuda = [row for row in BUILDS.values() if row.accelerator == "cuda"]
    assert all(row.measured and row.machine_code for row in on_cuda)
    assert BUILDS["0.4.23+cuda12"].machine_code == ["5.0", "6.0", "7.0", "8.0", "9.0"]
    assert BUILDS["0.12.1+cuda13"].machine_code == ["7.5", "8.0", "9.0", "10.0", "11.0", "12.0"]


def test_a_user_adds_a_build():
    catalog = {"jax": [{"name": "0.13.0+cuda12", "like": "0.5.2+cuda12"}]}
    found = environment("A100", options={"catalog": catalog})
    assert (found["requirements"][1], found["measured"]) == ("jaxlib==0.13.0", False)
    for name, fix in (("0.13.0", "Give the release and its variant"), ("0.13.0+cuda14", "jax_toolkits")):
        with pytest.raises(StackError, match=fix):
            load_catalog({"jax": [{"name": name, "like": "0.12.1+cuda12"}]})


@pytest.mark.parametrize(
    ("version", "package", "bound"),
    [("0.4.30", "flax", "flax<0.10.4"), ("0.4.24", "orbax-checkpoint", "orbax-checkpoint<0.5.15")],
)
def test_companions_whose_metadata_lies(version, package, bound):
    assert bound in environment(version=version, packages=[package])["constraints"]
    assert environment(version="0.4.33", packages=[package])["constraints"] == []


def test_an_extra_counts_in_any_letter_case():
    made = plans.plan({"host": {"gpus": ["A100"]}, "environments": [{"framework": "jax", "packages": ["JAX[CUDA12]"]}]})
    assert made["environments"][0]["requirements"][0] == "jax[cuda12]==0.12.1"


def test_extras_for_a_feature_are_installed_and_locked_and_those_for_a_build_are_not():
    planned = environment("A100", packages=["jax[cuda12-local,k8s]>=0.5"])
    assert planned["requirements"][0] == "jax[cuda12]==0.12.1"
    assert planned["requirements"][-1] == "jax[k8s]"
    assert planned["internal"]["for_lock"]["pip"] == ["jax[k8s]"]


@pytest.mark.parametrize("major", [12, 13])
def test_cupy_chooses_the_variant(major):
    assert build("A100", packages=[f"cupy-cuda{major}x"]) == f"jax[cuda{major}]==0.12.1"


@pytest.mark.parametrize(("version", "python"), [("0.7.2", "3.13"), ("0.8.1", "3.14")])
def test_flax_gets_a_python_on_which_it_imports(version, python):
    assert environment(version=version, packages=["flax"])["python"] == python
