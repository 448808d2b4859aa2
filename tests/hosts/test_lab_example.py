"""examples/lab as it is shipped, with the commands of its README. Its hosts, mirror and git server are the lab's."""

import json

import pytest

from tests.lab import mirror, tiny_channel
from tests.lab.example_lab import Lab
from tests.lab.hardware import H100, T4

MIRROR_PASSWORD = "p@ss/hunter2 #1"  # What the example's vault holds.


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def login(lab, new_host, tmp_path_factory):
    host, folder = new_host(12), tmp_path_factory.mktemp("mirror")
    tiny_channel.publish(folder / "conda/conda-forge", "1.0", "rclone")
    authority, tls = mirror.certificate(folder, host.gateway)
    host.write("/etc/ssl/certs/ca-certificates.crt", authority.read_text())
    with mirror.serving(folder, host.gateway, login=f"lab:{MIRROR_PASSWORD}", tls=tls) as server:
        lab.connect("login-01", host, lab_mirror=server.url.removeprefix("https://"))
        yield host


@pytest.fixture(scope="module")
def server(lab, new_host):
    def fit(made):
        made.plug("0000:01:00.0", H100).plug("0000:02:00.0", H100).plug("0000:03:00.0", T4).load_nvidia_driver()

    host = new_host(12, hardware=fit)
    lab.connect("train-02", host, gpu_host_mirrors={}, pytorch_packages=[])  # Trying packages out is slow.
    return host


def test_check_mode_plans_each_kind_of_host_and_changes_none(lab, login, server):
    run = lab.run("ansible-playbook lab.yml --check --diff --limit login-01,train-02")
    run.says("+GPU: H100", "+This host has no GPU.", "TASK [gpulab.stack.nvidia_driver", "PyTorch 2.")
    for host in (login, server):
        assert host.out("ls -d /scratch /opt/gpulab/envs/* 2>/dev/null; true") == ""


def test_the_collections_playbooks_plan_the_same_frameworks(lab, login, server):
    run = lab.run("ansible-playbook gpulab.stack.plan --become --limit login-01,train-02")
    run.says("build pytorch", "build tools")
    assert "build tensorflow" not in run.output


def test_it_sets_up_the_login_node_from_the_mirror_with_the_vaulted_password(lab, login):
    run = lab.run("ansible-playbook lab.yml --limit login-01 -v")
    assert "hunter2" not in run.output
    assert login.out("rclone version", "alice") == "1.0"
    assert login.out("stat -c %a /scratch; head -1 /etc/motd") == "1777\nThis host has no GPU."


@pytest.mark.parametrize("core", ["oldest", "newest"])
def test_one_task_groups_hosts_with_several_kinds_of_card_or_none(lab, login, server, oldest_core, core):
    group = {"ansible.builtin.import_role": {"name": "gpulab.stack.gpu_host", "tasks_from": "groups"}}
    show = {"ansible.builtin.debug": {"msg": "{{ inventory_hostname }} is in {{ group_names | join(' ') }}."}}
    plays = [{"hosts": "all", "tasks": [group]}, {"hosts": "gpu_model_t4:gpu_none", "tasks": [show]}]
    (lab.folder / "groups.yml").write_text(json.dumps([{**play, "gather_facts": False} for play in plays]))
    run = lab.run(
        "ansible-playbook groups.yml --check --limit login-01,train-02", oldest_core if core == "oldest" else None
    )
    run.says(
        "login-01 is in gpu_none login.",
        "train-02 is in gpu_capability_7_5 gpu_capability_9_0 gpu_model_h100 gpu_model_t4 gpu_vendor_nvidia training.",
    )
    assert (run.changed, "Invalid characters" in run.output) == (0, False)


@pytest.mark.slow
def test_a_workstation_gets_a_real_pytorch_and_a_second_run_changes_nothing(lab, new_host):
    desk = new_host(12)
    lab.connect("desk-02", desk, gpu_host_mirrors={})
    lab.run("ansible-playbook lab.yml --limit desk-02")
    code = "import matplotlib, torch, torchvision; print(int(torch.ones(3).sum()))"
    assert desk.python("/opt/gpulab/envs/pytorch/bin/python", code) == "3"
    assert lab.run("ansible-playbook lab.yml --limit desk-02").changed == 0
