"""In an environment of ours, the doctor imports the packages that were named, and finds changed files."""

import os
from pathlib import Path

import pytest

from plugins.module_utils._base.process import Account
from plugins.module_utils._doctor.interpreters import Examiner
from plugins.module_utils._pythons import accounts
from tests.lab.patients import FIRST
from tests.lab.small_environment import SmallEnvironment

# It counts its imports. Its Keras, which is imported after the packages, minds a hidden card and a package of theirs.
COUNTING = """
import os, sys, types
with open({!r}, "a") as file:
    file.write("once")
__version__ = "2.2.0"
test = types.SimpleNamespace(is_built_with_cuda=bool, is_built_with_rocm=bool)
def __getattr__(name):
    if name != "keras":
        raise AttributeError(name)
    assert "CUDA_VISIBLE_DEVICES" not in os.environ and "sound" not in sys.modules
    return types.SimpleNamespace(layers=types.SimpleNamespace(Dense=dict))
"""


def examined(python):
    """The card is busy."""
    limits = {"list": False, "compute": False, "amd": False, "seconds": 60, "rounds": 1}
    request = {"interpreters": [str(python)], "scripts": "never"}
    examiner = Examiner(request, Account.current(), limits, lambda: [FIRST], [])
    return examiner.examine_all(None), examiner.unseen


def spoil(module):
    module.write_text("raise ValueError")


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.setattr(
        accounts, "runner", lambda interpreter, asking: asking
    )  # pytest's folders are closed to others.
    made = SmallEnvironment(tmp_path)
    made.install("numpy")
    made.install("tensorflow", COUNTING.format(str(tmp_path / "imports")))
    made.install("hub", "import pkg_resources")
    made.install("sound", "import os; assert os.environ['CUDA_VISIBLE_DEVICES'] == ''")
    made.finish(pip=["hub", "sound"], labels={"tensorflow": "2.2.0"}).target.switch_to()
    return made


def test_a_broken_import_is_found_in_a_generation_that_recorded_no_acceptance(env, patient):
    found, again = (examined(each)[0][0]["imports"] for each in (env.layout.link("lab"), env.target.python))
    assert (found["imported"], found) == (["sound"], again)
    patient.tensorflow(build="cpu")
    patient.environments[0]["imports"] = found
    patient.diagnosis().is_only(
        "package-does-not-import", says="'pkg_resources'", fix=["setuptools<81", "skip_imports"]
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_reads_no_records_that_a_user_can_change(env):
    os.chown(env.target.records, 59123, -1)
    (evidence,), unseen = examined(env.target.python)
    assert "imports" not in evidence
    assert "another user's" in unseen[0]


def test_the_framework_is_imported_once_and_sees_the_cards_that_its_packages_do_not(env, tmp_path):
    (evidence,), __ = examined(env.target.python)
    assert (tmp_path / "imports").read_text() == "once"
    assert (evidence["imports"]["imported"], evidence["errors"], evidence["death"]) == (["sound"], {}, None)


@pytest.mark.parametrize(("change", "says"), [(Path.unlink, "was deleted"), (spoil, "was edited")])
def test_a_changed_file_is_the_cause_of_a_failure(env, patient, change, says):
    change(env.site / "numpy.py")
    (evidence,), __ = examined(env.target.python)
    patient.tensorflow(build="cpu")
    patient.environments[0].update({key: evidence[key] for key in ("ours", "errors", "changed_files")})
    (cause,) = patient.diagnosis().result["findings"]
    assert (cause["code"], cause["severity"]) == ("files-changed", "error")
    assert cause["evidence"] == [f"{(env.site / 'numpy.py').relative_to(env.target.prefix)} {says}"]
    assert "`state: absent`" in cause["fix"]


def test_a_changed_file_is_not_looked_for_where_all_works(env):
    spoil(env.site / "hub.py")
    (evidence,), __ = examined(env.target.python)
    assert "changed_files" not in evidence


def test_a_folder_that_the_frameworks_import_leaves_on_the_path_is_not_taken_for_a_place_of_modules(env):
    env.install_files("hub", {"vision/__init__.py": "", "vision/config.py": "LOADER_DIR"})
    with (env.site / "tensorflow.py").open("a") as framework:
        framework.write(f"sys.path.insert(1, {str(env.site / 'vision')!r})\n")
    (evidence,), __ = examined(env.target.python)
    assert (evidence["imports"]["imported"], evidence["imports"]["broken"]) == (["hub", "sound"], [])
