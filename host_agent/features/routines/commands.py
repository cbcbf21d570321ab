"""The operations about routines. Each runs on the host that runs the routine."""

from host_agent.base.arguments import NAME, TASK
from host_agent.base.spec import CONTROL, FLAG, MESSAGING, PERSON, READING, REST, Arg, Operation

COMMANDS = (
    Operation(
        "routine_propose",
        "Propose a command or a prompt to save or schedule, or replace one. A person must approve it.",
        NAME,
        Arg("prompt", "--prompt TEXT", "a prompt, in place of a command"),
        Arg("to", "--to AGENT", "who gets the prompt; by default you"),
        Arg("cron", "--cron SCHEDULE", "when, as five cron fields"),
        Arg("zone", "--zone ZONE", "such as Europe/Oslo; by default this host's"),
        Arg("host", "--host HOST", "where the command runs"),
        Arg("cwd", "--cwd DIR", "its working folder"),
        TASK,
        Arg("command", "WORDS", "the program and its arguments", REST),
        does=MESSAGING,
        for_hosts=True,
        example='nightly --cron "0 3 * * *" -- make test',
    ),
    Operation(
        "routine_list",
        "List a Task's routines and their last runs.",
        Arg("name", "NAME", "only this one"),
        Arg("all", "--all", "those of every Task", FLAG),
        TASK,
        does=READING,
    ),
    Operation(
        "routine_approve",
        "Read a routine, and let it run as it is.",
        NAME,
        Arg("digest", "--digest DIGEST", "don't ask, if it is still what `routine list NAME` showed"),
        TASK,
        does=CONTROL,
        who=PERSON,
        for_hosts=True,
        example="nightly",
    ),
    Operation(
        "routine_decline",
        "Say no to a proposal.",
        NAME,
        Arg("digest", "--digest DIGEST", "only if it is still what `routine list NAME` showed"),
        TASK,
        does=CONTROL,
        who=PERSON,
        for_hosts=True,
        example="nightly",
    ),
    Operation(
        "routine_pause",
        "Take back a routine's approval.",
        NAME,
        TASK,
        does=CONTROL,
        who=PERSON,
        for_hosts=True,
        example="nightly",
    ),
    Operation(
        "routine_run",
        "Run an approved routine now.",
        NAME,
        TASK,
        does=CONTROL,
        for_hosts=True,
        example="nightly",
    ),
    Operation(
        "routine_delete", "Delete a routine.", NAME, TASK, does=MESSAGING, for_hosts=True, example="nightly"
    ),
)
