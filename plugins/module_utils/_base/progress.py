"""How a long step says how far it is, on a host or on the controller.

    with progress.step("downloading", lambda: progress.Amount(file.stat().st_size, expected)):
        ...

While a module works, a thread prints the current step on the module's standard output. Ansible skips whatever comes
before a module's result, and `_terminal/overhearing.py` reads these lines as they arrive. So it takes no file and no
round trip, and a step that ends within half a second is never measured or mentioned.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import threading
import time
from typing import Callable, ContextManager, Iterable, Iterator, NamedTuple, Optional, TypeVar

from .text import MASK, redact

MARK = "gpulab-progress: "
_SECONDS = 0.5
_LONGEST_PAUSE = 5  # A log's line may come this much late, and must still come within 30 seconds.
_MEASURING_SHARE = 0.02  # Of the time. A measure that is slow is taken less often.
_LONGEST_TEXT = 200
T = TypeVar("T")


class Amount(NamedTuple):
    """What was counted, never an estimate. With no total there is no bar."""

    done: int = 0
    total: int = 0
    unit: str = "bytes"  # Or what follows the figures, such as "packages".
    detail: str = ""  # The part of the step that is under way.


Measure = Callable[[], Optional[Amount]]


class StepState(NamedTuple):
    text: str = ""
    amount: Amount = Amount()


class _Step:
    def __init__(self, text: str, measure: Measure | None) -> None:
        self.text, self.measure = text, measure
        self.thread = threading.get_ident()
        self.printed = b""


_steps: list[_Step] = []


@contextlib.contextmanager
def step(text: str, measure: Measure | None = None) -> Iterator[None]:
    """Name what the block does. Steps may nest or run in several threads; the one that began last is shown.

    `measure` is called from another thread, and may fail.
    """
    this = _Step(text, measure)
    _steps.append(this)
    try:
        yield
    finally:
        _steps.remove(this)


def keep_printed(output: bytes) -> None:
    """Keep what this thread's program has printed so far, for the measure of its step."""
    for each in [each for each in _steps[:] if each.thread == threading.get_ident()][-1:]:
        each.printed = output


def printed() -> str:
    """For a measure: the standard output so far of the program that its step runs."""
    return _steps[-1].printed.decode(errors="replace")


def current() -> StepState:
    for each in _steps[-1:]:
        with contextlib.suppress(Exception):
            return StepState(each.text, (each.measure() if each.measure else None) or Amount())
        return StepState(each.text)
    return StepState()


@contextlib.contextmanager
def watched(look: Callable[[], T], tell: Callable[[T], None]) -> Iterator[None]:
    """Look and tell twice a second, beside the block. Neither can fail it, and nothing is told after its end."""
    ended, telling = threading.Event(), threading.Lock()

    def watch() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # They are to interrupt the work itself.
        pause = _SECONDS
        while not ended.wait(pause):
            began = time.monotonic()
            with contextlib.suppress(Exception):
                seen = look()
                pause = max(_SECONDS, min((time.monotonic() - began) / _MEASURING_SHARE, _LONGEST_PAUSE))
                with telling:
                    if not ended.is_set():
                        tell(seen)

    with contextlib.suppress(RuntimeError):  # The machine allows no more threads.
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with telling:
            ended.set()


def told(secrets: Iterable[str]) -> ContextManager[None]:
    """Tell the controller of the steps inside the block."""
    last = StepState()

    def hidden(text: str) -> str:
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, MASK)
        return redact(text)[:_LONGEST_TEXT]

    def tell(state: StepState) -> None:
        nonlocal last
        if state != last:
            last, amount = state, state.amount._replace(detail=hidden(state.amount.detail))
            os.write(1, f"{MARK}{json.dumps([hidden(state.text), amount])}\n".encode())

    return watched(current, tell)
