"""An artifact's row, and the rules for its name and its type."""

import codecs
import re
from typing import Annotated, ClassVar, TypedDict

from msgspec import Meta, field

from host_agent.access.edits import Edit
from host_agent.features.artifacts.names import KEY, is_name, key_of
from host_agent.features.artifacts.results import MediaType
from shared import limits
from shared.errors import LongwireError
from shared.names import Hash, Id

_IMAGES: dict[bytes, MediaType] = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
}
_SHARING_RULE = f"content over {limits.MAX_ARTIFACT_COPY // limits.MIB} MiB doesn't pass between accounts"


class Artifact(Edit, frozen=True, kw_only=True):
    """Its id is its Task and its key. Its content is on the row's host, in a file named by `edit`."""

    key: Annotated[str, Meta(pattern=rf"^{KEY}\Z")] = field(name="name")
    title: str | None = None  # its name, if that is not its key
    size: Annotated[int, Meta(ge=0, le=limits.MAX_ARTIFACT)]
    sha256: Hash
    type: MediaType
    deleted: bool = False
    copy: str | None = None  # if the relay has a copy: a digest of the epoch and readers it was made for
    attached: bool = False  # it is part of a message, so no other account gets it
    source: str | None = None  # a digest that is the same whenever one file is published
    saw: tuple[Id, ...] | None = None  # the edits that it was meant to replace; None from 0.1.0

    is_passed_on: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.title is not None and not (is_name(self.title) and key_of(self.title) == self.key):
            raise ValueError("its title doesn't match its name")

    @property
    def name(self) -> str:
        return self.title or self.key

    @property
    def is_too_large_to_share(self) -> bool:
        return self.size > limits.MAX_ARTIFACT_COPY and not (self.attached or self.deleted)


class NameFields(TypedDict):
    id: str
    key: str
    title: str | None


def name_fields(task: str, name: str) -> NameFields:
    return NameFields(id=id_of(task, name), key=key_of(name), title=None if key_of(name) == name else name)


def id_of(task: str, name: str) -> str:
    return f"{task}/{key_of(name)}"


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
    """A warning for the publisher in a shared Task. It is empty if other accounts can get all of these."""
    names = _too_large_to_share(ours)
    return names and f"Other people get only the name of {names}: {_SHARING_RULE}. Compress it, or split it."


def cannot_come(theirs: list[Artifact]) -> str:
    """The same warning for a reader in the other account."""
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
