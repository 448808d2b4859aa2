"""A project that release 1.0.0 set up, carried on by today's code from each kind of inventory on each ansible-core.

The tests share one host and one environment, and run in order. molecule/drivers has the upgrade of a driver.
"""

import json
import shutil

import pytest

from tests.lab import ansible, release
from tests.lab.project import FORMS, Project, Vaulted

ROOT = "/opt/gpulab"
PYTHON = f"{ROOT}/envs/tensorflow/bin/python"
SETTINGS = {"ansible_become": True, "tensorflow_version": "2.19", "tensorflow_verify": "libraries"}
MODEL = f"{ROOT}/generations/tensorflow/2/share/model.h5"
SECRET = "open-sesame"
# As a later release of the collection might have it. The locked NumPy breaks this constraint.
LATER_CATALOG = {"defects": [{"code": "numpy-cap", "constraints": ["numpy<2"], "message": "NumPy 2 was found faulty"}]}


def files(host, *generations):
    """With their sizes. Our own records and bytecode may change."""
    folders = " ".join(f"{ROOT}/generations/tensorflow/{each}" for each in generations)
    skipped = "\\( -name .gpulab -o -name __pycache__ -o -name '_gpulab_*' \\) -prune"
    return set(host.out(f"find {folders} {skipped} -o ! -type d -printf '%p %s\\n'").splitlines())


def in_use(host):
    return int(host.out(f"readlink {ROOT}/envs/tensorflow").rpartition("/")[2])


def has_the_added_package(host):
    return host.python(PYTHON, "import importlib.util as u; print(bool(u.find_spec('tomli_w')))") == "True"


@pytest.fixture(scope="module")
def host(new_host):
    return new_host(12)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The options under which a playbook runs with release 1.0.0."""
    return {"env": release.install(tmp_path_factory.mktemp("old")).variables}


@pytest.fixture(scope="module")
def project(host, old, tmp_path_factory):
    """Release 1.0.0 builds generation 1, writes a lock with one more package, and builds generation 2 from it."""
    folder = tmp_path_factory.mktemp("project")
    project = Project(folder, "ini", {"gpu1": host.connection()}, **SETTINGS)  # It could not lock from YAML.
    project.run("site", **old).succeeded()
    project.set(tensorflow_packages=["tomli-w"])
    project.run("lock", **old).succeeded()
    project.run("site", **old).succeeded()
    assert (in_use(host), "basis" in project.lock.read_text()) == (2, False)
    return project


@pytest.fixture(scope="module")
def as_left(host, project):
    return files(host, 1, 2)


def test_verify_passes_what_the_release_built_and_warns_only_of_its_tensorboard(project, as_left):
    run = project.run("verify", "-e", "tensorflow_verify=compute").succeeded()
    assert "trained, saved and reloaded a Keras model" in run.report
    assert run.report.count("  Warning ") == 1
    run.says("tensorboard does not import", "Add 'setuptools<81' to the packages")


def test_a_later_catalog_neither_makes_its_lock_stale_nor_rebuilds(host, project, as_left):
    run = project.run("site", "-e", json.dumps({"gpu_host_catalog": LATER_CATALOG})).succeeded()
    run.says("now known to need numpy<2")
    assert (run.changed, in_use(host)) == (0, 2)


def test_rollback_returns_to_its_first_generation_and_nothing_is_lost(host, project, as_left):
    project.run("rollback").succeeded()
    assert (in_use(host), has_the_added_package(host)) == (1, False)
    assert (len(as_left) > 20000, as_left - files(host, 1, 2)) == (True, set())


@pytest.fixture(scope="module")
def carried_on(host, project):
    """Today's first build. The new variable asks for a new generation, with the same packages."""
    host.write(MODEL, "weights")
    project.set(tensorflow_packages=[Vaulted("tomli-w")], tensorflow_variables={"LAB_WORD": Vaulted(SECRET)})
    return project.run("site").succeeded()


def test_a_new_generation_is_installed_from_its_lock(host, carried_on):
    assert ("building from the lock" in carried_on.output, in_use(host), has_the_added_package(host)) == (True, 3, True)
    assert host.python(PYTHON, "import os; print(os.environ['LAB_WORD'])") == SECRET


def test_what_someone_put_into_one_of_its_generations_survives_pruning(host, carried_on):
    assert (host.out(f"cat {MODEL}"), "model.h5" in carried_on.report) == ("weights", True)


def test_one_of_its_generations_that_nobody_touched_is_deleted_and_named(host, project, carried_on):
    run = project.run("site", "-e", "conda_env_keep=1", "-e", "conda_env_prune=true", "--check").succeeded()
    run.says("Generation 1 of 'tensorflow' would be deleted", "Generation 2 of 'tensorflow' is kept")


