"""`python -m tests.campaign.stage.daemon CLOCK HOME`: the real daemon, on a wall clock that can be moved.

Linux has no namespace for the wall clock. The file CLOCK holds this host's offset, in nanoseconds.
"""

import importlib
import mmap
import os
import runpy
import sys
import time


def follow(clock):
    with open(clock, "rb") as file:
        offset = memoryview(mmap.mmap(file.fileno(), 8, prot=mmap.PROT_READ)).cast("q")
    true_time = time.time_ns
    time.time_ns = lambda: true_time() + offset[0]
    time.time = lambda: (true_time() + offset[0]) / 1e9


if __name__ == "__main__":
    # A daemon that starts itself again must keep this clock.
    execute, own_command = os.execv, list(sys.orig_argv)
    os.execv = lambda program, _: execute(program, own_command)
    follow(sys.argv.pop(1))
    if os.environ.get("CAMPAIGN_SABOTAGE"):
        importlib.import_module("tests.campaign.stage.sabotage")
    runpy.run_module("host_agent.daemon", run_name="__main__")
