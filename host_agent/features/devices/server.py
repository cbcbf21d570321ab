"""One device's MCP server, behind its bridge. It starts at the first call, and again after it has ended."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE

import psutil
from msgspec.structs import replace

from host_agent.access import caller_programs
from host_agent.access.party import LONGWIRE
from host_agent.agents.environment import login_environment
from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.features.devices.records import DeviceReply, DeviceRequest
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError

_GRACE = 3.0  # seconds for the bridge to report a timeout itself, or to end its server


class DeviceServer:
    def __init__(self, command: list[str], folder: str) -> None:
        self.used_at = now()
        self.log = os.path.join(folder, "server.log")
        self._command = command
        self._folder = folder
        self._bridge: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._turn.locked()

    async def ask(self, request: DeviceRequest, check: Callable[[], object]) -> DeviceReply:
        """Calls take turns. `check` runs when this one's comes, since a line may be removed meanwhile."""
        deadline = asyncio.get_running_loop().time() + request.timeout
        try:
            await within(self._turn.acquire(), request.timeout)
        except TimeoutError:
            raise LongwireError(
                "device_busy", "Another call has the device, so nothing was done. Try again."
            ) from None
        try:
            check()
            left = max(round(deadline - asyncio.get_running_loop().time(), 1), 0.1)
            result = await self._exchange(replace(request, timeout=left))
            if result.has_ended:
                await self.close()
            return result
        finally:
            self.used_at = now()
            self._turn.release()

    async def close(self) -> None:
        bridge, self._bridge = self._bridge, None
        if bridge is None or bridge.stdin is None or bridge.returncode is not None:
            return
        family = []
        with suppress(psutil.Error):
            family = [own := psutil.Process(bridge.pid), *own.children(recursive=True)]
        bridge.stdin.close()
        try:
            with suppress(TimeoutError):
                await within(bridge.wait(), _GRACE)
        finally:
            for process in family:  # one by one, since a browser leaves the process group
                with suppress(psutil.Error):
                    process.kill()

    def trim_log(self) -> None:
        with suppress(OSError):
            if os.path.getsize(self.log) > limits.MAX_DEVICE_LOG:
                os.truncate(self.log, 0)

    async def _exchange(self, request: DeviceRequest) -> DeviceReply:
        try:
            async with asyncio.timeout(request.timeout + _GRACE):
                if self._bridge is None or self._bridge.returncode is not None:
                    self._bridge = await self._start()
                bridge = self._bridge
                assert bridge.stdin and bridge.stdout
                bridge.stdin.write(encode(request) + b"\n")
                return decode(await bridge.stdout.readline(), DeviceReply)
        except TimeoutError:
            return DeviceReply(failure=f"its server gave no answer in {request.timeout:g} s", has_ended=True)
        except (OSError, RuntimeError, ValueError, Malformed):
            return DeviceReply(failure="its server has ended, or can't start", has_ended=True)

    async def _start(self) -> asyncio.subprocess.Process:
        env = await login_environment()
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        # The bridge runs as Longwire itself, since it outlasts this call and serves other agents too.
        with open(self.log, "ab") as log, caller_programs.on_behalf_of(LONGWIRE):
            bridge = await caller_programs.spawn(
                (sys.executable, "-I", "-m", "host_agent.features.devices.bridge"),
                env,
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                cwd=self._folder,
                limit=limits.MAX_DEVICE_RESULT,
            )
        assert bridge.stdin
        bridge.stdin.write(encode(self._command) + b"\n")
        return bridge
