"""The roles in other people's playbooks. Those that change the system find nothing to do on these hosts.

The Molecule scenarios make their real changes under `free` and `serial`.
"""

import json
import shlex
from pathlib import Path

import pytest
import yaml

from tests.lab import ansible
from tests.lab.hardware import T4
from tools import bootstrap

ROLES = sorted(path.name for path in (bootstrap.CHECKOUT / "roles").iterdir())
DEFAULTS = {
    name: value
    for role in ROLES
    for name, value in yaml.safe_load((bootstrap.CHECKOUT / "roles" / role / "defaults/main.yml").read_text()).items()
}
# No vendor's server is at hand, and the stand-in card cannot compute.
NEEDED = {
    "cuda_toolkit_state": "absent",
    "gpu_containers_state": "absent",
    "nvidia_driver_verify": "driver",
    "conda_env_name": "tools",
    "conda_env_packages": "zlib",
}
STYLES = {
    "roles": lambda calls: {"roles": [{"role": name, **keywords} for name, keywords in calls]},
    "import_role": lambda calls: {"tasks": [{"import_role": {"name": name}, **keywords} for name, keywords in calls]},
    "include_role": lambda calls: {
        "tasks": [
            {"include_role": {"name": name, "apply": {"tags": keywords.get("tags", [])}}, **keywords}
            for name, keywords in calls
        ]
    },
}


class Project:
    """A user's folder with a play, which hands the variables that it ends with to the test."""

    def __init__(self, folder, hosts):
        self.folder, self.seen, self.hosts = folder / "project", folder / "seen", hosts
        self.folder.mkdir()
        self.seen.mkdir()

    def run(self, style, calls, *options, inventory="", play=None, controller=None, private=False):
        lines = [
            " ".join([host.name, *(f"{key}={shlex.quote(value)}" for key, value in host.connection().items())])
            for host in self.hosts
        ]
        (self.folder / "hosts.ini").write_text("\n".join([*lines, "[all:vars]", inventory]))
        told = (
            "{{ {'names': q('varnames', '.'), 'results': q('vars', *(q('varnames', '^[a-z].*_result$') | sort)),"
            " 'rollout': __gpu_host_rollout | default(none)} | to_json }}"
        )
        tell = {
            "copy": {"content": told, "dest": f"{self.seen}/{{{{ inventory_hostname }}}}"},
            "delegate_to": "localhost",
            "become": False,
            "check_mode": False,
            "changed_when": False,
            "tags": "always",
            "diff": False,
        }
        body = STYLES[style]([(f"gpulab.stack.{name}", keywords) for name, keywords in calls])
        whole = {"hosts": "all", "gather_facts": False, **body, "post_tasks": [tell], **(play or {})}
        (self.folder / "play.yml").write_text(json.dumps([whole]))
        before = self._files()
        env = {"ANSIBLE_INJECT_FACT_VARS": "false", "ANSIBLE_PRIVATE_ROLE_VARS": str(private)}
        arguments = (self.folder / "play.yml", "-i", self.folder / "hosts.ini", *options)
        run = ansible.finish(ansible.start(*arguments, controller=controller, env=env))
        assert self._files() == before  # So it may be read-only.
        return run

    def told(self, what):
        return json.loads((self.seen / self.hosts[0].name).read_text())[what]

    def _files(self):
        return {path: path.stat().st_mtime_ns for path in (self.folder, *self.folder.rglob("*"))}


@pytest.fixture(scope="module")
def hosts(new_host):
    return [new_host(12, hardware=lambda made: made.plug("0000:01:00.0", T4).load_nvidia_driver()), new_host(13)]


@pytest.fixture
def project(hosts, tmp_path):
    return Project(tmp_path, hosts[:1])


