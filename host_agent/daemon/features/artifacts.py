"""Wiring for artifacts."""

from host_agent.board.artifacts.copies import CopyReader, CopyWriter
from host_agent.board.artifacts.mentions import Mentions
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.artifacts.content import ArtifactContent
from host_agent.operations.board.artifacts.publishing import PublishingOperations
from host_agent.operations.board.artifacts.reading import ReadingOperations
from host_agent.operations.board.artifacts.views import ArtifactViews


def wire(parts: Parts) -> Feature:
    network, remote, rights, home = parts.network, parts.remote, parts.board.rights, parts.home
    output = parts.output
    copies, mentions = CopyWriter(output, parts.reach, network), Mentions(output, parts.mail.ledger)
    content = ArtifactContent(
        output, CopyReader(network), mentions, rights, remote, parts.account, home.root, parts.downloads.open
    )
    views = ArtifactViews(parts.views, parts.account)
    publishing = PublishingOperations(output, copies, rights, views, remote, network)
    reading = ReadingOperations(output, content, mentions, rights, views, remote, network.events)
    parts.mail.prompts.remarks.append(mentions.remark)
    parts.board.other_sources.append(reading.for_context)

    return Feature((publishing, reading, content), prune=output.prune)
