"""The `longwire send` command, from a wheel, beside the start of the same Python."""

import json
import time
from statistics import median

from tests.benchmarks.measuring import Result, at_most, interleave, milliseconds
from tests.benchmarks.rows._sending import SMALL, installed, receivers, run, text_of, two_hosts

PAUSE = 0.03  # for the last message's receipts to pass


def measure(folder, quick):
    with installed(folder) as programs, two_hosts(folder) as (laptop, gpu):
        agents, whole = receivers(laptop, gpu, 3), []

        def to_the_turn():
            agent, text = next(agents), text_of(SMALL)

            def send():
                began = time.time()
                output = run([programs / "longwire", "send", agent.name, text, "--json"], laptop.env)
                whole.append((time.time() - began) * 1000)
                assert json.loads(output)["status"] != "pending"
                return began, json.loads(output)["id"]

            time.sleep(PAUSE)
            return agent.time(send, text)

        def bare():
            time.sleep(PAUSE)
            return milliseconds(lambda: run([programs / "python", "-c", "pass"], laptop.env))

        turns, starts = interleave(20 if quick else 60, to_the_turn, bare)
    python = ("ms", "python -c pass", median(starts))
    yield Result(
        "the whole `longwire send`, to another host", median(whole[-len(turns) :]), *python, at_most(2.5)
    )
    yield Result("from starting it to the turn of an idle agent there", median(turns), *python, at_most(3))
