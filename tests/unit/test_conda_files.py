"""conda's files as a framework's requirements, and Anaconda's exports in conda_env."""

import random

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._envs import conda_options
from plugins.plugin_utils._formats import conda_files, conda_specs, requirements
from tests.lab import plans

WINDOWS_EXPORT = """\
_tflow_select=2.3.0=mkl
ca-certificates=2021.5.25=haa95532_1
cudatoolkit=10.1.243=h74a9793_0
ffmpeg=4.2.2=he774522_0
gast=0.4.0=py_0
libpng=1.6.37=h2a8f88b_0
numpy=1.19.2=py37hadc3359_0
numpy-base=1.19.2=py37ha3acd2a_0
iris=1.2.2=py37h1_0
octave=5.2.0=h1_0
pip=21.1.1=py37haa95532_0
py-opencv=3.4.2=py37hc319ecb_0
python=3.7.11=h6244533_0
pywin32=227=py37he774522_1
ruamel_yaml=0.15.100=py37h2bbff1b_0
tensorflow=2.1.0=gpu_py37h7db9008_0
tensorflow-base=2.1.0=gpu_py37h55f5790_0
tensorflow-gpu=2.1.0=h0d30ee6_0
vc=14.2=h21ff451_1
""".splitlines()
WANTED = ["gast", "numpy<=1.19.2", "opencv-python-headless<=3.4.2.999", "python<3.8", "tensorflow==2.1.0"]


def read(text, name="environment.yml"):
    assert conda_files.is_one(name, text)
    return conda_files.read(name, {name: text, "more.txt": "six\n"}.__getitem__)


def yml(*lines, channels="[defaults]"):
    return f"name: lab\nchannels: {channels}\ndependencies:\n" + "".join(f"  - {line}\n" for line in lines)


def order(text="", **options):
    given = {"file": "environment.yml"} if text else {"name": "lab"}
    return conda_options.of_module({**given, **options}, lambda name, on_host: (name, lambda path: text))


def test_the_python_and_the_framework_become_lines_for_the_planner():
    found = read(yml("python=3.10", "pip", "pip: [tensorflow==2.10.1, '-r file:more.txt']") + "variables: {A: 0.10}\n")
    assert (found.wanted, found.conda, found.notes) == (["python==3.10.*", "tensorflow==2.10.1", "six"], [], [])
    assert found.variables == {"A": "0.10"}


@pytest.mark.parametrize(("release", "python"), [("2.4.1", "3.8"), ("2.6.0", "3.9")])
def test_the_python_gives_way_only_where_conda_alone_built_the_framework_for_it(release, python):
    text = yml("python=3.9.7", f"tensorflow-gpu={release}")
    options = {"host": {}, "environments": [{"requirements_file": "environment.yml"}]}
    (planned,) = plans.plan(options, lambda name: (name, lambda path: text))["environments"]
    assert (planned["tensorflow"], planned["python"]) == (release, python)


def test_a_python_that_is_too_old_does_not_hide_the_files_release():
    text = yml("python=3.5.2", "tensorflow=1.14.0")
    options = {"host": {}, "environments": [{"requirements_file": "environment.yml"}]}
    with pytest.raises(RefusalError) as caught:
        plans.plan(options, lambda name: (name, lambda path: text))
    assert "gives TensorFlow 1.14.0" in caught.value.alternatives[0]["summary"]


