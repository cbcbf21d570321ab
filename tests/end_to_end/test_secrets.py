"""What a person gives a command stays out of the list of processes, which every user can read."""

import json

import psutil
import pytest

from tests.support.servers import RedisServer, Relay, wait_until
from tests.support.window import Window

SECRET = "sésame ouvre-toi"


def shown_by_ps(secret=SECRET):
    return [
        each.info
        for each in psutil.process_iter(["cmdline"])
        if secret in " ".join(each.info["cmdline"] or ())
    ]


def value_in(host, agent, name="KEY"):
    return psutil.Process(host.json("explain", agent)["pid"]).environ().get(name)


@pytest.mark.parametrize("spelling", ["--env KEY={}", "--env=KEY={}", "--prompt {}"])
def test_run_does_not_keep_a_value_in_its_command_line(host, spelling, tmp_path):
    secret = f"{SECRET} {hash(tmp_path)}"
    words = [word.format(secret) for word in spelling.split()]
    with Window(
        host, "run", "generic", "--name", "a", *words, "--", "sh", "-c", 'echo "up $KEY"; cat'
    ) as window:
        wait_until(lambda: secret in window.text, "the value to reach the agent")
        assert shown_by_ps(secret) == []
        assert value_in(host, "a", "LONGWIRE_WORD_0") is None


def test_a_message_is_not_in_the_command_line_that_waits_for_its_reply(host, tmp_path):
    agent, secret = host.start("worker"), f"{SECRET} {hash(tmp_path)}"
    with host.spawn("send", "worker", secret, "--ask", "--until", "replied") as waiting:
        agent.wait_to_hear(secret)
        shown = shown_by_ps(secret)
        assert waiting.poll() is None
        waiting.kill()
    assert shown == []


def test_a_name_alone_takes_the_callers_value_to_another_host_and_shows_it_nowhere(laptop, gpu):
    there = ("--host", "gpu", "--cwd", gpu.work, "--kind", "generic", "--env", "KEY", "--", "cat")
    answers = [laptop.json("start", "far", *there, env={"KEY": SECRET})]
    assert value_in(gpu, "far") == SECRET
    laptop.json("stop", "far")
    answers += [laptop.json("resume", "far", "--env", "KEY", env={"KEY": f"{SECRET}=2"})]
    assert value_in(gpu, "far") == f"{SECRET}=2"
    job = {"brief": "Go", "name": "job", "kind": "generic", "env": ["KEY"], "args": ["cat"]}
    batch = json.dumps(job | {"host": "gpu", "cwd": str(gpu.work)})
    answers += [laptop.json("delegate", "--batch", "-", input=batch.encode(), env={"KEY": SECRET})]
    assert value_in(gpu, "job") == SECRET

    for host in (laptop, gpu):
        answers += [host.log, host.json("list"), host.json("explain", "far"), host.json("job", "list")]
    assert "ouvre-toi" not in str(answers)


def test_a_name_that_is_not_set_is_refused_without_being_repeated(host):
    refusal = host.refusal("start", "a", "--kind", "generic", "--env", "sk-12345", "--", "cat", exit=64)
    assert "exported" in refusal["message"] and "sk-12345" not in refusal["message"]


def test_the_relay_does_not_keep_its_redis_url_in_its_command_line(tmp_path):
    with RedisServer(tmp_path / "redis") as redis, Relay(tmp_path / "relay", redis.url) as relay:
        assert redis.url not in " ".join(psutil.Process(relay.process.pid).cmdline())
