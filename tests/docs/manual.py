"""The README and the pages of docs/, taken apart."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def commands(self):
        """A shell block's lines, with continued ones joined."""
        return self.code.replace("\\\n", "").splitlines()


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def _inline(page, *kinds):
    return [child for token in _tokens(page) for child in token.children or () if child.type in kinds]


def blocks(*languages):
    """Those of the languages, or all."""
    found = [
        Block(page, token.map[0] + 1, token.info, token.content)
        for page in PAGES
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
    ]
    return [block for block in found if not languages or block.language in languages]


def code_spans(page):
    return [span.content for span in _inline(page, "code_inline")]


def links(page):
    return [link.attrs.get("href") or link.attrs["src"] for link in _inline(page, "link_open", "image")]


def anchors(page):
    tokens = _tokens(page)
    headings = [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
