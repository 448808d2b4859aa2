"""PyTorch and JAX, as real environments answered, on made-up hosts. The tests on containers try the cures."""

import os
import sys
from types import SimpleNamespace

import pytest

from plugins.module_utils._in_env import driver_probe
from plugins.module_utils._in_env.jax_doctor_probe import JaxDoctorProbe
from plugins.module_utils._in_env.ladder_probe import LadderProbe
from plugins.module_utils._in_env.pytorch_doctor_probe import PyTorchDoctorProbe
from tests.lab.hardware import GTX_1060, H100, MI300X, RTX_3090, RTX_5090, RX_6700_XT, T4, V100
from tests.lab.patients import PREFIX

TORCH, JAX = "torch 2.16.0", "jax 0.12.1"
NO_KERAS = {"keras": None}
NO_IMAGE = "AcceleratorError: CUDA error: no kernel image is available for execution on the device"


def torch(patient, packages=(), **found):
    return patient.real(TORCH, packages={**NO_KERAS, **dict(packages)}, **found)


def jax(patient, packages=(), **found):
    return patient.real(JAX, packages={**NO_KERAS, **dict(packages)}, **found).logs()


def without_cuda(patient):
    own = patient.environments[-1]
    names = ("nvidia-", "triton", "jax-cuda")
    own["found"]["distributions"] = [
        each for each in own["found"]["distributions"] if not each["name"].startswith(names)
    ]
    own["found"].update(built_with_cuda=None, built_with_cudnn="", loaded=[], cudnn="")
    own["measured"] = None
    return patient


@pytest.mark.parametrize(("install", "name", "version"), [(torch, "pytorch", "2.16.0"), (jax, "jax", "0.12.1")])
def test_a_healthy_one(patient, install, name, version):
    install(patient.nvidia(T4)).diagnosis().is_healthy()
    (summary,) = patient.computes().diagnosis().is_healthy()["environments"]
    assert (summary[name], summary["verified"], summary.get("tensorflow")) == (version, True, None)


def test_pytorch_lists_a_v100_and_has_no_code_for_it(patient):
    torch(patient.nvidia(V100, flavor="proprietary")).fails(NO_IMAGE)
    patient.diagnosis().is_only(
        "gpu-too-old",
        "cudnn-too-new",
        "compute-failed",
        says=["PyTorch 2.16.0 has no code for", "is_available() is true"],
        fix=["nvidia-cudnn-cu13", "torch==2.10.0 torchvision==0.25.0", "site --become -e gpu_host_frameworks=pytorch"],
    )


def test_a_gtx_1060_gets_the_last_wheel_with_its_code(patient):
    torch(patient.nvidia(GTX_1060, flavor="proprietary")).diagnosis().has("gpu-too-old", fix="torch==2.7.1 ")


def test_an_old_pytorch_on_ampere(patient):
    patient.nvidia(RTX_3090).real("torch 1.7.1").fails(NO_IMAGE)
    patient.diagnosis().is_only("gpu-too-new", "compute-failed", says="7.5, and no PTX", fix="torch==1.7.1+cu110")


def test_the_default_pytorch_needs_driver_580(patient):
    torch(patient.nvidia(T4, version="550.54.14")).lists_none()
    patient.diagnosis().is_only(
        "driver-too-old",
        "gpu-not-listed",
        says="needs driver 580 or newer for CUDA 13",
        fix=["nvidia_driver_min_cuda=13.0", "Or keep the driver", "torch==2.10.0"],
    )


def test_a_cpu_build_of_pytorch(patient):
    without_cuda(torch(patient.nvidia(T4), {"torch": "2.16.0+cpu"}, build="cpu"))
    cure = [f"uninstall --python {PREFIX}/bin/python torch torchvision`", "python torch==2.16.0 "]
    patient.diagnosis().is_only("cpu-only-build", says="torch 2.16.0+cpu has no GPU support", fix=cure)


@pytest.mark.parametrize(
    ("card", "driver", "cure"),
    [
        (T4, "580.82.07", ["jax[cuda13]==0.12.1"]),
        (T4, "550.54.14", ["jax[cuda12]==0.12.1"]),
        (V100, "580.82.07", ["jax[cuda12]==0.12.1", "nvidia-cudnn-cu12==9.10.2.21"]),
    ],
)
def test_jax_without_its_plugin(patient, card, driver, cure):
    without_cuda(jax(patient.nvidia(card, version=driver, flavor="proprietary"), build="cpu"))
    patient.diagnosis().is_only("cpu-only-build", says="brings no plugin", fix=cure)


