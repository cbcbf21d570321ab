"""Text that two hosts can edit while apart. It merges line by line, and no edit is ever lost to another.

A line's id is the host that wrote it and a count of that host's. A version also says how far it has seen each
host's count. So if it lacks a line, it can tell whether it deleted that line or has yet to hear of it. The
latest deleted lines leave tombstones, since another host may have written next to them.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from msgspec import Struct, field
from msgspec.structs import replace

from host_agent.features.notes.text.alignment import align
from host_agent.features.notes.text.ordering import LineId, LineOrder, merge_orders
from shared.names import Count


class TextLine(Struct, frozen=True, array_like=True):
    writer: str
    count: Count
    text: str


class Tombstone(Struct, frozen=True, array_like=True):
    """Where a deleted line was. Only the order of a merge depends on it, so it may be forgotten."""

    writer: str
    count: Count
    index: Count  # of the line that follows it
    deleted_at: Count  # the deleting host's count


class TextVersion(Struct, frozen=True):
    lines: tuple[TextLine, ...] = ()
    seen: dict[str, Count] = {}  # by writer: the highest count that this version has heard of
    tombstones: tuple[Tombstone, ...] = field(default=(), name="traces")

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def has_seen(self, id: LineId) -> bool:
        return id[1] <= self.seen.get(id[0], -1)

    def follows(self, other: "TextVersion") -> bool:
        return self.seen != other.seen and all(map(self.has_seen, other.seen.items()))

    def with_only(self, lines: Iterable[TextLine]) -> "TextVersion":
        """The lines that are left out get no tombstone, so the result is no larger than this version."""
        texts = {_id(line): line.text for line in set(lines).intersection(self.lines)}
        kept = texts.keys() | map(_id, self.tombstones)
        return _version([id for id in _order(self).ids if id in kept], texts, self.seen, self.tombstones)

    def with_tombstones(self, most: int) -> "TextVersion":
        latest = set(sorted(self.tombstones, key=lambda each: -each.deleted_at)[:most])
        return replace(self, tombstones=tuple(each for each in self.tombstones if each in latest))


def merge(versions: Iterable[TextVersion]) -> TextVersion:
    """Every host gets the same result from the same versions, in whatever order it heard them."""
    heard = sorted(versions, key=lambda version: sorted(version.seen.items()))
    newest = [version for version in heard if not any(other.follows(version) for other in heard)]
    return reduce(_merge, newest) if newest else TextVersion()


def edit(version: TextVersion, text: str, writer: str, floor: int, *, base: str | None = None) -> TextVersion:
    """`base` is the text that the editor began with, if the note may have changed since.

    New lines count from `floor` at least, so that a host restored from a backup repeats no count.
    """
    if base is not None:
        began = edit(TextVersion(), base, "base", 0)
        text = _merge(edit(began, version.text, "others", 0), edit(began, text, "editor", 0)).text
    count = max(version.seen.get(writer, 0), floor)
    old, new, tombstones = version.lines, text.split("\n") if text else [], _tombstones_before(version)
    order: list[LineId] = []
    texts: dict[LineId, str] = {}
    for i, j in align([line.text for line in old], new):
        before, was = ([], []) if i is None else (tombstones[i], [_id(old[i])])
        if j is None:
            order += before + was
        elif i is not None and old[i].text == new[j]:
            order += before + was
            texts[_id(old[i])] = new[j]
        else:
            count += 1
            order += [*before, (writer, count), *was]
            texts[writer, count] = new[j]
    return _version(
        [*order, *tombstones[len(old)]], texts, version.seen | {writer: count + 1}, version.tombstones
    )


def _merge(ours: TextVersion, theirs: TextVersion) -> TextVersion:
    seen = {
        writer: max(ours.seen.get(writer, 0), theirs.seen.get(writer, 0))
        for writer in ours.seen | theirs.seen
    }
    left, right = _order(ours), _order(theirs)
    texts = {
        id: line.text
        for version, other, side in ((ours, theirs, right), (theirs, ours, left))
        for line in version.lines
        if (id := _id(line)) in side.standing or not other.has_seen(id)
    }
    order, repeats = merge_orders(left, right, texts)
    texts = {id: text for id, text in texts.items() if id not in repeats}
    return _version(order, texts, seen, ours.tombstones + theirs.tombstones)


def _id(line: TextLine | Tombstone) -> LineId:
    return line.writer, line.count


def _tombstones_before(version: TextVersion) -> dict[int, list[LineId]]:
    """The ids of deleted lines, by the index of the line that follows them."""
    found = defaultdict(list)
    for tombstone in version.tombstones:
        found[tombstone.index].append(_id(tombstone))
    return found


def _order(version: TextVersion) -> LineOrder:
    ids, tombstones = list(map(_id, version.lines)), _tombstones_before(version)
    order = [each for index, id in enumerate(ids) for each in (*tombstones[index], id)]
    return LineOrder(list(dict.fromkeys(order + tombstones[len(ids)])), set(ids))


def _version(
    order: list[LineId], texts: dict[LineId, str], seen: dict[str, int], old: Iterable[Tombstone]
) -> TextVersion:
    """Of the lines in `order`, those without a text leave a tombstone."""
    deleted_at, now = {_id(each): each.deleted_at for each in old}, max(seen.values(), default=0)
    lines: list[TextLine] = []
    tombstones: list[Tombstone] = []
    for id in order:
        if id in texts:
            lines.append(TextLine(*id, texts[id]))
        else:
            tombstones.append(Tombstone(*id, len(lines), deleted_at.get(id, now)))
    return TextVersion(tuple(lines), seen, tuple(tombstones))
