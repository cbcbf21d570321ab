from contextlib import closing

import psutil

from host_agent.store.database import Database
from tests.support.direct import ask
from tests.support.servers import is_alive, wait_until


def test_after_a_reboot_only_the_running_agents_that_asked_for_it_are_resumed(bare_host):
    host = bare_host()
    names = ("keen", "stopped", "plain", "homeless")
    (gone := host.work / "gone").mkdir()
    keen, *_ = (host.start(name, flags=["--cwd", gone] * (name == "homeless")) for name in names)
    assert keen.json("configure", "self", "--revive")["revive"]
    for name in ("stopped", "homeless"):
        ask(host, "configure", target=name, revive=True)
    ask(host, "stop", target="stopped")

    agents = [psutil.Process(host.look("explain", target=name)["pid"]) for name in names if name != "stopped"]
    processes = [agent.parent() for agent in agents] + agents
    host.kill_daemon()
    for process in processes:
        process.suspend()  # so that no holder sees an exit
    for process in reversed(processes):
        process.kill()
    wait_until(lambda: not any(map(is_alive, processes)), "the power to go")
    gone.rmdir()
    with closing(Database(str(host.home / "longwire.db"))) as database:
        database.put("boot", database.get("boot", int) - 3600)

    host.json("up")
    wait_until(lambda: len(host.look("status")["news"]) == 2, "both to have had their try")
    resumed, failed = (news["text"] for news in host.look("status")["news"])
    assert resumed.startswith("keen was resumed") and failed.startswith("homeless was not resumed")
    assert [host.agent(name)["status"] == "exited" for name in names] == [False, True, True, True]
    host.json("send", "keen", "good morning")
    keen.wait_to_hear("good morning")
