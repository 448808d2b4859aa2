"""Plans and diagnoses again from a bug record alone, and picks out what must come out the same."""

from __future__ import annotations

from typing import cast

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.bug_record import GatheredRecord, RecordedPlanning
from ...module_utils._contracts.doctor import Diagnosis
from ...module_utils._contracts.environment_request import Labels, framework_of, version_of
from ...module_utils._contracts.facts import with_newer_keys
from ...module_utils._contracts.plan import PlannedEnvironment
from .._base.refusal import RefusalError
from .._doctor.case import Case
from .._doctor.diagnosis import diagnose
from .._formats import requirements
from .._frameworks import registry
from .._frameworks.doctors import DOCTORS
from .._lock import following
from .._plan import planner
from .._settings.declaration import Settings

_NO_FACTS = "The record has no facts."
# The keys of a planned environment that must come out the same.
_DECIDED = ("name", "accelerator", "runtime", "python", "cuda", "cudnn", "grade", "gpus", "hidden_gpus")


def planning(record: GatheredRecord) -> RecordedPlanning:
    """What the playbook `site` would plan."""
    paths = {each["name"]: each["path"] for each in record["requirement_files"]}
    texts = {each["path"]: each["text"] for each in record["requirement_files"]}

    def read(path: str) -> str:
        if path not in texts:
            raise StackError(f"The record has no file {path}.")
        return texts[path]

    def open_file(name: str) -> tuple[str, requirements.Reader]:
        return paths.get(name, f"/not-recorded/{name.rpartition('/')[2]}"), read

    if not record["facts"]:
        return {"error": _NO_FACTS}
    try:
        settings, locked = Settings(record["settings"].get), record["locked"]
        request = registry.plan_request(settings, with_newer_keys(record["facts"]), "site", open_file)
        return {"plan": planner.plan(request) if locked is None else following.held(request, locked).finished()}
    except RefusalError as refusal:
        return {"refusal": {"code": refusal.code, "message": refusal.message, "alternatives": refusal.alternatives}}
    except StackError as error:
        return {"error": str(error)}


def diagnosis(record: GatheredRecord) -> Diagnosis:
    if not record["facts"]:
        raise StackError(_NO_FACTS)
    catalog = registry.load_catalog(record["settings"].get("gpu_host_catalog"))
    facts, examined = with_newer_keys(record["facts"]), record["doctor"]
    return diagnose(Case(facts, examined["evidence"], catalog, DOCTORS, examined["excluded"]))


def decisions(outcome: RecordedPlanning) -> dict[str, object]:
    """What was decided, without the wording."""
    if "plan" not in outcome:
        return {"refusal": outcome["refusal"]["code"]} if "refusal" in outcome else {"error": True}
    plan = outcome["plan"]
    return {
        "system": [plan["nvidia_driver"], plan["cuda_toolkit"], plan["rocm"]],
        "environments": [*map(_decided, plan["environments"])],
        "warnings": [each["code"] for each in plan["warnings"]],
    }


def _decided(planned: PlannedEnvironment) -> dict[str, object]:
    release = cast(Labels, planned)  # Release 1.0.0 recorded it as labels still have it.
    return {
        **{key: planned.get(key) for key in _DECIDED},
        "framework": framework_of(release),
        "version": version_of(release),
    }


def verdicts(diagnosed: Diagnosis) -> list[list[str]]:
    """Each root cause with its severity and its consequences."""
    return [
        [root["severity"], root["code"], *(each["code"] for each in root["consequences"])]
        for root in diagnosed["findings"]
    ]
