"""Text from hosts and packages, made harmless for a terminal."""

from __future__ import annotations

import re

_COLOR = re.compile(r"\x1b\[[\d;]*m")
# Control characters but the tab and the new line, the marks that reorder text, and what cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without a tool's colours, and with any other control character spelt out."""
    text = _COLOR.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
