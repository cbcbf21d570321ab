"""Arguments that stand for something else: files, and text or a token on standard input."""

import os
import stat
import sys

from host_agent.base.text import decode_text
from shared import limits
from shared.errors import LongwireError


class Inputs:
    """Reads a command's files. Its requests name them, so that an agent's own permission check is asked."""

    def __init__(self) -> None:
        self.opened: set[str] = set()

    def read(self, path: str, most: int) -> bytes:
        try:
            if path == "-":
                self._note(None, 0)
                return sys.stdin.buffer.read(most)
            with open(path, "rb") as file:
                self._note(path, file.fileno())
                return file.read(most)
        except OSError as error:
            raise _unreadable(path, error) from None

    def text_of(self, path: str, code: str, most: int = limits.MIB) -> str:
        name = "Standard input" if path == "-" else path
        if len(data := self.read(path, most + 1)) > most:
            raise LongwireError(
                code, f"{name} is over {most // limits.MIB} MiB. Check that it is the right one."
            )
        try:
            return decode_text(data)
        except ValueError:
            raise LongwireError(code, f"{name} is not text. Save it as UTF-8.") from None

    def token(self, word: str) -> str:
        """`-` keeps it out of the shell's history."""
        if word != "-":
            return word
        if not os.isatty(0):
            return self.text_of("-", "invalid_token")
        print("Token: ", end="", file=sys.stderr, flush=True)
        return sys.stdin.buffer.readline().decode(errors="replace").strip()

    def readable(self, path: str) -> str:
        """Its whole path. The daemon reads it outside the caller's sandbox, so it is opened here first."""
        try:
            self._note(path, descriptor := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            os.close(descriptor)
        except OSError as error:
            raise _unreadable(path, error) from None
        return os.path.realpath(absolute(path))  # to the daemon, /dev/stdin would mean its own

    def _note(self, path: str | None, descriptor: int) -> None:
        """A pipe or a here-document is no file, but standard input after `< FILE` is."""
        found = os.fstat(descriptor)
        if stat.S_ISREG(found.st_mode) and found.st_nlink:
            names = [_path_of(descriptor)]
            if path and not path.startswith(("/dev/", "/proc/")):  # to the daemon, those would mean its own
                names.append(os.path.abspath(path))
            self.opened.update(os.fsencode(name).decode(errors="replace") for name in names)


def absolute(path: str) -> str:
    try:
        return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    except OSError:
        raise LongwireError("usage", "The working folder has gone. Give a whole path.") from None


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _unreadable(path: str, error: OSError) -> LongwireError:
    return LongwireError("unreadable_file", f"Can't read {path}: {error.strerror}. Check the path.")
