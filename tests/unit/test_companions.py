"""The catalog's rows for companion packages. tests/releases/test_companion_packages.py installs what they plan."""

import random

import pytest
from packaging.requirements import Requirement

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs import uv_calls
from plugins.module_utils._envs.line_digests import line_digest
from plugins.plugin_utils._frameworks.registry import load_catalog
from plugins.plugin_utils._lock import file, following, matching
from plugins.plugin_utils._solver import constraints
from tests.lab import plans, write_locks
from tests.lab.requests import TABLES
from tests.unit.planning import environment, offered, plan, refusal, request, warning_codes

NO_ROWS = {"catalog": {"companions": [{"code": code, "enabled": False} for code in TABLES.companions]}}
ADDONS, RECOMMENDERS = ["tensorflow-addons"], ["tensorflow-recommenders"]


def rows(**fields):
    return {"catalog": {"companions": [{"code": "ours", "message": "our code needs it", **fields}]}}


def added(*gpus, **details):
    recipe = matching.recipe(environment(*gpus, **details))
    return {*recipe.companions, *recipe.companion_bounds, *recipe.companion_variables}


def having(planned):
    """A host on which this environment is in use."""
    recipe = matching.recipe(planned)
    built = {"labels": recipe.labels, "lines": [*map(line_digest, recipe.pip)]}
    return {"environments": [{"name": planned["name"], "generation": 1, "current": True, **built}]}


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, {"tensorboard", "tensorboard<2.23"}),
        ({"version": "2.21"}, {"tensorboard", "tensorboard<2.22"}),
        ({"version": "2.20"}, {"setuptools<81"}),
        ({"version": "2.8"}, {"setuptools<81"}),
        ({"packages": ["tensorflow_hub"]}, {"setuptools<81"}),
        ({"packages": ["tensorflow-probability"]}, {"tf-keras", "setuptools"}),
        ({"packages": ["tensorflow-probability"], "version": "2.15"}, {"tensorflow-probability<0.24"}),
        ({"packages": ["transformers>=4.30"]}, {"transformers<5", "tf-keras"}),
        ({"packages": ["tensorboard==2.20.0"]}, {"setuptools<81"}),
        ({"packages": RECOMMENDERS}, {"TF_USE_LEGACY_KERAS"}),
        ({"packages": ["flask~=2.1.0"]}, {"werkzeug<3"}),
        ({"packages": ["tensorflowjs"]}, {"tensorflowjs>=4.10", "ydf<0.16"}),
        ({"as_of": "2026-04-01"}, {"tensorboard", "setuptools<81"}),
    ],
)
def test_what_metadata_omits_is_added(settings, wanted):
    assert wanted <= added(**settings)


@pytest.mark.parametrize(
    ("settings", "unwanted"),
    [
        ({}, {"setuptools<81", "tf-keras"}),
        ({"packages": ["tensorboard>=2"]}, {"tensorboard", "setuptools<81"}),
        ({"conda_packages": ["conda-forge::tensorboard"]}, {"tensorboard"}),
        ({"conda_packages": ["setuptools=82"], "version": "2.20"}, {"setuptools<81"}),
        ({"packages": ["transformers; python_version<'3.9'"]}, {"transformers<5"}),
        ({"packages": ["transformers"], "version": "2.15"}, {"tf-keras"}),
        ({"as_of": "2025-10-01"}, {"tensorboard", "setuptools<81"}),
        ({"packages": RECOMMENDERS, "keras": "3"}, {"TF_USE_LEGACY_KERAS"}),
        ({"packages": RECOMMENDERS, "keras": "2"}, {"TF_USE_LEGACY_KERAS"}),  # There it is the user's setting.
        ({"options": NO_ROWS}, {"tensorboard"}),
        ({"packages": ["flask"]}, {"werkzeug<3"}),
    ],
)
def test_what_is_not_needed_is_not_added(settings, unwanted):
    assert not unwanted & added(**settings)


def test_the_plan_shows_and_explains_it_and_the_resolver_gets_it():
    planned = plan(packages=["transformers"])
    (chosen,), files = planned["environments"], {}
    assert chosen["requirements"][1:] == ["transformers", "tensorboard", "tf-keras"]
    assert "transformers<5" in chosen["constraints"]
    reason = "tensorflow: transformers is limited to <5, because transformers 5 has no TensorFlow models."
    assert reason in planned["reasons"]
    uv_calls.compiling(matching.recipe(chosen), lambda name, lines: files.setdefault(name, [*lines]), [], [])
    assert (files["requirements.in"], files["constraints.txt"]) == (chosen["requirements"], chosen["constraints"])


def test_the_default_is_still_resolved_with_wheels_alone():
    assert matching.recipe(environment()).wheels_first


