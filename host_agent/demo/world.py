"""The demo's temporary world: a relay, hosts, and the cleaning up after them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from shared.errors import LongwireError

_PATIENCE = 30


class DemoWorld:
    """A signal only sets a flag, so that no command is cut off while it starts a process."""

    def __init__(self, folder: str, cleanup: ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup
        self._interrupted = False
        self._hosts: set[str] = set()
        self._relay: subprocess.Popen[str] | None = None
        self._listen = "127.0.0.1:0"
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("LONGWIRE_")}
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            cleanup.callback(signal.signal, number, signal.signal(number, self._interrupt))
        self.has_real_redis = bool(shutil.which("redis-server") or shutil.which("valkey-server"))
        self._storage = ["--data", os.path.join(folder, "relay")]
        if not self.has_real_redis:
            self._storage += ["--redis", self._start_fake_redis()]
        cleanup.callback(self._stop_relay)

    def serve(self, *flags: str) -> str:
        """Start the relay, or start it again with other flags. Returns its URL."""
        self._stop_relay()
        command = _command("relay", "serve", "--json", "--listen", self._listen, *self._storage, *flags)
        self._relay = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **self._options(None)
        )
        assert self._relay.stdout
        announced = _checked(json.loads(self._relay.stdout.readline() or "{}"), "url")
        self._listen = announced["listen"]
        return str(announced["url"])

    def first_token(self) -> str:
        done = self._run(None, _command("relay", "invite", "--json", *self._storage))
        return str(_checked(json.loads(done.stdout or "{}"), "token")["token"])

    def longwire(self, host: str, *words: str) -> subprocess.CompletedProcess[str]:
        if self._interrupted:
            raise KeyboardInterrupt
        if host not in self._hosts:
            self._hosts.add(host)
            self._cleanup.callback(self._run, host, _command("host", "down", "--agents"))
        return self._run(host, _command("host", *words))

    def checked(self, host: str, *words: str, expect: int = 0) -> subprocess.CompletedProcess[str]:
        done = self.longwire(host, *words)
        if done.returncode != expect:
            said = (done.stdout + done.stderr).strip()
            raise LongwireError(
                "demo_failed", f"`longwire {words[0]}` on {host} exited {done.returncode}: {said}"
            )
        return done

    def ask(self, host: str, command: str, *words: str, expect: int = 0) -> Any:
        return json.loads(self.checked(host, command, "--json", *words, expect=expect).stdout)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if self._interrupted:
                raise KeyboardInterrupt
            time.sleep(0.1)

    def _run(self, host: str | None, command: list[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command, capture_output=True, text=True, timeout=_PATIENCE, **self._options(host)
            )
        except subprocess.TimeoutExpired:
            raise LongwireError(
                "demo_failed", "A command took too long. Try again on a quieter machine."
            ) from None

    def _options(self, host: str | None) -> dict[str, Any]:
        env = self._env | ({"LONGWIRE_HOME": os.path.join(self._folder, host)} if host else {})
        return {"env": env, "cwd": self._folder, "stdin": subprocess.DEVNULL, "start_new_session": True}

    def _stop_relay(self) -> None:
        if self._relay:
            self._relay.terminate()
            self._relay.communicate()
            self._relay = None

    def _start_fake_redis(self) -> str:
        from fakeredis import TcpFakeServer

        server = TcpFakeServer(("127.0.0.1", 0))
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._cleanup.callback(server.server_close)
        self._cleanup.callback(server.shutdown)
        return f"redis://127.0.0.1:{server.server_address[1]}"

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True


@contextmanager
def demo_world() -> Iterator[DemoWorld]:
    with ExitStack() as cleanup:
        yield DemoWorld(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="longwire-demo-")), cleanup)


def _command(entry: str, *words: str) -> list[str]:
    return [sys.executable, "-I", "-c", f"from longwire_launch import {entry}; {entry}()", *words]


def _checked(answer: dict[str, Any], field: str) -> dict[str, Any]:
    if field not in answer:
        why = answer.get("error", {}).get("message", "Run `longwire-relay serve` to see why.")
        raise LongwireError("demo_failed", f"The relay didn't start. {why}")
    return answer
