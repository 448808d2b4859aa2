"""What people add to an environment, or build on it, outlives every change. With real packages, over SSH."""

import json
import shlex

import pytest

from tests.lab import ansible

pytestmark = pytest.mark.slow
ROOT = "/opt/gpulab"
SITE = "lib/python3.12/site-packages"
SIX = "import six; print(six.__version__)"
VARIABLES = {
    "QUOTED": 'it\'s $(touch /tmp/ran) `touch /tmp/ran` "é"\n\\',
    "lower_case": "kept",
    "PYTHONHASHSEED": "7",
    "PYTHONPATH": "/srv/shared",
}
# A daemon that maps the file that it is given, and notes its id.
JOB = """
import ctypes, os, sys, time
size, descriptor = ctypes.c_size_t(1), os.open(sys.argv[1], os.O_RDONLY)
ctypes.CDLL(None).mmap(None, size, 1, 2, descriptor, ctypes.c_long(0))
if process := os.fork():
    print(process, file=open("/home/alice/jobs", "a"))
else:
    os.setsid()
    os.closerange(0, 10)
    time.sleep(3600)
"""
# What other people keep under the root before our first run.
THEIRS = [
    "generations/gan/1/out.png",
    "generations/first/1/out.png",
    "cache/uv/archive-v0/abc/six-1.16.0.dist-info/RECORD",
    "cache/builds/first/results.csv",
    "cache/conda/pkgs/theirs-1-0/info/index.json",
    "wheels/0123456789abcdef/theirs-1-py3-none-any.whl",
]


@pytest.fixture(scope="module")
def host(new_host):
    host = new_host(12)
    for path in THEIRS:
        host.write(f"{ROOT}/{path}", "precious")
    return host


def step(name, six=None, **options):
    contents = {"python": "3.12", "pip": [f"six=={six}"]} if six else {}
    return {"gpulab.stack.conda_env": {"name": name, **contents, **options}}


def apply(host, *steps):
    return ansible.tasks(host, list(steps), become=True)


def python(name):
    return f"{ROOT}/envs/{name}/bin/python"


def generations(host, name):
    return host.out(f"ls {ROOT}/generations/{name}").split()


def test_other_peoples_data_under_the_root_is_left_alone(host):
    apply(host, step("first", "1.16.0"), step("first", state="absent"), step("gan", state="absent")).succeeded()
    assert [host.out(f"cat {ROOT}/{path}") for path in THEIRS] == ["precious"] * len(THEIRS)
    assert generations(host, "first") == ["1"]


def test_each_kind_of_work_keeps_its_generation_and_is_named(host):
    """Each generation gets one kind of work, and each change prunes all but the newest."""
    env = f"{ROOT}/envs/work"
    host.write("/srv/job.py", JOB)
    work = [
        f"echo weights > {env}/model.keras",
        f"sed -i s/__author__/__patched__/ {env}/{SITE}/six.py",
        f"su alice -c 'cd; {env}/bin/python -m venv --without-pip \"my venv\"'",
        f"su alice -c 'cd {env}/share && python3 /srv/job.py /etc/passwd'",
        f"su alice -c 'cd && python3 /srv/job.py {env}/lib/libz.so.1'",
        f"{env}/bin/python -c 'import six, json.tool'",
    ]
    steps = []
    for number, command in enumerate([*work, "true"]):
        steps += [step("work", "1.16.0", keep=1, variables={"N": number}), {"ansible.builtin.shell": command}]
    run = ansible.tasks(host, steps, "-v", become=True).succeeded()
    assert generations(host, "work") == ["1", "2", "3", "4", "5", "7"]
    run.says(
        "Generation 1 of 'work' is kept, because someone added or edited model.keras",
        f"Generation 2 of 'work' is kept, because someone added or edited {SITE}/six.py",
        "Generation 3 of 'work' is kept, because these virtual environments need its Python: /home/alice/my venv",
        "is kept for now, because it is in use by process",
        f"was deleted ({ROOT}/generations/work/6)",
    )
    assert host.python("'/home/alice/my venv/bin/python'", "import ssl; print('alive')") == "alive"

    host.run("cd; rm -r 'my venv'; kill -9 $(cat jobs)", "alice")
    assert [apply(host, step("work", state="absent")).succeeded().changed for _ in range(2)] == [1, 0]
    assert generations(host, "work") == ["1", "2"]
    assert host.out(f"cat {ROOT}/generations/work/1/model.keras; ls {ROOT}/envs") == "weights"


def test_an_edit_in_place_reaches_no_new_build_and_a_rollback_names_it(host):
    apply(host, step("edit", "1.15.0")).succeeded()
    # It keeps each file's size and time, so only a hash tells.
    edit = """import os, sys
for path in sys.argv[1:]:
    before = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(-8, os.SEEK_END)
        file.write(b"#EDITED\\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))"""
    files = f"{ROOT}/envs/edit/{SITE}/six.py {ROOT}/envs/edit/lib/python3.12/this.py"
    host.run(f"python3 -c {shlex.quote(edit)} {files}")
    apply(host, step("edit", "1.15.0", variables={"A": "1"}), step("twin", "1.15.0")).succeeded()
    assert host.out(f"cat {files} | grep -c EDITED; true") == "0"
    assert host.out(f"stat --format=%h {files}").split() == ["3", "3"]  # The cache and two environments.
    run = ansible.playbook("rollback", host, "--become", tensorflow_rollback_name="edit").succeeded()
    run.says("went from generation 2 to 1", f"someone edited {SITE}/six.py and lib/python3.12/this.py")


