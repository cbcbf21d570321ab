"""From a key in a person's window to its echo there, through `attach` and through tmux."""

import os
import select
import time
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from tests.benchmarks.measuring import Result, interleave, percentile, within
from tests.benchmarks.rows._terminals import Tmux, window
from tests.support.hosts import Host
from tests.support.servers import PATIENCE

# In raw mode the echo is the program's own, as an agent's is.
ECHOER = ["sh", "-c", "stty raw -echo; printf ready; exec cat"]
KEY = b"%"  # in no escape sequence
PAUSE = 0.04  # so that each window gets a quick typist's twelve keys a second


def measure(folder, quick):
    with ExitStack() as stack:
        host = stack.enter_context(closing(Host(folder, "laptop")))
        host.json("start", "echoer", "--kind", "generic", "--", *ECHOER)
        tmux = stack.enter_context(closing(Tmux(folder, *ECHOER)))
        windows = [
            stack.enter_context(window(host.command("attach", "echoer"), host.env)),
            stack.enter_context(window([*tmux.command, "attach"], tmux.env)),
        ]
        for each in windows:
            read_until(each, b"ready")
        ours, theirs = interleave(40 if quick else 200, *(partial(time_key, each) for each in windows))
    note = f"95th percentiles: {percentile(ours, 95):.2f} and {percentile(theirs, 95):.2f} ms"
    what = "a key's echo through `attach`"
    yield Result(what, median(ours), "ms", tmux.version, median(theirs), within(1, "ms"), note)


def time_key(master):
    time.sleep(PAUSE)
    while select.select([master], [], [], 0)[0]:  # such as a redraw, which has the earlier keys
        os.read(master, 65536)
    began = time.perf_counter()
    os.write(master, KEY)
    read_until(master, KEY)
    return (time.perf_counter() - began) * 1000


def read_until(master, expected):
    seen = b""
    while expected not in seen:
        assert select.select([master], [], [], PATIENCE)[0], seen
        seen += os.read(master, 65536)
