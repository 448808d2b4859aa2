"""An environment of release 1.0.0 whose OpenCV cannot be imported on a server. The tests share it, and run in order."""

import json

import pytest

from tests.lab import release
from tests.lab.project import Project

pytestmark = pytest.mark.slow
CURE = "Name opencv-python-headless in its place."
SETTINGS = {"ansible_become": True, "tensorflow_version": "2.19", "tensorflow_verify": "libraries"}


@pytest.fixture(scope="module")
def host(new_host):
    return new_host(12)


@pytest.fixture(scope="module")
def project(host, tmp_path_factory):
    folder, hosts = tmp_path_factory.mktemp("project"), {"gpu1": host.connection()}
    project = Project(folder, "ini", hosts, **SETTINGS, tensorflow_packages=["opencv-python"])
    project.run("site", env=release.install(tmp_path_factory.mktemp("old")).variables).succeeded()
    return project


def in_use(host):
    return int(host.out("readlink /opt/gpulab/envs/tensorflow").rpartition("/")[2])


def test_it_stays_in_use_without_another_verification(project):
    run = project.run("site").succeeded()
    assert (run.changed, "verifying" in run.output) == (0, False)


def test_verify_and_the_doctor_report_it(project, tmp_path):
    files = [tmp_path / "report.json", tmp_path / "report.xml"]
    run = project.run("verify", "-e", json.dumps({"gpu_host_report": [*map(str, files)]}))
    assert run.says(CURE, "ImportError: libxcb.so.1").status != 0  # It shows the package's own traceback.
    assert "has drifted" not in run.output
    (environment,) = json.loads(files[0].read_text())["hosts"][0]["environments"]
    assert "cannot open shared object file" in environment["broken_imports"]["opencv-python"]
    assert 'message="tensorflow: verification FAILED. opencv-python does not import' in files[1].read_text()
    project.run("doctor").failed_with("[package-does-not-import]", CURE)


def test_the_doctor_names_a_deleted_file_of_keras(host, project):
    (module,) = host.out(
        "ls /opt/gpulab/envs/tensorflow/lib/python3.??/site-packages/keras/src/layers/layer.py"
    ).split()
    host.run(f"mv {module} /root/layer.py")
    run = project.run("doctor")
    host.run(f"mv /root/layer.py {module}")
    run.failed_with("[files-changed]", "keras/src/layers/layer.py was deleted")
    assert "[keras-clash]" not in run.report.partition("[files-changed]")[0]


def test_a_new_generation_waits_for_its_test(host, project):
    project.set(tensorflow_packages=["opencv-python-headless"], tensorflow_test_command="id -un; exit 3")
    project.run("site").failed_with("Your test_command exited with status 3. Its last output: nobody")
    assert in_use(host) == 1
    project.set(tensorflow_test_command="python -c 'import cv2'", tensorflow_verify="compute")
    project.run("site").succeeded().says("(back end: tensorflow)", "imported opencv-python-headless", "command passed")
    assert in_use(host) == 2


def test_a_rollback_returns_to_it_with_a_warning(host, project):
    project.run("rollback", "-e", "tensorflow_verify=libraries").succeeded().says(CURE)
    assert in_use(host) == 1
