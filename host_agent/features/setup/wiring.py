"""Wiring for `doctor` and `events`."""

from host_agent.core import Core
from host_agent.features.setup.doctor.checkup import CheckupOperations
from host_agent.features.setup.events import EventOperations
from host_agent.features.setup.integrations.skill.copies import refresh_skill


def wire(core: Core) -> None:
    core.dispatcher.add(
        CheckupOperations(core.network, core.remote, core.agents.registry, core.agents.supervisor),
        EventOperations(core.network, core.views),
    )
    core.lifetime.on_start(lambda: refresh_skill(core.home))
