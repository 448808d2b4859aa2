"""Wheels that arrive while conda's packages are installed, with the real uv and a mirror on loopback."""

import dataclasses
import socket
import time
import venv

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.secret import Secret
from plugins.module_utils._envs import build, conda, early_wheels, tools
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._envs.wheels import Wheels
from plugins.plugin_utils._tools.fetch import fetch
from tests.lab import mirror, wheelhouse

PYTHON = [{"name": "python", "version": "3.9.19"}]  # Not the one that runs the tests.


@pytest.fixture
def target(tmp_path):
    made = Generation(Layout(tmp_path / "root"), "a", 1)
    made.workspace.mkdir(parents=True)
    tools.path(made.layout, "uv").parent.mkdir(parents=True)
    tools.path(made.layout, "uv").symlink_to(fetch("uv", tools.architecture(), {}, print, {}))
    return made


@pytest.fixture
def server(tmp_path):
    folder = tmp_path / "wheels"
    folder.mkdir()
    tiny, native = (wheelhouse.publish(folder, name, "1.0") for name in ("tiny", "native"))
    mirror.publish(tmp_path / "www", [], [tiny, native.rename(folder / "native-1.0-cp39-cp39-linux_x86_64.whl")])
    with mirror.serving(tmp_path / "www", "127.0.0.1") as serving:
        yield serving


def recipe(url, *pip, **more):
    return Recipe(pip=[*pip], labels={"framework": "jax"}, mirrors={"pypi": Secret(f"{url}/simple")}, **more)


def downloads(server):
    return {path.split("/")[2]: times for path, times in server.asked.items() if path.endswith(".whl")}


def fetched(target, given, admit=list):
    with early_wheels.fetching(target, given, PYTHON, [], admit) as arrived:
        pass
    return arrived


def test_a_wheel_arrives_during_the_block_and_is_not_downloaded_again(target, server, monkeypatch):
    monkeypatch.setenv("UV_NO_CACHE", "1")  # As in many container images.
    given = recipe(server.url, "tiny")
    with early_wheels.fetching(target, given, PYTHON, [], list) as arrived:
        deadline = time.monotonic() + 60
        while not downloads(server) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert downloads(server) == {"tiny": 1}
        venv.create(target.prefix, symlinks=True)
    assert not target.distributions()
    Wheels(target, given, target.workspace).install(arrived)
    assert (downloads(server), target.distributions()) == ({"tiny": 1}, {"tiny": "1.0"})
    assert not (target.site_packages / "tiny.py").is_symlink()


@pytest.mark.skipif(tools.architecture() != "x86_64", reason="the wheel is for x86_64")
def test_the_wheels_are_those_for_the_coming_python(target, server):
    assert [each["name"] for each in fetched(target, recipe(server.url, "native"))] == ["native"]
    assert downloads(server) == {"native": 1}


def test_a_lock_decides_even_without_a_framework(target, server):
    pin = {"name": "tiny", "version": "1.0", "sha256": [], "source": False, "direct": None}
    locked = {"conda": [], "pip": [pin, {**pin, "name": "built", "source": True}]}
    assert fetched(target, dataclasses.replace(recipe(server.url, "other", locked=locked), labels={})) == [pin]
    assert downloads(server) == {"tiny": 1}


@pytest.mark.parametrize(
    "changes",
    [{"labels": {}}, {"pip": ["tiny", "absent"]}, {"pip": ["tiny", "own @ file:///src/own"]}],
    ids=["conda may supply it", "no solution", "an address"],
)
def test_nothing_is_downloaded_on_a_mere_guess(target, server, changes):
    assert fetched(target, dataclasses.replace(recipe(server.url, "tiny"), **changes)) == []
    assert not downloads(server)


def test_only_what_the_build_admits_is_downloaded(target, server):
    assert fetched(target, recipe(server.url, "tiny"), admit=lambda expected: []) == []
    assert not downloads(server)


def test_uvs_variables_for_no_binary_make_it_run_no_build_either(target, tmp_path, monkeypatch):
    ran, folder = tmp_path / "ran", tmp_path / "links"
    wheelhouse.publish_source(folder, "own", f"REPORT = open({str(ran)!r}, 'w').name")
    for name, value in {"FIND_LINKS": folder, "OFFLINE": 1, "NO_BINARY": 1, "NO_BINARY_PACKAGE": "own"}.items():
        monkeypatch.setenv(f"UV_{name}", str(value))
    assert (fetched(target, Recipe(pip=["own"], labels={"framework": "jax"})), ran.exists()) == ([], False)


def test_a_failure_of_the_block_ends_uv(target):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        given = recipe(f"http://127.0.0.1:{silent.getsockname()[1]}", "tiny")
        silent.settimeout(60)
        with pytest.raises(KeyError), early_wheels.fetching(target, given, PYTHON, [], list):  # noqa: PT012
            connection = silent.accept()[0]
            raise KeyError
        silent.setblocking(False)
        with connection, pytest.raises(BlockingIOError):  # Left running, it would have timed out and tried again.
            silent.accept()


def test_a_failed_build_leaves_no_half_of_a_wheel_in_the_cache(target, server, tmp_path, monkeypatch):
    big = wheelhouse.publish(tmp_path / "wheels", "big", "1.0", more={"data": "x" * 3_000_000})
    mirror.publish(tmp_path / "www", [], [big])
    whole = server.RequestHandlerClass.do_GET

    def stall(handler):
        if not handler.path.endswith(".whl"):
            return whole(handler)
        with handler.send_head() as file:
            handler.wfile.write(file.read(2_000_000))
        return handler.rfile.read()  # Until uv is gone.

    def partial():
        return [*target.layout.cache.glob("uv/.tmp*/data")]

    def fail_meanwhile(*__):
        deadline = time.monotonic() + 60
        while not partial() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise StackError(f"{len(partial())} under way")

    monkeypatch.setattr(server.RequestHandlerClass, "do_GET", stall)
    monkeypatch.setattr(conda, "solve", lambda *__: [{**PYTHON[0], "build": "0", "size": 0}])
    monkeypatch.setattr(conda, "install", fail_meanwhile)
    with target.layout.changing(), pytest.raises(StackError, match="1 under way"):
        build.GenerationBuild(target.layout, "a", recipe(server.url, "big")).complete()
    assert not partial()


@pytest.mark.parametrize(
    "setting",
    ['no-binary-package = ["Own"]', '"no-binary-package" = ["own"]', '[pip]\nno-binary = [\n  "other",\n  "own",\n]'],
)
def test_the_sites_no_binary_makes_uv_run_no_build_with_our_rights(target, tmp_path, monkeypatch, setting):
    ran, folder = tmp_path / "ran", tmp_path / "links"
    wheelhouse.publish_source(folder, "own", f"REPORT = open({str(ran)!r}, 'w').name")
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = [{str(folder)!r}]\n{setting}\n")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    given = Recipe(pip=["own"], labels={"framework": "jax"})
    assert (fetched(target, given), ran.exists()) == ([], False)
    venv.create(target.prefix, symlinks=True)
    pin = {"name": "own", "version": "1.0", "sha256": [], "source": False, "direct": None}  # From another host's lock.
    with pytest.raises(StackError, match="has own under no-binary"):
        Wheels(target, given, target.workspace).install([pin])
    assert not ran.exists()
