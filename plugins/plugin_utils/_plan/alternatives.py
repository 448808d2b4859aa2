"""The nearest requests that do work, found by relaxing one wish at a time and solving again."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from ...module_utils._store import Json
from .._catalog.catalog import Catalog
from .._inputs import versions
from . import search
from .machine import Machine
from .refusal import RefusalError
from .search import Solution
from .wishes import Wish, Wishes

_HOST_WISHES = ("nvidia_driver_branch", "nvidia_driver_flavor", "cuda_toolkit_version", "rocm_driver_version")
# A request with more faults than this gets its first refusal alone.
_MOST_CHANGES = 3


def find(machine: Machine, wishes: Wishes, refusal: RefusalError, catalog: Catalog) -> list[Json]:
    """Each alternative holds a summary and the options to give stack_plan, beside the same host."""
    frontier = [(wishes, refusal)]
    found: dict[str, Json] = {}
    for _ in range(_MOST_CHANGES):
        further = []
        for base, cause in frontier:
            for ladder in _relaxations(base, cause, catalog):
                for relaxed in ladder:
                    try:
                        solution = search.solve(machine, relaxed, catalog)
                    except RefusalError as other:
                        if (other.code, other.environment) != (cause.code, cause.environment) and relaxed is ladder[0]:
                            further.append((relaxed, other))
                    else:
                        summary = _summary(wishes, relaxed, solution)
                        found.setdefault(summary, {"summary": summary, **_options(relaxed)})
                        break
        if found:
            break
        frontier = further
    return list(found.values())


def _relaxations(wishes: Wishes, refusal: RefusalError, catalog: Catalog) -> Iterator[list[Wishes]]:
    """Each list is tried in order until one of it works."""
    if refusal.code == "gpu-vanished":
        yield [dataclasses.replace(wishes, accept_gpus=True)]
        return
    culprits = [wish for wish in wishes.present if refusal.environment in (None, wish.name)]

    def changed(**pins: Any) -> Wishes:
        return dataclasses.replace(
            wishes,
            environments=[
                dataclasses.replace(wish, **pins) if wish in culprits else wish for wish in wishes.environments
            ],
        )

    if refusal.environment and culprits[0].version:
        known = list(dict.fromkeys(versions.series(release.version) for release in catalog.releases))
        for side in versions.outwards(culprits[0].version, known):
            yield [changed(version=f"=={each}.*") for each in side]
    if refusal.environment and culprits[0].python:
        yield [changed(python="")]
    for name in _HOST_WISHES:
        if getattr(wishes, name) != "auto":
            sides = (
                versions.outwards(wishes.cuda_toolkit_version, catalog.cuda)
                if name == "cuda_toolkit_version"
                else [["auto"]]
            )
            yield from ([dataclasses.replace(wishes, **{name: each}) for each in side] for side in sides)  # type: ignore[arg-type]
    if any(wish.accelerator in ("cuda", "rocm") for wish in culprits):
        yield [changed(accelerator="auto")]
    if any(wish.accelerator != "cpu" for wish in culprits):
        yield [changed(accelerator="cpu")]


def _summary(asked: Wishes, relaxed: Wishes, solution: Solution) -> str:
    parts = []
    driver = solution.driver
    if (
        driver
        and driver.action == "install"
        and any(getattr(asked, name) != getattr(relaxed, name) for name in _HOST_WISHES[:2])
    ):
        parts.append(f"NVIDIA driver {driver.branch} ({driver.flavor} module)")
    parts += [
        f"{name}: {getattr(relaxed, name)}"
        for name in _HOST_WISHES[2:]
        if getattr(asked, name) != getattr(relaxed, name)
    ]
    if relaxed.accept_gpus != asked.accept_gpus:
        parts.append("gpu_host_accept_gpus: true, if the card was taken out on purpose")
    for before, choice in zip(asked.present, solution.choices, strict=True):
        candidate = choice.candidate
        pins = {**candidate.wish.pins(), "python": choice.python, "accelerator": candidate.accelerator}
        changes = [
            f'{key}: "{pins[key]}"' for key, value in candidate.wish.pins().items() if before.pins()[key] != value
        ]
        if changes or len(asked.present) == 1:
            grade = "" if candidate.grade == "native" else f", {candidate.grade}"
            outcome = f"TensorFlow {candidate.release.version} on {'the GPU' if candidate.cards else 'the CPU'}{grade}"
            parts.append(
                f"{', '.join(changes)} for '{before.name}' gives {outcome}" if changes else f"which gives {outcome}"
            )
    return ", ".join(parts)


def _options(wishes: Wishes) -> Json:
    return {
        "environments": [_entry(wish) for wish in wishes.environments],
        **{name: getattr(wishes, name) for name in (*_HOST_WISHES, "accept_gpus")},
    }


def _entry(wish: Wish) -> Json:
    extras = {key: getattr(wish, key) for key in ("packages", "variables", "jupyter_kernel") if getattr(wish, key)}
    return {"name": wish.name, **wish.pins(), **extras, "state": wish.state}
