"""Searches every driver, ROCm and build for the best that the rules allow."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ...module_utils._base.text import is_within, listing, size
from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.environment_request import framework_of, version_of
from .._base.refusal import RefusalError
from .._catalog import rows
from .._catalog.catalog import Catalog
from .._formats import versions
from . import build_lines, cards, choice, drivers, locked
from .candidate import Candidate
from .choice import Choice, ImageChoice, Solution
from .drivers import DriverChoice
from .situation import Situation
from .wishes import Wish, Wishes

Base = TypeVar("Base")  # What the environments stand on: a driver, or a ROCm.


def solve(situation: Situation, wishes: Wishes) -> Solution:
    machine = situation.machine
    if situation.policy.checks_storage and machine.root_problem and wishes.present:
        raise RefusalError("root", machine.root_problem)
    if not wishes.accept_gpus:
        _check_nothing_vanished(situation, wishes)
    situation = situation.on(machine.without(wishes.exclude_gpus, situation.catalog))
    search = _Search(situation, wishes)
    driver, on_cuda = search.nvidia()
    rocm, on_rocm = search.amd()
    by_name = {each.wish.name: each for each in (*on_cuda, *on_rocm, *search.choices("cpu"))}
    choices = [by_name[wish.name] for wish in wishes.native]
    if situation.policy.checks_storage:
        _check_disk(situation, choices)
    return Solution(situation, driver, rocm, choices, search.images(driver))


def attempt(situation: Situation, wishes: Wishes) -> Solution | RefusalError:
    try:
        return solve(situation, wishes)
    except RefusalError as refusal:
        return refusal


class _Search:
    def __init__(self, situation: Situation, wishes: Wishes) -> None:
        self._situation, self._wishes = situation, wishes
        self._machine, self._catalog = situation.machine, situation.catalog
        self._cards = {wish.name: cards.choose(self._machine, wish) for wish in wishes.present}

    def nvidia(self) -> tuple[DriverChoice | None, list[Choice]]:
        """One driver for all cards and environments.

        A protected driver stays if it serves them at all. Otherwise the search takes the most preferred driver that
        costs no environment anything.
        """
        options = self._drivers()
        if not options:
            return None, []
        if self._situation.policy.protected.nvidia and options[0].action == "keep":
            with contextlib.suppress(RefusalError):
                self.images(options[0])
                return options[0], self.choices("cuda", driver=options[0])
        ideal = self.images(None)
        options = [each for each in options if self._has_images_like(ideal, each)] or options
        return _best_base(options, lambda driver: self.choices("cuda", driver=driver), self.choices("cuda"))

    def _drivers(self) -> list[DriverChoice]:
        """Those to try, best first. There are none if the host is to go without."""
        wishes, present = self._wishes, cards.of_vendor(self._machine, "nvidia")
        branch = wishes.nvidia_driver_branch
        drivers.check_cuda_wishes(wishes, present, self._catalog)
        if not (present or wishes.nvidia_driver_kernel):
            return []
        # Cards that no environment uses get a driver too, unless it would only serve a screen, or cannot be had.
        is_needed = self._needs_driver()
        is_optional = not is_needed and branch == "auto" and bool(self._cards)
        if (not is_needed and branch == "keep") or (is_optional and all(card.display for card in present)):
            return []
        try:
            return drivers.candidates(self._situation, cards.known(present), wishes)
        except RefusalError:
            if is_optional:
                return []
            raise

    def _needs_driver(self) -> bool:
        wishes = self._wishes
        # A toolkit compiles without a driver, but must fit one that is there or coming.
        compiles = bool(wishes.toolkit_versions) and bool(self._machine.driver or wishes.nvidia_driver_branch != "keep")
        asked_for = compiles or wishes.needs_driver or wishes.nvidia_driver_min_cuda != "auto"
        return asked_for or any(each.accelerator == "cuda" for each in self._cards.values())

    def images(self, driver: DriverChoice | None) -> list[ImageChoice]:
        return [wish.framework.image(self._situation, wish, driver) for wish in self._wishes.contained]

    def _has_images_like(self, ideal: list[ImageChoice], driver: DriverChoice) -> bool:
        try:
            return [each.merit for each in self.images(driver)] == [each.merit for each in ideal]
        except RefusalError:
            return False

    def amd(self) -> tuple[rows.Rocm | None, list[Choice]]:
        """One ROCm for all environments, if possible one that leaves the protected ROCm and amdgpu as they are."""
        wanted = self._wishes.rocm_driver_version
        if wanted == "auto" and not any(each.accelerator == "rocm" for each in self._cards.values()):
            return None, []  # Most hosts are spared the reading of ROCm's tables.
        carried = self._carrying_rocm()
        if carried and len(carried) == len(self._on("rocm")) and wanted == "auto":
            # No libraries go on the host, and the newest of these releases decides the kernel's driver.
            return newest_rocm(each.candidate.build.rocm for each in carried), carried
        options = rocms_named(wanted, self._wishes, self._catalog)
        rocm, choices = self._on_one_rocm(options)
        return rocm or (options[0] if carried else None), [*choices, *carried]

    def _carrying_rocm(self) -> list[Choice]:
        """The environments whose builds have a ROCm inside. Each takes its own, within a protected amdgpu if it can."""
        every = rocms_named("auto", self._wishes, self._catalog)
        if self._situation.policy.protected.amdgpu:
            with contextlib.suppress(RefusalError):
                return self.choices("rocm", rocms=every, same_amdgpu=True, carrying=True)
        return self.choices("rocm", rocms=every, carrying=True)

    def _on_one_rocm(self, options: list[rows.Rocm]) -> tuple[rows.Rocm | None, list[Choice]]:
        protected = self._situation.policy.protected
        harmless = [
            rocm
            for rocm in options
            if self._machine.has(rocm) or (protected.wheels_suffice and self._catalog.comes_as_wheels(rocm))
        ]
        if protected.rocm and harmless:
            with contextlib.suppress(RefusalError):
                return self._best_rocm(harmless, same_amdgpu=protected.amdgpu)
        if protected.amdgpu:
            with contextlib.suppress(RefusalError):
                return self._best_rocm(options, same_amdgpu=True)
        return self._best_rocm(options, same_amdgpu=False)

    def _best_rocm(self, options: list[rows.Rocm], *, same_amdgpu: bool) -> tuple[rows.Rocm | None, list[Choice]]:
        """The installed one if it is as good as any, else the newest of the best."""

        def choose(*rocms: rows.Rocm) -> list[Choice]:
            return self.choices("rocm", rocms=rocms, same_amdgpu=same_amdgpu)

        try:
            ideal = choose(*options)
        except RefusalError as refusal:
            targets = [self._catalog.targets.get(card.capability) for card in cards.of_vendor(self._machine, "amd")]
            advice = dict.fromkeys(f"{each.name}: {each.advice}" for each in targets if each and each.advice)
            raise RefusalError(refusal.code, "\n".join([refusal.message, *advice]), refusal.environment) from None
        if not ideal:
            return None, []
        try:
            return _best_base(sorted(options, key=lambda rocm: not self._machine.has(rocm)), choose, ideal)
        except RefusalError:
            needs = listing(
                f"'{each.wish.name}' needs {rocm.version}" for each in ideal if (rocm := each.candidate.build.rocm)
            )
            message = f"No single ROCm release suits all environments: {needs}."
            raise RefusalError("rocm-conflict", message, ideal[-1].wish.name) from None

    def choices(
        self,
        accelerator: Accelerator,
        driver: DriverChoice | None = None,
        rocms: Sequence[rows.Rocm] = (),
        *,
        same_amdgpu: bool = False,
        carrying: bool = False,
    ) -> list[Choice]:
        """The best for each environment on that accelerator. `same_amdgpu` allows only what runs on the host's."""
        chosen = []
        for wish in (each for each in self._on(accelerator) if not rocms or each.framework.carries_rocm == carrying):
            candidates = self._candidates(wish, driver, rocms)
            candidates = [each for each in candidates if not (same_amdgpu and each.needed_amdgpu)]
            if not candidates:
                raise RefusalError("amdgpu-missing", f"'{wish.name}' needs a newer amdgpu.", wish.name)
            chosen.append(choice.best(candidates))
        return chosen

    def _on(self, accelerator: Accelerator) -> list[Wish]:
        return [each for each in self._wishes.native if self._cards[each.name].accelerator == accelerator]

    def _candidates(self, wish: Wish, driver: DriverChoice | None, rocms: Sequence[rows.Rocm]) -> list[Candidate]:
        framework, own = wish.framework, self._cards[wish.name]
        accelerator, arch = own.accelerator, self._machine.arch
        if rocms:
            builds = [each for rocm in rocms for each in framework.builds(wish, accelerator, arch, rocm)]
            builds.sort(key=lambda build: versions.pep440_order(build.version), reverse=True)
        else:
            builds = [*framework.builds(wish, accelerator, arch, None)]
        fit = self._situation.policy.fits.get(wish.name)
        found = [
            Candidate(self._situation, wish, build, own.used, driver)
            for build in builds
            if (build.version == fit.version if fit else versions.matches(build.version, wish.version))
            if not fit or fit.variant in ("", build.variant)
        ]
        # These come last, so that one is taken only where the pinned release itself cannot be had.
        stand_ins = (build for build in builds if not fit and build_lines.stands_in(build.version, wish))
        found += [Candidate(self._situation, wish, build, own.used, driver) for build in stand_ins]
        if not found:
            pins = [each[2:] for each in wish.version.split(",") if each.startswith("==") and "*" not in each]
            if not all(versions.matches(pins[0], f"=={each}") for each in pins):
                message = f"'{wish.name}' pins {wish.release(listing(pins))} at once. Keep only one of those lines."
                raise RefusalError("unknown-version", message, wish.name)
            kind = "" if not rocms else f" for ROCm {rocms[0].version}" if len(rocms) == 1 else " for ROCm"
            nearest = listing(versions.neighbours(wish.version, {build.version for build in builds}))
            raise RefusalError(
                "unknown-version",
                f"The catalog has no {wish.release(versions.spoken(wish.version))}{kind}, which '{wish.name}' asks "
                f"for. The nearest: {nearest}.{'' if rocms else framework.how_to_add(wish)}",
                wish.name,
            )
        if agreed := self._situation.policy.agreed.get(wish.name):
            found = [each for each in found if each.build.version == agreed.version and each.wished_pythons]
            if not found:
                common = f"{wish.release(agreed.version)} on Python {agreed.python}"
                message = (
                    f"gpu_host_same_versions chose {common} for '{wish.name}' on all hosts, and this host's settings "
                    "rule that out."
                )
                raise RefusalError("same-versions", message, wish.name)
        if fit:
            return found
        # A lock holds only published wheels.
        return framework.own_wheel_candidates(found) if wish.wheel else locked.narrowed(found)


