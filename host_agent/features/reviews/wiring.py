"""Wiring for review notes."""

from host_agent.core import Core
from host_agent.features.jobs.foreman import Foreman
from host_agent.features.reviews.handlers import ReviewOperations
from host_agent.features.reviews.job_diffs import JobDiffOperations
from host_agent.features.reviews.notes import Notes
from host_agent.operations.listing import Listing


def wire(core: Core, foreman: Foreman, listing: Listing) -> None:
    mail, views, remote, ask = core.mail, core.views, core.remote, core.dispatcher.ask
    notes = Notes(core.agents.tables, mail.ledger, core.events)
    core.dispatcher.add(
        ReviewOperations(notes, core.task_rights, mail, core.waits, core.targets, views, remote, ask),
        JobDiffOperations(foreman, listing, remote, ask),
    )
    core.retention.add(notes.prune)
