"""Plans the command line, environment and files with which an agent starts."""

import re
import uuid
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from host_agent.kind_support.flags import take_flag
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.launch import Launch, LaunchRequest
from host_agent.kind_support.transcripts.reader import find_history
from host_agent.kinds.adapters import adapter_of, reader_of
from shared.errors import LongwireError


def plan_launch(kind: Kind, request: LaunchRequest) -> Launch:
    """Plan a launch in a terminal. This reads the person's own settings, and writes nothing."""
    if kind.plain_terminal and not (kind.program or request.args):
        request = replace(request, args=[request.env.get("SHELL") or "/bin/sh"])
    if not kind.program and not request.args:
        raise no_command(kind)
    request = replace(request, env=request.env | kind.env)
    options = _options(kind, request)
    conversation, session, args = _conversation(kind, request)
    # Some agents refuse a flag that is given twice. What was asked of Longwire wins.
    ours = {flag for flag, value in pairwise(options) if flag.startswith("--") and not value.startswith("-")}
    _, args = take_flag(args, ours | {kind.arguments.short_flags.get(flag, flag) for flag in ours})
    launch = adapter_of(kind).wire(kind, request, Launch(argv=args, env=kind.env, session=session))
    _, options = take_flag(options, launch.replaced_flags)
    if not kind.program:
        return replace(launch, argv=[*launch.argv, *conversation, *options])
    always = [word for word in kind.arguments.always if not (word.startswith("--") and word in args)]
    return replace(launch, argv=[kind.program, *always, *options, *conversation, *launch.argv])


def no_command(kind: Kind) -> LongwireError:
    return LongwireError("invalid_argument", f"Give the command to run: --kind {kind.name} -- COMMAND")


def option(template: Sequence[str], name: str, value: str) -> list[str]:
    """The words that pass a model or an effort, which must not be able to pass for a flag."""
    if value.startswith("-"):
        raise LongwireError("invalid_argument", f"The {name} can't begin with a dash: {value}")
    return _fill(template, {name: value})


def _options(kind: Kind, request: LaunchRequest) -> list[str]:
    arguments = kind.arguments
    options: list[str] = []
    for name, value, template in (
        ("model", request.model, arguments.model),
        ("effort", request.effort, arguments.effort),
    ):
        if value and not template:
            raise _unsupported(kind, f"takes no --{name}", name)
        options += option(template, name, value) if value else []
    modes = {str(mode): words for mode, words in arguments.modes.items()}
    if request.mode and request.mode not in modes:
        raise _unsupported(
            kind, f"has no {request.mode} mode (it has: {', '.join(modes) or 'none'})", "modes"
        )
    return [*options, *modes.get(request.mode or "", ())]


def _conversation(kind: Kind, request: LaunchRequest) -> tuple[list[str], str | None, list[str]]:
    """The arguments that choose the conversation, its id if known, and the person's other arguments."""
    arguments = kind.arguments
    resumed, args = take_flag(request.args, arguments.resume_flags)
    named, args = take_flag(args, arguments.session_flags)
    others, args = take_flag(args, arguments.continue_flags, has_value=False)
    _, args = take_flag(args, arguments.fork_flags, has_value=False)
    forked = any(word.partition("=")[0] in arguments.fork_flags for word in request.args)
    if request.action == "new" and (resumed or named or others or forked):
        chosen = (named or ([] if forked else resumed) or [""])[-1]
        # The person may have given a title or a number. Then only the agent's hooks can tell the id.
        return [], chosen if re.fullmatch(r"[0-9a-f-]{36}|ses_\w+", chosen) else None, list(request.args)

    template = {"new": arguments.new, "resume": arguments.resume, "fork": arguments.fork}[request.action]
    if request.action == "fork" and not template:
        raise _unsupported(kind, "can't fork a conversation", "fork")
    values = {"session": request.session or "", "new_session": request.new_session or str(uuid.uuid4())}
    if any("{" in word for word in template) and not _has_history(kind, request):
        # An agent that was never prompted has saved nothing, and would refuse to resume it.
        template = arguments.new
    if any("{new_session}" in word for word in template):
        return _fill(template, values), values["new_session"], args
    continues = request.action == "resume" and template == arguments.resume
    return _fill(template, values), request.session if continues else None, args


def _has_history(kind: Kind, request: LaunchRequest) -> bool:
    if not request.session:
        return False
    reader = reader_of(kind)
    return not reader or bool(find_history(reader, request.session, request.cwd, request.env))


def _fill(template: Sequence[str], values: dict[str, str]) -> list[str]:
    return [re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), word) for word in template]


def _unsupported(kind: Kind, problem: str, setting: str) -> LongwireError:
    advice = f"If yours does, set `{setting}` under [kinds.{kind.name}.arguments] in config.toml."
    return LongwireError("invalid_argument", f"The kind {kind.name} {problem}. {advice}")
