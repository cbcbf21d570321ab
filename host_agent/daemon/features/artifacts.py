"""Artifacts."""

from host_agent.board.artifacts.copies import CopyReader, CopyWriter
from host_agent.board.artifacts.mentions import Mentions
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.artifacts.content import ArtifactContent
from host_agent.operations.board.artifacts.publishing import ArtifactOperations


def wire(parts: Parts) -> Feature:
    network, remote, rights, home = parts.network, parts.remote, parts.board.rights, parts.home
    output = parts.output
    copies, mentions = CopyWriter(output, parts.reach, network), Mentions(output, parts.mail.ledger)
    content = ArtifactContent(
        output, CopyReader(network), mentions, rights, remote, parts.account, home.root, parts.downloads.open
    )
    operations = ArtifactOperations(output, content, copies, mentions, rights, parts.views, remote, network)
    parts.mail.prompts.remarks.append(mentions.remark)
    parts.board.other_sources.append(operations.for_context)

    def prune(before: int) -> None:
        output.prune(before)
        copies.review()  # the `hosts` setting may have changed

    return Feature((operations, content), prune=prune)
