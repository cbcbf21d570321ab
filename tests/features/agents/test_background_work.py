"""What ends with an agent, and what it leaves running."""

import json
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil
import pytest

from shared import limits
from tests.support.direct import ask
from tests.support.mcp_client import serving
from tests.support.projects import toml
from tests.support.servers import is_alive, program, wait_until
from tests.support.window import Window

TRAIN = """#!/bin/sh
echo $$ > $1.new && mv $1.new $1.pid
while sleep 0.2; do test ! -e epoch || echo loss || exit; done
"""
SETSID = f"{sys.executable} -c 'import os, sys; os.setsid(); os.execv(sys.argv[1], sys.argv[1:])'"
TUNABLE = {"arguments": {"effort": ["{effort}"]}}


class Bench:
    """Agents that run a script and then sit at a prompt. It ends whatever they leave."""

    def __init__(self):
        self.processes = []

    def start(self, host, script, name="worker", by=None):
        host.write_settings(f"kinds.tunable = {toml(TUNABLE)}")
        self.install(host)
        once = f"if mkdir {name}.began 2>/dev/null; then\n{script}\nfi; echo ready; exec cat"
        return (by or host).json("start", name, "--kind", "tunable", "--", "sh", "-c", once)

    def install(self, host):
        (host.work / "train.sh").write_text(TRAIN)
        (host.work / "train.sh").chmod(0o755)

    def process(self, host, name="a"):
        path = host.work / f"{name}.pid"
        self.processes.append(
            psutil.Process(int(wait_until(lambda: path.exists() and path.read_text(), name)))
        )
        return self.processes[-1]


@pytest.fixture
def bench():
    bench = Bench()
    yield bench
    for process in bench.processes:
        with suppress(psutil.Error):
            process.kill()


def left(agent):
    return [each["pid"] for each in agent["left_running"]]


def test_a_restart_leaves_what_has_detached_itself_and_stop_all_ends_it_later(host, bench):
    bench.start(host, f"(nohup {SETSID} ./train.sh a &); (nohup ./train.sh b &)")
    trainings = [bench.process(host, name) for name in "ab"]
    host.agent("worker", status="idle")
    assert host.json("configure", "worker", "--effort", "low")["effort"] == "low"
    assert all(map(is_alive, trainings))

    said = host.run("stop", "worker").stderr.decode()
    assert all(f"train.sh (pid {each.pid})" in said for each in trainings) and "--all" in said
    host.kill_daemon()
    assert f"(pid {trainings[0].pid})" in host.run("list").stdout.decode()
    assert left(host.json("stop", "worker", "--all")) == []
    assert not any(map(is_alive, trainings))


@pytest.mark.parametrize(
    "script", ["./train.sh a &", "(./train.sh a >/dev/null &)", f"({SETSID} ./train.sh a &)"]
)
@pytest.mark.skipif(sys.platform != "linux", reason="macOS doesn't say where a stream leads")
def test_a_restart_that_would_end_work_asks_first(laptop, gpu, bench, script):
    bench.start(gpu, script)
    training = bench.process(gpu)
    laptop.agent("worker", status="idle")
    refusal = laptop.refusal("configure", "worker", "--effort", "low")
    assert refusal["code"] == "confirmation_required"
    assert f"train.sh (pid {training.pid})" in refusal["message"]
    assert is_alive(training) and gpu.agent("worker")["effort"] is None
    assert laptop.json("configure", "worker", "--effort", "low", "--yes")["effort"] == "low"
    (gpu.work / "epoch").touch()
    wait_until(lambda: not is_alive(training), "the training to end, as was said")


def test_stop_ends_helpers_and_leaves_children_that_have_detached(host, bench):
    quiet = ">/dev/null 2>&1"
    bench.start(
        host,
        f"sleep 600 | nohup {SETSID} ./train.sh helper {quiet} &\n"
        f"{SETSID} ./train.sh a {quiet} &\nnohup ./train.sh b {quiet} &",
    )
    helper, *trainings = (bench.process(host, name) for name in ("helper", "a", "b"))
    assert left(host.json("stop", "worker")) == sorted(each.pid for each in trainings)
    assert not is_alive(helper)
    trainings[0].kill()
    wait_until(lambda: not is_alive(trainings[0]), "it to die")
    wait_until(lambda: left(host.agent("worker")) == [trainings[1].pid], "its card to lose it")


@pytest.mark.skipif(sys.platform != "linux", reason="macOS doesn't say who is at a pipe's other end")
def test_a_stubborn_server_that_has_moved_its_input_is_a_helper_all_the_same(host, bench):
    """Python's MCP SDK starts servers in a session of their own, and they move their input."""
    server = "exec 3<&0 </dev/null; exec ./train.sh a"
    client = f"p = Popen(['sh', '-c', {server!r}], stdin=PIPE, start_new_session=True); input()"
    bench.start(host, f"exec {sys.executable} -c {shlex.quote('from subprocess import *; ' + client)}")
    helper = bench.process(host)
    host.agent("worker", status="idle")
    assert left(host.json("configure", "worker", "--effort", "low")) == []
    assert not is_alive(helper)


async def test_an_agent_hears_of_background_work_and_can_agree(host, bench):
    lead = host.start("lead")
    bench.start(host, f"{SETSID} ./train.sh a >/dev/null &", by=lead)
    training = bench.process(host)
    host.agent("worker", status="idle")
    async with serving(host, env=lead.identity) as tools:
        assert "train.sh" in (await tools.refusal("configure", target="worker", effort="low"))["message"]
        await tools.json("configure", target="worker", effort="low", yes=True)
        stopped, notes = await tools.call("stop", target="worker")
        assert left(stopped) == [training.pid] and "train.sh" in notes
        await tools.json("stop", target="worker", all=True)
    assert not is_alive(training)


