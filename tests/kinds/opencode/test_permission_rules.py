"""The rules that OpenCode's plugin makes, run in Node as they are in the agent."""

import json
import subprocess
from itertools import product
from pathlib import Path

from host_agent.kind_support.wiring import script
from host_agent.kinds import opencode

LAUNCH = {"ALLOWED": {"bash": ["longwire send *"]}, "LIMITS": {"bash": "ask", "edit": "ask"}, "STAND_INS": []}
# As OpenCode reads its settings: the general rules, then the agent's.
ACTIONS = """
(config) => {
  const actions = () => {
    const rules = [{ "*": "allow" }, config.permission, config.agent.build.permission]
      .flatMap((layer) => Object.entries(asTable(layer)))
      .flatMap(([permission, rule]) =>
        Object.entries(asTable(rule)).map(([pattern, action]) => ({ permission, pattern, action })))
    return ["touch a", "longwire send a", "ls"].map((command) => actionFor(rules, "bash", command))
  }
  const before = actions()
  applyLaunch(config)
  return [before, actions()]
}"""


def mapped(function, values):
    source = script(Path(opencode.__file__).with_name("permission_rules.js"), VALUES=values, **LAUNCH)
    source += f"\nconsole.log(JSON.stringify(VALUES.map({function})))"
    return json.loads(subprocess.run(["node"], input=source.encode(), capture_output=True, check=True).stdout)


def test_a_launch_changes_no_deny_and_adds_none():
    rules = ["allow", "deny", {"touch *": "deny"}, {"*": "deny", "ls *": "allow"}, {"longwire *": "deny"}]
    rules.append({"touch *": "deny", "*": "ask"})
    layers = [{}, "deny", *({key: rule} for key, rule in product(("bash", "*", "b?s*"), rules))]
    layers += [{"bash": rule, "*": other} for rule, other in product(rules, rules[:3])]
    configs = [
        {"permission": general, "agent": {"build": {"permission": own}}}
        for general, own in product(layers, layers)
    ]
    for config, (before, after) in zip(configs, mapped(ACTIONS, configs), strict=True):
        assert [each == "deny" for each in before] == [each == "deny" for each in after], config
        assert after[0] != "allow" and after[1] != "ask", config


def test_a_command_that_the_shell_would_open_a_file_for_is_told_from_text():
    opening = [
        "longwire list > a",
        "longwire list >&a",
        "longwire list >/dev/null.x",
        "longwire notify - <.env",
        'longwire notify "$(< .env)"',
        'longwire notify "`<.env`"',
        "longwire notify \\' < .env \\'",
        "longwire list # it's\nlongwire notify - < .env # '",
        "longwire notify - <<END\n$(<.env)\nEND",
        "longwire notify - <<'END' 2>&1 >a\ntext\nEND",
        "longwire notify - <<'END' > a\ntext\nEND",
        "longwire notify - <<'END'\nit's\nEND\nlongwire list > a\n'",
    ]
    inert = [
        "longwire notify 'a -> $(b)' 2>&1 >/dev/null",
        'longwire notify "it\'s <b> \\`c\\`"',
        "longwire send a - <<'END' --ask\n> it's $(< b)\nEND",
        "longwire notify - <<'END' 2>&1\na > b\nEND",
        "longwire notify - <<< text",
    ]
    assert mapped("mayOpenAFile", opening + inert) == [True] * len(opening) + [False] * len(inert)
