"""Where a home's sockets are, and whether a process has one of them."""

import _socket as socket
import errno
import os

# A socket's path holds 103 bytes on macOS, and the longest name in the folder takes 22.
_LONGEST_FOLDER = 80


def socket_folder(root: str) -> str:
    folder = os.path.join(root, "run")
    if len(os.fsencode(folder)) <= _LONGEST_FOLDER:
        return folder
    import hashlib

    return f"/tmp/longwire-{os.getuid()}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"


def socket_files(root: str) -> list[str]:
    """The socket files of the daemon and the holders. A process that was killed leaves its own."""
    folder = socket_folder(root)
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".sock")]
    except OSError:
        return []


def is_bound(path: str) -> bool:
    """Whether a process on this kernel is bound to the socket.

    A socket of the wrong type is refused for just that. So nothing reaches the process: a frozen one holds
    nobody up, and a holder doesn't take the caller for a new daemon.
    """
    probe = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        return probe.connect_ex(path) == errno.EPROTOTYPE
    finally:
        probe.close()
