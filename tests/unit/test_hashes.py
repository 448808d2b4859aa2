"""The hashes in a user's requirements decide what may be installed."""

import hashlib

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._envs import conda_options
from plugins.plugin_utils._formats import requirements
from tests.lab import plans, wheelhouse, workshop

WRONG, OTHER = "a" * 64, "b" * 64


def digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def recipe(text, **more):
    """As conda_env reads it from an environment.yml that includes a requirements file."""
    files = {"e.yml": "name: a\ndependencies: [{pip: [-r r.txt]}]", "r.txt": text}
    parsed = conda_options.of_module({"file": "e.yml"}, lambda name, _: (name, files.__getitem__)).request["recipe"]
    return Recipe(**{**parsed, **more}).essentials() | more


@pytest.fixture(scope="module")
def shared_workshop():
    with workshop.opened() as opened:
        opened.index = opened.folder / "index"
        opened.index.mkdir()
        opened.wheel = wheelhouse.publish(opened.index, "tiny", "1.0")
        opened.source = wheelhouse.publish_source(opened.index, "built")
        opened.env = {"UV_FIND_LINKS": str(opened.index), "UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
        yield opened


@pytest.fixture
def shop(shared_workshop):
    return shared_workshop.reset()


@workshop.needs_root
@pytest.mark.parametrize(
    "line",
    [
        "tiny==1.0 \\\n  --hash=sha256:{wrong}",
        "built==1.0 --hash=sha256:{wrong}",
        "{wheel} --hash sha256:{wrong}",
        "tiny @ file://{wheel}#sha256={wrong}",
    ],
)
def test_a_wrong_hash_installs_nothing(shop, line):
    assert WRONG in shop.failure(recipe(line.format(wrong=WRONG, wheel=shop.wheel)), shop.env)
    assert list(shop.site.glob("*.py")) == []


@workshop.needs_root
def test_right_hashes_install(shop):
    text = f"tiny==1.0 --hash=sha256:{WRONG} --hash=sha256:{digest(shop.wheel).upper()}\n"
    shop.build(recipe(f"{text}built==1.0 --hash=sha256:{digest(shop.source)}"), shop.env)
    assert sorted(each.name for each in shop.site.glob("*.py")) == ["built.py", "tiny.py"]


@workshop.needs_root
@pytest.mark.parametrize("locked_hashes", ["right", "none"])
def test_a_lock_does_not_overrule_them_nor_does_a_variable(shop, locked_hashes):
    package = {"name": "tiny", "version": "1.0", "source": False, "direct": None}
    locked = {"pip": [{**package, "sha256": [digest(shop.wheel)] if locked_hashes == "right" else []}]}
    env = {**shop.env, "UV_NO_VERIFY_HASHES": "1"}
    assert WRONG in shop.failure(recipe(f"tiny==1.0 --hash=sha256:{WRONG}", locked=locked), env)


@workshop.needs_root
def test_a_copy_that_is_there_already_is_replaced_by_the_checked_file(shop):
    shop.build(recipe("tiny==1.0"), shop.env)
    (shop.site / "tiny.py").unlink()
    (shop.site / "tiny.py").write_text("conda's build")
    shop.build(recipe(f"tiny==1.0 --hash=sha256:{digest(shop.wheel)}"), shop.env)
    assert (shop.site / "tiny.py").read_text() == "VERSION = '1.0'\n"


@pytest.mark.parametrize(("built_here", "passes"), [(True, True), (False, False)])
def test_a_bundles_file_needs_the_hash_unless_it_was_built_from_a_source_that_had_it(built_here, passes):
    from plugins.module_utils._envs import hashes
    from plugins.module_utils._envs.recipe import Recipe

    package = {"name": "a", "version": "1", "sha256": [WRONG, OTHER], "source": built_here, "direct": None}
    wanted = Recipe(hashes={"a": [WRONG]}, locked={"pip": [package]}, bundled={"pip a": {}})
    bundled = [{**package, "sha256": [OTHER], "source": False}]
    if passes:
        assert hashes.enforced(bundled, wanted) == bundled
    else:
        with pytest.raises(StackError, match=f"only with the hash sha256:{WRONG}"):
            hashes.enforced(bundled, wanted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a==1 --hash=sha256:abc", "64 hexadecimal digits"),
        (f"a==1 --hash=sha512:{WRONG * 2}", "cannot be checked"),
        (f"a==1\n  --hash=sha256:{WRONG}", "belongs to no requirement"),
        (f"https://a.example/main.zip --hash=sha256:{WRONG}", "NAME @ URL"),
        (f"a==1 --hash=sha256:{WRONG}\nA==1 --hash=sha256:{OTHER}", "no hash in common"),
    ],
)
def test_a_hash_that_cannot_be_checked_is_refused(text, message):
    with pytest.raises(StackError, match=message):
        requirements.from_lines(text.splitlines(), "r.txt", None)


def test_a_hash_leaves_its_requirement_as_older_locks_name_it():
    assert recipe(f"https://a.example/a-1.zip --hash=sha256:{WRONG}")["pip"] == ["https://a.example/a-1.zip"]


def test_a_recipe_without_hashes_is_the_one_that_older_generations_recorded():
    assert set(recipe("a==1")) == {"channels", "packages", "pip"}


@pytest.mark.parametrize(
    ("gpus", "settings", "instead", "checked"),
    [
        (["T4"], {}, None, True),
        ([], {}, "tensorflow-cpu==2.16.2", True),
        (["T4"], {"version": "2.19"}, "tensorflow[and-cuda]==2.19.1", False),
        (["T4"], {"wheel": "build"}, "your own wheel", False),
        (["T4"], {"runtime": "container"}, "the TensorFlow of the container's image", False),
    ],
)
def test_the_plan_says_when_it_takes_another_tensorflow_than_the_hashed_one(gpus, settings, instead, checked):
    def open_file(name):
        return name, lambda _: f"tensorflow==2.16.2 --hash=sha256:{WRONG}\nsix==1.16.0 --hash=sha256:{OTHER}"

    options = {"host": {"gpus": gpus, "docker": True}, "environments": [{"requirements_file": "r.txt", **settings}]}
    (wish,) = plans.wishes(options, open_file).environments
    assert wish.hashes == {"six": [OTHER], **({"tensorflow": [WRONG]} if checked else {})}
    warnings = [each for each in plans.plan(options, open_file)["warnings"] if each["code"] == "hash-not-checked"]
    assert [f"installs {instead} in its place" in each["message"] for each in warnings] == ([True] if instead else [])


def test_the_plan_for_a_cpu_host_warns_that_the_hashed_tensorflow_is_swapped():
    options = {"host": {"gpus": []}, "environments": [{"requirements_file": "r.txt"}]}
    plan = plans.plan(options, lambda name: (name, lambda _: f"tensorflow==2.19.0 --hash=sha256:{WRONG}"))
    assert any("installs tensorflow-cpu==2.19.0 in its place" in each["message"] for each in plan["warnings"])
