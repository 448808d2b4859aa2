"""The launchers' set-up."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import bootstrap


def test_runs_that_start_together_on_a_new_machine_all_find_the_checkout(tmp_path, monkeypatch):
    monkeypatch.setattr(bootstrap, "cache_folder", lambda: tmp_path)
    together = threading.Barrier(2, timeout=30)
    link = Path.symlink_to

    def link_together(*arguments):
        together.wait()
        link(*arguments)

    monkeypatch.setattr(Path, "symlink_to", link_together)
    with ThreadPoolExecutor(2) as pool:
        found = {each["ANSIBLE_COLLECTIONS_PATH"] for each in pool.map(bootstrap.ansible_variables, [tmp_path] * 2)}
    assert [Path(each, "ansible_collections/gpulab/stack").resolve() for each in found] == [bootstrap.CHECKOUT]
