"""The doctor among people's real files: it changes nothing in their homes, and takes any name that they have."""

import json
import os
import pwd
import random
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.module_utils._base.escaping import escaped, real_path
from plugins.module_utils._base.process import Account
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import host
from plugins.module_utils._doctor import evidence, interpreters
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._pythons import accounts, discovery, session
from plugins.plugin_utils._actions.checkup import doctor_request
from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._settings.declaration import Settings

SCRIBBLE = 'echo x > "$HOME/{0}"; echo x >> "$HOME/notes"; rm -f "$HOME/lock"; mkdir "$HOME/{0}.d"\n'
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Ours for the test, with bash as the login shell."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("notes", "lock"):
        (folder / name).write_text("")
    real = pwd.getpwuid(os.geteuid())
    monkeypatch.setattr(pwd, "getpwuid", lambda _: pwd.struct_passwd((*real[:5], str(folder), "/bin/bash")))
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("SUDO_USER", raising=False)
    # A stand-in for the ordinary user whom root would become: pytest's folders are closed to `nobody`.
    monkeypatch.setattr(Account, "unprivileged", Account.current)
    return folder


def environment(prefix):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    (next(prefix.glob("lib/python*/site-packages")) / "tensorflow").mkdir()
    return prefix


def examine(home, *interpreters, scripts=None):
    root = Sysroot(home / "no-hardware")
    facts = {**host.hardware(root), **host.software(root), "verified_gpus": []}
    given = {
        "conda_env_root": str(home / "root"),
        "gpu_host_doctor_interpreters": list(interpreters),
        "gpu_host_user_scripts": scripts,
    }
    return evidence.gather(doctor_request(Settings(given.get), facts, Catalog.load()))


def files(home):
    return {path.name: path.is_file() and path.read_text() for path in home.iterdir()}


@pytest.fixture
def scripted(home):
    (home / ".bash_profile").write_text(SCRIBBLE.format("login") + "export CUDA_HOME=$(cat <<< ~/cuda)\n")
    prefix = environment(home / "env")
    (prefix / "conda-meta").mkdir()
    (prefix / "etc/conda/activate.d").mkdir(parents=True)
    (prefix / "etc/conda/activate.d/a.sh").write_text(SCRIBBLE.format("active") + "export KERAS_BACKEND=jax\n")
    return str(prefix)


@pytest.mark.parametrize("missing", [None, "_mount_read_only", "_allow_writing_only_in"])
def test_users_scripts_are_heard_and_change_nothing(home, scripted, monkeypatch, missing):
    if missing:
        monkeypatch.setattr(session.read_only, missing, lambda *_: False)
    before = files(home)
    found = examine(home, scripted)
    assert files(home) == before
    if any("cannot run those scripts read-only" in each for each in found["unseen"]):
        pytest.skip("this kernel or container offers no way to run them read-only")
    variables = found["interpreters"][0]["variables"]
    assert (variables["CUDA_HOME"], variables["KERAS_BACKEND"]) == (f"{home}/cuda", "jax")
    (home / "still-ours-to-write").touch()


def test_where_nothing_can_keep_them_from_writing_they_run_only_on_request(home, scripted, monkeypatch):
    for name in ("_mount_read_only", "_allow_writing_only_in"):
        monkeypatch.setattr(session.read_only, name, lambda *_: False)
    before = files(home)
    assert "set gpu_host_user_scripts: true" in examine(home, scripted)["unseen"][-1]
    assert files(home) == before
    examine(home, scripted, scripts="yes")
    assert {"login", "active"} <= {*files(home)}


def test_tensorflow_is_not_told_to_write_in_the_home(home):
    (home / ".bash_profile").write_text('export XLA_FLAGS="--xla_dump_to=$HOME/dump --xla_gpu_cuda_data_dir=/a"\n')
    prefix = environment(home / "env")
    package = next(prefix.glob("lib/python*/site-packages/tensorflow"))
    (package / "__init__.py").write_text("import os\nraise ImportError(os.environ['XLA_FLAGS'])\n")
    (found,) = examine(home, str(prefix))["interpreters"]
    assert "--xla_dump_to" in found["variables"]["XLA_FLAGS"]
    assert found["errors"]["tensorflow"]["error"].split()[1:] == ["--xla_gpu_cuda_data_dir=/a"]


