"""A shared Task as each host has it, and as the relay does."""

from host_agent.link.identity import load_keys
from shared.codec import Malformed, decode
from shared.envelope import unseal
from shared.feed import Grant, RecordAddress, open_record
from shared.keys import Purpose
from shared.roster import Roster
from tests.support.direct import ask, sql

TASK = "parser"


def share(owner, role, task=TASK, **args):
    return ask(owner, "task_share", name=task, role=role, user="alice", **args)["token"]


def write(host, name, text, task=TASK, **args):
    operation = "note_edit" if name in notes(host, task) else "note_add"
    return ask(host, operation, name=name, body=text.encode(), task=task, **args)


def notes(host, task=TASK):
    return {note["name"]: note["text"] for note in ask(host, "note_list", task=task)}


def artifacts(host, task=TASK):
    names = [each["name"] for each in ask(host, "artifact_list", task=task)]
    return {name: ask(host, "artifact_show", name=name, task=task)["text"] for name in names}


def agents(host):
    return {agent["name"]: agent for agent in ask(host, "list")}


def people(host, task=TASK):
    return {
        each["user"]: (each["role"], each["state"]) for each in ask(host, "task_show", name=task)["shares"]
    }


def roster_of(host):
    return Roster(entry for (entry,) in sql(host.home, "SELECT entry FROM roster ORDER BY position"))


def at_relay(redis, owner):
    """Every record of an account's feeds, as whoever has the relay sees it: feed, host, key and value."""
    for name in redis.command("KEYS", f"*{{{roster_of(owner).account}}}:feed:*:values"):
        for field, value in redis.command("HGETALL", name).items():
            yield name.decode().split(":")[-2], field[:32].decode(), field[32:].decode(), value


def keys_given(redis, owner, guest):
    keys, roster = load_keys(str(guest.home / "keys.json")), roster_of(owner)
    return [
        decode(unseal(Purpose.SHARE, value, sender=roster.members[host].keys, receiver=keys), Grant)
        for _, host, key, value in at_relay(redis, owner)
        if key == f"grant:{keys.host_id}"
    ]


def readable(redis, owner, grants):
    """All that those keys open, in whichever feed."""
    roster, found = roster_of(owner), []
    for feed, host, key, value in at_relay(redis, owner):
        for grant in grants:
            try:
                place = RecordAddress(roster.account, host, feed, key)
                found.append(open_record(place, value, grant, roster.members[host].keys.signing))
            except Malformed:
                continue
    return b"\n".join(found).decode(errors="replace")
