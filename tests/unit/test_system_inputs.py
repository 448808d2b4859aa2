"""The variables of the roles that change the system, as people type them."""

import json
import random
import re
import string
from unittest.mock import Mock
from urllib.parse import quote

import pytest
import yaml

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.secret import Login, Secret, for_no_log_option, from_no_log_option, logins
from plugins.module_utils._contracts.system_calls import DockerCall, DriverCall, RocmCall, SystemAccess, ToolkitsCall
from plugins.modules import _driver, _gpu_software
from plugins.plugin_utils._formats.mirrors import SOURCES, Mirrors
from plugins.plugin_utils._settings.declaration import Settings
from plugins.plugin_utils._settings.gpu_host import GpuHost
from plugins.plugin_utils._settings.playbooks import Playbooks
from tests.lab import ansible
from tests.lab.system_roles import driver_settings, rocm_settings, toolkit_settings
from tools.bootstrap import CHECKOUT

NVIDIA = {
    "name": "nvidia",
    "mirror": "nvidia",
    "path": "rhel9/x86_64",
    "key_path": "rhel9/x86_64/k.pub",
    "fingerprint": "A" * 40,
}
EPEL = {**NVIDIA, "mirror": "epel", "path": "9/Everything/x86_64", "key_path": "KEY-9"}


def located(mirror, repository=NVIDIA):
    found = Mirrors({repository["mirror"]: mirror}).locate(repository)
    return found["url"], found["key_url"]


@pytest.mark.parametrize(
    "mirror",
    [
        "http://m/cuda",
        " HTTP://m/cuda/\r\n",
        "\ufeffhttp://m/cuda/rhel9/x86_64/",
        {"url": "http://m/cuda"},
        "{url: 'http://m/cuda'}",
    ],
)
def test_a_mirror_however_it_is_spelt(mirror):
    assert located(mirror) == ("http://m/cuda/rhel9/x86_64", "http://m/cuda/rhel9/x86_64/k.pub")


def test_a_mirror_of_one_repository_and_a_key_elsewhere():
    assert located("http://m/el9-cuda/x86_64") == ("http://m/el9-cuda/x86_64", "http://m/el9-cuda/x86_64/k.pub")
    assert located("http://m/epel/9/Everything/x86_64", EPEL)[1] == "http://m/epel/KEY-9"
    assert located({"key_url": "file:///etc/k"}) == (located(None)[0], "file:///etc/k")
    assert located(None)[0] == "https://developer.download.nvidia.com/compute/cuda/repos/rhel9/x86_64"


def test_any_password_survives_and_leaves_the_address():
    generator = random.Random(4)
    for _ in range(200):
        password = "".join(generator.choices(string.punctuation + " aä", k=8))
        mirrors = Mirrors({"nvidia": f"https://bob:{quote(password, safe='')}@m:8443/c"})
        on_the_host = logins(from_no_log_option(for_no_log_option(mirrors.addresses(SOURCES))))
        assert on_the_host == {"nvidia": Login(Secret("bob"), Secret(password))}
        assert mirrors.locate(NVIDIA)["url"] == "https://m:8443/c/rhel9/x86_64"


@pytest.mark.parametrize(
    "url",
    [
        "m/cuda",
        "ftp://m",
        "http://m/a b",
        "http://m/$basearch",
        "http://bob:se/cret@m",
        "http://bob:se#cret@m",
        "http://bob:se%0Acret@m",
    ],
)
def test_a_bad_address_is_refused_without_showing_a_password(url):
    with pytest.raises(StackError, match=r"gpu_host_mirrors\.nvidia\.url") as caught:
        Mirrors({"nvidia": url})
    assert "cret" not in str(caught.value)


def test_a_mistyped_source_names_the_right_one():
    with pytest.raises(StackError, match="Did you mean 'nvidia'"):
        Mirrors({"NVIDIA": "http://m"})


def driver(**variables):
    return {**driver_settings(**variables), "wait": Settings(variables.get).of(GpuHost).wait}


