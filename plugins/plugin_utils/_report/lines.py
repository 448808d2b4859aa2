"""Words each step's result as the few titled rows that a report shows."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...module_utils._base.text import count, label, listing
from ...module_utils._contracts.benchmark import HostTimings, InterpreterTimings, Timing
from ...module_utils._contracts.choices import reaches
from ...module_utils._contracts.doctor import InterpreterSummary, ReportedFinding, RootCause
from ...module_utils._contracts.environment_results import AcceptanceResult, Check, UpkeepNotes
from ...module_utils._contracts.facts import HardwareFacts
from ...module_utils._contracts.plan import Plan, PlannedEnvironment, plain_environments
from ...module_utils._contracts.removal import HostRemoval
from ...module_utils._contracts.system_results import DockerResult, DriverResult, RocmResult, ToolkitsResult
from ...module_utils._envs.jupyter_kernel import kernel_name
from ...module_utils._envs.pruning import some
from ...module_utils._verify.verification import remarks
from .._benchmark.measures import MEASURES
from .._doctor.case import described
from .._frameworks.registry import FRAMEWORKS
from .report_json import ReportedTimings, RowTitle

_BESIDE_A_FRAMEWORK = {"python": "Python", "cuda": "CUDA", "cudnn": "cuDNN", "rocm": "ROCm"}
_PROVED_BY_RUNG = {
    "devices": "the GPUs are present",
    "driver": "the driver answers",
    "libraries": "{framework} imports and its libraries load",
    "listing": "{framework} lists its devices",
}
TO_REACH_A_HOST = "Check that the host is up, and its address, user and key in the inventory."


class Row(NamedTuple):
    title: RowTitle
    text: str

    @property
    def line(self) -> str:
        return f"  {self.title:<8}" + textwrap.indent(self.text, " " * 10).lstrip()


def titled(title: RowTitle, texts: Iterable[str]) -> list[Row]:
    return [Row(title, text) for text in texts]


def part_titles() -> dict[str, str]:
    """The parts of an environment whose versions are reported, each by its key."""
    return {**{name: each.title for name, each in FRAMEWORKS.items()}, **_BESIDE_A_FRAMEWORK}


def releases_in(record: Mapping[str, object]) -> dict[str, str]:
    """The frameworks' releases that a record has. Each is under its framework's name."""
    return {name: str(record[name]) for name in FRAMEWORKS if record.get(name)}


def planned_versions(planned: PlannedEnvironment, plan: Plan) -> dict[str, str | None]:
    return {
        planned["internal"]["framework"]: planned["internal"]["version"],
        "python": planned["python"],
        "cuda": planned["cuda"],
        "cudnn": planned["cudnn"],
        "rocm": plan["rocm"]["version"] if plan["rocm"] and planned["accelerator"] == "rocm" else None,
    }


def contents_of(versions: Mapping[str, object], accelerator: str | None = None, image: str | None = None) -> str:
    parts = [f"{title} {versions[key]}" for key, title in part_titles().items() if versions.get(key)]
    parts += ["CPU build"] if accelerator == "cpu" else []
    return ", ".join(parts) + (f", in {image}" if image else "")


def of_host(facts: HardwareFacts, declared: Sequence[str] = ()) -> Iterator[Row]:
    system = f"{facts['os']['id']} {facts['os']['version']}, {facts['arch']}, {facts['memory_mb'] / 1024:.0f} GB"
    kinds = [f"{facts['container']} container" if facts["container"] else "", "WSL2" if facts["wsl"] else ""]
    yield Row("Host", ", ".join([system, *filter(None, kinds)]))
    for gpu in facts["gpus"]:
        notes = ", ".join(note for note in ("integrated", "passthrough") if gpu.get(note))
        yield Row("GPU", label(gpu) + (f" ({notes})" if notes else ""))
    if declared:
        yield Row("GPU", f"{listing(declared)}, as gpu_host_gpus declares")
    elif not facts["gpus"]:
        yield Row("GPU", "none")
    driver = facts["nvidia_driver"]
    if driver:
        flavor = f" ({driver['flavor']} module)" if driver["flavor"] else ""
        yield Row("Driver", f"NVIDIA {driver['version']}{flavor}")
    elif any(gpu["vendor"] == "nvidia" for gpu in facts["gpus"]):
        yield Row("Driver", "none loaded")
    if facts["amdgpu_driver"]:
        yield Row("Driver", f"amdgpu {facts['amdgpu_driver']['version'] or 'of the kernel'}")


def of_plan(plan: Plan, kept: Collection[str] = ()) -> Iterator[Row]:
    """`kept` names the environments that are known to be as planned."""
    same = dict.fromkeys(kept, "; in use, and stays as it is")
    for each in plan["environments"]:
        versions = planned_versions(each, plan)
        if each["image"]:  # It brings its own ROCm.
            versions["rocm"] = None
        room = f", about {each['disk_mb'] / 1000:.1f} GB" if each["disk_mb"] else ""
        contents = contents_of(versions, each["accelerator"], each["image"])
        yield Row("Plan", f"{each['name']}: {contents}; {each['grade']}{same.get(each['name'], room)}")
    for each in plain_environments(plan):
        named = count(len(each["conda_packages"]) + len(each["requirements"]), "named package")
        yield Row("Plan", f"{each['name']}: a plain environment with {named}{same.get(each['name'], '')}")
    yield from titled("Plan", [f"{name}: absent{' already' if name in kept else ''}" for name in plan["absent"]])
    yield from titled("Why", plan["reasons"])
    yield from of_warnings(plan)


def of_warnings(plan: Plan) -> list[Row]:
    return titled("Warning", [each["message"] for each in plan["warnings"]])


def _steps(steps: list[str], *, done: bool) -> str:
    return f"would {listing(steps)}" if steps and not done else listing(steps)


def _of_system_role(title: RowTitle, texts: Iterable[str], notes: list[str]) -> list[Row]:
    return titled(title, filter(None, texts)) + titled("Warning", notes)


def of_driver(result: DriverResult) -> list[Row]:
    """The steps of a change that stopped are left out, since the host's failure tells of it."""
    steps = "" if result["problem"] else _steps(result["steps"], done=result["status"] != "needed")
    return _of_system_role("Driver", [steps, result["proof"]], result["notes"])


