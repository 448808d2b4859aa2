"""Personal environments on a framework that has parts which must match its build, with a real pip."""

import pytest

from tests.lab.shared_environment import SharedEnvironment, own_packages

TORCH = {"labels": {"framework": "pytorch", "version": "2.10.0"}, "parts": ["torchvision", "torchaudio"]}
MATCHED = ["torchvision==0.25.*", "torchaudio==2.10.*"]
PROJECTS = ["torch", "torchvision", "torchaudio"]
SOURCES = {
    "own index": {"own_indexes": [{"mirror": "pytorch", "path": "cu126", "projects": PROJECTS}]},
    "conda": {"from_conda": [{"project": each, "version": "0", "spec": each} for each in PROJECTS]},
}


@pytest.fixture
def lab(tmp_path):
    lab = SharedEnvironment(tmp_path)
    for torch, vision in (("2.10.0", "0.25.0"), ("2.11.0", "0.26.0")):
        lab.publish("torch", torch, module="torch/__init__.py")
        lab.publish("torchvision", vision, requires=[f"torch=={torch}"])
        lab.publish("torchaudio", torch)  # PyPI's 2.11.0 names no torch either.
    lab.publish("timm", "1.0", requires=["torch", "torchvision"])
    return lab


def test_beside_pypis_build_pip_gets_the_matching_parts(lab):
    lab.build("torch-2.10.0", constraints=MATCHED, **TORCH)
    mine = lab.create("mine")
    lab.out(mine / "bin/pip", "install", "timm", "torchaudio")
    assert own_packages(mine) == ["timm-1.0", "torchaudio-2.10.0", "torchvision-0.25.0"]
    lab.run(mine / "bin/pip", "install", "torch==2.11.0").failed_with("PyTorch 2.10.0 comes from the shared")


@pytest.mark.parametrize("source", SOURCES)
def test_beside_another_build_pip_uses_the_shared_parts_and_takes_none_from_pypi(lab, source):
    lab.build("torch-2.10.0", "torchvision-0.25.0", constraints=MATCHED, **TORCH, **SOURCES[source])
    mine = lab.create("mine")
    lab.out(mine / "bin/pip", "install", "--upgrade", "timm", "torchvision")
    lab.run(mine / "bin/pip", "install", "torchaudio").failed_with(
        "has no torchaudio that is built for the PyTorch 2.10.0", "Ask your administrator", "allow"
    )
    assert own_packages(mine) == ["timm-1.0"]


def test_a_package_may_pin_a_build_whose_version_ends_in_condas_build_number(lab):
    lab.publish("torch", "2.10.0.post104", module="torch/__init__.py")
    lab.publish("nets", "1.0", requires=["torch==2.10.0"])
    lab.build("torch-2.10.0.post104", constraints=MATCHED, **TORCH, **SOURCES["conda"])
    mine = lab.create("mine")
    lab.out(mine / "bin/pip", "install", "nets")
    assert own_packages(mine) == ["nets-1.0"]


def test_the_wheels_of_a_framework_that_comes_as_several_stay_together(lab):
    lab.publish("jax", "0.9.0", module="jax/__init__.py")
    for version in ("0.9.0", "0.9.1"):
        lab.publish("jax_cuda12_plugin", version)
    labels = {"framework": "jax", "version": "0.9.0"}
    lab.build("jax-0.9.0", "jax_cuda12_plugin-0.9.0", labels=labels, parts=["jax-cuda12-plugin"])
    mine = lab.create("mine")
    lab.run(mine / "bin/pip", "install", "jax-cuda12-plugin==0.9.1").failed_with("JAX 0.9.0 comes from the shared")
    lab.out(
        mine / "bin/pip", "install", "--no-deps", "--prefix", (mine / "lib").resolve().parent, "-I", "jax-cuda12-plugin"
    )
    assert "ImportError: jax-cuda12-plugin 0.9.1 was" in lab.run(mine / "bin/python", "-c", "import jax").output
