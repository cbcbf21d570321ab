import pytest

from host_agent.kind_support.keys import encode_keys
from shared.errors import LongwireError


def test_keys_are_encoded_in_order():
    assert encode_keys(["esc", "[", "Z", "Ctrl+C", "日", "up", "f5"]) == "\x1b[Z\x03日\x1b[A\x1b[15~".encode()


def test_cursor_keys_follow_the_terminals_mode():
    assert encode_keys(["up"], application_cursor=True) == b"\x1bOA"


@pytest.mark.parametrize("key", ["", "ab", "\x1b", "\n", "\x9b", "\ud800", "\u202e", "ctrl+", "ctrl+1"])
def test_anything_else_is_refused(key):
    with pytest.raises(LongwireError) as refusal:
        encode_keys(["a", key])
    assert refusal.value.code == "unknown_key"
