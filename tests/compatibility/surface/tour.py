"""A real run of every command with `--json`, on a relay and three hosts of two accounts.

It shows each field with a value and each array with an item, and waits for whatever would come and go.
"""

import io
import json
import re
import sys
import urllib.request
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from typing import Any, NamedTuple, get_args

from host_agent.cli.table import families
from host_agent.features.setup.events import EventType
from relay import cli as relay_cli
from tests.features.devices.test_devices import GADGET
from tests.features.jobs.merges import write_script
from tests.features.setup.programs import Programs
from tests.support import chat_agents, stating
from tests.support.hosts import Host, ScriptedAgent
from tests.support.mock_github import MockGitHub, check
from tests.support.projects import commit, git, new_repository
from tests.support.servers import PATIENCE, Relay, program, wait_until
from tests.support.team import Child, wait_for_job
from tests.support.window import Window

FORKING_KIND = """
[kinds.forking]
program = "sh"
tested_version = "1"
arguments.always = ["-c", "echo; cat; :", "agent"]
arguments.fork = ["fork"]
arguments.effort = ["{effort}"]
arguments.modes.edit = []
"""


class Sample(NamedTuple):
    source: str  # such as `longwire job list`
    value: Any


def take_tour(folder):
    with ExitStack() as stack:
        tour = Tour(folder, stack)
        for leg in (
            tour.join,
            tour.alone,
            tour.talk,
            tour.tangle,
            tour.chat,
            tour.mishaps,
            tour.team,
            tour.board,
            tour.share,
            tour.part,
        ):
            leg()
        return tour.samples


