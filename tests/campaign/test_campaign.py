"""Short campaigns, and proof that the checker can fail."""

import json
import os
import re
import subprocess
import sys

import msgspec
import pytest

from tests.campaign.facts import Facts
from tests.campaign.faults import KINDS
from tests.campaign.judge.checker import SORTS, check
from tests.campaign.judge.report import render, summarise
from tests.campaign.plants import PLANTS, Scene
from tests.campaign.stage.machine import ROOT

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or (os.geteuid() != 0 and "CI" not in os.environ),
    reason="it makes namespaces; scripts/campaign does so without root where the system allows",
)

IN_TERMINAL = [kind for kind in KINDS if re.search("holder|agent|paste|enter|upgrade", kind)]
ON_THE_WAY = [kind for kind in KINDS if kind.startswith("kill") and kind not in IN_TERMINAL]
# A silent link takes 40 seconds to notice. end_to_end/test_faults.py has one.
OTHERS = [kind for kind in KINDS if kind not in (*IN_TERMINAL, *ON_THE_WAY, "silence")]


def campaign(folder, *words, kinds=()):
    command = [sys.executable, "-m", "tests.campaign", "--json", "--folder", folder / "run", *words]
    command += ["--messages", "200", "--faults", "1", "--message-ttl", "5"]
    command += [f"--only={kind}" for kind in kinds]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, start_new_session=True)
    assert done.stdout, done.stderr
    summary = json.loads(done.stdout)
    assert done.returncode == (not summary["passed"])
    return summary


def facts_in(folder):
    return msgspec.json.decode((folder / "run/facts.json").read_bytes(), type=Facts)


def test_the_promises_hold_through_kills_at_the_terminal_and_the_checker_sees_them_broken(tmp_path):
    summary = campaign(tmp_path, kinds=IN_TERMINAL)
    assert summary["passed"], render(summary)
    assert summary["struck"] == dict.fromkeys(IN_TERMINAL, 1)

    for name, (sort, falsify) in PLANTS.items():
        facts = facts_in(tmp_path)
        falsify(Scene(facts))
        assert {finding.sort for finding in check(facts).findings} == {sort} - {None}, name
    assert {sort for sort, _ in PLANTS.values()} >= set(SORTS)

    short = summarise(facts_in(tmp_path), kinds=["clone"], messages=10**6, faults=1)
    assert not short["passed"]
    assert short["problems"] == ["clone never struck", f"only {summary['messages']} messages were accepted"]

    stuck = facts_in(tmp_path)
    stuck.faults[-1].ended += 10**6
    problems = summarise(stuck, kinds=[], messages=1, faults=1)["problems"]
    assert problems and all(problem.endswith("after the last fault") for problem in problems)


@pytest.mark.parametrize(
    "kinds", [ON_THE_WAY, OTHERS], ids=["kills on the way", "storage, network and clock"]
)
def test_the_promises_hold_through_every_other_fault(tmp_path, kinds):
    summary = campaign(tmp_path, kinds=kinds)
    assert summary["passed"], render(summary)
    assert summary["struck"] == dict.fromkeys(kinds, 1)


def test_bugs_planted_in_the_daemons_are_caught(tmp_path):
    summary = campaign(tmp_path, "--sabotage", "--rate", "100", "--settle", "5")
    assert {sort for sort, count in summary["broken"].items() if count} >= set(SORTS) - {"untold"}
