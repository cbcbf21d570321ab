"""What is signed, sealed or secret: envelopes, feed records, roster entries, tokens and keys."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from host_agent.link.identity import create_keys, load_keys
from shared import envelope, feed, tokens
from shared.codec import Malformed, encode, split
from shared.errors import LongwireError
from shared.keys import SIGNATURE_SIZE, Forged, HostKeys, PublicKeys, Purpose, Signer, verify
from shared.roster import (
    Head,
    HostAdded,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Roster,
    entry_hash,
    sign_entry,
)
from tests.fuzz.target import as_argument, refused, scratch, target

ASH, ELM = HostKeys(b"a" * 32, b"b" * 32), HostKeys(b"c" * 32, b"d" * 32)
INVITE = Signer(b"e" * 32)
PLACE, GRANT = (
    feed.RecordAddress("account", ASH.host_id, "directory", "key"),
    feed.Grant("directory", 1, b"f" * 32),
)


def _seal(payload):
    ends = {"sender": ASH, "receiver": ELM.public}
    return envelope.seal(Purpose.MAIL, payload, **ends, id="1" * 32, deadline=5, head=Head(1, "2" * 64))


def _unseal(data):
    with suppress(Malformed):
        return envelope.unseal(Purpose.MAIL, data, sender=ASH.public, receiver=ELM)
    return None


def _one_bit_off(whole, data):
    """`data` chooses which."""
    index, bit = divmod(int.from_bytes(hashlib.sha256(data).digest()) % (8 * len(whole)), 8)
    return whole[:index] + bytes([whole[index] ^ 1 << bit]) + whole[index + 1 :]


_genuine_envelope = cache(lambda: _seal(b"payload"))


@target(lambda: [_genuine_envelope(), bytes(split(_genuine_envelope())[0])], "envelope")
def sealed_envelope(data):
    genuine = _genuine_envelope()
    header, rest = split(genuine)
    assert _unseal(data) in (None, b"payload")  # a seed from another run is genuine too
    assert data == header or _unseal(len(data).to_bytes(4) + data + rest) is None
    sealed = _seal(data)
    assert _unseal(sealed) == data
    assert _unseal(_one_bit_off(sealed, data)) is None


def _open_record(record, place=PLACE):
    with suppress(Malformed):
        return feed.open_record(place, record, GRANT, ASH.signer.public)
    return None


_GENUINE_RECORD = feed.seal_record(PLACE, b"value", GRANT, 1, ASH.signer)


@target(lambda: [_GENUINE_RECORD, _GENUINE_RECORD[SIGNATURE_SIZE:]])
def feed_record(data):
    assert data == _GENUINE_RECORD or _open_record(data) is None
    signed = ASH.signer.sign(Purpose.RECORD, encode(PLACE) + data) + data
    assert _open_record(signed) in (None, b"value")
    sealed = feed.seal_record(PLACE, data, GRANT, 2, ASH.signer)
    assert _open_record(sealed) == data
    assert _open_record(_one_bit_off(sealed, data)) is None
    assert _open_record(sealed, msgspec.structs.replace(PLACE, key="other")) is None


@cache
def _log():
    first = sign_entry(
        HostAdded(previous=None, time=1, name="ash", keys=ASH.public, signup="3" * 32), ASH.signer
    )
    opened = InviteOpened(previous=entry_hash(first), time=2, by=ASH.host_id, key=INVITE.public, expires=9)
    return first, sign_entry(opened, ASH.signer)


def _entry_seeds():
    last, by = entry_hash(_log()[-1]), ASH.host_id
    entries = [
        HostAdded(previous=last, time=3, name="elm", keys=ELM.public, invite=last),
        InviteOpened(previous=last, time=3, by=by, key=ELM.signer.public, expires=9),
        InviteCancelled(previous=last, time=3, by=by, invite=last),
        HostRevoked(previous=last, time=3, by=by, host=by),
    ]
    return [*map(encode, entries), _log()[0][SIGNATURE_SIZE:]]


_roster = cache(lambda: Roster(_log()))


@target(_entry_seeds)
def roster_entry(data):
    """Unsigned, signed by a stranger, and signed by each key that has a say."""
    for signer in (None, ELM.signer, ASH.signer, INVITE):
        raw = signer.sign(Purpose.ROSTER, data) + data if signer else data
        for before in (_roster(), Roster()):
            try:
                entry = before.check(raw)
            except Malformed:
                continue
            if before:
                assert signer is (INVITE if isinstance(entry, HostAdded) else ASH.signer)
            with suppress(Malformed):
                before.check(_one_bit_off(raw, data))
                raise AssertionError("a changed entry was accepted")
            after = Roster([*before.entries, raw])
            assert len({member.name for member in after.active()}) == len(after.active())
            with suppress(Malformed):
                after.check(raw)
                raise AssertionError("an entry was accepted twice")


def _token_seeds():
    made = [
        tokens.SignupToken("wss://relay.example.com", b"i" * 16, b"ticket"),
        tokens.InviteToken("ws://127.0.0.1:8470", b"a" * 16, b"i" * 32, b"s" * 32),
    ]
    return [*(tokens.format_token(each).encode() for each in made), *map(msgspec.msgpack.encode, made)]


def _parse_token(text):
    try:
        return tokens.parse_token(text)
    except LongwireError as error:
        return refused(error, "invalid_token")


@target(_token_seeds)
def token(data):
    """As pasted, and as the content of a token whose checksum is right."""
    for text in (as_argument(data), "lw1_" + tokens._base32(data + tokens._checksum(data))):
        if parsed := _parse_token(text):
            written = tokens.format_token(parsed)
            assert _parse_token(f' "{written.upper()}"\r\n') == parsed
            assert _parse_token(as_argument(_one_bit_off(written.encode(), data))) in (None, parsed)


@target(lambda: [ASH.public.signing + ASH.public.sealing, (1).to_bytes(32, "little") + bytes(32)])
def public_keys(data):
    keys = PublicKeys(data[:32].ljust(32, b"\0"), data[32:64].ljust(32, b"\0"))
    try:
        keys.check()
    except Malformed:
        return
    assert keys.seal(b"text", b"info")
    # The second is the signature that holds for a key of small order.
    for signature in (data[64:], (1).to_bytes(64, "little")):
        with suppress(Forged):
            verify(keys.signing, Purpose.LOGIN, data, signature)
            raise AssertionError("a signature that nobody made holds")


def _key_file_seeds():
    create_keys(path := str(scratch() / "keys.json"))
    return [Path(path).read_bytes()]


@target(_key_file_seeds)
def key_file(data):
    (path := scratch() / "keys.json").write_bytes(data)
    try:
        keys = load_keys(str(path))
    except LongwireError as error:
        refused(error, "storage_failed")
    else:
        assert keys, "a damaged file must not pass for a missing one, which is replaced"
        keys.public.check()