def as_text(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def options(settings):
    return [f"-e{name}={json.dumps(as_text(value))}" for name, value in settings.items()]


@pytest.mark.slow
def test_defaults_as_strings_in_an_inventory_or_left_empty_mean_the_same(project):
    calls, rehearsal = [(role, {}) for role in ROLES], ("--become", "--check", "--diff", *options(NEEDED))
    others = {name: value for name, value in DEFAULTS.items() if name not in NEEDED}
    before = project.hosts[0].out("ls -A /opt /home/admin/.local 2>&1; true")
    project.run("roles", calls, *rehearsal).succeeded()
    plain = project.told("results")
    assert len(plain) > len(ROLES)
    project.run("include_role", calls, *rehearsal, "-e", json.dumps(dict.fromkeys(others, ""))).succeeded()
    assert project.told("results") == plain
    project.run("import_role", calls, *rehearsal, *options(others)).succeeded()
    assert project.told("results") == plain
    lines = "\n".join(f"{name}={as_text(value)}" for name, value in others.items())
    oldest = bootstrap.environment("3.10", ["ansible-core==2.16.*"])
    project.run("roles", calls, *rehearsal, inventory=lines, controller=oldest).succeeded()
    for old, new in zip(plain, project.told("results"), strict=True):
        assert {**new, "ansible_parsed": None} == {**old, "ansible_parsed": None}  # Only some cores add it.
    assert project.hosts[0].out("ls -A /opt /home/admin/.local 2>&1; true") == before


@pytest.mark.parametrize(
    ("style", "play", "root"),
    [
        pytest.param("roles", {"become": True, "serial": 1}, "/opt/gpulab", marks=pytest.mark.slow),
        pytest.param("import_role", {"become": True, "strategy": "free"}, "/opt/gpulab", marks=pytest.mark.slow),
        ("include_role", {}, "~admin/.local/share/gpulab"),
    ],
)
def test_twice_in_one_play_and_only_where_tagged(hosts, tmp_path, style, play, root):
    """The second call must not see the first one's variables, nor its plan."""

    def call(role, tag="gpu", **variables):
        return role, {"vars": variables, "tags": [tag]}

    calls = [
        call("gpu_host", tensorflow_version="2.18"),
        call("conda_env", conda_env_name=f"{style}-1", conda_env_packages=["zlib"], conda_env_variables={"A": "1"}),
        call("conda_env", conda_env_name=f"{style}-2", conda_env_packages=["zlib"]),
        call("conda_env", "other", conda_env_name=f"{style}-3", conda_env_packages=["zlib"]),
        call("tensorflow", "other"),
        call("tensorflow", tensorflow_environments=[{"name": f"{style}-1", "state": "absent"}]),
        call("tensorflow", tensorflow_environments=[{"name": "none-such", "state": "absent"}]),
        call("tensorflow_build", tensorflow_build_state="absent"),
        call("tensorflow_build"),
        call("gpu_host", tensorflow_accelerator="cpu"),
    ]
    project = Project(tmp_path, hosts if play else hosts[:1])
    run = project.run(style, calls, "--tags=gpu", play=play, private=not play)
    assert "free strategy" not in run.succeeded().output
    for host in project.hosts:
        assert host.out(f"cd {root}/envs && ls -d {style}-*; grep -rlw A {style}-2/etc; true") == f"{style}-2"
    (plan,) = (each["plan"] for each in project.told("results") if "plan" in each)
    (planned,) = plan["environments"]
    assert (planned["name"], planned["accelerator"], planned["tensorflow"][:4] > "2.18") == ("tensorflow", "cpu", True)


def test_no_unprefixed_variable_or_handler_leaks(project):
    project.run("roles", []).succeeded()
    before = set(project.told("names"))
    project.run("roles", [(role, {}) for role in ROLES], "--become", "--check", *options(NEEDED)).succeeded()
    new = {name.removeprefix("__") for name in set(project.told("names")) - before}
    assert "tensorflow_result" in new
    assert {name for name in new if not name.startswith(("ansible_", *(f"{role}_" for role in ROLES)))} == set()
    assert list(Path(bootstrap.CHECKOUT).glob("roles/*/handlers")) == []


@pytest.mark.slow
@pytest.mark.parametrize("role", ROLES)
def test_each_role_alone_names_the_variable_that_was_meant(project, role):
    meant = next(name for name in DEFAULTS if name.startswith(role) and name not in NEEDED)
    typed = meant[:-2] + meant[-1] + meant[-2]
    run = project.run("include_role", [(role, {})], "--become", "--check", *options({**NEEDED, typed: "x"}))
    run.succeeded().says(f"no variable '{typed}'", f"Did you mean '{meant}'?")


def test_the_variables_of_nvidias_role_are_not_ignored_in_silence(project):
    run = project.run("roles", [("gpu_host", {"vars": {"nvidia_driver_ubuntu_branch": "535"}})])
    run.succeeded().says("ignores nvidia_driver_ubuntu_branch of NVIDIA's role")


def test_a_hook_that_has_the_name_of_one_of_our_files_is_the_users(project):
    calls = [("nvidia_driver", {"vars": {"gpu_host_after_disruption": "resume.yml"}})]
    project.run("roles", calls, *options(NEEDED)).failed_with("resume.yml, which the controller does not have")
    hook = project.folder / "tasks/resume.yml"
    hook.parent.mkdir()
    hook.write_text("[]")
    project.run("roles", calls, *options(NEEDED)).succeeded()
    assert project.told("rollout")["drivers"]["nvidia_driver"]["after_hook"] == str(hook)


def test_verify_needs_no_other_roles_defaults(hosts):
    process = ansible.start("gpulab.stack.verify", "-i", hosts[1].inventory, env={"ANSIBLE_PRIVATE_ROLE_VARS": "true"})
    ansible.finish(process).failed_with("No TensorFlow environment is in use")
