"""Why an environment of any framework does not use NVIDIA cards that work."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._base.text import listing
from ...module_utils._gpu_code.gpu_kernels import Kernels
from .._catalog.catalog import Catalog
from .._formats import versions
from .._solver import rules
from .._solver.gpus import Gpu
from .finding import COMPUTING, DRIVER, IMPORT, LISTING, Finding, Rules
from .interpreter import ExaminedPython

RULES: Rules[ExaminedPython] = Rules("CUDA environments", vendor="nvidia")
CUDA_LIBRARY = re.compile(r"lib(cudart|cudnn|cublas|cufft|curand|cusolver|cusparse|nvJitLink|nccl)")
_CUDNN_VERSION = "Loaded runtime CuDNN library|Outdated cuDNN installation|cuDNN version incompatibility"


def library_stem(path: str) -> str:
    """The file's name without its version, such as libcudnn.so."""
    return os.path.basename(path).partition(".so")[0] + ".so"


def cards_within(env: ExaminedPython, capabilities: str) -> list[str]:
    """The names of the environment's cards whose compute capability is in this range."""
    # AMD's are left out: a gfx target is no version, and older releases of `packaging` raise on one.
    known = [gpu for gpu in env.cards if gpu.vendor == "nvidia" and gpu.capability]
    return [str(gpu) for gpu in known if versions.matches(gpu.capability, capabilities)]


def is_unproven_on_cuda(env: ExaminedPython) -> bool:
    """Whether a CUDA build has cards and has loaded its libraries, but has not computed on a card."""
    return bool(env.build == "cuda" and env.cards and "loaded" in env.found and not env.computes_on_a_gpu)


@RULES.add("several-cuda-majors", breaks=[IMPORT, LISTING, COMPUTING])
def _twins(env: ExaminedPython) -> Iterator[Finding]:
    """NVIDIA's wheels for two major releases of CUDA have overwritten each other's files."""
    twins: dict[tuple[str, str], list[str]] = {}
    for each in env.cuda_wheels:
        library, suffix, major = each["name"].rpartition("-cu")
        if suffix and major.isdigit():  # A wheel without that suffix has a folder of its own.
            twins.setdefault((each["folder"], library), []).append(f"{each['name']} {each['version']}")
    clashes = [f"{listing(each)} have the same files" for each in twins.values() if len(each) > 1]
    if not clashes:
        return
    # The same finding for each of its frameworks, so that the report has it once.
    users = [each for each in env.case.pythons if each.path == env.path and each.cuda_requirements]
    first = next(iter(users), env)
    misfits = [each for each in users if each.cuda_major != first.cuda_major]
    apart = "".join(
        f"{each.release_name} is for CUDA {each.cuda_major}, so it needs an environment of its own. "
        for each in misfits
    )
    leaving = [part["name"] for each in misfits for part in each.parts]
    yield Finding(
        "The environment has the libraries of two CUDA releases",
        clashes,
        "pip sees no conflict, since their names differ. The last one installed wins, and removing either one deletes "
        "the files of both.",
        f"{apart}{first.with_new_cuda(first.shared_cuda_requirements, leaving)}",
        warning=True,
    )


@RULES.add("libcuda-shadowed", breaks=[DRIVER])
def _libcuda(env: ExaminedPython) -> Iterator[Finding]:
    """A stub or a compatibility copy hides the driver's library."""
    answer, loaded = env.found.get("driver", {}), env.case.loaded_version or ""
    for path in (each for each in env.found.get("loaded", []) if library_stem(each) == "libcuda.so"):
        stub = answer.get("status") == 34
        installed = path.endswith(env.case.nvidia["library"] or loaded) and not env.holds(path)
        foreign = not (installed or path.endswith(loaded) or path.startswith("/usr/lib/wsl/"))
        searched = os.path.dirname(path) in map(os.path.normpath, env.variables.get("LD_LIBRARY_PATH", "").split(":"))
        if "error" in answer and (stub or (foreign and (searched or env.holds(path)))):
            yield Finding(
                "The wrong libcuda is loaded",
                [f"It is {path}, and the driver is {loaded}", answer["error"], env.setting("LD_LIBRARY_PATH")],
                "It is the toolkit's stub, which is only for linking." if stub else "Only the driver's own copy works.",
                f"Take {os.path.dirname(path)} off LD_LIBRARY_PATH." if not env.holds(path) else f"Delete {path}.",
            )


