"""The manual's lists of what the product knows: findings, the planner's rules, and operating systems."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from itertools import chain

from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._doctor import diagnosis
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.doctors import DOCTORS
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from plugins.plugin_utils._solver import rules

from .markdown import table


def findings() -> str:
    return "\n\n".join(_findings())


def _findings() -> Iterator[str]:
    """A code that rules of several groups give is listed in the first, with all its meanings."""
    groups = diagnosis.manual(DOCTORS)
    unlisted = {code: [each[code] for each in groups.values() if code in each] for code in chain(*groups.values())}
    for title, codes_of_group in groups.items():
        rows = [(f"`{code}`", " ".join(unlisted.pop(code))) for code in codes_of_group if code in unlisted]
        yield f"## {title}"
        yield table(("code", "meaning"), rows)


def refusals() -> str:
    own = [rule for framework in FRAMEWORKS.values() for rule in framework.rules]
    rows = [(f"`{rules.code_of(rule)}`", inspect.cleandoc(rule.__doc__ or "")) for rule in rules.with_those_of(own)]
    return table(("code", "cause"), rows)


def nvidia_systems() -> str:
    catalog = Catalog.load()

    def branches(platform: str, origin: str) -> str:
        packages = (each for each in catalog.driver_packages.values() if each.origin == origin)
        ranges = [each.branches[platform] for each in packages if platform in each.branches]
        return ", ".join(each for each in catalog.drivers if any(versions.matches(each, span) for span in ranges))

    def derivatives(bases: list[str]) -> str:
        served = (each for each in catalog.systems.values() if each.base in bases and not each.own_driver)
        return ", ".join(name for each in served for name in (each.name, *each.aliases))

    rows = (
        (
            ", ".join(each.systems),
            derivatives(each.systems),
            branches(each.name, "nvidia"),
            branches(each.name, "distribution"),
        )
        for each in catalog.platforms.values()
    )
    return table(("system", "derivatives", "branches from NVIDIA", "from the distribution"), rows)


def rocm_systems() -> str:
    catalog = Catalog.load()

    def releases(systems: list[str]) -> str:
        served = [each.version for each in catalog.rocm.values() if each.line and {*systems} & {*each.systems}]
        return " to ".join(dict.fromkeys(served[:1] + served[-1:]))

    platforms = sorted(
        catalog.rocm_platforms.values(), key=lambda each: (each.name[0], versions.numeric_order(each.name))
    )
    return table(("system", "ROCm"), ((", ".join(each.systems), releases(each.systems)) for each in platforms))