def newest_rocm(rocms: Iterable[rows.Rocm | None]) -> rows.Rocm | None:
    return max(filter(None, rocms), key=lambda rocm: versions.numeric_order(rocm.version), default=None)


def rocms_named(wanted: str, wishes: Wishes, catalog: Catalog) -> list[rows.Rocm]:
    """The releases that a value of rocm_driver_version allows, newest first. There is at least one."""
    newest_first = sorted(catalog.rocm.values(), key=lambda rocm: versions.numeric_order(rocm.version), reverse=True)
    found = [rocm for rocm in newest_first if wanted == "auto" or is_within(rocm.version, wanted)]
    if not found:
        # A wheel for classic ROCm serves each patch release of its series.
        series = [rocm for rocm in newest_first if versions.series(rocm.version) == versions.series(wanted)]
        found = [_as_at(wanted, rocm, newest_first) for rocm in series if not catalog.comes_as_wheels(rocm)]
    if not found:
        nearest = listing(versions.neighbours(wanted, catalog.rocm))
        message = (
            f"The catalog has no ROCm {wanted} for which there is a build of {wishes.titles}. The nearest: {nearest}."
        )
        raise RefusalError("unknown-rocm", message)
    return found


def _as_at(patch: str, rocm: rows.Rocm, newest_first: list[rows.Rocm]) -> rows.Rocm:
    """A ROCm's row without the targets that it gained only after that patch release."""
    order = versions.numeric_order
    then = next((each for each in newest_first if order(each.version) <= order(patch)), rocm)
    had = {*then.targets, *then.unofficial}
    return dataclasses.replace(
        rocm,
        targets=[each for each in rocm.targets if each in had],
        unofficial=[each for each in rocm.unofficial if each in had],
    )


