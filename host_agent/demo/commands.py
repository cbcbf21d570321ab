"""The declaration of `longwire demo`."""

from host_agent.base.spec import CONTROL, FLAG, Arg, Operation

LOCAL = (
    Operation(
        "demo",
        "See it work, in a temporary folder, with no account.",
        Arg("office", "--office", "show a team on three hosts in the office, until Ctrl+C", FLAG),
        Arg("no_open", "--no-open", "only print the office's link", FLAG),
        does=CONTROL,
        example="--office",
    ),
)
