"""The commands that agents run in every turn. They are found without loading the table of all."""

from host_agent.base.spec import PLUMBING, Operation
from host_agent.features.messages import commands as messages

FREQUENT = {operation.name: (operation, "features.messages.cli") for operation in messages.COMMANDS}
FREQUENT["hook"] = (Operation("hook", "Pass on an agent's lifecycle event.", does=PLUMBING), "cli.hook")
