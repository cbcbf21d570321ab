"""The operations about pull request watches. Adding one reads with the person's token, so it is `CONTROL`."""

from host_agent.base.arguments import RECORD, TASK
from host_agent.base.spec import CONTROL, HOST, MESSAGING, READING, Arg, Operation

COMMANDS = (
    Operation(
        "watch_add",
        "Get one message when a GitHub pull request's checks finish or a review arrives.",
        Arg("pull", "PULL", "OWNER/REPO#NUMBER, or its address", required=True),
        Arg("until", "--until EVENT", "what to wait for", default="any", choices=("checks", "review", "any")),
        Arg("target", "--agent AGENT", "whom to wake", default="self"),
        Arg("via", "--via HOST", "the host that has the token, if not the agent's"),
        does=CONTROL,
        at_target=True,
        example="acme/app#42 --until checks",
    ),
    Operation("watch_list", "List a Task's pull request watches.", TASK, does=READING),
    Operation(
        "watch_remove",
        "End a watch.",
        Arg("id", "ID", "its id, or the start of it", required=True),
        TASK,
        does=MESSAGING,
        for_hosts=True,
        example="3f9a12c4",
    ),
)
INTERNAL = (
    Operation(
        "look_at_pull",
        "Ask GitHub with this host's token.",
        RECORD,
        does=CONTROL,
        who=HOST,
    ),
)
