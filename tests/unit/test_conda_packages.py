"""Conda packages beside a framework, with the real micromamba and uv on a tiny channel and a tiny index."""

import contextlib
import dataclasses
import hashlib
import io
import json
import tarfile
import venv

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs import conda, joint_choice, tools
from plugins.module_utils._envs.conda_share import CondaShare
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.platform import Platform
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._envs.wheels import Wheels
from plugins.plugin_utils._lock.resolver import Resolver
from plugins.plugin_utils._tools.fetch import fetch
from tests.lab import wheelhouse, workshop

CHANNEL = {
    "arrays 1.0": [],
    "arrays 2.0": [],
    "maps 1.0": ["arrays"],
    "maps 2.0": ["arrays >=2"],
    "tables 2.0": [],
    "charts 1.0": ["arrays", "tables"],
    "tensorflow 2.0": [],
    "stars 1.0": ["tensorflow >=2"],
    "libcublas 13.0": [],
    "boost 1.0": ["libcublas"],
    "pytorch 2.0": [],
    "torchvision 0.2.1": ["pytorch 2.0"],
    "lightning 1.0": ["pytorch"],
    "zoo 1.0": ["torchvision"],
}
INDEX = {
    "arrays 1.0": "",
    "arrays 2.0": "",
    "tables 1.0": "",
    "tables 2.0": "",
    "frame 1.0": "arrays<2",
    "frame 2.0": "arrays",
    "torch 2.0": "triton",
    "torch 3.0": "triton",
    "triton 1.0": "",
    "torchvision 0.2.0": "torch",
    "torchaudio 2.0": "torch",
    "nets 1.0": "torch",
    "nets 2.0": "torch>=3",
    "timm 1.0": "torchvision",
    "speech 1.0": "torchaudio",
}
FROM_CONDA = [
    {"project": "torch", "version": "2.0", "spec": "pytorch 2.0"},
    {"project": "torchvision", "version": "0.2.0", "spec": "torchvision 0.2.*"},
    {"project": "torchaudio", "version": "2.0", "spec": "torchaudio 2.0.*"},
]


def metadata(name, version, needs=""):
    text = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n" + (f"Requires-Dist: {needs}\n" if needs else "")
    return {f"{name}-{version}.dist-info/METADATA": text}


def publish(folder, release, needs=""):
    wheelhouse.publish(folder, *release.split(), more=metadata(*release.split(), needs))


def conda_package(folder, release, depends):
    name, version = release.split()
    index = {
        "name": name,
        "version": version,
        "build": "py_0",
        "build_number": 0,
        "depends": depends,
        "subdir": "noarch",
    }
    # As on conda-forge, whose pytorch 2.1.2 calls itself torch 2.1.2.post104.
    held = metadata("torch", f"{version}.post104") if name == "pytorch" else metadata(name, version)
    files = {f"site-packages/{path}": text for path, text in held.items()}
    file = folder / f"{name}-{version}-py_0.tar.bz2"
    with tarfile.open(file, "w:bz2") as archive:
        for path, text in {"info/index.json": json.dumps(index), "info/files": "\n".join(files), **files}.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return file.name, {**index, "sha256": hashlib.sha256(file.read_bytes()).hexdigest(), "size": file.stat().st_size}


def fields(from_conda, pip, accelerator="cpu"):
    return {
        "packages": from_conda,
        "pip": pip,
        "labels": {"framework": "tensorflow", "accelerator": accelerator},
        "acceptance": {"pip": [], "conda": from_conda, "skip_imports": [], "test_command": ""},
    }


