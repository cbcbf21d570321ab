"""An artifact's row, and the rules for its name and its type."""

import codecs
import os
import re
from typing import Annotated, Literal

from msgspec import Meta

from host_agent.base.enclosures import NAME
from host_agent.board.records import Edit
from shared import limits
from shared.errors import LongwireError
from shared.names import Hash

# A page may show any of these as it says. So HTML and SVG, which can hold scripts, are plain text.
MediaType = Literal[
    "text/plain", "text/markdown", "text/x-diff",
    "image/png", "image/jpeg", "image/gif", "image/webp",
    "application/octet-stream",
]  # fmt: skip
_IMAGES: dict[bytes, MediaType] = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
}
_SHARING_RULE = f"content over {limits.MAX_ARTIFACT_COPY // limits.MIB} MiB doesn't pass between accounts"


class Artifact(Edit, frozen=True, kw_only=True):
    """Its id is its Task and its name. Its content is on the row's host, in a file named by `edit`."""

    name: Annotated[str, Meta(pattern=rf"^{NAME}\Z")]
    size: Annotated[int, Meta(ge=0, le=limits.MAX_ARTIFACT)]
    sha256: Hash
    type: MediaType
    deleted: bool = False
    copy: str | None = None  # the relay has one, made under these terms
    attached: bool = False  # it is part of a message, so no other account gets it

    @property
    def is_too_large_to_share(self) -> bool:
        return self.size > limits.MAX_ARTIFACT_COPY and not (self.attached or self.deleted)


def id_of(task: str, name: str) -> str:
    return f"{task}/{name}"


def check_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise LongwireError(
            "invalid_name",
            f"{name[:40]!r} can't name an artifact. Use up to 100 letters, digits, dots, - or _, "
            f"such as {name_for(name)}.",
        )
    return name


def name_for(path: str, mark: str = "") -> str:
    """The nearest name to a file's, with `mark` before its extension."""
    stem, extension = os.path.splitext(re.sub(r"[^A-Za-z0-9._-]+", "-", os.path.basename(path)).rstrip("."))
    return f"{stem.strip('.-')[:72] or 'file'}{mark}{extension[:16]}"


def type_of(name: str, start: bytes) -> MediaType:
    for signature, image in _IMAGES.items():
        if re.match(signature, start):
            return image
    if name.lower().endswith((".diff", ".patch")) or start.startswith(b"diff --git "):
        return "text/x-diff"  # whatever the encodings of its files
    try:
        if "\0" not in codecs.getincrementaldecoder("utf-8")().decode(start):
            return "text/markdown" if name.lower().endswith((".md", ".markdown")) else "text/plain"
    except UnicodeDecodeError:
        pass
    return "application/octet-stream"


def cannot_go(ours: list[Artifact]) -> str:
    """For the publisher in a shared Task. Empty if all of these can cross."""
    names = _too_large_to_share(ours)
    return names and f"Other people get only the name of {names}: {_SHARING_RULE}. Compress it, or split it."


def cannot_come(theirs: list[Artifact]) -> str:
    names = _too_large_to_share(theirs)
    return (
        names and f"You have only the name of {names}: {_SHARING_RULE}. Ask for it compressed, or in parts."
    )


def _too_large_to_share(artifacts: list[Artifact]) -> str:
    names = [each.name for each in artifacts if each.is_too_large_to_share]
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)


def too_large() -> LongwireError:
    return LongwireError(
        "too_large",
        f"An artifact has at most {limits.MAX_ARTIFACT // limits.MIB} MiB. Compress it, or split it.",
    )
