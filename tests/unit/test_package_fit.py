"""Choosing a release and a Python for the user's packages, with the real uv on an index of tiny wheels."""

import dataclasses
import itertools
import json
import random
import shutil
import tempfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from plugins.module_utils._base.secret import Secret
from plugins.module_utils._envs.line_digests import line_digest
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._trials.combinations import CombinationSearch
from plugins.module_utils._trials.dry_run import DryRun, Resolution
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._catalog import rows
from plugins.plugin_utils._frameworks import registry
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._settings.declaration import Settings
from plugins.plugin_utils._settings.framework_role import FrameworkRole
from plugins.plugin_utils._solver.framework import Framework
from plugins.plugin_utils._solver.variants import Build
from tests.lab import plans, wheelhouse
from tests.lab.plan_matrix import facts

PYTHONS = {"3.0.0": ["3.11", "3.12"], "2.0.0": ["3.10", "3.11"], "1.0.0": ["3.9", "3.10"]}
# Each wheel with its requirements, and the Pythons that it is for. Without any, it is for all.
WHEELS = {
    "kit 3.0.0": (["array>=3", "nvidia-blas-cu12"], []),
    "kit 2.0.0": (["array>=2,<3"], []),
    "kit 1.0.0": (["array<2"], []),
    **{f"array {each}": ([], []) for each in ("1.0", "2.0", "3.0", "4.0")},
    "compiled 1.0": ([], ["3.10", "3.11"]),
    "dated 1.0": ([], ["3.10"]),
    "backported 1.0": (['pure; python_version < "3.12"', 'touchy; python_version < "3.12"'], []),
    "plot 1.0": (["font"], []),
    "font 1.0": (["array<3"], []),
    "rival 1.0": (["nvidia-blas-cu13"], []),
    "nvidia_blas_cu12 1.0": ([], []),
    "nvidia_blas_cu13 1.0": ([], []),
}
HOST = facts([])


class KitRole(FrameworkRole):
    prefix = "kit"


class Kit(Framework):
    name, title, role, projects, proof = "kit", "Kit", KitRole, ("kit",), "added two numbers"

    def release_dates(self):
        return dict.fromkeys(PYTHONS, "2026-01-01")

    def builds(self, wish, accelerator, arch, rocm):
        return [Build(version=each, accelerator="cpu", project="kit", pythons=PYTHONS[each]) for each in PYTHONS]

    def defects(self, version):
        return [rows.Defect("array-4", "array 4 breaks the import", "this test", constraints=["array<4"])]


@pytest.fixture(scope="module")
def index():
    with tempfile.TemporaryDirectory() as name:  # The account that resolves cannot enter pytest's folders.
        folder = Path(name)
        folder.chmod(0o755)
        for wheel, (needs, pythons) in WHEELS.items():
            project, version = wheel.split()
            own = folder / project.replace("_", "-")
            own.mkdir(exist_ok=True)
            lines = ["Metadata-Version: 2.1", f"Name: {project}", f"Version: {version}"]
            lines += [f"Requires-Dist: {each}" for each in needs]
            more = {f"{project}-{version}.dist-info/METADATA": "\n".join(lines)}
            file = wheelhouse.publish(own, project, version, more=more)
            if pythons:
                tags = ".".join(f"py{each.replace('.', '')}" for each in pythons).replace("py", "cp")
                shutil.move(file, str(file).replace("py3-", f"{tags}-"))
                wheelhouse.publish_source(own, project)
        for project, code in (("pure", "REPORT = None"), ("touchy", "raise SystemExit('needs another Python')")):
            wheelhouse.publish_source(folder / project, project, code)
        page = wheelhouse.publish_source(folder / "modern", "modern").with_name("index.html")
        page.write_text(page.read_text().replace("<a ", '<a data-requires-python="&gt;=3.12" '))
        yield {"pypi": Secret(folder.as_uri())}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.FRAMEWORKS, "kit", Kit)


