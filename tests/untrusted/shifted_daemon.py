"""`shifted_daemon.py HOME FILE`: a daemon whose time of day is ahead by the seconds in FILE."""

import sys
import time
from pathlib import Path

from host_agent.daemon.__main__ import main

home, shift_file = sys.argv[1], Path(sys.argv[2])
true_time = time.time_ns


def shifted_time():
    return true_time() + int(float(shift_file.read_text()) * 1e9 if shift_file.exists() else 0)


time.time_ns, time.time = shifted_time, lambda: shifted_time() / 1e9
sys.exit(main(home, True))
