"""pyproject.toml as an environment's requirements_file."""

import random
import sys

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._formats import file_kinds, requirements
from tests.unit.test_pip_files import own, planned

PROJECT = """\
[project]
name = "Lab_Tools"
requires-python = ">=3.9,<3.12"
dependencies = ["tensorflow>=2.14,<2.17", "numpy (>=1.24)", "pywin32", "own"]
[project.optional-dependencies]
plots = ["matplotlib"]
all = ["lab-tools[plots, all]", "rich"]
[dependency-groups]
test = ["pytest"]
dev = [{include-group = "test"}, "ruff"]
[tool.uv.sources]
own = {git = "https://a.example/own", tag = "v1"}
"""
POETRY = """\
[tool.poetry.dependencies]
python = ">=3.9,<3.9.7 || >3.9.7,<3.12"
httpx = {version = "^0.19.0", extras = ["http2"]}
tensorflow = {version = "~2.13", optional = true}
tensorflow-io-gcs-filesystem = [{version = "0.31.0", platform = "win32"}, {version = "*", platform = "linux"}]
tensorflow-macos = {version = "2.9", optional = true, platform = "darwin"}
[tool.poetry.extras]
mac = ["tensorflow-macos"]
gpu = ["tensorflow"]
[tool.poetry.group.dev.dependencies]
pytest = "^7"
"""
OWN = "own @ git+https://a.example/own@v1"


def read(text, extras=""):
    return file_kinds.read(f"pyproject.toml{extras}", lambda name: (name, {name: text, "in.txt": "six"}.__getitem__))


def spelt(*lines):
    return requirements.from_list(lines, "it")


def of_poetry(dependency, more=""):
    return read(f"[tool.poetry.dependencies]\na = {dependency}\n{more}")


def test_a_projects_dependencies_and_python_go_to_the_plan():
    __, environment, reasons = planned(PROJECT, "V100", name="pyproject.toml")
    assert (environment["tensorflow"], environment["python"]) == ("2.16.2", "3.11")
    assert own(environment) == spelt("numpy>=1.24", OWN)
    assert "as in pyproject.toml[NAME]: plots, all, test and dev." in reasons


@pytest.mark.parametrize(
    ("extras", "added"),
    [
        ("[plots]", ["matplotlib"]),
        ("[all]", ["matplotlib", "rich"]),
        ("[Dev, plots]", ["ruff", "pytest", "matplotlib"]),
    ],
)
def test_extras_and_groups_are_taken_by_name(extras, added):
    assert read(PROJECT, extras).wanted[4:] == added


def test_the_framework_in_an_extra_still_sets_the_release():
    __, environment, reasons = planned(POETRY, name="pyproject.toml")
    assert (environment["tensorflow"], environment["python"]) == ("2.13.1", "3.11")
    assert own(environment) == spelt(
        "httpx[http2]>=0.19.0,<0.20",
        "tensorflow-io-gcs-filesystem==0.31.0; sys_platform == 'win32'",
        "tensorflow-io-gcs-filesystem; sys_platform == 'linux'",
    )
    assert "names TensorFlow only in an optional extra" in reasons
    assert planned(POETRY, name="pyproject.toml", packages="tensorflow==2.15.1")[1]["tensorflow"] == "2.15.1"


@pytest.mark.parametrize(
    ("constraint", "versions"),
    [
        *[("^1.2.3", ">=1.2.3,<2"), ("^1", ">=1,<2"), ("^0.2.3", ">=0.2.3,<0.3"), ("^0.0.3", ">=0.0.3,<0.0.4")],
        *[("^0.0", ">=0.0,<0.1"), ("^0", ">=0,<1"), ("^21.7b0", ">=21.7b0,<22"), ("^4.7.0.72", ">=4.7.0.72,<5")],
        *[("~1.2.3", ">=1.2.3,<1.3"), ("~1.2", ">=1.2,<1.3"), ("~1", ">=1,<2"), ("~=1.2", "~=1.2"), ("*", "")],
        *[("1.2.*", "==1.2.*"), ("1.2", "==1.2"), ("=1.2", "==1.2"), (">= 1.2 < 1.5", ">=1.2,<1.5")],
        *[("^3.10,<3.12", ">=3.10,<4,<3.12"), ("^2.0 || ^1.0", ">=1.0,<3"), ("<1.2 || >1.2", "!=1.2")],
        ("~2.7 || ^3.6", ">=3.6,<4"),
    ],
)
def test_poetrys_constraints(constraint, versions):
    found = of_poetry(f'"{constraint}"')
    assert found.wanted == spelt(f"a{versions}")
    assert ("only the highest" in " ".join(found.notes)) == constraint.startswith("~2.7")


