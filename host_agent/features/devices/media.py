"""Images and sounds from devices, as files on the caller's host."""

import mimetypes
from pathlib import Path

from host_agent.base.home import write_private
from host_agent.features.devices.records import Media
from shared import limits
from shared.errors import LongwireError
from shared.names import new_id


class MediaFolder:
    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def save(self, media: list[Media]) -> list[str]:
        try:
            paths = [self._save(each) for each in media[: limits.KEPT_DEVICE_FILES]]
            self.prune(0)
        except OSError as error:
            raise LongwireError(
                "storage_failed", f"The call took effect, but its files can't be saved: {error.strerror}."
            ) from None
        return paths

    def prune(self, before: int) -> None:
        files = sorted(((path.stat().st_mtime, path) for path in self._path.glob("*")), reverse=True)
        for place, (modified, path) in enumerate(files):
            if place >= limits.KEPT_DEVICE_FILES or modified * 1000 < before:
                path.unlink()

    def _save(self, media: Media) -> str:
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = str(self._path / f"{new_id()[:12]}{mimetypes.guess_extension(media.type) or ''}")
        write_private(path, media.data)
        return path
