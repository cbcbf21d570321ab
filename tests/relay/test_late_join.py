"""`Restore` brings back what Redis lost. It is no way round an invite's expiry."""

from relay.store import keys
from shared import wire
from shared.keys import Signer
from shared.roster import HostAdded, sign_entry


async def test_only_a_member_can_restore_a_join_on_an_invite_that_has_expired(world, relay, redis_server):
    laptop, stolen = await world.account(relay, "laptop", "stolen")
    token, newcomer = await laptop.invite(-1), world.host("newcomer")
    await laptop.revoke(stolen)
    fields = {"name": "newcomer", "keys": newcomer.keys.public, "invite": token.invite.hex()}
    join = sign_entry(HostAdded(previous=laptop.roster.head.hash, time=0, **fields), Signer(token.seed))
    restore = wire.Restore(laptop.roster.account, stolen.admission, len(laptop.roster), [join])

    await stolen.dial()
    assert (await stolen.try_login()).code == "host_revoked"
    assert getattr(await stolen.link.ask(restore), "code", None) == "not_allowed"

    # A member that holds the entry saw it accepted in time, so Redis has lost it.
    await laptop.dial()
    laptop.roster.append(join)
    assert (await laptop.try_login()).code == "roster_behind"
    assert isinstance(await laptop.link.ask(restore), wire.Ok)

    # Into an empty Redis any host restores it, even if the connection broke between the invite and the join.
    await laptop.close()
    redis_server.command("DEL", *redis_server.command("KEYS", keys.of(laptop.roster.account, "*")))
    for start, entries in ((0, laptop.roster.entries[:-1]), (len(laptop.roster) - 1, [join])):
        request = wire.Restore(laptop.roster.account, laptop.admission, start, entries)
        assert isinstance(await (await newcomer.dial(relay.url)).ask(request), wire.Ok)
