"""A lock outlives changes to the catalog and notices the user's own, whether today's code or release 1.0.0 wrote it."""

import contextlib
import dataclasses
import json
import os
import subprocess
import sys

import pytest

from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._lock import file, following, locking, matching
from tests.lab import plans, release, write_locks
from tests.lab.plans import HOST
from tests.lab.requests import TABLES
from tests.lab.write_locks import Index, digest

STRANGER = dataclasses.replace(HOST, name="added later")
OWN = {"packages": ["rich", "tensorboard>=2"], "jupyter_kernel": True}
# Each is a host's cards, and its environment.
CASES = {
    "cpu": ([], {}),
    "own packages": ([], {"version": "2.19", **OWN}),
    "own constraints": (["H100"], {"version": "2.20", "requirements_file": "constrained.txt"}),
    "hopper": (["H100"], {}),
    "hopper 2.20": (["H100"], {"version": "2.20"}),
    "frozen ptxas": (["H100"], {"version": "2.18", "packages": ["nvidia-cuda-nvcc-cu12==12.5.82"]}),
    "volta": (["V100"], {}),
    "pinned toolkit": (["A100"], {"version": "2.14", **OWN}),
    "conda toolkit": (["T4"], {"version": "2.10", "as_of": "2023-01-31"}),
    "first release": (["V100"], {"version": "1.15"}),
    "old keras": ([], {"version": "2.17", "keras": "2", "python": "3.11.9"}),
    "rocm as wheels": (["MI300X"], {}),
    "rocm on the host": (["MI100"], {"version": "2.18"}),
    "container": (["A100"], {"runtime": "container", "packages": ["rich"]}),
}


def row(code, **fields):
    return {"defects": [{"code": code, "message": "it was found faulty", **fields}]}


CATALOG_CHANGES = {
    "a new constraint": row("new", constraints=["numpy<1.19", "tensorboard<9"]),
    "a new constraint for these cards": row("new", capability=">=3", constraints=["nvidia-cudnn-cu12==9.0.0"]),
    "no constraints": {"defects": [{"code": code, "constraints": []} for code in TABLES.defects]},
    "other toolkit pins": {
        "toolkits": [
            {"name": name, "pip": ["nvidia-cuda-nvcc-cu11==11.9", "tensorboard"], "conda": ["x"], "opens": ["x.so.1"]}
            for name in TABLES.toolkits
        ]
    },
    "a newer release": {
        "tensorflow": [{"version": "2.19.9", "like": "2.19.1"}, {"version": "2.99.0", "like": "2.20.0"}]
    },
    "a newer Python": {
        "tensorflow": [{"version": v, "python": [*e.python, "3.19"]} for v, e in TABLES.releases.items()]
    },
    "a newer ROCm": {"rocm": [{"version": "11.0.0", "like": "10.2.0"}, {"version": "7.3", "like": "7.2"}]},
    "doubt": row("new", tensorflow=">=2.19", grade="unproven"),
    "a refusal": row("new", grade="refused"),
    "a withdrawal": {"tensorflow": [{"version": each, "yanked": True} for each in TABLES.releases]},
    "doubted images": {
        "images": [{"reference": each, "grade": "unproven"} for each in TABLES.images if "tensorflow/" in each]
    },
}


def asking(case, rows=None, gpus=None, **changes):
    cards, environment = CASES[case]
    host = {"os": "ubuntu 22.04" if case != "rocm as wheels" else "ubuntu 24.04", "gpus": gpus or cards}
    return {"host": host, "environments": [{"name": "tf", **environment, **changes}], "catalog": rows}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "constrained.txt").write_text("-c bounds.txt\n")
    (folder / "bounds.txt").write_text("numpy<2\nnvidia-cudnn-cu12==9.10.2.21\n")
    return folder


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project)


