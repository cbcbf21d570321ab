"""The operations about artifacts."""

from host_agent.base.spec import Operation

COMMANDS: tuple[Operation, ...] = ()
INTERNAL: tuple[Operation, ...] = ()
