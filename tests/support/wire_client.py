"""A bare client of the wire protocol: it plays a host, honest or not, without any of the host's code."""

import asyncio
import itertools
import time

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from shared import limits, wire
from shared.codec import pack
from shared.envelope import read_header, seal
from shared.keys import HostKeys, Purpose, Signer, new_seed
from shared.names import new_id
from shared.roster import HostAdded, HostRevoked, InviteOpened, Roster, entry_hash, sign_entry
from shared.tokens import InviteToken, SignupToken
from shared.urls import CONNECT_PATH, origin_of
from tests.support.servers import PATIENCE

BRIEF = 3000  # a lifetime that is long enough for an envelope to be stored on a busy machine


def now() -> int:
    return time.time_ns() // 1_000_000


async def patiently(work):
    async with asyncio.timeout(PATIENCE):
        return await work


async def eventually(condition):
    """Poll `condition`, which may be a coroutine function, until it returns something true."""
    async with asyncio.timeout(PATIENCE):
        while not (result := await found if asyncio.iscoroutine(found := condition()) else found):
            await asyncio.sleep(0.02)
    return result


class Connection:
    """`pushes` keeps every pushed frame with its blob, in order. `Entries` also go into `roster`."""

    def __init__(self, socket, url, roster):
        self.socket = socket
        self.origin = origin_of(url)
        self.roster = roster
        self.pushes = []
        self._refs = itertools.count(1)
        self._answers = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url, roster=None, **options):
        socket = await connect(
            url + CONNECT_PATH, max_size=limits.MAX_FRAME, proxy=None, open_timeout=PATIENCE, **options
        )
        connection = cls(socket, url, Roster() if roster is None else roster)
        connection.hello = await connection.pushed(wire.Hello)
        return connection

    async def start(self, frame, blob=b"") -> asyncio.Future:
        frame.ref = next(self._refs)
        answer = self._answers[frame.ref] = asyncio.get_running_loop().create_future()
        await self.socket.send(pack(frame, blob))
        return answer

    async def ask(self, frame, blob=b""):
        return await patiently(await self.start(frame, blob))

    async def submit(self, envelope, tracked=True, chunk=limits.CHUNK):
        request = wire.Submit(tracked=tracked)
        answer = await self.start(request, envelope[:chunk])
        for start in range(chunk, len(envelope), chunk):
            await self.socket.send(pack(wire.Chunk(transfer=request.ref), envelope[start : start + chunk]))
        return await patiently(answer)

    def all(self, kind):
        return [frame for frame, _ in self.pushes if isinstance(frame, kind)]

    async def pushed(self, kind, matching=lambda frame: True):
        return (await eventually(lambda: [frame for frame in self.all(kind) if matching(frame)]))[0]

    def delivered(self) -> list[bytes]:
        """The envelopes that have arrived whole, in the order of their last chunks."""
        whole, parts = [], {}
        for frame, blob in self.pushes:
            if isinstance(frame, wire.Deliver | wire.Chunk):
                parts.setdefault(frame.transfer, []).append(blob)
                if sum(map(len, parts[frame.transfer])) == read_header(parts[frame.transfer][0])[1]:
                    whole.append(b"".join(parts.pop(frame.transfer)))
        return whole

    async def deliveries(self, count) -> list[bytes]:
        await eventually(lambda: len(self.delivered()) >= count)
        return self.delivered()

    async def ended(self) -> wire.Refusal | None:
        """Wait for the relay to close the connection, and return the reason that it gave."""
        await patiently(asyncio.shield(self._reader))
        return next(iter(self.all(wire.Refusal)), None)

    async def close(self):
        self.socket.transport.abort()
        await self._reader

    async def _read(self):
        try:
            async for data in self.socket:
                frame, blob = wire.read_response(data)
                if isinstance(frame, wire.Entries):
                    assert frame.start <= len(self.roster), "the relay skipped entries"
                    for raw in frame.entries[len(self.roster) - frame.start :]:
                        self.roster.append(raw)
                if not frame.ref:
                    self.pushes.append((frame, bytes(blob)))
                elif not (answer := self._answers.pop(frame.ref)).cancelled():
                    answer.set_result(frame)
        except ConnectionClosed:
            pass
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result(None)


