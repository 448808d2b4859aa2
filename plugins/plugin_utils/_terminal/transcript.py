"""The lines about hosts that stay on the screen. What many hosts say alike is printed once, and then summed up."""

from __future__ import annotations

import textwrap
from collections.abc import Callable

from .._report.wording import some
from .news import show


class Transcript:
    def __init__(self) -> None:
        # What this task has printed, each with all the hosts that have said it.
        self._notes: dict[str, list[str]] = {}
        self._failures: dict[tuple[str, str], list[str]] = {}
        self._causes: set[str] = set()
        self._withheld: list[tuple[str, str]] = []  # Hosts, each with a message.

    def note(self, host: str, text: str) -> None:
        hosts = self._notes.setdefault(text, [])
        if not hosts or host == hosts[0]:
            show(f"[{host}] {text}")
        if host not in hosts:
            hosts.append(host)

    def failure(self, host: str, message: str, verdict: str = "FAILED") -> None:
        if (verdict, message) in self._failures:
            if host not in self._failures[verdict, message]:
                self._failures[verdict, message].append(host)
            return
        self._failures[verdict, message] = [host]
        # A failed build is told again by the hosts that waited for it, after a sentence of their own.
        cause = next((each for each in self._causes if message.endswith(f". {each}")), "")
        self._causes.add(message)
        show(f"{host}: {verdict}", "red")
        text = f"{message.removesuffix(cause)}The cause is printed above." if cause else message
        show(textwrap.indent(text, "  "))

    def withhold(self, host: str, message: str) -> None:
        """Keep a failure for the end of the run, in case that no report tells of it."""
        self._withheld.append((host, message))

    def forget_withheld(self) -> None:
        self._withheld = []

    def catch_up(self) -> None:
        for text, (first, *hosts) in self._notes.items():
            if hosts:
                show(f"[{some(hosts)}] " + (f"the same message as for {first} above" if "\n" in text else text))
        for (verdict, __), (first, *hosts) in self._failures.items():
            if hosts:
                show(f"{some(hosts)}: {verdict} in the same way as {first}", "red")
        self._notes, self._failures = {}, {}

    def conclude(self, has_failed: Callable[[str], bool]) -> None:
        withheld, self._withheld = self._withheld, []
        for host, message in withheld:
            if has_failed(host):
                self.failure(host, message)
        self.catch_up()
