"""Wiring for routines."""

from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.routines import commands
from host_agent.features.routines.handlers import RoutineOperations
from host_agent.features.routines.notices import RoutineNotices
from host_agent.features.routines.runner import RoutineRunner
from host_agent.features.routines.store import RoutineStore
from host_agent.features.routines.views import RoutineViews
from host_agent.operations.binding import handle


def wire(core: Core, hide_in_office: Callable[[str], None]) -> RoutineStore:
    agents, mail = core.agents, core.mail
    routines = RoutineStore(agents.tables, core.network)
    RoutineNotices(routines.rows, agents.registry, mail.mailer)  # it listens to the rows
    runner = RoutineRunner(
        routines, agents.registry, agents.lifecycle, mail, core.admission, core.reach, core.network
    )
    handlers = RoutineOperations(
        routines,
        runner,
        RoutineViews(agents.directory, core.account, core.views),
        rights=core.task_rights,
        reach=core.reach,
        targets=core.targets,
        remote=core.remote,
        mailer=mail.mailer,
        account=core.account,
        hide_in_office=hide_in_office,
    )
    core.dispatcher.add(
        handle(commands.RoutinePropose, handlers.routine_propose),
        handle(commands.RoutineList, handlers.routine_list),
        handle(commands.RoutineApprove, handlers.routine_approve),
        handle(commands.RoutineDecline, handlers.routine_decline),
        handle(commands.RoutinePause, handlers.routine_pause),
        handle(commands.RoutineRun, handlers.routine_run),
        handle(commands.RoutineDelete, handlers.routine_delete),
    )
    core.lifetime.keep(runner.keep_schedules, "routines")
    core.retention.add(routines.prune)
    return routines
