"""What the rows of the benchmark share: their results, and steady ways to time things."""

import math
import time
from dataclasses import asdict, dataclass
from statistics import median


@dataclass(frozen=True)
class Result:
    """One line of the table. `measured` and `baseline` are in the same `unit`."""

    what: str
    measured: float
    unit: str
    beside: str
    baseline: float
    target: "Target | None" = None
    note: str = ""

    @property
    def ratio(self):
        return self.measured / self.baseline if self.baseline else None

    @property
    def met(self):
        return self.target.holds(self.measured, self.baseline) if self.target else None

    def as_json(self):
        target = self.target and self.target.words
        return asdict(self) | {"target": target, "ratio": self.ratio, "met": self.met}


class Target:
    """`holds` takes the measured figure and its baseline."""

    def __init__(self, words, holds):
        self.words = words
        self.holds = holds


def at_most(times):
    return Target(f"at most {times:g}×", lambda measured, baseline: measured <= times * baseline)


def at_least(times):
    return Target(f"at least {times:g}×", lambda measured, baseline: measured >= times * baseline)


def within(margin, unit):
    return Target(f"within {margin:g} {unit}", lambda measured, baseline: measured <= baseline + margin)


def under(limit, unit):
    """Whatever the baseline."""
    return Target(f"under {limit:g} {unit}", lambda measured, _: measured < limit)


def milliseconds(action):
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def interleave(rounds, *samplers, warm_up=3):
    """A list of samples from each. They take turns, so that a slow moment of the machine hits them alike."""
    taken = [[sample() for sample in samplers] for _ in range(warm_up + rounds)]
    return [list(samples) for samples in zip(*taken[warm_up:], strict=True)]


def medians(rounds, *samplers, warm_up=3):
    return [median(samples) for samples in interleave(rounds, *samplers, warm_up=warm_up)]


def percentile(samples, percent):
    """By nearest rank, so it is always a sample that was seen."""
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]
