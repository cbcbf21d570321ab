"""Tickets, invites and logins."""

import asyncio

import msgspec
import pytest

from relay.tickets import TicketIssuer
from shared import limits, wire
from shared.codec import pack
from shared.keys import HostKeys, new_seed
from shared.roster import Head, HostRevoked, InviteCancelled, InviteOpened
from shared.tokens import parse_token
from tests.support.wire_client import now


def refused(answer, code, saying=""):
    return isinstance(answer, wire.Refusal) and answer.code == code and saying in answer.message


async def test_a_ticket_creates_one_account_and_repeating_it_is_harmless(world, relay):
    token, owner = parse_token(relay.invite()), world.host()
    admitted = await owner.create(token)
    assert await owner.create(token) == admitted
    assert (await owner.login()).admission == admitted.admission
    assert refused(await world.host().create(token), "invalid_token", "already been used")


async def test_of_two_hosts_racing_for_a_ticket_one_wins(world, relay):
    token = world.ticket(relay)
    answers = await asyncio.gather(*(world.host().create(token) for _ in range(2)))
    assert {type(answer) for answer in answers} == {wire.Admitted, wire.Refusal}


async def test_bad_tickets_say_what_is_wrong_and_what_to_do(world, relay):
    good = world.ticket(relay)
    later = good.ticket[:16] + (now() + limits.DAY).to_bytes(6) + good.ticket[22:]
    for token, why in [
        (world.ticket(relay, lifetime=-1), "expired"),
        (TicketIssuer("another relay's secret").issue(relay.url, now() + limits.HOUR), "did not issue"),
        (msgspec.structs.replace(good, ticket=later), "did not issue"),
        (msgspec.structs.replace(good, ticket=b""), "did not issue"),
    ]:
        answer = await world.host().create(token)
        assert refused(answer, "invalid_token", why) and "longwire-relay invite" in answer.message


async def test_a_bad_first_entry_does_not_spend_the_ticket(world, relay):
    token, host = world.ticket(relay), world.host()
    link = await host.dial(relay.url)
    for entry in (b"junk", host.first_entry(world.ticket(relay))):
        assert refused(await link.ask(wire.Create(ticket=token.ticket, entry=entry)), "not_allowed")
    assert isinstance(await host.create(token), wire.Admitted)


async def test_a_host_joins_while_its_inviter_is_offline(world, pair):
    laptop, gpu = pair
    token, newcomer = await laptop.invite(), world.host("pi")
    await laptop.close()
    await newcomer.peek(token)
    assert isinstance(await newcomer.join(token), wire.Ok)
    await newcomer.login()
    await gpu.link.pushed(wire.Entries, lambda _: newcomer.id in gpu.roster.members)


async def test_of_two_hosts_racing_for_an_invite_one_wins(world, pair):
    token, racers = await pair[0].invite(), [world.host("one"), world.host("two")]
    for racer in racers:
        await racer.peek(token)
    answers = await asyncio.gather(*(racer.join(token) for racer in racers))
    assert sum(isinstance(answer, wire.Ok) for answer in answers) == 1
    assert any(refused(answer, "invalid_token", "already been used") for answer in answers)


async def test_a_join_that_was_overtaken_gets_the_newer_entries(world, pair):
    token, newcomer = await pair[0].invite(), world.host("pi")
    await newcomer.peek(token)
    await pair[0].invite()
    assert refused(await newcomer.join(token), "roster_moved")
    assert isinstance(await newcomer.join(token), wire.Ok)


async def test_a_taken_name_leaves_the_invite_open(world, pair):
    token, newcomer = await pair[0].invite(), world.host("gpu")
    await newcomer.peek(token)
    assert refused(await newcomer.join(token), "name_taken", "gpu")
    newcomer.name = "gpu2"
    assert isinstance(await newcomer.join(token), wire.Ok)


async def test_dead_invites_say_why_and_show_no_roster(world, pair):
    laptop, gpu = pair
    expired, cancelled, good, orphaned = [await laptop.invite(life) for life in (-1, 10**6, 10**6)] + [
        await gpu.invite()
    ]
    await laptop.revoke(gpu)
    await laptop.append(laptop.sign(InviteCancelled, invite=cancelled.invite.hex()))
    for token, why in [
        (expired, "expired"),
        (cancelled, "cancelled"),
        (orphaned, "cancelled"),
        (msgspec.structs.replace(good, invite=bytes(32)), "does not know"),
        (msgspec.structs.replace(good, account=bytes(16)), "does not know"),
        (msgspec.structs.replace(good, seed=new_seed()), "does not know"),
    ]:
        stranger = world.host()
        answer = await stranger.peek(token)
        assert refused(answer, "invalid_token", why) and "longwire invite" in answer.message
        assert not stranger.roster


async def test_an_invite_cancelled_after_the_peek_adds_nobody(world, pair):
    laptop, newcomer = pair[0], world.host("pi")
    await newcomer.peek(token := await laptop.invite())
    await laptop.append(laptop.sign(InviteCancelled, invite=token.invite.hex()))
    assert refused(await newcomer.join(token), "invalid_token", "cancelled")


