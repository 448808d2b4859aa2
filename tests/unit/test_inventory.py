"""Telling people's work from what was built, in generations of this release and of 1.0.0."""

import base64
import hashlib
import json
import os
import random
import shutil
import time

import pytest

from plugins.module_utils._base import stored
from plugins.module_utils._envs import inventory, pruning, venvs
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._verify import drift

SITE = "lib/python3.12/site-packages"
WHEEL = {f"kit/part{number}.py": f"NUMBER = {number}\n" for number in range(6)}
CONDA = {"bin/python": "python", "share/table.txt": "table"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def tick():
    """File times move in steps of the kernel's timer."""
    time.sleep(0.02)


def install_wheel(prefix, name, files):
    rows = [f"{name}-1.0.dist-info/RECORD,,"]
    for path, text in files.items():
        write(prefix / SITE / path, text)
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
        rows.append(f"{path},sha256={digest},{len(text)}")
    write(prefix / SITE / f"{name}-1.0.dist-info/RECORD", "\n".join(rows))


def build(root, release):
    target = Generation(Layout(root), "lab", 1)
    paths = []
    for path, text in CONDA.items():
        write(target.prefix / path, text)
        digest = hashlib.sha256(text.encode()).hexdigest()
        paths.append({"_path": path, "path_type": "hardlink", "sha256_in_prefix": digest})
    write(target.prefix / "conda-meta/python-3.12.1-0.json", json.dumps({"paths_data": {"paths": paths}}))
    install_wheel(target.prefix, "kit", WHEEL)
    write(target.prefix / "share/loaders/cache", "written by a post-link script")
    lock = {"conda": [], "pip": []}
    if release == "1.0.0":
        stored.save(target.records / "lock.json", lock)
        target.note({"recipe": {}, "labels": {}, "contents": target.contents()})
    else:
        target.workspace.mkdir()
        inventory.take(target)
        target.finish(Recipe(), lock, time.time())
    tick()
    return target


@pytest.fixture(params=["1.0.0", "today"])
def built(request, tmp_path):
    return build(tmp_path / "root", request.param)


def test_using_a_generation_is_no_work(built):
    write(built.prefix / SITE / "kit/__pycache__/part0.cpython-312.pyc", "bytecode")
    write(built.records / "verified-gpu-01.json", "{}")
    os.utime(built.prefix / SITE / "kit/part1.py")
    os.link(built.prefix / "bin/python", built.layout.root / "linked-by-another-build")
    assert (inventory.changes(built, hash_all=True).work, drift.by_hand(built)) == ([], [])


def test_old_files_that_were_moved_in_are_work(tmp_path):
    write(tmp_path / "runs/1/model.keras", "weights")
    write(tmp_path / "notes.txt", "notes")
    target = build(tmp_path / "root", "1.0.0")
    (tmp_path / "runs").rename(target.prefix / "share/runs")
    shutil.copy2(tmp_path / "notes.txt", target.prefix)
    assert inventory.changes(target).work == ["notes.txt", "share/runs/1/model.keras"]


def test_packages_are_named_in_place_of_their_files(built):
    install_wheel(built.prefix, "kit", {**WHEEL, "kit/part0.py": "PATCHED = True\n"})
    install_wheel(built.prefix, "extra", {"extra.py": ""})
    assert inventory.changes(built).work == ["extra 1.0", "kit 1.0"]


def test_a_deleted_file_of_a_wheel_is_named(built):
    (built.prefix / SITE / "kit/part2.py").unlink()
    assert drift.by_hand(built) == [f"lab has drifted: someone removed {SITE}/kit/part2.py by hand."]


def test_only_a_hash_finds_an_edit_that_keeps_size_and_time(built):
    file = built.prefix / "share/table.txt"
    before = file.stat()
    file.write_text("TABLE")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "someone edited share/table.txt" in drift.by_hand(built)[0]


def test_a_wheel_that_describes_its_own_file_wrongly_is_no_edit(tmp_path, monkeypatch):
    take = inventory.take

    def patched_by_its_maker(target):
        write(target.prefix / SITE / "kit/part0.py", "PATCHED = True\n")
        take(target)

    monkeypatch.setattr(inventory, "take", patched_by_its_maker)
    assert drift.by_hand(build(tmp_path, "today")) == []


def test_a_copy_that_keeps_only_whole_seconds_is_unchanged(tmp_path):
    target = build(tmp_path, "today")
    for file in target.prefix.rglob("*"):
        os.utime(file, (0, int(file.stat().st_mtime)))
    assert inventory.changes(target).work == []


def test_our_own_later_writes_are_no_work_and_hide_none(built):
    write(built.prefix / "theirs.txt", "theirs")
    write(built.prefix / "share/table.txt", "edited")
    with inventory.amending(built):
        write(built.prefix / SITE / "_gpulab_startup.py", "renewed")
    assert inventory.changes(built).work == ["share/table.txt", "theirs.txt"]


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_files_that_people_wrote_are_found(built, seed):
    draw = random.Random(seed)
    existing = [*CONDA, *(f"{SITE}/{path}" for path in WHEEL), "share/loaders/cache"]
    new = ["a b.txt", f"{SITE}/mine.pth", "etc/conda/activate.d/x.sh", ".gpulab/notes", "bin/__pycache__/x", "\udcff"]
    written = draw.sample([*existing, *new], draw.randint(1, 6))
    for path in written:
        if draw.random() < 0.5:  # As editors that save under another name first.
            (built.prefix / path).unlink(missing_ok=True)
        write(built.prefix / path, f"mine {seed}")
    assert sorted(inventory.changes(built).work) == sorted(written)


def link_to(target, venv, host=None):
    target.layout.venvs.mkdir(exist_ok=True)
    os.symlink(venv, f"{venvs.link_stem(target)}{host or os.uname().nodename}@{venv.name}")


def test_a_virtual_environment_counts_while_it_leads_to_the_generation(tmp_path):
    target = build(tmp_path / "root", "today")
    for name, home in (("ours", target.prefix / "bin"), ("other", f"{target.prefix}0/bin")):
        write(tmp_path / name / "pyvenv.cfg", f"home = {home}\n")
    (tmp_path / "pipe").mkdir()
    os.mkfifo(tmp_path / "pipe/pyvenv.cfg")
    for name in ("ours", "other", "pipe", "gone"):
        link_to(target, tmp_path / name)
    assert venvs.made_from(target) == [str(tmp_path / "ours")]
    venvs.forget_the_gone(target)
    assert [os.readlink(each) for each in target.layout.venvs.iterdir()] == [str(tmp_path / "ours")]


def test_another_hosts_virtual_environment_counts_unseen(tmp_path):
    target = build(tmp_path / "root", "today")
    link_to(target, tmp_path / "elsewhere", host="gpu-02")
    assert venvs.made_from(target) == [f"{tmp_path}/elsewhere on gpu-02"]


def test_a_generation_of_the_first_release_stays_unless_every_disk_was_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(venvs, "SEARCH_SECONDS", 0)
    venvs._search.cache_clear()
    reasons = pruning.reasons_to_keep(build(tmp_path, "1.0.0"))
    venvs._search.cache_clear()
    assert len(reasons) == 1
    assert "not every disk could be searched" in reasons[0]
