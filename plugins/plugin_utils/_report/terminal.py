"""The report as the text that a run ends with. The table comes last, so that it stays on the screen."""

from __future__ import annotations

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from . import changed, wording
from .report_json import HostGroup, HostStatus, ReportedHost, RunReport

_MOST_STORIES = 10
_MOST_NAMES = 100  # Of hosts that failed in the same way. The user needs them to run again with --limit.
_CELL_WIDTH = 44
_NARROWEST_CELL = 18
_LEFT_OUT_FIRST = ("OS", "GPUs", "Driver")  # The columns that a narrow window loses.
_COLORS = {"ok": "green", "warning": "yellow"}
_VERDICTS = {"ok": "ok", "warning": "ok, with warnings"}


def paragraphs(report: RunReport, width: int | None = None) -> Iterator[tuple[str, str | None]]:
    """Each paragraph with its colour. In a large fleet a host stands for its group, with its troubles and changes.

    Only the table is fitted to the `width`. The terminal wraps the rest, so a command can be copied in one piece.
    """
    hosts = {host["name"]: host for host in report["hosts"]}
    groups = [group["hosts"] for group in report["groups"]]
    if len(hosts) <= _MOST_STORIES:
        groups = [[name] for name in hosts]
    untold: dict[str, list[str]] = defaultdict(list)  # The changes of hosts without a story.
    for names in groups:
        host = hosts[names[0]]
        if host["status"] != "ok" or wording.skipped_a_run(host) or len(groups) <= _MOST_STORIES:
            named = wording.some(names) if host["status"] in _VERDICTS else wording.some(names, _MOST_NAMES)
            alike = f" (the details are those of {names[0]})" if names[1:] else ""
            yield f"{named}: {_VERDICTS.get(host['status'], 'FAILED')}{alike}", _color(host["status"])
            yield wording.story(host), None
        elif rows := [*changed.rows(host["changes"], done=not host["forecast"])]:
            untold["\n".join(row.line for row in rows)] += names
    for text, names in sorted(untold.items(), key=lambda each: -len(each[1]))[:_MOST_STORIES]:
        yield f"{wording.some(names)}:\n{text}", None
    yield from _table(report["groups"], hosts, width)
    for each in report["drift"]:
        versions = (f"{version['version']} on {wording.some(version['hosts'], 2)}" for version in each["versions"])
        yield f"The hosts differ: {each['what']} is {'; '.join(versions)}", None
    if fleet := changed.of_fleet(report):
        yield fleet, None
    yield wording.totals(report), None


def _table(
    groups: list[HostGroup], hosts: dict[str, ReportedHost], width: int | None
) -> Iterator[tuple[str, str | None]]:
    cells = [
        {
            "Hosts": group["hosts"][0] + (f" +{len(group['hosts']) - 1}" if group["hosts"][1:] else ""),
            "Status": group["status"],
            **wording.columns(hosts[group["hosts"][0]]),
            "Result": group["headline"],
        }
        for group in groups
    ]
    widths = _widths(cells, width)
    yield "\n" + _line({title: title.upper() for title in widths}, widths), None
    for row, group in zip(cells, groups, strict=True):
        yield _line(row, widths), _color(group["status"])


def _widths(cells: list[dict[str, str]], room: int | None) -> dict[str, int]:
    """The columns to show, with their widths. To fit the room, long cells are cut first, and then columns left out."""
    longest = {title: max(len(row[title]) for row in cells) for title in cells[0]}
    for left_out, cut in itertools.product(
        range(len(_LEFT_OUT_FIRST) + 1), range(_CELL_WIDTH, _NARROWEST_CELL - 1, -1)
    ):
        widths = {
            title: max(len(title), length if title == "Hosts" else min(length, cut))
            for title, length in longest.items()
            if length and title not in _LEFT_OUT_FIRST[:left_out]
        }
        if room is None or sum(widths.values()) + 2 * (len(widths) - 1) <= room:
            break
    return widths


def _line(cells: dict[str, str], widths: dict[str, int]) -> str:
    return "  ".join(_short(cells[title], width).ljust(width) for title, width in widths.items()).rstrip()


def _short(text: str, width: int) -> str:
    """Cut after a word, or else within the first one."""
    short = textwrap.shorten(text, max(width, 4), placeholder=" ...")
    return f"{text[: width - 3]}..." if short == "..." else short


def _color(status: HostStatus) -> str:
    return _COLORS.get(status, "red")
