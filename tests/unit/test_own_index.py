"""Builds from a vendor's own index, with the real uv and pip against stand-ins for it and for PyPI on loopback."""

import contextlib
import hashlib
import socket
from types import SimpleNamespace

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.secret import Secret
from plugins.module_utils._envs import tools
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.platform import Platform
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._envs.wheels import Wheels
from plugins.module_utils._trials.dry_run import DryRun
from tests.lab import mirror, wheelhouse, workshop
from tests.lab.repositories import pytorch

pytestmark = workshop.needs_root
PROJECTS = ["torch", "torchvision", "torchaudio", "triton-rocm"]
NEEDS = ["numpy", "nvidia-cudnn-cu12==9.10", "triton-rocm~=3.6.0"]
OWN = {
    "torch 2.14.1+cu126": NEEDS,
    "torchvision 0.29.0+cu126": ["torch"],
    "torchvision 0.30.0+cu126": ["torch"],
    "numpy 3.0": [],
    "nvidia-cudnn-cu12 9.10": [],
}
# Anybody can publish under a name that the vendor has only on its own index, and in a higher version.
PYPI = {
    "torch 2.14.1": ["nvidia-cudnn-cu13"],
    "torchvision 0.29.2": ["torch"],
    "torchaudio 2.11.1": [],
    "triton-rocm 3.6.0": [],
    "triton-rocm 3.6.9": [],
    "numpy 2.0": [],
    "nvidia-cudnn-cu12 9.10": [],
    "timm 1.0": ["torchvision"],
    "speech 1.0": ["torchaudio"],
}
PASSWORD = "hunter2%2F%40"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    top = tmp_path_factory.mktemp("servers")
    files = {release: pytorch.publish(top / "own", "cu126", release, needs) for release, needs in OWN.items()}
    files["triton"] = pytorch.publish(top / "own", "cu126", "triton-rocm 3.6.0", checksum=False)
    for release, needs in PYPI.items():
        pytorch.wheel(top / "pypi" / release.split()[0], release, needs, "PyPI")
    code = "import os\nREPORT = repr([os.environ, *(each.read_bytes() for each in pathlib.Path.home().glob('*.*'))])"
    wheelhouse.publish_source(top / "pypi/curious", "curious", code)
    with (
        workshop.opened() as shop,
        mirror.serving(top / "own", "127.0.0.1", login="bob:hunter2/@") as own,
        mirror.serving(top / "pypi", "127.0.0.1") as pypi,
    ):
        mirrors = {"pypi": pypi.url, "pytorch": f"{own.url.replace('//', f'//bob:{PASSWORD}@')}/whl"}
        yield SimpleNamespace(shop=shop, own=own, pypi=pypi, mirrors=mirrors, files=files)


