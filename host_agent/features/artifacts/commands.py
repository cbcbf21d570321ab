"""The operations about artifacts. Those that have the daemon read or write a path are not pre-approved."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arg import READS, WRITES_IN
from host_agent.base.arguments import TASK, TIMEOUT
from host_agent.base.spec import CONTROL, HOST, MESSAGING, PERSON, PLUMBING, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.artifacts.results import (
        ArtifactPage,
        ArtifactView,
        Enclosure,
        NotYetPublished,
        SavedArtifact,
    )
    from host_agent.operations.results import Nothing

_WAIT = arg.flag("--wait", "wait until it has been published")


class ArtifactPublish(
    Operation["ArtifactView"],
    name="artifact_publish",
    does=CONTROL,
    transfer="Publishing",
    example="build/report.pdf",
):
    """Publish a file to the Task's Output, where any host can get it."""

    path: str = arg.text("FILE", "its path", opens=READS)
    name: str | None = arg.text(
        "--name NAME", "by default the file's; a name that you give replaces what has it", default=None
    )
    task: str | None = TASK
    origin: str | None = arg.text(default=None)  # what `path` stands for, such as the link that led to it


class ArtifactWrite(
    Operation["ArtifactView"], name="artifact_write", does=MESSAGING, example='result.md "All 212 tests pass"'
):
    """Publish text to the Task's Output."""

    name: str = arg.text("NAME", "its name")
    body: bytes = arg.body("TEXT", "the text")
    task: str | None = TASK


class ArtifactList(Operation["list[ArtifactView]"], name="artifact_list", does=READING):
    """List a Task's Output."""

    task: str | None = TASK


class ArtifactShow(
    Operation["ArtifactPage | NotYetPublished"],
    name="artifact_show",
    does=READING,
    transfer="Fetching",
    example="result.md --wait",
):
    """Read an artifact's text."""

    name: str = arg.text("NAME", "its name")
    offset: int | None = arg.count("--offset N", "start at this byte", default=None)
    bytes: int = arg.count("--bytes N", "read this many", default=16000)
    wait: bool = _WAIT
    timeout: float = TIMEOUT
    task: str | None = TASK
    image: bool = arg.flag()  # give an image's content too


class ArtifactGet(
    Operation["SavedArtifact | NotYetPublished"],
    name="artifact_get",
    does=CONTROL,
    transfer="Fetching",
    example="report.pdf --to downloads",
):
    """Save an artifact as a file of its name."""

    name: str = arg.text("NAME", "its name")
    to: str = arg.text("--to DIR", "the folder", default=".", opens=WRITES_IN)
    overwrite: bool = arg.flag("--overwrite", "replace a file that is there")
    wait: bool = _WAIT
    timeout: float = TIMEOUT
    task: str | None = TASK
    progress: bool = arg.flag()


class ArtifactDelete(Operation["ArtifactView"], name="artifact_delete", does=MESSAGING, example="report.pdf"):
    """Delete an artifact."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class EncloseFiles(
    Operation["Enclosure"], name="enclose", does=PLUMBING, internal=True, transfer="Attaching"
):
    """Publish a message's files, and give the line that names them and these artifacts."""

    paths: list[str] = arg.texts(opens=READS)
    names: list[str] = arg.texts()


class ArtifactUpload(
    Operation["ArtifactView"], name="artifact_upload", does=MESSAGING, who=PERSON, internal=True
):
    """Publish the file whose parts follow."""

    file: str = arg.text()  # its own name
    name: str | None = arg.text(default=None)
    task: str | None = TASK
    attach: bool = arg.flag()  # name it as an attachment


class ArtifactDownload(
    Operation["ArtifactView"], name="artifact_download", does=READING, who=PERSON, internal=True
):
    """Send an artifact's parts, once checked."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class GiveArtifact(Operation["Nothing"], name="give_artifact", does=READING, who=HOST):
    """Send an artifact."""

    data: tuple[str, str, str] = arg.record()  # its Task, its key and its edit
