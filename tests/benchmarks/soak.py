"""Whether memory, open files and storage level off under steady traffic. Run it with `scripts/soak`.

Two hosts, a relay and Redis run with their usual retentions. After each round of traffic, libfaketime moves
all their clocks on by days, and everything is measured once the hosts have reconnected and pruned.
"""

import argparse
import glob
import os
import platform
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import psutil

from tests.support.direct import ask, sql
from tests.support.hosts import Host
from tests.support.servers import RedisServer, Relay, wait_until
from tests.support.team import Child, wait_for_job

DAYS_A_ROUND = 20
WARM_UP = 6  # rounds, after which the longest retention (90 days) has begun to take effect
MESSAGES = 60  # each way, in a round
# By unit: a rise counts if it is above both this share of the earlier level and this amount.
NOISE = {
    "MiB of memory": (0.02, 1.0),
    "KiB": (0.10, 64),
    "open files": (0, 2),
    "keys": (0.10, 5),
    "rows": (0.10, 5),
}


def halves(samples):
    """The medians of the earlier and the later half."""
    middle = len(samples) // 2
    return statistics.median(samples[:middle]), statistics.median(samples[middle:])


def keeps_growing(samples, unit):
    (earlier, later), (share, amount) = halves(samples), NOISE[unit]
    return later - earlier > max(share * earlier, amount)


def find_libfaketime():
    found = os.environ.get("LIBFAKETIME") or next(
        iter(glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")), None
    )
    return found or sys.exit("Run `apt-get install libfaketime`, or set LIBFAKETIME to libfaketimeMT.so.1.")


class Clock:
    """The wall clock of every process that is started with `env`."""

    def __init__(self, folder):
        self._file, self.days = folder / "clock", 0
        self._file.write_text("+0d")
        self.env = {
            # With libc's allocator: Redis's own reads the clock as it starts, and deadlocks there.
            "LD_PRELOAD": f"{find_libfaketime()} libc.so.6",
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }

    def advance(self, days):
        self.days += days
        (draft := self._file.with_suffix(".new")).write_text(f"+{self.days}d")
        draft.replace(self._file)


def traffic(here, there, number):
    """From one host to new agents of the other, which then end in each of the ways that an agent can."""
    stopped, deleted = (there.start(f"{role}-{there.name}-{number}") for role in ("stopped", "deleted"))
    quitter = there.start(f"quitter-{there.name}-{number}", "--exit-after", "1")
    targets = [f"steady-{there.name}", f"steady-{here.name}", stopped.name, deleted.name]
    wait_until(lambda: quitter.name in [each["name"] for each in ask(here, "list")], "the new agents")
    sent = [
        ask(here, "send", target=targets[index % len(targets)], body=os.urandom(500).hex().encode())
        for index in range(MESSAGES)
    ]
    sent.append(ask(here, "send", target=targets[0], body=os.urandom(150_000).hex().encode()))
    for message in sent:
        status = ask(here, "message", id=message["id"], until="delivered", timeout=60)["status"]
        assert status == "delivered", f"a message is {status}"
    ask(here, "send", target=quitter.name, body=b"last words")
    ask(here, "wait", target=quitter.name, until="exited")
    ask(here, "send", target=quitter.name, body=b"this one expires")
    ask(here, "notify", body=b"nobody reads this", join_as="watcher")
    ask(here, "read", target=stopped.name)
    ask(here, "stop", target=stopped.name)
    ask(here, "delete", target=deleted.name, yes=True)


def job(here, there, number):
    child = Child(there, f"child-{number}").delegate_from(here, "--host", there.name)
    child.finish("the result")
    wait_for_job(here, child.job, status="done")
    ask(here, "stop", target=child.name)


def move_on(clock, hosts):
    """A host takes the jump for a sleep, so it reconnects, and then prunes."""
    connections = [host.log.count("connected to ") for host in hosts]
    clock.advance(DAYS_A_ROUND)
    time.sleep(1.5)  # each process reads the clock's file once a second
    for host, before in zip(hosts, connections, strict=True):
        wait_until(lambda h=host, n=before: h.log.count("connected to ") > n, "it to reconnect")
    time.sleep(1.5)
    for host in hosts:
        host.wait_for_relay("connected")


def measure(hosts, relay, redis):
    processes = {host.name: ask(host, "status")["pid"] for host in hosts} | {"relay": relay.process.pid}
    for name, pid in processes.items():
        yield name, "MiB of memory", psutil.Process(pid).memory_info().rss / 2**20
        yield name, "open files", psutil.Process(pid).num_fds()
    for host in hosts:
        tables = [name for (name,) in sql(host.home, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
        yield (
            f"{host.name} database",
            "rows",
            sum(sql(host.home, f"SELECT count(*) FROM {each}")[0][0] for each in tables),
        )
        yield f"{host.name} database", "KiB", (host.home / "longwire.db").stat().st_size / 1024
        yield f"{host.name} agents/", "KiB", size_of(host.home / "agents") / 1024
        yield f"{host.name} home", "KiB", size_of(host.home) / 1024
    yield "Redis", "KiB", redis.command("INFO", "memory")["used_memory"] / 1024
    sizes = (redis.command("MEMORY USAGE", key, "SAMPLES", 0) or 0 for key in redis.command("KEYS", "*"))
    yield "Redis data", "KiB", sum(sizes) / 1024
    yield "Redis", "keys", redis.command("DBSIZE")


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def soak(folder, stack, minutes, settings, warm_up):
    clock = Clock(folder)
    with mock.patch.dict(os.environ, clock.env):
        redis = stack.enter_context(RedisServer(folder))
    relay = stack.enter_context(Relay(folder, redis.url, env=clock.env))
    laptop, gpu = hosts = [Host(folder, name) for name in ("laptop", "gpu")]
    for host in hosts:
        host.write_settings(settings)
        stack.callback(host.close)
        host.json("up", env=clock.env)
    gpu.enroll(laptop.enroll(relay.invite()).invite())
    for host in hosts:
        host.start(f"steady-{host.name}")
    series, rounds, end = defaultdict(list), 0, time.monotonic() + 60 * minutes
    while time.monotonic() < end or rounds < warm_up + 4:
        rounds += 1
        traffic(laptop, gpu, rounds)
        traffic(gpu, laptop, rounds)
        job(laptop, gpu, rounds)
        move_on(clock, hosts)
        samples = list(measure(hosts, relay, redis))
        print(
            f"day {clock.days:4}:", *(f"{value:.0f}" for _, _, value in samples), file=sys.stderr, flush=True
        )
        for name, unit, value in samples if rounds > warm_up else ():
            series[name, unit].append(value)
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{rounds} rounds, {clock.days} days, {rounds * 2 * (MESSAGES + 4)} messages, {rounds * 7} agents")
    return series


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--keep-everything", action="store_true", help="switch retention off, to see it fail")
    options = parser.parse_args()
    settings = "[history]\nkeep = '1000d'\nkeep_agents = '1000d'\n" * options.keep_everything
    warm_up = 0 if options.keep_everything else WARM_UP
    with ExitStack() as stack:
        series = soak(
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            stack,
            options.minutes,
            settings,
            warm_up,
        )
    growing = [key for key, samples in series.items() if keeps_growing(samples, key[1])]
    for (name, unit), samples in series.items():
        earlier, later = halves(samples)
        verdict = "GROWS" if (name, unit) in growing else "level"
        print(f"{name:16} {unit:14} {earlier:10.1f} {later:10.1f}  {verdict}")
    return bool(growing)


if __name__ == "__main__":
    sys.exit(main())
