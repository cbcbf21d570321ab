import fcntl
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from tests.support.disks import crash_on_a_disk_that_fills_after
from tests.support.mcp_client import serving
from tests.support.servers import is_alive, program, wait_until

PLAYWRIGHT_MCP = "0.0.86"
TOOLS = Path(__file__).resolve().parents[3] / ".tools"
PAGE = """<title>Counter</title><button onclick="this.textContent = 'Pressed ' + ++count">Press</button>
<script>count = 0</script>"""
# An MCP server whose tools misbehave.
GADGET = """
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    tool, answer = params.get("name"), {"error": {"code": -32601, "message": "No such thing"}}
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "gadget", "version": "1"}}
        answer = {"result": about | {"protocolVersion": params["protocolVersion"]}}
    elif request["method"] == "tools/list":
        answer = {"result": {"tools": [{"name": "pid", "inputSchema": {"type": "object"}}]}}
    elif tool == "pid":
        answer = {"result": {"content": [{"type": "text", "text": str(os.getpid())}]}}
    elif tool == "dawdle":
        open(params["arguments"]["mark"], "w").close()
        while os.path.exists(params["arguments"]["mark"]):
            time.sleep(0.02)
        answer = {"result": {"content": [{"type": "text", "text": "at last"}]}}
    elif tool == "die":
        break
    if "id" in request and tool != "hang":
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
"""
# A daemon for which a moment is an hour.
HASTY = """
from host_agent.features.devices import local_devices
from shared import limits
limits.DEVICE_IDLE = local_devices._TIDY_EVERY = 50
"""


@pytest.fixture
def browser():
    """The command of Playwright's MCP server, installed on first use."""
    folder = TOOLS / f"playwright-mcp-{PLAYWRIGHT_MCP}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            package = f"@playwright/mcp@{PLAYWRIGHT_MCP}"
            subprocess.run(
                ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", package], check=True
            )
            (folder / "installed").touch()
    flags = (
        "--headless",
        "--isolated",
        "--no-sandbox",
        "--executable-path",
        shutil.which("chromium-headless-shell") or program("chromium"),
    )
    return [folder / "node_modules/.bin/playwright-mcp", *flags]


