"""A second framework among an environment's packages: which of its builds on PyPI can be there too.

pip installs it, and not the plan. But no resolver knows that a wheel lacks code for a card, needs a newer driver, or
has the files of another major CUDA. So the plan rules such builds out, whichever package asks for them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from .._formats import requirements, versions
from . import cards, choice, constraints, rules
from .candidate import Candidate
from .drivers import DriverChoice, loaded_driver
from .framework import Framework
from .gpus import Gpu
from .remarks import Remark
from .variants import Build
from .wishes import Wish

CODE = rules.code_of(rules.second_framework)
ADVICE = "A second framework can have an environment of its own."
_NEARER = 10  # A build that only a third framework rules out has passed all else.


@dataclass(frozen=True, order=True)
class _Obstacle:
    rank: int  # The higher, the nearer the build is to working.
    sentence: str  # Without its subject.


@dataclass(frozen=True)
class Guest:
    """What another framework can be in one environment."""

    framework: Framework
    lines: list[str]  # The requirements that ask for it. None do if it can come only as a dependency.
    verdicts: list[tuple[Candidate, _Obstacle | None]]  # One for each release, newest first.
    wanted: str  # The releases that the user's lines allow.

    @cached_property
    def allowed(self) -> list[Candidate]:
        return [each for each, obstacle in self._wished if obstacle is None]

    @cached_property
    def _wished(self) -> list[tuple[Candidate, _Obstacle | None]]:
        return [each for each in self.verdicts if versions.matches(each[0].build.version, self.wanted)]

    @cached_property
    def pythons(self) -> set[str]:
        return {python for each in self.allowed for python in each.build.pythons}

    @property
    def why_not(self) -> str:
        """About the release that is nearest to working, among those that are newer than any that works."""
        newer = itertools.takewhile(lambda verdict: verdict[1], self._wished)
        misses = [(each, obstacle) for each, obstacle in newer if obstacle]
        nearest, obstacle = max(misses, key=lambda miss: miss[1].rank, default=(None, None))
        return f"{nearest.subject} {obstacle.sentence}" if nearest and obstacle else ""

    def narrowed(self, judge: Callable[[Candidate], _Obstacle | None]) -> Guest:
        verdicts = [(each, obstacle or judge(each)) for each, obstacle in self.verdicts]
        return Guest(self.framework, self.lines, verdicts, self.wanted)

    def bounds(self) -> list[str]:
        """Constraints that leave the resolver only the releases that work. They install nothing by themselves."""
        if self.lines and not self.allowed:  # Then it is installed already, and its lines must still resolve.
            return []
        every = [each.build.version for each, __ in self.verdicts]
        working = [each.build.version for each, obstacle in self.verdicts if obstacle is None]
        limits = ["<0"]
        if working:
            between = every[every.index(working[0]) : every.index(working[-1])]
            limits = [f">={working[-1]}"] if working[-1] != every[-1] else []
            limits += [f"<={working[0]}"] if working[0] != every[0] else []
            limits += [f"!={each}" for each in reversed(between) if each not in working]
        found = [name + ",".join(limits) for name in self._projects] if limits else []
        # A project in step need not declare which release it was compiled for.
        is_held = self.allowed and self.allowed[0].build.version != every[0]
        for name, matched in self.allowed[0].build.matched.items() if is_held else ():
            major, minor = versions.numeric_order(matched)[:2]
            found.append(f"{name}<{major}.{minor + 1}")
        return found

    @property
    def _projects(self) -> list[str]:
        """The names under which it comes. Its build for the CPU may have one of its own."""
        newest = self.verdicts[0][0]
        on_cuda = self.framework.builds(newest.wish, "cuda", newest.machine.arch, None)[:1]
        return [*dict.fromkeys(each.project for each in (newest.build, *on_cuda))]

    def best(self, python: str) -> Candidate | None:
        """The build that the resolver is expected to take, if anything asks for the framework."""
        return next((each for each in self.allowed if self.lines and python in each.build.pythons), None)

    def needs(self, host: Wish, python: str) -> list[str]:
        """The constraints that the expected build has for its own defects."""
        best = self.best(python)
        return [*constraints.settle(host, best.defects, python).ours] if best else []

    def remarks(self, host: Candidate, python: str) -> Iterator[Remark]:
        best, name, title = self.best(python), host.wish.name, self.framework.title
        if best is None:
            return
        if best.build.toolkit is None:
            how = "comes without its GPU libraries" if host.cards else "runs on the CPU"
        else:
            how = "shares its CUDA libraries" if host.build.toolkit else "brings CUDA libraries of its own"
        held = f" {self.why_not}, so the newest here is {best.build.version}." if self.why_not else ""
        yield Remark(f"{name}: {title} is a second framework in this environment, and {how}.{held}", environment=name)
        for defect in best.defects:
            if own := [each for each in defect.constraints if each in self.needs(host.wish, python)]:
                yield Remark(
                    f"{name}: the plan requires {listing(own)} for {title}, because {defect.message}.", environment=name
                )
            if defect.warn or defect.grade != "native":
                yield Remark(f"{name}: about {best.subject}: {defect.message}.", defect.code, name)
        if best.build.toolkit and not best.cards:
            text = (
                f"{name}: {title} from PyPI brings gigabytes of CUDA libraries, and cannot use a GPU here. "
                f"The role {self.framework.name} makes an environment without them."
            )
            yield Remark(text, "cuda-unused", name)
        tools = self.framework.additions(choice.best([best])).conda if best.cards else ()
        if lacking := [each for each in tools if project_name(each) not in map(project_name, host.wish.conda_packages)]:
            text = f"{name}: to compile kernels, {title} needs the system's compiler, or these conda_packages: "
            yield Remark(f"{text}{listing(lacking)}.", environment=name)


@dataclass(frozen=True)
class Guests:
    """Every framework that there is. An instance serves the planning of one host."""

    frameworks: Sequence[Framework]
    _listed: dict[object, list[Build]] = field(default_factory=dict, compare=False)
    _judged: dict[object, str] = field(default_factory=dict, compare=False)
    _paired: dict[object, _Obstacle | None] = field(default_factory=dict, compare=False)

    def beside(self, host: Candidate, *, only_named: bool) -> list[Guest]:
        wish = host.wish
        asked = [*wish.packages, *host.situation.policy.resolved.get(wish.name, ())]
        found: list[Guest] = []
        for framework in (each for each in self.frameworks if asked and each.name != wish.framework.name):
            names = (*framework.projects, *framework.in_step)
            lines = [each for each in asked if project_name(each) in names and _applies(each, host)]
            if (lines or not only_named) and not _is_users_own(framework, wish):
                limits = [each for each in wish.constraints if project_name(each) in names and _applies(each, host)]
                found += (_on_a_python_of(host, each) for each in self._guest(framework, host, lines, limits))
        return self._reconciled(found, host.runnable_pythons) if any(each.lines for each in found) else found

    def _reconciled(self, guests: list[Guest], pythons: list[str]) -> list[Guest]:
        """Each must suit the others too: the newest releases that go together, or else the newest, which say why."""
        named = [each.allowed for each in guests if each.lines and each.allowed]
        usable = [[one for one in each if {*one.build.pythons} & {*pythons}] or each for each in named]
        suited = (
            together
            for together in itertools.product(*usable)
            if not any(self._beside_others(one, [other]) for one, other in itertools.permutations(together, 2))
        )
        expected = next(suited, [each[0] for each in usable])
        return [each.narrowed(lambda one: self._beside_others(one, expected)) for each in guests]

    def _beside_others(self, guest: Candidate, others: Sequence[Candidate]) -> _Obstacle | None:
        for other in (each for each in others if each.wish.framework is not guest.wish.framework):
            key = (guest.build.requirement, other.build.requirement, *guest.cards, None, *other.cards)
            if key not in self._paired:
                self._paired[key] = _other_cuda(guest, other) or _between(guest, other, by_pins=True)
            if obstacle := self._paired[key]:
                return _Obstacle(_NEARER + obstacle.rank, f"beside {other.subject} {obstacle.sentence}")
        return None

    def _guest(self, framework: Framework, host: Candidate, lines: list[str], limits: list[str]) -> list[Guest]:
        """Empty if the catalog lacks the release that is asked for. Then only the resolver can tell."""
        wish, machine = Wish(host.wish.name, framework, as_of=host.wish.as_of), host.machine
        wanted = ",".join(filter(None, map(framework.releases_allowed_by, [*lines, *limits])))
        key = (framework.name, *lines)
        builds = self._listed[key] = self._listed.get(key) or _from_pypi(wish, lines, machine.arch)
        if not any(versions.matches(each.version, wanted) for each in builds):
            return []

        def on(gpus: list[Gpu], driver: DriverChoice | None) -> Guest:
            made = (Candidate(host.situation, wish, each, gpus if each.toolkit else [], driver) for each in builds)
            return Guest(framework, lines, [(each, self._obstacle(each, host, bool(lines))) for each in made], wanted)

        if host.build.toolkit:
            return [on(host.cards, host.driver)]
        # Beside a build without CUDA it uses NVIDIA's cards if it can. They may be too old for both.
        present = [card for card in cards.of_vendor(machine, "nvidia") if card.capability and not machine.is_jetson]
        loaded = loaded_driver(machine) if machine.driver else None
        on_cards = on(present, loaded) if present else None
        return [on_cards if on_cards and on_cards.allowed else on([], None)]

    def _obstacle(self, guest: Candidate, host: Candidate, is_named: bool) -> _Obstacle | None:
        if obstacle := _other_cuda(guest, host):
            return obstacle
        if guest.cards and (sentence := self._verdict(guest)):
            return _Obstacle(1, sentence)
        # For a dependency the pins are left to the resolver, which sees the same.
        return _between(guest, host, by_pins=is_named)

    def _verdict(self, guest: Candidate) -> str:
        """That of the rules, which is the same beside every release of the first framework."""
        build = guest.build
        key = (guest.subject, build.variant, tuple(guest.cards), guest.driver, guest.wish.as_of)
        if key not in self._judged:
            rejection = rules.judge(guest)
            self._judged[key] = rejection.sentence if rejection else ""
        return self._judged[key]


def _other_cuda(guest: Candidate, host: Candidate) -> _Obstacle | None:
    ours, theirs = host.build.toolkit, guest.build.toolkit
    if ours and theirs and _major(ours.cuda) != _major(theirs.cuda):
        return _Obstacle(0, f"needs CUDA {_major(theirs.cuda)} where the environment has {_major(ours.cuda)}")
    if ours and theirs and host.build.from_conda:
        return _Obstacle(0, "would bring a second set of CUDA libraries, beside conda-forge's")
    return None


def _between(guest: Candidate, host: Candidate, *, by_pins: bool) -> _Obstacle | None:
    """What keeps a build from sharing an environment with another framework's."""
    if message := _minded(host, guest.build) or _minded(guest, host.build):
        return _Obstacle(2, f"is ruled out, because {message}")
    clash = _clash(guest, host) if by_pins and host.build.toolkit and guest.build.toolkit else ""
    return _Obstacle(3, clash) if clash else None


