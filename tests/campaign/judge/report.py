"""A campaign's result: what it put through, what struck, what the checker found, and whether that passes."""

from collections import Counter

from msgspec import to_builtins

from shared.limits import MAX_TYPED_BODY
from tests.campaign.facts import Facts, host_of, is_person
from tests.campaign.judge.checker import SORTS, check, idle_lanes

_SHOWN = 20


def summarise(facts: Facts, *, kinds, messages, faults):
    """The last three are what was asked for."""
    verdict, accepted = check(facts), [sent for sent in facts.sent if sent.id]
    struck = Counter(dict.fromkeys(kinds, 0))
    struck.update(fault.kind for fault in _amid_traffic(facts))
    received = {copy.label for copy in facts.received}
    across = [sent for sent in accepted if host_of(sent.sender) != host_of(sent.receiver)]
    copies = [fault for fault in facts.faults if fault.kind in ("clone", "snapshot")]
    shortfalls = [f"{kind} never struck" for kind, count in struck.items() if not count]
    shortfalls += [f"the {each.kind} of {each.place} was not noticed" for each in copies if not each.noticed]
    shortfalls += [
        "nothing from {} reached {} after the last fault".format(*lane) for lane in idle_lanes(facts)
    ]
    shortfalls += [f"only {len(accepted)} messages were accepted"] * (len(accepted) < messages)
    shortfalls += [f"only {struck.total()} faults struck"] * (struck.total() < faults)
    return {
        "passed": not (verdict.findings or shortfalls or facts.mishaps),
        "seed": facts.seed,
        "messages": len(accepted),
        "faults": struck.total(),
        "traffic": dict(Counter(sent.kind for sent in accepted))
        | {
            "across hosts": len(across),
            "across hosts, and received": sum(sent.label in received for sent in across),
            "from people": sum(is_person(sent.sender) for sent in accepted),
            "too long to type": sum(sent.size > MAX_TYPED_BODY for sent in accepted),
            "sent again by key": sum(sent.tries > 1 for sent in accepted),
            "cancels asked for": sum(sent.cancelled for sent in accepted),
            "statuses seen": len(facts.seen),
        },
        "struck": dict(struck),
        "outcomes": dict(sorted(verdict.outcomes.items())),
        "unconfirmed": verdict.unconfirmed,
        "broken": dict.fromkeys(SORTS, 0) | Counter(finding.sort for finding in verdict.findings),
        "findings": to_builtins(verdict.findings),
        "problems": shortfalls + facts.mishaps,
    }


def _amid_traffic(facts):
    """The faults during which some message had been sent, and was not yet received or given up."""
    ends = {seen.id: seen.answered for seen in reversed(facts.seen) if seen.status == "not_delivered"}
    arrivals = {copy.label: copy.time for copy in facts.received}
    flights = [(sent.time, arrivals.get(sent.label) or ends.get(sent.id, sent.time)) for sent in facts.sent]
    for fault in facts.faults:
        if any(start <= fault.ended and fault.began <= end for start, end in flights):
            yield fault


def render(summary):
    titles = {
        "traffic": "Traffic",
        "struck": "Faults that struck with messages in flight",
        "outcomes": "How messages ended",
        "unconfirmed": "Ever unconfirmed, by the fault that explains it",
        "broken": "Broken promises",
    }
    lines = []
    for key, title in titles.items():
        lines += [title, *(f"  {name:32}{count:7}" for name, count in summary[key].items()), ""]
    lines += [f"{each['sort']}: {each['label']}: {each['what']}" for each in summary["findings"][:_SHOWN]]
    lines += summary["problems"]
    result = "Passed" if summary["passed"] else "FAILED"
    lines.append(
        f"{result}: {summary['messages']} messages through {summary['faults']} faults, "
        f"with seed {summary['seed']}, in {summary['seconds']} s."
    )
    return "\n".join(lines)