def test_the_environments_code_sees_none_of_the_users_credentials(home):
    (home / ".bash_profile").write_text("export HF_TOKEN=hunter2 DATA=/data\n")
    prefix = environment(home / "env")
    package = next(prefix.glob("lib/python*/site-packages/tensorflow"))
    (package / "__init__.py").write_text("import os\nraise ImportError([*map(os.getenv, ('HF_TOKEN', 'DATA'))])\n")
    (found,) = examine(home, str(prefix), scripts=True)["interpreters"]
    assert "[None, '/data']" in found["errors"]["tensorflow"]["error"]


def test_an_environment_whose_name_is_not_utf_8_is_examined_and_its_name_escaped(home, monkeypatch):
    environment(home / "plain").rename(home / os.fsdecode(b"caf\xe9"))
    (home / ".bash_profile").write_bytes(b"export CUDA_HOME=~/caf\xe9\n")
    monkeypatch.setattr(discovery, "_SHARED", ())
    shown = f"{home}/caf\\xe9"
    for named in ([], [shown]):
        found = examine(home, *named, scripts=True)
        json.dumps(found, ensure_ascii=False).encode()  # As Ansible does with a module's result.
        (own,) = (each for each in found["interpreters"] if each["path"].startswith(str(home)))
        assert (own["path"], own["found"]["prefix"]) == (f"{shown}/bin/python", shown)
        assert own["variables"]["CUDA_HOME"] == shown


def test_any_name_can_be_escaped_and_named_again():
    generator = random.Random(3)
    for _ in range(300):
        name = "/no/such/" + os.fsdecode(generator.randbytes(12).replace(b"\0", b"").replace(b"\\", b""))
        shown = escaped({"paths": [name]})["paths"][0]
        assert real_path(shown.encode().decode()) == name
    assert escaped("\ud800é") == "\\ud800é"


@needs_root
@pytest.mark.parametrize(
    ("part", "change", "user"),
    [
        (".", lambda path: None, "root"),
        (".", lambda path: os.chown(path, 1, -1), "daemon"),
        ("lib/python3.12/site-packages/a.pth", lambda path: os.chown(path, 1, -1), "daemon"),
        ("lib/python3.12/site-packages", lambda path: path.chmod(0o1777), "nobody"),
        ("lib/python3.12", lambda path: path.chmod(0o777), "nobody"),
        ("lib", lambda path: os.chown(path, 1, -1), "daemon"),
    ],
)
def test_root_runs_only_what_nobody_else_can_change(tmp_path, part, change, user):
    for name in ("bin/python", "lib/python3.12/site-packages/a.pth"):
        Path(tmp_path, "env", name).parent.mkdir(parents=True)
        Path(tmp_path, "env", name).touch(0o755)
    change(tmp_path / "env" / part)
    assert accounts.runner(discovery.Interpreter(f"{tmp_path}/env/bin/python"), Account.current()).name == user


@pytest.mark.parametrize(
    ("modules", "examined"),
    [
        (["torch"], ["pytorch"]),
        (["jax", "jaxlib", "torch"], ["pytorch", "jax"]),
        (["tensorflow", "jax"], [None]),  # As TensorFlow 2.12 installs it, with no jaxlib.
        (["jax"], ["jax"]),
    ],
)
def test_python_itself_says_which_frameworks_it_has(home, modules, examined):
    """They come from another folder, as in a personal environment. Its own has what an uninstall left behind."""
    prefix = environment(home / "env")
    (home / "base").mkdir()
    (next(prefix.glob("lib/python*/site-packages")) / "base.pth").write_text(str(home / "base"))
    for name in modules:
        (home / "base" / f"{name}.py").write_text(
            "import os\nraise OSError(os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'])"
        )
    found = examine(home, str(prefix), scripts=False)["interpreters"]
    assert [each.get("framework") for each in found] == examined
    assert {error["error"] for each in found for error in each["errors"].values()} == {"OSError: false"}


@pytest.mark.parametrize("module", ["torch", "jax"])
def test_the_search_finds_every_framework(home, module):
    (home / "env/bin").mkdir(parents=True)
    (home / "env/bin/python").touch()
    (home / "env/lib/python3.12/site-packages" / module).mkdir(parents=True)
    found = discovery.InterpreterSearch(Layout.at(str(home / "root")), str(home)).interpreters()
    assert [each.framework.module for each in found if each.path.startswith(str(home))] == [module]


def test_many_environments_of_one_framework_hide_none_of_another(tmp_path):
    found = []
    for number, module in enumerate([*["torch"] * 14, "tensorflow"]):
        (tmp_path / f"{number}/lib/python3.12/site-packages/{module}").mkdir(parents=True)
        found.append(discovery.Interpreter(f"{tmp_path}/{number}/bin/python"))
    assert interpreters.first_of_each_framework(found) == [*found[:12], found[-1]]
