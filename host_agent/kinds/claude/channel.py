"""Claude Code's channel: the mod, and the hook that waits beside a dialog and may answer it."""

import json
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.channel import Statement
from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.plugins.channel import PluginChannel
from host_agent.kind_support.requests import DialogRequest
from shared.names import new_id

_DIALOG_LAG = 1.5  # the most seconds between a hook and the mod's report of its dialog
_CHOOSES_A_MODE = "ExitPlanMode"  # only this tool's dialog offers the choice that keeps the mode as narrow


class _Asked(Struct):
    call: ToolCall
    request: DialogRequest
    decision: dict[str, Any] | None = None


class ClaudeChannel(PluginChannel):
    """The hook answers a dialog only while it is the only one.

    With several requests open, nothing says which is on screen. Those are answered with keys, which always
    reach the one that shows.
    """

    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        super().__init__(path, self._follow_dialogs)
        self._tell = on_change
        self._asked: _Asked | None = None
        self._requests = 0  # how many hooks have asked since the agent last showed no dialog
        self._had_dialog: bool | None = None

    @property
    def statement(self) -> Statement | None:
        statement = super().statement
        if statement and self._asked and self._is_sole_dialog():
            return replace(statement, request=self._asked.request)
        return statement

    async def answer_hook(self, event: HookEvent) -> str:
        """A PermissionRequest hook waits here for a decision. Without one, its dialog is left to keys."""
        if (call := event.call) is None:
            return ""
        self._requests += 1
        self._changes.notify()
        # A background subagent's dialog opens only once its hooks have ended.
        if event.is_aside or call.tool == _CHOOSES_A_MODE or self._requests > 1:
            return ""
        asked = self._asked = _Asked(call, replace(call.request, id=new_id()))
        try:
            self._tell()
            await self._changes.until(self._is_sole_dialog, _DIALOG_LAG)
            await self._changes.until(lambda: bool(asked.decision) or not self._is_sole_dialog())
        finally:
            if self._asked is asked:
                self._asked = None
            if self._requests == 1 and not self._had_dialog:  # another hook has answered
                self._requests = 0
            self._tell()
        output = {"hookEventName": "PermissionRequest", "decision": asked.decision}
        return json.dumps({"hookSpecificOutput": output}) if asked.decision else ""

    async def decide(self, request: str, approve: bool) -> None:
        # A denial ends the turn, as the dialog's own No does.
        denial = {"behavior": "deny", "message": "The person has denied this.", "interrupt": True}
        await self._settle(request, lambda _: {"behavior": "allow"} if approve else denial)

    async def answer(self, request: str, answers: list[list[str]]) -> None:
        def filled_in(asked: _Asked) -> dict[str, Any]:
            pairs = zip(asked.request.questions, answers, strict=True)
            given = {question.text: ", ".join(choices) for question, choices in pairs}
            return {"behavior": "allow", "updatedInput": asked.call.input | {"answers": given}}

        await self._settle(request, filled_in)

    async def _settle(self, request: str, decision: Callable[[_Asked], dict[str, Any]]) -> None:
        if (asked := self._asked) and asked.request.id == request:
            asked.decision = decision(asked)
            self._changes.notify()
            await self._changes.until(lambda: not self._is_sole_dialog(), _DIALOG_LAG)

    def _is_sole_dialog(self) -> bool:
        return bool(self._had_dialog) and self._requests == 1

    def _follow_dialogs(self) -> None:
        statement = super().statement
        has_dialog = statement.waiting in ("approval", "question") if statement else None
        if self._had_dialog is None:
            self._requests = int(bool(has_dialog))  # its hook went to an earlier daemon
        elif self._had_dialog and not has_dialog:
            self._requests = 0
        self._had_dialog = has_dialog
        self._tell()
