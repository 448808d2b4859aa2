"""The manual, parsed: its examples, code spans, links and anchors."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("roles/*/README.md"))]


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    text: str

    def __str__(self):
        return self.place


def name(page):
    return str(page.relative_to(ROOT))


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or []]


def examples(page):
    blocks = (each for each in _tokens(page) if each.type in ("fence", "code_block"))
    return [Example(f"{name(page)}:{each.map[0] + 1}", each.info, each.content) for each in blocks]


def spans(page):
    return [each.content for each in _inline(page) if each.type == "code_inline"]


def prose(page):
    """The text of each paragraph, heading and table cell."""
    return [token.content for token in _tokens(page) if token.type == "inline"]


def links(page):
    return [each.attrs[key] for each in _inline(page) for key in ("href", "src") if key in each.attrs]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = (tokens[index + 1].content for index, each in enumerate(tokens) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
