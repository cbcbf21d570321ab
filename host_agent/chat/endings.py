"""How a turn ended, from the agent's answer to its prompt."""

import re

from host_agent.chat.protocol import AUTH_REQUIRED, AcpError, Json
from host_agent.kind_support.endings import Cause, Ending, Failure, FailureSign
from shared import limits

_LONGEST_MESSAGE = limits.MAX_CHAT_LINE // 8  # a longer one is read from the transcript
_LONGEST_ERROR = 4000
_EARLY_STOPS = {
    "max_tokens": "The model ran out of tokens before it had finished.",
    "max_turn_requests": "The agent made as many requests as one turn may.",
    "refusal": "The model refused to go on.",
}


class TurnUpdates:
    """Watches a turn for a sign of failure. The last thing said is then the error."""

    def __init__(self, signs: list[FailureSign]) -> None:
        self._signs = signs
        self._last_chunk = ""
        self._has_failed = False

    def hear(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._last_chunk = text
            case _:
                for sign in self._signs:
                    if (value := _field(update, sign.keys)) is not None:
                        self._has_failed = value == sign.value

    def ending(self, stop_reason: object, message: str | None) -> Ending:
        if stop_reason == "cancelled":
            return Ending(interrupted=True)
        if self._has_failed:
            return Ending(failure=Failure(self._last_chunk.strip()[:_LONGEST_ERROR] or "It gave no reason."))
        if stop_reason not in ("end_turn", None):
            text = _EARLY_STOPS.get(str(stop_reason), f"The turn ended early: {str(stop_reason)[:80]}.")
            return Ending(failure=Failure(text, stated="other"))
        return Ending(message if len(message or "") <= _LONGEST_MESSAGE else None)


def _field(found: object, keys: tuple[str, ...]) -> object:
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def ending_at(refusal: AcpError, limit_error: str) -> Ending:
    """The ending for an error. Some agents give the model's HTTP status as the error's code."""
    stated: Cause | None = "login" if refusal.code == AUTH_REQUIRED else None
    if re.search(limit_error, f"{refusal.code} {refusal}"):
        stated = "limit"
    text = str(refusal).removeprefix("Internal error: ")[:_LONGEST_ERROR]
    return Ending(failure=Failure(text, refusal.code if refusal.code in range(400, 600) else None, stated))
