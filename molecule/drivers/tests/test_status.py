"""The playbook status after the driver role, with the real apt, dnf and systemd."""

import json

import pytest

from tests.lab import ansible
from tests.lab.hardware import T4

pytestmark = pytest.mark.slow
ADVISORY = """<updates><update from="lab" status="final" type="security" version="1"><id>LAB-1</id><title>lab</title>
<pkglist><collection><package name="nvidia-driver-cuda" epoch="{epoch}" version="580.95.05" release="{release}"
arch="x86_64"><filename>lab.rpm</filename></package></collection></pkglist></update></updates>"""


def caches(host):
    folders = "/etc /var/cache /var/lib/apt /var/lib/dnf /var/lib/gpulab /var/log/dnf* /var/log/hawkey* /tmp"
    return set(host.run(f"find {folders} ! -type d -printf '%p %C@\\n'", check=False).stdout.splitlines())


def status(host):
    file, before = host.folder / f"{host.name}-status.json", caches(host)
    ansible.playbook("status", host, "--become", gpu_host_report=str(file)).succeeded()
    assert caches(host) ^ before == set()
    return json.loads(file.read_text())["hosts"][0]


def held(entry, name):
    package = next(each for each in entry["installed"]["holds"]["packages"] if each["name"] == name)
    return [(package[key] or "").rpartition(":")[2].partition("-")[0] for key in ("security", "newest")]


def test_under_apt_an_update_shows_once_the_host_has_fetched_its_lists(new_server, driver):
    host = new_server("debian12", T4)
    driver(host, branch="580.82.07").succeeded()
    entry = status(host)
    (found,) = entry["installed"]["drivers"]
    assert (found["loaded"], found["on_disk"], found["manager"]) == ("580.82.07", "580.82.07", "gpulab")
    assert entry["headline"].startswith("The host's package lists lack the held packages")
    host.run("apt-get update")
    entry = status(host)
    assert entry["headline"].startswith("An update of the driver is held back: 580.")
    assert held(entry, "libcuda1") == ["", "595.45.04"]


def test_under_dnf_an_advisory_marks_a_security_update(new_server, driver, vendor):
    host = new_server("rhel9", T4)
    driver(host, branch="580.82.07").succeeded()
    assert status(host)["headline"].startswith("The host's package lists lack the held packages")
    epoch, release = host.out("rpm --query --queryformat='%{EPOCHNUM} %{RELEASE}' nvidia-driver-cuda").split()
    vendor.write("/srv/www/advisories/updateinfo.xml", ADVISORY.format(epoch=epoch, release=release))
    vendor.run("cd /srv/www/advisories && createrepo_c . && modifyrepo_c updateinfo.xml repodata")
    host.write("/etc/yum.repos.d/advisories.repo", f"[advisories]\nname=lab\nbaseurl={vendor.url}/advisories\n")
    host.run("dnf makecache")
    entry = status(host)
    assert entry["headline"].startswith("A security update of the driver is held back")
    assert held(entry, "nvidia-driver-cuda") == ["580.95.05", "595.45.04"]

    request = {"framework": "jax", "root": "/srv/lab", "rung": "compute", "user": None, "metrics": None}
    steps = [{"gpulab.stack._scheduled_check": {"requests": [{**request, "schedule": "daily"}]}}]
    ansible.tasks(host, steps, become=True).succeeded()
    host.run("mkdir /srv/lab; systemctl restart gpulab-check.service", check=False)  # It finds no environment.
    installed = status(host)["installed"]
    assert [installed["check"][key] for key in ("schedules", "active", "passed")] == [["daily"], True, False]
    assert [each["path"] for each in installed["roots"]] == ["/srv/lab"]
