"""Claude Code's channel: the mod, and the hook that waits beside a dialog and may answer it."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from host_agent.agents.channels.channel import Statement
from host_agent.agents.channels.plugin import PluginChannel
from host_agent.base.tasks import within
from host_agent.kinds.calls import Call
from host_agent.kinds.requests import Request
from shared.names import new_id

# A background subagent's dialog opens only once its hooks have ended, so such a hook can't wait.
_DIALOG_OPENS = 1.5
_CHOOSES_A_MODE = "ExitPlanMode"  # only its dialog has the choice that widens nothing


class _Asked(Struct):
    call: Call
    request: Request
    decision: dict[str, Any] | None = None


class ClaudeChannel(PluginChannel):
    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        super().__init__(path, on_change)
        self._asked: dict[str, _Asked] = {}

    @property
    def statement(self) -> Statement | None:
        """With the newest request: the hook of one that a person has answered may still be waiting."""
        statement = super().statement
        if statement and self._asked and self._shows_a_dialog():
            return replace(statement, request=next(reversed(self._asked.values())).request)
        return statement

    async def keep_hook_waiting(self, call: Call) -> str:
        """What a PermissionRequest hook is to print. With nothing, its dialog is left to keys."""
        if call.tool == _CHOOSES_A_MODE:
            return ""
        id = new_id()
        asked = self._asked[id] = _Asked(call, replace(call.request, id=id))
        try:
            self._on_change()
            with suppress(TimeoutError):
                await within(self._until(self._shows_a_dialog), _DIALOG_OPENS)
            await self._until(lambda: bool(asked.decision) or not self._shows_a_dialog())
        finally:
            del self._asked[id]
            self._on_change()
        output = {"hookEventName": "PermissionRequest", "decision": asked.decision}
        return json.dumps({"hookSpecificOutput": output}) if asked.decision else ""

    async def decide(self, request: str, approve: bool) -> None:
        # As its own No does, a denial ends the turn.
        denial = {"behavior": "deny", "message": "The person has denied this.", "interrupt": True}
        await self._settle(request, {"behavior": "allow"} if approve else denial)

    async def answer(self, request: str, answers: list[list[str]]) -> None:
        asked = self._asked[request]
        given = {
            question.text: ", ".join(choices)
            for question, choices in zip(asked.request.questions, answers, strict=True)
        }
        await self._settle(
            request, {"behavior": "allow", "updatedInput": asked.call.input | {"answers": given}}
        )

    async def _settle(self, request: str, decision: dict[str, Any]) -> None:
        self._asked[request].decision = decision
        self._wake()
        with suppress(TimeoutError):
            others = self._asked.keys() - {request}
            await within(self._until(lambda: bool(others) or not self._shows_a_dialog()), _DIALOG_OPENS)

    def _shows_a_dialog(self) -> bool:
        return bool(self._main and self._main.report.statement.waiting in ("approval", "question"))
