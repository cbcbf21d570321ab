"""The connection to an agent's process. This is the only module that imports the ACP SDK."""

import asyncio
import json
import re
from typing import Any

import msgspec
from acp import RequestError
from acp.connection import Connection

from host_agent.chat.protocol import AcpError, Handler, Json

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class AgentPeer:
    """This uses the SDK's untyped connection, since the typed one drops a message for one unknown value."""

    def __init__(self, process: asyncio.subprocess.Process, handler: Handler) -> None:
        assert process.stdin and process.stdout
        self._handler = handler
        self._connection = Connection(self._handle, process.stdin, process.stdout)

    async def request(self, method: str, params: Json) -> Json:
        try:
            result = await self._connection.send_request(method, params)
        except RequestError as error:
            details = f" {json.dumps(error.data, ensure_ascii=False)}" if error.data else ""
            raise AcpError(error.code, _mended(f"{error}{details}")) from None
        return result if isinstance(result, dict) else {}

    async def notify(self, method: str, params: Json) -> None:
        await self._connection.send_notification(method, params)

    async def close(self) -> None:
        await self._connection.close()

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        try:
            result = await self._handler(method, _mended(params))
        except msgspec.ValidationError as error:
            raise RequestError.invalid_params({"details": str(error)}) from None
        if result is None and not is_notification:
            raise RequestError.method_not_found(method)
        return result


def _mended(value: Any) -> Any:
    """JavaScript cuts text in the middle of an emoji, and what is left can't be written as UTF-8."""
    return json.loads(_HALF_A_CHARACTER.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
