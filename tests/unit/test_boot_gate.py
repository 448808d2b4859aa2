"""An image is made for the machines that boot it, and holds their runners back until they pass."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import yaml

from plugins.module_utils._base import program
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._image import first_boot, gate, runners, signing_key
from plugins.module_utils._install import unattended
from plugins.module_utils._install.driver import nvidia_proof
from plugins.module_utils._system import ledger
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._plan.image_target import ImageTarget
from plugins.plugin_utils._settings.declaration import Settings
from plugins.plugin_utils._settings.playbooks import Playbooks
from tests.lab import plans
from tests.lab.hardware import H100, MI300X, NVSWITCH, T4, Hardware
from tools.bootstrap import CHECKOUT

ALONE = {"tensorflow_environments": []}
REGISTERED = "actions.runner.lab-vision.gpu-1.service"


def target(*gpus, system="ubuntu 24.04", host=None, **settings):
    run = {"by": "site", "gpu_host_gpus": list(gpus), **settings}
    asked = plans.request({"host": {"os": system, "gpus": [], **(host or {})}, "run": run})
    return ImageTarget(asked, planner.plan(asked), [asked.settings.of(each.role) for each in asked.frameworks])


def request(*gpus, rung="compute", **settings):
    return target(*gpus, **settings).request([{"framework": "tensorflow", "root": None, "rung": rung, "user": None}])


@pytest.mark.parametrize(
    ("gpus", "count", "fabric", "warns"),
    [
        (["T4", "L4"], 1, None, False),
        (["T4", "T4"], 2, None, False),
        (["p5.48xlarge"], 8, "switches", False),
        (["g5.xlarge", "g5.48xlarge"], 1, None, False),
        (["T4", "g4dn.12xlarge"], 1, None, False),
        (["H100 SXM"], 1, "switches", False),
        (["NVIDIA H100 80GB HBM3"], 1, "switches", False),
        (["NVIDIA A100-SXM4-80GB"], 1, "switches", False),
        (["10de:2335"], 1, "switches", False),
        (["h200 sxm", "B200"], 1, "bridge", False),
        (["H100"], 1, None, True),
        (["A100"], 1, None, True),
        (["A100", "H100 SXM"], 1, "switches", False),
        (["A100 PCIe"], 1, None, False),
        (["H100 NVL"], 1, None, False),
        (["H200 NVL"], 1, None, False),
        (["V100 SXM2"], 1, None, False),
        (["V100"], 1, None, True),
    ],
)
def test_the_named_machines_decide_the_count_and_the_fabric_manager(gpus, count, fabric, warns):
    image = target(*gpus, **ALONE)
    assert (image.plan["internal"]["nvidia_driver"].get("fabric"), bool(image.warnings)) == (fabric, warns)
    assert request(*gpus, **ALONE)["gpu_count"] == count


def test_a_host_with_cards_goes_by_its_own_bus():
    host = {"gpus": [{"address": "0000:01:00.0", "pci_id": "10de:2330"}]}
    assert "fabric" not in target("H100 SXM", host=host).plan["internal"]["nvidia_driver"]


def test_secure_boot_takes_only_signed_modules(tmp_path):
    sources = target("T4", nvidia_driver_secure_boot="yes").plan["internal"]["nvidia_driver"]["sources"]
    assert {each["prebuilt"] for each in sources} == {True}
    with pytest.raises(RefusalError, match="Only Ubuntu's own packages"):
        target("T4", system="debian 12", nvidia_driver_secure_boot=True)
    (tmp_path / "var/lib/dkms/nvidia").mkdir(parents=True)
    with pytest.raises(StackError, match="DKMS builds the module nvidia"):
        signing_key.require_no_built_module(Sysroot(tmp_path))


def test_what_each_kind_of_image_proves():
    def proves(*gpus, **settings):
        made = request(*gpus, **settings)
        return made["has_environments"], made["gpu_count"], made["driver_rung"], made["docker"]

    docker = {"gpu_containers_install_docker": True, **ALONE}
    assert proves("T4", gpu_host_image_gpu_count="4") == (True, 4, None, False)
    assert proves(tensorflow_accelerator="cpu") == (True, 0, None, False)
    assert proves("T4", **docker) == (False, 1, "compute", True)
    assert proves("T4", rung="listing", **ALONE) == (False, 1, "driver", False)
    assert proves("T4", tensorflow_runner_units="docker", **docker) == (False, 1, "compute", False)


def test_units_are_added_to_the_usual_ones_or_replace_them():
    usual = ["actions.runner.*.service", "gitlab-runner.service"]
    image = target("T4", tensorflow_runner_units=["gitlab-runner.service", "agent-*"])
    assert image.own_runners == ["agent-*.service"]
    assert request("T4", tensorflow_runner_units="agent")["runners"] == [*usual, "agent.service"]
    assert request("T4", gpu_host_runner_units="actions.runner.*, gitlab-runner")["runners"] == usual
    assert request("T4", gpu_host_runner_units=[])["runners"] == []


@pytest.mark.parametrize("unit", ["*", "nvidia*", "gpulab-verify", "a/b", "a;b", "a**"])
def test_a_unit_that_cannot_wait_is_refused(unit):
    with pytest.raises(StackError, match=r"cannot hold|The check at boot needs"):
        request("T4", gpu_host_runner_units=[unit])


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="It needs systemd's own loader.")
def test_systemd_holds_back_the_runners_and_nothing_else(tmp_path):
    units, generated = Sysroot(tmp_path).path(runners.UNITS), tmp_path / "generated"
    image = request("T4", tensorflow_runner_units=["agent-*", "worker@*"], **ALONE)
    for path, file in first_boot.settings_files(image, "true").items():
        ledger.put(f"{tmp_path}{path}", file)

    def add(*names):
        for name in names:
            (units / name).write_text("[Service]\nExecStart=/bin/true\n")

    example = yaml.safe_load((CHECKOUT / "examples/ci/cloud-init.yml").read_text())["write_files"][1]
    (units / os.path.basename(example["path"])).write_text(example["content"])
    add(REGISTERED, "actions.other.service")
    script = runners.generator(image["runners"], [str(units), str(tmp_path / "no such folder")])
    subprocess.run(["sh", "-ec", script, "generator", generated], check=True)
    add("gitlab-runner.service", "agent-1.service", "worker@.service")  # These need no generator.

    held = [
        REGISTERED,
        os.path.basename(example["path"]),
        "gitlab-runner.service",
        "agent-1.service",
        "worker@1.service",
    ]
    command = ["systemd-analyze", "verify", "--man=no", *held, "actions.other.service", runners.SERVICE]
    env = {**os.environ, "SYSTEMD_UNIT_PATH": f"{units}:{generated}:", "SYSTEMD_LOG_LEVEL": "debug"}
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, check=False)
    loaded = dict(re.findall(r"-> Unit (\S+):\n(.*?)(?=-> Unit |\Z)", done.stdout, re.DOTALL))
    for relation in ("Requires", "After"):
        assert {name for name, text in loaded.items() if f"\t{relation}: {runners.SERVICE}" in text} == {*held}
    assert "OnFailure: gpulab-verify-failed.service" in loaded[runners.SERVICE]
    assert not re.findall(rf"{re.escape(str(tmp_path))}\S*:\d+: .*|.*ordering cycle.*", done.stderr)
    assert runners.matching(Sysroot(tmp_path), "worker@1.service") == ["worker@.service"]


def test_the_users_command_stays_as_typed_and_private():
    command = 'curl -d "100% $HOSTNAME" \\\n  "$HOOK"'
    typed = Settings({"gpu_host_image_on_failure": f"{command}\n"}.get).of(Playbooks).image_on_failure
    files = first_boot.settings_files(request("T4", **ALONE), typed).values()
    assert [each.private for each in files if "curl" in each.content] == [True]
    assert any(each.content.endswith(f"\n{command}\n") for each in files)
    assert not any("OnFailure" in each.content for each in first_boot.settings_files(request("T4"), None).values())


def test_baking_again_changes_only_what_the_settings_change(tmp_path, monkeypatch):
    for module, name in ((first_boot, "PROGRAM"), (first_boot, "_SCRIPT"), (runners, "GENERATOR"), (ledger, "FOLDER")):
        monkeypatch.setattr(module, name, type(getattr(module, name))(tmp_path / name))
    for module in (first_boot, runners):
        monkeypatch.setattr(module, "UNITS", str(tmp_path / "units"))
    monkeypatch.setattr(program, "python", lambda _: sys.executable)
    full, bare = request("T4", **ALONE), request("T4", gpu_host_runner_units=[], **ALONE)

    def files():
        return {str(each) for each in tmp_path.rglob("*") if not each.is_dir() and "FOLDER" not in each.parts}

    assert (first_boot.install(full, "true", check_mode=True), files()) == (True, set())
    assert [first_boot.install(full, "true", check_mode=False) for _ in range(2)] == [True, False]
    assert os.access(runners.GENERATOR, os.X_OK)
    assert files() == {*ledger.Ledger.of("image").files}  # Which is what uninstall removes.
    assert first_boot.install(bare, None, check_mode=False)
    assert {os.path.basename(each) for each in files()} == {"PROGRAM", runners.SERVICE}


@pytest.fixture
def boot(tmp_path, monkeypatch, capsys):
    """Runs the check on made-up hardware. Each pause takes no time, and does the next of `meanwhile`."""
    (tmp_path / "run").mkdir()

    def run(image, *meanwhile, arguments=("--boot",)):
        clock, events = SimpleNamespace(now=0), iter(meanwhile)

        def sleep(seconds):
            clock.now += seconds
            next(events, lambda: None)()

        monkeypatch.setattr(gate, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
        monkeypatch.setattr(gate, "Sysroot", lambda: Sysroot(tmp_path))
        monkeypatch.setattr(sys, "argv", ["gpulab-verify", *arguments])
        return gate.main(image), clock.now, capsys.readouterr().err

    return run


def cuda_answers(monkeypatch, *answers):
    """The driver's answers in turn, of which the last one stays."""
    left = [{"closed_nodes": [], **each} for each in answers]
    monkeypatch.setattr(nvidia_proof, "_ask", lambda *_: dict(left.pop(0) if left[1:] else left[0]))
    monkeypatch.setattr(nvidia_proof.occupancy, "busy", lambda *_: [])