def test_the_pytorch_from_pypi_on_amds_card(patient):
    torch(patient.amd(MI300X)).diagnosis().is_only("wrong-vendor-build", fix=["--index-url", "/whl/rocm"])


def test_a_rocm_build_without_code_for_the_chip(patient):
    targets = ["gfx90a:xnack-", "gfx942", "gfx1030", "gfx1100"]
    without_cuda(torch(patient.amd(RX_6700_XT), build="rocm", built_for=targets))
    patient.diagnosis().is_only("gfx-unsupported", says="only for gfx90a gfx942", fix="HSA_OVERRIDE_GFX_VERSION=10.3.0")
    patient.environments[0]["variables"] = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    patient.diagnosis().is_healthy()


def test_companions_of_another_pytorch_are_not_taken_for_missing_cuda(patient):
    result = patient.nvidia(T4).real("torch with older companions", packages=NO_KERAS).computes().diagnosis()
    assert result.codes == [["torchvision-mismatch"], ["torchaudio-mismatch"]]
    result.has("torchvision-mismatch", says="torchvision::nms does not exist", fix="<=0.29.2")
    result.has("torchaudio-mismatch", says="libcudart.so.12", fix="2.11.1")
    assert result.result["environments"][0]["verified"]


def test_a_companion_that_imports_all_the_same_comes_again_from_the_index_of_its_torch(patient):
    packages = {"torch": "2.10.0+cu126", "torchvision": None, "torchaudio": "2.11.0"}
    torch(patient.nvidia(T4), packages, pytorch="2.10.0+cu126")
    cure = ["/whl/cu126 ", "torchaudio==2.10.0"]
    patient.diagnosis().is_only("torchaudio-mismatch", severity="warning", fix=cure)


def test_numpy_2_under_an_old_release(patient):
    patient.real("jax 0.4.23 with numpy 2").diagnosis().is_only("numpy-clash", "compute-failed", fix="'numpy<2'")
    patient.environments.clear()
    torch(patient, {"torch": "2.2.2", "torchvision": None}, pytorch="2.2.2+cu121")
    patient.fails("RuntimeError: Numpy is not available", "arrays")
    patient.diagnosis().is_only("numpy-clash", "import-failed", fix="'numpy<2'")


def test_pytorch_without_numpy(patient):
    patient.real("torch without numpy").diagnosis().is_only("numpy-missing", severity="warning", fix=" numpy ")


def test_jax_ahead_of_its_plugin_crashes_with_or_without_a_card(patient):
    patient.real("jax ahead of its plugin", packages=NO_KERAS)
    cure = "jax==0.12.1 jaxlib==0.12.1 jax-cuda12-plugin==0.12.1"
    assert patient.diagnosis().codes == [["jax-parts-mismatch", "compute-failed"], ["no-gpu"]]
    patient.nvidia(T4).diagnosis().is_only("jax-parts-mismatch", "gpu-not-listed", says="jaxlib 0.12.2", fix=cure)


def test_jax_without_cudnn_gets_one_that_serves_its_card(patient):
    patient.nvidia(V100, flavor="proprietary").real("jax without cudnn", packages=NO_KERAS, listed=0)
    cure = "'jax[cuda12]==0.12.1' nvidia-cudnn-cu12==9.10.2.21"
    patient.diagnosis().is_only("cuda-library-missing", "gpu-not-listed", says="libcudnn.so", fix=cure)


def test_the_cudnn_that_pip_gives_jax_has_dropped_volta(patient):
    jax(patient.nvidia(V100, flavor="proprietary")).fails("XlaRuntimeError: UNKNOWN: CUDNN_STATUS_EXECUTION_FAILED")
    patient.diagnosis().is_only("cudnn-too-new", "compute-failed", says="9.29.0", fix="'nvidia-cudnn-cu12<9.11'")


@pytest.mark.parametrize(("install", "cure"), [(torch, "cu13==9.28.*"), (jax, "cu12==9.10.*")])
def test_a_system_cudnn_comes_first(patient, install, cure):
    variables = {"LD_LIBRARY_PATH": "/usr/local/cuda/lib64"}
    install(patient.nvidia(T4), variables=variables, cudnn="9.1.0", loaded=["/usr/local/cuda/lib64/libcudnn.so.9"])
    finding = patient.diagnosis().is_only("cuda-library-shadowed", "cudnn-too-old", fix="off LD_LIBRARY_PATH")
    assert cure in finding["consequences"][0]["fix"]


