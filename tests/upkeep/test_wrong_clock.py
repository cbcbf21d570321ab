"""What is deleted can't be had back when the clock is put right."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from host_agent.base.clock import now
from host_agent.store.database import Database
from host_agent.upkeep import clock_watch
from shared import limits
from tests.support.direct import ask, sql
from tests.support.servers import wait_until
from tests.upkeep.test_retention import later, rows


@pytest.mark.parametrize("days", [400, -400])
def test_a_clock_that_has_leapt_deletes_nothing(used_host, days):
    host = used_host
    host.json("up")
    ask(host, "stop", target="ide")
    first_event = sql(host.home, "SELECT min(number) FROM events")
    with later(host, days * limits.DAY, by_a_leap=True):
        wait_until(lambda: "the clock has leapt" in host.log, "a round of pruning")
        assert (rows(host, "gate"), rows(host, "agents")) == (300, 1)
        assert sql(host.home, "SELECT min(number) FROM events") == first_event


def test_an_exit_that_a_wrong_clock_dated_long_ago_does_not_delete_the_agent(used_host):
    host = used_host
    with later(host, -400 * limits.DAY):
        ask(host, "stop", target="ide")
    with later(host, 32 * limits.DAY):
        wait_until(lambda: not rows(host, "messages"), "a round of pruning")
        assert rows(host, "agents") == 1


def test_a_leap_is_believed_once_a_relay_agrees_or_it_has_lasted(tmp_path, monkeypatch):
    link = SimpleNamespace(state="none")
    clock = SimpleNamespace(wall=now(), running=0.0)
    monkeypatch.setattr(clock_watch, "now", lambda: clock.wall)
    monkeypatch.setattr(clock_watch, "time", SimpleNamespace(monotonic=lambda: clock.running))

    def is_sound_after(days=0, hours_running=0):
        clock.wall += days * limits.DAY + hours_running * limits.HOUR
        clock.running += hours_running * 3600
        return watch.is_sound()

    with closing(Database(str(tmp_path / "db"))) as database:
        watch = clock_watch.ClockWatch(database, link)
        assert is_sound_after() and not is_sound_after(days=40) and is_sound_after(days=-40)
        assert not is_sound_after(days=40) and is_sound_after(hours_running=1)
        link.state = "disconnected"
        assert not is_sound_after(days=40) and not is_sound_after(hours_running=2)
        watch.believe()
        assert is_sound_after()