def test_a_shell_takes_its_jobs_along_but_not_those_disowned(host, bench):
    bench.install(host)
    with Window(host, "run", "shell", "--name", "term", "--", "bash", "--norc") as window:
        wait_until(lambda: "bash" in window.text, "its prompt")
        window.type("./train.sh a >/dev/null &\r./train.sh b >/dev/null & disown; ./train.sh c\r")
        job, disowned, foreground = (bench.process(host, name) for name in "abc")
        assert left(host.json("stop", "term")) == [disowned.pid]
    assert not is_alive(job) and not is_alive(foreground)


def test_a_copy_of_a_home_ends_none_of_the_originals_processes(host, new_host, bench):
    bench.start(host, f"(nohup {SETSID} ./train.sh a &)")
    training = bench.process(host)
    host.json("configure", "worker", "--effort", "low")  # which puts the training on record
    agent = psutil.Process(host.json("explain", "worker")["pid"])
    host.stop_daemon()
    copy = new_host("copy")
    subprocess.run(["cp", "-a", host.home, copy.home], check=True)
    copy.json("resume", "worker")
    copy.json("stop", "worker", "--all")
    assert is_alive(agent) and is_alive(training)


def test_the_persons_sessions_outlive_the_agent_that_started_tmux(laptop, gpu, bench):
    with tempfile.TemporaryDirectory() as folder:
        tmux = [program("tmux"), "-f", "/dev/null", "-S", f"{folder}/socket"]
        bench.start(gpu, f"{shlex.join(tmux)} new -d 'sleep 600' \\; display -p '#{{pid}}' > tmux.pid")
        server = bench.process(gpu, "tmux")
        subprocess.run([*tmux, "new", "-d", "-c", gpu.work, "exec ./train.sh a"], env=gpu.env, check=True)
        persons = bench.process(gpu)
        laptop.agent("worker")
        [named] = laptop.json("stop", "worker")["left_running"]
        assert named["pid"] == server.pid and "tmux" in named["name"]
        assert is_alive(persons) and left(laptop.agent("worker")) == [server.pid]
        laptop.json("stop", "worker", "--all")
        assert not is_alive(server) and not is_alive(persons)


@pytest.mark.parametrize("way", ["archive", "delete --yes", "down --agents", "the parent", "its own exit"])
def test_every_end_leaves_and_names_what_has_detached_itself(host, bench, way):
    # With no environment, it is like ssh-agent, which hides its own.
    script = f"(env -i nohup {SETSID} ./train.sh a >/dev/null &)" if sys.platform == "linux" else None
    parent = host.start("lead") if way == "the parent" else None
    bench.start(host, script or f"(nohup {SETSID} ./train.sh a &)", by=parent)
    training = bench.process(host)
    if way == "its own exit":
        host.json("keys", "worker", "ctrl+d")
        wait_until(lambda: left(host.agent("worker")) == [training.pid], "its card to name it")
        assert left(host.json("resume", "worker")) == [training.pid]
    else:
        words = {"the parent": ["stop", "lead"], "down --agents": way.split()}.get(way)
        assert f"(pid {training.pid})" in host.run(*words or [*way.split(), "worker"]).stderr.decode()
    assert is_alive(training)


def test_work_is_found_after_the_holder_was_killed_with_no_daemon_there(host, bench):
    bench.start(host, f"(nohup {SETSID} ./train.sh a &)")
    training = bench.process(host)
    agent = psutil.Process(host.json("explain", "worker")["pid"])
    host.kill_daemon()
    agent.parent().kill()
    wait_until(lambda: not is_alive(agent), "the agent to end")
    wait_until(lambda: left(host.agent("worker")) == [training.pid], "its card to name it")
    host.json("delete", "worker", "--yes", "--all")
    assert not is_alive(training)


def test_stop_all_spares_a_stranger_with_a_recorded_pid_and_a_child_that_was_resumed(host, bench):
    lead = bench.start(host, f"(nohup {SETSID} ./train.sh a &)", "lead")
    training = bench.process(host)
    identity = psutil.Process(host.json("explain", "lead")["pid"]).environ()
    host.json("start", "child", "--kind", "generic", "--", "cat", env=identity)
    host.json("stop", "lead")
    host.json("resume", "child")
    with subprocess.Popen(["sleep", "600"]) as stranger:
        bench.processes.append(psutil.Process(stranger.pid))
        record = host.home / "agents" / lead["id"] / "detached"
        record.write_text(
            json.dumps([each | {"pid": stranger.pid} for each in json.loads(record.read_text())])
        )
        host.json("stop", "lead", "--all")
        has_survived = stranger.poll() is None
        stranger.kill()
    assert has_survived and not is_alive(training)
    assert host.agent("child")["status"] != "exited"


def test_clearing_a_routines_old_runs_stops_no_agent_that_they_started(host):
    script = "longwire start keeper --kind generic -- cat; true"
    host.json("routine", "propose", "nightly", "--", "sh", "-c", script)
    host.json("routine", "approve", "nightly", "--digest", ask(host, "routine_list")[0]["digest"])
    for _ in range(limits.KEPT_RUNS + 1):
        ask(host, "routine_run", name="nightly")
        wait_until(lambda: ask(host, "routine_list")[0]["runs"][-1]["state"] == "exited", "the run to end")
    keeper = host.agent("keeper")
    assert keeper["status"] != "exited" and keeper["parent"] in [each["id"] for each in host.look("list")]
