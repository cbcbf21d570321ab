"""Writing the person's own files."""

import os
import stat
from pathlib import Path

from host_agent.base.home import write_private


def replace_file(path: Path, data: bytes) -> None:
    """Replace a file in one step, with its permissions. A link stays one, as dotfiles often are."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600
    if real.exists():
        mode = stat.S_IMODE(real.stat().st_mode)
        real.open("ab").close()  # a rename would get round its being read-only
    write_private(str(real), data)
    real.chmod(mode)