def _on_a_python_of(host: Candidate, guest: Guest) -> Guest:
    """Where the user's lines allow releases from before the catalog's, only the resolver knows their Pythons."""
    pythons = host.runnable_pythons
    if not (guest.lines and guest.allowed and pythons and guest.pythons.isdisjoint(pythons)):
        return guest
    if constraints.overlap(f"any{guest.wanted}", f"any<{guest.verdicts[-1][0].build.version}"):
        return guest
    lacks = f"wheel for Python {pythons[0]}" if len(pythons) == 1 else "Python version in common with it"
    obstacle = _Obstacle(4, f"has no {lacks}")
    return guest.narrowed(lambda each: obstacle if {*pythons}.isdisjoint(each.build.pythons) else None)


def _from_pypi(wish: Wish, lines: list[str], arch: str) -> list[Build]:
    """For each release, the build that pip installs for these lines. Newest first."""
    framework = wish.framework
    on_cpu = [each for each in framework.builds(wish, "cpu", arch, None) if arch in each.machines]
    on_cuda = [each for each in framework.builds(wish, "cuda", arch, None) if arch in each.gpu_machines]
    by_extra = [each for each in on_cuda if lines and framework.asks_for(lines, each)]
    always = [each for each in on_cuda if each.toolkit and each.toolkit.included]
    by_release = {each.version: each for each in by_extra or [*on_cpu, *always] if each.source == "pypi"}
    return sorted(by_release.values(), key=lambda each: versions.pep440_order(each.version), reverse=True)