@pytest.fixture(scope="module", params=["today", "1.0.0"])
def locks(request, project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("locks")
    if request.param == "today":
        with contextlib.chdir(project):
            for case in CASES:
                file.write(folder / case, plans.lock(plans.request(asking(case))))
    else:
        requests = json.dumps({str(folder / case): asking(case) for case in CASES})
        env = {**os.environ, "PYTHONPATH": str(release.install(folder).folder)}
        command = [sys.executable, "-P", write_locks.__file__]
        subprocess.run(command, input=requests, text=True, cwd=project, env=env, check=True)
    found = {case: file.read(folder / case) for case in CASES}
    assert {each.basis is None for (each,) in found.values()} == {request.param == "1.0.0"}
    return found


def follow(entries, asked, host=HOST):
    return following.follow(plans.request(asked), entries, host, "x")[0]


def stale(entries, asked, host=HOST):
    with pytest.raises(RefusalError) as caught:
        follow(entries, asked, host)
    assert caught.value.code == "lock-stale"
    return caught.value.message


def built(plan):
    """What a host compares with its installed environment, and where it gets AMD's wheels."""
    recipe = matching.recipe(plan["environments"][0])
    return recipe.essentials(), recipe.wheel_sources


def lock_again(entries, asked, update=False, host=HOST):
    return plans.lock(plans.request(asked), entries, host, update)


@pytest.mark.parametrize("change", CATALOG_CHANGES)
def test_no_change_of_the_catalog_makes_it_stale_or_rebuilds_an_environment(locks, change):
    for case, entries in locks.items():
        later, first = asking(case, CATALOG_CHANGES[change]), follow(entries, asking(case))
        before = built(first)
        assert {*matching.asked(matching.recipe(first["environments"][0]))} == {*entries[0].asked}, case
        # Today's catalog has gained constraints and releases since 1.0.0.
        assert entries[0].basis is None or before == built(plans.plan(asking(case))), case
        assert built(follow(entries, later)) == before, case
        assert built(follow(entries, later, STRANGER)) == before, case
        assert file.text(lock_again(entries, later)) == file.text(entries), case


def test_nor_does_the_wording_of_a_diff(locks, monkeypatch):
    monkeypatch.setattr(Recipe, "text", lambda self: "in other words\n")
    follow(locks["own packages"], asking("own packages"))


def test_verification_does_not_look_for_a_library_that_only_a_later_toolkit_has(locks):
    plan = follow(locks["pinned toolkit"], asking("pinned toolkit", CATALOG_CHANGES["other toolkit pins"]))
    assert "libx.so.1" not in plan["environments"][0]["internal"]["recipe"]["labels"]["libraries"]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (row("cap", constraints=["numpy<2"]), "holds numpy 2.1.3, but this TensorFlow is now known to need numpy<2"),
        (CATALOG_CHANGES["a refusal"], "it was found faulty"),
        (CATALOG_CHANGES["a withdrawal"], "withdrawn"),
    ],
)
def test_what_is_now_known_to_be_faulty_installs_with_a_warning(locks, rows, says):
    plan = follow(locks["cpu"], asking("cpu", rows))
    (warning,) = plan["warnings"]
    assert says in warning["message"]
    assert [line for line in plan["reasons"] if "newest" in line or "numpy<2," in line] == []


def test_an_old_lock_keeps_its_faulty_ptxas_with_a_warning_until_it_is_updated(locks):
    entries, asked = locks["frozen ptxas"], asking("frozen ptxas")
    codes = {each["code"] for each in follow(entries, asked)["warnings"]}
    assert codes == {"pin-replaced" if entries[0].basis else "locked-fault"}
    (updated,) = lock_again(entries, asked, update=True)
    assert "constraint nvidia-cuda-nvcc-cu12==12.6.85" in updated.asked


def test_a_new_constraint_that_the_lock_meets_is_no_warning(locks):
    assert follow(locks["cpu"], asking("cpu", row("cap", constraints=["numpy<3"])))["warnings"] == []


def test_an_update_takes_the_new_constraint(locks):
    later = asking("cpu", row("cap", constraints=["numpy<2"]))
    (entry,) = updated = lock_again(locks["cpu"], later, update=True)
    assert (entry.pip[0]["version"], follow(updated, later)["warnings"]) == ("1.26.4", [])


