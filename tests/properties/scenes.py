"""Short scenes of teamwork. Each must end the same way whichever of its commits fails.

A scene sets its stage, calls `begin`, after which a fault may strike, acts, and checks how it has ended.
"""

import asyncio
import os

from shared.errors import LongwireError
from tests.properties.team import OUTAGE

_REST = OUTAGE + 12  # seconds, in which all that was held up goes on
_DIFF = b"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n"


async def rest():
    await asyncio.sleep(_REST)


async def insist(command, *, unless=None):
    """Run a command as a user would: if it fails, look whether it took effect, and if not repeat it."""
    try:
        await command()
    except LongwireError:
        await rest()
        if not (unless and await unless()):
            await command()


async def start(host, name, **flags):
    await host.ask("start", name=name, kind="generic", args=["stand-in"], **flags)


async def column(host, operation, field, **args):
    return [each[field] for each in await host.ask(operation, **args)]


async def lacks(host, listing, name):
    return name not in await column(host, listing, "name")


async def running(host):
    agents = await host.ask("list", all=True)
    return sorted(each["name"] for each in agents if each["status"] != "exited")


async def delegate(ash, brief, host):
    await insist(
        lambda: ash.ask(
            "delegate", by="lead", body=brief, kind="generic", args=["stand-in"], name="child", host=host
        ),
        unless=lambda: ash.ask("job_list"),
    )


async def revoke(ash, elm):
    async def is_revoked():
        return ash.network.account.is_revoked(elm.id)

    await insist(lambda: ash.ask("revoke", host="elm", yes=True), unless=is_revoked)


async def a_revoked_hosts_notes_stay(ash, elm, begin):
    await elm.ask("note_add", name="plan", body=b"Parse, then check.")
    await elm.ask("board_place", name="plan", at="300,40")
    await elm.ask("artifact_write", name="fix.diff", body=_DIFF)
    await elm.ask("review_add", place="x:1", text="Why?", artifact="fix.diff")
    await begin()
    await revoke(ash, elm)
    await rest()
    assert await column(ash, "note_list", "name") == ["plan"]
    assert (await ash.ask("note_show", name="plan"))["text"] == "Parse, then check."
    assert await column(ash, "review_list", "text") == ["Why?"]


async def an_agent_hears_that_its_routine_was_approved(ash, elm, begin):
    await start(ash, "lead")
    proposed = await ash.ask("routine_propose", by="lead", name="nightly", prompt="Report.")
    await begin()
    await insist(lambda: elm.ask("routine_approve", name="nightly", digest=proposed["digest"]))
    await rest()
    assert await column(elm, "routine_list", "state") == ["approved"]
    assert ash.program("lead").heard("has been approved") == 1


async def the_person_hears_of_a_proposal_on_every_host(ash, elm, begin):
    await start(ash, "lead")
    await begin()
    await insist(lambda: ash.ask("routine_propose", by="lead", name="nightly", prompt="Report."))
    await rest()
    for host in (ash, elm):
        assert [news["code"] for news in (await host.ask("status"))["news"]].count("routine_proposed") == 1
    assert (await column(ash, "messages", "kind")) == ["notice"]


async def an_artifact_gets_a_copy_and_a_deleted_one_frees_its_room(ash, elm, begin):
    await elm.ask("artifact_write", name="old", body=b"Stale.")
    await begin()
    await insist(lambda: elm.ask("artifact_write", name="new", body=b"Fresh."))
    await insist(
        lambda: ash.ask("artifact_delete", name="old"), unless=lambda: lacks(ash, "artifact_list", "old")
    )
    await rest()
    for host in (ash, elm):
        assert [(each["name"], each["at_relay"]) for each in await host.ask("artifact_list")] == [
            ("new", True)
        ]
    assert len(os.listdir(elm.home.path("artifacts"))) == 1
    assert len(elm.database.get("artifact_feeds", set[str])) == 1


async def a_removed_devices_command_is_forgotten(ash, elm, begin):
    await elm.ask("device_add", name="phone", command=["true"])
    await begin()
    await insist(
        lambda: ash.ask("device_remove", name="phone"), unless=lambda: lacks(ash, "device_list", "phone")
    )
    await rest()
    assert await elm.ask("device_list") == []
    assert elm.database.value("SELECT key FROM meta WHERE key LIKE 'device:%'") is None


async def a_review_note_shows_that_it_was_delivered(ash, elm, begin):
    await start(elm, "coder")
    await ash.ask("artifact_write", name="fix.diff", body=_DIFF)
    await ash.ask("review_add", place="x:1", text="Why?", artifact="fix.diff")
    await begin()
    await insist(lambda: ash.ask("review_send", target="coder"), unless=lambda: ash.ask("messages"))
    await rest()
    for host in (ash, elm):
        (note,) = await host.ask("review_list")
        assert [delivery["status"] for delivery in note["deliveries"]] == ["delivered"]
    assert elm.program("coder").heard("Why") == 1


async def a_parent_hears_once_that_its_job_is_done(ash, elm, begin, host="elm"):
    await start(ash, "lead")
    await begin()
    await delegate(ash, b"Count the sheep.", host)
    await rest()
    assert await column(ash, "job_list", "status") == await column(elm, "job_list", "status") == ["done"]
    assert await column(ash, "job_list", "result") == ["All done."]
    assert ash.program("lead").heard(r"Job \w+ done") == 1
    assert sum(each.heard("sheep") for each in (*ash.programs.values(), *elm.programs.values())) == 1
    assert await running(ash) == ["child", "lead"]


async def a_parent_hears_once_of_a_job_on_its_own_host(ash, elm, begin):
    await a_parent_hears_once_that_its_job_is_done(ash, elm, begin, host=None)


async def a_job_fails_when_its_childs_host_is_revoked(ash, elm, begin):
    await start(ash, "lead")
    await delegate(ash, b"Count sheep forever.", "elm")
    await begin()
    await revoke(ash, elm)
    await rest()
    assert await column(ash, "job_list", "status") == ["failed"]
    assert ash.program("lead").heard(r"Job \w+ failed") == 1


async def a_stop_reaches_the_child_and_frees_the_role(ash, elm, begin):
    await start(ash, "lead")
    await ash.ask("role_claim", by="lead", role="chief")
    await delegate(ash, b"Count sheep forever.", "elm")
    await begin()
    await insist(lambda: ash.ask("stop", target="lead"))
    await rest()
    for host in (ash, elm):
        assert await running(host) == []
        assert await column(host, "job_list", "status") == ["failed"]
        assert not any(await column(host, "role_list", "holder"))
        assert [each.state.status for each in host.programs.values()] == ["exited"]


SCENES = [
    a_revoked_hosts_notes_stay,
    an_agent_hears_that_its_routine_was_approved,
    the_person_hears_of_a_proposal_on_every_host,
    an_artifact_gets_a_copy_and_a_deleted_one_frees_its_room,
    a_removed_devices_command_is_forgotten,
    a_review_note_shows_that_it_was_delivered,
    a_parent_hears_once_that_its_job_is_done,
    a_parent_hears_once_of_a_job_on_its_own_host,
    a_job_fails_when_its_childs_host_is_revoked,
    a_stop_reaches_the_child_and_frees_the_role,
]
