"""What an environment loads and requires of ROCm, with the real loader on the lab's stand-ins for AMD's files."""

import importlib
import json
import random
import shutil
import subprocess
import sys
import venv

import pytest

from plugins.module_utils._envs import finishing, inventory, old_hooks, rocm_libraries
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._in_env import kfd_probe
from plugins.module_utils._verify import rocm
from plugins.plugin_utils._catalog.catalog import Catalog
from tests.lab import release
from tests.unit.planning import environment, plan, request
from tools.bootstrap import CHECKOUT

sys.path.append(str(CHECKOUT / "tests/lab/repositories"))  # They import each other as a vendor's server runs them.
amd, amd_libraries, amd_wheels, formats = map(
    importlib.import_module, ("amd", "amd_libraries", "amd_wheels", "formats")
)

CATALOG = Catalog.load()
AS_WHEELS = [
    (row.version, wheel.partition("+")[0])
    for row in CATALOG.rocm.values()
    if CATALOG.comes_as_wheels(row)
    for wheel in row.wheels
]
IMPORT = "try: import tensorflow\nexcept ImportError as error: print(error)\nprint(open('/proc/self/maps').read())"
BY_RELEASE_1 = """
import json, pathlib, sys
from plugins.module_utils._envs import generation, layout, recipe, runtime
from plugins.plugin_utils._plan import planner
internal = planner.plan(json.loads(sys.argv[2]))["environments"][0]["internal"]
wanted = recipe.Recipe(**{key: internal[key] for key in ("preload", "rocm", "labels")})
target = generation.Generation(layout.Layout(pathlib.Path(sys.argv[1])), "a", 1)
runtime.install_startup(target, wanted)
target.finish(wanted, {"conda": [], "pip": []})
"""


def options(version, **run):
    return {"rocm_driver_version": version, "run": {"by": "site", **run}}


def recipe_for(version, tensorflow, **changes):
    planned = environment("MI300X", version=tensorflow, options=options(version))["internal"]["recipe"]
    return Recipe(preload=planned["preload"], rocm={**planned["rocm"], **changes}, labels=planned["labels"])


def unpacked(root, files):
    target = Generation(Layout(root), "a", 1)
    venv.create(target.prefix, symlinks=True)
    target.workspace.mkdir(parents=True)
    formats.lay_out({"lib/libatomic.so.1": formats.Code("", "libatomic.so.1")}, target.prefix)  # As conda brings it.
    formats.lay_out(files, target.site_packages)
    return target


def built(root, recipe, files):
    target = unpacked(root, files)
    finishing.install_startup(target, recipe)
    inventory.take(target)
    target.finish(recipe, {"conda": [], "pip": []}, 0)
    return target


def wheels(version, tensorflow):
    parts = (amd_wheels.rocm_files(version, part) for part in ("core", "libraries"))
    return {**amd_wheels.tensorflow_files(tensorflow, version), **next(parts), **next(parts)}


def on_classic(root, version, tensorflow, built_for=None, **details):
    """With the packages that the role would ask for, and those that they depend on."""
    (wanted,) = plan("MI300X", version=tensorflow, options=options(version))["internal"]["rocm"]["releases"]
    packages = {each.name: each for each in amd.classic(version)}
    names = list(dict.fromkeys(name for part in wanted["parts"] for name in part["packages"]))
    for name in names:
        names += [need for need in packages[name].needs if need not in names]
        formats.lay_out(packages[name].files, root)
    folder = root / f"opt/rocm-{version}"
    files = amd_wheels.tensorflow_files(tensorflow, built_for or version, **details)
    return built(root / "root", recipe_for(version, tensorflow, folder=str(folder)), files), folder


def python(target, *arguments, **env):
    return subprocess.run([target.python, *arguments], env=env, capture_output=True, text=True, check=True).stdout


def imported(target, **env):
    """What the import says, and the files that the process then has mapped."""
    said, *maps = python(target, "-c", IMPORT, **env).splitlines()
    return said, {line.split()[-1] for line in maps if ".so" in line}


