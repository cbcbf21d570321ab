"""Stand-ins for the programs that set-up commands run, and a reader of what `doctor` finds."""

import json
import shlex
import sys
from pathlib import Path


class Programs:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def add(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def add_manager(self, name):
        words = [sys.executable, "-IS", str(Path(__file__).with_name("service_manager.py")), str(self.folder)]
        self.add(name, f'exec {shlex.join(words)} "$@"')

    @property
    def orders(self):
        """What the service manager has been told to do."""
        return (self.folder / "orders").read_text().split()


def findings(host, **options):
    """Each check by its name."""
    done = host.run("doctor", "--json", **options)
    report = json.loads(done.stdout)
    has_failed = any(check["state"] == "failed" for check in report["checks"])
    assert (done.returncode, report["ok"], "error" in report) == (has_failed, not has_failed, has_failed)
    assert all((check["state"] == "ok") == (not check["fix"]) for check in report["checks"]), report
    return {check["name"]: check for check in report["checks"]}


def faults(found):
    return {name: check["state"] for name, check in found.items() if check["state"] != "ok"}
