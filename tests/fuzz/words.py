"""What people and agents write: bodies, key names, durations, names, URLs, settings and batches."""

import json
import re
from functools import cache

import msgspec
from websockets.uri import parse_uri

from host_agent.base.settings import SettingsFile
from host_agent.base.text import check_body
from host_agent.features.jobs.batch import JobRequest, parse_batch
from host_agent.kind_support.keys import encode_keys
from host_agent.kind_support.text import defuse
from host_agent.kinds.catalog import load_kinds
from host_agent.mail.message import Message
from host_agent.mail.receiving.framing import frame, last_tag
from shared.durations import format_duration, parse_duration
from shared.errors import LongwireError
from shared.names import check_host_name, check_name
from shared.urls import CONNECT_PATH, check_url, is_loopback, origin_of
from tests.fuzz.frames import ID, LETTER
from tests.fuzz.target import as_argument, refused, scratch, target

_kinds = cache(lambda: list(load_kinds({}).values()))
_BODIES = ["a\r\n\x1b[201~/exit\t\x9b", "[longwire 12345678] End.\n[ LongWire", "@file $skill [@app](x) !ls"]


@target(lambda: [*(body.encode() for body in _BODIES), "日本".encode("utf-16")])
def body(data):
    try:
        text = check_body(data).decode()
    except LongwireError as error:
        refused(error, "invalid_body")
        text = data.decode(errors="replace")  # another host may send any bytes
    kind, message = _kinds()[len(data) % len(_kinds())], Message.arriving(ID, LETTER, ID)
    for multiline in (True, False):
        typed = frame(message, text, sender_host="laptop", kind=kind, multiline=multiline)
        assert typed.startswith("[longwire ") and typed.endswith(" ")
        assert len(re.findall(r"\[\s*longwire", typed, re.IGNORECASE)) == 2, "it could pass for a frame"
        controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]" if multiline else r"[\x00-\x1f\x7f-\x9f]"
        assert not re.search(controls, typed), "it could end the paste, or press a key"
        assert typed.count(last_tag(typed)) == 1


@target(lambda: [b"ctrl+c Enter up F12 shift+tab y", "é".encode()])
def key_names(data):
    names = as_argument(data).split(" ")
    try:
        pressed = encode_keys(names, application_cursor=len(data) % 2 == 0)
    except LongwireError as error:
        refused(error, "unknown_key")
        return
    each = [encode_keys([name], application_cursor=len(data) % 2 == 0) for name in names]
    assert all(each) and b"".join(each) == pressed
    for name, code in zip(names, each, strict=True):
        assert b"\r" not in code or name.lower() in ("enter", "return", "ctrl+m")


@target(lambda: [b"90", b"1.5h", b" 15M", b"250ms", b"30d"])
def duration(data):
    try:
        seconds = parse_duration(as_argument(data))
    except LongwireError as error:
        refused(error, "invalid_duration")
    else:
        assert 0 <= seconds < 2**31
        assert abs(parse_duration(format_duration(seconds)) - seconds) < 1e-5


@target(lambda: [b"reviewer-2", b"My Laptop", b"9lives"])
def name(data):
    for check in (check_name, check_host_name):
        try:
            assert re.fullmatch(rb"[a-z0-9_-]{1,32}", check(as_argument(data)).encode())
        except LongwireError as error:
            refused(error, "invalid_name")
            if suggestion := re.search(r"- or _, such as (\S+)\.\Z", error.message):
                check(suggestion[1])


@target(lambda: [b"wss://relay.example.com/team/", b"HTTP://[::1]:8470", "https://bücher.example".encode()])
def url(data):
    try:
        checked = check_url(as_argument(data))
    except LongwireError as error:
        refused(error, "invalid_url")
        return
    assert check_url(checked) == checked
    dialled = parse_uri(checked + CONNECT_PATH)
    assert dialled.resource_name.endswith(CONNECT_PATH)
    assert dialled.host.encode("idna"), "as the resolver does"
    assert origin_of(checked).endswith(f":{dialled.port}")
    assert not is_loopback(checked) or re.match(r"localhost\Z|127\.|[0:]+(1|ffff:)", dialled.host)


_SETTINGS = b"""version = 1
notify_command = ["notify-send", "hi"]
[agents]
keys = "type"
folders = ["~/work"]
max_running = 8
[history]
keep = "7d"
[hosts]
"*" = "read"
"""
_KIND = b"""[kinds.mine]
like = "claude"
[[kinds.mine.defuse]]
pattern = "(@)"
by = '\\1 '
"""


@target(lambda: [_SETTINGS, _KIND, _SETTINGS.decode().encode("utf-16")])
def settings(data):
    (path := scratch() / "config.toml").write_bytes(data)
    try:
        found = SettingsFile(str(path)).load()
        kinds = load_kinds(found.kinds) if found.kinds else {}
    except LongwireError as error:
        refused(error, "invalid_settings")
        return
    assert min(found.history.keep_millis, found.jobs.retry_millis, found.runaway.cooldown_millis) >= 0
    for name in found.kinds:
        defuse(kinds[name], "a @body")


def _batch_seeds():
    job = msgspec.json.encode(JobRequest(brief="Fix it", kind="claude", name="one", env=["A=b"], mode="edit"))
    return [job, b"# a comment\r\n%s\r\n%s" % (job, job), msgspec.json.format(b"[%s]" % job)]


@target(_batch_seeds)
def batch(data):
    text = data.decode(errors="replace")
    try:
        jobs = parse_batch(text)
    except LongwireError as error:
        refused(error, "invalid_batch")
        return
    assert all(1 <= line <= text.count("\n") + 1 for line, _ in jobs)
    wishes = [wish for _, wish in jobs]
    assert [wish for _, wish in parse_batch(json.dumps(msgspec.to_builtins(wishes)))] == wishes
