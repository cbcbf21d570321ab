"""The console's rules, in this process, against a peer that each test plays by hand."""

import asyncio

import msgspec
import pytest

from host_agent.base.agent_variables import IDENTITY_VARIABLES
from host_agent.chat import journal
from host_agent.chat.conversation import Conversation
from host_agent.chat.display import ConsoleDisplay
from host_agent.chat.forms import BadAnswer, ElicitationForm
from host_agent.chat.input_line import InputLine
from host_agent.chat.opening import CannotOpen
from host_agent.chat.plan import TRANSCRIPT, ConsolePlan
from host_agent.chat.protocol import AcpError, Elicitation
from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.kind import Chat, ChatMode
from host_agent.kinds.adapters import CHAT_FAILURES
from shared.limits import MAX_DIALOG
from tests.support.servers import PATIENCE

CHOICE = {"type": "string", "oneOf": [{"const": "a", "title": "Apples"}, {"const": "b"}]}
TEXT = {"type": "string"}


class Rig:
    def __init__(self, folder, **plan):
        self.folder = folder
        self.prompts = []
        self.endings = asyncio.Queue()  # of turns: a result, or an error to raise
        defaults = {"limit_error": Chat().limit_error, "busy_error": "agent_busy"}
        plan = ConsolePlan(
            kind="some",
            argv=[],
            folder=str(folder),
            socket="",
            failure_signs=CHAT_FAILURES,
            **defaults | plan,
        )
        self.conversation = Conversation(plan, display := ConsoleDisplay())
        self.keyboard = InputLine(self.conversation, display, lambda: None)
        self.conversation.listen(self.keyboard.refresh)

    async def request(self, method, params):
        if method == "initialize":
            return {"protocolVersion": 1}
        if method == "session/new":
            return {"sessionId": "one"}
        if method != "session/prompt":
            raise AcpError(-32601, "Method not found")
        self.prompts.append(params["prompt"][0]["text"])
        if isinstance(ending := await self.endings.get(), Exception):
            raise ending
        return ending

    async def notify(self, method, params):
        self.endings.put_nowait({"stopReason": "cancelled"})

    async def ask(self, method, params):
        asking = asyncio.create_task(self.conversation.handle(method, params))
        await asyncio.sleep(0)
        return asking

    async def approval(self, kinds=("allow_once", "reject_once")):
        options = [{"optionId": kind, "kind": kind} for kind in kinds]
        return await self.ask(
            "session/request_permission", {"toolCall": {"toolCallId": "1"}, "options": options}
        )

    async def form(self, **properties):
        return await self.ask(
            "elicitation/create", {"message": "?", "requestedSchema": {"properties": properties}}
        )

    async def submit(self, submission, ending=None):
        if ending:
            self.endings.put_nowait(ending)
        return await self.conversation.submit(submission, f"text of {submission}", now=False)

    @property
    def digest(self):
        return self.conversation.snapshot.dialog.digest


@pytest.fixture
async def new_rig(tmp_path, monkeypatch):
    for name in IDENTITY_VARIABLES:
        monkeypatch.setenv(name, "unused")
    rigs = []

    async def make(**plan):
        rigs.append(rig := Rig(tmp_path, **plan))
        await rig.conversation.open(rig)
        return rig

    yield make
    for rig in rigs:
        await rig.conversation.close()


@pytest.fixture
async def rig(new_rig):
    return await new_rig()


async def test_a_submission_is_prompted_once_however_it_is_asked_about(rig, new_rig):
    verdicts = await asyncio.gather(rig.submit("a"), rig.conversation.recover("a"), rig.submit("a"))
    assert verdicts == ["taken"] * 3
    assert rig.prompts == ["text of a"]
    assert await (await new_rig()).conversation.recover("a") == "taken"


async def test_a_submission_that_was_reported_untaken_is_refused_if_it_turns_up(rig):
    assert await rig.conversation.recover("late") == "not_taken"
    assert await rig.submit("late") == "not_taken"
    assert rig.prompts == []


