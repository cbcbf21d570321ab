"""The commands about artifacts."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from host_agent.base.client import Client
from host_agent.base.enclosures import with_line
from host_agent.base.text import check_body
from host_agent.cli import output
from host_agent.cli.agents import label
from host_agent.cli.calling import begin, call, show
from host_agent.cli.parsing import Invocation, read_file
from shared import limits
from shared.errors import LongwireError

Json = dict[str, Any]
# After any other error the message may be on its way, and needs its files.
_REJECTIONS = (
    *("unknown_agent", "ambiguous_target", "unknown_message", "not_allowed", "agent_not_ready"),
    *("no_inbox", "no_reply_inbox", "mailbox_full", "wait_in_progress"),
)


def run_artifact_publish(invocation: Invocation) -> int:
    args = invocation.args
    if args["path"] != "-":
        if args["name"] is None and os.path.islink(args["path"]):
            args["name"] = os.path.basename(args["path"])
        args["path"] = readable(args["path"])
        return call(invocation, published)
    if args["name"] is None:
        raise LongwireError("usage", "Standard input has no name. Give one with --name.")
    try:
        with tempfile.NamedTemporaryFile() as spool:
            while spool.tell() <= limits.MAX_ARTIFACT and (part := read_file("-", limits.MIB)):
                spool.write(part)
            spool.flush()
            args["path"] = spool.name
            answer = begin(invocation).answer()
    except OSError as error:
        raise LongwireError(
            "disk_full", f"Can't hold standard input: {error.strerror}. Publish it from a file."
        ) from None
    show(invocation, answer, published)
    return 0


def run_artifact_write(invocation: Invocation) -> int:
    return call(invocation, published)


def run_artifact_list(invocation: Invocation) -> int:
    def render(artifacts: list[Json]) -> str:
        rows: list[list[object]] = [
            [
                each["name"],
                _size(each["size"]),
                each["type"],
                label(each["published_by"]),
                each["published_at"][:19],
                f"{each['host']}, relay" if each["at_relay"] else each["host"],
            ]
            for each in artifacts
        ]
        return output.table("NAME SIZE TYPE BY PUBLISHED KEPT-ON", rows) if rows else "Its Output is empty."

    return call(invocation, render)


def run_artifact_show(invocation: Invocation) -> int:
    return call(invocation, lambda artifact: artifact.get("text") or "")


def run_artifact_get(invocation: Invocation) -> int:
    args = invocation.args
    args |= {"to": _absolute(args["to"]), "progress": sys.stderr.isatty() and not invocation.as_json}
    if os.path.isdir(args["to"]) and not os.access(args["to"], os.W_OK):
        raise LongwireError("unwritable_file", f"You may not write in {args['to']}. Choose another --to.")
    client = begin(invocation)
    if args["progress"]:
        _draw_progress(client)
    answer = client.answer()
    show(invocation, answer, lambda artifact: artifact.get("path", ""))
    return int(answer["exit"])


def run_artifact_delete(invocation: Invocation) -> int:
    return call(invocation, lambda artifact: f"Deleted {artifact['name']}.")


@contextmanager
def attached(message: Invocation, paths: list[str]) -> Iterator[None]:
    """Publish the files, and name them in the message's body. They go again if it is rejected."""

    def ask(operation: str, **args: object) -> Json:
        with closing(begin(Invocation(operation, args, b"", True, message.join_as))) as client:
            return client.answer()

    check_body(message.body)
    answer = ask("enclose", paths=list(map(readable, paths)))
    message.body = with_line(message.body, answer["result"]["line"])
    try:
        yield
    except LongwireError as error:
        if error.code in _REJECTIONS:
            for name in answer["result"]["new"]:
                with suppress(LongwireError):
                    ask("artifact_delete", name=name)
        raise
    if answer["hint"]:
        output.aside(answer["hint"])


def published(artifact: Json) -> str:
    return f"Published #{artifact['name']} in {artifact['task']} ({_size(artifact['size'])})."


def readable(path: str) -> str:
    """Its whole path. The daemon reads it from outside the caller's sandbox, so it is opened here first."""
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        raise LongwireError(
            "unreadable_file", f"Can't read {path}: {error.strerror}. Check the path."
        ) from None
    return os.path.realpath(_absolute(path))  # to the daemon, /dev/stdin would mean its own


def _absolute(path: str) -> str:
    try:
        return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    except OSError:
        raise LongwireError("usage", "The working folder has gone. Give a whole path.") from None


def _draw_progress(client: Client) -> None:
    width = min(max(shutil.get_terminal_size().columns - 34, 4), 40)
    try:
        while progress := client.answer(until="progress")["progress"]:
            done, size = progress
            share = done / size if size else 1
            bar = f"[{'#' * int(share * width):{width}}] {share:4.0%} {_size(done)} of {_size(size)}"
            print(f"\r{bar}\x1b[K", end="", file=sys.stderr, flush=True)
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _size(size: int) -> str:
    if size < limits.KIB:
        return f"{size} B"
    return f"{size / limits.KIB:.1f} KiB" if size < limits.MIB else f"{size / limits.MIB:.1f} MiB"
