# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: progress
type: stdout
short_description: A quiet view of a run, with progress bars
version_added: 2.0.0
author: gpulab.stack contributors (!UNKNOWN)
description:
  - Shows what each host is doing in place of this collection's tasks, with a progress bar on downloads and builds.
    Where the output is not a terminal, it prints a plain line now and then.
  - Prints a failure once, as text. In the collection's playbooks, that is in the report.
  - Shows all other tasks as Ansible's default callback does, and takes that callback's options.
    With C(-v) it shows the collection's tasks in that way too.
extends_documentation_fragment:
  - default_callback
  - result_format_callback
requirements:
  - set as the stdout callback
"""

import atexit
import contextlib
import functools
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.plugins.callback import default

from ..plugin_utils._base.folders import is_ours
from ..plugin_utils._report.lines import TO_REACH_A_HOST
from ..plugin_utils._rollout import put_aside
from ..plugin_utils._terminal.board import Board
from ..plugin_utils._terminal.columns import one_line
from ..plugin_utils._terminal.screen import Screen
from ..plugin_utils._terminal.transcript import Transcript

_REPORT = "gpulab.stack._report"
_VERDICT = "gpulab.stack._require"  # After the report, it fails the hosts that the report has named.
_REPORTED = "See the report above."
_Handler = Callable[..., None]
_Default: Any = default.CallbackModule  # Its methods, and their types, differ among the releases of ansible-core.


def _parts(result: Any) -> tuple[str, Any, dict[str, Any]]:
    """A result's host, task and values. Their names have no underscore from ansible-core 2.19."""
    host, task, values = (
        getattr(result, name if hasattr(result, name) else f"_{name}") for name in ("host", "task", "result")
    )
    return host.get_name(), task, values


@functools.cache
def _is_our_file(place: str) -> bool:
    return os.path.isabs(place) and is_ours(Path(place.rpartition(":")[0]))


def _is_our_task(task: Any) -> bool:
    if task.action.endswith("validate_argument_spec") and task._role:  # Ansible adds this task to a role.
        return _is_our_file(f"{task._role._role_path}:")
    return _is_our_file(task.get_path())


def _for_our_results(*, ends_task: bool = False) -> Callable[[_Handler], _Handler]:
    """The method gets the host, task and values of our own tasks' results. The default callback gets all others."""

    def decorate(method: _Handler) -> _Handler:
        @functools.wraps(method)
        def dispatch(self: CallbackModule, result: Any, *arguments: Any, **options: Any) -> None:
            host, task, values = _parts(result)
            with self._display._lock:
                if ends_task:
                    self._board.end(host)
                if self._hides(task):
                    self._handle_warnings(values)
                    method(self, host, task, values, *arguments, **options)
                else:
                    getattr(_Default, method.__name__)(self, result, *arguments, **options)

        return dispatch

    return decorate