def unfit(target, **env):
    return rocm.unfit(target, lambda *libraries: json.loads(python(target, kfd_probe.__file__, *libraries, **env)))


@pytest.mark.parametrize(("version", "tensorflow"), AS_WHEELS)
def test_tensorflow_finds_its_libraries_and_xla_its_compiler_in_amds_wheels(tmp_path, version, tensorflow):
    target = built(tmp_path, recipe_for(version, tensorflow), wheels(version, tensorflow))
    said, maps = imported(target)
    assert (said, unfit(target)) == (f"a stand-in for ROCm {version}", None)
    assert ("librocm_smi64.so.1" in "".join(maps)) == (version in ("7.14.1", "10.0.0"))
    assert [path for path in maps if "libatomic" in path] in ([], [f"{target.prefix}/lib/libatomic.so.1"])
    use = "cd $ROCM_PATH && llvm/bin/ld.lld && /bin/cat amdgcn/bitcode/ockl.bc"
    assert python(target, "-c", f"import os; os.system({use!r})") == "stand-in"


def test_paths_from_a_login_script_do_not_lead_xla_to_another_rocm(tmp_path):
    target = built(tmp_path, recipe_for("10.2", "2.21"), wheels("10.2.0", "2.21"))
    assert unfit(target, ROCM_PATH="/old", HIP_DEVICE_LIB_PATH="/old/amdgcn/bitcode", LLVM_PATH="/old/llvm") is None


def test_an_image_that_keeps_its_rocm_elsewhere_keeps_its_own_path(tmp_path):
    target = built(tmp_path, recipe_for("10.2", "2.21", folder=str(tmp_path / "none"), parts=[]), {})
    assert python(target, "-c", "import os; print(os.environ['ROCM_PATH'])", ROCM_PATH="/own") == "/own\n"
    assert unfit(target) is None


@pytest.mark.parametrize(
    ("lost", "phrase"),
    [
        ("_rocm_sdk_core/lib/libhiprtc-builtins.so.7", "libhiprtc-builtins.so.7 is missing"),
        ("_rocm_sdk_libraries/lib/libhipfft.so.0", "libhipfft.so (from the wheel rocm[libraries]) is missing"),
        ("_rocm_sdk_libraries/lib/librocfft.so.0", "does not load: librocfft.so.0: cannot open shared object file"),
        ("_rocm_sdk_core/lib/llvm/amdgcn/bitcode/ocml.bc", "XLA does not find ocml.bc"),
        ("_rocm_sdk_core/lib/llvm/bin/ld.lld", "XLA does not find ld.lld"),
    ],
)
def test_a_file_that_went_missing_is_named(tmp_path, lost, phrase):
    target = built(tmp_path, recipe_for("10.2", "2.21"), wheels("10.2.0", "2.21"))
    (target.site_packages / lost).unlink()
    assert phrase in unfit(target)


@pytest.mark.parametrize(("version", "tensorflow"), [("6.4.2", "2.18"), ("7.1.0", "2.20"), ("7.2.0", "2.20")])
def test_the_roles_packages_hold_all_that_the_wheel_needs(tmp_path, version, tensorflow):
    target, __ = on_classic(tmp_path, version, tensorflow)
    assert (imported(target)[0], unfit(target)) == (f"a stand-in for ROCm {version}", None)


@pytest.mark.parametrize("version", sorted({version for version, __ in AS_WHEELS}))
def test_the_role_asks_of_the_core_sdk_only_what_it_has(tmp_path, version):
    formats.lay_out(amd_libraries.core_sdk(version), tmp_path)
    (wanted,) = plan("MI300X", options=options(version, rocm_driver_libraries=True))["internal"]["rocm"]["releases"]
    assert rocm.incomplete([tmp_path], wanted["parts"], {}) is None


def test_a_bare_name_leads_to_the_environments_own_release(tmp_path):
    """Neither the loader's cache nor the wheel knows the folder, and it has no development packages."""
    target, folder = on_classic(tmp_path, "6.4.2", "2.18", bare=True)
    said, maps = imported(target)
    assert said == "a stand-in for ROCm 6.4.2"
    assert f"{folder}/lib/librocblas.so.4.0" in maps


