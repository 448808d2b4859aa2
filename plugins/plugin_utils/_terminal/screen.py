"""The callback's hold on the output: a live area below it in a terminal, and a line now and then anywhere else."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ...module_utils._base.printable import printable
from .._base.folders import is_ours
from . import news
from .board import Board

_SECONDS = 0.25
# From ansible-core 2.19, an error or a warning ends with the lines of the playbook that it arose in.
_EXCERPT = re.compile(r"\nOrigin: (/.*):\d+:\d+\n\n(?: *\d+(?: .*)?\n)+ *\^ column \d+\n*")
_OUR_LOOKUP = re.compile(r"Error processing keyword '\w+': The lookup plugin 'gpulab\.stack\.\w+' failed: ")


class Screen:
    """All of Ansible's output passes through it, so that the live area is erased before anything is printed."""

    def __init__(self, board: Board, on_note: Callable[[str, str], None]) -> None:
        display = Display()
        self.lock = display._lock  # Ansible also holds it while it forks.
        self._board, self._on_note = board, on_note
        self._print, self._process = display.display, os.getpid()
        # CI systems lend a terminal for the sake of colours, and keep every frame in their logs.
        self._is_live = sys.stdout.isatty() and os.environ.get("TERM", "dumb") != "dumb" and not os.environ.get("CI")
        self._drawn: list[str] = []
        self._size: os.terminal_size | None = None
        self._closed = False
        vars(display)["display"] = self._display
        news.callback_listens = True
        threading.Thread(target=self._keep_up, daemon=True).start()

    def erase(self) -> None:
        with self.lock:
            if self._drawn:
                self._drawn = []
                self._write(_below([""]))

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.erase()

    def _display(self, msg: Any, *arguments: Any, **options: Any) -> None:
        if os.getpid() != self._process:  # An action's process, which passes it on to the main one.
            self._print(msg, *arguments, **options)
            return
        with self.lock:
            if isinstance(msg, news.StepNews):
                self._board.update(msg.host, msg.state, time.monotonic())
            elif isinstance(msg, news.HostNote):
                self._on_note(msg.host, msg.text)
            else:
                self.erase()
                self._print(printable(_without_our_yaml(msg)) if options.get("stderr") else msg, *arguments, **options)
                self._write("")

    def _keep_up(self) -> None:
        while not self._closed:
            time.sleep(_SECONDS)
            with self.lock, contextlib.suppress(OSError):
                if self._closed:
                    return
                if self._is_live:
                    self._draw()
                else:
                    for line in self._board.log_lines(time.monotonic()):
                        self._display(line)

    def _draw(self) -> None:
        """Draw below the cursor and return to it, so that another program's question, such as ssh's, stays intact."""
        with contextlib.suppress(OSError):  # It is not the terminal of this session.
            if os.tcgetpgrp(sys.stdout.fileno()) != os.getpgrp():  # The run is in the background.
                return
        width, height = size = os.get_terminal_size(sys.stdout.fileno())
        if self._drawn and size != self._size:  # The terminal has wrapped the rows anew, and may have moved the cursor.
            self._drawn = []
            self._write("\r\x1b[2K\x1b[J")
        self._size, news.terminal_columns = size, width
        rows = self._board.rows(time.monotonic(), width or 80, height or 24)
        if rows and rows != self._drawn:  # Between two tasks the last rows stay, or they would flicker.
            self._drawn = rows
            make_room = "\x1bD" * len(rows) + f"\x1b[{len(rows)}A"
            self._write(make_room + _below(rows))

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError):  # The reader of the pipe has gone.
            if text:
                self._print(text, screen_only=True, newline=False)
            sys.stdout.flush()


def _without_our_yaml(message: str) -> str:
    return _OUR_LOOKUP.sub("", _EXCERPT.sub(lambda found: "" if is_ours(Path(found[1])) else found[0], message))


def _below(rows: list[str]) -> str:
    """Save the cursor, replace all the lines below it with these, and put it back."""
    return "\x1b7" + "".join(f"\r\n{row}\x1b[K" for row in rows) + "\x1b[J\x1b8"
