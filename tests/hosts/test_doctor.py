"""The doctor on real environments that we never touched, really broken."""

import shlex

import pytest

from tests.lab import ansible, clinic
from tests.lab.clinic import about, as_alice, doctor, python
from tools import bootstrap

CORE = "tensorflow/libtensorflow_framework.so.2"
APPEND = "own tensorflow/__init__.py; echo {} >> tensorflow/__init__.py"
# Sets the executable flag of the library's PT_GNU_STACK header, as an assembler file without a note does.
EXECUTABLE_STACK = """
import struct, sys
with open(sys.argv[1], "r+b") as file:
    head = file.read(4096)
    file.seek(head.index(struct.pack("<II", 0x6474E551, 6)) + 4)
    file.write(b"\\7")
"""
# Each is a copy of `good` or `old`: its damage, its codes, and what the evidence must say.
BROKEN = {
    "protobuf": ("good", "uv pip install -q protobuf==3.19.6", "protobuf-clash", "protobuf 3.19.6"),
    "numpy": ("old", "uv pip install -q numpy==2.1.3", "numpy-clash", "numpy 2.1.3"),
    "keras": ("good", "uv pip install -q keras==2.13.1", "keras-clash", "keras 2.13.1"),
    "half": ("good", "rm -r gast gast-*", "import-failed", "gast"),
    "cut": ("good", f"own {CORE}; truncate -s 20M {CORE}", "import-crashes", "SIGBUS"),
    "glibc": ("good", f"sed -i 's/GLIBC_2\\.14/GLIBC_2.99/' {CORE}", "glibc-too-old", "GLIBC_2.99"),
    "stdcxx": ("good", f"sed -i 's/GLIBCXX_3\\.4\\.1/GLIBCXX_3.4.9/' {CORE}", "libstdcxx-too-old", "GLIBCXX_3.4.9"),
    "stack": ("good", f"own {CORE}; python3 -c {shlex.quote(EXECUTABLE_STACK)} {CORE}", "executable-stack", "2.41"),
    "numbers": ("good", APPEND.format("'tanh = lambda x: x'"), "wrong-numbers", "differs"),
    "abort": ("good", APPEND.format("'matmul = lambda *_: __import__(\"os\").abort()'"), "compute-failed", "SIGABRT"),
    "none": ("good", "uv pip uninstall -q tensorflow-cpu", "tensorflow-missing", "No module named"),
    "gone": ("good", "ln -sf /usr/bin/python3.9 ../../../bin/python", "interpreter-unusable", "no such Python"),
}
FILES = "find /home /opt /tmp /etc /usr/local /var/tmp /root -name .ansible -prune -o ! -type d -printf '%p %T@ %s\n'"


@pytest.fixture(scope="module")
def host(new_host):
    host = clinic.equip(new_host(13))
    host.run("chmod 700 /home/alice")
    clinic.venv(host, "good", "tensorflow-cpu==2.19.1")
    return host


@pytest.fixture
def bashrc(host):
    as_alice(host, "cp .bashrc .bashrc.kept")
    yield lambda line: as_alice(host, f"echo {shlex.quote(line)} >> .bashrc")
    as_alice(host, "mv .bashrc.kept .bashrc")


def test_it_finds_a_healthy_environment_says_what_is_harmless_and_changes_nothing(host):
    before = host.out(FILES)
    entry = doctor(host).is_healthy()
    assert [(each["name"], each["verified"]) for each in entry["environments"]] == [(python("good"), True)]
    assert "are harmless" in entry["notes"][0]
    assert set(host.out(FILES).splitlines()) ^ set(before.splitlines()) == set()


def test_without_root_it_says_what_it_could_not_see(host):
    entry = doctor(host, options=()).is_healthy()
    assert entry["environments"] == []
    assert "/home/alice, which this user may not read" in entry["unseen"][0]


@pytest.mark.slow
def test_without_root_its_owner_sees_it_from_python_3_8_and_the_oldest_core(host):
    old = {"name": "old", "python": "3.8", "root": "/opt/python"}
    ansible.tasks(host, [{"gpulab.stack.conda_env": old}], become=True).succeeded()
    settings = {"ansible_user": "alice", "ansible_python_interpreter": "/opt/python/envs/old/bin/python"}
    core = bootstrap.environment("3.10", ["ansible-core==2.16.*"])
    entry = doctor(host, "~/venvs/good", options=(), controller=core, **settings).is_healthy()
    assert entry["environments"][0]["verified"]


