"""Reading the end of a huge history, beside the end of a small one."""

import tracemalloc
from functools import partial

from host_agent.kind_support.transcripts.reader import read_transcript
from host_agent.kinds.adapters import ADAPTERS
from tests.benchmarks.measuring import Result, medians, milliseconds, under
from tests.kinds.histories import write_history

READERS = ("claude", "codex", "gemini", "opencode", "aider")
SESSION = "11111111-1111-4111-8111-111111111111"


def measure(folder, quick):
    times, peaks = [], []
    for reader in READERS:
        reads = [last_50(reader, folder / f"{reader}-{count}", count) for count in (2000, 50)]
        times.append(medians(3 if quick else 9, *(partial(milliseconds, read) for read in reads)))
        peaks.append([peak_mebibytes(read) for read in reads])
    what, beside = "the last 50 entries of 200 MB, for the worst kind", "those of 5 MB"
    for (huge, small), unit, target in ((max(times), "ms", 1000), (max(peaks), "MiB", 50)):
        yield Result(what, huge, unit, beside, small, under(target, unit))


def last_50(reader, folder, count):
    folder.mkdir()
    exchanges = ((f"q{number}", "x" * 100_000, f"a{number}") for number in range(count))
    return partial(
        read_transcript, ADAPTERS[reader].transcript, write_history(reader, folder, SESSION, exchanges)[1], 50
    )


def peak_mebibytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
