"""Scripted children whose turns the test ends."""

import json

from tests.support.hosts import ScriptedAgent
from tests.support.servers import wait_for_fields, wait_until


class Child(ScriptedAgent):
    """It works from its brief until `finish`."""

    def __init__(self, host, name):
        super().__init__(host, name)
        self._busy = host.folder / f"{name}.busy"
        self.command += ["--busy-after-prompt", "--busy-while", str(self._busy)]
        self.job = None

    def line(self, **more):
        """For a batch."""
        wish = {
            "brief": f"brief of {self.name}",
            "kind": "generic",
            "name": self.name,
            "host": self.host.name,
        }
        return json.dumps(wish | {"args": self.command} | more)

    def delegate_from(self, parent, *flags):
        words = (f"brief of {self.name}", "--kind", "generic", "--name", self.name, *flags)
        return self.opened(parent.json("delegate", *words, "--", *self.command))

    def opened(self, job):
        self.job, self.card = job, job["child"]
        self.wait_to_hear("This is your job")
        wait_until(self._busy.exists, "its turn")
        self.report("working")
        self.host.wait_for(job, status="delivered")
        self._busy.unlink()
        return self

    def finish(self, result=None):
        if result:
            self.json("job", "done", result)
        self.report("idle")


def wait_for_job(host, job, **fields):
    return wait_for_fields(lambda: host.look("job_show", job=job["id"]), fields)
