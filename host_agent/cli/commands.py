"""Every command: its declaration, and the module whose `run_<name>` carries it out."""

from host_agent.base.spec import FLAG, READING, Arg, Operation
from host_agent.cli.frequent import FREQUENT
from host_agent.demo import commands as demo
from host_agent.features import catalog
from host_agent.features.catalog import OPERATIONS

LOCAL_GROUPS = {**catalog.LOCAL_GROUPS, "Demo": demo.LOCAL}

# A command is in its feature's `cli`, unless it is named here.
_MODULES = {
    **dict.fromkeys(("run", "attach"), "features.agents.attach.cli"),
    **dict.fromkeys(("status", "up", "down", "logs"), "features.hosts.daemon_cli"),
    **dict.fromkeys(("skill", "integration"), "features.setup.integrations.cli"),
    **{name: f"features.setup.{name}" for name in ("config", "service")},
    "doctor": "features.setup.doctor.cli",
    "events": "features.setup.cli",
    "completion": "cli.completion",
    "demo": "demo.cli",
    "mcp": "mcp.cli",
}
COMMANDS = {
    operation.name: (
        operation,
        _MODULES.get(operation.name) or f"features.{catalog.FEATURE_OF[operation.name]}.cli",
    )
    for groups in (catalog.GROUPS, LOCAL_GROUPS)
    for operations in groups.values()
    for operation in operations
}
# Only a terminal can watch, so the operation itself has no such argument.
_LIST, _WATCH = OPERATIONS["list"], Arg("watch", "--watch", "keep it up to date, until Ctrl+C", FLAG)
COMMANDS["list"] = (
    Operation("list", _LIST.summary, *_LIST.args, _WATCH, does=READING, example="--tree --watch"),
    "features.agents.watch_list",
)
COMMANDS |= FREQUENT
FAMILIES = {name.partition("_")[0] for name in COMMANDS if "_" in name}  # they take a second word
