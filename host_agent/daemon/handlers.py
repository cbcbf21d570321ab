"""The handlers of the core operations."""

from collections.abc import Callable

from host_agent.daemon.parts import Parts
from host_agent.office.operations import OfficeOperations
from host_agent.operations.agents.lifecycle import AgentOperations
from host_agent.operations.agents.starting import StartingOperations
from host_agent.operations.agents.terminals import TerminalOperations
from host_agent.operations.hosts import HostOperations
from host_agent.operations.mail.messages import MessageOperations
from host_agent.operations.mail.waits import Waits
from host_agent.operations.teamwork.delegating import DelegatingOperations
from host_agent.operations.teamwork.job_site import JobSiteOperations
from host_agent.operations.teamwork.jobs import JobOperations
from host_agent.operations.teamwork.recap import RecapOperations
from host_agent.operations.teamwork.tasks import OrganisingOperations
from host_agent.upkeep.recovery.backup import BackupOperations


def core_handlers(parts: Parts, shut_down: Callable[[], None]) -> list[object]:
    crew, mail, team, network, account = parts.crew, parts.mail, parts.team, parts.network, parts.account
    remote, targets, views, listing = parts.remote, parts.targets, parts.views, parts.listing
    waits = Waits(mail, views, network)
    site = JobSiteOperations(crew, team.foreman, parts.launching, parts.admission)
    return [
        AgentOperations(crew, waits, targets, listing, views, network),
        BackupOperations(parts.home, network, parts.settings),
        DelegatingOperations(team.jobs, site, parts.launching, listing, remote, account),
        HostOperations(network, crew, views, shut_down),
        JobOperations(team, site, listing, remote),
        MessageOperations(mail, waits, targets, views, remote, network),
        OfficeOperations(parts.office, crew.tasks, mail.ledger, remote, account),
        OrganisingOperations(crew, team.roles, parts.reach, listing, remote, parts.settings),
        RecapOperations(mail.ledger, listing, remote, account),
        StartingOperations(crew, parts.launching, parts.admission, mail, views, remote, account),
        TerminalOperations(crew, mail.courier, views),
        site,
    ]
