"""The nearest requests that do work, found by relaxing one wish at a time and solving again."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from ...module_utils._contracts.plan import Alternative, AlternativeEnvironment
from .._base.refusal import RefusalError
from .._formats import versions
from . import guest_offers, search
from .choice import Choice, Solution
from .gpus import Gpu
from .situation import Protected, Situation
from .wishes import Wish, Wishes

# Steps of the same kind, each further from the request than the one before. The first that works is offered.
Steps = list[Wishes]
# No other release or card changes these refusals.
_HOPELESS = ("cpu-instructions", "root")
# A request with more faults than this gets its first refusal alone.
_MOST_CHANGES = 3
_MOST_LEADS = 4  # How many relaxed requests, each with a new refusal, are relaxed further.


def find(situation: Situation, wishes: Wishes, refusal: RefusalError) -> list[Alternative]:
    """The offers that keep the GPU come first, then those of the framework itself, and last one for the CPU."""
    on_gpu, on_cpu = _by_relaxing(situation, wishes, refusal)
    exclusions = [set(each.exclude_gpus) for each in on_gpu.values() if each.exclude_gpus != wishes.exclude_gpus]
    # Nobody wants to give up more cards than another offer does.
    offers = [pair for pair in on_gpu.items() if not any(fewer < set(pair[1].exclude_gpus) for fewer in exclusions)]
    offers[:0] = guest_offers.find(situation, wishes, refusal)
    if culprit := wishes.named(refusal.environment):
        offers += culprit.framework.offers(situation, wishes, refusal)
    return [as_options(summary, each) for summary, each in [*offers, *list(on_cpu.items())[:1]]]


def unhindered(situation: Situation, wishes: Wishes, solution: Solution) -> Solution | None:
    """The solution if we were free to replace the drivers and ROCm. None where nothing holds this one back."""
    protected, driver = situation.policy.protected, solution.driver
    nvidia = driver and (wishes.nvidia_driver_branch != "auto" or (protected.nvidia and driver.action == "keep"))
    if not (nvidia or (solution.rocm and (protected.rocm or protected.amdgpu))):
        return None
    free = dataclasses.replace(
        situation.policy, checks_storage=False, heeds_installed=False, driver_is_given=False, protected=Protected()
    )
    outcome = search.attempt(situation.under(free), dataclasses.replace(wishes, nvidia_driver_branch="auto"))
    return outcome if isinstance(outcome, Solution) else None


def with_lines(choice: Choice, changes: Mapping[str, str | None], *, pinned: bool) -> Wish:
    """Its wish with some requirements replaced or removed, and if `pinned` with its very release and Python."""

    def changed(lines: list[str]) -> list[str]:
        return [new for line in lines if (new := changes.get(line, line))]

    wish = dataclasses.replace(
        choice.wish, packages=changed(choice.wish.packages), constraints=changed(choice.wish.constraints)
    )
    wish = dataclasses.replace(wish, conda_packages=changed(wish.conda_packages))
    return dataclasses.replace(wish, version=f"=={choice.version}", python=f"=={choice.python}.*") if pinned else wish


def _by_relaxing(
    situation: Situation, wishes: Wishes, refusal: RefusalError
) -> tuple[dict[str, Wishes], dict[str, Wishes]]:
    """The relaxed wishes that work, by their summaries: those that keep the GPU, and those that give it up."""
    contained = [wish.name for wish in wishes.contained]  # Only their framework knows what else they could be.
    leads = [] if refusal.code in _HOPELESS or refusal.environment in contained else [(wishes, refusal)]
    on_gpu: dict[str, Wishes] = {}
    on_cpu: dict[str, Wishes] = {}
    for __ in range(_MOST_CHANGES):
        further = []
        for base, cause in leads:
            for steps in _relaxations(situation, base, cause):
                relaxed, outcome = _first_that_works(situation, steps)
                if isinstance(outcome, Solution):
                    found = on_cpu if _gives_up_gpu(wishes, relaxed) else on_gpu
                    found.setdefault(_summary(wishes, relaxed, outcome), relaxed)
                    continue
                is_progress = (outcome.code, outcome.environment) != (cause.code, cause.environment)
                if is_progress and outcome.environment not in contained:
                    further.append((relaxed, outcome))
        # Someone with a GPU did not come for the CPU. So one such offer is enough, and does not end the search.
        if on_gpu:
            break
        leads = [lead for lead in further if not (on_cpu and _gives_up_gpu(wishes, lead[0]))][:_MOST_LEADS]
    return on_gpu, on_cpu


def _gives_up_gpu(asked: Wishes, relaxed: Wishes) -> bool:
    pairs = zip(asked.native, relaxed.native, strict=True)
    return any(new.accelerator == "cpu" and old.accelerator != "cpu" for old, new in pairs)


def _first_that_works(situation: Situation, steps: Steps) -> tuple[Wishes, Solution | RefusalError]:
    """If no step works, the first one with its refusal."""
    refused = []
    for relaxed in steps:
        outcome = search.attempt(situation, relaxed)
        if isinstance(outcome, Solution):
            return relaxed, outcome
        refused.append((relaxed, outcome))
    return refused[0]


def _relaxations(situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterator[Steps]:
    if refusal.code == "gpu-vanished":
        yield [dataclasses.replace(wishes, accept_gpus=True)]
        return
    culprit = wishes.named(refusal.environment)
    if culprit:
        yield from ([wishes.replacing(each) for each in steps] for steps in _of_environment(culprit, refusal))
    yield from _of_host(situation, wishes, refusal)

    culprits = [culprit] if culprit else wishes.native

    def each_with(change: Callable[[Wish], Wish]) -> Wishes:
        return wishes.replacing(*map(change, culprits))

    if any(wish.accelerator in ("cuda", "rocm") for wish in culprits):
        yield [each_with(lambda wish: dataclasses.replace(wish, accelerator="auto"))]
    if situation.machine.gpus and any(wish.accelerator != "cpu" for wish in culprits):
        yield [
            each_with(lambda wish: dataclasses.replace(wish, accelerator="cpu")),
            each_with(lambda wish: dataclasses.replace(wish, accelerator="cpu", version="", python="")),
        ]


def _of_environment(wish: Wish, refusal: RefusalError) -> Iterator[list[Wish]]:
    dates = wish.framework.release_dates()
    if wish.version:
        for side in versions.outwards(wish.version, set(map(versions.series, dates))):
            yield [dataclasses.replace(wish, version=f"=={each}.*") for each in side]
            if wish.as_of:  # A newer release may also be newer than the date.
                yield [dataclasses.replace(wish, version=f"=={each}.*", as_of="") for each in side]
    elif refusal.code == "released-later":
        yield [dataclasses.replace(wish, as_of=day) for day in sorted(set(dates.values())) if day > wish.as_of]
    if wish.python:
        yield [dataclasses.replace(wish, python="")]
    if wish.as_of:
        yield [dataclasses.replace(wish, as_of="")]
    for dropped in wish.options:
        yield [dataclasses.replace(wish, options={key: each for key, each in wish.options.items() if key != dropped})]
    if wish.wheel:
        yield [dataclasses.replace(wish, wheel="")]


def _of_host(situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterator[Steps]:
    catalog = situation.catalog
    if refusal.code == "driver-downgrade":
        branches = sorted(catalog.drivers, key=versions.numeric_order, reverse=True)
        yield [dataclasses.replace(wishes, nvidia_driver_branch=each) for each in branches]
    with_auto = [
        dataclasses.replace(wishes, nvidia_driver_branch="auto"),
        dataclasses.replace(wishes, nvidia_driver_flavor="auto"),
        dataclasses.replace(wishes, nvidia_driver_source="auto"),
    ]
    yield from ([each] for each in with_auto if each != wishes)

    def sides(wanted: str, known: list[str]) -> list[list[str]]:
        return [] if wanted == "auto" else versions.outwards(wanted, known)

    for side in sides(wishes.nvidia_driver_min_cuda, [*catalog.cuda]):
        yield [dataclasses.replace(wishes, nvidia_driver_min_cuda=each) for each in side]
    for side in sides(wishes.cuda_toolkit_version, [*catalog.cuda]):
        yield [dataclasses.replace(wishes, cuda_toolkit_version=each) for each in side]
    for side in sides(wishes.rocm_driver_version, [*catalog.rocm]):
        yield [dataclasses.replace(wishes, rocm_driver_version=each) for each in side]
    for cards in _cards_to_give_up(situation.machine.gpus, wishes):
        yield [dataclasses.replace(wishes, exclude_gpus=[*wishes.exclude_gpus, *dict.fromkeys(map(_name_of, cards))])]


def _cards_to_give_up(gpus: list[Gpu], wishes: Wishes) -> Iterator[list[Gpu]]:
    """Where a host has several kinds of card: each kind, and all but each kind."""
    kinds: dict[str, list[Gpu]] = {}
    for gpu in gpus:
        if not gpu.passthrough and not gpu.integrated and _name_of(gpu) not in wishes.exclude_gpus:
            kinds.setdefault(gpu.capability, []).append(gpu)
    for cards in kinds.values() if len(kinds) > 1 else []:
        yield cards
        yield [card for kind in kinds.values() if kind is not cards for card in kind]


def _name_of(gpu: Gpu) -> str:
    return gpu.address or gpu.pci_id or gpu.name


def _summary(asked: Wishes, relaxed: Wishes, solution: Solution) -> str:
    changed = {name: value for name, value in vars(relaxed).items() if value != vars(asked)[name]}
    parts, driver = [], solution.driver
    other_driver = changed.keys() & {"nvidia_driver_branch", "nvidia_driver_flavor", "nvidia_driver_source"}
    if other_driver and driver and driver.action == "install":
        parts.append(f"NVIDIA driver {driver.branch} ({driver.flavor} module)")
    named = ("nvidia_driver_source", "nvidia_driver_min_cuda", "cuda_toolkit_version", "rocm_driver_version")
    parts += [f'{name}: "{changed[name]}"' for name in named if name in changed]
    if "exclude_gpus" in changed:
        names = ", ".join(dict.fromkeys(gpu.name for gpu in solution.machine.left_out))
        parts.append(f"leaving out {names} (gpu_host_exclude_gpus: {relaxed.exclude_gpus})")
    if "accept_gpus" in changed:
        parts.append("gpu_host_accept_gpus: true, if the GPU is gone on purpose")
    for before, choice in zip(asked.native, solution.choices, strict=True):
        pins = choice.wish.pins()
        # A setting that became `auto` is shown with what that gives.
        shown = {**pins, "version": versions.series(choice.version), "python": choice.python}
        shown["accelerator"] = choice.accelerator
        changes = [
            f'{key}: "{shown.get(key, "auto" if key == "variant" else "")}"'
            for key, old in before.pins().items()
            if pins.get(key) != old
        ]
        grade = "" if choice.grade == "native" else f", graded {choice.grade}"
        outcome = f"{choice.candidate.subject} on {'the GPU' if choice.cards else 'the CPU'}{grade}"
        # Packages that were listed for one release often fail with another, and planning resolves nothing.
        if before.listed_version and before.packages and choice.wish.version != before.version:
            outcome += ", though its other packages were not tried with that release"
        if changes:
            parts.append(f"{', '.join(changes)} for '{before.name}' gives {outcome}")
        elif len(asked.native) == 1:
            parts.append(f"which gives {outcome}")
    return ", ".join(parts)


def as_options(summary: str, wishes: Wishes) -> Alternative:
    return {
        "summary": summary,
        "environments": [*map(_as_entry, wishes.environments)],
        "nvidia_driver_branch": wishes.nvidia_driver_branch,
        "nvidia_driver_flavor": wishes.nvidia_driver_flavor,
        "nvidia_driver_source": wishes.nvidia_driver_source,
        "nvidia_driver_min_cuda": wishes.nvidia_driver_min_cuda,
        "cuda_toolkit_version": wishes.cuda_toolkit_version,
        "rocm_driver_version": wishes.rocm_driver_version,
        "exclude_gpus": wishes.exclude_gpus,
        "accept_gpus": wishes.accept_gpus,
    }


def _as_entry(wish: Wish) -> AlternativeEnvironment:
    entry = {
        "name": wish.name,
        "framework": wish.framework.release_keys("").get("framework"),
        **wish.pins(),
        "packages": wish.packages,
        "conda_packages": wish.conda_packages,
        "test_command": wish.test_command,
        "skip_imports": wish.skip_imports,
        "variables": wish.variables,
        "jupyter_kernel": wish.jupyter_kernel,
        "state": "latest" if wish.latest else wish.state,
    }
    return cast(AlternativeEnvironment, {key: value for key, value in entry.items() if value})
