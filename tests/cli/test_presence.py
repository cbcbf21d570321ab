import subprocess

from tests.support.servers import wait_until


def test_an_agent_that_joined_over_mcp_exits_with_its_last_server_and_keeps_its_messages(host):
    def serve():
        server = host.spawn("mcp", "--name", "ide", stdin=subprocess.PIPE)
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        return server

    with serve() as first, serve() as second:
        first.communicate()
        assert (joined := host.agent("ide"))["status"] == "idle"
        second.kill()
    wait_until(lambda: host.agent("ide")["status"] == "exited", "it to have exited")

    sent = host.json("send", "ide", "while you were out")
    assert [message["id"] for message in host.json("inbox", "--as", "ide")] == [sent["id"]]
    assert (host.agent("ide")["id"], host.agent("ide")["status"]) == (joined["id"], "idle")
    assert not host.look("status")["news"]