def test_empty_survey_answers_are_the_defaults():
    own = [f"nvidia_driver_{key}" for key in ("state", "desktop", "update", "services", "verify", "verify_user")]
    assert driver(**dict.fromkeys([*own, "gpu_host_reboot", "gpu_host_wait", "gpu_host_idle_command"], "")) == driver()
    assert (driver()["reboot"], driver()["wait"], driver()["verify"]) == (False, 0, "compute")


def test_values_from_an_ini_inventory():
    found = driver(
        gpu_host_reboot="Yes",
        gpu_host_wait="1.5 h",
        gpu_host_idle_command="a\r\nb\r\n",
        nvidia_driver_services="gdm, ollama.service",
        nvidia_driver_state="Absent",
    )
    assert (found["reboot"], found["wait"], found["state"]) == (True, 5400, "absent")
    assert (found["services"], found["idle_command"]) == (["gdm.service", "ollama.service"], "a\nb")


def test_verification_follows_tensorflows_unless_it_is_set():
    assert driver(tensorflow_verify="listing", tensorflow_verify_user="alice")["verify"] == "driver"
    assert driver(tensorflow_verify="listing", nvidia_driver_verify="compute")["verify"] == "compute"
    assert driver(tensorflow_verify_user="alice")["verify_user"] == "alice"
    assert driver(tensorflow_verify_user="alice", nvidia_driver_verify_user="bob")["verify_user"] == "bob"
    assert toolkit_settings(tensorflow_verify="throughput")["verify"] == "compute"
    assert toolkit_settings(tensorflow_verify="listing")["verify"] == "compile"


def test_cards_for_named_users_need_a_user_who_can_verify_them():
    assert rocm_settings(rocm_driver_users="bob, carol")["verify_user"] == "bob"
    with pytest.raises(StackError, match="one of their group in tensorflow_verify_user"):
        rocm_settings(rocm_driver_access="users")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("gpu_host_reboot", "maybe"),
        ("gpu_host_wait", "-1"),
        ("nvidia_driver_services", "--all"),
        ("gpu_host_idle_command", ["squeue"]),
    ],
)
def test_a_bad_value_names_its_variable(name, value):
    with pytest.raises(StackError, match=name):
        driver(**{name: value})


def test_ansible_forms_the_batches_that_each_spelling_means(tmp_path):
    (serial,) = (
        each["serial"] for each in yaml.safe_load((CHECKOUT / "playbooks/site.yml").read_text()) if "serial" in each
    )
    spellings = [None, "", 3, "3", " 50% ", "[1,50%]", [2, "75%"]]
    tasks = [{"ansible.builtin.debug": {"msg": "size={{ ansible_play_batch | length }}"}, "run_once": True}]
    play = {"hosts": "all", "gather_facts": False, "serial": serial, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([{**play, "vars": {"gpu_host_batch": each}} for each in spellings]))
    run = ansible.finish(ansible.start("--inventory=a,b,c,d", tmp_path / "play.yml")).succeeded()
    assert "".join(re.findall(r"size=(\d)", run.output)) == "".join(["1111", "1111", "31", "31", "22", "121", "22"])


def test_a_batch_is_checked_before_the_rollout_needs_it():
    for good in (None, "", 2, "25%", "[1,50%]", [1, "25%"]):
        Settings({"gpu_host_batch": good}.get).of(Playbooks).batch  # noqa: B018 - reading it checks it
    for bad in ("1,50%", "half", "12.5%", [1, "all"], 0, "0", "0%", "'25%"):
        with pytest.raises(StackError, match="gpu_host_batch cannot be"):
            Settings({"gpu_host_batch": bad}.get).of(Playbooks).batch  # noqa: B018


@pytest.mark.parametrize(
    ("module", "call"),
    [(_driver, DriverCall), (_gpu_software, ToolkitsCall), (_gpu_software, RocmCall), (_gpu_software, DockerCall)],
)
def test_a_module_takes_exactly_what_the_controller_sends(monkeypatch, module, call):
    declare = Mock(side_effect=SystemExit)
    monkeypatch.setattr(module, "AnsibleModule", declare)
    with pytest.raises(SystemExit):
        module.main()
    assert set(declare.call_args.kwargs["argument_spec"]) == {*call.__annotations__, *SystemAccess.__annotations__}
