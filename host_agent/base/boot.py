"""Telling one boot from the next. The time of boot can't, since it moves whenever the clock is set."""

import sys


def boot_id() -> str:
    """A word that changes whenever the machine restarts."""
    if sys.platform == "linux":
        with open("/proc/sys/kernel/random/boot_id", "rb") as file:
            return file.read().decode().strip()
    else:
        import ctypes

        value, size = ctypes.create_string_buffer(64), ctypes.c_size_t(64)
        ctypes.CDLL(None).sysctlbyname(
            b"kern.bootsessionuuid", value, ctypes.byref(size), None, ctypes.c_size_t(0)
        )
        return value.value.decode()


def linux_boot_id() -> str:
    """Empty on another system, and where /proc is hidden."""
    try:
        return boot_id() if sys.platform == "linux" else ""
    except OSError:
        return ""