def unloaded_cuda(env: ExaminedPython) -> list[str]:
    """The CUDA libraries that did not load, if that cost it the GPU. A framework may also report optional ones."""
    stopped = env.has_failed or env.found.get("listed") == 0
    return [name for name in env.unloaded if CUDA_LIBRARY.match(name)] if stopped and env.case.cards("nvidia") else []


def _without_code(env: ExaminedPython) -> list[Gpu]:
    candidate = env.candidate if env.build == "cuda" else None
    return [
        gpu for gpu in env.cards if candidate and gpu.capability and not candidate.build.kernels.serve(gpu.capability)
    ]


def _is_older(gpu: Gpu, kernels: Kernels) -> bool:
    """Whether the card is older than some card that the build has code for."""
    return any(
        versions.numeric_order(gpu.capability) < versions.numeric_order(each)
        for each in (*kernels.machine_code, kernels.ptx)
    )


def _lack_of_code(env: ExaminedPython, *, older: bool) -> list[str]:
    """The evidence about the cards without code that are older than the build's, or about the newer ones."""
    if env.candidate is None:
        return []
    kernels = env.candidate.build.kernels
    cards = [
        f"{gpu} (compute capability {gpu.capability})" for gpu in _without_code(env) if _is_older(gpu, kernels) == older
    ]
    ptx = f"PTX for {kernels.ptx}" if kernels.ptx else "no PTX"
    holds = f"It has machine code for {listing(kernels.machine_code) or 'no card'}, and {ptx}"
    return [f"{env.release_name} has no code for {listing(cards)}", holds] if cards else []


@RULES.add("gpu-too-old", breaks=[LISTING])
def _too_old(env: ExaminedPython) -> Iterator[Finding]:
    """The card is older than any that the build has code for."""
    lack = _lack_of_code(env, older=True)
    if lack:
        yield Finding(
            f"The card is too old for this {env.title}",
            [*lack, *env.said("Ignoring visible gpu device")],
            f"Each build has code for only some GPU families. {env.wording.without_code}".strip(),
            env.replacement,
        )


@RULES.add("gpu-too-new", breaks=[COMPUTING])
def _too_new(env: ExaminedPython) -> Iterator[Finding]:
    """The card is too new for the build to work on it."""
    candidate = env.candidate if env.build == "cuda" else None
    if candidate is None or _lack_of_code(env, older=True):
        return
    defects = [each for each in candidate.defects if each.capability and each.grade == "refused" and env.is_official]
    sentence = rules.cuda_for_gpu(candidate) or next((f"fails there: {each.message}" for each in defects), None)
    said = env.said("INVALID_PTX|does not support target 'sm_|no kernel image is available") if env.has_failed else []
    lack = _lack_of_code(env, older=False)
    if sentence or said or lack:
        yield Finding(
            f"The card is newer than this {env.title}",
            [
                f"The host has {listing(map(str, env.cards))}",
                f"{env.release_name} {sentence}" if sentence else "",
                *lack,
                *said,
            ],
            "It lists the card, and then fails in its kernels or in cuBLAS. Memory is not the cause, and a newer "
            "system CUDA does not help.",
            env.replacement,
        )


def _lowest_level_for(cuda: str, catalog: Catalog) -> str:
    """The oldest CUDA release whose own driver also runs this one."""
    floor = versions.numeric_order(catalog.cuda[cuda].minimum_driver)
    enough = (each.version for each in catalog.cuda.values() if versions.numeric_order(each.driver) >= floor)
    return min(enough, key=versions.numeric_order, default=cuda)


