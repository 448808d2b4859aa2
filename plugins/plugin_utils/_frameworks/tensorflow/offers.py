"""The ways out that only TensorFlow has where no published wheel serves: a vendor's image, and a source build."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

from ....module_utils._envs.container.docker_run import apptainer
from ..._base.refusal import RefusalError
from ..._formats import versions
from ..._solver import search
from ..._solver.choice import Choice, ImageChoice, NoBuildError, Solution
from ..._solver.situation import Situation
from ..._solver.wishes import Wish, Wishes
from . import vendor_images
from .own_wheels import FromSource
from .tables import TensorFlowTables

# The refusals that mean that no wheel serves, and those that a wheel from source may not meet.
_NO_WHEEL = (
    *("machine-type", "glibc", "no-toolkit", "gpu-too-old", "cuda-for-gpu", "known-defect"),
    *("rocm-for-gpu", "rocm-for-os", "rocm-missing"),
)
_OF_THE_PUBLISHED_WHEEL = ("cpu-instructions", "gpu-too-old", "cuda-for-gpu", "known-defect", "driver-too-old")


def other_runtimes(situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterator[tuple[str, Wishes]]:
    """An image where no wheel serves. Where no image does, another image, and a wheel."""
    wish = wishes.named(refusal.environment)
    if wish is None or (wish.runtime == "native" and refusal.code not in _NO_WHEEL):
        return
    contained = _contained(wish)
    tries = [contained] if wish.runtime == "native" else []
    # Images exist for only a few patch releases. In a requirement, ==1.15 pins one too: 1.15.0.
    if patch := re.search(r"==(\d+\.\d+)(\.\d+)?(,|$)", wish.version):
        tries.append(dataclasses.replace(contained, version=f"=={patch.group(1)}.*"))
    if wish.runtime == "container":
        tries.append(dataclasses.replace(contained, version=""))
    for each in tries:
        outcome = search.attempt(situation, wishes.replacing(each))
        if isinstance(outcome, Solution):
            (found,) = (image for image in outcome.images if image.wish is each)
            yield _offer(found, wish), wishes.replacing(each)
            break
    if wish.runtime == "container":
        native = wishes.replacing(dataclasses.replace(wish, runtime="native"))
        if isinstance(search.attempt(situation, native), Solution):
            yield f"runtime: \"native\" for '{wish.name}'", native


def better_image(choice: Choice, solution: Solution) -> str:
    """The offer of an image that serves the cards natively where the chosen wheel does not. Empty if there is none."""
    if choice.grade == "native":
        return ""
    try:
        image = vendor_images.best(solution.situation, _contained(choice.wish), solution.driver)
    except RefusalError:
        return ""
    # An image with the published wheel has that wheel's faults too.
    has_published_wheel = solution.situation.catalog.of(TensorFlowTables).images[image.reference].has_published_wheel
    if image.grade != "native" or has_published_wheel:
        return ""
    return _offer(image, dataclasses.replace(image.wish, runtime="native"))


def _contained(wish: Wish) -> Wish:
    """The same wish for an image, which brings its own Python and packages."""
    return dataclasses.replace(wish, runtime="container", python="", options={}, as_of="", wheel="")


def _offer(image: ImageChoice, asked: Wish) -> str:
    before = asked.pins()
    pins = {**dict.fromkeys(before, ""), **image.wish.pins()}
    shown = {**pins, "version": versions.series(image.version)}
    if not versions.matches(image.version, asked.listed_version):
        # A setting overrules the user's requirements only if it contradicts them, which their own series does not.
        pins["version"] = shown["version"] = image.version
    changes = ", ".join(f'{key}: "{shown[key]}"' for key in pins if pins[key] != before.get(key))
    grade = "" if image.grade == "native" else f", graded {image.grade}"
    return (
        f"{changes} for '{asked.name}' gives TensorFlow {image.version} in {image.reference}{grade} "
        f"(without Docker: {apptainer(image.reference, image.accelerator)})"
    )


def source_build(situation: Situation, wishes: Wishes, refusal: RefusalError) -> Iterator[tuple[str, Wishes]]:
    """One offer to build for every environment that needs it.

    Where a build lacks only what the user can supply there is no offer, and the refusal's message is made to say so.
    """
    first = wishes.named(refusal.environment)
    outcome: Solution | RefusalError = refusal
    built: list[str] = []
    while isinstance(outcome, RefusalError) and outcome.code in _OF_THE_PUBLISHED_WHEEL:
        wish = wishes.named(outcome.environment)
        if not (wish and first) or wish.framework is not first.framework or wish.wheel or wish.runtime == "container":
            return
        built.append(wish.name)
        wishes = wishes.replacing(dataclasses.replace(wish, wheel="build"))
        outcome = search.attempt(situation, wishes)
    if isinstance(outcome, Solution):
        gains = [
            f"wheel: \"build\" for '{each.wish.name}' gives TensorFlow {each.version} "
            f"on the {'GPU' if each.cards else 'CPU'}"
            for each in outcome.choices
            if each.wish.name in built
        ]
        yield f"{', '.join(gains)}, from a source build that takes hours", wishes
    elif built and isinstance(outcome, NoBuildError) and outcome.code == "own-wheel":
        nearest = outcome.nearest.build
        if isinstance(nearest, FromSource) and nearest.lacks_input:
            refusal.message += f'\nA source build (wheel: "build") would work, but {outcome.lines[0]}'
