"""Ansible's own checkers on the archive, and GitHub's workflow under actionlint."""

import ast
import json
import re
import shutil

import pytest
import yaml

from tests.lab.collection import Installed, call
from tools import bootstrap, quickstart
from tools.bootstrap import CHECKOUT

# Each of these first builds a virtual environment, which takes minutes in all.
INSTALLING = (
    "ansible-doc",
    "changelog",
    "import",
    "pep8",
    "pylint",
    "runtime-metadata",
    "validate-modules",
    "yamllint",
)


@pytest.fixture(scope="module")
def checkers():
    """Apart from our other tools, since the importer wants an older ansible-lint."""
    wanted = [quickstart.ANSIBLE_CORE, "galaxy-importer==0.4.*", "ansible-builder==3.*"]
    return bootstrap.environment(quickstart.PYTHON, wanted, ["actionlint", "shellcheck"])


@pytest.mark.parametrize("lint", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_galaxy_imports_it_and_finds_no_fault(archive, checkers, tmp_path, lint):
    env = {"GALAXY_IMPORTER_RUN_ANSIBLE_LINT": str(lint), "GALAXY_IMPORTER_CHECK_REQUIRED_TAGS": "true"}
    env["ANSIBLE_COLLECTIONS_PATH"] = str(tmp_path)
    run = call("python", "-m", "galaxy_importer.main", archive, cwd=tmp_path, controller=checkers, env=env).succeeded()
    # The importer gives its lint a collections path one level too deep to find the playbooks that the examples import.
    its_own = r": ERROR +Failed to find gpulab\.stack\.(site|bake) playbook"
    assert not re.search(f"^(WARNING|ERROR)(?!{its_own})", run.output, re.MULTILINE), run.output
    found = json.loads((tmp_path / "importer_result.json").read_text())["docs_blob"]["contents"]
    documented = {each["content_name"] for each in found if each["doc_strings"] or each["readme_html"]}
    assert documented >= {"gpu_facts", "stack_plan", "conda_env", *(role.name for role in CHECKOUT.glob("roles/*"))}


def sanity(installed, controller, tmp_path, *options):
    copy = Installed(shutil.copytree(installed.collections, tmp_path / "collections"))
    shutil.copytree(CHECKOUT / "tests/sanity", copy.folder / "tests/sanity")
    # ansible-test takes its installer for pip from this cache, where there is one, and not from Ansible's site.
    (source,) = controller.glob("lib/python3.??/site-packages/ansible_test/_internal/python_requirements.py")
    cache = tmp_path / "home/.ansible/test/cache"
    cache.mkdir(parents=True)
    for version in re.findall(r"\bpip='([\d.]+)'", source.read_text()):
        shutil.copy(CHECKOUT / "tests/lab/get_pip.py", cache / f"get_pip_{version.replace('.', '_')}.py")
    env = {**copy.variables, "HOME": str(tmp_path / "home")}
    command = ["ansible-test", "sanity", f"--python={quickstart.PYTHON}", *options]
    run = call(*command, cwd=copy.folder, controller=controller, env=env).succeeded()
    assert "Skipping" not in run.output
    return run


@pytest.mark.parametrize("skipped", [INSTALLING, pytest.param(["pylint"], marks=pytest.mark.slow)], ids=["few", "most"])
def test_sanity(installed, checkers, tmp_path, skipped):
    run = sanity(installed, checkers, tmp_path, *(f"--skip-test={name}" for name in skipped))
    run.says(*(f'Running sanity test "{name}"' for name in ("compile", *INSTALLING) if name not in skipped))


@pytest.mark.slow
def test_sanitys_pylint(installed, tmp_path):
    """2.22's needs an unreleased dill from GitHub."""
    controller = bootstrap.environment(quickstart.PYTHON, ["ansible-core==2.21.*"])
    sanity(installed, controller, tmp_path, "--test=pylint").says('Running sanity test "pylint"')


def test_no_plugin_has_a_name_that_sanity_refuses(installed):
    """The rule of sanity's pylint that is easiest to break, for runs that leave it out. Write `__` in place of `_`."""
    assert [
        f"{file.relative_to(installed.folder)}:{node.lineno}"
        for file in installed.folder.glob("plugins/**/*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if getattr(node, "id", getattr(node, "arg", None)) in ("_", "foo", "bar", "baz")
    ] == []


def test_ansible_builder_finds_what_the_controller_needs(installed, checkers):
    run = call("ansible-builder", "introspect", installed.collections, cwd=installed.folder, controller=checkers)
    needs = yaml.safe_load(run.succeeded().output.partition("---\n")[2])
    names = {kind: [line.split()[0] for line in lines] for kind, lines in needs.items()}
    assert names == {"python": ["pip"], "system": ["ca-certificates"]}


def test_the_workflow_is_valid_and_runs_the_readmes_command(checkers):
    workflow = CHECKOUT / ".github/workflows/tests.yml"
    call("actionlint", workflow, cwd=CHECKOUT, controller=checkers).succeeded()
    steps = yaml.safe_load(workflow.read_text())["jobs"]["tests"]["steps"]
    assert f"```sh\n{steps[-1]['run']}\n```" in (CHECKOUT / "README.md").read_text()
