"""The relay's own folder: its secret, the URL that it last served under, and a private Redis."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shared import limits
from shared.errors import LongwireError


class DataDir:
    def __init__(self, path: Path) -> None:
        self.path = path

    def secret(self) -> str:
        """From the environment, else from a file that is made on first use."""
        source, secret = "LONGWIRE_RELAY_SECRET", os.environ.get("LONGWIRE_RELAY_SECRET")
        if not secret:
            file = self.path / "secret"
            with self.in_use():
                if not file.exists():
                    # `serve` and `invite` may both be the first, and a link lets only one win.
                    with self._draft(secrets.token_hex(32)) as draft, suppress(FileExistsError):
                        os.link(draft, file)
                source, secret = str(file), file.read_text(errors="surrogateescape").strip()
        if len(secret) < limits.SHORTEST_SECRET:
            raise LongwireError(
                "invalid_secret",
                f"The secret in {source} has fewer than {limits.SHORTEST_SECRET} characters. "
                "Make one with `openssl rand -hex 32`.",
            )
        return secret

    def recorded_url(self) -> str | None:
        try:
            return (self.path / "public-url").read_text(errors="replace").strip() or None
        except OSError:
            return None

    def record_url(self, url: str) -> None:
        with self.in_use(), self._draft(url) as draft:
            draft.replace(self.path / "public-url")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make the folder, and explain a failure to use it."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise LongwireError(
                "invalid_data_dir",
                f"Can't use the folder {self.path}: {error.strerror}. Give another as --data.",
            ) from None

    @contextmanager
    def _draft(self, line: str) -> Iterator[Path]:
        descriptor, name = tempfile.mkstemp(dir=self.path, prefix=".draft-")
        try:
            with open(descriptor, "w") as file:
                print(line, file=file, flush=True)
                os.fsync(descriptor)
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)
