"""Requirements files as people have them: read as pip reads them, and planned for a Linux host."""

import codecs
import json
import random

import pytest
from pip._internal.models.index import PyPI
from pip._internal.req import req_file

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._formats import misfits, requirements
from plugins.plugin_utils._lock import following
from tests.lab import plans
from tests.unit.planning import refusal, request, warning_codes

HASH = f"--hash=sha256:{'0' * 64}"


def read(*lines):
    return requirements.from_lines(lines, "r.txt", None)


def asking(text, *gpus, name="r.txt", host=None, **settings):
    options = request(*gpus, host=host, requirements_file=name, **settings)
    return plans.request(options, lambda name: (name, lambda _: text))


def planned(text, *gpus, **settings):
    """The plan, its environment, and its reasons as one text."""
    plan = following.held(asking(text, *gpus, **settings), []).finished()
    return plan, plan["environments"][0], "\n".join(plan["reasons"])


def own(environment):
    """The user's lines that are installed."""
    return environment["internal"]["recipe"]["acceptance"]["pip"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_every_encoding_that_pip_knows_by_its_mark(tmp_path, mark, encoding):
    (tmp_path / "r.txt").write_bytes(mark + "# für Müller\r\ntensorflow==2.19.1\r\n".encode(encoding))
    assert requirements.from_file(str(tmp_path / "r.txt"), requirements.read_local).wanted == ["tensorflow==2.19.1"]


def test_a_file_has_the_requirements_and_constraints_that_pip_finds(tmp_path, monkeypatch):
    monkeypatch.setenv("PINNED", "1.2.3")
    monkeypatch.setenv("LISTS", str(tmp_path))
    (tmp_path / "more lines.txt").write_text("six\n")
    (tmp_path / "pins.txt").write_text("idna<4\n")
    forms = [
        *("{}", "{}==${{PINNED}}", "{} >= 1, \\\n <2  # why", f"{{}}==1 \\\n    {HASH}", "{} ; os_name == 'posix'"),
        *("{} --config-settings a=b", "{} -C a=b --pre", "-e git+https://a.example/a#egg={}", "--pre --prefer-binary"),
        *("--editable=git+https://a.example/{}@v1", "-r 'more lines.txt'", "-rpins.txt", "--requirement=pins.txt"),
        *("-c ${{LISTS}}/pins.txt", "--constr pins.txt", "--no-binary :all:", "--only-binary={}", "--require-hashes"),
        *("--trusted-host {}", f"-i {PyPI.simple_url}", "--extra-index https://download.pytorch.org/whl/cpu", "# {}"),
    ]
    draw, path = random.Random(18), tmp_path / "r.txt"
    for _ in range(40):
        path.write_text("\n".join(draw.choice(forms).format(f"Lib_{number}") for number in range(6)))
        theirs = list(req_file.parse_requirements(str(path), None))
        ours = requirements.from_file(str(path), requirements.read_local)
        for lines, is_constraint in ((ours.wanted, False), (ours.constraints, True)):
            expected = [each.requirement for each in theirs if each.constraint == is_constraint]
            assert lines == requirements.from_list(expected, "pip")


def test_every_option_of_todays_pip_is_known():
    for option in (each() for each in (*req_file.SUPPORTED_OPTIONS, *req_file.SUPPORTED_OPTIONS_REQ)):
        if option.dest not in ("requirements", "constraints", "editables", "hashes"):
            value = "https://pypi.nvidia.com" if option.takes_value() else ""
            found = read(f"{option.get_opt_string()} {value}", "six")
            assert (found.wanted, len(found.notes)) == (["six"], 1), option


@pytest.mark.parametrize(
    ("line", "instead", "said"),
    [
        ("pywin32==306", None, "another operating system and are left out: pywin32"),
        ("pyobjc-framework-Cocoa==9.0", None, "another operating system"),
        ("appnope @ file:///opt/concourse/volume/appnope_1606859448618/work", None, "another operating system"),
        ("python-apt==2.0.0+ubuntu0.20.4.4", None, "Debian or Ubuntu"),
        ("python-debian==0.1.36ubuntu1", None, "Debian or Ubuntu"),
        ("google-colab @ file:///colabtools/dist/google_colab-1.0.0.tar.gz", None, "Colab"),
        ("mkl-fft==1.3.1", None, "belong to conda"),
        ("pickle", None, "part of Python"),
        ("pkg_resources==0.0.0", None, "`pip freeze` lists them by mistake"),
        ("-ensorflow==2.3.0", None, "`pip freeze` lists them by mistake"),
        ("-e .", None, "'.'"),
        (".[dev]", None, "'.[dev]'"),
        ("-e /home/ada/my project", None, "'/home/ada/my project'"),
        ("-e file:///${PROJECT_ROOT}/#egg=own", None, "not for this host"),
        ("libs/own", None, "'libs/own'"),
        ("own @ file:///C:/Users/ada/own", None, "not for this host"),
        ("https://a.example/GDAL-3.4.3-cp39-cp39-win_amd64.whl", None, "not for this host"),
        ("sklearn==0.0", "scikit-learn", "sklearn for scikit-learn"),
        ("sklearn>=0.22; python_version>'3'", 'scikit-learn>=0.22; python_version > "3"', "sklearn for"),
        ("PIL==1.1.7", "pillow", "pil for pillow"),
        ("dataclasses==0.8", 'dataclasses==0.8; python_version < "3.7"', "from 3.7 on"),
        ("torch==2.1.0+cu118", "torch==2.1.0", "torch==2.1.0+cu118"),
        ("numpy==1.21.2+computecanada", "numpy==1.21.2", "not on PyPI"),
        ("six @ file:///home/conda/build_artifacts/bld/rattler-build_six_1750000000/work", "six", "built them"),
        ("six @ file:///C:/ci/six_1623709665295/work", "six", "built them"),
        ("six @ file:///home/a/.cache/pypoetry/artifacts/08/six-1.16.0-py3-none-any.whl", "six==1.16.0", "built"),
        ("a @ git+https://${GIT_TOKEN}@a.example/a", "a @ git+https://a.example/a", "~/.netrc"),
        ("six -f https://download.pytorch.org/whl/torch_stable.html", "six", "download.pytorch.org/whl"),
        ("six --install-option='--prefix=/a'", "six", "--install-option"),
    ],
)
def test_what_cannot_be_used_is_left_out_or_mapped_and_named(line, instead, said):
    found = read(line, "tqdm")
    assert found.wanted == requirements.from_list([instead, "tqdm"], "it")
    assert said in " ".join(found.notes)
    assert instead or "installed from the index" not in " ".join(found.notes)


@pytest.mark.parametrize(
    "line",
    [
        "pywin32==306; sys_platform == 'win32'",
        "own @ file:///C:/own-1-cp39-cp39-win_amd64.whl ; os_name == 'nt'",
        "PyGObject==3.42.1",
        "own==1.0+lab3",
        "own==1.0+cu118",
        "yaml @ git+https://a.example/yaml",
        "own @ file:///srv/own",
        "own @ file:///own-1.0-py3-none-any.whl",
        "/srv/wheels/own-1.0-py3-none-any.whl",
        "typing-extensions",
    ],
)
def test_what_may_be_meant_stays(line):
    found = read(line)
    assert (found.wanted, found.notes) == ([requirements.one(line, "it")], [])


@pytest.mark.parametrize(
    ("line", "instead"),
    [
        ("-e git+git@a.example:lab/a.git@v1#egg=a", "git+ssh://git@a.example/lab/a.git@v1#egg=a"),
        ("git+https://a.example/a#egg=a ; os_name == 'nt'", "a @ git+https://a.example/a#egg=a ; os_name == 'nt'"),
    ],
)
def test_an_address_in_an_older_spelling(line, instead):
    assert read(line).wanted == [requirements.one(instead, "it")]


def test_a_systems_freeze_loses_what_the_system_brought():
    assert read("dbus-python==1.2.16", "PyGObject==3.36.0", "six==1.14.0", "ufw==0.36").wanted == ["six==1.14.0"]


def test_a_wheel_for_windows_does_not_bind_the_line_for_linux():
    found = read("./a-1-cp39-cp39-win_amd64.whl ; os_name == 'nt'", "a==2")
    assert (found.wanted, found.constraints) == (["a==2"], [])


def test_a_module_beside_its_project_adds_nothing():
    assert read("sklearn==0.0", "scikit-learn==0.24.2").wanted == ["scikit-learn==0.24.2"]


def test_no_name_of_the_table_is_misspelt():
    for row in misfits._rows():
        for name in (*row.left_out, *row.along, *row.renamed, *row.renamed.values(), *row.marked):
            assert requirements.one(name.replace("*", "a"), "it") == name.replace("*", "a")


@pytest.mark.parametrize(
    "line",
    [
        "--index-url https://pypi.lab.example/hunter2/simple",
        "--extra-index-url https://bob:hunter2@pypi.lab.example/simple",
        "--extra-index-url https://bob:a/hunter2@pypi.lab.example/simple",
        "--extra-index-url https://download.pytorch.org.lab.example/whl",
        "--extra-index-url https://download.pytorch.org@lab.example/whl",
        "-f https://storage.googleapis.com/hunter2/index.html",
        "-f ./wheels",
        "-i ${INDEX}",
        "own -i https://pypi.lab.example/simple",
    ],
)
def test_a_private_name_never_falls_through_to_the_public_index(line, monkeypatch):
    monkeypatch.setenv("INDEX", "https://hunter2.example")
    with pytest.raises(StackError, match=r"may belong to a stranger.*pip\.conf") as caught:
        read(line, "own")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["-e ./libs/own", "own>=1"], "a stranger's own"),
        (["--extra-indx-url https://bob:hunter2@a.example"], "--extra-indx-url not recognized"),
        (["--pre numpy"], "a line of its own"),
        (["-e a -e b"], "a line of its own"),
        (["-r 'a"], "unclosed quote"),
        (["a==${NOT_SET}"], r"uses \$\{NOT_SET\}"),
        (["a @ https://a.example/${PLAIN}/a.zip"], "could be a credential"),
        (["a==${MY_TOKEN}"], "could be a credential"),
        (["-r ${PLAIN}"], "could be a credential"),
    ],
)
def test_what_is_refused(lines, message, monkeypatch):
    monkeypatch.setenv("PLAIN", "hunter2")
    monkeypatch.setenv("MY_TOKEN", "47.11")
    with pytest.raises(StackError, match=message) as caught:
        read(*lines)
    assert "hunter2" not in str(caught.value)


