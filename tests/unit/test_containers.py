"""Images in the plan, daemon.json as admins write it, registries' tokens, and WSL2."""

import csv
import hashlib
import http.server
import json
import random
import re
import threading

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.process import Account
from plugins.module_utils._base.secret import Secret
from plugins.module_utils._envs.container import docker_run, pulling
from plugins.module_utils._install.docker import daemon_json
from plugins.plugin_utils._lock import image_digest
from tests.unit.planning import environment, plan, refusal, warning_codes

NGC_1, NGC_2 = "nvcr.io/nvidia/tensorflow:23.03-tf1-py3", "nvcr.io/nvidia/tensorflow:25.02-tf2-py3"


@pytest.mark.parametrize(
    ("gpus", "host", "version", "image"),
    [
        (["A100"], {}, "auto", "tensorflow/tensorflow:2.17.0-gpu"),
        (["A100"], {}, "1.15", NGC_1),
        (["V100"], {}, "1.15", "tensorflow/tensorflow:1.15.5-gpu"),
        (["K80"], {"os": "ubuntu 22.04"}, "auto", "tensorflow/tensorflow:2.14.0-gpu"),
        (["RTX 5090"], {}, "auto", NGC_2),
        (["H100"], {"arch": "aarch64"}, "auto", NGC_2),
        (["RX 580"], {}, "auto", "rocm/tensorflow:rocm3.5-tf2.2-dev"),
        (["MI300X"], {}, "2.18", "rocm/tensorflow:rocm6.4.2-py3.12-tf2.18-dev"),
        ([], {}, "auto", "tensorflow/tensorflow:2.21.0"),
    ],
)
def test_the_image_fits_the_cards(gpus, host, version, image):
    assert environment(*gpus, host=host, runtime="container", version=version)["image"] == image


def test_the_image_fits_a_driver_that_stays_and_otherwise_the_driver_moves():
    old = {"host": {"nvidia_driver": "470.82.01", "installed_by_us": ["nvidia"]}, "runtime": "container"}
    assert environment("A100", options={"nvidia_driver_branch": "keep"}, **old)["cuda"] == "11.8"
    assert plan("A100", **old)["nvidia_driver"]["action"] == "install"


@pytest.mark.parametrize(
    ("gpu", "wishes", "image", "option"),
    [
        ("RTX 3090", {"version": "1.15", "python": "3.7"}, NGC_1, "--nv"),
        ("H100", {"host": {"arch": "aarch64"}}, NGC_2, "--nv"),
        ("RTX 5090", {"version": "2.17"}, NGC_2, "--nv"),
        ("RX 580", {}, "rocm/tensorflow:rocm3.5-tf2.2-dev", "--rocm"),
    ],
)
def test_where_no_wheel_serves_an_image_is_offered(gpu, wishes, image, option):
    (offer,) = (each for each in refusal(gpu, **wishes).alternatives if "container" in each["summary"])
    assert f"apptainer exec {option} docker://{image} python3" in offer["summary"]
    assert environment(gpu, host=wishes.get("host"), **offer["environments"][0])["image"] == image


def test_a_broken_image_is_refused_with_one_that_works():
    refused = refusal("A100", runtime="container", version="2.18")
    assert (refused.code, "cuDNN 8" in refused.message) == ("known-defect", True)
    assert [each["summary"].split(" for ")[0] for each in refused.alternatives] == [
        'version: "2.17"',
        'runtime: "native"',
    ]


def test_an_image_of_ones_own():
    row = {"reference": "git.lab:5050/ml/tf:Stable", "like": NGC_2, "tensorflow": "2.20.0"}
    assert environment("A100", runtime="container", options={"catalog": {"images": [row]}})["image"] == row["reference"]
    assert pulling.source(row["reference"]) == ("", row["reference"])
    with pytest.raises(StackError, match="an image with its tag"):
        plan(options={"catalog": {"images": [{**row, "reference": "--privileged x:y"}]}})


