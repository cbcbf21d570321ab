"""A small message from one host's daemon to an idle agent on another, beside what it can't do without."""

import time
from statistics import median

from tests.benchmarks.measuring import Result, at_most, interleave, percentile
from tests.benchmarks.rows._parts import Parts
from tests.benchmarks.rows._sending import SMALL, receivers, text_of, two_hosts

PAUSE = 0.015  # before each sample of either, so that both start on an idle machine


def measure(folder, quick):
    with two_hosts(folder) as (laptop, gpu), Parts(folder) as parts:
        agents = receivers(laptop, gpu, 4)

        def deliver():
            time.sleep(PAUSE)
            return next(agents).time_from_socket(text_of(SMALL))

        def do_parts():
            time.sleep(PAUSE)
            return parts.time(text_of(SMALL).encode())

        times, samples = interleave(50 if quick else 300, deliver, do_parts, warm_up=8)
    each = {part: median(sample[part] for sample in samples) for part in samples[0]}
    yield Result(
        "from the daemon's accepting a message to the other host's agent, median",
        *(median(times), "ms", "the sum of its unavoidable parts", sum(each.values()), at_most(2)),
        note=", ".join(f"{part} {time:.2f} ms" for part, time in each.items()),
    )
    yield Result(
        "its 99th percentile",
        *(percentile(times, 99), "ms", "its median", median(times), at_most(4)),
        note=f"{len(times)} messages of {SMALL} bytes",
    )
