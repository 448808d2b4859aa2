"""The lock's format, and which entries a fleet gets. tests/hosts resolves and installs for real."""

import dataclasses
import hashlib
import random
from pathlib import Path

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs import exact_packages
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._lock import file, locking, matching, places
from plugins.plugin_utils._lock.locking import Locking, Update
from plugins.plugin_utils._lock.matching import LockHost
from plugins.plugin_utils._settings.gpu_host import GpuHost
from tests.lab import plans

STORED = Path(__file__).parents[1] / "recorded/format-1.lock"
A, B = LockHost("a", "x86_64", "2.36"), LockHost("b", "x86_64", "2.41")


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Index:
    """In place of the resolver: it has one release of each package, and that changes with `newest`."""

    def __init__(self, newest="1.10"):
        self.newest, self.asked = newest, []

    def conda(self, _recipe, platform):
        name = f"python-3.12.{self.newest[0]}-0.conda"
        return [{"file": name, "subdir": platform.arch, "sha256": digest(name), "size": 1}]

    def completed(self, recipe, platform, beside, preferences):
        return {"conda": beside, "pip": self.pip(recipe, platform, beside, preferences) if recipe.pip else []}

    def pip(self, _recipe, platform, _beside, preferences):
        self.asked.append(platform.glibc)
        version = dict(each.split("==") for each in preferences).get("six", self.newest)
        return [
            {"name": "six", "version": version, "sha256": [digest(version)], "size": 1, "source": False, "direct": None}
        ]


def planned(gpus=(), locked=None, **wishes):
    return plans.plan({"host": {"gpus": list(gpus)}, "environments": [{"name": "tf", **wishes}]}, locked=locked)[
        "environments"
    ]


def lock(fleet, old=(), index=None, update=False):
    work = Locking(list(old), Update(GpuHost({"lock_update": update}.get).lock_update), index or Index(), print)
    for kind in locking.kinds([(host, environments, None) for host, environments in fleet.items()]):
        work.add(kind)
    return work.entries([host.name for host in fleet])


def test_a_kind_is_what_takes_the_same_packages_on_the_oldest_glibc():
    index, arm, volta = Index(), LockHost("c", "aarch64", "2.39"), LockHost("d", "x86_64", "2.39")
    own = planned(["L40S"], version="2.20", variables={"THREADS": "4"})
    fleet = {A: planned(["A100"], version="2.20"), B: own, arm: planned(), volta: planned(["V100"], version="2.20")}
    assert [each.hosts for each in lock(fleet, index=index)] == [["a", "b"], ["c"], ["d"]]
    assert index.asked == ["2.36", "2.39", "2.39"]


@pytest.mark.parametrize(
    ("update", "version"), [(False, "1.10"), ("No", "1.10"), ("other", "1.10"), ("True", "2.0"), ("x, tf", "2.0")]
)
def test_only_an_update_moves_a_package(update, version):
    old = lock({A: planned()})
    (entry,) = lock({A: planned(packages=["rich"])}, old, Index("2.0"), update)
    assert (entry.pip[0]["version"], entry.conda == old[0].conda) == (version, version == "1.10")


def test_auto_means_the_locked_release_on_a_new_host_too():
    (entry,) = lock({A: planned()})
    older = dataclasses.replace(entry, labels={**entry.labels, "tensorflow": "2.19.1", "python": "3.11"})
    (environment,) = planned(locked=matching.locked_releases([older], B))
    assert (environment["tensorflow"], environment["python"]) == ("2.19.1", "3.11")


def test_an_update_under_limit_still_serves_the_other_hosts():
    (entry,) = lock({B: planned()}, lock({A: planned(), B: planned()}), Index("2.0"), update=True)
    assert (entry.hosts, entry.glibc) == (["a", "b"], "2.36")


@pytest.mark.parametrize(
    ("host", "wishes", "says"),
    [
        (
            A,
            {"version": "2.18"},
            ["Not locked: pip tensorflow-cpu==2.18", "No longer asked for: pip tensorflow-cpu==2.19"],
        ),
        (A, {"jupyter_kernel": True}, ["Not locked: pip ipykernel"]),
        (A, {"as_of": "2025-12-01"}, ["Not locked: as of 2025-12-01"]),
        (LockHost("c", "aarch64", "2.36"), {}, ["no 'tf' for aarch64"]),
        (LockHost("c", "x86_64", "2.31"), {}, ["glibc 2.36, and this host has 2.31"]),
    ],
)
def test_a_stale_lock_names_the_difference(host, wishes, says):
    with pytest.raises(RefusalError) as caught:
        matching.require(lock({A: planned(version="2.19")}), host, planned(**{"version": "2.19", **wishes})[0], "x")
    assert [each for each in says if each not in str(caught.value)] == []


