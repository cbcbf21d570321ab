"""What the log says of a `notify_command` that fails."""

import asyncio
from unittest.mock import Mock

from host_agent.features.alerts import alerts
from host_agent.store.events import News


async def test_the_log_says_that_a_notify_command_took_too_long(monkeypatch, caplog):
    monkeypatch.setattr(alerts, "_PATIENCE", 0.05)
    crew, jobs, network = Mock(), Mock(), Mock()
    crew.directory.cards.return_value = jobs.visible.return_value = []
    network.account.name_of.return_value = "laptop"
    network.events.standing_news.return_value = [News("storage_damaged", "Check the disk.", 0)]
    settings = Mock(current=Mock(notify_command="exec sleep 60"))
    running = asyncio.create_task(alerts.Alerts(crew, Mock(), jobs, network, settings).run())
    try:
        async with asyncio.timeout(30):
            while not (said := [each for each in caplog.messages if "notify_command" in each]):
                await asyncio.sleep(0.01)
    finally:
        running.cancel()
    assert "took over 0.05 seconds" in said[0]
