"""Gaps: a database that was restored, salvaged or put back may lack what this host did until then."""

from host_agent.base.clock import now
from host_agent.store.database import Database
from host_agent.store.events import Event
from host_agent.store.follow_ups import FollowUp, add_for_next_start
from host_agent.store.replays import ReplayHorizon
from shared import limits

PUBLISH_RESTORE = FollowUp("publish_restore", type(None), "allow for a restored database")


class DatabaseWasRestored(Event, frozen=True):
    """`gap_end` may have moved. A new or upgraded home publishes this once too, so handlers check."""


# The office's links are stored under this key. A gap voids them, as someone may have done in the lost time.
LINKS_KEY = "office"


def distrust_past(database: Database) -> None:
    """Record a gap that ends at this moment. The next daemon acts on it."""
    with database.transaction():
        mark_gap(database, now())
        database.execute("DELETE FROM submissions")
        database.forget(LINKS_KEY)


def mark_gap(database: Database, moment: int) -> None:
    database.put("gap", max(moment, gap_end(database)))
    add_for_next_start(database, PUBLISH_RESTORE, None)
    # Any call that was placed by then may have run.
    ReplayHorizon(database, "calls").forget_up_to(moment + limits.CALL_TTL)


def gap_end(database: Database) -> int:
    """The time at which the latest gap ended, or 0 if the database has never lost anything."""
    return database.get("gap", int) or 0