@pytest.mark.parametrize(
    ("version", "line", "ours"),
    [
        ("auto", "transformers==5.1.0", "transformers<5"),
        ("auto", "transformers>=5", "transformers<5"),
        ("auto", "transformers @ git+https://example.org/transformers", "transformers<5"),
        ("2.19", "setuptools==84.0.0", "setuptools<81"),
        ("2.21", "tensorboard==2.22.0", "tensorboard<2.22"),
    ],
)
def test_the_users_pin_wins_with_a_warning(version, line, ours):
    planned = plan(version=version, packages=[line])
    assert ours not in planned["environments"][0]["constraints"]
    assert warning_codes(planned) == ["pin-overrules"]


def test_the_users_variable_wins():
    own = {"TF_USE_LEGACY_KERAS": "true"}
    recipe = matching.recipe(environment(packages=RECOMMENDERS, variables=own))
    assert (recipe.variables, recipe.companion_variables) == (own, [])


def test_no_row_contradicts_a_line_of_the_users():
    chance, known = random.Random(18), [f"{major}.{minor}" for major in (0, 2, 4, 5, 80, 82) for minor in (1, 11, 24)]
    names = sorted({Requirement(each).name for row in TABLES.companions.values() for each in row.packages})
    for __ in range(60):
        taken = {name: chance.choice(known) for name in ["setuptools", *chance.sample(names, 4)]}
        lines = [f"{name}=={version}" for name, version in taken.items()]
        for ours in map(Requirement, added(version=f"2.{chance.randrange(8, 23)}", packages=lines)):
            assert ours.name not in taken or taken[ours.name] in ours.specifier, lines


@pytest.mark.parametrize(
    ("lines", "confined"),
    [
        (["a==1.9"], True),
        (["a<2"], True),
        (["a~=1.2"], True),
        (["a>1", "a<=1.5"], True),
        (["a"], False),
        (["a<=2"], False),
    ],
)
def test_a_row_for_old_releases_applies_where_the_user_allows_no_other(lines, confined):
    assert constraints.confine(lines, "a<2") == confined


def test_auto_takes_a_release_that_addons_works_with():
    planned = plan("A100", packages=ADDONS)
    assert [planned["environments"][0][key] for key in ("tensorflow", "python")] == ["2.15.1", "3.11"]
    assert any("2.16.1 to 2.22.1: each is ruled out, because tensorflow-addons" in each for each in planned["reasons"])


@pytest.mark.parametrize(
    ("cards", "settings", "release"),
    [
        ([], {"packages": ["tensorflow-io"]}, "2.17.1"),
        ([], {"packages": ["keras2onnx"]}, "2.5.3"),
        ([], {"packages": ["tensorflowjs"]}, "2.18.1"),
        (["A100"], {"packages": ["tensorflowjs"]}, "2.19.0"),
        ([], {"packages": ["tf-agents"]}, "2.15.1"),
        ([], {"packages": ["tf-agents"], "keras": "2"}, "2.22.1"),
        ([], {"packages": ["tensorflow-text"], "version": "<2.20"}, "2.18.1"),
        (["A100"], {"packages": ["tensorflow-text"], "version": "<2.20"}, "2.19.1"),
    ],
)
def test_auto_passes_over_what_a_package_cannot_use(cards, settings, release):
    assert environment(*cards, **settings)["tensorflow"] == release


def test_adding_addons_moves_an_installed_or_locked_release():
    assert environment(packages=ADDONS, host=having(environment()))["tensorflow"] == "2.15.1"
    (entry,) = plans.lock(plans.request(request(packages=ADDONS)), plans.lock(plans.request(request())))
    assert entry.labels["tensorflow"] == "2.15.1"


def test_a_ruled_out_release_is_refused_with_one_that_works():
    refused = refusal(version="2.19", packages=ADDONS)
    assert (refused.code, offered(refused)) == ("companion", ["2.15"])


@pytest.mark.parametrize(
    "settings",
    [{"packages": ["tensorflow-addons==0.23.0"]}, {"packages": ADDONS, "skip_imports": ["tensorflow_addons"]}],
)
def test_the_user_can_insist_on_it(settings):
    assert warning_codes(plan(version="2.17", **settings)) == ["companion-fault"]


def test_a_row_rules_out_a_python():
    own = rows(packages=["rich"], python=">=3.13", refused=True)
    planned = plan(packages=["rich"], options=own)
    assert [planned["environments"][0][key] for key in ("tensorflow", "python")] == ["2.22.1", "3.12"]
    assert "tensorflow: Python 3.14 is ruled out, because our code needs it." in planned["reasons"]
    assert offered(refusal(packages=["rich"], python="3.14", options=own), "python") == ["auto"]


