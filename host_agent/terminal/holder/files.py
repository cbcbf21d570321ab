"""The files in an agent's folder that outlast its holder."""

import os

from host_agent.terminal.holder import system

JOURNAL = "journal"
LAST_SCREEN = "last-screen"  # frames, as a holder would open a connection with
PROCESS = "process"
DETACHED = "detached"
LOG = "holder.log"


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def replace(path: str, content: bytes, *, durable: bool = False) -> None:
    draft = f"{path}.{os.getpid()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
        if durable:
            file.flush()
            system.flush_to_disk(file.fileno())
    os.replace(draft, path)
