"""Wiring for alerts."""

from host_agent.core import Core
from host_agent.features.alerts.alerts import Alerts
from host_agent.features.jobs.directory import JobDirectory


def wire(core: Core, jobs: JobDirectory) -> None:
    alerts = Alerts(core.agents, core.mail, jobs, core.network, core.settings)
    core.lifetime.keep(alerts.run, "notifying the person")