def _applies(line: str, host: Candidate) -> bool:
    return ";" not in line or any(requirements.applies(line, python) for python in host.runnable_pythons)


def _is_users_own(framework: Framework, wish: Wish) -> bool:
    """Whether the user takes another build of it than PyPI's: by its address, by its label, or from conda."""
    names = (*framework.projects, *framework.in_step)
    lines = (each for each in (*wish.packages, *wish.constraints, *wish.preferences) if project_name(each) in names)
    in_conda = (project_name(each.rpartition("::")[2]) for each in wish.conda_packages)
    return any("@" in each or "+" in each for each in lines) or any(
        name in names or name.removesuffix("-cpu") == framework.name for name in in_conda
    )


def _minded(one: Candidate, other: Build) -> str:
    """The message of a companion row of one framework that rules out a release of the other."""
    for row in one.wish.framework.rows_about(other.project):
        if versions.matches(one.build.version, row.release) and row.accelerator in ("", one.build.accelerator):
            bounds = (each for each in row.constraints if project_name(each) == other.project)
            if not all(versions.matches(other.version, requirements.version_range(each)) for each in bounds):
                return row.message
    return ""


def _clash(guest: Candidate, host: Candidate) -> str:
    """What two builds cannot agree on among NVIDIA's wheels. Only the first framework's pins can be overridden."""
    overridden = {project_name(each.cured) for each in host.defects if any("==" in one for one in each.constraints)}
    pinned = [*host.build.libraries, *(host.build.toolkit.pip if host.build.toolkit else [])]
    ours = [*(each for each in pinned if project_name(each) not in overridden), *_of_defects(host)]
    theirs = [*guest.build.libraries, *_of_defects(guest)]
    for first, second in itertools.product(theirs, [*ours, *theirs]):
        if project_name(first) == project_name(second) and not constraints.overlap(first, second):
            return f"needs {first} where the environment needs {second}"
    return ""


def _of_defects(candidate: Candidate) -> list[str]:
    return [line for each in candidate.defects for line in each.constraints]


def _major(cuda: str) -> str:
    return cuda.partition(".")[0]
