"""One agent printing as fast as it can, beside the same under tmux, and what that does to the others."""

import os
import socket
import sys
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.measuring import Result, at_least, medians, percentile, under
from tests.benchmarks.rows._sending import SMALL, receivers, text_of, two_hosts
from tests.benchmarks.rows._terminals import ROWS, Tmux, ask, log_lines, window
from tests.benchmarks.rows.echo import read_until
from tests.support.servers import PATIENCE

PRINTER = [sys.executable, "-I", str(Path(__file__).with_name("_printer.py"))]
SIZE = 5_000_000


def measure(folder, quick):
    lines = log_lines(25 * ROWS)
    frames = (lines[start : start + ROWS] for start in range(0, len(lines), ROWS))
    loads = {
        "a scrolling log": "".join(f"\r\n{line}" for line in lines),
        "short lines": "".join(f"\r\n{number}" for number in range(10_000)),
        "whole-screen redraws": "".join("\x1b[H" + "\x1b[K\r\n".join(frame) + "\x1b[K" for frame in frames),
    }
    paths = {name: folder / f"load{number}" for number, name in enumerate(loads)}
    for name, load in loads.items():
        paths[name].write_bytes(load.encode() * (SIZE // len(load)) + b"THE-END")

    with ExitStack() as stack:
        laptop, gpu = stack.enter_context(two_hosts(folder))
        director = stack.enter_context(socket.socket(socket.AF_UNIX))
        director.bind(address := str(folder / "director"))
        director.listen()
        director.settimeout(PATIENCE)
        gpu.json("start", "printer", "--kind", "generic", "--", *PRINTER, address)
        ours = stack.enter_context(director.accept()[0])
        tmux = stack.enter_context(closing(Tmux(folder, *PRINTER, address)))
        theirs = stack.enter_context(director.accept()[0])

        def compare(name, how):
            printers = (partial(print_file, each, paths[name]) for each in (ours, theirs))
            speed, baseline = medians(2 if quick else 5, *printers, warm_up=1)
            screen = ask(gpu, "read", {"target": "printer", "lines": ROWS})["text"]
            assert "THE-END" in screen and screen.split() == tmux.run("capture-pane", "-p").split()
            return Result(f"printing {name}, {how}", speed, "MB/s", tmux.version, baseline, at_least(1))

        yield from (compare(name, "detached") for name in loads)
        attach = gpu.command("attach", "printer")
        with watching(attach, gpu.env), watching([*tmux.command, "attach"], tmux.env):
            yield from (compare(name, "attached") for name in loads)

        agents = receivers(laptop, gpu, 10)

        def deliveries():
            return [next(agents).time_from_socket(text_of(SMALL)) for _ in range(20 if quick else 200)]

        calm = deliveries()
        with flooding(ours, paths["a scrolling log"]):
            during = deliveries()
    yield Result(
        "a delivery to another agent of that host meanwhile, 99th percentile",
        *(percentile(during, 99), "ms", "with nothing printing", percentile(calm, 99), under(50, "ms")),
        f"medians: {median(during):.1f} and {median(calm):.1f} ms",
    )


def print_file(printer, path):
    """In MB a second, until the terminal has drawn all of it."""
    printer.settimeout(PATIENCE)
    printer.send(bytes(path))
    return path.stat().st_size / 1e6 / float(printer.recv(64))


@contextmanager
def flooding(printer, path):
    done, speeds = threading.Event(), []

    def flood():
        while not done.is_set():
            speeds.append(print_file(printer, path))

    (thread := threading.Thread(target=flood)).start()
    try:
        yield
        assert thread.is_alive() and speeds
    finally:
        done.set()
        thread.join()


@contextmanager
def watching(command, env):
    """A window that takes whatever it is sent."""

    def drain(master):
        with suppress(OSError), open(master, "rb", buffering=0) as output:
            while output.read(65536):
                pass

    with window(command, env) as master:
        read_until(master, b"THE-END")
        threading.Thread(target=drain, args=[os.dup(master)], daemon=True).start()
        yield
