"""The commands that agents run in every turn. They are found without loading the table of all."""

from host_agent.base.operations import messages
from host_agent.base.spec import PLUMBING, Operation

FREQUENT = {operation.name: (operation, "messages") for operation in messages.COMMANDS}
FREQUENT["hook"] = (Operation("hook", "Pass on an agent's lifecycle event.", does=PLUMBING), "hook")
