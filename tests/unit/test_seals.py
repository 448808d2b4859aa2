"""A cached wheel is hashed again only if something has touched it, and an altered one is never handed on."""

import os
import time
import zipfile

import pytest

from plugins.module_utils._base import delivery
from plugins.module_utils._envs import cache, root_lock
from plugins.module_utils._envs.layout import Layout
from tests.lab import wheelhouse

PIN = {"name": "kit", "version": "1.0"}


class Cache:
    """As after a build that downloaded one wheel, and linked it into an environment."""

    def __init__(self, folder, monkeypatch):
        self.layout, self.linked, self.hashed = Layout(folder / "root"), folder / "kit.py", []
        with self.layout.changing():
            seals, self.folder = cache.seals_of(self.layout), self.layout.cache / "uv/archive-v0/abc"
            with zipfile.ZipFile(wheelhouse.publish(folder, "kit", "1.0")) as wheel:
                wheel.extractall(self.folder)
            os.link(self.folder / "kit.py", self.linked)
            seals.renew()
        real = delivery.digest
        monkeypatch.setattr(delivery, "digest", lambda file: self.hashed.append(file) or real(file))
        time.sleep(0.02)  # The kernel's clock for files is coarse.

    def build(self, meanwhile=lambda: None):
        """Whether the wheel was hashed, and whether it was kept."""
        self.hashed.clear()
        seals = cache.seals_of(self.layout)
        cache.prepare_wheels(self.layout, [PIN], seals)
        meanwhile()
        seals.renew()
        return bool(self.hashed), self.folder.exists()

    def edit_in_secret(self):
        before = self.linked.stat()
        self.linked.write_text(self.linked.read_text().replace("1.0", "6.6"))
        os.utime(self.linked, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    return Cache(tmp_path, monkeypatch)


def test_our_own_links_and_deletions_keep_a_seal(wheels, tmp_path):
    assert wheels.build(lambda: os.link(wheels.linked, tmp_path / "second")) == (False, True)
    with cache.seals_of(wheels.layout).kept():
        (tmp_path / "second").unlink()
    assert wheels.build() == (False, True)


def test_an_edit_that_keeps_the_size_and_the_time_is_found_even_after_pruning(wheels):
    wheels.edit_in_secret()
    with cache.seals_of(wheels.layout).kept():
        wheels.linked.unlink()
    assert wheels.build() == (True, False)


def test_an_edit_during_a_build_is_not_sealed(wheels):
    wheels.build(lambda: wheels.linked.write_text("edited"))
    assert wheels.build() == (True, False)


def test_an_added_file_is_found(wheels):
    (wheels.folder / "extra.pth").touch()
    assert not wheels.build()[1]


@pytest.mark.parametrize("record", ["", '{"format": 1}', '{"format": 2, "seals": {}}'])
def test_without_a_seal_a_wheel_is_hashed_once(wheels, record):
    (wheels.layout.cache / "conda/gpulab-seals.json").write_text(record)
    assert [wheels.build(), wheels.build()] == [(True, True), (False, True)]


@pytest.mark.parametrize("edited_on_linking", [False, True])
def test_a_new_conda_package_is_sealed_unless_a_script_has_changed_it(wheels, edited_on_linking):
    seals, folder = cache.seals_of(wheels.layout), wheels.layout.cache / "conda/pkgs/tool-1-0"
    (folder / "info").mkdir(parents=True)
    (folder / "info/repodata_record.json").touch()
    (folder / "tool").touch()
    if not edited_on_linking:
        os.utime(folder / "tool", (1e9, 1e9))
    seals.renew()
    assert cache.seals_of(wheels.layout).is_genuine(folder) != edited_on_linking


def test_an_edited_wheel_that_could_not_be_dropped_is_not_sealed(wheels):
    """The early download goes on after such a failure, and the build may turn out not to need that wheel."""
    wheels.edit_in_secret()
    seals, obstacle = cache.seals_of(wheels.layout), wheels.folder.with_suffix(".dropped")
    obstacle.touch()
    with pytest.raises(NotADirectoryError):
        cache.prepare_wheels(wheels.layout, [PIN], seals)
    seals.renew()
    obstacle.unlink()
    assert wheels.build() == (True, False)


@pytest.mark.parametrize(
    ("spelt", "pinned", "kept"), [("2024.01.5", "2024.1.5", False), ("1.0.RC1", "1.0rc1", False), ("1.1", "1.0", True)]
)
def test_a_wheel_is_checked_however_it_spells_its_version(tmp_path, spelt, pinned, kept):
    layout = Layout(tmp_path / "root")
    folder = layout.cache / "uv/archive-v0/abc"
    with zipfile.ZipFile(wheelhouse.publish(tmp_path, "kit", spelt)) as wheel:
        wheel.extractall(folder)
    (folder / "kit.py").write_text("edited")
    cache.prepare_wheels(layout, [{**PIN, "version": pinned}], cache.seals_of(layout))
    assert folder.exists() == kept


def test_nothing_is_dropped_once_another_run_has_the_lock(wheels):
    wheels.edit_in_secret()
    with wheels.layout.changing():
        (wheels.layout.store / ".lock").write_text("ann, process 7 on another")
        with pytest.raises(root_lock.LostLockError):
            wheels.build()
    assert wheels.folder.exists()
