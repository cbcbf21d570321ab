"""Wiring for the commands about hosts."""

import asyncio
from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.hosts import commands
from host_agent.features.hosts.handlers.enrolling import EnrollingOperations
from host_agent.features.hosts.handlers.identity import IdentityOperations
from host_agent.features.hosts.handlers.membership import MembershipOperations
from host_agent.features.hosts.handlers.repair import RepairOperations
from host_agent.features.hosts.handlers.shutdown import ShutdownOperations
from host_agent.features.hosts.handlers.status import StatusOperations
from host_agent.features.hosts.introduction import introduce_home
from host_agent.link.enrollment import Enroller
from host_agent.link.fork_repair import ForkRepair
from host_agent.operations.binding import handle


def wire(core: Core, shut_down: Callable[[], None]) -> None:
    network, agents, account, views, events = core.network, core.agents, core.account, core.views, core.events
    link, changing_account = network.link, asyncio.Lock()
    status = StatusOperations(account, link, agents.registry, network.incidents, network.pending, events)
    shutdown = ShutdownOperations(agents.registry, agents.lifecycle, agents.directory, shut_down)
    enroller = Enroller(account, core.database)
    enrolling = EnrollingOperations(
        enroller, account, link, agents.directory, views, events, changing_account
    )
    membership = MembershipOperations(account, link, network.membership, views)
    identity = IdentityOperations(account, link, network.membership, network.permissions, views)
    fork_repair = ForkRepair(account, link, network.incidents)
    repair = RepairOperations(fork_repair, account, link, network.sealer, events, changing_account)
    core.dispatcher.add(
        handle(commands.ShowStatus, status.status),
        handle(commands.StopDaemon, shutdown.down),
        handle(commands.EnrollHost, enrolling.enroll),
        handle(commands.InviteHost, membership.invite),
        handle(commands.RevokeHost, membership.revoke),
        handle(commands.HostLeave, membership.host_leave),
        handle(commands.ListHosts, identity.hosts),
        handle(commands.HostRename, identity.host_rename),
        handle(commands.HostTakeover, identity.host_takeover),
        handle(commands.RepairAccount, repair.repair),
    )
    core.lifetime.on_start(lambda: introduce_home(core.home, core.database, events))
