"""Wiring for review notes."""

from host_agent.board.reviews.notes import Notes
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.job_diffs import JobDiffOperations
from host_agent.operations.board.reviews import ReviewOperations


def wire(parts: Parts) -> Feature:
    mail, views, remote, ask = parts.mail, parts.views, parts.remote, parts.dispatcher.ask
    notes = Notes(parts.crew.tables, mail.ledger, parts.network.events)
    handlers = (
        ReviewOperations(notes, parts.board.rights, mail, parts.waits, parts.targets, views, remote, ask),
        JobDiffOperations(parts.team.foreman, parts.listing, remote, ask),
    )
    return Feature(handlers, prune=notes.prune)
