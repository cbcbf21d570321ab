"""Reading and writing the files that callers publish and save, and hashing bytes as they pass."""

import asyncio
import hashlib
import os
import shutil
import stat
import unicodedata
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from shared import limits
from shared.codec import Bytes
from shared.errors import LongwireError
from shared.names import new_id


class HashingWriter:
    """Counts and hashes what is written through it, and raises `excess` rather than take more than `most`."""

    def __init__(self, file: IO[bytes] | None, most: int, excess: LongwireError) -> None:
        self._file = file
        self._most = most
        self._excess = excess
        self._hash = hashlib.sha256()
        self.size = 0

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def write(self, part: Bytes) -> None:
        self.size += len(part)
        if self.size > self._most:
            raise self._excess
        self._hash.update(part)
        if self._file:
            self._file.write(part)

    async def take(self, parts: AsyncIterable[bytes]) -> None:
        async for part in parts:
            self.write(part)


async def parts_of(file: IO[bytes]) -> AsyncIterator[bytes]:
    with failing_as("unreadable_file", "read the file", "Check its disk."):
        while part := await asyncio.to_thread(file.read, limits.MIB):
            yield part


def size_of(file: IO[bytes]) -> int:
    """0 if the file can't tell its size, as those in /proc can't."""
    try:
        return file.seek(0, os.SEEK_END)
    except OSError:
        return 0
    finally:
        with suppress(OSError):
            file.seek(0)


@contextmanager
def failing_as(code: str, what: str, advice: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LongwireError(code, f"Can't {what}: {error.strerror}. {advice}") from None


def open_source(path: str) -> IO[bytes]:
    with failing_as("unreadable_file", f"read {path}", "Check the path."):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # or a pipe would keep the daemon waiting
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise LongwireError("unreadable_file", f"{path} is not a file. Pack a folder with tar first.")
    return open(descriptor, "rb")


def check_free(path: str, *, overwrite: bool) -> None:
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise LongwireError("unwritable_file", f"{folder} is not a folder. Make it, or choose another.")
    if os.path.islink(path) or os.path.isdir(path):
        raise LongwireError("file_exists", f"{path} is a link or a folder. Remove it, or give --to.")
    if not os.path.lexists(path):
        return
    with failing_as("unwritable_file", f"look in {folder}", "Choose another folder."):
        names = {unicodedata.normalize("NFC", name) for name in os.listdir(folder)}
    if os.path.basename(path) not in names:
        raise LongwireError(
            "file_exists", f"On this disk {path} is another file, whose name differs in case. Give --to."
        )
    if not overwrite:
        raise _exists(path)


def save(content: IO[bytes], path: str, *, overwrite: bool) -> None:
    """The file appears whole or not at all, and nothing is written through a link that came meanwhile."""
    temporary = os.path.join(os.path.dirname(path), f".longwire-{new_id()}")
    with failing_as("unwritable_file", f"write {path}", "Make room, or choose another folder."):
        try:
            with open(temporary, "xb") as file:
                shutil.copyfileobj(content, file, limits.MIB)
                file.flush()
                os.fsync(file.fileno())
            if overwrite:
                os.replace(temporary, path)
            else:
                _name_if_free(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)


def _name_if_free(temporary: str, path: str) -> None:
    try:
        os.link(temporary, path)
    except FileExistsError:
        raise _exists(path) from None
    except OSError:  # not every file system has hard links
        check_free(path, overwrite=False)
        os.rename(temporary, path)


def _exists(path: str) -> LongwireError:
    return LongwireError("file_exists", f"{path} exists. Add --overwrite, or give another folder with --to.")
