"""What salvage and restore share: finishing a new database, and keeping what it replaces."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from shutil import rmtree

from msgspec.structs import replace

from host_agent.agents.registry import Agent
from host_agent.base.home import Home
from host_agent.store.database import Database
from host_agent.store.gap import distrust_past
from host_agent.upkeep.recovery.spare_copies import SpareAccount, read_agents
from shared.codec import decode, encode


def database_files(home: Home) -> list[str]:
    return [home.database + suffix for suffix in ("", "-wal", "-shm")]


@contextmanager
def scratch_folder(home: Home) -> Iterator[str]:
    """A private folder on the database's own disk, for whoever holds the home's lock."""
    folder = home.path("rebuilding")
    rmtree(folder, ignore_errors=True)
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        rmtree(folder, ignore_errors=True)


def finish(database: Database, home: Home, account: SpareAccount | None) -> None:
    """Bring in what the home's spare copies know. With no `account`, the host is left unenrolled."""
    with database.transaction():
        distrust_past(database)
        _adopt_agents(database, home)
        database.execute("DELETE FROM roster")
        database.forget("enrollment")
        database.put("denied", account.denied if account else [])
        if account and account.enrollment:
            database.put("enrollment", account.enrollment)
            for position, entry in enumerate(account.roster):
                database.execute("INSERT INTO roster VALUES (?, ?)", position, entry)
    database.execute("PRAGMA journal_mode = DELETE").fetchall()  # it is about to be moved, as one file


def new_set_aside(home: Home) -> str:
    os.makedirs(home.set_aside, mode=0o700, exist_ok=True)
    return tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=home.set_aside)


def move_into(folder: str, paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.rename(path, os.path.join(folder, os.path.basename(path)))


def _adopt_agents(database: Database, home: Home) -> None:
    agents = {id: decode(record, Agent) for id, record in database.execute("SELECT id, record FROM agents")}
    spares = {spare.card.id: spare for spare in read_agents(home)}
    for id, spare in spares.items():
        turns = agents[id].card.turns if id in agents else 0
        agents[id] = Agent(replace(spare.card, turns=turns), spare.setup)
    # An agent with no spare copy may have been deleted since, and its name given to another.
    taken = {spare.card.name for spare in spares.values() if not spare.card.archived}
    database.execute("DELETE FROM agents")
    for agent in sorted(agents.values(), key=lambda agent: agent.card.created_at):
        if agent.card.id not in spares and agent.card.name in taken:
            agent = replace(agent, card=replace(agent.card, name=None))
        database.execute("INSERT INTO agents VALUES (?, ?)", agent.card.id, encode(agent))
