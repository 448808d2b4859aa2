"""Plans a host under a lock. The lock decides each environment's packages, and the catalog only comments on them."""

from __future__ import annotations

import dataclasses

from ...module_utils._contracts.environment_request import Labels, version_of
from ...module_utils._contracts.plan import KeepOrInstall, LockedRelease, Plan, PlannedEnvironment, plain_environments
from ...module_utils._envs.recipe import project_name
from .._base.refusal import RefusalError
from .._formats import conda_specs, requirements, versions
from .._plan import planned_environments, planner
from .._plan.planner import Draft, PlanRequest
from .._solver.remarks import Remark
from . import faults, locked_companions, matching
from .file import Entry
from .matching import LockHost


def held(request: PlanRequest, releases: list[LockedRelease]) -> Draft:
    """The plan with the locked releases.

    If the host cannot run them, or only after replacing a driver or ROCm that would otherwise stay, the lock was not
    made for such a host. The host then gets the plan that suits it, which `matching.require` will find to be unlocked.
    """
    only_preferred: list[LockedRelease] = [{**each, "binds": False} for each in releases]
    try:
        bound = planner.draft(request, releases)
    except RefusalError:
        return planner.draft(request, only_preferred)
    replaced = _parts(bound.plan, "install")
    if not (replaced and any(each.get("binds") for each in releases)):
        return bound
    try:
        free = planner.draft(request, only_preferred)
    except RefusalError:
        return bound
    return free if replaced & _parts(free.plan, "keep") else bound


def for_locking(request: PlanRequest, staying: list[Entry], host: LockHost) -> Draft:
    """The plan from which a lock is written. `staying` are the old entries that are not to be updated."""
    anywhere = dataclasses.replace(request.policy, checks_storage=False)  # Nothing is installed.
    releases = matching.locked_releases(staying, host, only_its_own_bind=True)
    return held(dataclasses.replace(request, policy=anywhere), releases)


def follow(
    request: PlanRequest, entries: list[Entry], host: LockHost, file: str, *, of_a_bundle: bool = False
) -> tuple[Plan, dict[str, Entry]]:
    """The plan for installing from the lock, and each locked environment's entry. A stale lock is refused."""
    draft, found = _matched(request, entries, host, file, of_a_bundle=of_a_bundle)
    for name in (each["name"] for each in draft.plan["environments"] if each["name"] not in found):
        text = f"{name}: this environment is not locked, because it uses your own wheel or one built from source."
        draft.remarks.append(Remark(text, "not-locked", name))
    for planned in (each for each in draft.plan["environments"] if each["name"] in found):
        name = planned["name"]
        _warn_of_faults(draft, planned, found[name])
        _adopt(planned, found[name])
        locked_companions.keep_those_met(draft, planned, found[name])
        draft.remarks.append(Remark(f"{name}: its packages are fixed by {file}.", environment=name))
    for planned in plain_environments(draft.plan):
        name = planned["name"]
        if matching.is_bound(entries, planned):
            found[name] = matching.require(entries, host, planned, file, of_a_bundle)
            draft.remarks.append(Remark(f"{name}: its packages are fixed by {file}.", environment=name))
        else:
            cure = f"gpulab.stack.{'bundle' if of_a_bundle else 'lock'}"
            text = f"{name}: it is not in {file}, so each host chooses its packages. Run {cure} to add it."
            draft.remarks.append(Remark(text, "not-locked", name))
    wanting = [each.name for each in draft.wishes.present if each.latest]
    wanting += [each["name"] for each in plain_environments(draft.plan) if "latest" in each["internal"]["recipe"]]
    draft.remarks += (Remark(not_upgraded(name, file), "latest-locked", name) for name in wanting if name in found)
    return draft.finished(), found


def not_upgraded(name: str, file: str) -> str:
    return (
        f"{name}: its state is latest, but {file} decides its packages. To upgrade it, run gpulab.stack.lock, or "
        f"gpulab.stack.bundle for a bundle, with gpu_host_lock_update={name}."
    )


def for_the_role(entries: list[Entry], host: LockHost, planned: PlannedEnvironment, file: str) -> Entry | None:
    """The entry for an environment of the role conda_env, or None if the lock holds none for it.

    A play may give the role a name that the lock holds for other hosts, with other packages. So only an entry that was
    made for this host can be stale.
    """
    if matching.is_bound([each for each in entries if host.name in each.hosts], planned):
        return matching.require(entries, host, planned, file)
    return matching.fitting(entries, host, planned)


