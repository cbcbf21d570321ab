"""What only OpenCode has: agents and models chosen in its interface, plugins, and retries of its own."""

import json

from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.support.mock_model import Refuse, Say, Shell

both_ways = on_stage(kinds=["opencode"])
with_channel = on_stage(kinds=["opencode"], ways=["channel"])


def explain(stage):
    return stage.host.look("explain", target=NAME)


def choices_in(turn):
    return "plan" if "Plan mode ACTIVE" in turn.seen else "build", turn.model


def begin_new_conversation(stage):
    stage.enter("/new")
    stage.until_shown("Ask anything")


def until_job(stage, **fields):
    def current():
        job = stage.host.look("job_show", job=NAME)
        return fields.items() <= job.items() and job

    return stage.until(current, f"the job to have {fields}")


def delegate(stage, brief):
    stage.write_settings()
    stage.host.json("delegate", brief, "--name", NAME, "--kind", "opencode", *stage.flags)


@both_ways
def test_a_message_has_the_conversation_agent_and_model_that_the_person_sees(stage):
    stage.start(converse=False)
    stage.press("tab", "ctrl+x", "m")  # its server hears of neither choice before a prompt
    stage.until_shown("Select model")
    stage.enter("other")
    stage.until_shown("Plan · other")
    assert choices_in(stage.converse(NAME, "In the first")) == ("plan", "other")
    assert explain(stage)["mode_in_force"] == ("read-only" if stage.way == "channel" else None)
    first = explain(stage)["session"]

    stage.press("tab")
    begin_new_conversation(stage)
    turn = stage.converse(NAME, "In the second")
    assert (choices_in(turn), "In the first" in turn.seen) == (("build", "mock"), False)
    assert explain(stage)["session"] != first

    stage.gestures.open_sessions(stage)
    stage.press("down", "enter")
    stage.until_shown("Plan · other")
    turn = stage.converse(NAME, "Back again")
    assert (choices_in(turn), "In the second" in turn.seen) == (("plan", "other"), False)
    assert explain(stage)["session"] == first

    stage.host.json("stop", NAME)
    stage.host.json("resume", NAME)
    turn = stage.converse(NAME, "Resumed")
    assert (choices_in(turn), "Back again" in turn.seen) == (("plan", "other"), True)


@with_channel
def test_a_draft_on_its_home_screen_outlasts_the_first_message(stage):
    stage.start(converse=False)
    stage.press(*"half a thought")
    stage.until_shown("half a thought")
    message = stage.send("Hello")
    stage.assert_arrives(message)
    stage.until_shown(message["cue"])
    stage.until_shown("half a thought")
    assert not stage.times_heard("half a thought")


@with_channel
def test_a_job_follows_a_turn_that_the_person_has_left_behind(stage):
    stage.script.on("Do the work.", thinking := stage.script.pause(Shell("touch made")), Say("all done"))
    delegate(stage, "Do the work.")
    stage.heard("Do the work.")
    begin_new_conversation(stage)
    stage.until(lambda: "background" in str(until_job(stage)["waiting_for"]), "a wait")
    thinking.release()
    stage.until_agent(NAME, dialog="approval")
    stage.host.json("approve", NAME)
    assert until_job(stage, status="done")["result"] == "all done"


@with_channel
def test_a_job_stays_open_until_its_subagent_has_reported_back(stage):
    stage.script.on("Help me out", thinking := stage.script.pause(Say("helped")))
    stage.script.on("Do the work.", stage.gestures.background_subagent("Help me out"), Say("started it"))
    stage.script.on("Background task completed", Say("all done"))
    delegate(stage, "Do the work.")
    stage.until(lambda: "background" in str(until_job(stage)["waiting_for"]), "a wait")
    thinking.release()
    assert until_job(stage, status="done")["result"] == "all done"


@with_channel
def test_a_long_retry_is_a_pause_until_the_time_that_was_asked_for(stage):
    stage.start()
    stage.script.failure = Refuse(503, "Come back later", retry_after=7200)
    stage.send("Anyone?")
    stage.until_agent(NAME, status="paused")
    stage.script.failure = None
    message = stage.send("And now?")
    stage.host.wait_for(message, waiting_for="paused")
    stage.host.restart_with_clock(seconds_ahead=7500)  # as after a sleep, which its own timer leaves out
    stage.assert_arrives(message)