@pytest.mark.parametrize("rows", [None, CATALOG_CHANGES["a new constraint"], CATALOG_CHANGES["no constraints"]])
@pytest.mark.parametrize(
    ("case", "changes", "says"),
    [
        ("cpu", {"packages": ["tensorboard"]}, "Not locked: pip tensorboard"),
        ("own packages", {"packages": ["rich"]}, "No longer asked for: pip tensorboard>=2"),
        ("own packages", {"jupyter_kernel": False}, "No longer asked for: pip ipykernel"),
        ("own packages", {"version": "auto"}, "It holds TensorFlow 2.19.1"),
        ("own packages", {"python": "3.10"}, "Not locked: conda python 3.10.*"),
        ("own constraints", {"requirements_file": None}, "No longer asked for: constraint numpy<2"),
        (
            "own constraints",
            {"requirements_file": None},
            "No longer asked for: constraint nvidia-cudnn-cu12==9.10.2.21",
        ),
        ("pinned toolkit", {"packages": ["tensorboard>=2"]}, "No longer asked for: pip rich"),
        ("conda toolkit", {"as_of": None}, "No longer asked for: as of 2023-01-31"),
        ("old keras", {"keras": "auto"}, "No longer asked for: pip tf-keras==2.17.*"),
        ("old keras", {"python": "3.11"}, "No longer asked for: conda python 3.11.*,==3.11.9"),
        ("hopper", {"accelerator": "cpu"}, "for the CPU"),
        ("container", {"packages": []}, "No longer asked for: pip rich"),
        ("container", {"runtime": "native"}, "It holds the image"),
    ],
)
def test_the_users_own_change_is_noticed(locks, rows, case, changes, says):
    changed = asking(case, rows, **changes)
    assert says in stale(locks[case], changed)
    if case != "container" and rows != CATALOG_CHANGES["a new constraint"]:  # The stand-in index cannot resolve those.
        follow(lock_again(locks[case], changed), changed)


@pytest.mark.parametrize("host", [HOST, STRANGER])
@pytest.mark.parametrize(
    ("case", "card", "says"),
    [
        ("hopper 2.20", "V100", "Not locked: constraint nvidia-cudnn-cu12==9.10.2.21"),
        ("volta", "B200", "It holds TensorFlow 2.20"),
        ("rocm as wheels", "MI210", "ROCm|other GPUs"),
    ],
)
def test_it_does_not_serve_cards_that_were_known_to_need_other_packages(locks, host, case, card, says):
    message = stale(locks[case], asking(case, gpus=[card]), host)
    assert any(each in message for each in says.split("|")), message


def test_a_new_host_finds_the_entry_with_its_settings_among_several_releases(locks):
    older = asking("cpu", row("new", tensorflow=">=2.20", grade="unproven"), packages=["rich"])
    entries = [*locks["cpu"], *lock_again([], older, host=dataclasses.replace(HOST, name="gpu2"))]
    assert follow(entries, asking("cpu", packages=["rich"]), STRANGER)["environments"][0]["tensorflow"] == "2.19.1"


def test_a_lock_alone_does_not_replace_someone_elses_working_driver(locks):
    asked = asking("hopper", gpus=["A100"])
    driver = {"version": "515.105.01", "flavor": "proprietary"}
    asked["host"] |= {"nvidia_driver": driver, "nvidia_installed": driver, "nvidia_smi": {"status": "ok"}}
    assert "this host's plan has TensorFlow 2.1" in stale(locks["hopper"], asked)


def test_hosts_that_word_one_release_differently_both_stay_on_it():
    named = dataclasses.replace(HOST, name="named")
    (auto,) = plans.plan(asking("cpu"))["environments"]
    (exact,) = plans.plan(asking("cpu", version=auto["tensorflow"]))["environments"]
    work = locking.Locking([], locking.Update(False), Index(), print)
    (kind,) = locking.kinds([(named, [exact], None), (HOST, [auto], None)])
    work.add(kind)
    follow(work.entries([]), asking("cpu", CATALOG_CHANGES["a newer release"]))


def test_a_locked_release_that_runs_from_ptx_is_planned():
    asked = asking("hopper", version="2.15")
    assert any('wheel: "build"' in each for each in follow(lock_again([], asked), asked)["reasons"])


def test_hashes_make_it_stale_only_where_they_forbid_the_locked_file(project):
    def hashed(sha256):
        (project / "hashed.txt").write_text(f"six==1.17.0 --hash=sha256:{sha256} --hash=sha256:{'0' * 64}\n")
        return asking("cpu", requirements_file="hashed.txt")

    unhashed = asking("cpu", packages=["six==1.17.0"])
    entries = lock_again([], unhashed)
    assert plans.plan(hashed(digest("six")))["environments"][0]["internal"]["recipe"]["hashes"] != {}
    for each in (entries, [dataclasses.replace(entries[0], basis=None)]):
        assert built(follow(each, hashed(digest("six")))) == built(plans.plan(unhashed))
        assert "No file of six in the lock matches the hashes" in stale(each, hashed(digest("another file")))