def _best_base(
    options: Iterable[Base], choose: Callable[[Base], list[Choice]], ideal: list[Choice]
) -> tuple[Base, list[Choice]]:
    """The first option that gives every environment its ideal, or else the one that comes closest."""
    working, refusals = [], []
    for option in options:
        try:
            choices = choose(option)
        except RefusalError as refusal:
            refusals.append(refusal)
            continue
        if [each.merit for each in choices] == [each.merit for each in ideal]:
            return option, choices
        working.append((option, choices))
    if not working:
        raise refusals[0]
    return max(working, key=lambda pair: sorted(each.merit for each in pair[1]))


def _check_nothing_vanished(situation: Situation, wishes: Wishes) -> None:
    machine = situation.machine
    if situation.policy.checks_lost_gpus and machine.lost_gpus and wishes.present:
        lost = listing(f"{gpu['name'] or gpu['pci_id']} at {gpu['address']}" for gpu in machine.lost_gpus)
        raise RefusalError(
            "gpu-vanished", f"{lost} worked on this host before and is gone. Look for a card that fell off the bus."
        )
    in_use = (each for each in situation.installed if each["current"])
    on_gpu = {each["name"] for each in in_use if each["labels"].get("accelerator", "cpu") != "cpu"}
    for wish in wishes.present:
        if wish.accelerator == "auto" and wish.name in on_gpu and cards.automatic(machine) == "cpu":
            raise RefusalError(
                "gpu-vanished",
                f"'{wish.name}' is a GPU build, and this host has no GPU. If other hosts share its folder, "
                "as with a login node, a CPU build would replace it for them too.",
            )


def _check_disk(situation: Situation, choices: list[Choice]) -> None:
    """A build counts once, and not at all if it is installed, since environments share its files through the cache."""
    machine, installed = situation.machine, [each["labels"] for each in situation.installed]
    have = {(framework_of(each), version_of(each), each.get("accelerator")) for each in installed}
    sizes = {
        (each.wish.framework.name, each.version, each.accelerator): each.candidate.build.disk_mb for each in choices
    }
    needed = sum(megabytes or 0 for build, megabytes in sizes.items() if build not in have)
    if machine.free_mb is not None and machine.free_mb < needed:
        raise RefusalError(
            "disk",
            f"Too little disk space: the environments need about {size(needed * 2**20)} under {machine.root}, and "
            f"{size(machine.free_mb * 2**20)} is free. Free some space, or set conda_env_root to a larger file system.",
        )