class CallbackModule(_Default):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "gpulab.stack.progress"

    def __init__(self) -> None:
        super().__init__()
        self._board, self._transcript = Board(), Transcript()
        self._screen: Screen | None = None  # It stays None under -v.
        self._in_our_play = self._saw_other_plays = self._has_reported = False

    def _hides(self, task: Any) -> bool:
        return self._screen is not None and _is_our_task(task)

    def _erase(self) -> None:
        """Clear the live area, which a question to the user or the end of the run must not find there."""
        if self._screen:
            self._screen.erase()

    def v2_playbook_on_start(self, playbook: Any) -> None:
        if not self._screen and not self._display.verbosity:
            self._screen = Screen(self._board, self._transcript.note)
            _at_the_end(functools.partial(self._leave, self._screen))
        super().v2_playbook_on_start(playbook)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play, self._in_our_play = play, self._screen is not None and _is_our_file(play.get_path())
        self._has_reported = False
        with self._display._lock:
            self._transcript.catch_up()
            self._board.begin_play(time.monotonic())
        if not self._in_our_play:
            self._saw_other_plays = True
            super().v2_playbook_on_play_start(play)

    def _leave(self, screen: Screen) -> None:
        """A run that is broken off has no report, and must still tell of the failures that it has had."""
        screen.close()
        self._transcript.conclude(lambda host: True)

    def _task_start(self, task: Any, prefix: str | None = None) -> None:
        with self._display._lock:
            self._transcript.catch_up()
        if not self._hides(task):
            self._erase()
            super()._task_start(task, prefix)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        with self._display._lock:
            self._board.begin(host.get_name(), _name(task), time.monotonic(), ours=self._hides(task))
        if not self._hides(task):
            super().v2_runner_on_start(host, task)

    @_for_our_results(ends_task=True)
    def v2_runner_on_ok(self, host: str, task: Any, values: dict[str, Any]) -> None:
        if task.action == _REPORT:
            self._has_reported = True
            self._transcript.forget_withheld()
        if self._in_our_play:  # The report has the rest.
            return
        if task.action == "ansible.builtin.debug" and "msg" in values:
            said = values["msg"]
            self._transcript.note(host, "\n".join(map(str, said)) if isinstance(said, list) else str(said))
        elif values.get("changed"):
            self._transcript.note(host, f"changed: {_name(task)}")

    @_for_our_results(ends_task=True)
    def v2_runner_on_failed(self, host: str, task: Any, values: dict[str, Any], ignore_errors: bool = False) -> None:
        message = _message(values) or f"The task '{_name(task)}' failed. Run with -v to see its result."
        if not ignore_errors:
            self._board.failed.add(host)
        if self._has_reported and task.action == _VERDICT and (message == _REPORTED or "censored" in values):
            return
        if self._in_our_play:
            self._transcript.withhold(host, message)
        else:
            self._transcript.failure(host, message, _verdict("FAILED", ignored=ignore_errors))

    @_for_our_results(ends_task=True)
    def v2_runner_on_unreachable(self, host: str, task: Any, values: dict[str, Any]) -> None:
        if not task.ignore_unreachable:
            self._board.failed.add(host)
        verdict = _verdict("UNREACHABLE", ignored=bool(task.ignore_unreachable))
        self._transcript.failure(host, f"{_message(values)}\n{TO_REACH_A_HOST}", verdict)

    @_for_our_results(ends_task=True)
    def v2_runner_on_skipped(self, *__: Any) -> None: ...

    @_for_our_results()
    def v2_runner_item_on_ok(self, *__: Any) -> None: ...

    @_for_our_results()
    def v2_runner_item_on_failed(self, *__: Any) -> None: ...

    @_for_our_results()
    def v2_runner_item_on_skipped(self, *__: Any) -> None: ...

    @_for_our_results()
    def v2_on_file_diff(self, host: str, task: Any, values: dict[str, Any]) -> None:
        diffs = [
            each["diff"] for each in [values, *values.get("results", [])] if each.get("changed") and "diff" in each
        ]
        for text in filter(None, map(self._get_diff, diffs)):
            self._transcript.note(host, f"{_name(task)}\n{text.rstrip()}")

    def v2_playbook_on_vars_prompt(self, *arguments: Any, **options: Any) -> None:
        self._erase()

    def v2_playbook_on_include(self, included_file: Any) -> None:
        with self._display._lock:
            for host in included_file._hosts:
                self._board.end(host.get_name())
        if not self._hides(included_file._task):
            super().v2_playbook_on_include(included_file)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        if not self._in_our_play:
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        if not self._in_our_play:
            super().v2_playbook_on_no_hosts_remaining()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._erase()
        self._transcript.conclude(lambda host: host in stats.failures or host in stats.dark)
        if self._saw_other_plays:
            super().v2_playbook_on_stats(stats)


def _at_the_end(leave: Callable[[], None]) -> None:
    """Call it when Ansible ends, also by SIGTERM, with which CI systems and `timeout` stop a run."""
    process, earlier = os.getpid(), signal.getsignal(signal.SIGTERM)

    def terminated(number: int, frame: object) -> None:
        signal.signal(number, earlier)
        if os.getpid() == process:  # Not in an action's process, which inherits the handler.
            with contextlib.suppress(OSError, RuntimeError):  # The signal may have interrupted a write.
                leave()
        os.kill(os.getpid(), number)

    atexit.register(leave)
    with contextlib.suppress(ValueError):  # Another program runs Ansible outside its main thread.
        signal.signal(signal.SIGTERM, terminated)


def _verdict(word: str, *, ignored: bool) -> str:
    return f"{word} (ignored)" if ignored else word


def _name(task: Any) -> str:
    return one_line(str(task.name or task.action))


def _message(values: dict[str, Any]) -> str:
    """Why a task failed, or its items."""
    values = dict(put_aside.whole(values)["result"])
    items = [each for each in values.get("results", []) if isinstance(each, dict) and each.get("failed")] or [values]
    said = (str(each.get("censored") or each.get("msg") or "").strip() for each in items)
    return "\n".join(dict.fromkeys(filter(None, said)))
