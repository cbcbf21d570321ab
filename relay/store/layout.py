"""One node's view of a Cluster, from CLUSTER NODES: the primaries, and the slots of each."""

from binascii import crc_hqx

from msgspec import Struct

from relay.store.location import Address

SLOTS = 16384


class Primary(Struct, frozen=True):
    id: str
    address: Address  # by host name if it announces one, for that is what its certificate will have
    ip: str
    failed: bool
    slots: tuple[range, ...]


class Layout(Struct, frozen=True):
    primaries: dict[str, Primary]
    # Whoever gains slots raises its configuration epoch, and is the first to know. So the latest view is
    # the one with the highest epoch, and among those the one whose own node has the highest.
    recency: tuple[int, int]

    def owner(self, key: str | bytes) -> Primary | None:
        slot = slot_of(key.encode() if isinstance(key, str) else key)
        for primary in self.primaries.values():
            if any(slot in slots for slots in primary.slots):
                return primary
        return None

    def replaces(self, id: str, before: "Layout") -> bool:
        """Whether that node is no primary any more, or has lost all its slots to one that was none."""
        if id not in self.primaries:
            return True
        had = before.primaries[id].slots if id in before.primaries else ()
        return any(it.slots == had != () and it.id not in before.primaries for it in self.primaries.values())

    def at(self, endpoint: str) -> Primary | None:
        """The primary that a redirection names."""
        host, _, port = endpoint.rpartition(":")
        for primary in self.primaries.values():
            if str(primary.address.port) == port and host in (primary.ip, primary.address.host):
                return primary
        return None


def slot_of(key: bytes) -> int:
    """Only a key's hash tag counts, if it has one."""
    tag, closed, _ = key.partition(b"{")[2].partition(b"}")
    return crc_hqx(tag if tag and closed else key, 0) % SLOTS


def parse_layout(text: bytes, asked: Address) -> Layout:
    primaries, highest, own = {}, 0, 0
    for entry in text.decode(errors="replace").splitlines():
        id, endpoint, flag_list, _, _, _, epoch, _, *slot_list = entry.split()
        flags = set(flag_list.split(","))
        slots = tuple(_range(word) for word in slot_list if not word.startswith("["))
        # A primary that has been replaced stays in the list, as failed and without slots.
        if "master" not in flags or (not slots and flags & {"fail", "handshake", "noaddr"}):
            continue
        numbers, _, names = endpoint.partition(",")
        ip, _, port = numbers.partition("@")[0].rpartition(":")
        host = names.partition(",")[0] or ip or asked.host  # a node that is alone doesn't know its address
        primaries[id] = Primary(id, Address(host, int(port)), ip, "fail" in flags, slots)
        highest = max(highest, int(epoch))
        own = int(epoch) if "myself" in flags else own
    return Layout(primaries, (highest, own))


def _range(word: str) -> range:
    first, _, last = word.partition("-")
    return range(int(first), int(last or first) + 1)
