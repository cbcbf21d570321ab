"""Asking the daemon something on the way to a command's own result."""

from contextlib import closing
from typing import Any

from host_agent.base.client import Client


def ask_daemon(client: Client, operation: str, **args: object) -> Any:
    with closing(client):
        client.request(operation, args)
        return client.answer()["result"]