def of_toolkits(result: ToolkitsResult, *, done: bool) -> list[Row]:
    texts = [] if done else [_steps(result["steps"], done=False)]
    for each in result["toolkits"]:
        libraries = {"cuDNN": each.get("cudnn"), "NCCL": each.get("nccl")}
        default = " (default)" if each.get("default") else ""
        beside = "".join(f", {title} {version}" for title, version in libraries.items() if version)
        texts.append(f"{each['version']}{default}{beside}: {each['proof']}")
    return _of_system_role("CUDA", texts, result["notes"])


def of_rocm(result: RocmResult, *, done: bool) -> list[Row]:
    text = _steps(result["steps"], done=False) if result["steps"] and not done else result["proof"]
    return _of_system_role("ROCm", [text], result["notes"])


def of_docker(result: DockerResult, *, done: bool) -> list[Row]:
    usage = f"use the GPUs: docker run {' '.join(result['run_options'])}" if result["run_options"] else ""
    return _of_system_role("Docker", [_steps(result["steps"], done=done), usage], result["notes"])


def of_check(check: Check, *, switched: bool, kernel: bool) -> Iterator[Row]:
    contents = contents_of(check["versions"], check["accelerator"], check["image"])
    yield Row("Env", f"{check['name']}: {contents or 'no Python'}")
    yield Row("", verdict(check))
    if check["status"] == "failed" and check["log"]:
        yield Row("", f"Its last output:\n{textwrap.indent(check['log'], '  ')}")
    yield from titled("", filter(None, [_of_acceptance(check["acceptance"])] if "acceptance" in check else []))
    if check["current"] or switched:
        jupyter = f" (Jupyter kernel {kernel_name(check['name'])})" if kernel else ""
        start = f"start it: {check['python']}{jupyter}"
        yield Row("", start if contents else f"its programs: {check['python'].removesuffix('/python')}")
    else:
        yield Row("", "staged, not in use" + (f"; {check['python']} is as it was" if check["has_predecessor"] else ""))
    yield from titled("Warning", (f"{check['name']}: {each}" for each in remarks(check)))


def verdict(check: Check) -> str:
    if check["status"] == "failed":
        where = f" at the {check['failed_rung']} rung" if check["failed_rung"] else ""
        return f"verification FAILED{where}. {check['cause']}"
    if check["status"] == "busy":
        return f"NOT verified, because the GPUs are busy: {check['cause']}. Run again when there is room."
    framework = next((each for name, each in FRAMEWORKS.items() if name in check["versions"]), None)
    found, when = check["found"], "" if check["repeated"] else " earlier"
    opening = f"{'verified' if check['verified'] else 'only partly verified'}{when} as {check['user']}"
    if framework is None:
        starts = ", and its Python starts" if check["versions"]["python"] and "acceptance" in check else ""
        return f"{opening}: it is whole{starts}"
    if not (check["verified"] or reaches(check["rung"], "compute")):
        proved = _PROVED_BY_RUNG[str(check["rung"])].format(framework=framework.title)
        return f"NOT verified: stopped at the {check['rung']} rung, as asked ({proved})"
    backend = f" (back end: {found['backend']})" if "backend" in found else ""
    parts = [f"{opening}: {framework.proof} on {listing(found['computed_on'])}{backend}"]
    if compiled := found.get("compiled_on"):
        parts.append(f"ran a compiled step on {listing(compiled)}")
    if together := found.get("together"):
        parts.append("copied between them" + (" and ran an all-reduce" if together.get("all_reduce") else ""))
    parts += [f"{rate} GFLOP/s on {device}" for device, rate in found.get("gflops", {}).items()]
    return "; ".join(parts)


