"""Other machines, made of namespaces: each has its own name, id, hardware, boot and processes."""

import os
import shlex
import subprocess
import uuid
from contextlib import suppress

import psutil

from tests.support.hosts import Host
from tests.support.servers import is_alive, program, wait_until

_BOOT = """
set -e
hostname {name}
mount -t tmpfs none /sys/class/net
mkdir /sys/class/net/eth0
echo {hardware} > /sys/class/net/eth0/address
[ -z {hardware} ] || mkdir /sys/class/net/eth0/device
[ ! -e /etc/machine-id ] || mount --bind {facts}/id /etc/machine-id
mount --bind {facts}/boot /proc/sys/kernel/random/boot_id
{mount} {disk} {folder}
echo up
while :; do sleep 1000 & wait; done
"""


class Machine(Host):
    """Its $HOME is `disk`, at the same path as on every other machine of the test.

    With `network`, that is a FUSE mount of its own. As over NFS, it then sees the others' socket files but
    can't connect to them, and sees their locks only with `locks`. A container has no `hardware`.
    """

    def __init__(self, disk, name, *, network=True, locks=False, id=None, hardware=None, boot=None):
        self.name, self.peer, self.disk = name, None, disk
        self.id, self.boot = id or uuid.uuid4().hex, boot or str(uuid.uuid4())
        self.hardware = os.urandom(6).hex(":") if hardware is None else hardware
        self.folder = self.work = disk.with_name("home")
        self.home = disk / ".local/share/longwire"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
        }
        facts = disk.with_name(uuid.uuid4().hex)
        for folder in (disk, self.folder, facts):
            folder.mkdir(exist_ok=True)
        (facts / "id").write_text(f"{self.id}\n")
        (facts / "boot").write_text(f"{self.boot}\n")
        fuse = [program("bindfs"), "--no-allow-other", "-o", "attr_timeout=0,entry_timeout=0"]
        fuse += ["--multithreaded", "--enable-lock-forwarding"] * locks
        words = {"name": name, "hardware": self.hardware, "facts": facts, "disk": disk, "folder": self.folder}
        script = _BOOT.format(
            mount=shlex.join(fuse if network else ["mount", "--bind"]),
            **{key: shlex.quote(str(value)) for key, value in words.items()},
        )
        spaces = ["--uts", "--mount", "--pid"]
        as_user = os.geteuid() != 0
        command = ["unshare", *["--map-root-user"] * as_user, *spaces, "--kill-child", "--mount-proc"]
        self._power = subprocess.Popen([*command, "sh", "-c", script], stdout=subprocess.PIPE)
        with self._power.stdout as said:
            assert said.readline() == b"up\n", "These tests need namespaces and /dev/fuse."
        [self._init] = psutil.Process(self._power.pid).children()
        self.prefix = ["nsenter", f"--target={self._init.pid}", *spaces]
        self.prefix += ["--user", "--preserve-credentials"] * as_user

    def look(self, operation, **args):
        return self.json(*operation.split("_"), *args.values())

    def shell(self, line):
        return subprocess.run([*self.prefix, "sh", "-c", line], env=self.env, check=True)

    def count(self, word):
        """How many of its processes have this argument."""
        found = 0
        for process in self._init.children(recursive=True):
            with suppress(psutil.Error):
                found += word in process.cmdline()
        return found

    def close(self):
        """Pulls the plug."""
        self._power.kill()
        self._power.wait()
        wait_until(lambda: not is_alive(self._init), f"{self.name} to be off")
