"""A Debian server's life, from where converge left it: driver 580.82.07, and CUDA 12.9 beside 13.0."""

import json

import pytest

from plugins.module_utils._in_env import driver_probe
from tests.lab import ansible
from tests.lab.images import docker
from tests.lab.servers import JOB, Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def host(folder):
    return Server("gpulab-debian", folder)


def hook_log(host):
    return host.run("cat /var/log/hooks && rm /var/log/hooks", check=False).stdout.splitlines()


def test_nouveau_gave_way_without_a_reboot_and_is_barred_from_the_initramfs(host):
    assert "Open Kernel Module for x86_64  580.82.07" in host.loaded
    assert host.boots == 1
    assert "etc/modprobe.d/gpulab-nouveau.conf" in host.out("lsinitramfs /boot/initrd.img-*")
    assert "xserver" not in host.out("dpkg --list")


def test_after_a_boot_an_ordinary_user_finds_the_cards_ready(host):
    host.reboot()
    assert host.out("nvidia-smi --query-gpu=driver_version,persistence_mode", "alice") == "580.82.07, Enabled"
    assert host.out("systemctl is-active nvidia-persistenced; ls /sys/module | grep ^n").split() == [
        "active",
        "nvidia",
        "nvidia_uvm",
    ]


def test_an_upgrade_of_the_system_moves_no_part_of_the_driver(host):
    host.run("apt-get update && apt-get --yes dist-upgrade")
    assert "595.45.04" in host.out("apt-cache madison libcuda1")
    assert host.driver_versions == {"580.82.07-1"}


def test_an_entry_of_ours_that_stopped_apt_is_mended_under_a_running_job(host, driver, vendor):
    """Release 1.0.0 named the address in the entry itself. The second entry is the one that cuda-keyring brings."""
    url, keyring = f"{vendor.url}/nvidia/debian12/x86_64/", "/usr/share/keyrings/cuda-archive-keyring.asc"
    host.run(f"sed -i 's|^URIs:.*|URIs: {url}|' /etc/apt/sources.list.d/gpulab-nvidia.sources")
    host.run(f"rm /var/lib/gpulab/checksums && cp /etc/apt/keyrings/gpulab-nvidia.asc {keyring}")
    host.write("/etc/apt/sources.list.d/cuda.list", f"deb [signed-by={keyring}] {url} /\n")
    assert "Conflicting values" in host.run("apt-get update", check=False).stderr
    with host.job():
        driver(host, branch=595).failed_with("The host is busy")
    host.run("apt-get update --error-on=any && rm /etc/apt/sources.list.d/cuda.list && apt-get update --error-on=any")


def test_login_shells_and_the_loader_find_the_default_toolkit(host):
    assert "release 12.9" in host.out("bash -lc 'nvcc --version'", "alice")
    assert "/usr/local/cuda/lib64/libcudnn.so.9" in host.out("ldconfig -p")


def test_the_real_ptxas_accepts_the_kernel_that_proves_a_driver(host):
    host.write("/tmp/proof.ptx", driver_probe.KERNEL)
    for version, code in (("12.9", "sm_50"), ("13.0", "sm_120")):
        host.run(f"/usr/local/cuda-{version}/bin/ptxas -arch={code} -o /dev/null /tmp/proof.ptx")


def test_gpu_facts_reports_the_toolkits(host):
    steps = [
        {"gpulab.stack.gpu_facts": {}},
        {"copy": {"content": "{{ ansible_facts.gpulab | to_json }}", "dest": "/tmp/facts"}},
    ]
    ansible.tasks(host, steps).succeeded()
    assert json.loads(host.out("cat /tmp/facts"))["cuda_toolkits"] == [
        {"version": "12.9", "path": "/usr/local/cuda-12.9", "default": True, "cudnn": "9.14.0", "nccl": "2.27.7"},
        {"version": "13.0", "path": "/usr/local/cuda-13.0", "default": False, "cudnn": "9.14.0", "nccl": "2.28.3"},
    ]


