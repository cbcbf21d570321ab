"""Wiring for jobs."""

from host_agent.core import Core
from host_agent.features.jobs.foreman import Foreman
from host_agent.features.jobs.handlers.delegating import DelegatingOperations
from host_agent.features.jobs.handlers.guide import GuideOperations
from host_agent.features.jobs.handlers.job_site import JobSiteOperations
from host_agent.features.jobs.handlers.jobs import JobOperations
from host_agent.features.jobs.handlers.merges import MergeOperations
from host_agent.features.jobs.jobs import Jobs
from host_agent.features.jobs.records import Job, Work
from host_agent.features.roles.roles import Roles
from host_agent.operations.listing import Listing


def wire(core: Core, roles: Roles) -> tuple[Jobs, Foreman, Listing]:
    agents, mail, network, remote = core.agents, core.mail, core.network, core.remote
    works = agents.tables.table("work", Work)
    jobs = Jobs(agents.tables.table("job", Job), works, mail, agents.directory, network)
    foreman = Foreman(works, jobs, agents, mail, network, core.settings)
    listing = Listing(agents.directory, agents.tasks, jobs, roles, core.reach, core.views, core.account)
    site = JobSiteOperations(agents.registry, agents.lifecycle, foreman, core.launching, core.admission)
    core.dispatcher.add(
        DelegatingOperations(jobs, site, core.launching, listing, remote, core.account),
        GuideOperations(core.settings, core.paths),
        JobOperations(jobs, foreman, listing, remote),
        MergeOperations(jobs, site, listing, remote),
        site,
    )
    core.lifetime.on_start(jobs.catch_up)
    core.lifetime.on_start(foreman.start)
    core.lifetime.on_stop(foreman.close)
    core.retention.add(jobs.prune)
    core.retention.add(foreman.prune)
    return jobs, foreman, listing
