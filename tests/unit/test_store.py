import os
import sys

import pytest

from plugins.module_utils import _process, _store
from plugins.module_utils._envs import layout
from plugins.module_utils._errors import StackError


def test_a_failed_write_keeps_the_old_file(tmp_path):
    _store.save(tmp_path / "a.json", {"x": 1})
    with pytest.raises(UnicodeError):
        _store.write_text(tmp_path / "a.json", "\ud800")
    assert (_store.load(tmp_path / "a.json"), os.listdir(tmp_path)) == ({"x": 1}, ["a.json"])


@pytest.mark.parametrize(("content", "message"), [('{"format": 2}', "upgrade the collection"), ("{", "is damaged")])
def test_what_cannot_be_read_is_never_taken_as_empty(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(StackError, match=message):
        _store.load(tmp_path / "a.json")


def test_the_lock_names_its_holder(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "LOCK_WAIT_SECONDS", 0)
    root = layout.Layout.at(str(tmp_path))
    with root.changing(), pytest.raises(StackError, match=f"process {os.getpid()} on"), root.changing():
        pass


@pytest.mark.parametrize(("name", "cause"), [("my envs", "holds a space"), ("file/envs", "is not a folder")])
def test_roots_that_cannot_work(tmp_path, name, cause):
    (tmp_path / "file").touch()
    assert cause in layout.Layout.at(str(tmp_path / name)).problem()


def test_a_timeout_keeps_the_output_and_ends_grandchildren():
    done = _process.run(["sh", "-c", "echo early; sleep 600 & wait"], timeout=0.5)
    assert (done.stdout, done.ending) == ("early\n", "did not finish in time")


def test_death_by_signal_is_named():
    assert (
        _process.run([sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"], timeout=60).ending
        == "was killed by SIGKILL"
    )
