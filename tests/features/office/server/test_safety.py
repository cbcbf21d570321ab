import json
import socket
import sqlite3
import sys
from contextlib import closing
from urllib.parse import urlsplit

import msgspec
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from host_agent.base.spec import READING
from host_agent.features.catalog import operations
from host_agent.features.office.frames import AnswerFrame, AttachedFrame, ErrorFrame
from tests.features.office.server.visitor import Visitor
from tests.support.hosts import Host
from tests.support.servers import PATIENCE, free_port, wait_until


@pytest.fixture(scope="module")
def solo(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("office"), "solo")
    yield host
    host.close()


def test_it_listens_on_loopback_and_needs_the_token(solo):
    visitor = Visitor(solo)
    listening = psutil.Process(solo.json("status")["pid"]).net_connections("inet")
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert visitor.fetch(visitor.url.partition(visitor.address)[2], Authorization=None)[0] == 200
    for authorization in (None, "Bearer wrong", "Bearer ", f"Basic {visitor.token}"):
        for path, body in (("/", None), ("/api/agents", None), ("/api/ping", None), ("/api/op/invite", "{}")):
            assert visitor.fetch(path, body, Authorization=authorization)[0] == 401
    visitor.token = "wrong"
    for path in ("/api/live", "/api/terminal/any"):
        with pytest.raises(InvalidStatus, match="401"), visitor.socket(path):
            pass


def test_another_site_is_refused_even_with_the_token(solo):
    visitor = Visitor(solo)
    for host in ("evil.example", "127.0.0.1.evil.example", "localhost:1; script-src *", ""):
        status, headers, _ = visitor.fetch("/api/agents", Host=host)
        assert (status, "evil" in headers["Content-Security-Policy"]) == (403, False)
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
        assert visitor.fetch("/api/op/invite", "{}", Origin=origin)[0] == 403
        with pytest.raises(InvalidStatus, match="403"), visitor.socket("/api/live", origin=origin):
            pass
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    proxy = {"Host": "laptop.example.net", "Origin": "https://laptop.example.net"}
    assert [visitor.fetch("/api/agents", **way)[0] for way in (tunnel, proxy)] == [200, 403]
    solo.write_settings('[office]\norigins = ["https://laptop.example.net"]')
    assert visitor.fetch("/api/agents", **proxy)[0] == 200


def test_the_page_loads_nothing_from_elsewhere_and_only_its_own_files_are_served(solo):
    visitor = Visitor(solo)
    (_, headers, html), (_, again, _) = visitor.fetch("/"), visitor.fetch("/")
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert ("unsafe" in policy, policy == again["Content-Security-Policy"]) == (False, False)
    assert policy.partition("'nonce-")[2].partition("'")[0].encode() in html
    assert visitor.fetch("/static/main.js")[1]["Content-Type"] == "text/javascript"
    for name in ("..%2Fserver.py", "../server.py", "%2Fetc%2Fpasswd", "%00"):
        assert visitor.fetch(f"/static/{name}")[0] == 404


def loop_steps(host, agent):
    with closing(sqlite3.connect(host.home / "longwire.db")) as database:
        (record,) = database.execute("SELECT record FROM agents WHERE id = ?", [agent.card["id"]]).fetchone()
    return json.loads(record)["card"].get("steps", 0)


def test_a_read_only_link_changes_nothing(solo):
    agent, guest = solo.start("watched"), Visitor(solo, "--read-only")
    solo.start("peer").json("send", "watched", "a turn", "--until", "done")
    before, steps = solo.agent("watched"), loop_steps(solo, agent)
    assert guest.token != Visitor(solo).token
    for operation in (name for name, each in operations().items() if each.does != READING):
        assert guest.call(operation, "text", target="watched")["error"]["code"] == "not_allowed", operation
    assert "a turn" in guest.call("read", target="watched", peek=False)["result"]["text"]
    with guest.socket("/api/terminal/watched", "&cols=33&rows=7&read_only=0") as terminal:
        assert "attached" in json.loads(terminal.recv(PATIENCE))
        terminal.recv(PATIENCE)
        terminal.send(b"typed by a guest\r")
        terminal.send('{"resize": [20, 5]}')
        terminal.recv(PATIENCE)  # redrawn for the new size, so the typing has been dealt with
    assert (before["status"], solo.agent("watched")) == ("done", before)
    assert loop_steps(solo, agent) == steps > 0
    solo.json("send", "watched", "the next turn", "--wait")
    agent.wait_to_hear("the next turn")
    assert "guest" not in agent.heard


