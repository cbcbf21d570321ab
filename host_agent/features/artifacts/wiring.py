"""Wiring for artifacts."""

from host_agent.core import Core
from host_agent.features.artifacts.content import ArtifactContent
from host_agent.features.artifacts.copies import CopyReader, CopyWriter
from host_agent.features.artifacts.handlers.publishing import PublishingOperations
from host_agent.features.artifacts.handlers.reading import ReadingOperations
from host_agent.features.artifacts.mentions import Mentions
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.artifacts.views import ArtifactViews


def wire(core: Core) -> tuple[ArtifactStore, ArtifactContent]:
    network, remote, rights, home = core.network, core.remote, core.task_rights, core.home
    store = ArtifactStore(core.agents.tables, rights, core.events, home.path("artifacts"))
    copies, mentions = CopyWriter(store, core.reach, network), Mentions(store, core.mail.ledger)
    content = ArtifactContent(store, CopyReader(network), mentions, rights, remote, core.account, home.root)
    views = ArtifactViews(core.views, core.account)
    publishing = PublishingOperations(store, copies, rights, views, remote, network)
    reading = ReadingOperations(store, content, mentions, rights, views, remote, core.events)
    core.mail.prompts.remarks.append(mentions.remark)
    core.context_sources.add(reading.for_context)
    core.dispatcher.add(publishing, reading, content)
    core.retention.add(store.prune)
    return store, content