def test_a_missing_card_keeps_the_gate_shut_after_the_wait(boot, tmp_path):
    Hardware(tmp_path).plug("0000:01:00.0", H100).plug("0000:02:00.0", NVSWITCH).plug("0000:03:00.0", MI300X)
    status, waited, said = boot(request("H100 SXM", "H100 SXM", gpu_host_image_wait="1m"))
    assert (status, waited) == (1, 60)
    assert "2 or more GPUs, and this one has 1" in said.splitlines()[-1]
    assert "no unit matches gitlab-runner.service" in said


def test_a_late_card_and_a_slow_fabric_are_waited_for(boot, tmp_path, monkeypatch):
    hardware = Hardware(tmp_path)
    cuda_answers(monkeypatch, {"status": 802}, {"devices": [{"address": "0000:01:00.0", "computes": True}]})
    status, waited, said = boot(request("T4", **ALONE), lambda: hardware.plug("0000:01:00.0", T4, "nvidia"))
    assert (status, waited) == (0, 10)
    assert "ran a kernel on" in said


def test_wrong_numbers_get_no_second_try(boot, tmp_path, monkeypatch):
    Hardware(tmp_path).plug("0000:01:00.0", T4, "nvidia")
    listed, wrong, right = (
        {"devices": [{"address": "0000:01:00.0", "computes": each}]} for each in (None, False, True)
    )
    cuda_answers(monkeypatch, listed, wrong, right)
    status, waited, said = boot(request("T4", **ALONE))
    assert (status, waited, "wrong numbers" in said) == (1, 0, True)


