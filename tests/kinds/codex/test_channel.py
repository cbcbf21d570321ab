import msgspec

from host_agent.kinds.codex.channel.conversation import Conversation
from host_agent.kinds.codex.channel.protocol import Notice
from host_agent.kinds.codex.channel.shown import Shown, Thread
from host_agent.kinds.codex.channel.tracker import Client


def test_a_turn_that_the_person_has_moved_on_from_is_followed_to_its_end():
    threads = Thread("left"), Thread("new")
    client = Client(None, Shown("run", 0, "", threads))
    client.conversations = {thread.id: Conversation(thread) for thread in threads}
    left = client.conversations["left"]
    left.is_subscribed = True

    def hear(**turn):
        left.hear(
            "", msgspec.convert({"threadId": "left", "turn": {"id": "one", "items": []} | turn}, Notice)
        )
        return client.statement()

    running = hear(status="inProgress")
    assert (running.working, running.background) == (False, ("a turn in another conversation",))
    ended = hear(status="failed", error={"message": "malformed"})
    assert (ended.background, ended.ending.failure.text) == ((), "malformed")