@RULES.add("driver-too-old", breaks=[LISTING], follows=["gpu-too-old", "gpu-too-new"])
def _old_driver(env: ExaminedPython) -> Iterator[Finding]:
    """The build's CUDA needs a newer driver, or its PTX does on this card."""
    served = [gpu for gpu in env.cards if gpu not in _without_code(env)]  # No driver helps the others.
    sentence = env.build == "cuda" and env.candidate and rules.driver_too_old(replace(env.candidate, cards=served))
    # CUDA also says "insufficient" of a driver that it cannot reach. So that counts only for a build we cannot judge.
    signs = "UNSUPPORTED_PTX_VERSION" + (
        "" if env.candidate else "|driver version is insufficient|driver on your system is too old"
    )
    said = env.said(signs) if env.has_failed else []
    for_ptx = "PTX" in f"{sentence}{said}"
    cuda = env.candidate.build.built_with_cuda if env.candidate else None
    cuda = _lowest_level_for(cuda, env.case.catalog) if cuda and not for_ptx else cuda
    wish = f"{env.framework.role.variable('version')}={env.version}" if env.is_planned_as_it_is else ""
    wish = wish or (f"nvidia_driver_min_cuda={cuda}" if cuda else "")
    if sentence or said:
        upgrade = f"Run `{env.site} -e {wish}`, which changes the driver when the host is idle."
        yield Finding(
            f"The driver is too old for this {env.title}",
            [f"{env.release_name} {sentence}" if sentence else f"The driver is {env.case.loaded_version}", *said],
            "Kernels that have no machine code for the card are compiled from PTX by the driver, which cannot read "
            "PTX from a newer CUDA release."
            if for_ptx
            else "Each CUDA release has a minimum driver version.",
            (f"{upgrade} Or keep the driver. {env.in_place}" if env.in_place else upgrade)
            if wish
            else f"Install a newer driver. Or: {env.replacement}",
        )


@RULES.add("cuda-library-missing", breaks=[IMPORT, LISTING], follows=["several-cuda-majors"])
def _missing(env: ExaminedPython) -> Iterator[Finding]:
    """A CUDA library is not installed."""
    lacking = [name for name in unloaded_cuda(env) if not env.at_hand(name)]
    if not lacking:
        return
    others = [path for name in lacking for path in env.at_hand(library_stem(name))[:1]]
    yield Finding(
        "CUDA libraries are missing" + (", and the installed ones are of another release" if others else ""),
        [f"{env.release_name} cannot load {listing(lacking)}", *(f"{path} is another version" for path in others[:3])],
        f"{env.title} needs exactly these versions. {env.wording.without_libraries}",
        f"{env.restore_cuda()} {env.rebuild}".strip(),
    )


@RULES.add("cuda-library-not-found", breaks=[IMPORT, LISTING])
def _not_found(env: ExaminedPython) -> Iterator[Finding]:
    """A CUDA library is installed, and not on the loader's path."""
    paths = [env.at_hand(name)[0] for name in unloaded_cuda(env) if env.at_hand(name)]
    if paths:
        folders = shlex.quote(":".join(dict.fromkeys(map(os.path.dirname, paths))))
        yield Finding(
            f"CUDA libraries are installed, and {env.title} does not find them",
            [f"It cannot load {listing(map(os.path.basename, paths))}", env.setting("LD_LIBRARY_PATH")],
            f"Their folders are not on the loader's path. {env.wording.without_libraries}",
            f"Run `export LD_LIBRARY_PATH={folders}` before Python starts. {env.rebuild}",
        )


