"""Personal environments, with a real Python. tests/hosts/test_personal_pip.py has more of pip's and uv's ways."""

import json
import shutil
import subprocess

import pytest

from plugins.module_utils._envs import finishing, inventory, old_hooks, pruning
from plugins.module_utils._envs.generation import Generation
from tests.lab.shared_environment import CUDNN, SharedEnvironment, own_packages

WHEELS = ("tensorflow_cpu-2.19.1", "numpy-2.0", f"{CUDNN}-9.3", "ipykernel-1.0")
RECIPE = {
    "labels": {"tensorflow": "2.19.1"},
    "omit": ["tensorflow", "tensorflow-gpu"],
    "variables": {"LAB": "shared", "PYTHONHASHSEED": "7"},
    "preload": ["libcudnn.so.*"],
    "hidden_gpus": ["0000:01:00.0"],
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = SharedEnvironment(tmp_path_factory.mktemp("lab"))
    lab.generation = lab.build(*WHEELS, **RECIPE)
    return lab


@pytest.fixture(scope="module")
def mine(lab):
    lab.personal("create", "my thèse").succeeded().says("TensorFlow 2.19.1", "'Python (my thèse, personal)'")
    return lab.home / "my thèse"


def test_pip_adds_a_package_that_needs_the_framework_under_another_name(lab, mine):
    lab.out(mine / "bin/pip", "install", "tensorflow-text")
    assert own_packages(mine) == ["tensorflow_text-2.19"]
    assert inventory.changes(lab.generation).work == []


def test_pip_replaces_no_framework_and_says_why(lab, mine):
    lab.run(mine / "bin/pip", "install", "old-model").failed_with("TensorFlow 2.19.1 comes from the shared environment")
    lab.run(mine / "bin/pip", "install", "tf-nightly").failed_with("Nothing was installed. pip chose tf-nightly")


def test_pip_in_the_shared_environment_points_to_the_command(lab):
    lab.generation.site_packages.chmod(0o555)
    run = lab.run(lab.link / "bin/pip", "install", "einops")
    lab.generation.site_packages.chmod(0o755)
    assert "--user" not in run.failed_with(f"{lab.link}/bin/gpulab-personal create").output


def test_it_starts_as_the_shared_one_does(lab, mine):
    cards = [{"ordinal": each, "address": f"0000:0{each + 1}:00.0", "pci_id": "10de:20b0"} for each in range(2)]
    with inventory.amending(lab.generation):  # It stands in for the driver.
        (lab.generation.records / "driver_probe.py").write_text(f"print({json.dumps({'devices': cards})!r})")
    code = """import os, tensorflow, _gpulab_startup as hook
print(os.environ['LAB'], os.environ['CUDA_VISIBLE_DEVICES'], *hook.PRELOAD_ERRORS, hash('a'), tensorflow.__file__)"""
    shared = lab.out(lab.link / "bin/python", "-c", code)
    assert lab.out(mine / "bin/python", "-c", code) == shared
    assert shared.split()[:3] == ["shared", "1", "libcudnn.so.9"]


def test_a_start_in_the_shared_environment_loads_none_of_it(lab):
    code = "import sys; print([each for each in sys.modules if 'gpulab' in each or each == 'json'])"
    assert lab.out(lab.link / "bin/python", "-c", code) == "['_gpulab_startup']"


def test_the_shared_programs_run_with_its_python(lab, mine):
    assert lab.out(mine / "bin/tensorboard", "a b") == f"{(mine / 'lib').resolve().parent} ['a b']"
    assert lab.out(mine / "bin/dot") == "graphviz"


def test_it_keeps_its_generation_from_being_pruned(lab, mine):
    assert str(mine) in pruning.reasons_to_keep(lab.generation)[0]


def test_removing_takes_the_kernel_and_leaves_the_owners_files(lab, mine):
    lab.personal("create", "other/my thèse").succeeded()
    other, kernels = lab.home / "other/my thèse", lab.home / ".local/share/jupyter/kernels"
    (other / "notes.txt").write_text("notes")
    assert len(list(kernels.iterdir())) == 2
    lab.personal("remove", other).succeeded()
    assert [each.name for each in other.iterdir()] == ["notes.txt"]
    assert [json.loads(each.read_text())["argv"][0] for each in kernels.glob("*/*")] == [f"{mine}/bin/python"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["create", "data"], "exists already, and is left alone"),
        (["create", "data/bin"], "exists already, and is left alone"),
        (["create", "$(touch ran)"], "Choose a path without quotes"),
        (["create", "my thèse"], "is a personal environment already"),
        (["remove", "data"], "is not a personal environment"),
        (["update", "my thèse", "--onto", "/usr"], "/usr is not a shared environment"),
        (["update", "my thèse", "--without", "typo"], "You have no package 'typo'"),
        (["allow", "my thèse", "tensorflow"], "always comes from the shared environment"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(lab, mine, arguments, says):
    (lab.home / "data").mkdir(exist_ok=True)
    (lab.home / "data/bin").write_text("theirs")
    before = sorted(lab.home.rglob("*"))
    lab.personal(*arguments).failed_with(says)
    assert (sorted(lab.home.rglob("*")), (lab.home / "data/bin").read_text()) == (before, "theirs")


def test_a_record_of_a_later_format_is_left_alone(lab):
    record = lab.create("later") / "lib/gpulab-personal/record.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "format": 2}))
    lab.personal("remove", "later").failed_with("is not in format 1")
    assert record.exists()


def test_an_update_keeps_packages_and_running_jobs_and_loses_nothing_if_it_fails(tmp_path):
    lab = SharedEnvironment(tmp_path)
    first = lab.build(*WHEELS, **RECIPE)
    mine, show = lab.create("mine"), "import einops, tensorflow; print(einops.VERSION, tensorflow.VERSION)"
    lab.out(mine / "bin/pip", "install", "einops")
    lab.publish("einops", "2.0")
    code = f"print(flush=True); input(); {show}; print(einops.__file__)"
    with subprocess.Popen([mine / "bin/python", "-c", code], stdin=-1, stdout=-1, text=True) as job:
        job.stdout.readline()
        lab.build("tensorflow_cpu-2.20", "numpy-2.0", labels={"tensorflow": "2.20"})
        lab.personal("update", mine, PIP_FIND_LINKS="").failed_with("--without einops", "is as it was")
        assert lab.out(mine / "bin/python", "-c", show) == "1.0 2.19.1"
        lab.run(mine / "bin/gpulab-personal", "update", mine).succeeded()
        assert lab.out(mine / "bin/python", "-c", show) == "1.0 2.20"
        lab.personal("clean", mine).succeeded().says("a program still runs from it")
        versions, file = job.communicate("\n")[0].splitlines()
    assert (versions, "/.gpulab-personal/1/" in file) == ("1.0 2.19.1", True)
    lab.personal("clean", mine).succeeded()
    assert pruning.reasons_to_keep(first) == []


def test_undo_passes_over_a_build_that_was_undone(tmp_path):
    lab = SharedEnvironment(tmp_path)
    lab.build()
    mine = lab.create("mine")
    lab.build()
    for verb in ("update", "undo", "update", "undo"):
        lab.personal(verb, mine).succeeded()
    assert (mine / "lib").resolve().parent.name == "1"


def test_pip_can_be_imported_where_build_isolation_has_taken_the_guard_off_the_path(lab, mine):
    code = """import sys
(guard,) = [each for each in sys.meta_path if type(each).__name__ == '_Guard']
sys.path[:] = [each for each in sys.path if 'site-packages' not in each]
print(guard.find_spec('pip._internal.commands.install'))"""
    assert lab.out(mine / "bin/python", "-c", code) == "None"


def test_a_generation_of_the_first_release_gets_the_command_with_its_new_hooks(tmp_path):
    lab = SharedEnvironment(tmp_path)
    built = lab.build(*WHEELS, **RECIPE, constraints=["numpy<2.1"])
    for each in (built.site_packages / "_gpulab_personal", built.records / "personal"):
        shutil.rmtree(each)
    (built.prefix / "bin/gpulab-personal").unlink()
    inventory.take(built)
    del built.record["built"]
    built.note({})
    old = Generation(lab.layout, "lab", 1)
    assert old_hooks.are_outdated(old)
    finishing.renew(old)
    assert "numpy<2.1" in (lab.create("mine") / "lib/gpulab-personal/constraints.txt").read_text().split()
    assert (old_hooks.are_outdated(old), inventory.changes(old).work) == (False, [])


def test_condas_programs_are_on_the_path_behind_a_personal_environments_own(tmp_path):
    lab = SharedEnvironment(tmp_path)
    shared = lab.build(acceptance={"pip": [], "conda": ["graphviz"], "skip_imports": [], "test_command": ""})
    finishing.renew(shared)
    code, build = "import os; print(os.environ['PATH'])", (lab.create("mine") / "lib").resolve().parent
    assert lab.out(lab.link / "bin/python", "-c", code) == f"{shared.prefix}/bin:/usr/bin:/bin"
    assert lab.out(build / "bin/python", "-c", code) == f"{build}/bin:{shared.prefix}/bin:/usr/bin:/bin"
    other = lab.build().python
    child = f"import subprocess; subprocess.run([{str(other)!r}, '-c', {code!r}])"
    assert lab.out(build / "bin/python", "-c", child) == "/usr/bin:/bin"
