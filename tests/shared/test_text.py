"""Durations, URLs and names, as people write them."""

import pytest

from shared.durations import format_duration, parse_duration
from shared.errors import LongwireError
from shared.names import check_host_name, check_name
from shared.urls import check_url, origin_of


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        (" 2S ", 2),
        ("15m", 900),
        ("1.5h", 5400),
        ("250ms", 0.25),
        ("7d", 604800),
        ("1000001", 1000001),
    ],
)
def test_a_duration_parses_and_is_written_so_that_it_parses_back(text, seconds):
    assert parse_duration(text) == seconds == parse_duration(format_duration(seconds))


@pytest.mark.parametrize("text", ["", "-1", "1e3", "nan", "inf", "5 m", "1h30m", "5sm", "٣", "9" * 400])
def test_a_bad_duration_gets_examples(text):
    with pytest.raises(LongwireError, match="15m"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "url", "origin"),
    [
        ("https://Relay.example/", "wss://Relay.example", "wss://relay.example:443"),
        (
            "wss://relay.example:8443/longwire/",
            "wss://relay.example:8443/longwire",
            "wss://relay.example:8443",
        ),
        ("http://127.0.0.1:8470", "ws://127.0.0.1:8470", "ws://localhost:8470"),
        ("ws://[::1]", "ws://[::1]", "ws://localhost:80"),
    ],
)
def test_a_url_is_normalised_and_has_one_origin(text, url, origin):
    assert (check_url(text), origin_of(url)) == (url, origin)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "relay.example",
        "ftp://a",
        "ws://",
        "ws://a:0",
        "ws://a:x",
        "ws://a?b",
        "ws://u@a",
        "ws://:p@a",
        "ws://a\x1b",
    ],
)
def test_a_bad_url_is_refused(text):
    with pytest.raises(LongwireError, match="wss://relay"):
        check_url(text)


def test_a_bad_name_gets_a_near_one():
    assert check_host_name("4090") == "4090" and check_name("a" * 32)
    with pytest.raises(LongwireError, match="such as my-agent"):
        check_name("My Agent")
    for name in ("", "4090", "a\n", "a" * 33, "../a"):
        with pytest.raises(LongwireError):
            check_name(name)
