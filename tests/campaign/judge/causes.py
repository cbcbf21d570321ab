"""Which injected fault, if any, explains what a sender was shown. Kind, place and time must all fit."""

from tests.campaign.facts import Facts, Fault, Seen, Sent, host_of, is_person

_LOSES_DATA = ("redis_older", "redis_empty")


class Causes:
    def __init__(self, facts: Facts):
        self._facts = facts
        self._hosts = {host_of(sent.sender) for sent in facts.sent}

    def of_unconfirmed(self, sent: Sent, seen: Seen) -> Fault | None:
        if seen.reason == "relay_lost_data":
            return self.of_forgetting(sent, seen) if self.has_expired(sent, seen) else None
        if seen.reason != "interrupted":
            return None
        host = host_of(sent.receiver)
        if is_person(sent.receiver):  # `inbox` printed it, and the daemon never recorded that
            found = self._during(sent, seen, ("kill_daemon", "upgrade"), host)
        else:
            # A daemon's death is no excuse here: the holder knows how far it got.
            kills = self._all(("kill_holder", "kill_agent"), (sent.receiver,), sent.time, seen.answered)
            found = next((kill for kill in kills if not _is_surely_before_enter(kill)), None)
        return found or self._of_gap(sent, seen)

    def of_forgetting(self, sent: Sent, seen: Seen) -> Fault | None:
        """A loss of Redis's data lasts until the hosts have logged in again, and so learned of it."""
        if host_of(sent.sender) == host_of(sent.receiver):
            return None
        losses = (fault for fault in self._facts.faults if fault.kind in _LOSES_DATA)
        fitting = (fault for fault in losses if fault.began <= seen.answered)
        return next((fault for fault in fitting if sent.time <= self._all_back(fault.began)), None)

    def has_expired(self, sent: Sent, seen: Seen) -> bool:
        """In its own time, or early by a wrong clock."""
        is_due = seen.answered >= sent.time + self._facts.message_ttl - 1
        hosts = (host_of(sent.sender), host_of(sent.receiver))
        return is_due or self._during(sent, seen, ("clock",), *hosts) is not None

    def restore_of(self, host: str, start: float, end: float) -> Fault | None:
        return next(
            (each for each in self._all(("clone", "snapshot"), (host,), start, end) if each.restored), None
        )

    def _of_gap(self, sent, seen):
        """Its receiver goes by the sender's clock to say what was written before a restore."""
        sender, receiver = host_of(sent.sender), host_of(sent.receiver)
        written = 0 if self._find(("clock",), (sender,), sent.time, seen.answered) else sent.time
        return self.restore_of(sender, sent.time, seen.answered) or self.restore_of(
            receiver, written, seen.answered
        )

    def _during(self, sent, seen, kinds, *places):
        return self._find(kinds, places, sent.time, seen.answered)

    def _find(self, kinds, places, start, end):
        return next(self._all(kinds, places, start, end), None)

    def _all(self, kinds, places, start, end):
        for fault in self._facts.faults:
            overlaps = fault.began <= end and start <= fault.ended
            if overlaps and fault.kind.startswith(kinds) and fault.place in places:
                yield fault

    def _all_back(self, moment):
        later = [(host, time) for host, time in self._facts.logins if time > moment]
        return max(min((t for h, t in later if h == host), default=float("inf")) for host in self._hosts)


def _is_surely_before_enter(kill):
    """Enter waits until an input box shows the paste."""
    return kill.kind.endswith("_at_paste") and "-boxed@" in kill.place
