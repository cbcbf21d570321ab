"""The operations about messages."""

from host_agent.base.arguments import (
    MESSAGE,
    MESSAGE_STATUSES,
    RECORD,
    TARGET,
    TEXT_BODY,
    TIMEOUT,
    UNTIL,
    WAIT,
)
from host_agent.base.spec import (
    AGENT,
    CONTROL,
    COUNT,
    ENCLOSURES,
    FLAG,
    HOST,
    MESSAGING,
    PERSON,
    READING,
    Arg,
    Operation,
)

_ATTACH = Arg("attach", "--attach FILE", "send this file with it", ENCLOSURES)

COMMANDS = (
    Operation(
        "send",
        "Send an agent a message. It arrives as a turn when the agent is ready.",
        TARGET,
        TEXT_BODY,
        Arg("ask", "--ask", "ask for a reply, which comes to you as a message", FLAG),
        WAIT,
        UNTIL,
        TIMEOUT,
        Arg("now", "--now", "reach a working agent at its next safe point", FLAG),
        Arg("key", "--key KEY", "make a retry safe: the same key gives the same message"),
        _ATTACH,
        does=MESSAGING,
        example='reviewer "Review the last commit" --ask',
    ),
    Operation(
        "reply",
        "Reply to a message.",
        MESSAGE,
        TEXT_BODY,
        _ATTACH,
        does=MESSAGING,
        example='3f9a12c4 "Looks good"',
    ),
    Operation(
        "message",
        "Show a message, or wait on it.",
        MESSAGE,
        Arg("body", "--body", "give its exact text", FLAG),
        WAIT,
        UNTIL,
        TIMEOUT,
        does=MESSAGING,
        example="3f9a12c4 --until delivered",
    ),
    Operation(
        "messages",
        "List messages, oldest first.",
        Arg("agent", "--agent TARGET", "only those from or to this agent"),
        Arg("status", "--status STATUS", "only those with this status", choices=MESSAGE_STATUSES),
        Arg("last", "--last N", "only the newest N", COUNT),
        does=MESSAGING,
        example="--status not_delivered",
    ),
    Operation("inbox", "Take your unread messages.", does=MESSAGING),
    Operation(
        "cancel", "Take back a message not yet delivered.", MESSAGE, does=MESSAGING, example="3f9a12c4"
    ),
    Operation(
        "notify",
        "Tell your person something.",
        TEXT_BODY,
        does=MESSAGING,
        who=AGENT,
        example='"The build is green"',
    ),
)
INTERNAL = (
    Operation("lost_reply", "Fetch a reply that expired on its way.", MESSAGE, does=READING, who=HOST),
    Operation("let_pair", "Do `allow` on the wider agent's host.", RECORD, does=CONTROL, who=HOST),
)
# What only a person may let through.
PERMISSIONS = (
    Operation(
        "release",
        "Let through the messages that the loop guard holds for an agent.",
        TARGET,
        does=CONTROL,
        who=PERSON,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "allow",
        "Let an agent in read-only or ask open conversations with one in full.",
        Arg("sender", "SENDER", "the narrower agent", required=True),
        TARGET,
        Arg("undo", "--undo", "take that back", FLAG),
        does=CONTROL,
        who=PERSON,
        example="reviewer trainer@gpu",
    ),
)
