"""Wiring for review notes."""

from host_agent.core import Core
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.views import JobViews
from host_agent.features.reviews import commands
from host_agent.features.reviews.deliveries import (
    ADOPT_DELIVERIES,
    DROP_DELIVERY,
    FOLLOW_DELIVERY,
    ReviewDeliveries,
)
from host_agent.features.reviews.handlers.job_diffs import JobDiffOperations
from host_agent.features.reviews.handlers.notes import ReviewOperations
from host_agent.features.reviews.handlers.sending import ReviewSendingOperations
from host_agent.features.reviews.store import ADOPT_REVIEWS, ReviewStore
from host_agent.features.reviews.views import ReviewViews
from host_agent.link.account import HERE, HostWasRevoked
from host_agent.mail.ledger import MessageChanged, MessageRetracted
from host_agent.operations.binding import handle


def wire(core: Core, jobs: JobDirectory, job_views: JobViews) -> None:
    mail, remote, rights, perform = core.mail, core.remote, core.task_rights, core.dispatcher.perform
    store = ReviewStore(core.network.tables, core.database)
    deliveries = ReviewDeliveries(core.network.tables, store, mail.ledger, mail.mailer)
    views = ReviewViews(store, deliveries, core.views, perform)

    follow_ups, sent = core.follow_ups, deliveries.rows
    follow_ups.handle(FOLLOW_DELIVERY, deliveries.follow)
    follow_ups.after(
        MessageChanged, FOLLOW_DELIVERY, lambda it: it.message.id, when=lambda it: sent.get(it.message.id)
    )
    follow_ups.handle(DROP_DELIVERY, sent.remove)
    follow_ups.after(MessageRetracted, DROP_DELIVERY, lambda it: it.id, when=lambda it: sent.get(it.id))
    for adoption, adopt in ((ADOPT_REVIEWS, store.adopt), (ADOPT_DELIVERIES, deliveries.adopt)):
        follow_ups.handle(adoption, adopt)
        follow_ups.after(HostWasRevoked, adoption, lambda it: it.host, when=lambda it: it.host != HERE)

    handlers = ReviewOperations(store, views, rights, remote, perform)
    sending = ReviewSendingOperations(deliveries, views, rights, core.targets, mail.pairs, core.waits, remote)
    job_diffs = JobDiffOperations(jobs, job_views, remote, perform)
    core.dispatcher.add(
        handle(commands.ReviewAdd, handlers.review_add),
        handle(commands.ReviewFiles, handlers.review_files),
        handle(commands.ReviewList, handlers.review_list),
        handle(commands.ReviewResolve, handlers.review_resolve),
        handle(commands.ReviewSend, sending.review_send),
        handle(commands.ReviewDiff, job_diffs.review_diff),
        handle(commands.GiveDiff, job_diffs.give_diff),
    )
    core.retention.add(store.prune)
    core.retention.add(deliveries.prune)
