"""In every state, the main conversation's model gets a message once, or it waits and a person is told why.

A state is a generator. It starts the agent and brings that state about, yields what is to happen to a message
that is sent then, and leaves the state again.
"""

import pytest
from msgspec import Struct

from host_agent.kinds.catalog import load_kinds
from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import cases
from tests.support.mock_model import Refuse, Say, Shell

CATALOG = load_kinds({})
STATES = []


class Then(Struct, kw_only=True):
    """Each way names the reasons for which the message may wait. With none, it must arrive at once."""

    channel: tuple = ()
    typing: tuple = ()
    body: str = "Are you there?"
    flags: tuple = ()
    sender: object = None


def waits(*reasons, **more):
    return Then(channel=reasons, typing=reasons, **more)


def state(**which):
    def add(enter):
        STATES.extend(
            pytest.param((gestures, way), enter, id=f"{gestures.kind}-{way}-{enter.__name__}", marks=marks)
            for gestures, way, marks in cases(**which)
        )
        return enter

    return add


@state()
def before_its_first_prompt(stage):
    stage.start(converse=False)
    yield Then()


@state()
def with_a_long_body_of_text_that_could_act(stage):
    (stage.host.work / "secret.txt").write_text("the-secret-itself")
    stage.start()
    filler = "\n".join(f"line {number} of many, é日 {'x' * 50}" for number in range(850))
    yield Then(body=f"\n/exit\n!touch ran\n@secret.txt\n{filler}")
    assert filler in stage.model.turns[-1].text
    assert "the-secret-itself" not in stage.model.turns[-1].seen
    assert not (stage.host.work / "ran").exists()


@state()
def in_a_turn(stage):
    stage.start()
    thinking = stage.begin_thinking()
    yield waits("working")
    thinking.release()


@state(quick=True)
def behind_a_draft(stage):
    stage.start()
    stage.press(*"half a thought")
    stage.until_shown("half a thought")
    yield Then(typing=("draft",))
    assert "half a thought" in stage.screen
    assert not stage.times_heard("half a thought")
    stage.press(*CATALOG[stage.kind].clear_keys)


@state()
def at_an_approval(stage):
    stage.start()
    stage.begin_turn(Shell("touch made", escalate=True))
    stage.until_agent(NAME, dialog="approval")
    yield waits("blocked", body="\n1\ny\n", flags=("--now",))
    stage.until_alerted("blocked")
    assert not (stage.host.work / "made").exists()
    stage.host.json("deny", NAME)


@state(needs="menu")
def with_a_menu_open(stage):
    stage.start()
    stage.enter(stage.gestures.menu)
    stage.until_still()
    if is_held := stage.kind == "claude":  # it takes nothing from a mod meanwhile
        stage.until_agent(NAME, status="blocked")
    yield Then(channel=("blocked",) if is_held else (), typing=("blocked", "unknown_screen"))
    stage.until(lambda: stage.press("esc") or stage.until_still() or is_open(stage), "the menu to close")


@state()
def after_a_small_window_has_left(stage):
    stage.start()
    with stage.attached(size=(80, 24)):
        pass
    yield Then(body="word " * 80)


@state()
def in_a_narrow_window(stage):
    stage.start()
    with stage.attached(size=(45, 30)):
        yield Then(body="word " * 80)


@state(needs="background_command")
def with_a_command_in_the_background(stage):
    stage.start()
    scene = stage.begin_turn(stage.gestures.background_command("sleep 600"))
    stage.results(scene)
    stage.until_ready(NAME)
    yield Then()


@state(needs="background_subagent")
def with_a_subagent_in_the_background(stage):
    stage.start()
    stage.script.on("Help me out", stage.script.pause(Say("helped")))
    stage.results(stage.begin_turn(stage.gestures.background_subagent("Help me out")))
    stage.heard("Help me out")
    yield Then(flags=("--now",))


@state(needs="open_side_view")
def with_a_side_view_open(stage):
    stage.start()
    leave = stage.gestures.open_side_view(stage)
    yield Then(typing=("unknown_screen", "blocked"))
    leave()


