"""Text that two hosts can edit while apart. It merges line by line, and no edit is ever lost to another.

Each line is marked with the host that wrote it and that host's count. A version also says how far it has seen
each host's count, so a line that it lacks was either deleted there, or is news to it.
"""

from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from functools import reduce

from msgspec import Struct

from shared.names import Count


class Line(Struct, frozen=True, array_like=True):
    writer: str
    count: Count
    text: str


class Version(Struct, frozen=True):
    lines: tuple[Line, ...] = ()
    seen: dict[str, Count] = {}

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def has_seen(self, line: Line) -> bool:
        return line.count <= self.seen.get(line.writer, -1)


def merge(versions: Iterable[Version]) -> Version:
    """Every host gets the same result from the same versions, in whatever order it heard them."""
    return reduce(_merge, sorted(versions, key=lambda version: sorted(version.seen.items())), Version())


def edit(version: Version, text: str, writer: str, floor: int, *, base: str | None = None) -> Version:
    """`base` is the text that the editor began with, if the note may have changed since.

    New lines count from `floor` at least, so that a host restored from a backup repeats no count.
    """
    count = max(version.seen.get(writer, 0), floor)

    def written(line: str) -> Line:
        nonlocal count
        return Line(writer, count := count + 1, line)

    # A line of `base` that has gone since keeps a mark of its own, so that the editor can't bring it back.
    began = version.lines if base is None else _align(version.lines, base, written)
    known = set(began)
    lines = _weave(_align(began, text, written), version.lines, known.__contains__, known.__contains__)
    return Version(lines, version.seen | {writer: count + 1})


def _merge(ours: Version, theirs: Version) -> Version:
    seen = {
        writer: max(ours.seen.get(writer, 0), theirs.seen.get(writer, 0))
        for writer in ours.seen | theirs.seen
    }
    return Version(_weave(ours.lines, theirs.lines, ours.has_seen, theirs.has_seen), seen)


def _align(lines: tuple[Line, ...], text: str, written: Callable[[str], Line]) -> tuple[Line, ...]:
    """`text`, with the marks of those lines that it still has."""
    wanted = text.split("\n") if text else []
    blocks = SequenceMatcher(
        None, [line.text for line in lines], wanted, autojunk=False
    ).get_matching_blocks()
    kept = {new + step: lines[old + step] for old, new, size in blocks for step in range(size)}
    return tuple(kept.get(index) or written(line) for index, line in enumerate(wanted))


def _weave(
    ours: tuple[Line, ...],
    theirs: tuple[Line, ...],
    we_knew: Callable[[Line], bool],
    they_knew: Callable[[Line], bool],
) -> tuple[Line, ...]:
    """The lines that neither side deleted. One that only they have goes before the next that both have."""
    both = set(ours) & set(theirs)
    before: dict[Line, list[Line]] = {}
    waiting: list[Line] = []
    for line in theirs:
        if line in both:
            before[line], waiting = waiting, []
        elif not we_knew(line):
            waiting.append(line)
    woven: list[Line] = []
    for line in ours:
        if line in both or not they_knew(line):
            woven += [*before.get(line, ()), line]
    return (*woven, *waiting)
