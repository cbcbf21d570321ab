"""Everything that a campaign runs on: Redis, two relays behind a front, and three hosts."""

import asyncio
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.campaign.stage.front import Front
from tests.campaign.stage.machine import Machine
from tests.campaign.stage.network import Network, run
from tests.support.servers import RedisServer, Relay, is_alive, wait_until

HOSTS = ("ada", "bob", "cyd")
_TRACEBACK = re.compile(r"^.+\nTraceback \(most recent call last\):\n(?:[ \t].*\n)+.*", re.MULTILINE)


class World:
    """Nothing here is ever shut down: it all ends with the campaign's namespaces."""

    def __init__(self, folder, facts, env):
        self.folder = folder
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        self._network = Network(loop, facts.seed)
        # Without rewrites, a copy of its files at any moment is a backup.
        self.redis = RedisServer(folder / "redis", "--auto-aof-rewrite-percentage", "0").start()
        args = ("--public-url", Front.url, "--message-ttl", f"{facts.message_ttl:g}s")
        self.relays = [Relay(folder / f"relay{n}", self.redis.url, f"127.0.0.1:848{n}", args) for n in (0, 1)]
        self.relays[0].start()
        shutil.copytree(self.relays[0].data, self.relays[1].data)  # replicas share their secret
        self.relays[1].start()
        self.front = Front(self.relays, facts.logins)
        asyncio.run_coroutine_threadsafe(self.front.listen(), loop).result()
        self.machines = [self._add_machine(name, env) for name in HOSTS]
        self.agents = [agent for machine in self.machines for agent in machine.agents]
        self.clones = []
        self._populate()

    def add_clone(self, original):
        clone = self._add_machine(f"{original.name}-clone{len(self.clones)}", None)
        original.copy_disk_to(clone.home)
        for agent, model in zip(clone.agents, original.agents, strict=True):
            agent.name, agent.party, agent.log = model.name, model.party, clone.folder / model.name
        self.clones.append(clone)
        return clone

    def mishaps(self):
        """What no fault excuses."""
        for each in (*self.machines, *self.relays):
            found = {text.splitlines()[-1]: text for text in _TRACEBACK.findall(each.log)}
            yield from (f"{each.folder.name} logged: {text}" for text in found.values())
        yield from (f"{each.folder.name} died" for each in (self.redis, *self.relays) if not each.running)
        yield from (f"{each.name}'s daemon died" for each in self.machines if each.daemon.poll() is not None)
        yield from (f"{each.name} died" for each in self.agents if not is_alive(each.process))

    def keep_disks(self):
        """The hosts' disks go with the namespaces."""
        for machine in self.machines:
            machine.copy_disk_to(machine.folder / "disk")

    def remove_clone(self, clone):
        for agent in clone.agents:
            agent.kill(agent.process)  # never between its reading a prompt and logging it
        clone.ask("down", agents=True)
        clone.kill_daemon()
        run("umount", "--lazy", clone.home)

    def _add_machine(self, name, env):
        line = self._network.add_line(name)
        self.front.hosts[line.address] = name
        return Machine(self.folder, name, line, env)

    def _populate(self):
        first, *others = self.machines
        with ThreadPoolExecutor(len(self.agents)) as pool:
            list(pool.map(Machine.start_daemon, self.machines))
            first.enroll(self.relays[0].invite(), "--private-network")
            for machine in others:
                machine.enroll(first.invite(), "--private-network")
            list(pool.map(lambda agent: agent.start(), self.agents))
        wait_until(
            lambda: all(len(each.call("list")) == len(self.agents) for each in self.machines),
            "every host to know every agent",
        )