def _of_acceptance(own: AcceptanceResult) -> str:
    """What went well with the user's own packages and test, or was left out. The verdict and warnings have the rest."""
    parts = [f"imported {some(own['imported'])}"] if own["imported"] else []
    parts += [f"{package} {excuse}" for package, excuse in own["excused"].items()]
    parts += {"passed": ["test_command passed"], "not run": ["test_command was not run"]}.get(own["test"] or "", [])
    return "; ".join(parts)


def acceptance_fields(check: Check) -> dict[str, object]:
    """What the report's JSON tells of an environment's own packages and test."""
    own = check.get("acceptance")
    found = {"imported": own["imported"], "test_command": own["test"]} if own else {}
    broken = {"broken_imports": {each["package"]: each["error"] for each in own["broken"]}} if own else {}
    return {"backend": check["found"].get("backend"), **found, **broken}


def of_upkeep(results: list[UpkeepNotes]) -> list[Row]:
    """The generations that were deleted or kept."""
    concerns = dict.fromkeys(text for each in results for text in each["concerns"])
    return titled("Pruned", [text for each in results for text in each["notes"]]) + titled("Warning", concerns)


def of_removal(removal: HostRemoval) -> Iterator[Row]:
    if removal["going"] and removal["done"]:
        yield Row("Removed", "\n".join(removal["going"]))
    elif removal["going"]:
        yield Row("Would", "\n".join(f"remove {each}" for each in removal["going"]))
    yield from titled("Stays", removal["staying"])
    yield from titled("Warning", removal["concerns"])


def of_examined(interpreter: InterpreterSummary) -> list[Row]:
    contents = contents_of(interpreter, interpreter["accelerator"])
    return [Row("Env", ": ".join(filter(None, (interpreter["name"], contents)))), Row("", interpreter["state"])]


def of_finding(finding: RootCause) -> Iterator[Row]:
    yield Row("Error" if finding["severity"] == "error" else "Warning", heading(finding))
    yield from titled("", finding["evidence"])
    yield Row("Cause", finding["cause"])
    yield Row("Fix", finding["fix"])
    yield from titled("Hence", map(heading, finding["consequences"]))


def heading(finding: ReportedFinding) -> str:
    return ": ".join(filter(None, (finding["subject"], finding["title"]))) + f" [{finding['code']}]"


def of_benchmark(result: HostTimings) -> Iterator[Row]:
    """The native environment's figures, and then each container's, with their share of the native ones."""
    yield from _of_timings(result, {})
    for each in result.get("containers", []):
        yield from _of_timings(each, runs_of(result))


def _of_timings(timings: InterpreterTimings, native: Mapping[str, Timing]) -> Iterator[Row]:
    if releases := releases_in(timings):
        how = f"{contents_of(releases)}, as {timings['user']}, on {timings['data']} data"
        yield Row("Env", f"{timings['interpreter']}: {how}")
    for subject, run in runs_of(timings).items():
        if run["results"]:
            yield Row("Speed", "\n".join([subject, *_figures(run, native.get(subject))]))
        elif run["status"] != "failed":
            jobs = listing(map(described, run.get("jobs", [])))
            yield Row("Skipped", f"{subject}: {run['reason']}" + (f", {jobs}" if jobs else ""))


def _figures(run: Timing, native: Timing | None) -> Iterator[str]:
    for name, spread in run["results"].items():
        reference = native["results"].get(name) if native else None
        share = (
            f"; {spread['median'] / reference['median']:.0%} of the first" if reference and reference["median"] else ""
        )
        yield f"{MEASURES[name].title:<15}{MEASURES[name].spread(spread)}{share}"


def runs_of(timings: InterpreterTimings | ReportedTimings) -> dict[str, Timing]:
    """The timing of each card, of all together and of the CPU, by what the report calls it."""
    runs: dict[str, Timing] = {label(card): card for card in timings["gpus"]}
    if timings["together"]:
        runs[f"{count(timings['together']['gpus'], 'GPU')} together"] = timings["together"]
    if timings["cpu"]:
        runs["the CPU"] = timings["cpu"]
    return runs
