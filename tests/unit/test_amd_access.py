"""A site's own udev rule for AMD's GPUs is never loosened, and the plan says who gets access."""

import os

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import host
from plugins.module_utils._install.rocm import access
from plugins.module_utils._system import ledger
from tests.lab.hardware import RX_6700_XT
from tests.lab.system_roles import rocm_settings
from tests.unit.planning import plan

# As AMD's installation guide has it for a group of users.
FOR_A_GROUP = (
    'KERNEL=="kfd", GROUP="devteam", MODE="0660"\nSUBSYSTEM=="drm", KERNEL=="renderD*", GROUP="devteam", MODE="0660"\n'
)
FILE = "etc/udev/rules.d/70-amdgpu.rules"


@pytest.fixture
def gpus(hardware, monkeypatch):
    hardware.plug("0000:01:00.0", RX_6700_XT).load_amdgpu()
    hardware.nodes = [hardware.root / "dev/kfd", hardware.root / "dev/dri/renderD128"]
    for node in hardware.nodes:
        node.chmod(0o660)
    monkeypatch.setattr(access.DeviceAccess, "_nodes", lambda _: hardware.nodes)
    monkeypatch.setattr(access, "_RULE", str(hardware.root / "our.rules"))
    monkeypatch.setattr(ledger, "FOLDER", hardware.root / "var/lib/gpulab")
    return hardware


def role(gpus):
    return access.DeviceAccess(Sysroot(gpus.root), ledger.Ledger.of("rocm"), act=True, own_nodes=True)


def modes_after_a_default_run(gpus):
    role(gpus).grant([], everyone=rocm_settings()["everyone"])
    return [node.stat().st_mode & 0o777 for node in gpus.nodes]


@pytest.mark.parametrize(
    "rule",
    [
        FOR_A_GROUP,
        FOR_A_GROUP.replace("\n", "\r\n"),
        'SUBSYSTEM=="kfd", \\\n  GROUP="render", MODE:="660"',
        'KERNEL=="kfd|renderD[0-9]*", OWNER="alice"',
        'SUBSYSTEM=="drm",KERNEL=="renderD129",ATTRS{vendor}=="0x1002",GROUP="lab"',
        'KERNEL=="renderD129", MODE="0660"\nKERNEL=="renderD128", MODE="0666"',
        'SUBSYSTEM=="drm", KERNEL!="card*", GROUP="lab"',
    ],
)
def test_a_sites_rule_stands(gpus, rule):
    gpus.write(FILE, rule)
    assert modes_after_a_default_run(gpus) == [0o660, 0o660]
    assert not (gpus.root / "our.rules").exists()


@pytest.mark.parametrize(
    "rule",
    [
        '# KERNEL=="kfd", MODE="0600"',
        'SUBSYSTEM=="usb", MODE="0660"\nKERNEL=="card*", SUBSYSTEM=="drm", GROUP="video"',
        'KERNEL=="renderD*", DRIVERS=="xocl", MODE="0660"',
        'SUBSYSTEM=="drm", KERNEL=="renderD*", MODE="0666"',
        'SUBSYSTEM=="drm", ATTRS{vendor}=="0x8086", GROUP="video", MODE="0660"',
        'SUBSYSTEM=="drm", KERNEL!="renderD*", GROUP="video"',
        'KERNEL=="kfd", TAG+="uaccess"',
        'KERNEL=="kfd", GROUP="video", MODE="0660"',  # What amdgpu-dkms installs.
    ],
)
def test_other_rules_are_no_reason_to_keep_the_gpus_closed(gpus, rule):
    gpus.write(FILE, rule)
    gpus.write("usr/src/amdgpu-6.12.12-1/dkms.conf")
    assert modes_after_a_default_run(gpus) == [0o666, 0o666]


def test_a_rule_that_comes_later_takes_the_place_of_ours(gpus):
    assert modes_after_a_default_run(gpus) == [0o666, 0o666]
    gpus.write(FILE, 'KERNEL=="kfd", MODE="0600"')
    assert modes_after_a_default_run(gpus) == [0o600, 0o660]
    assert not (gpus.root / "our.rules").exists()


def test_everyone_is_refused_only_over_a_rule_that_restricts(gpus):
    gpus.write(FILE, 'KERNEL=="kfd", MODE="0666"')
    role(gpus).require_permission_to_open()
    gpus.write(FILE, FOR_A_GROUP)
    with pytest.raises(StackError, match=f"own rule in /{FILE} restricts"):
        role(gpus).require_permission_to_open()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_under_a_sites_rule_nobody_verifies_as_a_member_of_its_group(gpus):
    os.chown(gpus.nodes[0], 0, 4321)
    assert access.witness(Sysroot(gpus.root)).extra_groups == ()
    gpus.write(FILE, FOR_A_GROUP)
    assert access.witness(Sysroot(gpus.root)).extra_groups == (4321,)


@pytest.mark.parametrize(
    ("rule", "run", "said"),
    [
        ("", {}, "Every user of the host may open the GPUs."),
        ("", {"rocm_driver_users": ["alice"]}, "Only the groups render and video may open the GPUs; the users in"),
        ('KERNEL=="kfd", MODE="0666"', {}, "Every user of the host may open the GPUs."),
        (FOR_A_GROUP, {}, f"Access to the GPUs stays limited to the groups that /{FILE} allows."),
    ],
)
def test_the_plan_says_who_gets_access(gpus, rule, run, said):
    gpus.write(FILE, rule)
    facts = {**host.software(Sysroot(gpus.root)), "privileged": True}
    assert said in " ".join(plan("MI210", host=facts, options={"run": {"by": "site", **run}})["reasons"])
