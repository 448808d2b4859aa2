"""How the scheduled run reasons. Its installing and computing are tried by running it: tools/check.py newest."""

import random

import pytest

from plugins.module_utils._base.errors import StackError
from tests.lab.requests import TABLES
from tools.newest import __main__ as command
from tools.newest import parts, trials

TESTED = trials.pins_of(["keras==3.16.0", "numpy==2.5.5", "h5py==3.14.0", "six==1.17.0"])
NEWEST = trials.pins_of(["keras==3.17.0", "numpy==2.6.0", "h5py==3.14.0", "six==1.18.0", "newcomer==1.0"])
HEAD = "# From the package index\nversion\tdate\tstate\n"


@pytest.mark.parametrize("seed", range(60))
def test_exactly_the_guilty_are_found(seed):
    dice = random.Random(seed)
    suspects = [f"package-{number}" for number in range(dice.randint(1, 40))]
    guilty = set(dice.sample(suspects, min(len(suspects), dice.randint(1, 3))))
    trials_run = []

    def cures(names):
        trials_run.append(names)
        return guilty <= set(names)

    assert sorted(trials.culprits(suspects, cures)) == sorted(guilty)
    assert len(trials_run) <= 2 * len(guilty) * len(suspects).bit_length()


def test_the_package_to_blame_is_named():
    blamed = trials.blame(NEWEST, TESTED, lambda pins: "no import" * (pins["numpy"] == "numpy==2.6.0"))
    assert blamed == "To blame: `numpy==2.6.0` (tested: 2.5.5)."


def test_no_package_is_blamed_for_what_the_tested_ones_do_too():
    blamed = trials.blame(NEWEST, TESTED, lambda pins: "no import")
    assert blamed.startswith("It also fails with the tested versions")
    assert [name for name in NEWEST if name in blamed] == ["keras", "numpy", "six"]


def test_what_differs_is_named_where_the_tested_versions_cannot_be_installed():
    def refuse(pins):
        raise trials.InstallError("no wheel for this Python")

    assert "`numpy==2.6.0` (tested: 2.5.5)" in trials.blame(NEWEST, TESTED, refuse)


def test_new_yanked_and_deleted_releases_are_reported():
    written = f"{HEAD}2.20.0\tday\tok\n2.21.0\tday\tok\n2.22.0\tday\tok\n"
    published = f"{HEAD}2.21.0\tday\tyanked\n2.22.0\tday\tok\n2.22.1\tday\tok\n"
    left, yanked, new = map(str, parts.differences(written, published))
    assert "2.20.0 has left the index" in left
    assert "2.21.0 has changed on the index, to `2.21.0 day yanked`" in yanked
    assert "**FAILED**: TensorFlow 2.22.1 is on the index, and not in the catalog" in new
    assert parts.differences(written, written) == []


def test_a_new_release_or_patch_of_another_framework_is_reported():
    known = ["2.15.0", "2.16.0"]
    assert parts.lacking("torch", known, ["1.6.0", *known], "pytorch").state == "ok"
    line = parts.lacking("torch", known, ["1.6.0", "2.15.0", "2.15.1", "2.16.0", "2.17.0"], "pytorch")
    assert "**FAILED**: The index has torch 2.15.1 and 2.17.0, which the catalog lacks" in str(line)


def test_a_constraint_is_needed_while_any_release_fails_without_it():
    defect = TABLES.defects["numpy-2"]
    needed = parts.need_of(defect, lambda release: "no import" * (release.version == "2.10.1"))
    assert (needed.state, "TensorFlow 2.10.1 fails: no import" in needed.text) == ("ok", True)
    needless = parts.need_of(defect, lambda release: "")
    assert (needless.state, "`numpy<2` (numpy-2) may no longer be needed" in needless.text) == ("note", True)


@pytest.mark.parametrize(("asked", "status"), [(["calm"], 0), ([], 1)])
def test_the_summary_has_every_part_and_only_a_failure_fails_the_run(asked, status, monkeypatch, tmp_path):
    def stops(folder):
        raise StackError("the index is down")

    def calm(folder):
        yield parts.Line("note", "worth knowing")

    monkeypatch.setattr(command, "PARTS", {"stops": ("First", stops), "calm": ("Second", calm)})
    monkeypatch.setattr("sys.argv", ["newest", *asked, f"--summary={tmp_path}/summary"])
    assert command.main() == status
    summary = (tmp_path / "summary").read_text()
    assert summary.endswith("## Second\n\n- note: worth knowing\n")
    assert ("- **FAILED**: This part stopped: the index is down" in summary) == bool(status)
