"""Starting and stopping an agent, and what its holder costs."""

import asyncio
import os
import signal
import sys

import psutil
import pytest

from shared.errors import LongwireError
from tests.agents.terminal.rig import is_running, until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper or /proc")


@pytest.mark.parametrize("argv", [["no-such-program"], ["/etc/passwd"], ["bash"], ["env", "A=1", "sh", "-i"]])
async def test_what_is_no_agent_is_refused_and_leaves_nothing(agent, argv):
    with pytest.raises(LongwireError) as refusal:
        await agent.spawn(argv)
    assert refusal.value.code == "agent_not_ready"
    assert not os.path.exists(agent.socket_path)


async def test_the_agent_gets_its_environment_folder_and_size_and_the_holder_does_not(agent, tmp_path):
    (cwd := tmp_path / "日本語").mkdir()
    env = {"PATH": os.environ["PATH"], "SECRET": "sésame"}
    await agent.spawn(
        ["sh", "-c", 'echo "$SECRET ${PWD##*/} $(stty size)"; cat'], env=env, cwd=cwd, size=(91, 17)
    )
    await agent.until(lambda: agent.driver.text() == "sésame 日本語 17 91")
    holder = psutil.Process(agent.driver.holder_pid)
    assert "sésame" not in f"{holder.cmdline()} {holder.environ()}"
    assert os.getsid(holder.pid) == holder.pid


async def test_a_program_that_exits_at_once_leaves_its_words(agent):
    await agent.spawn(["sh", "-c", "echo bad flag; exit 2"])
    await agent.until_hold("exited")
    assert (agent.driver.state.exit_code, agent.driver.text()) == (2, "bad flag")
    await until(lambda: not is_running(agent.driver.holder_pid))


@linux_only
async def test_stop_ends_stubborn_children_and_helpers_but_not_a_daemon(agent):
    daemon = "import os, time; os.setsid(); time.sleep(600)"
    program = f"""
        sleep 600 | setsid nohup sleep 600 >/dev/null 2>&1 & echo $!
        (trap '' TERM; exec sleep 600) & echo $!
        {sys.executable} -c '{daemon}' -m host_agent.daemon & echo $!
        wait
    """
    await agent.spawn(["sh", "-c", program])
    await agent.until(lambda: len(agent.driver.text().split()) == 3)
    *children, daemon = map(int, agent.driver.text().split())
    try:
        await until(lambda: os.getsid(daemon) == daemon and os.getsid(children[0]) == children[0])
        await agent.driver.stop()
        assert not any(map(is_running, [*children, agent.driver.pid, agent.driver.holder_pid]))
        assert agent.hold == "exited"
        assert is_running(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


@linux_only
async def test_an_idle_holder_is_small_and_asleep(agent):
    await agent.script()
    await agent.driver.capacity()
    holder = psutil.Process(agent.driver.holder_pid)
    await until(lambda: holder.status() == psutil.STATUS_SLEEPING)
    switches = holder.num_ctx_switches()
    await asyncio.sleep(1.2)  # the time in which nothing may happen
    assert holder.num_ctx_switches() == switches
    assert holder.memory_full_info().uss < 6 * 1024 * 1024
