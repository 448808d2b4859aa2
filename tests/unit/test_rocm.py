"""AMD hosts: what is detected, what is planned for the roles, and how failures are told."""

import json
import random
import re
import struct
from pathlib import Path
from unittest.mock import Mock

import pytest

from plugins.module_utils._base.process import Account
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import amd, grant, host, occupancy
from plugins.module_utils._frameworks.tensorflow.on_host import TensorFlowOnHost
from plugins.module_utils._in_env import kfd_probe, startup, tensorflow_probe
from plugins.module_utils._install.rocm import rocm_proof
from plugins.module_utils._install.rocm.access import DeviceAccess
from plugins.module_utils._verify import rocm
from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._formats.mirrors import Mirrors
from tests.lab.hardware import RX_480, RX_580, RX_6700_XT, Card
from tests.unit.planning import plan, refusal, warning_codes

CATALOG = Catalog.load()
NOBLE = {"os": "ubuntu 24.04", "kernel": "6.8.0"}
CARD = {"name": "MI210", "address": "0000:05:00.0"}
OURS = {"installed_by_us": ["amdgpu"]}
DRIVEN = {"amdgpu_driver": {"compute_nodes": [CARD["address"]]}}


def options(by="rocm_driver", version="auto", **run):
    return {
        "run": {"by": by, **{f"rocm_driver_{name}": value for name, value in run.items()}},
        "rocm_driver_version": version,
    }


def parts(*gpus, host=NOBLE, **details):
    return plan(*gpus, host=host, options=options(**details))["internal"]


def url(repository):
    return Mirrors(None).locate(repository)["url"]


@pytest.mark.parametrize(
    ("system", "version", "libraries", "suite", "driver"),
    [
        ("ubuntu 22.04", "5.7", "repo.radeon.com/rocm/apt/5.7", "jammy", "amdgpu/5.7/ubuntu"),
        ("ubuntu 20.04", "5.1", "repo.radeon.com/rocm/apt/5.1.3", "ubuntu", "amdgpu/22.10.3/ubuntu"),
        ("debian 13", "7.2", "repo.radeon.com/rocm/apt/7.2", "noble", "amdgpu/30.30/ubuntu"),
        ("ubuntu 24.04", "7.2.4", "repo.radeon.com/rocm/apt/7.2.4", "noble", "amdgpu/30.30/ubuntu"),
        ("rocky 9.6", "7.0", "repo.radeon.com/rocm/el9/7.0/main", "", "amdgpu/30.10/el/9.6/main/x86_64"),
        ("rhel 8.10", "5.7", "repo.radeon.com/rocm/rhel8/5.7/main", "", "amdgpu/5.7/rhel/8.8/main/x86_64"),
        ("rocky 9.8", "7.2", "repo.radeon.com/rocm/el9/7.2/main", "", "amdgpu/30.30/el/9.7/main/x86_64"),
        ("rocky 9.2", "7.2", "repo.radeon.com/rocm/el9/7.2/main", "", "amdgpu/30.30/el/9.4/main/x86_64"),
        ("ubuntu 26.04", "7.14", "repo.amd.com/rocm/packages-multi-arch/ubuntu2604", "stable", "amdgpu/31.50/ubuntu"),
        (
            "rhel 10.1",
            "7.14",
            "repo.amd.com/rocm/packages-multi-arch/rhel10/x86_64",
            "stable",
            "amdgpu/31.40.1/el/10/main/x86_64",
        ),
        ("ubuntu 26.04", "10.0", "stable.repo.amd.com/rocm/core/packages/ubuntu2604", "stable", "amdgpu/31.50/ubuntu"),
    ],
)
def test_the_repositories_are_those_of_amds_instructions(system, version, libraries, suite, driver):
    found = parts("MI210", host={"os": system}, version=version, dkms=True)
    repository = found["rocm"]["releases"][0]["repository"]
    assert (url(repository), repository["suite"], repository["priority"]) == (f"https://{libraries}", suite, 600)
    assert url(found["rocm_driver"]["sources"][0]["repositories"][0]) == f"https://repo.radeon.com/{driver}"


