"""The largest message from host to host, and what it does to small ones meanwhile."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from shared.limits import MAX_BODY
from tests.benchmarks.measuring import Result, at_most, medians, milliseconds, percentile, under
from tests.benchmarks.rows._parts import Sealing, durable_redis
from tests.benchmarks.rows._sending import SMALL, Receiver, text_of, two_hosts

BYSTANDERS = 12
GAP = 0.04  # between two small messages, whether or not the last has arrived


def measure(folder, quick):
    with two_hosts(folder) as (laptop, gpu), durable_redis(folder) as store:
        reader, sealing, text = Receiver(laptop, gpu, "reader"), Sealing(), text_of(MAX_BODY)
        others = [Receiver(laptop, gpu, f"other{number}") for number in range(BYSTANDERS)]
        body = text.encode()

        def deliver():
            time.sleep(0.3)
            taken = reader.time_from_socket(text)
            assert Path(re.search(r"in the file (\S+)", reader.heard)[1]).read_bytes() == body
            return taken

        def seal_and_add():
            time.sleep(0.3)
            taken = milliseconds(lambda: store.xadd("mailbox", {"envelope": sealing.seal(body)}))
            store.delete("mailbox")
            return taken

        def crowd(pool):
            """The times of those that were sent while a large one was under way."""
            time.sleep(0.5)
            large, small = pool.submit(reader.time_from_socket, text), []
            for other in others:
                time.sleep(GAP if small else GAP * next(offsets))
                if not large.done():
                    small.append(pool.submit(other.time_from_socket, text_of(SMALL)))
            large.result()
            return [each.result() for each in small]

        whole, baseline = medians(3 if quick else 9, deliver, seal_and_add, warm_up=1)
        yield Result("16 MiB, host to host", whole, "ms", "sealing it and one XADD", baseline, at_most(5))
        rounds = 4 if quick else 20
        offsets = iter(number / rounds for number in range(rounds))  # so that every moment is met
        alone = median(other.time_from_socket(text_of(SMALL)) for other in others)
        with ThreadPoolExecutor(1 + BYSTANDERS) as pool:
            meanwhile = [taken for _ in range(rounds) for taken in crowd(pool)]
    yield Result(
        "small messages to other agents of that host meanwhile, 99th percentile",
        *(percentile(meanwhile, 99), "ms", "their median with no large one", alone, under(100, "ms")),
        note=f"{len(meanwhile)} messages, median {median(meanwhile):.0f} ms",
    )