def test_a_login_from_variables_reaches_no_plan(monkeypatch):
    monkeypatch.setenv("WHO", "hunter2")
    plan, __, __ = planned("a @ git+https://${WHO}:${WHO}@a.example/a\n--trusted-host ${WHO}")
    assert "hunter2" not in json.dumps(plan)


@pytest.mark.parametrize(
    ("text", "release", "said"),
    [
        ("tensorflow==2.15.1\npywin32==306", "2.15.1", ["another operating system and are left out: pywin32"]),
        ("tensorflow-macos==2.13.0\ntensorflow-metal==1.0.1", "2.13.0", ["tensorflow-macos", "tensorflow-metal"]),
        ("tensorflow==2.16.1\ntensorflow-intel==2.16.1", "2.16.1", ["tensorflow-intel does not choose"]),
        ("tensorflow==2.15.0", "2.15.0.post1", ["takes the place of your 2.15.0", "TensorRT"]),
        ("tensorflow-cpu==2.18.1", "2.18.1", ["tensorflow-cpu", "gets the GPU build", "`accelerator: cpu`"]),
        ("tensorflow-gpu==2.0.0b1", "2.0.0", ["no TensorFlow 2.0.0b1"]),
        ("tensorflow==2.16.0rc0", "2.16.2", ["so 2.16 takes its place"]),
        ("tensorflow==2.8.2+zzzcolab20220527125636", "2.8.2", ["so 2.8.2 takes its place"]),
        ("./tensorflow-2.9.1-cp39-cp39-win_amd64.whl", "2.9.1", ["not for this host"]),
        ("google-colab==1.0.0\ntensorflow @ file:///tensorflow-2.7.0-cp37-cp37m-linux_x86_64.whl", "2.7.0", ["Colab"]),
    ],
)
def test_the_frameworks_lines_on_a_gpu_host(text, release, said):
    plan, environment, reasons = planned(text, "V100")
    assert (environment["tensorflow"], environment["accelerator"], warning_codes(plan)) == (release, "cuda", [])
    assert own(environment) == []
    assert [each for each in said if each not in reasons] == []


