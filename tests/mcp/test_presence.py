import subprocess

from tests.support.direct import ask


def test_an_agent_that_joined_over_mcp_exits_with_its_last_server_and_keeps_its_messages(host):
    def serve(name):
        server = host.spawn("mcp", "--name", name, stdin=subprocess.PIPE)
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        return server

    def statuses():
        return {agent["name"]: agent["status"] for agent in host.look("list")}

    host.json("whoami", "--as", "script")
    with serve("ide") as first, serve("ide") as second, serve("leaves") as leaves, serve("stopped"):
        first.communicate()
        assert (joined := host.agent("ide"))["status"] == "idle"

        ask(host, "stop", target="stopped")
        host.kill_daemon()
        leaves.communicate()
        host.json("up")
        host.agent("leaves", status="exited")
        host.agent("ide", status="idle")
        assert statuses() == {"script": "idle", "ide": "idle", "leaves": "exited", "stopped": "exited"}

        ask(host, "rename", target="ide", name="renamed")
        host.agent("renamed", status="exited")  # its server goes on calling as `ide`
        ask(host, "rename", target="renamed", name="ide")
        assert host.json("whoami", "--as", "ide")["status"] == "idle"
        second.kill()
    host.agent("ide", status="exited")

    sent = host.json("send", "ide", "while you were out")
    assert [message["id"] for message in host.json("inbox", "--as", "ide")] == [sent["id"]]
    assert (host.agent("ide")["id"], host.agent("ide")["status"]) == (joined["id"], "idle")
    assert not host.look("status")["news"]
