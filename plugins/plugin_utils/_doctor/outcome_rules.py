"""What a framework of any build does not see or do. Most of it folds under a cause that another rule found."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.text import listing
from ...module_utils._detect.occupancy import OUT_OF_MEMORY
from ...module_utils._verify.demands import advice
from . import access_rules
from .finding import COMPUTING, DRIVER, IMPORT, LISTING, PACKAGES, Finding, Rules
from .interpreter import ExaminedPython
from .stored_causes import was_killed_by

CAUSES: Rules[ExaminedPython] = Rules("Builds and settings")
SYMPTOMS: Rules[ExaminedPython] = Rules("Symptoms")


@CAUSES.add("cpu-only-build", follows=[PACKAGES])
def _cpu_only(env: ExaminedPython) -> Iterator[Finding]:
    """The host has cards, and the build is for the CPU."""
    jetson = env.case.machine.is_jetson
    # For ours, the plan gave the reason. And a CPU build is the usual way to have a second framework.
    meant = env.is_ours or any(each.vendor for each in env.housemates)
    if env.build == "cpu" and (env.case.gpus or jetson) and not meant:
        by_conda = env.found["conda"] and env.case.machine.arch == "x86_64"
        yield Finding(
            f"This {env.title} is a CPU-only build",
            [
                env.wording.cpu_build,
                "The host is a Jetson" if jetson else f"The host has {listing(map(str, env.case.gpus))}",
            ],
            "conda chooses the CPU build if no driver is loaded when the environment is created."
            if by_conda
            else env.why_cpu_only,
            env.replacement,
        )


@CAUSES.add("wrong-vendor-build", follows=[PACKAGES])
def _wrong_vendor(env: ExaminedPython) -> Iterator[Finding]:
    """The build is for the other vendor's cards."""
    fitted = [*env.case.gpus, *(gpu for gpu in env.case.machine.gpus if not gpu.integrated)]
    if env.vendor and env.case.gpus and not any(gpu.vendor == env.vendor for gpu in fitted):
        yield Finding(
            f"This {env.title} is built for {env.vendor.upper()}'s GPUs",
            [f"The host has {listing(map(str, env.case.gpus))}"],
            env.wording.vendors,
            env.replacement,
        )


@CAUSES.add("integrated-gpu-unused")
def _graphics_unused(env: ExaminedPython) -> Iterator[Finding]:
    """The only GPU is an integrated one that ROCm serves, and the build is not for ROCm."""
    if env.build in ("cpu", "cuda") and not (env.is_ours or env.case.gpus) and env.on_graphics:
        yield Finding(
            f"This {env.title} uses the CPU, although ROCm may support the integrated GPU",
            [f"The only GPU is {gpu} ({gpu.capability})" for gpu in env.case.machine.gpus],
            env.wording.vendors,
            env.on_graphics,
            warning=True,
        )


@CAUSES.add("device-permissions", breaks=[DRIVER], follows=["device-permissions"])
def _permissions(env: ExaminedPython) -> Iterator[Finding]:
    """That is also checked for each environment's owner, who may be in other groups."""
    nodes = access_rules.closed_nodes(env.case, env.vendor, env.found.get("driver", {})) if env.cards else []
    if nodes and env.evidence["user"] != env.case.evidence["user"]:
        yield access_rules.shut_out(env.case, env.vendor, env.evidence["user"], nodes)


@CAUSES.add("devices-hidden", breaks=[LISTING])
def _hidden(env: ExaminedPython) -> Iterator[Finding]:
    """A `*_VISIBLE_DEVICES` variable hides every card."""
    answer = env.found.get("driver", {})
    # The probe asks ROCm's runtime. HIP lies above that, and can hide cards that the runtime offers.
    by_hip = env.build == "rocm" and any(env.variables[name].strip() in ("", "-1") for name in env.hiding_variables)
    none_left = not answer.get("devices") and answer.get("status") in (None, 100)
    if (
        env.hiding_variables
        and env.found.get("listed") == 0
        and any(map(env.case.offers, env.cards))
        and (by_hip or none_left)
    ):
        yield Finding(
            "A variable hides every GPU",
            [env.setting(name) for name in env.hiding_variables],
            "It is empty, or its first entry does not name a card. Outside a job, a scheduler may do that on purpose.",
            f"Run `unset {' '.join(env.hiding_variables)}`, or ask the scheduler for a GPU.",
        )


@CAUSES.add("ptx-compilation", breaks=[COMPUTING])
def _ptx(env: ExaminedPython) -> Iterator[Finding]:
    """The build compiles its kernels at the start, which takes long."""
    death = env.death_in("compute")
    if death and death["hung"] and env.candidate and env.candidate.cards_on_ptx:
        yield Finding(
            f"{env.title} must compile its kernels before it starts",
            [f"{env.release_name} has no machine code for {listing(map(str, env.candidate.cards_on_ptx))}"],
            "That can take half an hour, and is repeated at each start while the cache is too small.",
            f"Run `export CUDA_CACHE_MAXSIZE=4294967296`. {env.rebuild}",
        )