def test_a_row_heeds_the_accelerator():
    own = rows(cuda=">=12", requirements=["rich"])
    assert ["rich" in added(*cards, options=own) for cards in (["A100"], ["MI300X"], [])] == [True, False, False]
    own = rows(accelerator="rocm", requirements=["rich"])
    assert ["rich" in added(*cards, options=own) for cards in (["A100"], ["MI300X"], [])] == [False, True, False]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"variables": {"A B": "1"}}, "a variable's name"),
        ({"requirements": ["--pre"]}, "a pip option"),
        ({"matching": {"new": "rich<2"}}, "a version such as"),
    ],
)
def test_a_bad_row_names_the_cause(fields, message):
    with pytest.raises(StackError, match=message):
        load_catalog(rows(**fields)["catalog"])


EFFECTS = [
    {"requirements": ["rich"]},
    {"constraints": ["numpy<2"]},
    {"variables": {"OURS": "1"}},
    {"refused": True, "release": ">=2.20"},
    {"refused": True, "python": ">=3.12"},
    {"refused": True, "packages": ["six"]},
]


@pytest.mark.parametrize("effect", EFFECTS)
def test_no_row_rebuilds_moves_or_refuses_what_is_installed(effect):
    before, packages = environment(packages=["six"], options=NO_ROWS), [{"name": "numpy", "version": "2.5.5"}]
    after = environment(packages=["six"], options=rows(**effect), host=having(before))
    assert matching.recipe(after).is_met_by(matching.recipe(before).essentials(), packages)
    assert matching.recipe(after).labels == matching.recipe(before).labels


def test_nor_does_the_end_of_a_row():
    built = matching.recipe(environment(packages=RECOMMENDERS)).essentials()
    assert built["variables"] == {"TF_USE_LEGACY_KERAS": "1"}
    assert matching.recipe(environment(packages=RECOMMENDERS, options=NO_ROWS)).is_met_by(built, [])
    assert not matching.recipe(environment(packages=RECOMMENDERS, variables={"A": "1"})).is_met_by(built, [])


def follow(entries, **details):
    return following.follow(plans.request(request(**details)), entries, plans.HOST, "lock")[0]


@pytest.mark.parametrize("effect", EFFECTS)
def test_no_row_makes_a_lock_stale(effect):
    old, new = ({"packages": ["six"], "as_of": "2026-12-30", "options": each} for each in (NO_ROWS, rows(**effect)))
    entries = plans.lock(plans.request(request(**old)))
    before, after = (matching.recipe(follow(entries, **each)["environments"][0]) for each in (old, new))
    assert after.is_met_by(before.essentials(), entries[0].pip)
    assert file.text(plans.lock(plans.request(request(**new)), entries)) == file.text(entries)


@pytest.fixture
def with_companions(monkeypatch):
    """The stand-in for the index also gives each companion that its recipe has."""
    plain = write_locks.Index.pip

    def pip(index, recipe, *others):
        pins = plain(index, recipe, *others)
        return [*pins, *({**pins[0], "name": name, "version": "2.22.0"} for name in recipe.companions)]

    monkeypatch.setattr(write_locks.Index, "pip", pip)


@pytest.mark.usefixtures("with_companions")
def test_a_locked_plan_has_only_the_companions_that_its_lock_has():
    old = plans.lock(plans.request(request(packages=RECOMMENDERS, options=NO_ROWS)))
    planned = follow(old, packages=RECOMMENDERS)
    (chosen,) = planned["environments"]
    assert (chosen["requirements"][1:], matching.recipe(chosen).variables) == (RECOMMENDERS, {})
    assert [each for each in planned["reasons"] if "tensorboard" in each] == [
        (
            "tensorflow: the lock was made without tensorboard and tf-keras. To change that, run gpulab.stack.lock "
            "with gpu_host_lock_update=tensorflow."
        )
    ]
    new = plans.lock(plans.request(request(packages=RECOMMENDERS)), old, update=True)
    (chosen,) = follow(new, packages=RECOMMENDERS)["environments"]
    assert chosen["requirements"][2:] == ["tensorboard", "tf-keras"]
    assert chosen["variables"] == {"TF_USE_LEGACY_KERAS": "1"}


def test_a_files_opencv_gets_a_desktops_libraries_and_rebuilds_nothing(tmp_path):
    (tmp_path / "requirements.txt").write_text("opencv-python==4.8.1.78\n")
    settings = {"requirements_file": str(tmp_path / "requirements.txt")}
    planned = plan(**settings)
    recipe = matching.recipe(planned["environments"][0])
    assert {"libgl", "libglib"} <= {*recipe.companion_conda} <= {*planned["environments"][0]["conda_packages"]}
    assert any("conda-forge supplies libgl, " in each for each in planned["reasons"])
    assert recipe.essentials() == matching.recipe(environment(**settings, options=NO_ROWS)).essentials()
    assert not matching.recipe(environment(packages=["opencv-python"])).companion_conda
