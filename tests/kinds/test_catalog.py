import subprocess
import sys
from pathlib import Path

import pytest

from host_agent.kinds import catalog
from host_agent.kinds.adapters import ADAPTERS
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError
from tests.support.real_agents import KINDS, VERSIONS


def test_only_the_kinds_that_the_tests_run_claim_a_tested_version():
    kinds = load_kinds({})
    assert set(kinds) == {*KINDS, "kimi", "grok", "generic", "shell"}
    assert {name: kind.tested_version for name, kind in kinds.items() if kind.tested_version} == {
        name: VERSIONS[name] for name in KINDS
    }


def test_no_agent_but_generic_is_typed_into_on_quiet_alone():
    assert [name for name, kind in load_kinds({}).items() if not kind.has_screen_rules] == [
        "generic",
        "shell",
    ]


def test_a_correction_changes_only_what_it_names():
    before = load_kinds({})["claude"]
    after = load_kinds({"claude": {"arguments": {"modes": {"ask": ["--careful"]}}}})["claude"]
    assert after.arguments.modes == before.arguments.modes | {"ask": ("--careful",)}
    assert after.rules == before.rules
    assert load_kinds({})["claude"] == before


def test_a_kind_like_another_gets_its_corrections_too():
    kind = load_kinds({"work": {"like": "claude", "program": "wrap"}, "claude": {"enter_delay": 1}})["work"]
    assert (kind.name, kind.program, kind.enter_delay, kind.transcript) == ("work", "wrap", 1, "claude")


def test_a_new_kind_is_like_generic():
    kinds = load_kinds({"mine": {"program": "mine"}})
    assert kinds["mine"].rules == kinds["generic"].rules


def test_extra_rules_come_first():
    rules = load_kinds({"codex": {"extra_rules": [{"name": "mine", "status": "paused", "text": "x"}]}})[
        "codex"
    ].rules
    assert (rules[0].name, rules[1:]) == ("mine", load_kinds({})["codex"].rules)


def test_repeated_keys_are_spelled_out():
    assert load_kinds({"x": {"clear_keys": ["end", "a b*2", "*"]}})["x"].clear_keys == ("end", *"abab*")


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ({"progam": "x"}, "progam"),
        ({"enter_delay": "soon"}, "enter_delay"),
        ({"enter_delay": -1}, "enter_delay"),
        ({"like": "clawd"}, "claude, codex"),
        ({"like": "mine"}, "circle"),
        ({"like": 3}, "like"),
        ({"extra_rules": [{"name": "r", "status": "idle", "text": "("}]}, "regular expression"),
        ({"extra_rules": [{"name": "r", "status": "idle"}]}, "condition"),
        ({"clear_keys": ["ctrl-u*2"]}, "'ctrl-u' is not a key"),
        ({"extra_rules": [{"name": "r", "status": "blocked", "text": "a", "approve": ["yes"]}]}, "not a key"),
        ({"extra_rules": "x"}, "extra_rules"),
        ({"defuse": [{"pattern": "a", "by": "\\2"}]}, "replacement"),
        ({"arguments": {"modes": {"wild": []}}}, "wild"),
        ("claude", "table"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(table, named):
    with pytest.raises(LongwireError) as refusal:
        load_kinds({"mine": table})
    assert refusal.value.code == "invalid_settings"
    assert "[kinds.mine]" in refusal.value.message
    assert named in refusal.value.message


def test_each_folder_with_an_adapter_is_in_the_table():
    assert {path.parent.name for path in Path(catalog.__file__).parent.glob("*/adapter.py")} == set(ADAPTERS)


def test_loading_the_data_imports_no_kinds_code():
    code = "import sys; from host_agent.kinds.catalog import load_kinds; load_kinds({}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in modules if name.startswith("host_agent.kinds.")] == ["host_agent.kinds.catalog"]
