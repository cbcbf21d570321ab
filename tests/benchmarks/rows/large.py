"""The largest message from host to host, and what it does to small ones meanwhile."""

import re
import time
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import cycle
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

        def crowd(pool, offset):
            """The times of small ones, sent for as long as a large one is under way."""
            time.sleep(0.5)
            large, small = pool.submit(reader.time_from_socket, text), []
            time.sleep(GAP * offset)  # so that, over all rounds, every moment is met
            for other in cycle(others):
                if large.done():
                    break
                wait(small[: -BYSTANDERS + 1])  # this agent's last, and all before it
                small.append(pool.submit(other.time_from_socket, text_of(SMALL)))
                time.sleep(GAP)
            large.result()
            return [each.result() for each in small]

        whole, baseline = medians(3 if quick else 7, deliver, seal_and_add, warm_up=1)
        yield Result("16 MiB, host to host", whole, "ms", "sealing it and one XADD", baseline, at_most(5))
        rounds = 4 if quick else 12
        alone = median(other.time_from_socket(text_of(SMALL)) for other in others)
        with ThreadPoolExecutor(1 + BYSTANDERS) as pool:
            meanwhile = [taken for number in range(rounds) for taken in crowd(pool, number / rounds)]
    yield Result(
        "small messages to other agents of that host meanwhile, 99th percentile",
        *(percentile(meanwhile, 99), "ms", "their median with no large one", alone, under(100, "ms")),
        note=f"{len(meanwhile)} messages, median {median(meanwhile):.0f} ms, worst {max(meanwhile):.0f} ms",
    )
