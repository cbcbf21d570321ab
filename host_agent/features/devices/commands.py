"""The operations about browsers and devices."""

from host_agent.base.arguments import RECORD, TASK
from host_agent.base.spec import CONTROL, DURATION, HOST, PERSON, READING, REST, Arg, Operation

_NAME = Arg("name", "NAME", "the device", required=True)
_TIMEOUT = Arg("timeout", "--timeout DURATION", "how long to wait", DURATION, default=120)

COMMANDS = (
    Operation(
        "device_add",
        "Register a browser or a device, as the command of its MCP server.",
        _NAME,
        Arg("host", "--host HOST", "the host that has it"),
        TASK,
        Arg("command", "WORDS", "the server's program and its arguments", REST),
        does=CONTROL,
        who=PERSON,
        for_hosts=True,
        example="browser -- npx @playwright/mcp --isolated",
    ),
    Operation(
        "device_list", "List a Task's browsers and devices, and who has a line to each.", TASK, does=READING
    ),
    Operation(
        "device_tools",
        "List the tools of a device that you have a line to.",
        _NAME,
        Arg("tool", "TOOL", "show this one, with its arguments"),
        _TIMEOUT,
        TASK,
        does=CONTROL,
        example="browser browser_click",
    ),
    Operation(
        "device_call",
        "Call a tool of a device that you have a line to.",
        _NAME,
        Arg("tool", "TOOL", "from `device tools`", required=True),
        Arg("arguments", "JSON", "its arguments, as a JSON object"),
        _TIMEOUT,
        TASK,
        does=CONTROL,
        example="""browser browser_navigate '{"url": "http://localhost:3000"}'""",
    ),
    Operation(
        "device_remove",
        "End a device's server, and forget it.",
        _NAME,
        TASK,
        does=CONTROL,
        who=PERSON,
        example="browser",
    ),
)
INTERNAL = (Operation("use_device", "Ask a device of this host.", RECORD, does=CONTROL, who=HOST),)
