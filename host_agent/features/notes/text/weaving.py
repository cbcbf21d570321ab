"""Putting the lines of two versions of a text in one order, with what both wrote there once."""

import heapq
from collections.abc import Container, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from host_agent.features.notes.text.alignment import align, shared_start

Mark = tuple[str, int]  # a line's writer, and that writer's count
# How many lines that both sides know come before; then how many that the other side deleted without a trace.
_Gap = tuple[int, int]


class Side(NamedTuple):
    order: list[Mark]  # deleted lines too
    standing: Container[Mark]


class _Placed(NamedTuple):
    gap: _Gap
    change: tuple[_Gap, _Gap]  # the first and last gap of the run of changes that it is part of
    mark: Mark


def weave(ours: Side, theirs: Side, texts: dict[Mark, str]) -> tuple[list[Mark], set[Mark]]:
    """The order, and the lines that only repeat the other side's. `texts` has those that nobody deleted."""
    both = set(ours.order) & set(theirs.order)
    known = {mark: index for index, mark in enumerate(mark for mark in ours.order if mark in both)}
    left, right = list(_place(ours, known, texts)), list(_place(theirs, known, texts))
    right = [each for each in right if each.mark not in known]
    order: list[_Placed] = []
    repeats, i, j = set(), 0, 0
    for one, other in _twins(_additions(left, known, texts), _additions(right, known, texts), texts):
        next_i, next_j = left.index(one), right.index(other)
        if next_i >= i and next_j >= j:
            order += [*_interleave(left[i:next_i], right[j:next_j]), one, other]
            repeats.add(max(one.mark, other.mark))  # every host drops the same one
            i, j = next_i + 1, next_j + 1
    return [each.mark for each in (*order, *_interleave(left[i:], right[j:]))], repeats


def _place(side: Side, known: dict[Mark, int], texts: Container[Mark]) -> Iterator[_Placed]:
    start = gap = (0, 0)
    run: list[tuple[_Gap, Mark]] = []
    for mark in side.order:
        is_unchanged = mark in side.standing and (mark in known or mark not in texts)
        if mark in known:
            run.append(((known[mark], len(side.order)), mark))  # after all that is in the gap before it
            after = (known[mark] + 1, 0)
        else:
            run.append((gap, mark))
            after = (gap[0], gap[1] + is_unchanged)
        if is_unchanged:
            yield from (_Placed(at, (start, gap), each) for at, each in run)
            start, run = after, []
        gap = after
    yield from (_Placed(at, (start, gap), each) for at, each in run)


def _interleave(ours: list[_Placed], theirs: list[_Placed]) -> Iterator[_Placed]:
    """Within a gap: what replaces the line above, what is only inserted, and what replaces the line below."""
    return heapq.merge(ours, theirs, key=lambda each: (each.gap, each.change[::-1]))


def _additions(side: list[_Placed], known: Container[Mark], texts: Container[Mark]) -> list[list[_Placed]]:
    added = (each for each in side if each.mark in texts and each.mark not in known)
    return [list(run) for _, run in groupby(added, attrgetter("change"))]


def _twins(
    ours: list[list[_Placed]], theirs: list[list[_Placed]], texts: dict[Mark, str]
) -> Iterator[tuple[_Placed, _Placed]]:
    """Lines that both sides wrote in one place. Changes to neighbouring lines are in different places."""
    for one in ours:
        for other in theirs:
            (start, end), (other_start, other_end) = one[0].change, other[0].change
            inserts = (start == end, other_start == other_end)
            first, last = max(start, other_start), min(end, other_end)
            if first < last or (first == last and any(inserts)):
                lines = [texts[each.mark] for each in one], [texts[each.mark] for each in other]
                yield from ((one[i], other[j]) for i, j in _same(*lines, are_passages=all(inserts)))


def _same(one: list[str], other: list[str], *, are_passages: bool) -> list[tuple[int, int]]:
    """Two new passages that differ stay whole, but for the words that both begin with."""
    same = [(i, j) for i, j in align(one, other) if i is not None and j is not None and one[i] == other[j]]
    if not are_passages or len(same) == min(len(one), len(other)):
        return same
    start = shared_start(one, other)
    return same[:start] if any(map(str.isalnum, "".join(one[:start]))) else []