def test_a_list_export_has_pips_packages_too():
    found = read("# platform: linux-64\npython=3.9.18=h0755675_0_cpython\ntensorflow=2.10.1=pypi_0\n", "r.txt")
    assert found.wanted == ["python==3.9.*", "tensorflow==2.10.1"]
    assert found.notes == ["In r.txt, python=3.9.18 stands for the newest Python 3.9."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("environment.yml", yml(*WINDOWS_EXPORT) + "prefix: C:\\Users\\ann\\envs\\lab\n"),
        ("environment.txt", yml(*WINDOWS_EXPORT).replace("\n", "\r\n")),
        ("list.txt", "\n".join(WINDOWS_EXPORT)),
        ("list.txt", "# packages in environment at C:\\lab:\n#\n" + "\n".join(WINDOWS_EXPORT).replace("=", "    ")),
        (
            "explicit.txt",
            "@EXPLICIT\n"
            + "".join(
                f"https://bob:secret@example.org/c/{each.replace('=', '-')}.conda#a1\n" for each in WINDOWS_EXPORT
            ),
        ),
    ],
    ids=["yaml", "yaml as txt", "list --export", "list", "list --explicit"],
)
def test_an_export_in_each_of_its_forms(name, text):
    found = read(text, name)
    assert (found.wanted, found.conda) == (WANTED, ["ffmpeg", "iris<=1.2.2"])
    notes = " ".join(found.notes)
    unnamed = [each for each in WINDOWS_EXPORT if each.partition("=")[0] not in notes]
    assert [each.partition("=")[0] for each in unnamed] == ["gast", "pip"]
    assert "another operating system and are left out: pywin32 and vc." in notes
    assert "to conda_packages: octave." in notes
    assert "secret" not in notes


@pytest.mark.parametrize("base", ["tensorflow-base", "tensorflow-gpu-base"])
def test_an_export_that_lists_only_the_frameworks_parts_still_sets_the_release(base):
    found = read(yml(f"{base}=1.14.0=py36_0", "tensorflow-tensorboard=1.5.1=py36_0", "python=3.6.9=h1_0"))
    assert (found.wanted, found.conda) == (["tensorflow==1.14.0", "python<3.7"], [])


def test_an_export_without_build_strings():
    found = read(yml(*(each.rpartition("=")[0] for each in WINDOWS_EXPORT)))
    assert (found.wanted, found.conda) == (WANTED, ["ffmpeg", "iris<=1.2.2", "octave<=5.2.0"])


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("numpy=1.24", "numpy==1.24.*"),
        ("numpy = 1.24", "numpy==1.24.*"),
        ("numpy=1.24.3", "numpy==1.24.3"),
        ("numpy==1.24", "numpy==1.24"),
        ("numpy 1.24.* py310*", "numpy==1.24.*"),
        ("numpy=1.24*", "numpy==1.24.*"),
        ("numpy=*", "numpy"),
        ("NumPy >= 1.20.*, < 2", "numpy<2,>=1.20"),
        ("numpy=1.23|1.24.*", "numpy==1.24.*"),
        ("numpy[version='>=1.2,<2',build=py*]", "numpy<2,>=1.2"),
        ("anaconda/linux-64::numpy~=1.24.0", "numpy~=1.24.0"),
        ("opencv=4.5.5", "opencv-python-headless==4.5.5.*"),
        ("opencv==4.5.5", "opencv-python-headless==4.5.5.*"),
        ("lab/label/dev::tensorflow-gpu ==2.7.0", "tensorflow==2.7.0"),
        ("python==3.8", "python==3.8.*"),
        ("python>=3.8,<3.11", "python<3.11,>=3.8"),
    ],
)
def test_condas_versions_in_pips_words(line, wanted):
    assert read(yml(line, "pip")).wanted == [wanted]


def test_a_name_that_we_do_not_know_is_never_asked_of_pypi():
    found = read(yml("iris=3.1", "graphviz", "pydot", "hdf5", "bioconda::gffread", "samtools", "pip: [graphviz]"))
    assert (found.wanted, found.conda) == (["pydot", "graphviz"], ["iris=3.1", "graphviz", "hdf5"])
    assert "another channel than conda-forge and are left out: gffread and samtools." in found.notes[0]


def test_a_pip_line_wins_over_condas_line_for_the_same_modules():
    found = read(yml("tensorflow=2.1", "numpy=1.18", "iris", "pip: [tensorflow-gpu==2.3.0, numpy==1.18.5, iris]"))
    assert (found.wanted, found.conda) == (["tensorflow-gpu==2.3.0", "numpy==1.18.5", "iris"], [])


def test_selectors():
    lines = ["jq  # [linux]", "a  # [win]", "b  # [not linux]", "c  # [osx or unix]", "d  # [osx and arm64]"]
    found = read(yml(*lines, "e  # [see 1]", "sel(win): f", "sel(unix): g", "pip:\n    - six  # [win]"))
    assert (found.wanted, found.conda) == ([], ["jq", "c", "e", "g"])
    assert "another operating system and are left out: f, a, b, d and six." in found.notes[0]


