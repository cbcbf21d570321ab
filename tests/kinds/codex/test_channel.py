import msgspec

from host_agent.kinds.codex.channel.protocol import Notice
from host_agent.kinds.codex.channel.shown import ShownThreads, Thread
from host_agent.kinds.codex.channel.thread_state import ThreadState
from host_agent.kinds.codex.channel.tracker import ThreadTracker


def test_a_turn_that_the_person_has_moved_on_from_is_followed_to_its_end():
    threads = Thread("left"), Thread("new")
    tracker = ThreadTracker(None, ShownThreads("run", 0, "", threads))
    tracker.conversations = {thread.id: ThreadState(thread) for thread in threads}
    left = tracker.conversations["left"]
    left.is_subscribed = True

    def hear(**turn):
        left.hear(
            "", msgspec.convert({"threadId": "left", "turn": {"id": "one", "items": []} | turn}, Notice)
        )
        return tracker.statement()

    running = hear(status="inProgress")
    assert (running.working, running.background) == (False, ("a turn in another conversation",))
    ended = hear(status="failed", error={"message": "malformed"})
    assert (ended.background, ended.ending.failure.text) == ((), "malformed")