@pytest.mark.parametrize("failure", [StackError("wrong numbers"), KeyboardInterrupt()])
def test_a_runner_that_starts_later_does_not_repeat_a_failed_check(boot, tmp_path, monkeypatch, failure):
    Hardware(tmp_path).plug("0000:01:00.0", T4, "nvidia")
    image = request("T4", gpu_host_image_wait=0, **ALONE)
    cuda_answers(monkeypatch, {"devices": [{"address": "0000:01:00.0", "computes": True}]})
    assert [boot(image)[0] for _ in range(2)] == [0, 0]
    with monkeypatch.context() as once, contextlib.suppress(KeyboardInterrupt):
        once.setattr(nvidia_proof, "_ask", Mock(side_effect=failure))
        assert boot(image)[0] == 1
    status, _, said = boot(image)
    assert (status, "has failed its check since it booted" in said) == (1, True)
    (tmp_path / re.search(r"delete /(\S+)\.$", said)[1]).unlink()
    assert boot(image)[0] == 0


def test_amds_driver_must_offer_the_card(boot, tmp_path):
    hardware = Hardware(tmp_path).plug("0000:01:00.0", MI300X)
    status, waited, said = boot(request("MI300X", **ALONE), hardware.load_amdgpu)
    assert (status, waited) == (0, 5)
    assert "amdgpu does not offer 0000:01:00.0" in said


@pytest.mark.parametrize(
    ("rung", "arguments", "outcome"),
    [("driver", ["--boot"], (0, 5)), ("compute", ["--boot"], (1, 0)), ("driver", [], (1, 0))],
)
def test_an_environment_waits_only_for_the_driver_and_only_at_boot(
    boot, tmp_path, monkeypatch, rung, arguments, outcome
):
    Hardware(tmp_path).plug("0000:01:00.0", T4)
    passed = {"name": "a", "status": "passed", "rung": "compute", "failed_rung": None, "cause": None, "log": ""}
    checks = iter([[{**passed, "status": "failed", "failed_rung": rung}], [passed]])
    monkeypatch.setattr(unattended, "verify", lambda *_: next(checks))
    assert boot(request("T4"), arguments=arguments)[:2] == outcome


def test_the_packed_program_runs_alone_and_fails_closed(tmp_path):
    image = {**request("T4", **ALONE), "vendors": []}  # So it finds no card on any machine.
    (tmp_path / "gpulab-verify").write_bytes(program.archive(gate, image))
    command = [sys.executable, "-I", "gpulab-verify", "touch", "job"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, (tmp_path / "job").exists()) == (1, False)
    assert done.stderr == "gpulab-verify: This machine has no GPU of the vendor that it was set up for.\n"
