"""Wiring for shared Tasks."""

from host_agent.agents.registry import CardChanged
from host_agent.agents.shares import Share
from host_agent.core import Core
from host_agent.features.artifacts.content import ArtifactContent
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.notes.wiring import BoardParts
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.sharing import commands, records
from host_agent.features.sharing.adoption import Adoption
from host_agent.features.sharing.downloads import Downloads
from host_agent.features.sharing.exchange import Exchange
from host_agent.features.sharing.exchanges import Exchanges
from host_agent.features.sharing.handlers.ending import EndingOperations
from host_agent.features.sharing.handlers.joining import JoiningOperations
from host_agent.features.sharing.handlers.offering import OfferingOperations
from host_agent.features.sharing.incoming import IncomingRecords
from host_agent.features.sharing.news import ANNOUNCE_SHARE, WARN_OF_SHARES, ShareNews
from host_agent.features.sharing.offers import Offers
from host_agent.features.sharing.outgoing import OutgoingRecords
from host_agent.features.sharing.outgoing_past import OutgoingPast
from host_agent.features.sharing.rules import ADOPT_WRITERS, ShareRules
from host_agent.features.sharing.supervisor import SETTLE_SHARES, ShareSupervisor
from host_agent.features.sharing.uploads import Uploads
from host_agent.link.account import HERE, HostWasRevoked, RosterChanged
from host_agent.link.pending import PendingChanged
from host_agent.link.permissions import AccessChanged
from host_agent.link.tables import changes_of
from host_agent.mail.ledger import MessageChanged, MessageRetracted
from host_agent.operations.binding import handle
from shared import wire as frames
from shared.sharing import feed_for


def wire(
    core: Core, notes: BoardParts, artifacts: ArtifactStore, content: ArtifactContent, history: AccountHistory
) -> None:
    network, agents = core.network, core.agents
    account, database, events = core.account, core.database, core.events
    shares, tables, follow_ups = agents.tasks.shares, network.tables, core.follow_ups

    def build_exchange(share: Share) -> Exchange:
        incoming = IncomingRecords(share, shares, agents.directory, tables, history, account, database)
        past, copies = OutgoingPast(history), agents.transcript_copies
        outgoing = OutgoingRecords(
            shares, agents.directory, tables, notes.items, copies, past, uploads, rules, account
        )
        feed = feed_for(str(share.account), share.id)
        publisher = network.feeds.publisher(feed, outgoing.keys, outgoing.value_of, incoming.partner.greeting)
        return Exchange(share, shares, incoming, outgoing, publisher, downloads, network.incidents)

    def settle_soon() -> None:
        if shares.all():
            follow_ups.add_from_memory(SETTLE_SHARES, None)

    rules = ShareRules(shares, account, network.permissions, tables["text"])
    downloads = Downloads(core.home.path("shared"), account, events)
    adoption = Adoption(notes.board, artifacts, downloads, events)
    exchanges = Exchanges(shares, build_exchange, adoption, downloads, database, events)
    uploads = Uploads(artifacts, account, database, exchanges.look_for_changes)
    supervisor = ShareSupervisor(
        shares, rules, exchanges, Offers(shares, account), uploads, events, tables.caught_up, settle_soon
    )
    exchanges.open_missing()

    follow_ups.handle_async(SETTLE_SHARES, supervisor.settle)
    follow_ups.after(shares.table.changes, SETTLE_SHARES, lambda _: None)
    for cause in (AccessChanged, RosterChanged, HostWasRevoked):
        follow_ups.after(cause, SETTLE_SHARES, lambda _: None, when=lambda _: shares.all())
    follow_ups.handle(ADOPT_WRITERS, rules.adopt_writers)
    follow_ups.after(HostWasRevoked, ADOPT_WRITERS, lambda event: event.host, when=_is_of_another_host)
    core.retention.add(lambda before: rules.prune(before, exchanges.__contains__))

    network.link.keep(supervisor.keep_up, "the shares")
    network.link.handle(frames.Nudge, lambda _, nudge, __: exchanges.hear_nudge(nudge.share))
    events.listen(changes_of("artifact"), lambda _: uploads.due.set())
    content.add_source(downloads.open)

    _wake_exchanges(core, exchanges)
    _wire_news(core)
    _wire_handlers(core, artifacts, supervisor, exchanges)


def _wake_exchanges(core: Core, exchanges: Exchanges) -> None:
    events, copies = core.events, core.agents.transcript_copies
    for cause in (CardChanged, MessageChanged, MessageRetracted, AccessChanged):
        events.listen(cause, lambda _: exchanges.look_for_changes())
    for table in ("share", *records.TABLES):
        events.listen(changes_of(table), lambda _: exchanges.look_for_changes())
    events.listen(changes_of("share"), lambda event: exchanges.stop_if_ended(event.id))
    events.listen(RosterChanged, lambda _: exchanges.renew_keys())
    copies.listen(exchanges.look_for_changes)
    copies.add_foreign_source(exchanges.chat_page)


def _wire_news(core: Core) -> None:
    shares, follow_ups = core.agents.tasks.shares, core.follow_ups
    news = ShareNews(shares, core.account, core.events)
    follow_ups.handle(ANNOUNCE_SHARE, news.announce)
    follow_ups.after(shares.table.changes, ANNOUNCE_SHARE, lambda event: event.id, when=news.is_news)
    follow_ups.after(
        PendingChanged, ANNOUNCE_SHARE, lambda event: event.key, when=lambda event: shares.get(event.key)
    )
    follow_ups.handle(WARN_OF_SHARES, news.warn)
    follow_ups.after(HostWasRevoked, WARN_OF_SHARES, lambda event: event.host, when=_is_of_another_host)


def _wire_handlers(
    core: Core, artifacts: ArtifactStore, supervisor: ShareSupervisor, exchanges: Exchanges
) -> None:
    tasks, link, flush = core.agents.tasks, core.network.link, core.agents.flush
    offering = OfferingOperations(tasks, artifacts, core.account, link, flush)
    joining = JoiningOperations(tasks, core.listing, core.account, link, core.database, core.events, flush)
    ending = EndingOperations(tasks, supervisor, exchanges, link, core.database, core.events, flush)
    core.dispatcher.add(
        handle(commands.TaskShare, offering.task_share),
        handle(commands.TaskJoin, joining.task_join),
        handle(commands.TaskUnshare, ending.task_unshare),
    )


def _is_of_another_host(event: HostWasRevoked) -> bool:
    return event.host != HERE