def test_cards_that_cannot_compute_fail_both_proofs(host, driver, toolkit):
    driver(host, verify="compute").failed_with("cuDevicePrimaryCtxRetain returned 801")
    toolkit(host, verify="compute").failed_with("Running a kernel with /usr/local/cuda-12.9 failed")


def test_cudnn_comes_from_the_users_archive(host, toolkit, vendor, tmp_path):
    archive = tmp_path / "my cudnn.tar.xz"
    docker("cp", f"{vendor.name}:/srv/www/cudnn.tar.xz", archive)
    assert "compiled a kernel for sm_86" in toolkit(host, cudnn_archive=str(archive)).succeeded().output
    assert host.out("cd /usr/local/cuda/lib64 && echo libcudnn.so.9.*") == "libcudnn.so.9.8.0"
    assert toolkit(host, cudnn_archive=str(archive)).succeeded().changed == 0


def test_a_library_that_a_job_has_loaded_or_an_admin_put_there_is_not_replaced(host, toolkit):
    load = "import ctypes, time; ctypes.CDLL('libcudnn.so.9'); time.sleep(600)"
    with host.job(f'exec python3 -c "{load}"') as job:
        toolkit(host, cudnn="9.14").failed_with(f"CUDA 12.9 is in use by process {job}")
    host.run('cp -a /var/lib/gpulab/cuda_toolkit.json /tmp && sed -i \'s/"cudnn":/"other":/\' /var/lib/gpulab/cuda*')
    toolkit(host, cudnn="9.14").failed_with("has a cuDNN 9.8.0 that this role did not put there")
    host.run("mv /tmp/cuda_toolkit.json /var/lib/gpulab")


def test_the_default_toolkit_changes_and_one_goes(host, toolkit):
    toolkit(host, version="13.0").succeeded()
    toolkit(host, version=12.9, state="absent").succeeded()
    assert "release 13.0" in host.out("bash -lc 'nvcc --version'", "alice")
    assert host.out("echo /usr/local/cuda-*") == "/usr/local/cuda-13.0"


def test_a_newer_patch_release_is_taken_only_when_asked(host, driver, hooks):
    before = host.snapshot()
    assert driver(host, branch=580, **hooks).succeeded().changed == 0
    assert (host.snapshot(), hook_log(host)) == (before, [])

    host.run("apt-get install --yes libnvidia-encode1")
    host.write("/etc/cdi/nvidia.yaml", "stale")
    host.write("/usr/bin/nvidia-ctk", '#!/bin/sh\nls /usr/lib/*/libcuda.so.5* > "${3#--output=}"\n')
    host.run("chmod +x /usr/bin/nvidia-ctk")
    driver(host, update=True, **hooks).succeeded()
    assert "580.95.05" in host.loaded
    assert host.driver_versions == {"580.95.05-1"}
    assert "libnvidia-encode1" in host.out("apt-mark showhold")
    assert host.out("cat /etc/cdi/nvidia.yaml").endswith("libcuda.so.580.95.05")
    assert hook_log(host) == ["before 580.82.07", "after 580.95.05"]
    assert driver(host, update=True).succeeded().changed == 0


def test_a_busy_host_is_left_alone_and_each_cause_is_named(host, driver, hooks):
    before, check = host.snapshot(), "echo 'a demo runs'; false"
    with host.job() as job, host.job("exec -a 'slurmstepd: [4711.batch]' sleep 600", "root"):
        run = driver(host, branch=595, gpu_host_idle_command=check, gpu_host_reboot=True, **hooks)
    run.failed_with(f"process {job} ('sleep', of alice) has /dev/nvidia0 open", "Slurm job 4711", "(a demo runs)")
    assert (host.snapshot(), hook_log(host)) == (before, [])


