import itertools
import random
import subprocess

import pytest

from host_agent.features.notes.text.versions import TextVersion, edit, merge
from shared.codec import decode, encode

START = edit(TextVersion(), "one\ntwo\nthree", "a", 0)


def as_first_released(version):
    """What a host of 0.1.0 stores, and all that it keeps of another's."""
    return TextVersion(version.lines, version.seen)


def merged_apart(base, ours, theirs, stored=lambda version: decode(encode(version), TextVersion)):
    """As either host's edit, since the order of their ids must not matter."""
    start = edit(TextVersion(), base, "c", 0)
    return {
        merge([start, stored(edit(start, ours, one, 0)), stored(edit(start, theirs, other, 0))]).text
        for one, other in ("ab", "ba")
    }


def saved(base, current, text):
    return edit(edit(edit(TextVersion(), base, "a", 0), current, "b", 0), text, "a", 0, base=base).text


def lines(letters):
    return "\n".join(letters).replace("_", "")


@pytest.mark.parametrize(
    "story",
    [
        "123 A23 1B3 AB3",
        "123 A2C 1B3 ABC",
        "123 1X3 1X3 1X3",
        "123 123X 123X 123X",
        "123 A23 p123 pA23",
        "123 A23 1p23 Ap23",
        "123 ABC 1p23 ApBC",
        "123 pX23 X23 pX23",
        "123 X3 1X3 X3",
        "123 Ap23 1p23 Ap23",
        "12 12XY 12X 12XY",
        "12 X2 1X XX",
        "xxx Axx xxB AxB",
        "1__2 1_2 A_2 A_2",
        "1_2_3 1_3 1_2_C 1_C",
    ],
)
def test_lines_keep_their_order_and_an_edit_that_both_made_counts_once(story):
    base, ours, theirs, merged = map(lines, story.split())
    assert merged_apart(base, ours, theirs) == {merged}
    assert {saved(base, ours, theirs), saved(base, theirs, ours)} == {merged}
    assert {saved(base, merged, theirs), saved(base, merged, ours)} == {merged}


@pytest.mark.parametrize("story", ["123 A23 1B3 AB3", "123 1X3 1X3 1X3", "12 X2 1X XX"])
def test_so_do_edits_that_the_first_release_stored(story):
    base, ours, theirs, merged = map(lines, story.split())
    assert merged_apart(base, ours, theirs, as_first_released) == {merged}


def test_different_passages_added_at_one_place_stay_whole():
    assert merged_apart(*map(lines, ("1", "1_Ax", "1_Bx"))) == {lines("1_Ax_Bx"), lines("1_Bx_Ax")}


def three_way(folder, base, ours, theirs):
    """What git makes of them, or None at a conflict."""
    for name, text in {"ours": ours, "base": base, "theirs": theirs}.items():
        (folder / name).write_text(text + "\n")
    git = subprocess.run(
        ["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True
    )
    return None if git.returncode else git.stdout.decode().removesuffix("\n")


def random_edits(chance, filler):
    """A text and two edits of it. Each line is changed by one side, by both alike, or by neither."""
    new = (f"line {number}" for number in itertools.count())
    base, ours, theirs = [], [], []
    for _ in range(chance.randint(2, 9)):
        line = chance.choice(filler) if filler and chance.random() < 0.4 else next(new)
        changed = chance.choice([[], [next(new)], [next(new), next(new)], [line, next(new)]])
        editors = chance.choice(["", "", "", "ours", "theirs", "ours theirs"])
        base.append(line)
        ours += changed if "ours" in editors else [line]
        theirs += changed if "theirs" in editors else [line]
    return ["\n".join(["title", *each]) for each in (base, ours, theirs)]


@pytest.mark.parametrize("filler", [(), ("", "", "- [ ] test")], ids=["distinct", "repeated"])
def test_a_merge_is_gits_wherever_that_has_no_conflict(tmp_path, filler):
    compared = 0
    for seed in range(300):
        base, ours, theirs = story = random_edits(random.Random(seed), filler)
        results = merged_apart(*story) | {saved(base, ours, theirs), saved(base, theirs, ours)}
        if (expected := three_way(tmp_path, *story)) is not None:
            compared += 1
            assert results == {expected}, seed
        written = {*ours.split("\n"), *theirs.split("\n")} - {*base.split("\n")}
        counts = {result.split("\n").count(line) for result in results for line in written}
        # Among equal lines, two texts don't always tell whether both wrote in the same place.
        assert counts <= ({1, 2} if filler and expected is None else {1}), seed
    assert compared > 150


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
