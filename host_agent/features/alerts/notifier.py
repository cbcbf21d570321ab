"""Running the person's `notify_command`, once for each alert and in their order."""

import asyncio
import logging
import os
import signal
from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE

from msgspec import Struct

from host_agent.access.party import LONGWIRE
from host_agent.base.background import within
from host_agent.base.settings import SettingsFile
from host_agent.base.text import one_line
from host_agent.link.account import HERE, Account
from host_agent.store.database import Database
from host_agent.store.events import News
from host_agent.store.follow_ups import FollowUp, FollowUps
from shared import limits
from shared.codec import encode

log = logging.getLogger(__name__)

QUOTED = 1000  # how much of an agent's own words an alert has
_PATIENCE = 30.0


class Alert(Struct, frozen=True):
    event: str
    text: str
    host: str
    agent: str


RUN_NOTIFY_COMMAND = FollowUp("run_notify_command", Alert, "run your `notify_command`")


class Notifier:
    def __init__(
        self, settings: SettingsFile, account: Account, database: Database, follow_ups: FollowUps
    ) -> None:
        self._settings = settings
        self._account = account
        self._database = database
        self._follow_ups = follow_ups
        self._one_at_a_time = asyncio.Lock()
        self._told: deque[Hashable] = deque(maxlen=1000)

    def alert(self, event: str, text: str, host: str = HERE, agent: str = LONGWIRE.label) -> None:
        """Queue an alert, in the transaction of its cause. One that finds no room is still in `recap`."""
        if (
            self._settings.current.notify_command
            and self._follow_ups.count(RUN_NOTIFY_COMMAND) < limits.WAITING_ALERTS
        ):
            self._follow_ups.add(
                RUN_NOTIFY_COMMAND, Alert(event, one_line(text), self._account.name_of(host), agent)
            )

    def is_first_mention(self, matter: Hashable) -> bool:
        """For a matter that several changes may bring up, and that is worth only one alert."""
        if matter in self._told:
            return False
        self._told.append(matter)
        self._database.on_rollback(partial(self._told.remove, matter))
        return True

    async def repeat(self, standing: list[News]) -> None:
        """Tell the news that stands until it is dealt with. It is not queued, as every start tells it."""
        for news in standing:
            await self.run(Alert(news.code, one_line(news.text), self._account.name_of(HERE), LONGWIRE.label))

    async def run(self, alert: Alert) -> None:
        """A command that fails is not run again: it may have shown the alert, and may always fail."""
        async with self._one_at_a_time:
            if command := self._settings.current.notify_command:
                try:
                    await _notify(command, alert)
                except TimeoutError:
                    log.warning("notify_command was ended, as it took over %g seconds", _PATIENCE)
                except (OSError, ValueError) as error:
                    log.warning("notify_command failed: %s", error)


async def _notify(command: str | list[str], alert: Alert) -> None:
    """The text is an argument, a variable and part of the input, and never part of what a shell parses."""
    words = (
        ["/bin/sh", "-c", command, "longwire"]
        if isinstance(command, str)
        else [os.path.expanduser(command[0]), *command[1:]]
    )
    env = os.environ | {"LONGWIRE_EVENT": alert.event, "LONGWIRE_TEXT": alert.text}
    process = await asyncio.create_subprocess_exec(
        *words, alert.text, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
    )
    try:
        with suppress(RuntimeError):  # it ended without reading
            await within(process.communicate(encode(alert) + b"\n"), _PATIENCE)
        if await within(process.wait(), _PATIENCE):
            log.warning("notify_command exited with status %s", process.returncode)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
