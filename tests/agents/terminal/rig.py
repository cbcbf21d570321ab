"""Runs agents under the terminal driver, in the place of a daemon."""

import asyncio
import itertools
import json
import os
import signal
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

from host_agent.agents.terminal.driver import TerminalDriver
from host_agent.kind_support.transcripts.entry import HistorySource
from host_agent.kinds.catalog import load_kinds
from host_agent.terminal.holder import journal
from tests.support import scripted_agent

KINDS = load_kinds({"boxed": scripted_agent.BOX_KIND})
_ids = itertools.count()


def frame(body):
    return f"[longwire message from tester] {body} "


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition, timeout=30, describe=lambda: ""):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out\n{describe()}"
        await asyncio.sleep(0.01)
    return result


def json_lines(path):
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


class Agent:
    def __init__(self, folder: Path, socket_path: str):
        self.folder, self.socket_path = folder, socket_path
        self.log = folder / "prompts"
        self.statuses = []
        self.driver = None
        self.history = folder / "history"
        self._submissions = []

    def _on_change(self):
        if self.statuses[-1:] != [self.driver.state.status]:
            self.statuses.append(self.driver.state.status)

    def _places(self):
        places = {"socket_path": self.socket_path, "folder": str(self.folder), "on_change": self._on_change}
        return places | {"source": lambda: HistorySource(path=str(self.history))}

    async def spawn(self, argv, kind=KINDS["generic"], env=None, cwd=None, size=(100, 30)):
        self.kind = kind
        env = env or {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8"}
        self.driver = await TerminalDriver.spawn(
            kind, argv=argv, env=env, cwd=str(cwd or self.folder), size=size, **self._places()
        )
        self._on_change()
        return self

    async def script(self, *options, kind=None):
        argv = [sys.executable, scripted_agent.__file__, "--log", str(self.log), *map(str, options)]
        await self.spawn(argv, kind or KINDS["boxed" if "--box" in options else "generic"])
        await self.until(lambda: self.driver.text() and self.hold is None)
        return self

    async def lose_daemon(self):
        """Cut the connection as a crash does: with no snapshot and no last word."""
        terminal = self.driver._terminal
        terminal.let_go = True
        terminal.link._transport.abort()
        await self._cancel_submissions()
        await self.driver.disconnect()

    async def reconnect(self, **options):
        self.driver = await TerminalDriver.reconnect(self.kind, **self._places(), **options)

    async def kill_holder(self):
        os.kill(self.driver.holder_pid, signal.SIGKILL)
        await until(lambda: not is_running(self.driver.holder_pid))

    async def close(self):
        await self._cancel_submissions()
        if self.driver:
            await self.driver.disconnect()
            await self.reconnect()
            await self.driver.stop()

    async def _cancel_submissions(self):
        for task in self._submissions:
            task.cancel()
        await asyncio.gather(*self._submissions, return_exceptions=True)

    @property
    def hold(self):
        hold = self.driver.state.hold
        return hold and hold.code

    @property
    def prompts(self):
        return [entry["text"] for entry in json_lines(self.log)]

    @property
    def events(self):
        return [entry["event"] for entry in json_lines(self.folder / "prompts.events")]

    def note(self, row):
        """Add a row to its history, which is in Claude Code's format."""
        with self.history.open("a") as history:
            history.write(json.dumps(row | {"timestamp": datetime.now(UTC).isoformat()}) + "\n")

    def stages(self, submission):
        return journal.stages(str(self.folder), submission)

    async def until(self, condition, timeout=30):
        return await until(condition, timeout, lambda: f"{self.driver.state}\n{self.driver.text(40)}")

    async def until_hold(self, code, timeout=30):
        await self.until(lambda: self.hold == code, timeout)

    def begin(self, text, submission=None, now=False):
        return self.keep(self.driver.submit(submission or f"s{next(_ids)}", text, now=now))

    def keep(self, work):
        self._submissions.append(task := asyncio.create_task(work))
        return task

    async def outcome(self, task, timeout=30):
        await self.until(task.done, timeout)
        return task.result()

    async def submit(self, text, **options):
        return await self.outcome(self.begin(text, **options))

    async def deliver(self, text):
        await self.until_hold(None, 90)
        return await self.submit(text)

    def attach(self, size=(100, 30), read_only=False, title="tester"):
        received = bytearray()

        async def send(output):
            received.extend(output)

        return self.driver.attach(size=size, read_only=read_only, title=title, send=send), received

    def type(self, data):
        viewer, _ = self.attach()
        viewer.type(data)
        viewer.close()
