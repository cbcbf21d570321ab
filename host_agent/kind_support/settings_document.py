"""JSON with comments, edited as text, so that all that an edit doesn't touch stays byte for byte."""

import json
import re
from typing import Any

from msgspec import Struct

Place = tuple[str | int, ...]  # keys and indexes, from the top

_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT.pattern})*", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_SPACE = " \t\r\n"


class _Node(Struct):
    start: int
    end: int = 0
    value: Any = None
    children: list["_Node"] = []
    key: str | int = 0
    lead: int = 0  # where its key starts, or itself if it has none
    comma: int | None = None  # the one after it


class Document:
    """Raises `json.JSONDecodeError` for text that is not JSON, comments and trailing commas aside."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        self._load(text)

    def get(self, place: Place) -> Any:
        node = self._find(place)
        return node.value if node else None

    def has(self, place: Place) -> bool:
        return self._find(place) is not None

    def blank_at(self, place: Place) -> str | None:
        """The text of the object or array there, if it has nothing in it, not even a comment."""
        node = self._find(place)
        text = self.text[node.start : node.end] if node else ""
        return text if re.fullmatch(r"[{\[]\s*[}\]]", text) else None

    def rewrite(self, place: Place, text: str) -> None:
        node = self._at(place)
        self._load(self.text[: node.start] + text + self.text[node.end :])

    def add(self, place: Place, key: str | None, value: object) -> None:
        """Add at the end of an object, or with no `key` of an array. Missing parents are added too."""
        if not self.has(place):
            return self.add(place[:-1], str(place[-1]), [value] if key is None else {key: value})
        text, parent = self.text, self._at(place)
        cut, member = len(text[: parent.end - 1].rstrip(_SPACE)), f"{json.dumps(key)}: " if key else ""
        rest, margin = text[cut:], self._newline + self._margin(parent.start)
        if self.blank_at(place):
            rest = margin + text[parent.end - 1 :]
        elif "\n" not in text[parent.start : parent.end]:
            margin = ""
        if margin:
            margin += self._indent
            member = margin + member + json.dumps(value, indent=self._indent).replace("\n", margin)
        else:
            member = f" {member}{json.dumps(value)}"
        head, last = text[:cut], parent.children[-1] if parent.children else None
        if last and last.comma is None:
            head = f"{text[: last.end]},{text[last.end : cut]}"
        elif last:
            member += ","
        return self._load(head + member + rest)

    def remove(self, place: Place) -> None:
        text, node, parent = self.text, self._at(place), self._at(place[:-1])
        earlier = [child for child in parent.children if child.end <= node.lead]
        head, rest = text[: node.lead], text[node.end :]
        if node.comma is not None:
            rest = text[node.end : node.comma] + text[node.comma + 1 :]
        elif earlier and (comma := earlier[-1].comma):
            head = text[:comma] + text[comma + 1 : node.lead]
        # The space before it goes too, unless that holds the only line break to end a comment.
        last = list(_COMMENT.finditer(head, earlier[-1].end if earlier else parent.start))[-1:]
        ends_comment = any(found[0].startswith("//") and head[found.end() :].isspace() for found in last)
        if not ends_comment or re.match(r"\s*\n", rest):
            head = head.rstrip(_SPACE)
        self._load(head + rest)

    def _margin(self, position: int) -> str:
        line = self.text[:position].rpartition("\n")[2]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _at(self, place: Place) -> _Node:
        if (node := self._find(place)) is None:
            raise KeyError(place)
        return node

    def _find(self, place: Place) -> _Node | None:
        node = self._root
        for key in place:
            if not (found := [child for child in node.children if child.key == key]):
                return None
            node = found[-1]  # of two equal keys, the agent heeds the last
        return node

    def _load(self, text: str) -> None:
        self.text = text
        self._root = self._parse(self._skip(0))
        if (end := self._skip(self._root.end)) != len(text):
            raise json.JSONDecodeError("Extra data", text, end)

    def _parse(self, start: int) -> _Node:
        node = _Node(start)
        if not (closer := _CLOSERS.get(self.text[start : start + 1])):
            node.value, node.end = json.JSONDecoder().raw_decode(self.text, start)
            return node
        position = self._skip(start + 1)
        while not self.text.startswith(closer, position):
            child = self._parse_member(position) if closer == "}" else self._parse(position)
            child.lead = position
            if closer == "]":
                child.key = len(node.children)
            node.children.append(child)
            position = self._skip(child.end)
            if not self.text.startswith(closer, position):
                child.comma, position = position, self._expect(",", position)
        values = {child.key: child.value for child in node.children}
        node.value, node.end = values if closer == "}" else list(values.values()), position + 1
        return node

    def _parse_member(self, start: int) -> _Node:
        if not self.text.startswith('"', start):
            raise json.JSONDecodeError("Expecting a name in double quotes", self.text, start)
        key = self._parse(start)
        node = self._parse(self._expect(":", self._skip(key.end)))
        node.key = key.value
        return node

    def _expect(self, mark: str, position: int) -> int:
        if not self.text.startswith(mark, position):
            raise json.JSONDecodeError(f"Expecting {mark!r}", self.text, position)
        return self._skip(position + 1)

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position