@pytest.mark.parametrize("seed", range(15))
def test_after_any_runs_each_host_finds_its_entry_and_no_entry_is_idle(seed, tmp_path):
    draw, path, latest = random.Random(seed), tmp_path / "a.lock", {}
    hosts = [LockHost(f"h{number}", "x86_64", draw.choice(["2.31", "2.36", "2.41"])) for number in range(5)]
    choices = [planned(), planned(packages=["rich"]), planned(version="2.18")]
    for step in range(6):
        fleet = {host: draw.choice(choices) for host in draw.sample(hosts, draw.randint(1, 5))}
        latest.update(fleet)
        file.write(path, lock(fleet, file.read(path), Index(f"1.{step}"), draw.random() < 0.3))
        entries = file.read(path)
        assert all(host.name in matching.require(entries, host, own[0], "x").hosts for host, own in latest.items())
        assert sorted(name for each in entries for name in each.hosts) == sorted(host.name for host in latest)
        assert file.text(lock(fleet, entries, Index("9.9"))) == path.read_text()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("'", "").encode(),
    ],
)
def test_a_lock_as_editors_save_it(save, tmp_path):
    entries = lock({A: planned()})
    (tmp_path / "a").write_bytes(save(file.text(entries)))
    assert file.read(tmp_path / "a") == entries


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: "", "is not a lock"),
        (lambda text: text.replace("format: 1", "format: 3"), "Upgrade gpulab.stack"),
        (lambda text: text.replace("  pip:", "<<<<<<< HEAD\n  pip:"), "merge conflict"),
        (lambda text: text.partition("  pip:")[0], "it lacks 'pip'"),
        (lambda text: text.replace("name: six", 'name: "six\\n--index-url x"'), "the name of"),
        (lambda text: text.replace("file: python", "file: ../python"), "the file of"),
    ],
)
def test_a_damaged_lock(damage, says, tmp_path):
    (tmp_path / "a").write_text(damage(file.text(lock({A: planned()}))))
    with pytest.raises(StackError, match=says):
        file.read(tmp_path / "a")


def test_a_stored_lock_of_format_1_opens_whole():
    assert file.text(file.read(STORED)) == STORED.read_text()


def test_another_commit_is_a_change():
    old, new = (
        {"conda": [], "pip": [{"name": "x", "version": "1", "sha256": [], "direct": f"git+https://g/x@{commit}"}]}
        for commit in "ab"
    )
    assert exact_packages.changes(old, new) == ["x git+https://g/x@a -> git+https://g/x@b"]


def test_where_the_lock_is(tmp_path):
    def found(given, must_exist=True):
        return places.find(GpuHost({"lock": given}.get).lock, [tmp_path], must_exist=must_exist)

    default = tmp_path / "gpulab.lock"
    assert (found(""), found(None, must_exist=False), found(1, must_exist=False)) == ([], [default], [default])
    with pytest.raises(StackError, match="does not exist"):
        found(True)
    default.touch()
    assert (found(None), found("No"), found(0), found("0")) == ([default], [], [], [])
    with pytest.raises(StackError, match="names the folder"):
        found(".")


def test_drift():
    (old,), (new,) = lock({A: planned()}), lock({A: planned()}, index=Index("2.0"))
    assert matching.drift([old], B, {"tf": old.pins}) == []
    assert matching.drift([old], A, {"tf": new.pins})[0].splitlines()[1:] == [
        "python (conda) 3.12.1 -> 3.12.2",
        "six 1.10 -> 2.0",
    ]
    assert matching.drift([old], A, {"x": old.pins}) == ["tf is in the lock, and not in use.", "x is not in the lock."]
    swapped = {**old.pins, "pip": [{**old.pip[0], "sha256": [digest("other")]}]}
    assert exact_packages.changes(old.pins, swapped) == ["six 1.10 (same version, different files)"]


def test_two_locks_that_differ_are_an_error_and_copies_are_not(tmp_path):
    folders = [tmp_path / name for name in ("empty", "one", "two")]
    for folder in folders:
        folder.mkdir()
    one, two = (folder / "gpulab.lock" for folder in folders[1:])
    one.write_text(STORED.read_text())
    two.write_bytes(STORED.read_bytes().replace(b"\n", b"\r\n"))
    assert places.find(None, folders, must_exist=False) == [one, two]
    two.write_text(STORED.read_text().replace("pip labkit", "pip rich"))
    with pytest.raises(StackError, match=f"two locks that differ: {one} and {two}"):
        places.find(None, folders, must_exist=True)
    assert places.find(two, folders, must_exist=True) == [two]
