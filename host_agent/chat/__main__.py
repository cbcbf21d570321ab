"""The console's entry point: `python -I -m host_agent.chat PLAN`, on a holder's terminal."""

import asyncio
import logging
import os
import signal
import sys
import tty
from contextlib import suppress
from pathlib import Path

import msgspec

from host_agent.base.background import BackgroundTasks, within
from host_agent.base.process_groups import end_group
from host_agent.base.text import one_line
from host_agent.chat.conversation import Conversation
from host_agent.chat.display import ConsoleDisplay
from host_agent.chat.input_line import InputLine
from host_agent.chat.opening import CannotOpen
from host_agent.chat.plan import LOG, ConsolePlan
from host_agent.chat.protocol import Peer
from host_agent.chat.server import ControlServer

_PASTE_MODE = b"\x1b[?2004h"
_LAST_WORDS = 200  # bytes of its standard error
_EXIT_PATIENCE = 1.0


class ChatConsole:
    def __init__(self, plan: ConsolePlan) -> None:
        self._plan = plan
        self._log = Path(plan.folder, LOG)
        self._display = ConsoleDisplay()
        self._conversation = Conversation(plan, self._display)
        self._input = InputLine(self._conversation, self._display, lambda: self._end(0))
        self._ended: asyncio.Future[tuple[int, str]] = asyncio.get_running_loop().create_future()

    async def run(self) -> int:
        self._take_terminal()
        server = ControlServer(self._conversation, self._plan.socket)
        self._conversation.listen(self._input.refresh)
        self._conversation.listen(server.announce)
        await server.start()
        try:
            await self._converse(await self._start_agent())
        except OSError as error:
            self._end(1, f"Can't run {self._plan.argv[0]}: {error.strerror}.")
        await self._conversation.close()
        await server.close()
        status, last_words = self._ended.result()
        self._display.input_line("", "")
        if last_words:
            self._display.entry("longwire", last_words)
        return status

    def _take_terminal(self) -> None:
        loop = asyncio.get_running_loop()
        tty.setraw(0)
        os.write(1, _PASTE_MODE)
        loop.add_reader(0, self._read_keys)
        loop.add_signal_handler(signal.SIGWINCH, self._display.redraw)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, self._end, 128 + number)
        self._input.refresh()

    async def _start_agent(self) -> asyncio.subprocess.Process:
        log = os.open(self._log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
        logging.basicConfig(filename=self._log)
        pipe = asyncio.subprocess.PIPE
        # In a session of its own the agent has no terminal, so it can't draw a dialog or read keys.
        return await asyncio.create_subprocess_exec(
            *self._plan.argv, stdin=pipe, stdout=pipe, stderr=log, start_new_session=True
        )

    async def _converse(self, agent: asyncio.subprocess.Process) -> None:
        # The SDK takes a second to load, which the agent can spend on its own start.
        from host_agent.chat.peer import AgentPeer

        peer = AgentPeer(agent, self._conversation.handle)
        tasks = BackgroundTasks()
        tasks.spawn(self._open(peer), "opening the conversation")
        tasks.spawn(self._watch(agent), "watching the agent")
        await self._ended
        await tasks.close()
        await peer.close()
        if agent.stdin:
            agent.stdin.close()
        await end_group(agent.pid)

    async def _open(self, peer: Peer) -> None:
        try:
            await self._conversation.open(peer)
        except CannotOpen as problem:
            self._end(1, str(problem))
        except ConnectionError:
            await asyncio.sleep(_EXIT_PATIENCE)  # the agent's exit explains more, if it comes
            self._end(1, f"{self._plan.argv[0]} closed its output. Check that it speaks ACP.")

    async def _watch(self, agent: asyncio.subprocess.Process) -> None:
        # Not `wait` alone, which may last as long as a process that it started keeps its pipes open.
        while agent.returncode is None:
            with suppress(TimeoutError):
                await within(agent.wait(), _EXIT_PATIENCE)
        status = agent.returncode if agent.returncode >= 0 else 128 - agent.returncode
        said = ""
        with suppress(OSError), self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _LAST_WORDS, 0))
            said = one_line(log.read().decode(errors="replace"))
        self._end(status, f"The agent exited with status {status}. {said}")

    def _read_keys(self) -> None:
        with suppress(OSError):
            if data := os.read(0, 65536):
                return self._input.feed(data)
        asyncio.get_running_loop().remove_reader(0)
        return self._end(128 + signal.SIGHUP)

    def _end(self, status: int, last_words: str = "") -> None:
        if not self._ended.done():
            self._ended.set_result((status, last_words))


async def main(path: str) -> int:
    return await ChatConsole(msgspec.json.decode(Path(path).read_bytes(), type=ConsolePlan)).run()


if __name__ == "__main__":
    # Exit at once, so that nothing that Python prints while it clears up lands in the conversation.
    os._exit(asyncio.run(main(sys.argv[1])))
