"""Which environments a failed build holds back, and when `verify` needs one of a framework."""

import pytest

from plugins.action._environments import ActionModule, _Work
from plugins.action._verify import asks_for_any
from plugins.plugin_utils._actions.framework_action import joined
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from plugins.plugin_utils._frameworks.tensorflow.role import TensorFlowRole
from plugins.plugin_utils._settings.declaration import Settings
from tests.lab import fleets

OWNERS = {"a": "tensorflow", "b": "tensorflow", "tools": None, "genomes": None}


@pytest.mark.parametrize(("failed", "switched"), [("tools", ["a", "b", "genomes"]), ("a", ["tools", "genomes"])])
def test_a_failed_build_holds_back_only_the_others_of_its_framework(failed, switched):
    planned = [{"name": name, "internal": {"framework": OWNERS[name]}, "jupyter_kernel": False} for name in OWNERS]
    results = [{"name": name, "generation": 1} for name in OWNERS if name != failed]
    action, done = object.__new__(ActionModule), []
    action._verify = lambda *__: {"checks": []}
    action._switch = lambda __, build, kernel: done.append(build["name"])
    action._verify_and_switch(_Work(TensorFlowRole({}.get), planned, results), {}, None)
    assert done == switched


@pytest.mark.parametrize(
    ("is_switched", "row"),
    [(True, "start it: /opt/gpulab/envs/tools/bin/python"), (False, "staged, not in use")],
)
def test_the_report_knows_whether_an_environment_went_into_use_beside_a_failure(is_switched, row):
    change = {"action": "build", "why": "the host lacks it", "packages": []}
    built = {"name": "tools", "changed": True, "change": change, "diff": {}, "notes": [], "concerns": []}
    check = {
        "name": "tools",
        "current": False,
        "has_predecessor": False,
        "python": "/opt/gpulab/envs/tools/bin/python",
        "accelerator": None,
        "image": None,
        "versions": {"python": "3.12.15"},
        "status": "passed",
        "verified": True,
        "repeated": True,
        "user": "nobody",
        "found": {},
    }
    work = _Work(TensorFlowRole({}.get), [], [{**built, "current": is_switched}], checks=[check], errors=["No build."])
    result = joined({"tensorflow": work.result(check_mode=False)})
    (host,) = fleets.report({"gpu-01": {"__gpu_host_frameworks_result": result}}, "site")["hosts"]
    assert row in [each["text"] for each in host["details"]]


@pytest.mark.parametrize(
    ("given", "asks"),
    [
        ({}, True),
        ({"tensorflow_environments": [{"name": "a", "state": "absent"}, "b"]}, True),
        ({"tensorflow_environments": []}, False),
        ({"tensorflow_environments": [{"name": "a", "state": "absent"}]}, False),
        ({"tensorflow_state": "absent"}, False),
    ],
)
def test_the_settings_ask_for_a_framework_unless_they_list_none_as_present(given, asks):
    assert asks_for_any(Settings(given.get).of(FRAMEWORKS["tensorflow"].role)) == asks
