"""How many artifacts are kept, where and for how long, and their way to and from the office."""

import json
import socket
import sys

import pytest

from shared.errors import LongwireError
from tests.features.office.server.visitor import Visitor
from tests.features.reviews.test_reviews import DIFF
from tests.support.direct import ask
from tests.support.servers import PATIENCE, becomes, wait_until

_SMALL_LIMITS = """
from shared import limits
limits.ARTIFACTS, limits.HOST_ARTIFACT_BYTES = 4, 1000
limits.ARTIFACT_COPIES, limits.ARTIFACT_COPY_BYTES = 2 * 2, 2 * 500
"""


def write(host, name, size):
    return ask(host, "artifact_write", name=name, body=name[0].encode() * size)


def at_relay(host):
    return {each["name"]: each["at_relay"] for each in ask(host, "artifact_list")}


def stored(host):
    return len(list((host.home / "artifacts").glob("*")))


def test_caps_refuse_copies_make_way_and_what_has_gone_stays_gone(laptop, gpu):
    gpu.restart_with(_SMALL_LIMITS)
    gpu.wait_for_relay("connected")
    for name in "abc":
        write(gpu, name, 100)
    becomes(lambda: at_relay(gpu), {"a": False, "b": True, "c": True})
    write(gpu, "d", 450)
    becomes(lambda: at_relay(gpu), {"a": False, "b": False, "c": False, "d": True})
    with pytest.raises(LongwireError, match="at most 4 artifacts"):
        write(gpu, "e", 1)
    with pytest.raises(LongwireError, match="A host keeps at most"):
        write(gpu, "a", 300)
    upload = Visitor(gpu).fetch("/api/upload?file=a&name=a", bytes(300))[
        2
    ]  # its size is known only at its end
    assert json.loads(upload)["error"]["code"] == "too_many"
    assert (ask(gpu, "artifact_show", name="a")["text"], stored(gpu)) == ("a" * 100, 4)

    wait_until(lambda: "d" in at_relay(laptop), "the laptop to hear of it")
    ask(laptop, "artifact_delete", name="d")
    wait_until(lambda: at_relay(laptop) == {"a": False, "b": True, "c": True}, "older ones to get room")
    becomes(lambda: stored(gpu), 3)
    gpu.json("down")
    becomes(lambda: [each["state"] for each in ask(laptop, "hosts")], ["online", "offline"])
    assert ask(laptop, "artifact_show", name="b")["text"] == "b" * 100
    with pytest.raises(LongwireError, match="no copy from the relay"):
        ask(laptop, "artifact_show", name="a")

    # One expires while the host with an older one of its name is off. So does a resolved note.
    write(laptop, "a", 1)
    notes = [ask(laptop, "review_add", place="x.py:8", text=text, body=DIFF.encode()) for text in "xy"]
    ask(laptop, "review_resolve", notes=[notes[0]["id"]])
    laptop.json("down")
    laptop.write_settings('[history]\nkeep = "0.001s"')
    laptop.json("up")
    wait_until(lambda: list(at_relay(laptop)) == ["b", "c"] and not stored(laptop), "it to expire")
    assert [note["text"] for note in ask(laptop, "review_list", all=True)] == ["y"]
    laptop.write_settings("")
    gpu.json("up")
    wait_until(lambda: list(at_relay(gpu)) == ["b", "c"] and stored(gpu) == 2, "the older one to go too")

    write(laptop, "mine", 1)
    write(laptop, "replaced", 1)
    wait_until(lambda: "replaced" in at_relay(gpu), "gpu to hear of it")
    write(gpu, "replaced", 2)
    wait_until(lambda: stored(laptop) == 1, "the replaced content to go")
    laptop.json("revoke", "gpu", "--yes")
    assert list(at_relay(laptop)) == ["mine"]


def test_an_upload_needs_a_full_link_and_all_of_its_file(host):
    office, guest = Visitor(host), Visitor(host, "--read-only")
    assert guest.fetch("/api/upload?file=a", b"text")[0] == 403
    assert office.fetch("/api/upload?file=a", b"text", Authorization=None)[0] == 401
    assert office.fetch("/api/upload?file=a", b"", **{"Content-Length": str(2**30 + 1)})[0] == 413
    assert office.call("artifact_upload", file="a")["error"]["code"] == "not_allowed"
    address, _, port = office.address.partition(":")
    with socket.create_connection((address, int(port)), PATIENCE) as browser:
        request = f"POST /api/upload?file=cut&token={office.token} HTTP/1.1\r\nHost: {office.address}\r\n"
        browser.sendall(f"{request}Content-Length: 100\r\n\r\nthe start".encode())
        wait_until(lambda: stored(host), "the upload to begin")
    wait_until(lambda: not stored(host), "its start to be thrown away")
    assert not at_relay(host)

    assert office.fetch("/api/upload?file=..%2F..%2Fa.txt", b"text")[0] == 200
    with guest.socket("/api/download", "&name=a.txt") as download:
        *_, progress, part, last = download
    assert (json.loads(progress), part) == ({"progress": [4, 4]}, b"text")
    assert json.loads(last)["result"]["name"] == "a.txt"
    assert "Traceback" not in host.log
    if sys.platform == "linux":  # a file that can't tell its size
        assert ask(host, "artifact_publish", path="/proc/version")["size"] > 0