@with_channel
def test_a_retry_that_gets_through_ends_the_pause(stage):
    stage.start()
    stage.begin_turn(Refuse(), Refuse(), thinking := stage.script.pause(Say("got through")))
    stage.until_agent(NAME, status="paused")
    thinking.release()
    stage.until_agent(NAME, status="done")


@with_channel
def test_a_request_that_the_person_has_answered_cannot_be_answered_again(stage):
    stage.start()
    stage.begin_turn(Shell("touch first"), Shell("touch second"))
    first = stage.until_agent(NAME, dialog="approval")
    stage.until_shown("Allow once")
    stage.press("enter")
    stage.until(lambda: "touch second" in (explain(stage)["request"] or ""), "the next request")
    assert "changed" in stage.host.refusal("approve", NAME, "--seen", first["seen"])["message"]
    assert not (stage.host.work / "second").exists()


@with_channel
def test_an_undone_prompt_stays_the_persons_to_redo(stage):
    stage.start()
    stage.enter("/undo")
    stage.until_agent(NAME, way="typing")
    message = stage.send("Hello")
    stage.assert_waits(message, "draft")
    stage.press("ctrl+x", "r")
    stage.assert_arrives(message)


@with_channel
def test_the_persons_own_interface_settings_and_plugins_still_load(stage):
    folder, marks = stage.host.folder / "mine", stage.host.work / "marks"
    folder.mkdir()
    (folder / "tui.json").write_text(json.dumps({"plugin": ["./again.js"]}))
    (folder / "again.js").write_text(
        'import { writeFileSync } from "node:fs"\n'
        "const tui = async (api) => api.event.on('session.idle', async () => {\n"
        "  await api.plugins.deactivate('longwire')\n"
        "  await api.plugins.activate('longwire')\n"
        f"  writeFileSync({json.dumps(str(marks))}, '')\n"
        "})\n"
        "export default { id: 'again', tui }\n"
    )
    stage.flags = ["--env", f"OPENCODE_TUI_CONFIG={folder}/tui.json"]
    stage.start(converse=False)
    stage.assert_arrives(stage.send("Hello"))
    stage.until(marks.exists, "their plugin to have turned ours off and on")
    stage.until_agent(NAME, way="channel", waiting_for=None)
    scene = stage.begin_turn(Shell("echo $OPENCODE_TUI_CONFIG"))
    assert stage.results(scene) == [f"{folder}/tui.json\n"]
    assert stage.times_heard(scene.cue) == 1


@on_stage(kinds=["opencode"], ways=["typing"])
def test_a_typed_message_that_a_plugin_refuses_is_not_shown_as_delivered(stage):
    stage.args.remove("--pure")
    stage.settings["kinds"]["opencode"] |= {"channel": False, "turn_lag": 10}
    stage.gestures.refuse_prompts(stage, "FORBIDDEN", "no secrets here")
    stage.start()
    refused = stage.send("FORBIDDEN")
    stage.assert_arrives(stage.send("Harmless"))
    assert stage.host.message(refused)["status"] == "unconfirmed"
    assert not stage.times_heard("FORBIDDEN")


@on_stage(kinds=["opencode"], ways=["typing"])
def test_a_command_that_its_dialog_cuts_short_comes_from_its_history(stage):
    stage.start()
    stage.begin_turn(Shell("echo this much shows of a command that goes on" + "\n" * 60 + "touch made"))
    stage.until(lambda: (explain(stage)["request"] or "").startswith("bash\ncommand:"), "the whole command")
    assert "touch made\ndescription:" in explain(stage)["request"]
    stage.host.json("approve", NAME)
    stage.until((stage.host.work / "made").exists, "the approved command")


@on_stage(kinds=["opencode"], ways=["typing"])
def test_a_message_typed_behind_a_retry_is_not_delivered_while_it_lies_unread(stage):
    stage.settings["jobs"] |= {"retry_after": "4s"}
    stage.start()
    with stage.attached(size=(45, 30)):  # which cuts off the time of the retry, so the pause ends too early
        stage.begin_turn(Refuse(retry_after=7200))
        message = stage.send("Anyone?")
        stage.host.wait_for(message, status="unconfirmed")
    stage.until_shown("QUEUED")
    assert not stage.times_heard(message["cue"])
