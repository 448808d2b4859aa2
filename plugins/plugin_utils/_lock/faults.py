"""Where a lock's packages disagree with the catalog's constraints, or with the user's own hashes."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._contracts.plan import CardCondition, CardDefect, PlannedEnvironment
from ...module_utils._envs.recipe import project_name
from .._formats import requirements, versions
from .file import Entry


def breach(entry: Entry, constraint: str) -> str:
    """The locked package that the constraint rules out, as `numpy 2.1.3`. Empty if there is none."""
    name = project_name(constraint)
    version = next((each["version"] for each in entry.pip if project_name(each["name"]) == name), None)
    if not (version and requirements.applies(constraint, entry.labels["python"])):
        return ""
    return "" if versions.matches(version, requirements.version_range(constraint)) else f"{name} {version}"


def known(entry: Entry, planned: PlannedEnvironment) -> dict[str, str]:
    """For each of the plan's constraints that the entry breaks, a sentence that says why it matters."""
    if entry.is_plain:
        return {}
    title = planned["internal"]["title"]
    return {
        constraint: f"the lock holds {package}, but this {title} is now known to need {constraint}: {reason}"
        for constraint, reason in planned["internal"]["for_lock"]["causes"].items()
        if (package := breach(entry, constraint))
    }


def unfit_cards(entry: Entry, defects: list[CardDefect], settings: list[str]) -> list[CardCondition]:
    """The cards on which the entry would have one of these defects.

    A constraint does not count if the user's own `settings` pin that project exactly, since such a pin overrules it.
    """
    pinned = {project_name(line.partition(" ")[2]) for line in settings if "==" in line}

    def has(defect: CardDefect) -> bool:
        in_force = (each for each in defect["constraints"] if project_name(each) not in pinned)
        return not defect["constraints"] or any(breach(entry, each) for each in in_force)

    return [each["cards"] for each in defects if versions.matches(entry.glibc, each["glibc"]) and has(each)]


def against_hashes(entry: Entry, hashes: dict[str, list[str]]) -> Iterator[str]:
    """A sentence for each locked package none of whose files the user's `--hash` options allow."""
    for each in entry.pip:
        allowed = hashes.get(project_name(each["name"]))
        if allowed and not set(allowed) & set(each["sha256"]):
            yield f"No file of {each['name']} in the lock matches the hashes in your requirements."


def within_hashes(entry: Entry, hashes: dict[str, list[str]]) -> bool:
    """Whether the lock's own checksums already admit no file that the user's hashes forbid."""
    hashed = (each for each in entry.pip if project_name(each["name"]) in hashes)
    return not entry.image and all({*each["sha256"]} <= {*hashes[project_name(each["name"])]} for each in hashed)
