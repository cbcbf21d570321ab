"""Whether this host's folders are its user's alone, and have room."""

import os
import shlex
import shutil
from collections.abc import Iterator

from host_agent.base.checks import Check, failed, ok, refused, warning
from host_agent.base.home import Home
from shared import limits
from shared.errors import LongwireError

_LITTLE_ROOM = 256 * limits.MIB


def check_files(home: Home) -> list[Check]:
    try:
        home.create()
    except LongwireError as error:
        return [refused("folders", error.message)]
    sound = ok("folders", f"{home.root} is yours, and its keys and database are private")
    return [*(list(_faults(home)) or [sound]), _check_room(home)]


def _check_room(home: Home) -> Check:
    free = shutil.disk_usage(home.root).free
    if free >= _LITTLE_ROOM:
        return ok("disk", f"{free // limits.MIB:,} MiB free")
    detail = f"{home.root} has {free // limits.MIB} MiB free, and a full disk refuses messages."
    return warning("disk", detail, "Free some space, or lower `history.max_mib`.")


def _faults(home: Home) -> Iterator[Check]:
    """Others may see into the home, but not read what is secret or change what the daemon obeys."""
    secret = (home.keys, home.database, home.spare_account, home.path("agents"))
    for path in (home.root, home.bin, home.settings, *secret):
        try:
            found, quoted = os.stat(path), shlex.quote(path)
        except OSError:
            continue
        if path != home.settings and found.st_uid != os.getuid():
            yield failed(
                "folders", f"{path} is another user's.", f"Run `sudo chown -R {os.getuid()} {quoted}`."
            )
        elif path != home.settings and found.st_mode & 0o600 != 0o600:
            yield failed("folders", f"You can't read and write {path}.", f"Run `chmod u+rwX {quoted}`.")
        elif path in secret and found.st_mode & 0o077:
            yield failed("folders", f"Other users may read {path}.", f"Run `chmod go= {quoted}`.")
        elif found.st_mode & 0o002:
            yield failed("folders", f"Any user may change {path}.", f"Run `chmod o-w {quoted}`.")
