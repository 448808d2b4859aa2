"""Words what is installed on a host. A warning holds no size or age, so that hosts with the same one share a row."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils._base.text import count, listing, size
from ...module_utils._contracts.status import (
    ContainerRuntime,
    HeldPackage,
    Holds,
    Installed,
    InstalledDriver,
    InstalledEnvironment,
    InstalledGeneration,
    InstalledRoot,
    InstalledToolkit,
    OutdatedPackage,
    ScheduledCheck,
    StatusResult,
    UsersWork,
)
from ...module_utils._envs.pruning import some
from ...module_utils._install.driver import kernel_gate
from .lines import Row, contents_of, of_host, titled

_STALE_DAYS = 14
_MOST_OUTDATED = 10
_TITLES = {"nvidia": "NVIDIA", "amd": "amdgpu"}
_MANAGERS = {
    "gpulab": "managed by gpulab.stack",
    "kernel": "part of the kernel",
    "outside": "managed outside this container or WSL2",
    "other": "installed by someone else",
    "dgx": "managed by DGX OS",
    "vgpu": "managed by NVIDIA's vGPU software",
    "gpu-operator": "managed by the GPU Operator",
    "jetpack": "managed by JetPack",
    "runfile": "installed by someone else from a runfile",
}
_ORIGINS = {"nvidia": ", from NVIDIA's repository", "distribution": ", from the distribution"}
_STATES = {
    "current": "in use",
    "staged": "staged",
    "kept": "kept",
    "unfinished": "being built, or abandoned",
    "damaged": "damaged",
}
_NO_ROOT = "none found. To look in another place, add or drop --become, or set conda_env_root."


class _InUse(NamedTuple):
    name: str  # Outside the first root, its path.
    environment: InstalledEnvironment
    generation: InstalledGeneration


def rows(status: StatusResult) -> Iterator[Row]:
    facts, installed = status["facts"], status["installed"]
    yield from (row for row in of_host(facts) if row.title != "Driver" or not installed["drivers"])
    yield from titled("Driver", map(_driver, installed["drivers"]))
    yield from _held(installed["holds"]) if installed["holds"] else ()
    yield from map(_toolkit, installed["toolkits"])
    yield from titled("Docker", map(_containers, filter(None, [installed["containers"]])))
    yield from titled("Check", map(_check, filter(None, [installed["check"]])))
    for root in installed["roots"]:
        yield Row("Root", _root(root))
        yield from (row for each in root["environments"] for row in _environment(each))
    if not any(root["environments"] for root in installed["roots"]):
        yield Row("Env", _NO_ROOT)
    yield from titled("Warning", _warnings(status))


def headline(installed: Installed) -> str:
    used = [*_in_use(installed)]
    outdated = sum(len(each.environment["outdated"] or ()) for each in used)
    parts = [count(len(used), "environment") if used else "no environment in use"]
    parts += [count(outdated, "outdated package")] if outdated else []
    parts += ["changed by hand"] if any(_by_hand(each.generation["additions"]) for each in used) else []
    return ", ".join(parts)


def _in_use(installed: Installed) -> Iterator[_InUse]:
    for position, root in enumerate(installed["roots"]):
        for each in root["environments"]:
            name = f"{root['path']}/envs/{each['name']}" if position else each["name"]
            yield from (_InUse(name, each, one) for one in each["generations"] if one["state"] == "current")


def environment_fields(installed: Installed) -> Iterator[dict[str, object]]:
    """What the report's list of environments tells of those in use."""
    for name, __, each in _in_use(installed):
        last = each["verification"]
        proof = {"verified": last["verified"], "rung": last["rung"]} if last else {}
        yield {"name": name, "accelerator": each["accelerator"], "image": each["image"], **each["versions"], **proof}


def _today() -> datetime.date:
    return datetime.datetime.now(datetime.timezone.utc).date()


def _days_since(time: str) -> int:
    return (_today() - datetime.date.fromisoformat(time[:10])).days


def _when(time: str) -> str:
    days = _days_since(time)
    if days == 0:
        return f"today at {time[11:16]} UTC"
    return f"on {time[:10]}" + (f" ({count(days, 'day')} ago)" if days > 0 else "")


def _driver(driver: InstalledDriver) -> str:
    version = driver["loaded"] or f"{driver['on_disk'] or 'driver'} (not loaded)"
    name = f"{_TITLES[driver['vendor']]} {version}".removesuffix(" kernel")
    return f"{name}, {_MANAGERS[driver['manager']]}{_ORIGINS.get(driver['origin'] or '', '')}"