def test_wsl_names_a_windows_driver_that_is_missing_or_old():
    wsl = {"wsl": True, "virtual_machine": True, "kernel": "6.6.87.2-microsoft-standard-WSL2"}
    assert warning_codes(plan(host=wsl)) == ["wsl-no-gpu"]
    assert warning_codes(plan(host=wsl, accelerator="cpu")) == []
    assert "Windows supplies no NVIDIA driver" in refusal(host=wsl, accelerator="cuda").message
    assert "--set-version" in refusal(host={**wsl, "kernel": "4.4.0-19041-Microsoft"}, accelerator="cuda").message
    for driver, version, floor in (("526.98", "2.19", "528.33"), ("472.12", "2.11", "495")):
        old = refusal("RTX 3090", host={**wsl, "nvidia_driver": driver}, version=version)
        assert f"needs driver {floor} or newer on Windows" in old.message
    assert plan("RTX 3090", host={**wsl, "nvidia_driver": "576.80"})["nvidia_driver"]["action"] == "keep"


WRITTEN = [
    b"",
    b" \n",
    b"{}",
    b'{"data-root": "/donn\xc3\xa9es/docker", "mtu": 1450, "dns": []}',
    b'\xef\xbb\xbf{\r\n  "log-opts": {\r\n    "max-size": "10m"\r\n  }\r\n}\r\n',
    b'{\n\t"runtimes": {\n\t\t"runsc": {"path": "/usr/bin/runsc"}\n\t},\n\t"default-runtime": "runsc"\n}\n',
]


@pytest.mark.parametrize("content", WRITTEN)
def test_daemon_json_keeps_all_that_it_had(content):
    before, merged = json.loads(content.strip() or "{}"), daemon_json.with_runtime(content, "f")
    assert json.loads(merged) == {**before, "runtimes": {**before.get("runtimes", {}), "nvidia": daemon_json.RUNTIME}}
    assert [mark in merged for mark in (b"\r\n", b"\t", b"\xc3")] == [
        mark in content for mark in (b"\r\n", b"\t", b"\xc3")
    ]
    assert daemon_json.with_runtime(merged, "f") == merged
    assert list(json.loads(daemon_json.without_runtime(merged, "f")).items()) == list(before.items())


def test_an_admins_own_runtime_stays():
    own = b'{ "runtimes": { "nvidia": { "path": "/opt/nvidia/runtime", "runtimeArgs": [] } } }'
    assert daemon_json.with_runtime(own, "f") == daemon_json.without_runtime(own, "f") == own
    default = daemon_json.with_runtime(b'{"default-runtime": "nvidia"}', "f")
    with pytest.raises(StackError, match="no container would start"):
        daemon_json.without_runtime(default, "f")


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1,}',
        b'# ours\n{"a": 1}',
        b'{"a": 1}\n{"b": 2}',
        b'{"a": 1, "a": 2}',
        b"[]",
        "{}".encode("utf-16"),
        b'{"runtimes": [1]}',
    ],
)
def test_daemon_json_that_cannot_be_merged(content):
    with pytest.raises(StackError, match=r"/etc/f is left alone.*Correct it"):
        daemon_json.with_runtime(content, "/etc/f")


@pytest.mark.parametrize("seed", range(20))
def test_any_folder_is_one_mount(seed):
    rng = random.Random(seed)
    path = "/" + "".join(rng.choices('a ,:="\\$\n', k=12))
    (fields,) = csv.reader([docker_run.mount(path).removeprefix("--mount=")])
    assert fields == ["type=bind", f"source={path}", f"target={path}"]


def test_only_the_users_folders_and_telling_variables_go_in(monkeypatch, tmp_path):
    monkeypatch.setattr(docker_run, "program", lambda: "docker")
    container = docker_run.Container("i", "/p", "cpu", Account("a", 5, 6), "/usr/lib", ["/", "", str(tmp_path)])
    mounts = [each for each in container.command(["python"], []) if each.startswith("--mount")]
    assert mounts == [docker_run.mount(str(tmp_path)), docker_run.mount("/p", "readonly")]
    assert docker_run.handed_on(dict.fromkeys(["PATH", "LD_PRELOAD", "AWS_KEY", "TF_X", "no_proxy"], "")) == [
        "TF_X",
        "no_proxy",
    ]


MANIFEST = b'{"schemaVersion": 2}'


