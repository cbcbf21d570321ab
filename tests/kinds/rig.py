"""Runs one real agent in a PTY exactly as its kind says, with no daemon in between."""

import fcntl
import json
import os
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from host_agent.agents.terminal.launch import plan_launch
from host_agent.kind_support.launch import LaunchRequest
from host_agent.kind_support.reading import read_screen
from host_agent.kind_support.text import defuse
from host_agent.kinds.catalog import load_kinds
from host_agent.terminal.screen import Screen
from tests.support.real_agents import prepare

KEYS = {
    "enter": "\r",
    "esc": "\x1b",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "backspace": "\x7f",
}
# Makes the PTY the controlling terminal, which Popen can't do safely beside threads.
TAKE_TERMINAL = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.login_tty(0)
os.execvp(sys.argv[1], sys.argv[1:])
"""


class Rig:
    def __init__(self, kind, root: Path, model, *, trusted=True, env=None, size=(100, 30), **request):
        self.kind = load_kinds({})[kind]
        self.home, self.cwd, self.bodies = root / "home", root / "my_app.v2" / "日本語", root / "bodies"
        folder = Path(request.pop("folder", root / "agent"))
        for path in (self.home, self.cwd, self.bodies, folder):
            path.mkdir(parents=True, exist_ok=True)
        setup = prepare(kind, self.home, self.cwd, model.url, trusted)
        self.longwire = self.home / "bin" / "longwire"
        stand_in = Path(__file__).with_name("stand_in.py").read_text()
        self.longwire.write_text(f"#!{sys.executable} -IS\n{stand_in}")
        self.longwire.chmod(0o755)
        self.longwire.with_name("calls.jsonl").write_text("")
        self.env = setup.env | {"LONGWIRE_TOKEN": "rig-token"} | (env or {})
        paths = {"folder": folder, "bodies_folder": self.bodies, "cwd": self.cwd, "longwire": self.longwire}
        defaults = {"model": setup.model, "preapproved_commands": ("reply",), "preapproved_tools": ("reply",)}
        fields = defaults | {name: str(path) for name, path in paths.items()} | request
        self.launch = plan_launch(self.kind, LaunchRequest(env=self.env, **fields))
        for path, text in self.launch.files.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        self._start(*size)

    def _start(self, cols, rows):
        self._screen, self._lock = Screen(cols, rows), threading.Lock()
        self._pty, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))
        command = [sys.executable, "-ISc", TAKE_TERMINAL, *self.launch.argv]
        self.process = subprocess.Popen(command, stdin=child, cwd=self.cwd, env=self.env | self.launch.env)
        os.close(child)
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def _drain(self):
        with suppress(OSError):
            while output := os.read(self._pty, 65536):
                with self._lock:
                    answers = self._screen.feed(output)
                os.write(self._pty, answers)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.kill()
        self.process.wait()
        self._reader.join(5)
        os.close(self._pty)

    def view(self):
        with self._lock:
            return self._screen.view()

    def dump(self):
        with self._lock:
            return self._screen.dump()

    def reading(self):
        return read_screen(self.kind, self.view())

    def calls(self, field):
        lines = self.longwire.with_name("calls.jsonl").read_text().splitlines(keepends=True)
        return [call for call in (json.loads(line) for line in lines if line[-1] == "\n") if field in call]

    def write(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self._pty, data) :]

    def press(self, *keys):
        self.write("".join(chr(ord(key[-1]) & 31) if "+" in key else KEYS.get(key, key) for key in keys))

    def paste(self, text):
        self.write(f"\x1b[200~{text}\x1b[201~")

    def until(self, condition, timeout=45, steady=0.0):
        """Wait until `condition()` has been true for `steady` seconds."""
        deadline, since = time.monotonic() + timeout, None
        while (now := time.monotonic()) < deadline:
            result = condition()
            since = (since or now) if result else None
            if since and now - since >= steady:
                return result
            time.sleep(0.02)
        raise AssertionError(f"timed out at {self.reading()}\n" + "\n".join(self.view().lines))

    def until_status(self, status, **options):
        self.until(lambda: self.reading().status == status, **options)
        return self.reading()

    def until_dialog(self):
        self.until(lambda: self.reading().approve_keys, steady=1)
        return self.reading()

    def until_ready(self):
        self.until_status("idle", steady=self.kind.ready_after)

    def submit(self, text):
        self.paste(defuse(self.kind, text) + " ")
        self.until(lambda: self.reading().box, steady=self.kind.enter_delay)
        self.press("enter")
        if self.kind.enter_delay:  # on a busy machine, Gemini CLI still takes an Enter for part of the paste
            with suppress(AssertionError):
                self.until(lambda: self.reading().box, steady=3, timeout=3.1)
                self.press("enter")