def _held(holds: Holds) -> Iterator[Row]:
    packages = holds["packages"]
    moves = defaultdict(list)
    for each in packages:
        newer = {each["newest"]: " (another branch)", each["update"]: "", each["security"]: " (security update)"}
        for version, remark in reversed(newer.items()):
            if version:
                moves[f"{each['version']} -> {version}{remark}"].append(each["name"])
    date = holds["lists_date"]
    lists = f"the package lists last changed {_when(date)}" if date else "the host has no package lists"
    nothing = ", with nothing newer" if not moves and all(each["listed"] for each in packages) else ""
    yield Row("Held", f"{count(len(packages), 'package')}{nothing}; {lists}")
    for move, (first, *others) in moves.items():
        yield Row("", f"{move}: {first}" + (f" and {len(others)} more" if others else ""))


def _toolkit(toolkit: InstalledToolkit) -> Row:
    libraries = {"cuDNN": toolkit["cudnn"], "NCCL": toolkit["nccl"]}
    parts = [toolkit["version"] + (" (default)" if toolkit["default"] else "") + f" in {toolkit['path']}"]
    parts += [f"{title} {version}" for title, version in libraries.items() if version]
    parts += [_MANAGERS["gpulab" if toolkit["ours"] else "other"]]
    return Row("CUDA" if toolkit["kind"] == "cuda" else "ROCm", ", ".join(parts))


def _containers(runtime: ContainerRuntime) -> str:
    toolkit = f", with NVIDIA's container toolkit {runtime['toolkit']}" if runtime["toolkit"] else ""
    owner = "set up by gpulab.stack" if runtime["ours"] else "set up by someone else"
    return f"{'installed' if runtime['docker'] else 'not installed'}{toolkit}; {owner}"


def _check(check: ScheduledCheck) -> str:
    ended = f"{'passed' if check['passed'] else 'FAILED'} {_when(check['ran'])}" if check["ran"] else "has not run yet"
    others = "".join(f"; {name}: {status}" for name, status in check["environments"].items() if status != "passed")
    return f"scheduled ({listing(check['schedules'])}); {ended}{others}"


def _root(root: InstalledRoot) -> str:
    place = root["path"] + (f", shared in {root['shared']}" if root["shared"] else "")
    cache = root["cache_bytes"]
    rest = "without its private cache" if cache is None else f"with {size(cache)} of cache and tools"
    return f"{place}: {size(root['bytes'])}, {rest}; {size(root['free_bytes'])} free"


def _environment(environment: InstalledEnvironment) -> Iterator[Row]:
    current = next((each for each in environment["generations"] if each["state"] == "current"), None)
    yield Row("Env", f"{environment['name']}: {_contents(current) if current else 'not in use on this host'}")
    for each in environment["generations"]:
        own = f" ({size(each['own_bytes'])} of its own)" if size(each["own_bytes"]) != size(each["bytes"]) else ""
        built = f", built {_when(each['built'])}" if each["built"] else ""
        differs = each["versions"] and not (current and _contents(each) == _contents(current))
        details = [*([_contents(each)] if differs else []), *_last_verification(each), *_additions(each["additions"])]
        heading = f"generation {each['number']}, {_STATES[each['state']]}: {size(each['bytes'])}{own}{built}"
        yield Row("", "\n  ".join([heading, *details]))
    if environment["outdated"] is not None:
        yield Row("Newer", "\n".join(_outdated(environment["outdated"])) or "nothing")


def _contents(generation: InstalledGeneration) -> str:
    return contents_of(generation["versions"], generation["accelerator"], generation["image"]) or "no Python"


def _last_verification(generation: InstalledGeneration) -> Iterator[str]:
    last = generation["verification"]
    if last is None:
        yield from ["no verification on record for this host"] if generation["state"] == "current" else []
    elif last["status"] == "failed":
        yield f"verification FAILED {_when(last['time'])}"
    else:
        rung = f", up to the {last['rung']} rung," if last["rung"] else ""
        how = "verified" if last["verified"] else f"partly verified{rung}"
        driver = f", with the driver {last['driver']}" if last["driver"] else ""
        yield f"{how} {_when(last['time'])} as {last['user']}{driver}"


