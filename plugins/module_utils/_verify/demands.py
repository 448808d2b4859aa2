"""What a generation is held to besides the ladder, and what follows if the user's packages or test fail."""

from __future__ import annotations

import re
from typing import Literal

from .._base.text import listing
from .._contracts.environment_request import Acceptance
from .._contracts.environment_results import BrokenImport, Climb
from .._envs.generation import Generation
from .._envs.recipe import project_name
from . import record

# What must pass. With `test`, a broken import is a warning. With `nothing`, the test is not even run.
Demand = Literal["all", "test", "nothing"]
_OUR_OWN = re.compile(r"python|pip|nvidia-.*|rocm.*")
_MOST_TOLD = 5


def asked_of(target: Generation) -> Acceptance:
    """What the generation was last held to. If that is not recorded, its recipe tells which packages were named."""
    recorded = record.acceptance(target)
    if recorded:
        return recorded
    recipe = target.recipe
    pip, conda = (
        [each for each in names if not _OUR_OWN.fullmatch(project_name(each))]
        for names in (recipe.pip, recipe.packages)
    )
    return {"pip": pip, "conda": conda, "skip_imports": [], "test_command": ""}


def judged(climb: Climb, demand: Demand) -> Climb:
    """Turn what the user's packages and test did into a failure, or into warnings."""
    own = climb.get("acceptance")
    if not own:
        return climb
    named = [each for each in own["broken"] if each["named"]]
    faults = [*_told(named), *filter(None, [own["unfinished"]])]
    fatal = faults if demand == "all" else []
    warnings = [*climb.get("warnings", []), *([] if fatal else faults)]
    warnings += _told([each for each in own["broken"] if not each["named"]])
    logs = [each["log"] for each in named[:1] if fatal]
    if own["test"] == "failed":
        fatal, logs = [*fatal, f"Your test_command {own['test_ending']}."], [*logs, own["test_log"]]
    result: Climb = {**climb, "warnings": warnings, "verified": climb["verified"] and not (faults or fatal)}
    return (
        {**result, "status": "failed", "cause": "\n".join(fatal), "log": "\n".join(logs).strip()} if fatal else result
    )


def advice(fault: BrokenImport) -> str:
    exemption = f"If it cannot be imported by design, add {fault['package']} to skip_imports and run gpulab.stack.site."
    return f"{fault['cure']} {exemption}".strip()


def _told(broken: list[BrokenImport]) -> list[str]:
    """A text for each of the first few. One cause can break a whole freeze, so the rest are only named."""
    texts = [
        f"{each['package']} does not import: `import {each['module']}` gave {each['error'].rstrip('.')}. {advice(each)}"
        for each in broken[:_MOST_TOLD]
    ]
    rest = [each["package"] for each in broken[_MOST_TOLD:]]
    return [*texts, f"These do not import either: {listing(rest)}."] if rest else texts
