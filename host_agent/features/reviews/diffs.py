"""Reading a unified diff, and finding lines in it."""

import codecs
import re
from typing import TYPE_CHECKING

from msgspec import Struct

from host_agent.base.spelling import did_you_mean
from host_agent.features.reviews.results import DiffFile, DiffHunk, DiffLine, FileChange
from shared import limits
from shared.errors import LongwireError

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile

_LONGEST_LINE = 200  # characters that are quoted
_PLACE = re.compile(r"(.{1,500}):([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?")


class Diff(Struct, frozen=True):
    text: str
    sha256: str
    artifact: str | None  # its name, if it is one


class LineRange(Struct, frozen=True):
    path: str
    first: int
    last: int
    old: bool  # the numbers are the old file's

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def parse_place(text: str, *, old: bool) -> LineRange:
    found = _PLACE.fullmatch(text)
    place = found and LineRange(found[1], int(found[2]), int(found[3] or found[2]), old)
    if not place or place.last < place.first:
        raise LongwireError("usage", f"{text[:80]!r} is not a place. Write PATH:LINE, or PATH:FIRST-LAST.")
    if place.last - place.first >= limits.MAX_REVIEW_LINES:
        raise LongwireError("usage", f"A note is on at most {limits.MAX_REVIEW_LINES} lines. Choose fewer.")
    return place


def parse(diff: str) -> list[DiffFile]:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        patch = PatchSet(diff)
    except (UnidiffParseError, ValueError) as error:
        raise _not_a_diff(str(error).strip()[:100]) from None
    if not patch:
        raise _not_a_diff("it changes no file")
    return list(map(_file, patch))


def quote(diff: str, place: LineRange) -> tuple[str, ...]:
    """The lines at that place, each after its +, - or space. Of a file that comes twice, the last counts."""
    files = {file["path"]: file for file in parse(diff)}
    if place.path not in files:
        paths = [path[:200] for path in files]
        hint = did_you_mean(place.path, paths, f"Give a path as the diff has it, such as {paths[0]}.")
        raise LongwireError("stale_line", f"The diff doesn't change {place.path}. {hint}")
    lines, wanted = _numbered(files[place.path], old=place.old), range(place.first, place.last + 1)
    if missing := [number for number in wanted if number not in lines]:
        raise LongwireError(
            "stale_line",
            f"Line {missing[0]} of the {'old' if place.old else 'new'} {place.path} is not in the diff, "
            f"which has {_spans(lines) or 'none of its lines'}. Read it again; a removed line takes --old.",
        )
    texts = (lines[number] for number in wanted)
    return tuple(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…" for text in texts)


def too_large() -> LongwireError:
    return LongwireError(
        "too_large",
        f"A diff under review has at most {limits.MAX_DIFF // limits.MIB} MiB. Review it file by file.",
    )


def _file(file: "PatchedFile") -> DiffFile:
    changes: dict[FileChange, bool] = {
        "added": file.is_added_file,
        "deleted": file.is_removed_file,
        "renamed": file.is_rename,
        "changed": True,
    }
    change = next(word for word, holds in changes.items() if holds)
    return DiffFile(
        path=_unquoted(file.path),
        change=change,
        renamed_from=_unquoted(file.source_file).removeprefix("a/") if change == "renamed" else None,
        is_binary=file.is_binary_file,
        hunks=[DiffHunk(heading=hunk.section_header, lines=_lines(hunk)) for hunk in file],
    )


def _lines(hunk: "Hunk") -> list[DiffLine]:
    numbered = (line for line in hunk if line.source_line_no or line.target_line_no)
    return [(line.source_line_no, line.target_line_no, str(line).rstrip("\r\n")) for line in numbered]


def _numbered(file: DiffFile, *, old: bool) -> dict[int, str]:
    """The file's lines, by their numbers in its old or its new version."""
    lines = (line for hunk in file["hunks"] for line in hunk["lines"])
    return {number: text for in_old, in_new, text in lines if (number := in_old if old else in_new)}


def _unquoted(path: str) -> str:
    """Git writes an unusual path as a C string of its bytes."""
    if not (path.startswith('"') and path.endswith('"')):
        return path
    try:
        return codecs.decode(path[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
    except ValueError:
        return path


def _spans(lines: dict[int, str]) -> str:
    starts = [number for number in sorted(lines) if number - 1 not in lines]
    ends = [number for number in sorted(lines) if number + 1 not in lines]
    return ", ".join(f"{start}-{end}" for start, end in zip(starts[:10], ends, strict=False))


def _not_a_diff(why: str) -> LongwireError:
    return LongwireError("invalid_diff", f"That is not a unified diff ({why}). Give what `git diff` prints.")
