"""Text from hosts, fitted to one line of a terminal."""

from __future__ import annotations

import unicodedata

from ...module_utils._base.printable import printable


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def columns(text: str) -> int:
    """How wide a terminal shows it."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text)


def fitted(text: str, width: int) -> str:
    """Cut or padded to that many columns."""
    if columns(text) > width:
        dots = "..." if width > 6 else ""
        text = text[: max(width, 0)]
        while text and columns(text + dots) > width:
            text = text[:-1]
        text += dots
    return text + " " * (width - columns(text))