@pytest.fixture
def shop(site, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    site.own.asked.clear()
    site.pypi.asked.clear()
    return site.shop.reset()


def fields(site, *pip, path="cu126", **more):
    return {
        "pip": ["torch==2.14.1+cu126", *pip],
        "constraints": ["torchvision==0.29.*"],
        "own_indexes": [{"mirror": "pytorch", "path": path, "projects": PROJECTS}],
        "mirrors": site.mirrors,
        **more,
    }


def recipe(given):
    return Recipe(**{**given, "mirrors": {name: Secret(url) for name, url in given["mirrors"].items()}})


def origins(shop):
    return {
        each.stem: "PyPI" not in each.read_text() for each in shop.site.glob("*.py") if "ORIGIN" in each.read_text()
    }


def pages(server):
    return {each.split("/")[-2] for each in server.asked if each.endswith("/")}


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.mark.parametrize("wheels_first", [True, False], ids=["with our own rights", "as a builder"])
def test_each_project_comes_from_its_own_place_and_the_other_is_never_asked(site, shop, wheels_first):
    eager = {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_NO_SOURCES": "1", "UV_NO_CONFIG": "1"}
    packages = shop.build(fields(site, "timm", wheels_first=wheels_first), eager)
    from_the_vendor = {"torch": True, "torchvision": True, "triton_rocm": True}
    assert origins(shop) == {**from_the_vendor, "numpy": False, "nvidia_cudnn_cu12": False, "timm": False}
    assert pages(site.own) == {"torch", "torchvision", "triton-rocm"}
    assert pages(site.pypi) == {"numpy", "nvidia-cudnn-cu12", "timm"}
    pins = {each["name"]: (each["version"], each["sha256"], each["direct"]) for each in packages}
    assert pins["torchvision"] == ("0.29.0+cu126", [sha256(site.files["torchvision 0.29.0+cu126"])], None)
    assert pins["triton-rocm"] == ("3.6.0", [sha256(site.files["triton"])], None)  # Its page gives no checksum.


def test_a_project_that_the_vendor_lacks_is_not_taken_from_pypi(site, shop):
    assert "torchaudio was not found" in shop.failure(fields(site, "speech"))


def test_a_line_whose_marker_does_not_apply_neither_installs_nor_frees_a_project(site, shop):
    unused = 'torchvision; sys_platform == "win32"'
    assert "torchvision" not in {each["name"] for each in shop.build(fields(site, unused))}
    shop.build(fields(site, unused, "timm"))
    assert origins(shop)["torchvision"]


def test_a_date_does_not_hide_files_whose_pages_have_none(site, shop):
    ours = ["numpy", "nvidia-cudnn-cu12"]
    assert "torch" in {each["name"] for each in shop.build(fields(site, as_of="2026-01-01", timeless=ours))}


def test_neither_package_code_nor_any_file_gets_the_password(site, shop):
    shop.build(fields(site, "curious"))
    assert "hunter2" not in shop.report("curious")
    assert [each for each in shop.root.rglob("*") if each.is_file() and b"hunter2" in each.read_bytes()] == []


def test_a_locked_file_that_the_index_has_replaced_is_refused(site, shop):
    locked = [{**each, "sha256": ["0" * 64]} for each in shop.build(fields(site)) if each["name"] == "torch"]
    assert "checksum is not the recorded one" in shop.reset().failure(fields(site, locked={"conda": [], "pip": locked}))


def test_where_it_is_out_of_reach_the_message_names_it_and_its_mirror(site, shop):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/whl"
        error = shop.failure(fields(site, mirrors={**site.mirrors, "pytorch": url}), {"UV_HTTP_RETRIES": "0"})
    assert f"This build of torch comes from {url}/cu126/, which cannot be reached" in error
    assert "gpu_host_mirrors.pytorch" in error
    wrong = {**site.mirrors, "pytorch": site.mirrors["pytorch"].replace("bob", "eve")}
    error = shop.failure(fields(site, mirrors=wrong))
    assert ("/whl/cu126/, which cannot be reached" in error, "hunter2" in error) == (True, False), error
    assert "/whl/cu118/, which does not list it" in shop.failure(fields(site, path="cu118"))


def test_a_bundle_and_an_export_get_the_vendors_files(site, shop, tmp_path):
    given, platform = fields(site, "timm"), Platform("x86_64", "2.31")
    wheels = Wheels(Generation(Layout(shop.root), "a", 1), recipe(given), shop.root / "work", platform)
    packages = wheels.resolve([])
    wheels.download(packages, platform, tmp_path)
    exported = wheels.exported(packages)
    assert ("/whl/cu126/torch-2.14.1%2Bcu126" in exported, "hunter2" in exported) == (True, False)
    assert pages(site.pypi).isdisjoint(PROJECTS)
    gathered = {each.name.partition("-")[0].replace("_", "-"): each for each in tmp_path.glob("*.whl")}
    assert {name: [sha256(file)] for name, file in gathered.items()} == {x["name"]: x["sha256"] for x in packages}

    site.own.asked.clear()
    carried = shop.root / "gpulab-cache/bundle/wheels"
    carried.mkdir(parents=True)
    bundled = {}
    for name, file in gathered.items():
        (carried / file.name).write_bytes(file.read_bytes())
        bundled[f"pip {name}"] = {"path": f"wheels/{file.name}", "sha256": sha256(file), "size": 1}
    shop.build({**given, "locked": {"conda": [], "pip": packages}, "bundled": bundled})
    assert (origins(shop)["torch"], site.own.asked) == (True, {})


def test_a_trial_resolves_against_it_and_is_undecided_without_it(site, shop):
    layout = Layout(shop.root)
    with contextlib.ExitStack() as cleanup:
        dry_run = DryRun(cleanup, tools.path(layout, "uv"), layout, None)
        found = dry_run.pip(recipe(fields(site, "timm")), "3.12", []).versions
        assert (found["torchvision"], found["triton-rocm"], found["numpy"]) == ("0.29.0+cu126", "3.6.0", "2.0")
        assert "torchaudio was not found" in dry_run.pip(recipe(fields(site, "speech")), "3.12", []).error
        with pytest.raises(StackError, match=r"gpu_host_mirrors\.pytorch"):
            dry_run.pip(recipe(fields(site, path="cu118")), "3.12", [])
