"""A build that is cut short leaves the old environment working, and the next run succeeds."""

import itertools
import time

import pytest

from tests.lab import ansible

pytestmark = pytest.mark.slow
ROOT = "/lab"
PYTHON = f"{ROOT}/envs/lab/bin/python"
RELEASES = itertools.cycle(["1.14.0", "1.15.0", "1.16.0", "1.17.0"])
# Each is a command that succeeds once a build has reached that step.
STEPS = {
    "solving": "pgrep -f 'micromamba create --dry-ru[n]'",
    "linking": "pgrep -f 'micromamba create --ye[s]'",
    "resolving": "pgrep -f 'uv pip compil[e]'",
    "installing": "pgrep -f 'uv pip instal[l]'",
    "finishing": "pgrep -f 'uv pip chec[k]|py_compil[e]|sync --fil[e]'",
}
TOOLS = f"$(ls -l /proc/[0-9]*/exe 2>/dev/null | grep {ROOT}/ | grep -o '/proc/[0-9]*' | cut -d/ -f3)"
PGREP = """#!/usr/bin/python3
import contextlib, glob, re, sys
def command(file):
    with contextlib.suppress(OSError):
        return open(file).read().replace("\\0", " ")
while not any(re.search(sys.argv[2], command(each) or "") for each in glob.glob("/proc/[0-9]*/cmdline")):
    pass
"""
# Lets through a few megabytes of whatever goes to the real mirrors, then drops each connection.
FAILING_PROXY = """
import select, socket, socketserver
left = 3_000_000
class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        global left
        host, port = self.request.recv(4096).split()[1].decode().split(":")
        ends = {self.request: socket.create_connection((host, int(port)))}
        ends[ends[self.request]] = self.request
        self.request.sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
        while left > 0:
            for end in select.select(list(ends), [], [])[0]:
                data = end.recv(65536)
                left -= len(data)
                if not data:
                    return
                ends[end].sendall(data)
socketserver.ThreadingTCPServer(("127.0.0.1", 8098), Tunnel).serve_forever()
"""
CUT = """
import pathlib, sys
for file in map(pathlib.Path, sys.argv[1:]):
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(content[: len(content) // 2])
"""


class Change:
    """From the release of six that is in use to the next, which no kept generation has."""

    def __init__(self, host):
        self.host, self.old, self.new = host, self.version(host), next(RELEASES)
        self.options = {"name": "lab", "root": ROOT, "python": "3.12", "pip": [f"six=={self.new}", "numpy==2.1.3"]}

    @staticmethod
    def version(host):
        code = "import six, numpy, ssl; numpy.linalg.inv(numpy.eye(2)); print(six.__version__)"
        return host.run(f"{PYTHON} -c '{code}'", "alice", check=False).stdout.strip()

    def start(self, environment=None, **changes):
        task = {"gpulab.stack.conda_env": {**self.options, **changes}}
        return ansible.start_tasks(self.host, [task], become=True, environment=environment or {})

    def fails_harmlessly(self, process, *phrases):
        ansible.finish(process).failed_with(*phrases)
        assert self.version(self.host) == self.old

    def succeeds(self, **changes):
        ansible.finish(self.start(**changes)).succeeded()
        assert self.version(self.host) == self.new


@pytest.fixture(scope="module")
def host(new_host):
    host = new_host(12, f"--tmpfs={ROOT}:size=3g,exec,mode=755")
    host.write("/usr/local/bin/pgrep", PGREP)
    host.run("chmod 755 /usr/local/bin/pgrep")
    Change(host).succeeds()
    return host


@pytest.mark.parametrize("step", STEPS)
def test_a_run_that_is_killed(host, step):
    change = Change(host)
    process = change.start()
    # As a power cut would, it takes the tools along.
    host.run(f"timeout 300 {STEPS[step]} && kill -9 $(sed -E 's/.*process ([0-9]+).*/\\1/' {ROOT}/.lock) {TOOLS}; true")
    change.fails_harmlessly(process)
    change.succeeds()


def test_a_disk_that_fills_up_meanwhile(host):
    change = Change(host)
    process = change.start(pip=[*change.options["pip"], "scipy==1.14.1"])
    fill = f"fallocate -l $(df -B1 --output=avail {ROOT} | tail -1) {ROOT}/x; cat /dev/zero > {ROOT}/filler"
    # The tools wait, or they may finish before the disk is full.
    host.run(f"timeout 300 {STEPS['installing']}; ids={TOOLS}; kill -STOP $ids; {fill}; kill -CONT $ids; true")
    try:
        change.fails_harmlessly(process, "space")
    finally:
        host.run(f"rm -f {ROOT}/x {ROOT}/filler")
    change.succeeds(pip=[*change.options["pip"], "scipy==1.14.1"])
    host.python(PYTHON, "import scipy.linalg")


@pytest.mark.parametrize("more", [{"packages": ["git"]}, {"pip": ["pandas==2.2.3"]}])
def test_a_mirror_that_fails_midway(host, more):
    change = Change(host)
    more = {key: [*change.options.get(key, []), *value] for key, value in more.items()}
    host.write("/srv/proxy.py", FAILING_PROXY)
    proxy = host.out("python3 /srv/proxy.py >/dev/null 2>&1 & echo $!")
    time.sleep(1)
    change.fails_harmlessly(change.start({"https_proxy": "http://127.0.0.1:8098"}, **more), "network")
    host.run(f"kill {proxy}")
    change.succeeds(**more)


@pytest.mark.parametrize("files", ["-name '*.so*' -o -name '*.py'", "-true"])
def test_a_cache_whose_files_were_cut_short(host, files):
    """They get new inodes first: a power cut spares those that an environment has long had."""
    host.write("/srv/cut.py", CUT)
    host.run(f"find {ROOT}/cache -type f \\( {files} \\) -exec python3 /srv/cut.py {{}} +")
    Change(host).succeeds()


def test_generations_and_the_cache_stay_within_their_bound(host):
    Change(host).succeeds()
    for keep, expected in ((3, 3), (1, 1)):
        change = Change(host)
        change.succeeds(keep=keep)
        assert len(host.out(f"ls -d {ROOT}/generations/lab/*/").split()) == expected
    cached = host.out(f"cd {ROOT}/cache; ls uv/archive-v0/* | grep dist-info; find conda -name 'git-*'").split()
    assert sorted(cached) == ["numpy-2.1.3.dist-info", f"six-{change.new}.dist-info"]
    second = Change(host)
    assert "numpy" not in host.out(f"find {ROOT}/envs/lab/ -name '_multiarray_umath*.so' -links 1")
    second.succeeds()
    assert host.out(f"find {ROOT}/envs/lab/ -name '_multiarray_umath*.so' -links 3")
    assert host.out(f"find {ROOT}/envs/lab/ -path '*/numpy/__pycache__/version.*' -links 2")