def _by_hand(additions: UsersWork | None) -> bool:
    return bool(additions and (additions["packages"] or additions["files"]))


def _additions(additions: UsersWork | None) -> Iterator[str]:
    if additions is None:
        return
    files = [*additions["edited"], *additions["added"], *additions["deleted"]]
    if additions["packages"]:
        yield f"installed by hand: {some(additions['packages'])}"
    if files:
        such_as = ", such as" if additions["files"] > len(files[:3]) else ":"
        yield f"{count(additions['files'], 'file')} added, edited or deleted by hand{such_as} {some(files[:3])}"
    if additions["venvs"]:
        yield f"personal and virtual environments on top: {some(additions['venvs'])}"


def _outdated(packages: list[OutdatedPackage]) -> Iterator[str]:
    """All that were asked for by name, and the first few of their dependencies."""
    shown = packages[: max(_MOST_OUTDATED, sum(each["named"] for each in packages))]
    for each in shown:
        kind = each["kind"] if each["named"] else f"{each['kind']}, a dependency"
        yield f"{each['name']} {each['version']} -> {each['newest']} ({kind})"
    if rest := len(packages) - len(shown):
        yield f"and {rest} more, which the report's JSON lists"


def _warnings(status: StatusResult) -> Iterator[str]:
    """The most urgent first, since the first becomes the host's headline."""
    installed, smi = status["installed"], status["facts"]["nvidia_smi"]
    holds, check = installed["holds"], installed["check"]
    yield from _updates(holds["packages"]) if holds else ()
    for driver in installed["drivers"]:
        yield from _driver_warnings(driver)
    if smi and smi["status"] in ("failed", "hung"):
        yield "nvidia-smi does not work. Run gpulab.stack.doctor to find the cause."
    if check and check["passed"] is False:
        yield "The scheduled check failed. Run `journalctl -u gpulab-check` on the host to see why."
    if check and not check["active"]:
        yield "The scheduled check's timer is not running. Run `systemctl start gpulab-check.timer`."
    for name, __, each in _in_use(installed):
        if each["verification"] and each["verification"]["status"] == "failed":
            yield f"{name} failed its last verification. Run gpulab.stack.verify to see why."
        if each["missing"]:
            yield f"{name} has lost {some(each['missing'])}. Run gpulab.stack.site to build it again."
    yield from _list_warnings(holds) if holds else ()
    yield from status["concerns"]


def _updates(packages: list[HeldPackage]) -> Iterator[str]:
    """NVIDIA's repository marks no update as one for security, so any update within the branch is worth a warning."""
    for role in dict.fromkeys(each["role"] for each in packages):
        own = [each for each in packages if each["role"] == role]
        security = next((each["security"] for each in own if each["security"]), None)
        if version := security or next((each["update"] for each in own if each["update"]), None):
            fix = f"To install it, run gpulab.stack.site with -e {role}_update=true."
            yield f"{'A security update' if security else 'An update'} of the driver is held back: {version}. {fix}"


def _driver_warnings(driver: InstalledDriver) -> Iterator[str]:
    subject, loaded, on_disk = f"{_TITLES[driver['vendor']]} driver", driver["loaded"], driver["on_disk"]
    if driver["unfinished"]:
        yield f"A change of the {subject} is unfinished, and may need a reboot. Run gpulab.stack.site to finish it."
    elif on_disk and not loaded:
        yield f"The {subject} is installed and not loaded. Run gpulab.stack.doctor to find the cause."
    elif on_disk and loaded != on_disk and driver["vendor"] == "nvidia":  # AMD numbers its module and package apart.
        yield f"The {subject} {on_disk} is installed, but {loaded} is loaded. Reboot the host."
    if driver["drained"]:
        yield "The host was drained for a change of driver. Run gpulab.stack.site to return it to service."


def _list_warnings(holds: Holds) -> Iterator[str]:
    if holds["kernels"]:
        yield f"apt keeps back the kernel {listing(holds['kernels'])}, which lacks the driver. {kernel_gate.ADVICE}"
    fix = f"so an update of the driver may go unseen. Run `{holds['refresh']}` there."
    if not any(each["listed"] for each in holds["packages"]):
        yield f"The host's package lists lack the held packages, {fix}"
    elif holds["lists_date"] and _days_since(holds["lists_date"]) > _STALE_DAYS:
        yield f"The host's package lists are over {_STALE_DAYS} days old, {fix}"