def planned(index, packages, host=HOST, asked=None, **settings):
    variables = {"kit_packages": packages, **{f"kit_{key}": value for key, value in settings.items()}}
    return plans.fitted(registry.plan_request(Settings(variables.get), host, "kit"), index, asked)


def chosen(plan):
    return plan["environments"][0]["version"], plan["environments"][0]["python"]


def refusal(*arguments, **settings):
    with pytest.raises(RefusalError) as caught:
        planned(*arguments, **settings)
    assert caught.value.code == "packages"
    return caught.value


def having_built(plan):
    recipe = plan["environments"][0]["internal"]["recipe"]
    generation = {"name": "kit", "generation": 1, "current": True, "labels": recipe["labels"], "image": ""}
    lines = [*map(line_digest, [*recipe["pip"], *recipe["constraints"]])]
    return {**HOST, "environments": [{**generation, "computed": None, "lines": lines, "from_release_1": False}]}


@pytest.mark.parametrize(
    ("packages", "combination", "reason"),
    [
        (["compiled"], ("3.0.0", "3.11"), "With Kit 3.0.0 on Python 3.12, there is no wheel of compiled==1.0."),
        (["dated"], ("2.0.0", "3.10"), "there is no wheel of dated==1.0"),
        (["array==1.0"], ("1.0.0", "3.10"), "you require array==1.0, but Kit 3.0.0 requires array>=3."),
        (["plot"], ("2.0.0", "3.11"), "the dependency font requires array<3"),
        (["rival"], ("2.0.0", "3.11"), "rival 1.0 requires nvidia-blas-cu13, which are for two CUDA releases"),
    ],
)
def test_it_takes_the_newest_that_suits_and_says_why_not_a_newer(index, packages, combination, reason):
    plan = planned(index, packages)
    assert chosen(plan) == combination
    assert reason in " ".join(plan["reasons"])


def test_a_package_that_has_no_wheel_for_any_python_holds_nothing_back(index):
    plan = planned(index, ["pure", "touchy"])
    assert chosen(plan) == ("3.0.0", "3.12")
    assert "kit: these packages have no wheel, and are built from source: pure==1.0 and touchy==1.0." in plan["reasons"]


def test_compiled_code_without_a_wheel_weighs_more_than_plain_python_without_one(index):
    assert chosen(planned(index, ["compiled", "backported"])) == ("3.0.0", "3.11")


def test_a_source_package_may_need_a_newer_python_than_the_systems(index):
    plan = planned(index, ["modern"])
    assert (chosen(plan), plan["warnings"]) == (("3.0.0", "3.12"), [])


def test_a_package_for_a_newer_python_is_named_with_the_oldest_that_it_takes(index):
    error = refusal(index, ["modern"], version="2.0")
    assert "the releases of modern that could be taken need Python 3.12 or newer." in error.message
    assert error.alternatives[-1]["summary"].startswith('version: "3.0"')


def test_a_conda_channel_out_of_reach_is_no_conflict(index, monkeypatch):
    monkeypatch.setenv("MAMBA_REMOTE_MAX_RETRIES", "0")
    plan = planned({**index, "conda": Secret("http://127.0.0.1:1")}, [], conda_packages=["graphviz"])
    assert [each["code"] for each in plan["warnings"]] == ["packages-untried"]


def test_a_conda_version_that_the_channel_lacks_is_named_with_a_change_that_works(index, monkeypatch):
    def conda_error(self, recipe, python):
        said = "The following package could not be installed\n└─ canvas <=0.1 * does not exist (perhaps a typo)."
        return said if "canvas<=0.1" in recipe.packages else ""

    monkeypatch.setattr(DryRun, "conda_error", conda_error)
    error = refusal(index, [], conda_packages=["canvas<=0.1", "graphviz"])
    assert "conda-forge has no canvas<=0.1." in error.message
    assert error.alternatives[0]["summary"].startswith("canvas in place of canvas<=0.1 for")
    assert error.alternatives[0]["environments"][0]["conda_packages"] == ["canvas", "graphviz"]


