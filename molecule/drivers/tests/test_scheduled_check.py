"""The timer under real systemd, and the doctor, as a kernel update takes the driver away."""

import pytest

from tests.lab import ansible, checks, clinic
from tests.lab.hardware import T4
from tests.lab.servers import eventually

pytestmark = pytest.mark.slow
METRICS = "/var/lib/prometheus/node-exporter/gpulab.prom"
NEXT = "6.1.0-999-cloud-amd64"


@pytest.fixture(scope="module")
def host(new_server):
    return new_server("debian12", T4)


@pytest.fixture(scope="module")
def site(host, vendor):
    shared = {"gpu_host_mirrors": vendor.mirrors(), "tensorflow_verify": "listing", "tensorflow_version": "2.21.0"}
    return lambda *options, **variables: ansible.playbook("site", host, "--become", *options, **shared, **variables)


def checked(host):
    """A plain start would join a check that is still running with earlier settings."""
    host.run("systemctl restart gpulab-check.service", check=False)
    return checks.samples(host.run(f"cat {METRICS}", "nobody").stdout)


def doctor(host):
    return clinic.doctor(host, tensorflow_verify="listing")


def test_a_schedule_that_systemd_rejects_is_refused_before_any_change(host, site):
    before = host.snapshot()
    site(tensorflow_check_schedule="every hour").failed_with("tensorflow_check_schedule cannot be 'every hour'")
    site("--check", tensorflow_check_schedule="daily").succeeded()
    assert host.snapshot() == before
    doctor(host).is_only("no-driver")


def test_the_timer_writes_metrics_by_itself(host, site):
    site(tensorflow_check_schedule="daily").succeeded()
    eventually(lambda: host.run(f"test -s {METRICS}", check=False).returncode == 0)
    found = checked(host)
    assert (found["gpulab_check_success",], found["gpulab_verification_rung", "tensorflow"]) == (1, 4)
    assert site(tensorflow_check_schedule="Daily").succeeded().changed == 0
    assert site().succeeded().changed == 0
    doctor(host).is_healthy()


def test_a_new_schedule_takes_effect(host, site):
    site(tensorflow_check_schedule="Mon..Fri 06:00").succeeded()
    assert "Mon..Fri *-*-* 06:00:00" in host.out("systemctl show --property=TimersCalendar gpulab-check.timer")


def test_a_kernel_without_the_module_shows_before_the_reboot_and_after_it(host):
    host.run(f"mkdir /lib/modules/{NEXT} && touch /boot/vmlinuz-{NEXT} /lib/modules/{NEXT}/modules.dep")
    found = checked(host)
    assert (found["gpulab_check_success",], found["gpulab_next_kernel_ready", "nvidia", NEXT]) == (1, 0)
    doctor(host).is_only("next-kernel-no-module", severity="warning", fix=f"linux-headers-{NEXT}")

    host.reboot()
    assert host.out("systemctl is-active gpulab-check.timer") == "active"
    found = checked(host)
    assert (found["gpulab_check_success",], found["gpulab_verification_status", "tensorflow", "failed"]) == (0, 1)
    doctor(host).is_only("module-not-built", "gpu-not-listed", says=NEXT)


def test_never_removes_all_of_it(host, site):
    host.run(f"rm -r /lib/modules/{NEXT} /boot/vmlinuz-{NEXT}")
    host.reboot()
    site(tensorflow_check_schedule="never").succeeded()
    assert (
        host.out("find /etc/systemd /usr/local/lib /var/lib/prometheus ! -type d -path '*gpulab*' -path '*check*'")
        == ""
    )
    assert host.out(f"ls $(dirname {METRICS}); systemctl list-units --plain --no-legend 'gpulab-check*'") == ""
    assert site(tensorflow_check_schedule="never").succeeded().changed == 0


def test_frameworks_share_the_timer(host, site):
    jax = {"gpu_host_frameworks": "jax", "jax_accelerator": "cpu"}
    site(tensorflow_check_schedule="daily").succeeded()
    site(**jax, jax_check_schedule="weekly").succeeded()
    found = checked(host)
    assert [found["gpulab_verification_rung", name] for name in ("tensorflow", "jax")] == [4, 5]
    assert site(tensorflow_check_schedule="daily").succeeded().changed == 0
    site(**jax, jax_check_schedule="never").succeeded()
    assert host.out("grep OnCalendar /etc/systemd/system/gpulab-check.timer") == "OnCalendar=daily"


def test_a_host_with_only_a_driver_is_checked_by_its_cards(new_server, vendor):
    bare = new_server("debian12", T4)
    alone = {"gpu_host_mirrors": vendor.mirrors(), "tensorflow_environments": [], "nvidia_driver_verify": "driver"}
    alone |= {"nvidia_driver_branch": 580, "tensorflow_check_schedule": "daily"}
    ansible.playbook("site", bare, "--become", **alone).succeeded()
    assert checked(bare)["gpulab_check_success",] == 1
    assert ansible.playbook("site", bare, "--become", **alone).succeeded().changed == 0
    bare.run("echo 999 > /etc/stand-in/cuinit-status")
    assert checked(bare)["gpulab_check_success",] == 0
