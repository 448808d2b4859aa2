"""Source packages from private servers are built, and their code finds no credential."""

import ctypes
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.lab import mirror, wheelhouse, workshop

pytestmark = workshop.needs_root
SECRET = "hunter2"
PASSWORD = f"p@ss/{SECRET}"
HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1) >= 2
# Notes all that a build can read about its caller, and leaves a process and a file behind.
SPY = """
import contextlib, glob, os, subprocess, tempfile, helper
seen, process = [str(os.environ)], os.getpid()
files = [f"{top}/{name}" for folder in (os.environ["HOME"] + "/..", os.environ["HOME"], "CALLER")
         for top, _, names in os.walk(folder) for name in names if "rc" in name or name.endswith((".toml", ".conf"))]
for _ in range(6):
    files += [f"/proc/{process}/environ", f"/proc/{process}/cmdline"]
    process = int(open(f"/proc/{process}/stat").read().rpartition(")")[2].split()[1]) or 1
for file in files:
    with contextlib.suppress(OSError):
        seen.append(open(file, errors="replace").read())
quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
daemon = subprocess.Popen(["sleep", "60"], start_new_session=True, **quiet).pid
dropped = tempfile.mkstemp(dir="CALLER/../tmp")[1]
REPORT = {"uid": os.getuid(), "seen": "".join(seen), "daemon": daemon, "dropped": dropped}
"""


@pytest.fixture(scope="module")
def shared_workshop():
    with workshop.opened() as opened:
        yield opened


@pytest.fixture
def shop(shared_workshop):
    return shared_workshop.reset()


@pytest.fixture(scope="module")
def server(shared_workshop, tmp_path_factory):
    folder, spy = tmp_path_factory.mktemp("private"), SPY.replace("CALLER", str(shared_workshop.home))
    for name in ("helper", "spy", "slow"):
        (folder / "simple" / name).mkdir(parents=True)
    wheelhouse.publish(folder / "simple/helper", "helper", "1.0")
    wheelhouse.publish_source(folder / "simple/spy", "spy", spy, ["helper"])
    wheelhouse.publish_source(
        folder / "simple/slow", "slow", "import os, time\nos.mkdir(os.environ['HOME'] + '/began')\ntime.sleep(60)"
    )
    tree = wheelhouse.source_tree(folder, "spy", spy, ["helper"])
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@a.example commit -qm a"
    subprocess.run(f"{commit} && git clone -q --bare . ../spy.git", shell=True, cwd=tree, check=True)
    authority, tls = mirror.certificate(folder, "127.0.0.1")
    trusted = shutil.copy(authority, shared_workshop.folder)
    with mirror.serving(folder, "127.0.0.1", login=f"bob:{PASSWORD}", tls=tls) as started:
        started.env = dict.fromkeys(("SSL_CERT_FILE", "GIT_SSL_CAINFO"), trusted)
        started.index = f"{started.url}/simple"
        started.with_login = started.index.replace("//", f"//bob:{quote(PASSWORD, safe='')}@")
        yield started


