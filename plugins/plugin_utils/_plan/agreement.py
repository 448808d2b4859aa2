"""gpu_host_same_versions: from what each host can take to one release and Python for each environment.

Each host makes an offer, and one choice is made for all. A host whose own plan differs then tries that choice, with its
packages and its other environments, and strikes it from its offer if it fails. That repeats until all have the same.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ...module_utils._base.text import count, listing
from ...module_utils._envs.pruning import some
from .._formats import versions

MOST_ROUNDS = 12
_MOST_TOLD = 5


class Offer(TypedDict):
    """What one environment can have on one host. An option is a release and a Python, as in `2.19.0 3.12`."""

    title: str  # The framework's.
    options: dict[str, int]  # Each with its rank. The host's best have 0.
    own: str  # The option with which the host last made a plan.
    in_use: str  # The option that is installed or locked, and is to stay. Empty if there is none.
    why_not: dict[str, str]  # By option or by release, why the host lacks it or ranks it low.
    lock: str  # The lock that leaves the host no other option. Empty if there is none.


class Decision(TypedDict):
    option: str  # Empty if none suits all hosts.
    reason: str
    held_back: bool  # Whether some host could have a newer one.
    is_new: bool  # Whether no host has it in use.


class Agreement(TypedDict):
    decisions: dict[str, Decision]  # By `key`.
    settled: bool
    round: int
    missing: str  # The hosts that could not take part, in words. Empty if all did.


def key(framework: str, name: str) -> str:
    return f"{framework} {name}"


def reach(offers: Mapping[str, Mapping[str, Offer]], earlier: Agreement | None = None, missing: str = "") -> Agreement:
    """`offers` are by host and then by `key`. `earlier` is the last round's result."""
    by_key: dict[str, dict[str, Offer]] = defaultdict(dict)
    for host in sorted(offers):
        for name, offer in offers[host].items():
            by_key[name][host] = offer
    decisions = {name: _decide(each) for name, each in by_key.items()}
    number = earlier["round"] + 1 if earlier and not earlier["settled"] else 1
    untried = [
        name for name, each in by_key.items() if {one["own"] for one in each.values()} != {decisions[name]["option"]}
    ]
    untried = [name for name in untried if decisions[name]["option"]]
    for name in untried if number >= MOST_ROUNDS else []:
        decisions[name] = _refusal(
            f"{number - 1} releases or Pythons were tried in a row, and each conflicts with some host's packages. "
            "Set the environment's version and python to ones that its packages support."
        )
    return {
        "decisions": decisions,
        "settled": not untried or number >= MOST_ROUNDS,
        "round": number,
        "missing": missing,
    }


def _decide(offers: Mapping[str, Offer]) -> Decision:
    common = set.intersection(*({*each["options"]} for each in offers.values()))
    if not common:
        return _refusal(_why_none(offers))
    ranks = {option: max(each["options"][option] for each in offers.values()) for option in common}
    in_use, title = {each["in_use"] for each in offers.values()}, next(iter(offers.values()))["title"]
    best = max(common, key=lambda option: (-ranks[option], _age(option)))
    chosen = max(common & in_use, key=_age, default=best)
    who = {1: "the only host with gpu_host_same_versions takes", 2: "both hosts take"}.get(len(offers))
    sentences = [f"{who or f'all {len(offers)} hosts take'} {_spoken(title, chosen)}."]
    if _age(chosen) < _age(best):
        sentences.append(f"It stays, because it is in use or locked. An upgrade could take {_spoken(title, best)}.")
    holding = _who_holds_back(offers, best, ranks[best])
    reason = " ".join([*sentences, holding]).strip()
    return {"option": chosen, "reason": reason, "held_back": bool(holding), "is_new": chosen not in in_use}


def _refusal(reason: str) -> Decision:
    return {"option": "", "reason": reason, "held_back": False, "is_new": True}


def _who_holds_back(offers: Mapping[str, Offer], best: str, rank: int) -> str:
    """Name the hosts that rule out the very next release. Those that stop only at a later one hold nobody back yet."""
    wanted = {option for each in offers.values() for option, own in each["options"].items() if not own}
    newer = sorted((each for each in wanted if _age(each) > _age(best)), key=_age)
    if not newer:
        return ""
    release = next((_release(each) for each in newer if _release(each) != _release(best)), _release(best))
    steps = [each for each in newer if _release(each) == release]

    def lacking(options: Sequence[str]) -> list[str]:
        return [
            host for host, own in offers.items() if all(own["options"].get(one, rank + 1) > rank for one in options)
        ]

    holders = lacking(steps) or lacking(steps[-1:])
    own = offers[holders[0]]
    why = own["why_not"].get(steps[-1]) or own["why_not"].get(release)
    why = why or f"its settings do not allow {_spoken(own['title'], steps[-1])}."
    verb = "hold" if holders[1:] else "holds"
    return f"{some(holders)} {verb} the others back from {_spoken(own['title'], newer[-1])}. On {holders[0]}, {why}"


def _why_none(offers: Mapping[str, Offer]) -> str:
    alike = defaultdict(list)
    for host, each in offers.items():
        alike[_range(each["title"], each["options"])].append(host)
    kinds = sorted(alike.items(), key=lambda each: len(each[1]))  # The odd ones come first.
    lines = [f"{some(hosts)} can take {text}." for text, hosts in kinds[:_MOST_TOLD]]
    lines += [f"The hosts of {count(len(kinds) - _MOST_TOLD, 'more kind')} differ too."] if kinds[_MOST_TOLD:] else []
    locks = listing(each["lock"] for each in offers.values() if each["lock"])
    advice = "Loosen their versions, give them environments of different names, or set gpu_host_same_versions: false "
    advice += f"for {some(kinds[0][1])}."
    if locks:
        advice = f"That is what {locks} holds. Run gpulab.stack.lock again, with gpu_host_same_versions."
    return "\n".join(["No release and Python suit all hosts.", *lines, advice])


def _range(title: str, options: Iterable[str]) -> str:
    pairs = [each.split() for each in sorted(options, key=_age)]
    if not pairs:
        return "none of those that were tried"
    releases, pythons = [each[0] for each in pairs], sorted((each[1] for each in pairs), key=versions.numeric_order)
    spans = (" to ".join(dict.fromkeys([each[0], each[-1]])) for each in (releases, pythons))
    return "{} {} on Python {}".format(title, *spans)


def _release(option: str) -> str:
    return option.partition(" ")[0]


def _age(option: str) -> tuple[object, ...]:
    release, python = option.split()
    return versions.pep440_order(release), versions.numeric_order(python)


def _spoken(title: str, option: str) -> str:
    return f"{title} {option.replace(' ', ' on Python ')}"
