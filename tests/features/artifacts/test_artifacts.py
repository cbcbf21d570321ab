import base64
import hashlib
import os
import random
import re

import pytest

from host_agent.features.artifacts import files
from host_agent.features.artifacts.names import KEY, check_name, key_of, marked, name_for
from host_agent.features.artifacts.records import type_of
from shared.errors import LongwireError
from tests.features.office.server.visitor import Visitor
from tests.support.mcp_client import serving
from tests.support.servers import PATIENCE, becomes, wait_until
from tests.support.window import Window

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def put(host, name, content):
    (host.work / name).write_bytes(content)
    return content


def listed(host):
    return {each["name"]: each for each in host.json("artifact", "list")}


@pytest.mark.parametrize("relay_args", [("--quota", "feed_bytes=2MiB")])
async def test_artifacts_cross_hosts_and_the_small_ones_outlast_their_host(laptop, gpu):
    lead, deaf = laptop.start("lead"), gpu.start("deaf", flags=["--no-inbox"])
    with gpu.spawn("artifact", "show", "result.md", "--wait", env=deaf.identity) as waiting:
        assert deaf.json("artifact", "show", "result.md", "--wait", "--timeout", "0.1", exit=2)["waiting"]
        assert lead.json("artifact", "write", "result.md", "all pass")["type"] == "text/markdown"
        assert waiting.communicate(timeout=PATIENCE)[0] == b"all pass\n"
    assert deaf.refusal("artifact", "write", "result.md", "mine")["code"] == "not_allowed"

    sizes = {"large.bin": 9 << 20, "over-quota.bin": 1800 << 10, "small.bin": 300_000}
    content = {name: put(laptop, name, random.Random(size).randbytes(size)) for name, size in sizes.items()}
    published = [laptop.json("artifact", "publish", name) for name in sizes]
    assert [each["at_relay"] for each in published] == [False, False, True]
    assert published[0]["sha256"] == hashlib.sha256(content["large.bin"]).hexdigest()
    with Window(gpu, "artifact", "get", "large.bin") as getting:
        assert getting.finish() == 0
        wait_until(lambda: b"#] 100% 9.0 MiB of 9.0 MiB" in getting.output, "the end of the progress bar")
    assert (gpu.work / "large.bin").read_bytes() == content["large.bin"]

    # Attachments reach an agent whose scope leaves the sender's Task out.
    laptop.json("task", "create", "far", "--workspace", "elsewhere")
    worker = gpu.start("worker", flags=["--task", "far"])
    put(laptop, "my shot.png", PNG)
    sent = laptop.json("send", "worker", "Look", "--ask", "--attach", "my shot.png")
    command = worker.wait_to_hear("Look").partition("To get its files, use `longwire ")[2].partition("`")[0]
    assert (gpu.work / worker.json(*command.split())["name"]).read_bytes() == PNG
    assert worker.refusal("artifact", "show", "result.md", "--task", "main")["code"] == "not_allowed"
    put(gpu, "log.txt", b"the log")
    reply = worker.json("reply", sent["id"], "Here", "--attach", "log.txt")
    gpu.json("message", reply["id"], "--until", "collected")
    name = laptop.json("inbox")[0]["body"].partition("Here\n\nAttached: #")[2].split()[0]
    assert laptop.json("artifact", "show", name, "--task", "far")["text"] == "the log"

    async with serving(gpu, "--name", "ide") as ide:
        await ide.json("artifact_publish", path="log.txt")
        await ide.json("send", target="lead", body="See #result.md.", attach=["log.txt"])
        assert (await ide.refusal("send", target="lead", body="x", attach=["large"]))[
            "code"
        ] == "unknown_artifact"
        assert "artifact get result.md" in lead.wait_to_hear("See #result.md")
        assert {each["name"]: each["text"] for each in lead.json("context")} == {
            "log.txt": "the log",
            "result.md": "all pass",
        }
        laptop.json("down")
        await ide.json("artifact_get", name="small.bin")
        assert (await ide.json("artifact_show", name="result.md"))["text"] == "all pass"
        assert (await ide.refusal("artifact_get", name="over-quota.bin"))["host"] == "laptop"
    assert (gpu.work / "small.bin").read_bytes() == content["small.bin"]
    before = sorted(gpu.work.iterdir())
    error = gpu.refusal("artifact", "get", "over-quota.bin")
    assert (error["code"], error["host"], sorted(gpu.work.iterdir())) == (
        "host_unreachable",
        "laptop",
        before,
    )

    gpu.json("artifact", "delete", "result.md")
    becomes(lambda: "result.md" in listed(laptop), False)
    laptop.write_settings('[hosts]\ngpu = "none"')
    becomes(lambda: "small.bin" in listed(gpu), False)
    assert "setting on laptop" in gpu.refusal("artifact", "get", "small.bin", "--overwrite")["message"]


