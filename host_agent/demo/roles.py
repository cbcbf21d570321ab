"""What each agent of the office demo does and says."""

from typing import NamedTuple

from host_agent.demo import documents
from host_agent.demo.terminal import command_for


class Activity(NamedTuple):
    doing: str
    seconds: float


class Permission(NamedTuple):
    question: str


Action = Activity | Permission | tuple[str, ...]  # a tuple is a `longwire` command


class DemoRole(NamedTuple):
    opening: tuple[Action, ...] = ()  # its first turn
    habits: tuple[tuple[str, str], ...] = ()  # whom it asks what, now and then
    answer: str = "Done."


def _delegate(name: str, host: str, brief: str) -> Action:
    flags = "--kind", "generic", "--name", name, "--host", host
    return "delegate", brief, *flags, "--", *command_for("actor", name)


def _note(name: str, text: str, *readers: str) -> Action:
    return "note", "add", name, text, *(f"--to={reader}" for reader in readers)


def _ask(whom: str, what: str) -> Action:
    return "send", whom, what, "--ask", "--wait"


PARTS = {
    "lead": DemoRole(
        opening=(
            ("role", "claim", "planner"),
            _delegate("parser", "laptop", "Rewrite the tokenizer so that it streams."),
            _delegate("fixtures", "laptop", "Turn the open bug reports into fixtures."),
            _delegate("tests", "build", "Run the whole suite on every supported Python."),
            _note("plan", documents.PLAN, "lead", "writer"),
            _note("rules", documents.RULES, "parser", "fixtures", "tests"),
            ("routine", "propose", "standup", "--cron", "0 9 * * mon-fri", "--prompt", "Sum up yesterday."),
        ),
        habits=(
            ("reviewer", "Is the new error recovery sound?"),
            ("trainer", "Which checkpoint should 2.0 ship with?"),
            ("writer", "Does the upgrade guide cover streaming?"),
        ),
        answer="Go ahead. Keep the old entry point for one more release.",
    ),
    "parser": DemoRole(
        opening=(
            ("artifact", "write", "parser.diff", documents.DIFF),
            Activity("Reading src/tokenizer.py", 4),
            _ask("reviewer", "May a token span two chunks?"),
            Activity("Editing src/tokenizer.py", 600),
            ("job", "done", "The tokenizer streams, and a token may span chunks."),
        )
    ),
    "fixtures": DemoRole(
        opening=(Activity("Reading the bug reports", 45), ("job", "done", "Added 14 fixtures."))
    ),
    "tests": DemoRole(
        opening=(Activity("Running the suite", 900), ("job", "done", "Green on 3.11 to 3.14."))
    ),
    "writer": DemoRole(
        opening=(("role", "claim", "docs"), ("artifact", "write", "upgrading.md", documents.GUIDE)),
        habits=(("lead", "Can I drop the section on the old lexer?"),),
        answer="Yes, in the section on upgrading.",
    ),
    "designer": DemoRole(
        opening=(("send", "writer", "The landing page needs one line about 2.0.", "--ask"),)
    ),
    "reviewer": DemoRole(
        opening=(
            ("role", "claim", "reviewer"),
            ("artifact", "show", "parser.diff", "--wait"),
            ("review", "add", "src/tokenizer.py:19", documents.REMARK, "--artifact", "parser.diff"),
        ),
        habits=(("trainer", "Is the evaluation set the same as last week's?"),),
        answer="Looks good. One nit: the retry loop has no jitter.",
    ),
    "release": DemoRole(
        opening=(
            Permission("Run `git push origin v2.0.0-rc1`?"),
            Activity("Pushing the tag", 3),
            ("send", "lead", "The release candidate is tagged."),
        )
    ),
    "trainer": DemoRole(
        opening=(
            _delegate("sweep-a", "gpu", "Train with a learning rate of 3e-4."),
            _delegate("sweep-b", "gpu", "Train with a learning rate of 1e-3."),
            _note("sweep", documents.SWEEP, "sweep-a", "sweep-b"),
            (
                "notify",
                "Both sweeps are running. The disk is 91% full: may I delete last month's checkpoints?",
            ),
        ),
        answer="The one from step 42,000. Nothing has changed since.",
    ),
    "sweep-a": DemoRole(opening=(Activity("Training", 3600), ("job", "done", "The loss is 1.92."))),
    "sweep-b": DemoRole(opening=(Activity("Training", 1800), ("job", "fail", "It diverged."))),
    "spike": DemoRole(opening=(Permission("Delete the prototype?"),)),
}