def test_a_conda_pin_binds_pips_packages_too():
    settings = Settings({"kit_conda_packages": ["numpy=1.24", "ffmpeg=6"]}.get)
    (environment,) = planner.plan(registry.plan_request(settings, HOST, "kit"))["environments"]
    assert environment["constraints"] == ["array<4", "numpy==1.24.*"]


def test_nothing_is_asked_without_packages_or_once_they_are_built(index):
    asked = []
    planned(index, [], asked=asked)
    first = planned(index, ["plot"])
    again = planned(index, ["plot"], having_built(first), asked)
    assert (asked, again["environments"]) == ([], first["environments"])
    assert "was chosen to suit your packages" in " ".join(again["reasons"])


def test_an_installed_release_stays_until_a_new_package_rules_it_out(index):
    host = having_built(planned(index, ["plot"]))
    stayed = planned(index, ["array", "dated"], host)  # Although another Python has a wheel of the second.
    assert chosen(stayed) == ("2.0.0", "3.11")
    assert "was chosen to suit" not in " ".join(stayed["reasons"])
    assert chosen(planned(index, ["array==3.0"], host)) == ("3.0.0", "3.12")


def test_hosts_of_one_kind_ask_the_same_question(index):
    asked = []
    for host in (HOST, {**HOST, "kernel": "6.1.0"}, {**HOST, "glibc": "2.28"}):
        planned(index, ["array"], host, asked)
    planned(index, ["array<9"], HOST, asked)
    assert [asked.index(each) for each in asked] == [0, 0, 2, 3]


def test_a_conflict_names_both_sides_and_changes_that_work(index):
    error = refusal(index, ["pure", "array==1.0"], version="3.0")
    assert "With Kit 3.0.0 on Python 3.12, you require array==1.0, but Kit 3.0.0 requires array>=3." in error.message
    assert [each["summary"] for each in error.alternatives] == [
        "array==3.0 in place of array==1.0 for 'kit' resolves with Kit 3.0.0 on Python 3.12",
        """version: "1.0" for 'kit' resolves with Kit 1.0.0 on Python 3.10""",
    ]
    for (entry,) in (each["environments"] for each in error.alternatives):
        assert planned(index, entry["packages"], version=entry["version"], python=entry["python"])["environments"]


def test_after_a_first_conflict_the_others_are_found_without_running_source_packages(index, monkeypatch):
    errors, find = [], DryRun._error_without_builds
    monkeypatch.setattr(DryRun, "_error_without_builds", lambda *given: errors.append(find(*given)) or errors[-1])
    error = refusal(index, ["touchy==1.0", "plot"], version="3.0")
    assert "font" in errors[0]
    assert error.alternatives[0]["summary"] == "removing plot for 'kit' resolves with Kit 3.0.0 on Python 3.12"


def test_the_catalogs_constraint_is_not_shown_as_someone_elses(index):
    error = refusal(index, ["array>=4"])
    assert "you require array>=4, but our catalog requires array<4 (array 4 breaks the import)" in error.message


def test_a_name_that_the_index_lacks_is_the_only_one_to_go(index):
    error = refusal(index, ["array==1.0", "tpyo==1.0", "plot"])
    assert "tpyo was not found in the package registry" in error.message.splitlines()[1]
    assert error.alternatives[0]["summary"] == "removing tpyo==1.0 for 'kit' resolves with Kit 1.0.0 on Python 3.10"