@state(needs="open_sessions")
def on_the_list_of_conversations(stage):
    stage.start()
    leave = stage.gestures.open_sessions(stage)
    held = stage.host.look("explain", target=NAME)["waiting_for"] not in (None, "typing")
    yield Then(typing=("unknown_screen", "blocked") if held else (), body="\nand a line" * 30)
    leave()


@state(needs="new_conversation")
def after_the_person_has_begun_a_new_conversation(stage):
    stage.start()
    first = stage.host.look("explain", target=NAME)["session"]
    stage.enter(stage.gestures.new_conversation)
    stage.until_still()

    def has_begun():
        if stage.kind == "opencode":  # it has no conversation until the next prompt
            return stage.remembers not in stage.screen
        return stage.way != "channel" or stage.host.look("explain", target=NAME)["session"] != first

    stage.until(has_begun, "the new conversation")
    opening, stage.remembers = stage.remembers, None
    yield Then(body="Fresh start")
    assert opening not in stage.heard("Fresh start").seen
    stage.until_shown("Fresh start")
    assert "Fresh start" in str(stage.transcript(NAME))


@state(needs="rebind_enter", ways=["channel"])
@state(kinds=["claude"], ways=["hooks", "typing"])  # it has a second key that submits
def with_enter_rebound(stage):
    stage.gestures.rebind_enter(stage)
    stage.start()
    yield Then()


@state(needs="use_screen_reader", ways=["channel"])
def for_a_screen_reader(stage):
    stage.gestures.use_screen_reader(stage)
    stage.start()
    yield Then()


@state(needs="full_mode")
def in_full_mode(stage):
    stage.gestures.full_mode(stage)
    stage.start()
    yield Then()
    assert stage.host.look("explain", target=NAME)["mode_in_force"] in ("full", None)


@state()
def after_the_esc_of_a_person_who_is_attached(stage):
    stage.start()
    peer = stage.host.start("peer")
    with stage.attached():
        interrupt(stage)
        yield waits("interrupted", sender=peer)


@state()
def after_an_esc_with_nobody_attached(stage):
    stage.start()
    interrupt(stage)
    yield Then()


@state(quick=True)
def after_one_refused_login(stage):
    stage.start()
    stage.script.failure = Refuse(401, "Invalid API key")
    stage.send("Anyone?")
    stage.until_agent(NAME, status="blocked", dialog="login")
    stage.until_alerted("blocked")
    stage.script.failure = None
    yield Then()


@state()
def after_the_daemon_was_killed(stage):
    stage.start()
    stage.host.kill_daemon()
    yield Then()
    assert stage.until_ready(NAME)["way"] == ("channel" if stage.way == "channel" else "typing")


@state(kinds=["claude", "codex", "opencode", "aider"])  # in Gemini CLI it undoes an edit
def after_ctrl_z(stage):
    stage.start()
    stage.press("ctrl+z")
    stage.until_still()
    yield Then(body="Back again")
    stage.until_shown("Back again")


@state()
def after_a_resume(stage):
    stage.start()
    stage.host.json("stop", NAME)
    stage.host.json("resume", NAME)
    yield Then()


def interrupt(stage):
    stage.begin_thinking()
    stage.until_agent(NAME, status="working")
    stage.press(*CATALOG[stage.kind].interrupt_keys)
    stage.until(lambda: stage.host.look("explain", target=NAME)["status"] != "working", "the turn's end")


def is_open(stage):
    return stage.host.look("explain", target=NAME)["waiting_for"] in (None, "working")


@pytest.mark.parametrize(("stage", "enter"), STATES, indirect=["stage"])
def test_a_message_arrives_once_or_waits_and_says_why(stage, enter):
    steps = enter(stage)
    then = next(steps)
    message = stage.send(then.body, *then.flags, sender=then.sender)
    if reasons := then.channel if stage.way == "channel" else then.typing:
        stage.assert_waits(message, *reasons)
    else:
        stage.assert_arrives(message)
    next(steps, None)
    stage.assert_arrives(message)
    stage.assert_arrives(stage.send("And the next one goes in too."))
    assert stage.times_heard(message["cue"]) == 1