class Tour:
    def __init__(self, folder, stack):
        self.samples = []
        self.stack = stack
        self.relay = stack.enter_context(Relay(folder / "relay", args=["--open-signup"]))
        self.github = stack.enter_context(MockGitHub())
        programs = Programs(folder / "bin")  # so that no command meets this machine's agents or services
        for name in ("git", "sh", "cat", "nohup", "sleep", "redis-server"):
            (programs.folder / name).symlink_to(program(name))
        env = {"PATH": str(programs.folder)}
        self.laptop, self.gpu, self.guest = (
            Host(folder, name, env=env) for name in ("laptop", "gpu", "guest")
        )
        for host in (self.laptop, self.gpu, self.guest):
            stack.callback(host.close)

    def run(self, who, line, *more, exit=0):
        """`who` is a host, for its person, or an agent."""
        words = line.split()
        length = 2 if words[0] in (*families(), "help", "skill") else 1
        source = "failure" if exit in (1, 64) else " ".join(["longwire", *words[:length]])
        return self.keep(source, who.json(*words, *more, exit=exit))

    def operate(self, command, *words):
        """In this process, which has already paid for the imports."""
        with redirect_stdout(io.StringIO()) as printed:
            exit = relay_cli.main([command, "--json", "--data", str(self.relay.data), *map(str, words)])
        assert exit == 0, printed.getvalue()
        return self.keep(f"longwire-relay {command}", json.loads(printed.getvalue()))

    def in_window(self, command, *words):
        with Window(self.laptop, command, "--json", *words) as window:
            window.wait_for("ready")
            window.type("\x1c")
            assert window.finish() == 0, window.text
            last = wait_until(lambda: re.search(rb'\{"id".*\}(?=\r?\n)', window.output), "its JSON")
        self.keep(f"longwire {command}", json.loads(last[0]))

    def get(self, server, url, path, **headers):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(url + path, headers=headers), timeout=PATIENCE) as response:
            self.keep(f"{server} GET {path}", json.load(response))

    def keep(self, source, value):
        self.samples.append(Sample(source, value))
        return value

    @contextmanager
    def following(self):
        """The first event of each type."""
        path = self.laptop.folder / "events"

        def first(type):
            events = map(json.loads, path.read_text().split("\n")[:-1])
            return next((event for event in events if event["type"] == type), None)

        with path.open("w") as file, self.laptop.spawn("events", "--follow", stdout=file) as process:
            try:
                wait_until(lambda: first("following"), "the first event")
                yield
                for type in get_args(EventType):
                    self.keep(
                        f"longwire events {type}", wait_until(partial(first, type), f"the event {type}")
                    )
            finally:
                process.kill()

    def join(self):
        run, laptop, gpu = self.run, self.laptop, self.gpu
        self.keep("longwire-relay serve", self.relay.announced)
        self.get("relay", f"http://{self.relay.listen}", "/signup")
        laptop.write_settings(FORKING_KIND)
        self.stack.enter_context(self.github.serving(laptop))
        run(laptop, "status")
        run(laptop, "down")
        run(laptop, "up")
        with self.following():
            run(laptop, "enroll", self.operate("invite")["token"], "--name", "laptop", "--yes")
            gpu.enroll(run(laptop, "invite")["token"])
            new_repository(laptop.work, plan="one\n")
            self.lead = ScriptedAgent(laptop, "lead")
            self.lead.card = run(laptop, "start lead --kind generic --", *self.lead.command)
            run(self.lead, "notify", "Started")
        run(laptop, "status")
        run(laptop, "hosts")
        self.keep("longwire", json.loads(laptop.run("--json").stdout))

    def alone(self):
        run, laptop = self.run, self.laptop
        for line in ("help", "version", "--version", "config", "logs", "completion bash", "service status"):
            run(laptop, line)
        run(laptop, "help send")
        run(laptop, "completion bash -- longwire se")
        (laptop.folder / ".gemini").mkdir()
        for line in (
            "skill enable",
            "skill status",
            "skill show",
            "skill disable",
            "integration install",
            "demo",
        ):
            run(laptop, line)
        run(laptop, "read nobody", exit=1)
        run(laptop, "read", exit=64)

    def talk(self):
        run, laptop, lead = self.run, self.laptop, self.lead
        run(laptop, "whoami")
        run(lead, "whoami")
        run(laptop, "inbox")
        run(laptop, "prompt lead Hello")
        run(laptop, "send lead Again")
        request = run(laptop, "send lead Ready? --ask --until delivered")
        run(lead, "reply", request["id"], "Yes")
        run(laptop, "message", request["id"], "--body", "--wait")
        run(lead, "report blocked")
        held = run(laptop, "send lead Later --wait --timeout 0.1", exit=2)
        run(laptop, "wait lead --until idle --timeout 0.1", exit=2)
        run(laptop, "cancel", held["id"])
        run(laptop, "message", held["id"], "--wait", exit=3)
        run(lead, "report idle")
        for line in ("wait lead", "messages", "read lead", "keys lead x backspace", "list"):
            run(laptop, line)
        self.in_window("run", "generic", "--name", "mine", "--", "sh", "-c", "echo ready; cat; :")
        self.in_window("attach", "mine")
        run(laptop, "start messy --kind generic -- sh -c", "(nohup sleep 60 >/dev/null &); echo ready; cat")
        run(laptop, "stop messy")
        run(laptop, "delete messy --yes --all")
        run(laptop, "start one --kind forking --effort low --mode edit")
        run(laptop, "explain one")
        for line in ("fork one --name two", "configure two --hidden", "rename two three", "stop three"):
            run(laptop, line)
        run(laptop, "resume three")
        run(laptop, "delete --yes", run(laptop, "archive three")["id"])

    def tangle(self):
        """Two agents that wait for each other, and a message that the loop guard holds."""
        guest = self.guest.enroll(self.relay.quick_invite())
        ann, ben = guest.start("ann"), guest.start("ben")
        ann.json("report", "working")
        with guest.spawn("send", "ben", "Yours?", "--ask", "--wait", "--json", env=ann.identity) as first:
            ben.wait_to_hear("Yours?")
            with guest.spawn("send", "ann", "Mine?", "--ask", "--wait", env=ben.identity) as second:
                try:
                    self.keep("longwire send", json.loads(first.communicate(timeout=PATIENCE)[0]))
                finally:
                    first.kill()
                    second.kill()
        guest.write_settings("runaway.max_steps = 0")
        guest.wait_for(ben.json("send", "ann", "Again"), waiting_for="loop_guard")
        self.run(guest, "release ann")
        self.run(guest, "allow ann ben")

    def chat(self):
        run, gpu = self.run, self.gpu
        ada = chat_agents.ChatAgent(gpu, "ada", "--model", "large")
        ada.send("DO use rm\nDO use mv\nDO ask question\nDO say done", "blocked")
        answered = [None]
        for line in ("approve ada", "deny ada", "answer ada sqlite"):
            wait_until(lambda: gpu.look("explain", target="ada")["seen"] not in answered, "the next dialog")
            answered.append(run(gpu, "explain ada")["seen"])
            run(gpu, line)
        ada.wait("done")
        run(gpu, "transcript ada")

    def mishaps(self):
        """A refusal, and a limit that holds up a job and a message."""
        run, guest = self.run, self.guest
        stating.install(guest, "stalls.show_after = 0")
        limit = stating.failing("Try again in 2 hours.", 429)
        child = stating.StatingAgent(
            guest, "spent", stating.saying("Later.", mode="ask", background=["make"])
        )
        job = child.delegate_from(guest).job
        run(guest, "send spent REFUSE --wait", exit=3)
        run(guest, "send spent", stating.ending_with(limit), "--wait", exit=2)
        run(guest, "send spent Then")
        stating.StatingAgent(guest, "lost", stating.failing("No such model.", 404)).start()
        run(guest, "send lost Hello --wait", exit=2)
        form = stating.asking(questions=[{"text": "Which?", "options": [{"label": "This"}]}])
        run(guest, "send lost", stating.ending_with(form), "--wait")
        run(guest, "explain lost")
        wait_for_job(guest, job, status="paused")
        wait_until(lambda: guest.agent("spent")["stall"], "the stall")
        run(guest, "job list")
        run(guest, "list")
        for name in ("spent", "lost"):
            guest.json("delete", name, "--yes")

    def team(self):
        run, laptop, lead = self.run, self.laptop, self.lead
        run(laptop, "guide")
        run(lead, "role claim planner")
        run(laptop, "role list")
        child = Child(laptop, "child")
        job = run(lead, "delegate Build --kind generic --name child --worktree --", *child.command)
        child.opened(job)
        commit(wait_for_job(laptop, job)["worktree"], plan="two\n")
        run(child, "job done Built")
        child.finish()
        wait_for_job(laptop, job, status="done")
        diff = run(laptop, "review diff child")["name"]
        note = run(laptop, "review add plan:1 Why? --artifact", diff)
        run(laptop, "review send child")
        run(laptop, "review resolve", note["id"])
        run(laptop, "review list --all")
        commit(laptop.work, plan="three\n")
        run(lead, "job merge child", exit=1)
        run(laptop, "job show child")
        git(laptop.work, "reset", "--hard", "HEAD~")
        child.wait_to_hear("Why?")
        child.finish()
        git(laptop.work, "config", "core.hooksPath", "hooks")
        for name in ("hooks/pre-push", "spare"):
            write_script(laptop.work / ".longwire/worktrees/child" / name, "true")
        run(lead, "job merge child --into main --exclude spare")
        (laptop.work / "batch").write_text(Child(laptop, "other").line())
        run(lead, "delegate --batch batch")
        run(lead, "job fail other Enough")
        run(lead, "notify", "Finished")
        for line in ("job list", "task show", "list", "recap"):
            run(laptop, line)
        run(lead, "role release planner")

    def board(self):
        run, laptop, lead = self.run, self.laptop, self.lead
        for line in (
            "note add plan One --to lead",
            "note edit plan Two",
            "note show plan",
            "note list",
            "board group specs --member plan",
            "board place plan --at 10,10 --size 300,200",
            "board place lead --at 400,10",
            "board arrange --put plan=20,20",
            "board connect child lead",
            "board rename specs papers",
            "board show",
            "context lead",
            "note delete plan",
            "board delete papers",
            "artifact publish plan",
            "artifact write result.md Passed",
            "artifact list",
            "artifact show result.md --bytes 4",
            "artifact get result.md",
            "artifact delete result.md",
        ):
            run(laptop, line)
        run(laptop, "artifact show later.md --wait --timeout 0.1", exit=2)

        run(laptop, "device add gadget --", sys.executable, "-IS", "-c", GADGET)
        laptop.json("board", "connect", "gadget", "lead")
        for line in (
            "device list",
            "device tools gadget",
            "device tools gadget pid",
            "device call gadget pid",
        ):
            run(lead, line)
        run(laptop, "device remove gadget")

        for name, action in (("build", "-- sh -c :"), ("nudge", "--prompt Go")):
            words = ("--cron", "0 3 29 2 *", "--zone", "UTC", *action.split())
            digest = run(lead, f"routine propose {name}", *words)["digest"]
            run(laptop, f"routine decline {name} --digest {digest}")
            run(laptop, f"routine approve {name} --digest {digest}")
            run(laptop, f"routine run {name}")
        wait_until(
            lambda: laptop.look("routine_list", name="build")[0]["runs"][0]["exit_code"] == 0, "its end"
        )
        run(laptop, "routine list")
        for line in ("pause build", "pause nudge", "delete build", "delete nudge"):
            run(laptop, f"routine {line}")

        self.github.check_runs["a" * 40] = [check("tests")]
        watch = run(lead, "watch add acme/app#7 --until checks")
        self.github.check_runs["a" * 40] = [check("tests", "success")]
        wait_until(lambda: laptop.look("watch_list")[0]["ended_at"], "the watch to end")
        run(laptop, "watch add acme/app#7 --until review --agent one")
        laptop.json("stop", "one")
        wait_until(lambda: laptop.look("watch_list")[1]["trouble"], "the other to miss its agent")
        run(laptop, "watch list")
        run(laptop, "watch remove", watch["id"])

        office = run(laptop, "office --no-open")
        self.get(
            "office",
            office["url"].partition("/?")[0],
            "/api/agents",
            Authorization=f"Bearer {office['token']}",
        )
        run(laptop, "office --stop")

    def share(self):
        run, laptop, guest = self.run, self.laptop, self.guest
        run(laptop, "task create parser")
        token = run(laptop, "task share parser --role editor --user alice")["token"]
        run(laptop, "task list")
        run(guest, "task join --preview", token)
        run(guest, "task join --user bob --yes", token)
        wait_until(lambda: laptop.look("task_show", name="parser")["shares"][0]["user"], "bob to join")
        run(laptop, "task show parser")
        laptop.json("note", "add", "plan", "Ours", "--task", "parser")
        laptop.json("artifact", "write", "plan.md", "Ours", "--task", "parser")
        laptop.start("shared", flags=("--task", "parser"))
        for listing in ("note", "artifact"):
            wait_until(partial(guest.look, f"{listing}_list", task="parser"), f"the {listing} to be shared")
            run(guest, f"{listing} list --task parser")
        wait_until(lambda: any(each["other_user"] for each in guest.look("list")), "the agent to be shared")
        run(guest, "list")
        run(guest, "board show --task parser")
        run(laptop, "task unshare parser")

    def part(self):
        run, operate, laptop, gpu, guest = self.run, self.operate, self.laptop, self.gpu, self.guest
        run(laptop, "repair")
        run(guest, "host rename desk")
        run(guest, "backup saved")
        run(guest, "restore saved --set-aside")
        run(self._clone_that_takes_over(), "host leave --yes")
        run(gpu, "down --agents")
        wait_until(lambda: laptop.agent("ada")["host_state"] == "offline", "gpu to go")
        run(laptop, "transcript ada")
        run(laptop, "recap")
        run(laptop, "stop ada", exit=1)
        self._fork_and_repair()
        run(laptop, "invite --replace gpu --yes")
        run(laptop, "revoke gpu --yes")
        account = self._account()
        operate("quota", account, "hosts=9")
        operate("usage", account)
        operate("backup", saved := laptop.work / "relay.backup")
        operate("rotate-epoch")
        operate("restore", saved)
        self.relay.stop()
        wait_until(lambda: laptop.look("status")["problem"], "the relay to be missed")
        run(laptop, "status")
        self.keep("longwire doctor", laptop.json("doctor", exit=1))

    def _clone_that_takes_over(self):
        guest, clone = (
            self.guest,
            Host(self.guest.folder.parent, "clone", env={"PATH": self.guest.env["PATH"]}),
        )
        self.stack.callback(clone.close)
        guest.json("up")
        guest.wait_for_relay("connected")
        clone.json("restore", guest.work / "saved")
        clone.json("up")
        wait_until(lambda: clone.look("status")["problem"], "the clone to stand down")
        guest.json("down")
        self.run(clone, "host takeover --yes")
        clone.wait_for_relay("connected")
        return clone

    def _fork_and_repair(self):
        """The relay forgets an entry that only laptop has, and gpu makes another in its place."""
        laptop, gpu, account = self.laptop, self.gpu, self._account()
        laptop.invite()
        laptop.json("down")
        self.operate("remove", account, "--yes")
        self.operate("readmit", account)
        gpu.invite()
        gpu.json("down")
        self.run(laptop, "repair")
        self.run(laptop, "repair --keep here --yes")

    def _account(self):
        return next(each["id"] for each in self.operate("accounts") if "laptop" in each["hosts"])