def test_libraries_that_are_installed_after_the_build_are_loaded(tmp_path):
    target, folder = on_classic(tmp_path, "6.4.2", "2.18")
    recipe = target.recipe
    shutil.rmtree(tmp_path / "root")
    folder.rename(tmp_path / "later")
    target = built(tmp_path / "root", recipe, amd_wheels.tensorflow_files("2.18", "6.4.2", bare=True))
    assert not old_hooks.are_outdated(target)
    assert "librccl.so.1 (from rccl6.4.2) is missing" in unfit(target)
    (tmp_path / "later").rename(folder)
    assert old_hooks.are_outdated(target)
    finishing.renew(target)
    assert (old_hooks.are_outdated(target), inventory.changes(target).work) == (False, [])
    assert (imported(target)[0], unfit(target)) == ("a stand-in for ROCm 6.4.2", None)


def test_a_wheel_for_another_release_is_called_that(tmp_path):
    target, __ = on_classic(tmp_path, "7.2.0", "2.18", built_for="6.4.2")
    assert "links libamdhip64.so.6, and ROCm 7.2.0 has libamdhip64.so.7, so the wheel was built for" in unfit(target)


def test_a_name_that_is_only_in_the_binary_is_not_required_of_a_release_without_it(tmp_path):
    target, folder = on_classic(tmp_path, "6.4.2", "2.18")
    (folder / "lib/libhipfft.so.0").resolve().unlink()
    parts = [each for each in target.recipe.rocm["parts"] if "hipfft" not in each["file"]]
    assert "libhipfft.so (from hipfft6.4.2) is missing" in unfit(target)
    target.note({"recipe": {"rocm": {**target.recipe.rocm, "parts": parts}}})
    assert unfit(target) is None


def test_an_environment_of_release_1_is_mended_and_not_built_again(tmp_path):
    target = unpacked(tmp_path / "root", wheels("10.2.0", "2.21"))
    asked = json.dumps(request("MI300X", options={"rocm_driver_version": "10.2"}))
    code = release.install(tmp_path).folder
    subprocess.run([sys.executable, "-c", BY_RELEASE_1, tmp_path / "root", asked], cwd=code, check=True)
    target = Generation(target.layout, "a", 1)
    assert imported(target)[0].startswith("libhiprtc-builtins.so.7: cannot open")

    assert target.is_built_from(recipe_for("10.2", "2.21"))
    assert not target.is_built_from(recipe_for("10.1", "2.21"))
    assert old_hooks.are_outdated(target)
    finishing.renew(target)
    assert (imported(target)[0], unfit(target)) == ("a stand-in for ROCm 10.2.0", None)
    assert json.loads(python(target, kfd_probe.__file__))["lacked_by_xla"] == {}
    assert not old_hooks.are_outdated(target)


@pytest.mark.parametrize("seed", range(20))
def test_each_library_comes_once_and_after_what_it_links(tmp_path, monkeypatch, seed):
    chance, names = random.Random(seed), [f"lib{number}.so" for number in range(12)]
    links = {name: [*chance.sample(names[:index], min(index, 2)), "libc.so.6"] for index, name in enumerate(names)}
    for name in names:
        (tmp_path / name).touch()
    monkeypatch.setattr(rocm_libraries.elf, "needed", lambda path: links[path.name])
    at_hand, wanted = {name: tmp_path / name for name in names}, chance.sample(names, 3)
    order = [path.name for path in rocm_libraries.dependencies_first(map(at_hand.get, wanted), at_hand)]
    assert sorted(order) == sorted({*wanted, *(need for name in order for need in links[name][:-1])})
    assert all(order.index(need) < order.index(name) for name in order for need in links[name][:-1])


@pytest.mark.parametrize("card", ["RX 7900 XTX", "RX 9070"])
def test_a_radeon_gets_amds_newest_image(card):
    host = {"os": {"id": "ubuntu", "version": "24.04"}}
    assert environment(card, host=host, runtime="container")["image"].endswith("rocm10.2-ubuntu24.04-py3.12-tf2.21")
