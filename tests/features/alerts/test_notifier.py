"""An alert is not lost between its cause and the person's `notify_command`."""

import asyncio
from unittest.mock import Mock

import pytest

from host_agent.features.alerts import notifier as module
from host_agent.features.alerts.notifier import RUN_NOTIFY_COMMAND, Notifier
from host_agent.store.events import EventLog, News
from host_agent.store.follow_ups import FollowUps
from shared import limits
from tests.support.servers import PATIENCE


def wired(database, command):
    follow_ups, settings = FollowUps(database, EventLog(database)), Mock(current=Mock(notify_command=command))
    notifier = Notifier(settings, Mock(name_of=lambda _: "laptop"), database, follow_ups)
    follow_ups.handle_async(RUN_NOTIFY_COMMAND, notifier.run)
    return notifier, follow_ups


async def test_the_log_says_that_a_notify_command_took_too_long(database, monkeypatch, caplog):
    monkeypatch.setattr(module, "_PATIENCE", 0.05)
    notifier, _ = wired(database, "exec sleep 60")
    await notifier.repeat([News("storage_damaged", "Check the disk.", 0)])
    assert "notify_command was ended, as it took over 0.05 seconds" in caplog.messages


async def test_the_next_daemon_tells_the_alerts_that_were_waiting_up_to_the_limit(
    database, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "WAITING_ALERTS", 3)
    command = f'echo "$1" >> {tmp_path}/told'
    notifier, _ = wired(database, command)
    for text in "abcd":
        with database.transaction():
            notifier.alert("notify", text)
    _, follow_ups = wired(database, command)
    follow_ups.start()
    async with asyncio.timeout(PATIENCE):
        while follow_ups.count(RUN_NOTIFY_COMMAND):
            await asyncio.sleep(0.01)
    await follow_ups.close()
    assert (tmp_path / "told").read_text().split() == ["a", "b", "c"]


async def test_a_matter_whose_cause_was_undone_is_still_new(database):
    notifier, _ = wired(database, "true")
    with pytest.raises(OSError), database.transaction():
        assert notifier.is_first_mention("a stall")
        raise OSError
    assert [notifier.is_first_mention("a stall") for _ in range(2)] == [True, False]