@pytest.mark.parametrize(
    ("place", "change", "user"),
    [
        ("~alice/spy", "chown -R alice .", "alice"),
        ("/opt/spy", "true", "admin"),
        ("/opt/spy", "chmod o+w bin", "nobody"),
        ("/opt/spy", "chmod 1777 lib/*/*", "nobody"),
        ("/opt/spy", "chown alice lib/*/*/a.pth", "alice"),
        ("/opt/spy", "chmod 700 bin/python", ""),
        ("/root/spy", "true", "root"),
    ],
)
def test_only_what_nobody_else_can_change_runs_as_root(host, place, change, user):
    host.run(f"rm -rf {place}; mkdir -p {place}/bin; install -m 666 /dev/null /var/lib/ran")
    host.write(f"{place}/bin/python", "#!/bin/sh\nid -un >> /var/lib/ran\nexit 3\n")
    host.run(f"cd {place}; install -D /dev/null lib/python3.11/site-packages/a.pth; chmod -R 755 .; {change}")
    doctor(host, place).is_only("interpreter-unusable", says=f"exited with status {3 if user else 127}")
    assert host.out("cat /var/lib/ran") == user


def test_users_scripts_change_nothing_in_their_home(host, bashrc):
    bashrc("touch ~/logged-in")
    doctor(host, python("good"), tensorflow_verify="libraries").is_healthy()
    assert "logged-in" not in host.out("ls /home/alice")


def test_users_scripts_can_be_left_alone(host, bashrc):
    bashrc("touch /var/tmp/logged-in")
    entry = doctor(host, python("good"), gpu_host_user_scripts="No", tensorflow_verify="libraries").is_healthy()
    assert "gpu_host_user_scripts is off" in entry["unseen"][0]
    assert "logged-in" not in host.out("ls /var/tmp")


@pytest.fixture(scope="module")
def ward(host):
    clinic.venv(host, "old", "tensorflow-cpu==2.13.1")
    return doctor(host, *(clinic.variant(host, each[0], name, each[1]) for name, each in BROKEN.items()))


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_environment_has_one_root_cause(ward, name):
    code, says = BROKEN[name][2:]
    assert [each[0] for each in about(ward, name).codes] == [code], about(ward, name)
    about(ward, name).has(code, says=says)


@pytest.mark.slow
def test_the_commands_that_it_gives_are_the_cure(host, ward):
    names = ("protobuf", "numpy", "keras", "half")
    for name in names:
        as_alice(host, clinic.commands(about(ward, name).result["findings"][0])[0])
    doctor(host, *map(python, names), tensorflow_verify="libraries").is_healthy()


def test_a_hang_is_cut_short_and_leaves_no_process(host):
    damage = 'sed -i \'1i import subprocess; subprocess.run(["sleep", "987"])\' tensorflow/__init__.py'
    found = doctor(host, clinic.variant(host, "good", "hang", damage), gpu_host_doctor_timeout=3)
    found.is_only("import-hangs", says="subprocess.py")
    assert host.run("grep -lz '^987$' /proc/[0-9]*/cmdline", check=False).stdout == ""


def test_a_users_own_packages_hide_the_environments(host, bashrc):
    as_alice(host, f"uv pip install -q -p {python('good')} --target mine protobuf==3.19.6")
    bashrc("export PYTHONPATH=$HOME/mine")
    doctor(host, python("good")).is_only(
        "package-shadowed",
        "protobuf-clash",
        "import-failed",
        says=["protobuf 3.19.6 in /home/alice/mine hides", "set in /home/alice/.bashrc:"],
    )


@pytest.mark.parametrize(
    ("setting", "says"), [("TF_USE_LEGACY_KERAS=1", "Keras 2 is asked for"), ("KERAS_BACKEND=torch", "another backend")]
)
def test_a_variable_that_breaks_keras(host, bashrc, setting, says):
    bashrc(f"export {setting} API_TOKEN=hunter2")
    found = doctor(host, python("good"))
    found.is_only("keras-clash", "import-failed", says=[says, setting])
    assert "hunter2" not in str(found.result)


@pytest.mark.slow
def test_a_python_that_no_tensorflow_has_reached(host):
    ansible.tasks(
        host, [{"gpulab.stack.conda_env": {"name": "new", "python": "3.15", "root": "/opt/python"}}], become=True
    ).succeeded()
    doctor(host, "/opt/python/envs/new").is_only("python-too-new", "tensorflow-missing", fix="Python 3.14")


def test_a_host_that_is_too_small(new_host):
    small = new_host(13, "--memory=600m", "--tmpfs=/tmp:size=100m")
    found = doctor(small)
    found.has("low-memory", says="600 MB")
    found.has("small-tmp", severity="warning", fix="TMPDIR")
    ansible.playbook("doctor", small, gpu_host_fail_on="never").succeeded()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"gpu_host_doctor_interpreters": "python3"}, "Give its full path on the host"),
        ({"gpu_host_doctor_timeout": "soon"}, "gpu_host_doctor_timeout"),
        ({"gpu_host_report": "fleet.pdf"}, "Name a .json, .xml or .html file"),
    ],
)
def test_bad_settings(host, variables, message):
    ansible.playbook("doctor", host, **variables).failed_with(message)
