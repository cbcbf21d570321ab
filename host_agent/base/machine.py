"""Telling this machine from others that see the same folder."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from host_agent.base.boot import linux_boot_id

# Only one kernel at a time has such a file system. Any other sort may be shared.
_LOCAL = frozenset(
    {"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "zfs", "f2fs", "jfs", "reiserfs", "nilfs2"}
    | {"tmpfs", "ramfs", "rootfs", "overlay", "aufs", "fuse.fuse-overlayfs", "ecryptfs", "fuseblk"}
    | {"apfs", "hfs", "hfsplus", "ntfs", "ntfs3", "exfat", "vfat", "msdos", "wslfs", "lxfs"}
)
_RANDOM = "1"
_GUID = 23  # characters, for eight bytes


class Machine(Struct, frozen=True):
    """A machine's identity. No one fact will do: people rename machines, and diskless nodes share ids."""

    name: str
    id: str
    hardware: str  # a container has none
    boot: str
    pids: str  # the namespace in which its processes are numbered

    @classmethod
    def here(cls) -> "Machine":
        name = os.uname().nodename
        if sys.platform == "darwin":
            return cls(name, _mac_id(), _mac_id(), "", "")
        pids = ""
        with suppress(OSError):
            pids = os.readlink("/proc/self/ns/pid")
        return cls(name, _line("/etc/machine-id"), _cards(), linux_boot_id(), pids)

    def shares_kernel(self, other: "Machine") -> bool:
        return bool(self.boot) and self.boot == other.boot

    def is_running_as(self, other: "Machine") -> bool:
        """Whether both share one running kernel and one numbering of processes."""
        if self.boot:
            return (self.boot, self.pids) == (other.boot, other.pids)
        return self == other or self.is_same(other)

    def is_same(self, other: "Machine") -> bool:
        """Two of the three lasting facts must agree."""
        facts = (self.name, other.name), (self.id, other.id), (self.hardware, other.hardware)
        return self.shares_kernel(other) or sum(ours == theirs != "" for ours, theirs in facts) >= 2

    def may_succeed(self, other: "Machine") -> bool:
        """Whether this may be the other's next start. Nothing of a container lasts, so any two may be."""
        return self.is_same(other) or not (self.hardware or other.hardware)


def may_be_shared(path: str) -> bool:
    """Whether other machines may have this path's file system too."""
    os.path.exists(path)  # an automounter mounts it now
    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    found = next((types[folder] for folder in (Path(path), *Path(path).parents) if folder in types), None)
    return found is not None and found not in _LOCAL


def _cards() -> str:
    """The network cards' addresses, without what a boot changes: random ones, and InfiniBand's start."""
    cards = [device.parent for device in Path("/sys/class/net").glob("*/device")]
    lasting = [card for card in cards if _line(card / "addr_assign_type") != _RANDOM] or cards
    return " ".join(sorted({_line(card / "address")[-_GUID:] for card in lasting}))


def _line(path: str | Path) -> str:
    try:
        return Path(path).read_text("ascii", "replace").strip()
    except OSError:
        return ""


def _mac_id() -> str:
    import ctypes

    found, seconds = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
    return "" if ctypes.CDLL(None).gethostuuid(found, seconds) else found.raw.hex()