@SYMPTOMS.add("package-does-not-import", follows=[IMPORT])
def _broken_package(env: ExaminedPython) -> Iterator[Finding]:
    """In an environment of ours, a package that was named for it cannot be imported beside the framework."""
    found = env.evidence.get("imports")
    for each in found["broken"] if found else []:
        yield Finding(
            f"{each['package']} does not import",
            [f"`import {each['module']}` gave {each['error']}"],
            "It needs something that the environment or the host lacks, or has in another release.",
            advice(each),
            warning=not each["named"],
        )
    if found and found["unfinished"]:
        yield Finding(
            "Not all of its packages could be imported",
            found["unfinished"].splitlines(),
            "One of them made Python exit during the check, or they take too long together.",
            "Import them one by one to find it.",
        )


@SYMPTOMS.add("import-failed", follows=[IMPORT, PACKAGES])
def _import_failed(env: ExaminedPython) -> Iterator[Finding]:
    """Importing the framework, or what it cannot compute without, raises an error."""
    error = env.error(*env.import_stages)
    if error and not env.is_missing:
        yield Finding(
            f"{env.wording.later_import if env.imports else env.title} does not import",
            [error],
            "One of its packages is damaged, missing or of the wrong release.",
            env.repair(),
        )


@SYMPTOMS.add("import-crashes", follows=[IMPORT, PACKAGES])
def _import_crashes(env: ExaminedPython) -> Iterator[Finding]:
    """Python dies while it imports the framework."""
    death = env.death_in(*env.import_stages)
    if death and not death["hung"]:
        starved = was_killed_by(death, "SIGKILL")
        yield Finding(
            f"Python dies while {death['step']}",
            [f"It {death['ending']}", *env.said(r'^F[\d ]|^File "(?!<frozen)'), env.setting("LD_PRELOAD")],
            "Memory ran out." if starved else "A native library is damaged, or clashes with another.",
            "Add memory, or raise the job's limit." if starved else env.repair(),
        )


@SYMPTOMS.add("gpu-not-listed", follows=[DRIVER, LISTING])
def _not_listed(env: ExaminedPython) -> Iterator[Finding]:
    """The framework lists no GPU."""
    unasked = env.imports and env.build == "cuda" and not env.case.cuda
    died = env.death_in("devices", "files")
    none = env.found.get("listed") == 0 or env.error("devices") or died
    if (env.cards and (none or unasked)) or (env.build == "cuda" and env.case.machine.is_jetson and none):
        yield Finding(
            f"{env.title} lists no GPU, and uses the CPU",
            [
                env.error("devices"),
                "The host is a Jetson" if env.case.machine.is_jetson else "",
                f"Python {'hung' if died['hung'] else died['ending']} there" if died else "",
                *env.said(env.wording.not_listing)[:2],
            ],
            env.unexplained,
            env.rebuild,
        )


@SYMPTOMS.add("gpu-memory-exhausted", breaks=[COMPUTING], follows=["gpu-too-new"])
def _exhausted(env: ExaminedPython) -> Iterator[Finding]:
    """Computing ran out of memory beside other jobs."""
    if OUT_OF_MEMORY.search(env.failure_in("compute")) and env.case.jobs():
        yield Finding(
            "Other jobs leave too little GPU memory",
            env.case.jobs(),
            "The cards are busy, not broken. A lack of memory often shows as a library's fault.",
            "Run the doctor again when they have ended.",
            warning=True,
        )


@SYMPTOMS.add("wrong-numbers", follows=[COMPUTING, "ptxas-miscompiles"])
def _wrong_numbers(env: ExaminedPython) -> Iterator[Finding]:
    """The results are wrong, or the loss does not fall."""
    if env.computes_wrongly:
        yield Finding(
            f"{env.title} computes wrong numbers",
            [env.failure_in("compute")],
            "Its libraries do not fit the card, or the card's memory is failing. Trust no result from it.",
            f"{env.rebuild} If the new environment also fails on this card, the card is at fault.",
        )


@SYMPTOMS.add("compute-failed", follows=[DRIVER, LISTING, COMPUTING, "low-memory"])
def _compute_failed(env: ExaminedPython) -> Iterator[Finding]:
    """The framework starts, and then fails to compute."""
    failure = env.failure_in("compute") or (
        "" if env.cards or env.case.machine.is_jetson else env.failure_in("devices")
    )
    if failure and not env.computes_wrongly:
        yield Finding(
            f"{env.title} fails to compute",
            [failure, *env.said(r"^(F\d{4} |[\d :.-]+ F )")],
            env.unexplained,
            env.rebuild,
            warning=bool(OUT_OF_MEMORY.search(failure) and env.case.jobs()),
        )
