"""Reads the manual's Markdown."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
MANUAL = [
    page
    for page in (ROOT / "docs").rglob("*.md")
    if not {"internals", "reference"} & set(page.relative_to(ROOT).parts)
]
# As in `gpu$ longwire list`, `$ longwire list` or, inside an agent, `reviewer$ longwire context`.
PROMPT = re.compile(r"([a-z]*)\$ +(.*)")

_FENCED = re.compile(r"^( *)```(.*?)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    label: str
    lines: list[str]


def blocks(page: Path) -> list[Block]:
    return [
        Block(label, [line.removeprefix(indent) for line in body.splitlines()])
        for indent, label, body in _FENCED.findall(page.read_text())
    ]


def prose(page: Path) -> str:
    return _FENCED.sub("", page.read_text())