@RULES.add("cuda-library-shadowed", breaks=[COMPUTING])
def _shadowed(env: ExaminedPython) -> Iterator[Finding]:
    """A system CUDA hides the environment's own."""
    outside = [
        path for path in env.found.get("loaded", []) if CUDA_LIBRARY.match(library_stem(path)) and not env.holds(path)
    ]
    # The same major release is in the environment, so the loader had the choice.
    pairs = [(path, env.at_hand(".".join(os.path.basename(path).split(".")[:3]))) for path in outside]
    hidden = [(path, own[0]) for path, own in pairs if own and env.holds(own[0])]
    if hidden and not env.computes_on_a_gpu:
        folders = shlex.quote(":".join(dict.fromkeys(os.path.dirname(own) for __, own in hidden)))
        yield Finding(
            "The system's CUDA libraries hide the environment's own",
            [*(f"{path} is loaded in place of {own}" for path, own in hidden), env.setting("LD_LIBRARY_PATH")],
            "The loader takes the first file of that name, whatever its release.",
            f"Take them off LD_LIBRARY_PATH, or run `export LD_LIBRARY_PATH={folders}`.",
            warning=True,
        )


@RULES.add("cudnn-too-old", breaks=[LISTING, COMPUTING], follows=["cuda-library-shadowed", "several-cuda-majors"])
def _old_cudnn(env: ExaminedPython) -> Iterator[Finding]:
    """cuDNN is older than the framework needs."""
    loaded, said = env.found.get("cudnn"), env.said(_CUDNN_VERSION)
    if not (is_unproven_on_cuda(env) and (loaded or said) and env.cudnn_need):
        return
    built, package = env.cudnn_need
    certain = bool(said) or versions.numeric_order(loaded or "999") < versions.numeric_order(built)
    floors = [
        pin
        for each in (env.candidate.defects if env.candidate else [])
        for pin in each.constraints
        if "cudnn-cu12>=" in pin
    ]
    suspect = [
        pin
        for pin in floors
        if loaded and versions.numeric_order(loaded)[:2] < versions.numeric_order(pin.partition(">=")[2])[:2]
    ]
    if certain or suspect:
        path = next((each for each in env.found["loaded"] if library_stem(each) == "libcudnn.so"), "")
        yield Finding(
            f"cuDNN is too old for this {env.title}",
            [f"{path} is cuDNN {loaded}" if loaded else "", *said, *env.said("could not find any supported configs")],
            f"{env.release_name} was built with cuDNN {built}, and refuses an older one."
            if certain
            else "Its metadata allows this cuDNN, but XLA is reported to find no way to train a convolution with it.",
            env.install(*(suspect or [package])),
            warning=not certain,
        )


@RULES.add("cudnn-too-new", breaks=[COMPUTING], follows=["cuda-library-shadowed", "gpu-too-old"])
def _new_cudnn(env: ExaminedPython) -> Iterator[Finding]:
    """The card is too old for the installed cuDNN."""
    loaded = env.found.get("cudnn")
    if not (loaded and is_unproven_on_cuda(env)):
        return
    limits = [
        each
        for row in env.case.catalog.cuda_libraries.values()
        if row.library == "cudnn"
        for each in row.before.items()
    ]
    for cards, first in limits:
        dropped = cards_within(env, cards)
        if dropped and versions.numeric_order(loaded) >= versions.numeric_order(first):
            name = next((each["name"] for each in env.distributions if "cudnn" in each["name"]), None)
            yield Finding(
                "The card is too old for this cuDNN",
                [f"cuDNN is {loaded}", f"The host has {listing(dropped)}"],
                f"cuDNN {first} dropped support for that GPU family, and pip installs the newest cuDNN by default.",
                env.install(f"{name}<{first}") if name else f"Run `conda install -c conda-forge 'cudnn<{first}'`.",
            )
            return


@RULES.add("needs-activation")
def _activation(env: ExaminedPython) -> Iterator[Finding]:
    """The environment relies on `conda activate`, which kernels and jobs skip."""
    names = [name for name in env.evidence["from_activation"] if name in ("LD_LIBRARY_PATH", "XLA_FLAGS")]
    if names and env.found.get("listed"):
        yield Finding(
            "This environment relies on `conda activate`",
            [env.setting(name) for name in names],
            "A Jupyter kernel, cron and Slurm start its Python without activation, and may then lose the GPU or XLA.",
            "Put these variables in the `env` of its kernel.json and in job scripts, or start it with `conda run`.",
            warning=True,
        )