def test_the_manuals_table_of_cards_is_what_the_planner_gives():
    page = (Path(__file__).parents[2] / "docs/reference/amd.md").read_text()
    rows = re.findall(r"\| (gfx\d[\w, ]+) \| (\S+) \|", page)
    assert len(rows) == 10
    jammy = {"host": {"os": "ubuntu 22.04", "kernel": "5.15.0"}, "options": options("site")}
    for target, series in ((target, series) for targets, series in rows for target in targets.split(", ")):
        if series == "none":
            assert refusal(target, **jammy).code.startswith("rocm-for-")
        else:
            assert plan(target, **jammy)["rocm"]["version"].startswith(series), target


def test_every_installable_release_has_rccl_and_miopen_and_no_word_left_unfilled():
    for row in (each for each in CATALOG.rocm.values() if each.line):
        system = next(each for each in row.systems if each.startswith("ubuntu"))
        planned = plan(
            "gfx908" if "gfx908" in row.targets and row.driver else row.targets[-1 if row.driver else 1],
            host={"os": system},
            options=options("site", row.version, libraries=True, sdk=True, opencl=True),
        )
        (release,) = planned["internal"]["rocm"]["releases"]
        assert {"lib/librccl.so*", "lib/libMIOpen.so*"} <= {part["file"] for part in release["parts"]}
        text = json.dumps([release, planned["environments"][0]["internal"]["recipe"]["wheel_sources"]])
        assert not any(word in text for word in ("FULL", "SERIES", "RELEASE", "SUITE", "TARGET", "MAJOR"))


@pytest.mark.parametrize(
    ("gpu", "facts", "dkms", "origin"),
    [
        ("RX 7900 XTX", NOBLE, "auto", "kernel"),
        ("RX 9070", NOBLE, "auto", "31.70"),
        ({"name": "RX 9070", "address": CARD["address"]}, {**NOBLE, **DRIVEN}, "auto", "kernel"),
        ("RX 7900 XTX", NOBLE, "Yes", "31.70"),
        ("RX 9070", NOBLE, False, "kernel"),
        ("RX 7900 XTX", {**NOBLE, **OURS, "amdgpu_installed": "6.16.6-2255209.24.04"}, "auto", "31.70"),
    ],
)
def test_dkms_only_where_the_kernel_is_not_enough_or_when_asked(gpu, facts, dkms, origin):
    assert parts(gpu, host=facts, dkms=dkms)["rocm_driver"]["sources"][0]["origin"] == origin


@pytest.mark.parametrize(
    ("gpu", "enough", "too_old"),
    [("MI300X", "6.16.6", "6.12.12"), ("RX 6800", "6.12.12", "5.18.13"), ("RX 7900 XTX", "6.19.4", "6.16.6")],
)
def test_our_dkms_driver_is_replaced_only_if_it_is_too_old_for_the_release(gpu, enough, too_old):
    def action(module):
        return parts(gpu, host={**NOBLE, **OURS, "amdgpu_installed": f"{module}-1.24.04"})["rocm_driver"]["action"]

    assert (action(enough), action(too_old)) == ("keep", "install")


def test_without_dkms_an_installed_driver_stays_and_gets_a_release_that_runs_on_it():
    facts = {**NOBLE, **OURS, "amdgpu_installed": "6.12.12-1.24.04"}
    planned = plan("MI300X", host=facts, options=options(dkms=False))
    assert (planned["internal"]["rocm_driver"]["hands_off"], planned["rocm"]["version"]) == (True, "7.2")
    reasons = " ".join(plan("MI300X", host=facts, options=options())["reasons"])
    assert re.search(r"amdgpu 6\.12\.12 is too old .* is to be replaced .*set rocm_driver_dkms: false", reasons)
    refused = refusal("MI300X", host=facts, options=options(version="10.2", dkms=False))
    assert "rocm_driver_dkms: false keeps the installed one" in refused.message


def test_a_patch_release_serves_only_the_cards_that_it_had():
    assert parts("MI210", version="6.4.0")["rocm"]["releases"][0]["version"] == "6.4.0"
    assert parts("RX 9070", version="6.4.3")["rocm"]["releases"][0]["version"] == "6.4.3"
    assert refusal("RX 9070", host=NOBLE, options=options(version="6.4.0")).code == "rocm-for-gpu"
    assert refusal("MI300X", host=NOBLE, options=options("site", "10.2.5")).code == "unknown-rocm"


