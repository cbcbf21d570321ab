"""Plays stories: `python -m tests.properties FIRST_SEED COUNT`. It prints the steps of any that fails."""

import contextlib
import io
import logging
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests.properties.simulation import fix_hash_seed
from tests.properties.stepped_redis import redis_server
from tests.properties.story import play


def main(first, count):
    logging.root.addHandler(logging.NullHandler())
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder, redis_server(folder) as server:
        for seed in range(first, first + count):
            try:
                with tempfile.TemporaryDirectory() as own, contextlib.redirect_stdout(io.StringIO()):
                    totals += play(seed, Path(own), server)
            except AssertionError as error:
                totals["failed"] += 1
                traceback.print_exception(error, limit=0)
    for name, number in sorted(totals.items()):
        print(f"{number:8} {name}")
    return bool(totals["failed"])


fix_hash_seed()
sys.exit(main(*map(int, sys.argv[1:])))
