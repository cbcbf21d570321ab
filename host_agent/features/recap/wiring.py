"""Wiring for the recap."""

from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.jobs.views import JobViews
from host_agent.features.recap.commands import MailRecap, ShowRecap
from host_agent.features.recap.handlers import RecapOperations
from host_agent.operations.binding import handle


def wire(core: Core, is_settled_request: Callable[[str], bool], jobs: JobViews) -> None:
    handlers = RecapOperations(
        core.mail.ledger, is_settled_request, core.listing, jobs, core.remote, core.account
    )
    core.dispatcher.add(handle(ShowRecap, handlers.recap), handle(MailRecap, handlers.mail_recap))
