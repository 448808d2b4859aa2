"""`auto` alone replaces no working driver or ROCm that someone else installed; and stack_plan answers as site does."""

import json
import random

import pytest

from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import host as detection
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._record import replay
from tests.lab import plans
from tests.lab.requests import random_request
from tests.unit.planning import plan, refusal, warning_codes

SITE = {"run": {"by": "site"}}
OLD = {"version": "515.105.01", "flavor": "proprietary"}
NVIDIA = {"nvidia_driver": OLD, "nvidia_installed": OLD, "nvidia_smi": {"status": "ok"}}
NOBLE = {"os": "ubuntu 24.04", "kernel": "6.8.0"}
AMDGPU = {**NOBLE, "amdgpu_installed": "6.12.12-1.24.04"}
ROCM = {**NOBLE, "rocm_releases": [{"version": "6.4.2", "path": "/opt/rocm-6.4.2"}]}
DEFAULT = "/etc/ld.so.conf.d/000-gpulab-rocm.conf"


def message(planned, code):
    return next(each["message"] for each in planned["warnings"] if each["code"] == code)


@pytest.mark.parametrize("options", [SITE, {}])
def test_someone_elses_nvidia_driver_stays_and_the_plan_says_what_a_newer_one_would_allow(options):
    planned, newest = plan("A100", host=NVIDIA, options=options), plan("A100")
    assert planned["nvidia_driver"] == {"action": "keep", "branch": "515", **OLD}
    assert planned["environments"][0]["cuda"].startswith("11.")
    said = message(planned, "newer-driver")
    assert f"would allow TensorFlow {newest['environments'][0]['tensorflow']}" in said
    assert f'nvidia_driver_branch: "{newest["nvidia_driver"]["branch"]}"' in said


def test_it_stays_for_a_container_too():
    planned = plan("A100", host={**NVIDIA, "docker": True}, options=SITE, runtime="container")
    assert planned["nvidia_driver"]["action"] == "keep"
    assert "newer-driver" in warning_codes(planned)


@pytest.mark.parametrize(
    ("options", "wish"),
    [
        ({"nvidia_driver_branch": "580"}, {}),
        ({"run": {"by": "site", "nvidia_driver_update": "yes"}}, {}),
        ({"nvidia_driver_min_cuda": "12.8"}, {}),
        ({}, {"version": "2.19"}),
        ({}, {"python": "3.12"}),
        ({}, {"packages": ["tensorflow>=2.16"]}),
    ],
)
def test_it_is_replaced_when_asked_or_when_it_cannot_run_the_request(options, wish):
    planned = plan("A100", host=NVIDIA, options={**SITE, **options}, **wish)
    assert planned["nvidia_driver"]["action"] == "install"
    assert "newer-driver" not in warning_codes(planned)


def test_our_own_driver_is_replaced_for_a_better_tensorflow():
    planned = plan("A100", host={**NVIDIA, "installed_by_us": ["nvidia"]}, options=SITE)
    assert planned["nvidia_driver"]["action"] == "install"


def test_someone_elses_amdgpu_stays_and_gets_a_rocm_that_runs_on_it():
    planned = plan("MI300X", host=AMDGPU, options=SITE)
    assert (planned["internal"]["rocm_driver"]["action"], planned["rocm"]["version"]) == ("keep", "7.2")
    assert "The installed amdgpu stays" in message(planned, "newer-rocm")


@pytest.mark.parametrize(
    ("facts", "options"),
    [
        ({"installed_by_us": ["amdgpu"]}, {}),
        ({}, {"run": {"by": "site", "rocm_driver_update": True}}),
        ({}, {"rocm_driver_version": "10.2"}),
    ],
)
def test_amdgpu_is_replaced_if_it_is_ours_or_when_asked(facts, options):
    planned = plan("MI300X", host={**AMDGPU, **facts}, options={**SITE, **options})
    assert planned["internal"]["rocm_driver"]["action"] == "install"


