"""examples/ci: what can run here is run, and the rest is checked by its own ecosystem's tool."""

import os
import shlex
import shutil
import ssl
import subprocess

import pytest

from tests.lab import collection
from tests.lab.containers import NETWORK_SETTINGS
from tests.lab.images import docker, image
from tools import bootstrap

pytestmark = pytest.mark.slow
EXAMPLES = bootstrap.CHECKOUT / "examples/ci"
# The same release without CUDA's gigabytes, so that it can pass here.
ON_THE_CPU = (EXAMPLES / "gpu.yml").read_text().replace("gpu_host_gpus: [T4]", "tensorflow_accelerator: cpu")


@pytest.mark.parametrize(
    "command",
    [
        "packer fmt -check runner.pkr.hcl",
        "packer validate -syntax-only runner.pkr.hcl",
        "actionlint -ignore 'label .gpu. is unknown' github.yml",  # cloud-init.yml gives the runner that label.
        "check-jsonschema --builtin-schema=vendor.gitlab-ci gitlab-ci.yml",
    ],
)
def test_lint(command):
    tools = bootstrap.environment("3.13", ["check-jsonschema"], ["actionlint", "packer"])
    env = {**bootstrap.ansible_variables(tools), "CHECKPOINT_DISABLE": "1"}
    subprocess.run(shlex.split(command), cwd=EXAMPLES, env=env, check=True)


def test_our_own_workflows():
    env = bootstrap.ansible_variables(bootstrap.environment("3.13", ["check-jsonschema"], ["actionlint", "packer"]))
    subprocess.run(["actionlint", *bootstrap.CHECKOUT.glob(".github/workflows/*.yml")], env=env, check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples") / "ci")
    build = ["ansible-galaxy", "collection", "build", f"--output-path={folder}", bootstrap.CHECKOUT]
    subprocess.run(build, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    (folder / "gpu.yml").write_text(ON_THE_CPU)
    lock = ["ansible-playbook", "gpulab.stack.lock", "--inventory=localhost,", "--connection=local", "-e", "@gpu.yml"]
    locked = collection.call(*lock, cwd=folder)
    assert locked.status == 0, locked.output
    return folder


@pytest.fixture(scope="module")
def baked(folder):
    base, tag = (f"gpulab-test:{os.urandom(4).hex()}" for _ in range(2))
    shutil.copy(ssl.get_default_verify_paths().cafile, folder / "site.crt")
    lines = [f"FROM {image(13, 'python')}", "COPY site.crt /etc/ssl/certs/ca-certificates.crt"]
    lines += ["COPY site.crt /usr/local/share/ca-certificates/", *(f"ENV {k}={v}" for k, v in NETWORK_SETTINGS.items())]
    docker("build", f"--tag={base}", "--file=-", folder, input="\n".join(lines))
    docker("build", f"--tag={tag}", f"--build-arg=BASE={base}", folder)
    yield tag
    docker("rmi", tag, base)


def test_the_dockerfile(baked):
    job = ["sh", "-c", "python -m pytest --version; ls -A /opt/gpulab /tmp/bake"]
    done = docker("run", "--rm", "--network=none", "--user=1234", baked, *job, check=False)
    assert "tensorflow: reached the compute rung" in done.stderr
    assert ("pytest" in done.stdout, "envs" in done.stdout, "cache" in done.stdout) == (True, True, False)


def test_ansible_pull(new_host, folder):
    host = new_host(13)
    docker("cp", folder, f"{host.name}:/opt/repo")
    prepare = [
        "export LC_ALL=C.UTF-8 PIP_CERT=/etc/ssl/certs/ca-certificates.crt",
        "apt-get update -qq && apt-get install -qq --no-install-recommends git python3-venv",
        "cd /opt/repo && git init -q && git add . && git -c user.name=t -c user.email=t commit -qm.",
        "python3 -m venv /opt/venv && . /opt/venv/bin/activate && pip install -q ansible-core && cd /",
        "ansible-galaxy collection install /opt/repo/*.tar.gz",
    ]
    pull = (EXAMPLES / "local.yml").read_text().splitlines()[2].lstrip("# ").replace("URL", "/opt/repo")
    assert "trained, saved and reloaded" in host.out(" && ".join([*prepare, pull]))