def test_an_agent_cannot_get_the_link(solo):
    agent, visitor = solo.start("curious"), Visitor(solo)
    for flags in ((), ("--read-only",), ("--stop",)):
        assert agent.refusal("office", "--no-open", *flags)["code"] == "not_allowed"
    with socket.create_connection(("127.0.0.1", urlsplit(visitor.url).port)) as raw:
        raw.sendall(f"GET /?token={visitor.token} BAD\r\n\r\n".encode())
        assert b" 400 " in raw.recv(100)
    files = [path for path in solo.home.rglob("*") if path.is_file()]
    assert [path for path in files if visitor.token.encode() in path.read_bytes()] == []
    assert visitor.token not in json.dumps(agent.json("status"))


def test_the_browser_is_given_an_address_that_works_once(solo):
    opened = solo.folder / "opened"
    browser = solo.folder / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys\nprint(sys.argv[1], file=open({str(opened)!r}, 'w'))")
    browser.chmod(0o755)
    link = solo.json("office", env={"BROWSER": str(browser)})
    address = wait_until(lambda: opened.exists() and opened.read_text().strip(), "the browser")
    assert link["token"] not in address
    first, second = (Visitor(solo).fetch(urlsplit(address).path, Authorization=None) for _ in range(2))
    assert (link["url"].endswith(first[1]["Location"]), second[0]) == (True, 401)


def test_the_agents_route_answers_as_list_does(solo):
    solo.start("listed")
    assert json.loads(Visitor(solo).fetch("/api/agents")[2]) == solo.json("list")


def test_a_terminals_frames_are_as_the_pages_types_say(solo):
    solo.start("typed")
    visitor = Visitor(solo)
    with visitor.socket("/api/terminal/typed") as terminal:
        assert msgspec.json.decode(terminal.recv(PATIENCE), type=AttachedFrame)["attached"]["name"] == "typed"
        solo.json("stop", "typed")
        last = [frame for frame in terminal if isinstance(frame, str)][-1]
        assert msgspec.json.decode(last, type=AnswerFrame)["exit"] == 0
    with visitor.socket("/api/terminal/nobody") as terminal:
        refusal = msgspec.json.decode(terminal.recv(PATIENCE), type=ErrorFrame)
        assert refusal["error"]["code"] == "unknown_agent"


def test_bad_input_gets_a_clear_error(solo):
    visitor = Visitor(solo)
    for body in ("", "[]", "{", '{"args": 3}', '{"body": "\\ud800"}', "[" * 100_000):
        assert json.loads(visitor.fetch("/api/op/send", body)[2])["error"]["code"] == "usage"
    assert visitor.fetch("/api/op/send", "{}", **{"Content-Length": str(2**30)})[0] == 413
    assert visitor.call("approve", target="any")["error"]["code"] == "usage"
    assert visitor.call("dismiss", id="../x")["error"]["code"] == "usage"
    assert visitor.call("down")["error"]["code"] == "not_allowed"
    assert "Did you mean main" in solo.refusal("office", "--task", "mian")["message"]
    assert solo.refusal("office", "--port", "70000")["code"] == "cannot_listen"
    assert visitor.fetch("/api/ping")[0] == 200


def test_a_link_lasts_through_a_restart_until_the_office_is_stopped(host):
    visitor = Visitor(host, "--port", free_port())
    assert Visitor(host).url == visitor.url
    host.kill_daemon()
    assert Visitor(host).address == visitor.address
    with visitor.page() as page:
        assert host.json("office", "--stop")["url"] is None
        with pytest.raises(ConnectionClosed):
            page.until(lambda: False)
    Visitor(host, "--port", visitor.address.partition(":")[2])
    assert visitor.fetch("/api/ping")[0] == 401


def test_links_are_void_once_the_office_has_left_their_port(solo):
    old = Visitor(solo)
    new = Visitor(solo, "--port", free_port())
    assert [new.fetch("/api/ping", Authorization=f"Bearer {each.token}")[0] for each in (old, new)] == [
        401,
        200,
    ]


def test_links_are_void_once_something_else_has_had_the_port(host):
    visitor = Visitor(host, "--port", free_port())
    port = urlsplit(visitor.url).port
    host.json("down")
    with socket.create_server(("127.0.0.1", port)):
        host.json("up")
        wait_until(lambda: "links are void" in host.log, "the daemon to find the port taken")
    Visitor(host, "--port", port)
    assert visitor.fetch("/api/ping")[0] == 401
