"""Binding every operation to its handler."""

from collections.abc import Callable

from host_agent.access.admission import Admission
from host_agent.access.policy import Policy
from host_agent.access.reach import Reach
from host_agent.access.targets import Targets
from host_agent.agents.crew import Crew
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks
from host_agent.daemon.recovery.backup import BackupOperations
from host_agent.link.calls import Calls
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.office.office import Office
from host_agent.office.operations import OfficeOperations
from host_agent.operations.agents import AgentOperations
from host_agent.operations.delegating import DelegatingOperations
from host_agent.operations.dispatcher import Dispatcher
from host_agent.operations.hosts import HostOperations
from host_agent.operations.job_site import JobSiteOperations
from host_agent.operations.jobs import JobOperations
from host_agent.operations.launching import Launching
from host_agent.operations.listing import Listing
from host_agent.operations.messages import MessageOperations
from host_agent.operations.organising import OrganisingOperations
from host_agent.operations.recap import RecapOperations
from host_agent.operations.remote import Remote
from host_agent.operations.starting import StartingOperations
from host_agent.operations.terminals import TerminalOperations
from host_agent.operations.views import Views
from host_agent.operations.waits import Waits
from host_agent.teamwork.team import Team


def build_dispatcher(
    home: Home,
    crew: Crew,
    mail: Mail,
    team: Team,
    office: Office,
    network: Network,
    calls: Calls,
    reach: Reach,
    policy: Policy,
    settings: SettingsFile,
    tasks: Tasks,
    shut_down: Callable[[], None],
) -> Dispatcher:
    account = network.account
    remote = Remote(calls, network, crew)
    targets = Targets(crew.directory, account, network.link, reach)
    admission = Admission(crew, reach, settings)
    views = Views(account, crew.directory, mail.ledger)
    listing = Listing(crew, team, reach, views, account)
    waits = Waits(mail, views, network)
    launching = Launching(crew, admission, views, network, settings, tasks)
    site = JobSiteOperations(crew, team.foreman, launching, admission)
    groups = [
        AgentOperations(crew, waits, targets, listing, views, network),
        BackupOperations(home, network),
        DelegatingOperations(team.jobs, site, launching, listing, remote, account),
        HostOperations(network, crew, views, shut_down),
        JobOperations(team, site, listing, remote),
        MessageOperations(mail, waits, targets, views, remote, network),
        OfficeOperations(office, crew.tasks, mail.ledger, remote, account),
        OrganisingOperations(crew, team.roles, reach, listing, remote, settings),
        RecapOperations(mail.ledger, listing, remote, account),
        StartingOperations(crew, launching, admission, mail, views, remote, account),
        TerminalOperations(crew, mail.courier, views),
        site,
    ]
    return Dispatcher(
        groups,
        targets=targets,
        policy=policy,
        crew=crew,
        remote=remote,
        gate=mail.gate,
        events=network.events,
    )
