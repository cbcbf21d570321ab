"""A relay with two hosts, and the agents that one test starts on them."""

from contextlib import ExitStack

from tests.features.office.server.visitor import Visitor
from tests.support import chat_agents, stating
from tests.support.hosts import Host
from tests.support.projects import toml
from tests.support.scripted_agent import BOX_KIND
from tests.support.servers import Relay, free_port, wait_until

MAX_STEPS = 3
_SETTINGS = f"[runaway]\nmax_steps = {MAX_STEPS}\n[kinds]\nboxed = {toml(BOX_KIND)}\n"
_SETTINGS += f"stating = {toml(stating.KIND)}\n"
HOSTILE = "<img src=x onerror=alert(1)><b>bold</b> {{nonce}} " + "W" * 300


class Account(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder

    def __enter__(self):
        with ExitStack() as started:
            self.relay = started.enter_context(Relay(self._folder / "relay"))
            self.laptop, self.gpu = (Host(self._folder, name) for name in ("laptop", "gpu"))
            for host in (self.laptop, self.gpu):
                chat_agents.install(host, _SETTINGS)
                started.callback(host.close)
            self.laptop.enroll(self.relay.quick_invite())
            self.gpu.enroll(self.laptop.invite())
            self.laptop.peer, self.gpu.peer = self.gpu, self.laptop
            self.person = Visitor(self.laptop, "--port", free_port())
            self.push(started.pop_all())
        return self


class Team:
    """A Task. Its agents are archived at the end, which frees their names and takes them off "Needs you"."""

    def __init__(self, account, task):
        self.task = task
        self.relay, self.laptop, self.gpu = account.relay, account.laptop, account.gpu
        self._person = account.person

    def __enter__(self):
        self.call("task_create", name=self.task)
        return self

    def __exit__(self, *_):
        for host in (self.laptop, self.gpu):
            host.look("hosts")  # which starts a daemon that was left down
            host.wait_for_relay("connected")
        for agent in self.laptop.look("list"):
            if agent["host_state"] != "revoked" and not agent.get("other_user"):
                wait_until(lambda: "result" in self._person.call("archive", target=agent["id"]), "an archive")  # noqa: B023
        with self.live() as page:
            for id in page.messages.keys() - page.state.get("dismissed", {}).keys():
                self.call("dismiss", id=id)
        for log in self.laptop.folder.parent.glob("*/*.prompts*"):
            log.unlink()

    def call(self, operation, body="", **args):
        """As the person at the laptop, without the cost of a process."""
        answer = self._person.call(operation, body, **args)
        assert "result" in answer, answer
        return answer["result"]

    def live(self):
        """What the laptop tells a page."""
        return self._person.page()

    def link(self, *flags, host=None):
        if flags or host:
            return self._knowing_the_task(host or self.laptop).json(
                "office", "--no-open", "--task", self.task, *flags
            )["url"]
        return f"{self._person.url}&task={self.task}"

    def start(self, name, *options, host=None, flags=()):
        """A scripted terminal agent."""
        host = self._knowing_the_task(host or self.laptop)
        return host.start(name, *options, flags=("--task", self.task, *flags))

    def start_stating(self, name, *plan):
        return stating.StatingAgent(self._knowing_the_task(self.gpu), name, *plan).start("--task", self.task)

    def start_chat(self, name, host=None):
        host = self._knowing_the_task(host or self.laptop)
        (host.folder / f"{name}.log").unlink(missing_ok=True)
        agent = chat_agents.ChatAgent(host, name, "--task", self.task)
        self.laptop.agent(name)
        return agent

    def _knowing_the_task(self, host):
        if host is not self.laptop:
            wait_until(lambda: self.task in str(host.look("task_list")), f"{host.name} to know the Task")
        return host
