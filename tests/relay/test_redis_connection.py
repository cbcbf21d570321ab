"""The shared connection to Redis: it stays down, keeps answers in order, and sends nothing twice."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import redis

from relay.errors import RedisTrouble
from relay.store import redis_connection
from relay.store.redis_connection import CommandFailed, PasswordRefused, RedisConnection
from tests.support.servers import RedisServer, free_port
from tests.support.wire_client import eventually

COUNT = "return redis.call('INCR', 'runs')"


@pytest.fixture
def admin(redis_server):
    with redis.Redis.from_url(redis_server.url, protocol=2, single_connection_client=True) as client:
        client.flushall()
        client.config_resetstat()
        yield client


@pytest.fixture
async def connection(redis_server, admin):
    async with RedisConnection.opened(redis_server.url) as opened:
        yield opened


def kill_others(admin):
    assert admin.client_kill_filter(_type="normal", skipme=True) == 1


def connections_made(admin):
    return admin.info("stats")["total_connections_received"]


async def failure_to_open(url):
    with pytest.raises(RedisTrouble) as caught:
        async with RedisConnection.opened(url):
            pass
    return caught.value


@asynccontextmanager
async def server_that_says(greeting):
    async def serve(reader, writer):
        writer.write(greeting)
        await reader.read()
        writer.close()
        hung_up.set()

    hung_up = asyncio.Event()
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        await hung_up.wait()


@pytest.mark.parametrize("noticed", [True, False], ids=["while idle", "by the next call"])
async def test_a_connection_that_is_killed_stays_down(connection, admin, noticed):
    kill_others(admin)
    if noticed:
        await connection.lost
    for _ in range(3):
        with pytest.raises(RedisTrouble) as caught:
            await connection.call("INCR", "runs")
        assert caught.value.cause == "it closed the connection"
    assert (connections_made(admin), admin.get("runs")) == (1, None)


async def test_a_connection_that_the_package_has_dropped_stays_down(connection, admin):
    await connection._connection.disconnect(nowait=True)
    with pytest.raises(RedisTrouble):
        await connection.call("INCR", "runs")
    assert (connections_made(admin), admin.get("runs")) == (1, None)


async def test_closing_sends_nothing_more_and_leaves_no_task_or_socket(redis_server, admin):
    before = asyncio.all_tasks()
    async with RedisConnection.opened(redis_server.url) as connection:
        unsent = connection.call("INCR", "runs")
    assert isinstance(unsent.exception(), RedisTrouble)
    await eventually(lambda: len(admin.client_list()) == 1 and asyncio.all_tasks() == before)
    assert admin.get("runs") is None


@pytest.mark.parametrize("sent", [False, True], ids=["before the write", "after the write"])
async def test_cancelled_callers_do_not_shift_the_answers_of_others(connection, admin, sent):
    async def ask(*command):
        return await connection.call(*command)

    commands = [("BLPOP", "gate", 0), ("NO-SUCH-COMMAND",), *(("ECHO", number) for number in range(6))]
    callers = [asyncio.create_task(ask(*command)) for command in commands]
    await asyncio.sleep(0)
    if sent:
        await eventually(lambda: admin.info("clients")["blocked_clients"])
    for caller in callers[:2] + callers[2::2]:
        caller.cancel()
    admin.rpush("gate", "open")
    assert await asyncio.gather(*callers[3::2]) == [b"1", b"3", b"5"]
    assert await connection.call("ECHO", "next") == b"next"


async def test_a_script_whose_answer_is_lost_is_not_sent_again(connection, admin):
    connection.call("CLIENT", "REPLY", "OFF")
    answer = connection.call("EVAL", COUNT, 0)
    await eventually(lambda: admin.get("runs"))
    kill_others(admin)
    with pytest.raises(RedisTrouble):
        await answer
    assert (connections_made(admin), admin.get("runs")) == (1, b"1")


@pytest.mark.parametrize(
    "error",
    [
        "LOADING wait",
        "NOAUTH log in",
        "OOM full",
        "MOVED 1 a:1",
        "TRYAGAIN soon",
        "ERR no",
        "BUSY x",
        "odd one",
    ],
)
async def test_an_error_is_one_calls_answer_in_the_servers_words_and_is_not_retried(connection, error):
    failing = connection.call("EVAL", "redis.call('INCR', 'runs') return {err = ARGV[1]}", 0, error)
    assert await connection.call("GET", "runs") == b"1"
    assert isinstance(failing.exception(), CommandFailed) and failing.exception().cause == error


async def test_connecting_sends_only_a_ping_and_calls_of_one_turn_share_a_write(connection, admin):
    assert admin.info("commandstats").keys() == {"cmdstat_config|resetstat", "cmdstat_ping"}
    assert not admin.info("errorstats")
    before = admin.info("stats")["total_reads_processed"]
    await asyncio.gather(*(connection.call("INCR", "runs") for _ in range(50)))
    assert admin.info("stats")["total_reads_processed"] - before == 2, "the calls, and this INFO"


async def test_a_missing_or_wrong_password_is_named_and_not_repeated(tmp_path, start):
    store = start(RedisServer(tmp_path, "--requirepass", "right"))
    for login, path in (("", ""), ("", "/1"), (":hunter2@", ""), ("nobody:hunter2@", "")):
        failure = await failure_to_open(f"redis://{login}127.0.0.1:{store.port}{path}")
        assert isinstance(failure, PasswordRefused) and "hunter2" not in failure.cause


@pytest.mark.parametrize("login", [":spare@", "nobody@"])
async def test_an_open_redis_takes_a_spare_password_or_a_user_without_one(redis_server, login):
    async with RedisConnection.opened(f"redis://{login}127.0.0.1:{redis_server.port}") as connection:
        assert await connection.call("ACL", "WHOAMI") == b"default"


@pytest.mark.parametrize("login", ["", ":hunter2@"])
async def test_a_server_that_is_away_silent_or_not_redis_is_explained(tmp_path, monkeypatch, login):
    assert "No such file" in (await failure_to_open(f"unix://{login}{tmp_path}/socket")).cause
    refused = await failure_to_open(f"redis://{login}127.0.0.1:{free_port()}")
    assert refused.cause.startswith(("Connection refused", "Connect call failed"))  # uvloop, asyncio
    async with server_that_says(b"HTTP/1.1 400 Bad Request\r\n\r\n") as address:
        assert "does not speak" in (await failure_to_open(f"redis://{login}{address}")).cause
    monkeypatch.setattr(redis_connection, "TIMEOUT", 0.2)
    async with server_that_says(b"") as address:
        assert (await failure_to_open(f"redis://{login}{address}")).cause == "it did not answer"
