"""Where the hosts of a run stand: as rows that fit a window, or as lines for a log."""

from __future__ import annotations

from ansible.utils.color import stringc

from ...module_utils._base.progress import Amount, StepState
from ...module_utils._base.text import count
from .columns import columns, fitted, one_line
from .host_activity import QUIET_SECONDS, Activity

_MOST_ROWS = 12
_MOST_LOGGED = 3  # Hosts. A log follows no more than these one by one.
_WIDEST = 100
_BAR = 22
_FIGURES = 20  # Beside a bar they take at least this room, so that the bar stays in its place.
_LEAST_TEXT = 18


class Board:
    def __init__(self) -> None:
        self.failed: set[str] = set()
        self._hosts: set[str] = set()  # Those of this play, as far as they have been seen.
        self._working: dict[str, Activity] = {}
        self._silent: dict[str, Activity] = {}  # In other people's tasks, which are shown only once they have news.
        self._task = ""
        self._done: set[str] = set()  # With that task.
        self._logged_at = 0.0

    def begin_play(self, now: float) -> None:
        self._hosts, self._working, self._silent, self._logged_at = set(), {}, {}, now

    def begin(self, host: str, task: str, now: float, *, ours: bool) -> None:
        if task != self._task or host in self._done:  # The next task may have the same name.
            self._task, self._done = task, set()
        self._hosts.add(host)
        (self._working if ours else self._silent)[host] = Activity(host, task, now)

    def update(self, host: str, state: StepState, now: float) -> None:
        if host in self._silent:
            self._working[host] = self._silent.pop(host)
        if host in self._working:
            self._working[host].update(state, now)

    def end(self, host: str) -> None:
        self._silent.pop(host, None)
        ended = self._working.pop(host, None)
        if ended and ended.task == self._task:
            self._done.add(host)

    def rows(self, now: float, width: int, height: int) -> list[str]:
        """The hosts that have worked longest come first, so that one which holds the others up stays in sight."""
        width, room = min(width - 1, _WIDEST), min(height - 2, _MOST_ROWS)
        working = [*self._working.values()]
        if not working or room < 1:
            return []
        head = [fitted(self._summary(), width).rstrip()] if len(self._hosts) > 1 else []
        shown = working[: room - len(head)]
        names = min(max((columns(one_line(each.host)) for each in shown), default=0), width // 4)
        return [*head, *(_row(each, now, names, width) for each in shown)]

    def log_lines(self, now: float) -> list[str]:
        working = [*self._working.values()]
        followed = working if len(self._hosts) <= _MOST_LOGGED else []
        lines = [line for each in followed if (line := each.line_if_due(now))]
        if not lines and working and now - self._logged_at > QUIET_SECONDS + 1:
            lines = [self._summary()] if len(self._hosts) > 1 else []
            lines += [each.line(now) for each in working[:_MOST_LOGGED]]
        if lines:
            self._logged_at = now
        return lines

    def _summary(self) -> str:
        done, waiting = len(self._done), self._hosts - self._done - self._working.keys()
        parts = [f"{done} of {len(self._hosts)} hosts done" if waiting or done else count(len(self._hosts), "host")]
        parts += [f"{len(self._working)} running", *([f"{len(self.failed)} failed"] if self.failed else [])]
        return f"{', '.join(parts)}: {one_line(self._task)}"


def _row(activity: Activity, now: float, names: int, width: int) -> str:
    """A narrow window loses the bar first, then the time, and then the figures."""
    drawn = _bar(activity.state.amount)
    parts = [drawn, activity.figures.rjust(_FIGURES if drawn else 0), activity.elapsed(now).rjust(5)]
    for needless in (0, 2, 1):
        if width - names - columns("  ".join(filter(None, parts))) - 4 < _LEAST_TEXT:
            parts[needless] = ""
    right = "".join(f"  {each}" for each in parts if each)
    text = fitted(activity.text, width - names - 2 - columns(right))
    if parts[0]:
        right = right.replace(parts[0], stringc(parts[0], "green"))
    return f"{stringc(fitted(one_line(activity.host), names), 'cyan')}  {text}{right}" if width > names + 2 else ""


def _bar(amount: Amount) -> str:
    if amount.total <= 0:
        return ""
    filled = min(max(amount.done, 0), amount.total) * (_BAR - 2) // amount.total
    return f"[{'#' * filled:-<{_BAR - 2}}]"