def test_the_role_alone_leaves_the_core_sdk_to_the_environments_beside_a_classic_release():
    facts = {**NOBLE, "rocm_releases": [{"version": "7.2.0", "path": "/opt/rocm-7.2.0"}]}
    assert parts("RX 7900 XTX", host=facts)["rocm"]["releases"] == []


@pytest.mark.parametrize(("own_nodes", "mode"), [(True, 0o666), (False, 0o660)])
def test_a_containers_nodes_keep_their_hosts_mode(tmp_path, monkeypatch, own_nodes, mode):
    node = tmp_path / "kfd"
    node.touch()
    node.chmod(0o660)
    monkeypatch.setattr(DeviceAccess, "_nodes", lambda _: [node])
    DeviceAccess(Sysroot(tmp_path), Mock(), act=True, own_nodes=own_nodes).grant([], everyone=True)
    assert node.stat().st_mode & 0o777 == mode
    assert parts("MI100", host={**NOBLE, "container": None if own_nodes else "lxc"})["rocm"]["own_nodes"] == own_nodes


def test_building_nvidias_driver_for_an_image_gives_a_container_no_say_over_amds_nodes():
    asked = {**options("site"), "nvidia_driver_kernel": "6.8.0-51-generic"}
    assert not plan("MI100", host={**NOBLE, "container": "docker"}, options=asked)["internal"]["rocm"]["own_nodes"]


def test_site_leaves_rocm_to_the_environment_where_it_comes_as_wheels():
    planned = plan("MI300X", host=NOBLE, options=options("site"))
    assert planned["environments"][0]["requirements"] == [
        "tensorflow-rocm==2.21.0+rocm10.2.0",
        "rocm[libraries,device-gfx942]==10.2.0",
        "tensorboard",
    ]
    assert planned["internal"]["rocm"]["releases"] == []
    assert parts("MI300X")["rocm"]["releases"][0]["packages"] == ["amdrocm10.2-gfx942"]


def test_the_role_alone_takes_the_rocm_of_the_environments_to_come():
    planned = plan("MI210", host=NOBLE, options=options(), version="2.16")
    assert (planned["rocm"]["version"], planned["environments"]) == ("6.4.2", [])


def test_tensorflow_alone_takes_an_installed_rocm_or_names_the_role():
    card, alone = {**CARD, "name": "MI100"}, options("tensorflow")
    refused = refusal(card, host={**NOBLE, **DRIVEN}, options=alone)
    assert (refused.code, "add the rocm_driver role" in refused.message) == ("rocm-missing", True)
    installed = {"rocm_releases": [{"version": "6.4.3", "path": "/opt/rocm-6.4.3"}]}
    recipe = plan(card, host={**NOBLE, **DRIVEN, **installed}, options=alone)["environments"][0]["internal"]["recipe"]
    assert (recipe["rocm"]["folder"], recipe["wheel_sources"][0]["path"]) == (
        "/opt/rocm-6.4.3",
        "rocm/manylinux/rocm-rel-6.4.2",
    )
    assert refusal(card, host={**NOBLE, **installed}, options=alone).code == "amdgpu-missing"


def test_a_container_gets_libraries_and_no_kernel_driver_unless_a_kernel_is_named():
    facts = {**NOBLE, "container": "docker"}
    assert (parts("MI100", host=facts)["rocm_driver"], len(parts("MI100", host=facts)["rocm"]["releases"])) == (None, 1)
    assert parts("MI355X", host=facts, kernel="6.8.0-51-generic")["rocm_driver"]["kernel"] == "6.8.0-51-generic"


