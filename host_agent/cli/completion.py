"""Shell completion. The shell's script only passes on the words so far."""

from contextlib import suppress

from host_agent.base.arg import REST, Arg
from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from host_agent.base.liveness import BRIEF
from host_agent.cli.commands import CompleteWords
from host_agent.cli.results import CompletionScript
from host_agent.cli.table import commands, families
from host_agent.cli_support.calling import ask_daemon, show_own
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.agents.commands import ListAgents
from host_agent.features.hosts.commands import ListHosts
from host_agent.features.tasks.commands import TaskList
from shared.errors import LongwireError

# Bash may split a word at its @, so this splits the line itself, and offers only the part that bash replaces.
_BASH = """\
_longwire() {
    local line=${COMP_LINE:0:COMP_POINT} words each
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    local last=${words[${#words[@]}-1]}
    local kept=${last%"$2"}
    COMPREPLY=()
    for each in $(longwire completion bash -- "${words[@]}" 2>/dev/null); do
        COMPREPLY+=("${each#"$kept"}")
    done
}
complete -o default -F _longwire longwire
"""
_ZSH = """\
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
_longwire() { compadd -- $(longwire completion zsh -- "${(@)words[1,CURRENT]}" 2>/dev/null) || _files }
compdef _longwire longwire
"""
_SCRIPTS = {"bash": _BASH, "zsh": _ZSH}


def run_completion(invocation: Invocation[CompleteWords]) -> int:
    if len(words := invocation.args.words) < 2:
        script = _SCRIPTS[invocation.args.shell]
        show_own(invocation, CompletionScript(script=script), script)
    else:
        found = sorted({each for each in _candidates(words[1:-1], words[-1]) if each.startswith(words[-1])})
        show_own(invocation, found, "\n".join(found))
    return 0


def _candidates(before: list[str], start: str) -> list[str]:
    if before == ["help"] and start.startswith("-"):
        return ["--all", "--json"]
    if before[:1] in (["help"], ["--json"]):
        return _candidates(before[1:], start)
    known = commands()
    phrases = [each.command.split() for each in known.values()]
    length = 2 if before and before[0] in families() else 1
    if len(before) < length:
        return [words[len(before)] for words in phrases if words[: len(before)] == before]
    if not (command := known.get("_".join(before[:length]))) or "--" in before:
        return []
    labelled = {arg.label.split()[0]: arg for arg in command.args if arg.label and arg.type != REST}
    if start.startswith("-"):
        return [*(label for label in labelled if label.startswith("-")), "--json", "--help"]
    places, words = [arg for label, arg in labelled.items() if label[0] != "-"], iter(before[length:])
    for word in words:
        if not word.startswith("-"):
            places = places[1:]
        elif (arg := labelled.get(word)) and " " in str(arg.label) and next(words, None) is None:
            return _values(arg)
    return _values(places[0]) if places else []


def _values(arg: Arg) -> list[str]:
    """Names come only from a daemon that runs: a key press must not start one."""
    wanted = str(arg.label).split()[-1]
    with suppress(NotRunning, LongwireError):
        if wanted in ("TARGET", "AGENT"):
            agents = ask_daemon(Client(Home(), BRIEF), ListAgents())
            return [
                f"{each['name']}{at}" for each in agents if each["name"] for at in ("", f"@{each['host']}")
            ]
        if wanted == "TASK":
            return [task["name"] for task in ask_daemon(Client(Home(), BRIEF), TaskList())]
        if wanted == "KIND":
            from host_agent.base.settings import SettingsFile
            from host_agent.kinds.catalog import load_kinds

            return list(load_kinds(SettingsFile(Home().settings).current.kinds))
        if wanted == "HOST":
            return [
                host["name"]
                for host in ask_daemon(Client(Home(), BRIEF), ListHosts())
                if host["state"] != "revoked"
            ]
    return list(arg.choices)


RUNNERS = (runs(CompleteWords, run_completion),)
