"""Findings, the named rules that make them, and folding consequences under their root cause."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ...module_utils._contracts.doctor import ReportedFinding, RootCause, Severity
from ...module_utils._contracts.facts import Vendor

Subject = TypeVar("Subject")

# What a fault can break. A rule lists these in `breaks`, and its symptoms list them, or its code, in `follows`.
DRIVER, IMPORT, LISTING, COMPUTING, SPEED = "driver", "import", "listing", "computing", "speed"
PACKAGES = "packages"  # Packages that are mixed up can explain almost any other fault of an environment.
SITE = "ansible-playbook gpulab.stack.site --become"


@dataclass(frozen=True)
class Finding:
    title: str
    evidence: Sequence[str]
    cause: str
    fix: str
    subject: str = ""  # A card or an interpreter; empty for the host.
    warning: bool = False
    blameless: bool = False  # The finding is true, but nothing else folds under it.
    # Filled in from the rule and what it looked at.
    code: str = ""
    breaks: Sequence[str] = ()
    follows: Sequence[str] = ()
    vendor: Vendor | None = None
    interpreter: str | None = None
    framework: str | None = None  # None where it is true of the host, or of several frameworks in one Python.

    def explains(self, other: Finding) -> bool:
        return (
            not self.blameless
            and bool({self.code, *self.breaks}.intersection(other.follows))
            and self.interpreter in (None, other.interpreter)
            and (None in (self.framework, other.framework) or self.framework == other.framework)
            and (None in (self.vendor, other.vendor) or self.vendor == other.vendor)
            and (self.interpreter is not None or other.interpreter is not None or self._shares_subject(other))
        )

    def distance(self, other: Finding) -> tuple[bool, ...]:
        """A sort key for the causes of `other`, the likeliest first.

        A cause that it names by code comes first, then an error before a warning, then an interpreter's own.
        """
        return (self.code not in other.follows, self.warning, self.interpreter is None)

    def _shares_subject(self, other: Finding) -> bool:
        return "" in (self.subject, other.subject) or self.subject == other.subject


@dataclass
class Rules(Generic[Subject]):
    """A group of rules in the order in which they run. A cause must come before what it causes.

    A rule's docstring is its row in the manual, where FRAMEWORK stands for the frameworks' names.
    """

    title: str
    vendor: Vendor | None = None
    members: dict[str, Callable[[Subject], Iterator[Finding]]] = field(default_factory=dict)

    def add(
        self, code: str, *, breaks: Sequence[str] = (), follows: Sequence[str] = (), before: str | None = None
    ) -> Callable[[Callable[[Subject], Iterable[Finding]]], None]:
        """A decorator that adds a rule at the end of the group, or before the rule with the code `before`."""

        def register(rule: Callable[[Subject], Iterable[Finding]]) -> None:
            @functools.wraps(rule)
            def named(subject: Subject) -> Iterator[Finding]:
                for each in rule(subject):
                    vendor = each.vendor or self.vendor
                    yield dataclasses.replace(each, code=code, breaks=breaks, follows=follows, vendor=vendor)

            members = list(self.members.items())
            members.insert(list(self.members).index(before) if before else len(members), (code, named))
            self.members = dict(members)

        return register

    def copy(self) -> Rules[Any]:
        """A group that starts with these shared rules. A framework adds its own, which take its own subject."""
        return dataclasses.replace(self, members=dict(self.members))

    def apply(self, subject: Subject) -> list[Finding]:
        return [finding for rule in self.members.values() for finding in rule(subject)]


def fold(findings: Sequence[Finding]) -> list[RootCause]:
    """Put each finding under its root cause, errors first. A warning that has caused an error becomes an error."""
    roots: list[int] = []
    for index, finding in enumerate(findings):
        causes = [each for each in range(index) if findings[each].explains(finding)]
        cause = min(causes, key=lambda each: findings[each].distance(finding), default=None)
        roots.append(index if cause is None else roots[cause])
    folded: list[RootCause] = []
    for root in dict.fromkeys(roots):
        first, *rest = family = [finding for finding, own in zip(findings, roots, strict=True) if own == root]
        severity: Severity = "warning" if all(each.warning for each in family) else "error"
        folded.append({**_written(first), "severity": severity, "consequences": [*map(_written, rest)]})
    return sorted(folded, key=lambda each: each["severity"] != "error")


def _written(finding: Finding) -> ReportedFinding:
    return {
        "code": finding.code,
        "subject": finding.subject,
        "title": finding.title,
        "evidence": [each for each in finding.evidence if each],
        "cause": finding.cause,
        "fix": finding.fix,
    }
