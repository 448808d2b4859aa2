"""What an action tells the user while it runs: through the callback `progress` if that listens, or else as plain lines.

An action runs in a process of its own. Ansible passes whatever it displays on to the main process, where the callback
picks out the two kinds of news below.
"""

from __future__ import annotations

import contextlib
import threading
import time
from typing import NamedTuple, cast

from ansible import constants
from ansible.utils.display import Display

from ...module_utils._base import progress
from ...module_utils._base.printable import printable
from ...module_utils._base.progress import StepState
from ...module_utils._base.text import redact
from . import overhearing
from .host_activity import Activity

# The callback sets these before an action's process is forked, which has no terminal from ansible-core 2.19.
callback_listens = False
terminal_columns = 0


class StepNews(NamedTuple):
    """Where a host stands now."""

    host: str
    state: StepState


class HostNote(NamedTuple):
    """A line that stays on the screen."""

    host: str
    text: str


def show(text: str, color: str | None = None) -> None:
    """Print at once, also in the middle of a task, without spoiling a callback whose output is parsed."""
    parsed = "json" in str(vars(constants).get("DEFAULT_STDOUT_CALLBACK", ""))
    Display().display(printable(redact(text)), color=color, stderr=parsed)


def window_width() -> int | None:
    """The width of the terminal, if the callback draws in one."""
    return terminal_columns or None


class Narrator:
    """Tells of one task on one host. Under `no_log` it only says that the task goes on."""

    def __init__(self, host: str, task: str, *, no_log: bool) -> None:
        self._activity = Activity(host, task, time.monotonic())
        self._no_log = no_log
        self._thread = threading.get_ident()
        self._doing = ""

    def announce(self, text: str) -> None:
        if self._no_log:
            return
        if callback_listens:
            _send(HostNote(self._activity.host, redact(text)))
        else:
            show(f"[{self._activity.host}] {text}")

    def doing(self, text: str) -> None:
        self._doing = redact(text)
        if not callback_listens:
            self.announce(text)

    def following(self) -> contextlib.AbstractContextManager[None]:
        return progress.watched(self._look, self._tell)

    def _look(self) -> StepState:
        if self._no_log:
            return StepState()
        with contextlib.suppress(ValueError, TypeError):  # The line is not one of ours.
            if (on_host := overhearing.last_step(self._thread)).text:
                return on_host
        here = progress.current()
        return here._replace(text=redact(here.text) or self._doing)

    def _tell(self, state: StepState) -> None:
        now, is_new = time.monotonic(), state != self._activity.state
        if callback_listens and is_new:
            _send(StepNews(self._activity.host, state))
        self._activity.update(state, now)
        if not callback_listens and (line := self._activity.line_if_due(now, told=self._doing)):
            Display().display(line, stderr=True)  # Ansible holds its standard output back where that is a pipe.


def _send(news: StepNews | HostNote) -> None:
    Display().display(cast(str, news))
