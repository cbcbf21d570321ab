"""The commands about artifacts."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from typing import IO

from host_agent.base.home import Home
from host_agent.cli_support import output
from host_agent.cli_support.calling import call, is_watched
from host_agent.cli_support.inputs import absolute
from host_agent.cli_support.output import label
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.progress import Meter
from host_agent.cli_support.runners import runs, shows
from host_agent.features.artifacts.commands import (
    ArtifactDelete,
    ArtifactGet,
    ArtifactList,
    ArtifactPublish,
    ArtifactShow,
    ArtifactWrite,
)
from shared import limits
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.artifacts.results import (
        ArtifactView,
    )


def _publish(invocation: Invocation[ArtifactPublish]) -> int:
    args = invocation.args
    if args.path != "-":
        args.origin = absolute(args.path)
        args.path = invocation.inputs.readable(args.path)
        return call(invocation, published)
    if args.name is None:
        raise LongwireError("usage", "Standard input has no name. Give one with --name.")
    with ExitStack() as held:
        try:
            spool = held.enter_context(tempfile.NamedTemporaryFile(dir=_spool_folder()))
            _take_input(invocation, spool)
        except OSError as error:
            raise LongwireError(
                "disk_full", f"Can't hold standard input: {error.strerror}. Publish it from a file."
            ) from None
        args.path = spool.name
        return call(invocation, published)


def _artifact_list_text(artifacts: list[ArtifactView]) -> str:
    rows = [
        [
            each["name"],
            output.size(each["size"]),
            each["type"],
            label(each["published_by"]),
            output.moment(each["published_at"]),
            f"{each['host']}, relay" if each["at_relay"] else each["host"],
        ]
        for each in artifacts
    ]
    return output.table("NAME SIZE TYPE BY PUBLISHED KEPT-ON", rows, empty="Its Output is empty.")


def _get(invocation: Invocation[ArtifactGet]) -> int:
    args = invocation.args
    args.to, args.progress = absolute(args.to), is_watched(invocation)
    if os.path.isdir(args.to) and not os.access(args.to, os.W_OK):
        raise LongwireError("unwritable_file", f"You may not write in {args.to}. Choose another --to.")
    return call(invocation, lambda artifact: "" if "waiting" in artifact else artifact["path"])


def published(artifact: ArtifactView) -> str:
    return f"Published #{artifact['name']} in {artifact['task']} ({output.size(artifact['size'])})."


def _spool_folder() -> str | None:
    """An agent's own rules may keep it out of the system's temporary folder."""
    folder = Home().bodies_folder(os.environ.get("LONGWIRE_AGENT_ID", ""))
    return folder if os.access(folder, os.W_OK) else None


def _take_input(invocation: Invocation[ArtifactPublish], spool: IO[bytes]) -> None:
    with Meter("Reading" if is_watched(invocation) and not os.isatty(0) else None) as meter:
        while spool.tell() <= limits.MAX_ARTIFACT and (part := invocation.inputs.read("-", limits.MIB)):
            spool.write(part)
            meter.count(spool.tell())
    spool.flush()


RUNNERS = (
    runs(ArtifactPublish, _publish),
    shows(ArtifactWrite, published),
    shows(ArtifactList, _artifact_list_text),
    shows(ArtifactShow, lambda artifact: "" if "waiting" in artifact else artifact["text"] or ""),
    runs(ArtifactGet, _get),
    shows(ArtifactDelete, lambda artifact: f"Deleted {artifact['name']}."),
)
