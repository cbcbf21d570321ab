"""Wiring for the commands about messages."""

from host_agent.core import Core
from host_agent.features.messages.allowing import PairOperations
from host_agent.features.messages.handlers import MessageOperations


def wire(core: Core) -> None:
    core.dispatcher.add(
        MessageOperations(
            core.mail, core.waits, core.targets, core.reach, core.views, core.remote, core.network
        ),
        PairOperations(core.mail.pairs, core.targets, core.agents.directory, core.views, core.remote),
    )