def test_a_host_that_was_drained_in_vain_is_resumed(host, driver, hooks):
    with host.job():
        driver(host, branch=595, gpu_host_wait="3s", **hooks).failed_with("gpu_host_wait ran out")
    assert (host.driver_versions, hook_log(host)) == ({"580.95.05-1"}, ["before 580.95.05", "after 580.95.05"])


def test_a_run_waits_for_the_job_and_keeps_a_second_admin_out(host, driver, start_role):
    boots = host.boots
    with host.job():
        first = start_role("nvidia_driver", host, branch=595, gpu_host_wait="2m")
        assert any("Waiting for up to" in line for line in first.stdout)
        driver(host, branch=570).failed_with("Another run (", "@")
    ansible.finish(first).succeeded()
    assert "595.45.04" in host.loaded
    assert (host.driver_versions, host.boots) == ({"595.45.04-1"}, boots)


def test_a_downgrade_to_the_other_flavour_stops_and_starts_a_named_service(host, driver):
    host.write("/etc/systemd/system/ollama.service", f"[Service]\nExecStart=/bin/sh -c '{JOB}'\n")
    host.run("systemctl start ollama")
    driver(host, branch="570", flavor="proprietary", services="ollama").succeeded()
    assert "x86_64 Kernel Module  570.195.03" in host.loaded
    assert host.driver_versions == {"570.195.03-1"}
    host.run("systemctl is-active ollama && systemctl stop ollama")


def test_someone_elses_broken_package_stops_the_change_before_the_driver_is_touched(host, driver):
    control = "Package: other\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n"
    host.write("/tmp/other/DEBIAN/control", control)
    host.write("/tmp/other/DEBIAN/postinst", "#!/bin/sh\nfalse\n")
    host.run("cd /tmp && chmod +x other/DEBIAN/postinst && dpkg-deb --build other && ! dpkg --install other.deb")
    run = driver(host, branch=595)
    host.run("dpkg --purge other")
    run.failed_with("The installation of other is broken")
    assert "570.195.03" in host.loaded


def test_a_mistyped_user_is_noticed_before_the_change(host, driver):
    driver(host, branch=595, verify_user="alcie").failed_with("There is no user 'alcie'")
    assert host.driver_versions == {"570.195.03-1"}


def test_a_failed_build_puts_the_old_driver_back_and_the_next_run_resumes_the_host(host, driver, hooks):
    driver(host, branch=590, **hooks).failed_with(
        "The module of 590.48.01 does not build", "gone_from_this_kernel", "570.195.03, is back in place and running"
    )
    assert "570.195.03" in host.loaded
    assert host.driver_versions == {"570.195.03-1"}
    assert host.out("dpkg --audit; apt-get check -qq") == ""
    assert hook_log(host) == ["before 570.195.03"]
    driver(host, **hooks).succeeded()
    assert hook_log(host) == ["after 570.195.03"]


def test_absent_removes_what_was_installed(host, driver, toolkit):
    host.run("apt-get purge --yes --allow-change-held-packages libnvidia-encode1; rm -r /etc/cdi /usr/bin/nvidia-ctk")
    # An earlier test left no checksums, as release 1.0.0 does, so the old pin was copied before it was replaced.
    host.run("rm -f /var/lib/gpulab/edited/00-gpulab-nvidia-driver.*")
    driver(host, state="absent").succeeded()
    assert host.loaded == ""
    assert "gpulab-nvidia.sources" in host.out("ls /etc/apt/sources.list.d")  # The toolkit still uses it.
    toolkit(host, state="absent").succeeded()
    assert (
        host.out(
            "find /etc /usr/src /usr/local /lib/modules /var/lib/gpulab /var/cache "
            "-name '*gpulab-*' -o -name 'nvidia*.ko*' -o -name 'cuda-*' -o -name 'nvidia_*.json'"
        )
        == ""
    )
    assert host.out("dpkg --list | grep -c -e nvidia -e cuda; apt-mark showhold") == "0"
    assert driver(host, state="absent").succeeded().changed == 0
