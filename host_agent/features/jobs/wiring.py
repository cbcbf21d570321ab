"""Wiring for jobs."""

from typing import NamedTuple

from host_agent.core import Core
from host_agent.features.jobs.child_side import ChildSide
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.handlers.delegating import DelegatingOperations
from host_agent.features.jobs.handlers.guide import GuideOperations
from host_agent.features.jobs.handlers.job_site import JobSiteOperations
from host_agent.features.jobs.handlers.jobs import JobOperations
from host_agent.features.jobs.handlers.merges import MergeOperations
from host_agent.features.jobs.parent_side import ParentSide
from host_agent.features.jobs.records import Job, Work
from host_agent.features.jobs.views import JobViews
from host_agent.features.jobs.worktrees.worktrees import RepositoryLocks


class JobReaders(NamedTuple):
    """What other features may have of jobs. Neither can change one."""

    directory: JobDirectory
    views: JobViews


def wire(core: Core) -> JobReaders:
    agents, mail, network, remote = core.agents, core.mail, core.network, core.remote
    table, works = agents.tables.table("job", Job), agents.tables.table("work", Work)
    jobs = JobDirectory(table, works, core.account)
    views = JobViews(jobs, agents.directory, core.reach, core.views)
    locks = RepositoryLocks()
    parent_side = ParentSide(table, works, jobs, mail, agents.directory, network)
    child_side = ChildSide(works, table, jobs, agents, mail, network, core.settings, locks)
    site = JobSiteOperations(
        agents.registry, agents.lifecycle, child_side, core.launching, core.admission, locks
    )
    core.dispatcher.add(
        DelegatingOperations(jobs, parent_side, site, core.launching, views, remote, core.account),
        GuideOperations(core.settings, core.paths),
        JobOperations(jobs, parent_side, child_side, views, remote),
        MergeOperations(jobs, parent_side, site, views, remote, locks),
        site,
    )
    core.lifetime.on_start(parent_side.catch_up)
    core.lifetime.on_start(child_side.start)
    core.lifetime.on_stop(child_side.close)
    core.retention.add(parent_side.prune)
    core.retention.add(child_side.prune)
    return JobReaders(jobs, views)
