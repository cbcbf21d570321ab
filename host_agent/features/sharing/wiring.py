"""Wiring for shared Tasks."""

from host_agent.core import Core
from host_agent.features.artifacts.content import ArtifactContent
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.notes.wiring import BoardParts
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.sharing import commands
from host_agent.features.sharing.contents import Downloads, Uploads
from host_agent.features.sharing.exchange import Means
from host_agent.features.sharing.handlers import SharingOperations
from host_agent.features.sharing.supervisor import ShareSupervisor
from host_agent.operations.binding import handle


def wire(
    core: Core,
    notes: BoardParts,
    artifacts: ArtifactStore,
    content: ArtifactContent,
    history: AccountHistory,
) -> None:
    network, agents = core.network, core.agents
    downloads = Downloads(core.home.path("shared"), network)
    content.add_source(downloads.open)
    uploads = Uploads(artifacts, network, lambda: supervisor.stir())
    means = Means(agents, notes.items, core.reach, history, uploads, downloads, network)
    supervisor: ShareSupervisor = ShareSupervisor(means, notes.board, artifacts)
    operations = SharingOperations(
        supervisor,
        agents,
        artifacts,
        network,
        core.listing,
    )
    core.dispatcher.add(
        handle(commands.TaskShare, operations.task_share),
        handle(commands.TaskJoin, operations.task_join),
        handle(commands.TaskUnshare, operations.task_unshare),
    )
    agents.transcript_copies.listen(supervisor.stir)
    agents.transcript_copies.add_foreign_source(supervisor.chat_page)
    core.lifetime.keep(supervisor.run, "sharing")
    core.retention.add(supervisor.prune)
