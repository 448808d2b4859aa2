"""Puts one case of plan_matrix.py to the planner, and sorts its answer into the parts that must not change."""

import dataclasses

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._envs.recipe import Recipe
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._formats import requirements
from plugins.plugin_utils._frameworks import questions, registry
from plugins.plugin_utils._frameworks.tensorflow.planning import TensorFlow
from plugins.plugin_utils._frameworks.tensorflow.source_build.built_wheels import WheelStore
from plugins.plugin_utils._lock import file, following
from plugins.plugin_utils._lock.matching import LockHost
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._settings.declaration import Settings
from tests.lab import plans

# The fields of a recipe that steer a build without being among its essentials.
_ADVICE = ("bounds", "overrides", "wheel_sources", "wheels_first", "preferences", "labels")


def answer(case, folder):
    found = {}
    try:
        if case.locked_for:
            entries = _locked(case.locked_for, folder, [])
            entries = [dataclasses.replace(each, basis=None) for each in entries] if case.lock_of_1_0 else entries
            found["locks"] = [file.text(entries), file.text(_locked(case, folder, entries))]
            plan = following.follow(_request(case, folder), entries, _host(case), "gpulab.lock")[0]
        else:
            plan = planner.plan(_request(case, folder))
    except RefusalError as refusal:
        return {**found, "refusal": {key: getattr(refusal, key) for key in ("code", "message", "alternatives")}}
    except StackError as error:
        return {**found, "error": str(error)}
    recipes = [_recipe(each) for each in plan["environments"]]
    wheels = [each["internal"]["wheel"] for each in plan["environments"] if "wheel" in each["internal"]]
    return {
        **found,
        "plan": {**_public(plan), "environments": [*map(_public, plan["environments"])]},
        "requests": plan["internal"] if case.role else None,
        "essentials": [each.essentials() for each in recipes],
        "advice": [{key: getattr(each, key) for key in _ADVICE} for each in recipes],
        "builds": [[each, WheelStore(each).name if "inputs" in each else None] for each in wheels],
    }


def _recipe(planned):
    if "wheel" in planned["internal"]:
        return Recipe(**TensorFlow.with_own_wheel(planned, "/w/tensorflow-2.19.1-x.whl"))
    return Recipe(**planned["internal"]["recipe"])


def _public(document):
    repeated = ("framework", "version") if "tensorflow" in document else ()
    return {key: value for key, value in document.items() if key not in ("internal", *repeated)}


def _request(case, folder):
    def open_file(name):
        return requirements.open_local(str(folder / name))

    if case.role:
        return registry.plan_request(Settings(case.variables.get), case.facts, case.role, open_file)
    return questions.request({"host": case.facts, **case.variables}, open_file)


def _host(case):
    return LockHost.of(case.host, case.facts)


def _locked(case, folder, old):
    return plans.lock(_request(case, folder), old, _host(case))