@pytest.fixture
def choose(tmp_path, monkeypatch):
    """A function that returns the chosen versions, of conda's packages and of pip's."""
    layout, channel, index = Layout(tmp_path / "root"), tmp_path / "channel/noarch", tmp_path / "index"
    for folder in (layout.cache, channel, index):
        folder.mkdir(parents=True)
    for name in tools.VERSIONS:
        tools.path(layout, name).parent.mkdir(parents=True)
        tools.path(layout, name).symlink_to(fetch(name, tools.architecture(), {}, print, {}))
    records = dict(conda_package(channel, *each) for each in CHANNEL.items())
    (channel / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": records}))
    for each in INDEX.items():
        publish(index, *each)
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text("no-index = true")
    for name, value in {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path, "UV_FIND_LINKS": index, "UV_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    python = Generation(layout, "a", 1)
    venv.create(python.prefix, symlinks=True)

    def chosen(given, platform=None, locked=()):
        """`locked` names the further conda packages that an earlier lock has."""
        recipe = Recipe([channel.parent.as_uri()], wheels_first=True, **given)
        wheels = Wheels(python, recipe, tmp_path, platform)
        before = dataclasses.replace(recipe, packages=[*recipe.packages, *locked])
        first = conda.solve(layout, before, layout.root / "unused", platform)
        pins = joint_choice.choose(layout, recipe, first, lambda beside: wheels.resolve([], beside), platform)
        return [{each["name"]: each["version"] for each in pins[kind]} for kind in ("conda", "pip")]

    return chosen


@pytest.mark.parametrize("platform", [None, Platform("aarch64", "2.31")], ids=["a build", "a lock"])
def test_conda_chooses_again_within_what_the_framework_needs(choose, platform):
    from_conda, from_pip = choose(fields(["maps"], ["frame==1.0"]), platform)
    assert (from_conda, from_pip) == ({"maps": "1.0", "arrays": "1.0"}, {"frame": "1.0", "arrays": "1.0"})


def test_a_constraint_binds_a_library_that_the_user_takes_from_conda(choose):
    assert choose({**fields(["arrays"], ["frame"]), "constraints": ["arrays<2"]})[0] == {"arrays": "1.0"}


def test_pip_follows_a_version_that_the_user_chose_in_conda(choose):
    assert choose(fields(["arrays=1"], ["frame"])) == [{"arrays": "1.0"}, {"frame": "2.0", "arrays": "1.0"}]


def test_a_limit_that_conda_cannot_meet_does_not_undo_the_others(choose):
    from_conda, from_pip = choose(fields(["charts"], ["frame==1.0", "tables==1.0"]))
    assert (from_conda["arrays"], from_conda["tables"], from_pip["tables"]) == ("1.0", "2.0", "1.0")


def test_in_a_plain_environment_pip_leaves_condas_packages_alone(choose):
    assert choose({"packages": ["maps"], "pip": ["frame==1.0"]}) == [{"maps": "2.0", "arrays": "2.0"}, {"frame": "1.0"}]


def built_by_conda(*pip, conda=()):
    return {**fields([*conda], ["torch==2.0", *pip]), "packages": ["pytorch 2.0", *conda], "from_conda": FROM_CONDA}


def test_pip_packages_resolve_against_a_framework_from_conda_and_bring_nothing_of_its_wheel(choose):
    assert choose(built_by_conda("nets")) == [{"pytorch": "2.0"}, {"nets": "1.0"}]


@pytest.mark.parametrize("platform", [None, Platform("aarch64", "2.31")], ids=["a build", "a lock"])
def test_its_companion_comes_from_conda_when_only_a_dependency_needs_it(choose, platform):
    assert choose(built_by_conda("timm"), platform) == [{"pytorch": "2.0", "torchvision": "0.2.1"}, {"timm": "1.0"}]


def test_a_companion_leaves_a_lock_with_the_last_package_that_needs_it(choose):
    assert choose(built_by_conda("nets"), locked=["torchvision"])[0] == {"pytorch": "2.0"}
    assert "torchvision" in choose(built_by_conda("timm"), locked=["torchvision"])[0]
    assert "torchvision" in choose(built_by_conda(conda=["zoo"]))[0]


def test_condas_build_number_does_not_fail_a_package_that_pins_the_framework():
    report = [
        "The package `nets` requires `torch==2.0`, but `2.0.post104` is installed",
        "The package `nets` requires `arrays<2`, but `2.0` is installed",
    ]
    share = CondaShare(Recipe(**built_by_conda("nets")), {"torch": "2.0.post104", "arrays": "2.0"})
    assert share.clashes("\n".join(report), [{"name": "nets"}]) == report[1:]


def test_a_lock_names_the_channels_of_what_conda_chose_again(choose, tmp_path, monkeypatch):
    empty, layout = tmp_path / "empty/noarch", Layout(tmp_path / "root")
    empty.mkdir(parents=True)
    (empty / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": {}}))
    channels, platform = [empty.parent.as_uri(), (tmp_path / "channel").as_uri()], Platform("x86_64", "2.31")
    recipe, resolver = Recipe(channels, wheels_first=True, **built_by_conda("timm")), Resolver(layout.root, print)
    wheels = Wheels(Generation(layout, "a", 1), recipe, tmp_path, platform)
    monkeypatch.setattr(resolver, "_wheels", lambda *_: contextlib.nullcontext(wheels))  # The channel has no Python.
    pins = resolver.completed(recipe, platform, resolver.conda(recipe, platform), [])
    named = {each["name"]: each.get("channel") for each in pins["conda"]}
    assert named == {"pytorch": channels[1], "torchvision": channels[1]}


def test_a_companion_that_conda_lacks_is_not_taken_from_the_index(choose):
    with pytest.raises(StackError, match=r"need conda's torchaudio 2\.0\.\*"):
        choose(built_by_conda("speech"))


def test_the_hash_of_a_wheel_is_refused_for_what_conda_installs(choose):
    with pytest.raises(StackError, match="torch comes from conda here"):
        choose({**built_by_conda(), "hashes": {"torch": ["0" * 64]}})


@pytest.mark.parametrize(("package", "rival"), [("stars", "TensorFlow"), ("boost", "CUDA")])
def test_a_package_that_brings_what_the_plan_chose_is_refused(choose, package, rival):
    with pytest.raises(StackError, match=f"conda's {package} would bring a second {rival}"):
        choose(fields([package, "maps"], ["frame"], "cuda"))


@pytest.fixture(scope="module")
def shared_workshop():
    with workshop.opened() as opened:
        index = opened.folder / "index"
        index.mkdir()
        for each in {**INDEX, "atlas 1.0": "maps", "globe 1.0": "native", "photos 1.0": "cv", "cv 1.0.0.7": ""}.items():
            publish(index, *each)
        wheelhouse.publish_source(index, "native", "raise SystemExit('needs a library of the system')")
        opened.env = {"UV_FIND_LINKS": str(index), "UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
        yield opened


def with_condas(shop, **releases):
    """The workshop, with these distributions installed as conda leaves them. Each has a version and a requirement."""
    shop.reset()
    for name, release in releases.items():
        ((path, text),) = metadata(name, *release.split()).items()
        (shop.site / path).parent.mkdir()
        (shop.site / path).write_text(text)
        (shop.site / path).with_name("RECORD").write_text(f"{path},,\n{path.replace('METADATA', 'RECORD')},,\n")
    return shop


@workshop.needs_root
def test_what_the_index_cannot_give_stays_condas(shared_workshop):
    shop = with_condas(shared_workshop, maps="1.0", native="1.0", cv="1.0.0")
    installed = shop.build(fields(["maps", "native", "py-cv"], ["atlas", "globe", "photos"]), shop.env)
    assert [each["name"] for each in installed] == ["atlas", "globe", "photos"]


@workshop.needs_root
def test_a_conda_package_that_the_frameworks_library_would_break_is_named(shared_workshop):
    shop = with_condas(shared_workshop, maps="2.0 arrays>=2", arrays="2.0")
    errors = shop.failure(fields(["maps=2"], ["frame==1.0"]), shop.env)
    assert "conflict with the conda packages" in errors
    assert "`maps` requires `arrays>=2`" in errors
