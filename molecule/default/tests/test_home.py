import pytest
import testinfra

ENVS = "/home/alice/.local/share/gpulab/envs"


@pytest.fixture(scope="module")
def home():
    return testinfra.get_host("docker://alice@gpulab-home")


def test_nothing_lands_outside_the_home(home):
    assert home.file("/opt").listdir() == []
    assert home.file(ENVS).user == "alice"


def test_the_shell_activates_by_name(home):
    assert home.check_output("bash -ic 'micromamba activate tools && echo $GREETING && python -V'").startswith(
        "hello\nPython 3.10."
    )


def test_a_package_that_depends_on_tensorflow_gets_no_second_copy(home):
    installed = home.pip.get_packages(pip_path=f"{ENVS}/paper/bin/pip")
    assert installed["tensorflow-cpu"]["version"] == "2.15.1"
    assert "tensorflow-hub" in installed
    assert "tensorflow" not in installed
