"""`slow_to_end.py FILE ARGS…` runs Python with ARGS, beside a child that makes FILE well after SIGTERM.

That child is like Claude Code, which is still clearing up when its adapter has gone.
"""

import os
import signal
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    if os.fork():
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
        os.execv(sys.executable, [sys.executable, "-I", *sys.argv[2:]])
    os.closerange(0, 3)
    signal.sigwait({signal.SIGTERM})
    time.sleep(0.4)
    Path(sys.argv[1]).touch()
