"""A database that was restored, salvaged or put back may lack what this host did before that moment."""

from host_agent.store.database import Database
from host_agent.store.events import Event
from host_agent.store.follow_ups import FollowUp, add_for_next_start
from host_agent.store.replays import Horizon
from shared import limits

PUBLISH_RESTORE = FollowUp("publish_restore", type(None), "allow for a restored database")


class DatabaseWasRestored(Event, frozen=True):
    """`gap_end` may have moved. A new or upgraded home publishes this once too, so handlers check."""


def mark_gap(database: Database, moment: int) -> None:
    database.put("gap", max(moment, gap_end(database)))
    add_for_next_start(database, PUBLISH_RESTORE, None)
    # Any call that was placed by then may have run.
    Horizon(database, "calls").forget_up_to(moment + limits.CALL_TTL)


def gap_end(database: Database) -> int:
    """0 if the database has never lost anything."""
    return database.get("gap", int) or 0
