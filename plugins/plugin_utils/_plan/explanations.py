"""The reasons and the warnings of a plan."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator

from ...module_utils._base.text import listing
from ...module_utils._contracts.facts import Vendor
from ...module_utils._contracts.system_requests import ToolkitsRequest
from ...module_utils._envs.container.docker_run import apptainer
from ...module_utils._envs.recipe import project_name
from .._formats import requirements, versions
from .._solver import build_lines, cards, drivers, gpu_code, instances, rules, search, wsl
from .._solver.candidate import Candidate
from .._solver.choice import Choice, ImageChoice, Served, Solution
from .._solver.gpus import Gpu
from .._solver.remarks import Remark
from .._solver.wishes import Wishes
from . import barriers
from .barriers import DriverBarrier
from .roles import Roles

_TO_BE_SEEN = "Verification will show whether it works."


def of_solution(wishes: Wishes, solution: Solution, unhindered: Solution | None) -> Iterator[Remark]:
    """`unhindered` is what a newer driver or ROCm would allow."""
    yield from map(Remark, _card_reasons(solution))
    yield from map(Remark, _driver_reasons(wishes, solution))
    yield from _card_warnings(wishes, solution)
    yield from _driver_warnings(solution)
    if unhindered:
        yield from _forgone(wishes, solution, unhindered)
    for choice in solution.choices:
        yield from _reasons(choice)
        yield from _warnings(choice)
    yield from _of_images([each.locked or each for each in solution.images])
    for framework in wishes.frameworks:
        yield from framework.remarks(solution)
    everyone: list[Choice | ImageChoice] = [*solution.choices, *solution.images]
    for served in sorted(everyone, key=lambda each: wishes.environments.index(each.wish)):
        yield from _hash_warnings(served)
        name = served.wish.name
        yield from (Remark(f"{name}: {note}", environment=name) for note in served.settled.wish.file_notes)


def of_built_in_gpus(wishes: Wishes, solution: Solution) -> Iterator[Remark]:
    """Warnings for the owner of a GPU that is part of the CPU, where `auto` gave a CPU build."""
    machine, situation = solution.machine, solution.situation
    graphics = listing(map(str, cards.of_vendor(machine, "amd")))
    anywhere = situation.under(dataclasses.replace(situation.policy, checks_storage=False))
    for wish in (each.wish for each in solution.served if each.wish.accelerator == "auto" and not each.cards):
        if machine.is_jetson:
            yield Remark(f"{wish.name}: this is a CPU build. {wish.framework.on_jetson}", "jetson", wish.name)
        elif graphics:
            on_rocm = dataclasses.replace(wishes, environments=[dataclasses.replace(wish, accelerator="rocm")])
            outcome = search.attempt(anywhere, on_rocm)
            for each in outcome.served if isinstance(outcome, Solution) else []:
                text = (
                    f"{wish.name}: this is a CPU build, because `accelerator: auto` does not use an integrated AMD "
                    f"GPU. With `accelerator: rocm` it gets {wish.release(each.version)} on {graphics}, graded "
                    f"{each.grade}."
                )
                yield Remark(text, "igpu-unused", wish.name)


def of_nvidia_roles(
    asked: Wishes, roles: Roles, barrier: DriverBarrier | None, solution: Solution, toolkits: ToolkitsRequest | None
) -> Iterator[Remark]:
    machine, alone = solution.machine, not roles.builds_environments
    if roles.driver == "present" and barrier and barrier.foreign:
        if barriers.unmet(machine, asked):
            text = f"nvidia_driver_branch and nvidia_driver_flavor do not apply here. {barrier.message}"
            yield Remark(text, barrier.code)
        elif alone or machine.all_cards("nvidia"):
            yield Remark(barrier.message)
    elif roles.driver == "present" and alone and not solution.driver:
        yield Remark(
            "No driver is installed: this host has no NVIDIA GPU. To install one for GPUs that will be added later, "
            "name them in gpu_host_gpus."
        )
    if toolkits and toolkits["toolkits"]:
        default, *others = (each["version"] for each in toolkits["toolkits"])
        beside = f", with {listing(others)} beside it" if others else ""
        why = "as asked" if asked.cuda_toolkit_version != "auto" else "which suits the cards and the driver"
        yield Remark(f"The system's CUDA is to be {default}, {why}{beside}.")


def _used(solution: Solution) -> list[Gpu]:
    return [card for each in solution.served for card in each.cards]


def _card_reasons(solution: Solution) -> Iterator[str]:
    machine, used = solution.machine, _used(solution)
    if machine.assumptions:
        yield f"Assumed: {listing(machine.assumptions)}."
    yield from map(instances.described, machine.instance_types)
    yield from (f"{gpu} is left out, as asked." for gpu in machine.left_out)
    for gpu in (gpu for gpu in machine.gpus if gpu not in used):
        if gpu.passthrough:
            yield f"{gpu} is left alone: it is bound to {gpu.driver or 'vfio'}, for a virtual machine."
        elif gpu.integrated:
            yield f"{gpu} is not used: it is an integrated GPU."
        elif gpu.display and used:
            yield f"{gpu} is not used: it is a display card beside stronger ones."


def _driver_reasons(wishes: Wishes, solution: Solution) -> Iterator[str]:
    machine, driver, protected = solution.machine, solution.driver, solution.situation.policy.protected
    serves = "it supports the cards and every environment" if solution.served else "it supports the cards"
    if driver and driver.action == "install":
        instead = f" in place of {machine.driver.version}" if machine.driver else ""
        module = f" ({driver.flavor} module)" if driver.flavor else ""
        yield f"NVIDIA {driver}{module} is to be installed{instead}: {serves}."
    elif driver and driver.branch:
        yield f"The installed NVIDIA {driver} is kept: {serves}."
    if solution.rocm:
        series = versions.series(solution.rocm.version)
        builds = [each.candidate.build for each in solution.choices if each.accelerator == "rocm"]
        if builds and all(each.carries_rocm for each in builds):
            yield "The wheels have their own ROCm, and need only the kernel's amdgpu."
        elif protected.rocm and machine.has(solution.rocm):
            yield f"The installed ROCm {series} is kept: {serves}."
        else:
            limit = " with the installed amdgpu" if protected.amdgpu and not solution.needs_newer_amdgpu else ""
            titles = listing(each.title for each in wishes.frameworks if not each.carries_rocm) or wishes.titles
            yield (
                f"ROCm {series} is chosen, because it allows the best release of {titles} for these cards on "
                f"{machine.os_name}{limit}."
            )


def _card_warnings(wishes: Wishes, solution: Solution) -> Iterator[Remark]:
    machine, used = solution.machine, _used(solution)
    if wsl.why_no_gpu(machine) and any(each.wish.accelerator == "auto" for each in solution.served):
        yield Remark(wsl.why_no_gpu(machine), "wsl-no-gpu")
    here = [str(gpu) for gpu in machine.left_out if gpu.address and not (gpu.integrated or gpu.passthrough)]
    if machine.gpus_declared and here and used and not any(gpu.address for gpu in used):
        text = f"gpu_host_gpus names no card of this host, so {wishes.titles} will not use {listing(here)}."
        yield Remark(text, "gpus-elsewhere")
    for gpu in machine.gpus if used else []:
        if gpu in used and gpu.model is None:
            text = f"The catalog does not know {gpu}. The plan goes by its architecture, {gpu.capability}."
            yield Remark(text, "unknown-gpu")
        elif gpu not in used and gpu in cards.of_vendor(machine, gpu.vendor) and not (gpu.integrated or gpu.display):
            other = "cuda" if gpu.vendor == "nvidia" else "rocm"
            yield Remark(
                f"{gpu} is not used: it needs an environment of its own, with accelerator {other}.", "gpu-unused"
            )


def _driver_warnings(solution: Solution) -> Iterator[Remark]:
    machine, driver = solution.machine, solution.driver
    if driver is None:
        return
    if driver.branch is None:
        text = "No NVIDIA driver is loaded. The environments need one before they can use a GPU."
        yield Remark(text, "driver-comes-later")
    for gpu in drivers.unserved(machine, driver, solution.situation.catalog) if driver.action == "install" else []:
        text = f"NVIDIA {driver} ({driver.flavor} module) will not drive {gpu}, or a screen on it."
        yield Remark(text, "card-without-driver")
    if machine.smi and machine.smi["message"]:
        yield Remark(
            f"{machine.smi['message']}. The driver may be faulty: run gpulab.stack.doctor to examine it.", "nvidia-smi"
        )


def _forgone(wishes: Wishes, solution: Solution, better: Solution) -> Iterator[Remark]:
    """What the user gives up by keeping the installed driver or ROCm, and how to get it."""

    def gains(vendor: Vendor) -> str:
        return listing(
            f"{new.wish.release(new.version)} for '{new.wish.name}'"
            for new, old in zip(better.served, solution.served, strict=True)
            if new.merit > old.merit and (new.version, new.grade) != (old.version, old.grade)
            if any(card.vendor == vendor for card in new.cards)
        )

    protected = solution.situation.policy.protected
    stays = f"stays, because someone else installed it. To replace it, ask for that {wishes.titles} version, or set"
    if gains("nvidia") and better.driver and better.driver.action == "install":
        text = f"NVIDIA {better.driver} would allow {gains('nvidia')}."
        if protected.nvidia and wishes.nvidia_driver_branch == "auto":
            text += f' The installed driver {stays} nvidia_driver_branch: "{better.driver.branch}".'
        yield Remark(text, "newer-driver")
    if gains("amd") and better.rocm and better.rocm != solution.rocm and (protected.rocm or protected.amdgpu):
        series = versions.series(better.rocm.version)
        kept = "amdgpu" if protected.amdgpu and (better.needs_newer_amdgpu or not protected.rocm) else "ROCm"
        how = f'The installed {kept} {stays} rocm_driver_version: "{series}".'
        yield Remark(f"ROCm {series} would allow {gains('amd')}. {how}", "newer-rocm")


def _reasons(choice: Choice) -> Iterator[Remark]:
    name = choice.wish.name
    yield from (Remark(f"{name}: {line}", environment=name) for line in _why_this_build(choice))
    for defect in choice.candidate.defects:
        if own := choice.settled.constraints_from(defect):
            yield Remark(
                f"{name}: the plan requires {listing(own)}, because {defect.message}.",
                environment=name,
                constraints=own,
            )
        for variable in (each for each in defect.variables if each not in choice.wish.variables):
            text = f"{name}: {variable} is set to {defect.variables[variable]}, because {defect.message}."
            yield Remark(text, environment=name)
    yield from choice.candidate.companion_remarks(choice.python)


def _why_this_build(choice: Choice) -> Iterator[str]:
    candidate, wish = choice.candidate, choice.wish
    if not choice.cards:
        built_in = candidate.machine.is_jetson or any(gpu.integrated for gpu in candidate.machine.gpus)
        lacks = "only an integrated GPU" if built_in else f"no GPU that {wish.framework.title} can use"
        yield f"this is a CPU build, {'as asked' if wish.accelerator == 'cpu' else f'because this host has {lacks}'}."
    agreed = candidate.situation.policy.agreed.get(wish.name)
    if agreed:
        yield agreed.reason
    elif choice.held_back:
        yield why_it_suits(choice)
        yield from choice.passed_over
    else:
        yield f"{candidate.subject} {_why_this_release(choice)}"
        yield from choice.passed_over
        yield f"Python {choice.python} {_why_this_python(choice)}"
    yield from _why_this_variant(choice)
    floor, card = gpu_code.driver_for_ptx(candidate) or ("", None)
    if card:
        yield f"the driver compiles kernels for {card} from PTX, so it must be {floor} or newer."


def _why_this_variant(choice: Choice) -> Iterator[str]:
    candidate, wish, build = choice.candidate, choice.wish, choice.candidate.build
    vendors = f"{wish.framework.title}'s own index"
    if build.variant:
        source = {"pypi": "PyPI", "conda-forge": "conda-forge", "vendor": vendors}[build.source]
        why = ", as your requirements name it" if candidate.is_listed else ""
        yield f"its variant is {build.variant}{why}, from {source}."
    if wish.listed_variant not in ("", build.variant, build.accelerator):
        why = "which is not available for this host and these settings"
        why = (
            "but this host gets a GPU build; for the CPU, set `accelerator: cpu`"
            if wish.listed_variant == "cpu"
            else why
        )
        yield f"your requirements name the variant {wish.listed_variant}, {why}."
    if choice.kept or choice.held_back or candidate.standing:
        return
    of_vendor = (each for each in _newer_rivals(choice) if each.standing < 0)
    serving = (each for each in of_vendor if not rules.judge(each) and each.grade == choice.grade)
    if other := next(serving, None):
        yield (
            f"{other.subject} ({other.build.variant}) would work too, but only {vendors} has it. "
            f'To take it, set version: "{other.build.version}".'
        )


def _newer_rivals(choice: Choice) -> Iterator[Candidate]:
    return itertools.takewhile(lambda each: each.build.version != choice.version, choice.rivals)


def why_it_suits(choice: Choice) -> str:
    reason = choice.held_back["reason"] if choice.held_back else ""
    return f"{choice.candidate.subject} on Python {choice.python} was chosen to suit your packages. {reason}"


def _why_this_release(choice: Choice) -> str:
    if choice.kept and choice.candidate.situation.policy.locked is not None:
        return "stays, because it is locked. To upgrade it, run gpulab.stack.lock with gpu_host_lock_update."
    if choice.kept:
        return "stays, because it is installed and still fits. To upgrade it, set a version or `state: latest`."
    if choice.candidate.hold:
        return (
            "stays, because it is locked. To look for a newer release, run gpulab.stack.lock with gpu_host_lock_update."
        )
    among = f" that matches {versions.spoken(choice.wish.version)}" if choice.wish.version else ""
    if choice.candidate.is_listed:
        among += f" in the variant {choice.wish.listed_variant}"
    elif not choice.standing and any(each.standing < 0 for each in _newer_rivals(choice)):
        among += " on PyPI or conda-forge"
    return f"is the newest release{among}, of those graded {choice.grade} on this host."


def _why_this_python(choice: Choice) -> str:
    if choice.wish.python:
        return "is the version that you asked for."
    if choice.python != choice.candidate.pythons[0]:
        return "stays, because it is installed."
    if choice.candidate.hold:
        return "stays, because it is locked."
    if choice.python != choice.candidate.shared_pythons[0] or choice.python == choice.candidate.runnable_pythons[0]:
        return f"is the newest {choice.candidate.build.pythons_are or 'with a wheel that runs here'}."
    return "is the newest that the second framework has a wheel for too."


def _warnings(choice: Choice) -> Iterator[Remark]:
    name = choice.wish.name
    subject = f"{name}: {choice.candidate.subject}"
    yield from (Remark(text, code, name) for code, text in _about_pins(choice, subject))
    yield from choice.settled.warnings(subject)
    yield from (Remark(text, code, name) for code, text in _about_the_build(choice, subject))


def _about_pins(choice: Choice, subject: str) -> Iterator[tuple[str, str]]:
    wish = choice.wish
    pinned = [each for each in wish.packages if requirements.exact_version(each)]
    if not (versions.matches(choice.version, wish.listed_version) or build_lines.stands_in(choice.version, wish)):
        listed = versions.spoken(wish.listed_version)
        text = f"{subject} is used, although your requirements ask for {listed}."
        yield "version-overrules", f"{text} Their other pins may have to change too."
    elif len(pinned) > 1 and not wish.as_of and "==" not in wish.version:
        text = f"{subject} may be much newer than the pinned packages."
        yield "open-version", f"{text} If they do not work, set as_of to the date when they were pinned."


def _about_the_build(choice: Choice, subject: str) -> Iterator[tuple[str, str]]:
    candidate = choice.candidate
    hidden = cards.choose(candidate.machine, choice.wish).hidden if choice.accelerator == "rocm" else []
    for gpu in (each for each in hidden if each.integrated):
        yield "igpu-hidden", f"{subject} does not see {gpu}, which would crash ROCm: the environment hides it."
    if candidate.cards_on_ptx:
        text = (
            f"{subject} has no machine code for {listing(map(str, candidate.cards_on_ptx))}. Each user's first start "
            "compiles PTX, which can take half an hour; the environment enlarges the cache so that this happens once."
        )
        yield "ptx-jit", text
    for defect in candidate.defects:
        if defect.grade != "native":
            yield defect.code, f"{subject} is graded {defect.grade} here: {defect.message}. {_TO_BE_SEEN}"
        elif defect.warn:
            yield defect.code, f"{subject}: {defect.message}."
    for route in candidate.routes:
        card, target = route.card, candidate.catalog.targets.get(route.card.capability)
        if route.override:
            text = (
                f"{subject} runs {card} ({card.capability}) as {route.target}, through "
                f"HSA_OVERRIDE_GFX_VERSION={route.override} inside the environment. AMD does not support that."
            )
            yield "gfx-override", text
        elif route.grade != "native":
            text = f"{subject} accepts {card}, but this ROCm does not list {card.capability}. {_TO_BE_SEEN}"
            yield "gfx-unofficial", text
        if target and target.pcie_atomics and card.pcie_atomics is None:
            yield "pcie-atomics", f"{card} works only in a slot with PCIe 3.0 atomics, which chipset slots often lack."


def _of_images(images: list[ImageChoice]) -> Iterator[Remark]:
    for image in images:
        name, settled = image.wish.name, image.settled
        serves = "the cards and the driver" if image.cards else "a host with no GPU to use"
        lines = [f"the image {image.reference} suits {serves}."]
        if settled.replacements:
            lines += [f"{each} is installed on top of it, because {why.message}." for each, why in settled.ours.items()]
        lines.append(f"without Docker, use `{apptainer(image.reference, image.accelerator)}`.")
        yield from (Remark(f"{name}: {line}", environment=name) for line in lines)
        if image.grade != "native":
            text = f"{name}: {image.reference} is graded {image.grade}: {image.note}. {_TO_BE_SEEN}"
            yield Remark(text, "image-unproven", name)
    for image in images:
        yield from image.settled.warnings(f"{image.wish.name}: {image.reference}")


def _hash_warnings(served: Served) -> Iterator[Remark]:
    """For the hashes of the framework's own files, where the plan installs other files."""
    wish, planned = served.wish, ""
    if not isinstance(served, Choice):
        instead = f"the {wish.framework.title} of the container's image"
    elif wish.wheel:
        instead = "your own wheel"
    else:
        wish, build = served.settled.wish, served.candidate.build
        instead = f"{build.requirement} from conda-forge" if build.source == "conda-forge" else build.requirement
        planned = project_name(instead)
    for project in wish.hashed_projects:
        if project not in (planned, *wish.framework.in_step) or project not in wish.hashes:
            text = (
                f"{wish.name}: the requirements give hashes for {project}, but the plan installs {instead} in its "
                "place, which they do not cover. All other hashes are checked."
            )
            yield Remark(text, "hash-not-checked", wish.name)
