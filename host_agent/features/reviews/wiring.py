"""Wiring for review notes."""

from host_agent.core import Core
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.views import JobViews
from host_agent.features.reviews.handlers import ReviewOperations
from host_agent.features.reviews.job_diffs import JobDiffOperations
from host_agent.features.reviews.notes import Notes


def wire(core: Core, jobs: JobDirectory, job_views: JobViews) -> None:
    mail, views, remote, ask = core.mail, core.views, core.remote, core.dispatcher.ask
    notes = Notes(core.agents.tables, mail.ledger, core.events)
    core.dispatcher.add(
        ReviewOperations(notes, core.task_rights, mail, core.waits, core.targets, views, remote, ask),
        JobDiffOperations(jobs, job_views, remote, ask),
    )
    core.retention.add(notes.prune)