def test_an_index_out_of_reach_is_no_conflict(monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    plan = planned({"pypi": Secret("http://me:hunter2@127.0.0.1:1/simple")}, ["array"])
    (warning,) = plan["warnings"]
    assert (chosen(plan), warning["code"]) == (("3.0.0", "3.12"), "packages-untried")
    assert "cannot be reached" in warning["message"]
    assert "hunter2" not in str(plan)


@dataclasses.dataclass
class Answers:
    """Stands in for uv, with the releases that resolve on each Python."""

    working: set

    def pip(self, recipe, python, from_conda, options=()):

        found = [
            each for each, on in sorted(self.working) if on == python and each in Requirement(recipe.pip[0]).specifier
        ]
        return Resolution(versions={"kit": found[0]}) if found else Resolution("no")


@pytest.mark.parametrize("seed", range(30))
def test_ruling_out_ranges_never_skips_a_combination_that_works(seed):

    dice, releases = random.Random(seed), [f"1.{each}" for each in range(9, 0, -1)]
    if seed % 2:  # As where an older release has a better grade.
        dice.shuffle(releases)
    pairs = [*itertools.product(releases, ["3.12", "3.11", "3.10"])]
    working = set(dice.sample(pairs, dice.randint(1, 3)))
    same = {"cuda": "", "tier": 0, "allowed": True}
    combinations = [{"recipe": releases.index(each), "python": on, **same} for each, on in pairs]
    trial = {"combinations": combinations, "first_stays": False, "own": [], "own_conda": []}
    search = CombinationSearch(trial, [Recipe(pip=[f"kit=={each}"]) for each in releases], Answers(working))
    assert search.result()["chosen"] == min(map(pairs.index, working))


def test_a_clash_with_one_major_cuda_does_not_rule_out_the_releases_for_another():
    class NeedsCuda12:
        """As uv does, it takes the newest release in a range. The clash is found only afterwards."""

        def pip(self, recipe, python, from_conda, options=()):
            taken = next(each for each in cudas if each in Requirement(recipe.pip[0]).specifier)
            return Resolution(versions={"kit": taken}) if cudas[taken] == "12" else Resolution("two majors")

    cudas = {"1.4": "13", "1.3": "13", "1.2": "12", "1.1": "12"}
    same = {"python": "3.12", "tier": 0, "allowed": True}
    combinations = [{"recipe": index, "cuda": cuda, **same} for index, cuda in enumerate(cudas.values())]
    trial = {"combinations": combinations, "first_stays": False, "own": [], "own_conda": []}
    search = CombinationSearch(trial, [Recipe(pip=[f"kit=={each}"]) for each in cudas], NeedsCuda12())
    assert search.result()["chosen"] == 2


class KitFromConda(Kit):
    def builds(self, wish, accelerator, arch, rocm):
        def projects(version):
            return [{"project": each, "version": version, "spec": f"{each} {version}"} for each in ("kit", "font")]

        builds = super().builds(wish, accelerator, arch, rocm)
        return [dataclasses.replace(each, variant="conda", from_conda=projects(each.version)) for each in builds]


def test_a_build_from_conda_goes_back_to_the_release_for_which_conda_has_what_a_dependency_needs(
    index, tmp_path, monkeypatch
):
    monkeypatch.setitem(registry.FRAMEWORKS, "kit", KitFromConda)
    held = ["kit 3.0.0", "kit 2.0.0", "font 2.0.0", "pip 1", "libstdcxx 1", *(f"python 3.{x}.0" for x in (10, 11, 12))]
    records = {
        f"{name}-{version}-0.tar.bz2": {"name": name, "version": version, "build": "0", "build_number": 0}
        for name, version in map(str.split, held)
    }
    (tmp_path / "conda-forge/noarch").mkdir(parents=True)
    (tmp_path / "conda-forge/noarch/repodata.json").write_text(json.dumps({"packages": records}))
    mirrors = {**index, "conda": Secret(tmp_path.as_uri())}
    # The index's kit 3 would clash with the CUDA of rival.
    assert chosen(planned(mirrors, ["rival"])) == ("3.0.0", "3.12")
    plan = planned(mirrors, ["plot"])
    assert chosen(plan) == ("2.0.0", "3.11")
    assert "need conda's font 3.0.0" in " ".join(plan["reasons"])
