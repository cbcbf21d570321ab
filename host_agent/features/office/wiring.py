"""Wiring for the office."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from host_agent.agents.registry import CardChanged
from host_agent.core import Core
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.office import account_history, commands
from host_agent.features.office.absences import AbsenceRecorder
from host_agent.features.office.account_history import AccountHistory, HistoryWasHeard
from host_agent.features.office.dismissals import HIDE_MESSAGE, MARK_AS_SEEN, Dismissal, Dismissals
from host_agent.features.office.handlers import OfficeOperations
from host_agent.features.office.links import LinkTokens
from host_agent.features.office.live_state import AccountState, AgentViews, LiveState
from host_agent.features.office.local_history import HISTORY_EVENTS, LocalHistory
from host_agent.features.office.merged_history import MergedHistory
from host_agent.features.office.office import Office
from host_agent.features.office.open_pages import OpenPages
from host_agent.features.routines.notices import ApprovalWasRequested
from host_agent.link.account import HostChanged, RosterChanged
from host_agent.link.pending import PendingChanged
from host_agent.link.permissions import AccessChanged
from host_agent.link.relay_link import LinkChanged
from host_agent.link.tables import ForeignViewChanged, RowChanged
from host_agent.operations.binding import handle
from host_agent.store.events import News
from shared import wire as relay_frames

if TYPE_CHECKING:
    from host_agent.features.office.server import OfficeServer

# Besides a change to a card, these change the present that a page shows.
_STATE_EVENTS = (
    *(HostChanged, RosterChanged, LinkChanged, AccessChanged),
    *(News, PendingChanged, RowChanged, ForeignViewChanged),
)


def wire(
    core: Core, jobs: JobDirectory, roles_by_holder: Callable[[], dict[str, list[str]]]
) -> AccountHistory:
    network, events, account = core.network, core.events, core.account
    dismissals = _wire_dismissals(core)

    local_history = LocalHistory(core.database, core.mail.ledger, jobs)
    history = AccountHistory(local_history, core.database, events)
    writer = network.feeds.log_writer(
        account_history.FEED,
        history,
        lambda: [each for each in account.peers() if core.reach.lets(each, "read")],
    )
    network.link.keep(writer.keep_up, f"the {account_history.FEED}")
    for topic in (*HISTORY_EVENTS, RosterChanged, AccessChanged):
        events.listen(topic, lambda _: writer.grew())
    reader = network.feeds.log_reader(account_history.FEED, history.newest_version, history.keep)
    network.link.on_connect(reader.follow)
    network.link.handle(relay_frames.Records, reader.take)
    core.retention.add(history.prune)

    state = LiveState(
        AgentViews(core.agents.directory, roles_by_holder, core.reach, account),
        AccountState(account, network.link, network.pending, events),
        core.agents.tasks,
        jobs,
        dismissals,
        network.tables,
    )
    new_history = partial(MergedHistory, local_history, history, account)
    pages = OpenPages(state, new_history, core.settings, core.agents.kinds.names)
    for topic in (*HISTORY_EVENTS, HistoryWasHeard):
        events.listen(topic, lambda _: pages.wake())
    for topic in _STATE_EVENTS:
        events.listen(topic, lambda _: pages.state_changed())
    events.listen(CardChanged, lambda _: pages.state_changed(only_cards=True))

    links = LinkTokens(core.database)
    # Only a host whose office is open follows the other hosts' history.
    office = Office(links, core.settings, partial(_new_server, core, links, pages), on_open=reader.start)
    core.lifetime.on_start(lambda: core.background.spawn(office.reopen(), "opening the office again"))
    core.lifetime.on_stop(office.close)
    _wire_absences(core)

    handlers = OfficeOperations(
        office, links, dismissals, core.agents.tasks, core.mail.ledger, core.remote, account
    )
    core.dispatcher.add(
        handle(commands.OpenOffice, handlers.open_office),
        handle(commands.DismissMessage, handlers.dismiss),
        handle(commands.MessageText, handlers.message_text),
    )
    return history


def _wire_dismissals(core: Core) -> Dismissals:
    table = core.network.tables.table("dismissal", Dismissal)
    dismissals = Dismissals(table, core.mail.ledger)
    core.follow_ups.handle(MARK_AS_SEEN, dismissals.mark_as_seen)
    core.follow_ups.after(table.changes, MARK_AS_SEEN, lambda event: event.id, when=lambda event: event.row)
    # The office shows a proposed routine itself, and so hides the message about it.
    core.follow_ups.handle(HIDE_MESSAGE, dismissals.hide)
    core.follow_ups.after(ApprovalWasRequested, HIDE_MESSAGE, lambda event: event.message)
    core.retention.add(dismissals.prune)
    return dismissals


def _wire_absences(core: Core) -> None:
    link = core.network.link
    absences = AbsenceRecorder(link, core.account, core.database, core.events, core.follow_ups)
    link.on_connect(absences.connected)
    link.handle(relay_frames.Presence, absences.take_presence)
    core.lifetime.on_stop(absences.record_own)


def _new_server(core: Core, links: LinkTokens, pages: OpenPages) -> "OfficeServer":
    """These modules load aiohttp, so a host whose office is never opened doesn't import them."""
    from host_agent.features.office.guard import RequestGuard
    from host_agent.features.office.server import OfficeServer

    guard = RequestGuard(links, lambda: core.settings.current.office.origins)
    return OfficeServer(guard, links, core.requests.serve_the_person, pages)
