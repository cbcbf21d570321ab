"""The parts of teamwork, joined up."""

from host_agent.agents.crew import Crew
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.teamwork.alerts import Alerts
from host_agent.teamwork.foreman import Foreman
from host_agent.teamwork.jobs import Jobs
from host_agent.teamwork.records import Job, Work
from host_agent.teamwork.roles import Roles


class Team:
    def __init__(self, crew: Crew, mail: Mail, network: Network, settings: SettingsFile) -> None:
        works = crew.tables.table("work", Work)
        self.jobs = Jobs(crew.tables.table("job", Job), works, mail, crew.directory, network)
        self.foreman = Foreman(works, self.jobs, crew, mail, network, settings)
        self.roles = Roles(crew.tables, crew.directory, mail.post, network)
        self._alerts = Alerts(crew, mail, self.jobs, network, settings)

    def start(self, tasks: Tasks) -> None:
        self.jobs.catch_up()
        self.foreman.start()
        tasks.keep(self._alerts.run, "notifying the person")

    def prune(self, before: int) -> None:
        self.jobs.prune(before)
        self.foreman.prune(before)