@pytest.mark.parametrize(
    ("gpus", "facts", "code", "phrase"),
    [
        (["RX 5700"], {}, "rocm-for-gpu", "gfx1010"),
        ([], {"virtual_machine": True}, "no-gpu", "no GPU is passed through"),
        (["MI210"], {"memory_mb": 2900}, "memory", "3000 MB"),
        (["MI100"], {"privileged": False}, "rocm-missing", "--become"),
        (["MI300X"], {"privileged": False}, "rocm-missing", "--become"),
        (["RX 580"], {"os": "ubuntu 20.04", "kernel": "5.15.0"}, "rocm-for-os", "not on 5.15.0"),
        (["RX 580"], {"os": "ubuntu 18.04", "kernel": "4.15.0"}, "rocm-kernel", "a kernel from 4.17 before 5.5"),
        (
            [{"name": "RX 580", "pcie_atomics": False}],
            {"os": "ubuntu 20.04", "kernel": "5.4.0"},
            "pcie-atomics",
            "move the card",
        ),
    ],
)
def test_the_checks_before_any_change(gpus, facts, code, phrase):
    refused = refusal(*gpus, host={**NOBLE, **facts}, options=options())
    assert (refused.code, phrase in refused.message) == (code, True)


@pytest.mark.parametrize("name", ["RX 480", "RX 550", "RX 580"])
def test_a_polaris_owner_on_a_current_os_gets_the_options(name):
    refused = refusal(name, host=NOBLE, options=options("site"))
    assert "Ubuntu 20.04 with its original kernel 5.4" in refused.message
    offered = [each["environments"][0] for each in refused.alternatives]
    assert [(each.get("runtime"), each["accelerator"]) for each in offered] == [("container", "auto"), (None, "cpu")]


@pytest.mark.parametrize("losses", [[1.0, float("nan")], [float("nan")] * 2, [1.0, 1.0]])
def test_a_nan_loss_fails_verification(losses):
    with pytest.raises(tensorflow_probe.ProbeError, match="did not fall"):
        tensorflow_probe.TensorFlowProbe([], ["RX 580"], False, True)._falling(losses)


def test_the_fused_targets_are_diagnosed():
    log = (
        "Ignoring visible gpu device (device: 0, name: Radeon RX 7900 XTX, pci bus id: 0000:03:00.0) with AMDGPU "
        "version : gfx1100. The supported AMDGPU versions are gfx1030gfx1100, gfx900, gfx906, gfx908, gfx90a."
    )
    assert "does not accept gfx1100, since its list of targets lacks a comma" in TensorFlowOnHost().explain(
        "listing", log
    )
    assert "comma" not in TensorFlowOnHost().explain("listing", log.replace("gfx1030gfx1100", "gfx1030"))


def test_the_hiding_of_an_integrated_gpu_is_a_warning():
    assert warning_codes(plan("RX 6600", "1002:15d8", host=NOBLE)) == ["igpu-hidden", "gfx-override"]


def bridge(hardware, path, kind, capabilities, control=0):
    config = bytearray(256)
    config[0x34], config[0x40], config[0x41], config[0x58], config[0x5A] = 0x40, 0x01, 0x58, 0x10, kind << 4 | 2
    struct.pack_into("<IH", config, 0x58 + 0x24, capabilities, control)
    hardware.write(f"sys/devices/pci0000:00/{path}/config", bytes(config))
    link(hardware, path)


def link(hardware, path):
    folder = hardware.root / f"sys/devices/pci0000:00/{path}"
    folder.mkdir(exist_ok=True)
    (hardware.root / "sys/bus/pci/devices" / folder.name).symlink_to(folder)


@pytest.mark.parametrize(
    ("root_port", "switch", "control", "carries"),
    [(0x180, 0x40, 0, True), (0x180, 0, 0, False), (0x180, 0x40, 0x80, False), (0x080, 0x40, 0, False)],
)
def test_atomics_must_pass_every_bridge(hardware, root_port, switch, control, carries):
    bridge(hardware, "0000:00:01.2", 4, root_port)
    bridge(hardware, "0000:00:01.2/0000:01:00.0", 5, switch, control)
    bridge(hardware, "0000:00:01.2/0000:01:00.0/0000:02:01.0", 6, 0x40)
    link(hardware, "0000:00:01.2/0000:01:00.0/0000:02:01.0/0000:03:00.0")
    hardware.plug("0000:03:00.0", RX_580)
    assert host.hardware(Sysroot(hardware.root))["gpus"][0]["pcie_atomics"] is carries


