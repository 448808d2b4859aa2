"""What uninstall takes from the ledgers, and what it leaves to a driver that stays."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from plugins.module_utils._base import operating_system
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._detect import activity, udev
from plugins.module_utils._install.docker import daemon_json
from plugins.module_utils._install.docker.daemon import Daemon
from plugins.module_utils._install.rocm import access, releases
from plugins.module_utils._packages import installer
from plugins.module_utils._packages.model import Package, Transaction
from plugins.module_utils._schedule import slurm_health
from plugins.module_utils._system import ledger, services
from plugins.module_utils._system.ledger import File, Ledger
from plugins.module_utils._system.slurm import Slurm, SlurmNode
from plugins.module_utils._uninstall import system_removal
from plugins.module_utils._uninstall.system_removal import SystemRemoval
from plugins.module_utils._uninstall.tally import Tally

TOOLKIT = Package("nvidia-container-toolkit", "1.20.0-1")


@pytest.fixture
def manager():
    made = Mock(**{"installed.return_value": [], "unfinished.return_value": [], "held.return_value": set()})
    made.offline.return_value.rehearse = lambda order: Transaction(removed=order.remove)
    return made


@pytest.fixture
def top(tmp_path, monkeypatch, manager):
    monkeypatch.setattr(ledger, "FOLDER", tmp_path / "ledgers")
    monkeypatch.setattr(installer, "_SCRATCH", tmp_path / "scratch")
    monkeypatch.setattr(installer, "LASTING", tmp_path / "bundle")
    monkeypatch.setattr(services, "available", lambda: False)
    monkeypatch.setattr(releases, "must", Mock())
    monkeypatch.setattr(access.DeviceAccess, "_nodes", lambda _: [])
    for module, name in ((udev, "OUR_FILE"), (access, "_RULE")):
        monkeypatch.setattr(module, name, str(tmp_path / "gpulab.rules"))
    for name in ("Apt", "Dnf"):
        monkeypatch.setattr(system_removal, name, lambda: manager)
    return tmp_path


def test_access_to_amds_cards_goes_only_with_the_driver(top):
    Ledger("rocm").write({udev.OUR_FILE: File("rule"), str(top / "gpulab-rocm.sources"): File("source")})
    for drivers, left, going in ((False, 1, 1), (False, 1, 0), (True, 0, 1)):
        SystemRemoval(tally := Tally(act=True), drivers=drivers).remove_software(finishes=True)
        assert (len([*top.glob("gpulab*")]), len(tally.going)) == (left, going)
        assert Path(udev.OUR_FILE).exists() == bool(Ledger.of("rocm").files) == bool(left)


def test_the_boot_gate_goes_and_a_runners_own_settings_stay(top):
    Ledger("image").write({str(top / f"units/{unit}.d/gpulab.conf"): File("waits") for unit in ("one", "two")})
    (top / "units/two.d/own.conf").touch()
    SystemRemoval(Tally(act=True), drivers=False).remove_units()
    assert sorted(each.name for each in (top / "units").rglob("*")) == ["own.conf", "two.d"]
    assert Ledger.of("image").is_empty


def test_a_node_that_the_health_check_drained_is_named_and_not_resumed(top, monkeypatch):
    node = SlurmNode("gpu01", ("IDLE", "DRAIN"), slurm_health.reason_for(["A card is gone."]))
    monkeypatch.setattr(Slurm, "nodes", lambda _: [node])
    monkeypatch.setattr(Slurm, "_scontrol", scontrol := Mock())
    Ledger("image", files=[str(top / "gate")]).save()
    Ledger(slurm_health.LEDGER).note(slurm={"contact": {}, "failures": {}, "in_site": False})
    SystemRemoval(tally := Tally(act=True), drivers=False).remove_units()
    assert "A card is gone" in tally.concerns[0]
    assert "scontrol update NodeName=gpu01 State=RESUME" in tally.concerns[0]
    scontrol.assert_not_called()


@pytest.fixture
def docker(top, manager, monkeypatch):
    """Docker's settings file, on a host where we installed Docker and the Container Toolkit. No daemon runs."""
    file = top / "daemon.json"
    file.write_bytes(daemon_json.with_runtime(b'{"bridge": "none"}', file.name))
    monkeypatch.setattr(Daemon, "found", lambda _: Daemon(None, ["--config-file", str(file)]))
    monkeypatch.setattr(activity, "containers", lambda *_: [])
    manager.installed.return_value = [Package("docker", "25"), TOOLKIT]
    own = Ledger("gpu_containers", packages=["docker", TOOLKIT.name], notes={"runtime": True})
    own.write({str(top / "gpulab-containers.repo"): File("source")})
    return file


def remove_software(*, act=True, drivers=False, finishes=True):
    SystemRemoval(tally := Tally(act), drivers=drivers).remove_software(finishes=finishes)
    return tally


def removed(manager):
    return [each for call in manager.offline.return_value.apply.call_args_list for each in call.args[0].remove]


@pytest.mark.parametrize(
    ("release", "unused"),
    [
        ({"ID": "debian"}, "Dnf"),
        ({"ID": "pop", "ID_LIKE": "ubuntu debian"}, "Dnf"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "Apt"),
        ({"ID": "amzn", "ID_LIKE": "fedora"}, "Apt"),
    ],
)
def test_the_container_toolkit_goes_and_docker_stays(top, docker, manager, monkeypatch, release, unused):
    monkeypatch.setattr(operating_system, "os_release", lambda _: release)
    monkeypatch.setattr(system_removal, unused, None)
    before, looked = docker.read_text(), remove_software(act=False)
    assert (docker.read_text(), removed(manager)) == (before, [])

    done = remove_software()
    assert (done.going, "Container Toolkit" in done.going[0]) == (looked.going, True)
    assert done.staying[0].startswith("Docker stays")
    assert (json.loads(docker.read_text()), removed(manager)) == ({"bridge": "none"}, [TOOLKIT])
    manager.forget_key.assert_called_once_with(str(top / "gpulab-containers.repo"))
    assert [*top.glob("gpulab*"), *top.glob("ledgers/*")] == []


def test_a_container_with_a_gpu_keeps_the_toolkit(docker, manager, monkeypatch):
    monkeypatch.setattr(activity, "containers", lambda *_: ["process 7 runs in a container"])
    assert "process 7" in remove_software(act=False).obstacles[0]
    with pytest.raises(StackError, match="process 7"):  # It has started since the look.
        remove_software()
    assert ("nvidia" in docker.read_text(), removed(manager)) == (True, [])


def test_other_software_waits_for_the_removal_of_a_half_installed_driver(docker, manager):
    manager.installed.return_value.append(Package("libcuda1", "595.45.04-1"))
    manager.unfinished.return_value = ["libcuda1"]
    with pytest.raises(StackError, match="left libcuda1 half installed"):  # It is someone else's.
        remove_software(act=False, drivers=True, finishes=False)
    Ledger("nvidia_driver", packages=["libcuda1"]).save()
    with pytest.raises(StackError, match="gpu_host_uninstall_drivers=true"):
        remove_software(act=False, finishes=False)

    assert remove_software(act=False, drivers=True, finishes=False).going
    assert (remove_software(drivers=True, finishes=False).going, removed(manager)) == ([], [])
    manager.unfinished.return_value = []
    remove_software(drivers=True)
    assert removed(manager) == [TOOLKIT]