def test_a_post_release_stands_in_only_where_the_pinned_one_cannot_be_had():
    __, environment, reasons = planned("tensorflow==2.15.0")
    assert (environment["requirements"][0], "post1" in reasons) == ("tensorflow-cpu==2.15.0", False)
    assert refusal("V100", version="2.15.0").code == "known-defect"
    with pytest.raises(StackError, match="TensorRT"):
        planned(f"tensorflow==2.15.0 {HASH}", "V100")


@pytest.mark.parametrize("line", ["tensorflow==2.8.0rc1", "tensorflow==2.8.0+computecanada"])
def test_a_version_setting_still_overrules_a_build_that_the_catalog_lacks(line):
    assert planned(line, version="2.8")[1]["tensorflow"] == "2.8.4"


def test_the_setting_loses_other_systems_packages_and_keeps_the_rest():
    __, environment, reasons = planned("", packages=["appnope", "torch==2.1.0+cpu", "mkl-fft", "nvidia-nccl-cu12"])
    assert own(environment) == ["torch==2.1.0+cpu", "mkl-fft", "nvidia-nccl-cu12"]
    assert "In packages, these are for another operating system and are left out: appnope." in reasons


def test_a_pinned_build_is_still_preferred_where_an_index_has_it():
    recipe = planned("torch==2.1.0+cpu", as_of="2024-01-01")[1]["internal"]["recipe"]
    assert (recipe["pip"][1:], recipe["preferences"]) == (["torch==2.1.0"], ["torch==2.1.0+cpu"])


