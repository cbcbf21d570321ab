"""Matching the lines of an old text with those of a new one."""

from collections.abc import Sequence

Step = tuple[int | None, int | None]  # an old line and the new one in its place; either may be missing

_MOST_COMPARISONS = 500_000  # past this, all between the first and last change counts as rewritten


def align(old: Sequence[str], new: Sequence[str]) -> list[Step]:
    """As many lines as possible are kept, and then as many as possible are changed in place.

    difflib keeps the longest run instead, so among blank or repeated lines it sees changes that nobody made.
    """
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    while end and (old.count(old[-end]) > 1 or new.count(old[-end]) > 1):
        end -= 1  # of equal lines the first is kept, whatever else has changed, so that two editors agree
    olds, news = range(start, len(old) - end), range(start, len(new) - end)
    steps: list[Step] = [(index, index) for index in range(start)]
    if len(olds) * len(news) > _MOST_COMPARISONS:
        steps += [*((None, index) for index in news), *((index, None) for index in olds)]
    else:
        steps += _best_steps(old, new, olds, news)
    return steps + [(olds.stop + index, news.stop + index) for index in range(end)]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _best_steps(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> list[Step]:
    kept = len(olds) + 1  # a line that is kept outweighs any number that are changed in place, at 1 each
    # `best[i][j]` is the score of the last `i` old lines against the last `j` new ones.
    best = [[0] * (len(news) + 1)]
    for i in reversed(olds):
        row, last = [0], best[-1]
        for done, j in enumerate(reversed(news)):
            row.append(max(last[done] + (kept if old[i] == new[j] else 1), last[done + 1], row[done]))
        best.append(row)
    steps: list[Step] = []
    left, right = len(olds), len(news)
    while left or right:
        i, j, score = olds.stop - left, news.stop - right, best[left][right]
        if left and right and score == best[left - 1][right - 1] + (kept if old[i] == new[j] else 1):
            steps.append((i, j))
            left, right = left - 1, right - 1
        elif left and score == best[left - 1][right]:
            steps.append((i, None))
            left -= 1
        else:
            steps.append((None, j))
            right -= 1
    return steps
