"""Wiring for the handlers of every operation but those in `features/`."""

from collections.abc import Callable

from host_agent.access.paths import Paths
from host_agent.daemon.parts import Parts
from host_agent.office.operations import OfficeOperations
from host_agent.operations.agents.lifecycle import LifecycleOperations
from host_agent.operations.agents.starting import StartingOperations
from host_agent.operations.agents.terminals import TerminalOperations
from host_agent.operations.host.account import HostOperations
from host_agent.operations.host.checkup import CheckupOperations
from host_agent.operations.host.events import EventOperations
from host_agent.operations.mail.messages import MessageOperations
from host_agent.operations.mail.pairs import PairOperations
from host_agent.operations.teamwork.delegating import DelegatingOperations
from host_agent.operations.teamwork.guide import GuideOperations
from host_agent.operations.teamwork.job_site import JobSiteOperations
from host_agent.operations.teamwork.jobs import JobOperations
from host_agent.operations.teamwork.merges import MergeOperations
from host_agent.operations.teamwork.recap import RecapOperations
from host_agent.operations.teamwork.roles import RoleOperations
from host_agent.operations.teamwork.tasks import TaskOperations
from host_agent.upkeep.recovery.backup import BackupOperations


def core_handlers(parts: Parts, shut_down: Callable[[], None]) -> list[object]:
    crew, mail, team, network, account = parts.crew, parts.mail, parts.team, parts.network, parts.account
    remote, targets, views, listing = parts.remote, parts.targets, parts.views, parts.listing
    waits, settings = parts.waits, parts.settings
    site = JobSiteOperations(crew.registry, crew.lifecycle, team.foreman, parts.launching, parts.admission)
    return [
        BackupOperations(parts.home, network, settings),
        CheckupOperations(network, remote, crew.registry, crew.supervisor),
        DelegatingOperations(team.jobs, site, parts.launching, listing, remote, account),
        EventOperations(network, views),
        GuideOperations(settings, Paths(parts.crew)),
        HostOperations(network, crew, views, shut_down),
        JobOperations(team, listing, remote),
        LifecycleOperations(crew, waits, targets, listing, views, network),
        MergeOperations(team.jobs, site, listing, remote),
        MessageOperations(mail, waits, targets, parts.reach, views, remote, network),
        OfficeOperations(parts.office, crew.tasks, mail.ledger, remote, account),
        PairOperations(mail.pairs, targets, crew.directory, views, remote),
        RecapOperations(mail.ledger, parts.routines, listing, remote, account),
        RoleOperations(crew, team.roles, listing, remote, settings),
        StartingOperations(crew, parts.launching, parts.admission, mail, views, remote, account),
        TaskOperations(crew, parts.reach, listing, remote),
        TerminalOperations(crew, mail.courier, views),
        site,
    ]