async def test_appending_compares_first_and_is_idempotent(pair):
    laptop, gpu = pair
    position, late = len(gpu.roster), gpu.sign(HostRevoked, host=laptop.id)
    await laptop.invite()
    assert refused(await gpu.link.ask(wire.Append(position=position, entry=late)), "roster_moved")
    assert gpu.roster.entries == laptop.roster.entries
    again = wire.Append(position=position, entry=laptop.roster.entries[position])
    assert isinstance(await laptop.link.ask(again), wire.Ok)
    assert len(laptop.roster) == position + 1


async def test_invalid_entries_are_not_appended(pair):
    laptop, gpu = pair
    length, good = len(laptop.roster), laptop.sign(HostRevoked, host=gpu.id)
    too_long = laptop.sign(InviteOpened, key=gpu.keys.public.signing, expires=now() + 8 * limits.DAY)
    for raw in (b"", bytes(64) + good[64:], too_long):
        assert refused(await laptop.append(raw), "not_allowed")
    await laptop.login()
    assert len(laptop.roster) == length


async def test_a_login_brings_a_long_roster_up_to_date(pair):
    laptop, gpu = pair
    await gpu.close()
    for _ in range(limits.ROSTER_PAGE + 1):
        await laptop.invite()
    await gpu.dial()
    await gpu.try_login()
    assert gpu.roster.entries == laptop.roster.entries


async def test_bad_logins_are_refused_and_show_no_roster(pair):
    laptop, gpu = pair
    length, nothing = len(gpu.roster), Head(0, "0" * 64)
    link = await gpu.dial()
    for changes, code, saying, told in [
        ({"signer": HostKeys.generate().signer, "head": nothing}, "roster_behind", "", 0),
        ({"signer": laptop.keys.signer, "head": nothing}, "roster_behind", "", 0),
        ({"host": "f" * 32, "head": nothing}, "roster_behind", "", 0),
        ({"origin": "wss://elsewhere.example:443"}, "wrong_origin", "--public-url", 0),
        ({"protocol": 0}, "protocol_mismatch", "Upgrade this host", 0),
        ({"protocol": wire.PROTOCOL + 1}, "protocol_mismatch", "Upgrade the relay", 0),
        ({"account": "f" * 32}, "roster_behind", "", 0),
        ({"head": Head(length + 1, "f" * 64)}, "roster_behind", "", length),
        ({"head": Head(length, "f" * 64)}, "roster_forked", "", 0),
    ]:
        answer = await gpu.try_login(**changes)
        assert refused(answer, code, saying) and answer.length == told, changes
    assert not link.all(wire.Entries)
    assert isinstance(await gpu.try_login(), wire.Welcome)


async def test_a_login_holds_for_one_connection_only(pair):
    laptop = pair[0]
    first = await laptop.dial()
    (await laptop.dial()).hello = first.hello
    assert refused(await laptop.try_login(), "roster_behind")


async def test_nothing_is_served_before_login(world, relay):
    link = await world.host().dial(relay.url)
    for request in (wire.Sync(), wire.Follow(feed="agents"), wire.Submit(), wire.Join(position=0, entry=b"")):
        assert refused(await link.ask(request), "not_allowed")


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ("text", "malformed"),
        (b"\xff\xff\xff\xff", "malformed"),
        (pack({"t": "login", "ref": 1}), "malformed"),
        ((40_000).to_bytes(4) + b'{"x":' + b"[" * 39_995, "malformed"),
        (pack(wire.Sync(ref=1), bytes(limits.MAX_FRAME_BEFORE_LOGIN)), "too_large"),
    ],
    ids=["text", "cut", "incomplete", "deep", "large"],
)
async def test_a_bad_frame_ends_the_connection(world, relay, data, code):
    link = await world.host().dial(relay.url)
    await link.socket.send(data)
    assert (await link.ended()).code == code


async def test_a_strangers_large_frame_is_refused_before_all_of_it_has_come(world, relay):
    link = await world.host().dial(relay.url)
    masked_binary = b"\x82\xff" + limits.CHUNK.to_bytes(8) + bytes(4)
    link.socket.transport.write(masked_binary + bytes(limits.MAX_FRAME_BEFORE_LOGIN + 2 * limits.KIB))
    assert (await link.pushed(wire.Refusal)).code == "too_large"


async def test_a_stranger_may_send_any_number_of_frames_within_the_limit(world, relay):
    link = await world.host().dial(relay.url)
    for _ in range(3):
        assert refused(await link.ask(wire.Sync(), bytes(limits.MAX_FRAME_BEFORE_LOGIN - 30)), "not_allowed")


async def test_a_request_of_a_later_protocol_is_unsupported(pair):
    class Teleport(wire.Frame):
        pass

    assert refused(await pair[0].link.ask(Teleport()), "unsupported")
    assert isinstance(await pair[0].link.ask(wire.Sync()), wire.Ok)