class Host:
    """Keys and a roster. `link` is its latest connection."""

    def __init__(self, name, **dial_options):
        self.name = name
        self.keys = HostKeys.generate()
        self.id = self.keys.host_id
        self.instance = new_id()
        self.roster = Roster()
        self.url = self.link = self.admission = self.welcome = None
        self.connections = []
        self._dial_options = dial_options

    async def dial(self, url=None) -> Connection:
        self.url = url or self.url
        self.link = await Connection.open(self.url, self.roster, **self._dial_options)
        self.connections.append(self.link)
        return self.link

    def first_entry(self, token: SignupToken) -> bytes:
        entry = HostAdded(previous=None, time=0, name=self.name, keys=self.keys.public, signup=token.id.hex())
        return sign_entry(entry, self.keys.signer)

    async def create(self, token: SignupToken):
        entry = self.first_entry(token)
        answer = await (await self.dial(token.url)).ask(wire.Create(ticket=token.ticket, entry=entry))
        if isinstance(answer, wire.Admitted) and not self.roster:
            self.roster.append(entry)
        return answer

    async def peek(self, token: InviteToken):
        link, account, invite = await self.dial(token.url), token.account.hex(), token.invite.hex()
        challenge = wire.challenge(link.hello.nonce, account, invite, link.origin)
        signature = Signer(token.seed).sign(Purpose.PEEK, challenge)
        return await link.ask(
            wire.Peek(account=account, invite=invite, origin=link.origin, signature=signature)
        )

    async def join(self, token: InviteToken):
        """After `peek`."""
        entry = HostAdded(
            previous=self.roster.head.hash,
            time=0,
            name=self.name,
            keys=self.keys.public,
            invite=token.invite.hex(),
        )
        raw = sign_entry(entry, Signer(token.seed))
        answer = await self.link.ask(wire.Join(position=len(self.roster), entry=raw))
        if isinstance(answer, wire.Ok):
            self.roster.append(raw)
        return answer

    async def try_login(self, signer=None, **changes):
        """On the connection that it has."""
        fields = {
            "protocol": wire.PROTOCOL,
            "account": self.roster.account,
            "host": self.id,
            "origin": self.link.origin,
            "head": self.roster.head,
            "instance": self.instance,
        } | changes
        challenge = wire.challenge(self.link.hello.nonce, fields["account"], fields["host"], fields["origin"])
        fields.setdefault("signature", (signer or self.keys.signer).sign(Purpose.LOGIN, challenge))
        answer = await self.link.ask(wire.Login(**fields))
        if isinstance(answer, wire.Welcome):
            self.welcome, self.admission = answer, answer.admission
        return answer

    async def login(self, url=None, **changes) -> wire.Welcome:
        """On a new connection, and until its backlog has come."""
        await self.dial(url)
        answer = await self.try_login(**changes)
        assert isinstance(answer, wire.Welcome), answer
        await self.link.pushed(wire.CaughtUp)
        return answer

    async def restore(self, start=0):
        for first in range(start, len(self.roster), limits.ROSTER_PAGE):
            page = self.roster.entries[first : first + limits.ROSTER_PAGE]
            request = wire.Restore(
                account=self.roster.account, admission=self.admission, start=first, entries=page
            )
            if not isinstance(answer := await self.link.ask(request), wire.Ok):
                break
        return answer

    def sign(self, kind, **fields) -> bytes:
        return sign_entry(
            kind(previous=self.roster.head.hash, time=0, by=self.id, **fields), self.keys.signer
        )

    async def append(self, raw):
        return await self.link.ask(wire.Append(position=len(self.roster), entry=raw))

    async def invite(self, lifetime=limits.INVITE_TTL) -> InviteToken:
        await self.link.ask(wire.Sync())
        seed = new_seed()
        raw = self.sign(InviteOpened, key=Signer(seed).public, expires=now() + lifetime)
        assert isinstance(answer := await self.append(raw), wire.Ok), answer
        return InviteToken(self.url, bytes.fromhex(self.roster.account), bytes.fromhex(entry_hash(raw)), seed)

    async def revoke(self, other):
        await self.link.ask(wire.Sync())
        assert isinstance(answer := await self.append(self.sign(HostRevoked, host=other.id)), wire.Ok), answer

    def envelope(self, to, body=b"hello", lifetime=limits.HOUR, purpose=Purpose.MAIL) -> bytes:
        return seal(
            purpose,
            body,
            sender=self.keys,
            receiver=to.keys.public,
            id=new_id(),
            deadline=now() + lifetime,
            head=self.roster.head,
        )

    async def send(self, to, body=b"hello", lifetime=limits.HOUR) -> bytes:
        envelope = self.envelope(to, body, lifetime)
        assert isinstance(answer := await self.link.submit(envelope), wire.Stored), answer
        return envelope

    async def claim(self, envelope, token="0" * 32) -> wire.ClaimResult:
        header = read_header(envelope)[0]
        return (await self.link.ask(wire.Claim(sender=header.sender, id=header.id, token=token))).result

    async def fates(self, *envelopes) -> list[wire.Fate]:
        return (await self.link.ask(wire.Query(envelopes=sent(*envelopes)))).fates

    def session_of(self, other):
        """As the relay last told this host."""
        return self.link.all(wire.Presence)[-1].hosts[other.id].session

    async def see_off(self, other):
        """Close the other's connections, and wait until the relay has noticed."""
        await other.close()
        await eventually(lambda: not self.session_of(other))

    async def close(self):
        for connection in self.connections:
            await connection.close()


def sent(*envelopes) -> list[wire.SentEnvelope]:
    headers = [read_header(envelope)[0] for envelope in envelopes]
    return [wire.SentEnvelope(header.receiver, header.id, header.deadline) for header in headers]
