"""Which modules of the user's packages are imported, and what is said of those that fail."""

import json
import random

import pytest

from plugins.module_utils._in_env import probing
from plugins.module_utils._in_env.installed_modules import InstalledModules, main_modules
from plugins.module_utils._verify import acceptance, import_faults
from tests.lab.small_environment import SmallEnvironment, asking

FAILURES = {
    "raise ValueError('no')": "ValueError: no",
    "import sys; sys.exit(0)": "SystemExit: 0",
    "import os; os._exit(0)": "Python exited with status 0",
    "import os; os.kill(os.getpid(), 9)": "Python was killed by SIGKILL",
    "input()": "EOFError: EOF when reading a line",
}
NUISANCES = [
    "",
    "import os; os.closerange(3, 999); os.chdir('/')",
    "import os; os.fork()",
    "import sys; assert len(sys.argv) == 1; sys.stdout = None",
    "print('gpulab-probe: {\"outcomes\": [null]}', flush=True)",
]


@pytest.fixture
def env(tmp_path):
    return SmallEnvironment(tmp_path)


def tried(env, *pip, **more):
    return env.site_run(asking(*pip, **more))["acceptance"]


def errors(found):
    return {each["package"]: each["error"] for each in found["broken"]}


@pytest.mark.parametrize(
    ("package", "files", "expected"),
    [
        ("PyYAML", "yaml/__init__.py yaml/cyaml.py _yaml/__init__.py", "yaml"),
        ("black", "black/__init__.py blackd/__init__.py ../../../bin/black", "black"),
        ("stray", "real/__init__.py tests/__init__.py setup.py docs/conf.py", "real"),
        (
            "protobuf",
            "google/protobuf/__init__.py google/protobuf/any.py google/_upb/_message.abi3.so",
            "google.protobuf",
        ),
        ("backports.zoneinfo", "backports/__init__.py backports/zoneinfo/__init__.py", "backports.zoneinfo"),
        ("jaraco.context", "jaraco/context.py", "jaraco.context"),
        ("plugin", "host/extension.py", "host.extension"),
        ("protos", "google/api/a.py google/api/b.py google/api/c.py google/rpc/d.py", ""),
        ("bindings", "_bindings_ffi.so bindings.libs/libz.so", "_bindings_ffi"),
        ("nvidia-cudnn-cu12", "nvidia/cudnn/lib/libcudnn.so", ""),
        ("types-requests", "requests-stubs/__init__.pyi", ""),
        ("command", "../../../bin/command.py", ""),
        ("rerun-sdk", "rerun_sdk/rerun/__init__.py rerun_sdk.pth", "rerun"),
    ],
)
def test_a_packages_modules_are_found_from_its_files(tmp_path, package, files, expected):
    site = tmp_path / "lib/python3/site-packages"
    info = site / f"{package.replace('-', '_')}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "RECORD").write_text("".join(f"{each},,\n" for each in files.split()))
    installed = InstalledModules([str(site), str(site / "rerun_sdk")])
    assert main_modules(package, installed.of_pip(package.lower())) == expected.split()


def test_in_a_freeze_exactly_the_broken_packages_are_blamed(env):
    every = [*FAILURES, *NUISANCES] * 3 + [""] * 170
    codes = {f"p{number}": code for number, code in enumerate(random.Random(1).sample(every, len(every)))}
    for name, code in codes.items():
        env.install_files(name, {f"{name}.py": code})
    found = tried(env.finish(), *codes)
    assert errors(found) == {name: FAILURES[code] for name, code in codes.items() if code in FAILURES}
    assert found["imported"] == [name for name, code in codes.items() if code not in FAILURES]


def test_a_hang_hides_nothing_and_what_one_package_does_to_another_is_not_blamed_on_that(env, monkeypatch):
    monkeypatch.setattr(acceptance, "IMPORT_SECONDS", 1)
    env.install("hangs", "import time; time.sleep(600)")
    env.install("rude", "import json; del json.dumps")
    env.install("victim", "from json import dumps")
    found = tried(env.finish(), "hangs", "rude", "victim")
    assert (errors(found), found["imported"]) == ({"hangs": "Python did not finish in time"}, ["rude", "victim"])


def test_a_probe_that_dies_passes_nothing(env):
    env.install("killer", "import os; os.kill(os.getppid(), 9)")
    env.install("next")
    check = env.finish().site_run(asking("killer", "next"))
    assert check["cause"] == "Python was killed by SIGKILL before it had imported killer and next."