def test_a_fetch_harms_no_file_and_bad_input_changes_nothing(host):
    text = "é" * 10
    host.json("artifact", "publish", "-", "--name", "a.txt", input=text.encode())
    host.json("artifact", "publish", "-", "--name", "b.png", input=PNG)
    guest = Visitor(host, "--read-only")
    page = guest.call("artifact_show", name="a.txt", bytes=5)["result"]
    assert (page["type"], page["text"], page["next_offset"]) == ("text/plain", "éé", 4)
    assert base64.b64decode(guest.call("artifact_show", name="b.png", image=True)["result"]["base64"]) == PNG
    assert guest.call("artifact_get", name="a.txt", to=str(host.work))["error"]["code"] == "not_allowed"

    put(host, "a.txt", b"mine")
    (host.work / "b.png").symlink_to(host.folder / "outside")
    os.mkfifo(host.work / "pipe")
    with open(host.work / "huge", "wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    before = listed(host), sorted(host.work.iterdir())
    office, folder = Visitor(host), str(host.work)  # its calls cost far less than commands
    for code, operation, args in [
        ("file_exists", "artifact_get", {"name": "a.txt", "to": folder}),
        ("file_exists", "artifact_get", {"name": "b.png", "to": folder, "overwrite": True}),
        ("invalid_name", "artifact_get", {"name": "../a.txt", "to": folder}),
        ("invalid_name", "artifact_write", {"name": "../a.txt"}),
        ("too_large", "artifact_publish", {"path": f"{folder}/huge"}),
        ("unreadable_file", "artifact_publish", {"path": f"{folder}/pipe"}),
    ]:
        assert office.call(operation, "text", **args)["error"]["code"] == code, args
    send = ("send", "nobody", "text", "--attach", "a.txt")
    assert host.refusal(*send, "--attach", "huge")["code"] == "too_large"
    assert host.refusal(*send)["code"] == "unknown_agent"
    stored = {path.read_bytes(): path for path in (host.home / "artifacts").iterdir()}
    assert stored.keys() == {text.encode(), PNG}
    stored[text.encode()].write_text("è" * 10)
    assert host.refusal("artifact", "get", "a.txt", "--overwrite")["code"] == "hash_mismatch"
    assert (listed(host), sorted(host.work.iterdir())) == before
    assert ((host.work / "a.txt").read_text(), (host.folder / "outside").exists()) == ("mine", False)
    office.call("artifact_write", "again", name="a.txt")
    host.json("artifact", "get", "a.txt", "--overwrite")
    assert ((host.work / "a.txt").read_text(), stored[text.encode()].exists()) == ("again", False)


def test_a_link_that_appears_during_a_fetch_is_not_written_through(tmp_path):
    (tmp_path / "name").symlink_to(tmp_path / "outside")
    with open(__file__, "rb") as content, pytest.raises(LongwireError, match="exists"):
        files.save(content, str(tmp_path / "name"), overwrite=False)
    assert os.listdir(tmp_path) == ["name"]


@pytest.mark.parametrize(
    "path",
    [
        "..",
        ".bashrc",
        "-rf",
        "a/b c.tar.gz",
        "日本語",
        "x" * 200 + "." * 9,
        "a." + "b." * 40,
        "計" * 99 + ".md",
        "\udce9\n.é",
        "#a#",
        "a\u202e",
    ],
)
def test_any_file_gets_a_safe_name(path):
    for name in (name_for(path), marked(name_for(path), "12345678")):
        assert check_name(name)[0] not in ".-#" and name.isprintable() and len(name.encode()) <= 255
        assert re.fullmatch(KEY, key_of(name))


def test_what_could_hold_a_script_is_plain_text():
    assert {type_of(name, b"<svg onload=x>") for name in ("a.svg", "a.html", "a.png")} == {"text/plain"}