def _matched(
    request: PlanRequest, entries: list[Entry], host: LockHost, file: str, *, of_a_bundle: bool
) -> tuple[Draft, dict[str, Entry]]:
    """The entry with this host's settings may hold another release than the one tried first, so each is tried."""
    untried, refusals = host.entries(entries), []
    while True:
        draft = held(request, matching.locked_releases(untried, host))
        environments = {each["name"]: each for each in draft.plan["environments"] if matching.is_lockable(each)}
        try:
            return draft, {
                name: matching.require(entries, host, each, file, of_a_bundle) for name, each in environments.items()
            }
        except RefusalError as stale:
            refusals.append(stale)
            tried = _build_of(environments[str(stale.environment)]["internal"]["recipe"]["labels"])
            others = [each for each in untried if (each.name, _build_of(each.labels)) != (stale.environment, tried)]
            if len(others) == len(untried) or not any(each.name == stale.environment for each in others):
                raise refusals[0] from None
            untried = others


def _build_of(labels: Labels) -> tuple[str, str]:
    return version_of(labels), labels.get("variant", "")


def _parts(plan: Plan, action: KeepOrInstall) -> set[str]:
    """Those of the host's drivers and ROCm for which the plan has that action."""
    nvidia, rocm, amdgpu = plan["nvidia_driver"], plan["rocm"], plan["internal"]["rocm_driver"]
    actions = {
        "nvidia": nvidia and nvidia["action"],
        "rocm": rocm and rocm["action"],
        "amdgpu": amdgpu and amdgpu["action"],
    }
    return {name for name, each in actions.items() if each == action}


def _warn_of_faults(draft: Draft, planned: PlannedEnvironment, entry: Entry) -> None:
    """Warn of each of the catalog's constraints that the entry breaks, and take back what was said of that package."""
    name = planned["name"]
    advice = f"It is installed as locked. To mend it, run gpulab.stack.lock with gpu_host_lock_update={name}."
    for constraint, sentence in faults.known(entry, planned).items():
        package = project_name(constraint)
        draft.remarks = [
            each
            for each in draft.remarks
            if each.environment != name or package not in map(project_name, each.constraints)
        ]
        draft.remarks.append(Remark(f"{name}: {sentence}. {advice}", "locked-fault", name))


def _adopt(planned: PlannedEnvironment, entry: Entry) -> None:
    """Ask for what the entry was resolved from, so that an environment that was built from it counts as up to date."""
    recipe, basis = planned["internal"]["recipe"], matching.basis(entry, planned)
    if faults.within_hashes(entry, recipe["hashes"]):
        recipe["hashes"] = {}
    # Of a container a lock holds only the image, so what the catalog puts on top of it stays in the plan.
    if entry.image or {*matching.asked(matching.recipe(planned))} == {*entry.asked}:
        return
    planned["conda_packages"], planned["requirements"] = entry.asked_of("conda"), entry.asked_of("pip")
    planned["constraints"] = entry.asked_of("constraint")
    # Anyone may have edited the file, and these lines go to the installers.
    recipe["packages"] = [*map(conda_specs.checked, planned["conda_packages"])]
    recipe["pip"] = requirements.from_list(planned["requirements"], "the lock")
    recipe["constraints"] = requirements.from_list(planned["constraints"], "the lock")
    if recipe["as_of"]:
        ours = [line.partition(" ")[2] for line in entry.asked if line not in basis.settings]
        # The lock's lines are sorted, but the recipe that it was made from had the framework first.
        projects = planned["internal"]["for_lock"]["projects"]
        recipe["timeless"] = sorted(planned_environments.timeless(ours), key=lambda name: name not in projects)
    packages = [(each["name"], each["version"]) for each in entry.conda]
    packages += [(project_name(each["name"]), each["version"] or "") for each in entry.pip]
    cudnn = next((version for name, version in packages if name.startswith(("cudnn", "nvidia-cudnn-cu"))), "")
    if planned["cudnn"] and cudnn:
        planned["cudnn"] = versions.series(cudnn)
    # Verification must not look for what only a later toolkit brings.
    labels = recipe["labels"]
    labels["libraries"] = [each for each in labels["libraries"] if basis.libraries is None or each in basis.libraries]
    labels["xla"] = labels["xla"] and basis.xla