def test_only_the_card_in_the_wrong_slot_is_named(hardware):
    bridge(hardware, "0000:00:1c.0", 4, 0)
    link(hardware, "0000:00:1c.0/0000:04:00.0")
    hardware.plug("0000:01:00.0", RX_480).plug("0000:04:00.0", RX_580).load_amdgpu(rejected=["0000:04:00.0"])
    root = Sysroot(hardware.root)
    facts = host.hardware(root)
    assert rocm.without_node(root, facts["gpus"]).startswith(
        "The slot of 1002:67df at 0000:04:00.0 does not support PCIe atomics"
    )
    refused = refusal(*facts["gpus"], host={"os": "ubuntu 20.04", "kernel": "5.4.0"})
    assert ["0000:04:00.0" in refused.message, "0000:01:00.0" in refused.message] == [True, False]


def test_a_card_that_a_jobs_cgroup_denies_is_not_blamed(hardware, monkeypatch):
    hardware.plug("0000:01:00.0", RX_480).load_amdgpu(rejected=["0000:01:00.0"])
    root = Sysroot(hardware.root)
    cards = host.hardware(root)["gpus"]
    assert "does not list" in rocm.without_node(root, cards)
    monkeypatch.setattr(grant, "is_denied", lambda root, node: node == "/dev/kfd")
    monkeypatch.setattr(rocm_proof, "Sysroot", lambda: root)
    assert rocm.without_node(root, cards) is None
    assert (
        rocm_proof.prove([], ["0000:01:00.0"], Account.current()) == "this process's device cgroup denies 0000:01:00.0"
    )


def test_any_configuration_space_gives_an_answer_and_a_short_one_none(hardware):
    bridge(hardware, "0000:00:01.2", 4, 0x180)
    link(hardware, "0000:00:01.2/0000:03:00.0")
    generator, root = random.Random(5), Sysroot(hardware.root)
    for _ in range(300):
        config = generator.randbytes(generator.choice([0, 64, 256, 4096]))
        hardware.write("sys/bus/pci/devices/0000:00:01.2/config", config)
        assert amd.atomics(root, "0000:03:00.0") in ((None, True, False) if len(config) > 64 else (None,))


def test_releases_of_both_lines_are_found_once(hardware):
    hardware.write("opt/rocm-6.4.2/.info/version", "6.4.2-120\n")
    hardware.write("opt/rocm/core-10.2/.info/version", "10.2.0\n")
    (hardware.root / "opt/rocm/core-10").symlink_to("core-10.2")
    assert [each["path"] for each in amd.releases(Sysroot(hardware.root))] == ["/opt/rocm-6.4.2", "/opt/rocm/core-10.2"]


def test_a_kernel_too_old_to_name_targets_still_lists_its_cards(hardware):
    hardware.plug("0000:01:00.0", Card("1002:67df"), "amdgpu")
    hardware.write("sys/class/kfd/kfd/topology/nodes/1/properties", "simd_count 144\nlocation_id 256\n")
    assert amd.compute_nodes(Sysroot(hardware.root)) == {"0000:01:00.0": None}


def test_a_full_card_is_busy_and_not_broken(hardware):
    hardware.plug("0000:01:00.0", RX_6700_XT).load_amdgpu().write("sys/class/kfd/kfd/proc/77/pasid")
    root = Sysroot(hardware.root)
    assert occupancy.busy(root, ["0000:01:00.0"]) == []
    hardware.write("sys/bus/pci/devices/0000:01:00.0/mem_info_vram_used", str(12000 * 2**20))
    assert occupancy.busy(root, ["0000:01:00.0"]) == ["0000:01:00.0 has only 288 MB free (process 77)"]


@pytest.mark.parametrize(("entries", "chosen"), [("1,0", "ba"), ("GPU-B", "b"), ("0,7,1", "a"), ("", "")])
def test_rocr_visible_devices(entries, chosen):
    found = kfd_probe.visible([{"uuid": "GPU-a"}, {"uuid": "GPU-b"}], entries)
    assert "".join(each["uuid"][-1] for each in found) == chosen


@pytest.mark.parametrize(("kind", "moved"), [("nfs4", True), ("lustre", True), ("ext4", False)])
def test_miopens_caches_leave_a_network_home(kind, moved):
    mounts = ["/dev/sda / xfs rw 0 0", f"server:/h /home {kind} rw 0 0", "server:/a /home/al nfs rw 0 0"]
    assert startup.is_on_the_network("/home/alice", mounts) == moved