@pytest.fixture
def page(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text(PAGE)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


async def test_an_agent_drives_a_browser_on_another_host_only_while_it_has_a_line(browser, page, laptop, gpu):
    worker = gpu.start("worker")
    assert worker.refusal("device", "add", "mine", "--", "true")["code"] == "not_allowed"
    assert gpu.json("device", "add", "web", "--host", "laptop", "--", *browser)["host"] == "laptop"
    assert worker.refusal("board", "connect", "web", "worker")["code"] == "not_allowed"
    laptop.json("board", "group", "kit", "--member", "web")
    worker.json("board", "connect", "kit", "worker")
    assert worker.refusal("device", "tools", "web")["code"] == "not_allowed"
    laptop.json("board", "connect", "web", "worker")
    async with serving(gpu, env=worker.identity) as tools:

        def drive(tool, **arguments):
            return tools.json("device_call", name="web", tool=tool, arguments=json.dumps(arguments))

        assert (await tools.json("device_list"))[0]["agents"][0]["name"] == "worker"
        (click,) = await tools.json("device_tools", name="web", tool="browser_click")
        assert "target" in click["input_schema"]["properties"]
        assert "Counter" in (await drive("browser_navigate", url=page))["text"]
        button = re.search(r'button "Press" \[ref=(\w+)', (await drive("browser_snapshot"))["text"])[1]
        await drive("browser_click", target=button)
        (picture,) = (await drive("browser_take_screenshot"))["files"]
        assert Path(picture).is_relative_to(gpu.home) and Path(picture).read_bytes().startswith(b"\x89PNG")

    again = ("device", "call", "web", "browser_click", json.dumps({"target": button}))
    laptop.write_settings('[hosts]\ngpu = "read"')
    assert worker.refusal(*again)["code"] == "not_allowed"
    laptop.write_settings("[hosts]")
    gpu.json("board", "connect", "web", "worker", "--remove")
    assert worker.refusal(*again)["code"] == "not_allowed"
    assert "Pressed 1" in laptop.json("device", "call", "web", "browser_snapshot")["text"]

    processes = psutil.Process(laptop.json("status")["pid"]).children(recursive=True)
    assert len(processes) > 2
    gpu.json("device", "remove", "web")
    wait_until(lambda: not any(map(is_alive, processes)), "the browser to end")


def test_a_server_that_fails_gives_a_clear_error_and_none_outlives_the_daemon(host):
    def server():
        return psutil.Process(int(host.json("device", "call", "gadget", "pid")["text"]))

    host.json("device", "add", "absent", "--", "no-such-program")
    assert "didn't start" in host.refusal("device", "tools", "absent")["message"]
    host.json("device", "add", "gadget", "--", sys.executable, "-c", GADGET)
    assert host.refusal("device", "call", "gadget", "pid", "[1]", exit=64)["code"] == "usage"
    first = server()
    assert host.json("device", "call", "gadget", "unknown", exit=1)["is_error"]
    assert "no answer" in host.refusal("device", "call", "gadget", "hang", "--timeout", "0.2s")["message"]
    assert server() == first
    assert "has ended" in host.refusal("device", "call", "gadget", "die")["message"]
    second = server()
    host.kill_daemon()
    wait_until(lambda: not is_alive(second), "the server to end")
    assert [device["name"] for device in host.json("device", "list")] == ["absent", "gadget"]


def test_a_server_has_no_rights_of_the_person_who_first_used_it(host):
    script = f'LONGWIRE_HOME={host.home} "$0" --json invite > "$1"; shift; exec "$@"'
    server = (program("longwire"), answer := host.folder / "answer", sys.executable, "-c", GADGET)
    host.json("device", "add", "gadget", "--", "sh", "-c", script, *server)
    host.json("device", "call", "gadget", "pid")
    assert json.loads(answer.read_text())["error"]["code"] == "not_allowed"


def test_a_busy_server_is_left_to_work_and_an_idle_one_is_ended(host):
    mark = host.folder / "mark"
    host.restart_with(HASTY)
    host.json("device", "add", "gadget", "--", sys.executable, "-c", GADGET)
    call = host.spawn("device", "call", "gadget", "dawdle", json.dumps({"mark": str(mark)}))
    wait_until(mark.exists, "the call to begin")
    processes = psutil.Process(host.look("status")["pid"]).children(recursive=True)
    assert host.refusal("device", "call", "gadget", "die", "--timeout", "0.3s")["code"] == "device_busy"
    mark.unlink()
    assert processes and b"at last" in call.communicate()[0]
    wait_until(lambda: not any(map(is_alive, processes)), "the idle server to end")


def test_a_line_that_was_taken_away_stays_away_after_a_restore(laptop, gpu):
    def drivers(host):
        return [[agent["name"] for agent in device["agents"]] for device in host.look("device_list")]

    one, two = gpu.start("one"), gpu.start("two")
    gpu.json("device", "add", "gadget", "--", "true")
    gpu.json("note", "add", "plan", "text", "--to", "one")
    gpu.json("board", "connect", "one", "gadget")
    laptop.json("board", "connect", "gadget", "two")
    assert drivers(gpu) == [["one", "two"]]
    laptop.json("backup", backup := laptop.folder / "backup")
    for name in ("one", "two"):
        laptop.json("board", "connect", "gadget", name, "--remove")
    laptop.json("restore", backup, "--set-aside")
    laptop.json("up")
    wait_until(lambda: drivers(laptop) == [[]], "the restored host to hear of the device")
    laptop.json("note", "add", "later", "text")
    wait_until(lambda: len(gpu.json("note", "list")) == 2, "the restored host's rows to arrive")
    assert [each.refusal("device", "tools", "gadget")["code"] for each in (one, two)] == ["not_allowed"] * 2
    assert [source["name"] for source in one.json("context")] == ["plan"]

    gpu.json("down")
    gpu.write_settings('[hosts]\nlaptop = "read"\n[agents]\nmay_delete_others = true')
    laptop.json("device", "remove", "gadget")  # it hears of that setting only once gpu is back
    gpu.json("up")
    gpu.wait_for_relay("connected")
    assert drivers(gpu) == [[]]
    gpu.json("board", "connect", "gadget", "two")
    assert two.refusal("board", "delete", "gadget", exit=64)["code"] == "usage"
    gpu.json("device", "add", "other", "--", "true")
    assert laptop.refusal("device", "remove", "other")["code"] == "not_allowed"
    gpu.json("revoke", "laptop", "--yes")
    assert drivers(gpu) == [["two"], []]


def test_a_removed_devices_command_is_forgotten_even_if_the_disk_then_fills(host):
    def commands():
        with closing(sqlite3.connect(host.home / "longwire.db")) as database:
            return database.execute("SELECT key FROM meta WHERE key LIKE 'device:%'").fetchall()

    host.json("device", "add", "gadget", "--", "true", "--secret")
    deleted = "SELECT 1 FROM shared_rows WHERE CAST(value AS TEXT) LIKE '%deleted%'"
    with crash_on_a_disk_that_fills_after(host, deleted):
        host.run("device", "remove", "gadget")
        assert commands()
    wait_until(lambda: not commands(), "its command to be forgotten")