def test_a_venv_on_one_of_its_generations_lives_on_and_its_variables_become_safe(host, old, carried_on):
    def play(*tasks, **options):
        file = host.folder / "small.yml"
        file.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "become": True, "tasks": tasks}]))
        return ansible.finish(ansible.start(file, "-i", host.inventory, **options)).succeeded()

    def small(number, **options):
        variables = {"QUOTED": f"it's $(touch /tmp/ran) it's {number}"}
        return {"gpulab.stack.conda_env": {"name": "small", "python": "3.12", "variables": variables, **options}}

    venv = {"ansible.builtin.command": f"su alice -c '{ROOT}/envs/small/bin/python -m venv --without-pip ~/venv'"}
    play(small(1), venv, small(2, keep=3), small(3, keep=3), **old)
    play(small(3, keep=1, prune=True)).says("virtual environments need its Python: /home/alice/venv")
    assert host.out(f"ls {ROOT}/generations/small").split() == ["1", "3"]
    assert host.python("/home/alice/venv/bin/python", "import ssl; print('alive')") == "alive"
    activate = (
        f'eval "$({ROOT}/tools/micromamba-*/micromamba shell hook -s bash)"; micromamba activate {ROOT}/envs/small'
    )
    shown = host.out(f'{activate}; echo "$QUOTED"; ls /tmp/ran 2>/dev/null; true', "alice")
    assert shown == "it's $(touch /tmp/ran) it's 3"
    assert play(small(3, keep=1, prune=True)).changed == 0


@pytest.fixture(params=[(form, core) for form in FORMS for core in ("oldest", "newest")], ids="-".join)
def given(request, host, project, carried_on, oldest_core, tmp_path):
    """A copy of the project with another inventory, in which the host has a new name, and a way to run playbooks."""
    form, core = request.param
    copy = Project(tmp_path / "project", form, {f"{form}-{core}": host.connection()}, **project.settings)
    shutil.copy(project.lock, copy.lock)

    def run(playbook, *options):
        return copy.run(playbook, *options, cwd=tmp_path, controller=oldest_core if core == "oldest" else None)

    return copy, run


def test_lock_and_site_from_each_inventory_on_each_core(host, given):
    project, run = given
    locking = run("lock").succeeded()
    assert (locking.changed, f"Written: {project.lock}" in locking.output) == (1, True)
    assert (run("site").succeeded().changed, in_use(host)) == (0, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("playbook", "options", "says"),
    [
        ("plan", [], "its packages are fixed by"),
        ("verify", [], "stopped at the libraries rung"),
        ("doctor", [], "TensorFlow 2.19.1"),
        ("benchmark", ["-e", "gpu_host_benchmark_seconds=1"], "measured"),
        ("status", [], "generation 3, in use"),
        ("record", [], "Read it before you attach it"),
        ("rollback", ["--check"], "would go from generation 3"),
        ("bake", ["--check", "-e", "gpu_host_gpus=T4", "-e", "tensorflow_accelerator=cpu"], "TensorFlow 2.19.1"),
        ("bundle", ["-e", "gpu_host_bundle=bundle"], "bundled"),
        ("lock", ["-e", "gpu_host_lock_update=true"], "resolving for 1 host"),
    ],
)
def test_every_other_playbook_from_each_inventory_on_each_core(given, tmp_path, playbook, options, says):
    reports = [] if playbook == "record" else ["-e", f"gpu_host_report={tmp_path}/reports/"]
    run = given[1](playbook, *options, *reports).succeeded().says(says)
    if playbook == "verify":  # The release's lock holds a broken TensorBoard, and nothing has drifted from that lock.
        assert run.says("tensorboard does not import").report.count("  Warning ") == 1
    written = [*tmp_path.glob("reports/*"), *tmp_path.glob("gpulab-record-*")]
    assert (bool(written), [each for each in written if SECRET in each.read_text()]) == (True, [])


@pytest.mark.slow
def test_uninstall_in_check_mode_from_each_inventory_on_each_core(host, given, tmp_path):
    """It lists what would go, and stops at the file that someone put into one of the release's generations."""
    run = given[1]("uninstall", "--check", "--limit", "all", "-e", f"gpu_host_report={tmp_path}/reports/")
    run.failed_with("Nothing was removed", "someone added or edited", "share/model.h5")
    run.says(f"remove the environment {ROOT}/envs/tensorflow")
    written = [*tmp_path.glob("reports/*")]
    assert (len(written), [each for each in written if SECRET in each.read_text()], in_use(host)) == (3, [], 3)
