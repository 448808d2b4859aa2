import os

import pytest

from plugins.module_utils._system import ledger
from plugins.module_utils._system.ledger import Ledger


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "FOLDER", tmp_path)
    Ledger("rocm", packages=["rocminfo"], notes={"users": ["alice"]}).save()
    return tmp_path / "rocm.json"


@pytest.mark.parametrize(
    "repeat",
    [
        lambda book: book.add_packages(["rocminfo"]),
        lambda book: book.note(users=["alice"], pending=False),
        lambda book: book.write({}),
        lambda book: book.delete([]),
    ],
    ids=["add_packages", "note", "write", "delete"],
)
def test_a_ledger_that_has_not_changed_is_not_rewritten(stored, repeat):
    with stored.open() as before:  # Held open, so that a replacement cannot reuse its inode.
        repeat(Ledger.of("rocm"))
        assert os.path.samestat(os.fstat(before.fileno()), stored.stat())


def test_a_change_is_stored(stored):
    Ledger.of("rocm").add_packages(["hipcc"])
    assert Ledger.of("rocm") == Ledger("rocm", packages=["hipcc", "rocminfo"], notes={"users": ["alice"]})
