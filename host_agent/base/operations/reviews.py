"""The operations about reviews."""

from host_agent.base.spec import Operation

COMMANDS: tuple[Operation, ...] = ()
INTERNAL: tuple[Operation, ...] = ()
