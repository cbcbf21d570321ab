"""Ways to falsify a real run's facts, each with the sort of finding that it must cause."""

from msgspec.structs import replace

from tests.campaign.facts import Fault, Seen, host_of

PLANTS = {}


class Scene:
    """Two notices of one lane between hosts, both delivered with no doubt, in facts that may be changed."""

    def __init__(self, facts):
        self.facts = facts
        doubted = {seen.id for seen in facts.seen if seen.status in ("unconfirmed", "not_delivered")}
        copies, lanes = {copy.label: copy for copy in facts.received}, {}
        for sent in reversed(facts.sent):
            is_plain = sent.kind == "notice" and sent.label in copies and not sent.cancelled
            if is_plain and sent.id not in doubted and host_of(sent.sender) != host_of(sent.receiver):
                if later := lanes.get((sent.sender, sent.receiver)):
                    self.sent, self.copy, self.earlier_copy = later, copies[later.label], copies[sent.label]
                    break
                lanes[sent.sender, sent.receiver] = sent
        # It moves to after all that really happened, so that no real fault explains what is planted.
        self.now = max(seen.answered for seen in facts.seen) + 1000
        facts.logins += [(host, self.now - 1) for host, _ in list(facts.logins)]
        self.sent.time = self.now
        facts.received.remove(self.copy)
        facts.received.append(self.copy)
        self.show("delivered")

    def show(self, *statuses, reason=None):
        """Replace what its sender saw."""
        self.facts.seen = [seen for seen in self.facts.seen if seen.id != self.sent.id]
        for status in statuses:
            self.now += 100
            when = {"asked": self.now, "answered": self.now + 1}
            self.facts.seen.append(Seen(id=self.sent.id, status=status, reason=reason, **when))
        return self

    def withhold(self):
        self.facts.received.remove(self.copy)
        return self

    def strike(self, kind, place, after=1):
        began = self.sent.time + after
        when = {"began": began, "ended": began + 1}
        self.facts.faults.append(Fault(kind=kind, place=place, **when, restored=kind == "snapshot"))
        return self


def plant(sort):
    return lambda falsify: PLANTS.setdefault(falsify.__name__, (sort, falsify))


@plant(None)
def nothing(scene):
    scene.show("pending", "queued", "delivered")


@plant(None)
def delivered_in_a_slow_answer(scene):
    quick, slow = scene.show("collected", "delivered").facts.seen[-2:]
    slow.asked = quick.asked - 1


@plant(None)
def unconfirmed_by_a_kill_that_fits(scene):
    scene.show("unconfirmed", reason="interrupted").strike("kill_holder", scene.sent.receiver)


@plant("lost")
def queued_for_ever(scene):
    scene.withhold().show("queued")


@plant("lost")
def queued_for_ever_at_a_cloned_host(scene):
    scene.withhold().show("queued").strike("clone", host_of(scene.sent.receiver))


@plant("twice")
def typed_again(scene):
    scene.facts.received.append(replace(scene.copy))


@plant("twice")
def typed_by_both_copies_of_a_cloned_host(scene):
    scene.strike("clone", host_of(scene.sent.receiver))
    scene.facts.received.append(replace(scene.copy, by_clone=True))


@plant("twice")
def typed_again_after_a_snapshot(scene):
    scene.strike("snapshot", host_of(scene.sent.receiver))
    scene.facts.received.append(replace(scene.copy))


@plant("false_status")
def delivered_but_received_by_neither_copy_of_a_cloned_host(scene):
    scene.withhold().show("delivered").strike("clone", host_of(scene.sent.receiver))


@plant("out_of_order")
def overtaken(scene):
    scene.facts.received.remove(scene.earlier_copy)
    scene.facts.received.append(scene.earlier_copy)


@plant("invented")
def never_sent(scene):
    scene.facts.received.append(replace(scene.copy, label="unheard-of"))


@plant("altered")
def other_text(scene):
    scene.copy.digest = "0" * 16


@plant("altered")
def other_sender(scene):
    scene.copy.sender = "person@nowhere"


@plant("false_status")
def delivered_but_never_received(scene):
    scene.withhold().show("delivered")


@plant("false_status")
def received_but_never_delivered(scene):
    scene.show("collected")


@plant("false_status")
def not_delivered_for_a_moment(scene):
    scene.show("not_delivered", "delivered", reason="expired")


@plant("false_status")
def not_delivered_but_received(scene):
    scene.show("not_delivered", reason="expired")


@plant("false_status")
def cancelled_by_nobody(scene):
    scene.withhold().show("not_delivered", reason="cancelled")


@plant("false_status")
def expired_too_soon(scene):
    scene.facts.message_ttl = 10**6
    scene.facts.sent = [scene.sent]
    scene.facts.received = []
    scene.show("not_delivered", reason="expired")


@plant("false_status")
def went_backwards(scene):
    scene.show("delivered", "collected", "delivered")


@plant("false_status")
def pending_again_though_redis_lost_nothing(scene):
    scene.show("queued", "pending", "delivered")


@plant("false_status")
def replied_by_nobody(scene):
    scene.show("replied")


@plant("false_status")
def rejected_but_received(scene):
    scene.sent.id, scene.sent.rejection = None, "storage_failed"


@plant("unexplained")
def unconfirmed_with_no_fault(scene):
    scene.show("unconfirmed", reason="relay_lost_data")


@plant("unexplained")
def unconfirmed_by_a_fault_of_another_kind(scene):
    scene.show("unconfirmed", reason="relay_lost_data").strike("kill_redis", "redis")


@plant("unexplained")
def unconfirmed_by_a_fault_in_another_place(scene):
    scene.show("unconfirmed", reason="interrupted").strike("kill_holder", scene.sent.sender)


@plant("unexplained")
def unconfirmed_by_a_fault_at_another_time(scene):
    scene.show("unconfirmed", reason="interrupted").strike("kill_holder", scene.sent.receiver, after=-10)


@plant("unexplained")
def unconfirmed_by_a_kill_before_enter(scene):
    scene.sent.receiver = scene.copy.receiver = "another-boxed@elsewhere"
    scene.show("unconfirmed", reason="interrupted").strike("kill_agent_at_paste", scene.sent.receiver)


@plant("unexplained")
def given_up_while_it_could_be_submitted_again(scene):
    scene.facts.message_ttl = 10**6
    scene.facts.sent = [scene.sent]
    scene.facts.received = []
    scene.show("unconfirmed", reason="relay_lost_data").strike("redis_empty", "redis")


@plant("untold")
def failed_request_with_no_notice(scene):
    scene.sent.kind = "request"
    scene.withhold().show("not_delivered", reason="expired")