def test_two_cuda_majors_are_told_once_and_explain_either_framework(patient):
    patient.nvidia(T4).real("torch beside jax", packages=NO_KERAS).lists_none()
    finding = patient.diagnosis().is_only(
        "several-cuda-majors",
        "gpu-not-listed",
        says="nvidia-cudnn-cu12 9.29.0.40 and nvidia-cudnn-cu13",
        fix=["JAX 0.12.1 is for CUDA 12", " jax-cuda12-plugin ", "python torch==2.16.0`"],
    )
    assert finding["consequences"][0]["title"].startswith("JAX lists no GPU")


def test_the_other_cuda_has_broken_the_import_of_pytorch(patient):
    patient.nvidia(T4).real("torch beside jax", packages=NO_KERAS).environments.reverse()
    patient.fails("ImportError: libtorch_cuda.so: undefined symbol: ncclCommShrink", "importing")
    patient.diagnosis().is_only("several-cuda-majors", "import-failed", fix="PyTorch 2.16.0 is for CUDA 13")


def test_in_a_python_with_two_frameworks_each_finding_says_which_it_is_about(patient):
    jax(patient.nvidia(V100, flavor="proprietary").tensorflow())
    result = patient.diagnosis()
    assert result.is_only("cudnn-too-new")["title"] == "The card is too old for this cuDNN, in JAX"
    releases = [(each.get("tensorflow"), each.get("jax")) for each in result.result["environments"]]
    assert releases == [("2.19.1", None), (None, "0.12.1")]


def test_a_cpu_build_beside_a_gpu_build_is_meant(patient):
    torch(patient.nvidia(T4).tensorflow(build="cpu")).computes().diagnosis().is_healthy()


def test_triton_beside_a_tensorflow_that_it_crashes(patient):
    patient.tensorflow("2.21.0", "cpu")
    patient.environments[0]["found"]["distributions"].append({"name": "triton", "version": "3.9.0", "folder": PREFIX})
    patient.diagnosis().is_only("triton-clash", severity="warning", fix="import triton")
    patient.environments[0]["found"]["tensorflow"] = "2.22.0"
    patient.diagnosis().is_healthy()


@pytest.mark.parametrize(
    ("error", "variables", "cure"),
    [
        ("gcc is not on the PATH", {}, "apt-get install g++"),
        ("/usr/bin/gcc says: fatal error: Python.h: No such file or directory", {}, "apt-get install python3.13-dev"),
        ("icc is not on the PATH", {"CC": "icc"}, "unset CC"),
    ],
)
def test_no_compiler_for_triton(patient, error, variables, cure):
    torch(patient.nvidia(T4), variables=variables).fails(error, "compilers").computes()
    patient.diagnosis().is_only("compiler-missing", severity="warning", says="From PyTorch 2.14", fix=cure)


def test_a_missing_compiler_is_blamed_only_where_the_error_names_it(patient):
    torch(patient.nvidia(T4)).fails("gcc is not on the PATH", "compilers").fails("RuntimeError: something else")
    assert patient.diagnosis().codes == [["compute-failed"], ["compiler-missing"]]
    patient.fails("RuntimeError: Failed to find C compiler. Please specify via CC environment variable")
    patient.diagnosis().is_only("compiler-missing", "compute-failed")


def test_triton_does_not_find_the_driver(patient):
    torch(patient.nvidia(T4)).fails("AssertionError: libcuda.so cannot found!", "compiling").computes()
    patient.diagnosis().is_only("compile-failed", severity="warning", fix="ldconfig")


def test_tritons_ptxas_is_too_new_for_the_driver(patient):
    torch(patient.nvidia(T4)).fails("RuntimeError: Triton Error [CUDA]: device kernel image is invalid", "compiling")
    patient.computes().diagnosis().is_only("compile-failed", severity="warning", fix="TRITON_PTXAS_PATH")


def test_an_executable_stack_is_cleared_in_the_file_itself(patient):
    torch(patient).fails("ImportError: libtorch_cpu.so: cannot enable executable stack as shared", "importing")
    patient.diagnosis().is_only("executable-stack", "import-failed", fix="site-packages/torch/lib/libtorch_cpu.so`")


