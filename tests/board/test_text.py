import itertools
import random

import pytest

from host_agent.board.text import Version, edit, merge

START = edit(Version(), "one\ntwo\nthree", "a", 0)


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("ONE\ntwo\nthree", "one\ntwo\nTHREE", ["ONE\ntwo\nTHREE"]),
        ("one\nthree", "one\ntwo\nthree\nfour", ["one\nthree\nfour"]),
        ("one\nA\nthree", "one\nB\nthree", ["one\nA\nB\nthree", "one\nB\nA\nthree"]),
        ("", "one\ntwo!\nthree", ["two!"]),
    ],
)
def test_edits_made_apart_both_survive(ours, theirs, merged):
    assert merge([edit(START, ours, "a", 0), edit(START, theirs, "b", 0)]).text in merged


def test_an_editor_who_began_earlier_undoes_nothing():
    current = edit(START, "one\nthree\nfour", "b", 0)
    assert edit(current, "ONE\ntwo\nthree", "a", 0, base=START.text).text == "ONE\nthree\nfour"


@pytest.mark.parametrize("seed", range(20))
def test_hosts_agree_and_keep_exactly_the_lines_that_nobody_deleted(seed):
    chance, numbers = random.Random(seed), itertools.count()
    heard = {host: {} for host in "abc"}  # each host's copy of every host's row
    written, deleted = set(), set()
    for _ in range(40):
        host, other = chance.sample("abc", 2)
        if chance.random() < 0.4 and other in heard[other]:
            heard[host][other] = heard[other][other]
            continue
        version = merge(heard[host].values())
        lines = version.text.split("\n") if version.text else []
        if lines and chance.random() < 0.4:
            deleted.add(lines.pop(chance.randrange(len(lines))))
        else:
            written.add(line := f"line {next(numbers)}")
            lines.insert(chance.randint(0, len(lines)), line)
        heard[host][host] = edit(version, "\n".join(lines), host, 0)
        assert merge(heard[host].values()).text == "\n".join(lines)
    rows = [heard[host][host] for host in "abc" if host in heard[host]]
    (text,) = {merge(order).text for order in itertools.permutations(rows)}
    assert sorted(text.split("\n") if text else []) == sorted(written - deleted)