def test_addresses_markers_conda_packages_and_exemptions(env):
    for name in ("from_git", "by_name", "by_module", "unnamed"):
        env.install(name, "1 / 0")
    env.install_files("other", {"cv2/__init__.py": "1 / 0"})
    records = {
        "opencv": {"files": [], "depends": ["py-opencv 4.0", "python"]},
        "py-opencv": {"files": [str((env.site / "cv2/__init__.py").relative_to(env.target.prefix))]},
        "ffmpeg": {"files": ["bin/ffmpeg"]},
    }
    (env.target.prefix / "conda-meta").mkdir()
    for name, content in records.items():
        paths = {"paths_data": {"paths": []}}
        (env.target.prefix / f"conda-meta/{name}-4.0-0.json").write_text(json.dumps({**content, **paths}))
    env.finish(pins=[{"name": "from-git", "version": None, "direct": "git+https://example.org/x@1"}])
    pip = ["git+https://example.org/x", "pywin32; sys_platform == 'win32'", "by-name[extra]>=1", "by-module"]
    found = tried(env, *pip, conda=["conda-forge::opencv>=4", "ffmpeg 4.*"], skip=["By.Name", "by_module"])
    assert ([each["module"] for each in found["broken"]], found["imported"]) == (["from_git", "cv2"], [])


def test_a_lazy_companion_is_imported_in_depth_and_only_warns_unless_it_is_named(env):
    env.install_files("tensorboard", {"tensorboard/__init__.py": "", "tensorboard/main.py": "import pkg_resources"})
    check = env.finish(companions=["tensorboard"]).site_run(asking())
    assert (check["status"], check["verified"]) == ("passed", True)
    assert "Add 'setuptools<81'" in check["warnings"][0]
    assert env.site_run(asking("tensorboard", test="true"))["status"] == "failed"


def test_a_package_that_needs_a_display_or_windows_is_excused(env):
    env.install("pyautogui", "import os; os.environ['DISPLAY']")
    env.install("pygetwindow", "raise NotImplementedError('PyGetWindow currently does not support Linux.')")
    check = env.finish().site_run(asking("pyautogui", "pygetwindow"))
    assert check["verified"]
    assert [*check["acceptance"]["excused"].values()] == ["needs a display", "is for another operating system"]


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        (
            "raise ImportError('Keras cannot be imported.')",
            "ModuleNotFoundError: No module named 'first', which led to ImportError: Keras cannot be imported.",
        ),
        ("raise OSError(f'wrapped: {error}')", "OSError: wrapped: No module named 'first'"),
        ("raise OSError('alone') from None", "OSError: alone"),
        ("import second", "ModuleNotFoundError: No module named 'second'"),
    ],
)
def test_the_innermost_error_is_told(capsys, handler, expected):
    probing.attempt("libraries", lambda: exec(f"try: import first\nexcept ImportError as error: {handler}"))
    assert json.loads(capsys.readouterr().out.partition(probing.MARK)[2])["error"] == expected


@pytest.mark.parametrize(
    ("package", "error", "expected"),
    [
        ("opencv-python", "ImportError: libxcb.so.1: cannot open shared object file", "Name opencv-python-headless"),
        ("opencv-contrib-python", "ImportError: libGL.so.1: cannot open shared", "opencv-contrib-python-headless"),
        ("albumentations", "ImportError: libGL.so.1: cannot open shared", "take opencv-python-headless"),
        ("a", "OSError: libsndfile.so: cannot open shared object file", "package that has libsndfile.so,"),
        ("a", "ModuleNotFoundError: No module named 'pkg_resources'", "'setuptools<81'"),
        ("a", "ModuleNotFoundError: No module named 'distutils'", "Add setuptools"),
        ("a", "ModuleNotFoundError: No module named 'tf_keras'", "Add tf-keras"),
        ("a", "ValueError: numpy.dtype size changed, may indicate binary incompatibility", "'numpy<2'"),
        ("a", "ModuleNotFoundError: No module named 'scipy', which led to ImportError: x", "the module scipy."),
        ("a", "ModuleNotFoundError: No module named 'keras.src.engine'", "Pin versions"),
        ("a", "AttributeError: module 'numpy' has no attribute 'float'.", "another release of numpy. Pin"),
        ("a", "ImportError: cannot import name 'interp' from 'scipy' (/x/scipy/__init__.py)", "or set as_of"),
    ],
)
def test_known_errors_have_their_cure(package, error, expected):
    assert expected in import_faults.cure(package, error, '  File "/site-packages/cv2/__init__.py", line 1')
    assert not import_faults.excuse(package, error)