def test_an_mkl_that_is_too_new(patient):
    torch(patient.nvidia(T4), conda=True)
    patient.fails("ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", "importing")
    patient.diagnosis().is_only("mkl-too-new", "import-failed", fix="'mkl<2024.1'")


def test_a_known_defect_is_blamed_only_where_the_error_names_its_package(patient):
    torch(patient, {"torch": "2.1.2", "torchvision": None}, pytorch="2.1.2+cu121")
    patient.diagnosis().is_only("known-defect", severity="warning", says="setuptools 84", fix="'setuptools<70'")
    assert patient.fails("RuntimeError: something else").diagnosis().codes == [["compute-failed"], ["known-defect"]]
    patient.fails("ImportError: setuptools is too new").diagnosis().is_only("known-defect", "compute-failed")


def test_what_no_package_cures_is_a_note(patient):
    torch(patient.nvidia(GTX_1060, flavor="proprietary"), {"torch": "2.7.1", "torchvision": None}, pytorch="2.7.1")
    assert "TORCHDYNAMO_DISABLE" in patient.computes().diagnosis().is_healthy()["notes"][0]


@pytest.mark.parametrize(("name", "backend"), [(TORCH, "torch"), (JAX, "jax")])
def test_keras_without_its_back_end(patient, name, backend):
    patient.nvidia(T4).real(name)
    patient.diagnosis().is_only("keras-backend-missing", severity="warning", fix=f"KERAS_BACKEND={backend}")
    patient.environments[0]["found"]["keras_backend"] = backend
    patient.diagnosis().is_healthy()


def test_a_variable_keeps_jax_on_the_cpu(patient):
    jax(patient.nvidia(RTX_5090), variables={"JAX_PLATFORMS": "cpu"}).lists_none()
    patient.diagnosis().is_only("jax-platform-chosen", "gpu-not-listed", fix="unset JAX_PLATFORMS")


def test_jax_meets_a_ptxas_that_miscompiles(patient):
    jax(patient.nvidia(H100), ptxas="/usr/local/cuda/bin/ptxas", ptxas_version="12.4.131").computes()
    patient.diagnosis().is_only("ptxas-miscompiles", severity="warning", fix="'nvidia-cuda-nvcc-cu12>=12.6.85'")


def test_an_environment_of_ours_is_never_told_to_use_pip(patient):
    torch(patient.nvidia(V100, flavor="proprietary")).environments[0]["ours"] = True
    assert "pip" not in patient.diagnosis().has("gpu-too-old", fix="gpu_host_frameworks=pytorch")["fix"]


def probe_beside_a_busy_card(kind, monkeypatch):
    """The driver offers three cards, of which the first is busy."""
    cards = [{"address": each} for each in ("busy", "second", "third")]
    monkeypatch.setattr(driver_probe, "look", lambda __: {"devices": cards})
    monkeypatch.setattr(os, "environ", {})
    probe = kind({"avoid": ["busy"]})
    probe._cuda, probe.np = True, "NumPy"
    return probe


def test_pytorch_computes_only_on_the_free_cards(monkeypatch):
    probe = probe_beside_a_busy_card(PyTorchDoctorProbe, monkeypatch)
    probe.torch = SimpleNamespace(cuda=SimpleNamespace(is_available=lambda: True, device_count=lambda: 3))
    monkeypatch.setattr(LadderProbe, "compute", LadderProbe._named_devices)
    assert (probe.devices(), probe.compute()) == ({"listed": 3}, {"cuda:1": "second", "cuda:2": "third"})


@pytest.mark.parametrize("obeys", [True, False])
def test_jax_is_kept_off_a_busy_card_before_it_lists_any(monkeypatch, obeys):
    probe, options, listed = probe_beside_a_busy_card(JaxDoctorProbe, monkeypatch), {}, []

    def local_devices():
        listed.append(options["jax_cuda_visible_devices"])
        return [SimpleNamespace(platform="gpu")] * 2

    probe.jax = SimpleNamespace(config=SimpleNamespace(update=options.__setitem__), local_devices=local_devices)
    bridge = SimpleNamespace(_options_from_jax_configs=lambda platform: {"visible_devices": [1, 2]} if obeys else {})
    monkeypatch.setitem(sys.modules, "jax._src.xla_bridge", bridge)
    monkeypatch.setattr(LadderProbe, "compute", LadderProbe._named_devices)
    probe.devices()
    assert (listed, probe.compute()) == ((["1,2"], {"gpu:0": "second", "gpu:1": "third"}) if obeys else ([], {}))
