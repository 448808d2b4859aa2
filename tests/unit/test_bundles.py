"""A bundle's folder, the controller's downloads, and the addresses of mirrors."""

import hashlib
import io
import json
import os
import random

import pytest

from plugins.module_utils._base import delivery
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.secret import Login, Secret
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._bundle import download
from plugins.plugin_utils._bundle.download import Download
from plugins.plugin_utils._bundle.folder import Bundle
from plugins.plugin_utils._bundle.repositories import RepositorySupplier
from plugins.plugin_utils._formats.mirrors import Mirror, Mirrors
from tests.lab import mirror, plans

CONTENT = bytes(range(256)) * 4


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "source").write_bytes(CONTENT)
    bundle = Bundle(tmp_path / "bundle")
    with bundle.growing():
        bundle.manifest["environments"]["entry"] = {"pip a": bundle.add("wheels/a.whl", tmp_path / "source")}
        bundle.manifest["indexes"]["nvidia"] = [bundle.add("repositories/InRelease", tmp_path / "source")]
    Bundle(bundle.folder).require_whole()
    return bundle.folder


@pytest.mark.parametrize("seed", range(10))
def test_any_changed_byte_is_seen_although_size_and_date_stay(folder, seed):
    file, content = folder / "wheels/a.whl", bytearray(CONTENT)
    before = file.stat()
    content[random.Random(seed).randrange(len(content))] ^= 1
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # The kernel's clock is coarse.
        file.write_bytes(content)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(RefusalError, match=r"wheels/a\.whl is damaged"):
        Bundle(folder).require_whole()


def test_what_a_faulty_file_belongs_to_is_gathered_again(folder):
    (folder / "wheels/a.whl").unlink()
    with Bundle(folder).growing():
        pass
    assert {part: list(each) for part, each in Bundle(folder).manifest.items()} == {
        "files": ["repositories/InRelease"],
        "environments": [],
        "indexes": ["nvidia"],
    }


def test_a_failed_gathering_keeps_packages_and_no_index(folder):
    bundle = Bundle(folder)

    def gather():
        with bundle.growing():
            bundle.add("repositories/a.deb", folder / "wheels/a.whl")
            bundle.manifest["indexes"]["amd"] = [bundle.add("repositories/key", folder / "wheels/a.whl")]
            raise StackError("cut off")

    with pytest.raises(StackError, match="cut off"):
        gather()
    kept = Bundle(folder).manifest
    assert (sorted(kept["files"]), [*kept["indexes"]]) == (
        ["repositories/InRelease", "repositories/a.deb", "wheels/a.whl"],
        ["nvidia"],
    )


def test_a_file_that_is_asked_for_twice_keeps_its_place(folder):
    places = []
    sending = RepositorySupplier(
        Bundle(folder), Mirrors(None), False, False, lambda _, name: places.append(name), print
    )
    sending.meet({"uploads": ["key"]}, "apt")
    sending.meet({"uploads": ["key", "index"]}, "apt")
    assert len(places) == len(set(places)) == 2


def test_a_conda_token_is_refused_and_not_repeated():
    with pytest.raises(StackError, match=r"^(?!.*hunter2).*\.condarc"):
        Mirrors({"conda": "https://m/t/hunter2"})


@pytest.mark.parametrize(
    "change",
    [{"files": {}}, {"files": []}, {"indexes": None}, {"files": {"../../etc/passwd": {"sha256": "a", "size": 1}}}],
)
def test_a_manifest_that_does_not_add_up(folder, change):
    file = folder / "bundle.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **change}))
    with pytest.raises(RefusalError, match=r"bundle\.json is damaged"):
        Bundle(folder).require_whole()


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "a//x", "a/x\n"])
def test_no_file_lands_outside(folder, name):
    with pytest.raises(StackError, match="cannot be in a bundle"):
        Bundle(folder).place(name)


def test_a_file_that_was_damaged_on_its_way_is_not_kept(tmp_path):
    with pytest.raises(StackError, match="damaged on its way"):
        delivery.receive(io.BytesIO(CONTENT[1:]), tmp_path / "a.whl", hashlib.sha256(CONTENT).hexdigest())
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.deb").write_bytes(CONTENT)
    with mirror.serving(tmp_path, "127.0.0.1", login="bob:hunter2") as started:
        started.own = Mirror(started.url, login=Login(Secret("bob"), Secret("hunter2")))
        yield started


@pytest.mark.parametrize("fault", ["503", "cut"])
def test_a_download_is_tried_again(server, tmp_path, fault):
    server.fault = fault
    assert Download(f"{server.url}/a.deb", server.own).to(tmp_path / "copy")
    assert ((tmp_path / "copy").read_bytes(), server.asked["/a.deb"]) == (CONTENT, 2)


def test_downloads_that_cannot_succeed(server, tmp_path):
    assert not Download(f"{server.url}/none", server.own, optional=True).to(tmp_path / "copy")
    with pytest.raises(StackError, match="checksum differs"):
        Download(f"{server.url}/a.deb", server.own, "sha512:00").to(tmp_path / "copy")
    with pytest.raises(StackError, match="401"):  # Another server's password stays with that server.
        Download(f"{server.url}/a.deb", Mirror("http://other", login=Login(Secret("bob"), Secret("hunter2")))).to(
            tmp_path / "copy"
        )
    assert (server.asked["/none"], (tmp_path / "copy").exists()) == (1, False)


def test_a_preset_fills_in_only_what_is_left_out():
    found = Mirrors({"pypi": "https://bob:p%40ss@m/simple/", "epel": {"fingerprint": "A" * 40}}, " TUNA ")
    assert {name: each.reveal() for name, each in found.addresses().items()} == {
        "conda": "https://mirrors.tuna.tsinghua.edu.cn/anaconda/cloud",
        "pypi": "https://bob:p%40ss@m/simple",
    }
    assert found.named("epel") == Mirror("https://mirrors.tuna.tsinghua.edu.cn/epel", fingerprint="A" * 40)
    assert Mirrors({"conda": "http://m/conda/conda-forge/"}, "").addresses() == {"conda": Secret("http://m/conda")}
    with pytest.raises(StackError, match="Did you mean 'aliyun'"):
        Mirrors(None, "aliyum")


@pytest.mark.parametrize(("gathers", "added"), [(False, ["hipsparselt"]), (True, ["hipsparselt", "rocprofiler-sdk"])])
def test_a_bundle_that_was_made_without_an_optional_part_of_rocm_still_serves(folder, gathers, added):
    bundle = Bundle(folder)
    with bundle.growing():
        name = "repositories/amd_radeon/rocm/apt/7.0/pool/main/h/hipsparselt7.0.0_0.2.4_amd64.deb"
        bundle.add(name, folder.parent / "source")
    host = {"os": "ubuntu 24.04", "gpus": ["MI300X"]}
    (planned,) = plans.plan({"host": host, "rocm_driver_version": "7.0"})["environments"]
    parts = planned["internal"]["recipe"]["rocm"]["parts"]
    kept = RepositorySupplier(bundle, Mirrors(None), gathers, True, print, print).suppliable(parts)
    packages = [each["packages"][0].removesuffix("7.0.0") for each in kept]
    assert [each for each in packages if each in ("rocblas", "hipsparselt", "rocprofiler-sdk")] == ["rocblas", *added]
