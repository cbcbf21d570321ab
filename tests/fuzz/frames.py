"""The framings: the relay's wire, what envelopes hold, the daemon's socket, the holder and the terminal."""

import asyncio
import io
from contextlib import suppress

import orjson

from host_agent.base.channel import Closed, read_frame, write_frame
from host_agent.features.catalog import operations
from host_agent.mail.message import Message
from host_agent.operations.arguments import parse_arguments, parse_request
from host_agent.terminal import stream
from host_agent.terminal.holder import wire as holder
from shared import wire
from shared.codec import Malformed, encode, pack, unpack
from shared.errors import LongwireError
from shared.payloads import PERSON, Control, Correspondent, Letter, Payload, Receipt
from shared.roster import Head
from shared.status import MessageKind, Reason, Status
from tests.fuzz.target import refused, target

ID, HASH = "a" * 32, "b" * 64
LETTER = Letter(
    id=ID,
    deadline=2,
    kind=MessageKind.REQUEST,
    sender=Correspondent(ID, "lead", "claude"),
    receiver=Correspondent(PERSON, None, PERSON),
    task="main",
    size=2,
    created_at=1,
    seq=1,
    after=ID,
)


def _framings(data):
    """As it is, and with a length that fits, which random changes would seldom leave."""
    return data, len(data).to_bytes(4) + data + b"blob"


def _wire_seeds():
    record, sent = wire.Record("card:1", b"value"), wire.SentEnvelope(ID, ID, 5)
    frames = [
        wire.Hello(protocol=1, oldest_protocol=1, nonce=b"nonce", now=1, message_ttl=2),
        wire.Login(
            protocol=1, account=ID, host=ID, origin="o", signature=b"s", head=Head(1, HASH), instance=ID
        ),
        wire.Refusal("retry", "Again.", ref=1),
        wire.Create(b"ticket", b"entry"),
        wire.Peek(ID, HASH, "ws://localhost:80", b"signature"),
        wire.Restore(ID, b"admission", 0, [b"entry"]),
        wire.Presence({ID: wire.HostPresence(1, ID)}),
        wire.Submit(tracked=True, ref=2),
        wire.Chunk(2),
        wire.Claim(ID, ID, ID),
        wire.Claimed(wire.ClaimResult.WON, ID, 3),
        wire.Query([sent]),
        wire.Fates([wire.Fate.WAITING], ID, 3, 4),
        wire.Publish("directory", [record]),
        wire.Records("directory", ID, [record], 1),
    ]
    return [*map(encode, frames), *(pack(frame, b"blob") for frame in frames)]


@target(_wire_seeds)
def relay_wire(data):
    for read in (wire.read_request, wire.read_response):
        for framed in _framings(data):
            try:
                frame, blob = read(framed)
            except Malformed as error:
                pack(wire.Refusal("malformed", str(error)))
            else:
                assert read(pack(frame, blob)) == (frame, blob)


def _payload_seeds():
    receipt = Receipt(ID, 2, Status.NOT_DELIVERED, Reason.EXPIRED, turn=1, lost_reply=ID)
    return [encode(LETTER), encode(Control([receipt], [(ID, 1)], [ID], [LETTER])), pack(LETTER, b"hi")]


@target(_payload_seeds)
def payload(data):
    for framed in _framings(data):
        try:
            found, body = unpack(framed, Payload)
        except Malformed:
            continue
        assert unpack(pack(found, body), Payload) == (found, body)
        if isinstance(found, Letter):
            message = Message.arriving(ID, found, ID)
            assert unpack(pack(message), Message)[0] == message, "it could be stored and never read again"


class _Source:
    def __init__(self, data):
        self._data = io.BytesIO(data)

    async def readexactly(self, n):
        if len(data := self._data.read(n)) < n:
            raise asyncio.IncompleteReadError(data, n)
        return data


def _read_frame(data):
    try:
        read_frame(_Source(data)).send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("it waited for more after the end")


OPERATIONS = operations()


def _socket_seeds():
    requests = [
        {"v": 1, "op": name, "args": {arg.name: arg.default or "x" for arg in operation.args}, "cwd": "/"}
        for name, operation in OPERATIONS.items()
    ]
    return [*map(orjson.dumps, requests), write_frame(requests[0], b"body")]


@target(_socket_seeds)
def daemon_socket(data):
    for framed in (data, len(data).to_bytes(4) + bytes(4) + data):
        with suppress(Closed):
            header, _ = _read_frame(framed)
            try:
                request = parse_request(header)
                args = parse_arguments(OPERATIONS.get(request.op), request, b"")
            except LongwireError as error:
                refused(error, "usage", "unsupported", "too_large")
                continue
            assert args.declaration.name == request.op
            assert vars(args).keys() == {arg.name for arg in args.declared_args}


def _pieces(data):
    """Cut where the data's own bytes say."""
    start = 0
    while start < len(data):
        yield data[start : (start := start + 1 + data[start] % 7)]


def _holder_seeds():
    hello = holder.pack(holder.HELLO, holder.VERSION, holder.GREETING.pack(1, 2, 80, 24))
    return [hello + holder.pack(holder.OUTPUT, 7, b"text") + holder.pack(holder.EXIT, -9)]


@target(_holder_seeds, longest=128)
def holder_wire(data):
    buffer, frames = bytearray(), []
    for piece in _pieces(data):
        buffer += piece
        frames += holder.unpack(buffer)
    assert frames == holder.unpack(bytearray(data))
    assert b"".join(holder.pack(*frame) for frame in frames) + buffer == data


def _output_seeds():
    queries = b"\x1b[6n\x1b[c\x1b]11;?\x1b\\\x1bP+q544e\x1b\\\x1b_Ga=q;\x1b\\\x1b[?2026$p"
    return [queries, stream.window_title("own") + "é日本\x1b[1;31m😀\x1b(B".encode()]


@target(_output_seeds, longest=128)
def terminal_stream(data):
    splitter = stream.Splitter()
    passed = [splitter.feed(piece) for piece in _pieces(data)]
    assert b"".join(passed) == data[: len(data) - splitter.held]
    with suppress(UnicodeDecodeError):
        data.decode()
        assert all(piece.decode(errors="ignore").encode() == piece for piece in passed), "cut in a character"
    query = b"\x1b[?7654321n"
    shown = b"".join(stream.without_queries(splitter.feed(piece)) for piece in _pieces(query))
    assert query not in shown, "a viewer's terminal would answer it, as if a person had typed"
