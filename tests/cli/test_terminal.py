"""The command in a person's hands: small windows, Ctrl+C, streams that fail, and long transfers."""

import json
import os
import shlex
import subprocess

from tests.support.servers import wait_until
from tests.support.window import Window


def test_a_narrow_window_gets_what_matters_and_no_colour(host):
    host.start("the-worker")
    host.json("send", "the-worker", "hello", "--until", "delivered")
    wanted = {
        "list": "STATUS",
        "messages": "delivered",
        "hosts": "STATE",
        "config": "VALUE",
        "help --all": "enroll",
    }
    for command, text in wanted.items():
        with Window(host, *command.split(), size=(40, 200), stderr=subprocess.DEVNULL) as window:
            assert window.finish() == 0
            window.wait_for(text)
            lines = window.output.decode().splitlines()
        assert max(map(len, lines)) <= 40 and b"\x1b" not in window.output, lines


def test_a_stream_that_fails_gives_no_traceback_and_loses_no_message(host):
    sent = host.json("notify", "read me", "--as", "ide")
    reader, gone = os.pipe()
    os.close(reader)
    with open(gone, "wb") as pipe:
        for words in (["inbox"], ["send", "--help"], ["--help"]):
            with host.spawn(*words, stdout=pipe) as command:
                assert (command.stderr.read(), command.wait()) == (b"", 141), words

    def with_streams(redirection):
        line = f"{shlex.join(host.command('inbox', '--json'))} {redirection}"
        return subprocess.run(line, shell=True, env=host.env, capture_output=True, text=True)

    closed = with_streams(">&-")
    assert (closed.returncode, closed.stderr.endswith("[system_error]\n")) == (1, True), closed
    assert [each["id"] for each in json.loads(with_streams("<&- 2>&-").stdout)] == [sent["id"]]


def test_ctrl_d_at_the_prompt_for_a_token_is_refused_in_json(host):
    with Window(host, "enroll", "-", "--json") as window:
        window.wait_for("Token:")
        window.type("\x04")
        assert window.finish() == 1
        window.wait_for("invalid_token")


def test_a_large_body_shows_that_it_is_going_and_ctrl_c_says_that_it_stands(host):
    host.json("whoami", "--as", "ide")
    (host.work / "big").write_text("x" * (2 << 20))
    with Window(host, "send", "ide", "--file", "big", "--wait") as window:
        window.wait_for("Sending 2.0 MiB and waiting")
        wait_until(lambda: host.look("messages"), "the message")
        drawn = window.output.count(b"Sending")
        wait_until(lambda: window.output.count(b"Sending") > drawn + 1, "it to have heard of that")
        window.type("\x03")
        assert window.finish() == 130
        window.wait_for("Follow it with")
        assert "Sending" not in window.text


def test_a_pipe_that_is_published_is_counted_as_it_comes(host):
    reader, writer = os.pipe()
    with Window(host, "artifact", "publish", "-", "--name", "dump", stdin=reader) as window:
        os.close(reader)
        with open(writer, "wb") as pipe:
            pipe.write(bytes(3 << 20))
            window.wait_for("Reading: 3.0 MiB")
        assert window.finish() == 0
        window.wait_for("Published")
        assert window.text.strip() == "Published #dump in main (3.0 MiB)."