@pytest.mark.parametrize(
    ("release", "line", "gpus", "settings", "is_kept"),
    [
        ("2.19.1", "nvidia-cudnn-cu12==9.3.0.75", ["A100"], {}, True),
        ("2.19.1", "nvidia-cudnn-cu12==9.3.0.75", [], {}, False),
        ("2.19.1", "nvidia-cudnn-cu12==9.3.0.75", ["A100"], {"version": "2.16"}, False),
        ("2.16.2", "nvidia-cudnn-cu12==8.9.7.29", ["A100"], {"runtime": "container", "host": {"docker": True}}, False),
        ("2.19.1", "nvidia-cudnn-cu11==8.5.0.96", ["A100"], {}, False),
        ("2.14.1", "nvidia-cudnn-cu11==8.5.0.96", ["A100"], {}, False),
        ("2.14.1", "nvidia-cudnn-cu11>=8", ["A100"], {}, True),
        ("2.10.1", "nvidia-cudnn-cu11==8.5.0.96", ["A100"], {}, True),
        ("2.19.1", "nvidia-ml-py==12.535.161", [], {}, True),
    ],
)
def test_a_freezes_cuda_libraries_stay_where_they_suit_the_build(release, line, gpus, settings, is_kept):
    __, environment, reasons = planned(f"tensorflow=={release}\n{line}", *gpus, **settings)
    assert (line in own(environment), "are left out" not in reasons) == (is_kept, is_kept)


# Each of these lines installs on Linux, and the first release took them as they are.
ONCE_TAKEN = ["appnope==0.1.3", "argparse==1.4.0", "nvidia-nccl-cu12==2.23.4", "sklearn==0.0", "torch==2.6.0+cpu"]
FREEZE = "\n".join(["tensorflow==2.19.1", "six==1.17.0", *ONCE_TAKEN])


def test_an_environment_that_was_built_with_such_lines_is_not_built_again():
    def recipe(text, **settings):
        return Recipe(**planned(text, **settings)[1]["internal"]["recipe"])

    today = recipe(FREEZE)
    built = {**today.essentials(), "pip": sorted(["tensorflow-cpu==2.19.1", "six==1.17.0", *ONCE_TAKEN])}
    assert not {*ONCE_TAKEN} & {*today.pip}
    assert today.is_met_by(built, [])
    assert not recipe(FREEZE.replace("1.17.0", "1.16.0")).is_met_by(built, [])
    assert not recipe(FREEZE, packages=["argparse==1.4.0"]).is_met_by(today.essentials(), [])


def test_a_lock_that_was_made_with_such_lines_is_not_stale(monkeypatch):
    with monkeypatch.context() as then:
        then.setattr(misfits, "_rows", list)
        entries = plans.lock(asking("", packages=FREEZE))
    assert {*ONCE_TAKEN} <= {*entries[0].asked_of("pip")}
    for locked in (entries, plans.lock(asking(FREEZE))):
        assert following.follow(asking(FREEZE), locked, plans.HOST, "lock")[1] == {"tensorflow": locked[0]}


ENVIRONMENT = """\
dependencies: [python=3.10, ffmpeg, {pip: [tensorflow==2.10.1, pywin32]}]
variables: {A: file, B: 0.10}
"""


def test_an_environment_file_is_planned_like_any_other():
    __, environment, reasons = planned(ENVIRONMENT, "V100", name="e.yml", variables={"A": "setting"})
    assert (environment["tensorflow"], environment["python"], environment["cuda"]) == ("2.10.1", "3.10", "11.2")
    assert (environment["conda_packages"][-1], environment["variables"]) == ("ffmpeg", {"A": "setting", "B": "0.10"})
    assert "pywin32" in reasons


@pytest.mark.parametrize(("text", "settings"), [(ENVIRONMENT, {}), ("", {"conda_packages": ["ffmpeg"]})])
def test_a_container_cannot_have_conda_packages(text, settings):
    with pytest.raises(StackError, match=r"cannot have conda packages.*runtime: native"):
        planned(text, runtime="container", host={"docker": True}, **settings)


def test_a_file_of_another_tool_is_named():
    with pytest.raises(StackError, match="`pipenv requirements`"):
        planned("[packages]", name="Pipfile")