@pytest.mark.parametrize(
    ("dependency", "lines"),
    [
        ('{version = "1", python = "~3.9"}', ['a==1; python_version >= "3.9" and python_version < "3.10"']),
        ('{version = "1", markers = "os_name == \'nt\'"}', ['a==1; os_name == "nt"']),
        ('{git = "git@a.example:lab/a.git", rev = "c0"}', ["a @ git+ssh://git@a.example/lab/a.git@c0"]),
        ('{git = "https://a.example/a", subdirectory = "b"}', ["a @ git+https://a.example/a#subdirectory=b"]),
        ('{url = "https://a.example/a-1.zip", extras = ["x"]}', ["a[x] @ https://a.example/a-1.zip"]),
        ('{path = "../a", develop = true}', []),
        ('{version = "1", source = "PyPI"}', ["a==1"]),
    ],
)
def test_poetrys_tables(dependency, lines):
    assert of_poetry(dependency).wanted == spelt(*lines)


MAIN = '[project]\ndependencies = ["own"]\n'
PRIVATE = 'name = "lab"\nurl = "https://pypi.lab.example/simple"\n'


@pytest.mark.parametrize(
    "text",
    [
        f"{MAIN}[[tool.uv.index]]\n{PRIVATE}",
        f'{MAIN}[tool.uv.sources]\nOwn = [{{index = "lab"}}]\n[[tool.uv.index]]\n{PRIVATE}explicit = true',
        f'{MAIN}[tool.uv]\nextra-index-url = ["https://pypi.lab.example/simple"]',
        f"{MAIN}[[tool.pdm.source]]\n{PRIVATE}",
        f'[tool.poetry.dependencies]\nown = "*"\n[[tool.poetry.source]]\n{PRIVATE}',
        f'{MAIN}[tool.poetry.dependencies]\nown.source = "lab"\n[[tool.poetry.source]]\n{PRIVATE}priority = "explicit"',
    ],
)
def test_a_private_index_is_refused(text):
    with pytest.raises(StackError, match=r"takes packages from pypi\.lab\.example"):
        read(text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"{MAIN}[[tool.uv.index]]\n{PRIVATE}explicit = true", ["own"]),
        (f"{MAIN}[tool.uv.sources]\nown.workspace = true", []),
        (f'{MAIN}[tool.poetry.dependencies]\nown.path = "libs/own"', []),
        ('[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies.file = "in.txt"', ["six"]),
        ('[project]\nrequires-python = "3.10"', ["python==3.10.*"]),
    ],
)
def test_where_the_dependencies_come_from(text, wanted):
    assert read(text).wanted == wanted


@pytest.mark.parametrize(
    ("text", "extras", "message"),
    [
        ("[project", "", "not valid TOML.*line|not valid TOML.*end of document"),
        ("[tool.black]", "", "lists no dependencies"),
        ('[project]\ndynamic = ["dependencies"]', "", "lists no dependencies"),
        (PROJECT, "[plot]", "no extra or group 'plot'. It has plots, all"),
        ('[tool.poetry.dependencies]\na = "latest"', "", "Poetry would not read"),
        (f'{MAIN}[tool.uv.sources]\nown.index = "lab"', "", "not an index that the file defines"),
        (f'{MAIN}[tool.uv.sources]\nown.git = "https://bob:pw@a.example/a"', "", "holds credentials"),
    ],
)
def test_what_is_refused(text, extras, message):
    with pytest.raises(StackError, match=message):
        read(text, extras)


def test_python_3_10_reads_it_with_pips_parser_or_says_what_to_install(monkeypatch):
    for name in ("tomllib", "tomli"):
        monkeypatch.setitem(sys.modules, name, None)
    assert read(MAIN).wanted == ["own"]
    monkeypatch.setitem(sys.modules, "pip._vendor.tomli", None)
    with pytest.raises(StackError, match="pip install tomli"):
        read(MAIN)


def test_a_file_with_values_of_other_types_is_read_or_refused():
    draw, outcomes = random.Random(18), set()
    odd = ("1", "1.10", "true", '""', '"^"', '"~*"', '"||"', "[]", "[1]", "[[]]", "{}", "[{}]", "{a = 1}", "2020-01-01")
    for _ in range(300):
        lines = draw.choice((PROJECT, POETRY)).splitlines()
        number = draw.choice([number for number, line in enumerate(lines) if " = " in line])
        lines[number] = f"{lines[number].partition(' = ')[0]} = {draw.choice(odd)}"
        try:
            outcomes.add(type(read("\n".join(lines), draw.choice(("", "[dev]")))))
        except StackError:
            outcomes.add(StackError)
    assert outcomes == {requirements.Requirements, StackError}
