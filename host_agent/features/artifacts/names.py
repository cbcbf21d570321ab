"""What an artifact may be called: whatever a file is, but never a path, a flag or a hidden file."""

import hashlib
import os
import re
import unicodedata

from host_agent.base.enclosures import WORD
from shared import limits
from shared.errors import LongwireError

KEY = r"[A-Za-z0-9_][A-Za-z0-9._-]{0,99}(?<!\.)"  # the only names that 0.1.0 reads

# Path separators, control characters, marks that reorder text, and surrogates for bytes that are not UTF-8.
_FORBIDDEN = re.compile("[/\\\\\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_LONGEST_EXTENSION = 16


def is_name(name: str) -> bool:
    return name == _nearest(name)


def check_name(name: str) -> str:
    """Gives the name in NFC, since a Mac's disk may write an accent as a character of its own."""
    if not is_name(name := unicodedata.normalize("NFC", name)):
        raise LongwireError(
            "invalid_name",
            f"{name[:40]!r} can't name an artifact. Use a file's name with no folder, which starts with "
            f"no dot, - or #, such as {name_for(name)}.",
        )
    return name


def name_for(path: str) -> str:
    return _nearest(os.path.basename(path))


def marked(name: str, mark: str) -> str:
    """The name as one word, with `mark` before its extension."""
    return _nearest("-".join(re.findall(WORD, name)), f"-{mark}")


def attachment_mark(sender: str, sha256: str) -> str:
    """An attachment's name depends on its sender and its content, so that it never replaces another."""
    return hashlib.sha256(f"{sender}{sha256}".encode()).hexdigest()[:8]


def key_of(name: str) -> str:
    """The ASCII form of a name, as rows and other hosts have it. Callers may give either form."""
    if re.fullmatch(KEY, name := unicodedata.normalize("NFC", name)):
        return name
    mark = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    return _nearest("-".join(re.findall("[A-Za-z0-9._]+", name)), f"-{mark}", 100)


def as_word(name: str) -> str:
    """A name of that artifact that needs no quotes in a command, and can't pass for a frame's own words."""
    return name if re.fullmatch(WORD, name) and is_name(name) else key_of(name)


def _nearest(text: str, mark: str = "", most: int = limits.MAX_ARTIFACT_NAME) -> str:
    """The allowed name that is closest to `text`, of at most `most` bytes."""
    text = _FORBIDDEN.sub("-", unicodedata.normalize("NFC", text)).rstrip(". ")
    stem, extension = os.path.splitext(f"-{text}" if mark else text)  # all before the dot may have gone
    if len(extension) > _LONGEST_EXTENSION:
        stem, extension = stem + extension, ""
    end = mark + extension
    stem = stem.lstrip(".-# ").encode()[: most - len(end.encode())].decode(errors="ignore")
    return f"{stem or 'file'}{end}".rstrip(". ")