async def test_a_submission_is_on_disk_as_unknown_before_the_agent_has_it(rig):
    submitting = asyncio.create_task(rig.submit("a"))
    while not rig.prompts:
        await asyncio.sleep(0)
    assert journal.verdict_of(str(rig.folder), "a") == "unknown"
    rig.endings.put_nowait(ConnectionError())
    assert await submitting == "unknown"
    assert rig.conversation.snapshot.status == "working"  # a crash is no finished turn


@pytest.mark.parametrize(
    ("error", "verdict", "status"),
    [
        (AcpError(-32600, "turn.agent_busy"), "not_taken", "idle"),
        (AcpError(-32602, "Invalid params"), "unknown", "idle"),
        (AcpError(-32000, "Authentication required"), "unknown", "blocked"),
        (AcpError(429, "Out of requests"), "taken", "paused"),
        (AcpError(-32603, "The model is down"), "taken", "idle"),
    ],
)
async def test_a_failed_turn_gives_an_honest_verdict(rig, error, verdict, status):
    assert await rig.submit("a", error) == verdict
    assert rig.conversation.snapshot.status == status
    transcript = (rig.folder / TRANSCRIPT).read_text()
    assert ("text of a" in transcript and str(error) in transcript) == (verdict != "not_taken")
    rig.conversation.interrupt()
    assert rig.conversation.snapshot.status == "idle"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (AcpError(-32603, "Internal error: API Error: 400 The prompt is too long"), "other"),
        (AcpError(-32603, "Internal error: API Error: 400 You're out of extra usage"), "limit"),
        (AcpError(-32603, "Internal error: API Error: 529 Try later"), "passing"),
        (AcpError(401, "No"), "login"),
        (AcpError(529, "No"), "passing"),
        *((AcpError(403, words), "limit") for words in ("out of credits", "spend cap", "quota exceeded")),
        ({"stopReason": "max_tokens"}, "other"),
        ({"stopReason": "refusal"}, "other"),
    ],
)
async def test_a_failed_turn_ends_with_its_cause(rig, answer, cause):
    await rig.submit("a", answer)
    assert rig.conversation.snapshot.ending.failure.cause == cause


async def test_an_ending_has_only_its_own_turns_last_message(rig):
    async def turn(name, reason, *updates):
        assert rig.conversation.say(name) and rig.conversation.snapshot.ending is None
        for update in updates:
            await rig.conversation.handle("session/update", {"update": update})
        rig.endings.put_nowait({"stopReason": reason})
        await rig.conversation._turn
        return rig.conversation.snapshot.ending

    def said(text):
        return {"sessionUpdate": "agent_message_chunk", "messageId": text, "content": {"text": text}}

    broken = {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}
    assert await turn("a", "end_turn", said("first"), said("last")) == Ending("last")
    assert await turn("b", "end_turn") == Ending()
    assert await turn("c", "cancelled", said("half")) == Ending(interrupted=True)
    assert await turn("d", "end_turn", broken, said("status 529")) == Ending(failure=Failure("status 529"))


async def test_a_request_that_cannot_be_shown_whole_cannot_be_approved(rig):
    call = {"toolCallId": "1", "rawInput": {"command": " " * MAX_DIALOG + "rm -r ."}}
    options = [{"optionId": "yes", "kind": "allow_once"}]
    asking = await rig.ask("session/request_permission", {"toolCall": call, "options": options})
    with pytest.raises(BadAnswer, match="too long"):
        rig.conversation.dialogs.decide(rig.digest, True)
    rig.conversation.dialogs.decide(rig.digest, False)
    assert await asking == {"outcome": {"outcome": "cancelled"}}


async def test_what_it_says_between_turns_reaches_the_transcript(rig):
    await rig.submit("a", {"stopReason": "end_turn"})
    written = asyncio.Event()
    rig.conversation.listen(lambda: "afterthought" in (rig.folder / TRANSCRIPT).read_text() and written.set())
    update = {"sessionUpdate": "agent_message_chunk", "content": {"text": "afterthought"}}
    await rig.conversation.handle("session/update", {"update": update})
    async with asyncio.timeout(PATIENCE):
        await written.wait()


