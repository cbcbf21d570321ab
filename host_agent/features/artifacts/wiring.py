"""Wiring for artifacts."""

from host_agent.core import Core
from host_agent.features.artifacts.copies import CopyReader, CopyWriter
from host_agent.features.artifacts.handlers.content import ArtifactContent
from host_agent.features.artifacts.handlers.publishing import PublishingOperations
from host_agent.features.artifacts.handlers.reading import ReadingOperations
from host_agent.features.artifacts.mentions import Mentions
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.artifacts.views import ArtifactViews
from host_agent.features.notes.board import Board
from host_agent.features.sharing.contents import Downloads


def wire(core: Core, board: Board, downloads: Downloads) -> ArtifactStore:
    network, remote, rights, home = core.network, core.remote, core.task_rights, core.home
    output = ArtifactStore(core.agents.tables, rights, core.events, home.path("artifacts"))
    copies, mentions = CopyWriter(output, core.reach, network), Mentions(output, core.mail.ledger)
    content = ArtifactContent(
        output, CopyReader(network), mentions, rights, remote, core.account, home.root, downloads.open
    )
    views = ArtifactViews(core.views, core.account)
    publishing = PublishingOperations(output, copies, rights, views, remote, network)
    reading = ReadingOperations(output, content, mentions, rights, views, remote, core.events)
    core.mail.prompts.remarks.append(mentions.remark)
    board.other_sources.append(reading.for_context)
    core.dispatcher.add(publishing, reading, content)
    core.retention.add(output.prune)
    return output