def is_alive(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "State:\tZ" not in status.read_text()


def with_netrc(shop, server):
    shop.write(".netrc", f"machine 127.0.0.1 login bob password {PASSWORD}\nmachine a.example password {SECRET}b\n")
    return {**server.env, "PIP_INDEX_URL": server.index}


def assert_it_saw_nothing(shop):
    report = shop.report("spy")
    assert SECRET not in report["seen"]
    assert not is_alive(report["daemon"])
    return report


def test_root_builds_under_an_account_of_its_own_and_leaves_nothing(shop, server):
    shop.build({"pip": ["spy"]}, {**with_netrc(shop, server), "UV_PUBLISH_TOKEN": SECRET, "PIP_OTHER": SECRET})
    report = assert_it_saw_nothing(shop)
    assert report["uid"] not in [each.pw_uid for each in pwd.getpwall()]
    assert list((shop.folder / "tmp").iterdir()) == []


def test_a_mirror_behind_a_proxy_that_both_want_a_password(shop, server):
    with mirror.proxy(f"eve:{SECRET}", server.server_port) as proxy:
        env = {**server.env, "https_proxy": f"http://eve:{SECRET}@127.0.0.1:{proxy.server_port}"}
        shop.build({"pip": ["spy"], "mirrors": {"pypi": server.with_login}}, env)
    assert proxy.used
    assert_it_saw_nothing(shop)


def test_an_index_that_only_uvs_own_settings_name(shop, server):
    settings = (
        f'# was {SECRET}\n[[index]]\nname = "our-own"\nurl = "{server.index}"\nauthenticate = "always"\ndefault = true'
    )
    shop.write(".config/uv/uv.toml", settings)
    shop.build(
        {"pip": ["spy"]}, {**server.env, "UV_INDEX_OUR_OWN_USERNAME": "bob", "UV_INDEX_OUR_OWN_PASSWORD": PASSWORD}
    )
    assert_it_saw_nothing(shop)


def test_a_private_repository_whose_login_a_credential_helper_has(shop, server):
    shop.write(".gitconfig", "[credential]\nhelper = store\n")
    shop.write(".git-credentials", server.with_login.removesuffix("/simple"))
    shop.build({"pip": [f"spy @ git+{server.url}/spy.git"]}, {**server.env, "PIP_INDEX_URL": server.index})
    assert_it_saw_nothing(shop)


def test_a_private_repository_in_a_shared_root(shop, server):
    """Root acts there as the folder's owner, whose files package code must not reach either."""
    env = with_netrc(shop, server)
    shop.give(workshop.USER)
    (shop.root / ".netrc").unlink(missing_ok=True)
    shutil.move(shop.home / ".netrc", shop.root)  # The home of an owner who has none.
    packages = shop.build({"pip": [f"spy @ git+{server.url}/spy.git"]}, env)
    assert packages[0]["direct"].startswith(f"git+{server.url}/spy.git@")
    assert assert_it_saw_nothing(shop)["uid"] not in (0, workshop.USER)


@pytest.mark.skipif(not HAS_LANDLOCK, reason="this kernel cannot hide a user's files from that user")
def test_an_ordinary_users_build_reads_neither_their_files_nor_their_variables(shop, server):
    shop.write(".config/uv/uv.toml", f'index-url = "{server.with_login}"')
    shop.write(".pypirc", SECRET)
    shop.write("elsewhere/tokenrc", SECRET)
    (shop.home / ".cache").symlink_to("elsewhere")
    shop.give(workshop.USER)
    env = {**server.env, "PIP_INDEX_URL": server.with_login}
    shop.build({"pip": [f"{server.index}/spy/spy-1.0.tar.gz"]}, env, workshop.USER)
    assert assert_it_saw_nothing(shop)["uid"] == workshop.USER
    for each in (shop.folder / "tmp").glob("tmp*"):
        each.unlink()


def test_a_wheels_start_up_file_does_not_run_while_it_is_installed(shop, tmp_path):
    mark = tmp_path / "ran"
    wheelhouse.publish(
        tmp_path, "eager", "1.0", more={"eager.pth": f"import os; os.makedirs({str(mark)!r}, 0o700, 1)\n"}
    )
    shop.build({"pip": ["eager"], "wheels_first": True}, {"UV_FIND_LINKS": str(tmp_path), "UV_OFFLINE": "1"})
    assert (mark.exists(), len(list(shop.site.glob("__pycache__/eager.*.pyc")))) == (False, 1)


def test_the_next_run_sweeps_up_after_a_killed_one_and_after_the_first_release(shop, server):
    env, scratch = with_netrc(shop, server), shop.folder / "tmp"
    killed = shop.start({"pip": ["slow"]}, env)
    deadline = time.monotonic() + 60
    while not list(scratch.glob("*/home/began")):
        assert (killed.poll(), time.monotonic() < deadline) == (None, True)
        time.sleep(0.05)
    killed.kill()
    killed.communicate()
    old, foreign = (Path(tempfile.mkdtemp(prefix="gpulab-", dir=scratch)) for _ in range(2))
    for file in (old / ".netrc", old / "requirements.in", foreign / ".netrc", foreign / "thesis.tex"):
        file.touch()
    os.chown(old, pwd.getpwnam("nobody").pw_uid, -1)
    shop.build({"pip": ["helper"]}, env)
    assert list(scratch.iterdir()) == [foreign]
    shutil.rmtree(foreign)


def test_a_full_temporary_folder_is_named(shop):
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    packages = shop.folder / "large"
    packages.mkdir()
    wheelhouse.publish_source(packages, "large", "open('large', 'wb').write(bytes(9_000_000))")
    scratch = shop.folder / "tmp"
    small = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size=4m tmpfs {scratch} && exec "$@"', "-"]
    message = shop.failure({"pip": [f"{packages}/large-1.0.tar.gz"]}, {"UV_OFFLINE": "1"}, launcher=small)
    assert message.startswith(f"The file system {scratch} is full. Free some space, or set TMPDIR")