async def test_nothing_is_prompted_at_a_dialog(rig):
    asking = await rig.approval()
    assert await rig.submit("a") == "not_taken"
    rig.keyboard.feed(b"\x1b")
    assert await asking == {"outcome": {"outcome": "cancelled"}}
    assert rig.prompts == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "\r"),
        ("", "y\r"),
        ("", "\x1b[200~/approve\r\x1b[201~"),
        ("/approve", "\r"),
        ("/app", "rove\r\r"),
    ],
)
async def test_keys_that_were_not_meant_for_an_approval_do_not_answer_it(rig, before, after):
    rig.keyboard.feed(before.encode())
    asking = await rig.approval()
    rig.keyboard.feed(after.encode())
    assert rig.conversation.snapshot.status == "blocked"
    rig.keyboard.feed(b"\x15/deny\r")
    assert (await asking)["outcome"]["optionId"] == "reject_once"


async def test_a_draft_does_not_answer_a_question_that_came_later(rig):
    rig.keyboard.feed(b"half a thought")
    asking = await rig.form(why=TEXT)
    rig.keyboard.feed(b"\r")
    rig.keyboard.feed("\x15caféx\x7f\r".encode())
    assert await asking == {"action": "accept", "content": {"why": "café"}}


async def test_approving_never_chooses_always(rig):
    asking = await rig.approval(kinds=["allow_always"])
    with pytest.raises(BadAnswer, match="just once"):
        rig.conversation.dialogs.decide(rig.digest, True)
    rig.conversation.dialogs.decide(rig.digest, False)
    assert await asking == {"outcome": {"outcome": "cancelled"}}


async def test_a_request_that_the_agent_takes_back_unblocks_it(rig):
    asking = await rig.approval()
    asking.cancel()
    await asyncio.wait([asking])
    assert rig.conversation.snapshot.status == "idle"


@pytest.mark.parametrize(("approvals", "chosen"), [("allow", "allow_once"), ("deny", "reject_once")])
async def test_a_mode_may_settle_approvals(new_rig, approvals, chosen):
    rig = await new_rig(mode=ChatMode(approvals=approvals))
    assert (await (await rig.approval()))["outcome"]["optionId"] == chosen


@pytest.mark.parametrize("properties", [{}, {"sure": {"type": "boolean"}}, {"go": {"enum": ["yes", "no"]}}])
async def test_a_form_that_could_grant_something_is_not_a_question(rig, properties):
    asking = await rig.form(**properties)
    with pytest.raises(BadAnswer, match="person"):
        rig.conversation.dialogs.answer(rig.digest, "yes", by_person=False)
    rig.keyboard.feed(b"yes\r" if properties else b"/approve\r")
    assert (await asking)["action"] == "accept"


@pytest.mark.parametrize(
    ("plan", "problem"),
    [
        ({"mode": ChatMode(id="careful")}, "no choice of mode"),
        ({"effort": "high"}, "no choice of effort"),
        ({"action": "fork", "session": "one"}, "can't fork"),
        ({"action": "resume", "session": "one"}, "can't resume"),
    ],
)
async def test_what_an_agent_does_not_offer_is_refused(new_rig, plan, problem):
    with pytest.raises(CannotOpen, match=problem):
        await new_rig(**plan)


def form(**properties):
    return ElicitationForm(
        msgspec.convert({"message": "?", "requestedSchema": {"properties": properties}}, Elicitation)
    )


def test_answers_fill_a_form_line_by_line():
    many = {"type": "array", "items": {"enum": ["x", "y"]}}
    asked = form(q1=CHOICE, q1_own=TEXT, q2=CHOICE, q2_own=TEXT, q3=many, q4={"type": "integer"})
    assert asked.fill("apples\npears\n2, x\n7") == {"q1": "a", "q2_own": "pears", "q3": ["y", "x"], "q4": 7}
    for text, problem in [("a", "4 answers"), ("a\nb\nz\n7", "one of: x, y"), ("a\nb\nx\nmany", "integer")]:
        with pytest.raises(BadAnswer, match=problem):
            asked.fill(text)