def test_two_runs_with_different_wishes_both_succeed(host):
    runs = [ansible.start_tasks(host, [step("contested", six)], become=True) for six in ("1.13.0", "1.14.0")]
    for each in runs:
        ansible.finish(each).succeeded()
    assert generations(host, "contested") == ["1", "2"]
    assert host.python(python("contested"), SIX) in ("1.13.0", "1.14.0")


def test_variables_work_stay_text_and_stay_in_their_environment(host):
    host.write("/srv/shared/labkit.py", "NAME = 'labkit'")
    apply(host, step("set", "1.16.0", variables=VARIABLES), step("unset", "1.16.0")).succeeded()
    show = f"import json, os; print(json.dumps({{n: os.environ.get(n) for n in {list(VARIABLES)}}}))"
    assert json.loads(host.python(python("set"), show, variables="LC_ALL=C")) == VARIABLES
    seeded = host.python(python("unset"), "print(hash('a'))", variables="PYTHONHASHSEED=7")
    assert host.python(python("set"), "import labkit; print(labkit.NAME, hash('a'))") == f"labkit {seeded}"

    child = f"import subprocess; subprocess.run([{python('unset')!r}, '-c', {show!r}])"
    assert json.loads(host.python(python("set"), child)) == dict.fromkeys(VARIABLES)

    shown = f"-c {shlex.quote(show)}"
    script = (
        f'eval "$({ROOT}/tools/micromamba-*/micromamba shell hook --shell bash)"; export lower_case=mine\n'
        f"micromamba activate {ROOT}/envs/set && /usr/bin/python3 {shown} && {python('unset')} {shown} && "
        f"micromamba deactivate && /usr/bin/python3 {shown}"
    )
    active, other, after = map(json.loads, host.out(script, "alice").splitlines())
    assert (active, other, after) == (VARIABLES, dict.fromkeys(VARIABLES), {**other, "lower_case": "mine"})
    assert host.run("test -e /tmp/ran", check=False).returncode == 1


def test_root_runs_nothing_that_a_user_could_have_put_there(host):
    tool = "tools/micromamba-2.9.0/micromamba"
    host.run("mkdir -m 1777 /opt/open")
    host.write(f"/opt/open/{tool}", "#!/bin/sh\ntouch /tmp/planted\n", "alice")
    host.run(f"chmod 755 /opt/open/{tool}", "alice")
    apply(host, step("a", "1.16.0", root="/opt/open")).failed_with("other users can write to /opt/open", "chmod go-w")
    host.run("chmod 755 /opt/open")
    apply(host, step("a", "1.16.0", root="/opt/open")).failed_with("/opt/open/tools belongs to the user alice")
    assert host.run("test -e /tmp/planted", check=False).returncode == 1


def test_a_tool_with_another_checksum_is_replaced_and_generations_may_be_a_link(host):
    host.write("/opt/linked/tools/micromamba-2.9.0/micromamba", "#!/bin/sh\ntouch /tmp/swapped\n")
    host.run("chmod 755 /opt/linked/tools/*/*; mkdir -m 755 /home/large; ln -s /home/large /opt/linked/generations")
    steps = [step("far", six, root="/opt/linked", keep=1) for six in ("1.15.0", "1.16.0")]
    apply(host, *steps).succeeded()
    assert host.python("/opt/linked/envs/far/bin/python", SIX) == "1.16.0"
    assert host.out("ls -A /home/large/far; ls /tmp/swapped 2>/dev/null; true") == "2"


def test_a_rollback_undoes_one_change_on_the_hosts_that_took_it(host):
    """Three roots on one machine stand for three hosts."""
    hosts = {name: {**host.connection(), "conda_env_root": f"/opt/{name}", "ansible_become": True} for name in "abc"}
    inventory, play = host.folder / "fleet.json", host.folder / "change.json"
    inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
    task = step("lab", root="{{ conda_env_root }}", packages=["tzdata"], variables={"CHANGE": "{{ change }}"})
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}]))
    host.run(f"for name in a b c; do mkdir -m 755 /opt/$name; cp -al {ROOT}/tools /opt/$name; done")
    host.run(f"for name in a b c; do cp -al {ROOT}/*cache /opt/$name; done")

    def run(*arguments):
        return ansible.finish(ansible.start(*arguments, "-i", inventory)).succeeded()

    def in_use():
        return host.out("for name in a b c; do basename $(readlink /opt/$name/envs/lab); done").split()

    for change, limit in (("one", "all"), ("two", "all"), ("three", "a"), ("three", "b")):
        run(play, "-e", f"change={change}", "--limit", limit)
    assert in_use() == ["3", "3", "2"]
    run("gpulab.stack.rollback").says("lab stays at generation 2: this host did not get the change")
    assert in_use() == ["2", "2", "2"]
    assert (run("gpulab.stack.rollback").changed, in_use()) == (0, ["2", "2", "2"])