class PublicRegistry(http.server.BaseHTTPRequestHandler):
    """As in the distribution project's token specification."""

    def do_GET(self):
        token = self.path == "/token?service=hub&scope=repository%3Atensorflow%2Ftensorflow%3Apull"
        allowed = self.headers["Authorization"] == "Bearer T"
        known = self.path == "/v2/tensorflow/tensorflow/manifests/2.17.0"
        self.send_response(200 if token or (allowed and known) else 404 if allowed else 401)
        realm = f"http://{self.headers['Host']}/token"
        scope = "repository:tensorflow/tensorflow:pull"
        self.send_header("WWW-Authenticate", f'Bearer realm="{realm}",service="hub",scope="{scope}"')
        self.end_headers()
        self.wfile.write(b'{"token": "T"}' if token else MANIFEST)


def test_a_public_registry_is_asked_with_a_token(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), PublicRegistry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mirrors = {"docker_hub": Secret(f"http://127.0.0.1:{server.server_port}")}
        found = image_digest.digest("tensorflow/tensorflow:2.17.0", mirrors)
        with pytest.raises(StackError, match="404"):
            image_digest.digest("tensorflow/tensorflow:0.0", mirrors)
        server.shutdown()
    assert found == f"sha256:{hashlib.sha256(MANIFEST).hexdigest()}"


@pytest.mark.parametrize("screen", ["GT 710", "GeForce 210"])
def test_a_container_that_uses_no_nvidia_card_brings_no_driver(screen):
    assert plan(screen, runtime="container", accelerator="cpu")["nvidia_driver"] is None


def test_a_cpu_container_leaves_dockers_settings_alone():
    def for_nvidia(accelerator):
        site = {"host": {"docker": True}, "options": {"run": {"by": "site"}}}
        return plan("T4", runtime="container", accelerator=accelerator, **site)["internal"]["gpu_containers"]["nvidia"]

    assert (for_nvidia("cpu"), for_nvidia("cuda")) == (False, True)


def test_a_container_may_follow_a_plain_conda_environment_of_its_name():
    host = {"environments": [{"name": "tensorflow", "labels": {}, "current": True}]}
    assert environment(host=host, runtime="container")["image"]


@pytest.mark.parametrize("pin", [{"version": "1.15.2"}, {"packages": ["tensorflow-gpu==1.15.0"]}])
def test_a_papers_patch_release_is_offered_the_image_of_its_series(pin):
    (offer,) = (each for each in refusal("RTX 3090", **pin).alternatives if "container" in each["summary"])
    assert environment("RTX 3090", **offer["environments"][0])["image"] == NGC_1


@pytest.mark.parametrize("line", ["tensorflow==1.15", "tensorflow-gpu==1.15.0"])
@pytest.mark.parametrize("settings", [{}, {"runtime": "container"}, {"runtime": "container", "version": "1.15"}])
def test_the_offered_image_works_while_the_papers_pin_stays(line, settings):
    offer = next(each for each in refusal("RTX 3090", packages=[line], **settings).alternatives if NGC_1 in str(each))
    changes = dict(re.findall(r'(\w+): "(.*?)"', offer["summary"]))
    assert changes["version"] == "1.15.5"
    assert environment("RTX 3090", packages=[line], **{**settings, **changes})["image"] == NGC_1


def test_no_image_is_offered_for_a_fault_that_it_shares():
    assert "image-serves" not in warning_codes(plan("Tesla K40c", version="2.13"))


@pytest.mark.parametrize("card", ["GTX 980", "RX 7900 XTX"])
def test_wsl_limits_images_too(card):
    assert refusal(card, host={"wsl": True, "nvidia_driver": "560.94"}, runtime="container").code == "wsl"


def test_the_toolkit_stays_while_an_admins_own_entry_is_the_default():
    theirs = b'{"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "/usr/bin/nvidia-container-runtime"}}}'
    assert daemon_json.runtime_program(theirs, "f") == "/usr/bin/nvidia-container-runtime"
    with pytest.raises(StackError, match="default-runtime"):
        daemon_json.without_runtime(theirs, "f")


def test_only_system_folders_are_the_images():
    assert all(map(docker_run.can_be_shared, ("/dev/shm", "/dev/shm/job", "/library/project", "/opt/data")))
    assert not any(map(docker_run.can_be_shared, ("/", "/dev", "/dev/shmem", "/lib64/x", "/usr/scratch")))
