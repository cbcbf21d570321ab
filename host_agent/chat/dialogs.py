"""The approvals and questions that an agent waits on. They are answered one at a time, oldest first."""

import asyncio
import json
import secrets
from collections.abc import Callable

from msgspec import Struct

from host_agent.base.text import harmless
from host_agent.chat.control import Dialog
from host_agent.chat.forms import BadAnswer, ElicitationForm
from host_agent.chat.plan import ConsolePlan
from host_agent.chat.protocol import AcpToolCall, Elicitation, Json, PermissionOption
from shared import limits


class _Waiting(Struct, frozen=True):
    dialog: Dialog
    reply: asyncio.Future[Json]
    yes: Json | None
    no: Json
    cancelled: Json
    form: ElicitationForm | None = None


class Dialogs:
    def __init__(self, plan: ConsolePlan, on_change: Callable[[], None], note: Callable[[str], None]) -> None:
        self._plan = plan
        self._on_change = on_change
        self._note = note
        self._waiting: list[_Waiting] = []

    @property
    def current(self) -> Dialog | None:
        return next((each.dialog for each in self._waiting if not each.reply.done()), None)

    async def ask_permission(self, call: AcpToolCall, options: list[PermissionOption]) -> Json:
        # Never an "always" option: one answer must not stand for requests that nobody has seen.
        first = {option.kind: option for option in reversed(options)}
        allow, reject = first.get("allow_once"), first.get("reject_once")
        cancelled = {"outcome": {"outcome": "cancelled"}}
        yes, no = _selected(allow) if allow else None, _selected(reject) if reject else cancelled
        if yes and (call.name in self._plan.allowed_tools or self._plan.mode.approvals == "allow"):
            return yes
        if self._plan.mode.approvals == "deny":
            self._note(f"Denied, because the mode is {self._plan.mode_name}.")
            return no
        text = _describe(call) + (f"\nApproving chooses: {allow.name}" if allow else "")
        if len(text) > limits.MAX_DIALOG:
            yes = None
        return await self._wait(
            _Waiting(Dialog(_digest(), "approval", _shown(text)), _future(), yes, no, cancelled)
        )

    async def ask_person(self, request: Elicitation) -> Json:
        form, no, cancelled = ElicitationForm(request), {"action": "decline"}, {"action": "cancel"}
        if request.mode != "form":
            return no
        if form.is_empty:
            dialog = Dialog(_digest(), "approval", _shown(form.text))
            return await self._wait(_Waiting(dialog, _future(), _accepted({}), no, cancelled))
        dialog = Dialog(_digest(), "question" if form.is_question else "form", _shown(form.text))
        return await self._wait(_Waiting(dialog, _future(), None, no, cancelled, form))

    def decide(self, digest: str | None, approve: bool) -> None:
        waiting = self._showing(digest)
        if not approve:
            self._settle(waiting, waiting.no, "Denied.")
        elif waiting.yes:
            self._settle(waiting, waiting.yes, "Approved.")
        elif waiting.form:
            way = "Use `longwire answer`" if waiting.form.is_question else "Attach to fill it in"
            raise BadAnswer(f"This {waiting.dialog.type} takes more than yes or no. {way}, or deny it.")
        else:
            raise BadAnswer(
                "This can only be denied: it is too long to be shown whole, "
                "or the agent offers no way to allow it just once."
            )

    def answer(self, digest: str | None, text: str, *, by_person: bool) -> None:
        waiting = self._showing(digest)
        if waiting.form is None:
            raise BadAnswer("This is an approval, not a question. Only a person may approve or deny it.")
        if not by_person and not waiting.form.is_question:
            raise BadAnswer("This form may grant something, so a person must attach and fill it in.")
        self._settle(waiting, _accepted(waiting.form.fill(text)), f"Answered: {text}")

    def cancel_all(self) -> None:
        for waiting in self._waiting:
            if not waiting.reply.done():
                waiting.reply.set_result(waiting.cancelled)

    async def _wait(self, waiting: _Waiting) -> Json:
        self._waiting.append(waiting)
        try:
            self._on_change()
            return await waiting.reply
        finally:  # also when the agent takes its request back
            self._waiting.remove(waiting)
            self._on_change()

    def _showing(self, digest: str | None) -> _Waiting:
        if (current := self.current) is None:
            raise BadAnswer("The agent shows no dialog, so nothing was answered.")
        if current.digest != digest:
            raise BadAnswer("The dialog has changed, so it was not answered. Look again.")
        return next(each for each in self._waiting if each.dialog is current)

    def _settle(self, waiting: _Waiting, reply: Json, note: str) -> None:
        waiting.reply.set_result(reply)
        self._note(note)
        self._on_change()


def _describe(call: AcpToolCall) -> str:
    lines = [call.title or call.name or "A tool"]
    if call.raw_input:
        lines.append(json.dumps(call.raw_input, ensure_ascii=False))
    for part in call.content or []:
        if part.get("type") == "diff":
            lines.append(f"{part.get('path')} becomes:\n{part.get('newText')}")
        elif isinstance(content := part.get("content"), dict) and "text" in content:
            lines.append(str(content["text"]))
    return "\n".join(lines)


def _shown(text: str) -> str:
    left_out = len(text) - limits.MAX_DIALOG
    return harmless(text[: limits.MAX_DIALOG]) + (
        f"\n({left_out} more characters are not shown)" if left_out > 0 else ""
    )


def _selected(option: PermissionOption) -> Json:
    return {"outcome": {"outcome": "selected", "optionId": option.option_id}}


def _accepted(content: Json) -> Json:
    return {"action": "accept", "content": content}


def _digest() -> str:
    return secrets.token_hex(8)


def _future() -> asyncio.Future[Json]:
    return asyncio.get_running_loop().create_future()