def test_someone_elses_rocm_is_used_and_the_hosts_default_is_left_to_them():
    planned = plan("MI100", host=ROCM, options=SITE)
    assert planned["rocm"] == {"action": "keep", "version": "6.4.2"}
    assert not planned["internal"]["rocm"]["sets_default"]
    assert 'rocm_driver_version: "7.2"' in message(planned, "newer-rocm")
    for facts, options in (({"installed_by_us": ["rocm"]}, {}), ({}, {"rocm_driver_version": "7.2"})):
        replaced = plan("MI100", host={**ROCM, **facts}, options={**SITE, **options})
        assert (replaced["rocm"]["action"], replaced["internal"]["rocm"]["sets_default"]) == ("install", True)


@pytest.mark.parametrize(
    ("gpu", "theirs", "wish"),
    [("RX 7900 XTX", "6.0.2", {}), ("RX 7900 XTX", "7.3.0", {}), ("MI100", "6.4.2", {"version": "2.19"})],
)
def test_a_rocm_that_goes_beside_someone_elses_never_becomes_the_default(gpu, theirs, wish):
    releases = [{"version": theirs, "path": f"/opt/rocm-{theirs}"}]
    options = {"run": {"by": "site", "rocm_driver_libraries": True}}
    for __ in ("first run", "second run"):
        part = plan(gpu, host={**NOBLE, "rocm_releases": releases}, options=options, **wish)["internal"]["rocm"]
        (ours,) = part["releases"]
        assert (ours["version"] != theirs, part["sets_default"]) == (True, False)
        releases = [*releases, {"version": ours["version"], "path": ours["folder"]}]


@pytest.mark.parametrize("by", ["site", "rocm_driver"])
def test_a_newer_rocm_may_go_inside_the_environment_since_that_leaves_the_hosts_alone(by):
    facts = {**NOBLE, "rocm_releases": [{"version": "7.14.1", "path": "/opt/rocm/core-7.14"}]}
    planned = plan("MI300X", host=facts, options={"run": {"by": by}})
    assert all(each["version"] == "7.14.1" for each in planned["internal"]["rocm"]["releases"])
    with_headers = plan("MI300X", host=facts, options={"run": {"by": by, "rocm_driver_sdk": True}})
    assert with_headers["rocm"] == {"action": "keep", "version": "7.14.1"}


@pytest.mark.parametrize(
    ("role", "ledger", "ours"),
    [
        ("nvidia_driver", {"notes": {"origin": "nvidia"}}, ["nvidia"]),
        ("nvidia_driver", {"holds": ["nvidia-dkms-535"], "notes": {}}, []),
        ("rocm_driver", {"notes": {"origin": "30.30"}}, ["amdgpu"]),
        ("rocm", {"files": [DEFAULT], "notes": {"releases": {"7.2.0": {"packages": ["hsa-rocr7.2.0"]}}}}, ["rocm"]),
        ("rocm", {"files": [], "notes": {"releases": {"7.2.0": {"packages": ["hsa-rocr7.2.0"]}}}}, []),
        ("rocm", {"files": [DEFAULT], "notes": {"releases": {"7.2.0": {"packages": ["rocm-device-libs7.2.0"]}}}}, []),
        ("nvidia_driver", {"format": 99, "notes": {"origin": "nvidia"}}, []),
    ],
)
def test_the_ledgers_tell_what_is_ours(hardware, role, ledger, ours):
    hardware.write(f"var/lib/gpulab/{role}.json", json.dumps({"format": 1, **ledger}))
    assert detection.software(Sysroot(hardware.root))["installed_by_us"] == ours


@pytest.mark.parametrize("system", ["fedora 42", "ubuntu 20.04", "arch"])
def test_stack_plan_promises_no_driver_where_site_installs_none(system):
    refused = refusal("T4", host={"os": system})
    assert refused.code == refusal("T4", host={"os": system}, options=SITE).code
    assert (
        "What would work if the driver could be changed: NVIDIA driver 5"
    ) in refused.message  # The one to install by hand.


def decisions(request):
    try:
        return replay.decisions({"plan": plans.plan(request)})
    except RefusalError as refused:
        return refused.code


def test_stack_plan_and_site_agree_on_any_host():
    for seed in range(60):
        request = random_request(random.Random(seed))
        assert decisions(request) == decisions({**request, **SITE}), seed
