"""The five things that a relay can do to a frame, and its best forgery of each sort."""

from msgspec.structs import replace

from host_agent.base.channel import write_frame
from host_agent.base.clock import now
from host_agent.link.grants import grant_key
from shared import envelope, limits, wire
from shared.codec import encode, pack
from shared.feed import Grant, RecordAddress, seal_record
from shared.keys import HostKeys, Purpose, new_seed
from shared.names import new_id
from shared.payloads import PERSON, Control, Correspondent, Letter, Receipt, Segment
from shared.roster import HostAdded, Roster, entry_hash, sign_entry
from shared.status import MessageKind, Reason, Status

TRICKS = ("alter", "replay", "reorder", "withhold", "invent")


class Trick:
    """Plays one on the frames of one shape that a host is sent, or on the first `limit` of them."""

    def __init__(self, name, between, host, shape, forge, limit=None):
        self.touched = []
        self._play = getattr(self, f"_{name}")
        self._between, self._host, self._shape, self._forge, self._limit = (
            between,
            host.id,
            shape,
            forge,
            limit,
        )
        self._held = []
        between.rules[self._host] = self._rule

    def let_go(self):
        """Ends it. What was held back comes now, last first."""
        del self._between.rules[self._host]
        self._between.push(self._host, self._held[::-1]).result()

    def _rule(self, frame, blob):
        if not isinstance(frame, self._shape) or len(self.touched) == self._limit:
            return [(frame, blob)]
        played = self._play(frame, blob)
        self.touched.append((frame, blob))
        return played

    def _alter(self, frame, blob):
        match frame:
            case wire.Entries():
                return [(replace(frame, entries=[flip(raw, 7) for raw in frame.entries]), b"")]
            case wire.Records():
                return [
                    (replace(frame, records=[wire.Record(it.key, flip(it.value, at))]), b"")
                    for it in frame.records
                    for at in spread(it.value)
                ]
        return [(frame, flip(blob, at)) for at in spread(blob)]

    def _replay(self, frame, blob):
        return [(frame, blob), *recording(self._between, self._host, self._shape)]

    def _reorder(self, frame, blob):
        self._held.append((frame, blob))
        return []

    def _withhold(self, frame, blob):
        return []

    def _invent(self, frame, blob):
        return self._forge(frame, blob)


def recording(between, host, *shapes):
    """All that the real relay has ever sent that host, of these shapes."""
    return [(frame, blob) for frame, blob in between.pushed[host] if isinstance(frame, shapes)]


def spread(data):
    return [*range(0, len(data), 23), len(data) - 1]


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


class Forger:
    """It knows all that is public, and even what is in the sealed parts. It only lacks the sender's keys."""

    def __init__(self, sender, receiver):
        self._keys = HostKeys.generate()
        self._keys.host_id = sender.id
        self._receiver = receiver

    def letter(self, agent, text):
        id, deadline = new_id(), now() + limits.HOUR
        letter = Letter(
            id=id,
            deadline=deadline,
            kind=MessageKind.NOTICE,
            sender=Correspondent(PERSON, None, PERSON),
            receiver=Correspondent(agent.card["id"], agent.name, "generic"),
            task="main",
            size=len(text),
            created_at=now(),
            seq=2**52,
        )
        return [(wire.Deliver(), self._seal(Purpose.MAIL, pack(letter, text.encode()), id, deadline))]

    def receipts(self, messages):
        receipts = [Receipt(each["id"], 99, Status.NOT_DELIVERED, Reason.AGENT_GONE) for each in messages]
        return [(wire.Deliver(), self._seal(Purpose.MAIL, pack(Control(receipts))))]

    def answer(self, genuine, result):
        call = envelope.read_header(genuine)[0].id
        segment = pack(Segment(call, 0, answering=True), write_frame({"result": result}, b""))
        return [(wire.Packet(), self._seal(Purpose.CALL, segment, call))]

    def records(self, page, value):
        grant, me = Grant(page.feed, 2**52, new_seed()), self._keys.host_id
        records = [wire.Record(grant_key(self._receiver.id), self._seal(Purpose.GRANT, encode(grant)))]
        for record in page.records:
            place = RecordAddress(self._roster.account, me, page.feed, record.key)
            records.append(
                wire.Record(record.key, seal_record(place, encode(value), grant, 1, self._keys.signer))
            )
        return [(replace(page, records=records), b"")]

    def newcomer(self, page):
        """After a genuine invite, a host of the relay's own that claims it."""
        invite = entry_hash(page.entries[-1])
        added = HostAdded(previous=invite, time=now(), name="mole", keys=self._keys.public, invite=invite)
        return [(replace(page, entries=[*page.entries, sign_entry(added, self._keys.signer)]), b"")]

    @property
    def _roster(self):
        return Roster(self._receiver.entries)

    def _seal(self, purpose, payload, id=None, deadline=None):
        return envelope.seal(
            purpose,
            payload,
            sender=self._keys,
            receiver=self._receiver.keys.public,
            id=id or new_id(),
            deadline=deadline or now() + limits.MINUTE,
            head=self._roster.head,
        )
