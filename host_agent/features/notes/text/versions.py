"""Text that two hosts can edit while apart. It merges line by line, and no edit is ever lost to another.

Each line is marked with the host that wrote it and that host's count. A version also says how far it has seen
each host's count, so a line that it lacks was either deleted there, or is news to it. It remembers where the
latest deleted lines were, since another host may have written next to them.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from msgspec import Struct
from msgspec.structs import replace

from host_agent.features.notes.text.alignment import align
from host_agent.features.notes.text.weaving import Mark, Side, weave
from shared.names import Count


class Line(Struct, frozen=True, array_like=True):
    writer: str
    count: Count
    text: str


class Trace(Struct, frozen=True, array_like=True):
    """A deleted line. Only the order of a merge depends on it, so it may be forgotten."""

    writer: str
    count: Count
    index: Count  # of the line that follows it
    deleted_at: Count  # the deleting host's count


class Version(Struct, frozen=True):
    lines: tuple[Line, ...] = ()
    seen: dict[str, Count] = {}
    traces: tuple[Trace, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def has_seen(self, mark: Mark) -> bool:
        return mark[1] <= self.seen.get(mark[0], -1)

    def follows(self, other: "Version") -> bool:
        return self.seen != other.seen and all(map(self.has_seen, other.seen.items()))

    def with_only(self, lines: Iterable[Line]) -> "Version":
        """The others leave no trace, so it grows no larger."""
        texts = {_mark(line): line.text for line in set(lines).intersection(self.lines)}
        kept = texts.keys() | map(_mark, self.traces)
        return _version([mark for mark in _side(self).order if mark in kept], texts, self.seen, self.traces)

    def with_traces(self, most: int) -> "Version":
        latest = set(sorted(self.traces, key=lambda trace: -trace.deleted_at)[:most])
        return replace(self, traces=tuple(trace for trace in self.traces if trace in latest))


def merge(versions: Iterable[Version]) -> Version:
    """Every host gets the same result from the same versions, in whatever order it heard them."""
    heard = sorted(versions, key=lambda version: sorted(version.seen.items()))
    newest = [version for version in heard if not any(other.follows(version) for other in heard)]
    return reduce(_merge, newest) if newest else Version()


def edit(version: Version, text: str, writer: str, floor: int, *, base: str | None = None) -> Version:
    """`base` is the text that the editor began with, if the note may have changed since.

    New lines count from `floor` at least, so that a host restored from a backup repeats no count.
    """
    if base is not None:
        began = edit(Version(), base, "base", 0)
        text = _merge(edit(began, version.text, "others", 0), edit(began, text, "editor", 0)).text
    count = max(version.seen.get(writer, 0), floor)
    old, new, traces = version.lines, text.split("\n") if text else [], _traces_before(version)
    order: list[Mark] = []
    texts: dict[Mark, str] = {}
    for i, j in align([line.text for line in old], new):
        before, was = ([], []) if i is None else (traces[i], [_mark(old[i])])
        if j is None:
            order += before + was
        elif i is not None and old[i].text == new[j]:
            order += before + was
            texts[_mark(old[i])] = new[j]
        else:
            count += 1
            order += [*before, (writer, count), *was]
            texts[writer, count] = new[j]
    return _version([*order, *traces[len(old)]], texts, version.seen | {writer: count + 1}, version.traces)


def _merge(ours: Version, theirs: Version) -> Version:
    seen = {
        writer: max(ours.seen.get(writer, 0), theirs.seen.get(writer, 0))
        for writer in ours.seen | theirs.seen
    }
    left, right = _side(ours), _side(theirs)
    texts = {
        mark: line.text
        for version, other, side in ((ours, theirs, right), (theirs, ours, left))
        for line in version.lines
        if (mark := _mark(line)) in side.standing or not other.has_seen(mark)
    }
    order, repeats = weave(left, right, texts)
    texts = {mark: text for mark, text in texts.items() if mark not in repeats}
    return _version(order, texts, seen, ours.traces + theirs.traces)


def _mark(line: Line | Trace) -> Mark:
    return line.writer, line.count


def _traces_before(version: Version) -> dict[int, list[Mark]]:
    """By the index of the line that follows them."""
    found = defaultdict(list)
    for trace in version.traces:
        found[trace.index].append(_mark(trace))
    return found


def _side(version: Version) -> Side:
    marks, traces = list(map(_mark, version.lines)), _traces_before(version)
    order = [each for index, mark in enumerate(marks) for each in (*traces[index], mark)]
    return Side(list(dict.fromkeys(order + traces[len(marks)])), set(marks))


def _version(
    order: list[Mark], texts: dict[Mark, str], seen: dict[str, int], old: Iterable[Trace]
) -> Version:
    """Of the lines in `order`, those without a text leave a trace."""
    deleted_at, now = {_mark(trace): trace.deleted_at for trace in old}, max(seen.values(), default=0)
    lines: list[Line] = []
    traces: list[Trace] = []
    for mark in order:
        if mark in texts:
            lines.append(Line(*mark, texts[mark]))
        else:
            traces.append(Trace(*mark, len(lines), deleted_at.get(mark, now)))
    return Version(tuple(lines), seen, tuple(traces))
