"""Hosts that enroll at the same moment, as a script that sets up many machines has them do."""

import asyncio
from contextlib import ExitStack, closing

from host_agent.link.account import Account
from host_agent.link.enrollment import Enroller
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.tokens import format_token

HOSTS = 14


async def agree(question):
    pass


async def test_every_host_gets_in_however_often_another_came_first(world, relay, tmp_path):
    [laptop] = await world.account(relay, "laptop")
    tokens = {f"box{number}": format_token(await laptop.invite()) for number in range(HOSTS)}
    with ExitStack() as stack:
        accounts, enrolling = [], []
        for name, token in tokens.items():
            database = stack.enter_context(closing(Database(str(tmp_path / f"{name}.db"))))
            accounts.append(Account(database, EventLog(database), str(tmp_path / f"{name}.keys")))
            enroller = Enroller(accounts[-1], database)
            enrolling.append(enroller.enroll(token, name=name, ca=None, private_network=False, confirm=agree))
        assert await asyncio.gather(*enrolling, return_exceptions=True) == [None] * HOSTS
        assert [account.name for account in accounts] == list(tokens)
