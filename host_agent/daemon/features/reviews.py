"""Review notes."""

from host_agent.board.reviews.notes import Notes
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.reviews import JobDiffOperations, ReviewOperations
from host_agent.operations.mail.waits import Waits


def wire(parts: Parts) -> Feature:
    mail, views, remote, ask = parts.mail, parts.views, parts.remote, parts.dispatcher.ask
    notes = Notes(parts.crew.tables, mail.ledger, parts.network.events)
    waits = Waits(mail, views, parts.network)
    handlers = (
        ReviewOperations(notes, parts.board.rights, mail, waits, parts.targets, views, remote, ask),
        JobDiffOperations(parts.team, parts.listing, remote, ask),
    )
    return Feature(handlers, prune=notes.prune)
