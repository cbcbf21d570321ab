import subprocess

from tests.support.direct import ask
from tests.support.servers import wait_until


def serve(host, name):
    server = host.spawn("mcp", "--name", name, stdin=subprocess.PIPE)
    server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    server.stdin.flush()
    assert server.stdout.readline()
    return server


def test_an_agent_that_joined_over_mcp_exits_with_its_last_server_and_keeps_its_messages(host):
    with serve(host, "ide") as first, serve(host, "ide") as second:
        first.communicate()
        assert (joined := host.agent("ide"))["status"] == "idle"
        second.kill()
    wait_until(lambda: host.agent("ide")["status"] == "exited", "it to have exited")

    sent = host.json("send", "ide", "while you were out")
    assert [message["id"] for message in host.json("inbox", "--as", "ide")] == [sent["id"]]
    assert (host.agent("ide")["id"], host.agent("ide")["status"]) == (joined["id"], "idle")
    assert not host.look("status")["news"]


def test_a_new_daemon_finds_out_which_joined_agents_are_still_there(host):
    def statuses():
        return {agent["name"]: agent["status"] for agent in host.look("list")}

    host.json("whoami", "--as", "script")
    with serve(host, "leaves") as leaves, serve(host, "stopped"), serve(host, "stays"):
        ask(host, "stop", target="stopped")
        host.kill_daemon()
        leaves.communicate()
        host.json("up")
        host.agent("leaves", status="exited")
        host.agent("stays", status="idle")
        assert statuses() == {"script": "idle", "leaves": "exited", "stopped": "exited", "stays": "idle"}

        ask(host, "rename", target="stays", name="renamed")
        host.agent("renamed", status="exited")  # its server goes on calling as `stays`
        host.json("whoami", "--as", "stays")
    host.agent("stays", status="exited")
