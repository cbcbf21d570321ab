"""What an operation's declaration is made of. Plain classes: `dataclasses` would slow every command."""

# Who may call an operation. `HOST` is another host's daemon, on behalf of its own caller.
ANYONE, PERSON, AGENT, HOST = "anyone", "person", "agent", "host"

# What it does. A launch pre-approves the first two.
MESSAGING, READING, CONTROL, PLUMBING = "messaging", "reading", "control", "plumbing"

# An argument's type. A body travels beside the JSON, and `REST` is what follows `--`.
TEXT, FLAG, SWITCH, COUNT, DURATION, TEXTS, BODY, REST, DATA = (
    "text", "flag", "switch", "count", "duration", "texts", "body", "rest", "data",
)  # fmt: skip
# A message's attachments. The door that takes them names them in the body, so the daemon never sees this.
ENCLOSURES = "enclosures"

# What the daemon does with an argument that is a path: it reads that file, or writes the file `name` in that
# folder. The caller's own permission check is asked first.
READS, WRITES_IN = "reads", "writes in"


class Arg:
    """`label` is how usage shows it: a positional one has no dashes. None keeps it out of usage."""

    def __init__(
        self,
        name: str,
        label: str | None,
        help: str = "",
        type: str = TEXT,
        *,
        required: bool = False,
        default: object = None,
        choices: tuple[str, ...] = (),
        opens: str | None = None,
    ) -> None:
        self.name = name
        self.label = label
        self.help = help
        self.type = type
        self.required = required
        self.default = False if type == FLAG else default
        self.choices = choices
        self.opens = opens


class Operation:
    """With `at_target`, it runs on the host of the agent that its `target` argument names.

    With `for_hosts`, its handler may pass it on to another host in the same way.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        *args: Arg,
        does: str,
        who: str = ANYONE,
        at_target: bool = False,
        for_hosts: bool = False,
        example: str = "",
    ) -> None:
        self.name = name
        self.summary = summary
        self.args = args
        self.does = does
        self.who = who
        self.at_target = at_target
        self.for_hosts = for_hosts or at_target or who == HOST
        self.command = name.replace("_", " ")
        self.example = example
        self.is_preapproved = who in (ANYONE, AGENT) and does in (MESSAGING, READING)
