"""Merging the order of two versions' lines. What both wrote in the same place is kept once."""

import heapq
from collections.abc import Container, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from host_agent.features.notes.text.alignment import align, shared_start

LineId = tuple[str, int]  # a line's writer, and that writer's count
# A slot is a place between lines. It counts the lines before it that both versions have, and then the lines
# since the last of those that the other version deleted without a tombstone.
_Slot = tuple[int, int]


class LineOrder(NamedTuple):
    ids: list[LineId]  # deleted lines too
    standing: Container[LineId]  # those that are not deleted


class _Placed(NamedTuple):
    slot: _Slot
    change: tuple[_Slot, _Slot]  # the first and last slot of the run of changes that it is part of
    id: LineId


def merge_orders(
    ours: LineOrder, theirs: LineOrder, texts: dict[LineId, str]
) -> tuple[list[LineId], set[LineId]]:
    """Gives the merged order, and the duplicate lines to drop. `texts` has the lines that nobody deleted."""
    both = set(ours.ids) & set(theirs.ids)
    known = {id: index for index, id in enumerate(id for id in ours.ids if id in both)}
    left, right = list(_place(ours, known, texts)), list(_place(theirs, known, texts))
    right = [each for each in right if each.id not in known]
    order: list[_Placed] = []
    repeats, i, j = set(), 0, 0
    for one, other in _twins(_additions(left, known, texts), _additions(right, known, texts), texts):
        next_i, next_j = left.index(one), right.index(other)
        if next_i >= i and next_j >= j:
            order += [*_interleave(left[i:next_i], right[j:next_j]), one, other]
            repeats.add(max(one.id, other.id))  # every host drops the same one
            i, j = next_i + 1, next_j + 1
    return [each.id for each in (*order, *_interleave(left[i:], right[j:]))], repeats


def _place(side: LineOrder, known: dict[LineId, int], texts: Container[LineId]) -> Iterator[_Placed]:
    start = slot = (0, 0)
    run: list[tuple[_Slot, LineId]] = []
    for id in side.ids:
        is_unchanged = id in side.standing and (id in known or id not in texts)
        if id in known:
            run.append(((known[id], len(side.ids)), id))  # after all that is in the slot before it
            after = (known[id] + 1, 0)
        else:
            run.append((slot, id))
            after = (slot[0], slot[1] + is_unchanged)
        if is_unchanged:
            yield from (_Placed(at, (start, slot), each) for at, each in run)
            start, run = after, []
        slot = after
    yield from (_Placed(at, (start, slot), each) for at, each in run)


def _interleave(ours: list[_Placed], theirs: list[_Placed]) -> Iterator[_Placed]:
    """A slot has first what replaces the line above, then insertions, then what replaces the line below."""
    return heapq.merge(ours, theirs, key=lambda each: (each.slot, each.change[::-1]))


def _additions(
    side: list[_Placed], known: Container[LineId], texts: Container[LineId]
) -> list[list[_Placed]]:
    added = (each for each in side if each.id in texts and each.id not in known)
    return [list(run) for _, run in groupby(added, attrgetter("change"))]


def _twins(
    ours: list[list[_Placed]], theirs: list[list[_Placed]], texts: dict[LineId, str]
) -> Iterator[tuple[_Placed, _Placed]]:
    """Lines that both sides wrote in one place. Changes to neighbouring lines are in different places."""
    for one in ours:
        for other in theirs:
            (start, end), (other_start, other_end) = one[0].change, other[0].change
            inserts = (start == end, other_start == other_end)
            first, last = max(start, other_start), min(end, other_end)
            if first < last or (first == last and any(inserts)):
                lines = [texts[each.id] for each in one], [texts[each.id] for each in other]
                yield from ((one[i], other[j]) for i, j in _same(*lines, are_passages=all(inserts)))


def _same(one: list[str], other: list[str], *, are_passages: bool) -> list[tuple[int, int]]:
    """The indexes of equal lines. Two inserted passages that differ stay whole, apart from a common start."""
    same = [(i, j) for i, j in align(one, other) if i is not None and j is not None and one[i] == other[j]]
    if not are_passages or len(same) == min(len(one), len(other)):
        return same
    start = shared_start(one, other)
    return same[:start] if any(map(str.isalnum, "".join(one[:start]))) else []