@pytest.mark.parametrize(
    "text",
    ["numpy==1.26\nscipy=1.11\nsix\n", "scipy=1.11\n", "# platform: win-64\nsix==1.16.0\n", "", "dependencies\n"],
)
def test_pips_files_are_not_taken_for_condas(text):
    assert not conda_files.is_one("requirements.txt", text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("numpy=one", "the version of 'numpy=one' is not one that PyPI could have"),
        ("https://bob:secret@example.org/c::jq", "holds credentials"),
        ("--prefix=/etc", "environment.yml: '--prefix=/etc' is not a conda package"),
    ],
)
def test_a_bad_line(line, message):
    with pytest.raises(StackError, match=message) as raised:
        read(yml(line, "pip"))
    assert "secret" not in str(raised.value)


def test_any_line_gives_valid_requirements_or_an_error_of_ours():
    chance = random.Random(18)
    pieces = ["=", "==", ">=", "<", "!=", "~=", " ", ",", "|", "*", ".", "1", "2.0", "py_0", "[", "]", "version=", "::"]
    for __ in range(500):
        line = chance.choice(["numpy", "python", "jq"]) + "".join(chance.choices(pieces, k=chance.randrange(6)))
        try:
            found = read(yml(f'"{line}"'))
        except StackError:
            continue
        assert requirements.from_list(found.wanted, line) == found.wanted
        assert [*map(conda_specs.checked, found.conda)] == found.conda


@pytest.mark.parametrize(
    ("spec", "cure"),
    [
        ("python=3.10", "Set tensorflow_python instead"),
        ("conda-forge::tensorflow-gpu", "Set tensorflow_version instead"),
        ("tensorflow-base 2.15.*", "Set tensorflow_version instead"),
        ("cudnn=8.1", "The plan chooses the CUDA libraries"),
        ("bioconda::samtools", "from conda-forge only"),
        ("samtools[channel=bioconda]", "from conda-forge only"),
    ],
)
def test_conda_packages_cannot_have_what_the_plan_chooses(spec, cure):
    with pytest.raises(StackError, match=f"tensorflow_conda_packages cannot have .*{cure}"):
        conda_files.beside_a_framework(["ffmpeg", spec], ["tensorflow"], "tensorflow")


def test_conda_packages_are_otherwise_taken_as_they_are():
    specs = ["conda-forge::ffmpeg=6.*=gpl*", "numpy <2"]
    assert conda_files.beside_a_framework(specs, ["tensorflow"], "tensorflow") == ["ffmpeg=6.*=gpl*", "numpy <2"]


def test_in_conda_env_build_strings_go_with_the_swapped_channel():
    found = order(yml("zlib=1.2.13=h5eee18b_0") + "prefix: /home/user/envs/lab\n")
    assert found.request["recipe"]["packages"] == ["zlib=1.2.13"]
    assert "build strings are dropped" in found.warnings[1]


def test_in_conda_env_a_whole_export_keeps_only_what_conda_forge_can_have():
    packages = order(yml(*WINDOWS_EXPORT, channels="[conda-forge, defaults]")).request["recipe"]["packages"]
    assert {"python=3.7", "numpy<=1.19.2", "octave<=5.2.0"} < {*packages}
    assert not [each for each in packages if each.startswith(("_", "lib", "vc", "numpy-base"))]


@pytest.mark.parametrize(
    ("lines", "channels"),
    [(["zlib=1.2.13=hd590300_5"], "[conda-forge, defaults]"), (["blas=*=mkl", "numpy"], "[defaults]")],
)
def test_in_conda_env_builds_that_conda_forge_may_have_stay(lines, channels):
    assert order(yml(*lines, channels=channels)).request["recipe"]["packages"] == lines


@pytest.mark.parametrize("options", [{"pip": ["tensorflow==2.10.1"]}, {"packages": ["conda-forge::tensorflow-gpu"]}])
def test_conda_env_names_the_role_for_a_framework(options):
    (warning,) = order(**options).warnings
    assert "gpulab.stack.tensorflow" in warning
    assert not order(pip=["tensorflow-datasets"]).warnings
