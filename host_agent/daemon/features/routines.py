"""Wiring for routines."""

from host_agent.board.routines.answers import Answers
from host_agent.board.routines.runner import Runner
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.routine_views import RoutineViews
from host_agent.operations.board.routines import RoutineOperations


def wire(parts: Parts) -> Feature:
    book = parts.routines
    Answers(book.rows, parts.crew.registry, parts.mail.post)  # it listens to the rows
    runner = Runner(
        book,
        parts.crew.registry,
        parts.crew.lifecycle,
        parts.mail,
        parts.admission,
        parts.reach,
        parts.network,
    )
    operations = RoutineOperations(
        book,
        runner,
        RoutineViews(parts.crew.directory, parts.account, parts.views),
        rights=parts.board.rights,
        reach=parts.reach,
        targets=parts.targets,
        remote=parts.remote,
        post=parts.mail.post,
        account=parts.account,
        hide_in_office=parts.office.dismissals.hide,
    )
    return Feature([operations], run=runner.keep_schedules, prune=book.prune)
